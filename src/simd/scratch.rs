//! Working memory. Only a little comes from the stack, which may be small. The rest is in buffers
//! on the heap, which a thread keeps for its next call.

use std::cell::RefCell;
use std::hint::black_box;
use std::mem::MaybeUninit;

/// The size of a buffer that is kept. A larger one is freed after each use.
pub(crate) const KEPT_SCRATCH_BYTES: usize = 64 << 10;

/// The most scratch that comes from the stack. A frame this small needs no stack probes, which would
/// cost a small call more than its work.
const SMALL_SCRATCH_BYTES: usize = 2 << 10;

thread_local! {
    /// The buffers that are not in use. A call may need several at once, as for staging or a retry.
    static KEPT: RefCell<Vec<Box<CacheLines>>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

type CacheLines = [MaybeUninit<CacheLine>];

/// Runs `work` on at least `bytes` zeroed bytes that start on a cache line.
#[inline]
pub(crate) fn with_scratch<R>(bytes: usize, work: impl FnOnce(&mut [u8]) -> R) -> R {
    with_lines(bytes, |lines| work(zeroed(lines)))
}

/// The same for exactly `bytes` bytes, which are not initialised.
#[inline]
pub(crate) fn with_uninit_scratch<R>(
    bytes: usize,
    work: impl FnOnce(&mut [MaybeUninit<u8>]) -> R,
) -> R {
    with_lines(bytes, |lines| {
        // SAFETY: the lines have at least that many bytes, and the slice takes over their borrow.
        work(unsafe { std::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), bytes) })
    })
}

/// Runs `work` on a `T` of zeros that is too large for the stack.
#[inline]
pub(crate) fn with_zeroed<T: bytemuck::Pod, R>(work: impl FnOnce(&mut T) -> R) -> R {
    let lines = size_of::<T>().div_ceil(64);
    let mut buffer = Buffer::take(lines);
    work(bytemuck::from_bytes_mut(&mut zeroed(&mut buffer.0[..lines])[..size_of::<T>()]))
}

#[inline]
fn with_lines<R>(bytes: usize, work: impl FnOnce(&mut CacheLines) -> R) -> R {
    let (mut small, mut large);
    let lines = bytes.div_ceil(64);
    // With one call, the program has one copy of `work`.
    work(if bytes <= SMALL_SCRATCH_BYTES {
        small = [MaybeUninit::uninit(); SMALL_SCRATCH_BYTES / 64];
        &mut small[..lines]
    } else {
        large = Buffer::take(lines);
        &mut large.0[..lines]
    })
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

/// Zeroed bytes that start on a cache line, for work that may never need them, and so cannot run in a closure.
pub(crate) struct Scratch {
    buffer: Buffer,
    lines: usize,
}

impl Scratch {
    pub(crate) fn new(bytes: usize) -> Self {
        let lines = bytes.div_ceil(64);
        Self::zeroing(Buffer::take(lines), lines)
    }

    /// The same for a size that follows from a caller's arguments, unless the allocator refuses it.
    pub(crate) fn try_new(bytes: usize) -> Option<Self> {
        if bytes <= KEPT_SCRATCH_BYTES {
            return Some(Self::new(bytes));
        }
        let (lines, mut memory) = (bytes.div_ceil(64), Vec::new());
        memory.try_reserve_exact(lines).ok()?;
        memory.resize_with(lines, MaybeUninit::uninit);
        Some(Self::zeroing(Buffer(memory.into_boxed_slice()), lines))
    }

    fn zeroing(mut buffer: Buffer, lines: usize) -> Self {
        zeroed(&mut buffer.0[..lines]);
        Self { buffer, lines }
    }

    #[inline]
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        let memory = &mut self.buffer.0[..self.lines];
        // SAFETY: `zeroing` wrote every byte of these lines, and the result takes over their borrow.
        unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr().cast(), size_of_val(memory)) }
    }
}

/// Whether the allocator would now give so many bytes. A call asks before it writes, if it takes them only later.
pub(crate) fn can_allocate(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    bytes <= KEPT_SCRATCH_BYTES || black_box(&mut trial).try_reserve_exact(bytes).is_ok()
}

/// Scratch on the heap, which goes back to the thread when it is dropped.
struct Buffer(Box<CacheLines>);

impl Buffer {
    const KEPT_LINES: usize = KEPT_SCRATCH_BYTES / 64;

    #[inline(never)]
    fn take(lines: usize) -> Self {
        // A thread that is ending may have dropped its buffers already.
        let kept = || KEPT.try_with(|buffers| buffers.borrow_mut().pop()).ok().flatten();
        let kept = (lines <= Self::KEPT_LINES).then(kept).flatten();
        Self(kept.unwrap_or_else(|| Box::new_uninit_slice(lines.max(Self::KEPT_LINES))))
    }
}

impl Drop for Buffer {
    #[inline(never)]
    fn drop(&mut self) {
        if self.0.len() == Self::KEPT_LINES {
            _ = KEPT.try_with(|buffers| buffers.borrow_mut().push(std::mem::take(&mut self.0)));
        }
    }
}

#[inline]
fn zeroed(memory: &mut CacheLines) -> &mut [u8] {
    memory.fill(MaybeUninit::new(CacheLine([0; 64])));
    // SAFETY: every byte of `memory` was just written, and the result takes over its borrow.
    unsafe { std::slice::from_raw_parts_mut(memory.as_mut_ptr().cast(), size_of_val(memory)) }
}
