//! The backend that records. Its registers are nodes, so an op's code cannot look at a value, and all that it does
//! is recorded, helper functions included. No text of a declaration reaches the source: only operations and bits.

use super::tape::{Node, TRUTH, c_type, kind_of, record};
use crate::array::{Convert, Kind, Number, Stored, kind};
use crate::simd::{Backend, Float, Lane, Vector, round_to_bf16, round_to_f16};

/// With `FUSES`, it rounds as the CPU's vector loops do, and without, as the scalar code that merges totals.
#[derive(Clone, Copy)]
pub(super) struct Tracer<const FUSES: bool>;

fn is_float(kind: Kind) -> bool {
    (kind::F16..=kind::F64).contains(&kind)
}

fn is_signed(kind: Kind) -> bool {
    (kind::I8..=kind::I64).contains(&kind)
}

/// The unsigned integer of the same size.
pub(super) fn bits_kind(kind: Kind) -> Kind {
    match kind {
        kind::F16 | kind::BF16 => kind::U16,
        kind::F32 => kind::U32,
        kind::F64 => kind::U64,
        _ if is_signed(kind) => kind - kind::I8,
        _ => kind,
    }
}

/// The same bits, as a type of the same size.
pub(super) fn bitcast(node: Node, to: Kind) -> Node {
    let code = match (kind_of(node), to) {
        (from, _) if from == to => return node,
        (kind::F32, _) => "__float_as_uint($0)",
        (kind::F64, _) => "__double_as_longlong($0)",
        (_, kind::F32) => "__uint_as_float($0)",
        (_, kind::F64) => "__longlong_as_double($0)",
        _ => "$0",
    };
    record(to, code, &[node])
}

pub(super) fn to_bits(node: Node) -> Node {
    bitcast(node, bits_kind(kind_of(node)))
}

/// The number converted as `as` does.
pub(super) fn cast(node: Node, to: Kind) -> Node {
    match (kind_of(node), to) {
        (from, _) if from == to => node,
        (kind::F16, _) => cast(record(kind::F32, "widen_f16($0)", &[node]), to),
        (kind::BF16, _) => cast(record(kind::F32, "__uint_as_float((u32)$0 << 16)", &[node]), to),
        (kind::F32, kind::F16) => bitcast(round_to_f16::<Tracer<false>>(node), to),
        (kind::F32, kind::BF16) => {
            bitcast(cast(round_to_bf16(Vector::<Tracer<false>, f32>(node)).0, kind::U16), to)
        }
        (from, kind::F16 | kind::BF16) => {
            let widest = if is_float(from) {
                from
            } else if is_signed(from) {
                kind::I64
            } else {
                kind::U64
            };
            cast(record(kind::F32, "round_to_odd($0)", &[cast(node, widest)]), to)
        }
        (from, _) if is_float(from) && !is_float(to) => {
            let highest = u64::MAX >> (64 - (8 << bits_kind(to)) + u32::from(is_signed(to)));
            let limits =
                [if is_signed(to) { !highest } else { 0 }, highest].map(|it| constant(to, it));
            record(to, "saturate($0, $1, $2)", &[node, limits[0], limits[1]])
        }
        _ => record(to, &format!("({})$0", c_type(to)), &[node]),
    }
}

fn constant(kind: Kind, bits: u64) -> Node {
    let code = match kind {
        kind::F32 => format!("__uint_as_float({bits:#x}u) /* {:?} */", f32::from_bits(bits as u32)),
        kind::F64 => format!("__longlong_as_double({bits:#x}ull) /* {:?} */", f64::from_bits(bits)),
        _ => format!("({}){bits:#x}ull", c_type(kind)),
    };
    record(kind, &code, &[])
}

/// C leaves the overflow of signed integers undefined, and computes narrow ones as signed.
fn arithmetic(a: Node, operator: char, b: Node) -> Node {
    let kind = kind_of(a);
    let code = match bits_kind(kind) {
        _ if is_float(kind) => format!("$0 {operator} $1"),
        kind::U64 => format!("(u64)$0 {operator} (u64)$1"),
        _ => format!("(u32)$0 {operator} (u32)$1"),
    };
    record(kind, &code, &[a, b])
}

/// An operation on the bits of the operands, whose result has their type.
fn bitwise(code: &str, operands: &[Node]) -> Node {
    let (kind, bits) =
        (kind_of(operands[0]), Vec::from_iter(operands.iter().copied().map(to_bits)));
    bitcast(record(bits_kind(kind), code, &bits), kind)
}

macro_rules! binary {
    ($($name:ident<$bound:ident> |$a:ident, $b:ident| $body:expr;)*) => {$(
        fn $name<L: $bound>($a: Node, $b: Node) -> Node {
            $body
        }
    )*};
}

