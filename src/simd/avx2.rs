//! The AVX2 backend.

use std::arch::x86_64::*;

use super::x86::{load_granule, load_two_pieces};
use super::{Backend, Float, Lane, SET_BITS, Shuffles, bytes, emulate};
use crate::array::{Stored, kind};

/// With `DOTS`, it uses [VNNI](super::dot_products). With `FMA_ADDS`, f32 adds run on the multipliers.
/// On Zen, converting from f16 takes the adders.
#[derive(Clone, Copy)]
pub(super) struct Avx2<const DOTS: bool, const FMA_ADDS: bool = false>;

register_hints!(__m256i, ymm_reg, "avx");
dot_bytes!(__m256i, ymm_reg, "avx");

impl<const DOTS: bool, const FMA_ADDS: bool> Avx2<DOTS, FMA_ADDS> {
    /// Keeps a shuffle from being fused into a horizontal add, which is slower than its parts.
    #[inline(always)]
    fn unfused(a: __m256i) -> __m256i {
        intrinsic!(opaque(a))
    }

    #[inline(always)]
    fn low_half(a: __m256i) -> __m128i {
        Self::low_block(a)
    }

    #[inline(always)]
    fn from_low_half(half: __m128i) -> __m256i {
        intrinsic!(_mm256_castsi128_si256(half))
    }

    #[inline(always)]
    fn low_block(a: __m256i) -> __m128i {
        intrinsic!(_mm256_castsi256_si128(a))
    }

    #[inline(always)]
    fn splat_block(granule: __m128i) -> __m256i {
        intrinsic!(_mm256_broadcastsi128_si256(granule))
    }

    #[inline(always)]
    fn splat_64(bits: u64) -> __m256i {
        intrinsic!(_mm256_set1_epi64x(bits))
    }

    #[inline(always)]
    fn int_to_f64(a: __m256i, signed: bool) -> __m256i {
        emulate::int_to_f64::<Self>(a, signed)
    }

    #[inline(always)]
    fn mul_64(a: __m256i, b: __m256i) -> __m256i {
        emulate::mul_64::<Self>(
            a,
            b,
            #[inline(always)]
            |a, b| intrinsic!(_mm256_mul_epu32(a, b)),
        )
    }

    #[inline(always)]
    fn min_64<L: Lane>(a: __m256i, b: __m256i) -> __m256i {
        Self::select::<L>(Self::lt::<L>(a, b), a, b)
    }

    #[inline(always)]
    fn max_64<L: Lane>(a: __m256i, b: __m256i) -> __m256i {
        Self::select::<L>(Self::lt::<L>(b, a), a, b)
    }
}

impl<const DOTS: bool, const FMA_ADDS: bool> Backend for Avx2<DOTS, FMA_ADDS> {
    type Reg<T: Stored> = __m256i;
    type Mask = __m256i;

    const BYTES: usize = 32;

    shared_simd_methods!(__m256i, _mm256, si256);

