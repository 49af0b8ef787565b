//! How a grid is cut up for the caches and the threads. None of it changes a result.

use super::fold::GRID_ROWS;
use super::table::GridTable;
use crate::engine::kernel::order::GRID_BLOCK;
use crate::engine::schedule::Schedule;
use crate::pairs::plan::AllPairs;
use crate::simd::MAX_VECTOR_BYTES;

/// A tile's panels stay in the second-level cache.
const PANEL_BYTES: usize = 256 << 10;

/// The most sub-arrays of `y` in a tile.
const MAX_WIDTH: usize = 512;

/// What is staged at once, and the totals of a strip of one block, stay in the first-level cache.
const STAGE_BYTES: usize = GRID_BLOCK * MAX_VECTOR_BYTES;
const STRIP_BYTES: usize = 12 << 10;

/// Sub-arrays of several blocks are transposed again for each strip, so their strips are taller.
const TALL_STRIP_BYTES: usize = 128 << 10;

/// The most sub-arrays of `x` in a patch, whose norms are kept.
const MAX_PATCH_ROWS: usize = 512 * GRID_ROWS;

/// A *tile* is some sub-arrays of `y`, and a *strip* some of `x`. A *patch* of them is one task.
#[derive(Clone, Copy)]
pub(crate) struct Tiling {
    /// The blocks of a sub-array, and the words of the longest.
    pub(crate) blocks: usize,
    pub(crate) words: usize,
    pub(crate) word_bytes: usize,
    /// The sub-arrays in a strip, and in a tile, which makes whole panels on every backend.
    pub(crate) strip: usize,
    pub(crate) width: usize,
    /// How many sub-arrays of a strip are staged at once, and how many of a tile.
    pub(crate) staged: [usize; 2],
    /// The rows and columns in a task.
    pub(crate) task: [usize; 2],
    pub(crate) schedule: Schedule,
}

/// The largest multiple of `unit` up to `most`, but at least one, and no more than covers `needed`.
fn fit(most: usize, unit: usize, needed: usize) -> usize {
    (most / unit).clamp(1, needed.div_ceil(unit)) * unit
}

impl Tiling {
    /// The same strips, tiles and patches, for the words of the op's retry.
    pub(crate) fn for_retry(&self, plan: &AllPairs, kernels: &GridTable) -> Self {
        let Self { blocks, words, word_bytes, staged, .. } = Self::new(plan, kernels, true);
        Self { blocks, words, word_bytes, staged, ..*self }
    }

    pub(crate) fn new(plan: &AllPairs, kernels: &GridTable, serial: bool) -> Self {
        let [rows, columns, len] = plan.sizes();
        let (all_words, word_bytes) =
            (len.div_ceil(kernels.per_word), kernels.per_word * kernels.element_bytes);
        let (blocks, words) = (all_words.div_ceil(GRID_BLOCK), all_words.min(GRID_BLOCK));
        let (line_bytes, lanes) = (words * word_bytes, MAX_VECTOR_BYTES / word_bytes);

        let width = fit((PANEL_BYTES / line_bytes).min(MAX_WIDTH), 4 * lanes, columns)
            .min(columns.next_multiple_of(lanes));
        let strip_bytes = if blocks > 1 { TALL_STRIP_BYTES } else { STRIP_BYTES };
        let strip = fit(strip_bytes / (width * kernels.totals.bytes()), GRID_ROWS, rows);
        let staged = [(GRID_ROWS, strip), (lanes, width)]
            .map(|(unit, needed)| fit(STAGE_BYTES / line_bytes, unit, needed));

        // A pair takes about as long as reading a third of one sub-array from memory, and its result.
        let bytes = rows
            .saturating_mul(columns)
            .saturating_mul((all_words / 3).saturating_mul(word_bytes).saturating_add(8));
        let schedule @ Schedule { tasks, .. } = Schedule::new(bytes, serial);
        // Tasks that share out `y` transpose nothing twice.
        let patch_columns = columns.div_ceil(tasks).next_multiple_of(width);
        let row_parts = tasks.div_ceil(columns.div_ceil(patch_columns));
        let patch_rows = rows.div_ceil(row_parts).next_multiple_of(GRID_ROWS).min(MAX_PATCH_ROWS);
        let schedule =
            schedule.for_tasks(rows.div_ceil(patch_rows) * columns.div_ceil(patch_columns));
        Self {
            blocks,
            words,
            word_bytes,
            strip,
            width,
            staged,
            task: [patch_rows, patch_columns],
            schedule,
        }
    }
}
