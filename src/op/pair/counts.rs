//! Counts of the positions or bits in which two inputs differ. A block is too short for a count in a
//! float to round, or for one in 16 bits to wrap.

use super::float_bits::FloatBits;
use super::gaps::ExactGaps;
use crate::array::Convert;
use crate::op::folds::Pair;
use crate::op::norms::larger_bits;
use crate::simd::{Lane, Parameter, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_count;

    /// The share of the positions where `x ≠ y`, which is NaN for no elements. NaN differs from
    /// everything, and −0 equals +0.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Hamming, &[1u8, 2, 3, 4], &[1, 2, 0, 4]).scalar()?, 0.25);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Hamming {
        /// The [`Hamming`](crate::op::Hamming) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::hamming(&[true, false], &[true, true]), Ok(0.5f64));
        /// ```
        pub fn hamming;

        types {
            bool | u8 | i8 => { through: Bits<u8>, lane: i32, total: f64, output: Float },
            integers => { through: Bits<Unsigned>, lane: Unsigned, total: f64, output: Float },
            floats => { lane: Float, total: f64, output: Float },
        }
        state = V;
        empty = Output::NAN;

        fn identity() -> State { V::zero() }
        fn step(count: State, x: V, y: V) -> State { count + V::one().replace(x.equals(y), V::zero()) }
        fn step_packed(count: State, x: Packed, y: Packed) -> State { count + x.differs(y).sum_groups() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(differing: State, count: V) -> V { differing / count }
    }

    /// How many bits differ, as between binary codes that are packed in unsigned integers. Other types
    /// count by their bit patterns.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::BitHamming, &[0b1100u64, 1], &[0b1010, 1]).scalar()?, 2);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op BitHamming {
        /// The [`BitHamming`](crate::op::BitHamming) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::bit_hamming(&[0xffu8], &[0x0f]), Ok(4u64));
        /// ```
        pub fn bit_hamming;

        types {
            bool | u8 | i8 | u16 | i16 => { through: Bits<Unsigned>, lane: u32, total: u64, output: u64 },
            integers => { through: Bits<Unsigned>, lane: Unsigned, total: u64, output: u64 },
        }
        state = V;
        empty = 0;

        fn identity() -> State { V::zero() }
        fn step(count: State, x: V, y: V) -> State { count + (x ^ y).count_ones() }

        fn step_packed(count: State, x: Packed, y: Packed) -> State {
            count + x.differing_bits(y).sum_groups()
        }

        fn merge(a: State, b: State) -> State { a + b }
        fn finish(count: State) -> V { count }

        also {
            types {
                f16 | bf16 => { through: Bits<Unsigned>, lane: u32, total: u64, output: u64 },
                floats => { through: Bits<Unsigned>, lane: Unsigned, total: u64, output: u64 },
            }
            fold = FloatBits<BitHamming, Element>;
        }
    }

    /// At how many positions `|x − y| ≤ eps·max(1, |x|, |y|)` fails, in `f64`. NaN matches nothing, and
    /// an infinity only itself.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// assert_eq!(reduce_pair(op::Mismatches { eps: 0.01 }, &[100f32, 1.0], &[100.5, 1.5]).scalar()?, 1);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub pair op Mismatches {
        /// The [`Mismatches`](crate::op::Mismatches) of two slices, or an error if their lengths differ.
        ///
        /// ```
        /// assert_eq!(lanefold::mismatches(&[f32::NAN, 2.0], &[f32::NAN, 2.0], 1e-5), Ok(1u64));
        /// ```
        pub fn mismatches;

        /// The tolerance: absolute for numbers up to 1, and relative above. It is 0 by default.
        pub eps: f64;

        types {
            bool | u8 | u16 | u32 | i8 | i16 | i32 | floats => { lane: f64, total: u64, output: u64 },
        }
        state = V;
        empty = 0;

        fn identity() -> State { V::zero() }

        fn step(count: State, x: V, y: V, gap: V) -> State {
            let size = larger_bits(larger_bits(x.abs(), y.abs()), V::one());

            let (gap, eps) = halved_above_one([x, y, gap], eps);
            let (is_finite, limit) = (size.lt(V::splat(Lane::HIGHEST)), eps * size);
            let is_close = gap.abs().le(limit);
            let matches = is_finite & is_close | !is_finite & x.equals(y);
            count + V::one().replace(matches, V::zero())
        }

        fn merge(a: State, b: State) -> State { a + b }
        fn finish(count: State) -> V { count }

        also {
            types { u64 | i64 => { through: Bits<f64>, lane: f64, total: u64, output: u64 } }
            fold = ExactGaps<Mismatches, Element>;
        }
    }
}

/// The gap and the tolerance. With a tolerance above 1, both sides of the test could overflow, so both are halved.
#[inline(always)]
fn halved_above_one<S: Simd, L: Lane>(
    [x, y, gap]: [Vector<S, L>; 3],
    eps: Parameter<f64>,
) -> Pair<S, L> {
    let (tolerance, half) = (Vector::of(eps), Vector::<S, L>::splat(0.5f64.convert()));
    if eps.known::<S>().is_some_and(|eps| eps <= 1.0) {
        return (gap, tolerance);
    }
    let is_large = tolerance.gt(1);
    (gap.replace(is_large, x * half - y * half), tolerance.replace(is_large, tolerance * half))
}
