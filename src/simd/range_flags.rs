//! The flags that a CPU raises when a float overflows or underflows, and that stay raised.
//!
//! A total of 0 or ∞ may come from elements that are 0 or ∞, and is then right. The flags tell that case from a
//! true loss at no cost to the loops. They also count unrelated work, so they may only ever save a retry whose
//! result would be the same.

use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// It has no lock, which a `fork` could leave held.
static FLAGS_WORK: AtomicBool = AtomicBool::new(false);

/// Lowers this thread's flags.
#[inline]
pub(crate) fn watch_range() {
    let bits = register::read();
    if bits & register::OUT_OF_RANGE != 0 {
        register::write(bits & !register::OUT_OF_RANGE);
    }
}

/// Whether no float on this thread has overflowed or underflowed since [`watch_range`]. It is false where that
/// cannot be known.
///
/// The compiler does not order arithmetic around the flags. So the work must read its numbers through a `Tile`,
/// which hides them from the compiler, and either store its results or branch on them before this call.
#[inline(never)]
pub(crate) fn has_stayed_in_range() -> bool {
    are_lowered() && (FLAGS_WORK.load(Relaxed) || try_flags())
}

#[inline]
fn are_lowered() -> bool {
    register::read() & register::OUT_OF_RANGE == 0
}

/// Some emulators, such as Valgrind, never raise the flags.
#[cold]
fn try_flags() -> bool {
    let work = [f32::MAX, f32::MIN_POSITIVE].into_iter().all(|extreme| {
        black_box(black_box(extreme) * black_box(extreme));
        let are_raised = !are_lowered();
        watch_range();
        are_raised
    });
    FLAGS_WORK.store(work, Relaxed);
    work
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
mod register {
    pub(super) use crate::simd::float_mode::register::{read, write};

    /// The bits OE and UE of MXCSR.
    pub(super) const OUT_OF_RANGE: u32 = 1 << 3 | 1 << 4;
}

#[cfg(all(target_arch = "aarch64", not(miri)))]
mod register {
    use std::arch::asm;

    /// The bits OFC and UFC of FPSR.
    pub(super) const OUT_OF_RANGE: u64 = 1 << 2 | 1 << 3;

    #[inline]
    pub(super) fn read() -> u64 {
        let bits;
        // SAFETY: it only reads a register that every AArch64 CPU has.
        unsafe { asm!("mrs {}, fpsr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline]
    pub(super) fn write(bits: u64) {
        // SAFETY: the register only records exceptions, and Rust relies on none of its bits.
        unsafe { asm!("msr fpsr, {}", in(reg) bits, options(nostack)) };
    }
}

/// On any other target, the flags count as raised.
#[cfg(any(miri, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
mod register {
    pub(super) const OUT_OF_RANGE: u32 = 1;

    pub(super) fn read() -> u32 {
        OUT_OF_RANGE
    }

    pub(super) fn write(_: u32) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
mod tests {
    use super::*;

    fn stays_in_range(a: f64, b: f64) -> bool {
        watch_range();
        black_box(black_box(a) * black_box(b));
        has_stayed_in_range()
    }

    #[test]
    fn only_a_loss_raises_the_flags() {
        for exact in [0.0, 3.0, f64::INFINITY, f64::NAN] {
            assert!(stays_in_range(exact, 1e200), "{exact}");
        }
        assert!(!stays_in_range(1e200, 1e200));
        assert!(!stays_in_range(1e-200, 1e-200));
    }
}
