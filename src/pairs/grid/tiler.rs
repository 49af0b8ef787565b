//! Folds a patch of a grid on one thread, in scratch memory.
//!
//! Totals are a stack of *slots*, one for each level of the tree of blocks. A slot has an array for the
//! tile's norms, and then the arrays of each row of the strip.

use std::ops::Range;

use super::fold::{GRID_ROWS, GridInput, PrefetchedResults};
use super::reader::Reader;
use super::retry::Retrier;
use super::table::GridTable;
use super::tiling::{MAX_WIDTH, Tiling};
use crate::engine::indexing::Indexing;
use crate::engine::job::Reducing;
use crate::engine::kernel::finish::{Extras, Totals};
use crate::engine::kernel::merge::Merge;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::results::ResultWriter;
use crate::engine::tree::left_leaves;
use crate::pairs::call::AllPairsCall;
use crate::simd::{MAX_VECTOR_BYTES, StateArrays, with_scratch};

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

/// What a slot is to hold: rows of `x`, perhaps none, against a tile of a side.
struct Work {
    rows: Range<usize>,
    side: usize,
    tile: Range<usize>,
    /// Whether the panels and the norms are still this tile's, which takes sub-arrays of one block.
    is_transposed: bool,
    destination: Option<PrefetchedResults>,
}

/// The scratch memory that folding takes.
struct Buffers<'a> {
    stage: &'a mut [u8],
    panels: &'a mut [u8],
    /// A slot in the op's lane type, if totals have another.
    partials: &'a mut [u8],
}

pub(crate) struct Tiler<'a> {
    call: &'a AllPairsCall<'a>,
    reader: Reader<'a>,
    tiling: &'a Tiling,
    buffers: Buffers<'a>,
    slots: &'a mut [u8],
    x_norms: &'a mut [u8],
}

impl Tiler<'_> {
    pub(crate) fn with(
        call: &AllPairsCall<'_>,
        kernels: &'static GridTable,
        tiling: &Tiling,
        work: impl FnOnce(Tiler<'_>),
    ) {
        let Tiling { width, word_bytes, .. } = *tiling;
        let (line_bytes, slot) =
            (tiling.words * word_bytes, (1 + tiling.strip * kernels.totals.arrays) * width);

        let reader = Reader { kernels, sides: &call.plan.sides, reducing: &call.reducing };
        let sizes = [
            reader.stage_bytes(
                tiling.staged[0].max(tiling.staged[1]) * tiling.words * kernels.per_word,
            ),
            width * line_bytes,
            if kernels.promote.is_some() { slot * word_bytes } else { 0 },
            (1 + tiling.blocks.next_power_of_two().ilog2() as usize)
                * slot
                * kernels.totals.number_bytes,
            if kernels.has_norms() { tiling.task[0] * kernels.totals.number_bytes } else { 0 },
        ]
        .map(|bytes| bytes.next_multiple_of(MAX_VECTOR_BYTES));
        with_scratch(sizes.iter().sum(), |mut scratch| {
            let [stage, panels, partials, slots, x_norms] = sizes
                .map(|bytes| scratch.split_off_mut(..bytes).expect("the scratch holds them all"));
            let buffers = Buffers { stage, panels, partials };
            work(Tiler { call, reader, tiling, buffers, slots, x_norms });
        });
    }

    /// Writes all the results of `part`.
    pub(crate) fn fill(mut self, table: &GridOutput<'_>, mut part: OutputPart) {
        let (kernels, Tiling { strip, width, blocks, .. }) = (self.reader.kernels, *self.tiling);
        let (all_rows, size, params) =
            (part.rows(), kernels.totals.number_bytes, self.call.reducing.params);
        if kernels.has_norms() {
            for tile in pieces(all_rows.clone(), width) {
                let (done, bytes) = (tile.start - all_rows.start, tile.len() * size);
                self.fold(&Work {
                    rows: 0..0,
                    side: 0,
                    tile,
                    is_transposed: false,
                    destination: None,
                });
                self.x_norms[done * size..][..bytes].copy_from_slice(&self.slots[..bytes]);
            }
        }

        let Self { call, reader, .. } = self;
        let count = call.plan.sizes()[2];
        let mut writer = ResultWriter::new(call.reducing.table, call.reducing.isa, table.output);
        writer.finishing = kernels.with_norms.as_ref().unwrap_or(writer.finishing);
        for tile in pieces(part.columns(), width) {
            let y_is_moderate = &mut [None; MAX_WIDTH][..tile.len()];
            for rows in pieces(all_rows.clone(), strip) {
                let is_transposed = blocks == 1 && rows.start > all_rows.start;
                let destination = table.prefetched(&rows, &tile, self.tiling.word_bytes);
                self.fold(&Work {
                    rows: rows.clone(),
                    side: 1,
                    tile: tile.clone(),
                    is_transposed,
                    destination,
                });
                let (y_norms, arrays) = self.slots.split_at_mut(width * size);
                let rows = rows.zip(arrays.chunks_exact_mut(width * kernels.totals.bytes()));
                for (row, arrays) in rows {
                    let states =
                        StateArrays::new(arrays, kernels.totals, width).window(0, tile.len());
                    let mut totals = Totals::new(states, count, params);
                    if kernels.has_norms() {
                        let x = &self.x_norms[(row - all_rows.start) * size..][..size];
                        totals.extras = Extras::Norms { x, y: y_norms };
                    }
                    let (start, first) = (table.row_start(row), tile.start);
                    writer.write_totals(
                        &mut part,
                        &totals,
                        |some| table.columns.places(start, first + some.start..first + some.end),
                        &mut |faults, mender| {
                            let retrier =
                                Retrier { call, reader, blocks, stage: self.buffers.stage };
                            retrier.mend(faults, [row, first], y_is_moderate, mender);
                        },
                    );
                }
            }
        }
    }

    /// Leaves the totals in the first slot.
    fn fold(&mut self, work: &Work) {
        self.buffers.fold(self.reader, self.tiling, work, 0..self.tiling.blocks, self.slots);
    }
}

