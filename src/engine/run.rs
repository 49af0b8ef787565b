//! Runs a job from start to end, on one thread or many.

use std::cell::LazyCell;

use super::axes::MAX_OPERANDS;
use super::folder::Folder;
use super::indexing::divide;
use super::job::{Job, Reducing};
use super::kernel::input::KernelInput;
use super::output::part::OutputPart;
use super::region::Region;
use super::results::Sink;
use super::retry::{BRIDGED_GAP, Batch, Take};
use super::schedule::Schedule;
use super::sharing::Sharing;
use super::sizes::Sizes;
use super::table::{LoopShape, TileCall};
use super::two_passes::PieceTotals;
use crate::input::piece::Piece;
use crate::simd::{with_scratch, with_spare};

/// The most results that a kernel writes straight to the output. A retry wastes one such call.
const FINISHED_TOGETHER: usize = 1 << 16;

/// Rows of this many elements in all are folded again in vain, rather than starting anew after them.
const BRIDGED_ELEMENTS: usize = 1024;

impl Job<'_> {
    /// Writes every result of `part`, which is all of them.
    pub(crate) fn run(&self, serial: bool, sink: &dyn Sink, part: OutputPart) {
        if self.plan.gathered.is_some() {
            let mut part = Some(part);
            return self.with_gathered(&mut |job| job.share(serial, sink, part.take().unwrap()));
        }
        match self.reducing.operands.get(1).and_then(|it| it.source.in_place()) {
            Some(_) if self.plan.has_query() => self.run_with_query(serial, sink, part),
            _ => self.share(serial, sink, part),
        }
    }

    /// Runs with an aligned copy of the query vector. The rows that meet it are bound by their loads, and one
    /// that straddles two cache lines counts twice.
    #[cold]
    #[inline(never)]
    fn run_with_query(&self, serial: bool, sink: &dyn Sink, part: OutputPart) {
        let (mut plan, query) = (self.plan.copy(), self.reducing.operands[1].source);
        let piece = Piece::line(std::mem::take(&mut plan.axes.first.0[1]), plan.run().extent(1));
        let bytes = piece.size() * query.element_bytes();
        with_scratch(bytes, |copy| {
            query.copy(self.reducing.isa, &piece, copy);
            let operands =
                &mut [self.reducing.operands[0]; MAX_OPERANDS][..self.reducing.operands.len()];
            operands.copy_from_slice(self.reducing.operands);
            operands[1].source = query.with_data(query.span(&copy[..bytes]));
            let reducing = &Reducing { operands, ..*self.reducing };
            Job { plan: &plan, reducing, ..*self }.share(serial, sink, part);
        });
    }

    #[inline(never)]
    fn share(&self, serial: bool, sink: &dyn Sink, mut part: OutputPart) {
        let schedule = Schedule::new(self.plan.bytes(), serial);
        match Sharing::new(self.plan, schedule) {
            Sharing::Serial => self.write_results(sink, part, &mut []),
            Sharing::Results { range } => {
                schedule.run(part.split_columns(range), |it| self.write_results(sink, it, &mut []))
            }
            Sharing::TwoPasses { range, piece } => {
                let fold = |job: &Job<'_>| PieceTotals::fold(job, schedule, range, piece);
                let (own, retried) = (fold(self), LazyCell::new(|| fold(&self.retrier())));
                for first in (0..self.plan.axes.results).step_by(range) {
                    let totals = &self.totals(own.merged(first), own.stayed_in_range);
                    sink.write(self.plan, &mut part, totals, &|batch, take| {
                        take(batch, retried.merged(first).window(batch.first, batch.flags.len()));
                    });
                }
            }
        }
    }

    /// Writes the part's results on this thread. Scratch memory comes from `spare`, if that has enough.
    pub(crate) fn write_results(&self, sink: &dyn Sink, mut part: OutputPart, spare: &mut [u8]) {
        let (plan, table) = (self.plan, self.reducing.table);
        if plan.gathered.is_some() {
            let mut part = Some(part);
            return self
                .with_gathered(&mut |job| job.write_results(sink, part.take().unwrap(), spare));
        }
        let finishes_inline =
            plan.is_one_block() && plan.loop_shape != LoopShape::Rows && plan.first_position == 0;
        if finishes_inline && self.staged_bytes == 0 && sink.takes_tiles() {
            self.write_inline(sink, &mut part, spare);
        }
        if part.remaining().is_empty() {
            return;
        }
        let sizes = Sizes::new(self, part.remaining().len());
        Folder::with(self, sizes, spare, &mut |folder| {
            while !part.remaining().is_empty() {
                let first = part.remaining().start;
                let tile = plan.tile_at(first, sizes.tile.min(part.remaining().len()));
                table.watch_range();
                let totals = &self.totals(folder.fold_totals(tile), table.has_stayed_in_range());
                sink.write(plan, &mut part, totals, &|batch, take| self.refold(first, batch, take));
            }
        });
    }

    /// Folds the faults of a batch again. Its numbers count from result number `first`.
    #[cold]
    pub(crate) fn refold(&self, first: usize, mut batch: Batch<'_>, take: Take<'_>) {
        let (plan, retrier) = (self.plan, &self.retrier());
        // Narrow columns are folded all across.
        let (gap, unit) = match plan.loop_shape {
            LoopShape::Rows => (BRIDGED_ELEMENTS / plan.size(plan.root()), 1),
            _ if plan.lanes > 1 => (plan.across.len, plan.across.len),
            _ => (BRIDGED_GAP, 1),
        };
        let sizes = Sizes::new(retrier, batch.flags.len().next_multiple_of(unit));
        Folder::with(retrier, sizes, &mut [], &mut |folder| {
            while let Some(mut stretch) = batch.next_stretch(gap) {
                while !stretch.flags.is_empty() {
                    let before = divide(first + stretch.first, unit).1;
                    let wanted = (before + stretch.flags.len()).next_multiple_of(unit);
                    let tile = plan.tile_at(first + stretch.first - before, sizes.tile.min(wanted));
                    let some = stretch.take(tile.results() - before);
                    take(some, folder.fold_totals(tile).window(before, some.flags.len()));
                }
            }
        });
    }

    /// Has a kernel that finishes inline write results of one block each, for as long as the output allows it.
    /// It is never inlined, or its scratch would stay on the stack through a retry.
    #[inline(never)]
    fn write_inline(&self, sink: &dyn Sink, part: &mut OutputPart, mut spare: &mut [u8]) {
        let (plan, Reducing { params, isa, .. }) = (self.plan, *self.reducing);
        with_spare(&mut spare, Sizes::inline_finish_bytes(self), |arrays, _| {
            while !part.remaining().is_empty() {
                let results = plan
                    .tile_at(part.remaining().start, FINISHED_TOGETHER.min(part.remaining().len()));
                let Some(tile) = self.only_tile(&Region::new(plan, results, plan.run())) else {
                    break;
                };
                let call = TileCall {
                    loop_shape: plan.loop_shape,
                    is_streamed: plan.joining.is_streamed,
                    isa,
                    operands: &KernelInput { tiles: &[tile], params },
                    arrays,
                };
                self.reducing.table.watch_range();
                if !sink.write_tile(plan, part, results.results(), call) {
                    break;
                }
            }
        });
    }
}
