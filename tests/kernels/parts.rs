//! The check of what any op gives for the parts of one axis: slices, bags of ids, groups, prefixes or windows.

use std::fmt::Debug;

use lanefold::{Groups, Isa, Slices, Windows};

use crate::harness::{ISAS, POOLS, agrees};
use crate::layout::{Layout, offsets};
use crate::model::SliceOrder;
use crate::oracle;
use crate::pairs::{Pair, Results};
use crate::values::{Data, Value};

/// Parts as the library takes them.
#[derive(Clone, Copy)]
pub enum Parting<'a> {
    Slices(Slices<'a>),
    Taken(Slices<'a>, &'a [u32]),
    Groups(Groups<'a>),
    Scan {
        reverse: bool,
        exclusive: bool,
    },
    /// With the `min_count`.
    Windows(Windows<'a>, usize),
}

/// A position on the axis that is in a part, and the index that an arg op gives for it.
#[derive(Clone, Copy)]
pub struct Member {
    pub position: usize,
    pub index: usize,
}

/// Parts of the one axis that a layout reduces.
pub trait Parts: Debug + Sync {
    fn count(&self) -> usize;

    /// Those of each part, on an axis of `len`, unless it is not to be judged.
    fn members(&self, len: usize) -> Vec<Option<Vec<Member>>>;

    /// A part with fewer elements left is empty.
    fn min_count(&self) -> usize {
        0
    }

    fn lend(&self, then: &dyn Fn(Parting<'_>) -> Results) -> Results;

    /// Whether the model gives the bits of these parts, which are then ranges.
    fn has_modelled_order(&self) -> bool {
        false
    }
}

impl Pair {
    /// Checks every result against the oracle, and its bits against the model, on each instruction set.
    /// Returns the results of the best.
    pub fn check_parts(&self, data: &Data, layout: &Layout, parts: &dyn Parts) -> Vec<Value> {
        let (bytes, values, mask) = (data.bytes(), &data.values, self.mask(layout));
        let run = |isa| self.run_parts(bytes, layout, mask.as_ref(), parts, isa);
        let results = run(Isa::detect());
        self.judge_parts(&results, values, layout, parts, Isa::detect());
        for &isa in ISAS.iter().filter(|&&isa| isa != Isa::detect()) {
            if agrees(self.op, isa) {
                assert!(run(isa) == results, "{isa} differs: {self}, {layout:?}, {parts:?}");
            } else {
                self.judge_parts(&run(isa), values, layout, parts, isa);
            }
        }
        results
    }

    /// As `check_parts`, and the same on 1, 2, 3 and 8 threads.
    pub fn check_parts_on_threads(&self, data: &Data, layout: &Layout, parts: &dyn Parts) {
        let (results, mask) = (self.check_parts(data, layout, parts), self.mask(layout));
        for pool in POOLS.iter() {
            let again = pool.install(|| {
                self.run_parts(data.bytes(), layout, mask.as_ref(), parts, Isa::detect())
            });
            assert!(
                again == results,
                "{} threads differ: {self}, {layout:?}",
                pool.current_num_threads()
            );
        }
    }

    fn judge_parts(
        &self,
        results: &[Value],
        values: &[Value],
        layout: &Layout,
        parts: &dyn Parts,
        isa: Isa,
    ) {
        let (axis, mask) = (layout.reduced_axes()[0] as usize, self.mask(layout));
        let members = parts.members(layout.shape[axis]);
        let (data, flags) =
            (Lines::new(layout, axis), mask.as_ref().map(|it| Lines::new(&it.layout, axis)));
        let (width, inner) = (self.values_per_result(), data.inner.len());
        assert_eq!(
            results.len(),
            width * data.outer.len() * members.len() * inner,
            "{self}, {layout:?}"
        );

        let modelled = members.iter().flatten().filter(|_| parts.has_modelled_order());
        let orders = Vec::from_iter(
            modelled.map(|it| SliceOrder::new(self, layout, it.len(), members.len(), isa)),
        );
        let (offset, mut indices, mut terms) = (layout.offset() as isize, Vec::new(), Vec::new());
        for (number, result) in results.chunks(width).enumerate() {
            let (part, line) =
                (number / inner % members.len(), [number / inner / members.len(), number % inner]);
            let Some(members) = &members[part] else { continue };
            let place = |index| offset + data.at(line, index);
            let is_flagged =
                |index| mask.iter().zip(&flags).all(|(mask, flags)| mask.at(flags.at(line, index)));
            indices.clear();
            terms.clear();
            for &Member { position, index } in members {
                let term = values[place(position) as usize];
                if is_flagged(position) && !(self.skips_nan && term.is_nan()) {
                    indices.push(index);
                    terms.push(term);
                }
            }
            if terms.len() < parts.min_count() {
                terms.clear();
            }
            let context =
                || format!("result {number}, of part {part}: {self}, {layout:?}, {parts:?}");
            if let Err(expected) = oracle::judge(self, &terms, &indices, result) {
                panic!("{result:?}, expected {expected}, as {}", context());
            }
            let start = place(members.first().map_or(0, |it| it.position));
            let bits =
                orders.get(part).and_then(|order| order.as_ref()?.reduce(values, start, &terms));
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
