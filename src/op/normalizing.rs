//! The ops of [`normalize`](crate::normalize()). In their bounds, `u` is 2⁻²⁴ where they compute in `f32`, and else 2⁻⁵³.

use self::tail::LogOfTerms;
use super::unrounded::{UnroundedMoments, UnroundedSquares, scale_for};
use super::{LinfNorm, Max, Mean, Sum};
use crate::simd::{Float, Parameter, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_normalizing;

    /// `exp(x − max) / Σ exp(x − max)`. Its statistic is the log-sum-exp. A line of only −∞ gives 0, and one with a NaN
    /// or +∞ gives NaN.
    ///
    /// A result `y` is within `(140 + 3·|ln y|)·u·y` of the truth, and the statistic as near as
    /// [`LogSumExp`](crate::op::LogSumExp)'s.
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// let shares = normalize(op::Softmax, &[1000f32, f32::NEG_INFINITY, 1000.0]).run()?;
    /// assert_eq!(shares.as_slice(), [0.5, 0.0, 0.5]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op Softmax {
        reduce = (Max, Sum);
        origin = Max;

        fn term(x: V, peak: V) -> V { lifted_exp(x - peak) }
        fn prepare(peak: V, sum: V) -> V { (1.0 / sum).replace(sum.equals(0), 0) + nan_unless_bounded(peak) }
        fn map(term: V, factor: V) -> V { term * factor }
        fn statistic(peak: V, sum: V, origin: V) -> V {
            log_sum_exp(peak, (sum / lift::<Lane>()).ln(), origin)
        }
    }

    /// The logarithm of [`Softmax`], with the same statistic. A line of only −∞ gives −∞, and so does an element that
    /// is masked out.
    ///
    /// A result `y` is within `(140 + 3·|ln |y||)·u·|y|` of the truth, so one near 0 keeps its digits.
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// let logs = normalize(op::LogSoftmax, &[0f32, -20.0]).run()?;
    /// assert_eq!(format!("{:.4e} {}", logs.as_slice()[0], logs.as_slice()[1]), "-2.0612e-9 -20");
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op LogSoftmax {
        reduce = (Max, LogOfTerms);
        origin = Max;
        if_masked = f64::NEG_INFINITY;

        fn term(x: V, peak: V) -> V { x - peak.at_least(V::splat(Lane::MIN)) }
        fn prepare(peak: V, log: V) -> V { log.at_least(V::zero()) + nan_unless_bounded(peak) }
        fn map(term: V, log: V) -> V { term - log }
        fn statistic(peak: V, log: V, origin: V) -> V { log_sum_exp(peak, log, origin) }
    }

    /// `(x − mean) / √(variance + eps)`. Its statistic is `(mean, variance)`. A constant line gives 0, even with an `eps`
    /// of 0, which makes z-scores. A line that is not finite gives NaN.
    ///
    /// A result `y` is within `96·u·(1 + |y|)` of the truth, however large the mean is. The statistic has the bounds of
    /// [`MeanVar`](crate::op::MeanVar).
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// assert_eq!(normalize(op::LayerNorm { eps: 0.0 }, &[16777216f32, 16777218.0]).run()?.as_slice(), [-1.0, 1.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op LayerNorm {
        /// What is added to the variance. It is finite and not negative, and is 0 by default.
        pub eps: f64;

        requires = eps >= 0.0 && eps.is_finite();
        reduce = UnroundedMoments;
        origin = Mean;

        fn prepare((high, low, variance, scale): (V, V, V, V)) -> (V, V, V, V) {
            (scale.inverse_power(), high, low, inverse_root(variance, scale, eps))
        }
        fn map(x: V, (shrink, high, low, factor): (V, V, V, V)) -> V {
            (x.quick_mul_add(shrink, -high) - low) * factor
        }
        fn statistic((high, low, variance, scale): (V, V, V, V), origin: V) -> (V, V) {
            ((high + low) * scale + origin, variance * scale * scale)
        }
    }

    /// `x / √(mean(x²) + eps)`. Its statistic is `mean(x²)`. A line of zeros gives 0. It is right even where the squares
    /// overflow or vanish.
    ///
    /// A result `y` is within `70·u·|y|` of the truth, and the statistic within `130·u` of itself.
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// assert_eq!(normalize(op::RmsNorm { eps: 0.0 }, &[0f32, 0.0, 0.0, 3e38]).run()?.as_slice(), [0.0, 0.0, 0.0, 2.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op RmsNorm {
        /// What is added to the mean square. It is finite and not negative, and is 0 by default.
        pub eps: f64;

        requires = eps >= 0.0 && eps.is_finite();
        reduce = UnroundedSquares;

        fn prepare((sum, count, scale): (V, V, V)) -> (V, V) {
            (scale.inverse_power(), inverse_root(sum / count, scale, eps))
        }
        fn map(x: V, (shrink, factor): (V, V)) -> V { x * shrink * factor }
        fn statistic((sum, count, scale): (V, V, V)) -> V { sum / count * scale * scale }
    }

    /// `x / ‖x‖₂`. Its statistic is that norm. Otherwise it is as [`RmsNorm`], and so are its bounds.
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// let (unit, norm) = normalize(op::UnitLength, &[3f32, 0.0, -4.0]).run_with_statistics()?;
    /// assert_eq!((unit.as_slice(), norm.as_slice()), (&[0.6, 0.0, -0.8][..], &[5.0][..]));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op UnitLength {
        reduce = UnroundedSquares;

        fn prepare((sum, _, scale): (V, V, V)) -> (V, V) {
            (scale.inverse_power(), (1.0 / sum.sqrt()).replace(sum.equals(0), 0))
        }
        fn map(x: V, (shrink, factor): (V, V)) -> V { x * shrink * factor }
        fn statistic((sum, _, scale): (V, V, V)) -> V { sum.sqrt() * scale }
    }

    /// `127·x / max|x|` as an `i8`, rounded to the nearest, with ties to even. Its statistic is the step, `max|x| / 127`.
    /// A line of zeros gives 0. So does one that is not finite, and its statistic is NaN.
    ///
    /// The quotient is first rounded to `u` of itself, so a true tie stays one.
    ///
    /// ```
    /// use lanefold::{normalize, op};
    ///
    /// let (codes, steps) = normalize(op::QuantizeI8, &[254f32, -5.0, 7.0]).run_with_statistics()?;
    /// assert_eq!((codes.as_slice(), steps.as_slice()), (&[127, -2, 4][..], &[2.0][..]));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub normalize op QuantizeI8 {
        reduce = LinfNorm;
        output = i8;

        // The factor has two parts, since one would move a tie. Without `shrink`, it could overflow.
        fn prepare(largest: V) -> (V, V, V) {
            let shrink = scale_for::<_, Lane>(largest).inverse_power();
            let (size, has_size) = (largest * shrink, largest.gt(0) & largest.is_finite());
            let inverse = V::zero().replace(has_size, 1.0 / size);
            let high = (inverse * 127).convert::<Lane>().convert::<f64>();
            (shrink, high, V::zero().replace(has_size, high.mul_add(-size, 127) * inverse))
        }
        fn map(x: V, (shrink, high, low): (V, V, V)) -> V { (x * shrink).mul_add(high, x * shrink * low) }
        fn statistic(largest: V) -> V { (largest / 127).replace(!largest.is_finite(), f64::NAN) }
    }
}

