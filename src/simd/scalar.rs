//! The backend of one lane. It runs strided loops and merges totals, from the same declarations as
//! the vector backends.

use half::bf16;

use super::{Backend, Float, Lane, Mask, Simd, Vector, bytes, emulate};
use crate::array::{Convert, Stored, kind};

/// Plain numbers, as vectors of one lane.
#[derive(Clone, Copy)]
pub struct Scalar;

impl<L: Lane> Mask<Scalar, L> {
    #[inline(always)]
    pub(crate) fn is_set(self) -> bool {
        self.0
    }
}

impl Backend for Scalar {
    type Reg<T: Stored> = T;
    type Mask = bool;

    const BYTES: usize = 0;

    #[inline(always)]
    fn load<T: Stored>(source: &[T], _count: usize) -> T {
        source[0]
    }

    #[inline(always)]
    fn load_partial<T: Stored>(_source: &[T]) -> T {
        T::ZERO
    }

    #[inline(always)]
    fn widen<T: Stored, L: Lane>(a: T) -> L {
        // `half`'s own conversions would check the CPU or branch for each element.
        if const { T::KIND == L::KIND } {
            return Self::bitcast(a);
        }
        match T::KIND {
            kind::F16 => emulate::f16_to_f32::<Self>(Self::bitcast::<T, u16>(a).into()).convert(),
            kind::BF16 => {
                f32::from_bits(u32::from(Self::bitcast::<T, bf16>(a).to_bits()) << 16).convert()
            }
            _ => a.convert(),
        }
    }

    #[inline(always)]
    fn cast<T: Stored, U: Stored>(a: T) -> U {
        if const { T::KIND == U::KIND } { Self::bitcast(a) } else { a.convert() }
    }

    #[inline(always)]
    fn round_to_f16(a: Self::Reg<f32>) -> Self::Reg<u16> {
        emulate::round_to_f16::<Self>(a)
    }

    #[inline(always)]
    fn bitcast<T: Stored, U: Stored>(a: T) -> U {
        bytes::first(a)
    }

    #[inline(always)]
    fn splat<L: Lane>(value: L) -> L {
        value
    }

    #[inline(always)]
    fn add<L: Lane>(a: L, b: L) -> L {
        a.plus(b)
    }

    #[inline(always)]
    fn sub<L: Lane>(a: L, b: L) -> L {
        a.minus(b)
    }

    #[inline(always)]
    fn mul<L: Lane>(a: L, b: L) -> L {
        a.times(b)
    }

    #[inline(always)]
    fn div<L: Float>(a: L, b: L) -> L {
        a.over(b)
    }

    #[inline(always)]
    fn sqrt<L: Float>(a: L) -> L {
        a.square_root()
    }

    #[inline(always)]
    fn min<L: Lane>(a: L, b: L) -> L {
        if a < b { a } else { b }
    }

    #[inline(always)]
    fn max<L: Lane>(a: L, b: L) -> L {
        if a > b { a } else { b }
    }

    #[inline(always)]
    fn and<L: Lane>(a: L, b: L) -> L {
        L::with_bits(a.bit_pattern() & b.bit_pattern())
    }

    #[inline(always)]
    fn or<L: Lane>(a: L, b: L) -> L {
        L::with_bits(a.bit_pattern() | b.bit_pattern())
    }

    #[inline(always)]
    fn xor<L: Lane>(a: L, b: L) -> L {
        L::with_bits(a.bit_pattern() ^ b.bit_pattern())
    }

    #[inline(always)]
    fn shift_left<L: Lane>(a: L, bits: u32) -> L {
        L::with_bits(a.bit_pattern() << bits)
    }

    #[inline(always)]
    fn shift_right<L: Lane>(a: L, bits: u32) -> L {
        L::with_bits(a.bit_pattern() >> bits)
    }

    #[inline(always)]
    fn count_ones<L: Lane>(a: L) -> L {
        L::with_bits(a.bit_pattern().count_ones().into())
    }

    #[inline(always)]
    fn eq<L: Lane>(a: L, b: L) -> bool {
        a == b
    }

    #[inline(always)]
    fn lt<L: Lane>(a: L, b: L) -> bool {
        a < b
    }

    #[inline(always)]
    fn select<L: Lane>(mask: bool, yes: L, no: L) -> L {
        if mask { yes } else { no }
    }

    #[inline(always)]
    fn mask_and(a: bool, b: bool) -> bool {
        a & b
    }

    #[inline(always)]
    fn mask_or(a: bool, b: bool) -> bool {
        a | b
    }

    #[inline(always)]
    fn mask_not(a: bool) -> bool {
        !a
    }

    #[inline(always)]
    fn selects_none<L: Float>(mask: bool) -> bool {
        !mask
    }
}

impl<L: Lane> Vector<Scalar, L> {
    /// The one lane of a vector, in a `finish` that is scalar code.
    ///
    #[doc = finish_example!("f32", "sum.get()" => "3.5")]
    #[inline(always)]
    pub fn get(self) -> L {
        self.0
    }

    /// The same, converted as `as` does to any integer or float, or to `bool` by whether it is not 0.
    ///
    #[doc = finish_example!("u8", "sum.cast()" => "3")]
    #[inline(always)]
    pub fn cast<U: Convert>(self) -> U {
        self.0.convert()
    }
}

impl<S: Simd, L: Lane> Vector<S, L> {
    #[inline(always)]
    pub(crate) fn first_lane(self) -> Vector<Scalar, L> {
        Vector(bytes::first(self.0))
    }
}
