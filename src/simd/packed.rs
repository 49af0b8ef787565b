//! Registers of narrow integers that an op takes in whole, with no widening of each element first.

use super::{Lane, Shuffles, Vector};
use crate::array::{Stored, kind};

/// A full register of integer elements that have not been widened to lanes.
#[derive(Clone, Copy)]
pub struct Packed<S: Shuffles, T: Stored>(pub(crate) S::Reg<T>);

impl<S: Shuffles, T: Stored> Packed<S, T> {
    /// Lanes that add up to the sum of the elements.
    #[inline(always)]
    pub fn sum_groups<L: Lane>(self) -> Vector<S, L> {
        macro_rules! sum_as {
            ($type:ty) => {
                S::sum_groups::<$type, L>(S::bitcast::<T, $type>(self.0))
            };
        }
        Vector(match T::KIND {
            kind::U8 => sum_as!(u8),
            kind::I8 => sum_as!(i8),
            kind::U16 => sum_as!(u16),
            kind::I16 => sum_as!(i16),
            kind::U32 => sum_as!(u32),
            _ => sum_as!(i32),
        })
    }
}

/// What pair ops do with two registers of bytes. Sums have lanes of 32 bits.
impl<S: Shuffles, T: Stored> Packed<S, T> {
    #[inline(always)]
    fn bytes(self) -> Vector<S, u8> {
        Vector(S::bitcast::<T, u8>(self.0))
    }

    /// Unsigned bytes that are in the same order, and as far apart.
    #[inline(always)]
    fn biased(self) -> Vector<S, u8> {
        self.bytes() ^ Vector::splat(if T::SIGNED { 0x80 } else { 0 })
    }

    /// Lanes that add up to the sum of the products.
    #[inline(always)]
    pub(crate) fn sum_products<L: Lane>(self, other: Self) -> Vector<S, L> {
        Vector(S::bitcast::<i32, L>(S::sum_products(self.bytes().0, other.bytes().0, T::SIGNED)))
    }

    /// Lanes that add up to the sum of `|self − other|`.
    #[inline(always)]
    pub(crate) fn sum_gaps<L: Lane>(self, other: Self) -> Vector<S, L> {
        Vector(S::bitcast::<i32, L>(S::sum_gaps(self.biased().0, other.biased().0)))
    }

    /// The smaller and the larger of each two.
    #[inline(always)]
    pub(crate) fn sorted(self, other: Self) -> (Self, Self) {
        macro_rules! sorted_as {
            ($type:ty) => {{
                let (a, b) = (S::bitcast::<T, $type>(self.0), S::bitcast::<T, $type>(other.0));
                let (low, high) = (S::min::<$type>(a, b), S::max::<$type>(a, b));
                (Self(S::bitcast::<$type, T>(low)), Self(S::bitcast::<$type, T>(high)))
            }};
        }
        if T::SIGNED { sorted_as!(i8) } else { sorted_as!(u8) }
    }

    /// `|self − other|`.
    #[inline(always)]
    pub(crate) fn gaps(self, other: Self) -> Packed<S, u8> {
        let (low, high) = self.sorted(other);
        Packed((high.bytes() - low.bytes()).0)
    }

    /// 1 where the two differ, and else 0.
    #[inline(always)]
    pub(crate) fn differs(self, other: Self) -> Packed<S, u8> {
        Packed((self.bytes() ^ other.bytes()).at_most(Vector::one()).0)
    }

    /// In how many bits the two differ.
    #[inline(always)]
    pub(crate) fn differing_bits(self, other: Self) -> Packed<S, u8> {
        Packed((self.bytes() ^ other.bytes()).count_ones().0)
    }
}
