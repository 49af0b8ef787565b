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
        spare: &mut [u8],
    ) {
        let (mut starts, mut lens) = ([0; BATCH], [0; BATCH]);
        let extents = [Extent::UNIT, self.sliced.axis.in_data(), Extent { len: width, stride: 1 }];
        for slices in super::batches(claim.slices()) {
            let survey = self.cut(slices.clone(), 0, (&mut starts, &mut lens));
            let (starts, lens) = (&starts[..slices.len()], &lens[..slices.len()]);
            let is_long = |number: usize| lens[number] as usize > COLUMN_CUT_ROWS;

            for line in claim.lines().step_by(width) {
                let tiles = &[self.input.tile(self.sliced.line(line).0.data, extents, 0)];
                let (operands, mut done) = (&Operands { tiles, params: self.params }, 0);
                while done < lens.len() {
                    if !is_long(done) {
                        let cuts = ColumnCutsInput {
                            operands,
                            starts: &starts[done..],
                            lens: &lens[done..],
                        };
                        done += sink.write_column_cuts(
                            claim,
                            line..line + width,
                            slices.start + done,
                            &cuts,
                            spare,
                        );
                    }
                    // The kernel stopped at a slice that is long, or needs a rescue.
                    if done < lens.len() && !is_long(done) {
                        self.write_slice(
                            sink,
                            claim,
                            plan,
                            (slices.start + done, Some(line..line + width)),
                            spare,
                        );
                    }
                    done += 1;
                }
            }
            if survey.longest > COLUMN_CUT_ROWS {
                for number in (0..lens.len()).filter(|&number| is_long(number)) {
                    self.write_slice(sink, claim, plan, (slices.start + number, None), spare);
                }
            }
        }
    }
}
