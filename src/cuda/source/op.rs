//! Prints the declaration of an op as the C types and functions that the templates call.
//!
//! States and totals hold the bits of their fields, so that the templates can move them without knowing more.

use std::marker::PhantomData;

use super::tape::{Node, c_type, function, record};
use super::tracer::{Tracer, bitcast, bits_kind, cast, to_bits};
use crate::array::{Element, Stored, kind};
use crate::cuda::value::{Field, Flat};
use crate::engine::kernel::state::States;
use crate::engine::table::StoredFor;
use crate::op::declaration::VectorFinish;
use crate::op::fold::{Fold, Folding, State};
use crate::op::lane_conversion::LaneConversion;
use crate::op::params::Params;
use crate::simd::{Arity, Backend, Fields, IntoResult, Lane, Position, ResultLanes, Vector};

/// A declaration whose code is all vector code, so that it can be recorded.
pub trait Traceable<T: Element>:
    VectorFinish<T, Conversion: LaneConversion<T>, Output: Flat>
{
}

impl<O, T: Element> Traceable<T> for O where
    O: VectorFinish<T, Conversion: LaneConversion<T>, Output: Flat>
{
}

type InLanes = Tracer<true>;
type InTotals = Tracer<false>;
type Results = Vec<(String, Node)>;

/// Fields are symbolic, so their values here do not matter.
const PARAMS: &Params = &Params::NONE;

const ELEMENT: &str = "Element x, u8 flag, u32 at, const u64* params";
const ENDING: &str = "Total total, u64 count, const u64* params";

/// Reads and writes the states of fold `F`, in lanes of `L`.
struct Traced<F, L, const FUSES: bool>(PhantomData<(F, L)>);

impl<F: Fold<L>, L: Lane, const FUSES: bool> Traced<F, L, FUSES> {
    fn read(name: &str) -> State<F, Tracer<FUSES>, L> {
        let field = |at| record(L::Bits::KIND, &format!("{name}.field[{at}]"), &[]);
        States::<F, Tracer<FUSES>, L>::build(|at| Vector(bitcast(field(at), L::KIND)))
    }

    fn nodes(state: State<F, Tracer<FUSES>, L>) -> Vec<Node> {
        let mut nodes = Vec::new();
        States::<F, Tracer<FUSES>, L>::map(state, |_, field| {
            nodes.push(to_bits(field.0));
            field
        });
        nodes
    }

    /// A function that returns the state which `trace` gives, as the C type `name`.
    fn function(
        name: &str,
        signature: &str,
        trace: &dyn Fn() -> State<F, Tracer<FUSES>, L>,
    ) -> String {
        let frame = [&format!("    {name} result;\n"), "    return result;\n"];
        function(&format!("{name} {signature}"), frame, &|| to_fields(Self::nodes(trace())))
    }

    /// A bit for each field that is a position. It zeroes the positions of two unknown states, and sees which fields match.
    fn position_fields() -> u32 {
        let [a, b] = ["a", "b"].map(|name| {
            Self::nodes(F::Fields::map_positions::<Tracer<FUSES>, L>(Self::read(name), |_| {
                Position::zero()
            }))
        });
        a.iter().zip(b).rfold(0, |bits, (&a, b)| bits << 1 | u32::from(a == b))
    }

    fn declare(name: &str, count: &str) -> String {
        let (fields, bits) = (States::<F, Tracer<FUSES>, L>::REGISTERS, c_type(L::Bits::KIND));
        format!(
            "\nconstexpr u32 {count} = {fields};\nstruct {name} {{\n    {bits} field[{count}];\n}};\n"
        )
    }
}

fn to_fields(nodes: Vec<Node>) -> Results {
    nodes
        .into_iter()
        .enumerate()
        .map(|(at, node)| (format!("result.field[{at}] ="), node))
        .collect()
}

/// Writes each node to its field of the value at `place`.
fn to_place(fields: &[Field], nodes: impl Iterator<Item = Node>) -> Results {
    let taker = |field: &Field| format!("*({}*)(place + {}) =", c_type(field.kind), field.offset);
    fields.iter().map(taker).zip(nodes).collect()
}

/// Casts the numbers of a result, which has the fields `own`, to those of the output.
fn cast_result(nodes: &[Node], own: &[Field], output: &[Field]) -> Results {
    let each = nodes.iter().zip(own).zip(output);
    to_place(output, each.map(|((&node, own), output)| cast(bitcast(node, own.kind), output.kind)))
}

