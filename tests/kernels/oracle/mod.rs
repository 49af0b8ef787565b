//! What each op should give, from its definition: integers exactly, and floats to about 106 bits.

use std::cmp::Ordering;

use crate::pairs::Pair;
use crate::values::{Class, Type, Value};

pub mod central;
pub mod floats;

use floats::{judge_log_sum_exp, judge_norm, judge_product, judge_sum, judge_variance};

pub fn has_empty_result(op: &str) -> bool {
    !op.ends_with("Min") && !op.ends_with("Max")
}

/// Accepts a result, or says what was expected.
pub type Verdict = Result<(), String>;

pub fn exactly(result: Value, expected: Value) -> Verdict {
    if result == expected { Ok(()) } else { Err(format!("{expected:?}")) }
}

/// Judges the result for `terms`, which are those that count, in logical order, with their `indices`.
pub fn judge(pair: &Pair, terms: &[Value], indices: &[usize], result: &[Value]) -> Verdict {
    let halves = match pair.op {
        "MinMax" => ["Min", "Max"],
        "ArgMinMax" => ["ArgMin", "ArgMax"],
        "MeanVar" => ["MeanOfVar", "Var"],
        op => return judge_one(op, pair, terms, indices, result[0]),
    };
    halves.iter().zip(result).try_for_each(|(op, &half)| judge_one(op, pair, terms, indices, half))
}

fn judge_one(op: &str, pair: &Pair, terms: &[Value], indices: &[usize], result: Value) -> Verdict {
    let (element, single, count) = (pair.element, pair.element.is_single(), terms.len() as f64);
    let side = if op.ends_with("Min") { Ordering::Less } else { Ordering::Greater };
    let nonzero =
        || terms.iter().filter(|term| term.float() != 0.0 || term.imaginary() != 0.0).count();
    let all_ones = if element.class == Class::Signed { Value::Int(-1) } else { element.largest };
    let each_part = |divisor| {
        let parts = [Value::float, Value::imaginary];
        let parts = &parts[..if element.class == Class::Complex { 2 } else { 1 }];
        parts.iter().try_for_each(|&part| {
            judge_sum(terms, part, divisor, op == "MeanOfVar", single, part(result))
        })
    };
    let expected = match op {
        "Min" | "Max" if terms.is_empty() => identity(pair, side),
        "Min" | "Max" => extreme(terms, side),
        "ArgMin" | "ArgMax" if terms.is_empty() => Value::Int(usize::MAX as i128),
        "ArgMin" | "ArgMax" => Value::Int(indices[position(terms, side)] as i128),
        "Any" => Value::Int((nonzero() > 0).into()),
        "All" => Value::Int((nonzero() == terms.len()).into()),
        "Count" => Value::Int(terms.len() as i128),
        "Skewness" => return central::judge_shape(terms, 3, single, result.float()),
        "Kurtosis" => return central::judge_shape(terms, 4, single, result.float()),
        "CountNonzero" => Value::Int(nonzero() as i128),
        "BitAnd" => integers(terms).reduce(|a, b| a & b).map_or(all_ones, Value::Int),
        "BitOr" => Value::Int(integers(terms).fold(0, |a, b| a | b)),
        "BitXor" => Value::Int(integers(terms).fold(0, |a, b| a ^ b)),
        "Sum" if element.is_integer() => wrapped(element, integers(terms).sum()),
        "Prod" if element.is_integer() => {
            wrapped(element, integers(terms).fold(1, i128::wrapping_mul))
        }
        "Sum" if terms.is_empty() => like(element, 0.0),
        "Mean" | "MeanOfVar" if terms.is_empty() => like(element, f64::NAN),
        "Mean"
            if element.is_integer()
                && element.bytes < 8
                && integers(terms).map(i128::abs).sum::<i128>() < 1 << 53 =>
        {
            Value::Float(integers(terms).sum::<i128>() as f64 / count)
        }
        "Mean" if element.is_integer() && element.bytes == 8 => {
            let mean = integers(terms).sum::<i128>() as f64 / count;
            return floats::within(result.float(), (mean, 0.0), 3.0 * f64::EPSILON * mean.abs());
        }
        "Sum" => return each_part(None),
        "Mean" | "MeanOfVar" => return each_part(Some(count)),
        "Prod" => return judge_product(terms, single, result),
        "Var" | "Std" => {
            return judge_variance(terms, pair.parameter, op == "Std", single, result.float());
        }
        "LogSumExp" => return judge_log_sum_exp(terms, single, result.float()),
        "SumSquares" => return judge_norm(terms, 2.0, false, single, result.float()),
        "L1Norm" => return judge_norm(terms, 1.0, true, single, result.float()),
        "L2Norm" => return judge_norm(terms, 2.0, true, single, result.float()),
        "LinfNorm" => return judge_norm(terms, f64::INFINITY, true, single, result.float()),
        "LpNorm" => return judge_norm(terms, pair.parameter, true, single, result.float()),
        _ => panic!("the oracle does not know `{op}` yet"),
    };
    exactly(result, expected)
}

/// A result with `value` in each part.
fn like(element: Type, value: f64) -> Value {
    if element.class == Class::Complex { Value::Complex(value, value) } else { Value::Float(value) }
}

/// The extreme where a filter leaves nothing.
fn identity(pair: &Pair, side: Ordering) -> Value {
    match (pair.element.is_integer(), side) {
        _ if pair.skips_nan => Value::Float(f64::NAN),
        (true, Ordering::Less) => pair.element.largest,
        (true, _) => pair.element.lowest(),
        (false, Ordering::Less) => Value::Float(f64::INFINITY),
        (false, _) => Value::Float(f64::NEG_INFINITY),
    }
}

fn integers(terms: &[Value]) -> impl Iterator<Item = i128> {
    terms.iter().map(|term| match *term {
        Value::Int(value) => value,
        _ => unreachable!(),
    })
}

pub fn wrapped(element: Type, value: i128) -> Value {
    Value::Int(if element.class == Class::Signed {
        (value as i64).into()
    } else {
        (value as u64).into()
    })
}

fn first_nan(terms: &[Value]) -> Option<usize> {
    terms.iter().position(|term| term.is_nan())
}

/// The first term that no other lies beyond, comparing floats with `compare`.
fn first_beyond(terms: &[Value], side: Ordering, compare: fn(&f64, &f64) -> Ordering) -> usize {
    (1..terms.len()).fold(0, |best, index| {
        let order = match (terms[index], terms[best]) {
            (Value::Int(a), Value::Int(b)) => a.cmp(&b),
            (a, b) => compare(&a.float(), &b.float()),
        };
        if order == side { index } else { best }
    })
}

fn extreme(terms: &[Value], side: Ordering) -> Value {
    terms[first_nan(terms).unwrap_or_else(|| first_beyond(terms, side, f64::total_cmp))]
}

fn position(terms: &[Value], side: Ordering) -> usize {
    first_nan(terms).unwrap_or_else(|| first_beyond(terms, side, |a, b| a.partial_cmp(b).unwrap()))
}
