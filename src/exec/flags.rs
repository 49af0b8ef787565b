//! Lays a mask out as the kernels read it: a byte of 0 or 1 for each element, in the tile's order.

use super::region::Region;
use crate::array::Flags;
use crate::kernel::{repeat_each, repeat_start};
use crate::plan::Axis;
use crate::simd::Extent;

/// The eight flags of each byte of a bitmap.
static UNPACKED: [[u8; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        table[index / 8][index % 8] = (index / 8) as u8 >> (index % 8) & 1;
        index += 1;
    }
    table
};

/// Fills `target` with the flags of all of `region`.
pub(super) fn stage_flags(flags: &Flags<'_>, region: &Region, target: &mut [u8]) {
    let [outer, middle, lines, line] = region.coalesced(Axis::in_mask);
    for (number, grid) in target.chunks_exact_mut(lines.len * line.len).enumerate() {
        let first =
            at(at(region.first.mask, outer, number / middle.len), middle, number % middle.len);
        fill_grid(flags, first, [lines, line], grid);
    }
}

fn at(first: usize, extent: Extent, index: usize) -> usize {
    first.wrapping_add_signed(index as isize * extent.stride)
}

/// Broadcast masks often have lines too short to copy one by one.
fn fill_grid(flags: &Flags<'_>, first: usize, [lines, line]: [Extent; 2], grid: &mut [u8]) {
    match (lines.stride, line.stride, line.len) {
        (1, 0, 2) if !flags.packed => repeat_each::<_, 2>(&flags.bytes[first..], grid),
        (1, 0, 3) if !flags.packed => repeat_each::<_, 3>(&flags.bytes[first..], grid),
        (1, 0, 4) if !flags.packed => repeat_each::<_, 4>(&flags.bytes[first..], grid),
        (0, _, len) => {
            fill_line(flags, first, line, &mut grid[..len]);
            repeat_start(grid, len);
        }
        _ => {
            for (number, target) in grid.chunks_exact_mut(line.len).enumerate() {
                fill_line(flags, at(first, lines, number), line, target);
            }
        }
    }
}

#[inline]
pub(super) fn fill_line(flags: &Flags<'_>, first: usize, line: Extent, target: &mut [u8]) {
    let bytes = flags.bytes;
    let flag = |at: usize| if flags.packed { bytes[at / 8] >> (at % 8) & 1 } else { bytes[at] };
    let gather = |from: usize, target: &mut [u8]| {
        for (index, target) in (from..).zip(target) {
            *target = flag(at(first, line, index));
        }
    };
    match line.stride {
        0 => target.fill(flag(first)),
        1 if !flags.packed => target.copy_from_slice(&bytes[first..][..line.len]),
        1 => {
            let (head, rest) = target.split_at_mut((first.wrapping_neg() % 8).min(line.len));
            let (whole, tail) = rest.as_chunks_mut::<8>();
            gather(0, head);
            for (eight, &byte) in whole.iter_mut().zip(&bytes[first.div_ceil(8)..]) {
                *eight = UNPACKED[usize::from(byte)];
            }
            gather(line.len - tail.len(), tail);
        }
        _ => gather(0, target),
    }
}
