//! A batch of cuts, sorted by the kernel that takes each.

use std::hint::select_unpredictable;
use std::ops::Range;

/// The most slices in a batch.
pub(in crate::exec) const BATCH: usize = 512;

/// How a cut is folded. Long ones come first, since they read the line as a stream.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// By the kernel for long cuts.
    Long,
    /// By a call of its own, of the kernel for rows.
    Row,
    /// By the kernel for short cuts.
    Short,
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

/// The bits that each class has in a word of counters, which stays in a register.
const COUNTER_BITS: u8 = 12;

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

/// Arrays that are a multiple of 4 KiB apart slow each other down.
const ROOM: usize = BATCH + 40;

/// The cuts of a batch, class by class.
pub(super) struct Sorted {
    starts: [usize; ROOM],
    places: [usize; ROOM],
    lens: [u32; ROOM],
    /// The number that each has in the batch.
    pub(super) order: [u16; BATCH],
    /// Where each class starts, and the last one ends.
    bounds: [usize; CLASSES + 1],
}

impl Sorted {
    pub(super) fn new() -> Self {
        let (starts, places, lens, order) = ([0; ROOM], [0; ROOM], [0; ROOM], [0; BATCH]);
        Self { starts, places, lens, order, bounds: [0; CLASSES + 1] }
    }

    /// The places of cuts on the edge then count from where that starts.
    pub(super) fn sort(&mut self, cuts: Cuts<'_>, limits: &Limits, reaches_edge: bool) {
        // Lengths are often as good as random, so nothing here branches on one.
        let [short, long, row] = [limits.short, limits.long, limits.row].map(|len| len as i32);
        let classes = &mut [0; BATCH][..cuts.lens.len()];
        for (class, &len) in classes.iter_mut().zip(cuts.lens) {
            let above = |limit, class: Class, otherwise| {
                select_unpredictable(len as i32 > limit, class as u8, otherwise)
            };
            *class = above(
                row,
                Class::Planned,
                above(long, Class::Row, above(short, Class::Long, Class::Short as u8)),
            );
        }
        if reaches_edge {
            for (class, &place) in classes.iter_mut().zip(cuts.places) {
                *class += u8::from((*class == Class::Short as u8) & (place >= limits.edge));
            }
        }

        let mut counters = 0u64;
        for class in 0..CLASSES as u8 {
            let count = classes
                .chunks(u8::MAX.into())
                .map(|part| usize::from(part.iter().map(|&it| u8::from(it == class)).sum::<u8>()))
                .sum::<usize>();
            let start = self.bounds[usize::from(class)];
            self.bounds[usize::from(class) + 1] = start + count;
            counters |= (start as u64) << (class * COUNTER_BITS);
        }
        let each = cuts.starts.iter().zip(cuts.places).zip(cuts.lens).zip(&*classes);
        for (number, (((&start, &place), &len), &class)) in each.enumerate() {
            let at = (counters >> (class * COUNTER_BITS)) as usize % BATCH;
            (self.starts[at], self.places[at], self.lens[at], self.order[at]) =
                (start, place, len, number as u16);
            counters += 1 << (class * COUNTER_BITS);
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
