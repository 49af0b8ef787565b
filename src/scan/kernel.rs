//! The running fold: takes in rows in turn, with a column in each lane, and can store the state after each row.
//!
//! States are in the op's type for totals, since any of them may be finished.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use crate::engine::kernel::feed::FoldStreams;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::op::Sum;
use crate::op::fold::{Fold, Folding, State, replace};
use crate::op::params::Params;
use crate::simd::{
    Arithmetic, Arity, Fields, Kernel, Lane, Mask, Position, Scalar, Shuffles, Signature, Simd,
    StateArrays, Vector, hot_loop, load_each,
};

/// The kernels read and write whole strips of columns, of up to this many bytes in each array.
pub(super) const STRIP_BYTES: usize = 128;

/// A row of states for each row of the input.
#[derive(Clone, Copy)]
pub(crate) struct StateRows<'a> {
    states: StateArrays<'a>,
    /// Where row 0 starts, or would start.
    first: usize,
    pitch: usize,
}

impl<'a> StateRows<'a> {
    pub(super) fn new(states: StateArrays<'a>, pitch: usize) -> Self {
        Self { states, first: 0, pitch }
    }

    /// The same states for every row.
    pub(super) fn repeated(states: StateArrays<'a>) -> Self {
        Self::new(states, 0)
    }

    /// The same rows, of which number `from` now has the number `to`.
    pub(super) fn renumbered(self, from: usize, to: usize) -> Self {
        Self { first: self.start(from.wrapping_sub(to)), ..self }
    }

    /// Each `count` rows as one.
    pub(super) fn joined(self, count: usize) -> Self {
        Self { pitch: self.pitch * count, ..self }
    }

    /// The first `count` rows, last first.
    pub(super) fn reversed(self, count: usize) -> Self {
        Self { first: self.start(count - 1), pitch: self.pitch.wrapping_neg(), ..self }
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.first.wrapping_add(row.wrapping_mul(self.pitch))
    }

    #[inline(always)]
    fn strip<F: Fold<W>, S: Simd, W: Lane>(
        &self,
        row: usize,
        columns: &Range<usize>,
    ) -> StateArrays<'a> {
        self.states
            .of(States::<F, S, W>::FORM)
            .window(self.start(row) + columns.start, columns.len())
    }
}

/// What one call of the running fold does.
#[derive(Default)]
pub(crate) struct Running<'a> {
    pub(super) rows: Range<usize>,
    pub(super) backwards: bool,
    /// The states to carry on from. None may be neutral.
    pub(super) start: Option<StateArrays<'a>>,
    /// Gets the state after each row, merged with each of `others` in turn. Those may be neutral.
    pub(super) table: Option<StateRows<'a>>,
    pub(super) others: &'a [StateRows<'a>],
    /// Gets the states after the last row.
    pub(super) end: Option<StateArrays<'a>>,
}

/// Rows of elements. For an op with positions, each column has that of its row 0, and a row adds `position_step`.
pub(crate) struct ElementRows<'a> {
    pub(super) input: KernelInput<'a>,
    pub(super) positions: &'a [u64],
    pub(super) position_step: u64,
}

/// The signatures of the running fold of elements, and of so many columns of states.
pub(crate) struct FoldElements;
pub(crate) struct FoldStates;

impl Signature for FoldElements {
    type Input<'a> = &'a ElementRows<'a>;
    type Output<'a> = &'a Running<'a>;
    type Result = ();
}

impl Signature for FoldStates {
    type Input<'a> = (&'a StateRows<'a>, usize);
    type Output<'a> = &'a Running<'a>;
    type Result = ();
}

/// The running fold of states `F` in lanes of `W`, and what else is done to those states.
pub(super) struct RunningFold<F, W>(PhantomData<(F, W)>);

impl<F: Fold<W>, W: Lane> RunningFold<F, W> {
    /// The *neutral* state, which stands for no elements. An identity alone would win a tie by its position.
    #[inline(always)]
    fn neutral<S: Simd>() -> State<F, S, W> {
        F::Fields::map_positions::<S, W>(
            F::identity::<S>(),
            #[inline(always)]
            |_| Position::splat(usize::MAX),
        )
    }

    #[inline(always)]
    fn is_neutral<S: Simd>(state: State<F, S, W>) -> Mask<S, W> {
        let found = &Cell::new(Position::zero());
        F::Fields::map_positions::<S, W>(
            state,
            #[inline(always)]
            |at| found.replace(at),
        );
        !found.get().lt(Position::splat(usize::MAX))
    }

    /// Either state may be neutral.
    #[inline(always)]
    fn merge<S: Simd>(a: State<F, S, W>, b: State<F, S, W>) -> State<F, S, W> {
        let both = F::merge::<S>(a, b);
        if const { F::Fields::POSITIONS == 0 } {
            return both;
        }
        let both = replace::<F, S, W>(both, Self::is_neutral::<S>(a), b);
        replace::<F, S, W>(both, Self::is_neutral::<S>(b), a)
    }