    #[inline(always)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        // SAFETY: code gets this backend only from its entry point, which has the same features.
        unsafe { super::targets::avx2::call(work) }
    }

    #[inline(always)]
    fn load<T: Stored>(source: &[T], count: usize) -> __m256i {
        match count * T::SIZE {
            32 => bytes::read(source),
            bytes => intrinsic!(_mm256_castsi128_si256(load_granule(source, bytes))),
        }
    }

    #[inline(always)]
    fn load_partial<T: Stored>(source: &[T]) -> __m256i {
        // AVX2's masked load has no byte form, and AMD does not promise that it cannot fault on the
        // lanes that are masked off.
        match source.split_at_checked(16 / T::SIZE) {
            Some((low, high)) => {
                let (low, high) = (load_granule(low, 16), bytes::read_short(high));
                intrinsic!(_mm256_set_m128i(high, low))
            }
            None => intrinsic!(_mm256_zextsi128_si256(bytes::read_short(source))),
        }
    }

    #[inline(always)]
    fn eq<L: Lane>(a: __m256i, b: __m256i) -> __m256i {
        match L::KIND {
            kind::F32 => intrinsic!(_mm256_cmp_ps::<_CMP_EQ_OQ>(a, b)),
            kind::F64 => intrinsic!(_mm256_cmp_pd::<_CMP_EQ_OQ>(a, b)),
            kind::U8 | kind::I8 => intrinsic!(_mm256_cmpeq_epi8(a, b)),
            kind::U16 | kind::I16 => intrinsic!(_mm256_cmpeq_epi16(a, b)),
            kind::U32 | kind::I32 => intrinsic!(_mm256_cmpeq_epi32(a, b)),
            _ => intrinsic!(_mm256_cmpeq_epi64(a, b)),
        }
    }

    #[inline(always)]
    fn lt<L: Lane>(mut a: __m256i, mut b: __m256i) -> __m256i {
        if const { !L::FLOAT && !L::SIGNED } {
            // Only signed comparisons exist. Flipping the sign bit maps one order onto the other.
            let sign = Self::splat(L::sign_bit());
            (a, b) = (Self::xor::<L>(a, sign), Self::xor::<L>(b, sign));
        }
        match L::KIND {
            kind::F32 => intrinsic!(_mm256_cmp_ps::<_CMP_LT_OQ>(a, b)),
            kind::F64 => intrinsic!(_mm256_cmp_pd::<_CMP_LT_OQ>(a, b)),
            kind::U8 | kind::I8 => intrinsic!(_mm256_cmpgt_epi8(b, a)),
            kind::U16 | kind::I16 => intrinsic!(_mm256_cmpgt_epi16(b, a)),
            kind::U32 | kind::I32 => intrinsic!(_mm256_cmpgt_epi32(b, a)),
            _ => intrinsic!(_mm256_cmpgt_epi64(b, a)),
        }
    }

    #[inline(always)]
    fn le<L: Lane>(a: __m256i, b: __m256i) -> __m256i {
        match L::KIND {
            kind::F32 => intrinsic!(_mm256_cmp_ps::<_CMP_LE_OQ>(a, b)),
            kind::F64 => intrinsic!(_mm256_cmp_pd::<_CMP_LE_OQ>(a, b)),
            _ => Self::mask_not(Self::lt::<L>(b, a)),
        }
    }

    #[inline(always)]
    fn is_nan<L: Lane>(a: __m256i) -> __m256i {
        match L::KIND {
            kind::F32 => intrinsic!(_mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)),
            kind::F64 => intrinsic!(_mm256_cmp_pd::<_CMP_UNORD_Q>(a, a)),
            _ => Self::splat(0u8),
        }
    }

    #[inline(always)]
    fn select<L: Lane>(mask: __m256i, yes: __m256i, no: __m256i) -> __m256i {
        match L::SIZE {
            4 => intrinsic!(_mm256_blendv_ps(no, yes, mask)),
            8 => intrinsic!(_mm256_blendv_pd(no, yes, mask)),
            _ => intrinsic!(_mm256_blendv_epi8(no, yes, mask)),
        }
    }

    #[inline(always)]
    fn set_bits<L: Lane>(mask: __m256i, a: __m256i) -> __m256i {
        Self::or::<L>(mask, a)
    }

    #[inline(always)]
    fn mask_and(a: __m256i, b: __m256i) -> __m256i {
        Self::and::<u8>(a, b)
    }

    #[inline(always)]
    fn mask_or(a: __m256i, b: __m256i) -> __m256i {
        Self::or::<u8>(a, b)
    }

    #[inline(always)]
    fn mask_not(a: __m256i) -> __m256i {
        Self::xor::<u8>(a, Self::splat(u8::MAX))
    }

    #[inline(always)]
    fn round_to_i8(mut four: [__m256i; 4]) -> Option<__m256i> {
        for floats in &mut four {
            // The packs saturate. A float that is too low for an `i32` gives the lowest, but so does one too high.
            let number = Self::and::<f32>(*floats, Self::eq::<f32>(*floats, *floats));
            let limited = Self::min::<f32>(number, Self::splat(127f32));
            *floats = intrinsic!(_mm256_cvtps_epi32(limited));
        }
        let [a, b, c, d] = four;
        let low: __m256i = intrinsic!(_mm256_packs_epi32(a, b));
        let high: __m256i = intrinsic!(_mm256_packs_epi32(c, d));
        // Each pack stays within a granule.
        let bytes: __m256i = intrinsic!(_mm256_packs_epi16(low, high));
        let order: __m256i = bytes::read(&[0u32, 4, 1, 5, 2, 6, 3, 7]);
        Some(intrinsic!(_mm256_permutevar8x32_epi32(bytes, order)))
    }

    #[inline(always)]
    fn selects_none<L: Float>(mask: __m256i) -> bool {
        let signs: i32 = if const { L::SIZE == 4 } {
            intrinsic!(_mm256_movemask_ps(mask))
        } else {
            intrinsic!(_mm256_movemask_pd(mask))
        };
        signs == 0
    }
}

impl<const DOTS: bool, const FMA_ADDS: bool> Shuffles for Avx2<DOTS, FMA_ADDS> {
    type ForF16 = Avx2<false, true>;
    type Round<X: Copy> = [X; 8];

    #[inline(always)]
    fn round_of<X: Copy>(each: X) -> [X; 8] {
        [each; 8]
    }

    shared_block_methods!(__m256i, _mm256);

    #[inline(always)]
    fn load_pieces<'a, T: Stored>(piece: impl Fn(usize) -> &'a [T], count: usize) -> __m256i {
        load_two_pieces(piece(0), piece(1), count * T::SIZE)
    }

    #[inline(always)]
    fn upper_granules<L: Lane>(a: __m256i, _count: usize) -> __m256i {
        intrinsic!(_mm256_permute2x128_si256::<1>(a, a))
    }

    #[inline(always)]
    fn compress<L: Lane>(mask: __m256i, a: __m256i) -> (__m256i, usize) {
        // A lane of 8 bytes moves as two of 4.
        let signs: u32 = intrinsic!(_mm256_movemask_ps(mask));
        let order = Self::widen::<u8, u32>(Self::load(&SET_BITS[signs as u8 as usize], 8));
        (
            intrinsic!(_mm256_permutevar8x32_epi32(a, order)),
            signs.count_ones() as usize * 4 / L::SIZE,
        )
    }
}
