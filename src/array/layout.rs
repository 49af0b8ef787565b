//! Shape, strides and offset, checked against the length of the data.

use std::ops::{Bound, RangeBounds};

use smallvec::{SmallVec, smallvec};

use super::axes::{AxisSet, axis_index};
use crate::{Error, MAX_RANK};

/// Up to this many axes, a view or an array allocates nothing for its shape.
const INLINE_RANK: usize = 6;

pub(crate) type Shape = SmallVec<[usize; INLINE_RANK]>;
type Strides = SmallVec<[isize; INLINE_RANK]>;

/// Where a view's elements are. The rank and the size are within their limits, and every element
/// lies inside the data that the layout was made for. A stride that reaches no second element (in
/// an empty view, or on an axis of length 1) may hold anything. The size of an input that is stretched
/// to meet another is only within the limit of `check_work`.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) shape: Shape,
    pub(crate) strides: Strides,
    pub(crate) offset: usize,
}

/// The number of elements, once the rank and the size are known to be within their limits.
#[inline]
pub(crate) fn checked_size(shape: &[usize]) -> Result<usize, Error> {
    // Zeros are skipped so that any subset of the axes, such as a result's, has a valid size too.
    let times = |size: isize, &len: &usize| size.checked_mul(isize::try_from(len.max(1)).ok()?);
    if shape.len() > MAX_RANK || shape.iter().try_fold(1, times).is_none() {
        return Err(past_limits(shape));
    }
    Ok(shape.iter().product())
}

#[cold]
fn past_limits(shape: &[usize]) -> Error {
    match shape.len() {
        rank if rank > MAX_RANK => Error::RankTooHigh { rank },
        _ => Error::SizeOverflow { shape: shape.to_vec() },
    }
}

/// Checks the shape of two inputs together. It counts work and not memory, so its limit is the same on
/// every target.
pub(crate) fn check_work(shape: &[usize]) -> Result<(), Error> {
    let times = |work: i64, &len: &usize| work.checked_mul(len.max(1).try_into().ok()?);
    if shape.len() > MAX_RANK || shape.iter().try_fold(1, times).is_none() {
        return Err(past_limits(shape));
    }
    Ok(())
}

/// As `check_work`, where the results are numbered too, and so are the elements of each.
pub(crate) fn check_reduction(shape: &[usize], reduced: AxisSet) -> Result<(), Error> {
    check_work(shape)?;
    let fits = |is_reduced| {
        let axes = (0..shape.len()).filter(|&axis| reduced.contains(axis) == is_reduced);
        isize::try_from(axes.map(|axis| shape[axis].max(1) as i64).product::<i64>()).is_ok()
    };
    // With 64 bits, the limit on work implies both.
    if isize::BITS >= i64::BITS || fits(false) && fits(true) {
        return Ok(());
    }
    Err(Error::SizeOverflow { shape: shape.to_vec() })
}

/// The shape that two broadcast to, once it is known to be within a view's limits.
pub(crate) fn broadcast_shape(x: &[usize], y: &[usize]) -> Result<Shape, Error> {
    let shape = joint_shape(x, y)?;
    checked_size(&shape).map(|_| shape)
}

/// The shape that two broadcast to, by NumPy's rule. Its size is not checked.
pub(crate) fn joint_shape(x: &[usize], y: &[usize]) -> Result<Shape, Error> {
    let (longer, shorter) = if x.len() < y.len() { (y, x) } else { (x, y) };
    let mut shape = Shape::from_slice(longer);
    for (back, (len, &other)) in (1..).zip(shape.iter_mut().rev().zip(shorter.iter().rev())) {
        if *len == 1 {
            *len = other;
        } else if other != 1 && other != *len {
            return Err(Error::PairShapes { x: x.to_vec(), y: y.to_vec(), axis: -back });
        }
    }
    Ok(shape)
}

impl Layout {
    /// The row-major layout of a shape that is already checked.
    #[inline]
    pub(crate) fn packed(shape: &[usize], offset: usize) -> Self {
        let mut strides = Strides::from_slice(bytemuck::cast_slice(shape));
        let mut size = 1;
        for (stride, &len) in strides.iter_mut().zip(shape).rev() {
            *stride = size;
            size *= len as isize;
        }
        Self { shape: Shape::from_slice(shape), strides, offset }
    }

    /// A layout whose elements are all in another that is checked. Its rank and size may not be.
    pub(crate) fn of_axes(axes: impl Iterator<Item = (usize, isize)>, offset: usize) -> Self {
        let (shape, strides) = axes.unzip();
        Self { shape, strides, offset }
    }

    #[inline]
    pub(crate) fn row_major(shape: &[usize], len: usize) -> Result<Self, Error> {
        if checked_size(shape)? != len {
            return Err(Error::DataLength { shape: shape.to_vec(), len });
        }
        Ok(Self::packed(shape, 0))
    }

    pub(crate) fn strided(
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        len: usize,
    ) -> Result<Self, Error> {
        let size = checked_size(shape)?;
        if strides.len() != shape.len() {
            return Err(Error::StrideCount { rank: shape.len(), strides: strides.len() });
        }
        let layout = Self { shape: shape.into(), strides: strides.into(), offset };
        let fits = if size == 0 {
            offset <= len
        } else {
            let (lowest, highest) = layout.reach();
            lowest >= 0 && highest < len as i128
        };
        if !fits {
            let (shape, strides) = (shape.to_vec(), strides.to_vec());
            return Err(Error::OutOfBounds { shape, strides, offset, len });
        }
        Ok(layout)
    }

