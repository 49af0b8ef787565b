//! Random shapes, strides, axes and data, from fixed seeds, for every pair op and type.

use proptest::prelude::*;
use proptest::sample::select;

use super::layouts::{Layouts, all_pairs, along_axes};
use super::ops::{PAIR_OPS, PairOp};
use crate::harness::effort;
use crate::properties::{THREADED_BYTES, runner};
use crate::values::{Data, STYLES, Style, Value};

fn for_random_inputs(
    op: PairOp,
    cases: u32,
    layouts: impl Strategy<Value = Layouts>,
    check: impl Fn(PairOp, [&Data; 2], &Layouts),
) {
    let inputs = (layouts, select(&STYLES[..]), proptest::num::u64::ANY);
    let outcome = runner(op.op, op.type_name, cases).run(&inputs, |(layouts, style, seed)| {
        let [x_len, y_len] = layouts.inputs.each_ref().map(|layout| layout.span());
        // The same seed makes equal elements meet wherever the inputs lie alike.
        let y_seed = if seed % 5 == 0 { seed } else { seed.rotate_left(17) };
        let y_style = if seed % 7 == 0 { Style::Spread } else { style };
        let mut data = [
            Data::random(op.element, x_len, style, seed),
            Data::random(op.element, y_len, y_style, y_seed),
        ];
        if !op.element.is_integer() && seed % 4 == 0 {
            let exponent =
                if op.element.is_single() { 80 } else { 600 } * if seed & 4 == 0 { 1 } else { -1 };
            for data in &mut data[..1 + (seed >> 3 & 1) as usize] {
                *data = Data::new(op.element, data.values.len(), |at| {
                    Value::Float(data.values[at].float() * 2f64.powi(exponent))
                });
            }
        }
        if op.op.starts_with("Weighted") && seed % 11 > 1 {
            data[1] = Data::new(op.element, y_len, |at| match data[1].values[at] {
                Value::Int(weight) => Value::Int(if weight < 0 { !weight } else { weight }),
                weight => Value::Float(weight.float().abs()),
            });
        }
        let eps = [0.25, 0.0, 1e-5, 1.5][(seed >> 8) as usize % 4];
        check(op.with_eps(eps), data.each_ref(), &layouts);
        Ok(())
    });
    outcome.unwrap();
}

fn check_along_axes(op: PairOp) {
    for (cases, max_size) in effort([(150, 2000), (12, 80_000)], [(14, 1000), (1, 10_000)]) {
        for_random_inputs(op, cases, along_axes(max_size, false), |op, data, layouts| {
            drop(op.check(data, layouts))
        });
    }
    // Threads see only the layouts and the size of an element.
    let (large, cases) =
        (along_axes(2 * THREADED_BYTES / op.element.bytes, true), u32::from(op.element.bytes >= 8));
    for_random_inputs(op, effort(cases, 0), large, |op, data, layouts| {
        op.check_threads(data, layouts)
    });
}

fn check_all_pairs(op: PairOp) {
    if op.is_masked {
        return;
    }
    for (cases, max_terms) in effort([(40, 20_000), (10, 200_000)], [(5, 5000), (1, 40_000)]) {
        for_random_inputs(op, cases, all_pairs(max_terms), |op, data, layouts| {
            drop(op.check(data, layouts))
        });
    }
    let large = select(vec![Layouts::table(700, 410, 2), Layouts::table(9, 150, 1300)]);
    let cases =
        if ["f32", "f64"].contains(&op.type_name) { 2 } else { u32::from(op.type_name == "u8") };
    for_random_inputs(op, effort(cases, 0), large, |op, data, layouts| {
        op.check_threads(data, layouts)
    });
}

fn check_op(name: &str, check: fn(PairOp)) {
    let ops = Vec::from_iter(PAIR_OPS.iter().copied().filter(|it| it.op == name));
    assert!(!ops.is_empty());
    ops.into_iter().for_each(check);
}

/// Two tests for each op, on all of its types. Every op takes `u8`.
macro_rules! property_test {
    ($op:ident, $function:ident, u8, $element:ty) => {
        mod $function {
            #[test]
            fn along_axes() {
                super::check_op(stringify!($op), super::check_along_axes);
            }

            #[test]
            fn all_pairs() {
                super::check_op(stringify!($op), super::check_all_pairs);
            }
        }
    };
    ($($other:tt)*) => {};
}

lanefold::for_each_pair_reduction!(property_test);
