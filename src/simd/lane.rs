//! The types that a vector's lanes can hold.

use half::{bf16, f16};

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
            fn bit_pattern(self) -> u64 { self.to_bits().into() }
            #[inline(always)]
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as $bits) }
        }
    )*};
}

float_lanes!(u32: f32; u64: f64;);

/// The way back from a lane to the element that it was loaded from. It never rounds, so unlike a
/// cast it needs no branch, and loops over it vectorise.
pub trait Narrow<T> {
    /// The element that `self` holds.
    fn narrow(self) -> T;
}

impl<L: Lane> Narrow<L> for L {
    #[inline(always)]
    fn narrow(self) -> L {
        self
    }
}

impl Narrow<bool> for u8 {
    #[inline(always)]
    fn narrow(self) -> bool {
        self != 0
    }
}

impl Narrow<bf16> for f32 {
    #[inline(always)]
    fn narrow(self) -> bf16 {
        bf16::from_bits((self.to_bits() >> 16) as u16)
    }
}

impl Narrow<f16> for f32 {
    #[inline(always)]
    fn narrow(self) -> f16 {
        // Scaling by 2^-112 moves the exponent to f16's bias, subnormals included. ∞ and NaN keep
        // their exponent of all ones, whose low five bits are f16's.
        let scaled = self * f32::from_bits((127 - 112) << 23);
        let bits = scaled.to_bits();
        f16::from_bits((bits >> 16 & 0x8000 | bits >> 13 & 0x7fff) as u16)
    }
}
