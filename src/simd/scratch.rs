//! Zeroed working memory. Only a little comes from the stack, which may be small. The rest is in buffers
//! on the heap, which a thread keeps for its next call.

use std::cell::RefCell;
use std::mem::MaybeUninit;

/// The size of a buffer that is kept. A larger one is freed after each use.
pub(crate) const KEPT_SCRATCH_BYTES: usize = 64 << 10;

/// The most scratch that comes from the stack. A frame this small needs no stack probes, which would
/// cost a small call more than its work.
const SMALL_SCRATCH_BYTES: usize = 2 << 10;

thread_local! {
    /// The buffers that are not in use. A call may need several at once, as for staging or a rescue.
    static KEPT: RefCell<Vec<Box<[MaybeUninit<CacheLine>]>>> = const { RefCell::new(Vec::new()) };
}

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
    let (mut work, mut result) = (Some(work), None);
    lend_lines(lines, &mut |scratch| result = work.take().map(|work| work(scratch)));
    result.expect("the work ran")
}

fn lend_lines(lines: usize, work: &mut dyn FnMut(&mut [u8])) {
    const KEPT_LINES: usize = KEPT_SCRATCH_BYTES / 64;
    if lines > KEPT_LINES {
        return work(zeroed(&mut Box::new_uninit_slice(lines)));
    }
    // A thread that is ending may have dropped its buffers already.
    let kept = KEPT.try_with(|buffers| buffers.borrow_mut().pop()).ok().flatten();
    let mut buffer = kept.unwrap_or_else(|| Box::new_uninit_slice(KEPT_LINES));
    work(zeroed(&mut buffer[..lines]));
    _ = KEPT.try_with(|buffers| buffers.borrow_mut().push(buffer));
}

#[inline]
fn zeroed(memory: &mut [MaybeUninit<CacheLine>]) -> &mut [u8] {
    memory.fill(MaybeUninit::new(CacheLine([0; 64])));
    // SAFETY: every byte of `memory` was just written, and the result takes over its borrow.
    unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr().cast(), size_of_val(memory)) }
}
