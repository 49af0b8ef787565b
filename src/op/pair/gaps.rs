//! Differences of 64-bit integers, which must be taken before the integers are rounded to `f64`.

use std::marker::PhantomData;

use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{Lane, Position, Simd, Vector};

/// `x − y` or `y − x`, from the streams that a step gets. It is the argument `gap` of a declaration.
#[inline(always)]
pub fn gap<S: Simd, L: Lane>(streams: &[Vector<S, L>]) -> Vector<S, L> {
    if streams.len() > 2 { streams[2] } else { streams[0] - streams[1] }
}

/// Fold `F` of lanes whose bits are integers `I`. It gets them converted, and their exact gap converted.
pub struct ExactGaps<F, I>(PhantomData<(F, I)>);

impl<F: Folding, I: Lane> Folding for ExactGaps<F, I> {
    type Fields = F::Fields;
    type Streams = F::Streams;

    const IDEMPOTENT: bool = F::IDEMPOTENT;
    const SYMMETRIC: bool = F::SYMMETRIC;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = false;
    const SHIFTED: bool = false;
    const MULTIPLY_ADDS: bool = F::MULTIPLY_ADDS;
}

impl<F: Fold<L>, I: Lane, L: Lane> Fold<L> for ExactGaps<F, I> {
    #[inline(always)]
    fn identity<S: Simd>() -> State<Self, S, L> {
        F::identity::<S>()
    }

    #[inline(always)]
    fn step<S: Simd>(
        state: State<Self, S, L>,
        streams: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        let (x, y) = (streams[0].reinterpret::<I>(), streams[1].reinterpret::<I>());
        let gap = S::widen::<I::Bits, L>((x.at_least(y) - x.at_most(y)).bits().0);
        let converted = [Vector(S::widen::<I, L>(x.0)), Vector(S::widen::<I, L>(y.0)), Vector(gap)];
        F::step::<S>(state, &converted, at, params)
    }

    #[inline(always)]
    fn merge<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        F::merge::<S>(a, b)
    }
}
