//! Shares few results between threads. The first pass folds subtrees, the *pieces*, and the second merges them.
//!
//! These functions run once for much work, and are `#[cold]` so that they are compiled to be small.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::folder::Folder;
use super::job::{Job, REPEAT_SLOTS};
use super::kernel::merge::Merge;
use super::schedule::Schedule;
use super::sizes::Sizes;
use super::tree::Node;
use crate::simd::{StateArrays, StateForm};

/// The totals of each piece, in ranges of results. Each range has arrays of its own, which one task writes.
pub(crate) struct PieceTotals {
    bytes: Vec<Cell<u8>>,
    form: StateForm,
    results: usize,
    range: usize,
    pub(crate) stayed_in_range: bool,
}

impl PieceTotals {
    /// Folds subtrees of up to `piece` elements, for `range` results at a time, and merges them into the first.
    #[cold]
    pub(crate) fn fold(job: &Job<'_>, schedule: Schedule, range: usize, piece: usize) -> Self {
        let (plan, form, pieces) = (job.plan, job.kernels.totals, job.plan.pieces(piece));
        let (results, piece_bytes) = (plan.axes.results, plan.axes.results * form.bytes());
        let mut bytes = vec![0; pieces.len().max(REPEAT_SLOTS) * piece_bytes];
        let tasks =
            pieces.iter().zip(bytes.chunks_exact_mut(piece_bytes)).flat_map(|(&node, totals)| {
                let ranges = totals.chunks_mut(range * form.bytes()).enumerate();
                ranges.map(move |(index, totals)| (node, index * range, totals))
            });
        let (table, in_range) = (job.reducing.table, AtomicBool::new(true));
        schedule.run(tasks, |(node, first, totals)| {
            table.watch_range();
            fold_piece(job, node, first, StateArrays::filling(totals, form), &mut []);
            in_range.fetch_and(table.has_stayed_in_range(), Relaxed);
        });

        let bytes = bytes.into_iter().map(Cell::new).collect();
        let mut totals = Self { bytes, form, results, range, stayed_in_range: false };
        table.watch_range();
        for first in (0..results).step_by(range) {
            totals.merge(job, (plan.root(), piece), 0, first);
            if plan.axes.repeats > 1 {
                job.repeat([totals.of_piece(0, first), totals.of_piece(1, first)]);
            }
        }
        totals.stayed_in_range = in_range.into_inner() && table.has_stayed_in_range();
        totals
    }

    /// The totals of the range that starts at result number `first`.
    pub(crate) fn merged(&self, first: usize) -> StateArrays<'_> {
        self.of_piece(0, first)
    }

    #[inline(never)]
    fn of_piece(&self, number: usize, first: usize) -> StateArrays<'_> {
        let memory = &self.bytes[(number * self.results + first) * self.form.bytes()..];
        StateArrays::in_cells(memory, self.form, self.range.min(self.results - first))
    }

    /// Merges the pieces under `node` into the first of them, which has this `number`. Returns the number of the
    /// next piece.
    #[cold]
    fn merge(
        &self,
        job: &Job<'_>,
        (node, piece): (Node, usize),
        number: usize,
        first: usize,
    ) -> usize {
        let Some(split) = job.plan.split_above(node, piece) else { return number + 1 };
        let second = self.merge(job, (split.left, piece), number, first);
        let next = self.merge(job, (split.right, piece), second, first);
        let (earlier, later) = (self.of_piece(number, first), self.of_piece(second, first));
        job.merge(&Merge::run(&earlier, &later, split.position_offset));
        next
    }
}

/// Fills `totals` with those of subtree `node`, for the results from number `first` on.
#[cold]
pub(super) fn fold_piece(
    job: &Job<'_>,
    node: Node,
    mut first: usize,
    mut totals: StateArrays<'_>,
    spare: &mut [u8],
) {
    let sizes = Sizes::new(job, totals.len());
    Folder::with(job, sizes, spare, &mut |folder| {
        while totals.len() > 0 {
            let tile = job.plan.tile_at(first, sizes.tile.min(totals.len()));
            totals.take(tile.results()).copy_from(&folder.fold_subtree(tile, node));
            first += tile.results();
        }
    });
}
