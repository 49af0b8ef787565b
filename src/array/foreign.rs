//! Views of memory that another library owns.

#![allow(unsafe_code)]

#[cfg(feature = "dynamic")]
use {
    super::{Layout, Memory, MemoryMut, View, ViewMut, checked_size, overlap::check_disjoint},
    crate::Error,
};

/// How many places lie before the first element, and how many from the lowest element to the highest.
pub(crate) fn reach(shape: &[usize], strides: &[isize]) -> (usize, usize) {
    if shape.contains(&0) {
        return (0, 0);
    }
    shape.iter().zip(strides).fold((0, 1), |(before, len), (&axis_len, &stride)| {
        let reach = (axis_len - 1) * stride.unsigned_abs();
        (before + if stride < 0 { reach } else { 0 }, len + reach)
    })
}

/// The layout of elements that lie in one allocation, and the number of places that they span.
#[cfg(feature = "dynamic")]
fn layout_of(shape: &[usize], strides: &[isize]) -> Result<(Layout, usize), Error> {
    checked_size(shape)?;
    let (offset, len) = reach(shape, strides);
    Ok((Layout::strided(shape, strides, offset, len)?, len))
}

#[cfg(feature = "dynamic")]
impl<T> View<'_, T> {
    /// A view of another library's array, whose element `[0, 0, …]` is at `first`. Strides count elements. The memory between
    /// the elements may hold anything, and may be written meanwhile. It needs the feature `dynamic`.
    ///
    /// # Safety
    /// `first` is aligned and not null. The elements lie in one allocation, are valid, and do not change while the view lives.
    ///
    /// ```
    /// let data = [1u8, 2, 3];
    /// // SAFETY: both elements are in `data`.
    /// let ends = unsafe { lanefold::View::from_raw_parts(data.as_ptr().add(2), &[2], &[-2]) }?;
    /// assert_eq!(ends.shape(), [2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub unsafe fn from_raw_parts(
        first: *const T,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let (layout, len) = layout_of(shape, strides)?;
        // SAFETY: the caller lends the elements of this layout, and no view made from it has others.
        let data = unsafe { Memory::from_raw(first.wrapping_sub(layout.offset), len) };
        Ok(Self { data, layout })
    }
}

#[cfg(feature = "dynamic")]
impl<T> ViewMut<'_, T> {
    /// As [`View::from_raw_parts`]. It is an error if two elements overlap.
    ///
    /// # Safety
    /// As for a `View`, and nothing else reads the elements while the view lives.
    ///
    /// ```
    /// let mut data = [1u8, 2, 3];
    /// // SAFETY: the element is in `data`, which is not used meanwhile.
    /// assert!(unsafe { lanefold::ViewMut::from_raw_parts(data.as_mut_ptr(), &[2], &[0]) }.is_err());
    /// ```
    pub unsafe fn from_raw_parts(
        first: *mut T,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        let (layout, len) = layout_of(shape, strides)?;
        check_disjoint(&layout)?;
        // SAFETY: as for a `View`, and the elements are distinct.
        let data = unsafe { MemoryMut::from_raw(first.wrapping_sub(layout.offset), len) };
        Ok(Self { data, layout })
    }
}
