//! The 128-bit backend, through `wide`: NEON, SSE2, wasm or plain code, whichever the target has.

// A few operations that `wide` lacks have their own instruction on some targets.
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "baseline.rs")]
mod native;

use bytemuck::must_cast as cast;
use wide::{f32x4, f64x2, i8x16, i16x8, i32x4, i64x2, u8x16, u16x8, u32x4, u64x2};

use super::set_bits::GRANULE_ORDERS;
use super::{Backend, Float, Lane, Shuffles, bytes};
use crate::array::{Stored, kind};

/// With `DOTS`, it uses NEON's [dot products](super::dot_products).
#[derive(Clone, Copy)]
pub(crate) struct Narrow<const DOTS: bool>;

/// The one that every CPU of the target runs.
pub(crate) type Portable = Narrow<false>;

/// Evaluates an expression with the registers seen as `wide`'s vector of the lane type.
macro_rules! typed {
    ($lane:ident, |$($reg:ident),*| $all:expr) => {
        typed!($lane, |$($reg),*| $all, $all)
    };
    ($lane:ident, |$($reg:ident),*| $integers:expr, $floats:expr) => {
        match $lane::KIND {
            kind::U8 => typed!(@as u8x16, $($reg),*; $integers),
            kind::I8 => typed!(@as i8x16, $($reg),*; $integers),
            kind::U16 => typed!(@as u16x8, $($reg),*; $integers),
            kind::I16 => typed!(@as i16x8, $($reg),*; $integers),
            kind::U32 => typed!(@as u32x4, $($reg),*; $integers),
            kind::I32 => typed!(@as i32x4, $($reg),*; $integers),
            kind::U64 => typed!(@as u64x2, $($reg),*; $integers),
            kind::I64 => typed!(@as i64x2, $($reg),*; $integers),
            kind::F32 => typed!(@as f32x4, $($reg),*; $floats),
            _ => typed!(@as f64x2, $($reg),*; $floats),
        }
    };
    (@as $vector:ty, $($reg:ident),*; $body:expr) => {{
        $(let $reg: $vector = cast($reg);)*
        cast::<$vector, u8x16>($body)
    }};
}

impl<const DOTS: bool> Backend for Narrow<DOTS> {
    type Reg<T: Stored> = u8x16;
    type Mask = u8x16;

    const BYTES: usize = 16;

    #[inline(always)]
    fn load<T: Stored>(source: &[T], count: usize) -> u8x16 {
        match count * T::SIZE {
            16 => bytes::read(source),
            8 => cast(u64x2::from_array([bytes::read(source), 0])),
            bytes => {
                cast(u32x4::from_array([(bytes::read_word(source, bytes) as u32).to_le(), 0, 0, 0]))
            }
        }
    }

    #[inline(always)]
    fn load_partial<T: Stored>(source: &[T]) -> u8x16 {
        let [low, high] = bytes::read_short(source);
        cast(u64x2::from_array([low.to_le(), high.to_le()]))
    }