mod tail {
    use super::{lift, lifted_exp};

    lanefold_macros::reductions! {
        crate;

        /// `ln Σeˣ` of elements whose largest is 0. Zeros are counted apart, so a sum near 1 keeps what is beyond 1.
        pub op LogOfTerms {
            types { f32 | f64 => { lane: Float, output: Float } }
            state = (V, V);
            multiply_adds = true;

            fn identity() -> State { (V::zero(), V::zero()) }
            fn step((zeros, rest): State, x: V) -> State {
                let is_zero = x.equals(0).to_bits();
                (zeros + (V::one() & is_zero), rest + (lifted_exp(x) & !is_zero))
            }
            fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1) }
            fn finish((zeros, rest): State) -> V {
                let excess = (zeros - 1) + rest * lift::<Lane>().recip();
                let sum = excess + 1;
                // The second term makes up for what adding 1 rounded away.
                sum.ln() + (excess - (sum - 1)) / sum.at_least(V::one())
            }
        }
    }
}

type Wide<S> = Vector<S, f64>;

/// Exponentials are multiplied by 2 to this power, so that they are normal for as long as their shares are not 0.
const fn lift_bits<L: Float>() -> u32 {
    if L::SIZE == 4 { 25 } else { 54 }
}

const fn lift<L: Float>() -> f64 {
    (1u64 << lift_bits::<L>()) as f64
}

/// `eˣ` times the lift, for `x` up to 0. It is 0 for NaN.
#[inline(always)]
fn lifted_exp<S: Simd, L: Float>(x: Vector<S, L>) -> Vector<S, L> {
    let (fraction, power) = x.quick_exp::<true>(lift_bits::<L>());
    fraction * power
}

/// NaN if the largest element is NaN or +∞, and else 0.
#[inline(always)]
fn nan_unless_bounded<S: Simd>(peak: Wide<S>) -> Wide<S> {
    Wide::constant(f64::NAN).replace(peak.lt(f64::INFINITY), 0)
}

#[inline(always)]
fn log_sum_exp<S: Simd>(peak: Wide<S>, log: Wide<S>, origin: Wide<S>) -> Wide<S> {
    peak.replace(peak.is_finite(), (peak + log) + origin)
}

/// `scale / √(mean_square·scale² + eps)`, or 0 if the mean square is.
#[inline(always)]
fn inverse_root<S: Simd>(mean_square: Wide<S>, scale: Wide<S>, eps: Parameter<f64>) -> Wide<S> {
    // In units of the larger of the scale and the root of `eps`, nothing overflows.
    let per_unit = Wide::of(eps).sqrt().scale().at_least(scale).inverse_power();
    let ratio = scale * per_unit;
    let root = (mean_square * ratio * ratio + per_unit * eps * per_unit).sqrt();
    (ratio / root).replace(mean_square.equals(0), 0)
}
