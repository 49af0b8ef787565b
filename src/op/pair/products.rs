//! Dot products and cosines.

use num_complex::Complex;

use super::cosine_sums::{CosineSums, cosine};
use super::precise_cosine::{PreciseCosineDistance, precise_products};
use super::retries::{RescaledSimilarity, scaled_products};
use crate::op::conversion::power_of_two;
use crate::op::exact::{CarriedDot, WideDot, most_terms};
use crate::op::folds::ComplexDot;
use crate::op::retries::least_sum;
use crate::simd::{Float, Mask, Scalar, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_product;

    /// `Σ x·y`, which is 0 for no elements. Complex numbers are not conjugated.
    ///
    /// For integers and `bool` it is exact, or is [`Error::Overflow`](crate::Error::Overflow) if 64 bits
    /// cannot hold it. [`Wrapping`](crate::op::Wrapping) gives the modular result. Floats are as accurate
    /// as in a [`Sum`](crate::op::Sum).
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Dot, &[-100i8, 3], &[100, 2]).scalar()?, -9994i64);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Dot {
        /// The [`Dot`](crate::op::Dot) of two slices, or an error if their lengths differ or it overflows.
        ///
        /// ```
        /// assert_eq!(lanefold::dot(&[1.0f32, 2.0], &[3.0, 4.0]), Ok(11.0f32));
        /// ```
        pub fn dot;

        // A block of a row has at most 32895 bytes, whose products just fit an i32.
        types {
            bool | u8 | i8 => { lane: i32, total: Wide, output: Wide, retry: CarriedDot },
            u16 | i16 => { lane: Wide, output: Wide, retry: CarriedDot },
            floats => { lane: Wide, output: Wide },
        }
        state = V;
        empty = 0 as Output;
        multiply_adds = true;

        // Adding +0 would turn a −0 into +0.
        fn identity() -> State { V::splat(-0.0 as Lane) }
        fn step(sum: State, x: V, y: V) -> State { x.quick_mul_add(y, sum) }
        fn step_packed(sum: State, x: Packed, y: Packed) -> State { sum + x.sum_products(y) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

        fn needs_retry(_: State, count: V) -> Mask {
            count.convert::<u64>().gt(most_terms(2 * size_of::<Element>()))
        }
        fn to_retry(sum: State) -> Retried { (sum, V::zero()) }

        also {
            types { u32 | i32 => { lane: Wide, output: Wide, retry: CarriedDot } }
            fold = CarriedDot;

            fn finish((sum, _): State) -> V { sum }
            fn needs_retry((_, wraps): State) -> Mask { !wraps.equals(0) }
            fn to_retry(sum: State) -> Retried { sum }
        }

        also {
            types { u64 | i64 => { lane: Wide, output: Wide, retry: WideDot } }
            fold = WideDot;

            fn finish((sum, _): State) -> V { sum }
            fn needs_retry((_, wraps): State) -> Mask { !(wraps.0 | wraps.1).equals(0) }
            fn to_retry(sum: State) -> Retried { sum }
        }

        also {
            types { complex => { lane: Real, output: Element } }
            fold = ComplexDot;
            empty = Complex::new(0.0, 0.0);

            fn finish((re, im): State) -> (V, V) { (re, im) }
        }
    }

    /// `Σ x·y / √(Σ x² · Σ y²)`, clamped to −1 and 1. It is NaN if either input is all zeros or empty.
    ///
    /// It does not depend on the scale of either input, and is exactly 1 for equal ones.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::CosineSimilarity, &[1e-30f32, 0.0], &[-1e30, 0.0]).scalar()?, -1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op CosineSimilarity {
        /// The [`CosineSimilarity`](crate::op::CosineSimilarity) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::cosine_similarity(&[3u8, 4], &[4, 3]), Ok(0.96f64));
        /// ```
        pub fn cosine_similarity;

        types {
            bool | u8 | i8 => { lane: i32, total: Float, output: Float },
            integers => { lane: Float, output: Float },
            f16 | bf16 | f32 => { lane: Float, output: Float, retry: RescaledSimilarity },
        }
        fold = CosineSums;
        empty = Output::NAN;

        fn finish(sums: State) -> V { cosine(sums) }
        fn needs_retry((_, xx, yy): State) -> Mask { is_extreme(xx) | is_extreme(yy) }
        fn stands_in_range((_, xx, yy): State) -> bool { has_no_direction(xx) | has_no_direction(yy) }
        fn to_retry((xy, xx, yy): State) -> Retried { (xy.convert(), xx.convert(), yy.convert()) }

        also {
            types { f64 => { lane: f64, output: f64, retry: RescaledSimilarity } }
            fold = CosineSums;

            fn needs_retry((_, xx, yy): State) -> Mask { is_extreme(xx) | is_extreme(yy) }
            fn stands_in_range((_, xx, yy): State) -> bool { has_no_direction(xx) | has_no_direction(yy) }
            fn to_retry(sums: State) -> Retried { scaled_products(sums) }
        }
    }

    /// 1 minus the [`CosineSimilarity`], so from 0 to 2.
    ///
    /// A small distance is within 1%, down to `(260·u)²`, where `u` is 2⁻²⁴ for an `f32` result and 2⁻⁵³
    /// for an `f64`. So an exact copy ranks before a close one. Such results take a second, slower pass.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::CosineDistance, &[2.0f32, 0.0], &[0.0, 5.0]).scalar()?, 1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op CosineDistance {
        /// The [`CosineDistance`](crate::op::CosineDistance) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::cosine_distance(&[0.1f32, 0.7], &[0.1, 0.7]), Ok(0.0f32));
        /// ```
        pub fn cosine_distance;

        types { f16 | bf16 | f32 => { lane: Float, output: Float, retry: PreciseCosineDistance } }
        fold = CosineSums;
        empty = Output::NAN;

        fn finish(sums: State) -> V { 1.0 - cosine(sums) }
        fn needs_retry(sums: State) -> Mask { is_extreme(sums.1) | is_extreme(sums.2) | is_near_one(sums) }
        fn stands_in_range((_, xx, yy): State) -> bool { has_no_direction(xx) | has_no_direction(yy) }
        fn to_retry((xy, xx, yy): State) -> Retried { (xy.convert(), xx.convert(), yy.convert()) }

        also {
            types { f64 => { lane: f64, output: f64, retry: PreciseCosineDistance } }
            fold = CosineSums;

            fn needs_retry(sums: State) -> Mask { is_extreme(sums.1) | is_extreme(sums.2) | is_near_one(sums) }
            fn stands_in_range((_, xx, yy): State) -> bool { has_no_direction(xx) | has_no_direction(yy) }
            fn to_retry(sums: State) -> Retried { precise_products(sums) }
        }

        also {
            types {
                bool | u8 | i8 => { lane: i32, total: Float, output: Float, retry: PreciseCosineDistance },
                integers => { lane: Float, output: Float, retry: PreciseCosineDistance },
            }
            fold = CosineSums;

            // Sums of integers below 2⁵³ are exact, so three equal ones show a copy.
            fn needs_retry(sums: State) -> Mask {
                let (xy, xx, yy) = sums;
                is_near_one(sums) & !(xy.equals(xx) & xy.equals(yy) & xy.lt(power_of_two(53)))
            }
            fn to_retry(sums: State) -> Retried { precise_products(sums) }
        }
    }
}

/// Whether a sum of squares is too near either end of the range for [`cosine`].
#[inline(always)]
fn is_extreme<S: Simd, L: Float>(squares: Vector<S, L>) -> Mask<S, L> {
    squares.lt(least_sum::<L>()) | squares.gt(power_of_two(if L::SIZE == 4 { 125 } else { 1021 }))
}

/// Whether an input is all zeros or not finite, given its sum of squares. Its cosines are then NaN.
#[inline(always)]
fn has_no_direction<L: Float>(squares: Vector<Scalar, L>) -> bool {
    (squares.equals(Vector::zero()) | !squares.is_finite()).0
}

/// Whether the cosine is so near 1 that its error of 260·u could be over 1% of the distance.
#[inline(always)]
fn is_near_one<S: Simd, L: Float>(sums: (Vector<S, L>, Vector<S, L>, Vector<S, L>)) -> Mask<S, L> {
    cosine(sums).gt(1.0 - power_of_two(if L::SIZE == 4 { -9 } else { -38 }))
}
