//! Truth values that are packed eight to a byte.

use super::piece::Piece;
use super::source::Decode;
use crate::Error;
use crate::simd::{Extent, Supported};

/// The eight flags of each byte of a bitmap.
static UNPACKED: [[u8; 8]; 256] = {
    let (mut table, mut index) = ([[0; 8]; 256], 0);
    while index < 256 * 8 {
        table[index / 8][index % 8] = (index / 8) as u8 >> (index % 8) & 1;
        index += 1;
    }
    table
};

/// One bit for each element of a 1-D input, as Arrow marks the values that are not null.
///
/// Element `i` counts if bit `offset + i` is set. Bits are numbered from the lowest of each byte.
///
/// ```
/// use lanefold::{Bitmap, op, reduce};
///
/// let valid = Bitmap::new(&[0b0010_1000], 3);
/// assert_eq!(reduce(op::Sum, &[1.0, f64::NAN, 4.0]).mask(&valid).scalar()?, 5.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bitmap<'a> {
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Bitmap<'a> {
    /// The bits of `bytes`, from number `offset` on. A call checks that there are enough.
    ///
    /// ```
    /// # use lanefold::*;
    /// let second_only = Bitmap::new(&[0b1000], 2);
    /// assert_eq!(reduce(op::Sum, &[1.0f32, 2.0]).mask(second_only).scalar()?, 2.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }
}

impl Bitmap<'_> {
    /// Refuses a bitmap that has fewer than `len` bits.
    pub(crate) fn check_len(&self, len: usize) -> Result<(), Error> {
        let Self { bytes, offset } = *self;
        if (offset as u128 + len as u128).div_ceil(8) > bytes.len() as u128 {
            return Err(Error::BitmapLength { bytes: bytes.len(), offset, len });
        }
        Ok(())
    }
}

/// Each bit becomes a byte of 0 or 1.
impl Decode for Bitmap<'_> {
    fn decode(&self, _: Supported, piece: &Piece, target: &mut [u8]) {
        let (bytes, line) = (&self.bytes[self.offset / 8..], piece.axes[3]);
        for (start, target) in piece.line_starts().zip(target.chunks_exact_mut(line.len)) {
            unpack_line(bytes, start + self.offset % 8, line, target);
        }
    }
}

#[inline]
fn unpack_line(bytes: &[u8], first: usize, line: Extent, target: &mut [u8]) {
    let gather = |from: usize, target: &mut [u8]| {
        for (index, target) in (from..).zip(target) {
            let bit = first.wrapping_add_signed(index as isize * line.stride);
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