    #[inline(always)]
    fn widen<T: Stored, L: Lane>(a: u8x16) -> u8x16 {
        if const { T::KIND == L::KIND } {
            a
        } else if const { T::KIND == kind::F16 && L::KIND == kind::F32 } {
            native::f16_to_f32(a)
        } else if const { T::KIND == kind::BF16 && L::KIND == kind::F32 } {
            Self::shift_left::<u32>(native::double_width(a, 2, false), 16)
        } else if const { !T::FLOAT && T::SIZE == 8 && L::KIND == kind::F64 } {
            native::int_to_f64(a, T::SIGNED)
        } else if const { T::SIZE < 4 && L::KIND == kind::F64 } {
            Self::widen::<f32, f64>(Self::widen::<T, f32>(a))
        } else if const { T::SIZE < 4 && L::KIND == kind::F32 } {
            cast(f32x4::from_i32x4(cast(Self::widen::<T, i32>(a))))
        } else if const { !T::FLOAT && !L::FLOAT } {
            let mut wide = a;
            for size in [1, 2, 4] {
                if T::SIZE <= size && size < L::SIZE {
                    wide = native::double_width(wide, size, T::SIGNED);
                }
            }
            wide
        } else {
            Self::cast::<T, L>(a)
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn round_to_f16(a: u8x16) -> u8x16 {
        native::round_to_f16(a)
    }

    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    fn round_to_f16(a: u8x16) -> u8x16 {
        super::emulate::round_to_f16::<Self>(a)
    }

    #[inline(always)]
    fn bitcast<T: Stored, U: Stored>(a: u8x16) -> u8x16 {
        a
    }

    #[inline(always)]
    fn splat<L: Lane>(value: L) -> u8x16 {
        let bits = value.bit_pattern();
        match L::SIZE {
            1 => u8x16::splat(bits as u8),
            2 => cast(u16x8::splat(bits as u16)),
            4 => cast(u32x4::splat(bits as u32)),
            _ => cast(u64x2::splat(bits)),
        }
    }

    #[inline(always)]
    fn add<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        typed!(L, |a, b| a + b)
    }

    #[inline(always)]
    fn sub<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        typed!(L, |a, b| a - b)
    }

    #[inline(always)]
    fn mul<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        match L::KIND {
            kind::U8 | kind::I8 => native::mul_bytes(a, b),
            kind::U64 | kind::I64 => native::mul_64(a, b),
            _ => typed!(L, |a, b| a * b),
        }
    }

    const FUSES: bool = cfg!(target_arch = "aarch64");

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn mul_add<L: Lane>(a: u8x16, b: u8x16, c: u8x16) -> u8x16 {
        if L::FLOAT {
            native::mul_add::<L>(a, b, c)
        } else {
            Self::add::<L>(Self::mul::<L>(a, b), c)
        }
    }

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn sub_product<L: Float>(a: u8x16, b: u8x16, c: u8x16) -> u8x16 {
        native::sub_product::<L>(a, b, c)
    }

    #[inline(always)]
    fn div<L: Float>(a: u8x16, b: u8x16) -> u8x16 {
        if const { L::SIZE == 4 } {
            typed!(@as f32x4, a, b; a / b)
        } else {
            typed!(@as f64x2, a, b; a / b)
        }
    }

    #[inline(always)]
    fn sqrt<L: Float>(a: u8x16) -> u8x16 {
        if const { L::SIZE == 4 } {
            typed!(@as f32x4, a; a.sqrt())
        } else {
            typed!(@as f64x2, a; a.sqrt())
        }
    }

    // `wide`'s float `min` and `max` skip NaN, and its fast ones leave ties open.
    #[inline(always)]
    fn min<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        #[cfg(target_arch = "x86_64")]
        if L::FLOAT {
            return native::float_min::<L>(a, b);
        }
        typed!(L, |a, b| a.min(b), a.simd_lt(b).select(a, b))
    }

    #[inline(always)]
    fn max<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        #[cfg(target_arch = "x86_64")]
        if L::FLOAT {
            return native::float_max::<L>(a, b);
        }
        typed!(L, |a, b| a.max(b), a.simd_gt(b).select(a, b))
    }

    #[inline(always)]
    fn minimum<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        native::minimum::<L>(a, b)
    }

    #[inline(always)]
    fn and<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        a & b
    }

    #[inline(always)]
    fn or<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        a | b
    }

    #[inline(always)]
    fn xor<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        a ^ b
    }

    #[inline(always)]
    fn shift_left<L: Lane>(a: u8x16, bits: u32) -> u8x16 {
        match L::SIZE {
            2 => typed!(@as u16x8, a; a << bits),
            4 => typed!(@as u32x4, a; a << bits),
            _ => typed!(@as u64x2, a; a << bits),
        }
    }

    #[inline(always)]
    fn shift_right<L: Lane>(a: u8x16, bits: u32) -> u8x16 {
        match L::SIZE {
            2 => typed!(@as u16x8, a; a >> bits),
            4 => typed!(@as u32x4, a; a >> bits),
            _ => typed!(@as u64x2, a; a >> bits),
        }
    }

    #[inline(always)]
    fn count_ones<L: Lane>(a: u8x16) -> u8x16 {
        native::count_ones::<L>(a)
    }

    #[inline(always)]
    fn eq<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        typed!(L, |a, b| a.simd_eq(b))
    }

    #[inline(always)]
    fn lt<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
        typed!(L, |a, b| a.simd_lt(b))
    }

    #[inline(always)]
    fn select<L: Lane>(mask: u8x16, yes: u8x16, no: u8x16) -> u8x16 {
        mask.bitselect(yes, no)
    }

    #[inline(always)]
    fn mask_and(a: u8x16, b: u8x16) -> u8x16 {
        a & b
    }

    #[inline(always)]
    fn mask_or(a: u8x16, b: u8x16) -> u8x16 {
        a | b
    }

    #[inline(always)]
    fn mask_not(a: u8x16) -> u8x16 {
        !a
    }

    #[inline(always)]
    fn selects_none<L: Float>(mask: u8x16) -> bool {
        cast::<u8x16, i32x4>(mask).none()
    }
}

