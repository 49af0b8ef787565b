//! How the totals of groups are cut up for the caches and the threads. None of it changes a result.
//!
//! A *patch* is a *strip* of lines and a range of groups. A task folds one patch over a *piece*, which is a subtree of the
//! blocks.

use std::fmt;
use std::ops::Range;

use super::plan::GroupPlan;
use crate::engine::axes::Axis;
use crate::engine::retry::RETRIED_TOGETHER;
use crate::engine::schedule::Schedule;

/// The partials of a strip stay in the second-level cache if they can, but its rows have at least so many bytes.
const TABLE_BYTES: usize = 256 << 10;
const STRIP_BYTES: usize = 512;

/// The most lines in a strip that is transposed as it is staged. The more there are, the less is read of each at a time.
const TRANSPOSED_LINES: usize = 32;

/// A kept axis that is shorter than this is staged together with the next.
const SHORT_ACROSS: usize = 8;

/// What a row costs besides its elements, in the bytes that could be read in that time.
const ROW_START: usize = 32;

/// Threads that share the groups each read all the labels. That pays only for rows of this size, or for tables that have
/// this much for each thread, and so miss the cache.
const SHARED_ROW_BYTES: usize = 256;
const SHARED_TABLE_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
pub(super) struct GroupSharing {
    pub(super) schedule: Schedule,
    /// The lines that strips do not cross: they are evenly spaced along one axis, or along two if that is staged.
    run: usize,
    /// The most lines in a strip, and the most groups in a range.
    pub(super) width: usize,
    pub(super) range: usize,
    strips: usize,
    ranges: usize,
    /// The blocks in a piece, which is a power of two, and the number of pieces.
    pub(super) piece: usize,
    pub(super) pieces: usize,
}

#[derive(Clone)]
pub(crate) struct Patch {
    pub(crate) lines: Range<usize>,
    pub(crate) groups: Range<usize>,
}

impl GroupSharing {
    /// For elements and partials of these sizes.
    pub(super) fn new(
        plan: &GroupPlan,
        [element_bytes, partial_bytes]: [usize; 2],
        serial: bool,
    ) -> Self {
        let (lines, blocks, across) = (plan.lines.lines(), plan.blocks(), plan.across.len);
        let is_short = plan.is_wide && across < SHORT_ACROSS;
        let (run, unit) = if is_short { (across * plan.batch.len, across) } else { (across, 1) };
        let row_bytes =
            if plan.is_wide { lines.saturating_mul(element_bytes) } else { lines * ROW_START };
        let schedule =
            Schedule::new(row_bytes.saturating_add(ROW_START).saturating_mul(plan.len), serial);

        let least = STRIP_BYTES / element_bytes;
        let most = match plan.is_wide {
            false => 1,
            true if plan.lines.interleaved < across => TRANSPOSED_LINES,
            true => {
                let fitting = TABLE_BYTES / partial_bytes / plan.groups;
                let shared = lines.div_ceil(schedule.tasks.div_ceil(blocks));
                fitting.min(shared).max(least).min(RETRIED_TOGETHER)
            }
        };
        // Strips are about equal, and whole cache lines wide where they can be.
        let even = run.div_ceil(run.div_ceil(most));
        let width = if is_short {
            (even / unit).max(1) * unit
        } else {
            even.next_multiple_of((64 / element_bytes).min(most)).min(most).min(run)
        };
        let strips = lines / run * run.div_ceil(width);

        let piece = blocks.div_ceil(schedule.tasks.div_ceil(strips)).next_power_of_two();
        let pieces = blocks.div_ceil(piece);
        let mut ranges = schedule.threads.div_ceil(strips.saturating_mul(pieces));
        if width * element_bytes < SHARED_ROW_BYTES || plan.across.stride() != 1 {
            ranges =
                ranges.min(plan.groups.saturating_mul(width * partial_bytes) / SHARED_TABLE_BYTES);
        }
        let range = plan.groups.div_ceil(ranges.max(1));
        Self {
            schedule,
            run,
            width,
            range,
            strips,
            ranges: plan.groups.div_ceil(range),
            piece,
            pieces,
        }
    }

    pub(super) fn patches(&self) -> usize {
        self.strips * self.ranges
    }

    /// The patches of a strip are numbered in turn.
    pub(super) fn patch(&self, plan: &GroupPlan, number: usize) -> Patch {
        let (strip, first_group) = (number / self.ranges, number % self.ranges * self.range);
        let per_run = self.run.div_ceil(self.width);
        let (run, column) = (strip / per_run * self.run, strip % per_run * self.width);
        Patch {
            lines: run + column..run + self.run.min(column + self.width),
            groups: first_group..plan.groups.min(first_group + self.range),
        }
    }

    /// The outer and the inner axis of a strip of `width` lines.
    pub(super) fn strip_axes(&self, plan: &GroupPlan, width: usize) -> [Axis; 2] {
        let inner = width.min(plan.across.len);
        [Axis { len: width / inner, ..plan.batch }, Axis { len: inner, ..plan.across }]
    }
}

impl fmt::Display for GroupSharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { strips, ranges, pieces, .. } = self;
        write!(
            f,
            "sharing {strips} strips of lines, {ranges} ranges of groups and {pieces} pieces of the axis"
        )
    }
}
