//! Redoes the results of a grid whose sums left the range of their type.

use super::AllPairsCall;
use super::reader::Reader;
use super::tiling::MAX_WIDTH;
use crate::Cast;
use crate::array::AxisSet;
use crate::exec::Call;
use crate::kernel::GridRow;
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
    /// common, so a result stands if both its sub-arrays are moderate, which is found once for each.
    #[cold]
    pub(super) fn mend(
        self,
        totals: &GridRow<'_>,
        [row, first]: [usize; 2],
        y_is_moderate: &mut [Option<bool>],
        results: &mut [Out],
    ) {
        let Some(faults) = &self.reader.kernels.faults else { return };
        let is_faulty = &mut [false; MAX_WIDTH][..results.len()];
        faults.find.call(self.call.isa, totals, is_faulty);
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
        let x_is_moderate = is_moderate(0, row);
        // Most groups have no fault, which takes one comparison to see.
        let groups = is_faulty.chunks(16).enumerate().filter(|(_, group)| *group != [false; 16]);
        for (number, group) in groups {
            for (at, _) in (16 * number..).zip(group).filter(|(_, is_faulty)| **is_faulty) {
                if !(x_is_moderate
                    && *y_is_moderate[at].get_or_insert_with(|| is_moderate(1, first + at)))
                {
                    let [x, y] = &self.call.plan.sides;
                    let layouts = [&x.subarray(row), &y.subarray(first + at)];
                    results[at] = self.call.with_call(layouts, AxisSet::ALL, |call| {
                        Call { serial: true, ..call }.only(None)
                    });
                }
            }
        }
    }
}
