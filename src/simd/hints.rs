//! Hints to the compiler and to the CPU. None changes what the code computes.

/// Marks the enclosing loop with a comment, by which `scripts/asm` finds it. It also keeps the
/// compiler from unrolling a loop that is already as wide as it should be.
#[inline(always)]
pub(crate) fn hot_loop() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is only a comment.
    unsafe {
        std::arch::asm!("/* lanefold hot loop */", options(nomem, nostack, preserves_flags));
    }
}

/// Keeps the end of a branch from being merged with another's, which would split its vector stores.
#[inline(always)]
pub(crate) fn barrier() {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is empty.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

/// Marks a branch that is seldom taken, so that the other one gets the registers.
#[cold]
#[inline(always)]
pub(crate) fn seldom() {}

/// The same pointer, with its origin hidden. A loop that reads many lines then moves one pointer and
/// keeps its offsets fixed. Otherwise the compiler moves a pointer for each line, and spills them.
#[inline(always)]
pub(super) fn opaque(pointer: *const u8) -> *const u8 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    #[allow(clippy::pointers_in_nomem_asm_block)]
    // SAFETY: the assembly is only a comment, so the pointer comes out as it went in.
    let pointer = unsafe {
        let same;
        std::arch::asm!("/* {0} */", inout(reg) pointer => same, options(pure, nomem, nostack, preserves_flags));
        same
    };
    pointer
}

/// How far ahead a loop prefetches, if the hardware sees no stream in its loads. Less does not hide the wait for RAM.
pub(crate) const AHEAD_BYTES: usize = 4096;

/// An input of this size is taken to lie beyond the second-level cache.
pub(crate) const UNCACHED_BYTES: usize = 2 << 20;

/// Asks for the cache lines of `bytes` bytes. Only x86-64 does so: that is where it was measured.
#[inline(always)]
pub(crate) fn prefetch(_start: *const u8, _bytes: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0.._bytes.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = _start.wrapping_add(64 * line).cast();
        // SAFETY: SSE is part of the target, and a prefetch may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) };
    }
}
