//! The one layout of states in memory: an array for each register of the state, so that a vector of states
//! loads and stores with no shuffle.

use std::cell::Cell;
use std::marker::PhantomData;

use bytemuck::Pod;

use super::bytes::{Unaligned, check_range};
use super::rearrange::rearrange_numbers;
use super::{Extent, MAX_VECTOR_BYTES, Supported, highest_index};

/// How many numbers make a state, and the size of each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StateForm {
    pub(crate) arrays: usize,
    pub(crate) number_bytes: usize,
}

impl StateForm {
    /// The size of one state.
    #[inline(always)]
    pub(crate) const fn bytes(self) -> usize {
        self.arrays * self.number_bytes
    }

    /// The length of arrays that each start on a vector, and let whole vectors be stored for `count` states.
    #[inline]
    pub(crate) fn padded(self, count: usize) -> usize {
        let bytes = (count * self.number_bytes).next_multiple_of(MAX_VECTOR_BYTES);
        (bytes + MAX_VECTOR_BYTES) >> self.number_bytes.trailing_zeros()
    }
}

/// Some states. As with a slice of `Cell`s, views of them may overlap, and stay on their thread.
#[derive(Clone, Copy)]
pub(crate) struct StateArrays<'a> {
    first: *mut u8,
    len: usize,
    /// The bytes from one array to the next.
    pitch: usize,
    form: StateForm,
    memory: PhantomData<&'a [Cell<u8>]>,
}

impl<'a> StateArrays<'a> {
    /// `len` states at the start of `memory`.
    #[inline(always)]
    pub(crate) fn new(memory: &'a mut [u8], form: StateForm, len: usize) -> Self {
        Self::in_cells(Cell::from_mut(memory).as_slice_of_cells(), form, len)
    }

    /// The same, in memory that other views share.
    #[inline(always)]
    pub(crate) fn in_cells(memory: &'a [Cell<u8>], form: StateForm, len: usize) -> Self {
        let pitch = len.saturating_mul(form.number_bytes);
        assert!(pitch.saturating_mul(form.arrays) <= memory.len());
        Self { first: memory.as_ptr().cast_mut().cast(), len, pitch, form, memory: PhantomData }
    }

    /// As many states as fit `memory`.
    #[inline(always)]
    pub(crate) fn filling<T: Pod>(memory: &'a mut [T], form: StateForm) -> Self {
        let (first, len) = (memory.as_mut_ptr().cast(), size_of_val(memory) / form.bytes());
        Self { first, len, pitch: len * form.number_bytes, form, memory: PhantomData }
    }

    /// The same states, whose form the compiler now knows.
    #[inline(always)]
    pub(crate) fn of(self, form: StateForm) -> Self {
        assert!(self.form == form);
        Self { form, ..self }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn form(&self) -> StateForm {
        self.form
    }

    /// The `len` states from `start` on. Indexing within a constant `len` needs no more checks.
    #[inline(always)]
    pub(crate) fn window(self, start: usize, len: usize) -> Self {
        assert!(start <= self.len && len <= self.len - start);
        Self { first: self.first.wrapping_add(start * self.form.number_bytes), len, ..self }
    }

    /// The states from `start` on.
    #[inline(always)]
    pub(crate) fn skip(self, start: usize) -> Self {
        self.window(start, self.len.wrapping_sub(start))
    }

    /// Splits off the first `len` states.
    #[inline(always)]
    pub(crate) fn take(&mut self, len: usize) -> Self {
        let taken = Self { len, ..*self };
        *self = self.skip(len);
        taken
    }

    /// `count` windows of `len` states, each `pitch` after the one before, from `first` on. There is at least one.
    #[inline(always)]
    pub(crate) fn walk(
        self,
        first: usize,
        pitch: isize,
        count: usize,
        len: usize,
    ) -> StateWalk<'a> {
        check_range(highest_index(first, &[Extent { len: count, stride: pitch }]), len, self.len);
        let next =
            Self { first: self.first.wrapping_add(first * self.form.number_bytes), len, ..self };
        StateWalk { next, pitch, left: count }
    }

