//! The state behind variances of 64-bit integers, whose distances must be taken before they are
//! rounded to `f64`. It is that of [`Moments`](super::moments::Moments), but its origin has the bits of
//! an integer.

use std::marker::PhantomData;

use super::fold::{Fold, Folding};
use super::moments::{Moments, Sums, joined, with_distance};
use super::params::Params;
use crate::simd::{Lane, Position, Simd, Vector};

/// The fold of `f64` lanes whose bits are integers `I`.
pub struct IntegerMoments<I>(PhantomData<I>);

impl<I: Lane> Folding for IntegerMoments<I> {
    type Fields = <Moments as Folding>::Fields;
    type Streams = <Moments as Folding>::Streams;

    const IDEMPOTENT: bool = false;
    const SYMMETRIC: bool = false;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = true;
    const SHIFTED: bool = true;
    const MULTIPLY_ADDS: bool = true;
}

impl<I: Lane> Fold<f64> for IntegerMoments<I> {
    #[inline(always)]
    fn identity<S: Simd>() -> Sums<S, f64> {
        <Moments as Fold<f64>>::identity::<S>()
    }

    #[inline(always)]
    fn first<S: Simd>(x: &[Vector<S, f64>], _: Position<S, f64>, _: &Params) -> Sums<S, f64> {
        (x[0], Vector::zero(), Vector::zero(), Vector::one())
    }

    #[inline(always)]
    fn step<S: Simd>(
        sums: Sums<S, f64>,
        x: &[Vector<S, f64>],
        _: Position<S, f64>,
        _: &Params,
    ) -> Sums<S, f64> {
        S::frame(
            #[inline(always)]
            move || with_distance(sums, x[0].reinterpret::<I>().difference(sums.0.reinterpret())),
        )
    }

    /// Moves the origin to the integer nearest the true mean. It starts from the side with more
    /// elements, so that rounding cannot carry it past the type's limits.
    #[inline(always)]
    fn merge<S: Simd>(a: Sums<S, f64>, b: Sums<S, f64>) -> Sums<S, f64> {
        S::frame(
            #[inline(always)]
            move || {
                let (gap, from_b, zero) = (
                    b.0.reinterpret::<I>().difference(a.0.reinterpret()),
                    b.3.gt(a.3),
                    Vector::zero(),
                );
                let (to_a, to_b) = (zero.replace(from_b, -gap), gap.replace(from_b, zero));
                let to_mean =
                    (a.3.quick_mul_add(to_a, a.1) + b.3.quick_mul_add(to_b, b.1)) / (a.3 + b.3);
                // Merging with the identity must change nothing.
                let (shift, step) =
                    zero.replace(a.3.at_most(b.3).gt(zero), to_mean).nearest_integer();
                let origin = Vector::from_bits(a.0.replace(from_b, b.0).bits() + step);
                joined(origin, (a, to_a - shift), (b, to_b - shift))
            },
        )
    }
}

/// The state with its origin rounded, which changes its mean by a rounding, and its variance not at all.
#[inline(always)]
pub(super) fn with_float_origin<S: Simd, I: Lane>(sums: Sums<S, f64>) -> Sums<S, f64> {
    (sums.0.reinterpret::<I>().convert(), sums.1, sums.2, sums.3)
}
