//! Unaligned reads and writes that are checked against a slice.

use bytemuck::Pod;

/// Panics unless `count` indices from `start` are all under `len`. Written this way, it costs a loop
/// that varies only `start` one comparison.
#[inline(always)]
pub(super) fn check_range(start: usize, count: usize, len: usize) {
    assert!(start < (len + 1).saturating_sub(count));
}

/// A `P` at any address. `read_unaligned` would go through a copy on the stack, and a kernel has hundreds of
/// loads, each of which the compiler would have to clean up.
#[repr(C, packed)]
pub(super) struct Unaligned<P>(pub(super) P);

/// The `P` at the start of `source`.
#[inline(always)]
pub(super) fn read<P: Pod, T: Pod>(source: &[T]) -> P {
    assert!(const { size_of::<P>().div_ceil(size_of::<T>()) } <= source.len());
    // SAFETY: the slice holds that many bytes, all initialised, and any bytes are a valid `P`.
    unsafe { (*source.as_ptr().cast::<Unaligned<P>>()).0 }
}

/// The `P` in the first bytes of `value`.
#[inline(always)]
pub(super) fn first<P: Pod, T: Pod>(value: T) -> P {
    #[repr(C)]
    union Either<P: Copy, T: Copy> {
        first: P,
        value: T,
    }
    assert!(const { size_of::<P>() <= size_of::<T>() });
    // SAFETY: `value` has that many bytes, all initialised, and any bytes are a valid `P`.
    unsafe { Either { value }.first }
}

/// Writes `value` over the elements from `index` on.
#[inline(always)]
pub(super) fn write<P: Pod, T: Pod>(value: P, target: &mut [T], index: usize) {
    check_range(index, const { size_of::<P>().div_ceil(size_of::<T>()) }, target.len());
    // SAFETY: the slice has room, `P` has no padding, and any bytes are valid `T`s.
    unsafe { (*target.as_mut_ptr().add(index).cast::<Unaligned<P>>()).0 = value }
}

/// The first `bytes` bytes of `source` as a little-endian number. `bytes` is a constant: 1, 2, 4
/// or 8.
#[inline(always)]
pub(crate) fn read_word<T: Pod>(source: &[T], bytes: usize) -> u64 {
    match bytes {
        1 => read::<u8, T>(source).into(),
        2 => u16::from_le(read(source)).into(),
        4 => u32::from_le(read(source)).into(),
        _ => u64::from_le(read(source)),
    }
}

/// Up to 16 bytes as two little-endian words, padded with zeros. Two overlapping reads cover any
/// length, so there is no loop, and no store for a vector load to wait on.
#[inline(always)]
pub(super) fn read_short<T: Pod>(source: &[T]) -> [u64; 2] {
    let source: &[u8] = bytemuck::cast_slice(source);
    let len = source.len();
    match len {
        9.. => [read_word(source, 8), read_word(&source[len - 8..], 8) >> (8 * (16 - len))],
        4.. => [read_word(source, 4) | read_word(&source[len - 4..], 4) << (8 * (len - 4)), 0],
        2.. => [read_word(source, 2) | read_word(&source[len - 1..], 1) << (8 * (len - 1)), 0],
        1 => [read_word(source, 1), 0],
        0 => [0, 0],
    }
}
