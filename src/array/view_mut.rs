//! Mutable views, which receive results.

use std::fmt;
use std::ops::RangeBounds;

use arrayvec::ArrayVec;

use super::layout::Layout;
use super::overlap::check_disjoint;
use crate::{Error, MAX_RANK};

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
    pub(super) data: &'a mut [T],
    pub(super) layout: Layout,
}

impl<'a, T> ViewMut<'a, T> {
    /// A row-major view. The shape must hold exactly `data.len()` elements.
    pub fn new(data: &'a mut [T], shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { layout: Layout::row_major(shape, data.len())?, data })
    }

    /// As [`View::strided`](crate::View::strided), but it is an error if two elements overlap.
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
        Ok(Self { data, layout })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// As [`View::permute`](crate::View::permute).
    pub fn permute(self, axes: &[isize]) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.permute(axes)?, data: self.data })
    }

    /// As [`View::slice_axis`](crate::View::slice_axis).
    pub fn slice_axis(
        self,
        axis: isize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.slice_axis(axis, range, step)?, data: self.data })
    }

    /// As [`View::insert_axis`](crate::View::insert_axis).
    pub fn insert_axis(self, axis: isize) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.insert_axis(axis)?, data: self.data })
    }

    /// As [`View::reshape`](crate::View::reshape).
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        Ok(Self { layout: self.layout.reshape(shape)?, data: self.data })
    }

    /// Sets every element to `value`, or to what `combine` makes of the two.
    pub(crate) fn fill(&mut self, value: T, combine: Option<impl Fn(T, T) -> T>)
    where
        T: Copy,
    {
        let change = |held: &mut T| *held = combine.as_ref().map_or(value, |it| it(*held, value));
        if self.layout.size() > 0 {
            let axes: ArrayVec<_, MAX_RANK> = self.layout.axes().collect();
            update_along(self.data, &axes, self.layout.offset, &change);
        }
    }

    /// The same elements, without the axes of length 1.
    pub(crate) fn squeezed(&mut self) -> ViewMut<'_, T> {
        let axes = self.layout.axes().filter(|&(len, _)| len != 1);
        ViewMut { layout: Layout::of_axes(axes, self.layout.offset), data: self.data }
    }

    pub(crate) fn reborrowed(&mut self) -> ViewMut<'_, T> {
        ViewMut { data: self.data, layout: self.layout.clone() }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn parts(&mut self) -> (&mut [T], &Layout) {
        (self.data, &self.layout)
    }
}

fn update_along<T>(data: &mut [T], axes: &[(usize, isize)], at: usize, change: &impl Fn(&mut T)) {
    let Some((&(len, stride), inner)) = axes.split_first() else { return change(&mut data[at]) };
    for index in 0..len {
        update_along(data, inner, at.wrapping_add_signed(index as isize * stride), change);
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewMut").field(&self.layout).finish()
    }
}