impl<const FUSES: bool> Backend for Tracer<FUSES> {
    type Reg<T: Stored> = Node;
    type Mask = Node;

    const BYTES: usize = 0;
    const FUSES: bool = FUSES;
    const RECORDS: bool = true;

    binary! {
        add<Lane> |a, b| arithmetic(a, '+', b);
        sub<Lane> |a, b| arithmetic(a, '-', b);
        mul<Lane> |a, b| arithmetic(a, '*', b);
        div<Float> |a, b| arithmetic(a, '/', b);
        min<Lane> |a, b| record(L::KIND, "$0 < $1 ? $0 : $1", &[a, b]);
        max<Lane> |a, b| record(L::KIND, "$0 > $1 ? $0 : $1", &[a, b]);
        and<Lane> |a, b| bitwise("$0 & $1", &[a, b]);
        or<Lane> |a, b| bitwise("$0 | $1", &[a, b]);
        xor<Lane> |a, b| bitwise("$0 ^ $1", &[a, b]);
        eq<Lane> |a, b| record(TRUTH, "$0 == $1", &[a, b]);
        lt<Lane> |a, b| record(TRUTH, "$0 < $1", &[a, b]);
        le<Lane> |a, b| record(TRUTH, "$0 <= $1", &[a, b]);
    }

    fn load<T: Stored>(_: &[T], _: usize) -> Node {
        unreachable!("an op's code reads no memory")
    }

    fn load_partial<T: Stored>(_: &[T]) -> Node {
        unreachable!("an op's code reads no memory")
    }

    fn splat<L: Lane>(value: L) -> Node {
        constant(L::KIND, value.bit_pattern())
    }

    fn parameter<T: Convert, L: Lane>(index: usize, value: T) -> Node {
        // This undoes `Param::to_word`.
        let (bits, kind) = match value.to_number() {
            Number::Float(_) if size_of::<T>() == 4 => (kind::U32, kind::F32),
            Number::Float(_) => (kind::U64, kind::F64),
            Number::Signed(_) => (kind::U64, kind::I64),
            Number::Unsigned(_) => (kind::U64, kind::U64),
        };
        cast(bitcast(record(bits, &format!("params[{index}]"), &[]), kind), L::KIND)
    }

    fn bitcast<T: Stored, U: Stored>(a: Node) -> Node {
        bitcast(a, U::KIND)
    }

    fn widen<T: Stored, L: Lane>(a: Node) -> Node {
        cast(a, L::KIND)
    }

    fn cast<T: Stored, U: Stored>(a: Node) -> Node {
        cast(a, U::KIND)
    }

    fn round_to_f16(a: Node) -> Node {
        round_to_f16::<Self>(a)
    }

    fn mul_add<L: Lane>(a: Node, b: Node, c: Node) -> Node {
        if FUSES {
            Self::fused_mul_add::<L>(a, b, c)
        } else {
            arithmetic(arithmetic(a, '*', b), '+', c)
        }
    }

    fn fused_mul_add<L: Lane>(a: Node, b: Node, c: Node) -> Node {
        match L::KIND {
            kind::F32 => record(L::KIND, "fmaf($0, $1, $2)", &[a, b, c]),
            kind::F64 => record(L::KIND, "fma($0, $1, $2)", &[a, b, c]),
            _ => arithmetic(arithmetic(a, '*', b), '+', c),
        }
    }

    fn sub_product<L: Float>(a: Node, b: Node, c: Node) -> Node {
        Self::mul_add::<L>(record(L::KIND, "-$0", &[a]), b, c)
    }

    fn sqrt<L: Float>(a: Node) -> Node {
        record(L::KIND, if L::SIZE == 4 { "sqrtf($0)" } else { "sqrt($0)" }, &[a])
    }

    fn count_ones<L: Lane>(a: Node) -> Node {
        bitwise("__popcll($0)", &[a])
    }

    fn shift_left<L: Lane>(a: Node, bits: u32) -> Node {
        bitwise(&format!("$0 * {:#x}u", 1u64 << bits), &[a])
    }

    fn shift_right<L: Lane>(a: Node, bits: u32) -> Node {
        bitwise(&format!("$0 >> {bits}"), &[a])
    }

    fn select<L: Lane>(mask: Node, yes: Node, no: Node) -> Node {
        record(L::KIND, "$0 ? $1 : $2", &[mask, yes, no])
    }

    fn mask_and(a: Node, b: Node) -> Node {
        record(TRUTH, "$0 & $1", &[a, b])
    }

    fn mask_or(a: Node, b: Node) -> Node {
        record(TRUTH, "$0 | $1", &[a, b])
    }

    fn mask_not(a: Node) -> Node {
        record(TRUTH, "!$0", &[a])
    }
}
