//! What the AVX2 and AVX-512 backends share: most instructions differ only in their prefix.

use std::arch::x86_64::*;

use bytemuck::Pod;

use super::bytes;

/// The first 1, 2, 4, 8 or 16 bytes of `source`, in the low bytes of a granule.
#[inline(always)]
pub(super) fn load_granule<T: Pod>(source: &[T], bytes: usize) -> __m128i {
    match bytes {
        16 => bytes::read(source),
        8 => intrinsic!(_mm_cvtsi64_si128(bytes::read_word(source, 8))),
        _ => intrinsic!(_mm_cvtsi32_si128(bytes::read_word(source, bytes) as u32)),
    }
}

/// The low `bytes` bytes of `a`, and then those of `b`.
#[inline(always)]
pub(super) fn join(a: __m128i, b: __m128i, bytes: usize) -> __m128i {
    match bytes {
        2 => intrinsic!(_mm_unpacklo_epi16(a, b)),
        4 => intrinsic!(_mm_unpacklo_epi32(a, b)),
        _ => intrinsic!(_mm_unpacklo_epi64(a, b)),
    }
}

/// [`Shuffles::load_pieces`](super::Shuffles::load_pieces) for two granules.
#[inline(always)]
pub(super) fn load_two_pieces<T: Pod>(low: &[T], high: &[T], bytes: usize) -> __m256i {
    let (low, high) = (load_granule(low, bytes), load_granule(high, bytes));
    match bytes {
        16 => intrinsic!(_mm256_set_m128i(high, low)),
        _ => intrinsic!(_mm256_castsi128_si256(join(low, high, bytes))),
    }
}

/// `opaque` and `pinned`, for one class of register.
macro_rules! register_hints {
    ($reg:ident, $class:ident, $feature:literal) => {
        /// The same register, with its origin hidden from the compiler.
        #[inline]
        #[target_feature(enable = $feature)]
        fn opaque(mut a: $reg) -> $reg {
            // SAFETY: the assembly is only a comment.
            unsafe {
                std::arch::asm!("/* {0} */", inout($class) a, options(pure, nomem, nostack, preserves_flags))
            };
            a
        }

        /// As `opaque`, but it also stays where it is written.
        #[inline]
        #[target_feature(enable = $feature)]
        fn pinned(mut a: $reg) -> $reg {
            // SAFETY: the assembly is only a comment.
            unsafe {
                std::arch::asm!("/* {0} */", inout($class) a, options(nomem, nostack, preserves_flags))
            };
            a
        }
    };
}

