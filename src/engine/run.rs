//! Runs a job from start to end, on one thread or many.

use arrayvec::ArrayVec;

use super::axes::MAX_OPERANDS;
use super::folder::Folder;
use super::job::{Job, REPEAT_SLOTS, Reducing};
use super::kernel::input::KernelInput;
use super::kernel::merge::Merge;
use super::output::part::OutputPart;
use super::region::Region;
use super::results::{Sink, TileTotals};
use super::schedule::Schedule;
use super::sharing::Sharing;
use super::sizes::Sizes;
use super::table::{LoopShape, TileCall};
use super::tree::Node;
use crate::input::arrange::Piece;
use crate::simd::{with_scratch, with_spare};

/// The most results that a kernel writes straight to the output. A retry wastes one such call.
const FINISHED_TOGETHER: usize = 1 << 16;

/// How many short rows or columns are retried for the sake of one.
const RETRIED_TOGETHER: usize = 32;

impl Job<'_> {
    /// Writes every result of `part`, which is all of them.
    pub(crate) fn run(&self, serial: bool, sink: &dyn Sink, part: OutputPart) {
        match self.reducing.operands.get(1).and_then(|it| it.source.in_place()) {
            Some(_) if self.plan.has_query() => self.run_with_query(serial, sink, part),
            _ => self.share(serial, sink, part),
        }
    }

    /// Runs with an aligned copy of the query vector. The rows that meet it are bound by their loads, and one
    /// that straddles two cache lines counts twice.
    #[inline(never)]
    fn run_with_query(&self, serial: bool, sink: &dyn Sink, part: OutputPart) {
        let (mut plan, query) = (self.plan.clone(), self.reducing.operands[1].source);
        let piece = Piece::line(std::mem::take(&mut plan.axes.first.0[1]), plan.run().extent(1));
        let bytes = piece.size() * query.element_bytes();
        with_scratch(bytes, |copy| {
            query.copy(self.reducing.isa, &piece, copy);
            let mut operands =
                ArrayVec::<_, MAX_OPERANDS>::from_iter(self.reducing.operands.iter().copied());
            operands[1].source = query.with_data(query.span(&copy[..bytes]));
            let reducing = &Reducing { operands: &operands, ..*self.reducing };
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
                let (count, buffer) =
                    (self.plan.axes.results, self.fold_in_pieces(schedule, range, piece));
                let totals = self.totals(bytemuck::cast_slice(&buffer), self.plan.axes.count);
                let totals = totals.range(0, count, self.kernels.total_bytes);
                let retried =
                    self.retrier(totals).map(|job| job.fold_in_pieces(schedule, range, piece));
                let retried = retried.as_deref().map(bytemuck::cast_slice);
                sink.write(self.plan, &mut part, &TileTotals { count, totals, retried });
            }
        }
    }

    /// Writes the part's results on this thread. Scratch memory comes from `spare`, if that has enough.
    pub(crate) fn write_results(&self, sink: &dyn Sink, mut part: OutputPart, spare: &mut [u8]) {
        let plan = self.plan;
        let finishes_inline =
            plan.is_one_block() && plan.loop_shape != LoopShape::Rows && plan.first_position == 0;
        if finishes_inline && sink.takes_tiles() {
            self.write_inline(sink, &mut part, spare);
        }
        if part.remaining().is_empty() {
            return;
        }
        let sizes = Sizes::new(self, part.remaining().len());
        Folder::with(self, sizes, spare, &mut |folder| {
            while !part.remaining().is_empty() {
                let tile =
                    plan.tile_at(part.remaining().start, sizes.tile.min(part.remaining().len()));
                let (count, totals) =
                    (tile.results(), self.totals(folder.fold_totals(tile), plan.axes.count));
                let batch = TileTotals { count, totals, retried: None };
                match self.retrier(totals) {
                    Some(retrier) => self.write_retried(&retrier, sink, &mut part, &batch),
                    None => sink.write(self.plan, &mut part, &batch),
                }
            }
        });
    }

    /// Writes the part's next batch in small groups, and redoes only those that need it.
    #[cold]
    fn write_retried(
        &self,
        retrier: &Self,
        sink: &dyn Sink,
        part: &mut OutputPart,
        batch: &TileTotals<'_>,
    ) {
        let (plan, sizes, first) =
            (self.plan, Sizes::new(retrier, batch.count), part.remaining().start);
        let group = match plan.loop_shape {
            LoopShape::Rows => 1,
            _ if plan.lanes > 1 => plan.across.len,
            _ => RETRIED_TOGETHER.min(sizes.tile),
        };
        Folder::with(retrier, sizes, &mut [], &mut |folder| {
            let mut done = 0;
            while done < batch.count {
                let tile = plan.tile_at(first + done, group.min(batch.count - done));
                let count = tile.results();
                let totals = batch.totals.range(done, count, self.kernels.total_bytes);
                let retried = self.retrier(totals).map(|_| folder.fold_totals(tile));
                sink.write(plan, part, &TileTotals { count, totals, retried });
                done += count;
            }
        });
    }

    /// Has a kernel that finishes inline write results of one block each, for as long as the output allows it.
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
                if !sink.write_tile(plan, part, results.results(), call) {
                    break;
                }
            }
        });
    }

    /// The first pass folds subtrees of up to `piece` elements on many threads, for `range` results
    /// at a time. The second merges them, to the totals that the buffer starts with.
    fn fold_in_pieces(&self, schedule: Schedule, range: usize, piece: usize) -> Vec<u64> {
        let (plan, total_bytes) = (self.plan, self.kernels.total_bytes);
        let pieces = plan.pieces(piece);
        let piece_bytes = plan.axes.results * total_bytes;
        let mut buffer = vec![0; (pieces.len().max(REPEAT_SLOTS) * piece_bytes).div_ceil(8)];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut buffer);

        let tasks =
            pieces.iter().zip(bytes.chunks_exact_mut(piece_bytes)).flat_map(|(&node, totals)| {
                let ranges = totals.chunks_mut(range * total_bytes).enumerate();
                ranges.map(move |(index, totals)| (node, index * range, totals))
            });
        schedule.run(tasks, |(node, start, totals)| self.fold_piece(node, start, totals));

        self.merge_pieces(plan.root(), piece, 0, bytes);
        self.repeat(plan.axes.results, bytes);
        buffer
    }

    /// Fills `totals` with those of subtree `node`, for the results from `start` on.
    fn fold_piece(&self, node: Node, mut start: usize, mut totals: &mut [u8]) {
        let sizes = Sizes::new(self, totals.len() / self.kernels.total_bytes);
        Folder::with(self, sizes, &mut [], &mut |folder| {
            while !totals.is_empty() {
                let tile = self
                    .plan
                    .tile_at(start, sizes.tile.min(totals.len() / self.kernels.total_bytes));
                let folded = folder.fold_subtree(tile, node);
                let filled;
                (filled, totals) = std::mem::take(&mut totals).split_at_mut(folded.len());
                filled.copy_from_slice(folded);
                start += tile.results();
            }
        });
    }

    /// Merges the pieces under `node` into the first of them, which is number `first`. Returns the
    /// number of the next piece.
    fn merge_pieces(&self, node: Node, piece: usize, first: usize, totals: &mut [u8]) -> usize {
        let Some(split) = self.plan.split_above(node, piece) else { return first + 1 };
        let second = self.merge_pieces(split.left, piece, first, totals);
        let next = self.merge_pieces(split.right, piece, second, totals);
        let results = self.plan.axes.results;
        self.merge(
            Merge::run(first * results, second * results, results, split.position_offset),
            totals,
        );
        next
    }
}
