//! The CPU's floating-point mode. A thread inherits it from the one that starts it, so a host that
//! flushes subnormal numbers to zero passes that on to a whole pool.

/// Keeps this thread in the default mode until it is dropped: round to nearest, with subnormal numbers.
pub(crate) struct DefaultFloatMode {
    /// The mode to go back to, if it was another.
    outer: Option<register::Bits>,
}

impl DefaultFloatMode {
    #[inline]
    pub(crate) fn enter() -> Self {
        let outer =
            Some(register::read()).filter(|bits| bits & register::MODE != register::DEFAULT);
        if let Some(bits) = outer {
            register::write(bits & !register::MODE | register::DEFAULT);
        }
        Self { outer }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(bits) = self.outer {
            register::write(bits);
        }
    }
}

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse", not(miri)))]
pub(super) mod register {
    use std::arch::asm;

    /// MXCSR. Its lowest six bits only record exceptions.
    pub(super) type Bits = u32;
    pub(super) const MODE: Bits = 0xffc0;
    pub(super) const DEFAULT: Bits = 0x1f80;

    #[inline]
    pub(in crate::simd) fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: it stores four bytes to `bits`, and SSE is part of the target.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub(in crate::simd) fn write(bits: Bits) {
        // SAFETY: the mode is either the one that Rust assumes, or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
mod register {
    use std::arch::asm;

    /// FPCR. The mode is its bits FIZ, AH, FZ16, RMode, FZ, DN and AHP.
    pub(super) type Bits = u64;
    pub(super) const MODE: Bits = 0b11 | 1 << 19 | 0b1_1111 << 22;
    pub(super) const DEFAULT: Bits = 0;

    #[inline]
    pub(super) fn read() -> Bits {
        let bits;
        // SAFETY: it only reads a register that every AArch64 CPU has.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub(super) fn write(bits: Bits) {
        // SAFETY: the mode is either the one that Rust assumes, or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack, preserves_flags)) };
    }
}

/// Any other target keeps the mode that it has.
#[cfg(any(
    miri,
    not(any(
        target_arch = "aarch64",
        all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse")
    ))
))]
mod register {
    pub(super) type Bits = u32;
    pub(super) const MODE: Bits = 1;
    pub(super) const DEFAULT: Bits = 0;

    pub(super) fn read() -> Bits {
        DEFAULT
    }

    pub(super) fn write(_: Bits) {}
}
