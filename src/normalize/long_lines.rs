//! Lines that do not fit the cache. Each reduction is an ordinary call, with its threads, over values that the earlier
//! stages make as it reads them. Then the elements are read once more, and mapped.

use std::ops::Range;

use super::job::{LineJob, Parts};
use super::kernel::LineResults;
use super::plan::{Rectangle, STRIP_BYTES};
use super::worker::{Goal, Results, Worker};
use crate::array::{AxisSet, Dims};
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::output::part::OutputPart;
use crate::engine::schedule::Schedule;
use crate::input::piece::Piece;
use crate::input::source::{Decode, Lent};
use crate::simd::{Extent, Supported};

/// Columns are mapped at least this many rows at a time, so that starting each rectangle takes little of its time.
const LEAST_ROWS: usize = 4;

impl LineJob<'_> {
    /// Writes one strip of long lines, which is all of `parts`.
    #[inline(never)]
    pub(super) fn write_long_strip(&self, lines: Range<usize>, mut parts: Parts, serial: bool) {
        self.op.with_results(lines.len(), |results| {
            self.reduce_long_strip(lines.clone(), results, serial);
            self.write_statistics(lines.clone(), results, &mut parts);
            self.map_long_strip(lines, results, parts.output, serial);
        });
    }

    #[inline(never)]
    fn reduce_long_strip(&self, lines: Range<usize>, results: &mut LineResults<'_>, serial: bool) {
        let (op, plan) = (self.op, &self.plan);
        let (strip, mut earlier) = (&plan.rectangle(lines.clone(), 0..plan.len), None);
        let flags = self.mask.as_ref().map(|mask| mask.lend(strip));
        for (stage_number, stage) in op.stages() {
            for &number in stage.reductions {
                // The earlier stages read the other results while this one's are written.
                let mut own = std::mem::take(&mut results[number]);
                let staged =
                    earlier.map(|last| Staged { job: self, last, results, first: lines.start });
                let (source, layout) = match &staged {
                    Some(staged) => {
                        ((op.table.lanes)().through(staged), strip.in_table(plan.width()).layout())
                    }
                    None => self.x.lend(strip),
                };
                let x = Lent { source, dims: Dims::Strided(&layout) };
                let mask = flags
                    .as_ref()
                    .map(|(source, layout)| Lent { source: *source, dims: Dims::Strided(layout) });
                let operands = &[x, mask.unwrap_or(x)][..1 + usize::from(mask.is_some())];

                let table = op.table.reductions[number].expect("the stage has it").table;
                let params = &op.reduction_params[number];
                let reducing =
                    Reducing { table, params, isa: op.isa, operands, inputs: 1, lead: 0 };
                let call =
                    Call { reducing, axes: AxisSet::only(usize::from(!plan.are_columns)), serial };
                own.fill(&table.result, lines.len(), |output, part| {
                    call.write_by_plan(output, part)
                });
                results[number] = own;
            }
            earlier = Some(stage_number);
        }
    }

    #[inline(never)]
    fn map_long_strip(
        &self,
        lines: Range<usize>,
        results: &LineResults<'_>,
        mut part: OutputPart,
        serial: bool,
    ) {
        let plan = &self.plan;
        let step = (STRIP_BYTES / plan.lane_bytes / lines.len()).max(LEAST_ROWS);
        let schedule = Schedule::new(self.op.work(plan, lines.len()), serial);
        let (share, count) =
            (plan.len.div_ceil(schedule.tasks).next_multiple_of(step), lines.len());
        let tasks = (0..plan.len).step_by(share).map(move |first| {
            let elements = first..plan.len.min(first + share);
            (part.take_columns(elements.len() * count), elements)
        });
        schedule.run(tasks, |(mut part, elements)| {
            let mut worker = Worker::default();
            for first in elements.clone().step_by(step) {
                let rectangle =
                    &plan.rectangle(lines.clone(), first..elements.end.min(first + step));
                worker.run(
                    self,
                    rectangle,
                    Results::Known(results, lines.start),
                    Goal::Output(&mut part),
                );
            }
        });
    }
}

/// The table of values that the stages up to number `last` make, for the lines from `first` on.
struct Staged<'a, 'r> {
    job: &'a LineJob<'a>,
    last: usize,
    results: &'a LineResults<'r>,
    first: usize,
}

impl Decode for Staged<'_, '_> {
    fn decode(&self, _: Supported, piece: &Piece, mut target: &mut [u8]) {
        let (plan, mut worker) = (&self.job.plan, Worker::default());
        rectangles(piece, plan.width(), &mut |rectangle| {
            let buffer =
                target.split_off_mut(..rectangle.size() * plan.lane_bytes).expect("it has room");
            let (results, goal) =
                (Results::Known(self.results, self.first), Goal::AfterStage(self.last, buffer));
            worker.run(self.job, &rectangle, results, goal);
        });
    }
}

/// Cuts a piece of a row-major table with `width` columns into rectangles, in order.
fn rectangles(piece: &Piece, width: usize, visit: &mut dyn FnMut(Rectangle)) {
    let mut piece = piece.coalesced();
    // A piece that is one column wide has no contiguous line.
    if piece.axes[3].stride != 1 {
        piece.axes.rotate_left(1);
        assert!(std::mem::replace(&mut piece.axes[3], Extent::UNIT).len == 1);
    }
    let len = piece.axes[3].len;
    let is_grid = piece.axes[2].stride == width as isize && len <= width;
    let rows = if is_grid { std::mem::replace(&mut piece.axes[2], Extent::UNIT).len } else { 1 };
    for mut start in piece.line_starts() {
        let end = start + len;
        while start < end {
            let (row, column) = (start / width, start % width);
            let columns = column..width.min(column + (end - start));
            let whole = if column == 0 { ((end - start) / width).max(1) } else { 1 };
            assert!(
                rows == 1 || columns.len() == len,
                "a reduction reads no rows that straddle the table's"
            );
            start += whole * columns.len();
            visit(Rectangle { rows: row..row + whole * rows, columns });
        }
    }
}
