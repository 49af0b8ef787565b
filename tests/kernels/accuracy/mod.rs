//! The worst error of each float op, on data that is made to be hard, in every loop shape. With
//! `--nocapture` it prints the table of the docs.

mod exact;

use std::collections::BTreeMap;

use exact::{Exact, Terms};
use lanefold::Isa;

use crate::cuts::Cuts;
use crate::harness::{ISAS, effort};
use crate::labels::Labels;
use crate::layout::{Layout, offsets};
use crate::masks::mix;
use crate::moving::{Kind, Moving, SCAN};
use crate::oracle::floats::format;
use crate::pairs::{PAIRS, Pair};
use crate::two_inputs::layouts::Layouts;
use crate::two_inputs::ops::PAIR_OPS;
use crate::values::{Data, Type, Value};

/// A line has this many distinct elements, so that exact arithmetic is quick at any length.
const DISTINCT: usize = 100;
const KINDS: usize = 10;

/// Element `number` of line `side`. The lines start with a run of number 0.
fn element(kind: usize, number: usize, side: usize, single: bool) -> f64 {
    let [roundoff, largest, least_normal, _] = format(single);
    let noise = |seed: usize| (mix(seed) as f64 + 1.0 / 3.0) / 2f64.powi(31);
    let fraction = noise(2 * number + side);
    // Once a lane holds the 1, it rounds away nearly half a unit of each later term.
    let after_ones = |small: f64| if number == 0 { 1.0 } else { small } * (1 + side) as f64;
    match kind {
        0 => [0.1, 0.3][side],
        1 => fraction,
        2 => [1.0, -1.0][number % 2] * noise(number / 2 + 77 * side) * 2f64.powi(number as i32 / 4),
        3 => 1e4 + noise(number) + fraction * side as f64 / 100.0,
        4 => after_ones(0.99 * roundoff),
        5 => after_ones(0.99 * roundoff.sqrt()),
        6 => 1.0 + (fraction - 0.5) / 2000.0,
        7 => (0.01 + fraction) * least_normal / 2.0,
        8 => fraction * least_normal.sqrt() / 1000.0,
        _ => fraction * largest / 4.0,
    }
}

/// Rows, columns, narrow columns, a strided line and a reversed one, whose lines have `len` elements.
pub fn layouts(len: usize) -> impl Iterator<Item = Layout> {
    let columns = [3, 130].into_iter().filter(move |width| width * len < 1 << 20);
    let lines = [2, -1].map(|stride| Layout::strided(&[len], &[stride], &[0]));
    let rows = Layout::packed(&[6, len], &[1]);
    columns.map(move |width| Layout::packed(&[len, width], &[0])).chain(lines).chain([rows])
}

/// Data in which each line of `layout` is `line`.
pub fn spread(element: Type, layout: &Layout, line: &[Value]) -> Data {
    let mut data = Data::new(element, layout.span(), |_| Value::Float(f64::NAN));
    let within = offsets(&layout.axes(true));
    for first in offsets(&layout.axes(false)) {
        for (at, &value) in within.iter().zip(line) {
            data.set(element, layout.offset().wrapping_add_signed(first + at), value);
        }
    }
    data
}

/// The results for each whole line as a group. The line gets one more position, in no group, or its labels would be sorted.
fn in_one_group(op: Pair, data: &Data, layout: &Layout) -> Vec<Value> {
    let (axis, mut longer) = (layout.reduced_axes()[0] as usize, layout.clone());
    longer.shape[axis] += 1;
    let padding = vec![0; (longer.span() - layout.span()) * op.element.bytes];
    let sides =
        if layout.strides[axis] < 0 { [&padding, data.bytes()] } else { [data.bytes(), &padding] };
    let mut words = vec![0u64; (longer.span() * op.element.bytes).div_ceil(8)];
    let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..longer.span() * op.element.bytes];
    bytes.copy_from_slice(&sides.concat());
    let labels = Labels::new(std::iter::repeat_n(0, layout.shape[axis]).chain([-1]), 1);
    op.run_parts(bytes, &longer, None, &labels, Isa::detect())
}

/// The results for each whole line: as the last of a scan, and as one window, by each method.
fn in_one_window(op: Pair, data: &Data, layout: &Layout) -> Vec<Value> {
    let (len, width) = (layout.shape[0], op.values_per_result());
    let whole = Moving::new(Kind::Full(len), len);
    let run = |moving| op.run_parts(data.bytes(), layout, None, &moving, Isa::detect());
    [
        &run(Moving::new(SCAN, len))[(len - 1) * width..],
        &run(whole),
        &run(Moving { step: 2, ..whole }),
    ]
    .concat()
}

/// For each op, its bound and its worst errors in `f32` and in `f64`.
#[derive(Default)]
struct Table(BTreeMap<String, (f64, [Option<f64>; 2])>);

