//! Scaling by powers of two, which rounds nothing. Ops use it to keep their steps in range.

use super::{Float, Simd, Vector};

impl<S: Simd, L: Float> Vector<S, L> {
    /// Where the lane is neither infinite nor NaN.
    #[inline(always)]
    pub(crate) fn is_finite(self) -> super::Mask<S, L> {
        self.abs().lt(Self::splat(L::HIGHEST))
    }

    /// The largest power of two up to `|self|`. It is 0 for a subnormal number, and ∞ for NaN.
    #[inline(always)]
    pub(crate) fn leading_power(self) -> Self {
        self & Self::splat(L::HIGHEST)
    }

    /// The smallest normal number.
    #[inline(always)]
    pub(crate) fn least_normal() -> Self {
        Self::splat(L::with_bits(1 << Self::MANTISSA_BITS))
    }

    /// The power of two nearest to [`leading_power`](Self::leading_power) that is normal, and whose
    /// inverse is.
    #[inline(always)]
    pub(crate) fn scale(self) -> Self {
        let least = Self::least_normal();
        self.leading_power().at_least(least).at_most(least.inverse_power())
    }

    /// `1 / self`, for a [`scale`](Self::scale).
    #[inline(always)]
    pub(crate) fn inverse_power(self) -> Self {
        Self::from_bits(Self::one().bits() + Self::one().bits() - self.bits())
    }

    /// `log₂(self·other)`, for two normal powers of two whose product need not be in range.
    #[inline(always)]
    pub(crate) fn exponent_with(self, other: Self) -> Self {
        let biased = Self::from_bits((self.bits() + other.bits()).shift_right(Self::MANTISSA_BITS));
        (biased | Self::constant(Self::WHOLE)) - Self::constant(Self::WHOLE + 2.0 * Self::BIAS)
    }

    /// `self·2^exponent` with one rounding, for a whole `exponent` of any size.
    #[inline(always)]
    pub(crate) fn times_two_to(self, exponent: Self) -> Self {
        // Three normal factors span the whole range. The one that may round comes last.
        let last = exponent.normal_exponent();
        let middle = (exponent - last).normal_exponent();
        self * (exponent - last - middle).normal_exponent().exp2() * middle.exp2() * last.exp2()
    }

    #[inline(always)]
    fn normal_exponent(self) -> Self {
        self.at_least(Self::constant(1.0 - Self::BIAS)).at_most(Self::constant(Self::BIAS))
    }

    #[inline(always)]
    fn exp2(self) -> Self {
        (self + Self::rounder()).power_of_two()
    }
}
