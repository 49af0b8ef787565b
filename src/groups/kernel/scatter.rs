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
    StateArrays, Vector, barrier, hot_loop, load_each, prefetch, seldom,
};

/// The vectors of a row that are taken in together, if their states are small.
const STRIP: usize = 4;

/// The same for rows of one element.
const ROUND: usize = 8;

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

    /// Whether a step is so short that the loop around it counts.
    const IS_LIGHT: bool = Partials::<E, Scalar>::REGISTERS == 1 && !E::Fold::MULTIPLY_ADDS;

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

    #[inline(always)]
    fn flush_wide<S: Simd>(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
        S::call(
            #[inline(always)]
            move || Self::flush::<S>(passes, totals, slot),
        )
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
        let line = FoldStreams::<E::Fold, E::Stored>::new(operands.tiles).contiguous().item(0);
        let (line, params) =
            (line.some_rows(0, 1, 1).window(0, slots.len()), &{ *operands.params });
        let (partials, all_steps) = (
            passes.partials.of(Partials::<E, Scalar>::FORM).window(0, limit),
            &passes.steps[..limit],
        );
        let take = std::convert::identity(
            #[inline(always)]
            |x: Elements<E::Fold, Scalar, E::Lane>, slot: u64, position| {
                if slot >= limit as u64 {
                    return false;
                }
                let slot = slot as usize;
                let (mut steps, x) = (all_steps[slot].get(), x.as_ref());
                let partial = if const { !Self::STARTS } {
                    if steps == Self::PASS {
                        seldom();
                        Self::flush_one(passes, totals, slot);
                        steps = 0;
                    }
                    E::Fold::step::<Scalar>(
                        Partials::<E, Scalar>::load(&partials, slot),
                        x,
                        Position::zero(),
                        params,
                    )
                } else if Self::begins_pass(passes, slot, steps, position) {
                    seldom();
                    if std::mem::take(&mut steps) > 0 {
                        Self::flush_one(passes, totals, slot);
                    }
                    barrier();
                    E::Fold::first::<Scalar>(x, Self::locate(passes, slot, position, true), params)
                } else {
                    let at = Self::locate(passes, slot, position, false);
                    E::Fold::step::<Scalar>(
                        Partials::<E, Scalar>::load(&partials, slot),
                        x,
                        at,
                        params,
                    )
                };
                Partials::<E, Scalar>::store(partial, &partials, slot);
                all_steps[slot].set(steps + 1);
                true
            },
        );
        let mut done = 0;
        if const { Self::IS_LIGHT && !Self::STARTS } {
            for (round, slots) in line.strips(0, ROUND).zip(slots.as_chunks::<ROUND>().0) {
                round.prefetch((AHEAD_BYTES / E::Stored::SIZE) as isize, 1);
                prefetch(slots.as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES), 1);
                for (row, &slot) in slots.iter().enumerate() {
                    if !take(load_each!(round, false, |lines| lines.line(0, 0)[row]), slot, 0) {
                        return false;
                    }
                }
            }
            done = slots.len() / ROUND * ROUND;
        }
        let mut rest = line.strips(done, 1).zip(&slots[done..]).zip(first_position + done..);
        rest.all(
            #[inline(always)]
            |((row, &slot), position)| {
                take(load_each!(row, false, |lines| lines.line(0, 0)[0]), slot, position)
            },
        )
    }

    #[inline(never)]
    fn flush_one(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
        Self::flush::<Scalar>(passes, totals, slot);
        if const { !Self::STARTS } {
            let identity = <E::Fold as Fold<E::Lane>>::identity::<Scalar>();
            Partials::<E, Scalar>::store(
                identity,
                &passes.partials.of(Partials::<E, Scalar>::FORM),
                slot,
            );
        }
    }
}

/// For wider rows. A row whose slot is not in the table is skipped. Columns past a slot's own go to its padding.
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
