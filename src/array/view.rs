//! Read-only views.

use std::fmt;
use std::ops::RangeBounds;

use super::Memory;
use super::layout::Layout;
use crate::Error;

/// A slice seen as an array of up to 32 axes. Making or changing a view never copies elements.
///
/// ```
/// use lanefold::{View, op, reduce};
///
/// let x = View::new(&[1, 2, 3, 4, 5, 6], &[2, 3])?;
/// assert_eq!(reduce(op::Sum, &x).axis(0).run()?.as_slice(), [5i64, 7, 9]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub struct View<'a, T> {
    pub(crate) data: Memory<'a, T>,
    pub(crate) layout: Layout,
}

impl<'a, T> View<'a, T> {
    /// A row-major view. The shape must hold exactly `data.len()` elements.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert!(View::new(&[0; 6], &[2, 3]).is_ok());
    /// assert!(View::new(&[0; 6], &[2, 2]).is_err());
    /// ```
    #[inline]
    pub fn new(data: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { data: Memory::new(data), layout: Layout::row_major(shape, data.len())? })
    }

    /// A view whose element `[i, j, …]` is `data[offset + i·strides[0] + j·strides[1] + …]`.
    ///
    /// Strides count elements, and may be negative, zero or overlapping. Every element must lie
    /// inside `data`.
    ///
    /// Overlapping rows give a rolling maximum, as here. Each window is read in full, so n windows of
    /// length w cost n × w, which suits only short ones.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let windows = View::strided(&[1, 5, 2, 0, 3], &[3, 3], &[1, 1], 0)?;
    /// assert_eq!(reduce(op::Max, &windows).axis(1).run()?.as_slice(), [5, 5, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn strided(
        data: &'a [T],
        shape: &[usize],
        strides: &[isize],
        offset: usize,
    ) -> Result<Self, Error> {
        Ok(Self {
            data: Memory::new(data),
            layout: Layout::strided(shape, strides, offset, data.len())?,
        })
    }

    /// The length of each axis.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(View::new(&[0; 6], &[2, 3])?.shape(), [2, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance between neighbours along each axis, in elements.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(View::new(&[0; 6], &[2, 3])?.strides(), [3, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this view.
    ///
    /// ```
    /// let x = lanefold::View::new(&[0; 24], &[2, 3, 4])?;
    /// assert_eq!(x.permute(&[-1, 0, 1])?.shape(), [4, 2, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn permute(&self, axes: &[isize]) -> Result<Self, Error> {
        Ok(Self { data: self.data, layout: self.layout.permute(axes)? })
    }

    /// Keeps every `step`-th index of `range` along one axis. A negative step starts from the
    /// range's last index and walks backwards.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let x = View::new(&[0, 1, 2, 3, 4, 5], &[6])?.slice_axis(0, 1.., -2)?;
    /// assert_eq!(reduce(op::Max, &x).axes(&[]).run()?.as_slice(), [5, 3, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn slice_axis(
        &self,
        axis: isize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self, Error> {
        Ok(Self { data: self.data, layout: self.layout.slice_axis(axis, range, step)? })
    }

    /// Adds an axis of length 1, which becomes axis `axis` of the result.
    ///
    /// ```
    /// let x = lanefold::View::new(&[0; 6], &[2, 3])?;
    /// assert_eq!(x.insert_axis(-1)?.shape(), [2, 3, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn insert_axis(&self, axis: isize) -> Result<Self, Error> {
        Ok(Self { data: self.data, layout: self.layout.insert_axis(axis)? })
    }

    /// Repeats the view along new leading axes and along axes of length 1, by NumPy's rule.
    ///
    /// ```
    /// let x = lanefold::View::new(&[1, 2, 3], &[3])?;
    /// assert_eq!(x.broadcast_to(&[4, 3])?.strides(), [0, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { data: self.data, layout: self.layout.broadcast_to(shape)? })
    }

    /// The same elements, in the same row-major order, under another shape. It is an error if that
    /// would take a copy.
    ///
    /// ```
    /// let x = lanefold::View::new(&[0; 6], &[2, 3])?;
    /// assert_eq!(x.reshape(&[3, 2])?.strides(), [2, 1]);
    /// assert!(x.permute(&[1, 0])?.reshape(&[6]).is_err());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn reshape(&self, shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { data: self.data, layout: self.layout.reshape(shape)? })
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        Self { data: self.data, layout: self.layout.clone() }
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.layout).finish()
    }
}
