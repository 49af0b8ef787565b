//! Mutable views, which receive results.

use std::fmt;
use std::ops::RangeBounds;

use super::MemoryMut;
use super::layout::Layout;
use super::overlap::check_disjoint;
use crate::Error;

/// A mutable slice seen as an array, in which no two elements overlap.
///
/// ```
/// use lanefold::{View, ViewMut, op, reduce};
///
/// let x = View::new(&[1, 2, 3, 4], &[2, 2])?;
/// let mut buffer = [0; 4];
/// let mut every_second = ViewMut::new(&mut buffer, &[4])?.slice_axis(0, .., 2)?;
/// reduce(op::Max, &x).axis(1).run_into(&mut every_second)?;
/// assert_eq!(buffer, [2, 0, 4, 0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub struct ViewMut<'a, T> {
    pub(crate) data: MemoryMut<'a, T>,
    pub(crate) layout: Layout,
}

impl<'a, T> ViewMut<'a, T> {
    /// A row-major view. The shape must hold exactly `data.len()` elements.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert!(ViewMut::new(&mut [0; 6], &[2, 3]).is_ok());
    /// ```
    pub fn new(data: &'a mut [T], shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { layout: Layout::row_major(shape, data.len())?, data: MemoryMut::new(data) })
    }

    /// As [`View::strided`](crate::View::strided), but it is an error if two elements overlap.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert!(ViewMut::strided(&mut [0; 6], &[2, 3], &[1, 2], 0).is_ok());
    /// assert!(ViewMut::strided(&mut [0; 6], &[2, 3], &[1, 1], 0).is_err());
    /// ```
    pub fn strided(
        data: &'a mut [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        let layout = Layout::strided(shape, strides, offset, data.len())?;
        // Elements of no size share no memory, and their slice can be too long to search.
        if size_of::<T>() > 0 {
            check_disjoint(&layout)?;
        }
        Ok(Self { data: MemoryMut::new(data), layout })
    }

    /// The length of each axis.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.shape(), [2, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance between neighbours along each axis, in elements.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.strides(), [3, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// As [`View::permute`](crate::View::permute).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.permute(&[1, 0])?.shape(), [3, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn permute(self, axes: &[isize]) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.permute(axes)?, data: self.data })
    }

    /// As [`View::slice_axis`](crate::View::slice_axis).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.slice_axis(1, .., 2)?.shape(), [2, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn slice_axis(
        self,
        axis: isize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.slice_axis(axis, range, step)?, data: self.data })
    }

    /// As [`View::insert_axis`](crate::View::insert_axis).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.insert_axis(0)?.shape(), [1, 2, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn insert_axis(self, axis: isize) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.insert_axis(axis)?, data: self.data })
    }

    /// As [`View::reshape`](crate::View::reshape).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(ViewMut::new(&mut [0; 6], &[2, 3])?.reshape(&[6])?.strides(), [1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.reshape(shape)?, data: self.data })
    }

    pub(crate) fn reborrowed(&mut self) -> ViewMut<'_, T> {
        ViewMut { data: self.data.reborrowed(), layout: self.layout.clone() }
    }

    /// Where its data starts and how long that is, and which of those elements are its own.
    pub(crate) fn parts(&mut self) -> ((*mut T, usize), &Layout) {
        (self.data.raw(), &self.layout)
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&self.layout).finish()
    }
}
