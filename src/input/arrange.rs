//! Copies elements with any strides into the order that a kernel reads them in.

use bytemuck::Pod;

use super::gather::{Gatherer, Repeater};
use super::piece::Piece;
use super::squeeze::squeeze;
use crate::simd::{SHORT_LINE_BYTES, Span, Supported, Tile, gather_short_lines};

/// A strided line of fewer elements is not worth a loop of its own.
const SHORT_STRIDED_LINE: usize = 32;

/// Fills a buffer, which has just their size, with the elements of a piece in row-major order.
pub(crate) type Arrange = fn(Supported, Span<'_>, &Piece, &mut [u8]);

pub(crate) fn arrange<R: Pod>(isa: Supported, data: Span<'_>, piece: &Piece, buffer: &mut [u8]) {
    let Piece { first, axes: [outer, middle, lines, line] } = *piece;
    // The slices at the end of each line are staged this way, and are so short that the rest would show.
    if (outer.len, middle.len, lines.len, line.stride) == (1, 1, 1, 1) {
        return bytemuck::cast_slice_mut::<u8, R>(buffer)
            .copy_from_slice(data.line(first, line).lines().line(0, 0));
    }
    if const { size_of::<R>() <= 2 } && squeeze(isa, data, piece, buffer) {
        return;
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
