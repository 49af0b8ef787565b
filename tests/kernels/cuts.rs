//! The ranges that slices are tested with, and the ids that they may be of.

use std::ops::Range;

use lanefold::Slices;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::masks::mix;
use crate::pairs::Results;
use crate::parts::{Member, Parting, Parts};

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

impl Parts for Cuts {
    fn members(&self, len: usize) -> Vec<Option<Vec<Member>>> {
        let members =
            |range: Range<usize>| range.map(|at| Member { position: at, index: at }).collect();
        self.clamped(len).into_iter().map(members).map(Some).collect()
    }

    fn count(&self) -> usize {
        self.clamped(0).len()
    }

    fn lend(&self, then: &dyn Fn(Parting<'_>) -> Results) -> Results {
        self.with_slices(&|slices| then(Parting::Slices(slices)))
    }

    fn has_modelled_order(&self) -> bool {
        true
    }
}

/// Slices of a list of ids.
#[derive(Debug)]
pub struct Bags {
    pub cuts: Cuts,
    pub ids: Vec<u32>,
}

impl Bags {
    /// Of an axis of `len`, with about `elements` in all.
    pub fn random(len: usize, elements: usize, seed: u64) -> Self {
        let ids = (0..elements.min(50 * len)).map(|at| (mix(at ^ seed as usize >> 1) % len) as u32);
        let ids = Vec::from_iter(ids);
        Self { cuts: Cuts::random(ids.len(), elements, seed), ids }
    }
}

impl Parts for Bags {
    fn members(&self, _: usize) -> Vec<Option<Vec<Member>>> {
        let member = |index: usize| Member { position: self.ids[index] as usize, index };
        self.cuts
            .clamped(self.ids.len())
            .into_iter()
            .map(|bag| Some(bag.map(member).collect()))
            .collect()
    }

    fn count(&self) -> usize {
        self.cuts.count()
    }

    fn lend(&self, then: &dyn Fn(Parting<'_>) -> Results) -> Results {
        self.cuts.with_slices(&|slices| then(Parting::Taken(slices, &self.ids)))
    }
}
