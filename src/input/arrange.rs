//! Copies elements with any strides into the order that a kernel reads them in.

use bytemuck::Pod;

use super::gather::{Gatherer, Repeater};
use crate::simd::{Extent, SHORT_LINE_BYTES, Span, Supported, Tile, coalesce, gather_short_lines};

/// A strided line of fewer elements is not worth a loop of its own.
const SHORT_STRIDED_LINE: usize = 32;

/// Some elements of an array: the index of the first, and four axes from the outermost in.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub(crate) first: usize,
    pub(crate) axes: [Extent; 4],
}

impl Piece {
    #[inline]
    pub(crate) fn line(first: usize, line: Extent) -> Self {
        Self { first, axes: [Extent::UNIT, Extent::UNIT, Extent::UNIT, line] }
    }

    /// With the innermost axes as long as they can be.
    #[inline(never)]
    pub(crate) fn coalesced(&self) -> Self {
        Self { axes: coalesce(self.axes), ..*self }
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }

    /// The index of the first element of each line along the innermost axis, in row-major order.
    #[inline]
    pub(crate) fn line_starts(&self) -> impl Iterator<Item = usize> {
        let (mut indices, mut start) = ([0; 3], self.first);
        (0..self.axes[..3].iter().map(|axis| axis.len).product::<usize>()).map(move |_| {
            let this = start;
            for (index, axis) in indices.iter_mut().zip(&self.axes).rev() {
                *index += 1;
                start = start.wrapping_add_signed(axis.stride);
                if *index < axis.len {
                    break;
                }
                start = start.wrapping_sub(axis.len.wrapping_mul(axis.stride as usize));
                *index = 0;
            }
            this
        })
    }
}

/// Fills a buffer, which has just their size, with the elements of a piece in row-major order.
pub(crate) type Arrange = fn(Supported, Span<'_>, &Piece, &mut [u8]);

pub(crate) fn arrange<R: Pod>(isa: Supported, data: Span<'_>, piece: &Piece, buffer: &mut [u8]) {
    let Piece { first, axes: [outer, middle, lines, line] } = *piece;
    // The slices at the end of each line are staged this way, and are so short that the rest would show.
    if (outer.len, middle.len, lines.len, line.stride) == (1, 1, 1, 1) {
        return bytemuck::cast_slice_mut::<u8, R>(buffer)
            .copy_from_slice(data.tile(first, [middle, lines, line], 0).lines().line(0, 0));
    }
    let is_long_grid = lines.len >= SHORT_STRIDED_LINE;
    let has_short_lines = match (lines.stride, line.stride, line.len) {
        (0, ..) | (1, 0, ..=4) if is_long_grid => false,
        (_, 1, len) => len <= SHORT_LINE_BYTES / size_of::<R>(),
        (1, stride, _) if stride != 0 && is_long_grid => true,
        (.., len) => len < SHORT_STRIDED_LINE,
    };
    if has_short_lines {
        return gather_short_lines(data, first, &piece.axes, buffer);
    }
    let mut grids =
        bytemuck::cast_slice_mut::<u8, R>(buffer).chunks_exact_mut(lines.len * line.len);
    for index in 0..outer.len {
        let first = first.wrapping_add_signed(index as isize * outer.stride);
        let tile = &data.tile(first, [middle, lines, line], 0);
        for (item, grid) in (0..middle.len).zip(&mut grids) {
            fill_grid(isa, tile, item, grid);
        }
    }
}

fn fill_grid<R: Pod>(isa: Supported, tile: &Tile<'_>, item: usize, grid: &mut [R]) {
    let (source, lines, line) = (tile.lines::<R>(), tile.rows(), tile.columns());
    let distinct = if lines.stride == 0 { 1 } else { lines.len };
    let targets = grid.chunks_exact_mut(line.len).take(distinct).enumerate();
    match (lines.stride, line.stride, line.len) {
        (_, 1, _) => {
            targets.for_each(|(row, target)| target.copy_from_slice(source.line(item, row)))
        }
        (1, 0, 2..=4) => {
            Repeater::<R>::ENTRY.call(isa, (tile, item), bytemuck::cast_slice_mut(grid))
        }
        (_, 0, _) => targets.for_each(|(row, target)| target.fill(*source.element(item, row, 0))),
        _ => {
            let buffer = bytemuck::cast_slice_mut(&mut grid[..distinct * line.len]);
            Gatherer::<R>::ENTRY.call(isa, (tile, item), buffer);
        }
    }
    repeat_start(grid, distinct * line.len);
}

/// Fills `target` with copies of its first `len` elements. Doubling keeps the copies few and long.
fn repeat_start<R: Copy>(target: &mut [R], mut len: usize) {
    while len < target.len() {
        let count = len.min(target.len() - len);
        target.copy_within(..count, len);
        len += count;
    }
}