impl Buffers<'_> {
    /// Folds some blocks as a tree into the first of `slots`.
    fn fold(
        &mut self,
        reader: Reader<'_>,
        tiling: &Tiling,
        work: &Work,
        blocks: Range<usize>,
        slots: &mut [u8],
    ) {
        let (kernels, isa) = (reader.kernels, reader.reducing.isa);
        let array_bytes = tiling.width * kernels.totals.number_bytes;
        let len =
            (1 + work.rows.len().next_multiple_of(GRID_ROWS) * kernels.totals.arrays) * array_bytes;
        if let Some(left) = left_leaves(blocks.len()) {
            let middle = blocks.start + left;
            self.fold(reader, tiling, work, blocks.start..middle, slots);
            let (slot, later) = slots.split_at_mut(len);
            self.fold(reader, tiling, work, middle..blocks.end, later);
            // Norms are merged as a row is. Each field of their op merges alike, so one array stands for all.
            let (table, skipped) =
                (reader.reducing.table, if kernels.has_norms() { 0 } else { array_bytes });
            let row_bytes = tiling.width * kernels.totals.bytes();
            let [earlier, later] =
                [slot, later].map(|it| it[skipped..len].chunks_exact_mut(row_bytes));
            for (earlier, later) in earlier.zip(later) {
                let [earlier, later] = [earlier, later].map(|it| {
                    let row = StateArrays::new(it, kernels.totals, tiling.width);
                    if kernels.has_norms() {
                        row.repeated(table.kernels.totals.arrays)
                    } else {
                        row
                    }
                });
                table.kernels.merge.call(isa, &Merge::run(&earlier, &later, 0), ());
            }
            return;
        }
        let slot = &mut slots[..len];
        match &kernels.promote {
            Some(promote) => {
                fold_block(
                    reader,
                    tiling,
                    work,
                    blocks.start,
                    [self.stage, self.panels, self.partials],
                );
                promote.call(isa, self.partials, slot);
            }
            None => fold_block(reader, tiling, work, blocks.start, [self.stage, self.panels, slot]),
        }
    }
}

fn fold_block(
    reader: Reader<'_>,
    tiling: &Tiling,
    work: &Work,
    block: usize,
    [stage, panels, partials]: [&mut [u8]; 3],
) {
    let Reader { kernels, reducing: &Reducing { params, isa, .. }, .. } = reader;
    let Tiling { width: pitch, word_bytes, .. } = *tiling;
    let words = reader.block(block).len().div_ceil(kernels.per_word);
    if !work.is_transposed {
        for some in pieces(work.tile.clone(), tiling.staged[1]) {
            let target = &mut panels[(some.start - work.tile.start) * words * word_bytes..];
            kernels.transpose.call(isa, &reader.lines(work.side, some, block, stage), target);
        }
    }
    let input = GridInput {
        rows: None,
        panels,
        width: work.tile.len(),
        words,
        pitch,
        params,
        destination: None,
    };
    let (norms, arrays) = partials.split_at_mut(pitch * word_bytes);
    if kernels.has_norms() && !work.is_transposed {
        kernels.fold.call(isa, &input, norms);
    }
    for some in pieces(work.rows.clone(), tiling.staged[0]) {
        let target = &mut arrays
            [(some.start - work.rows.start) * kernels.totals.arrays * pitch * word_bytes..];
        let destination = work.destination.map(|it| it.below(some.start - work.rows.start));
        let rows = Some(reader.lines(0, some, block, stage));
        kernels.fold.call(isa, &GridInput { rows, destination, ..input }, target);
    }
}

/// `range`, cut into pieces of up to `len`.
fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}
