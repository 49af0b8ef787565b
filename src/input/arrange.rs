//! Copies elements with any strides into the order that a kernel reads them in.

use bytemuck::Pod;

use super::gather::Gatherer;
use crate::simd::{Extent, Span, Supported, Tile};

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

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.len).product()
    }
}

/// Fills a buffer, which has just their size, with the elements of a piece in row-major order.
pub(crate) type Arrange = fn(Supported, Span<'_>, &Piece, &mut [u8]);

pub(crate) fn arrange<R: Pod>(isa: Supported, data: Span<'_>, piece: &Piece, buffer: &mut [u8]) {
    let Piece { first, axes: [outer, middle, lines, line] } = *piece;
    let buffer = bytemuck::cast_slice_mut::<u8, R>(buffer);
    // The slices at the end of each line are staged this way, and are so short that the rest would show.
    if (outer.len, middle.len, lines.len, line.stride) == (1, 1, 1, 1) {
        return buffer
            .copy_from_slice(data.tile(first, [middle, lines, line], 0).lines().line(0, 0));
    }
    let mut grids = buffer.chunks_exact_mut(lines.len * line.len);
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
        (1, 0, 2) => repeat_each::<R, 2>(source.transposed().line(item, 0), grid),
        (1, 0, 3) => repeat_each::<R, 3>(source.transposed().line(item, 0), grid),
        (1, 0, 4) => repeat_each::<R, 4>(source.transposed().line(item, 0), grid),
        (_, 0, _) => targets.for_each(|(row, target)| target.fill(*source.element(item, row, 0))),
        // The buffer is in the cache, so it is the one to take strides.
        (1, ..) => {
            for column in 0..line.len {
                let elements = source.transposed().line(item, column);
                grid.chunks_exact_mut(line.len)
                    .zip(elements)
                    .for_each(|(target, &it)| target[column] = it);
            }
        }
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

/// Fills `target` with each element of `source` several times. The compiler makes shuffles of it.
fn repeat_each<R: Copy, const TIMES: usize>(source: &[R], target: &mut [R]) {
    for (line, &element) in target.as_chunks_mut::<TIMES>().0.iter_mut().zip(source) {
        *line = [element; TIMES];
    }
}
