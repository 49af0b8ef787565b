//! Brings a layout to its simplest form: no axes of length 1, no negative strides where direction
//! does not matter, axes sorted by stride, and neighbours of one kind merged.

use arrayvec::ArrayVec;

use super::{Axes, Plan, Request};
use crate::MAX_RANK;
use crate::simd::Extent;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub(crate) len: usize,
    /// In elements of the input.
    pub(crate) stride: isize,
    /// In elements of a pair's other input, or 0 if there is none.
    pub(crate) other: isize,
    /// In flags of the mask, or 0 if there is none.
    pub(crate) mask: isize,
    /// For a kept axis, its stride in the output. For a reduced axis, its stride in the index that
    /// an op with positions gives, and 0 for any other op.
    pub(crate) target: isize,
}

/// An index in the input's data, with those of the same element in the other input's and the mask's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub(crate) data: usize,
    pub(crate) other: usize,
    pub(crate) mask: usize,
}

impl Place {
    /// `steps` further along `axis`. Offsets that are negative wrap.
    #[inline]
    pub(crate) fn along(self, axis: Axis, steps: usize) -> Self {
        let step = |at: usize, stride| at.wrapping_add(steps.wrapping_mul(stride as usize));
        Self {
            data: step(self.data, axis.stride),
            other: step(self.other, axis.other),
            mask: step(self.mask, axis.mask),
        }
    }

    #[inline]
    pub(crate) fn plus(self, offset: Self) -> Self {
        Self {
            data: self.data.wrapping_add(offset.data),
            other: self.other.wrapping_add(offset.other),
            mask: self.mask.wrapping_add(offset.mask),
        }
    }
}

impl Axis {
    pub(crate) const UNIT: Self = Self { len: 1, stride: 0, other: 0, mask: 0, target: 0 };

    /// `len` indices, each `step` of this axis' apart. The step may be negative.
    #[inline]
    pub(crate) fn stepped(self, len: usize, step: isize) -> Self {
        let [stride, other, mask, target] =
            [self.stride, self.other, self.mask, self.target].map(|it| it.wrapping_mul(step));
        Self { len, stride, other, mask, target }
    }

    #[inline]
    pub(crate) fn in_data(self) -> Extent {
        Extent { len: self.len, stride: self.stride }
    }

    #[inline]
    pub(crate) fn in_other(self) -> Extent {
        Extent { len: self.len, stride: self.other }
    }

    #[inline]
    pub(crate) fn in_mask(self) -> Extent {
        Extent { len: self.len, stride: self.mask }
    }

    /// Sorts by the size of the stride, with 0 last: a repeated axis belongs outermost.
    pub(super) fn distance(&self) -> usize {
        self.stride.unsigned_abs().wrapping_sub(1)
    }

    /// Whether every index is the same element, with the same flag.
    #[inline]
    pub(super) fn is_repeated(&self) -> bool {
        self.stride == 0 && self.other == 0 && self.mask == 0
    }

    /// Whether `outer` carries on where this axis ends, in the inputs and in the mask.
    pub(super) fn adjoins(&self, outer: &Self) -> bool {
        let len = self.len as isize;
        self.stride.checked_mul(len) == Some(outer.stride)
            && self.other.checked_mul(len) == Some(outer.other)
            && self.mask.checked_mul(len) == Some(outer.mask)
    }

    /// The same, and in the target too.
    fn continues_as(&self, outer: &Self) -> bool {
        self.adjoins(outer) && self.target.checked_mul(self.len as isize) == Some(outer.target)
    }
}

#[inline]
fn push_merging(axes: &mut Axes, axis: Axis) {
    match axes.last_mut() {
        Some(inner) if inner.continues_as(&axis) => inner.len *= axis.len,
        _ => axes.push(axis),
    }
}

impl Plan {
    pub(super) fn simplify_axes(&mut self, request: Request<'_>) {
        let (shape, strides) = (request.input.shape(), request.input.strides());
        let keeps_dims = request.output_strides.is_some_and(|strides| strides.len() == shape.len());
        let mut output_strides = request.output_strides.unwrap_or_default().iter().rev();

        let mut sorted = ArrayVec::<(Axis, bool), MAX_RANK>::new();
        for (index, &len) in shape.iter().enumerate().rev() {
            let reduced = request.axes.contains(index);
            let output_stride = if !reduced || keeps_dims { output_strides.next() } else { None };
            if len == 1 {
                continue;
            }
            // This wraps only for a pair that is stretched, which has strides of its own.
            let row_major = self.count.wrapping_mul(self.results) as isize;
            let stride = strides.map_or(row_major, |strides| strides[index]);
            let target = if reduced {
                if self.traits.positions { self.count as isize } else { 0 }
            } else {
                output_stride.copied().unwrap_or(self.results as isize)
            };
            *if reduced { &mut self.count } else { &mut self.results } *= len;
            let mask = request.mask_strides.map_or(0, |strides| strides[index]);
            let other =
                request.other.map_or(0, |dims| dims.strides().map_or(row_major, |it| it[index]));
            let mut axis = Axis { len, stride, other, mask, target };
            if stride < 0 && !(reduced && self.traits.positions) {
                let last = len as isize - 1;
                self.first = self.first.along(axis, len - 1);
                self.output_first = self.output_first.wrapping_add_signed(last * target);
                axis = axis.stepped(len, -1);
            }
            sorted.push((axis, reduced));
        }
        // An insertion sort: there are few axes, and they are usually in order already.
        for end in 1..sorted.len() {
            for index in (0..end).rev() {
                if sorted[index].0.distance() <= sorted[index + 1].0.distance() {
                    break;
                }
                sorted.swap(index, index + 1);
            }
        }

        let (mut extent, mut end, mut gapless) = (1, self.first.data + 1, true);
        for &(axis, reduced) in &sorted {
            gapless &= axis.stride.unsigned_abs() <= extent;
            extent += (axis.len - 1) * axis.stride.unsigned_abs();
            end += (axis.len - 1) * axis.stride.max(0) as usize;
            if !reduced {
                push_merging(&mut self.kept, axis);
            } else if axis.is_repeated() {
                self.repeats *= axis.len;
            } else {
                push_merging(&mut self.reduced, axis);
            }
        }
        self.gapless_end = if gapless { end } else { 0 };
        if self.reduced.is_empty() {
            self.reduced.push(Axis::UNIT);
        }
    }
}
