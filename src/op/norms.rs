//! Norms. A complex element counts by its modulus.

use super::Sum;
use super::intake::{is_moderate_power, power_of_two};
use super::rescues::{RescaledL2Norm, RescaledLpNorm, least_sum, root, scaled_squares};
use crate::simd::{Float, Lane, Scalar, Simd, Vector};

lanefold_macros::reductions! {
    crate;
    list __for_each_norm;

    /// `Σ|x|²`, which is 0 for no elements. It is as accurate as a [`Sum`].
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::SumSquares, &[200u8, 100]).scalar()?, 50_000.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op SumSquares {
        /// The [`SumSquares`](crate::op::SumSquares) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::sum_squares(&[3.0f32, -4.0]), 25.0f32);
        /// ```
        pub fn sum_squares;

        // A block of a row has about 16384 elements, and the squares of that many bytes fit an i32.
        types {
            u8 | i8 => { lane: i32, total: Float, output: Float },
            reals => { lane: Float, output: Float },
        }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x * x }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }

        also {
            types { complex => { through: SquaredModulus<Real>, lane: Real, output: Real } }
            fold = L1Norm;
        }
    }

    /// `Σ|x|`, which is 0 for no elements. It is as accurate as a [`Sum`].
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::L1Norm, &[i8::MIN, 2]).scalar()?, 130.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op L1Norm {
        /// The [`L1Norm`](crate::op::L1Norm) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::l1_norm(&[3.0f32, -4.0]), 7.0f32);
        /// ```
        pub fn l1_norm;

        types {
            floats | u16 | u32 | u64 | i16 | i32 | i64 => { lane: Float, output: Float },
            complex => { through: Modulus<Real>, lane: Real, output: Real },
        }
        state = V;
        empty = 0.0;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x.abs() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> Output { sum.get() }

        also {
            types {
                u8 => { lane: u16, row_lane: u32, total: Float, output: Float },
                i8 => { through: Modulus<u8>, lane: u16, row_lane: u32, total: Float, output: Float },
            }
            fold = Sum;
        }
    }

    /// `√Σ|x|²`, which is 0 for no elements. It is right even where the squares overflow or vanish.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::L2Norm, &[1e200f64; 4]).scalar()?, 2e200);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op L2Norm {
        /// The [`L2Norm`](crate::op::L2Norm) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::l2_norm(&[3.0f32, -4.0]), 5.0f32);
        /// ```
        pub fn l2_norm;

        types {
            u8 | i8 => { lane: i32, total: Float, output: Float },
            integers | f16 => { lane: Float, output: Float },
            floats => { lane: Float, output: Float, rescue: RescaledL2Norm },
        }
        fold = SumSquares;
        empty = 0.0;

        fn finish(sum: State) -> Output { sum.sqrt().get() }
        fn needs_rescue(sum: State) -> bool { is_out_of_range(sum) }
        fn to_rescue(sum: State) -> Rescued { scaled_squares(in_f64(sum).sqrt()) }

        also {
            types {
                complex => {
                    through: SquaredModulus<Real>, lane: Real, output: Real, rescue: RescaledL2Norm,
                },
            }
            fold = L1Norm;

            fn needs_rescue(sum: State) -> bool { is_out_of_range(sum) }
            fn to_rescue(sum: State) -> Rescued { scaled_squares(in_f64(sum).sqrt()) }
        }
    }

    /// The largest `|x|`, which is 0 for no elements, and NaN if any element is.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::LinfNorm, &[i8::MIN, 2]).scalar()?, 128.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op LinfNorm {
        /// The [`LinfNorm`](crate::op::LinfNorm) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::linf_norm(&[3.0f32, -4.0]), 4.0f32);
        /// ```
        pub fn linf_norm;

        types {
            u8 | u16 | u32 | u64 | floats => { lane: Native, output: Float },
            integers => { through: Modulus<Unsigned>, lane: Unsigned, output: Float },
            complex => { through: Modulus<Real>, lane: Real, output: Real },
        }
        state = V;
        empty = 0.0;
        idempotent = true;

        fn identity() -> State { V::zero() }
        fn step(largest: State, x: V) -> State { larger_bits(largest, x.abs()) }
        fn merge(a: State, b: State) -> State { larger_bits(a, b) }
        fn finish(largest: State) -> Output { largest.cast() }
    }

    /// `(Σ|x|ᵖ)^(1/p)`, which is 0 for no elements. It is right even where the powers overflow or
    /// vanish.
    ///
    /// A `p` of 1, 2 or 3 takes only multiplications. Any other takes a logarithm and an exponential
    /// for each element. For 1, 2 and ∞, [`L1Norm`], [`L2Norm`] and [`LinfNorm`] are faster.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::LpNorm { p: 3.0 }, &[3.0f32, -4.0, 5.0]).scalar()?, 6.0);
    /// assert!(reduce(op::LpNorm { p: 0.0 }, &[1.0f32]).scalar().is_err());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op LpNorm {
        /// The [`LpNorm`](crate::op::LpNorm) of a slice, or an error if `p` is not above 0.
        ///
        /// ```
        /// assert_eq!(lanefold::lp_norm(&[3u8, 4], 2.0), Ok(5.0f64));
        /// ```
        pub fn lp_norm;

        /// The power, which must be above 0, and may be ∞. It is 2 by default.
        pub p: f64 = 2.0;

        types {
            reals | complex => { through: Power<Real>, lane: Real, output: Real, rescue: RescaledLpNorm },
        }
        fold = L1Norm;
        requires = p > 0.0;
        empty = 0.0;

        fn finish(sum: State) -> Output { root(in_f64(sum), (p as Lane).into()).cast() }

        fn needs_rescue(sum: State) -> bool {
            if p == 1.0 || p == 2.0 || p == 3.0 {
                return is_out_of_range(sum);
            }
            // A power loses more digits the further it is from 1.
            let sum: f64 = sum.cast();
            !is_moderate_power(p) | (sum < power_of_two(-80)) | (sum > power_of_two(80))
        }

        fn to_rescue(sum: State) -> Rescued {
            (root(in_f64(sum), (p as Lane).into()), Vector::one(), Vector::splat(p))
        }
    }
}

#[inline(always)]
fn in_f64<L: Float>(sum: Vector<Scalar, L>) -> Vector<Scalar, f64> {
    Vector::splat(sum.cast())
}

/// Whether a sum of powers overflowed, or may have lost terms that underflowed.
#[inline(always)]
pub(super) fn is_out_of_range<L: Float>(sum: Vector<Scalar, L>) -> bool {
    (sum.lt(Vector::constant(least_sum::<L>())) | sum.equals(Vector::splat(L::HIGHEST))).0
}

/// The larger of two numbers that are not negative. Their bits are in their order, with NaN last.
#[inline(always)]
pub(super) fn larger_bits<S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    Vector::from_bits(a.bits().at_least(b.bits()))
}
