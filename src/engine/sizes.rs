//! How much is folded at once, and the scratch memory that it takes. None of it changes a result.

use super::job::{Job, REPEAT_SLOTS};
use super::loader::BUFFER_PADDING;
use super::table::LoopShape;
use crate::simd::{KEPT_SCRATCH_BYTES, MAX_VECTOR_BYTES};

/// Slots start on multiples of this many totals, which keeps vectors from straddling cache lines.
pub(crate) const SLOT_ALIGN: usize = 8;

/// An array of partials of this size stays in the first-level cache.
const STATE_ARRAY_BYTES: usize = 16 << 10;

/// From RAM, long reads matter more than that cache, and a deep tree of wide tiles does not fit a
/// kept buffer. So a job with many results may take more scratch, if it reads this many times as much.
const INPUT_PER_SCRATCH: usize = 128;
const MAX_SCRATCH_BYTES: usize = 512 << 10;

/// Rows are staged in pieces that stay in the first-level cache.
const STAGED_ROW_BYTES: usize = 16 << 10;

/// Columns are staged a whole block high, so a large job needs this much to read long lines.
const STAGED_COLUMN_BYTES: usize = 256 << 10;

/// The fewest columns that are staged together. Gathered ones need more, since each of their rows is found anew.
const MIN_STAGED_COLUMNS: usize = 8;
const MIN_GATHERED_COLUMNS: usize = 256;

/// An operand may have a copy, besides a buffer for each of two parts.
const OPERAND_PADDING: usize = 3 * BUFFER_PADDING;

#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    /// The most results in a tile.
    pub(crate) tile: usize,
    /// The most totals that one kernel call makes.
    pub(crate) call: usize,
    /// The most elements that are staged at once, or 0 if the job stages nothing.
    pub(crate) stage: usize,
}

impl Sizes {
    /// As large as is useful for `results` of the job's results, within its share of scratch.
    pub(crate) fn new(job: &Job<'_>, results: usize) -> Self {
        let plan = job.plan;
        let share = if plan.axes.results > 1 { plan.bytes() / INPUT_PER_SCRATCH } else { 0 };
        let budget = share.clamp(KEPT_SCRATCH_BYTES, MAX_SCRATCH_BYTES);
        // Narrow columns are folded all across, or their lanes would not be contiguous.
        let (least, lanes) =
            if plan.lanes > 1 { (plan.across.len * plan.lanes, plan.lanes) } else { (64, 1) };
        let reads_wide_rows = budget > KEPT_SCRATCH_BYTES
            && plan.across.len > STATE_ARRAY_BYTES / job.kernels.partials.number_bytes;
        let mut wanted = match plan.has_columns() {
            true if reads_wide_rows => 4 * STATE_ARRAY_BYTES / job.kernels.partials.number_bytes,
            true => STATE_ARRAY_BYTES / job.kernels.partials.number_bytes,
            false => 2048,
        };
        let blocks =
            plan.axes.reduced.get(1).map_or(1, |axis| axis.len).max(plan.blocks(plan.run().len));
        // Long rows that can stop early do so one by one.
        let stops_alone = job.kernels.all_are_settled.is_some()
            && plan.loop_shape == LoopShape::Rows
            && plan.size(plan.root()) > plan.block;
        let most = if stops_alone { 1 } else { results.min(plan.across.len * plan.batch.len) };
        let stage = Self::stage(job, results);
        loop {
            let tile = (wanted >> lanes.ilog2()).min(most);
            let sizes =
                Self { tile, call: wanted.min((tile * lanes).saturating_mul(blocks)), stage };
            if wanted / 2 < least || sizes.arrays_bytes(job) + sizes.totals_bytes(job) <= budget {
                return sizes;
            }
            wanted /= 2;
        }
    }

    #[inline]
    fn stage(job: &Job<'_>, results: usize) -> usize {
        let (plan, element_bytes) = (job.plan, job.staged_bytes);
        if element_bytes == 0 {
            return 0;
        }
        let elements = plan.size(plan.root()).saturating_mul(results);
        let (least, bytes) = if plan.has_columns() {
            let is_large = plan.axes.results > 1
                && elements >= 4 * STAGED_COLUMN_BYTES / plan.traits.element_bytes;
            let bytes = if is_large { STAGED_COLUMN_BYTES } else { 2 * STAGED_ROW_BYTES };
            let columns = if plan.reads_copies { MIN_GATHERED_COLUMNS } else { MIN_STAGED_COLUMNS };
            (plan.traits.column_steps.min(plan.run().len) * columns, bytes)
        } else {
            (plan.block + plan.traits.round, STAGED_ROW_BYTES)
        };
        least.max(bytes / element_bytes).min(elements)
    }

    /// The room for the arrays of a kernel that finishes inline.
    #[inline]
    pub(crate) fn inline_finish_bytes(job: &Job<'_>) -> usize {
        let Job { plan, kernels, .. } = *job;
        let columns = (plan.across.len * plan.batch.len)
            .min(STATE_ARRAY_BYTES / kernels.partials.number_bytes);
        if plan.has_columns() { kernels.arrays_bytes(columns) } else { 0 }
    }

    /// All the scratch that writing `results` of the job's results takes, if none needs a retry.
    pub(crate) fn spare_bytes(job: &Job<'_>, results: usize) -> usize {
        let sizes = Self::new(job, results);
        let folding = sizes.stage_bytes(job) + sizes.arrays_bytes(job) + sizes.totals_bytes(job);
        (folding + MAX_VECTOR_BYTES).max(Self::inline_finish_bytes(job))
    }

    #[inline]
    pub(crate) fn stage_bytes(self, job: &Job<'_>) -> usize {
        let padding = job.reducing.operands.len() * OPERAND_PADDING;
        if self.stage == 0 { 0 } else { self.stage * job.staged_bytes + padding }
    }

    #[inline]
    pub(crate) fn arrays_bytes(self, job: &Job<'_>) -> usize {
        let has_arrays = job.plan.has_columns() && !job.kernels.partials_are_totals;
        if has_arrays { job.kernels.arrays_bytes(self.call) } else { 0 }
    }

    #[inline]
    fn totals_bytes(self, job: &Job<'_>) -> usize {
        self.totals(job) * job.kernels.totals.bytes()
    }

    /// How many totals there must be room for.
    #[inline(never)]
    pub(crate) fn totals(self, job: &Job<'_>) -> usize {
        let plan = job.plan;
        let slot = self.tile.next_multiple_of(SLOT_ALIGN);
        // Narrow columns fold a ragged last row beside the others.
        let folding = plan.depth() * slot + if plan.lanes > 1 { 2 * self.call } else { self.call };
        let repeating = if plan.axes.repeats > 1 { REPEAT_SLOTS * slot } else { 0 };
        job.kernels.totals.padded(folding.max(repeating))
    }
}
