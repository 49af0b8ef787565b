//! How two inputs vary together.

use self::retry::{RetriedCorrelation, RetriedCovariance};
use super::centre::Wide;
use super::co_moments::{CoMoments, Side, Sums, central_sums};
use super::rescaled::Rescaled;
use crate::op::conversion::power_of_two;
use crate::op::moments::variance;
use crate::op::pair::cosine_sums::cosine;
use crate::simd::{Mask, Scalar, Simd};

lanefold_macros::reductions! {
    crate;
    list __for_each_covariance;

    /// `Σ(x − mean of x)·(y − mean of y) / (n − ddof)`, in one pass. It is NaN if `n ≤ ddof`, or if any element is
    /// not finite. [`reduce_all_pairs`](crate::reduce_all_pairs) gives the whole matrix, with no centred copy.
    ///
    /// It does not cancel, and is exactly 0 if either input is constant. Before it is rounded to its type, it is
    /// within 2⁻⁴⁴ times the product of the two standard deviations.
    ///
    /// ```
    /// use lanefold::{View, op, reduce_all_pairs};
    ///
    /// let table = View::new(&[1.0f32, 9.0, 2.0, 7.0, 3.0, 5.0], &[3, 2])?;
    /// let matrix = reduce_all_pairs(op::Covariance { ddof: 1 }, &table, &table).axis(0).run()?;
    /// assert_eq!(matrix.as_slice(), [1.0, -2.0, -2.0, 4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Covariance {
        /// The [`Covariance`](crate::op::Covariance) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::covariance(&[1.0f32, 3.0], &[8.0, 2.0], 0), Ok(-3.0));
        /// ```
        pub fn covariance;
        /// The divisor is the count less this: 0 for a whole population, and 1 for a sample.
        pub ddof: usize;

        types {
            bool | u8 | u16 | u32 | i8 | i16 | i32 | f16 | bf16 | f32 => {
                through: ToLanes<f64>, lane: f64, output: Float,
            },
            f64 => { lane: f64, output: f64, retry: RetriedCovariance },
        }
        fold = CoMoments<f64>;
        empty = Output::NAN;

        fn finish(sums: State) -> V { variance(central_sums(sums).0, sums.3, ddof) }
        fn needs_retry(sums: State) -> Mask { is_out_of_range(sums.0) | is_out_of_range(sums.1) }
        fn stands_in_range(sums: State) -> bool { has_no_spread(sums) }
        fn to_retry(sums: State) -> Retried { Rescaled::<CoMoments<f64>>::of(sums) }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = CoMoments<Element>;
        }
    }

    /// Pearson's correlation: the [`Covariance`] over the product of the standard deviations. It lies from −1 to 1,
    /// and is exactly 1 for equal inputs. It is NaN if either input is constant, or has an element that is not finite.
    ///
    /// Before it is rounded to its type, it is within 2⁻⁴³ of the truth.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Correlation, &[1.0f32, 2.0, 3.0], &[9.0, 7.0, 5.0]).scalar()?, -1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Correlation {
        /// The [`Correlation`](crate::op::Correlation) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::correlation(&[1.0f32, 3.0], &[2.0, 8.0]), Ok(1.0));
        /// ```
        pub fn correlation;

        types {
            bool | u8 | u16 | u32 | i8 | i16 | i32 | f16 | bf16 | f32 => {
                through: ToLanes<f64>, lane: f64, output: Float,
            },
            f64 => { lane: f64, output: f64, retry: RetriedCorrelation },
        }
        fold = CoMoments<f64>;
        empty = Output::NAN;

        fn finish(sums: State) -> V { correlation_of(sums) }
        fn needs_retry(sums: State) -> Mask { is_out_of_range(sums.0) | is_out_of_range(sums.1) }
        fn stands_in_range(sums: State) -> bool { has_no_spread(sums) }
        fn to_retry(sums: State) -> Retried { Rescaled::<CoMoments<f64>>::of(sums) }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = CoMoments<Element>;
        }
    }
}

mod retry {
    use super::*;

    lanefold_macros::reductions! {
        crate;

        pub pair op RetriedCovariance {
            pub ddof: usize;

            types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
            fold = Rescaled<CoMoments<f64>>;

            fn finish((sums, (x_scale, y_scale)): State) -> V {
                variance(central_sums(sums).0, sums.3, ddof).times_two_to(x_scale.exponent_with(y_scale))
            }
        }

        pub pair op RetriedCorrelation {
            types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
            fold = Rescaled<CoMoments<f64>>;

            fn finish((sums, _): State) -> V { correlation_of(sums) }
        }
    }
}

#[inline(always)]
fn correlation_of<S: Simd>(sums: Sums<S>) -> Wide<S> {
    cosine(central_sums(sums))
}

/// Whether an input's squares may have overflowed, or vanished.
#[inline(always)]
fn is_out_of_range<S: Simd>((_, sum, squares): Side<S>) -> Mask<S, f64> {
    !(squares.gt(power_of_two(-900)) & squares.lt(power_of_two(1000)) & sum.is_finite())
}

/// Whether either input is constant or not finite, given that nothing left the range.
#[inline(always)]
fn has_no_spread((x, y, ..): Sums<Scalar>) -> bool {
    (x.2.equals(0) | y.2.equals(0) | !x.1.is_finite() | !y.1.is_finite()).0
}
