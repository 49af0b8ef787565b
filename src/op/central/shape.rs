//! The shape of a distribution.

use self::retry::{RetriedKurtosis, RetriedSkewness};
use super::centre::Wide;
use super::power_sums::{PowerSums, Sums, central_moments};
use super::rescaled::Rescaled;
use crate::op::conversion::power_of_two;
use crate::simd::{Mask, Scalar, Simd};

/// Declares the ops that differ only in the `$result` that they make of the sums.
macro_rules! shapes {
    ($($(#[$docs:meta])* $name:ident { $(#[$function_docs:meta])* $function:ident; retry = $retry:ident; result = $result:ident; })*) => {
        lanefold_macros::reductions! {
            crate;
            list __for_each_shape;

            $(
                $(#[$docs])*
                pub op $name {
                    $(#[$function_docs])*
                    pub fn $function;

                    types {
                        u8 | u16 | u32 | i8 | i16 | i32 | f16 | bf16 | f32 => {
                            through: ToLanes<f64>, lane: f64, output: Float,
                        },
                        f64 => { lane: f64, output: f64, retry: $retry },
                    }
                    fold = PowerSums<f64>;
                    empty = Output::NAN;

                    fn finish(sums: State) -> V { $result(sums) }
                    fn needs_retry(sums: State) -> Mask { is_out_of_range(sums) }
                    fn stands_in_range(sums: State) -> bool { has_no_shape(sums) }
                    fn to_retry(sums: State) -> Retried { Rescaled::<PowerSums<f64>>::of(sums) }

                    also {
                        types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
                        fold = PowerSums<Element>;
                    }
                }
            )*
        }

        mod retry {
            use super::*;

            lanefold_macros::reductions! {
                crate;

                $(
                    pub op $retry {
                        types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
                        fold = Rescaled<PowerSums<f64>>;

                        fn finish((sums, _): State) -> V { $result(sums) }
                    }
                )*
            }
        }
    };
}

shapes! {
    /// The mean of `z³`, where `z` is an element's distance from the mean in standard deviations. Like SciPy's by
    /// default, it is not corrected for bias. It is NaN for constant data, and if any element is not finite.
    ///
    /// Before it is rounded to its type, it is within 2⁻⁴³ times the mean of `|z|³`.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Skewness, &[0.0f32, 0.0, 0.0, 0.0, 5.0]).scalar()?, 1.5);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    Skewness {
        /// The [`Skewness`](crate::op::Skewness) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::skewness(&[1.0f32, 2.0, 3.0]), 0.0);
        /// ```
        skewness;
        retry = RetriedSkewness;
        result = skewness_of;
    }

    /// The mean of `z⁴`, less the 3 of a normal distribution. Otherwise it is as [`Skewness`], and so is its bound,
    /// with `z⁴`.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Kurtosis, &[0.0f32, 0.0, 0.0, 0.0, 5.0]).scalar()?, 0.25);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    Kurtosis {
        /// The [`Kurtosis`](crate::op::Kurtosis) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::kurtosis(&[1.0f32, 3.0]), -2.0);
        /// ```
        kurtosis;
        retry = RetriedKurtosis;
        result = kurtosis_of;
    }
}

#[inline(always)]
fn skewness_of<S: Simd>(sums: Sums<S>) -> Wide<S> {
    let [second, third, _] = central_moments(sums);
    third / (second * second.sqrt())
}

#[inline(always)]
fn kurtosis_of<S: Simd>(sums: Sums<S>) -> Wide<S> {
    let [second, _, fourth] = central_moments(sums);
    fourth / (second * second) - 3
}

/// Whether fourth powers may have overflowed, or vanished.
#[inline(always)]
fn is_out_of_range<S: Simd>((_, _, sums): Sums<S>) -> Mask<S, f64> {
    !(sums.1.gt(power_of_two(-400)) & sums.3.lt(power_of_two(1000)) & sums.0.is_finite())
}

/// Whether the data is constant or not finite, given that nothing left the range.
#[inline(always)]
fn has_no_shape((_, _, sums): Sums<Scalar>) -> bool {
    (sums.1.equals(0) | !sums.0.is_finite()).0
}
