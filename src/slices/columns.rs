//! Folds the slices of adjoining lines together, by the kernel for ragged columns.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::batch::Found;
use super::job::{SlicedJob, batches};
use super::kernel::columns::ColumnSegmentsInput;
use super::table::TakenRows;
use crate::engine::job::{Job, Reducing};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::order::{COLUMN_SEGMENT_ROWS, COLUMN_SEGMENT_WIDTH};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::slots::Slots;
use crate::engine::plan::Plan;
use crate::engine::results::Sink;
use crate::simd::{Extent, StateArrays, coalesce, with_scratch};

impl SlicedJob<'_> {
    /// Writes the results of `part`, whose lines lie side by side in groups of `width`.
    #[inline(never)]
    pub(crate) fn write_columns(
        &self,
        output: &OutputMemory<'_>,
        part: &mut OutputPart,
        width: usize,
        plan: &mut Plan,
        (array, Found { starts, lens }): (&mut [u8], &mut Found),
    ) {
        let (data, rows) = match self.taken {
            Some(TakenRows { taken, data, .. }) => {
                (Some(data), taken.positions.run(0..taken.positions.len).1)
            }
            None => (self.reducing.operands[0].source.in_place(), self.sliced.axis.extent(0)),
        };
        let (data, taken) =
            (data.expect("ragged columns lie in place"), self.taken.map(|it| it.taken));
        let extents = [Extent::UNIT, rows, Extent { len: width, stride: 1 }];
        // The caller's `if_empty` has the output's type, so it cannot be put among the kernel's results.
        let shortest = usize::from(output.has_if_empty());
        let needs_plan = |len: &u32| !(shortest..=COLUMN_SEGMENT_ROWS).contains(&(*len as usize));
        for slices in batches(part.rows()) {
            let survey = self.find_segments(slices.clone(), 0, (starts, lens));
            let has_plans = shortest > 0 || survey.longest > COLUMN_SEGMENT_ROWS;
            let (starts, lens) = (&starts[..slices.len()], &lens[..slices.len()]);
            for line in part.columns().step_by(width) {
                let first = self.sliced.line(line).0.0[0];
                let first = taken.map_or(first, |taken| taken.locate(first).0);
                let tiles = &[data.tile(first, extents, 0)];
                let joined = (extents[1].stride == width as isize)
                    .then(|| data.tile(first, coalesce(extents), 0));
                let (operands, lines) =
                    (&KernelInput { tiles, params: self.reducing.params }, line..line + width);
                let mut next = 0;
                for short in lens.split(|len| has_plans && needs_plan(len)) {
                    let end = next + short.len();
                    while next < end {
                        let segments = ColumnSegmentsInput {
                            operands,
                            joined: joined.as_ref(),
                            starts: &starts[next..end],
                            lens: &lens[next..end],
                            taken: taken.map(|taken| (taken, self.reducing.isa)),
                            totals: None,
                        };
                        let (done, needs_retry) = self.write_segments(
                            output,
                            part,
                            (slices.start + next, &lines),
                            segments,
                            array,
                        );
                        next += done;
                        if needs_retry {
                            let (starts, lens) = (&starts[next..=next], &lens[next..=next]);
                            let segment = ColumnSegmentsInput { starts, lens, ..segments };
                            let place = (slices.start + next, &lines);
                            self.retry_columns(output, part, plan, place, segment, array);
                            next += 1;
                        }
                    }
                    next += 1;
                }
            }
            for (slice, _) in slices.zip(lens).filter(|(_, len)| has_plans && needs_plan(len)) {
                self.write_slice(output, part, plan, slice, array);
            }
        }
    }

    /// Writes some of the leading `segments`, which are the slices from number `first` on. Returns how many, and
    /// whether the next one needs a retry.
    fn write_segments(
        &self,
        output: &OutputMemory<'_>,
        part: &mut OutputPart,
        (first, lines): (usize, &Range<usize>),
        mut segments: ColumnSegmentsInput<'_>,
        array: &mut [u8],
    ) -> (usize, bool) {
        let kernel = self.table.columns_of(self.taken).expect("the op has ragged columns");
        let (width, mut count) = (lines.len(), segments.lens.len());
        assert!(part.holds(&(first..first + count), lines));
        let start = self.sliced.places(first, lines.clone()).next().expect("there are lines");
        let is_direct =
            output.takes_directly(&start, width) && self.sliced.output_stride == width as isize;
        if !is_direct {
            count = count.min(COLUMN_SEGMENT_WIDTH / width);
            (segments.starts, segments.lens) = (&segments.starts[..count], &segments.lens[..count]);
        }
        let Reducing { table, params, isa, .. } = *self.reducing;
        let fold = |slots: &mut Slots| {
            table.watch_range();
            let done = kernel.call(isa, &segments, (slots, array));
            for row in (0..done).filter(|&row| segments.lens[row] == 0) {
                (self.table.empty)(params, slots.some(row * width, width, table.result.bytes));
            }
            done * width
        };
        let places = self.sliced.table_places(first..first + count, lines.clone());
        let written = output.write(part, (count * width, &[]), places, fold);
        (written / width, written < count * width)
    }

    /// Writes the results of one segment, which is slice number `slice`, and of which some need a retry.
    #[cold]
    fn retry_columns(
        &self,
        output: &OutputMemory<'_>,
        part: &mut OutputPart,
        plan: &mut Plan,
        (slice, lines): (usize, &Range<usize>),
        segment: ColumnSegmentsInput<'_>,
        array: &mut [u8],
    ) {
        let kernel = self.table.columns_of(self.taken).expect("the op has ragged columns");
        let (form, settled) = (self.kernels.totals, &AtomicBool::new(false));
        self.sliced.cut(plan, slice, self.range(slice), Some(lines.clone()));
        let job = Job::new(plan, self.reducing, settled);
        with_scratch(lines.len() * form.bytes(), |scratch| {
            let states = StateArrays::new(scratch, form, lines.len());
            let segment = &ColumnSegmentsInput { totals: Some(&states), ..segment };
            kernel.call(self.reducing.isa, segment, (Slots::none(), array));
            let (own, totals) =
                (&mut part.delegate(slice, lines.clone(), 0), job.totals(states, false));
            self.writer(output)
                .write(plan, own, &totals, &|batch, take| job.refold(0, batch, take));
        });
    }
}
