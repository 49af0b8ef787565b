//! The statistics about a mean, other than variances, and the bounds that the docs give for them.

use super::floats::{deviations, exponent_of, format, rounded_sum, scaled, within_scaled};
use super::{Verdict, exactly};
use crate::values::{Value, power_of_two};

/// A fraction near 1 and an exponent, so that no product overflows or vanishes.
type Scaled = (f64, i64);

fn split(x: f64) -> Scaled {
    (scaled(x, -exponent_of(x)), exponent_of(x))
}

fn product(a: Scaled, b: Scaled) -> Scaled {
    (a.0 * b.0, a.1 + b.1)
}

fn quotient(a: Scaled, b: Scaled) -> Scaled {
    (a.0 / b.0, a.1 - b.1)
}

fn sum(terms: impl Iterator<Item = Scaled> + Clone) -> Scaled {
    let most = terms.clone().filter(|it| it.0 != 0.0).map(|it| it.1).max().unwrap_or(0);
    let (fraction, exponent) = split(rounded_sum(terms.map(|it| scaled(it.0, it.1 - most))));
    (fraction, exponent + most)
}

fn nan(result: f64) -> Verdict {
    exactly(Value::Float(result), Value::Float(f64::NAN))
}

/// Accepts a result within `bound` of `exact`, before it is rounded to its type.
fn within_bound(result: f64, exact: Scaled, bound: Scaled, single: bool) -> Verdict {
    let exponent = if bound.0 == 0.0 { exact.1 } else { bound.1 };
    let exact = scaled(exact.0, exact.1 - exponent);
    within_scaled(result, (exact, 0.0), bound.0 + format(single)[0] * exact.abs(), exponent, single)
}

/// The distances from the mean and their unit, unless there are no terms or one is not finite.
pub fn centred(terms: &[Value]) -> Option<(Vec<f64>, f64)> {
    if terms.is_empty() || terms.iter().any(|term| !term.float().is_finite()) {
        return None;
    }
    let ([mut distances, _], unit) = deviations(terms);
    if terms.iter().all(|&term| term == terms[0]) {
        distances.fill(0.0);
    }
    Some((distances, unit))
}

/// Judges the mean of the third or fourth powers of the z-scores, less 3 for the fourth.
pub fn judge_shape(terms: &[Value], power: i32, single: bool, result: f64) -> Verdict {
    let Some((distances, _)) = centred(terms) else { return nan(result) };
    let mean = |term: &dyn Fn(f64) -> f64| {
        rounded_sum(distances.iter().map(|&x| term(x))) / terms.len() as f64
    };
    let deviation = mean(&|x| x * x).sqrt();
    if deviation == 0.0 {
        return nan(result);
    }
    let exact = mean(&|x| (x / deviation).powi(power)) - if power == 4 { 3.0 } else { 0.0 };
    let size = mean(&|x| (x / deviation).abs().powi(power));
    within_bound(result, (exact, 0), (size * power_of_two(-43), 0), single)
}

/// Judges a covariance, or without a `ddof`, a correlation.
pub fn judge_covariance(
    terms: &[[Value; 2]],
    ddof: Option<f64>,
    single: bool,
    result: f64,
) -> Verdict {
    let sides = [0, 1].map(|side| centred(&Vec::from_iter(terms.iter().map(|it| it[side]))));
    let [Some((x, x_unit)), Some((y, y_unit))] = &sides else { return nan(result) };
    let dot = |a: &[f64], b: &[f64]| rounded_sum(a.iter().zip(b).map(|(a, b)| a * b));
    let (both, size) = (dot(x, y), (dot(x, x) * dot(y, y)).sqrt());
    match ddof.map(|ddof| terms.len() as f64 - ddof) {
        Some(..=0.0) => nan(result),
        Some(divisor) => {
            let exponent = exponent_of(*x_unit) + exponent_of(*y_unit);
            let [exact, bound] =
                [both, size * power_of_two(-44)].map(|it| (it / divisor, exponent));
            within_bound(result, exact, bound, single)
        }
        None if size == 0.0 => nan(result),
        None if result.abs() > 1.0 => Err("a number from −1 to 1".into()),
        None if x == y => exactly(Value::Float(result), Value::Float(1.0)),
        None => within_bound(result, (both / size, 0), (power_of_two(-43), 0), single),
    }
}

/// `a − b`, rounded once.
fn difference(a: Value, b: Value) -> Scaled {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => split((a - b) as f64),
        _ => sum([split(a.float()), split(-b.float())].into_iter()),
    }
}

/// Judges a weighted mean or variance. Negative weights widen the bounds by how far the weights cancel.
pub fn judge_weighted(
    terms: &[[Value; 2]],
    is_variance: bool,
    single: bool,
    result: f64,
) -> Verdict {
    let terms = Vec::from_iter(terms.iter().map(|&[x, w]| (x, w.float())).filter(|it| it.1 != 0.0));
    if terms.is_empty() || terms.iter().any(|it| !it.1.is_finite()) {
        return nan(result);
    }
    let weights = || terms.iter().map(|it| split(it.1));
    let weight = sum(weights());
    let (cancelling, exponent) = quotient(sum(weights().map(|it| (it.0.abs(), it.1))), weight);
    let cancelling = scaled(cancelling.abs(), exponent);
    let special: f64 =
        terms.iter().filter(|it| !it.0.float().is_finite()).map(|it| it.0.float() * it.1).sum();
    if special.is_nan() || special.is_infinite() && is_variance {
        return nan(result);
    } else if cancelling > 1e3 {
        return Ok(());
    } else if special.is_infinite() {
        return exactly(Value::Float(result), Value::Float(special * weight.0));
    }

    // The weighted mean of some values, and that of their sizes.
    let mean = |values: &[Scaled]| {
        let products = || values.iter().zip(weights()).map(|(&x, w)| product(x, w));
        let (size, weight_size) =
            (sum(products().map(|it| (it.0.abs(), it.1))), (weight.0.abs(), weight.1));
        (quotient(sum(products()), weight), quotient(size, weight_size))
    };
    let ((exact, size), share) = if is_variance {
        let heaviest = terms.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap().0;
        let near_zero = Vec::from_iter(terms.iter().map(|it| difference(it.0, heaviest)));
        let (centre, exponent) = mean(&near_zero).0;
        let distances = near_zero.iter().map(|&x| sum([x, (-centre, exponent)].into_iter()));
        (
            mean(&Vec::from_iter(distances.map(|it| product(it, it)))),
            power_of_two(-44) * cancelling.powi(2),
        )
    } else {
        (
            mean(&Vec::from_iter(terms.iter().map(|it| split(it.0.float())))),
            power_of_two(-45) * cancelling,
        )
    };
    within_bound(result, exact, (size.0 * share, size.1), single)
}
