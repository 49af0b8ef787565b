//! The instructions that multiply bytes and sum each four products: VNNI on x86-64, and SDOT and UDOT on AArch64.
//!
//! Not every CPU of an instruction set has them. So a kernel that gains from them is compiled twice, and its entry point
//! picks one copy. They are written as assembly, which needs no target feature, and so can be inlined in that entry point.

/// Whether this CPU has them.
#[inline]
pub(super) fn has_dot_products() -> bool {
    #[cfg(target_arch = "x86_64")]
    let has = is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512vl");
    #[cfg(target_arch = "aarch64")]
    let has = std::arch::is_aarch64_feature_detected!("dotprod");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let has = false;
    has
}

/// `dot_bytes`, for one class of register: `sum`, plus each four products of `unsigned` and `signed` bytes.
#[cfg(target_arch = "x86_64")]
macro_rules! dot_bytes {
    ($reg:ident, $class:ident, $feature:literal) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn dot_bytes(mut sum: $reg, unsigned: $reg, signed: $reg) -> $reg {
            // SAFETY: it touches only these registers. Only a backend with `DOTS` calls it, and an entry
            // point picks that one only if the CPU has the instruction.
            unsafe {
                std::arch::asm!(
                    "vpdpbusd {}, {}, {}",
                    inout($class) sum, in($class) unsigned, in($class) signed,
                    options(pure, nomem, nostack, preserves_flags),
                )
            };
            sum
        }
    };
}

/// Each four products of bytes, which may be `signed`.
#[cfg(target_arch = "aarch64")]
#[inline(always)]
pub(super) fn dot_bytes(a: wide::u8x16, b: wide::u8x16, signed: bool) -> wide::u8x16 {
    use std::arch::aarch64::uint8x16_t;

    let [mut sum, a, b] = [wide::u8x16::splat(0), a, b].map(uint8x16_t::from);
    macro_rules! dot {
        ($name:literal) => {
            // SAFETY: it touches only these registers. Only a backend with `DOTS` calls it, and an entry
            // point picks that one only if the CPU has the instruction.
            unsafe {
                std::arch::asm!(
                    ".arch_extension dotprod",
                    concat!($name, " {:v}.4s, {:v}.16b, {:v}.16b"),
                    inout(vreg) sum, in(vreg) a, in(vreg) b,
                    options(pure, nomem, nostack, preserves_flags),
                )
            }
        };
    }
    if signed {
        dot!("sdot")
    } else {
        dot!("udot")
    }
    sum.into()
}
