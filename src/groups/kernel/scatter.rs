//! Takes each row into the slot that its label names. [`slots`](crate::groups::slots) describes the tables.
//!
//! A row of one element is taken in scalar code, since two lanes might name one slot. A wider row has a column in
//! each lane.

use std::marker::PhantomData;

use crate::array::Stored;
use crate::engine::kernel::feed::{Elements, FoldStreams};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::order::{group_pass, group_span};
use crate::engine::kernel::state::States;
use crate::groups::slots::{Passes, SlotTotals};
use crate::op::fold::{Fold, Folding, State, replace};
use crate::op::params::Params;
use crate::simd::{
    AHEAD_BYTES, Arithmetic, Fields, Kernel, Mask, Position, Scalar, Shuffles, Signature, Simd,
    StateArrays, Vector, barrier, hot_loop, load_each, seldom,
};

/// The vectors of a row that are taken in together, if their states are small.
const STRIP: usize = 4;

/// What a kernel is to do with a table.
#[derive(Clone, Copy)]
pub(crate) enum Task<'a> {
    /// Readies a table that is new or closed, and whose counts are 0.
    Open,
    /// Takes in a row of the tiles' one item for each of `slots`. Rows of one element come as one line, and
    /// it stops at one whose slot is not below `limit`.
    Scatter { operands: &'a KernelInput<'a>, slots: &'a [u64], limit: usize, first_position: usize },
    /// May flush every slot of rows of one element. That is quicker than a branch, which is seldom foreseen, for each.
    Sweep,
    /// Flushes every slot.
    Close,
}

/// The signature of the kernel for wide rows. That for narrow ones also returns whether it took in every row.
pub(crate) struct ScatterRows;

impl Signature for ScatterRows {
    type Input<'a> = Task<'a>;
    type Output<'a> = (&'a Passes<'a>, &'a SlotTotals<'a>);
    type Result = ();
}

pub(crate) struct Scatter<E>(PhantomData<E>);

type Partial<E, S> = State<<E as Ending>::Fold, S, <E as Ending>::Lane>;
type Partials<E, S> = States<<E as Ending>::Fold, S, <E as Ending>::Lane>;
type Totals<E> = States<<E as Ending>::Fold, Scalar, <E as Ending>::Total>;

impl<E: Ending> Scatter<E> {
    const HAS_POSITIONS: bool = <E::Fold as Folding>::Fields::POSITIONS > 0;
    const PASS: u8 = group_pass(<E::Fold as Fold<E::Lane>>::ROUNDS, E::Fold::SHIFTED) as u8;
    pub(crate) const SPAN: usize = group_span(E::Fold::SHIFTED);

    /// Whether the identity will not do in place of a partial that has no element yet.
    const STARTS: bool = E::Fold::NEEDS_FIRST || Self::HAS_POSITIONS;

    /// A partial counts positions from its first row, and its lanes hold only this many.
    const POSITIONS: usize = if E::Lane::SIZE <= 2 { 1 << 15 } else { 1 << 31 };

    /// Whether the row at `position` cannot join the `steps` that a slot's partials have.
    #[inline(always)]
    fn begins_pass(passes: &Passes<'_>, slot: usize, steps: u8, position: usize) -> bool {
        steps.is_multiple_of(Self::PASS)
            || Self::HAS_POSITIONS && position - passes.starts[slot].get() >= Self::POSITIONS
    }

    /// Where the row at `position` is in a slot's partials.
    #[inline(always)]
    fn locate<S: Simd>(
        passes: &Passes<'_>,
        slot: usize,
        position: usize,
        is_first: bool,
    ) -> Position<S, E::Lane> {
        if const { !Self::HAS_POSITIONS } {
            return Position::zero();
        }
        if is_first {
            passes.starts[slot].set(position);
        }
        Position::splat(position - passes.starts[slot].get())
    }

