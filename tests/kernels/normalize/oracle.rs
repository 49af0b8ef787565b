//! What each op of `normalize` should give for one line, from its definition, and the bounds that the docs give.

use super::ops::LineOp;
use crate::oracle::central::centred;
use crate::oracle::floats::{
    format, judge_log_sum_exp, judge_sum, judge_variance, near, rounded_sum, within,
};
use crate::oracle::{Verdict, exactly};
use crate::values::Value;

/// A result before any scale or shift, and how far from that it may be.
pub type Expected = (f64, f64);

/// The result for each of `terms`, which are the elements that count. It judges the line's `statistic` too.
pub fn expect(op: &LineOp, terms: &[Value], statistic: &[Value]) -> Result<Vec<Expected>, String> {
    let (single, found) = (op.element.is_single(), statistic[0].float());
    match op.op {
        "Softmax" | "LogSoftmax" => {
            judge_log_sum_exp(terms, single, found)?;
            Ok(shares(terms, op.op == "LogSoftmax", single))
        }
        "LayerNorm" => {
            match terms.len() {
                0 => exactly(statistic[0], Value::Float(f64::NAN))?,
                len => judge_sum(terms, Value::float, Some(len as f64), true, single, found)?,
            }
            judge_variance(terms, 0.0, false, single, statistic[1].float())?;
            Ok(z_scores(terms, op.eps, single))
        }
        "RmsNorm" | "UnitLength" => {
            in_norms(op, &Vec::from_iter(terms.iter().map(|it| it.float())), found)
        }
        "QuantizeI8" => codes(&Vec::from_iter(terms.iter().map(|it| it.float())), single, found),
        other => panic!("the oracle does not know `{other}` yet"),
    }
}

fn all(terms: usize, value: f64) -> Vec<Expected> {
    vec![(value, 0.0); terms]
}

fn shares(terms: &[Value], is_log: bool, single: bool) -> Vec<Expected> {
    if terms.iter().any(|it| it.is_nan() || it.float() == f64::INFINITY) {
        return all(terms.len(), f64::NAN);
    }
    // Integers may have more digits than an f64, so their gaps are taken first.
    let gap = |a: Value, b: Value| match (a, b) {
        (Value::Int(a), Value::Int(b)) => (a - b) as f64,
        _ => a.float() - b.float(),
    };
    let is_higher =
        |a: usize, b: usize| terms[a].float() > terms[b].float() || gap(terms[a], terms[b]) > 0.0;
    let peak = (0..terms.len()).reduce(|best, at| if is_higher(at, best) { at } else { best });
    let Some(peak) = peak.filter(|&at| terms[at].float().is_finite()) else {
        return all(terms.len(), if is_log { f64::NEG_INFINITY } else { 0.0 });
    };
    let gaps = Vec::from_iter(terms.iter().map(|&it| gap(it, terms[peak])));
    let rest = rounded_sum(gaps.iter().enumerate().filter(|it| it.0 != peak).map(|it| it.1.exp()));
    let [roundoff, _, _, smallest] = format(single);
    let each =
        gaps.iter().map(|gap| if is_log { gap - rest.ln_1p() } else { gap.exp() / (1.0 + rest) });
    // The oracle's own exponentials round where they are subnormal.
    let slack = if single { 0.0 } else { terms.len() as f64 * smallest };
    each.map(|y| (y, (140.0 + 3.0 * y.abs().ln().abs().min(800.0)) * roundoff * y.abs() + slack))
        .collect()
}

/// `x·unit / √(mean_square·unit² + eps)`
fn over_root(x: f64, mean_square: f64, unit: f64, eps: f64) -> f64 {
    match eps.sqrt() / unit {
        _ if x == 0.0 => x,
        ratio if ratio > 1e100 => x * (unit / eps.sqrt()),
        ratio => x / (mean_square + ratio * ratio).sqrt(),
    }
}

