//! Reductions whose results are their states, with nothing rounded away, for a `normalize op` to prepare its map from.

use self::retry::{RetriedMoments, RetriedSquares};
use super::SumSquares;
use super::moments::{Moments, MomentsWithMean, Sums, has_non_finite, is_unsound, spread, widened};
use super::norms::{is_out_of_range, is_zero_or_infinite};
use super::retries::{RescaledL2Norm, scaled_squares, sum_in_range};
use super::scaled_moments::{ScaledMoments, scaled};
use crate::simd::{Float, Parameter, Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The mean and the variance of `f32` or `f64`, as `(high, low, variance, scale)`. The mean is `(high + low)·scale`,
    /// and the variance is `variance·scale²`. So `(x / scale − high) − low` is an element's distance from the mean,
    /// however large that mean is.
    ///
    /// The scale is a power of two that keeps the rest in range, and is 1 for ordinary data.
    ///
    /// ```
    /// let moments = lanefold::reduce(lanefold::declare::UnroundedMoments, &[16777216f32, 16777218.0]).scalar();
    /// assert_eq!(moments, Ok((16777216.0, 1.0, 1.0, 1.0)));
    /// ```
    pub op UnroundedMoments {
        types { f32 => { lane: f32, output: (Float, Float, Float, Float), retry: RetriedMoments } }
        fold = MomentsWithMean;
        empty = (Real::NAN, 0.0, Real::NAN, 1.0);

        fn finish(sums: State) -> (V, V, V, V) {
            let (high, low, variance) = split_moments::<_, Lane, Lane>(sums);
            (high, low, variance, V::one())
        }
        fn needs_retry(sums: State) -> Mask { is_unsound(sums, Parameter::new(0, 0)) }
        fn stands_in_range(sums: State) -> bool { has_non_finite(sums) }
        fn to_retry(sums: State) -> Retried { widened(sums) }

        also {
            types { f64 => { lane: f64, output: (Float, Float, Float, Float), retry: RetriedMoments } }
            fold = Moments;

            fn needs_retry(sums: State) -> Mask { is_unsound(sums, Parameter::new(0, 0)) }
            fn stands_in_range(sums: State) -> bool { has_non_finite(sums) }
            fn to_retry(sums: State) -> Retried { scaled(sums) }
        }
    }

    /// The sum of the squares of `f32` or `f64`, as `(sum, count, scale)`, where the true sum is `sum·scale²`.
    ///
    /// The scale is a power of two that keeps the sum in range, and is 1 for ordinary data.
    ///
    /// ```
    /// let squares = lanefold::reduce(lanefold::declare::UnroundedSquares, &[3f32, 4.0]).scalar();
    /// assert_eq!(squares, Ok((25.0, 2.0, 1.0)));
    /// ```
    pub op UnroundedSquares {
        types { f32 => { lane: f32, output: (Float, Float, Float), retry: RetriedSquares } }
        fold = SumSquares;
        empty = (0.0, 0.0, 1.0);

        fn finish(sum: State, count: V) -> (V, V, V) { (sum, count, V::one()) }
        fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
        fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
        fn to_retry(sum: State) -> Retried { sum.convert() }

        also {
            types { f64 => { lane: f64, output: (Float, Float, Float), retry: RetriedSquares } }
            fold = SumSquares;

            fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
            fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
            fn to_retry(sum: State) -> Retried { scaled_squares(sum.sqrt()) }
        }
    }
}

mod retry {
    use super::*;

    lanefold_macros::reductions! {
        crate;

        pub op RetriedMoments {
            types { f32 => { through: ToLanes<f64>, lane: f64, output: (Float, Float, Float, Float) } }
            fold = Moments;

            fn finish(sums: State) -> (V, V, V, V) {
                let size = (sums.0 + sums.1 / sums.3).abs().at_least((sums.2.abs() / sums.3).sqrt());
                let scale = scale_for::<_, f32>(size);
                let by = scale.inverse_power();
                with_scale::<_, f32>((sums.0 * by, sums.1 * by, sums.2 * by * by, sums.3), scale)
            }

            also {
                types { f64 => { through: ToLanes<f64>, lane: f64, output: (Float, Float, Float, Float) } }
                fold = ScaledMoments;

                fn finish((sums, scale): State) -> (V, V, V, V) { with_scale::<_, f64>(sums, scale) }
            }
        }

        pub op RetriedSquares {
            types { f32 => { through: ToLanes<f64>, lane: f64, output: (Float, Float, Float) } }
            fold = SumSquares;

            fn finish(sum: State, count: V) -> (V, V, V) { squares_near_one::<_, f32>((sum, V::one()), count) }

            also {
                types { f64 => { through: ToLanes<f64>, lane: f64, output: (Float, Float, Float) } }
                fold = RescaledL2Norm;

                fn finish(sums: State, count: V) -> (V, V, V) { squares_near_one::<_, f64>(sum_in_range(sums), count) }
            }
        }
    }
}

type Wide<S> = Vector<S, f64>;

/// The mean, as a number that `Narrow` holds and what that leaves, and the variance.
#[inline(always)]
fn split_moments<S: Simd, L: Float, Narrow: Float>(
    sums @ (origin, sum, _, count): Sums<S, L>,
) -> (Vector<S, L>, Vector<S, L>, Vector<S, L>) {
    let high = (origin + sum / count).convert::<Narrow>().convert::<L>();
    let low = Vector::zero().replace(high.is_finite(), (origin - high) + sum / count);
    (high, low, spread(sums) / count)
}

/// The results of a retry. Data that is not finite has a scale of 1, as it does without a retry.
#[inline(always)]
fn with_scale<S: Simd, Narrow: Float>(sums: Sums<S, f64>, scale: Wide<S>) -> Sums<S, f64> {
    let (high, low, variance) = split_moments::<S, f64, Narrow>(sums);
    (high, low, variance, scale.replace(variance.is_nan(), 1))
}

/// A power of two near `size` that is normal in `Narrow`, as its inverse is.
#[inline(always)]
pub(super) fn scale_for<S: Simd, Narrow: Float>(size: Wide<S>) -> Wide<S> {
    size.convert::<Narrow>().scale().convert()
}

/// The results for squares that add up to `sum·unit²`. Their scale is near the root of that, so that elements which are
/// divided by it underflow no sooner than their normalised values do.
#[inline(always)]
fn squares_near_one<S: Simd, Narrow: Float>(
    (sum, unit): (Wide<S>, Wide<S>),
    count: Wide<S>,
) -> (Wide<S>, Wide<S>, Wide<S>) {
    let has_size = sum.gt(0) & sum.is_finite();
    let scale = Wide::one().replace(has_size, scale_for::<S, Narrow>((sum / count).sqrt() * unit));
    let ratio = Wide::one().replace(has_size, unit * scale.inverse_power());
    (sum * ratio * ratio, count, scale)
}
