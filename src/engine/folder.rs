//! Folds one tile of results at a time, on one thread, in scratch memory.
//!
//! The totals are a stack. Folding anything "at" an index leaves its totals there, and may use all
//! the room after it.

use std::sync::atomic::Ordering;

use super::axes::{Axis, MAX_OPERANDS};
use super::job::{Job, Reducing};
use super::kernel::finish::Totals;
use super::kernel::input::KernelInput;
use super::kernel::merge::Merge;
use super::kernel::order::MAX_ROW_BLOCKS;
use super::kernel::rows::RowsInput;
use super::plan::ResultTile;
use super::region::Region;
use super::sizes::{SLOT_ALIGN, Sizes};
use super::table::{LoopShape, TileCall};
use super::tree::Node;
use crate::input::piece::Piece;
use crate::simd::{StateArrays, Tile, with_spare};

/// An op that can stop early looks at its totals at least once in this many bytes of input.
const UNCHECKED_BYTES: usize = 32 << 10;

pub(crate) struct Folder<'a> {
    job: &'a Job<'a>,
    sizes: Sizes,
    arrays: &'a mut [u8],
    totals: StateArrays<'a>,
    stage: &'a mut [u8],
    /// What the stage has of each operand. One that repeats, such as a query, is staged only once.
    held: [Option<Piece>; MAX_OPERANDS],
}

impl<'a> Folder<'a> {
    #[inline(never)]
    pub(crate) fn with(
        job: &Job<'_>,
        sizes: Sizes,
        mut spare: &mut [u8],
        work: &mut dyn FnMut(&mut Folder<'_>),
    ) {
        let (arrays_bytes, form, len) =
            (sizes.arrays_bytes(job), job.kernels.totals, sizes.totals(job));
        with_spare(&mut spare, sizes.stage_bytes(job), |stage, spare| {
            with_spare(spare, arrays_bytes + len * form.bytes(), |scratch, _| {
                let (arrays, totals) = scratch.split_at_mut(arrays_bytes);
                let totals = StateArrays::new(totals, form, len);
                work(&mut Folder { job, sizes, arrays, totals, stage, held: [None; MAX_OPERANDS] });
            });
        });
    }

    /// The totals of `tile`, which last until the next fold.
    #[inline]
    pub(crate) fn fold_totals(&mut self, tile: ResultTile) -> StateArrays<'a> {
        let totals = self.fold_subtree(tile, self.job.plan.root());
        if self.job.plan.axes.repeats > 1 {
            self.job.repeat([totals, self.totals.window(totals.len(), totals.len())]);
        }
        totals
    }