impl Table {
    fn record(
        &mut self,
        name: &str,
        single: bool,
        exact: &Exact,
        mut results: Vec<Value>,
        case: &str,
    ) {
        results.dedup();
        let error =
            results.iter().map(|it| exact.error(it.float(), single)).reduce(f64::max).unwrap();
        assert!(error <= exact.bound, "{name} is off by {error} units, with {results:?}: {case}");
        let (_, worst) = self.0.entry(name.to_owned()).or_insert((exact.bound, [None; 2]));
        let worst = worst[usize::from(!single)].get_or_insert(0.0);
        *worst = worst.max(error);
    }

    fn measure(&mut self, type_name: &str, element_type: Type, kind: usize, len: usize) {
        let (single, size) = (element_type.is_single(), element_type.bytes);
        let stored =
            |value| (element_type.encode)(Value::Float(value), &mut [0; 8][..size]).float();
        let pair = |number| [0, 1].map(|side| stored(element(kind, number, side, single)));
        let numbers = Vec::from_iter(
            (0..len).map(|at| if at < len.min(256) / 8 { 0 } else { 1 + mix(at) % DISTINCT }),
        );
        let counts = (0..=DISTINCT)
            .map(|number| (pair(number), numbers.iter().filter(|&&it| it == number).count()));
        let terms = Terms(counts.filter(|term| term.1 > 0).collect());
        let lines = [0, 1]
            .map(|side| Vec::from_iter(numbers.iter().map(|&it| Value::Float(pair(it)[side]))));
        let inputs = Vec::from_iter(layouts(len).map(|layout| {
            (lines.each_ref().map(|line| spread(element_type, &layout, line)), layout)
        }));
        let cases = || {
            ISAS.iter().flat_map(|&isa| {
                inputs.iter().map(move |(data, layout)| {
                    (isa, data, layout, format!("{type_name} of kind {kind} on {isa}, {layout:?}"))
                })
            })
        };

        for op in PAIRS.iter().filter(|it| it.type_name == type_name && !it.is_filtered()) {
            for &parameter in if op.op == "LpNorm" { &[0.5, 1.5, 3.0][..] } else { &[0.0] } {
                let op = op.with_exactly(parameter);
                let name = if parameter > 0.0 {
                    format!("LpNorm {{ p: {parameter:?} }}")
                } else {
                    op.op.into()
                };
                for (part, rule) in
                    [op.op, "Var"].into_iter().enumerate().take(op.values_per_result())
                {
                    let Some(exact) =
                        terms.exact(rule, parameter, single).filter(|_| !op.op.contains("Max"))
                    else {
                        continue;
                    };
                    for (isa, [data, _], layout, case) in cases() {
                        let mut results = op.run(data.bytes(), layout, None, isa).unwrap();
                        results.extend(op.run_parts(
                            data.bytes(),
                            layout,
                            None,
                            &Cuts::offsets([0, len]),
                            isa,
                        ));
                        if isa == Isa::detect() {
                            results.extend(in_one_group(op, data, layout));
                        }
                        if isa == Isa::detect() && layout.shape.len() == 1 {
                            results.extend(in_one_window(op, data, layout));
                        }
                        let results =
                            results.into_iter().skip(part).step_by(op.values_per_result());
                        self.record([&name, rule][part], single, &exact, results.collect(), &case);
                    }
                }
            }
        }
        for op in PAIR_OPS.iter().filter(|it| it.type_name == type_name && !it.is_masked) {
            let Some(exact) = terms.exact(op.op, 0.0, single) else { continue };
            for (isa, data, layout, case) in cases() {
                for all_pairs in
                    [false, true].into_iter().take(if layout.shape == [6, len] { 2 } else { 1 })
                {
                    let layouts = Layouts { inputs: [layout.clone(), layout.clone()], all_pairs };
                    let (_, results) = op.run_at(data.each_ref().map(Data::bytes), &layouts, isa);
                    self.record(op.op, single, &exact, results, &case);
                }
            }
        }
    }
}

#[test]
fn the_worst_errors_are_within_the_documented_bounds() {
    let mut table = Table::default();
    let is_full = option_env!("LANEFOLD_TEST_FULL").is_some();
    let lengths = &[3, 60, 250, 2048, 5000, 300_000][..if is_full { 6 } else { 4 }];
    for (type_name, element) in [("f32", Type::of::<f32>()), ("f64", Type::of::<f64>())] {
        for kind in (0..KINDS).step_by(effort(1, KINDS)) {
            for &len in effort(lengths, &[250]) {
                table.measure(type_name, element, kind, len);
            }
        }
    }
    assert!(table.0.len() >= 21, "only {:?} were measured", table.0.keys());
    println!("| Op | Bound | Worst in `f32` | Worst in `f64` |\n| --- | ---: | ---: | ---: |");
    for (name, (bound, worst)) in table.0 {
        let [single, double] =
            worst.map(|it| it.map_or("not built".into(), |it| format!("{it:.1}")));
        println!("| `{name}` | {bound:.0} | {single} | {double} |");
    }
}
