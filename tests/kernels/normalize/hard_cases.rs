//! Lines that the plain formulas get wrong.

use super::ops::LINE_OPS;
use crate::accuracy::{layouts, spread};
use crate::harness::effort;
use crate::values::Value;

const INF: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

/// The results for `line` must end with `expected`, to within a few roundings, in every loop shape. A type that
/// is not built is passed over, but each case has `f32`.
fn check(name: &str, eps: f64, types: &str, line: &[f64], expected: &[f64]) {
    let is_wanted = |it: &&super::ops::LineOp| {
        it.op == name
            && !it.is_masked
            && !it.skips_nan
            && types.split(' ').any(|name| name == it.type_name)
    };
    let ops = Vec::from_iter(LINE_OPS.iter().filter(is_wanted));
    assert!(!ops.is_empty());
    let line = &Vec::from_iter(line.iter().map(|&x| Value::Float(x)));
    for op in ops {
        let tolerance = if op.type_name == "f16" { 5e-4 } else { 4e-7 };
        for layout in layouts(line.len()) {
            let [results, _] =
                op.with_eps(eps).check(&spread(op.element, &layout, line), &layout, 0);
            let width = if layout.reduced[0] { results.len() / line.len() } else { 1 };
            let last = results.iter().rev().step_by(width).zip(expected.iter().rev());
            for (&found, &expected) in last {
                let is_near = (found.float() - expected).abs() <= tolerance * expected.abs()
                    && expected.is_finite();
                assert!(
                    is_near || found == Value::Float(expected),
                    "{op}: {found:?}, expected {expected}"
                );
            }
        }
    }
}

#[test]
fn a_softmax_survives_masks_of_minus_infinity() {
    let mut line = vec![-INF; effort(4096, 300)];
    check("Softmax", 0.0, "f32 f64 f16", &line, &[0.0; 3]);
    check("LogSoftmax", 0.0, "f32 f64", &line, &[-INF; 3]);
    line.extend([0.0, 1.0]);
    check("Softmax", 0.0, "f32 f64 f16", &line, &[0.0, 0.26894142, 0.73105858]);
    for special in [INF, NAN] {
        check("Softmax", 0.0, "f32 f64", &[1.0, special, -INF], &[NAN; 3]);
        check("LogSoftmax", 0.0, "f32 f64", &[1.0, special, -INF], &[NAN; 3]);
    }
}

#[test]
fn a_log_softmax_keeps_its_digits() {
    check("LogSoftmax", 0.0, "f32 f64", &[3e7; 3], &[-1.0986123; 3]);
    check("LogSoftmax", 0.0, "f32 f64", &[-1e9; 4], &[-1.3862944; 4]);
    check("LogSoftmax", 0.0, "f32 f64", &[0.0, -20.0], &[-2.0611536e-9, -20.0]);
}

#[test]
fn a_layer_norm_does_not_cancel() {
    check(
        "LayerNorm",
        1e-5,
        "f32 f64 i64",
        &[30000.0, 30001.0, 30002.0],
        &[-1.2247357, 0.0, 1.2247357],
    );
    check("LayerNorm", 0.0, "f32 f64 i64", &[16777216.0, 16777218.0], &[-1.0, 1.0]);
    check("LayerNorm", 0.0, "f32 f64 f16", &[0.1; 77], &[0.0; 77]);
    check("LayerNorm", 0.0, "f32 f64", &[-3e38, 3e38], &[-1.0, 1.0]);
    check("LayerNorm", 0.0, "f32 f64", &[0.0, 1e-44], &[-1.0, 1.0]);
}

#[test]
fn norms_survive_squares_that_overflow_or_vanish() {
    check("RmsNorm", 1e-6, "f32 f16", &[300.0, 400.0], &[0.84852814, 1.13137085]);
    check("RmsNorm", 1e-6, "f32 f64", &[3e20, 4e20], &[0.84852814, 1.13137085]);
    check("UnitLength", 0.0, "f32 f64", &[3e-30, -4e-30], &[0.6, -0.8]);
    for name in ["RmsNorm", "UnitLength", "QuantizeI8"] {
        check(name, 0.0, "f32 f64", &[0.0; 40], &[0.0; 40]);
    }
}

#[test]
fn codes_are_right_for_tiny_lines_and_for_ties() {
    check("QuantizeI8", 0.0, "f32 f64", &[1e-38, -2.5e-39, 0.0], &[127.0, -32.0, 0.0]);
    check("QuantizeI8", 0.0, "f32 f64", &[1.0, INF], &[0.0; 2]);
    for step in [3.0, 7.0, 11.0, 49.0, 1001.0] {
        let line = Vec::from_iter((-254..=254).map(|halves| f64::from(halves) * step));
        let codes =
            Vec::from_iter((-254..=254).map(|halves| (f64::from(halves) / 2.0).round_ties_even()));
        check("QuantizeI8", 0.0, "f32 f64", &line, &codes);
    }
}