    /// Moves a slot's partials, which have some rows, into its totals.
    #[inline(always)]
    fn flush<S: Simd>(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
        let (steps, held) = (usize::from(passes.steps[slot].replace(0)), totals.counts[slot].get());
        let is_spilled = held > 0 && (held - 1) / Self::SPAN != (held + steps - 1) / Self::SPAN;
        if is_spilled {
            passes.spill(totals, slot);
        }
        totals.counts[slot].set(held + steps);
        let (is_first, (width, pitch)) = (
            held == 0 || is_spilled,
            if const { S::BYTES == 0 } { (1, 1) } else { (totals.width, passes.pitch) },
        );
        let (source, target) =
            (passes.partials.of(Partials::<E, S>::FORM), totals.states.of(Totals::<E>::FORM));

        if const { S::BYTES > 0 && E::PARTIALS_ARE_TOTALS } {
            for column in (0..width).step_by(S::lanes::<E::Lane>()) {
                let earlier = Partials::<E, S>::load(&target, slot * width + column);
                let later = Partials::<E, S>::load(&source, slot * pitch + column);
                let both = if is_first {
                    later
                } else {
                    <E::Fold as Fold<E::Lane>>::merge::<S>(earlier, later)
                };
                Partials::<E, S>::store(
                    Self::leading::<S>(width - column, both, earlier),
                    &target,
                    slot * width + column,
                );
            }
            return;
        }
        let start = if const { Self::HAS_POSITIONS } { passes.starts[slot].get() } else { 0 };
        let (source, target) =
            (source.window(slot * pitch, width), target.window(slot * width, width));
        for column in 0..width {
            let partial = Partials::<E, Scalar>::promote::<E::Total>(Partials::<E, Scalar>::load(
                &source, column,
            ));
            let mut total = Totals::<E>::reposition(partial, 1, start);
            if !is_first {
                total = <E::Fold as Fold<E::Total>>::merge::<Scalar>(
                    Totals::<E>::load(&target, column),
                    total,
                );
            }
            Totals::<E>::store(total, &target, column);
            // The compiler would vectorise this behind a check for each pair of arrays, which is much code.
            barrier();
        }
    }

