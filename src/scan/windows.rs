//! The windows that an axis is seen through.

use std::ops::Range;

use crate::{Error, IndexType, Slices};

/// The windows of an axis that [`reduce_windows`](crate::reduce_windows) reduces.
///
/// A length or a step of 0 is an error, which the call reports.
///
/// ```
/// use lanefold::{Windows, op, reduce_windows};
///
/// let sums = |windows| reduce_windows(op::Sum, &[1i32, 2, 3, 4], 0, windows).run();
/// assert_eq!(sums(Windows::full(3))?.as_slice(), [6, 9]);
/// assert_eq!(sums(Windows::trailing(3))?.as_slice(), [1, 3, 6, 9]);
/// assert_eq!(sums(Windows::centered(3))?.as_slice(), [3, 6, 9, 7]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Windows<'a> {
    kind: Kind<'a>,
    step: usize,
}

#[derive(Clone, Copy, Debug)]
enum Kind<'a> {
    Full(usize),
    Trailing(usize),
    Centered(usize),
    Ranges(Slices<'a>),
}

impl<'a> Windows<'a> {
    /// Window `i` is `i..i + len`. An axis of `n` has `n − len + 1` of them, or none if it is shorter than `len`.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_windows(op::Max, &[1i32, 3, 2, 0], 0, Windows::full(2)).run()?.as_slice(), [3, 3, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn full(len: usize) -> Self {
        Self { kind: Kind::Full(len), step: 1 }
    }

    /// Window `i` ends with element `i`, and has up to `len` elements. There is one for each element.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_windows(op::Max, &[1i32, 3, 2, 0], 0, Windows::trailing(2)).run()?.as_slice(), [1, 3, 3, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn trailing(len: usize) -> Self {
        Self { kind: Kind::Trailing(len), step: 1 }
    }

    /// Window `i` has `len` elements from `i − len / 2` on, less any that are outside the axis. There is one for each element.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_windows(op::Max, &[1i32, 3, 2, 0], 0, Windows::centered(3)).run()?.as_slice(), [3, 3, 3, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn centered(len: usize) -> Self {
        Self { kind: Kind::Centered(len), step: 1 }
    }

    /// Half-open ranges `[start, end]`, such as spans of time over uneven timestamps. It is an error if a start or an end
    /// is below the one before. Otherwise they are read as [`Slices::ranges`] are.
    ///
    /// ```
    /// # use lanefold::*;
    /// let windows = Windows::ranges(&[[0, 1], [0, 3], [2, 3], [3, 3]]);
    /// assert_eq!(reduce_windows(op::Sum, &[1i32, 2, 4], 0, windows).run()?.as_slice(), [1, 7, 4, 0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn ranges<I: IndexType>(ranges: &'a [[I; 2]]) -> Self {
        Self { kind: Kind::Ranges(Slices::ranges(ranges)), step: 1 }
    }

    /// Keeps every `step`-th window, from the first on. It is an error for [`ranges`](Self::ranges).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_windows(op::Sum, &[1i32, 2, 3, 4, 5], 0, Windows::full(3).step(2)).run()?.as_slice(), [6, 12]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn step(self, step: usize) -> Self {
        Self { step: self.step.saturating_mul(step), ..self }
    }

    /// Checks the windows, and lays them on an axis of `axis` elements.
    pub(crate) fn on_axis(self, axis: usize) -> Result<Spans<'a>, Error> {
        let (len, behind, places) = match self.kind {
            Kind::Full(len) => (len, 0, (axis + 1).saturating_sub(len)),
            Kind::Trailing(len) => (len, len.saturating_sub(1), axis),
            Kind::Centered(len) => (len, len / 2, axis),
            Kind::Ranges(ranges) if self.step == 1 => return Spans::listed(ranges, axis),
            Kind::Ranges(_) => {
                return Err(Error::UnsupportedStep { call: "Windows::ranges", step: "step" });
            }
        };
        if len == 0 || self.step == 0 {
            return Err(Error::ZeroWindow { what: if len == 0 { "length" } else { "step" } });
        }
        let (step, ahead) = (self.step.min(axis.max(1)), (len - behind).min(axis + 1));
        let spacing = Spacing::Even { step, behind, ahead };
        Ok(Spans { axis, count: places.div_ceil(step), longest: len.min(axis), spacing })
    }
}

