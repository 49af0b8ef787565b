//! A planned reduction from start to end, on one thread or many.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::folder::Folder;
use super::output::{Batch, Sink, Ticket};
use super::region::Region;
use super::sizes::{REPEAT_SLOTS, Sizes};
use super::{Other, Schedule, threads};
use crate::array::Flags;
use crate::kernel::{Block, Kernels, LoopShape, Merge, Operands, Rescue, Totals};
use crate::op::traits::Params;
use crate::plan::{Node, Plan};
use crate::simd::{Extent, Span, Supported, with_scratch, with_spare};

/// The most results that a kernel writes straight to the output. A rescue wastes one such call.
const FINISHED_TOGETHER: usize = 1 << 16;

/// How many short rows or columns are rescued for the sake of one.
const RESCUED_TOGETHER: usize = 32;

/// One reduction, with its types erased.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub(super) plan: &'a Plan,
    pub(super) input: Span<'a>,
    pub(super) other: Option<&'a Other<'a>>,
    pub(super) flags: Option<&'a Flags<'a>>,
    pub(super) params: &'a Params,
    pub(super) isa: Supported,
    pub(super) kernels: &'static Kernels,
    pub(super) rescue: Option<&'static Rescue>,
    /// Set once some subtree settles every result, so that all threads can stop.
    pub(super) settled: &'a AtomicBool,
}

