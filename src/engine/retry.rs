//! Finds the totals that need a retry, and puts new results in the place of theirs. Each family has only to say
//! how it folds the elements of some results again.

use std::ops::Range;

use super::kernel::finish::{Finishing, Totals};
use super::output::slots::Slots;
use super::overflow::OverflowFlag;
use super::table::OpTable;
use crate::simd::{StateArrays, Supported};

/// The most totals that are tested in one kernel call, and retried together.
pub(crate) const RETRIED_TOGETHER: usize = 512;

/// Folding this many short reductions in vain costs less than starting again after them.
pub(crate) const BRIDGED_GAP: usize = 16;

/// Consecutive totals, with a flag for each that is set if it is a fault.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    /// The number of the first.
    pub(crate) first: usize,
    pub(crate) flags: &'a [bool],
}

impl<'a> Batch<'a> {
    #[inline]
    pub(crate) fn numbers(&self) -> Range<usize> {
        self.first..self.first + self.flags.len()
    }

    /// The numbers of the faults.
    #[inline]
    pub(crate) fn faults(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.numbers().zip(self.flags).filter_map(|(number, &flag)| flag.then_some(number))
    }

    /// Splits off up to `len` leading totals.
    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let (flags, rest) = self.flags.split_at(len.min(self.flags.len()));
        let taken = Self { flags, ..*self };
        *self = Self { first: self.first + flags.len(), flags: rest };
        taken
    }

    /// Parts of up to `len` totals each.
    #[inline]
    pub(crate) fn chunks(mut self, len: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || (!self.flags.is_empty()).then(|| self.take(len)))
    }

    /// Splits off the next stretch that starts and ends with a fault, and lacks one for at most `gap` totals in a row.
    pub(crate) fn next_stretch(&mut self, gap: usize) -> Option<Self> {
        let groups = self.flags.as_chunks::<16>().0.iter();
        self.take(16 * groups.take_while(|&&group| group == [false; 16]).count());
        self.take(self.flags.iter().position(|&flag| flag)?);
        let groups = self.flags.as_chunks::<16>().0.iter();
        let mut len = 1.max(16 * groups.take_while(|&&group| group == [true; 16]).count());
        while let Some(last) = self.flags[len..].iter().take(gap + 1).rposition(|&flag| flag) {
            len += last + 1;
        }
        Some(self.take(len))
    }
}

/// Gives the retry's totals for all the faults of a batch.
pub(crate) type Refold<'a> = &'a dyn Fn(Batch<'_>, Take<'_>);

/// Takes a part of a batch, and one of the retry's totals for each of its flags.
pub(crate) type Take<'a> = &'a mut dyn FnMut(Batch<'_>, StateArrays<'_>);

/// Calls `visit` with each batch of `totals` that has a fault. They are numbered from `first` on.
#[cold]
pub(crate) fn find_faults(
    (finishing, isa): (&Finishing, Supported),
    totals: &Totals<'_>,
    first: usize,
    visit: &mut dyn FnMut(Batch<'_>),
) {
    let Some(kernel) = &finishing.faults else { return };
    let flags = &mut [false; RETRIED_TOGETHER];
    for start in (0..totals.len()).step_by(RETRIED_TOGETHER) {
        let some = &totals.range(start..totals.len().min(start + RETRIED_TOGETHER));
        let flags = &mut flags[..some.len()];
        if kernel.call(isa, some, flags) {
            visit(Batch { first: first + start, flags });
        }
    }
}

/// Finished results that are not yet in the output, of which some need a retry.
pub(crate) struct Mender<'a> {
    pub(crate) table: &'static OpTable,
    pub(crate) isa: Supported,
    pub(crate) overflow: &'a OverflowFlag,
    /// The results of the totals from number `first` on.
    pub(crate) slots: &'a mut Slots,
    pub(crate) first: usize,
}

impl Mender<'_> {
    /// Replaces the results of the faults among `totals`, for a family whose retries have no extras.
    pub(crate) fn refold(&mut self, batch: Batch<'_>, totals: &Totals<'_>, refold: Refold<'_>) {
        refold(batch, &mut |some, states| {
            let retried = &Totals::new(states, totals.count, totals.params);
            self.replace(some, retried, &self.table.retry().finishing);
        });
    }

    /// Replaces the result of each fault by that of the retry's total, of which there is one for each flag.
    pub(crate) fn replace(
        &mut self,
        batch: Batch<'_>,
        retried: &Totals<'_>,
        finishing: &Finishing,
    ) {
        let (Batch { first, flags }, retry) = (batch, self.table.retry());
        let slots = self.slots.some(first - self.first, flags.len(), self.table.result.bytes);
        (retry.replace)(slots, flags, &mut |slots| {
            _ = finishing.results.call(self.isa, retried, slots)
        });
        if let Some(note_overflows) = retry.note_overflows {
            note_overflows(retried, flags, self.overflow);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_bridge_only_short_gaps() {
        let flags = Vec::from_iter((0..60).map(|at| [20, 21, 24, 28, 59].contains(&at)));
        let stretches = |gap| {
            let mut batch = Batch { first: 100, flags: &flags };
            Vec::from_iter(std::iter::from_fn(|| batch.next_stretch(gap)).map(|it| it.numbers()))
        };
        assert_eq!(stretches(0), [120..122, 124..125, 128..129, 159..160]);
        assert_eq!(stretches(2), [120..125, 128..129, 159..160]);
    }
}
