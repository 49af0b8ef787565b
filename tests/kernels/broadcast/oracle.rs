//! What each broadcast op should give, from Rust's own arithmetic.

use std::cmp::Ordering;

use half::{bf16, f16};
use lanefold::num_complex::Complex64;

use super::ops::{ALPHA, BroadcastOp};
use crate::oracle::floats::{exact_sum, exponent_of, format, scaled, within, within_scaled};
use crate::oracle::{Verdict, exactly};
use crate::values::{Class, Value};

pub fn judge(op: &BroadcastOp, operands: [Value; 2], result: Value) -> Verdict {
    let promoted = |value| (op.common.encode)(value, &mut [0; 16][..op.common.bytes]);
    let [a, b] = operands.map(promoted);
    if op.op == "Sub" && op.type_name == "f64" && (a.float() - b.float()).is_finite() {
        let [a_rest, b_rest] = operands.map(residual);
        let exact = exact_sum([a.float(), -b.float(), a_rest, -b_rest].into_iter());
        if a_rest != b_rest {
            return within(
                result.float(),
                exact,
                2.0 * format(false)[0] * (exact.0 + exact.1).abs(),
            );
        }
    }
    let order = match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(&b)),
        _ => a.float().partial_cmp(&b.float()).filter(|_| a.imaginary() == b.imaginary()),
    };
    let truth = |holds: fn(Ordering) -> bool| Value::Int(order.is_some_and(holds).into());
    let expected = match (op.op, a, b) {
        ("Equal", ..) => truth(Ordering::is_eq),
        ("NotEqual", ..) => Value::Int((order != Some(Ordering::Equal)).into()),
        ("Less", ..) => truth(Ordering::is_lt),
        ("LessEqual", ..) => truth(Ordering::is_le),
        ("Greater", ..) => truth(Ordering::is_gt),
        ("GreaterEqual", ..) => truth(Ordering::is_ge),
        ("Minimum" | "Maximum", ..) => {
            match order.map(|it| it.then(a.float().total_cmp(&b.float()))) {
                None => Value::Float(f64::NAN),
                Some(order) if order.is_lt() == (op.op == "Minimum") => a,
                Some(_) => b,
            }
        }
        ("Div", Value::Int(a), Value::Int(b)) => Value::Float(a as f64 / b as f64),
        ("Add", Value::Int(a), Value::Int(b)) if op.common.class == Class::Bool => {
            Value::Int(a | b)
        }
        ("Mul", Value::Int(a), Value::Int(b)) => promoted(Value::Int(a.wrapping_mul(b))),
        (_, Value::Int(a), Value::Int(b)) => promoted(Value::Int(a + i128::from(factor(op)) * b)),
        ("Div", Value::Complex(..), _) => return judge_complex(op, a, b, result),
        ("Mul", Value::Complex(..), _)
            if !is_finite(rounded(op, a, b)) && is_finite(a) && is_finite(b) =>
        {
            return judge_complex(op, a, b, result);
        }
        _ => rounded(op, a, b),
    };
    exactly(result, expected)
}

/// What a 64-bit integer loses as an `f64`.
fn residual(value: Value) -> f64 {
    if let Value::Int(value) = value { (value - value as f64 as i128) as f64 } else { 0.0 }
}

fn is_finite(value: Value) -> bool {
    value.float().is_finite() && value.imaginary().is_finite()
}

/// What `b` is multiplied by before it is added.
fn factor(op: &BroadcastOp) -> i32 {
    match op.op {
        "Add" => 1,
        "Sub" => -1,
        "AddScaled" => ALPHA,
        "SubScaled" => -ALPHA,
        other => panic!("the oracle does not know `{other}` yet"),
    }
}

/// One operation in `f64` and then a rounding to `f32` is the same as that operation in `f32`.
fn rounded(op: &BroadcastOp, a: Value, b: Value) -> Value {
    let round = |value: f64| if op.common.is_single() { f64::from(value as f32) } else { value };
    let times = |a: f64, b: f64| round(a * b);
    let ([a, ai], [b, bi]) = ([a.float(), a.imaginary()], [b.float(), b.imaginary()]);
    let (re, im) = match (op.op, op.common.class) {
        ("Div", _) => (a / b, 0.0),
        ("Mul", Class::Complex) => (times(a, b) - times(ai, bi), times(a, bi) + times(ai, b)),
        ("Mul", _) => (a * b, 0.0),
        _ => (a + times(factor(op).into(), b), ai + times(factor(op).into(), bi)),
    };
    match (op.type_name, op.common.class) {
        (_, Class::Complex) => Value::Complex(round(re), round(im)),
        ("f16", _) => Value::Float(f16::from_f32(re as f32).into()),
        ("bf16", _) => Value::Float(bf16::from_f32(re as f32).into()),
        _ => Value::Float(round(re)),
    }
}

/// A product or a quotient, by the textbook formula on operands that are scaled near 1. `hard_cases` has
/// the divisor 0.
fn judge_complex(op: &BroadcastOp, a: Value, b: Value, result: Value) -> Verdict {
    if !is_finite(a) || !is_finite(b) || (b.float(), b.imaginary()) == (0.0, 0.0) {
        return Ok(());
    }
    let [(a, a_exponent), (b, b_exponent)] = [a, b].map(|z| {
        let exponent = exponent_of(z.float().abs().max(z.imaginary().abs()));
        (Complex64::new(scaled(z.float(), -exponent), scaled(z.imaginary(), -exponent)), exponent)
    });
    let (exact, exponent) = if op.op == "Mul" {
        (a * b, a_exponent + b_exponent)
    } else {
        (a / b, a_exponent - b_exponent)
    };
    let single = op.common.is_single();
    let bound = 8.0 * format(single)[0] * exact.norm();
    within_scaled(result.float(), (exact.re, 0.0), bound, exponent, single).and(within_scaled(
        result.imaginary(),
        (exact.im, 0.0),
        bound,
        exponent,
        single,
    ))
}
