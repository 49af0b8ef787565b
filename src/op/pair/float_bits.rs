//! Floats that a fold reads as their bit patterns, among which `SkipNan` must still find NaN.

use std::marker::PhantomData;

use crate::array::{Stored, kind};
use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{Lane, Mask, Position, Simd, Vector};

/// Fold `F` of unsigned lanes whose low bits are those of a float `T`.
pub struct FloatBits<F, T>(PhantomData<(F, T)>);

impl<F: Folding, T: Stored> Folding for FloatBits<F, T> {
    type Fields = F::Fields;
    type Streams = F::Streams;
    const IDEMPOTENT: bool = F::IDEMPOTENT;
    const SYMMETRIC: bool = F::SYMMETRIC;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = false;
    const SHIFTED: bool = false;
    const MULTIPLY_ADDS: bool = false;
}

impl<F: Fold<L>, T: Stored, L: Lane> Fold<L> for FloatBits<F, T> {
    #[inline(always)]
    fn identity<S: Simd>() -> State<Self, S, L> {
        F::identity::<S>()
    }

    #[inline(always)]
    fn step<S: Simd>(
        state: State<Self, S, L>,
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        F::step::<S>(state, x, at, params)
    }

    #[inline(always)]
    fn merge<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        F::merge::<S>(a, b)
    }

    #[inline(always)]
    fn is_number<S: Simd>(x: Vector<S, L>) -> Mask<S, L> {
        let infinity = match T::KIND {
            kind::F16 => half::f16::INFINITY.to_bits().into(),
            kind::BF16 => half::bf16::INFINITY.to_bits().into(),
            kind::F32 => f32::INFINITY.to_bits().into(),
            _ => f64::INFINITY.to_bits(),
        };
        (x & Vector::of(u64::MAX >> (65 - 8 * T::SIZE))).le(infinity)
    }
}
