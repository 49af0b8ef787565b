//! Borrowed memory that may have gaps. Another library's view owns only the elements that its layout
//! names. Those between them may be uninitialised, or be written through another view, so no reference
//! may span them.

#![allow(unsafe_code)]

use std::marker::PhantomData;

/// `len` places from `start`. Those that the layout beside it names are borrowed as a `&[T]`'s are.
pub(crate) struct Memory<'a, T> {
    start: *const T,
    len: usize,
    /// Whether all the others are too.
    owns_gaps: bool,
    borrow: PhantomData<&'a [T]>,
}

/// The same, as a `&mut [T]`'s are.
pub(crate) struct MemoryMut<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: each has the bound of the reference that it stands for.
unsafe impl<T: Sync> Send for Memory<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Memory<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Send> Send for MemoryMut<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for MemoryMut<'_, T> {}

impl<T> Clone for Memory<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Memory<'_, T> {}

impl<'a, T> Memory<'a, T> {
    #[inline]
    pub(crate) fn new(data: &'a [T]) -> Self {
        Self { start: data.as_ptr(), len: data.len(), owns_gaps: true, borrow: PhantomData }
    }

    /// # Safety
    /// The places must be aligned and in one allocation. It may be used only with a layout whose
    /// elements are all borrowed for `'a`.
    #[cfg(any(feature = "dynamic", feature = "ndarray"))]
    pub(crate) unsafe fn from_raw(start: *const T, len: usize) -> Self {
        Self { start, len, owns_gaps: false, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn raw(self) -> (*const T, usize) {
        (self.start, self.len)
    }

    #[inline]
    pub(crate) fn owns_gaps(self) -> bool {
        self.owns_gaps
    }
}

impl<'a, T> MemoryMut<'a, T> {
    #[inline]
    pub(crate) fn new(data: &'a mut [T]) -> Self {
        Self { start: data.as_mut_ptr(), len: data.len(), borrow: PhantomData }
    }

    /// # Safety
    /// As for [`Memory::from_raw`], and the elements must be distinct and borrowed mutably.
    #[cfg(any(feature = "dynamic", feature = "ndarray"))]
    pub(crate) unsafe fn from_raw(start: *mut T, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn shared(&self) -> Memory<'_, T> {
        Memory { start: self.start, len: self.len, owns_gaps: false, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn reborrowed(&mut self) -> MemoryMut<'_, T> {
        MemoryMut { start: self.start, len: self.len, borrow: PhantomData }
    }

    #[inline]
    pub(crate) fn raw(&mut self) -> (*mut T, usize) {
        (self.start, self.len)
    }
}