    /// Folds `COUNT` vectors of columns. `take` takes a row into their states, and is told whether it is the first.
    #[inline(always)]
    fn fold_strip<S: Simd, const COUNT: usize>(
        running: &Running<'_>,
        column: usize,
        take: impl Fn(&mut [State<F, S, W>; COUNT], usize, bool),
    ) {
        let Running { ref rows, backwards, start, table, others, end } = *running;
        let (lanes, mut states) = (S::lanes::<W>(), [F::identity::<S>(); COUNT]);
        let (columns, form) = (&(column..column + COUNT * lanes), States::<F, S, W>::FORM);
        if let Some(start) = start {
            let start = &start.of(form).window(column, COUNT * lanes);
            for (index, state) in states.iter_mut().enumerate() {
                *state = States::<F, S, W>::load(start, index * lanes);
            }
        }
        let (mut row, step) = if backwards { (rows.end - 1, usize::MAX) } else { (rows.start, 1) };
        for taken in 0..rows.len() {
            take(&mut states, row, taken == 0 && start.is_none());
            if let Some(table) = table {
                let mut merged = states;
                for other in others {
                    let other = &other.strip::<F, S, W>(row, columns);
                    for (index, state) in merged.iter_mut().enumerate() {
                        *state =
                            Self::merge::<S>(States::<F, S, W>::load(other, index * lanes), *state);
                    }
                }
                Self::store::<S, COUNT>(merged, &table.strip::<F, S, W>(row, columns));
            }
            row = row.wrapping_add(step);
            hot_loop();
        }
        if let Some(end) = end {
            Self::store::<S, COUNT>(states, &end.of(form).window(column, COUNT * lanes));
        }
    }

    #[inline(always)]
    fn store<S: Simd, const COUNT: usize>(
        states: [State<F, S, W>; COUNT],
        target: &StateArrays<'_>,
    ) {
        for (index, state) in states.into_iter().enumerate() {
            States::<F, S, W>::store(state, target, index * S::lanes::<W>());
        }
    }

    /// Makes all the states neutral, or else the op's own identity.
    pub(super) fn clear(states: &StateArrays<'_>, is_neutral: bool) {
        let states = &states.of(States::<F, Scalar, W>::FORM);
        let state = if is_neutral { Self::neutral::<Scalar>() } else { F::identity::<Scalar>() };
        (0..states.len()).for_each(|at| States::<F, Scalar, W>::store(state, states, at));
    }

    /// Adds each total to a sum that is held in two parts. The low one keeps what the high one rounds away.
    pub(super) fn add_exactly(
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

impl<F: Fold<W>, W: Lane> Kernel<FoldStates> for RunningFold<F, W> {
    #[inline(always)]
    fn run<S: Shuffles>((input, width): (&StateRows<'_>, usize), running: &Running<'_>) {
        let lanes = S::lanes::<W>();
        // The last vector of a row may reach into the next row, whose own first vector must then come later.
        for column in (0..width.div_ceil(lanes)).rev().map(|vector| vector * lanes) {
            Self::fold_strip::<S, 1>(
                running,
                column,
                #[inline(always)]
                |[state], row, is_first| {
                    let next = States::<F, S, W>::load(
                        &input.strip::<F, S, W>(row, &(column..column + lanes)),
                        0,
                    );
                    *state = if is_first { next } else { F::merge::<S>(*state, next) };
                },
            );
        }
    }
}

/// How the elements that the fold of `E` reads enter a running state.
pub(super) trait Intake<E: Ending> {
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
pub(super) struct Folded;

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
pub(super) struct Counted;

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

/// The running fold of elements.
pub(super) struct RunningElements<E, I>(PhantomData<(E, I)>);

impl<E: Ending, I: Intake<E>> RunningElements<E, I> {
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
        let (lanes, params) = (S::lanes::<I::Total>(), &{ *input.input.params });
        let streams = FoldStreams::<E::Fold, E::Stored>::new(input.input.tiles).contiguous();
        for (column, strip) in (0..).step_by(COUNT * lanes).zip(streams.strips(0, COUNT * lanes)) {
            RunningFold::<I::Fold, I::Total>::fold_strip::<S, COUNT>(
                running,
                column,
                #[inline(always)]
                |states, row, is_first| {
                    // Only a fold that needs `first` pays for the test.
                    let is_first =
                        const { I::Fold::NEEDS_FIRST || !E::PARTIALS_ARE_TOTALS } && is_first;
                    for (index, state) in states.iter_mut().enumerate() {
                        let x = load_each!(strip, false, |lines| S::load(
                            &lines.line(0, row)[index * lanes..],
                            lanes
                        ));
                        let at = Self::positions::<S>(input, row, column + index * lanes);
                        *state =
                            I::take::<S>((!is_first).then_some(*state), x.as_ref(), at, params);
                    }
                },
            );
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

impl<E: Ending, I: Intake<E>> Kernel<FoldElements> for RunningElements<E, I> {
    #[inline(always)]
    fn run<S: Shuffles>(input: &ElementRows<'_>, running: &Running<'_>) {
        if const { Self::side_by_side::<S>() == 4 } {
            Self::fold::<S, 4>(input, running)
        } else if const { Self::side_by_side::<S>() == 2 } {
            Self::fold::<S, 2>(input, running)
        } else {
            Self::fold::<S, 1>(input, running)
        }
    }
}
