//! Copies the other input of a pair into the order that the kernels read the first in.

use bytemuck::Pod;

use crate::simd::{Extent, Lines, Span};

/// Fills the start of a buffer with the elements from an index on, along four axes, and lends all of it.
pub(crate) type Arrange = for<'a> fn(Span<'_>, usize, [Extent; 4], &'a mut [u8]) -> Span<'a>;

pub(crate) fn arrange<'a, R: Pod>(
    data: Span<'_>,
    first: usize,
    [outer, middle, lines, line]: [Extent; 4],
    buffer: &'a mut [u8],
) -> Span<'a> {
    let buffer = bytemuck::cast_slice_mut::<u8, R>(buffer);
    let mut grids = buffer.chunks_exact_mut(lines.len * line.len);
    for index in 0..outer.len {
        let first = first.wrapping_add_signed(index as isize * outer.stride);
        let source = data.tile(first, [middle, lines, line], 0).lines::<R>();
        for (item, grid) in (0..middle.len).zip(&mut grids) {
            fill_grid(source, item, [lines, line], grid);
        }
    }
    Span::new(buffer)
}

fn fill_grid<R: Pod>(
    source: Lines<'_, R>,
    item: usize,
    [lines, line]: [Extent; 2],
    grid: &mut [R],
) {
    let distinct = if lines.stride == 0 { 1 } else { lines.len };
    let targets = grid.chunks_exact_mut(line.len).take(distinct).enumerate();
    match line.stride {
        1 => targets.for_each(|(row, target)| target.copy_from_slice(source.line(item, row))),
        0 => targets.for_each(|(row, target)| target.fill(*source.element(item, row, 0))),
        _ => targets.for_each(|(row, target)| {
            for (column, element) in target.iter_mut().enumerate() {
                *element = *source.element(item, row, column);
            }
        }),
    }
    repeat_start(grid, distinct * line.len);
}

/// Fills `target` with copies of its first `len` elements. Doubling keeps the copies few and long.
pub(crate) fn repeat_start<R: Copy>(target: &mut [R], mut len: usize) {
    while len < target.len() {
        let count = len.min(target.len() - len);
        target.copy_within(..count, len);
        len += count;
    }
}
