//! Scatters wide rows, with a column in each lane.

use super::scatter::{Partial, Partials, Scatter, Task, Totals};
use crate::array::Stored;
use crate::engine::kernel::feed::{Elements, FoldStreams};
use crate::engine::kernel::kernel_output::Ending;
use crate::groups::slots::{Passes, SlotTotals};
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{
    AHEAD_BYTES, Kernel, Position, Scalar, Shuffles, Signature, Simd, StateArrays, barrier,
    hot_loop, load_each, seldom,
};

/// The vectors of a row that are taken in together, if their steps are light.
const STRIP: usize = 4;

/// The signature of the kernel for wide rows.
pub(crate) struct ScatterRows;

impl Signature for ScatterRows {
    type Input<'a> = Task<'a>;
    type Output<'a> = (&'a Passes<'a>, &'a SlotTotals<'a>);
    type Result = ();
}

impl<E: Ending> Scatter<E> {
    #[inline(always)]
    fn flush_wide<S: Simd>(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
        S::call(
            #[inline(always)]
            move || Self::flush::<S>(passes, totals, slot),
        )
    }

    /// Gives the identity to the totals of a slot that has had no row.
    #[inline(always)]
    fn leave_empty(totals: &SlotTotals<'_>, slot: usize, width: usize) {
        let target = totals.states.of(Totals::<E>::FORM).window(slot * width, width);
        for column in 0..width {
            Totals::<E>::store(<E::Fold as Fold<E::Total>>::identity::<Scalar>(), &target, column);
            barrier();
        }
    }
}

/// A row whose slot is not in the table is skipped. Columns past a slot's own go to its padding.
impl<E: Ending> Kernel<ScatterRows> for Scatter<E> {
    #[inline(always)]
    fn run<S: Shuffles>(task: Task<'_>, (passes, totals): (&Passes<'_>, &SlotTotals<'_>)) {
        let Task::Scatter { operands, slots, first_position, .. } = task else {
            for slot in (0..passes.steps.len()).filter(|_| matches!(task, Task::Close)) {
                match passes.steps[slot].get() {
                    0 => Self::leave_empty(totals, slot, totals.width),
                    _ => Self::flush_wide::<S>(passes, totals, slot),
                }
            }
            return;
        };
        let lines = FoldStreams::<E::Fold, E::Stored>::new(operands.tiles).contiguous().item(0);
        let lanes = S::lanes::<E::Lane>();
        let width = lines.columns().min(totals.width.next_multiple_of(lanes));
        let rows =
            Rows::<E> { lines, slots, first_position, params: operands.params, passes, totals };
        // The test of what is left of a row takes longer than a light step.
        if const { Row::<E, S, false>::IS_LIGHT } {
            if width == lanes {
                return rows.scatter::<S>(lanes);
            }
            if width % (STRIP * lanes) == 0 && width > 0 {
                return rows.scatter::<S>(width / (STRIP * lanes) * (STRIP * lanes));
            }
        }
        rows.scatter::<S>(width);
    }
}

/// Wide rows, and the tables that they go to.
struct Rows<'a, E: Ending> {
    lines: FoldStreams<'a, E::Fold, E::Stored>,
    slots: &'a [u64],
    first_position: usize,
    params: &'a Params,
    passes: &'a Passes<'a>,
    totals: &'a SlotTotals<'a>,
}

