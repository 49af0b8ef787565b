//! Norms. A complex element counts by its modulus.

use self::retry::WidenedL2Norm;
use super::Sum;
use super::conversion::{are_moderate_powers, power_of_two};
use super::retries::{RescaledL2Norm, RescaledLpNorm, least_sum, root, scaled_squares};
use crate::simd::{Float, Lane, Mask, Parameter, Scalar, Simd, Vector};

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

        // A block of a row has at most 32895 bytes, whose squares just fit an i32.
        types {
            u8 | i8 => { lane: i32, total: Float, output: Float },
            reals => { lane: Float, output: Float },
        }
        state = V;
        empty = 0.0;
        adds = true;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x * x }
        fn step_packed(sum: State, x: Packed) -> State { sum + x.sum_products(x) }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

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
        adds = true;

        fn identity() -> State { V::zero() }
        fn step(sum: State, x: V) -> State { sum + x.abs() }
        fn merge(a: State, b: State) -> State { a + b }
        fn finish(sum: State) -> V { sum }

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
            bf16 | f32 => { lane: Float, output: Float, retry: WidenedL2Norm },
        }
        fold = SumSquares;
        empty = 0.0;

        fn finish(sum: State) -> V { sum.sqrt() }
        fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
        fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
        fn to_retry(sum: State) -> Retried { sum.convert() }

        also {
            types { f64 => { lane: f64, output: f64, retry: RescaledL2Norm } }
            fold = SumSquares;

            fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
            fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
            fn to_retry(sum: State) -> Retried { scaled_squares(sum.sqrt()) }
        }

        also {
            types { complex_f32 => { through: SquaredModulus<f32>, lane: f32, output: f32, retry: WidenedL2Norm } }
            fold = L1Norm;

            fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
            fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
            fn to_retry(sum: State) -> Retried { sum.convert() }
        }

        also {
            types { complex_f64 => { through: SquaredModulus<f64>, lane: f64, output: f64, retry: RescaledL2Norm } }
            fold = L1Norm;

            fn needs_retry(sum: State) -> Mask { is_out_of_range(sum) }
            fn stands_in_range(sum: State) -> bool { is_zero_or_infinite(sum) }
            fn to_retry(sum: State) -> Retried { scaled_squares(sum.sqrt()) }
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
        fn finish(largest: State) -> V { largest }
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
            reals | complex => { through: Power<Real>, lane: Real, output: Real, retry: RescaledLpNorm },
        }
        fold = L1Norm;
        requires = p > 0.0;
        empty = 0.0;

        fn finish(sum: State) -> V { root::<_, Lane>(sum.convert(), p) }

        fn needs_retry(sum: State) -> Mask { is_inexact_power_sum(sum, Vector::of(p)) }

        fn stands_in_range(sum: State) -> bool {
            is_zero_or_infinite(sum) & are_moderate_powers(Vector::<Scalar, _>::splat(p)).0
        }

        fn to_retry(sum: State) -> Retried {
            (root::<_, Lane>(sum.convert(), Parameter::new(0, p)), Vector::one(), Vector::splat(p))
        }
    }
}

mod retry {
    use super::SumSquares;

    lanefold_macros::reductions! {
        crate;

        /// The Euclidean norm in `f64`, which has the range for the squares of narrower floats.
        pub op WidenedL2Norm {
            types { bf16 | f32 | complex_f32 => { through: Modulus<f64>, lane: f64, output: f32 } }
            fold = SumSquares;

            fn finish(sum: State) -> V { sum.sqrt() }
        }
    }
}

/// Whether a sum of powers overflowed, or may have lost terms that underflowed.
#[inline(always)]
pub(super) fn is_out_of_range<S: Simd, L: Float>(sum: Vector<S, L>) -> Mask<S, L> {
    sum.lt(least_sum::<L>()) | sum.equals(Vector::splat(L::HIGHEST))
}

#[inline(always)]
pub(super) fn is_zero_or_infinite<L: Float>(sum: Vector<Scalar, L>) -> bool {
    (sum.equals(Vector::zero()) | sum.equals(Vector::splat(L::HIGHEST))).0
}

/// The larger of two numbers that are not negative. Their bits are in their order, with NaN last.
#[inline(always)]
pub(super) fn larger_bits<S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    Vector::from_bits(a.bits().at_least(b.bits()))
}

/// Whether a sum of `p`-th powers may have lost digits.
#[inline(always)]
fn is_inexact_power_sum<S: Simd, L: Float>(sum: Vector<S, L>, p: Vector<S, f64>) -> Mask<S, f64> {
    let is_multiplied = p.equals(1) | p.equals(2) | p.equals(3);
    // Any other power loses more digits the further it is from 1.
    let is_far = sum.lt(power_of_two(-80)) | sum.gt(power_of_two(80));
    is_multiplied & is_out_of_range(sum).for_lanes()
        | !is_multiplied & (!are_moderate_powers(p) | is_far.for_lanes())
}
