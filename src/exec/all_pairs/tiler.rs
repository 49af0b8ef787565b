//! Folds a patch of a grid on one thread, in scratch memory.
//!
//! Totals are a stack of *slots*, one for each level of the tree of blocks. A slot has a plane for the
//! tile's norms, and then the planes of each row of the strip.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::AllPairsCall;
use super::reader::Reader;
use super::rescue::Rescuer;
use super::tiling::{MAX_WIDTH, Tiling};
use crate::Cast;
use crate::exec::output::table::{Patch, PatchSink, Unfinished};
use crate::kernel::{Destination, GRID_ROWS, GridInput, GridRecipe, GridRow};
use crate::simd::{MAX_VECTOR_BYTES, with_scratch};

/// What a slot is to hold: rows of `x`, perhaps none, against a tile of a side.
struct Work {
    rows: Range<usize>,
    side: usize,
    tile: Range<usize>,
    /// Whether the panels and the norms are still this tile's, which takes sub-arrays of one block.
    is_transposed: bool,
    destination: Option<Destination>,
}

/// The scratch memory that folding takes.
struct Buffers<'a> {
    stage: &'a mut [u8],
    panels: &'a mut [u8],
    /// A slot in the op's lane type, if totals have another.
    partials: &'a mut [u8],
}

pub(super) struct Tiler<'a, Out: 'static> {
    call: &'a AllPairsCall<'a, Out>,
    grid: &'static GridRecipe<Out>,
    reader: Reader<'a>,
    tiling: &'a Tiling,
    buffers: Buffers<'a>,
    slots: &'a mut [u8],
    x_norms: &'a mut [u8],
}

impl<Out: Cast<Out> + Copy + Send + Sync> Tiler<'_, Out> {
    pub(super) fn with(
        call: &AllPairsCall<'_, Out>,
        grid: &'static GridRecipe<Out>,
        tiling: &Tiling,
        work: impl FnOnce(Tiler<'_, Out>),
    ) {
        let (kernels, Tiling { width, word_bytes, .. }) = (grid.kernels, *tiling);
        let (line_bytes, slot) =
            (tiling.words * word_bytes, (1 + tiling.strip * kernels.planes) * width);
        let AllPairsCall { plan, data, params, isa, .. } = *call;
        let reader = Reader { kernels, sides: &plan.sides, data, params, isa };
        let sizes = [
            if reader.stages() { tiling.staged[0].max(tiling.staged[1]) * line_bytes } else { 0 },
            width * line_bytes,
            if kernels.promote.is_some() { slot * word_bytes } else { 0 },
            (1 + tiling.blocks.next_power_of_two().ilog2() as usize) * slot * kernels.total_bytes,
            if kernels.has_norms { tiling.patch[0] * kernels.total_bytes } else { 0 },
        ]
        .map(|bytes| bytes.next_multiple_of(MAX_VECTOR_BYTES));
        with_scratch(sizes.iter().sum(), |mut scratch| {
            let [stage, panels, partials, slots, x_norms] = sizes
                .map(|bytes| scratch.split_off_mut(..bytes).expect("the scratch holds them all"));
            let buffers = Buffers { stage, panels, partials };
            work(Tiler { call, grid, reader, tiling, buffers, slots, x_norms });
        });
    }

    /// Gives `sink` all the results of `patch`.
    pub(super) fn fill(mut self, mut patch: Patch, sink: &dyn PatchSink<Out>) {
        let (kernels, Tiling { strip, width, blocks, .. }) = (self.grid.kernels, *self.tiling);
        let (all_rows, size, params) = (patch.rows(), kernels.total_bytes, self.call.params);
        if kernels.has_norms {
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

        let Self { call, grid, reader, .. } = self;
        let room = &mut [MaybeUninit::uninit(); MAX_WIDTH];
        let count = call.plan.sizes()[2];
        while let Some(tile) = patch.tile() {
            let y_is_moderate = &mut [None; MAX_WIDTH];
            for rows in pieces(all_rows.clone(), strip) {
                let is_transposed = blocks == 1 && rows.start > all_rows.start;
                let destination = sink.destination(&patch, self.tiling.word_bytes);
                self.fold(&Work {
                    rows: rows.clone(),
                    side: 1,
                    tile: tile.clone(),
                    is_transposed,
                    destination,
                });
                let (y_norms, planes) = self.slots.split_at(width * size);
                for (row, planes) in rows.zip(planes.chunks_exact(kernels.planes * width * size)) {
                    let x_norm =
                        self.x_norms.get((row - all_rows.start) * size..).unwrap_or_default();
                    let totals = &GridRow { planes, pitch: width, x_norm, y_norms, count, params };
                    let mend = &mut |results: &mut [Out]| {
                        let rescuer = Rescuer { call, reader, blocks, stage: self.buffers.stage };
                        rescuer.mend(totals, [row, tile.start], y_is_moderate, results);
                    };
                    sink.write(
                        &mut patch,
                        Unfinished { grid, isa: call.isa, totals, len: tile.len(), mend },
                        room,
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
        let Reader { kernels, isa, .. } = reader;
        let plane_bytes = tiling.width * kernels.total_bytes;
        let len = (1 + work.rows.len().next_multiple_of(GRID_ROWS) * kernels.planes) * plane_bytes;
        if let Some(levels) = (blocks.len() - 1).checked_ilog2() {
            let middle = blocks.start + (1 << levels);
            self.fold(reader, tiling, work, blocks.start..middle, slots);
            let (slot, later) = slots.split_at_mut(len);
            self.fold(reader, tiling, work, middle..blocks.end, later);
            // Norms have one plane, as each row of their op has.
            let skipped = if kernels.has_norms { 0 } else { plane_bytes };
            return kernels.merge.call(
                isa,
                (&later[skipped..len], tiling.width),
                &mut slot[skipped..],
            );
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
                promote.call(isa, (self.partials, tiling.width), slot);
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
    let (Reader { kernels, params, isa, .. }, Tiling { width: pitch, word_bytes, .. }) =
        (reader, *tiling);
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
    let (norms, planes) = partials.split_at_mut(pitch * word_bytes);
    if kernels.has_norms && !work.is_transposed {
        kernels.fold.call(isa, &input, norms);
    }
    for some in pieces(work.rows.clone(), tiling.staged[0]) {
        let target =
            &mut planes[(some.start - work.rows.start) * kernels.planes * pitch * word_bytes..];
        let destination = work.destination.map(|it| it.below(some.start - work.rows.start));
        let rows = Some(reader.lines(0, some, block, stage));
        kernels.fold.call(isa, &GridInput { rows, destination, ..input }, target);
    }
}

/// `range`, cut into pieces of up to `len`.
fn pieces(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start + len))
}
