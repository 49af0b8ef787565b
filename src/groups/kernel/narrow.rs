//! Scatters rows of one element. It is scalar code, since two lanes might name one slot.

use super::scatter::{Partials, Scatter, Task, Totals};
use crate::array::Stored;
use crate::engine::kernel::feed::{Elements, FoldStreams};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::Ending;
use crate::groups::slots::{Passes, SlotTotals};
use crate::op::fold::Fold;
use crate::simd::{AHEAD_BYTES, Position, Scalar, barrier, load_each, prefetch, seldom};

/// The rows that are taken in together, if their steps are light.
const ROUND: usize = 8;

impl<E: Ending> Scatter<E> {
    /// Returns whether every row had a slot.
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
