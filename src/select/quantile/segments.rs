//! How a call cuts its lines into the segments that have results.

use std::ops::Range;

use crate::input::integers::Integers;
use crate::scan::windows::{Spans, Windows};
use crate::{Groups, Slices};

/// The arguments of a family of calls, before they are checked.
#[derive(Clone, Copy)]
pub(crate) enum Cut<'a> {
    /// Each line is one segment, along the call's axes.
    Axes,
    /// The same, with a last axis in the results for the quantiles.
    AxesAndQuantiles,
    Slices {
        axis: isize,
        slices: Slices<'a>,
        ids: Option<Integers<'a>>,
    },
    Groups {
        axis: isize,
        groups: Groups<'a>,
    },
    Windows {
        axis: isize,
        windows: Windows<'a>,
        min_count: usize,
    },
}

/// Checked segments of a line.
#[derive(Clone, Copy)]
pub(super) enum Segments<'a> {
    /// All of a line of this length.
    Whole(usize),
    Slices(Slices<'a>, usize),
    Windows(Spans<'a>),
    /// Those of an axis of stride 0. Each that has at least so many elements is as one of them, and any other is empty.
    Repeated(&'a Self, usize),
}

impl Segments<'_> {
    pub(super) fn count(&self) -> usize {
        match self {
            Self::Whole(_) => 1,
            Self::Slices(slices, _) => slices.count(),
            Self::Windows(spans) => spans.count,
            Self::Repeated(segments, _) => segments.count(),
        }
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> Range<usize> {
        match *self {
            Self::Whole(len) => 0..len,
            Self::Slices(slices, len) => slices.range(number, len),
            Self::Windows(spans) => spans.get(number),
            Self::Repeated(segments, least) => 0..usize::from(segments.get(number).len() >= least),
        }
    }

    /// The length of the longest, and about how many elements they have in all.
    pub(super) fn sizes(&self) -> (usize, u128) {
        match self {
            Self::Windows(spans) if spans.step().is_some() => {
                (spans.longest, spans.longest as u128 * spans.count as u128)
            }
            Self::Repeated(..) => (1, self.count() as u128),
            _ => (0..self.count())
                .map(|number| self.get(number).len())
                .fold((0, 0), |(longest, total), len| (len.max(longest), total + len as u128)),
        }
    }
}
