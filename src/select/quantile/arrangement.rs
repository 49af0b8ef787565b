//! The order of a call's segments, and the methods that they take.
//!
//! Segments are numbered as a row-major array `[outer, segments, inner]` would be. The *inner* lines are those that lie
//! between one position and the next, so that one segment of them can be read together.

use std::cmp::Reverse;

use arrayvec::ArrayVec;

use super::ranks::Question;
use super::segments::Segments;
use crate::array::AxisSet;
use crate::engine::options::Options;
use crate::engine::output::slots::Slots;
use crate::engine::schedule::Schedule;
use crate::input::source::Lent;
use crate::select::kernel::encode::Encode;
use crate::select::kernel::finish::{Finish, Neighbours};
use crate::select::lines::{Lines, ROW_BYTES, is_repeated};
use crate::select::ordered::Flips;
use crate::simd::{Entry, Supported, can_allocate};
use crate::{Error, MAX_RANK};

/// A network sorts lines of up to this many bytes faster than quickselect finds a rank in each.
const SORTED_BYTES: usize = 1024;

/// A longer line is not copied, but sifted as it is read.
pub(super) const COPIED_KEYS: usize = 8192;

/// If windows cover each position more often than this many bytes have keys, they share their work.
const OVERLAP_BYTES: usize = 128;

/// Windows that share their work are sorted in stretches of this many times their length.
pub(super) const STRETCH_WINDOWS: usize = 4;

/// Each element takes about as long as reading this many times its size does. Starting a segment counts as some elements,
/// and so does each position and window of those that share their work.
const SLOWNESS: usize = 4;
pub(super) const SEGMENT_ELEMENTS: usize = 8;
const MOVING_ELEMENTS: usize = 32;

/// The kernels that depend on the types of the elements and the results.
pub(crate) struct TypedKernels {
    pub(super) encode: Entry<Encode>,
    pub(super) finish: Entry<Finish>,
    pub(super) key_bytes: usize,
    pub(super) has_nan: bool,
    pub(super) flips: Flips,
}

impl TypedKernels {
    /// Fills one slot with the result for no elements.
    pub(super) fn write_nan(&self, isa: Supported, slot: &mut Slots) {
        let key = &bytemuck::bytes_of(&0i64)[..self.key_bytes];
        self.finish.call(isa, &Neighbours { keys: [key; 2], fractions: &[f64::NAN] }, slot);
    }

    /// The longest line that a network sorts, and the fewest lines in a panel.
    pub(super) fn panel_limits(&self) -> (usize, usize) {
        (SORTED_BYTES / self.key_bytes, ROW_BYTES / self.key_bytes)
    }
}

type AxisList = ArrayVec<usize, MAX_RANK>;

/// All that follows from the arguments, before the output is known.
pub(super) struct Arrangement<'a> {
    pub(super) kernels: &'a TypedKernels,
    pub(super) question: Question<'a>,
    pub(super) options: Options,
    pub(super) lines: Lines<'a>,
    pub(super) segments: Segments<'a>,
    pub(super) inner: usize,
    pub(super) longest: usize,
    /// Whether the segments are windows that share their work.
    pub(super) is_moving: bool,
    /// The work for each line, in elements.
    pub(super) work: usize,
    pub(super) reduced: AxisSet,
    /// The axes of the input that are not reduced, from the largest stride down, and how many of them are outer.
    pub(super) kept: (AxisList, usize),
}

impl<'a> Arrangement<'a> {
    /// The operands are not empty. A `Whole` segment gets its length here.
    #[inline(never)]
    pub(super) fn new(
        (operands, reduced): (&[Lent<'a>], AxisSet),
        mut segments: Segments<'a>,
        (kernels, mut question, options): (&'a TypedKernels, Question<'a>, Options),
    ) -> Self {
        let lead = &operands[0].dims.layout();
        // An axis that repeats belongs outermost.
        let distance = |axis: usize| lead.strides()[axis].unsigned_abs().wrapping_sub(1);
        let mut axes = AxisList::from_iter(0..lead.shape().len());
        axes.sort_unstable_by_key(|&axis| (Reverse(distance(axis)), axis));
        let (mut along, kept): (AxisList, AxisList) =
            axes.into_iter().partition(|&it| reduced.contains(it));
        if let Segments::Whole(len) = &mut segments {
            along.retain(|&mut axis| {
                let repeats = is_repeated(operands, axis);
                question.repeats *= if repeats { lead.shape()[axis] } else { 1 };
                !repeats
            });
            *len = along.iter().map(|&axis| lead.shape()[axis]).product();
        }

        let ((longest, total), count) = (segments.sizes(), segments.count());
        let (covered, is_moving) = match segments {
            Segments::Windows(_) => {
                let covered = segments.get(count - 1).end.saturating_sub(segments.get(0).start);
                (covered, total > covered as u128 * (OVERLAP_BYTES / kernels.key_bytes) as u128)
            }
            _ => (0, false),
        };
        let total = usize::try_from(total).unwrap_or(usize::MAX);
        let lines_from =
            |first: usize| kept[first..].iter().map(|&it| lead.shape()[it]).product::<usize>();
        let mut outer = match segments {
            Segments::Whole(_) => 0,
            _ => kept.partition_point(|&it| distance(it) >= distance(along[0])),
        };
        // Where the inner lines are too few for a panel, the segments of each line make one.
        let (sorted, width) = kernels.panel_limits();
        if is_moving || count > 1 && lines_from(outer) < width && total / count <= sorted {
            outer = kept.len();
        }
        let work = match is_moving {
            true => covered.saturating_add(count).saturating_mul(MOVING_ELEMENTS),
            false => total.saturating_add(count.saturating_mul(SEGMENT_ELEMENTS)),
        };
        let (lines, inner) =
            (Lines::new(operands, [&kept, &along], options.isa), lines_from(outer));
        let kept = (kept, outer);
        Self {
            kernels,
            question,
            options,
            lines,
            segments,
            inner,
            longest,
            is_moving,
            work,
            reduced,
            kept,
        }
    }

    /// For work that is counted in elements.
    pub(super) fn schedule_for(&self, elements: usize) -> Schedule {
        Schedule::new(
            elements.saturating_mul(self.kernels.key_bytes * SLOWNESS),
            self.options.serial,
        )
    }

    pub(super) fn schedule(&self) -> Schedule {
        self.schedule_for(self.work.saturating_mul(self.lines.count()))
    }

    /// The most positions in a stretch of windows that share their work.
    fn longest_stretch(&self) -> usize {
        let end = self.segments.get(self.segments.count() - 1).end;
        self.longest.saturating_mul(STRETCH_WINDOWS).min(end)
    }

    /// Long windows take several times the memory of their elements.
    pub(super) fn check_memory(&self) -> Result<(), Error> {
        if self.is_moving && self.longest > COPIED_KEYS {
            // Each has a key, a number to sort by, a rank, and a little more.
            let element_bytes = self.kernels.key_bytes + 19;
            let shape = [self.schedule().threads, self.longest_stretch()];
            if !can_allocate(shape.into_iter().fold(element_bytes, usize::saturating_mul)) {
                return Err(Error::Allocation { shape: shape.into(), element_bytes });
            }
        }
        Ok(())
    }
}