impl<const DOTS: bool> Shuffles for Narrow<DOTS> {
    type ForF16 = Self;
    type Round<X: Copy> = [X; 16];

    #[inline(always)]
    fn round_of<X: Copy>(each: X) -> [X; 16] {
        [each; 16]
    }

    #[inline(always)]
    fn raise_halves(a: u8x16, upper: bool) -> u8x16 {
        let (a, zero): (u16x8, _) = (cast(a), u16x8::splat(0));
        let (first, second) = if cfg!(target_endian = "little") { (zero, a) } else { (a, zero) };
        cast(if upper { first.interleave_high(second) } else { first.interleave_low(second) })
    }

    #[inline(always)]
    fn load_pieces<'a, T: Stored>(piece: impl Fn(usize) -> &'a [T], count: usize) -> u8x16 {
        Self::load(piece(0), count)
    }

    #[inline(always)]
    fn unzip<L: Lane>(a: u8x16, b: u8x16, odd: bool) -> u8x16 {
        native::unzip::<L>(a, b, odd)
    }

    #[inline(always)]
    fn shuffle_bytes<T: Stored>(a: u8x16, indices: &[u8; 16]) -> u8x16 {
        a.shuffle(u8x16::from_array(*indices))
    }

    #[inline(always)]
    fn upper_granules<L: Lane>(a: u8x16, _count: usize) -> u8x16 {
        a
    }

    #[inline(always)]
    fn compress<L: Lane>(mask: u8x16, a: u8x16) -> (u8x16, usize) {
        // A lane of 8 bytes moves as two of 4.
        let (order, count) = &GRANULE_ORDERS[cast::<u8x16, i32x4>(mask).to_bitmask() as usize % 16];
        (Self::shuffle_bytes::<L>(a, order), usize::from(*count) * 4 / L::SIZE)
    }

    #[inline(always)]
    fn sum_groups<T: Lane, L: Lane>(a: u8x16) -> u8x16 {
        native::sum_groups::<T, L>(a)
    }

    #[inline(always)]
    fn sum_products(a: u8x16, b: u8x16, signed: bool) -> u8x16 {
        #[cfg(target_arch = "aarch64")]
        if const { DOTS } {
            return super::dot_products::dot_bytes(a, b, signed);
        }
        native::sum_products(a, b, signed)
    }

    #[inline(always)]
    fn sum_gaps(a: u8x16, b: u8x16) -> u8x16 {
        native::sum_gaps(a, b)
    }
}
