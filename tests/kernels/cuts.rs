//! The ranges that slices are tested with, and the check of what any op gives for them.

use std::ops::Range;

use lanefold::{Isa, Slices};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::harness::{ISAS, POOLS, agrees};
use crate::layout::{Layout, offsets};
use crate::model::SliceOrder;
use crate::oracle;
use crate::pairs::Pair;
use crate::values::{Data, Value};

/// Slices of the one axis that a layout reduces.
#[derive(Clone, Debug)]
pub struct Cuts {
    /// Offsets, or else the start and the end of each range.
    indices: Vec<usize>,
    are_pairs: bool,
    /// Picks the type that the indices are passed in.
    index_type: u64,
}

impl Cuts {
    pub fn offsets(offsets: impl IntoIterator<Item = usize>) -> Self {
        Self { indices: offsets.into_iter().collect(), are_pairs: false, index_type: 0 }
    }

    pub fn ranges(ranges: impl IntoIterator<Item = [usize; 2]>) -> Self {
        Self { are_pairs: true, ..Self::offsets(ranges.into_iter().flatten()) }
    }

    /// Of an axis of `len`, with about `elements` in all. They may be in order or anywhere, and in some
    /// lists a few are backwards or pass the end.
    pub fn random(len: usize, elements: usize, seed: u64) -> Self {
        let rng =
            &mut TestRng::from_seed(RngAlgorithm::XorShift, &[seed.to_le_bytes(), [7; 8]].concat());
        let mut below = |limit: usize| (rng.next_u64() % limit as u64) as usize;
        let longest = [2, 5, 17, 70, 300, 3000, 40_000][below(7)].min(2 * len + 2);
        let (are_pairs, is_ordered, is_tidy) = (below(2) == 0, below(3) > 0, below(2) == 0);
        let count =
            [below(4), 2 * len / longest + 1, elements][below(3)].min(2 * elements / longest + 2);
        let (mut indices, mut end) = (Vec::new(), 0);
        for _ in 0..count {
            let start = if is_ordered && end < len { end } else { below(len + 1) };
            end = start + below(longest);
            if is_tidy {
                end = end.min(len);
            } else if below(8) == 0 {
                end = [start.saturating_sub(below(9)), len + below(9), i32::MAX as usize][below(3)];
            }
            indices.extend(&[start, end][usize::from(!are_pairs && !indices.is_empty())..]);
        }
        let mut cuts = Self { indices, are_pairs, index_type: seed };
        while cuts.clamped(len).iter().map(Range::len).sum::<usize>() > 3 * elements.max(len) {
            cuts.indices.truncate(cuts.indices.len() / 4 * 2);
        }
        cuts
    }

    /// The indices that each slice has on an axis of `len`.
    pub fn clamped(&self, len: usize) -> Vec<Range<usize>> {
        let pairs = self.indices.windows(2).step_by(if self.are_pairs { 2 } else { 1 });
        pairs
            .map(|pair| if pair[0] < pair[1].min(len) { pair[0]..pair[1].min(len) } else { 0..0 })
            .collect()
    }

    pub fn with_slices<R>(&self, then: &dyn Fn(Slices<'_>) -> R) -> R {
        macro_rules! pass_as {
            ($type:ty) => {{
                let indices: Vec<_> = self.indices.iter().map(|&index| index as $type).collect();
                then(if self.are_pairs {
                    Slices::ranges(indices.as_chunks().0)
                } else {
                    Slices::offsets(&indices)
                })
            }};
        }
        match self.index_type % 5 {
            0 => pass_as!(usize),
            1 => pass_as!(i32),
            2 => pass_as!(u32),
            3 => pass_as!(i64),
            _ => pass_as!(u64),
        }
    }
}

impl Pair {
    /// Checks every result against the oracle, and its bits against the model, on each instruction set.
    /// Returns the results of the best.
    pub fn check_slices(&self, data: &Data, layout: &Layout, cuts: &Cuts) -> Vec<Value> {
        let (bytes, values, mask) = (data.bytes(), &data.values, self.mask(layout));
        let run = |isa| self.run_slices(bytes, layout, mask.as_ref(), cuts, isa);
        let results = run(Isa::detect());
        self.judge_slices(&results, values, layout, cuts, Isa::detect());
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            if agrees(self.op, isa) {
                assert!(run(isa) == results, "{isa} differs: {self}, {layout:?}, {cuts:?}");
            } else {
                self.judge_slices(&run(isa), values, layout, cuts, isa);
            }
        }
        results
    }

