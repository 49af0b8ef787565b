//! The results that round, and the bounds that the docs give for them.

use std::num::FpCategory;

use lanefold::num_complex::Complex;

use super::{Verdict, exactly};
use crate::values::{Value, power_of_two};

/// The unit roundoff, the largest number, the smallest normal one and the smallest of all.
pub fn format(single: bool) -> [f64; 4] {
    if single {
        [f32::EPSILON / 2.0, f32::MAX, f32::MIN_POSITIVE, f32::from_bits(1)].map(f64::from)
    } else {
        [f64::EPSILON / 2.0, f64::MAX, f64::MIN_POSITIVE, f64::from_bits(1)]
    }
}

pub fn within(result: f64, exact: (f64, f64), bound: f64) -> Verdict {
    if ((result - exact.0) - exact.1).abs() <= bound {
        Ok(())
    } else {
        Err(format!("{:e} ± {bound:e}", exact.0 + exact.1))
    }
}

/// Accepts a result within `roundings` of `exact`, and `slack` more, or ∞ if that reaches the limit.
pub fn near(result: f64, exact: f64, roundings: f64, slack: f64, single: bool) -> Verdict {
    let [roundoff, largest, _, smallest] = format(single);
    if result == f64::INFINITY && exact >= largest * (1.0 - roundings * roundoff) {
        return Ok(());
    }
    let exact = exact.min(f64::MAX);
    within(result, (exact, 0.0), roundings * roundoff * exact + slack + smallest)
}

/// The sum, and what it rounded away (Knuth's two-sum).
pub fn exact_sum(terms: impl Iterator<Item = f64>) -> (f64, f64) {
    terms.fold((0.0, 0.0), |(high, low), term| {
        let sum: f64 = high + term;
        let taken = sum - high;
        (sum, low + ((high - (sum - taken)) + (term - taken)))
    })
}

pub fn rounded_sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (high, low) = exact_sum(terms);
    high + low
}

fn parts(terms: &[Value]) -> impl Iterator<Item = f64> {
    terms.iter().flat_map(|term| [term.float(), term.imaginary()])
}

/// A power of two that brings the largest part near 1.
fn unit(terms: &[Value]) -> f64 {
    let largest = parts(terms).map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    f64::from_bits(largest.to_bits() & 0x7ff << 52)
}

/// A sum of one `part` of each term, or a mean if there is a `divisor`, must be within 128·u·Σ|terms|.
pub fn judge_sum(
    terms: &[Value],
    part: fn(Value) -> f64,
    divisor: Option<f64>,
    is_shifted: bool,
    single: bool,
    result: f64,
) -> Verdict {
    let [roundoff, largest, _, smallest] = format(single);
    // A retry scales both parts of a complex number down, and so may lose the smaller.
    let is_complex_mean = divisor.is_some() && matches!(terms[0], Value::Complex(..));
    let is_scaled = (is_complex_mean || is_shifted)
        && parts(terms).any(|part| part.is_nan() || part.abs() >= 1e150);
    let smallest = if is_scaled { smallest.max(1e-149) } else { smallest };
    let terms = || terms.iter().map(|&term| part(term));
    let magnitude: f64 = terms().filter(|term| term.is_finite()).map(f64::abs).sum();
    let may_overflow = magnitude >= largest * (1.0 - 128.0 * roundoff);
    if divisor.is_none() && may_overflow && !result.is_finite() {
        return Ok(());
    }
    let special: f64 = terms().filter(|term| !term.is_finite()).sum();
    if !special.is_finite() {
        return exactly(Value::Float(result), Value::Float(special));
    }
    let (scale, divisor) =
        (if may_overflow { 2f64.powi(-70) } else { 1.0 }, divisor.unwrap_or(1.0));
    let (high, low) = exact_sum(terms().map(|term| term * scale));
    let magnitude: f64 = terms().map(|term| (term * scale).abs()).sum();
    // A variance's anchor moves at each merge, and subnormal numbers round in that.
    let bound =
        128.0 * roundoff * magnitude / divisor + if is_shifted { 128.0 } else { 1.0 } * smallest;
    within(result * scale, (high / divisor, low / divisor), bound)
}

