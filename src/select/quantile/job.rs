//! Where the results of a call's segments go, and how threads share them.

use std::fmt;
use std::ops::Range;

use super::arrangement::{Arrangement, COPIED_KEYS, SEGMENT_ELEMENTS};
use super::segments::Segments;
use crate::array::Layout;
use crate::engine::indexing::{Indexing, Placing, divide};
use crate::engine::schedule::Schedule;
use crate::select::lines::Lines;
use crate::simd::Extent;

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
