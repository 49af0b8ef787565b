//! Products and variances whose steps would leave the range or the precision of their type.

use lanefold::{Isa, op, reduce};
use num_complex::Complex;

use crate::accuracy::{layouts, spread};
use crate::cuts::Cuts;
use crate::harness::effort;
use crate::oracle::floats::format;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Class, Value};

/// The op on each of its types that `takes` picks, with and without filters.
fn each(op: &str, takes: impl Fn(&Pair) -> bool) -> impl Iterator<Item = Pair> {
    PAIRS.iter().filter(move |pair| pair.op == op && takes(pair)).map(|pair| pair.with_exactly(0.0))
}

fn is_float(pair: &Pair) -> bool {
    pair.element.class == Class::Float
}

/// Has the oracle check `line` in every loop shape and as a slice. Without a mask, each result must also
/// be within 160 roundings of `expected`, if that is given.
#[track_caller]
fn check(pair: Pair, line: &[Value], expected: Option<f64>) {
    for layout in layouts(line.len()) {
        let data = spread(pair.element, &layout, line);
        let mut results = pair.check(&data, &layout);
        results.extend(pair.check_parts(&data, &layout, &Cuts::offsets([0, line.len()])));
        let Some(expected) = expected.filter(|_| !pair.is_masked) else { continue };
        let bound = 160.0 * format(pair.element.is_single())[0] * expected.abs();
        let is_near = |it: &Value| it.float() == expected || (it.float() - expected).abs() <= bound;
        assert!(
            results.iter().all(is_near),
            "{results:?} on {}: {pair}, {layout:?}",
            Isa::detect()
        );
    }
}

fn floats(values: impl IntoIterator<Item = f64>) -> Vec<Value> {
    values.into_iter().map(Value::Float).collect()
}

#[test]
fn partial_products_neither_overflow_nor_vanish() {
    for pair in each("Prod", |pair| !pair.element.is_integer()) {
        check(pair, &floats([4.0, 0.25].repeat(300)), Some(1.0));
        check(pair, &floats((0..=56).map(f64::from)), Some(0.0));
        check(pair, &floats((0..=200).rev().map(f64::from)), Some(0.0));
        let large = (pair.element.largest.float().log2() - 1.5).floor().exp2();
        for half in [2, 40, effort(5000, 300)] {
            let [up, down] = [large, large.recip()].map(|factor| vec![factor; half]);
            check(pair, &floats([&up[..], &[-3.0], &down].concat()), Some(-3.0));
            check(pair, &floats([&down[..], &[-3.0], &up].concat()), Some(-3.0));
        }
    }
    for pair in each("Prod", |pair| is_float(pair) && pair.element.bytes >= 4) {
        let [_, largest, _, smallest] = format(pair.element.is_single());
        check(pair, &floats([smallest, 0.5, 0.5, 12.0]), Some(3.0 * smallest));
        check(pair, &floats([largest, 4.0, -0.25]), Some(-largest));
        check(pair, &floats([largest, -2.0]), Some(f64::NEG_INFINITY));
        check(pair, &floats([smallest, smallest, f64::INFINITY]), Some(f64::INFINITY));
    }
}

#[test]
fn timestamps_are_not_rounded_before_their_mean_is_taken_off() {
    const T: i128 = 1_800_000_000_000_000_000;
    let times = |steps: &[i128]| Vec::from_iter(steps.iter().map(|step| Value::Int(T + step)));
    for pair in each("Var", |pair| pair.element.is_integer() && pair.element.bytes == 8) {
        check(pair.with_exactly(1.0), &times(&[0, 1, 2, 3]), Some(5.0 / 3.0));
        check(pair.with_exactly(1.0), &times(&[127, 129]), Some(2.0));
        check(pair, &times(&[1, 3].repeat(effort(3000, 100))), Some(1.0));
        check(pair, &times(&[77; 999]), Some(0.0));
        let limits = [pair.element.lowest(), pair.element.largest];
        for (rare, common) in [(0, 1), (1, 0)] {
            check(pair, &[&[limits[rare]][..], &[limits[common]; 500]].concat(), None);
        }
    }
}

#[test]
fn the_mean_of_wide_integers_does_not_cancel() {
    for pair in each("Mean", |pair| pair.type_name == "i64") {
        check(pair, &[i64::MAX, i64::MIN].map(|it| Value::Int(it.into())).repeat(50), Some(-0.5));
    }
}

#[test]
fn squared_deviations_do_not_vanish() {
    for pair in each("Std", |pair| !pair.element.is_integer() && pair.type_name != "f16") {
        let (single, is_wide) = (pair.element.is_single(), pair.element.bytes >= 4);
        let sizes =
            if single { [3e-23f32, 1e-25, 1e-38].map(f64::from) } else { [3e-162, 1e-200, 1e-310] };
        for (size, copies) in sizes.into_iter().flat_map(|size| [(size, 1), (size, 100)]) {
            check(
                pair,
                &floats([size, -size, size, -size].repeat(copies)),
                is_wide.then_some(size),
            );
            // These sum to 0 from an anchor of 0, so they look most like constant data.
            check(pair, &floats([0.0, size, -size, 0.0].repeat(copies)), None);
        }
    }
}

/// Halfway between two neighbouring floats, a merge rounds the anchor back to the outlier.
#[test]
fn a_variance_is_right_when_elements_differ_only_in_their_last_bit() {
    for pair in each("Var", |pair| is_float(pair) && pair.element.bytes >= 4) {
        let (len, step) = (effort(100_003, 3001), 2.0 * format(pair.element.is_single())[0]);
        let line = floats((0..len).map(|at| if at == 0 { 1.0 } else { 1.0 + step }));
        check(pair, &line, Some(step * step * (len - 1) as f64 / (len as f64).powi(2)));
    }
}

#[test]
fn the_squares_of_two_parts_do_not_overflow_together() {
    let (narrow, wide) = (1.2e19f32, 0.9e154f64);
    let elements = [0.0, narrow, -narrow].map(|part| Complex::new(part, part));
    let found = reduce(op::Std { ddof: 0 }, &elements).scalar().unwrap();
    assert!((found / narrow - (4.0f32 / 3.0).sqrt()).abs() < 1e-6, "{found}");
    let elements = [0.0, wide, -wide].map(|part| Complex::new(part, part));
    let found = reduce(op::Std { ddof: 0 }, &elements).scalar().unwrap();
    assert!((found / wide - (4.0f64 / 3.0).sqrt()).abs() < 1e-14, "{found}");
}
