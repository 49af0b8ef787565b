//! Distances. Each is taken from the differences themselves, so equal inputs give exactly 0.

use self::retry::WidenedEuclidean;
use super::gaps::ExactGaps;
use super::retries::{RescaledEuclidean, RescaledJaccard, jaccard};
use crate::op::norms::{is_out_of_range, is_zero_or_infinite, larger_bits};
use crate::op::retries::{SUM_SCALE, scaled_squares};
use crate::simd::{Lane, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_distance;

    /// `Σ|x − y|`, which is 0 for no elements. It is as accurate as a [`Sum`](crate::op::Sum).
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Manhattan, &[0u8, 9], &[16, 5]).scalar()?, 20.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Manhattan {
        /// The [`Manhattan`](crate::op::Manhattan) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::manhattan(&[1.0f32, 2.0], &[4.0, -2.0]), Ok(7.0f32));
        /// ```
        pub fn manhattan;

        types {
            bool | u8 | i8 => { lane: i32, total: Float, output: Float },
            u16 | u32 | i16 | i32 | floats => { lane: Float, output: Float },
        }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, _x: V, _y: V, gap: V) -> State { sum + gap.abs() }
        fn step_packed(sum: State, x: Packed, y: Packed) -> State { sum + x.sum_gaps(y) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = ExactGaps<Manhattan, Element>;
        }
    }

    /// The largest `|x − y|`, which is 0 for no elements, and NaN if any difference is.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Chebyshev, &[-128i8, 0], &[127, 9]).scalar()?, 255.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Chebyshev {
        /// The [`Chebyshev`](crate::op::Chebyshev) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::chebyshev(&[1.0f32, 2.0], &[4.0, -2.0]), Ok(4.0f32));
        /// ```
        pub fn chebyshev;

        types { bool | reals => { lane: Native, output: Float } }
        state = V;
        empty = 0.0;
        idempotent = true;

        fn identity() -> State { V::zero() }
        fn step(largest: State, x: V, y: V) -> State { larger_bits(largest, distance(x, y)) }
        fn merge(a: State, b: State) -> State { larger_bits(a, b) }
        fn finish(largest: State) -> V { value_of(largest) }
    }

    /// `Σ(x − y)²`, which is 0 for no elements. It is as accurate as a [`Sum`](crate::op::Sum).
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::SquaredEuclidean, &[0u8, 9], &[16, 5]).scalar()?, 272.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op SquaredEuclidean {
        /// The [`SquaredEuclidean`](crate::op::SquaredEuclidean) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::squared_euclidean(&[1.0f32, 2.0], &[4.0, -2.0]), Ok(25.0f32));
        /// ```
        pub fn squared_euclidean;

        // A block of a row has at most 32895 bytes, whose squares just fit an i32.
        types {
            bool | u8 | i8 => { lane: i32, total: Float, output: Float },
            u16 | u32 | i16 | i32 | floats => { lane: Float, output: Float },
        }
        state = V;
        empty = 0.0;
        multiply_adds = true;

        fn identity() -> State { V::zero() }
        fn step(sum: State, _x: V, _y: V, gap: V) -> State { gap.quick_mul_add(gap, sum) }

        fn step_packed(sum: State, x: Packed, y: Packed) -> State {
            let gaps = x.gaps(y);
            sum + gaps.sum_products(gaps)
        }

        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = ExactGaps<SquaredEuclidean, Element>;
        }
    }

    /// `√Σ(x − y)²`, which is 0 for no elements. It does not cancel for close points, and is right even
    /// where the squares overflow or vanish.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Euclidean, &[512695.0f32], &[512804.0]).scalar()?, 109.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Euclidean {
        /// The [`Euclidean`](crate::op::Euclidean) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::euclidean(&[1.0f32, 2.0], &[4.0, -2.0]), Ok(5.0f32));
        /// ```
        pub fn euclidean;

        types {
            bool | u8 | i8 => { lane: i32, total: Float, output: Float },
            u16 | u32 | i16 | i32 | f16 => { lane: Float, output: Float },
            bf16 | f32 => { lane: Float, output: Float, retry: WidenedEuclidean },
        }
        fold = SquaredEuclidean;
        empty = 0.0;

        fn finish(sum: State) -> V { sum.sqrt() }
        fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
        fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
        fn to_retry(sum: State) -> Retried { sum.convert() }

        also {
            types { f64 => { lane: f64, output: f64, retry: RescaledEuclidean } }
            fold = SquaredEuclidean;

            fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
            fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
            fn to_retry(sum: State) -> Retried { scaled_squares(sum.sqrt()) }
        }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, output: f64 } }
            fold = ExactGaps<SquaredEuclidean, Element>;
        }
    }

    /// `1 − Σ min(x, y) / Σ max(x, y)`, which is 0 if both sums are, and NaN if any element is. It is
    /// right even where the sums overflow.
    ///
    /// For `bool`, that is the share of the positions set in either input that are not set in both.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Jaccard, &[true, true, false], &[true, false, false]).scalar()?, 0.5);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Jaccard {
        /// The [`Jaccard`](crate::op::Jaccard) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::jaccard(&[1.0f32, 2.0], &[2.0, 1.0]), Ok(0.5f32));
        /// ```
        pub fn jaccard;

        types {
            bool | u8 | i8 => { lane: i32, total: Float, output: Float },
            integers | f16 => { lane: Float, output: Float },
            floats => { lane: Float, output: Float, retry: RescaledJaccard },
        }
        state = (V, V);
        empty = 0.0;

        fn identity() -> State { (V::zero(), V::zero()) }

        // Each of the two keeps a NaN of one input.
        fn step((low, high): State, x: V, y: V) -> State { (low + x.at_most(y), high + y.at_least(x)) }

        fn step_packed((low, high): State, x: Packed, y: Packed) -> State {
            let (smaller, larger) = x.sorted(y);
            (low + smaller.sum_groups(), high + larger.sum_groups())
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1) }

        fn finish(sums: State) -> V { jaccard(sums) }
        fn needs_retry((low, high): State) -> Mask { !(low.is_finite() & high.is_finite()) }
        fn stands_in_range((low, high): State) -> bool { (low.is_nan() | !high.is_finite()).0 }
        fn to_retry((low, high): State) -> Retried {
            (low.convert::<f64>() / SUM_SCALE, high.convert::<f64>() / SUM_SCALE)
        }
    }
}

mod retry {
    use super::SquaredEuclidean;

    lanefold_macros::reductions! {
        crate;

        /// The Euclidean distance in `f64`, which has the range for the squares of narrower floats.
        pub pair op WidenedEuclidean {
            types { bf16 | f32 => { through: ToLanes<f64>, lane: f64, output: f32 } }
            fold = SquaredEuclidean;

            fn finish(sum: State) -> V { sum.sqrt() }
        }
    }
}

/// `|x − y|`, which for integers has the bits of an unsigned one.
#[inline(always)]
fn distance<S: Simd, L: Lane>(x: Vector<S, L>, y: Vector<S, L>) -> Vector<S, L> {
    if L::FLOAT { (x - y).abs() } else { x.at_least(y) - x.at_most(y) }
}

#[inline(always)]
fn value_of<S: Simd, L: Lane>(distance: Vector<S, L>) -> Vector<S, f64> {
    if L::FLOAT { distance.convert() } else { distance.bits().convert() }
}
