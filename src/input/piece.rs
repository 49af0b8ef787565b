//! The unit in which an operand is copied.

use crate::simd::{Extent, coalesce};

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

    /// Whether `other` is the same but for its outermost axis, which may be shorter.
    #[inline]
    pub(crate) fn starts_with(&self, other: &Self) -> bool {
        let mut start = *self;
        start.axes[0].len = start.axes[0].len.min(other.axes[0].len);
        start == *other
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
