//! The scans and windows that ops are tested with. Each knows its ranges from their definition.

use std::ops::Range;

use lanefold::Windows;

use crate::harness::effort;
use crate::masks::mix;
use crate::pairs::Results;
use crate::parts::{Member, Parting, Parts};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Scan {
        reverse: bool,
        exclusive: bool,
    },
    Full(usize),
    Trailing(usize),
    Centered(usize),
    /// Uneven ranges of up to about this many elements.
    Ranges(usize),
}

pub const SCAN: Kind = Kind::Scan { reverse: false, exclusive: false };
pub const REVERSED: Kind = Kind::Scan { reverse: true, exclusive: false };

/// Along the one axis that a layout reduces, which has `len` elements.
#[derive(Clone, Copy, Debug)]
pub struct Moving {
    pub kind: Kind,
    pub len: usize,
    pub step: usize,
    pub min_count: usize,
    /// About how many elements of each line the oracle adds up. It would take the square of the length for all results.
    pub judged: usize,
}

impl Moving {
    pub fn new(kind: Kind, len: usize) -> Self {
        Self { kind, len, step: 1, min_count: 0, judged: effort(30_000, 1000) }
    }

    /// Its lengths are mostly near those at which the method changes.
    pub fn random(len: usize, elements: usize, seed: u64) -> Self {
        let pick = |choice: usize, limit: usize| mix(choice ^ seed as usize >> 1) % limit;
        let window = [1, 7, 16, 32, 48, 120, 290, 1100, len / 2, len][pick(0, 10)] + 1 + pick(1, 3);
        let kind = match pick(2, 7) {
            0 | 1 => Kind::Scan { reverse: pick(3, 2) == 0, exclusive: pick(4, 2) == 0 },
            2 => Kind::Full(window),
            3 | 4 => Kind::Trailing(window),
            5 => Kind::Centered(window),
            _ => Kind::Ranges(window),
        };
        let mut moving = Self { judged: 3 * elements, ..Self::new(kind, len) };
        if !matches!(kind, Kind::Scan { .. }) {
            moving.min_count = [0, 0, 2, window / 2, window][pick(5, 5)];
        }
        if !matches!(kind, Kind::Scan { .. } | Kind::Ranges(_)) {
            moving.step = [1, 1, 1, 2, 13, window, 3 * window][pick(6, 7)];
        }
        moving
    }

    /// They have gaps, repeats and jumps. Some are empty or backwards, and the last pass the end.
    fn ranges(&self, longest: usize) -> Vec<[usize; 2]> {
        let (mut start, mut end) = (0, 0);
        let next = |at: usize| {
            start += [0, 1, 1, 2][mix(at) % 4]
                + if mix(at + 1).is_multiple_of(97) { longest } else { 0 };
            end = (start + mix(at + 2) % (longest + 3)).saturating_sub(2).max(end);
            [start, end]
        };
        (0..self.len + 2).map(next).collect()
    }

    pub fn spans(&self) -> Vec<Range<usize>> {
        let n = self.len;
        let each = |count: usize, span: &dyn Fn(usize) -> Range<usize>| {
            (0..count).step_by(self.step).map(span).collect()
        };
        match self.kind {
            Kind::Scan { reverse: false, exclusive } => {
                each(n, &|at| 0..at + 1 - usize::from(exclusive))
            }
            Kind::Scan { exclusive, .. } => each(n, &|at| at + usize::from(exclusive)..n),
            Kind::Full(len) => each((n + 1).saturating_sub(len), &|at| at..at + len),
            Kind::Trailing(len) => each(n, &|at| (at + 1).saturating_sub(len)..at + 1),
            Kind::Centered(len) => {
                each(n, &|at| at.saturating_sub(len / 2)..n.min(at + len - len / 2))
            }
            Kind::Ranges(len) => {
                self.ranges(len).into_iter().map(|[start, end]| start..end.min(n)).collect()
            }
        }
    }
}

impl Parts for Moving {
    fn count(&self) -> usize {
        self.spans().len()
    }

    fn members(&self, _: usize) -> Vec<Option<Vec<Member>>> {
        let spans = self.spans();
        let one_in = spans.iter().map(|it| it.len() + 8).sum::<usize>() / self.judged + 1;
        let is_judged =
            |at: usize| at == 0 || at + 1 == spans.len() || mix(at).is_multiple_of(one_in);
        let members = |span: &Range<usize>| {
            span.clone().map(|at| Member { position: at, index: at }).collect()
        };
        spans.iter().enumerate().map(|(at, span)| is_judged(at).then(|| members(span))).collect()
    }

    fn min_count(&self) -> usize {
        self.min_count
    }

    fn lend(&self, then: &dyn Fn(Parting<'_>) -> Results) -> Results {
        let ranges;
        let windows = match self.kind {
            Kind::Scan { reverse, exclusive } => return then(Parting::Scan { reverse, exclusive }),
            Kind::Full(len) => Windows::full(len),
            Kind::Trailing(len) => Windows::trailing(len),
            Kind::Centered(len) => Windows::centered(len),
            Kind::Ranges(len) => {
                ranges = self.ranges(len);
                Windows::ranges(&ranges)
            }
        };
        then(Parting::Windows(windows.step(self.step), self.min_count))
    }
}