fn z_scores(terms: &[Value], eps: f64, single: bool) -> Vec<Expected> {
    let Some((distances, unit)) = centred(terms) else { return all(terms.len(), f64::NAN) };
    let variance = rounded_sum(distances.iter().map(|x| x * x)) / terms.len() as f64;
    if variance == 0.0 {
        return all(terms.len(), 0.0);
    }
    let each = distances.iter().map(|&x| over_root(x, variance, unit, eps));
    each.map(|y| (y, 96.0 * format(single)[0] * (1.0 + y.abs()))).collect()
}

fn in_norms(op: &LineOp, terms: &[f64], statistic: f64) -> Result<Vec<Expected>, String> {
    let (single, is_mean) = (op.element.is_single(), op.op == "RmsNorm");
    let special: f64 = terms.iter().filter(|x| !x.is_finite()).map(|x| x.abs()).sum();
    if !special.is_finite() {
        exactly(Value::Float(statistic), Value::Float(special))?;
        return Ok(terms.iter().map(|x| (x / special, 0.0)).collect());
    }
    let largest = terms.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
    let unit = f64::from_bits(largest.to_bits() & 0x7ff << 52);
    let squares = rounded_sum(terms.iter().map(|x| (x / unit).powi(2)))
        / if is_mean { terms.len() as f64 } else { 1.0 };
    match is_mean {
        true if terms.is_empty() => exactly(Value::Float(statistic), Value::Float(f64::NAN))?,
        true => near(statistic, squares * unit * unit, 130.0, 0.0, single)?,
        false => near(statistic, squares.sqrt() * unit, 130.0, 0.0, single)?,
    }
    // An element that is subnormal in the line's unit rounds there.
    let slack = format(single)[3] * (terms.len() as f64).sqrt();
    let each = terms.iter().map(|x| over_root(x / unit, squares, unit, op.eps));
    Ok(each.map(|y| (y, 70.0 * format(single)[0] * y.abs() + slack)).collect())
}

fn codes(terms: &[f64], single: bool, statistic: f64) -> Result<Vec<Expected>, String> {
    let largest = terms.iter().fold(0.0f64, |most, x| most.max(x.abs()));
    if terms.iter().any(|x| !x.is_finite()) {
        exactly(Value::Float(statistic), Value::Float(f64::NAN))?;
        return Ok(all(terms.len(), 0.0));
    }
    near(statistic, largest / 127.0, 2.0, 0.0, single)?;
    let each = terms.iter().map(|&x| {
        let quotient = if x == 0.0 { 0.0 } else { x / largest * 127.0 };
        let (tie, margin) = (quotient.floor() + 0.5, 4.0 * format(single)[0] * quotient.abs());
        match (quotient - tie).abs() <= margin {
            true if !single || x * 127.0 != tie * largest => (tie, 0.5),
            true => (tie.round_ties_even(), 0.0),
            false => (quotient.round_ties_even(), 0.0),
        }
    });
    Ok(each.collect())
}

/// Judges one result, after its scale and shift and its rounding to the results' type.
pub fn judge(op: &LineOp, (y, bound): Expected, [scale, shift]: [f64; 2], result: f64) -> Verdict {
    let (exact, [roundoff, largest, _, smallest]) =
        (y * scale + shift, format(op.element.is_single()));
    let (last_roundoff, last_largest, last_smallest) = match op.type_name {
        _ if op.op == "QuantizeI8" => return within(result, (y, 0.0), bound),
        "f16" => (2f64.powi(-11), 65504.0, 2f64.powi(-24)),
        "bf16" => (2f64.powi(-8), 3.38e38, 2f64.powi(-133)),
        _ => (roundoff, largest, smallest),
    };
    let has_overflowed = y.abs() >= largest && !result.is_finite();
    if has_overflowed && y.is_finite()
        || exact.abs() >= last_largest && result == exact * f64::INFINITY
    {
        return Ok(());
    } else if !exact.is_finite() {
        return exactly(Value::Float(result), Value::Float(exact));
    }
    let in_lanes =
        (bound + smallest + 2.0 * roundoff * y.abs()) * scale.abs() + 2.0 * roundoff * exact.abs();
    within(
        result,
        (exact, 0.0),
        in_lanes + last_roundoff * (exact.abs() + in_lanes) + last_smallest,
    )
}