    /// The first `count` lanes of `new`, and the rest of `old`, which are another slot's.
    #[inline(always)]
    fn leading<S: Simd>(count: usize, new: Partial<E, S>, old: Partial<E, S>) -> Partial<E, S> {
        let count = Vector::splat_count(count.min(S::lanes::<E::Lane>()));
        let is_own = Vector::<S, <E::Lane as Arithmetic>::Bits>::counting().lt(count);
        replace::<E::Fold, S, E::Lane>(old, Mask::new(is_own.0), new)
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

/// For rows of one element.
impl<E: Ending> Scatter<E> {
    pub(crate) fn narrow(task: Task<'_>, passes: &Passes<'_>, totals: &SlotTotals<'_>) -> bool {
        let (len, identity) =
            (passes.steps.len(), <E::Fold as Fold<E::Lane>>::identity::<Scalar>());
        let partials = passes.partials.of(Partials::<E, Scalar>::FORM).window(0, len);
        match task {
            Task::Scatter { operands, slots, limit, first_position } => {
                return Self::scatter_line(
                    operands,
                    (slots, limit),
                    first_position,
                    passes,
                    totals,
                );
            }
            Task::Open | Task::Sweep if const { Self::STARTS } => {}
            // A step from the identity needs no branch on whether it is a slot's first.
            Task::Open => {
                (0..len).for_each(|slot| Partials::<E, Scalar>::store(identity, &partials, slot))
            }
            Task::Sweep => {
                for slot in (0..len).filter(|&slot| passes.steps[slot].get() > 0) {
                    Self::flush::<Scalar>(passes, totals, slot);
                    Partials::<E, Scalar>::store(identity, &partials, slot);
                }
            }
            Task::Close => {
                let (target, counts) =
                    (totals.states.of(Totals::<E>::FORM).window(0, len), &totals.counts[..len]);
                for (slot, (steps, count)) in passes.steps.iter().zip(counts).enumerate() {
                    if count.get() > 0 || Self::HAS_POSITIONS && steps.get() > 0 {
                        if steps.get() > 0 {
                            Self::flush_one(passes, totals, slot);
                        }
                        continue;
                    }
                    // Among many groups, most have had no whole pass.
                    let mut total = Partials::<E, Scalar>::promote::<E::Total>(
                        Partials::<E, Scalar>::load(&partials, slot),
                    );
                    if const { Self::STARTS || !E::PARTIALS_ARE_TOTALS } && steps.get() == 0 {
                        total = <E::Fold as Fold<E::Total>>::identity::<Scalar>();
                    }
                    Totals::<E>::store(total, &target, slot);
                    count.set(steps.replace(0).into());
                }
            }
        }
        true
    }

    #[inline(never)]
    fn scatter_line(
        operands: &KernelInput<'_>,
        (slots, limit): (&[u64], usize),
        first_position: usize,
        passes: &Passes<'_>,
        totals: &SlotTotals<'_>,
    ) -> bool {
        let (partials, all_steps) = (
            passes.partials.of(Partials::<E, Scalar>::FORM).window(0, limit),
            &passes.steps[..limit],
        );
        let line = FoldStreams::<E::Fold, E::Stored>::new(operands.tiles).contiguous().item(0);
        let (line, params) =
            (line.some_rows(0, 1, 1).window(0, slots.len()), &{ *operands.params });
        for (row, &slot) in slots.iter().enumerate() {
            if slot >= limit as u64 {
                return false;
            }
            let x: Elements<E::Fold, Scalar, E::Lane> =
                load_each!(line, false, |lines| lines.line(0, 0)[row]);
            let (slot, position) = (slot as usize, first_position + row);
            let steps = all_steps[slot].get();
            if if Self::STARTS {
                Self::begins_pass(passes, slot, steps, position)
            } else {
                steps == Self::PASS
            } {
                seldom();
                if steps > 0 {
                    Self::flush_one(passes, totals, slot);
                }
                let at = Self::locate(passes, slot, position, true);
                Partials::<E, Scalar>::store(
                    E::Fold::first::<Scalar>(x.as_ref(), at, params),
                    &partials,
                    slot,
                );
                all_steps[slot].set(1);
                barrier();
            } else {
                let (held, at) = (
                    Partials::<E, Scalar>::load(&partials, slot),
                    Self::locate(passes, slot, position, false),
                );
                Partials::<E, Scalar>::store(
                    E::Fold::step::<Scalar>(held, x.as_ref(), at, params),
                    &partials,
                    slot,
                );
                all_steps[slot].set(steps + 1);
            }
        }
        true
    }

    #[inline(never)]
    fn flush_one(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
        Self::flush::<Scalar>(passes, totals, slot);
    }
}

/// For wider rows. A row whose slot is not in the table is skipped.
impl<E: Ending> Kernel<ScatterRows> for Scatter<E> {
    #[inline(always)]
    fn run<S: Shuffles>(task: Task<'_>, (passes, totals): (&Passes<'_>, &SlotTotals<'_>)) {
        let flush = std::convert::identity(
            #[inline(always)]
            |passes: &Passes<'_>, slot| {
                S::call(
                    #[inline(always)]
                    move || Self::flush::<S>(passes, totals, slot),
                )
            },
        );
        let Task::Scatter { operands, slots, first_position, .. } = task else {
            for slot in (0..passes.steps.len()).filter(|_| matches!(task, Task::Close)) {
                match passes.steps[slot].get() {
                    0 => Self::leave_empty(totals, slot, totals.width),
                    _ => flush(passes, slot),
                }
            }
            return;
        };
        let lines = FoldStreams::<E::Fold, E::Stored>::new(operands.tiles).contiguous().item(0);
        let (params, width, pitch) = (&{ *operands.params }, lines.columns(), passes.pitch);
        let (partials, all_steps) = (passes.partials.of(Partials::<E, S>::FORM), passes.steps);
        let padded = width.next_multiple_of(S::lanes::<E::Lane>());
        let ahead =
            lines.row_stride().wrapping_mul(AHEAD_BYTES.div_ceil(width * E::Stored::SIZE) as isize);
        for ((&slot, line), position) in
            slots.iter().zip(lines.each_row(0, slots.len())).zip(first_position..)
        {
            let slot = slot as usize;
            let Some(steps) = all_steps.get(slot) else { continue };
            let partials = partials.window(slot * pitch, padded);
            if Self::begins_pass(passes, slot, steps.get(), position) {
                seldom();
                if steps.get() > 0 {
                    flush(passes, slot);
                }
                let at = Self::locate(passes, slot, position, true);
                Row::<E, S, true> { line, at, params, ahead }.fold(partials);
            } else {
                let at = Self::locate(passes, slot, position, false);
                Row::<E, S, false> { line, at, params, ahead }.fold(partials);
            }
            steps.set(steps.get() + 1);
        }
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

    #[inline(always)]
    fn fold(&self, mut partials: StateArrays<'_>) {
        let mut column = 0;
        if const {
            !FIRST && !S::IS_FALLBACK && Partials::<E, S>::REGISTERS == 1 && !E::Fold::MULTIPLY_ADDS
        } {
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
            for at in (0..COUNT).map(|index| index * Self::LANES) {
                let x =
                    load_each!(strip, false, |lines| S::load(&lines.line(0, 0)[at..], Self::LANES));
                Partials::<E, S>::store(
                    self.step(Partials::<E, S>::load(&partials, at), x),
                    &partials,
                    at,
                );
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