    /// The lowest and highest index in the data of a layout that is not empty. The lengths less one
    /// sum to under 2^63, so no strides can overflow this.
    pub(crate) fn reach(&self) -> (i128, i128) {
        self.axes().fold(
            (self.offset as i128, self.offset as i128),
            |(low, high), (len, stride)| {
                let reach = (len as i128 - 1) * stride as i128;
                (low + reach.min(0), high + reach.max(0))
            },
        )
    }

    /// Each axis' length and stride.
    #[inline]
    pub(crate) fn axes(
        &self,
    ) -> impl DoubleEndedIterator<Item = (usize, isize)> + ExactSizeIterator {
        self.shape.iter().copied().zip(self.strides.iter().copied())
    }

    #[inline]
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    pub(crate) fn strides(&self) -> &[isize] {
        &self.strides
    }

    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// The size without the axes that repeat one element.
    pub(crate) fn distinct(&self) -> usize {
        self.axes().map(|(len, stride)| if stride == 0 { 1 } else { len }).product()
    }

    pub(crate) fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub(crate) fn permute(&self, axes: &[isize]) -> Result<Self, Error> {
        let rank = self.shape.len();
        AxisSet::new(axes, rank)?;
        if axes.len() != rank {
            return Err(Error::Permutation { rank, listed: axes.len() });
        }
        let mut layout = self.clone();
        for (to, &axis) in axes.iter().enumerate() {
            let from = axis_index(axis, rank)?;
            (layout.shape[to], layout.strides[to]) = (self.shape[from], self.strides[from]);
        }
        Ok(layout)
    }

    pub(crate) fn slice_axis(
        &self,
        axis: isize,
        range: impl RangeBounds<usize>,
        step: isize,
    ) -> Result<Self, Error> {
        let index = axis_index(axis, self.shape.len())?;
        let (len, stride) = (self.shape[index], self.strides[index]);
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::Range { axis, start, end, len });
        }
        if step == 0 {
            return Err(Error::ZeroStep { axis });
        }
        let mut layout = self.clone();
        layout.shape[index] = (end - start).div_ceil(step.unsigned_abs());
        // This wraps only where the new stride reaches no second element.
        layout.strides[index] = stride.wrapping_mul(step);
        if layout.size() > 0 {
            let first = if step > 0 { start } else { end - 1 };
            layout.offset = self.offset.wrapping_add_signed(stride.wrapping_mul(first as isize));
        }
        Ok(layout)
    }

    pub(crate) fn insert_axis(&self, axis: isize) -> Result<Self, Error> {
        let index = axis_index(axis, self.shape.len() + 1)?;
        let mut layout = self.clone();
        layout.shape.insert(index, 1);
        layout.strides.insert(index, 0);
        checked_size(&layout.shape)?;
        Ok(layout)
    }

    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Result<Self, Error> {
        checked_size(shape)?;
        self.stretch_to(shape)
    }

    /// As `broadcast_to`, for a shape that the caller has checked, if only by `check_work`.
    pub(crate) fn stretch_to(&self, shape: &[usize]) -> Result<Self, Error> {
        let mismatch = || Error::Broadcast { from: self.shape.to_vec(), to: shape.to_vec() };
        let new_axes = shape.len().checked_sub(self.shape.len()).ok_or_else(mismatch)?;
        let mut strides: Strides = smallvec![0; new_axes];
        for ((len, stride), &wanted) in self.axes().zip(&shape[new_axes..]) {
            strides.push(match len {
                _ if len == wanted => stride,
                1 => 0,
                _ => return Err(mismatch()),
            });
        }
        Ok(Self { shape: shape.into(), strides, offset: self.offset })
    }

    /// The layout of a mask, stretched to the checked shape of its input.
    pub(crate) fn mask_of(&self, input: &[usize]) -> Result<Self, Error> {
        let mismatch = |_| Error::MaskShape { mask: self.shape.to_vec(), input: input.to_vec() };
        self.stretch_to(input).map_err(mismatch)
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Result<Self, Error> {
        if checked_size(shape)? != self.size() {
            return Err(Error::ReshapeSize { from: self.shape.to_vec(), to: shape.to_vec() });
        }
        let mut layout = Self::packed(shape, self.offset);
        if self.size() == 0 {
            return Ok(layout);
        }
        // From the last axis on, each new axis is cut from a run of evenly spaced elements, which
        // takes in the next old axis whenever it does not divide.
        let mut old_axes = self.axes().rev().filter(|&(len, _)| len > 1);
        let (mut run_len, mut run_stride) = (1, 1isize);
        for (stride, &len) in layout.strides.iter_mut().zip(shape).rev() {
            while run_len % len != 0 {
                match old_axes.next() {
                    Some(axis) if run_len == 1 => (run_len, run_stride) = axis,
                    Some((outer_len, outer_stride))
                        if run_stride.checked_mul(run_len as isize) == Some(outer_stride) =>
                    {
                        run_len *= outer_len;
                    }
                    _ => {
                        let (from, strides) = (self.shape.to_vec(), self.strides.to_vec());
                        return Err(Error::ReshapeStrides { from, strides, to: shape.to_vec() });
                    }
                }
            }
            *stride = run_stride;
            (run_len, run_stride) = (run_len / len, run_stride.wrapping_mul(len as isize));
        }
        Ok(layout)
    }
}
