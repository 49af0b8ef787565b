//! The logarithm of a sum of exponentials.

use super::folds::Pair;
use super::retries::{ShiftedLogSumExp, log_of_shifted};
use crate::simd::{Float, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_exponential;

    /// `ln Σeˣ`, which is −∞ for no elements. It never overflows, and is within `u·(128 + 4·|result|)`
    /// of the truth, where `u` is 2⁻²⁴ for an `f32` result and 2⁻⁵³ for an `f64`.
    ///
    /// It is fastest where the largest element is between −55 and 55, or for an `f64` result between
    /// −600 and 600. Other results take a second pass, which is slower.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::LogSumExp, &[1000f64, 1000.0]).scalar()?, 1000.0 + 2f64.ln());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op LogSumExp {
        /// The [`LogSumExp`](crate::op::LogSumExp) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::logsumexp(&[2.0f32, f32::NEG_INFINITY]), 2.0f32);
        /// ```
        pub fn logsumexp;

        types {
            f16 | bf16 => { through: ToLanes<f32>, lane: f32, output: Float, retry: ShiftedLogSumExp },
            reals => { lane: Float, output: Float, retry: ShiftedLogSumExp },
        }
        // The largest number, and the sum of the exponentials, which holds anything if that is too large.
        state = (V, V);
        empty = Output::NEG_INFINITY;
        multiply_adds = true;

        fn identity() -> State { (V::splat(Lane::LOWEST), V::zero()) }

        fn step((largest, sum): State, x: V) -> State {
            let (fraction, scale) = x.quick_exp();
            (x.at_least(largest), fraction.quick_mul_add(scale, sum))
        }

        fn merge(a: State, b: State) -> State { (a.0.at_least(b.0), a.1 + b.1) }
        fn finish(state: State) -> V { log_of_shifted(shifted(state)) }

        // Within the limit, the terms that underflow do not show.
        fn needs_retry((largest, sum): State) -> Mask {
            let limit = if size_of::<Lane>() == 4 { 55.0 } else { 600.0 };
            largest.abs().gt(limit) | sum.equals(Lane::HIGHEST)
        }

        fn to_retry(state: State) -> Retried { shifted(state) }
    }
}

/// The sum over its largest term. That term's error cancels, so a lone element is its own result.
#[inline(always)]
fn shifted<S: Simd, L: Float>((largest, sum): Pair<S, L>) -> Pair<S, L> {
    let (fraction, scale) = largest.quick_exp();
    let ratio = sum / (fraction * scale);
    // The kernel may have rounded that term's last bits another way.
    let near_one = 1.0 + 3.0 * if L::SIZE == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    (largest, ratio.replace(ratio.lt(Vector::constant(near_one)), Vector::one()))
}
