//! Finds the totals that need a retry, and puts new results in the place of theirs. Each family has only to say
//! how it folds the elements of one result again.

use std::ops::Range;

use super::kernel::finish::{Fault, Finishing, Totals};
use super::output::memory::OutputMemory;
use super::output::part::OutputPart;
use super::output::slots::Slots;
use super::overflow::{Overflow, OverflowFlag};
use super::table::OpTable;
use crate::simd::{StateArrays, Supported};

/// How many totals are tested in one kernel call.
const TESTED: usize = 256;

/// Most groups of this many have no fault, which one comparison sees.
const GROUP: usize = 16;

/// Gives the retry's total for each of some faults.
pub(crate) type Refold<'a> = &'a dyn Fn(&Faults<'_>, Take<'_>);

/// Takes the number of a fault, some of the retry's totals, and the index of the fault's among those.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, &StateArrays<'_>, usize);

/// The totals of a range that need a retry.
pub(crate) struct Faults<'a> {
    pub(crate) finishing: &'static Finishing,
    pub(crate) isa: Supported,
    pub(crate) totals: &'a Totals<'a>,
    pub(crate) range: Range<usize>,
}

impl Faults<'_> {
    pub(crate) fn any(&self) -> bool {
        let mut any = false;
        self.for_each(&mut |_, _| any = true);
        any
    }

    /// Calls `visit` with the number of each, in order.
    #[cold]
    pub(crate) fn for_each(&self, visit: &mut dyn FnMut(usize, Fault)) {
        let Some(kernel) = &self.finishing.faults else { return };
        for first in self.range.clone().step_by(TESTED) {
            let (some, found) =
                (first..self.range.end.min(first + TESTED), &mut [Fault::None; TESTED]);
            if !kernel.call(self.isa, &self.totals.range(some.clone()), &mut found[..some.len()]) {
                continue;
            }
            for (start, group) in some.step_by(GROUP).zip(found.as_chunks::<GROUP>().0) {
                if group.iter().fold(false, |any, &it| any | (it != Fault::None)) {
                    let faults = (start..).zip(*group).filter(|&(_, it)| it != Fault::None);
                    faults.for_each(|(number, fault)| visit(number, fault));
                }
            }
        }
    }
}

/// Finished results that are not yet in the output, of which some need a retry.
pub(crate) struct Mender<'a> {
    pub(crate) table: &'static OpTable,
    pub(crate) overflow: &'a OverflowFlag,
    /// The results of the totals from number `first` on.
    pub(crate) slots: &'a mut Slots,
    pub(crate) first: usize,
}

impl Mender<'_> {
    /// Replaces the result of each fault by that of the retry's total.
    pub(crate) fn refold(&mut self, faults: &Faults<'_>, refold: Refold<'_>) {
        let (totals, retry) = (faults.totals, self.table.retry.expect("the op has a retry"));
        refold(faults, &mut |number, states, at| {
            let excess = (retry.finish)(totals, states, at, self.slot(number));
            self.overflow.note(Overflow::check(excess));
        });
    }

    /// Replaces result number `number` by the one result of `job`, which retries it if need be.
    pub(crate) fn rerun(&mut self, number: usize, job: impl FnOnce(&OutputMemory<'_>, OutputPart)) {
        self.overflow.note(OutputMemory::over_slot(self.slot(number), job));
    }

    fn slot(&mut self, number: usize) -> &mut Slots {
        self.slots.some(number - self.first, 1, self.table.result.bytes)
    }
}
