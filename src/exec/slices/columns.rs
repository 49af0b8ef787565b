//! Folds the slices of adjoining lines together, by the kernel for ragged columns.

use super::{BATCH, SlicedJob};
use crate::exec::output::slices::{Claim, SliceSink};
use crate::kernel::order::COLUMN_CUT_ROWS;
use crate::kernel::{ColumnCutsInput, Operands};
use crate::plan::Plan;
use crate::simd::Extent;

impl SlicedJob<'_> {
    /// Writes the results of `claim`, whose lines lie side by side in groups of `width`.
    pub(super) fn write_columns(
        &self,
        sink: &dyn SliceSink,
        claim: &mut Claim,
        width: usize,
        plan: &mut Plan,
        plane: &mut [u8],
    ) {
        let (mut starts, mut lens) = ([0; BATCH], [0; BATCH]);
        let extents = [Extent::UNIT, self.sliced.axis.in_data(), Extent { len: width, stride: 1 }];
        for slices in super::batches(claim.slices()) {
            let survey = self.cut(slices.clone(), 0, (&mut starts, &mut lens));
            let (starts, lens) = (&starts[..slices.len()], &lens[..slices.len()]);
            let is_long = |len: &u32| *len as usize > COLUMN_CUT_ROWS;
            let has_long = survey.longest > COLUMN_CUT_ROWS;

            for line in claim.lines().step_by(width) {
                let tiles = &[self.input.tile(self.sliced.line(line).0.data, extents, 0)];
                let (operands, lines) =
                    (&Operands { tiles, params: self.params }, line..line + width);
                // The sink must not see a long slice, whose results here may be another thread's.
                let mut next = 0;
                for short in lens.split(|len| has_long && is_long(len)) {
                    let end = next + short.len();
                    while next < end {
                        let cuts = ColumnCutsInput {
                            operands,
                            starts: &starts[next..end],
                            lens: &lens[next..end],
                        };
                        next += sink.write_column_cuts(
                            claim,
                            lines.clone(),
                            slices.start + next,
                            &cuts,
                            plane,
                        );
                        if next < end {
                            // This one needs a rescue.
                            self.write_slice(
                                sink,
                                claim,
                                plan,
                                (slices.start + next, Some(lines.clone())),
                                plane,
                            );
                            next += 1;
                        }
                    }
                    next += 1;
                }
            }
            for (slice, _) in slices.zip(lens).filter(|(_, len)| is_long(len)) {
                self.write_slice(sink, claim, plan, (slice, None), plane);
            }
        }
    }
}
