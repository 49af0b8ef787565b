//! A batch of segments, sorted by the kernel that takes each.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::simd::{Entry, Kernel, Shuffles, Signature, Supported};

/// The most slices in a batch.
pub(crate) const BATCH: usize = 512;

/// How a segment is folded. Long ones come first, since they read the line as a stream.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    /// By the kernel for long segments.
    Long,
    /// By a call of its own, of the kernel for rows.
    Row,
    /// By the kernel for short segments.
    Short,
    /// It is short, but so near the end of the line that the kernel must read a padded copy.
    Edge,
    /// By a plan of its own.
    Planned,
}

const CLASSES: usize = Class::Planned as usize + 1;

/// How segments are sorted.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The longest segment of each class. None is below the one before.
    pub(crate) short: usize,
    pub(crate) long: usize,
    pub(crate) row: usize,
    /// The first place on the edge.
    pub(crate) edge: usize,
    /// Whether the op has positions. Any other does not mind where a segment starts on the axis.
    pub(crate) needs_starts: bool,
}

/// The bits that each class has in a word of counters, which stays in a register.
const COUNTER_BITS: usize = 12;

/// Segments of a line.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a> {
    /// Where each starts on the axis, and in what the kernels read.
    pub(crate) starts: &'a [usize],
    pub(crate) places: &'a [usize],
    pub(crate) lens: &'a [u32],
}

impl Segments<'_> {
    pub(crate) fn range(&self, range: Range<usize>) -> Self {
        let (starts, places) = (&self.starts[range.clone()], &self.places[range.clone()]);
        Self { starts, places, lens: &self.lens[range] }
    }
}

/// Room for where each segment of a batch starts on the axis, and for its length.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Found {
    pub(crate) starts: [usize; BATCH],
    pub(crate) lens: [u32; BATCH],
}

/// The segments of a batch, class by class.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sorted {
    starts: [usize; BATCH],
    places: [usize; BATCH],
    lens: [u32; BATCH],
    /// The number that each has in the batch.
    pub(crate) order: [u16; BATCH],
    /// Where each class starts, and the last one ends.
    bounds: [usize; CLASSES + 1],
}

impl Sorted {
    /// The places of segments on the edge then count from where that starts.
    pub(crate) fn sort(
        &mut self,
        isa: Supported,
        segments: Segments<'_>,
        limits: &Limits,
        reaches_edge: bool,
    ) {
        const { Entry::new::<Self>() }.call(isa, (segments, limits, reaches_edge), self);
    }

    #[inline(always)]
    fn sort_inline(&mut self, segments: Segments<'_>, limits: &Limits, reaches_edge: bool) {
        // Lengths are often as good as random, so nothing here branches on one.
        let [short, long, row] = [limits.short, limits.long, limits.row].map(|len| len as i32);
        let (count, mut classes) = (segments.lens.len(), [Class::Planned as u8; BATCH]);
        for (class, &len) in classes.iter_mut().zip(segments.lens) {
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
            for (class, &place) in classes.iter_mut().zip(segments.places) {
                *class += u8::from((*class == Class::Short as u8) & (place >= limits.edge));
            }
        }

        let mut counters = 0u64;
        for class in 0..CLASSES - 1 {
            let members =
                |some: &[u8; 128]| some.iter().map(|&it| u8::from(it == class as u8)).sum::<u8>();
            let parts = classes.as_chunks().0[..count.div_ceil(128)].iter().map(members);
            self.bounds[class + 1] = self.bounds[class] + parts.map(usize::from).sum::<usize>();
            counters |= (self.bounds[class + 1] as u64) << ((class + 1) * COUNTER_BITS);
        }
        self.bounds[CLASSES] = count;
        // Some CPUs hold a load back until the address of each earlier store is known. So eight classes are
        // loaded at once, and only the numbers are scattered. Those past the segments go after them.
        for (word, eight) in classes.as_chunks().0[..count.div_ceil(8)].iter().enumerate() {
            let shifts = u64::from_le_bytes(*eight) * COUNTER_BITS as u64;
            for byte in 0..8 {
                let shift = (shifts >> (8 * byte)) % 64;
                self.order[(counters >> shift) as usize % BATCH] = (8 * word + byte) as u16;
                counters += 1 << shift;
            }
        }
        let (order, Segments { starts, places, lens }) =
            (&self.order[..count], segments.range(0..count));
        for ((place, len), &number) in self.places.iter_mut().zip(&mut self.lens).zip(order) {
            (*place, *len) = (places[usize::from(number)], lens[usize::from(number)]);
        }
        if limits.needs_starts {
            for (start, &number) in self.starts.iter_mut().zip(order) {
                *start = starts[usize::from(number)];
            }
        }
        let edge = self.class(Class::Edge);
        self.places[edge].iter_mut().for_each(|place| *place -= limits.edge);
    }

    /// Where the segments of `class` are.
    pub(crate) fn class(&self, class: Class) -> Range<usize> {
        self.bounds[class as usize]..self.bounds[class as usize + 1]
    }

    /// All but those that need a plan.
    pub(crate) fn segments(&self) -> Segments<'_> {
        let all = Segments { starts: &self.starts, places: &self.places, lens: &self.lens };
        all.range(0..self.class(Class::Planned).start)
    }
}

impl Signature for Sorted {
    type Input<'a> = (Segments<'a>, &'a Limits, bool);
    type Output<'a> = &'a mut Self;
    type Result = ();
}

/// The compiler vectorises its plain loops for each instruction set.
impl Kernel<Self> for Sorted {
    #[inline(always)]
    fn run<S: Shuffles>(
        (segments, limits, reaches_edge): (Segments<'_>, &Limits, bool),
        sorted: &mut Self,
    ) {
        sorted.sort_inline(segments, limits, reaches_edge);
    }
}
