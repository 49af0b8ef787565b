//! Every call fits a small stack, in every loop shape and whether or not its results need a retry.
//! `scripts/test-stacks` does the same for unoptimised builds.

use crate::broadcast::ops::{BROADCAST_OPS, MIXED, Request};
use crate::child::in_child;
use crate::cuts::{Bags, Cuts};
use crate::harness::{ISAS, effort};
use crate::labels::Labels;
use crate::layout::Layout;
use crate::masks::Mask;
use crate::moving::{Kind, Moving, SCAN};
use crate::normalize::ops::LINE_OPS;
use crate::pairs::PAIRS;
use crate::parts::Parts;
use crate::select::calls::{self, Ask, SELECTORS};
use crate::two_inputs::layouts::Layouts;
use crate::two_inputs::ops::PAIR_OPS;
use crate::values::{Data, Style, Type, Value};

/// The promised size, which the test's own frames share.
const STACK_BYTES: usize = 64 << 10;

const LEN: usize = 24_000;

/// Zeros, and the type's limits with some NaN. Between them, they need every retry.
fn inputs(element: Type) -> [Data; 2] {
    let mut limits = Data::random(element, LEN, Style::Limits, 1);
    (0..LEN).step_by(1009).for_each(|at| limits.set(element, at, Value::Float(f64::NAN)));
    [Data::new(element, LEN, |_| Value::Int(0)), limits]
}

fn layouts() -> Vec<Layout> {
    let shapes = [[1, 64], [128, 2], [LEN / 3, 3], [100, 240], [2, LEN / 2]];
    let packed = shapes.iter().flat_map(|shape| [0, 1].map(|axis| Layout::packed(shape, &[axis])));
    let strided = [[2, 1001], [1001, 7]].map(|strides| Layout::strided(&[20, 20], &strides, &[0]));
    packed.chain(strided).chain([Layout::strided(&[LEN / 3], &[-3], &[0])]).collect()
}

fn every_call() {
    // Each of these axes is a level of the tree of merges.
    let deep = Layout::strided(&[2; 15], &[3; 15], &Vec::from_iter(0..15));
    for (pair, &isa) in PAIRS.iter().flat_map(|pair| ISAS.iter().map(move |isa| (pair, isa))) {
        for data in inputs(pair.element) {
            for layout in layouts() {
                let (mask, len) = (pair.mask(&layout), layout.axes(true)[0].0);
                let cuts =
                    Cuts::ranges((0..70).map(|at| [at, at + at % 9]).chain([[0, 300], [0, len]]));
                _ = pair.run(data.bytes(), &layout, mask.as_ref(), isa);
                // A short axis has thousands of lines, and many bags on each would double the time of this test.
                let some = if len < 8 { Cuts::offsets([0, 1, len]) } else { cuts.clone() };
                let bags = Bags { cuts: some, ids: (0..len as u32).rev().collect() };
                for parts in [&cuts as &dyn Parts, &bags, &Labels::scattered(len, 3)] {
                    _ = pair.try_parts(data.bytes(), &layout, mask.as_ref(), parts, isa);
                }
            }
        }
        // The longest windows have three levels.
        let (layout, [_, data]) = (&Layout::packed(&[LEN / 4], &[0]), &inputs(pair.element));
        for kind in [SCAN, Kind::Centered(2100), Kind::Ranges(2100)] {
            let moving = &Moving { min_count: 2, ..Moving::new(kind, LEN / 4) };
            _ = pair.try_parts(data.bytes(), layout, pair.mask(layout).as_ref(), moving, isa);
        }
        _ = pair.run(data.bytes(), &deep, pair.mask(&deep).as_ref(), isa);
    }
    for (op, &isa) in PAIR_OPS.iter().flat_map(|op| ISAS.iter().map(move |isa| (op, isa))) {
        let along = layouts().into_iter().map(|layout| Layouts::along(layout.clone(), layout));
        let query = Layouts::along(Layout::packed(&[70, 300], &[1]), Layout::packed(&[300], &[0]));
        let tables = [[6, 70, 3], [6, 9, 100], [6, 6, 3000], [2, 70, 300]]
            .map(|[a, b, len]| Layouts::table(a, b, len));
        let data = inputs(op.element);
        for layouts in along.chain([query]).chain(tables.into_iter().filter(|_| !op.is_masked)) {
            data.iter().for_each(|data| _ = op.try_at([data.bytes(); 2], &layouts, isa));
        }
    }
    for op in LINE_OPS.iter() {
        for (data, layout) in inputs(op.element)
            .iter()
            .flat_map(|data| layouts().into_iter().map(move |it| (data, it)))
        {
            op.with_request(data.bytes(), &layout, 3, |request| {
                ISAS.iter().for_each(|&isa| {
                    _ = (op.run)(&crate::normalize::ops::Request { isa, ..request })
                });
            });
        }
    }

    let crossed = &Layout::strided(&[100, 100], &[2, 201], &[]);
    for op in BROADCAST_OPS.iter().chain(&*MIXED) {
        let [[_, x], [_, y]] = op.inputs.map(inputs);
        let inputs = [(x.bytes(), &Layout::packed(&[100, 100], &[])), (y.bytes(), crossed)];
        ISAS.iter().for_each(|&isa| _ = (op.run)(&Request { inputs, output: crossed, isa }));
    }
}

fn every_selection() {
    for (selector, &isa) in
        SELECTORS[..3].iter().flat_map(|it| ISAS.iter().map(move |isa| (it, isa)))
    {
        let data = Data::random(selector.element, LEN, Style::Spread, 1);
        let percentiles = Vec::from_iter((0..100).map(|it| f64::from(it) / 100.0));
        for layout in &layouts() {
            let (mask, len) = (Mask::new(layout), layout.axes(true)[0].0);
            let (labels, windows) = (
                Labels::new((0..len as i64).map(|it| it % 9 / 8), 2),
                [3, 300].map(|it| Moving::new(Kind::Centered(it), len)),
            );
            let parts =
                [&labels as &dyn Parts, &windows[0], &windows[1]].map(|it| Ask::One(0.5, Some(it)));
            for ask in parts.into_iter().chain([
                Ask::Quantiles(&percentiles, None),
                Ask::Top(4, true),
                Ask::Top(5000, true),
            ]) {
                let request = calls::Request {
                    bytes: data.bytes(),
                    layout,
                    mask: Some(&mask),
                    skips_nan: false,
                    ask,
                    isa,
                };
                (selector.run)(&request).unwrap();
            }
        }
    }
}

#[test]
fn every_call_fits_a_small_stack() {
    // An emulator cannot start a child.
    if effort(true, false) {
        in_child(|| {
            for calls in [every_call, every_selection] {
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn(calls)
                    .unwrap()
                    .join()
                    .unwrap();
            }
        });
    }
}
