//! Folds the strips and tiles of a patch on one thread, in scratch memory.
//!
//! Totals are a stack of *slots*, one for each level of the tree of blocks. A slot has an array for the
//! tile's norms, and then the arrays of each row of the strip.

use std::ops::Range;

use super::centres::{CO_MOMENTS, Centre, add_block, co_moments, settle};
use super::fold::{GRID_ROWS, GridInput, PrefetchedResults};
use super::reader::Reader;
use super::table::GridTable;
use super::tiling::Tiling;
use crate::engine::job::Reducing;
use crate::engine::kernel::finish::{Extras, Totals};
use crate::engine::kernel::merge::Merge;
use crate::engine::table::Kernels;
use crate::engine::tree::{left_leaves, levels};
use crate::pairs::call::AllPairsCall;
use crate::simd::{MAX_VECTOR_BYTES, Scratch, StateArrays};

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
    reader: Reader<'a>,
    tiling: Tiling,
    /// It has the norms of the patch's rows, the slots, and then the buffers, with these sizes. Last, for
    /// centred words, come the centres of the patch's rows and of the tile, and the totals of one row.
    scratch: Scratch,
    sizes: [usize; 8],
    /// The first row of the patch.
    first_row: usize,
    /// The rows and columns whose totals are in the first slot.
    folded: [Range<usize>; 2],
}

impl<'a> Tiler<'a> {
    /// For a patch with these rows, and the kernels of the op or of its retry.
    pub(crate) fn new(
        call: &'a AllPairsCall<'a>,
        (kernels, ordinary): (&'static GridTable, &'static Kernels),
        tiling: Tiling,
        rows: Range<usize>,
    ) -> Self {
        let (Tiling { strip, width, words, word_bytes, staged, .. }, size) =
            (tiling, kernels.totals.number_bytes);
        let (slot, depth) = ((1 + strip * kernels.totals.arrays) * width, levels(tiling.blocks));
        let reader = Reader {
            kernels,
            ordinary,
            sides: &call.plan.sides,
            reducing: &call.reducing,
            centres: None,
        };
        let centred = usize::from(kernels.is_centred);
        let sizes = [
            if kernels.has_norms() { rows.len() * size } else { 0 },
            (1 + depth) * slot * size,
            reader.stage_bytes(staged[0].max(staged[1]) * words * kernels.per_word),
            width * words * word_bytes,
            if kernels.promote.is_some() { slot * word_bytes } else { 0 },
            centred * rows.len() * size_of::<Centre>(),
            centred * width * size_of::<Centre>(),
            centred * width * CO_MOMENTS.bytes(),
        ]
        .map(|bytes| bytes.next_multiple_of(MAX_VECTOR_BYTES));
        let (scratch, first_row) = (Scratch::new(sizes.iter().sum()), rows.start);
        let mut tiler = Self { reader, tiling, scratch, sizes, first_row, folded: [0..0, 0..0] };
        if kernels.is_centred {
            tiler.find_centres(0, rows.clone());
        }
        for tile in pieces(rows, width).filter(|_| kernels.has_norms()) {
            let (done, bytes) = ((tile.start - first_row) * size, tile.len() * size);
            tiler.run(&Work { rows: 0..0, side: 0, tile, is_transposed: false, destination: None });
            tiler.scratch.bytes().copy_within(sizes[0]..sizes[0] + bytes, done);
        }
        tiler
    }

    /// Folds up to a strip of rows against up to a tile of columns.
    pub(crate) fn fold(
        &mut self,
        rows: Range<usize>,
        tile: Range<usize>,
        destination: Option<PrefetchedResults>,
    ) {
        let is_transposed = self.tiling.blocks == 1 && tile == self.folded[1];
        if self.reader.kernels.is_centred && tile != self.folded[1] {
            self.find_centres(1, tile.clone());
        }
        self.folded = [rows.clone(), tile.clone()];
        self.run(&Work { rows, side: 1, tile, is_transposed, destination });
    }

    /// Whether the last fold made these totals.
    pub(crate) fn has(&self, row: usize, columns: &Range<usize>) -> bool {
        let [rows, tile] = &self.folded;
        rows.contains(&row) && tile.start <= columns.start && columns.end <= tile.end
    }