impl Job<'_> {
    /// Writes every result that `ticket` stands for, which is all of them.
    pub(super) fn run(&self, serial: bool, sink: &dyn Sink, ticket: Ticket) {
        match self.other.filter(|_| self.plan.has_query()) {
            Some(query) => self.run_with_copy(query, serial, sink, ticket),
            None => self.run_in_place(serial, sink, ticket),
        }
    }

    /// Runs with an aligned copy of the one row that all the others meet. They are bound by their
    /// loads, and one that straddles two cache lines counts twice.
    #[inline(never)]
    fn run_with_copy(&self, query: &Other<'_>, serial: bool, sink: &dyn Sink, ticket: Ticket) {
        let (mut plan, line) = (self.plan.clone(), self.plan.run().in_other());
        let (first, bytes) =
            (std::mem::take(&mut plan.first.other), line.len * plan.traits.element_bytes);
        with_scratch(bytes, |copy| {
            let axes = [Extent::UNIT, Extent::UNIT, Extent::UNIT, line];
            let data =
                (self.kernels.arrange)(self.isa, query.data, first, axes, &mut copy[..bytes]);
            Job { plan: &plan, other: Some(&Other { data, ..*query }), ..*self }
                .run_in_place(serial, sink, ticket);
        });
    }

    fn run_in_place(&self, serial: bool, sink: &dyn Sink, mut ticket: Ticket) {
        match Schedule::new(self.plan, serial) {
            Schedule::Serial => self.write_results(sink, ticket, &mut []),
            Schedule::Results { threads, range } => {
                threads::share(threads, self.plan.bytes(), ticket.split(range), |ticket| {
                    self.write_results(sink, ticket, &mut [])
                });
            }
            Schedule::TwoPasses { threads, range, piece } => {
                let (count, buffer) =
                    (self.plan.results, self.fold_in_pieces(threads, range, piece));
                let totals = self.totals(bytemuck::cast_slice(&buffer), self.plan.count);
                let totals = totals.range(0, count, self.kernels.total_bytes);
                let rescued =
                    self.rescuer(totals).map(|job| job.fold_in_pieces(threads, range, piece));
                let rescued = rescued.as_deref().map(bytemuck::cast_slice);
                sink.write(self.plan, &mut ticket, &Batch { count, totals, rescued });
            }
        }
    }

    /// Totals of this job, of `count` elements each.
    pub(super) fn totals<'t>(&'t self, bytes: &'t [u8], count: usize) -> Totals<'t> {
        Totals { bytes, count, first_position: self.plan.first_position, params: self.params }
    }

    /// The job that redoes `totals`, if any of them needs it.
    fn rescuer(&self, totals: Totals<'_>) -> Option<Self> {
        let rescue = self.rescue.filter(|rescue| rescue.is_needed.call(self.isa, totals, ()))?;
        Some(Self { kernels: rescue.kernels, rescue: None, ..*self })
    }

    /// Writes the ticket's results on this thread. Scratch memory comes from `spare`, if that has enough.
    pub(super) fn write_results(&self, sink: &dyn Sink, mut ticket: Ticket, spare: &mut [u8]) {
        let plan = self.plan;
        let is_fused =
            plan.is_one_block() && plan.loop_shape != LoopShape::Rows && plan.first_position == 0;
        if is_fused && sink.takes_blocks() {
            self.write_blocks(sink, &mut ticket, spare);
        }
        let Some(remaining) = ticket.remaining() else { return };
        let sizes = Sizes::new(self, remaining.len());
        Folder::with(self, sizes, spare, |folder| {
            while let Some(Range { start, end }) = ticket.remaining() {
                let tile = plan.tile_at(start, sizes.tile.min(end - start));
                let (count, totals) =
                    (tile.results(), self.totals(folder.fold_totals(tile), plan.count));
                let batch = Batch { count, totals, rescued: None };
                match self.rescuer(totals) {
                    Some(rescuer) => self.write_rescued(&rescuer, sink, &mut ticket, &batch),
                    None => sink.write(self.plan, &mut ticket, &batch),
                }
            }
        });
    }

    /// Writes the ticket's next batch in small groups, and redoes only those that need it.
    #[cold]
    fn write_rescued(
        &self,
        rescuer: &Self,
        sink: &dyn Sink,
        ticket: &mut Ticket,
        batch: &Batch<'_>,
    ) {
        let (plan, sizes, first) =
            (self.plan, Sizes::new(rescuer, batch.count), ticket.first(batch.count));
        let group = match plan.loop_shape {
            LoopShape::Rows => 1,
            _ if plan.lanes > 1 => plan.across.len,
            _ => RESCUED_TOGETHER.min(sizes.tile),
        };
        Folder::with(rescuer, sizes, &mut [], |folder| {
            let mut done = 0;
            while done < batch.count {
                let tile = plan.tile_at(first + done, group.min(batch.count - done));
                let count = tile.results();
                let totals = batch.totals.range(done, count, self.kernels.total_bytes);
                let rescued = self.rescuer(totals).map(|_| folder.fold_totals(tile));
                sink.write(plan, ticket, &Batch { count, totals, rescued });
                done += count;
            }
        });
    }

    /// Has a fused kernel write results of one block each, for as long as the output allows it.
    fn write_blocks(&self, sink: &dyn Sink, ticket: &mut Ticket, mut spare: &mut [u8]) {
        let Self { plan, params, isa, .. } = *self;
        with_spare(&mut spare, Sizes::fused_bytes(self), |planes, _| {
            while let Some(Range { start, end }) = ticket.remaining() {
                let results = plan.tile_at(start, FINISHED_TOGETHER.min(end - start));
                let tiles = &[self.input_tile(&Region::new(plan, results, plan.run()))];
                let block = Block {
                    loop_shape: plan.loop_shape,
                    is_streamed: plan.joining.is_streamed,
                    isa,
                    operands: &Operands { tiles, params },
                    planes,
                };
                if !sink.write_block(plan, ticket, results.results(), block) {
                    break;
                }
            }
        });
    }

    /// The first pass folds subtrees of up to `piece` elements on many threads, for `range` results
    /// at a time. The second merges them, to the totals that the buffer starts with.
    fn fold_in_pieces(&self, threads: usize, range: usize, piece: usize) -> Vec<u64> {
        let (plan, total_bytes) = (self.plan, self.kernels.total_bytes);
        let pieces = plan.pieces(piece);
        let piece_bytes = plan.results * total_bytes;
        let mut buffer = vec![0; (pieces.len().max(REPEAT_SLOTS) * piece_bytes).div_ceil(8)];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut buffer);

        let tasks =
            pieces.iter().zip(bytes.chunks_exact_mut(piece_bytes)).flat_map(|(&node, totals)| {
                let ranges = totals.chunks_mut(range * total_bytes).enumerate();
                ranges.map(move |(index, totals)| (node, index * range, totals))
            });
        threads::share(threads, plan.bytes(), tasks, |(node, start, totals)| {
            self.fold_piece(node, start, totals)
        });

        self.merge_pieces(plan.root(), piece, 0, bytes);
        self.repeat(plan.results, bytes);
        buffer
    }

    /// Fills `totals` with those of subtree `node`, for the results from `start` on.
    fn fold_piece(&self, node: Node, mut start: usize, mut totals: &mut [u8]) {
        let sizes = Sizes::new(self, totals.len() / self.kernels.total_bytes);
        Folder::with(self, sizes, &mut [], |folder| {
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
        let results = self.plan.results;
        self.merge(
            Merge::run(first * results, second * results, results, split.position_offset),
            totals,
        );
        next
    }

    pub(super) fn merge(&self, merge: Merge, totals: &mut [u8]) {
        self.kernels.merge.call(self.isa, &merge, totals);
    }

    /// Merges each of the first `count` totals with itself as often as axes of stride 0 repeat it.
    /// Equal subtrees have equal totals, so doubling gives the tree's result in a few steps.
    pub(super) fn repeat(&self, count: usize, totals: &mut [u8]) {
        let bytes = count * self.kernels.total_bytes;
        let double = |slot: usize, totals: &mut [u8]| {
            totals.copy_within(slot * bytes..(slot + 1) * bytes, (slot + 1) * bytes);
            self.merge(Merge::run(slot * count, (slot + 1) * count, count, 0), totals);
        };
        let lowest_bit = self.plan.repeats.trailing_zeros();
        for _ in 0..lowest_bit {
            double(0, totals);
        }
        let mut higher_bits = self.plan.repeats >> lowest_bit >> 1;
        if higher_bits > 0 {
            totals.copy_within(..bytes, bytes);
        }
        while higher_bits > 0 {
            double(1, totals);
            if higher_bits & 1 == 1 {
                self.merge(Merge::run(0, count, count, 0), totals);
            }
            higher_bits >>= 1;
        }
    }
}