    /// The first array alone, standing for each of `arrays`.
    #[inline]
    pub(crate) fn repeated(self, arrays: usize) -> Self {
        Self { first: self.start(0), pitch: 0, form: StateForm { arrays, ..self.form }, ..self }
    }

    /// The first so many `arrays` alone.
    #[inline]
    pub(crate) fn leading(self, arrays: usize) -> Self {
        assert!(arrays <= self.form.arrays);
        Self { form: StateForm { arrays, ..self.form }, ..self }
    }

    /// Overwrites the leading states with all of `source`'s, which may overlap them.
    #[inline(never)]
    pub(crate) fn copy_from(&self, source: &StateArrays<'_>) {
        assert!(source.form == self.form && source.len <= self.len);
        let bytes = source.len * self.form.number_bytes;
        for array in 0..self.form.arrays {
            // SAFETY: both arrays have that many bytes, which are cells.
            unsafe { std::ptr::copy(source.start(array), self.start(array), bytes) };
        }
    }

    /// Overwrites the leading states with those of `source` along `extents` from `first` on, in row-major order. The two
    /// must lie apart.
    pub(crate) fn rearrange_from(
        &self,
        isa: Supported,
        source: &StateArrays<'_>,
        first: usize,
        extents: [Extent; 4],
    ) {
        let (count, size) = (
            extents.iter().fold(1, |count: usize, it| count.saturating_mul(it.len)),
            self.form.number_bytes,
        );
        assert!(
            source.form == self.form
                && count <= self.len
                && highest_index(first, &extents) < source.len
        );
        for array in 0..self.form.arrays {
            let (from, to) = (source.start(array), self.start(array));
            assert!(
                from.wrapping_add(source.len * size) <= to || to.wrapping_add(count * size) <= from
            );
            // SAFETY: the numbers were just found to be inside both arrays, and apart. They are cells.
            unsafe { rearrange_numbers(isa, (from.add(first * size), to), extents, size) };
        }
    }

    /// The `P` at `index` of an array: one number, or a vector of them.
    #[inline(always)]
    pub(crate) fn read<P: Pod>(&self, array: usize, index: usize) -> P {
        // SAFETY: `place` checked the bounds. The bytes are initialised, and any are a valid `P`.
        unsafe { (*self.place::<P>(array, index)).0 }
    }

    #[inline(always)]
    pub(crate) fn write<P: Pod>(&self, array: usize, index: usize, value: P) {
        // SAFETY: `place` checked the bounds. The bytes are cells, and `P` has no padding.
        unsafe { (*self.place::<P>(array, index)).0 = value }
    }

    #[inline(always)]
    fn start(&self, array: usize) -> *mut u8 {
        assert!(array < self.form.arrays);
        self.first.wrapping_add(array * self.pitch)
    }

    #[inline(always)]
    fn place<P>(&self, array: usize, index: usize) -> *mut Unaligned<P> {
        if const { size_of::<P>() <= size_of::<u64>() } {
            assert!(size_of::<P>() == self.form.number_bytes && index < self.len);
        } else {
            check_range(index, size_of::<P>().div_ceil(self.form.number_bytes), self.len);
        }
        // SAFETY: the index is inside the array. A wrapping offset would keep loops from being vectorised.
        unsafe { self.start(array).add(index * self.form.number_bytes).cast() }
    }
}

/// Evenly spaced windows, whose bounds were all checked at once.
pub(crate) struct StateWalk<'a> {
    next: StateArrays<'a>,
    pitch: isize,
    left: usize,
}

impl<'a> StateWalk<'a> {
    /// The window that comes so many after the next.
    #[inline(always)]
    pub(crate) fn peek(&self, after: usize) -> StateArrays<'a> {
        assert!(after < self.left);
        let offset = self.pitch.wrapping_mul((after * self.next.form.number_bytes) as isize);
        StateArrays { first: self.next.first.wrapping_offset(offset), ..self.next }
    }

    /// The next window, of which there must be one.
    #[inline(always)]
    pub(crate) fn advance(&mut self) -> StateArrays<'a> {
        assert!(self.left > 0);
        let (window, step) =
            (self.next, self.pitch.wrapping_mul(self.next.form.number_bytes as isize));
        (self.next.first, self.left) = (window.first.wrapping_offset(step), self.left - 1);
        window
    }
}
