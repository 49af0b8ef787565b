//! Two inputs seen as lists of sub-arrays, each of which meets every one of the other's.

use arrayvec::ArrayVec;

use crate::array::{AxisSet, Layout, Shape, check_work};
use crate::engine::indexing::Indexing;
use crate::engine::kernel::order::{GRID_PAIRS, GRID_SIDE};
use crate::{Error, MAX_RANK};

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

    /// The same `x`, against a row-major array of `count` sub-arrays that are like those of `y`, and that array's layout.
    /// They are fewer than `y` has.
    pub(crate) fn with_packed_y(&self, count: usize) -> (Self, Layout) {
        let [x, y] = &self.sides;
        let kept = x.joint.axes().take(self.ranks[0]);
        let x = Layout::of_axes(kept.chain(x.reduced.iter().copied()), x.first);
        let y = Layout::packed(
            &Shape::from_iter([count].into_iter().chain(y.reduced.iter().map(|it| it.0))),
            0,
        );
        let reduced = ArrayVec::<_, MAX_RANK>::from_iter(
            (1..y.shape().len()).map(|at| [self.ranks[0] + at - 1, at]),
        );
        (Self::new([&x, &y], &reduced).expect("there is less work than before"), y)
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
