//! Leaves elements out of any fold. `SkipNan` and masks differ only in how they pick them.

use std::marker::PhantomData;

use super::fold::{Fold, Folding, State, replace, rounding_error};
use super::params::Params;
use crate::simd::{Arity, Fields, Lane, Mask, Position, Simd, Values, Vector, seldom};

/// What a filter keeps about the elements that pass.
pub trait Tally: 'static {
    /// Whether that is how many. Otherwise it is 1 until one does, which costs less and cannot wrap.
    const COUNTS: bool;
}

/// Counts the elements that pass if `COUNTS`, and else notes whether any did.
pub struct Counting<const COUNTS: bool>;

impl<const COUNTS: bool> Tally for Counting<COUNTS> {
    const COUNTS: bool = COUNTS;
}

/// Picks the elements that pass.
pub trait Predicate: 'static {
    /// The streams that it takes, for a fold that takes `N`.
    type Streams<N: Arity>: Arity;

    /// The lanes that pass, and the streams that go on to the fold.
    fn split<F: Fold<L>, S: Simd, L: Lane>(x: &[Vector<S, L>]) -> (Mask<S, L>, &[Vector<S, L>]);
}

pub struct NotNan;

impl Predicate for NotNan {
    type Streams<N: Arity> = N;

    #[inline(always)]
    fn split<F: Fold<L>, S: Simd, L: Lane>(x: &[Vector<S, L>]) -> (Mask<S, L>, &[Vector<S, L>]) {
        let mut passes = F::is_number::<S>(x[0]);
        for &other in &x[1..F::Streams::PARTS] {
            passes = passes & F::is_number::<S>(other);
        }
        (passes, x)
    }
}

pub struct Flagged;

impl Predicate for Flagged {
    type Streams<N: Arity> = N::Flagged;

    #[inline(always)]
    fn split<F: Fold<L>, S: Simd, L: Lane>(x: &[Vector<S, L>]) -> (Mask<S, L>, &[Vector<S, L>]) {
        let (elements, flags) = x.split_at(x.len() - 1);
        (flags[0].same_bits(Vector::splat_count(1)), elements)
    }
}

/// Fold `F` of the elements that `P` lets pass, and their tally `C`. A lane whose element does not
/// pass keeps its state, so the others meet in the same order as without a filter.
pub struct Filter<F, P, C>(PhantomData<(F, P, C)>);

impl<F: Folding, P: Predicate, C: Tally> Filter<F, P, C> {
    /// Whether the identity will not do in place of a state that has no element yet.
    const STARTS: bool = F::NEEDS_FIRST || F::Fields::POSITIONS > 0;
}

impl<F: Folding, P: Predicate, C: Tally> Folding for Filter<F, P, C> {
    type Fields = (F::Fields, Values);
    type Streams = P::Streams<F::Streams>;

    const IDEMPOTENT: bool = F::IDEMPOTENT && !C::COUNTS;
    const SYMMETRIC: bool = F::SYMMETRIC;
    const PACKS: bool = false;
    const NEEDS_FIRST: bool = F::NEEDS_FIRST;
    const SHIFTED: bool = F::SHIFTED;
    const MULTIPLY_ADDS: bool = F::MULTIPLY_ADDS;
    const COSTLY_MERGE: bool = F::COSTLY_MERGE;
    const ADDS: bool = F::ADDS;
    const IS_HEAVY: bool = F::IS_HEAVY;
    const IS_LARGE: bool = F::IS_LARGE;
}

impl<F: Fold<L>, P: Predicate, C: Tally, L: Lane> Fold<L> for Filter<F, P, C> {
    #[inline(always)]
    fn identity<S: Simd>() -> State<Self, S, L> {
        (F::identity::<S>(), none::<C, S, L>())
    }

    #[inline(always)]
    fn first<S: Simd>(
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        let (passes, x) = P::split::<F, S, L>(x);
        let state = replace::<F, S, L>(F::identity::<S>(), passes, F::first::<S>(x, at, params));
        (state, step_tally::<C, S, L>(none::<C, S, L>(), passes))
    }

    #[inline(always)]
    fn step<S: Simd>(
        (state, tally): State<Self, S, L>,
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        let (passes, x) = P::split::<F, S, L>(x);
        // A fold that packs is a plain sum. Filtering its term gives the same bits, in a shorter chain of steps.
        if const { F::PACKS && !F::MULTIPLY_ADDS && L::FLOAT } {
            let term = replace::<F, S, L>(F::identity::<S>(), passes, F::first::<S>(x, at, params));
            return (F::merge::<S>(state, term), step_tally::<C, S, L>(tally, passes));
        }
        // This gives the same bits in fewer steps. After a pass's first few elements, it is nearly always taken.
        if const { F::SHIFTED }
            && let Some(next) = F::step_where::<S>(state, x, passes.to_bits())
        {
            if is_empty::<C, S, L>(tally).selects_none() {
                return (
                    next,
                    if C::COUNTS { step_tally::<C, S, L>(tally, passes) } else { tally },
                );
            }
            seldom();
        }
        let mut next = F::step::<S>(state, x, at, params);
        if const { Self::STARTS } {
            next =
                replace::<F, S, L>(next, is_empty::<C, S, L>(tally), F::first::<S>(x, at, params));
        }
        (replace::<F, S, L>(state, passes, next), step_tally::<C, S, L>(tally, passes))
    }

    #[inline(always)]
    fn merge<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        let mut both = F::merge::<S>(a.0, b.0);
        if const { F::Fields::POSITIONS > 0 } {
            both = replace::<F, S, L>(
                replace::<F, S, L>(both, is_empty::<C, S, L>(a.1), b.0),
                is_empty::<C, S, L>(b.1),
                a.0,
            );
        }
        (both, add_tallies::<C, S, L>(a.1, b.1))
    }

    #[inline(always)]
    fn rounded_away<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        let tally = if C::COUNTS { rounding_error(a.1, b.1) } else { none::<C, S, L>() };
        (F::rounded_away::<S>(a.0, b.0), tally)
    }

    #[inline(always)]
    fn passes<S: Simd>(x: &[Vector<S, L>]) -> Mask<S, L> {
        let (passes, x) = P::split::<F, S, L>(x);
        passes & F::passes::<S>(x)
    }

    #[inline(always)]
    fn is_number<S: Simd>(x: Vector<S, L>) -> Mask<S, L> {
        F::is_number::<S>(x)
    }
}

/// The tally of no elements.
#[inline(always)]
fn none<C: Tally, S: Simd, L: Lane>() -> Vector<S, L> {
    if C::COUNTS { Vector::zero() } else { Vector::one() }
}

/// Takes in the elements that pass. A blend would compete with the comparison for AVX2's ports.
#[inline(always)]
fn step_tally<C: Tally, S: Simd, L: Lane>(tally: Vector<S, L>, passes: Mask<S, L>) -> Vector<S, L> {
    if C::COUNTS { tally + (passes.to_bits() & Vector::one()) } else { tally & !passes.to_bits() }
}

#[inline(always)]
fn add_tallies<C: Tally, S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    if C::COUNTS { a + b } else { a & b }
}

/// The lanes in which no element has passed.
#[inline(always)]
pub(super) fn is_empty<C: Tally, S: Simd, L: Lane>(tally: Vector<S, L>) -> Mask<S, L> {
    tally.same_bits(none::<C, S, L>())
}
