//! The AVX-512 backend.

use std::arch::x86_64::*;

use super::x86::{join, load_granule, load_two_pieces};
use super::{Backend, Float, Lane, Shuffles, bytes, emulate};
use crate::array::{Stored, kind};

/// `DOTS` and `FMA_ADDS` are as for AVX2.
#[derive(Clone, Copy)]
pub(super) struct Avx512<const DOTS: bool, const FMA_ADDS: bool = false>;

register_hints!(__m512i, zmm_reg, "avx512f");
dot_bytes!(__m512i, zmm_reg, "avx512f");

impl<const DOTS: bool, const FMA_ADDS: bool> Avx512<DOTS, FMA_ADDS> {
    #[inline(always)]
    fn low_half(a: __m512i) -> __m256i {
        intrinsic!(_mm512_castsi512_si256(a))
    }

    #[inline(always)]
    fn from_low_half(half: __m256i) -> __m512i {
        intrinsic!(_mm512_castsi256_si512(half))
    }

    #[inline(always)]
    fn low_block(a: __m512i) -> __m128i {
        intrinsic!(_mm512_castsi512_si128(a))
    }

    #[inline(always)]
    fn splat_block(granule: __m128i) -> __m512i {
        intrinsic!(_mm512_broadcast_i32x4(granule))
    }

    #[inline(always)]
    fn splat_64(bits: u64) -> __m512i {
        intrinsic!(_mm512_set1_epi64(bits))
    }

    /// AVX-512 has no horizontal add to avoid.
    #[inline(always)]
    fn unfused(a: __m512i) -> __m512i {
        a
    }

    #[inline(always)]
    fn int_to_f64(a: __m512i, signed: bool) -> __m512i {
        if signed { intrinsic!(_mm512_cvtepi64_pd(a)) } else { intrinsic!(_mm512_cvtepu64_pd(a)) }
    }

    #[inline(always)]
    fn mul_64(a: __m512i, b: __m512i) -> __m512i {
        intrinsic!(_mm512_mullo_epi64(a, b))
    }

    #[inline(always)]
    fn min_64<L: Lane>(a: __m512i, b: __m512i) -> __m512i {
        if L::SIGNED {
            intrinsic!(_mm512_min_epi64(a, b))
        } else {
            intrinsic!(_mm512_min_epu64(a, b))
        }
    }

    #[inline(always)]
    fn max_64<L: Lane>(a: __m512i, b: __m512i) -> __m512i {
        if L::SIGNED {
            intrinsic!(_mm512_max_epi64(a, b))
        } else {
            intrinsic!(_mm512_max_epu64(a, b))
        }
    }
}

/// A comparison into a mask register, whose width follows the number of lanes.
macro_rules! compare {
    ($method:ident, $predicate:ident) => {
        compare!($method, $predicate, U8 epu8 u64, I8 epi8 u64, U16 epu16 u32, I16 epi16 u32,
            U32 epu32 u16, I32 epi32 u16, U64 epu64 u8, I64 epi64 u8);
    };
    ($method:ident, $predicate:ident, $($kind:ident $suffix:ident $mask:ty),*) => {
        paste::paste! {
            #[inline(always)]
            fn $method<L: Lane>(a: __m512i, b: __m512i) -> u64 {
                match L::KIND {
                    $(kind::$kind => {
                        let mask: $mask = intrinsic!([<_mm512_cmp $method _ $suffix _mask>](a, b));
                        mask.into()
                    })*
                    kind::F32 => {
                        let mask: u16 = intrinsic!(_mm512_cmp_ps_mask::<$predicate>(a, b));
                        mask.into()
                    }
                    _ => {
                        let mask: u8 = intrinsic!(_mm512_cmp_pd_mask::<$predicate>(a, b));
                        mask.into()
                    }
                }
            }
        }
    };
}

impl<const DOTS: bool, const FMA_ADDS: bool> Backend for Avx512<DOTS, FMA_ADDS> {
    type Reg<T: Stored> = __m512i;
    type Mask = u64;

    const BYTES: usize = 64;

    shared_simd_methods!(__m512i, _mm512, si512);
    compare!(eq, _CMP_EQ_OQ);
    compare!(lt, _CMP_LT_OQ);
    compare!(le, _CMP_LE_OQ);

