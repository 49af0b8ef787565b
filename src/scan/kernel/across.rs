//! The running fold of elements whose rows are contiguous.

use std::marker::PhantomData;

use super::running::{Lanes, Running, STRIP_BYTES};
use super::sink::{Doubts, ElementRows, FoldElements, ResultSlots};
use crate::engine::kernel::feed::FoldStreams;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::op::Sum;
use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{
    Arithmetic, Arity, Fields, Kernel, Lane, Position, Shuffles, Simd, Vector, hot_loop, load_each,
};

/// Rows are too many streams for the hardware, so each is prefetched this many bytes ahead.
const ROW_AHEAD_BYTES: usize = 256;

/// How the elements that the fold of `E` reads enter a running state.
pub(crate) trait Intake<E: Ending> {
    type Fold: Fold<Self::Total>;
    type Total: Lane;

    fn take<S: Simd>(
        state: Option<State<Self::Fold, S, Self::Total>>,
        x: &[Vector<S, E::Lane>],
        at: Position<S, Self::Total>,
        params: &Params,
    ) -> State<Self::Fold, S, Self::Total>;
}

/// By the fold itself.
pub(crate) struct Folded;

impl<E: Ending> Intake<E> for Folded {
    type Fold = E::Fold;
    type Total = E::Total;

    #[inline(always)]
    fn take<S: Simd>(
        state: Option<State<E::Fold, S, E::Total>>,
        x: &[Vector<S, E::Lane>],
        at: Position<S, E::Total>,
        params: &Params,
    ) -> State<E::Fold, S, E::Total> {
        // A step is written for the op's lane type, and for positions that grow.
        if const { !E::PARTIALS_ARE_TOTALS } {
            let alone = <E::Fold as Fold<E::Lane>>::first::<S>(x, Position::zero(), params);
            let alone = <E::Fold as Folding>::Fields::widen::<S, E::Lane, E::Total>(alone, at);
            let Some(state) = state else { return alone };
            return <E::Fold as Fold<E::Total>>::merge::<S>(state, alone);
        }
        let x = <E::Fold as Folding>::Streams::each(
            #[inline(always)]
            |stream| Vector(S::bitcast::<E::Lane, E::Total>(x[stream].0)),
        );
        match state {
            Some(state) => <E::Fold as Fold<E::Total>>::step::<S>(state, x.as_ref(), at, params),
            None => <E::Fold as Fold<E::Total>>::first::<S>(x.as_ref(), at, params),
        }
    }
}

/// As a count of those that pass the fold's filters.
pub(crate) struct Counted;

impl<E: Ending> Intake<E> for Counted {
    type Fold = Sum;
    type Total = u64;

    #[inline(always)]
    fn take<S: Simd>(
        count: Option<Vector<S, u64>>,
        x: &[Vector<S, E::Lane>],
        _: Position<S, u64>,
        _: &Params,
    ) -> Vector<S, u64> {
        let ones =
            <E::Fold as Fold<E::Lane>>::passes::<S>(x).to_bits().bits() & Vector::splat_count(1);
        count.unwrap_or(Vector::zero())
            + Vector(S::widen::<<E::Lane as Arithmetic>::Bits, u64>(ones.0))
    }
}

/// It goes down one strip of columns at a time, with their states in registers.
pub(crate) struct Across<E, I>(PhantomData<(E, I)>);

impl<E: Ending, I: Intake<E>> Across<E, I> {
    /// How many vectors are folded side by side, so that a step need not wait for the one before.
    const fn side_by_side<S: Simd>() -> usize {
        match States::<I::Fold, S, I::Total>::REGISTERS {
            _ if S::IS_FALLBACK || I::Fold::COSTLY_MERGE => 1,
            1 if 4 * S::BYTES <= STRIP_BYTES => 4,
            1..=2 => 2,
            _ => 1,
        }
    }

    #[inline(always)]
    fn fold<S: Simd, const COUNT: usize>(input: &ElementRows<'_>, running: &Running<'_>) {
        let (width, params) = (S::lanes::<I::Total>(), &{ *input.input.params });
        let streams = FoldStreams::<E::Fold, E::Stored>::new(input.input.tiles).contiguous();
        for (column, strip) in (0..).step_by(COUNT * width).zip(streams.strips(0, COUNT * width)) {
            let mut lanes = Lanes::<I::Fold, S, I::Total, COUNT>::begin(running, column);
            let mut table = running.table.map(
                #[inline(always)]
                |it| it.walk::<I::Fold, S, I::Total, COUNT>(running, column),
            );
            let (mut row, step) = running.order();
            for _ in 0..running.rows.len() {
                let (strip, ahead) =
                    (strip.some_rows(row, 1, 1), ROW_AHEAD_BYTES / size_of::<E::Stored>());
                strip.prefetch(ahead as isize, COUNT * width);
                // Only a fold that needs `first` pays for the test.
                let is_first =
                    const { I::Fold::NEEDS_FIRST || !E::PARTIALS_ARE_TOTALS } && lanes.is_first;
                for (index, state) in lanes.states.iter_mut().enumerate() {
                    let x = load_each!(strip, false, |lines| S::load(
                        &lines.line(0, 0)[index * width..],
                        width
                    ));
                    let at = Self::positions::<S>(input, row, column + index * width);
                    *state = I::take::<S>((!is_first).then_some(*state), x.as_ref(), at, params);
                }
                if let Some(table) = &mut table {
                    Lanes::<I::Fold, S, I::Total, COUNT>::store(lanes.totals(), &table.advance());
                }
                (row, lanes.is_first) = (row.wrapping_add(step), false);
                hot_loop();
            }
            lanes.end(running, column);
        }
    }

    #[inline(always)]
    fn positions<S: Simd>(
        input: &ElementRows<'_>,
        row: usize,
        column: usize,
    ) -> Position<S, I::Total> {
        if const { <I::Fold as Folding>::Fields::POSITIONS == 0 } {
            return Position::zero();
        }
        let at = Vector::<S, u64>::load(&input.positions[column..])
            + Vector::splat((row as u64).wrapping_mul(input.position_step));
        Position::zero().plus(at.reinterpret())
    }
}

impl<E: Ending, I: Intake<E>> Kernel<FoldElements> for Across<E, I> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (input, running): (&ElementRows<'_>, &Running<'_>),
        _: Option<ResultSlots<'_>>,
    ) -> Doubts {
        if const { Self::side_by_side::<S>() == 4 } {
            Self::fold::<S, 4>(input, running);
        } else if const { Self::side_by_side::<S>() == 2 } {
            Self::fold::<S, 2>(input, running);
        } else {
            Self::fold::<S, 1>(input, running);
        }
        Doubts::default()
    }
}
