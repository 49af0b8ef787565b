//! The retry of `f64`, for which no wider type has the range. Each input is divided by its *scale*: the power of two
//! of its largest element so far.

use std::marker::PhantomData;

use super::centre::Wide;
use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{Arity, Position, Simd, Values};

/// A number for each of two inputs. An op of one input ignores the second.
pub(super) type Both<S> = (Wide<S>, Wide<S>);

/// A fold whose state can follow a change of its inputs' units.
pub trait Rescale: Fold<f64> {
    /// The state of the same elements, each times its input's `ratio`, which is a power of two.
    fn rescale<S: Simd>(state: State<Self, S, f64>, ratio: Both<S>) -> State<Self, S, f64>;

    /// About the size of each input's elements, for a state that is in range.
    fn sizes<S: Simd>(state: State<Self, S, f64>) -> Both<S>;
}

/// Its state is that of `F` for the divided elements, and the scales.
pub struct Rescaled<F>(PhantomData<F>);

type Scaled<F, S> = (State<F, S, f64>, Both<S>);

impl<F: Rescale> Rescaled<F> {
    /// The same elements as in a state of `F` that needs no retry.
    #[inline(always)]
    pub(super) fn of<S: Simd>(state: State<F, S, f64>) -> Scaled<F, S> {
        let sizes = F::sizes(state);
        Self::widened((state, (Wide::one(), Wide::one())), (sizes.0.scale(), sizes.1.scale()))
    }

    #[inline(always)]
    fn widened<S: Simd>((state, old): Scaled<F, S>, new: Both<S>) -> Scaled<F, S> {
        (F::rescale(state, (old.0 * new.0.inverse_power(), old.1 * new.1.inverse_power())), new)
    }

    /// The scales once the elements `x` are among them, and those elements divided by them.
    #[inline(always)]
    fn divided<S: Simd>(x: &[Wide<S>], old: Both<S>) -> (Both<S>, [Wide<S>; 2]) {
        let (x, y) = (x[0], x[F::Streams::PARTS - 1]);
        let new = (x.scale().at_least(old.0), y.scale().at_least(old.1));
        (new, [x * new.0.inverse_power(), y * new.1.inverse_power()])
    }
}

impl<F: Folding> Folding for Rescaled<F> {
    type Fields = (F::Fields, (Values, Values));
    type Streams = F::Streams;
    const IDEMPOTENT: bool = false;
    const SYMMETRIC: bool = false;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = F::NEEDS_FIRST;
    const SHIFTED: bool = F::SHIFTED;
    const MULTIPLY_ADDS: bool = true;
    const IS_HEAVY: bool = true;
}

/// Steps and merges are not inlined: they are long, and the kernels have many copies of each.
impl<F: Rescale> Fold<f64> for Rescaled<F> {
    #[inline(always)]
    fn identity<S: Simd>() -> Scaled<F, S> {
        (F::identity::<S>(), (Wide::least_normal(), Wide::least_normal()))
    }

    #[inline(always)]
    fn first<S: Simd>(x: &[Wide<S>], at: Position<S, f64>, params: &Params) -> Scaled<F, S> {
        S::call(
            #[inline(always)]
            move || {
                let (scales, x) = Self::divided(x, Self::identity::<S>().1);
                (F::first::<S>(&x, at, params), scales)
            },
        )
    }

    #[inline(always)]
    fn step<S: Simd>(
        state: Scaled<F, S>,
        x: &[Wide<S>],
        at: Position<S, f64>,
        params: &Params,
    ) -> Scaled<F, S> {
        S::call(
            #[inline(always)]
            move || {
                let (scales, x) = Self::divided(x, state.1);
                (F::step::<S>(Self::widened(state, scales).0, &x, at, params), scales)
            },
        )
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Scaled<F, S>, b: Scaled<F, S>) -> Scaled<F, S> {
        S::call(
            #[inline(always)]
            move || {
                let scales = (a.1.0.at_least(b.1.0), a.1.1.at_least(b.1.1));
                (F::merge::<S>(Self::widened(a, scales).0, Self::widened(b, scales).0), scales)
            },
        )
    }
}
