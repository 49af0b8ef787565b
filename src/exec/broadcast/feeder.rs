//! Gives the kernel each block of one operand: as it lies, or gathered in a buffer.

use crate::Element;
use crate::array::Memory;
use crate::kernel::{Arrange, arrange};
use crate::plan::{Footprint, Reading};
use crate::simd::{Extent, MAX_VECTOR_BYTES, Span, Supported, Tile};

/// An operand's data, with its element type erased.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) data: Span<'a>,
    pub(super) element_bytes: usize,
    /// Sees a buffer as such elements.
    pub(crate) span: fn(&[u8]) -> Span<'_>,
    arrange: Arrange,
}

impl<'a> Source<'a> {
    pub(crate) fn new<T: Element>(data: Memory<'a, T>) -> Self {
        let span: fn(&[u8]) -> Span<'_> = |bytes| Span::new::<T::Raw>(bytemuck::cast_slice(bytes));
        Self {
            data: Span::of(data),
            element_bytes: size_of::<T>(),
            span,
            arrange: arrange::<T::Raw>,
        }
    }

    /// The room to stage any block, given the first, which is the largest.
    pub(super) fn stage_bytes(&self, reading: Reading, first: &Footprint) -> usize {
        let size = reading.staged(first).map_or(0, |staged| staged.size());
        (size * self.element_bytes).next_multiple_of(MAX_VECTOR_BYTES)
    }
}

pub(super) struct Feeder<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) reading: Reading,
    pub(super) isa: Supported,
    pub(super) buffer: &'a mut [u8],
    /// What the buffer holds. A pattern is the same in many blocks, and is staged once for them all.
    pub(super) held: Option<Footprint>,
}

impl Feeder<'_> {
    /// If the block's lines are `joined`, the tile has one line.
    #[inline]
    pub(super) fn tile(&mut self, block: &Footprint, joined: bool) -> Tile<'_> {
        let (Source { mut data, span, arrange, .. }, Footprint { mut first, mut extents }) =
            (*self.source, *block);
        let mut size = block.size();
        if let Some(staged) = self.reading.staged(block) {
            if self.held.replace(staged) != Some(staged) {
                let [items, rows, line] = staged.coalesced();
                arrange(self.isa, data, first, [Extent::UNIT, items, rows, line], self.buffer);
            }
            (data, first, size) = (span(self.buffer), 0, 1);
            for (extent, staged) in extents.iter_mut().zip(staged.extents).rev() {
                extent.stride = if staged.len == 1 { 0 } else { size as isize };
                size *= staged.len;
            }
        }
        if joined {
            let line = Extent { len: size, stride: isize::from(self.reading != Reading::Constant) };
            extents = [Extent::UNIT, Extent::UNIT, line];
        }
        data.tile(first, extents, 0)
    }
}
