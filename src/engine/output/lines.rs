//! Room for lines of results, each contiguous, that need not adjoin.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

use super::memory::OutputMemory;
use super::part::OutputPart;
use super::slots::Slots;
use super::store::Places;
use crate::simd::{Extent, highest_index};

/// As with [`Slots`], only an op's kernels write to it, and they write only whole results. A kernel fills every line.
pub(crate) struct LineSlots<'a> {
    first: *mut u8,
    /// The stride counts results, of `result_bytes` each.
    lines: Extent,
    len: usize,
    result_bytes: usize,
    memory: PhantomData<&'a mut [u8]>,
}

impl<'a> LineSlots<'a> {
    /// `lines` lines of `len` results that adjoin, at the start of `slots`.
    pub(crate) fn adjoining(
        slots: &'a mut Slots,
        [lines, len]: [usize; 2],
        result_bytes: usize,
    ) -> Self {
        let first = slots.0[..lines * len * result_bytes].as_mut_ptr().cast();
        let lines = Extent { len: lines, stride: len as isize };
        Self { first, lines, len, result_bytes, memory: PhantomData }
    }

    /// The same in a buffer, for results that are plain numbers, and so leave all its bytes initialised.
    pub(crate) fn of_numbers(buffer: &'a mut [u8], shape: [usize; 2], result_bytes: usize) -> Self {
        // SAFETY: the slice takes over the borrow, and kernels write only whole numbers to it.
        let bytes = unsafe { from_raw_parts_mut(buffer.as_mut_ptr().cast(), buffer.len()) };
        Self::adjoining(Slots::new(bytes), shape, result_bytes)
    }

    /// The number of lines, and the length of each.
    #[inline(always)]
    pub(crate) fn shape(&self) -> [usize; 2] {
        [self.lines.len, self.len]
    }

    /// `count` of the lines, from number `first` on.
    #[inline(always)]
    pub(crate) fn some(&mut self, first: usize, count: usize) -> LineSlots<'_> {
        assert!(first <= self.lines.len && count <= self.lines.len - first);
        let first = self
            .first
            .wrapping_offset(first as isize * self.lines.stride * self.result_bytes as isize);
        LineSlots { first, lines: Extent { len: count, ..self.lines }, ..*self }
    }

    /// Line number `number`, as results of the op's type `R`.
    #[inline(always)]
    pub(crate) fn line<R>(&mut self, number: usize) -> &mut [MaybeUninit<R>] {
        let first = self.first.cast::<MaybeUninit<R>>();
        assert!(
            number < self.lines.len && size_of::<R>() == self.result_bytes && first.is_aligned()
        );
        // SAFETY: each line was checked to be inside memory that is borrowed, and any bytes are a valid `MaybeUninit`.
        unsafe { from_raw_parts_mut(first.offset(number as isize * self.lines.stride), self.len) }
    }
}

impl OutputMemory<'_> {
    /// Has `kernel` fill the lines of `places`, which have one item, where they lie. It does nothing, and returns false,
    /// unless each line is contiguous and takes verbatim results.
    #[inline]
    pub(crate) fn write_lines(
        &self,
        part: &mut OutputPart,
        places: &Places<'_>,
        kernel: impl FnOnce(LineSlots<'_>),
    ) -> bool {
        let (Places { first, items, lines, line, .. }, size) = (*places, self.format.element_bytes);
        if !self.takes_directly(places, line.len) {
            return false;
        }
        assert!(items.len == 1 && highest_index(first, &[lines, line]) < self.len);
        let first = self.start.wrapping_add(first * size);
        kernel(LineSlots { first, lines, len: line.len, result_bytes: size, memory: PhantomData });
        part.count_written(lines.len * line.len);
        true
    }
}
