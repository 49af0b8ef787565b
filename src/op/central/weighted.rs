//! Means and variances of values that each have a weight.

use self::retry::{RetriedWeightedMean, RetriedWeightedVar};
use super::centre::Wide;
use super::unbounded::{self, UnboundedMoments, UnboundedSums, number};
use super::weighted_sums::{Moments, WeightedMoments, WeightedSums, shifted};
use crate::op::conversion::power_of_two;
use crate::simd::Simd;

lanefold_macros::reductions! {
    crate;
    list __for_each_weighted;

    /// `Σ w·x / Σ w`, for values `x` and then weights `w`. A weight of 0 leaves its value out, even NaN or ∞. It is
    /// NaN if the weights add up to 0.
    ///
    /// With no negative weight, and before it is rounded to its type, it is within 2⁻⁴⁵ times the weighted mean
    /// of `|x|`.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::WeightedMean, &[f32::NAN, 2.0, 4.0], &[0.0, 1.0, 3.0]).scalar()?, 3.5);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op WeightedMean {
        /// The [`WeightedMean`](crate::op::WeightedMean) of values and weights, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::weighted_mean(&[2.0f32, 4.0], &[1.0, 3.0]), Ok(3.5));
        /// ```
        pub fn weighted_mean;

        types {
            f64 => { lane: f64, output: f64, retry: RetriedWeightedMean },
            bool | reals => { lane: f64, output: Float },
        }
        fold = WeightedSums;
        empty = Output::NAN;

        fn finish((sum, weight, _): State) -> V { per_weight(sum, weight) }
        fn needs_retry((sum, weight, largest): State) -> Mask {
            !(sum.is_finite() & weight.is_finite()) | sum.abs().lt(power_of_two(-900)) & largest.gt(0)
        }
        fn stands_in_range((sum, ..): State) -> bool { !sum.is_finite().0 }
        fn to_retry((sum, weight, _): State) -> Retried { (number(sum), number(weight)) }
    }

    /// `Σ w·(x − mean)² / Σ w`, about the [`WeightedMean`], whose rules for weights it has. It is NaN if a value that
    /// has a weight is not finite.
    ///
    /// It does not cancel, and is exactly 0 for constant values. With no negative weight, and before it is rounded to
    /// its type, it is within 2⁻⁴⁴ of itself.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::WeightedVar, &[2.0f32, 4.0], &[1.0, 3.0]).scalar()?, 0.75);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op WeightedVar {
        /// The [`WeightedVar`](crate::op::WeightedVar) of values and weights, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::weighted_var(&[0.7f32; 3], &[0.1, 0.2, 0.3]), Ok(0.0));
        /// ```
        pub fn weighted_var;

        types {
            bool | u8 | u16 | u32 | i8 | i16 | i32 | f16 | bf16 | f32 => {
                through: ToLanes<f64>, lane: f64, output: Float,
            },
            f64 => { lane: f64, output: f64, retry: RetriedWeightedVar },
        }
        fold = WeightedMoments<f64>;
        empty = Output::NAN;

        fn finish(moments: State) -> V { variance_of(moments) }
        fn needs_retry((_, (sum, squares), (_, size)): State) -> Mask {
            let is_in_range = |it: V| it.gt(power_of_two(-900)) & it.lt(power_of_two(1000));
            !(is_in_range(squares.abs()) & is_in_range(size) & sum.is_finite())
        }
        fn stands_in_range((_, (sum, squares), _): State) -> bool { (squares.equals(0) | !sum.is_finite()).0 }
        fn to_retry((origin, (sum, squares), (weight, size)): State) -> Retried {
            (origin, (number(sum), number(squares)), (number(weight), number(size)))
        }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = WeightedMoments<Element>;
        }
    }
}

mod retry {
    use super::*;

    lanefold_macros::reductions! {
        crate;

        pub pair op RetriedWeightedMean {
            types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
            fold = UnboundedSums;

            fn finish(sums: State) -> V { unbounded::mean(sums) }
        }

        pub pair op RetriedWeightedVar {
            types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
            fold = UnboundedMoments;

            fn finish(moments: State) -> V { unbounded::variance(moments) }
        }
    }
}

#[inline(always)]
fn per_weight<S: Simd>(sum: Wide<S>, weight: Wide<S>) -> Wide<S> {
    (sum / weight).replace(weight.equals(0), f64::NAN)
}

#[inline(always)]
fn variance_of<S: Simd>(moments: Moments<S>) -> Wide<S> {
    let (_, (sum, _), (weight, _)) = moments;
    // An infinite value may leave anything, and must give NaN.
    per_weight(shifted(moments, -(sum / weight)).1, weight) + (sum * 0.0 + Wide::zero())
}
