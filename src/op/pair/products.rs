//! Dot products and cosines.

use num_complex::Complex;

use super::precise_cosine::PreciseCosineDistance;
use super::rescues::RescaledSimilarity;
use crate::op::exact::{CarriedDot, WideDot, most_terms};
use crate::op::folds::ComplexDot;
use crate::op::intake::power_of_two;
use crate::simd::{Float, Scalar, Vector};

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
            bool | u8 | i8 => { lane: i32, total: Wide, output: Wide, rescue: CarriedDot },
            u16 | i16 => { lane: Wide, output: Wide, rescue: CarriedDot },
            floats => { lane: Wide, output: Wide },
        }
        state = V;
        empty = 0 as Output;
        multiply_adds = true;

        // Adding +0 would turn a −0 into +0.
        fn identity() -> State { V::splat(-0.0 as Lane) }
        fn step(sum: State, x: V, y: V) -> State { x.mul_add(y, sum) }
        fn step_packed(sum: State, x: Packed, y: Packed) -> State { sum + x.sum_products(y) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }

        fn needs_rescue(_: State, count: Lane) -> bool {
            count as u64 > most_terms(2 * size_of::<Element>())
        }

        also {
            types { u32 | i32 => { lane: Wide, output: Wide, rescue: CarriedDot } }
            fold = CarriedDot;

            fn finish((sum, _): State) -> Output { sum.get() }
            fn needs_rescue((_, wraps): State) -> bool { wraps.get() != 0 }
        }

        also {
            types { u64 | i64 => { lane: Wide, output: Wide, rescue: WideDot } }
            fold = WideDot;

            fn finish((sum, _): State) -> Output { sum.get() }
            fn needs_rescue((_, wraps): State) -> bool { (wraps.0 | wraps.1).get() != 0 }
        }

        also {
            types { complex => { lane: Real, output: Element } }
            fold = ComplexDot;
            empty = Complex::new(0.0, 0.0);

            fn finish((re, im): State) -> Output { Complex::new(re.get(), im.get()) }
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
            floats => { lane: Float, output: Float, rescue: RescaledSimilarity },
        }
        state = (V, V, V);
        empty = Output::NAN;
        multiply_adds = true;
        norms = true;

        fn identity() -> State { (V::splat(-0.0 as Lane), V::zero(), V::zero()) }

        fn step((xy, xx, yy): State, x: V, y: V) -> State {
            (x.mul_add(y, xy), x.mul_add(x, xx), y.mul_add(y, yy))
        }

        fn step_packed((xy, xx, yy): State, x: Packed, y: Packed) -> State {
            (xy + x.sum_products(y), xx + x.sum_products(x), yy + y.sum_products(y))
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1, a.2 + b.2) }
        fn finish(sums: State) -> Output { cosine(sums).get() }
        fn needs_rescue((_, xx, yy): State) -> bool { is_extreme(xx) | is_extreme(yy) }
        fn stands_if_moderate(_: State) -> bool { true }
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

        types { floats => { lane: Float, output: Float, rescue: PreciseCosineDistance } }
        fold = CosineSimilarity;
        empty = Output::NAN;

        fn finish(sums: State) -> Output { 1.0 - cosine(sums).get() }
        fn needs_rescue(sums: State) -> bool { is_extreme(sums.1) | is_extreme(sums.2) | is_near_one(sums) }
        fn stands_if_moderate(sums: State) -> bool { !is_near_one(sums) }

        also {
            types {
                bool | u8 | i8 => { lane: i32, total: Float, output: Float, rescue: PreciseCosineDistance },
                integers => { lane: Float, output: Float, rescue: PreciseCosineDistance },
            }
            fold = CosineSimilarity;

            // Sums of integers below 2⁵³ are exact, so three equal ones show a copy.
            fn needs_rescue(sums: State) -> bool {
                let (xy, xx, yy) = (sums.0.get(), sums.1.get(), sums.2.get());
                is_near_one(sums) & !((xy == xx) & (xy == yy) & (xy < power_of_two(53)))
            }
        }
    }
}

type One<L> = Vector<Scalar, L>;

/// The root of a rounded square is the number itself, so one root of the product gives exactly 1 for
/// equal inputs, where a product of two roots would not.
#[inline(always)]
pub(super) fn cosine<L: Float>((xy, xx, yy): (One<L>, One<L>, One<L>)) -> One<L> {
    // With the NaN second, it stays.
    One::one().at_most((-One::one()).at_least(xy / (xx * yy).sqrt()))
}

/// Whether the product of this sum of squares with another could overflow or underflow.
#[inline(always)]
fn is_extreme<L: Float>(squares: One<L>) -> bool {
    let limit = power_of_two(if L::SIZE == 4 { 62 } else { 500 });
    (squares.lt(One::constant(limit.recip())) | squares.gt(One::constant(limit))).0
}

/// Whether the cosine is so near 1 that its error of 260·u could be over 1% of the distance.
#[inline(always)]
fn is_near_one<L: Float>(sums: (One<L>, One<L>, One<L>)) -> bool {
    cosine(sums).gt(One::constant(1.0 - power_of_two(if L::SIZE == 4 { -9 } else { -38 }))).0
}
