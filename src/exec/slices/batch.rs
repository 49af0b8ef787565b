//! A batch of cuts, sorted by the kernel that takes each.

use std::ops::Range;

/// The most slices in a batch.
pub(in crate::exec) const BATCH: usize = 512;

/// How a cut is folded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// By the kernel for short cuts.
    Short,
    /// By the kernel for long cuts.
    Long,
    /// By a call of its own, of the kernel for rows.
    Row,
    /// It is short, but so near the end of the line that the kernel must read a padded copy.
    Edge,
    /// By a plan of its own.
    Planned,
}

const CLASSES: usize = Class::Planned as usize + 1;

/// What decides a cut's class.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The longest cut of each class. None is below the one before.
    pub(super) short: usize,
    pub(super) long: usize,
    pub(super) row: usize,
    /// The first place on the edge.
    pub(super) edge: usize,
}

impl Limits {
    /// The number of the class, with no branch: lengths are often as good as random.
    #[inline]
    fn class(&self, place: usize, len: usize) -> usize {
        let is_edge = (len <= self.short) & (place >= self.edge);
        usize::from(len > self.short)
            + usize::from(len > self.long)
            + 2 * usize::from(len > self.row)
            + Class::Edge as usize * usize::from(is_edge)
    }
}

/// Cuts of a line.
#[derive(Clone, Copy)]
pub(super) struct Cuts<'a> {
    /// Where each starts on the axis, and in what the kernels read.
    pub(super) starts: &'a [usize],
    pub(super) places: &'a [usize],
    pub(super) lens: &'a [u32],
}

impl Cuts<'_> {
    pub(super) fn range(&self, range: Range<usize>) -> Self {
        let (starts, places) = (&self.starts[range.clone()], &self.places[range.clone()]);
        Self { starts, places, lens: &self.lens[range] }
    }
}

/// The cuts of a batch, class by class.
pub(super) struct Sorted {
    starts: [usize; BATCH],
    places: [usize; BATCH],
    lens: [u32; BATCH],
    /// The number that each has in the batch.
    pub(super) order: [u16; BATCH],
    /// Where each class starts, and the last one ends.
    bounds: [usize; CLASSES + 1],
    members: [[u16; BATCH]; CLASSES],
}

impl Sorted {
    pub(super) fn new() -> Self {
        let (starts, places, lens, order) = ([0; BATCH], [0; BATCH], [0; BATCH], [0; BATCH]);
        Self { starts, places, lens, order, bounds: [0; CLASSES + 1], members: [order; CLASSES] }
    }

    /// The places of cuts on the edge then count from where that starts.
    pub(super) fn sort(&mut self, cuts: Cuts<'_>, limits: &Limits) {
        let mut counts = [0; CLASSES];
        for (number, (&place, &len)) in cuts.places.iter().zip(cuts.lens).enumerate() {
            let class = limits.class(place, len as usize);
            self.members[class][counts[class] % BATCH] = number as u16;
            counts[class] += 1;
        }
        for (class, count) in counts.into_iter().enumerate() {
            self.bounds[class + 1] = self.bounds[class] + count;
            self.order[self.bounds[class]..][..count]
                .copy_from_slice(&self.members[class][..count]);
        }
        let sorted = self.starts.iter_mut().zip(&mut self.places).zip(&mut self.lens);
        for (((start, place), len), &number) in sorted.zip(&self.order[..cuts.lens.len()]) {
            let number = usize::from(number);
            (*start, *place, *len) = (cuts.starts[number], cuts.places[number], cuts.lens[number]);
        }
        let edge = self.class(Class::Edge);
        self.places[edge].iter_mut().for_each(|place| *place -= limits.edge);
    }

    /// Where the cuts of `class` are.
    pub(super) fn class(&self, class: Class) -> Range<usize> {
        self.bounds[class as usize]..self.bounds[class as usize + 1]
    }

    /// All but those that need a plan.
    pub(super) fn cuts(&self) -> Cuts<'_> {
        let all = Cuts { starts: &self.starts, places: &self.places, lens: &self.lens };
        all.range(0..self.class(Class::Planned).start)
    }
}