/// `x·2^exponent`, for an exponent of any size.
pub fn scaled(x: f64, exponent: i64) -> f64 {
    let third = power_of_two((exponent / 3).clamp(-1000, 1000));
    x * power_of_two(exponent % 3) * third * third * third
}

/// The exponent that brings a number of this size near 1.
pub fn exponent_of(size: f64) -> i64 {
    match size.classify() {
        FpCategory::Normal => (size.abs().to_bits() >> 52) as i64 - 1023,
        FpCategory::Subnormal => size.abs().log2().floor() as i64,
        _ => 0,
    }
}

/// Accepts a result within `bound·2^exponent` of `exact·2^exponent`, or ∞ if that reaches the limit.
pub fn within_scaled(
    result: f64,
    exact: (f64, f64),
    bound: f64,
    exponent: i64,
    single: bool,
) -> Verdict {
    let [_, largest, _, smallest] = format(single);
    let reaches = |sign: f64| scaled(sign * exact.0 + bound, exponent) >= largest;
    if result.is_infinite() && reaches(result.signum()) {
        return Ok(());
    }
    if exponent < -1200 {
        return within(result, (0.0, 0.0), 0.0);
    }
    within(scaled(result, -exponent), exact, bound + scaled(smallest, -exponent))
        .map_err(|expected| format!("({expected})·2^{exponent}"))
}

/// A product must be within one rounding a factor, or three a complex one, whatever its partial products.
pub fn judge_product(terms: &[Value], single: bool, result: Value) -> Verdict {
    let (roundoff, count, mut exponent) = (format(single)[0], terms.len() as f64, 0);
    if terms.iter().any(|term| term.is_nan()) {
        return if result.is_nan() { Ok(()) } else { Err("NaN".into()) };
    }
    if let Value::Complex(re, im) = result {
        if parts(terms).any(f64::is_infinite) {
            return if re.is_finite() && im.is_finite() {
                Err("no finite number".into())
            } else {
                Ok(())
            };
        }
        let mut near_one = |z: Complex<f64>| {
            let shift = exponent_of(z.re.abs().max(z.im.abs()));
            exponent += shift;
            Complex::new(scaled(z.re, -shift), scaled(z.im, -shift))
        };
        let exact = terms.iter().fold(Complex::ONE, |product, term| {
            let factor = near_one(Complex::new(term.float(), term.imaginary()));
            near_one(product * factor)
        });
        // For f64, this product rounds as much as the one under test.
        let bound = if single { 3.0 } else { 6.0 } * count * roundoff * exact.norm();
        let exponent = if exact == Complex::ZERO { 0 } else { exponent };
        return within_scaled(re, (exact.re, 0.0), bound, exponent, single).and(within_scaled(
            im,
            (exact.im, 0.0),
            bound,
            exponent,
            single,
        ));
    }
    let factors = || terms.iter().map(|term| term.float());
    let is_special = |x: f64| x == 0.0 || x.is_infinite();
    if factors().any(is_special) {
        let expected = factors().map(|x| if is_special(x) { x } else { x.signum() }).product();
        return exactly(result, Value::Float(expected));
    }
    let (mut high, mut low) = (1.0f64, 0.0);
    for factor in factors() {
        let shift = exponent_of(factor) + exponent_of(high);
        let factor = scaled(factor, -shift);
        let product = high * factor;
        (high, low) = (product, low * factor + high.mul_add(factor, -product));
        exponent += shift;
    }
    within_scaled(
        result.float(),
        (high, low),
        1.1 * count * roundoff * high.abs(),
        exponent,
        single,
    )
}

