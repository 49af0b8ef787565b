//! Brings the layouts of some operands to their simplest form: no axes of length 1, no negative strides
//! where direction does not matter, axes sorted by stride, and neighbours of one kind merged.
//!
//! The *operands* of a call are the arrays that it walks in step, such as its inputs and its mask. The first
//! is the *lead*, whose strides decide the order.

use std::array::from_fn;

use arrayvec::ArrayVec;

use crate::MAX_RANK;
use crate::array::{AxisSet, Dims};
use crate::simd::Extent;

/// The most inputs of an op.
pub(crate) const MAX_INPUTS: usize = 4;

/// The inputs, and a mask.
pub(crate) const MAX_OPERANDS: usize = MAX_INPUTS + 1;

pub(crate) type Axes = ArrayVec<Axis, MAX_RANK>;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub(crate) len: usize,
    /// In the elements of each operand, and 0 for those that the call lacks.
    pub(crate) strides: [isize; MAX_OPERANDS],
    /// For a kept axis, its stride in the output. For a reduced axis, its stride in the index that
    /// an op with positions gives, and 0 for any other op.
    pub(crate) target: isize,
}

/// The index of one element in the data of each operand.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place(pub(crate) [usize; MAX_OPERANDS]);

impl Place {
    /// `steps` further along `axis`. Offsets that are negative wrap.
    #[inline]
    pub(crate) fn along(self, axis: Axis, steps: usize) -> Self {
        Self(from_fn(|operand| {
            self.0[operand].wrapping_add(steps.wrapping_mul(axis.strides[operand] as usize))
        }))
    }

    #[inline]
    pub(crate) fn plus(self, offset: Self) -> Self {
        Self(from_fn(|operand| self.0[operand].wrapping_add(offset.0[operand])))
    }
}

impl Axis {
    pub(crate) const UNIT: Self = Self { len: 1, strides: [0; MAX_OPERANDS], target: 0 };

    /// The stride in the lead.
    #[inline]
    pub(crate) fn stride(&self) -> isize {
        self.strides[0]
    }

    /// The axis as one operand has it.
    #[inline]
    pub(crate) fn extent(&self, operand: usize) -> Extent {
        Extent { len: self.len, stride: self.strides[operand] }
    }

    /// `len` indices, each `step` of this axis' apart. The step may be negative.
    #[inline]
    pub(crate) fn stepped(self, len: usize, step: isize) -> Self {
        Self {
            len,
            strides: self.strides.map(|it| it.wrapping_mul(step)),
            target: self.target.wrapping_mul(step),
        }
    }

    /// Sorts by the size of the stride, with 0 last: a repeated axis belongs outermost.
    #[inline]
    pub(crate) fn distance(&self) -> usize {
        self.stride().unsigned_abs().wrapping_sub(1)
    }

    /// Whether every index is the same element, in every operand.
    #[inline]
    pub(crate) fn is_repeated(&self) -> bool {
        self.strides.iter().all(|&stride| stride == 0)
    }

    /// Whether `outer` carries on where this axis ends, in every operand.
    #[inline]
    pub(crate) fn adjoins(&self, outer: &Self) -> bool {
        let mut strides = self.strides.iter().zip(&outer.strides);
        strides.all(|(own, &outer)| own.checked_mul(self.len as isize) == Some(outer))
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

/// The axes to simplify. The operands have one shape, which is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) operands: &'a [&'a Dims<'a>],
    pub(crate) reduced: AxisSet,
    /// Those of its axes that are longer than 1 are the kept ones, in order.
    pub(crate) output: &'a Dims<'a>,
    /// Whether the op gives positions, so that the direction of a reduced axis matters.
    pub(crate) positions: bool,
}

/// Simplified axes. Results are numbered in the order of `kept`, whose first axis varies fastest.
#[derive(Clone)]
pub(crate) struct SimpleAxes {
    /// Where the first element is.
    pub(crate) first: Place,
    /// If the lead has no gaps, the index after its last element; else 0.
    pub(crate) gapless_end: usize,
    /// From the smallest stride up, and never empty. The first is the *run*, which kernels fold.
    pub(crate) reduced: Axes,
    /// How often reduced axes of stride 0 repeat each element.
    pub(crate) repeats: usize,
    /// The elements that go into each result, repeats included.
    pub(crate) count: usize,
    pub(crate) kept: Axes,
    pub(crate) results: usize,
    /// The index in the output's data of the first result.
    pub(crate) output_first: usize,
}

impl SimpleAxes {
    /// Room for `simplify` to fill. The axes are too large to return from a small call without a copy that
    /// would show in its time.
    #[inline(always)]
    pub(crate) fn blank() -> Self {
        Self {
            first: Place::default(),
            gapless_end: 0,
            reduced: Axes::new(),
            repeats: 1,
            count: 1,
            kept: Axes::new(),
            results: 1,
            output_first: 0,
        }
    }

    /// Makes them blank again, in place.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.reduced.clear();
        self.kept.clear();
        (self.repeats, self.count, self.results) = (1, 1, 1);
    }

    pub(crate) fn simplify(&mut self, request: Request<'_>) {
        let Request { operands, output, positions, .. } = request;
        for (first, dims) in self.first.0.iter_mut().zip(operands) {
            *first = dims.offset();
        }
        self.output_first = output.offset();
        let output_axes = output.shape().iter().zip(output.strides().unwrap_or_default());
        let mut output_strides =
            output_axes.rev().filter(|&(&len, _)| len != 1).map(|(_, &stride)| stride);

        let mut sorted = ArrayVec::<(Axis, bool), MAX_RANK>::new();
        for (index, &len) in
            operands[0].shape().iter().enumerate().rev().filter(|&(_, &len)| len != 1)
        {
            let reduced = request.reduced.contains(index);
            // This wraps only for inputs that are stretched, which have strides of their own.
            let row_major = self.count.wrapping_mul(self.results) as isize;
            let target = if reduced {
                if positions { self.count as isize } else { 0 }
            } else {
                output_strides.next().unwrap_or(self.results as isize)
            };
            *if reduced { &mut self.count } else { &mut self.results } *= len;

            let mut axis = Axis { len, target, ..Axis::UNIT };
            for (stride, dims) in axis.strides.iter_mut().zip(operands) {
                *stride = dims.strides().map_or(row_major, |it| it[index]);
            }
            if axis.stride() < 0 && !(reduced && positions) {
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

        let (mut extent, mut end, mut gapless) = (1, self.first.0[0] + 1, true);
        for &(axis, reduced) in &sorted {
            gapless &= axis.stride().unsigned_abs() <= extent;
            extent += (axis.len - 1) * axis.stride().unsigned_abs();
            end += (axis.len - 1) * axis.stride().max(0) as usize;
            if reduced && axis.is_repeated() {
                self.repeats *= axis.len;
            } else {
                push_merging(if reduced { &mut self.reduced } else { &mut self.kept }, axis);
            }
        }
        self.gapless_end = if gapless { end } else { 0 };
        if self.reduced.is_empty() {
            self.reduced.push(Axis::UNIT);
        }
    }
}
