//! The totals of whole blocks, from which the middles of long windows are made.
//!
//! A *level* has a row for each block of the one below, and the lowest for each block of elements. Its row `n` is the
//! total of block `n + 1`, since block 0 is in no window's middle. Windows only move on, so a level holds only the
//! rows that the present ones span, and finds each once.

use std::ops::Range;

use super::kernel::running::{Running, StateRows};
use super::memory::Memory;
use super::panel::PanelRows;
use super::reader::{Items, Reader, Runs, Workspace};
use crate::engine::kernel::order::{LEVEL_BLOCK, LEVEL_PASS};

#[derive(Default)]
pub(super) struct Level {
    pub(super) totals: BlockTotals,
    /// The *core* of each of some groups of windows below: the total of the whole blocks that they all cover.
    pub(super) cores: Memory,
    pub(super) groups: Range<usize>,
    /// The rows of this level that each core is made of, where those are not evenly spaced.
    pub(super) ranges: Memory,
}

impl Level {
    /// How many levels windows of up to `len` elements need, if a block has `block` of those.
    pub(super) fn count(len: usize, block: usize) -> usize {
        if len > block { 1 + Self::count(len / block, LEVEL_BLOCK) } else { 0 }
    }

    /// Forgets all, for another strip.
    pub(super) fn clear(&mut self) {
        (self.totals.held, self.totals.capacity, self.groups) = (0..0, 0, 0..0);
    }
}

#[derive(Default)]
pub(super) struct BlockTotals {
    memory: Memory,
    /// The rows in the memory, and how many it has room for.
    held: Range<usize>,
    capacity: usize,
}

impl BlockTotals {
    /// Finds any of the `wanted` rows that it lacks. `below` must have their blocks.
    #[inline(never)]
    pub(super) fn hold(
        &mut self,
        reader: &Reader<'_>,
        work: &mut Workspace,
        below: Items<'_>,
        wanted: Range<usize>,
    ) -> Items<'_> {
        // Twice the room leaves few rows to move for each that is found.
        let grows = wanted.len() > self.capacity * 3 / 4;
        if grows {
            self.capacity = 2 * wanted.len();
        }
        if grows || !self.held.contains(&wanted.start) {
            self.held = wanted.start..wanted.start;
        }
        let (lines, block, Reader { kernels, reducing, .. }) =
            (reader.strip.width(), reader.block(below), reader);
        let states = self.memory.states(kernels.form, self.capacity * lines);
        if wanted.end - self.held.start > self.capacity {
            let kept = (self.held.end - wanted.start) * lines;
            states.copy_from(&states.window((wanted.start - self.held.start) * lines, kept));
            self.held.start = wanted.start;
        }
        while self.held.end < wanted.end {
            let count = reader.runs_in_panel(block).min(wanted.end - self.held.end);
            let runs =
                Runs { first: (self.held.end + 1) * block, count, apart: block, rows: block };
            let (panel, end) = (
                reader.load_quickest(&mut work.staging, below, runs),
                Some(states.skip(self.held.len() * lines)),
            );
            if let PanelRows::States(rows) = panel.rows {
                // Two short passes round less often than one long one, which adds up over the levels.
                let (width, rest) = (count * lines, LEVEL_BLOCK / LEVEL_PASS);
                let partials = work.table.states(kernels.form, rest * width);
                let first =
                    &Running { rows: 0..LEVEL_PASS, end: Some(partials), ..Running::default() };
                kernels.fold_states(reducing.isa, rows.joined(rest), rest * width, first);
                let second = &Running { rows: 0..rest, end, ..Running::default() };
                kernels.fold_states(reducing.isa, StateRows::new(partials, width), width, second);
            } else {
                panel.fold(&Running { rows: 0..block, end, ..Running::default() });
            }
            self.held.end += count;
        }
        Items::Totals { states, first: self.held.start }
    }
}
