//! Reads the inputs of a grid as lines of words.

use std::ops::Range;

use crate::kernel::order::GRID_BLOCK;
use crate::kernel::{GridKernels, Operands};
use crate::op::traits::Params;
use crate::plan::Side;
use crate::simd::{Extent, Span, Supported, Tile};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) kernels: &'static GridKernels,
    pub(super) sides: &'a [Side; 2],
    pub(super) data: [Span<'a>; 2],
    pub(super) params: &'a Params,
    pub(super) isa: Supported,
}

impl<'a> Reader<'a> {
    /// The elements of a sub-array in block number `block`.
    pub(super) fn block(&self, block: usize) -> Range<usize> {
        let len = GRID_BLOCK * self.kernels.per_word;
        block * len..self.sides[0].elements.len.min((block + 1) * len)
    }

    /// Whether `lines` ever needs its stage.
    pub(super) fn stages(&self) -> bool {
        let lies_in_lines = |Side { subarrays, elements, .. }: &Side| {
            let (items, line) =
                (subarrays.run(0..subarrays.len).1, elements.run(0..elements.len).1);
            (items.len, line.len, line.stride) == (subarrays.len, elements.len, 1)
                && line.len.is_multiple_of(self.kernels.per_word)
        };
        self.kernels.converts || !self.sides.iter().all(lies_in_lines)
    }

    /// One block of some sub-arrays of a side, with a line of words in each item: as they lie, or else
    /// in `stage`.
    pub(super) fn lines<'s>(
        &self,
        side: usize,
        subarrays: Range<usize>,
        block: usize,
        stage: &'s mut [u8],
    ) -> Tile<'s>
    where
        'a: 's,
    {
        let (Self { kernels, params, isa, .. }, elements) = (*self, self.block(block));
        let (data, side) = (self.data[side], &self.sides[side]);
        let tile = |offset: isize, items: Extent, line: Extent| {
            data.tile(side.first.wrapping_add_signed(offset), [items, Extent::UNIT, line], 0)
        };
        let (len, pitch) = (elements.len(), elements.len().next_multiple_of(kernels.per_word));
        let (start, line) = side.elements.run(elements.clone());
        let (offset, items) = side.subarrays.run(subarrays.clone());
        if !kernels.converts
            && line.stride == 1
            && line.len == pitch
            && items.len == subarrays.len()
        {
            return tile(offset + start, items, line);
        }

        let size = kernels.element_bytes;
        let stage = &mut stage[..subarrays.len() * pitch * size];
        let convert = |source: Tile<'_>, target: &mut [u8]| {
            kernels.stage.call(
                isa,
                &Operands { tiles: &[source.coalesced()], params },
                [target, &mut []],
            );
        };
        for (done, offset, items) in side.subarrays.runs(subarrays.clone()) {
            let target = &mut stage[done * pitch * size..][..items.len * pitch * size];
            if line.len == pitch {
                convert(tile(offset + start, items, line), target);
                continue;
            }
            for (item, target) in (0..).zip(target.chunks_exact_mut(pitch * size)) {
                for (done, start, line) in side.elements.runs(elements.clone()) {
                    let source = tile(offset + item * items.stride + start, Extent::UNIT, line);
                    convert(source, &mut target[done * size..]);
                }
                target[len * size..].fill(0);
            }
        }
        let items = Extent { len: subarrays.len(), stride: pitch as isize };
        Span::of_numbers(stage, size).tile(
            0,
            [items, Extent::UNIT, Extent { len: pitch, stride: 1 }],
            0,
        )
    }
}
