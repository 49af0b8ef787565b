//! The memory of an accumulator's totals, and how those of a chunk get there.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::engine::kernel::finish::{Finishing, Totals};
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::plan::Plan;
use crate::engine::results::Sink;
use crate::engine::retry::{Refold, find_faults};
use crate::engine::table::OpTable;
use crate::simd::{StateArrays, StateForm, Supported};

/// The allocator refused.
pub(crate) struct OutOfMemory;

/// Takes totals, and how many elements each has, by its number.
pub(super) type SetTallies = fn(&StateArrays<'_>, &dyn Fn(usize) -> usize);

/// Slots of totals, each with arrays of its own.
#[derive(Clone)]
pub(super) struct TotalSlots {
    pub(super) form: StateForm,
    pub(super) results: usize,
    pub(super) bytes: Vec<u8>,
}

impl TotalSlots {
    fn slot_bytes(&self) -> usize {
        self.form.bytes().saturating_mul(self.results)
    }

    pub(super) fn make_room(&mut self, slots: usize) -> Result<(), OutOfMemory> {
        let len = slots.saturating_mul(self.slot_bytes()).max(self.bytes.len());
        self.bytes.try_reserve_exact(len - self.bytes.len()).map_err(|_| OutOfMemory)?;
        self.bytes.resize(len, 0);
        Ok(())
    }

    pub(super) fn range(&self, number: usize) -> Range<usize> {
        number * self.slot_bytes()..(number + 1) * self.slot_bytes()
    }

    /// The totals in some slots.
    pub(super) fn states<const N: usize>(&mut self, numbers: [usize; N]) -> [StateArrays<'_>; N] {
        let ranges = numbers.map(|number| self.range(number));
        let cells = Cell::from_mut(&mut self.bytes[..]).as_slice_of_cells();
        ranges.map(|range| StateArrays::in_cells(&cells[range], self.form, self.results))
    }

    pub(super) fn copy(&mut self, from: usize, to: usize) {
        let (from, to) = (self.range(from), self.range(to));
        self.bytes.copy_within(from, to.start);
    }
}

/// Takes a call's totals in place of its results, and puts them in one slot.
pub(super) struct Collector<'a> {
    pub(super) table: &'static OpTable,
    pub(super) isa: Supported,
    pub(super) slot: usize,
    pub(super) results: usize,
    /// For the op's totals and its retry's, if the slot has tallies that the call's totals lack.
    pub(super) tallies: Option<[SetTallies; 2]>,
    pub(super) totals: Mutex<&'a mut [TotalSlots; 2]>,
}

impl Collector<'_> {
    /// Runs `work` with the slot of the op's own totals, and that of its retry's.
    fn with_slot(&self, work: impl FnOnce([StateArrays<'_>; 2])) {
        let totals = &mut **self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        work(totals.each_mut().map(|it| it.states([self.slot])[0]));
    }

    /// Puts `totals` at `places`, and makes the retry's totals from them. That is wrong for faults, which take any that
    /// come as `retried`, with the kernels that find them.
    pub(super) fn put(
        &self,
        totals: &Totals<'_>,
        places: &mut dyn Iterator<Item = Places<'static>>,
        retried: Option<(StateArrays<'_>, &Finishing)>,
    ) {
        let (table, mut done) = (self.table, 0);
        self.with_slot(|slots| {
            for (start, line) in places.flat_map(|it| it.line_starts().map(move |at| (at, it.line)))
            {
                let together = if line.stride == 1 { line.len } else { 1 };
                for step in (0..line.len).step_by(together) {
                    let at = start.wrapping_add_signed(step as isize * line.stride);
                    let (some, targets) = (
                        &totals.range(done..done + together),
                        slots.map(|it| it.window(at, together)),
                    );
                    targets[0].leading(table.kernels.totals.arrays).copy_from(&some.states);
                    if let Some(retry) = table.retry {
                        let target = &targets[1].leading(retry.kernels.totals.arrays);
                        (retry.adopt)(some, target);
                        if let Some((states, finishing)) = retried {
                            find_faults((finishing, self.isa), some, 0, &mut |batch| {
                                batch.faults().for_each(|at| {
                                    target.skip(at).copy_from(&states.window(done + at, 1))
                                });
                            });
                        }
                    }
                    let tallies =
                        self.tallies.iter().flatten().take(1 + usize::from(table.retry.is_some()));
                    tallies
                        .zip(&targets)
                        .for_each(|(tally, target)| tally(target, &|at| some.count_of(at)));
                    done += together;
                }
            }
        });
    }
}

impl Sink for Collector<'_> {
    fn write(&self, plan: &Plan, part: &mut OutputPart, totals: &Totals<'_>, refold: Refold<'_>) {
        let (&Self { table, isa, .. }, first) = (self, part.remaining().start);
        self.put(totals, &mut plan.places(first..first + totals.len()), None);
        find_faults((&table.finishing, isa), totals, 0, &mut |batch| {
            refold(batch, &mut |some, states| {
                self.with_slot(|[_, retried]| {
                    // The totals of a call without a mask have no tally.
                    let retried = retried.leading(table.retry().kernels.totals.arrays);
                    for number in some.faults() {
                        for place in plan.places(first + number..first + number + 1) {
                            retried
                                .skip(place.first)
                                .copy_from(&states.window(number - some.first, 1));
                        }
                    }
                });
            });
        });
        part.count_as_kept(totals.len());
    }
}