impl<E: Ending> Rows<'_, E> {
    /// Takes in so many columns of each.
    #[inline(always)]
    fn scatter<S: Shuffles>(&self, width: usize) {
        let Self { slots, passes, .. } = *self;
        let (lines, params) = (self.lines.window(0, width), &{ *self.params });
        let (partials, all_steps, pitch) =
            (passes.partials.of(Partials::<E, S>::FORM), passes.steps, passes.pitch);
        let padded = width.next_multiple_of(S::lanes::<E::Lane>());
        let ahead = lines
            .row_stride()
            .wrapping_mul(AHEAD_BYTES.div_ceil(self.totals.width * E::Stored::SIZE) as isize);
        for (row, (&slot, line)) in slots.iter().zip(lines.each_row(0, slots.len())).enumerate() {
            let (slot, position) = (slot as usize, self.first_position + row);
            let Some(steps) = all_steps.get(slot) else { continue };
            if Scatter::<E>::begins_pass(passes, slot, steps.get(), position) {
                seldom();
                self.begin_pass::<S>(row, ahead);
                continue;
            }
            steps.set(steps.get() + 1);
            let at = Scatter::<E>::locate(passes, slot, position, false);
            Row::<E, S, false> { line, at, params, ahead }
                .fold(partials.window(slot * pitch, padded));
        }
    }

    #[inline(always)]
    fn begin_pass<S: Shuffles>(&self, row: usize, ahead: isize) {
        S::call(
            #[inline(always)]
            move || {
                let Self { passes, totals, params, .. } = *self;
                let slot = self.slots[row] as usize;
                if passes.steps[slot].get() > 0 {
                    Scatter::<E>::flush_wide::<S>(passes, totals, slot);
                }
                passes.steps[slot].set(1);
                let width =
                    self.lines.columns().min(totals.width.next_multiple_of(S::lanes::<E::Lane>()));
                let line = self.lines.some_rows(row, 1, 1).window(0, width);
                let at = Scatter::<E>::locate(passes, slot, self.first_position + row, true);
                let partials = passes.partials.of(Partials::<E, S>::FORM).skip(slot * passes.pitch);
                Row::<E, S, true> { line, at, params, ahead }.fold(partials);
            },
        )
    }
}

/// A wide row, which may be the `FIRST` of a pass.
struct Row<'a, 'p, E: Ending, S: Simd, const FIRST: bool> {
    line: FoldStreams<'a, E::Fold, E::Stored>,
    at: Position<S, E::Lane>,
    params: &'p Params,
    /// How many elements ahead to prefetch.
    ahead: isize,
}

impl<E: Ending, S: Shuffles, const FIRST: bool> Row<'_, '_, E, S, FIRST> {
    const LANES: usize = S::BYTES / E::Lane::SIZE;
    const IS_LIGHT: bool = !S::IS_FALLBACK && Scatter::<E>::IS_LIGHT;

    #[inline(always)]
    fn fold(&self, mut partials: StateArrays<'_>) {
        let mut column = 0;
        if const { !FIRST && Self::IS_LIGHT } {
            column = self.fold_strips::<STRIP>(column, &mut partials);
        }
        column = self.fold_strips::<1>(column, &mut partials);
        if column < self.line.columns() {
            self.line.prefetch(self.ahead.wrapping_add(column as isize), 1);
            let (held, left) = (Partials::<E, S>::load(&partials, 0), self.line.columns() - column);
            let x =
                load_each!(self.line, false, |lines| S::load_partial(&lines.line(0, 0)[column..]));
            Partials::<E, S>::store(
                Scatter::<E>::leading::<S>(left, self.step(held, x), held),
                &partials,
                0,
            );
        }
    }

    /// Takes in whole strips of `COUNT` vectors from `column` on, and returns the column after them.
    #[inline(always)]
    fn fold_strips<const COUNT: usize>(
        &self,
        mut column: usize,
        partials: &mut StateArrays<'_>,
    ) -> usize {
        for strip in self.line.strips(column, COUNT * Self::LANES) {
            strip.prefetch(self.ahead, COUNT * Self::LANES);
            let partials = partials.take(COUNT * Self::LANES);
            let mut states = [<E::Fold as Fold<E::Lane>>::identity::<S>(); COUNT];
            for (index, state) in states.iter_mut().enumerate() {
                let at = index * Self::LANES;
                let x =
                    load_each!(strip, false, |lines| S::load(&lines.line(0, 0)[at..], Self::LANES));
                *state = self.step(Partials::<E, S>::load(&partials, at), x);
            }
            for (index, state) in states.into_iter().enumerate() {
                Partials::<E, S>::store(state, &partials, index * Self::LANES);
            }
            column += COUNT * Self::LANES;
            if const { FIRST } { barrier() } else { hot_loop() }
        }
        column
    }

    #[inline(always)]
    fn step(&self, held: Partial<E, S>, x: Elements<E::Fold, S, E::Lane>) -> Partial<E, S> {
        S::frame(
            #[inline(always)]
            move || {
                if const { FIRST } {
                    E::Fold::first::<S>(x.as_ref(), self.at, self.params)
                } else {
                    E::Fold::step::<S>(held, x.as_ref(), self.at, self.params)
                }
            },
        )
    }
}
