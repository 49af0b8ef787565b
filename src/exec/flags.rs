//! Lays a mask out as the kernels read it: a byte of 0 or 1 for each element, in the tile's order.

use crate::array::{FlagData, Flags};
use crate::kernel::arrange;
use crate::simd::{Extent, Span, Supported};

/// The eight flags of each byte of a bitmap.
static UNPACKED: [[u8; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        table[index / 8][index % 8] = (index / 8) as u8 >> (index % 8) & 1;
        index += 1;
    }
    table
};

/// The flags as kernels can read them, unless they are bits.
#[inline]
pub(super) fn flag_bytes<'a>(flags: &Flags<'a>) -> Option<Span<'a>> {
    match flags.data {
        FlagData::Bools(memory) => Some(Span::of(memory)),
        FlagData::Bits(_) => None,
    }
}

/// Fills `target` with the flags from index `first` on, along `axes`.
pub(super) fn stage_flags(
    isa: Supported,
    flags: &Flags<'_>,
    first: usize,
    axes: [Extent; 4],
    target: &mut [u8],
) {
    let bytes = match flags.data {
        FlagData::Bools(memory) => {
            arrange::<u8>(isa, Span::of(memory), first, axes, target);
            return;
        }
        FlagData::Bits(bytes) => bytes,
    };
    let [outer, middle, lines, line] = axes;
    for (number, target) in target.chunks_exact_mut(line.len).enumerate() {
        let grid = number / lines.len;
        let start = at(at(first, outer, grid / middle.len), middle, grid % middle.len);
        unpack_line(bytes, at(start, lines, number % lines.len), line, target);
    }
}

fn at(first: usize, extent: Extent, index: usize) -> usize {
    first.wrapping_add_signed(index as isize * extent.stride)
}

#[inline]
fn unpack_line(bytes: &[u8], first: usize, line: Extent, target: &mut [u8]) {
    let gather = |from: usize, target: &mut [u8]| {
        for (index, target) in (from..).zip(target) {
            let bit = at(first, line, index);
            *target = bytes[bit / 8] >> (bit % 8) & 1;
        }
    };
    if line.stride != 1 {
        return gather(0, target);
    }
    let (head, rest) = target.split_at_mut((first.wrapping_neg() % 8).min(line.len));
    let (whole, tail) = rest.as_chunks_mut::<8>();
    gather(0, head);
    for (eight, &byte) in whole.iter_mut().zip(&bytes[first.div_ceil(8)..]) {
        *eight = UNPACKED[usize::from(byte)];
    }
    gather(line.len - tail.len(), tail);
}
