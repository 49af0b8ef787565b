//! Writes the results of one patch of a grid, on one thread.

use std::ops::Range;

use super::fold::PrefetchedResults;
use super::retry::Retrier;
use super::table::GridTable;
use super::tiler::{Tiler, pieces};
use super::tiling::Tiling;
use crate::engine::indexing::{Indexing, Placing, divide};
use crate::engine::job::Reducing;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::results::ResultWriter;
use crate::engine::retry::{Batch, Mender};
use crate::pairs::call::AllPairsCall;

/// Shorter rows of results are finished together.
const WIDE_ROW: usize = 256;

/// An output, as some rows of a table from `first_row` on.
pub(crate) struct GridOutput<'a> {
    pub(crate) output: &'a OutputMemory<'a>,
    pub(crate) first_row: usize,
    pub(crate) rows: Indexing,
    pub(crate) columns: Indexing,
}

impl GridOutput<'_> {
    /// The index in the output's data of the first result of a row.
    #[inline]
    fn row_start(&self, row: usize) -> usize {
        self.output.dims().offset().wrapping_add_signed(self.rows.offset(row - self.first_row))
    }

    /// The places of all the results, if `columns` are all of each row, and too few to pay for a call of their own.
    fn joined(&self, columns: &Range<usize>) -> Option<Placing> {
        let (_, row) = self.columns.run(columns.clone());
        (row.len == self.columns.len && row.len < WIDE_ROW)
            .then(|| Placing { first: self.output.dims().offset(), order: self.rows.around(row) })
    }

    /// Where these results go, if those of a row adjoin, and have `bytes` each.
    fn prefetched(
        &self,
        rows: &Range<usize>,
        columns: &Range<usize>,
        bytes: usize,
    ) -> Option<PrefetchedResults> {
        let (offset, _) =
            Some(self.columns.run(columns.clone())).filter(|(_, run)| run.stride == 1)?;
        let address =
            |row| self.output.address(self.row_start(row).wrapping_add_signed(offset), bytes);
        let (address, next) = (address(rows.start)?, address((rows.start + 1).min(rows.end - 1))?);
        Some(PrefetchedResults { address, row_bytes: next.wrapping_sub(address) })
    }
}

/// Writes all the results of `part`.
pub(crate) fn write_patch(
    call: &AllPairsCall<'_>,
    (kernels, tiling): (&'static GridTable, &Tiling),
    grid: &GridOutput<'_>,
    mut part: OutputPart,
) {
    let (Reducing { table, isa, .. }, all_rows) = (call.reducing, part.rows());
    let mut writer = ResultWriter::new(table, isa, grid.output);
    writer.finishing = kernels.with_norms.as_ref().unwrap_or(writer.finishing);
    let mut retrier = None;

    table.watch_range();
    let mut tiler = Tiler::new(call, (kernels, table.kernels), *tiling, all_rows.clone());
    let rows_are_in_range = table.has_stayed_in_range();
    for tile in pieces(part.columns(), tiling.width) {
        // The first strip also makes the tile's panels and norms, which later ones may keep.
        let mut tile_is_in_range = None;
        let joined = grid.joined(&tile).filter(|_| kernels.has_plain_totals());
        for rows in pieces(all_rows.clone(), tiling.strip) {
            table.watch_range();
            tiler.fold(
                rows.clone(),
                tile.clone(),
                grid.prefetched(&rows, &tile, tiling.word_bytes),
            );
            let is_in_range = rows_are_in_range && table.has_stayed_in_range();
            let stayed_in_range = is_in_range & *tile_is_in_range.get_or_insert(is_in_range);
            let mut mend = |row: usize, first: usize, batch: Batch<'_>, mender: &mut Mender<'_>| {
                let new = || Retrier::new(call, kernels, tiling, all_rows.clone());
                retrier.get_or_insert_with(new).mend(row..rows.end, (&tile, first), batch, mender);
            };
            if let Some(placing) = &joined {
                let (width, totals) = (tile.len(), tiler.joined_totals(stayed_in_range));
                let first = (rows.start - grid.first_row) * width;
                let places =
                    |some: Range<usize>| placing.places(first + some.start..first + some.end);
                writer.write_totals(&mut part, &totals, places, &mut |mut batch, mender| {
                    while !batch.flags.is_empty() {
                        let (row, column) = divide(batch.first, width);
                        mend(rows.start + row, row * width, batch.take(width - column), mender);
                    }
                });
                continue;
            }
            for row in rows.clone() {
                let totals = tiler.totals(row, tile.clone(), stayed_in_range);
                let (start, first) = (grid.row_start(row), tile.start);
                writer.write_totals(
                    &mut part,
                    &totals,
                    |some| grid.columns.places(start, first + some.start..first + some.end),
                    &mut |batch, mender| mend(row, 0, batch, mender),
                );
            }
        }
    }
}
