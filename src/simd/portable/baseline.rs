//! What `wide` lacks, on targets other than AArch64: built from what it has, or from SSE2.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use bytemuck::must_cast as cast;
use wide::{i8x16, i16x8, i32x4, u8x16, u16x8, u32x4, u64x2};

use super::Portable;
use crate::simd::backend::minimum_from_min;
use crate::simd::{Backend, Lane, emulate};

#[inline(always)]
pub(super) fn f16_to_f32(a: u8x16) -> u8x16 {
    emulate::f16_to_f32::<Portable>(double_width(a, 2, false))
}

#[inline(always)]
pub(super) fn int_to_f64(a: u8x16, signed: bool) -> u8x16 {
    emulate::int_to_f64::<Portable>(a, signed)
}

/// Extends the low lanes, of `size` bytes, to twice that.
#[inline(always)]
pub(super) fn double_width(a: u8x16, size: usize, signed: bool) -> u8x16 {
    macro_rules! extend {
        ($vector:ty) => {{
            let (low, zero): ($vector, $vector) = (cast(a), <$vector>::splat(0));
            let high = if signed { low.simd_lt(zero) } else { zero };
            let little = cfg!(target_endian = "little");
            cast(if little { low.interleave_low(high) } else { high.interleave_low(low) })
        }};
    }
    match size {
        1 => extend!(i8x16),
        2 => extend!(i16x8),
        _ => extend!(i32x4),
    }
}

#[inline(always)]
pub(super) fn mul_bytes(a: u8x16, b: u8x16) -> u8x16 {
    emulate::mul_bytes::<Portable>(a, b)
}

#[inline(always)]
pub(super) fn mul_64(a: u8x16, b: u8x16) -> u8x16 {
    #[cfg(target_arch = "x86_64")]
    return emulate::mul_64::<Portable>(a, b, |a, b| intrinsic!(_mm_mul_epu32(a, b)));
    #[cfg(not(target_arch = "x86_64"))]
    cast(cast::<_, u64x2>(a) * cast::<_, u64x2>(b))
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn float_min<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
    if const { L::SIZE == 4 } { intrinsic!(_mm_min_ps(a, b)) } else { intrinsic!(_mm_min_pd(a, b)) }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn float_max<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
    if const { L::SIZE == 4 } { intrinsic!(_mm_max_ps(a, b)) } else { intrinsic!(_mm_max_pd(a, b)) }
}

#[inline(always)]
pub(super) fn minimum<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
    minimum_from_min::<Portable, L>(a, b)
}

#[inline(always)]
pub(super) fn unzip<L: Lane>(a: u8x16, b: u8x16, odd: bool) -> u8x16 {
    // Each interleave rotates the bits of a lane's index by one. Unzipping rotates them back by
    // one, which is the same as going all the rest of the way round.
    macro_rules! rotate {
        ($vector:ty, $rounds:literal) => {{
            let (mut a, mut b): ($vector, $vector) = (cast(a), cast(b));
            for _ in 0..$rounds {
                (a, b) = (a.interleave_low(b), a.interleave_high(b));
            }
            cast(if odd { b } else { a })
        }};
    }
    match L::SIZE {
        1 => rotate!(u8x16, 4),
        2 => rotate!(u16x8, 3),
        4 => rotate!(u32x4, 2),
        _ => rotate!(u64x2, 1),
    }
}

#[inline(always)]
pub(super) fn sum_groups<T: Lane, L: Lane>(a: u8x16) -> u8x16 {
    emulate::sum_biased::<Portable, T, L>(a, |a| match T::SIZE {
        1 => sum_bytes(a),
        _ => emulate::add_halves::<Portable, L>(a),
    })
}

#[inline(always)]
fn sum_bytes(a: u8x16) -> u8x16 {
    #[cfg(target_arch = "x86_64")]
    return intrinsic!(_mm_sad_epu8(a, Portable::splat(0u8)));
    #[cfg(not(target_arch = "x86_64"))]
    emulate::add_halves::<Portable, u32>(emulate::add_halves::<Portable, u16>(a))
}

#[inline(always)]
pub(super) fn sum_products(a: u8x16, b: u8x16, signed: bool) -> u8x16 {
    let words = cast::<u8x16, i16x8>;
    emulate::sum_products::<Portable>(
        [a, b],
        signed,
        |a| (cast(words(a) << 8 >> 8), cast(words(a) >> 8)),
        |a, b| cast(words(a).dot(words(b))),
    )
}

#[inline(always)]
pub(super) fn sum_gaps(a: u8x16, b: u8x16) -> u8x16 {
    #[cfg(target_arch = "x86_64")]
    return intrinsic!(_mm_sad_epu8(a, b));
    #[cfg(not(target_arch = "x86_64"))]
    sum_bytes(a.max(b) - a.min(b))
}

/// Adds neighbouring fields of 1, 2 and 4 bits, and then the bytes of each lane.
#[inline(always)]
pub(super) fn count_ones<L: Lane>(mut a: u8x16) -> u8x16 {
    for (bits, lower) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
        let lower = u8x16::splat(lower);
        a = (a & lower) + (Portable::shift_right::<u16>(a, bits) & lower);
    }
    match L::SIZE {
        1 => a,
        2 => emulate::add_halves::<Portable, u16>(a),
        4 => emulate::add_halves::<Portable, u32>(emulate::add_halves::<Portable, u16>(a)),
        _ => emulate::add_halves::<Portable, u64>(sum_bytes(a)),
    }
}
