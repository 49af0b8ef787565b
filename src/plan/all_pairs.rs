//! Two inputs seen as lists of sub-arrays, each of which meets every one of the other's.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::divide;
use crate::array::{AxisSet, Layout, check_work};
use crate::kernel::order::{GRID_PAIRS, GRID_SIDE};
use crate::simd::Extent;
use crate::{Error, MAX_RANK};

/// The elements of some axes, numbered in row-major order.
#[derive(Clone)]
pub(crate) struct Indexing {
    /// From the innermost out, with those that adjoin as one.
    axes: ArrayVec<Extent, MAX_RANK>,
    pub(crate) len: usize,
}

impl Indexing {
    /// `outermost_first` has a length and a stride for each axis.
    pub(crate) fn new(outermost_first: impl DoubleEndedIterator<Item = (usize, isize)>) -> Self {
        let (mut axes, mut size) = (ArrayVec::<Extent, MAX_RANK>::new(), 1);
        for (len, stride) in outermost_first.rev().filter(|&(len, _)| len > 1) {
            size *= len;
            match axes.last_mut() {
                Some(inner) if inner.stride.checked_mul(inner.len as isize) == Some(stride) => {
                    inner.len *= len;
                }
                _ => axes.push(Extent { len, stride }),
            }
        }
        Self { axes, len: size }
    }

    /// The offset of the first of `numbers`, and as many of them as are evenly spaced from there on.
    #[inline]
    pub(crate) fn run(&self, numbers: Range<usize>) -> (isize, Extent) {
        let (mut rest, mut offset, mut run) = (numbers.start, 0, Extent { len: 1, stride: 1 });
        for (number, axis) in self.axes.iter().enumerate() {
            let index;
            (rest, index) = divide(rest, axis.len);
            offset += index as isize * axis.stride;
            if number == 0 {
                run = Extent { len: numbers.len().min(axis.len - index), stride: axis.stride };
            }
        }
        (offset, run)
    }

    /// Every run of `numbers`, after how many of them came before it.
    #[inline]
    pub(crate) fn runs(
        &self,
        numbers: Range<usize>,
    ) -> impl Iterator<Item = (usize, isize, Extent)> {
        let mut next = numbers.start;
        std::iter::from_fn(move || {
            let (offset, run) = (next < numbers.end).then(|| self.run(next..numbers.end))?;
            next += run.len;
            Some((next - run.len - numbers.start, offset, run))
        })
    }

    #[inline]
    pub(crate) fn offset(&self, number: usize) -> isize {
        self.run(number..number + 1).0
    }
}

/// One of the inputs.
pub(crate) struct Side {
    /// The index in its data of the first element.
    pub(crate) first: usize,
    pub(crate) subarrays: Indexing,
    /// The elements of one sub-array.
    pub(crate) elements: Indexing,
    /// Its axes of length above 1: those that are reduced, in the order of `x`'s.
    reduced: ArrayVec<(usize, isize), MAX_RANK>,
    /// The input, broadcast to the kept axes of `x`, those of `y`, and the reduced axes.
    pub(crate) joint: Layout,
}

impl Side {
    /// Sub-array `number` alone.
    pub(crate) fn subarray(&self, number: usize) -> Layout {
        let first = self.first.wrapping_add_signed(self.subarrays.offset(number));
        Layout::of_axes(self.reduced.iter().copied(), first)
    }
}

/// All the pairs of two inputs that are not empty.
pub(crate) struct AllPairs {
    pub(crate) sides: [Side; 2],
    /// How many axes of the joint layouts are kept ones of `x`, and of `y`.
    ranks: [usize; 2],
}

impl AllPairs {
    /// `reduced` has the index of each reduced axis in both inputs, whose lengths are equal there.
    pub(crate) fn new(inputs: [&Layout; 2], reduced: &[[usize; 2]]) -> Result<Self, Error> {
        let is_long = |&(len, _): &(usize, isize)| len > 1;
        let kept = [0, 1].map(|side| {
            let axes = inputs[side].axes().enumerate();
            let kept = axes.filter(|(index, _)| reduced.iter().all(|pair| pair[side] != *index));
            ArrayVec::<_, MAX_RANK>::from_iter(kept.map(|(_, axis)| axis).filter(is_long))
        });
        let sides = [0, 1].map(|side| {
            let axes = reduced.iter().filter_map(|pair| inputs[side].axes().nth(pair[side]));
            let reduced = ArrayVec::<_, MAX_RANK>::from_iter(axes.filter(is_long));
            let of = |owner: usize| {
                kept[owner]
                    .iter()
                    .map(move |&(len, stride)| (len, if owner == side { stride } else { 0 }))
            };
            let first = inputs[side].offset();
            Side {
                first,
                subarrays: Indexing::new(kept[side].iter().copied()),
                elements: Indexing::new(reduced.iter().copied()),
                joint: Layout::of_axes(of(0).chain(of(1)).chain(reduced.iter().copied()), first),
                reduced,
            }
        });
        // The table may never be stored, so only the whole of the work has a limit here.
        let ranks = kept.each_ref().map(ArrayVec::len);
        check_work(sides[0].joint.shape())?;
        Ok(Self { sides, ranks })
    }

    /// The reduced axes of the joint layouts.
    pub(crate) fn joint_axes(&self) -> AxisSet {
        AxisSet::from(self.ranks[0] + self.ranks[1])
    }

    /// Whether the whole table has few enough results for one ordinary job to number them.
    pub(crate) fn fits_one_job(&self) -> bool {
        let [rows, columns, _] = self.sizes();
        rows.saturating_mul(columns) <= isize::MAX as usize
    }

    /// The joint layouts of row `number` of the table alone, and their reduced axes.
    pub(crate) fn row(&self, number: usize) -> ([Layout; 2], AxisSet) {
        let [x, y] = &self.sides;
        let layouts = [(x, x.subarray(number).offset()), (y, y.first)]
            .map(|(side, first)| Layout::of_axes(side.joint.axes().skip(self.ranks[0]), first));
        (layouts, AxisSet::from(self.ranks[1]))
    }

    /// The sub-arrays of `x` and of `y`, and the elements of each.
    pub(crate) fn sizes(&self) -> [usize; 3] {
        let [x, y] = &self.sides;
        [x.subarrays.len, y.subarrays.len, x.elements.len]
    }

    /// Whether each sub-array meets enough others to pay for transposing it. A grid would read every
    /// repeat of an axis that both inputs repeat, where a plan doubles one total.
    pub(crate) fn suits_grid(&self) -> bool {
        let [rows, columns, _] = self.sizes();
        let [x, y] = &self.sides;
        let repeats = x.reduced.iter().zip(&y.reduced).any(|(x, y)| (x.1, y.1) == (0, 0));
        !repeats && rows.min(columns) >= GRID_SIDE && rows.saturating_mul(columns) >= GRID_PAIRS
    }
}
