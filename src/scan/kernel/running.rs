//! What one call of the running fold does, and the states that it keeps in registers.

use std::cell::Cell;
use std::ops::Range;

use crate::engine::kernel::state::States;
use crate::op::fold::{Fold, State, replace};
use crate::simd::{Fields, Lane, Mask, Position, Simd, StateArrays, StateWalk, Vector};

/// The kernels read and write whole strips of columns, of up to this many bytes in each array.
pub(crate) const STRIP_BYTES: usize = 128;

/// A row of states for each row of the input.
#[derive(Clone, Copy)]
pub(crate) struct StateRows<'a> {
    states: StateArrays<'a>,
    /// Where row 0 starts, or would start, and the step to the next. Both wrap.
    first: usize,
    pitch: usize,
}

impl<'a> StateRows<'a> {
    pub(crate) fn new(states: StateArrays<'a>, pitch: usize) -> Self {
        Self { states, first: 0, pitch }
    }

    /// The same rows, of which number `from` now has the number `to`.
    pub(crate) fn renumbered(self, from: usize, to: usize) -> Self {
        Self { first: self.start(from.wrapping_sub(to)), ..self }
    }

    /// Each `count` rows as one.
    pub(crate) fn joined(self, count: usize) -> Self {
        Self { pitch: self.pitch * count, ..self }
    }

    /// The first `count` rows, last first.
    pub(crate) fn reversed(self, count: usize) -> Self {
        Self { first: self.start(count - 1), pitch: self.pitch.wrapping_neg(), ..self }
    }

    /// The states from the start of one row on.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> StateArrays<'a> {
        self.states.skip(self.start(row))
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        self.first.wrapping_add(row.wrapping_mul(self.pitch))
    }

    /// For a table that has a row for each column, the first `len` states of `count` of those, from `column` on.
    #[inline(always)]
    pub(super) fn walk_columns<F: Fold<W>, S: Simd, W: Lane>(
        &self,
        column: usize,
        count: usize,
        len: usize,
    ) -> StateWalk<'a> {
        self.states.of(States::<F, S, W>::FORM).walk(
            self.start(column),
            self.pitch as isize,
            count,
            len,
        )
    }

    /// `COUNT` vectors from `column` on, in each row that `running` takes, in its order.
    #[inline(always)]
    pub(super) fn walk<F: Fold<W>, S: Simd, W: Lane, const COUNT: usize>(
        &self,
        running: &Running<'_>,
        column: usize,
    ) -> StateWalk<'a> {
        let (row, step) = running.order();
        let (first, pitch) = (self.start(row) + column, self.pitch.wrapping_mul(step) as isize);
        self.states.of(States::<F, S, W>::FORM).walk(
            first,
            pitch,
            running.rows.len(),
            COUNT * S::lanes::<W>(),
        )
    }
}

/// What one call does. The *total* of a row is the running state after it, merged with any `base`, then with any
/// `carry` or `others`. Those may be neutral.
#[derive(Default)]
pub(crate) struct Running<'a> {
    /// There is at least one.
    pub(crate) rows: Range<usize>,
    pub(crate) backwards: bool,
    /// The states to carry on from. None may be neutral.
    pub(crate) start: Option<StateArrays<'a>>,
    pub(crate) base: Option<StateArrays<'a>>,
    /// Only a sum of floats has these: the low part, and then the high. If they have one state, it stands for all columns.
    pub(crate) carry: Option<[StateArrays<'a>; 2]>,
    pub(crate) others: Option<StateRows<'a>>,
    /// Gets the total of each row, unless the kernel finishes those.
    pub(crate) table: Option<StateRows<'a>>,
    /// Gets the running states after the last row.
    pub(crate) end: Option<StateArrays<'a>>,
}

impl Running<'_> {
    /// Whether it only puts its running states in a table.
    pub(crate) fn is_only_running(&self) -> bool {
        matches!(
            self,
            Self { base: None, carry: None, others: None, table: Some(_), end: None, .. }
        )
    }

    /// The first row to take, and the step to the next, which wraps.
    #[inline(always)]
    pub(super) fn order(&self) -> (usize, usize) {
        if self.backwards { (self.rows.end - 1, usize::MAX) } else { (self.rows.start, 1) }
    }
}

/// The running states of `COUNT` vectors of columns, and what makes totals of them.
pub(super) struct Lanes<'a, F: Fold<W>, S: Simd, W: Lane, const COUNT: usize> {
    pub(super) states: [State<F, S, W>; COUNT],
    /// Whether the states are yet to have an element.
    pub(super) is_first: bool,
    base: Option<[State<F, S, W>; COUNT]>,
    carry: Option<[[State<F, S, W>; COUNT]; 2]>,
    others: Option<StateWalk<'a>>,
}

