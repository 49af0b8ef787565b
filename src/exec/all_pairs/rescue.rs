//! Redoes the results of a grid that need a rescue.

use super::AllPairsCall;
use super::reader::Reader;
use super::tiling::MAX_WIDTH;
use crate::Cast;
use crate::kernel::{Fault, GridRow};
use crate::op::pair::rescues::MODERATE_LEN;

pub(super) struct Rescuer<'a, Out: 'static> {
    pub(super) call: &'a AllPairsCall<'a, Out>,
    pub(super) reader: Reader<'a>,
    pub(super) blocks: usize,
    pub(super) stage: &'a mut [u8],
}

impl<Out: Cast<Out> + Copy + Send + Sync> Rescuer<'_, Out> {
    /// Mends the `results` of `totals`, the first of which is at this row and column.
    ///
    /// The sum of 0 from equal sub-arrays, or from one of zeros, looks as if it underflowed. Those are
    /// common, so such a result stands if both its sub-arrays are moderate, which is found once for each.
    #[cold]
    pub(super) fn mend(
        self,
        totals: &GridRow<'_>,
        [row, first]: [usize; 2],
        y_is_moderate: &mut [Option<bool>],
        results: &mut [Out],
    ) {
        let Some(faults) = &self.reader.kernels.faults else { return };
        let found = &mut [Fault::None; MAX_WIDTH][..results.len()];
        faults.find.call(self.call.isa, totals, found);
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
                let outcome;
                (results[at], outcome) = self.call.one_pair(row, first + at);
                self.call.overflow.note(outcome);
            }
        }
    }
}