/// Which way a scan runs, and whether a result leaves out its own element.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Direction {
    pub(crate) is_reversed: bool,
    pub(crate) is_exclusive: bool,
}

/// Checked windows on an axis.
#[derive(Clone, Copy)]
pub(crate) struct Spans<'a> {
    /// The length of the axis, the number of windows, and the most elements that one may have.
    pub(super) axis: usize,
    pub(crate) count: usize,
    pub(crate) longest: usize,
    pub(super) spacing: Spacing<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Spacing<'a> {
    /// Window `i` reaches so far to each side of `i × step`, within the axis.
    Even {
        step: usize,
        behind: usize,
        ahead: usize,
    },
    Scan(Direction),
    Listed(Slices<'a>),
}

impl<'a> Spans<'a> {
    pub(super) fn of_scan(direction: Direction, axis: usize) -> Self {
        Self { axis, count: axis, longest: axis, spacing: Spacing::Scan(direction) }
    }

    fn listed(ranges: Slices<'a>, axis: usize) -> Result<Self, Error> {
        let (ranges, mut before, mut longest, mut fault) = (ranges.checked()?, [0; 2], 0, None);
        ranges.each_pair(0..ranges.count(), |number, ends| {
            if ends[0] < before[0] || ends[1] < before[1] {
                fault.get_or_insert((number, ends, before));
            }
            (before, longest) =
                (ends, longest.max(ends[1].min(axis as u64).saturating_sub(ends[0])));
        });
        if let Some((number, ends, before)) = fault {
            let side = usize::from(ends[0] >= before[0]);
            return Err(Error::WindowOrder {
                side: ["start", "end"][side],
                number,
                index: ends[side],
                before: before[side],
            });
        }
        Ok(Self {
            axis,
            count: ranges.count(),
            longest: longest as usize,
            spacing: Spacing::Listed(ranges),
        })
    }

    /// From one window to the next, if they are evenly spaced.
    pub(crate) fn step(&self) -> Option<usize> {
        if let Spacing::Even { step, .. } = self.spacing { Some(step) } else { None }
    }

    /// Any evenly spaced windows that neither end of the axis cuts, and their step.
    pub(crate) fn full(&self) -> Option<(Range<usize>, usize)> {
        let Spacing::Even { step, behind, ahead } = self.spacing else { return None };
        let full = behind.div_ceil(step)..self.count.min(self.axis.checked_sub(ahead)? / step + 1);
        (!full.is_empty()).then_some((full, step))
    }

    /// Calls `visit` with the elements of each of some windows, which it numbers from 0.
    #[inline]
    pub(super) fn each(&self, windows: Range<usize>, mut visit: impl FnMut(usize, Range<usize>)) {
        let Spacing::Listed(ranges) = self.spacing else {
            return windows.enumerate().for_each(|(at, window)| visit(at, self.get(window)));
        };
        ranges.each_pair(windows, |at, ends| {
            let [start, end] = ends.map(|it| it.min(self.axis as u64) as usize);
            visit(at, start..end.max(start));
        });
    }

    /// The elements of window `number`.
    #[inline]
    pub(crate) fn get(&self, number: usize) -> Range<usize> {
        match self.spacing {
            Spacing::Even { step, behind, ahead } => {
                (number * step).saturating_sub(behind)..self.axis.min(number * step + ahead)
            }
            Spacing::Scan(Direction { is_reversed: true, is_exclusive }) => {
                number + usize::from(is_exclusive)..self.axis
            }
            Spacing::Scan(Direction { is_exclusive, .. }) => 0..number + usize::from(!is_exclusive),
            Spacing::Listed(ranges) => ranges.range(number, self.axis),
        }
    }
}