/// The distances of the real parts from their mean, and those of the imaginary parts, in a unit that is a power of two.
pub fn deviations(terms: &[Value]) -> ([Vec<f64>; 2], f64) {
    // Integers may have more digits than an f64, so they are moved near 0 first.
    let whole = |term: &Value| if let Value::Int(value) = *term { Some(value) } else { None };
    let middle = terms.iter().filter_map(whole).sum::<i128>() / terms.len() as i128;
    let terms = &Vec::from_iter(
        terms.iter().map(|term| whole(term).map_or(*term, |it| Value::Int(it - middle))),
    );
    let (unit, count) = (unit(terms), terms.len() as f64);
    let each = [Value::float, Value::imaginary].map(|part| {
        let scaled = || terms.iter().map(|&term| part(term) / unit);
        let rough = rounded_sum(scaled()) / count;
        let rest = rounded_sum(scaled().map(|x| x - rough)) / count;
        scaled().map(|x| (x - rough) - rest).collect()
    });
    (each, unit)
}

/// A variance must be within 160·u of itself, which for f32 is under 1 part in 10⁵.
pub fn judge_variance(
    terms: &[Value],
    ddof: f64,
    root: bool,
    single: bool,
    result: f64,
) -> Verdict {
    let count = terms.len() as f64;
    if count <= ddof || parts(terms).any(|part| !part.is_finite()) {
        return exactly(Value::Float(result), Value::Float(f64::NAN));
    }
    if terms.iter().all(|&term| term == terms[0]) {
        return exactly(Value::Float(result), Value::Float(0.0));
    }
    let (parts, unit) = deviations(terms);
    let spread = parts.map(|part| rounded_sum(part.into_iter().map(|x| x * x)));
    let variance = (spread[0] + spread[1]) / (count - ddof);
    if root {
        near(result, variance.sqrt() * unit, 80.0, 0.0, single)
    } else {
        near(result, variance * unit * unit, 160.0, 0.0, single)
    }
}

/// Judges `Σ|x|ᵖ`, or its `root`.
pub fn judge_norm(terms: &[Value], p: f64, root: bool, single: bool, result: f64) -> Verdict {
    let special: f64 = parts(terms).filter(|part| !part.is_finite()).map(f64::abs).sum();
    if !special.is_finite() {
        return exactly(Value::Float(result), Value::Float(special));
    }
    let unit = unit(terms);
    let moduli = || terms.iter().map(|term| (term.float() / unit).hypot(term.imaginary() / unit));
    let largest = moduli().fold(0.0, f64::max);
    if largest == 0.0 {
        return exactly(Value::Float(result), Value::Float(0.0));
    }
    let sum = rounded_sum(moduli().map(|modulus| match (modulus / largest, p) {
        (ratio, 1.0) => ratio,
        (ratio, 2.0) => ratio * ratio,
        (ratio, _) => ratio.powf(p),
    }));
    // Each subnormal modulus or power rounds.
    let slack = (terms.len() as f64).powf(p.recip().max(1.0)) * format(single)[3];
    match p {
        _ if !root => near(result, sum * largest * largest * unit * unit, 128.0, slack, single),
        f64::INFINITY => near(result, largest * unit, 4.0, 0.0, single),
        1.0 => near(result, sum * largest * unit, 128.0, slack, single),
        _ => {
            let roundings = if p == 2.0 || p == 3.0 { 128.0 } else { 400.0 } / p + 4.0;
            near(result, sum.powf(p.recip()) * largest * unit, roundings, slack, single)
        }
    }
}

/// It must be within `u·(128 + 4·|result|)`.
pub fn judge_log_sum_exp(terms: &[Value], single: bool, result: f64) -> Verdict {
    let largest = terms.iter().map(|term| term.float()).fold(f64::NEG_INFINITY, f64::max);
    if terms.iter().any(|term| term.is_nan()) {
        return exactly(Value::Float(result), Value::Float(f64::NAN));
    }
    if largest.is_infinite() {
        return exactly(Value::Float(result), Value::Float(largest));
    }
    let (excess, roundoff) = (
        rounded_sum(terms.iter().map(|term| (term.float() - largest).exp())).ln(),
        format(single)[0],
    );
    within(result, (largest, excess), 128.0 * roundoff + 4.0 * roundoff * (largest + excess).abs())
}