    /// Some columns of a row of the last fold's totals.
    #[inline]
    pub(crate) fn totals(
        &mut self,
        row: usize,
        columns: Range<usize>,
        stayed_in_range: bool,
    ) -> Totals<'_> {
        let (Reader { kernels, sides, reducing, .. }, width) = (self.reader, self.tiling.width);
        let (form, count, skipped) =
            (kernels.totals, sides[0].elements.len, columns.start - self.folded[1].start);
        let (x_norms, slot) = self.scratch.bytes().split_at_mut(self.sizes[0]);
        let (y_norms, arrays) = slot.split_at_mut(width * form.number_bytes);
        let (arrays, rest) = arrays[(row - self.folded[0].start) * width * form.bytes()..]
            .split_at_mut(width * form.bytes());
        let norms = || {
            let x = &x_norms[(row - self.first_row) * form.number_bytes..][..form.number_bytes];
            (x, &y_norms[skipped * form.number_bytes..])
        };
        let (states, extras) = if kernels.is_centred {
            let ((x, y), room) =
                (norms(), rest.rchunks_mut(self.sizes[7]).next().expect("there is room"));
            let [products, x, y] = [arrays, x, y].map(bytemuck::cast_slice);
            (co_moments([&products[skipped..][..columns.len()], x, y], count, room), Extras::None)
        } else {
            let extras = kernels
                .has_norms()
                .then(norms)
                .map_or(Extras::None, |(x, y)| Extras::Norms { x, y });
            (StateArrays::new(arrays, form, width).window(skipped, columns.len()), extras)
        };
        Totals { extras, stayed_in_range, ..Totals::new(states, count, reducing.params) }
    }

    /// All of the last fold's totals, row by row, if they are [plain](GridTable::has_plain_totals). It moves them, and so
    /// no longer has them for `totals`.
    pub(crate) fn joined_totals(&mut self, stayed_in_range: bool) -> Totals<'_> {
        let (Reader { kernels, sides, reducing, .. }, [rows, tile]) =
            (self.reader, &mut self.folded);
        let [pitch, len] = [self.tiling.width, tile.len()].map(|it| it * kernels.totals.bytes());
        let count = std::mem::take(rows).len();
        let totals = &mut self.scratch.bytes()[self.sizes[0] + pitch..][..count * pitch];
        for row in (1..count).take_while(|_| len < pitch) {
            totals.copy_within(row * pitch..row * pitch + len, row * len);
        }
        let states = StateArrays::filling(totals, kernels.totals).window(0, count * tile.len());
        Totals { stayed_in_range, ..Totals::new(states, sides[0].elements.len, reducing.params) }
    }

    /// Finds the centres of the patch's rows, or of a tile.
    fn find_centres(&mut self, side: usize, subarrays: Range<usize>) {
        let ([_, _, stage, _, _, x, y, _], staged) =
            (split(&mut self.scratch, self.sizes), self.tiling.staged[side]);
        let centres =
            &mut bytemuck::cast_slice_mut(if side == 0 { x } else { y })[..subarrays.len()];
        for (some, centres) in pieces(subarrays, staged).zip(centres.chunks_mut(staged)) {
            for block in 0..self.tiling.blocks {
                let lines = self.reader.uncentred_lines(side, some.clone(), block, stage).lines();
                add_block(lines, block == 0, centres);
            }
            settle(centres, self.reader.sides[side].elements.len);
        }
    }

    /// Leaves the totals in the first slot.
    fn run(&mut self, work: &Work) {
        let [_, slots, stage, panels, partials, x, y, _] = split(&mut self.scratch, self.sizes);
        let centres = || {
            [
                (self.first_row, bytemuck::cast_slice(x)),
                (self.folded[1].start, bytemuck::cast_slice(y)),
            ]
        };
        let reader =
            Reader { centres: self.reader.kernels.is_centred.then(centres), ..self.reader };
        Buffers { stage, panels, partials }.fold(
            reader,
            &self.tiling,
            work,
            0..self.tiling.blocks,
            slots,
        );
    }
}

fn split(scratch: &mut Scratch, sizes: [usize; 8]) -> [&mut [u8]; 8] {
    let mut rest = scratch.bytes();
    sizes.map(|bytes| rest.split_off_mut(..bytes).expect("the scratch holds them all"))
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
            if kernels.is_centred {
                let [earlier, later] = [slot, later].map(bytemuck::cast_slice_mut::<u8, f64>);
                return earlier.iter_mut().zip(later).for_each(|(sum, more)| *sum += *more);
            }
            // Norms are merged as a row is. Each field of their op merges alike, so one array stands for all.
            let skipped = if kernels.has_norms() { 0 } else { array_bytes };
            let row_bytes = tiling.width * kernels.totals.bytes();
            let [earlier, later] =
                [slot, later].map(|it| it[skipped..len].chunks_exact_mut(row_bytes));
            for (earlier, later) in earlier.zip(later) {
                let [earlier, later] = [earlier, later].map(|it| {
                    let row = StateArrays::new(it, kernels.totals, tiling.width);
                    if kernels.has_norms() {
                        row.repeated(reader.ordinary.totals.arrays)
                    } else {
                        row
                    }
                });
                reader.ordinary.merge.call(isa, &Merge::run(&earlier, &later, 0), ());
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
pub(crate) fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}
