//! Between 64-bit integers and `f64`, which holds only 53 of their bits. A number is split into its
//! upper and lower 32 bits, each of which converts exactly.

use super::{Lane, Simd, Vector};

const TWO_32: f64 = (1u64 << 32) as f64;

/// Adding this rounds a number below 2⁵¹ to a whole one, and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

impl<S: Simd, I: Lane> Vector<S, I> {
    /// The upper half plus a constant, and the lower half plus another. Each goes into the mantissa of
    /// a power of two.
    #[inline(always)]
    fn offset_halves(self) -> (Vector<S, f64>, Vector<S, f64>) {
        // Flipping the sign bit adds 2⁶³, which makes a signed number an unsigned one.
        let (bits, sign) = (self.reinterpret::<u64>(), if I::SIGNED { 1 << 31 } else { 0 });
        let upper = bits.shift_right(32) ^ Vector::splat((1023 + 84) << 52 | sign);
        let lower = bits & Vector::splat(0xffff_ffff) | Vector::splat((1023 + 52) << 52);
        (upper.reinterpret(), lower.reinterpret())
    }

    /// Two numbers whose exact sum is `self − other`.
    #[inline(always)]
    fn difference_in_halves(self, other: Self) -> (Vector<S, f64>, Vector<S, f64>) {
        let (a, b) = (self.offset_halves(), other.offset_halves());
        (a.0 - b.0, a.1 - b.1)
    }

    /// `self − other`, rounded once.
    #[inline(always)]
    pub(crate) fn difference(self, other: Self) -> Vector<S, f64> {
        let (upper, lower) = self.difference_in_halves(other);
        upper + lower
    }

    /// The nearest `f64`, and the *residual* that it leaves.
    #[inline(always)]
    pub(crate) fn with_residual(self) -> (Vector<S, f64>, Vector<S, f64>) {
        let (upper, lower) = self.difference_in_halves(Self::zero());
        let nearest = upper + lower;
        (nearest, (upper - nearest) + lower)
    }
}

impl<S: Simd> Vector<S, f64> {
    /// The nearest whole number, which is below 2⁶⁴ in size: as a float, and as an integer that wraps.
    #[inline(always)]
    pub(crate) fn nearest_integer(self) -> (Self, Vector<S, u64>) {
        let rounder = Self::splat(ROUNDER);
        let upper = self * Self::splat(TWO_32.recip()) + rounder;
        let coarse = (upper - rounder) * Self::splat(TWO_32);
        let lower = (self - coarse) + rounder;
        (coarse + (lower - rounder), upper.bits().shift_left(32) + (lower.bits() - rounder.bits()))
    }
}