impl<'a, F: Fold<W>, S: Simd, W: Lane, const COUNT: usize> Lanes<'a, F, S, W, COUNT> {
    #[inline(always)]
    pub(super) fn begin(running: &Running<'a>, column: usize) -> Self {
        let (states, is_first) = ([F::identity::<S>(); COUNT], running.start.is_none());
        let mut lanes = Self { states, is_first, base: None, carry: None, others: None };
        if let Some(start) = running.start {
            lanes.states = Self::load(&Self::strip(start, column));
        }
        if let Some(base) = running.base {
            lanes.base = Some(Self::load(&Self::strip(base, column)));
        }
        if const { F::ADDS && W::FLOAT }
            && let Some([low, high]) = running.carry
        {
            lanes.carry = Some([Self::load_part(low, column), Self::load_part(high, column)]);
        }
        if let Some(others) = running.others {
            lanes.others = Some(others.walk::<F, S, W, COUNT>(running, column));
        }
        lanes
    }

    /// The totals of the next row, which has been taken in.
    #[inline(always)]
    pub(super) fn totals(&mut self) -> [State<F, S, W>; COUNT] {
        let mut totals = self.states;
        if let Some(base) = self.base {
            totals = Self::merge(base, totals);
        }
        if const { F::ADDS && W::FLOAT }
            && let Some([low, high]) = self.carry
        {
            totals = Self::merge(high, Self::merge(low, totals));
        }
        if let Some(others) = &mut self.others {
            totals = Self::merge(Self::load(&others.advance()), totals);
        }
        totals
    }

    #[inline(always)]
    pub(super) fn end(&self, running: &Running<'_>, column: usize) {
        if let Some(end) = running.end {
            Self::store(self.states, &Self::strip(end, column));
        }
    }

    #[inline(always)]
    fn strip(states: StateArrays<'_>, column: usize) -> StateArrays<'_> {
        states.of(States::<F, S, W>::FORM).window(column, COUNT * S::lanes::<W>())
    }

    #[inline(always)]
    fn load_part(part: StateArrays<'_>, column: usize) -> [State<F, S, W>; COUNT] {
        // Without this, the compiler tests the size of a missing carry's numbers, and valgrind reports that branch.
        let part = part.of(States::<F, S, W>::FORM);
        if part.len() > 1 {
            return Self::load(&Self::strip(part, column));
        }
        let state = States::<F, S, W>::build(
            #[inline(always)]
            |array| Vector::splat(part.read(array, 0)),
        );
        [state; COUNT]
    }

    #[inline(always)]
    pub(super) fn load(source: &StateArrays<'_>) -> [State<F, S, W>; COUNT] {
        let mut states = [F::identity::<S>(); COUNT];
        for (index, state) in states.iter_mut().enumerate() {
            *state = States::<F, S, W>::load(source, index * S::lanes::<W>());
        }
        states
    }

    #[inline(always)]
    pub(super) fn store(states: [State<F, S, W>; COUNT], target: &StateArrays<'_>) {
        for (index, &state) in states.iter().enumerate() {
            States::<F, S, W>::store(state, target, index * S::lanes::<W>());
        }
    }

    /// Any of the states may be neutral.
    #[inline(always)]
    fn merge(
        others: [State<F, S, W>; COUNT],
        mut states: [State<F, S, W>; COUNT],
    ) -> [State<F, S, W>; COUNT] {
        for (index, state) in states.iter_mut().enumerate() {
            let (a, b) = (others[index], *state);
            *state = F::merge::<S>(a, b);
            if const { F::Fields::POSITIONS > 0 } {
                *state = replace::<F, S, W>(*state, Self::is_neutral(a), b);
                *state = replace::<F, S, W>(*state, Self::is_neutral(b), a);
            }
        }
        states
    }

    /// The *neutral* state, which stands for no elements. An identity alone could win a tie by its position.
    #[inline(always)]
    pub(super) fn neutral() -> State<F, S, W> {
        F::Fields::map_positions::<S, W>(
            F::identity::<S>(),
            #[inline(always)]
            |_| Position::splat(usize::MAX),
        )
    }

    #[inline(always)]
    fn is_neutral(state: State<F, S, W>) -> Mask<S, W> {
        let found = &Cell::new(Position::zero());
        F::Fields::map_positions::<S, W>(
            state,
            #[inline(always)]
            |at| found.replace(at),
        );
        !found.get().lt(Position::splat(usize::MAX))
    }
}
