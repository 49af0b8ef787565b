//! Gives the kernel each block of one operand: as it lies, or gathered and converted in a buffer.

use bytemuck::Pod;

use crate::kernel::{Arrange, Promotion, arrange};
use crate::plan::Footprint;
use crate::simd::{Entry, Extent, MAX_VECTOR_BYTES, Span, Supported, Tile, coalesce};

/// Shorter lines are gathered before they are converted, which costs more to start.
const CONVERTED_LINE: usize = 32;

/// An element type, erased.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) bytes: usize,
    /// Sees a buffer as such elements.
    pub(crate) span: fn(&[u8]) -> Span<'_>,
    arrange: Arrange,
}

impl Format {
    pub(crate) const fn of<R: Pod>() -> Self {
        Self {
            bytes: size_of::<R>(),
            span: |bytes| Span::new::<R>(bytemuck::cast_slice(bytes)),
            arrange: arrange::<R>,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) data: Span<'a>,
    pub(crate) format: Format,
    /// Unless the kernel reads this type.
    pub(crate) promotion: Option<&'static Entry<Promotion>>,
    /// If so, each block is copied out before its results are written.
    pub(crate) is_output: bool,
}

impl Source<'_> {
    pub(super) fn is_always_staged(&self) -> bool {
        self.promotion.is_some() || self.is_output
    }

    fn is_staged(&self, block: &Footprint, joined: bool) -> bool {
        self.is_always_staged() || !block.fits(joined)
    }

    /// The room to gather and to convert any block, given the first, which is the largest.
    pub(super) fn stage_bytes(
        &self,
        stored: Format,
        first: &Footprint,
        joined: bool,
    ) -> [usize; 2] {
        let size = if self.is_staged(first, joined) { distinct(first, joined).size() } else { 0 };
        [self.format.bytes, self.promotion.map_or(0, |_| stored.bytes)]
            .map(|bytes| (size * bytes).next_multiple_of(MAX_VECTOR_BYTES))
    }
}

/// The block without the axes that repeat, which the kernel can repeat itself unless its lines are joined.
fn distinct(block: &Footprint, joined: bool) -> Footprint {
    let stays_whole = joined && !block.is_constant();
    let once =
        |extent: Extent| if extent.stride == 0 && !stays_whole { Extent::UNIT } else { extent };
    Footprint { extents: block.extents.map(once), ..*block }
}

pub(super) struct Feeder<'a> {
    source: &'a Source<'a>,
    stored: Format,
    isa: Supported,
    gathered: &'a mut [u8],
    converted: &'a mut [u8],
    /// What the buffers hold. A pattern is the same in every block, and so is staged once.
    held: Option<Footprint>,
}

impl<'a> Feeder<'a> {
    pub(super) fn new(
        source: &'a Source<'a>,
        stored: Format,
        isa: Supported,
        [gathered, converted]: [&'a mut [u8]; 2],
    ) -> Self {
        Self { source, stored, isa, gathered, converted, held: None }
    }

    #[inline]
    pub(super) fn tile(&mut self, mut block: Footprint, joined: bool) -> Tile<'_> {
        let mut data = self.source.data;
        if self.source.is_staged(&block, joined) {
            let wanted = distinct(&block, joined);
            if self.held.replace(wanted) != Some(wanted) {
                self.stage(wanted);
            }
            let buffer =
                if self.source.promotion.is_some() { &self.converted } else { &self.gathered };
            let mut size = 1;
            for (extent, staged) in block.extents.iter_mut().zip(wanted.extents).rev() {
                extent.stride = if staged.len == 1 { 0 } else { size };
                size *= staged.len as isize;
            }
            (data, block.first) = ((self.stored.span)(buffer), 0);
        }
        if joined {
            let line = Extent { len: block.size(), stride: isize::from(!block.is_constant()) };
            block.extents = [Extent::UNIT, Extent::UNIT, line];
        }
        data.tile(block.first, block.extents, 0)
    }

    fn stage(&mut self, block: Footprint) {
        let Source { data, format, promotion, .. } = *self.source;
        let ([items, rows, line], size) = (coalesce(block.extents), block.size());
        let has_lines = line.stride == 1 && (line.len >= CONVERTED_LINE || line.len == size);
        let lines = if promotion.is_some() && has_lines {
            data.tile(block.first, [items, rows, line], 0)
        } else {
            let gathered = (format.arrange)(
                data,
                block.first,
                [Extent::UNIT, items, rows, line],
                self.gathered,
            );
            gathered.tile(0, [Extent::UNIT, Extent::UNIT, Extent { len: size, stride: 1 }], 0)
        };
        if let Some(promotion) = promotion {
            promotion.call(self.isa, &lines, self.converted);
        }
    }
}
