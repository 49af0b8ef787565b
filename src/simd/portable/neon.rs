//! What `wide` lacks, on AArch64.

use std::arch::aarch64::*;

use wide::u8x16;

use super::Portable;
use crate::array::kind;
use crate::simd::{Backend, Lane};

#[inline(always)]
pub(super) fn f16_to_f32(a: u8x16) -> u8x16 {
    let (halves, singles): (uint8x16_t, uint8x16_t);
    halves = a.into();
    // SAFETY: FCVTL is part of NEON, and touches only these registers. Its intrinsic is not stable
    // in the oldest Rust that this crate supports.
    unsafe {
        std::arch::asm!(
            "fcvtl {0:v}.4s, {1:v}.4h",
            lateout(vreg) singles,
            in(vreg) halves,
            options(pure, nomem, nostack),
        );
    }
    singles.into()
}

#[inline(always)]
pub(super) fn round_to_f16(a: u8x16) -> u8x16 {
    let halves: uint8x16_t;
    // SAFETY: as for FCVTL above.
    unsafe {
        std::arch::asm!(
            "fcvtn {0:v}.4h, {1:v}.4s",
            lateout(vreg) halves,
            in(vreg) uint8x16_t::from(a),
            options(pure, nomem, nostack),
        );
    }
    halves.into()
}

#[inline(always)]
pub(super) fn int_to_f64(a: u8x16, signed: bool) -> u8x16 {
    if signed { intrinsic!(vcvtq_f64_s64(a)) } else { intrinsic!(vcvtq_f64_u64(a)) }
}

/// Extends the low lanes, of `size` bytes, to twice that.
#[inline(always)]
pub(super) fn double_width(a: u8x16, size: usize, signed: bool) -> u8x16 {
    let low: uint8x8_t = intrinsic!(vget_low_u8(a));
    match (size, signed) {
        (1, false) => intrinsic!(vmovl_u8(low)),
        (1, true) => intrinsic!(vmovl_s8(low)),
        (2, false) => intrinsic!(vmovl_u16(low)),
        (2, true) => intrinsic!(vmovl_s16(low)),
        (_, false) => intrinsic!(vmovl_u32(low)),
        (_, true) => intrinsic!(vmovl_s32(low)),
    }
}

#[inline(always)]
pub(super) fn mul_bytes(a: u8x16, b: u8x16) -> u8x16 {
    a * b
}

#[inline(always)]
pub(super) fn mul_64(a: u8x16, b: u8x16) -> u8x16 {
    let swapped: u8x16 = intrinsic!(vrev64q_u32(b));
    let cross: u8x16 = intrinsic!(vpaddlq_u32(Portable::mul::<u32>(a, swapped)));
    let (a, b): (uint32x2_t, uint32x2_t) = (intrinsic!(vmovn_u64(a)), intrinsic!(vmovn_u64(b)));
    intrinsic!(vmlal_u32(Portable::shift_left::<u64>(cross, 32), a, b))
}

#[inline(always)]
pub(super) fn mul_add<L: Lane>(a: u8x16, b: u8x16, c: u8x16) -> u8x16 {
    if const { L::SIZE == 4 } {
        intrinsic!(vfmaq_f32(c, a, b))
    } else {
        intrinsic!(vfmaq_f64(c, a, b))
    }
}

#[inline(always)]
pub(super) fn sub_product<L: Lane>(a: u8x16, b: u8x16, c: u8x16) -> u8x16 {
    if const { L::SIZE == 4 } {
        intrinsic!(vfmsq_f32(c, a, b))
    } else {
        intrinsic!(vfmsq_f64(c, a, b))
    }
}

#[inline(always)]
pub(super) fn minimum<L: Lane>(a: u8x16, b: u8x16) -> u8x16 {
    match L::KIND {
        kind::F32 => intrinsic!(vminq_f32(a, b)),
        kind::F64 => intrinsic!(vminq_f64(a, b)),
        _ => Portable::min::<L>(a, b),
    }
}

#[inline(always)]
pub(super) fn unzip<L: Lane>(a: u8x16, b: u8x16, odd: bool) -> u8x16 {
    match (L::SIZE, odd) {
        (1, false) => intrinsic!(vuzp1q_u8(a, b)),
        (1, true) => intrinsic!(vuzp2q_u8(a, b)),
        (2, false) => intrinsic!(vuzp1q_u16(a, b)),
        (2, true) => intrinsic!(vuzp2q_u16(a, b)),
        (4, false) => intrinsic!(vuzp1q_u32(a, b)),
        (4, true) => intrinsic!(vuzp2q_u32(a, b)),
        (_, false) => intrinsic!(vuzp1q_u64(a, b)),
        (_, true) => intrinsic!(vuzp2q_u64(a, b)),
    }
}

#[inline(always)]
pub(super) fn sum_groups<T: Lane, L: Lane>(a: u8x16) -> u8x16 {
    let mut sums = a;
    for size in [1, 2, 4] {
        if T::SIZE <= size && size < L::SIZE {
            sums = match (size, T::SIGNED) {
                (1, false) => intrinsic!(vpaddlq_u8(sums)),
                (1, true) => intrinsic!(vpaddlq_s8(sums)),
                (2, false) => intrinsic!(vpaddlq_u16(sums)),
                (2, true) => intrinsic!(vpaddlq_s16(sums)),
                (_, false) => intrinsic!(vpaddlq_u32(sums)),
                (_, true) => intrinsic!(vpaddlq_s32(sums)),
            };
        }
    }
    sums
}

#[inline(always)]
pub(super) fn sum_products(a: u8x16, b: u8x16, signed: bool) -> u8x16 {
    let (low_a, low_b): (uint8x8_t, uint8x8_t) =
        (intrinsic!(vget_low_u8(a)), intrinsic!(vget_low_u8(b)));
    let (low, high): (u8x16, u8x16) = if signed {
        let (low, high) = (intrinsic!(vmull_s8(low_a, low_b)), intrinsic!(vmull_high_s8(a, b)));
        (sum_groups::<i16, i32>(low), sum_groups::<i16, i32>(high))
    } else {
        let (low, high) = (intrinsic!(vmull_u8(low_a, low_b)), intrinsic!(vmull_high_u8(a, b)));
        (sum_groups::<u16, u32>(low), sum_groups::<u16, u32>(high))
    };
    intrinsic!(vpaddq_u32(low, high))
}

#[inline(always)]
pub(super) fn sum_gaps(a: u8x16, b: u8x16) -> u8x16 {
    sum_groups::<u8, u32>(intrinsic!(vabdq_u8(a, b)))
}

#[inline(always)]
pub(super) fn count_ones<L: Lane>(a: u8x16) -> u8x16 {
    sum_groups::<u8, L>(intrinsic!(vcntq_u8(a)))
}
