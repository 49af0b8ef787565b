//! The order of a call's segments, the methods that they take, and how threads share them.
//!
//! Segments are numbered as a row-major array `[outer, segments, inner]` would be. The *inner* lines are those that lie
//! between one position and the next, so that one segment of them can be read together.

use std::cmp::Reverse;
use std::fmt;
use std::ops::Range;

use arrayvec::ArrayVec;

use super::ranks::Question;
use super::segments::Segments;
use crate::array::{AxisSet, Layout};
use crate::engine::indexing::{Indexing, Placing, divide};
use crate::engine::options::Options;
use crate::engine::output::slots::Slots;
use crate::engine::schedule::Schedule;
use crate::input::source::Lent;
use crate::select::kernel::encode::Encode;
use crate::select::kernel::finish::{Finish, Neighbours};
use crate::select::lines::{Lines, ROW_BYTES, is_repeated};
use crate::select::ordered::Flips;
use crate::simd::{Entry, Extent, Supported, can_allocate};
use crate::{Error, MAX_RANK};

/// A network sorts lines of up to this many bytes faster than quickselect finds a rank in each.
const SORTED_BYTES: usize = 1024;

/// A longer line is not copied, but sifted as it is read.
pub(super) const COPIED_KEYS: usize = 8192;

/// If windows cover each position more often than this many bytes have keys, they share their work.
const OVERLAP_BYTES: usize = 128;

/// Windows that share their work are sorted in stretches of this many times their length.
pub(super) const STRETCH_WINDOWS: usize = 4;

/// Each element takes about as long as reading this many times its size does. Starting a segment counts as some elements.
const SLOWNESS: usize = 4;
const SEGMENT_ELEMENTS: usize = 8;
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
    work: usize,
    reduced: AxisSet,
    /// The axes of the input that are not reduced, from the largest stride down, and how many of them are outer.
    kept: (AxisList, usize),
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
    pub(super) fn longest_stretch(&self) -> usize {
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

pub(crate) struct Job<'a> {
    pub(super) arranged: &'a Arrangement<'a>,
    /// Where the results go. Each segment has one for every quantile.
    pub(super) placing: Placing,
    /// The evenly spaced windows that have their full length, and those of all lines as lines of their own.
    pub(super) full_windows: Option<(Range<usize>, Box<Lines<'a>>)>,
}

/// Some consecutive segments.
pub(super) struct Task {
    pub(super) count: usize,
    /// Whether they are too few to share, and so long that threads should share each one.
    pub(super) is_huge: bool,
}

impl<'a> Job<'a> {
    #[inline(never)]
    pub(super) fn new(arranged: &'a Arrangement<'a>, output: &Layout) -> Self {
        let Arrangement { segments, reduced, kept: (ref kept, outer), options, .. } = *arranged;
        let (mut order, is_whole) = (Indexing::ONE, matches!(segments, Segments::Whole(_)));
        let mut add = |axis: usize| {
            order.add_outer(Extent { len: output.shape()[axis], stride: output.strides()[axis] })
        };
        if arranged.question.quantiles.len() > 1 {
            add(output.shape().len() - 1);
        }
        for (number, &axis) in kept.iter().enumerate().rev() {
            if number + 1 == outer {
                add((0..).find(|&it| reduced.contains(it)).expect("segments have an axis"));
            }
            let dropped = if is_whole && !options.keep_dims { 0..axis } else { 0..0 };
            add(axis - dropped.filter(|&it| reduced.contains(it)).count());
        }
        if outer == 0 && !is_whole {
            add((0..).find(|&it| reduced.contains(it)).expect("segments have an axis"));
        }

        let full_windows = match segments {
            Segments::Windows(spans) if arranged.inner == 1 && !arranged.is_moving => spans.full(),
            _ => None,
        };
        let full_windows = full_windows.map(|(windows, step)| {
            let (first, all) =
                (segments.get(windows.start), Extent { len: windows.len(), stride: step as isize });
            (windows, Box::new(arranged.lines.of_windows(first.start, all, first.len())))
        });
        Self { arranged, placing: Placing { first: output.offset(), order }, full_windows }
    }

    /// The number of the line that a segment is on, and its own number there.
    #[inline]
    pub(super) fn locate(&self, segment: usize) -> (usize, usize) {
        let Arrangement { inner, segments, .. } = self.arranged;
        let (row, column) = divide(segment, *inner);
        let (outer, number) = divide(row, segments.count());
        (outer * inner + column, number)
    }

    /// Cuts all the segments into tasks of about equal work.
    pub(super) fn tasks(&self, schedule: Schedule) -> Vec<Task> {
        let Arrangement { ref lines, segments, inner, work, is_moving, .. } = *self.arranged;
        let (all, bundle) = (lines.count() * segments.count(), lines.bundle());
        let share = work.saturating_mul(lines.count()).div_ceil(schedule.tasks);
        // Only the ends of a line cut windows that are evenly spaced.
        let is_even = is_moving || matches!(segments, Segments::Windows(it) if it.step().is_some());
        let (mut tasks, mut done, mut held, mut load) = (Vec::new(), 0, 0, 0usize);
        while done < all {
            let (len, left) = match is_even {
                true => (work / segments.count(), all - done),
                false => (
                    segments.get(self.locate(done).1).len() + SEGMENT_ELEMENTS,
                    inner - done % inner,
                ),
            };
            let is_huge = !is_moving && len > COPIED_KEYS && len.saturating_mul(bundle) > share;
            let count = if is_huge {
                left
            } else {
                (share - load).div_ceil(len).next_multiple_of(bundle).min(left)
            };
            if is_huge && held > 0 {
                tasks.push(Task { count: std::mem::take(&mut held), is_huge: false });
            }
            (done, held, load) =
                (done + count, held + count, load.saturating_add(len.saturating_mul(count)));
            if is_huge || load >= share || done == all {
                tasks.push(Task { count: held, is_huge });
                (held, load) = (0, 0);
            }
        }
        tasks
    }

    pub(super) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Arrangement { ref lines, segments, longest, is_moving, kernels, options, .. } =
            *self.arranged;
        let ((sorted, width), count) = (kernels.panel_limits(), lines.count() * segments.count());
        let method = match longest {
            _ if is_moving => "a moving set of ranks",
            len if len > COPIED_KEYS => "a sample, and a sieve",
            len if len <= sorted && count >= width => "a sorting network",
            _ => "quickselect",
        };
        writeln!(f, "\n  loop:    {count} selections among up to {longest} elements, by {method}")?;
        self.arranged.schedule().describe(
            options.isa,
            format_args!("sharing the selections, and any huge one"),
            f,
        )
    }
}
