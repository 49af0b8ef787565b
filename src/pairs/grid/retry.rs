//! Redoes the results of a grid that need a retry.

use super::reader::Reader;
use super::tiling::MAX_WIDTH;
use super::totals::{Fault, GridRow};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::slots::Slots;
use crate::engine::overflow::OverflowFlag;
use crate::op::pair::retries::MODERATE_LEN;
use crate::pairs::call::AllPairsCall;

pub(crate) struct Retrier<'a> {
    pub(crate) call: &'a AllPairsCall<'a>,
    pub(crate) overflow: &'a OverflowFlag,
    pub(crate) reader: Reader<'a>,
    pub(crate) blocks: usize,
    pub(crate) stage: &'a mut [u8],
}

impl Retrier<'_> {
    /// Mends the `results` of `totals`, the first of which is at this row and column.
    ///
    /// The sum of 0 from equal sub-arrays, or from one of zeros, looks as if it underflowed. Those are
    /// common, so such a result stands if both its sub-arrays are moderate, which is found once for each.
    #[cold]
    pub(crate) fn mend(
        self,
        totals: &GridRow<'_>,
        [row, first]: [usize; 2],
        y_is_moderate: &mut [Option<bool>],
        results: &mut Slots,
    ) {
        let Some(faults) = &self.reader.kernels.faults else { return };
        let found = &mut [Fault::None; MAX_WIDTH][..y_is_moderate.len()];
        faults.find.call(self.call.reducing.isa, totals, found);
        let mut is_moderate = |side, number: usize| {
            totals.count <= MODERATE_LEN
                && (0..self.blocks).all(|block| {
                    (faults.is_moderate)(self.reader.lines(
                        side,
                        number..number + 1,
                        block,
                        self.stage,
                    ))
                })
        };
        let mut x_is_moderate = None;
        // Most groups have no fault, which a loop without branches sees.
        let has_fault =
            |group: &[Fault]| group.iter().fold(false, |any, &it| any | (it != Fault::None));
        for (number, group) in found.chunks(16).enumerate().filter(|(_, group)| has_fault(group)) {
            for (at, &fault) in (16 * number..).zip(group).filter(|(_, it)| **it != Fault::None) {
                if fault == Fault::UnlessModerate
                    && *x_is_moderate.get_or_insert_with(|| is_moderate(0, row))
                    && *y_is_moderate[at].get_or_insert_with(|| is_moderate(1, first + at))
                {
                    continue;
                }
                let slot = results.some(at, 1, self.call.reducing.table.result.bytes);
                self.overflow.note(OutputMemory::over_slot(slot, |output, part| {
                    self.call.write_pair(row, first + at, output, part)
                }));
            }
        }
    }
}