    /// As `check_slices`, and the same on 1, 2, 3 and 8 threads.
    pub fn check_slices_on_threads(&self, data: &Data, layout: &Layout, cuts: &Cuts) {
        let (results, mask) = (self.check_slices(data, layout, cuts), self.mask(layout));
        for pool in POOLS.iter() {
            let again = pool.install(|| {
                self.run_slices(data.bytes(), layout, mask.as_ref(), cuts, Isa::detect())
            });
            assert!(
                again == results,
                "{} threads differ: {self}, {layout:?}",
                pool.current_num_threads()
            );
        }
    }

    fn judge_slices(
        &self,
        results: &[Value],
        values: &[Value],
        layout: &Layout,
        cuts: &Cuts,
        isa: Isa,
    ) {
        let (axis, mask) = (layout.reduced_axes()[0] as usize, self.mask(layout));
        let ranges = cuts.clamped(layout.shape[axis]);
        let (data, flags) =
            (Lines::new(layout, axis), mask.as_ref().map(|it| Lines::new(&it.layout, axis)));
        let (width, inner) = (self.values_per_result(), data.inner.len());
        assert_eq!(
            results.len(),
            width * data.outer.len() * ranges.len() * inner,
            "{self}, {layout:?}"
        );

        let orders: Vec<_> = ranges
            .iter()
            .map(|range| SliceOrder::new(self, layout, range.len(), ranges.len(), isa))
            .collect();
        let (offset, mut indices, mut terms) = (layout.offset() as isize, Vec::new(), Vec::new());
        for (number, result) in results.chunks(width).enumerate() {
            let (slice, line) =
                (number / inner % ranges.len(), [number / inner / ranges.len(), number % inner]);
            let place = |index| offset + data.at(line, index);
            let is_flagged =
                |index| mask.iter().zip(&flags).all(|(mask, flags)| mask.at(flags.at(line, index)));
            indices.clear();
            terms.clear();
            for index in ranges[slice].clone() {
                let term = values[place(index) as usize];
                if is_flagged(index) && !(self.skips_nan && term.is_nan()) {
                    indices.push(index);
                    terms.push(term);
                }
            }
            let context =
                || format!("result {number}, of {:?}: {self}, {layout:?}, {cuts:?}", ranges[slice]);
            if let Err(expected) = oracle::judge(self, &terms, &indices, result) {
                panic!("{result:?}, expected {expected}, as {}", context());
            }
            let bits = orders[slice]
                .as_ref()
                .and_then(|order| order.reduce(values, place(ranges[slice].start), &terms));
            assert!(
                bits.is_none_or(|bits| bits == result[width - 1]),
                "{result:?} is not {bits:?}, as {}",
                context()
            );
        }
    }
}

/// The offsets of the indices before an axis, and of those after it.
struct Lines {
    outer: Vec<isize>,
    stride: isize,
    inner: Vec<isize>,
}

impl Lines {
    fn new(layout: &Layout, axis: usize) -> Self {
        let kept = layout.axes(false);
        Self {
            outer: offsets(&kept[..axis]),
            stride: layout.strides[axis],
            inner: offsets(&kept[axis..]),
        }
    }

    fn at(&self, [outer, inner]: [usize; 2], index: usize) -> isize {
        self.outer[outer] + index as isize * self.stride + self.inner[inner]
    }
}
