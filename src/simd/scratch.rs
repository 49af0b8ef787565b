//! Zeroed working memory, from the stack.

use std::mem::MaybeUninit;

/// The most scratch that comes from the stack.
pub(crate) const STACK_SCRATCH_BYTES: usize = 64 << 10;

/// A frame this small needs no stack probes, which would cost a small call more than its work.
const SMALL_SCRATCH_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// Runs `work` on at least `bytes` zeroed bytes that start on a cache line.
#[inline]
pub(crate) fn with_scratch<R>(bytes: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let lines = bytes.div_ceil(64);
    if bytes <= SMALL_SCRATCH_BYTES {
        work(zeroed(&mut [MaybeUninit::uninit(); SMALL_SCRATCH_BYTES / 64][..lines]))
    } else {
        with_large_scratch(lines, work)
    }
}

/// As [`with_scratch`], but the bytes are taken from `spare` if it has enough, and are then not zeroed.
/// `spare` starts on a cache line, and what is left of it does too.
#[inline]
pub(crate) fn with_spare<R>(
    spare: &mut &mut [u8],
    bytes: usize,
    work: impl FnOnce(&mut [u8], &mut &mut [u8]) -> R,
) -> R {
    let taken = spare.split_off_mut(..bytes.next_multiple_of(64));
    with_scratch(if taken.is_some() { 0 } else { bytes }, |own| work(taken.unwrap_or(own), spare))
}

#[inline(never)]
fn with_large_scratch<R>(lines: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    let mut stack = [MaybeUninit::uninit(); STACK_SCRATCH_BYTES / 64];
    let mut heap;
    let memory = match stack.get_mut(..lines) {
        Some(memory) => memory,
        None => {
            heap = Box::new_uninit_slice(lines);
            &mut heap
        }
    };
    work(zeroed(memory))
}

#[inline]
fn zeroed(memory: &mut [MaybeUninit<CacheLine>]) -> &mut [u8] {
    memory.fill(MaybeUninit::new(CacheLine([0; 64])));
    // SAFETY: every byte of `memory` was just written, and the result takes over its borrow.
    unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr().cast(), size_of_val(memory)) }
}
