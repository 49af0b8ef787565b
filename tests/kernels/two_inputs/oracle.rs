//! What each pair op should give, from its definition, and the bounds that the docs give for it.

use half::{bf16, f16};

use super::ops::PairOp;
use crate::oracle::central::{judge_covariance, judge_weighted};
use crate::oracle::floats::{exact_sum, format, near, rounded_sum, within};
use crate::oracle::{Verdict, exactly, wrapped};
use crate::values::{Class, Value};

/// Judges the result for `terms`, each of which has an element of `x` and one of `y`.
pub fn judge(op: &PairOp, terms: &[[Value; 2]], result: Value) -> Verdict {
    let (single, found) = (op.element.is_single(), result.float());
    let rounded = |value: f64| Value::Float(if single { f64::from(value as f32) } else { value });
    let count =
        |holds: &dyn Fn(&[Value; 2]) -> bool| terms.iter().filter(|term| holds(term)).count();
    let gaps = || Vec::from_iter(terms.iter().map(gap));
    match op.op {
        "Dot" if op.element.is_integer() => {
            let products = terms.iter().map(|&[x, y]| integer(x).wrapping_mul(integer(y)));
            exactly(result, wrapped(op.element, products.fold(0, i128::wrapping_add)))
        }
        "Dot" if op.element.class == Class::Complex => {
            let parts = terms.iter().map(|term| term.map(|it| (it.float(), it.imaginary())));
            let re = parts.clone().flat_map(|[x, y]| [(x.0, y.0), (-x.1, y.1)]);
            judge_products(&Vec::from_iter(re), single, found)?;
            let im = parts.flat_map(|[x, y]| [(x.0, y.1), (x.1, y.0)]);
            judge_products(&Vec::from_iter(im), single, result.imaginary())
        }
        "Dot" => judge_products(
            &Vec::from_iter(terms.iter().map(|[x, y]| (x.float(), y.float()))),
            single,
            found,
        ),
        "Manhattan" => judge_powers(&gaps(), 1, false, single, found),
        "SquaredEuclidean" => judge_powers(&gaps(), 2, false, single, found),
        "Euclidean" => judge_powers(&gaps(), 2, true, single, found),
        "Chebyshev" if gaps().iter().any(|gap| gap.is_nan()) => {
            exactly(result, Value::Float(f64::NAN))
        }
        "Chebyshev" => exactly(result, rounded(gaps().into_iter().fold(0.0, f64::max))),
        "CosineSimilarity" => judge_cosine(terms, single, found),
        "CosineDistance" => judge_cosine(terms, single, 1.0 - found)
            .and_then(|()| judge_small_distance(terms, single, found)),
        "Covariance" => judge_covariance(terms, Some(op.eps.floor()), single, found),
        "Correlation" => judge_covariance(terms, None, single, found),
        "WeightedMean" => judge_weighted(terms, false, single, found),
        "WeightedVar" => judge_weighted(terms, true, single, found),
        "Jaccard" => judge_jaccard(terms, single, found),
        "Hamming" => exactly(result, rounded(count(&differ) as f64 / terms.len() as f64)),
        "BitHamming" => {
            let differing = terms.iter().map(|&[x, y]| (bits(op, x) ^ bits(op, y)).count_ones());
            exactly(result, Value::Int(differing.map(i128::from).sum()))
        }
        "Mismatches" => exactly(result, Value::Int(count(&|term| !matches(term, op.eps)) as i128)),
        other => panic!("the oracle does not know `{other}` yet"),
    }
}

fn integer(value: Value) -> i128 {
    let Value::Int(value) = value else { unreachable!() };
    value
}

/// `|x − y|`, rounded once to `f64`.
fn gap(term: &[Value; 2]) -> f64 {
    match *term {
        [Value::Int(x), Value::Int(y)] => (x - y).abs() as f64,
        [x, y] => (x.float() - y.float()).abs(),
    }
}

fn differ(term: &[Value; 2]) -> bool {
    match *term {
        [Value::Int(x), Value::Int(y)] => x != y,
        [x, y] => x.float() != y.float(),
    }
}

fn matches(term: &[Value; 2], eps: f64) -> bool {
    let [x, y] = term.map(Value::float);
    if x.is_finite() && y.is_finite() && gap(term).is_infinite() {
        1.0 + (x / y).abs().min((y / x).abs()) <= eps
    } else if x.is_finite() && y.is_finite() {
        gap(term) <= eps * x.abs().max(y.abs()).max(1.0)
    } else {
        x == y
    }
}

fn bits(op: &PairOp, value: Value) -> u64 {
    match op.type_name {
        "f16" => f16::from_f64(value.float()).to_bits().into(),
        "bf16" => bf16::from_f64(value.float()).to_bits().into(),
        "f32" => (value.float() as f32).to_bits().into(),
        "f64" => value.float().to_bits(),
        _ => integer(value) as u64 & u64::MAX >> (64 - 8 * op.element.bytes),
    }
}

/// A power of two that brings the largest of `values` near 1.
fn unit(values: impl Iterator<Item = f64>) -> f64 {
    f64::from_bits(values.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max).to_bits() & 0x7ff << 52)
}

fn sum_of_products(factors: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    exact_sum(factors.flat_map(|(x, y)| [x * y, x.mul_add(y, -(x * y))]))
}

