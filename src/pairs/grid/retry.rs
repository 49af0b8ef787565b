//! Folds the faults of a grid again, on the grid of the op's retry.

use std::ops::Range;

use super::table::GridTable;
use super::tiler::Tiler;
use super::tiling::Tiling;
use crate::engine::kernel::finish::Finishing;
use crate::engine::retry::{BRIDGED_GAP, Batch, Mender};
use crate::pairs::call::AllPairsCall;

/// Where one total in this many is a fault, the rows below most likely have as many.
const DENSE: usize = 32;

pub(crate) struct Retrier<'a> {
    tiler: Tiler<'a>,
    finishing: &'static Finishing,
}

impl<'a> Retrier<'a> {
    /// For a patch with these rows. The kernels and the tiling are those of the op itself.
    #[cold]
    pub(crate) fn new(
        call: &'a AllPairsCall<'a>,
        kernels: &GridTable,
        tiling: &Tiling,
        rows: Range<usize>,
    ) -> Self {
        let (retry, kernels) =
            (call.reducing.table.retry(), kernels.retry.expect("the op has a retry"));
        let tiler =
            Tiler::new(call, (kernels, retry.kernels), tiling.for_retry(call.plan, kernels), rows);
        Self { tiler, finishing: kernels.with_norms.as_ref().unwrap_or(&retry.finishing) }
    }

    /// Mends faults of the first of `rows`, which are the rest of a strip. The start of `tile` has the number `first`.
    #[cold]
    pub(crate) fn mend(
        &mut self,
        rows: Range<usize>,
        (tile, first): (&Range<usize>, usize),
        mut batch: Batch<'_>,
        mender: &mut Mender<'_>,
    ) {
        let (row, faults) =
            (rows.start, batch.flags.iter().fold(0, |sum, &it| sum + u16::from(it)));
        if usize::from(faults) > 1 + tile.len() / DENSE && !self.tiler.has(row, tile) {
            self.tiler.fold(rows, tile.clone(), None);
        }
        while let Some(some) = batch.next_stretch(BRIDGED_GAP) {
            let start = tile.start + some.first - first;
            let columns = start..start + some.flags.len();
            if !self.tiler.has(row, &columns) {
                self.tiler.fold(row..row + 1, columns.clone(), None);
            }
            let totals = self.tiler.totals(row, columns, false);
            mender.replace(some, &totals, self.finishing);
        }
    }
}