    /// The same, over the elements under `node`.
    #[inline]
    pub(crate) fn fold_subtree(&mut self, tile: ResultTile, node: Node) -> StateArrays<'a> {
        self.fold(tile, node, 0);
        self.totals.window(0, tile.results())
    }

    fn fold(&mut self, tile: ResultTile, node: Node, at: usize) {
        let plan = self.job.plan;
        let (run, settles) = (plan.run(), self.job.kernels.all_are_settled.is_some());
        let merges_blocks = plan.loop_shape == LoopShape::Rows
            && self.sizes.stage == 0
            && !settles
            && !self.job.is_retry;
        let blocks_per_call = if merges_blocks { MAX_ROW_BLOCKS } else { 1 };
        let here = ResultTile { first: tile.first.plus(node.offset), ..tile };
        if node.axis == 0 && plan.blocks(node.len) <= blocks_per_call {
            return self.fold_run(here, node.len, at);
        }

        // With only one item of results, a call's spare batch dimension can fold several leaves of the tree.
        let leaves = match node.axis {
            0 if blocks_per_call == 1 && node.len & (plan.block - 1) == 0 => {
                Some((plan.blocks(node.len), plan.block, plan.block))
            }
            1 if plan.blocks(run.len) <= blocks_per_call => Some((node.len, 1, run.len)),
            _ => None,
        };
        if let Some((count, unit, len)) = leaves
            && tile.items.len == 1
            && count.saturating_mul(tile.width * plan.lanes) <= self.sizes.call
            && (!settles || count * len * tile.width <= UNCHECKED_BYTES / plan.traits.element_bytes)
        {
            let items = plan.axes.reduced[node.axis].stepped(count, unit as isize);
            self.fold_run(ResultTile { items, ..here }, len, at);
            return self.merge_leaves(at, count, tile.width, items.target as usize);
        }

        if let Some(split) = plan.split(node) {
            let right_at = at + tile.results().next_multiple_of(SLOT_ALIGN);
            self.fold(tile, split.left, at);
            if settles && self.can_stop(tile, split.left, at) {
                return;
            }
            self.fold(tile, split.right, right_at);
            self.merge([at, right_at], tile.results(), (1, [0, 0]), split.position_offset);
        }
    }

    /// A [`Merge`] within the stack.
    #[inline(never)]
    fn merge(
        &self,
        first: [usize; 2],
        width: usize,
        (count, pitch): (usize, [usize; 2]),
        position_offset: usize,
    ) {
        let arrays = [&self.totals; 2];
        self.job.merge(&Merge { arrays, first, pitch, width, count, position_offset });
    }

    /// Whether the totals of `node` settle the tile's results, or another thread has settled them.
    fn can_stop(&self, tile: ResultTile, node: Node, at: usize) -> bool {
        let Job { plan, reducing, kernels, settled, .. } = *self.job;
        let totals =
            &Totals::new(self.totals.window(at, tile.results()), plan.size(node), reducing.params);
        let are_settled = kernels.all_are_settled.is_some_and(|all| all(totals));
        if are_settled && tile.results() == plan.axes.results {
            settled.store(true, Ordering::Relaxed);
        }
        are_settled || settled.load(Ordering::Relaxed)
    }

    /// Merges `count` runs of `width` totals into the first. Merging neighbours from the bottom up
    /// makes the same tree as `Plan::split` does from the top down.
    fn merge_leaves(&mut self, at: usize, count: usize, width: usize, position_step: usize) {
        let mut apart = 1;
        while apart < count {
            let pairs = (count + apart - 1) >> (apart.ilog2() + 1);
            let runs = (pairs, [2 * apart * width; 2]);
            self.merge([at, at + apart * width], width, runs, apart * position_step);
            apart *= 2;
        }
    }

    /// Folds `len` elements of the run, which one kernel call can take.
    #[inline]
    fn fold_run(&mut self, mut tile: ResultTile, len: usize, at: usize) {
        let plan = self.job.plan;
        let mut run = Axis { len, ..plan.run() };
        let position_step = run.target as usize;
        if plan.lanes > 1 {
            return self.fold_narrow(tile, len, at);
        }
        if plan.loop_shape == LoopShape::Rows && run.stride() < 0 {
            (tile.first, run) = (tile.first.along(run, len - 1), run.stepped(len, -1));
        }
        self.fold_region(&Region::new(plan, tile, run), position_step, at);
    }

    /// Folds several rows at a time as if they were one wide row, and then merges its halves.
    fn fold_narrow(&mut self, tile: ResultTile, len: usize, at: usize) {
        let plan = self.job.plan;
        let (run, width, items) = (plan.run(), tile.width, tile.items.len);
        let position_step = run.target as usize;
        // A gathered slice is folded some of its columns at a time, which must not show in the order.
        let lanes = plan.joining.lanes(plan.across.len, len);
        let (wide, ragged) = (lanes * width, len & (lanes - 1));

        let rows = Region::new(plan, tile, run.stepped(len >> lanes.ilog2(), lanes as isize));
        self.fold_region(
            &Region { joined: Axis { len: lanes, ..run }, ..rows },
            lanes * position_step,
            at,
        );
        if ragged > 0 {
            let (first, joined) =
                (tile.first.along(run, len - ragged), Axis { len: ragged, ..run });
            let (width, source) = (ragged * width, at + items * wide);
            self.fold_region(&Region { first, rows: Axis::UNIT, joined, ..rows }, 0, source);
            self.merge([at, source], width, (items, [wide, width]), (len - ragged) * position_step);
        }
        for half in (0..lanes.ilog2()).rev().map(|level| 1 << level) {
            let runs = (items, [wide; 2]);
            self.merge([at, at + half * width], half * width, runs, half * position_step);
        }
        for item in 1..items {
            self.totals
                .skip(at + item * width)
                .copy_from(&self.totals.window(at + item * wide, width));
        }
    }

    /// One kernel call, or one for each part of the region that fits the stage.
    #[inline]
    fn fold_region(&mut self, region: &Region, position_step: usize, at: usize) {
        let (job, room) = (self.job, self.sizes.stage);
        let mut call = |tiles: &[Tile<'_>], at: usize| {
            let (Job { plan, kernels, loop_shape, .. }, Reducing { params, isa, .. }) =
                (*job, *job.reducing);
            let (operands, totals) = (&KernelInput { tiles, params }, &self.totals.skip(at));
            if plan.loop_shape == LoopShape::Rows {
                let reversed = plan.run().stride() < 0;
                let prefetches = room == 0 && plan.prefetches_rows();
                kernels.rows.call(
                    isa,
                    &RowsInput { operands, reversed, position_step, prefetches },
                    totals,
                );
            } else {
                let call = TileCall {
                    loop_shape,
                    is_streamed: plan.joining.is_streamed,
                    isa,
                    operands,
                    arrays: self.arrays,
                };
                (kernels.fold_tile)(call, totals, position_step);
            }
        };
        if room == 0 {
            return match job.only_tile(region) {
                Some(tile) => call(&[tile], at),
                None => call(&job.tiles(region, (&mut [], 0), &mut []), at),
            };
        }
        let (mut item, mut column, width) = (0, 0, region.width());
        let totals_per_item = if job.plan.has_columns() { width } else { 1 };
        while item < region.items.len {
            let part = region.part(job.plan, item, column, room);
            let tiles = job.tiles(&part, (self.stage, room), &mut self.held);
            call(&tiles, at + item * totals_per_item + column);
            column += part.width();
            if column == width {
                (item, column) = (item + part.items.len, 0);
            }
        }
    }
}