fn judge_products(factors: &[(f64, f64)], single: bool, result: f64) -> Verdict {
    let [roundoff, largest, _, smallest] = format(single);
    let (finite, others): (Vec<_>, Vec<_>) =
        factors.iter().partition(|(x, y)| x.is_finite() && y.is_finite());
    let size: f64 = finite.iter().map(|&(x, y): &(f64, f64)| (x * y).abs()).sum();
    match (size > largest / 2.0, others.is_empty()) {
        // Whether a partial sum overflows depends on the order.
        (true, true) => Ok(()),
        (true, false) if !result.is_finite() => Ok(()),
        (_, false) => {
            exactly(Value::Float(result), Value::Float(others.iter().map(|(x, y)| x * y).sum()))
        }
        _ => {
            let bound = 128.0 * roundoff * size + factors.len() as f64 * smallest;
            within(result, sum_of_products(finite.into_iter()), bound)
        }
    }
}

/// A sum of the gaps' powers, or its root, which must be right even where they overflow or vanish.
fn judge_powers(gaps: &[f64], power: i32, is_root: bool, single: bool, result: f64) -> Verdict {
    if gaps.iter().all(|&gap| gap == 0.0) || gaps.iter().any(|gap| !gap.is_finite()) {
        return exactly(
            Value::Float(result),
            Value::Float(gaps.iter().fold(0.0, |sum, gap| sum + gap)),
        );
    }
    let unit = unit(gaps.iter().copied());
    let sum = rounded_sum(gaps.iter().map(|gap| (gap / unit).powi(power)));
    if is_root {
        return near(result, sum.sqrt() * unit, 66.0, 0.0, single);
    }
    let lost = if power == 2 { gaps.len() as f64 * format(single)[3] } else { 0.0 };
    near(result, sum * unit * unit.powi(power - 1), 128.0, lost, single)
}

fn judge_cosine(terms: &[[Value; 2]], single: bool, result: f64) -> Verdict {
    let side = |side: usize| terms.iter().map(move |term| term[side].float());
    if [0, 1].into_iter().any(|it| side(it).all(|x| x == 0.0) || side(it).any(|x| !x.is_finite())) {
        return exactly(Value::Float(result), Value::Float(f64::NAN));
    }
    if terms.iter().all(|term| !differ(term)) {
        return exactly(Value::Float(result), Value::Float(1.0));
    }
    let units = [0, 1].map(|it| unit(side(it)));
    let [xy, xx, yy] = [(0, 1), (0, 0), (1, 1)].map(|(a, b)| {
        let (high, low) =
            sum_of_products(side(a).zip(side(b)).map(|(x, y)| (x / units[a], y / units[b])));
        high + low
    });
    if result.abs() > 1.0 {
        return Err("a number from −1 to 1".into());
    }
    within(result, (xy / (xx * yy).sqrt(), 0.0), 260.0 * format(single)[0])
}

/// A cosine distance must also be within 1%, or (260·u)². The part of `y` at right angles to `x` gives
/// the sine, which does not cancel.
fn judge_small_distance(terms: &[[Value; 2]], single: bool, result: f64) -> Verdict {
    if result.is_nan() || result > 0.1 {
        return Ok(());
    }
    let [x, y] = [0, 1].map(|side| {
        let unit = unit(terms.iter().map(|term| term[side].float()));
        Vec::from_iter(terms.iter().map(|term| term[side].float() / unit))
    });
    let dot = |a: &[f64], b: &[f64]| rounded_sum(a.iter().zip(b).map(|(a, b)| a * b));
    let slope = dot(&x, &y) / dot(&x, &x);
    let rest = Vec::from_iter(x.iter().zip(&y).map(|(x, &y)| x.mul_add(-slope, y)));
    let sine_squared = (dot(&rest, &rest) - dot(&rest, &x).powi(2) / dot(&x, &x)) / dot(&y, &y);
    let distance = sine_squared / (1.0 + (1.0 - sine_squared).sqrt());
    within(result, (distance, 0.0), (distance / 100.0).max((260.0 * format(single)[0]).powi(2)))
}

fn judge_jaccard(terms: &[[Value; 2]], single: bool, result: f64) -> Verdict {
    if terms.as_flattened().iter().any(|value| value.is_nan()) {
        return exactly(Value::Float(result), Value::Float(f64::NAN));
    }
    let [roundoff, largest, ..] = format(single);
    let unit = unit(terms.as_flattened().iter().map(|it| it.float()).filter(|it| it.is_finite()));
    let [(low, low_size), (high, high_size)] = [f64::min, f64::max].map(|pick| {
        let picked = terms.iter().map(|[x, y]| pick(x.float(), y.float()) / unit);
        (rounded_sum(picked.clone()), picked.map(f64::abs).sum::<f64>())
    });
    if low_size == 0.0 && high_size == 0.0 {
        return exactly(Value::Float(result), Value::Float(0.0));
    }
    let (ratio, error) = (low / high, 128.0 * roundoff);
    // An infinite element, or a divisor that cancels, has no bound.
    if low_size.max(high_size).max(ratio.abs()) > largest / 2.0
        || high.abs() <= 10.0 * error * high_size
    {
        return Ok(());
    }
    let bound = 1.2 * error * (low_size + ratio.abs() * high_size) / high.abs();
    within(result, (1.0, -ratio), bound + 2.0 * roundoff)
}
