//! The running fold of states, and what else is done to the states of scans and windows.

use std::marker::PhantomData;

use super::running::{Lanes, Running, StateRows};
use crate::engine::kernel::state::States;
use crate::op::fold::Fold;
use crate::simd::{Kernel, Lane, Scalar, Shuffles, Signature, Simd, StateArrays, hot_loop};

/// The signature of the running fold of so many columns of states.
pub(crate) struct FoldStates;

impl Signature for FoldStates {
    type Input<'a> = (&'a StateRows<'a>, usize);
    type Output<'a> = &'a Running<'a>;
    type Result = ();
}

pub(crate) struct RunningStates<F, W>(PhantomData<(F, W)>);

impl<F: Fold<W>, W: Lane> Kernel<FoldStates> for RunningStates<F, W> {
    #[inline(always)]
    fn run<S: Shuffles>((input, width): (&StateRows<'_>, usize), running: &Running<'_>) {
        // On one line, whole vectors would be stored across the ends of cache lines. Scalar code must give their bits.
        if const { !F::MULTIPLY_ADDS && States::<F, S, W>::REGISTERS == 1 && !S::IS_FALLBACK }
            && width == 1
        {
            return Self::fold::<Scalar>(input, width, running);
        }
        Self::fold::<S>(input, width, running)
    }
}

impl<F: Fold<W>, W: Lane> RunningStates<F, W> {
    #[inline(always)]
    fn fold<S: Simd>(input: &StateRows<'_>, width: usize, running: &Running<'_>) {
        // The last vector of a row may reach into the next row, whose own first vector must then come later.
        for vector in (0..width.div_ceil(S::lanes::<W>())).rev() {
            let column = vector * S::lanes::<W>();
            let mut lanes = Lanes::<F, S, W, 1>::begin(running, column);
            let mut rows = input.walk::<F, S, W, 1>(running, column);
            let mut table = running.table.map(
                #[inline(always)]
                |it| it.walk::<F, S, W, 1>(running, column),
            );
            for _ in 0..running.rows.len() {
                let next = States::<F, S, W>::load(&rows.advance(), 0);
                lanes.states[0] =
                    if lanes.is_first { next } else { F::merge::<S>(lanes.states[0], next) };
                lanes.is_first = false;
                if let Some(table) = &mut table {
                    Lanes::<F, S, W, 1>::store(lanes.totals(), &table.advance());
                }
                if const { S::BYTES > 0 } {
                    hot_loop();
                }
            }
            lanes.end(running, column);
        }
    }

    /// Makes all the states neutral, or else the op's own identity.
    pub(crate) fn clear(states: &StateArrays<'_>, is_neutral: bool) {
        let states = &states.of(States::<F, Scalar, W>::FORM);
        let state =
            if is_neutral { Lanes::<F, Scalar, W, 1>::neutral() } else { F::identity::<Scalar>() };
        (0..states.len()).for_each(|at| States::<F, Scalar, W>::store(state, states, at));
    }

    /// Adds each total to a sum that is held in two parts. The low one keeps what the high one rounds away.
    pub(crate) fn add_exactly(
        highs: &StateArrays<'_>,
        lows: &StateArrays<'_>,
        totals: &StateArrays<'_>,
    ) {
        let load = States::<F, Scalar, W>::load;
        for at in 0..totals.len() {
            let (high, term) =
                (load(highs, at), F::merge::<Scalar>(load(lows, at), load(totals, at)));
            States::<F, Scalar, W>::store(F::merge::<Scalar>(high, term), highs, at);
            States::<F, Scalar, W>::store(F::rounded_away::<Scalar>(high, term), lows, at);
        }
    }
}