fn write_words(output: &[Field]) -> String {
    let word = |(at, field): (usize, &Field)| {
        bitcast(record(bits_kind(field.kind), &format!("words[{at}]"), &[]), field.kind)
    };
    function("void write_words(const u64* words, u8* place)", [""; 2], &|| {
        to_place(output, output.iter().enumerate().map(word))
    })
}

fn question(signature: &str, trace: &dyn Fn() -> Node) -> String {
    function(signature, [""; 2], &|| vec![("return".to_owned(), trace())])
}

/// The source of op `O`, whose results are cast to the fields `output`.
pub(in crate::cuda) fn print<O: Traceable<T>, T: Element>(output: &[Field]) -> String {
    let streams = || {
        let stored = O::Conversion::lane::<InLanes>(record(T::Part::KIND, "x", &[]), PARAMS);
        let mut streams = vec![Vector(InLanes::widen::<StoredFor<O, T>, O::RowLane>(stored))];
        if <O::Fold as Folding>::Streams::FLAGS {
            streams.push(Vector(bitcast(
                record(bits_kind(O::RowLane::KIND), "flag", &[]),
                O::RowLane::KIND,
            )));
        }
        streams
    };
    let at = || Position::of_index(Vector(record(kind::U32, "at", &[])));
    let count = || Vector(cast(record(kind::U64, "count", &[]), O::Total::KIND));
    let (state, total) =
        (Traced::<O::Fold, O::RowLane, true>::read, Traced::<O::Fold, O::Total, false>::read);
    let to_state = Traced::<O::Fold, O::RowLane, true>::function;
    let to_total = Traced::<O::Fold, O::Total, false>::function;
    [
        format!("\n// The op.\n\ntypedef {} Element;\n", c_type(T::Part::KIND)),
        format!("typedef {} Shuffled;\n", if O::RowLane::SIZE == 8 { "u64" } else { "u32" }),
        format!(
            "constexpr u32 POSITION_FIELDS = {};\n",
            Traced::<O::Fold, O::Total, false>::position_fields()
        ),
        Traced::<O::Fold, O::RowLane, true>::declare("State", "STATE_FIELDS"),
        Traced::<O::Fold, O::Total, false>::declare("Total", "TOTAL_FIELDS"),
        to_state("State", &format!("first({ELEMENT})"), &|| {
            <O::Fold as Fold<O::RowLane>>::first::<InLanes>(&streams(), at(), PARAMS)
        }),
        to_state("State", &format!("step(State state, {ELEMENT})"), &|| {
            <O::Fold as Fold<O::RowLane>>::step::<InLanes>(state("state"), &streams(), at(), PARAMS)
        }),
        to_state("State", "merge_lanes(State a, State b)", &|| {
            <O::Fold as Fold<O::RowLane>>::merge::<InLanes>(state("a"), state("b"))
        }),
        to_total("Total", "promote(State state)", &|| {
            let state = Traced::<O::Fold, O::RowLane, false>::read("state");
            <O::Fold as Folding>::Fields::convert::<InTotals, O::RowLane, O::Total>(state)
        }),
        to_total("Total", "merge(Total a, Total b)", &|| {
            <O::Fold as Fold<O::Total>>::merge::<InTotals>(total("a"), total("b"))
        }),
        function(&format!("void finish({ENDING}, u8* place)"), [""; 2], &|| {
            let (result, mut nodes) =
                (O::finish_lanes::<InTotals>(total("total"), count(), PARAMS), Vec::new());
            O::Output::each_register::<InTotals, Node>(result, &mut |node| nodes.push(node));
            cast_result(&nodes, &O::Output::fields(), output)
        }),
        write_words(output),
        question("bool is_vacant(Total total)", &|| {
            O::is_vacant_lanes::<InTotals>(total("total")).0
        }),
        question(&format!("bool needs_retry({ENDING})"), &|| {
            let needs_retry = O::needs_retry_lanes::<InTotals>(total("total"), count(), PARAMS);
            IntoResult::<InTotals, bool>::into_result(needs_retry).0
        }),
        question(&format!("i8 excess({ENDING})"), &|| {
            O::excess_lanes::<InTotals>(total("total"), count(), PARAMS).0
        }),
    ]
    .concat()
}
