//! What both kernels that take rows into slots share. [`slots`](crate::groups::slots) describes the tables.

use std::marker::PhantomData;

use crate::array::Stored;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::order::{group_pass, group_span};
use crate::engine::kernel::state::States;
use crate::groups::slots::{Passes, SlotTotals};
use crate::op::fold::{Fold, Folding, State, replace};
use crate::simd::{Arithmetic, Fields, Mask, Position, Scalar, Simd, Vector, barrier};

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

pub(crate) struct Scatter<E>(PhantomData<E>);

pub(super) type Partial<E, S> = State<<E as Ending>::Fold, S, <E as Ending>::Lane>;
pub(super) type Partials<E, S> = States<<E as Ending>::Fold, S, <E as Ending>::Lane>;
pub(super) type Totals<E> = States<<E as Ending>::Fold, Scalar, <E as Ending>::Total>;

impl<E: Ending> Scatter<E> {
    pub(super) const HAS_POSITIONS: bool = <E::Fold as Folding>::Fields::POSITIONS > 0;
    pub(super) const PASS: u8 =
        group_pass(<E::Fold as Fold<E::Lane>>::ROUNDS, E::Fold::SHIFTED) as u8;
    pub(crate) const SPAN: usize = group_span(E::Fold::SHIFTED);

    /// Whether a step is so short that the loop around it counts.
    pub(super) const IS_LIGHT: bool =
        Partials::<E, Scalar>::REGISTERS == 1 && !E::Fold::MULTIPLY_ADDS;

    /// Whether the identity will not do in place of a partial that has no element yet.
    pub(super) const STARTS: bool = E::Fold::NEEDS_FIRST || Self::HAS_POSITIONS;

    /// A partial counts positions from its first row, and its lanes hold only this many.
    const POSITIONS: usize = if E::Lane::SIZE <= 2 { 1 << 15 } else { 1 << 31 };

    /// Whether the row at `position` cannot join the `steps` that a slot's partials have.
    #[inline(always)]
    pub(super) fn begins_pass(
        passes: &Passes<'_>,
        slot: usize,
        steps: u8,
        position: usize,
    ) -> bool {
        steps.is_multiple_of(Self::PASS)
            || Self::HAS_POSITIONS && position - passes.starts[slot].get() >= Self::POSITIONS
    }

    /// Where the row at `position` is in a slot's partials.
    #[inline(always)]
    pub(super) fn locate<S: Simd>(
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
    pub(super) fn flush<S: Simd>(passes: &Passes<'_>, totals: &SlotTotals<'_>, slot: usize) {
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
    pub(super) fn leading<S: Simd>(
        count: usize,
        new: Partial<E, S>,
        old: Partial<E, S>,
    ) -> Partial<E, S> {
        let count = Vector::splat_count(count.min(S::lanes::<E::Lane>()));
        let is_own = Vector::<S, <E::Lane as Arithmetic>::Bits>::counting().lt(count);
        replace::<E::Fold, S, E::Lane>(old, Mask::new(is_own.0), new)
    }
}
