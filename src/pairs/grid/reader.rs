//! Reads the inputs of a grid as lines of words.

use std::ops::Range;

use super::centres::{Centres, subtract};
use super::table::GridTable;
use crate::engine::job::Reducing;
use crate::engine::kernel::order::GRID_BLOCK;
use crate::engine::loader::Loader;
use crate::engine::table::Kernels;
use crate::input::piece::Piece;
use crate::pairs::plan::Side;
use crate::simd::{Extent, Span, Tile};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) kernels: &'static GridTable,
    /// The ordinary kernels of the same op, which merge its totals.
    pub(crate) ordinary: &'static Kernels,
    pub(crate) sides: &'a [Side; 2],
    pub(crate) reducing: &'a Reducing<'a>,
    pub(crate) centres: Option<Centres<'a>>,
}

impl<'a> Reader<'a> {
    /// The elements of a sub-array in block number `block`.
    pub(crate) fn block(&self, block: usize) -> Range<usize> {
        let len = GRID_BLOCK * self.kernels.per_word;
        block * len..self.sides[0].elements.len.min((block + 1) * len)
    }

    fn loader(&self, side: usize) -> Loader<'a> {
        let Reducing { operands, params, isa, .. } = *self.reducing;
        Loader {
            source: &operands[side].source,
            converter: Some(&self.kernels.converter),
            fits: true,
            params,
            isa,
        }
    }

    /// The stage that `lines` needs for up to `room` elements.
    pub(crate) fn stage_bytes(&self, room: usize) -> usize {
        let lies_in_lines = |Side { subarrays, elements, .. }: &Side| {
            let (items, line) =
                (subarrays.run(0..subarrays.len).1, elements.run(0..elements.len).1);
            (items.len, line.len, line.stride) == (subarrays.len, elements.len, 1)
                && line.len.is_multiple_of(self.kernels.per_word)
        };
        let is_in_place = |side| self.in_place(side).is_some() && lies_in_lines(&self.sides[side]);
        let bytes = |side| if is_in_place(side) { 0 } else { self.loader(side).stage_bytes(room) };
        bytes(0).max(bytes(1))
    }

    /// The data of a side, if its elements are words as they are.
    fn in_place(&self, side: usize) -> Option<Span<'a>> {
        self.reducing.operands[side].source.in_place().filter(|_| !self.kernels.converts)
    }

    /// One block of some sub-arrays of a side, with a line of words in each item: as they lie, or else
    /// in `stage`.
    pub(crate) fn lines<'s>(
        &self,
        side: usize,
        subarrays: Range<usize>,
        block: usize,
        stage: &'s mut [u8],
    ) -> Tile<'s>
    where
        'a: 's,
    {
        let Some((first, centres)) = self.centres.map(|it| it[side]) else {
            return self.uncentred_lines(side, subarrays, block, stage);
        };
        let (len, count) = (self.block(block).len(), subarrays.len());
        // Such words are never read in place, so this leaves them at the start of the stage.
        self.uncentred_lines(side, subarrays.clone(), block, stage);
        let words = &mut bytemuck::cast_slice_mut(stage)[..count * len];
        subtract(&centres[subarrays.start - first..], words, len);
        let items = Extent { len: count, stride: len as isize };
        Span::new(words).tile(0, [items, Extent::UNIT, Extent { len, stride: 1 }], 0)
    }

    /// The same, before any centres are taken off.
    pub(crate) fn uncentred_lines<'s>(
        &self,
        side: usize,
        subarrays: Range<usize>,
        block: usize,
        mut stage: &'s mut [u8],
    ) -> Tile<'s>
    where
        'a: 's,
    {
        let (Side { first, subarrays: all, elements: each, .. }, elements) =
            (&self.sides[side], self.block(block));
        let (len, pitch) = (elements.len(), elements.len().next_multiple_of(self.kernels.per_word));
        let ((start, line), (offset, items)) =
            (each.run(elements.clone()), all.run(subarrays.clone()));
        if let Some(data) = self.in_place(side)
            && (line.stride, line.len, items.len) == (1, pitch, subarrays.len())
        {
            return data.tile(
                first.wrapping_add_signed(offset + start),
                [items, Extent::UNIT, line],
                0,
            );
        }

        let piece = |offset, items, line| Piece {
            first: first.wrapping_add_signed(offset),
            axes: [Extent::UNIT, Extent::UNIT, items, line],
        };
        let (loader, room) = (self.loader(side), subarrays.len() * pitch);
        let mut staged = None;
        let take = |buffer| staged = Some(buffer);
        if line.len == pitch {
            let runs = all.runs(subarrays.clone());
            loader.stage(
                runs.map(|(done, offset, items)| {
                    (done * pitch, piece(offset + start, items, line))
                }),
                room,
                &mut stage,
                take,
            );
        } else {
            // The last word of each line is filled up with zeros.
            let size = self.kernels.element_bytes;
            stage[..room * size]
                .chunks_exact_mut(pitch * size)
                .for_each(|line| line[len * size..].fill(0));
            let pieces = subarrays.clone().enumerate().flat_map(|(item, number)| {
                let (offset, runs) = (all.offset(number), each.runs(elements.clone()));
                runs.map(move |(done, start, line)| {
                    (item * pitch + done, piece(offset + start, Extent::UNIT, line))
                })
            });
            loader.stage(pieces, room, &mut stage, take);
        }
        let items = Extent { len: subarrays.len(), stride: pitch as isize };
        staged.expect("words are one stream").tile(
            0,
            [items, Extent::UNIT, Extent { len: pitch, stride: 1 }],
            0,
        )
    }
}
