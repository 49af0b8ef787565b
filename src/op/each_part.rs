//! Folds the real and the imaginary parts of complex numbers, each by itself.

use std::marker::PhantomData;

use super::fold::{Fold, Folding, State};
use super::params::Params;
use crate::simd::{Lane, Parts, Position, Simd, Vector};

/// Its state is a pair of `F`'s.
pub struct EachPart<F>(PhantomData<F>);

impl<F: Folding> Folding for EachPart<F> {
    type Fields = (F::Fields, F::Fields);
    type Streams = Parts<2>;

    const IDEMPOTENT: bool = F::IDEMPOTENT;
    const SYMMETRIC: bool = F::SYMMETRIC;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = F::NEEDS_FIRST;
    const SHIFTED: bool = F::SHIFTED;
    const MULTIPLY_ADDS: bool = F::MULTIPLY_ADDS;
    const ADDS: bool = F::ADDS;
}

impl<F: Fold<L>, L: Lane> Fold<L> for EachPart<F> {
    #[inline(always)]
    fn identity<S: Simd>() -> State<Self, S, L> {
        (F::identity::<S>(), F::identity::<S>())
    }

    #[inline(always)]
    fn first<S: Simd>(
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        (F::first::<S>(&x[..1], at, params), F::first::<S>(&x[1..], at, params))
    }

    #[inline(always)]
    fn step<S: Simd>(
        (re, im): State<Self, S, L>,
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        (F::step::<S>(re, &x[..1], at, params), F::step::<S>(im, &x[1..], at, params))
    }

    #[inline(always)]
    fn merge<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        (F::merge::<S>(a.0, b.0), F::merge::<S>(a.1, b.1))
    }
}
