//! The minimum and the maximum of half floats, in 16-bit integer lanes: twice as many as `f32` would have.
//!
//! A number's *rank* is its bits, with the size of a negative one inverted, which orders them as integers. The
//! NaNs then lie at both ends. A *key* is a rank that is moved along until those of one end wrap round to
//! the other, where they beat every number.

use std::marker::PhantomData;

use half::{bf16, f16};

use super::fold::{Fold, Folding};
use super::params::Params;
use crate::simd::{HalfBits, Lane, Mask, Parts, Position, Simd, Values, Vector};

/// A float of 16 bits.
pub trait Half: 'static {
    /// The bits of ∞. Those above them are NaNs.
    const INFINITY: i16;
}

impl Half for f16 {
    const INFINITY: i16 = f16::INFINITY.to_bits() as i16;
}

impl Half for bf16 {
    const INFINITY: i16 = bf16::INFINITY.to_bits() as i16;
}

/// Its state is the lowest key, or if `IS_MAX`, the highest.
pub struct HalfExtreme<H, const IS_MAX: bool>(PhantomData<H>);

pub type HalfMin<H> = HalfExtreme<H, false>;
pub type HalfMax<H> = HalfExtreme<H, true>;

/// Turns bits into ranks, and back.
#[inline(always)]
fn flipped<S: Simd>(x: Vector<S, i16>) -> Vector<S, i16> {
    x ^ Vector::zero().replace(x.lt(Vector::zero()), Vector::splat(i16::MAX))
}

impl<H: Half, const IS_MAX: bool> HalfExtreme<H, IS_MAX> {
    /// What a rank is moved by: the number of NaNs of each sign.
    const SHIFT: i16 = if IS_MAX { H::INFINITY - i16::MAX } else { i16::MAX - H::INFINITY };

    #[inline(always)]
    pub(super) fn value<S: Simd>(key: Vector<S, i16>) -> HalfBits<S> {
        HalfBits(flipped(key - Self::SHIFT).bits())
    }
}

impl<H: Half, const IS_MAX: bool> Folding for HalfExtreme<H, IS_MAX> {
    type Fields = Values;
    type Streams = Parts<1>;

    const IDEMPOTENT: bool = true;
    const SYMMETRIC: bool = true;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = false;
    const SHIFTED: bool = false;
    const MULTIPLY_ADDS: bool = false;
}

impl<H: Half, const IS_MAX: bool> Fold<i16> for HalfExtreme<H, IS_MAX> {
    #[inline(always)]
    fn identity<S: Simd>() -> Vector<S, i16> {
        Vector::splat(if IS_MAX { Lane::LOWEST } else { Lane::HIGHEST })
    }

    #[inline(always)]
    fn first<S: Simd>(x: &[Vector<S, i16>], _: Position<S, i16>, _: &Params) -> Vector<S, i16> {
        flipped(x[0]) + Vector::splat(Self::SHIFT)
    }

    #[inline(always)]
    fn step<S: Simd>(
        key: Vector<S, i16>,
        x: &[Vector<S, i16>],
        at: Position<S, i16>,
        params: &Params,
    ) -> Vector<S, i16> {
        Self::merge::<S>(key, Self::first::<S>(x, at, params))
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Vector<S, i16>, b: Vector<S, i16>) -> Vector<S, i16> {
        if IS_MAX { a.at_least(b) } else { a.at_most(b) }
    }

    #[inline(always)]
    fn is_number<S: Simd>(x: Vector<S, i16>) -> Mask<S, i16> {
        (x & Vector::splat(i16::MAX)).lt(Vector::splat(H::INFINITY + 1))
    }
}