    #[inline(always)]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        // SAFETY: code gets this backend only from its entry point, which has the same features.
        unsafe { super::targets::avx512::call(work) }
    }

    #[inline(always)]
    fn load<T: Stored>(source: &[T], count: usize) -> __m512i {
        match count * T::SIZE {
            64 => bytes::read(source),
            32 => intrinsic!(_mm512_castsi256_si512(bytes::read::<__m256i, T>(source))),
            bytes => intrinsic!(_mm512_castsi128_si512(load_granule(source, bytes))),
        }
    }

    #[inline(always)]
    fn load_partial<T: Stored>(source: &[T]) -> __m512i {
        let mask = (1 << (size_of_val(source) % 64)) - 1;
        // SAFETY: this backend runs only on a CPU with AVX-512BW. The mask covers no byte beyond
        // `source`, and a byte that is masked off is not read and cannot fault.
        unsafe { _mm512_maskz_loadu_epi8(mask, source.as_ptr().cast()) }
    }

    #[inline(always)]
    fn select<L: Lane>(mask: u64, yes: __m512i, no: __m512i) -> __m512i {
        match L::SIZE {
            1 => intrinsic!(_mm512_mask_blend_epi8(mask, no, yes)),
            2 => intrinsic!(_mm512_mask_blend_epi16(mask as u32, no, yes)),
            4 => intrinsic!(_mm512_mask_blend_epi32(mask as u16, no, yes)),
            _ => intrinsic!(_mm512_mask_blend_epi64(mask as u8, no, yes)),
        }
    }

    #[inline(always)]
    fn mask_and(a: u64, b: u64) -> u64 {
        a & b
    }

    #[inline(always)]
    fn mask_or(a: u64, b: u64) -> u64 {
        a | b
    }

    #[inline(always)]
    fn mask_not(a: u64) -> u64 {
        !a
    }

    #[inline(always)]
    fn round_to_i8(mut four: [__m512i; 4]) -> Option<__m512i> {
        for floats in &mut four {
            // The packs saturate. A float that is too low for an `i32` gives the lowest, but so does one too high.
            let is_number = Self::eq::<f32>(*floats, *floats) as u16;
            let limited = Self::min::<f32>(*floats, Self::splat(127f32));
            *floats = intrinsic!(_mm512_maskz_cvtps_epi32(is_number, limited));
        }
        let [a, b, c, d] = four;
        let low: __m512i = intrinsic!(_mm512_packs_epi32(a, b));
        let high: __m512i = intrinsic!(_mm512_packs_epi32(c, d));
        // Each pack stays within a granule.
        let bytes: __m512i = intrinsic!(_mm512_packs_epi16(low, high));
        let order: __m512i =
            bytes::read(&[0u32, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]);
        Some(intrinsic!(_mm512_permutexvar_epi32(order, bytes)))
    }

    #[inline(always)]
    fn selects_none<L: Float>(mask: u64) -> bool {
        mask & ((1 << Self::lanes::<L>()) - 1) == 0
    }
}

impl<const DOTS: bool, const FMA_ADDS: bool> Shuffles for Avx512<DOTS, FMA_ADDS> {
    type ForF16 = Avx512<false, true>;
    type Round<X: Copy> = [X; 4];

    #[inline(always)]
    fn round_of<X: Copy>(each: X) -> [X; 4] {
        [each; 4]
    }

    shared_block_methods!(__m512i, _mm512);

    #[inline(always)]
    fn load_pieces<'a, T: Stored>(piece: impl Fn(usize) -> &'a [T], count: usize) -> __m512i {
        let bytes = count * T::SIZE;
        let low = load_two_pieces(piece(0), piece(1), bytes);
        let high = load_two_pieces(piece(2), piece(3), bytes);
        let low_block: __m128i = intrinsic!(_mm256_castsi256_si128(low));
        let high_block: __m128i = intrinsic!(_mm256_castsi256_si128(high));
        match bytes {
            16 => {
                let low: __m512i = intrinsic!(_mm512_castsi256_si512(low));
                intrinsic!(_mm512_inserti64x4::<1>(low, high))
            }
            8 => {
                let both: __m256i = intrinsic!(_mm256_set_m128i(high_block, low_block));
                intrinsic!(_mm512_castsi256_si512(both))
            }
            _ => intrinsic!(_mm512_castsi128_si512(join(low_block, high_block, 2 * bytes))),
        }
    }

    #[inline(always)]
    fn upper_granules<L: Lane>(a: __m512i, count: usize) -> __m512i {
        match count {
            2 => intrinsic!(_mm512_shuffle_i64x2::<0b01_00_11_10>(a, a)),
            _ => intrinsic!(_mm512_shuffle_i64x2::<0b10_11_00_01>(a, a)),
        }
    }

    #[inline(always)]
    fn compress<L: Lane>(mask: u64, a: __m512i) -> (__m512i, usize) {
        if const { L::SIZE == 4 } {
            let count = (mask as u16).count_ones() as usize;
            (intrinsic!(_mm512_mask_compress_epi32(a, mask as u16, a)), count)
        } else {
            let count = (mask as u8).count_ones() as usize;
            (intrinsic!(_mm512_mask_compress_epi64(a, mask as u8, a)), count)
        }
    }
}
