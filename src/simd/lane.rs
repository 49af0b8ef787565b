//! The types that a vector's lanes can hold.

use crate::array::Stored;

/// A number that vectors compute with: `i8` to `i64`, `u8` to `u64`, `f32` or `f64`. It cannot be
/// implemented outside this crate.
///
/// ```
/// # use lanefold::declare::*;
/// fn twice<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> { x + x }
/// ```
pub trait Lane: Arithmetic {
    /// The value that no other exceeds: ∞, or the integer's limit.
    const HIGHEST: Self;
    /// The value that no other is below: −∞, or the integer's limit.
    const LOWEST: Self;
}

/// `f32` or `f64`. It cannot be implemented outside this crate.
///
/// ```
/// # use lanefold::declare::*;
/// fn inverse<S: Simd, L: Float>(x: Vector<S, L>) -> Vector<S, L> { Vector::one() / x }
/// ```
pub trait Float: Lane + FloatArithmetic {}

/// What only the crate does with a float.
pub trait FloatArithmetic {
    fn over(self, other: Self) -> Self;
    fn square_root(self) -> Self;
}

/// What only the crate does with a lane. Integers wrap.
pub trait Arithmetic: Stored + PartialOrd {
    /// The unsigned integer of the same size.
    type Bits: Lane;

    /// `self + other`.
    fn plus(self, other: Self) -> Self;
    /// `self − other`.
    fn minus(self, other: Self) -> Self;
    /// `self × other`.
    fn times(self, other: Self) -> Self;
    /// `self × factor + term`, rounded once.
    fn times_plus(self, factor: Self, term: Self) -> Self;
    /// The bit pattern, with zeros above it.
    fn bit_pattern(self) -> u64;
    /// The value whose pattern is the low bits of `bits`.
    fn with_bits(bits: u64) -> Self;

    /// Only the highest bit set.
    #[inline(always)]
    fn sign_bit() -> Self {
        Self::with_bits(1 << (8 * Self::SIZE - 1))
    }
}

macro_rules! integer_lanes {
    ($($bits:ty: $($type:ty)*;)*) => {$($(
        impl Lane for $type {
            const HIGHEST: Self = Self::MAX;
            const LOWEST: Self = Self::MIN;
        }

        impl Arithmetic for $type {
            type Bits = $bits;

            #[inline(always)]
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline(always)]
            fn times_plus(self, factor: Self, term: Self) -> Self { self.times(factor).plus(term) }
            #[inline(always)]
            fn bit_pattern(self) -> u64 { self as $bits as u64 }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self { bits as Self }
        }
    )*)*};
}

integer_lanes!(u8: u8 i8; u16: u16 i16; u32: u32 i32; u64: u64 i64;);

macro_rules! float_lanes {
    ($($bits:ty: $type:ty;)*) => {$(
        impl Lane for $type {
            const HIGHEST: Self = Self::INFINITY;
            const LOWEST: Self = Self::NEG_INFINITY;
        }

        impl Float for $type {}

        impl FloatArithmetic for $type {
            #[inline(always)]
            fn over(self, other: Self) -> Self { self / other }
            #[inline(always)]
            fn square_root(self) -> Self { self.sqrt() }
        }

        impl Arithmetic for $type {
            type Bits = $bits;

            #[inline(always)]
            fn plus(self, other: Self) -> Self { self + other }
            #[inline(always)]
            fn minus(self, other: Self) -> Self { self - other }
            #[inline(always)]
            fn times(self, other: Self) -> Self { self * other }
            #[inline(always)]
            fn times_plus(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
            #[inline(always)]
            fn bit_pattern(self) -> u64 { self.to_bits().into() }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as $bits) }
        }
    )*};
}

float_lanes!(u32: f32; u64: f64;);
