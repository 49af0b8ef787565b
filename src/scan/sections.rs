//! Cuts a call's windows into *sections*, each of which has one method. With a step of 1, the windows that an end of
//! the axis cuts short are a scan.

use std::fmt;
use std::ops::Range;

use arrayvec::ArrayVec;

use super::windows::{Direction, Spacing, Spans};
use crate::engine::kernel::order::{DIRECT_WINDOW, longest_run};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Each window is one row longer than the last, from the start of the axis or from its end.
    Prefixes,
    Suffixes,
    /// They have one length, and are so many rows apart.
    Even(usize),
    Listed,
}

/// Its windows are folded in *turns*, which count from its last window for suffixes, and else from its first.
#[derive(Clone)]
pub(super) struct Section {
    pub(super) windows: Range<usize>,
    pub(super) method: Method,
    /// The most elements that a window may have.
    pub(super) longest: usize,
}

impl Section {
    /// In the order of their windows.
    pub(super) fn all(spans: &Spans<'_>) -> ArrayVec<Self, 3> {
        use Method::{Even, Listed, Prefixes, Suffixes};

        let Spans { axis, count, longest, .. } = *spans;
        let (cuts, methods) = match spans.spacing {
            Spacing::Listed(_) => ([0, 0], [Listed; 3]),
            Spacing::Scan(Direction { is_reversed: false, is_exclusive }) => {
                ([0, is_exclusive.into()], [Listed, Listed, Prefixes])
            }
            Spacing::Scan(Direction { is_exclusive, .. }) => {
                ([0, count - usize::from(is_exclusive)], [Listed, Suffixes, Listed])
            }
            Spacing::Even { step, behind, ahead } => {
                let starts_inside = behind.div_ceil(step).min(count);
                let ends_outside =
                    axis.checked_sub(ahead).map_or(0, |last| last / step + 1).min(count);
                let middle = if starts_inside < ends_outside { Even(step) } else { Listed };
                let methods =
                    if step == 1 { [Prefixes, middle, Suffixes] } else { [Listed, middle, Listed] };
                ([starts_inside.min(ends_outside), starts_inside.max(ends_outside)], methods)
            }
        };
        let section = |(windows, method): (Range<usize>, _)| {
            // Within a section, even windows only grow or only shrink.
            let longest = match spans.spacing {
                Spacing::Listed(_) => longest,
                _ => spans.get(windows.start).len().max(spans.get(windows.end - 1).len()),
            };
            Self { windows, method, longest }
        };
        let ranges = [0..cuts[0], cuts[0]..cuts[1], cuts[1]..count];
        ranges
            .into_iter()
            .zip(methods)
            .filter(|(windows, _)| !windows.is_empty())
            .map(section)
            .collect()
    }

    pub(super) fn is_scan(&self) -> bool {
        matches!(self.method, Method::Prefixes | Method::Suffixes)
    }

    /// For a scan, the rows before the one that its first turn ends with.
    pub(super) fn lead(&self) -> usize {
        self.longest - self.windows.len()
    }

    /// The windows of some turns.
    pub(super) fn windows_of(&self, turns: Range<usize>) -> Range<usize> {
        let Range { start, end } = self.windows;
        if self.method == Method::Suffixes {
            end - turns.end..end - turns.start
        } else {
            start + turns.start..start + turns.end
        }
    }

    /// Whether the windows are folded from a list of their ends. Even ones are, if they have a step and are too long
    /// or overlap too much to be folded one by one.
    pub(super) fn is_listed(&self, is_shifted: bool) -> bool {
        match self.method {
            Method::Even(step @ 2..) => {
                self.longest > longest_run(is_shifted).min(step.saturating_mul(DIRECT_WINDOW))
            }
            method => method == Method::Listed,
        }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { windows, longest, .. } = self;
        match self.method {
            Method::Prefixes => write!(f, "results {windows:?} are a scan"),
            Method::Suffixes => write!(f, "results {windows:?} are a reversed scan"),
            Method::Even(step) => {
                write!(f, "results {windows:?} are windows of {longest}, {step} apart")
            }
            Method::Listed => write!(f, "results {windows:?} are windows of up to {longest}"),
        }
    }
}
