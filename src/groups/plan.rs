//! What decides the order of operations when rows are scattered. It follows from the input's layout and the number of
//! groups alone.

use super::kernel::find_slots::SPARE_SLOTS;
use crate::array::Layout;
use crate::engine::axes::Axis;
use crate::engine::job::Reducing;
use crate::engine::kernel::order::{group_blocks, group_copies, has_wide_rows};
use crate::engine::sliced::Sliced;

pub(super) struct GroupPlan {
    /// It numbers the lines, and places their results in a row-major output.
    pub(super) lines: Sliced,
    /// The first kept axes as one, and the next as one.
    pub(super) across: Axis,
    pub(super) batch: Axis,
    /// The length of the axis.
    pub(super) len: usize,
    pub(super) groups: usize,
    /// Whether lines are folded side by side.
    pub(super) is_wide: bool,
    /// How many slots each group has, which the rows are dealt to.
    pub(super) copies: usize,
    /// The rows from one sweep of a table to the next.
    pub(super) sweep: usize,
    /// The rows in a block. Each block has a table of its own, and those merge as a tree.
    pub(super) block: usize,
}

impl GroupPlan {
    /// For results of `shape`, which is not empty.
    pub(super) fn new(reducing: &Reducing<'_>, axis: usize, shape: &[usize]) -> Self {
        let lines = Sliced::of_lines(reducing, axis, &Layout::packed(shape, 0));
        let mut kept = lines.spare_plan();
        let (across, batch) = (kept.take_kept(), kept.take_kept());
        let (len, groups) = (reducing.operands[0].dims.shape()[axis], shape[axis]);
        let is_wide = has_wide_rows(lines.lines(), lines.interleaved);
        let copies = if is_wide { 1 } else { group_copies(groups, len) };
        let [sweep, block] = group_blocks(groups * copies, is_wide);
        Self { lines, across, batch, len, groups, is_wide, copies, sweep, block }
    }

    pub(super) fn blocks(&self) -> usize {
        self.len.div_ceil(self.block).max(1)
    }

    /// The slots of a table for so many of the groups.
    pub(super) fn slots(&self, groups: usize) -> usize {
        if self.is_wide { groups } else { self.copies * groups + SPARE_SLOTS }
    }
}
