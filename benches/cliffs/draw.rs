//! Draws cases from a seed.

use crate::calls::{Call, Case, Op, PairOp};
use crate::jobs::{Fold, Job};
use crate::layout::Layout;
use crate::values::Values;

/// About how many elements a case has: more than the second-level cache holds.
pub const SIZE: usize = 1 << 18;

/// The state of a SplitMix64 generator.
pub struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.next() % count as u64) as usize
    }

    /// From −1 to 1.
    pub fn fraction(&mut self) -> f32 {
        self.below(1 << 24) as f32 / (1 << 23) as f32 - 1.0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// Some short axes, and one that makes up the size.
    fn shape(&mut self, rank: usize) -> Vec<usize> {
        let (mut shape, mut left) = (Vec::new(), SIZE);
        for _ in 1..rank {
            let len = self.pick(&[2, 2, 3, 3, 4, 5, 8, 12, 16, 30, 64, 100, 500]).min(left);
            shape.push(len);
            left /= len;
        }
        shape.push(left);
        self.shuffle(&mut shape);
        shape
    }

    /// The axes are in any order in memory, and some are cropped, stepped or reversed.
    fn layout(&mut self, rank: usize) -> Layout {
        let (shape, mut order) = (self.shape(rank), Vec::from_iter((0..rank).rev()));
        if self.below(3) == 0 {
            self.shuffle(&mut order);
        }
        let (mut strides, mut pitch) = (vec![0; rank], 1);
        for axis in order {
            let (step, cropped) =
                self.pick(&[(1, 0), (1, 0), (1, 0), (1, 1), (1, 3), (2, 0), (-1isize, 0)]);
            strides[axis] = step * pitch;
            pitch *= step.abs() * shape[axis] as isize + cropped;
        }
        Layout { shape, strides }
    }

    /// A case of a family whose input may have any shape.
    fn case(&mut self, layout: Layout, values: Values, ops: &[Op], pair_ops: &[PairOp]) -> Case {
        let rank = layout.shape.len();
        let set = 1 + self.below((1 << rank) - 1);
        let mut axes = Vec::from_iter((0..rank).filter(|axis| set >> axis & 1 == 1));
        let call = match self.below(8) {
            0 => Call::Add,
            1 => Call::Pair(self.pick(pair_ops)),
            2 => {
                axes = Vec::from_iter((0..rank).max_by_key(|&axis| layout.shape[axis]));
                Call::Slices(self.pick(ops), self.pick(&[[0, 16], [4, 4], [0, 200], [500, 500]]))
            }
            _ => Call::Reduce(self.pick(ops)),
        };
        Case { call, layout, axes, values }
    }

    /// Random values in any layout.
    pub fn case_of_layout(&mut self) -> Case {
        let rank = 1 + self.below(5);
        let layout = self.layout(rank);
        let ops = [Op::Sum, Op::SumOfBytes, Op::Var, Op::ArgMax];
        self.case(layout, Values::Random, &ops, &[PairOp::Dot])
    }

    fn values(&mut self) -> Values {
        let count = self.pick(&[1, 2, 10, 100, usize::MAX]);
        let size = self.pick(&[60.0, 1e3, 1e5, 3e9, 1e12]) * self.pick(&[1.0, -1.0]);
        self.pick(&[
            Values::Zeros(count),
            Values::ZeroRows(count.min(100)),
            Values::Nan(count),
            Values::Infinity(count),
            Values::MinusInfinity(count),
            Values::ConstantRows,
            Values::EqualRows(size),
            Values::Around(size),
            Values::Times(size.abs()),
            Values::Times(if size < 0.0 { 1e-25 } else { 1e25 }),
            Values::FirstColumn(size),
        ])
    }

    /// Any values in a layout with no gaps.
    pub fn case_of_values(&mut self) -> Case {
        let values = self.values();
        let pair_ops =
            [PairOp::Dot, PairOp::Euclidean, PairOp::CosineSimilarity, PairOp::CosineDistance];
        if self.below(4) == 0 {
            let (width, rows) = (self.pick(&[3, 16, 128, 600]), self.pick(&[1, 8, 64]));
            let call = match self.below(4) {
                0 => Call::Nearest { rows, count: self.pick(&[1, 10, 100]) },
                _ => Call::AllPairs(self.pick(&pair_ops), rows),
            };
            let layout = Layout::packed(&[SIZE / width.max(32), width]);
            return Case { call, layout, axes: vec![1], values };
        }
        let rank = 1 + self.below(3);
        let layout = Layout::packed(&self.shape(rank));
        let ops = [Op::Mean, Op::Var, Op::ArgMax, Op::L2Norm, Op::LogSumExp, Op::SumOfExp];
        self.case(layout, values, &ops, &pair_ops)
    }

    /// A whole job along any axis.
    fn job(&mut self, layout: Layout, values: Values, folds: &[Fold]) -> Case {
        let (axis, fold) = (self.below(layout.shape.len()), self.pick(folds));
        let count = self.pick(&[2, 10, 100, 1000]).min(layout.shape[axis]);
        let job = match self.below(8) {
            0 => Job::LayerNorm,
            1 => Job::Softmax,
            2 => Job::Groups(fold, count),
            3 => Job::Scan(fold),
            4 => Job::Windows(fold, count),
            5 if values != Values::Random => Job::MovingMedian(count),
            5 | 6 => Job::Median,
            _ => Job::Largest(count),
        };
        Case { call: Call::Job(job), layout, axes: vec![axis], values }
    }

    pub fn job_of_layout(&mut self) -> Case {
        let rank = 1 + self.below(4);
        let layout = self.layout(rank);
        self.job(layout, Values::Random, &[Fold::Sum])
    }

    pub fn job_of_values(&mut self) -> Case {
        let (values, rank) = (self.values(), 1 + self.below(2));
        let layout = Layout::packed(&self.shape(rank));
        self.job(layout, values, &[Fold::Sum, Fold::Max, Fold::Var, Fold::MeanOfNumbers])
    }
}