/// The methods of `Backend` that are the same for the prefixes `_mm256` and `_mm512`.
macro_rules! shared_simd_methods {
    ($reg:ident, $mm:ident, $si:ident) => {
        paste::paste! {
            #[inline(always)]
            fn widen<T: Stored, L: Lane>(a: $reg) -> $reg {
                if const { T::KIND == L::KIND } {
                    return a;
                }
                let (half, low) = (Self::low_half(a), Self::low_block(a));
                if const { L::KIND == kind::F32 } {
                    match T::KIND {
                        kind::F16 => intrinsic!([<$mm _cvtph_ps>](half)),
                        kind::BF16 => Self::shift_left::<u32>(Self::widen::<u16, u32>(a), 16),
                        _ if const { T::SIZE < 4 } => intrinsic!([<$mm _cvtepi32_ps>](Self::widen::<T, i32>(a))),
                        _ => Self::cast::<T, L>(a),
                    }
                } else if const { L::KIND == kind::F64 } {
                    match T::KIND {
                        kind::I64 | kind::U64 => Self::int_to_f64(a, T::SIGNED),
                        kind::U32 => Self::int_to_f64(Self::widen::<u32, u64>(a), false),
                        kind::F32 => intrinsic!([<$mm _cvtps_pd>](half)),
                        kind::F16 | kind::BF16 => Self::widen::<f32, f64>(Self::widen::<T, f32>(a)),
                        _ => intrinsic!([<$mm _cvtepi32_pd>](Self::low_half(Self::widen::<T, i32>(a)))),
                    }
                } else if const { L::SIZE == 4 } {
                    match T::KIND {
                        kind::U8 => intrinsic!([<$mm _cvtepu8_epi32>](low)),
                        kind::I8 => intrinsic!([<$mm _cvtepi8_epi32>](low)),
                        kind::U16 => intrinsic!([<$mm _cvtepu16_epi32>](half)),
                        kind::I16 => intrinsic!([<$mm _cvtepi16_epi32>](half)),
                        _ => Self::cast::<T, L>(a),
                    }
                } else if const { L::SIZE == 8 } {
                    match T::KIND {
                        kind::U8 => intrinsic!([<$mm _cvtepu8_epi64>](low)),
                        kind::I8 => intrinsic!([<$mm _cvtepi8_epi64>](low)),
                        kind::U16 => intrinsic!([<$mm _cvtepu16_epi64>](low)),
                        kind::I16 => intrinsic!([<$mm _cvtepi16_epi64>](low)),
                        kind::U32 => intrinsic!([<$mm _cvtepu32_epi64>](half)),
                        kind::I32 => intrinsic!([<$mm _cvtepi32_epi64>](half)),
                        _ => Self::cast::<T, L>(a),
                    }
                } else {
                    match T::KIND {
                        kind::U8 if const { L::SIZE == 2 } => intrinsic!([<$mm _cvtepu8_epi16>](half)),
                        kind::I8 if const { L::SIZE == 2 } => intrinsic!([<$mm _cvtepi8_epi16>](half)),
                        _ => Self::cast::<T, L>(a),
                    }
                }
            }

            #[inline(always)]
            fn round_to_f16(a: $reg) -> $reg {
                Self::from_low_half(intrinsic!([<$mm _cvtps_ph>]::<_MM_FROUND_TO_NEAREST_INT>(a)))
            }

            #[inline(always)]
            fn bitcast<T: Stored, U: Stored>(a: $reg) -> $reg {
                a
            }

            #[inline(always)]
            fn splat<L: Lane>(value: L) -> $reg {
                let bits = value.bit_pattern();
                match L::SIZE {
                    1 => intrinsic!([<$mm _set1_epi8>](bits as u8)),
                    2 => intrinsic!([<$mm _set1_epi16>](bits as u16)),
                    4 => intrinsic!([<$mm _set1_epi32>](bits as u32)),
                    _ => Self::splat_64(bits),
                }
            }

            const FUSES: bool = true;

            #[inline(always)]
            fn mul_add<L: Lane>(a: $reg, b: $reg, c: $reg) -> $reg {
                match L::KIND {
                    kind::F32 => intrinsic!([<$mm _fmadd_ps>](a, b, c)),
                    kind::F64 => intrinsic!([<$mm _fmadd_pd>](a, b, c)),
                    _ => Self::add::<L>(Self::mul::<L>(a, b), c),
                }
            }

            #[inline(always)]
            fn sub_product<L: Float>(a: $reg, b: $reg, c: $reg) -> $reg {
                match L::SIZE {
                    4 => intrinsic!([<$mm _fnmadd_ps>](a, b, c)),
                    _ => intrinsic!([<$mm _fnmadd_pd>](a, b, c)),
                }
            }

            #[inline(always)]
            fn count_ones<L: Lane>(a: $reg) -> $reg {
                const NIBBLES: &[u8; 16] = &[0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
                let (table, nibble) = (Self::splat_block(load_granule(NIBBLES, 16)), Self::splat(15u8));
                let (low, high) = (a, Self::shift_right::<u16>(a, 4));
                let (low, high) = (Self::and::<u8>(low, nibble), Self::and::<u8>(high, nibble));
                let low: $reg = intrinsic!([<$mm _shuffle_epi8>](table, low));
                let bytes = Self::add::<u8>(low, intrinsic!([<$mm _shuffle_epi8>](table, high)));
                let (zero, ones) = (Self::splat(0u8), Self::splat(1u8));
                let pairs: $reg = intrinsic!([<$mm _maddubs_epi16>](bytes, ones));
                match L::SIZE {
                    1 => bytes,
                    2 => pairs,
                    4 => Self::sum_groups::<i16, i32>(pairs),
                    _ => intrinsic!([<$mm _sad_epu8>](bytes, zero)),
                }
            }

            #[inline(always)]
            fn div<L: Float>(a: $reg, b: $reg) -> $reg {
                match L::SIZE {
                    4 => intrinsic!([<$mm _div_ps>](a, b)),
                    _ => intrinsic!([<$mm _div_pd>](a, b)),
                }
            }

            #[inline(always)]
            fn sqrt<L: Float>(a: $reg) -> $reg {
                match L::SIZE {
                    4 => intrinsic!([<$mm _sqrt_ps>](a)),
                    _ => intrinsic!([<$mm _sqrt_pd>](a)),
                }
            }

            #[inline(always)]
            fn pinned<L: Lane>(a: $reg) -> $reg {
                intrinsic!(pinned(a))
            }

            shared_simd_methods!(@wrapping $reg, $mm, add, |a, b| if FMA_ADDS {
                let one: $reg = intrinsic!(opaque(Self::splat(1f32)));
                intrinsic!([<$mm _fmadd_ps>](b, one, a))
            } else {
                intrinsic!([<$mm _add_ps>](a, b))
            });
            shared_simd_methods!(@wrapping $reg, $mm, sub, |a, b| intrinsic!([<$mm _sub_ps>](a, b)));
            shared_simd_methods!(@extreme $reg, $mm, min);
            shared_simd_methods!(@extreme $reg, $mm, max);
            shared_simd_methods!(@bitwise $reg, $mm, $si, and or xor);
            shared_simd_methods!(@shift $reg, $mm, shift_left: sll, shift_right: srl);

            #[inline(always)]
            fn mul<L: Lane>(a: $reg, b: $reg) -> $reg {
                match L::KIND {
                    kind::F32 => intrinsic!([<$mm _mul_ps>](a, b)),
                    kind::F64 => intrinsic!([<$mm _mul_pd>](a, b)),
                    kind::U8 | kind::I8 => emulate::mul_bytes::<Self>(a, b),
                    kind::U16 | kind::I16 => intrinsic!([<$mm _mullo_epi16>](a, b)),
                    kind::U32 | kind::I32 => intrinsic!([<$mm _mullo_epi32>](a, b)),
                    _ => Self::mul_64(a, b),
                }
            }
        }
    };
    (@wrapping $reg:ident, $mm:ident, $op:ident, |$a:ident, $b:ident| $f32:expr) => {
        paste::paste! {
            #[inline(always)]
            fn $op<L: Lane>(a: $reg, b: $reg) -> $reg {
                let ($a, $b) = (a, b);
                match L::KIND {
                    kind::F32 => $f32,
                    kind::F64 => intrinsic!([<$mm _ $op _pd>](a, b)),
                    kind::U8 | kind::I8 => intrinsic!([<$mm _ $op _epi8>](a, b)),
                    kind::U16 | kind::I16 => intrinsic!([<$mm _ $op _epi16>](a, b)),
                    kind::U32 | kind::I32 => intrinsic!([<$mm _ $op _epi32>](a, b)),
                    _ => intrinsic!([<$mm _ $op _epi64>](a, b)),
                }
            }
        }
    };
    (@extreme $reg:ident, $mm:ident, $op:ident) => {
        paste::paste! {
            #[inline(always)]
            fn $op<L: Lane>(a: $reg, b: $reg) -> $reg {
                match L::KIND {
                    kind::F32 => intrinsic!([<$mm _ $op _ps>](a, b)),
                    kind::F64 => intrinsic!([<$mm _ $op _pd>](a, b)),
                    kind::U8 => intrinsic!([<$mm _ $op _epu8>](a, b)),
                    kind::I8 => intrinsic!([<$mm _ $op _epi8>](a, b)),
                    kind::U16 => intrinsic!([<$mm _ $op _epu16>](a, b)),
                    kind::I16 => intrinsic!([<$mm _ $op _epi16>](a, b)),
                    kind::U32 => intrinsic!([<$mm _ $op _epu32>](a, b)),
                    kind::I32 => intrinsic!([<$mm _ $op _epi32>](a, b)),
                    _ => Self::[<$op _64>]::<L>(a, b),
                }
            }
        }
    };
    (@bitwise $reg:ident, $mm:ident, $si:ident, $($op:ident)*) => {
        paste::paste! {$(
            #[inline(always)]
            fn $op<L: Lane>(a: $reg, b: $reg) -> $reg {
                intrinsic!([<$mm _ $op _ $si>](a, b))
            }
        )*}
    };
    (@shift $reg:ident, $mm:ident, $($method:ident: $op:ident),*) => {
        paste::paste! {$(
            #[inline(always)]
            fn $method<L: Lane>(a: $reg, bits: u32) -> $reg {
                let count: __m128i = intrinsic!(_mm_cvtsi32_si128(bits));
                match L::SIZE {
                    2 => intrinsic!([<$mm _ $op _epi16>](a, count)),
                    4 => intrinsic!([<$mm _ $op _epi32>](a, count)),
                    _ => intrinsic!([<$mm _ $op _epi64>](a, count)),
                }
            }
        )*}
    };
}

/// The methods of `Shuffles` that are the same for the prefixes `_mm256` and `_mm512`.
macro_rules! shared_block_methods {
    ($reg:ident, $mm:ident) => {
        paste::paste! {
            #[inline(always)]
            fn raise_halves(a: $reg, upper: bool) -> $reg {
                let zero = Self::splat(0u16);
                if upper {
                    intrinsic!([<$mm _unpackhi_epi16>](zero, a))
                } else {
                    intrinsic!([<$mm _unpacklo_epi16>](zero, a))
                }
            }

            #[inline(always)]
            fn unzip<L: Lane>(a: $reg, b: $reg, odd: bool) -> $reg {
                const BYTES: &[u8; 16] = &[0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15];
                const WORDS: &[u8; 16] = &[0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15];
                match L::SIZE {
                    4 if odd => Self::unfused(intrinsic!([<$mm _shuffle_ps>]::<0b11_01_11_01>(a, b))),
                    4 => intrinsic!([<$mm _shuffle_ps>]::<0b10_00_10_00>(a, b)),
                    8 if odd => Self::unfused(intrinsic!([<$mm _unpackhi_epi64>](a, b))),
                    8 => intrinsic!([<$mm _unpacklo_epi64>](a, b)),
                    _ => {
                        let evens_first = if const { L::SIZE == 1 } { BYTES } else { WORDS };
                        // If it saw these, the compiler would shuffle each register twice.
                        let a: $reg = intrinsic!(opaque(Self::shuffle_bytes::<L>(a, evens_first)));
                        let b: $reg = intrinsic!(opaque(Self::shuffle_bytes::<L>(b, evens_first)));
                        Self::unzip::<u64>(a, b, odd)
                    }
                }
            }

            #[inline(always)]
            fn shuffle_bytes<T: Stored>(a: $reg, indices: &[u8; 16]) -> $reg {
                let indices = Self::splat_block(load_granule(indices, 16));
                intrinsic!([<$mm _shuffle_epi8>](a, indices))
            }

            #[inline(always)]
            fn sum_products(a: $reg, b: $reg, signed: bool) -> $reg {
                if const { DOTS } {
                    // One factor must be unsigned and one signed. Moving `a` by 128 adds or takes 128 times `b`.
                    let (zero, bias) = (Self::splat(0u8), Self::splat(0x80u8));
                    let (a, ordered) = (Self::xor::<u8>(a, bias), |a, b| if signed { (a, b) } else { (b, a) });
                    let ((a, b), (bias, moved)) = (ordered(a, b), ordered(bias, b));
                    let excess: $reg = intrinsic!(dot_bytes(zero, bias, moved));
                    return intrinsic!(dot_bytes(Self::sub::<i32>(zero, excess), a, b));
                }
                emulate::sum_products::<Self>(
                    [a, b],
                    signed,
                    #[inline(always)]
                    |a| {
                        // Multiplying by 1 and 0 takes one instruction, where shifting takes two.
                        let lower: $reg = intrinsic!(opaque(Self::splat(1u16)));
                        (intrinsic!([<$mm _maddubs_epi16>](lower, a)), intrinsic!([<$mm _srai_epi16>]::<8>(a)))
                    },
                    #[inline(always)]
                    |a, b| intrinsic!([<$mm _madd_epi16>](a, b)),
                )
            }

            #[inline(always)]
            fn sum_gaps(a: $reg, b: $reg) -> $reg {
                intrinsic!([<$mm _sad_epu8>](a, b))
            }

            #[inline(always)]
            fn sum_groups<T: Lane, L: Lane>(a: $reg) -> $reg {
                if const { T::KIND == kind::I16 } {
                    let ones = Self::splat(1i16);
                    return intrinsic!([<$mm _madd_epi16>](a, ones));
                }
                let zero = Self::splat(0u8);
                emulate::sum_biased::<Self, T, L>(
                    a,
                    #[inline(always)]
                    |a| match T::SIZE {
                        1 => intrinsic!([<$mm _sad_epu8>](a, zero)),
                        _ => emulate::add_halves::<Self, L>(a),
                    },
                )
            }
        }
    };
}
