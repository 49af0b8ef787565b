//! The shortest rows of a shifted fold, whose merge takes as long as seven steps. They are transposed, so that each
//! lane has a row of its own, takes its elements in turn, and merges with no other.

use std::marker::PhantomData;

use super::feed::{Elements, FoldStreams};
use super::order::PASS_ROUNDS;
use super::state::States;
use crate::array::Stored;
use crate::op::fold::{Fold, State, replace};
use crate::op::params::Params;
use crate::simd::{
    Arity, GRANULE_BYTES, Lane, Mask, Position, Scalar, Shuffles, Vector, hot_loop, load_each,
};

/// The longest row that is taken in turn. It is one pass, so it is as accurate as any other.
pub(crate) const IN_TURN: usize = PASS_ROUNDS;

/// A shifted fold has lanes of floats, of which a granule holds up to this many.
const MAX_SIDE: usize = 4;

pub(crate) struct InTurn<S, F, T, L>(PhantomData<(S, F, T, L)>);

impl<S: Shuffles, F: Fold<L>, T: Stored, L: Lane> InTurn<S, F, T, L> {
    /// Each granule of this many registers is transposed as a square.
    const SIDE: usize = GRANULE_BYTES / L::SIZE;

    /// A state with a lane for each row, of its first `len` elements. `load(start, index)` gives register number `index`,
    /// whose granules each have a chunk of a row. No chunk ends past `len`, unless it is the first.
    ///
    /// If the rows differ in length, `has(at)` selects those that have an element there.
    #[inline(always)]
    pub(crate) fn fold(
        len: usize,
        params: &Params,
        load: impl Fn(usize, usize) -> Elements<F, S, L>,
        has: impl Fn(usize) -> Option<Mask<S, L>>,
    ) -> State<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                let square = Self::square(&load, 0);
                let mut state = F::first::<S>(square[0].as_ref(), Position::zero(), params);
                if let Some(mask) = has(0) {
                    state = replace::<F, S, L>(F::identity::<S>(), mask, state);
                }
                for (at, &elements) in square[..Self::SIDE].iter().enumerate().skip(1) {
                    if at >= len {
                        return state;
                    }
                    state = Self::step(state, elements, has(at), params);
                }
                let mut done = Self::SIDE;
                while done < len {
                    // The last chunk overlaps the one before, so nothing past a row is read.
                    let start = done.min(len - Self::SIDE);
                    let (square, skipped) = (Self::square(&load, start), done - start);
                    for (index, &elements) in square[..Self::SIDE].iter().enumerate() {
                        if index >= skipped || index + 1 == Self::SIDE {
                            state = Self::step(state, elements, has(start + index), params);
                        }
                    }
                    done += Self::SIDE;
                    hot_loop();
                }
                state
            },
        )
    }

    #[inline(always)]
    fn step(
        state: State<F, S, L>,
        elements: Elements<F, S, L>,
        mask: Option<Mask<S, L>>,
        params: &Params,
    ) -> State<F, S, L> {
        let next = F::step::<S>(state, elements.as_ref(), Position::zero(), params);
        match mask {
            Some(mask) => replace::<F, S, L>(state, mask, next),
            None => next,
        }
    }

    /// For each element of the chunks from `start` on, a register that has it for every row.
    #[inline(always)]
    fn square(
        load: &impl Fn(usize, usize) -> Elements<F, S, L>,
        start: usize,
    ) -> [Elements<F, S, L>; MAX_SIDE] {
        let mut square = [load(start, 0); MAX_SIDE];
        for (index, register) in square[..Self::SIDE].iter_mut().enumerate().skip(1) {
            *register = load(start, index);
        }
        for _ in 0..Self::SIDE.ilog2() {
            let old = square;
            for (index, register) in square[..Self::SIDE].iter_mut().enumerate() {
                let (pair, odd) = (index % (Self::SIDE / 2), index >= Self::SIDE / 2);
                let (a, b) = (old[2 * pair].as_ref(), old[2 * pair + 1].as_ref());
                *register = F::Streams::each(
                    #[inline(always)]
                    |stream| Vector::unzip(a[stream], b[stream], odd),
                );
            }
        }
        square
    }

    /// The same bits for one row, which is not empty.
    #[inline(always)]
    pub(crate) fn fold_lone(row: FoldStreams<'_, F, T>, params: &Params) -> State<F, Scalar, L> {
        let mut state = F::first::<S>(Self::element(&row, 0).as_ref(), Position::zero(), params);
        for at in 1..row.columns() {
            state = F::step::<S>(state, Self::element(&row, at).as_ref(), Position::zero(), params);
        }
        States::<F, S, L>::first_lane(state)
    }

    #[inline(always)]
    fn element(row: &FoldStreams<'_, F, T>, at: usize) -> Elements<F, S, L> {
        load_each!(row, false, |lines| S::load(&lines.line(0, 0)[at..], 1))
    }
}
