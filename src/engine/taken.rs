//! The rows of an array that some ids pick, as an operand that is copied only as the loader stages it.
//!
//! Its elements are numbered as those of a row-major array `[outer, ids, inner]` would be, where a *row* is what one
//! position has along the inner axes.

use std::ops::Range;

use super::indexing::{Indexing, divide};
use crate::input::integers::Integers;
use crate::input::piece::Piece;
use crate::input::runs::RUNS_AHEAD;
use crate::input::source::{Decode, Source};
use crate::simd::{Extent, Lane, Supported};

/// The most runs that are copied in one call.
const BATCH: usize = 128;

pub(crate) struct Taken<'a> {
    pub(crate) source: Source<'a>,
    /// The index in its data of the first element.
    pub(crate) first: usize,
    pub(crate) outer: Indexing,
    /// What the ids count along.
    pub(crate) positions: Indexing,
    pub(crate) inner: Indexing,
    /// They are checked. If there are none, each position is taken in turn.
    pub(crate) ids: Option<Integers<'a>>,
    pub(crate) weights: Option<Weights<'a>>,
}

/// A factor for each id, of the elements' own type, which is then `f32` or `f64`.
#[derive(Clone, Copy)]
pub(crate) struct Weights<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) first: usize,
    pub(crate) stride: isize,
}

impl Weights<'_> {
    /// Copies those of some ids to the start of `target`.
    pub(crate) fn read(&self, isa: Supported, numbers: Range<usize>, target: &mut [u8]) {
        let first = self.first.wrapping_add_signed(numbers.start as isize * self.stride);
        self.source.copy(
            isa,
            &Piece::line(first, Extent { len: numbers.len(), stride: self.stride }),
            target,
        );
    }
}

impl Taken<'_> {
    /// How many ids there are.
    pub(crate) fn count(&self) -> usize {
        self.ids.map_or(self.positions.len, |ids| ids.len())
    }

    /// Fills `target` with the ids from number `first` on.
    pub(crate) fn read_ids(&self, first: usize, target: &mut [usize]) {
        match self.ids {
            Some(ids) => ids.read(first, target),
            None => target.iter_mut().zip(first..).for_each(|(id, at)| *id = at),
        }
    }

    /// For element number `element`: where the row of position 0 starts, the number of the id, and the index in the row.
    pub(crate) fn locate(&self, element: usize) -> (usize, usize, usize) {
        let (row, column) = divide(element, self.inner.len);
        let (outer, number) = divide(row, self.count());
        (self.first.wrapping_add_signed(self.outer.offset(outer)), number, column)
    }

    /// Fills `starts` with where the ids from number `first` on lead from `origin`.
    fn find_starts(&self, origin: usize, first: usize, starts: &mut [usize]) {
        self.read_ids(first, starts);
        let (_, Extent { len, stride }) = self.positions.run(0..self.positions.len);
        if len == self.positions.len {
            starts
                .iter_mut()
                .for_each(|it| *it = origin.wrapping_add(it.wrapping_mul(stride as usize)));
        } else {
            starts
                .iter_mut()
                .for_each(|it| *it = origin.wrapping_add_signed(self.positions.offset(*it)));
        }
    }

    /// The longest stretch of `line`, which starts with element number `element`, that is one run in consecutive ids' rows.
    fn stretch(&self, element: usize, line: Extent) -> Stretch {
        let (origin, number, column) = self.locate(element);
        let (width, left) = (self.inner.len, self.count() - number);
        let along = if line.stride == 1 { line.len.min(width - column) } else { 1 };
        let (offset, run) = self.inner.run(column..column + along);
        let rows = match line.stride {
            stride if stride == width as isize => line.len.min(left),
            1 if run.len == width => (line.len / width).min(left),
            _ => 1,
        };
        let run = if run.len == 1 { Extent { len: 1, stride: 1 } } else { run };
        Stretch { origin: origin.wrapping_add_signed(offset), numbers: number..number + rows, run }
    }
}

/// The same run of the rows of some ids. `origin` is where it starts in the row of position 0.
struct Stretch {
    origin: usize,
    numbers: Range<usize>,
    run: Extent,
}

impl Decode for Taken<'_> {
    fn decode(&self, isa: Supported, piece: &Piece, target: &mut [u8]) {
        let (piece, mut copier) =
            (piece.coalesced(), Copier { taken: self, isa, held: None, target });
        for mut element in piece.line_starts() {
            let mut line = piece.axes[3];
            while line.len > 0 {
                let stretch = self.stretch(element, line);
                let size = stretch.numbers.len() * stretch.run.len;
                element = element.wrapping_add_signed((size as isize).wrapping_mul(line.stride));
                line.len -= size;
                copier.add(stretch);
            }
        }
        copier.copy();
    }
}

/// Joins stretches that carry on from each other, and copies them.
struct Copier<'a> {
    taken: &'a Taken<'a>,
    isa: Supported,
    held: Option<Stretch>,
    target: &'a mut [u8],
}

impl Copier<'_> {
    fn add(&mut self, new: Stretch) {
        match &mut self.held {
            Some(held)
                if (held.origin, held.numbers.end, held.run)
                    == (new.origin, new.numbers.start, new.run) =>
            {
                held.numbers.end = new.numbers.end;
            }
            _ => {
                self.copy();
                self.held = Some(new);
            }
        }
    }

    fn copy(&mut self) {
        let Some(Stretch { origin, numbers, run }) = self.held.take() else { return };
        let Self { taken: taken @ Taken { source, .. }, isa, .. } = *self;
        let size = source.element_bytes();
        if numbers.len() == 1 {
            let start = &mut [0];
            taken.find_starts(origin, numbers.start, start);
            let target = self.target.split_off_mut(..run.len * size).expect("it holds the piece");
            source.copy(isa, &Piece::line(start[0], run), target);
            return self.weigh(numbers, target);
        }
        let starts = &mut [0; BATCH + RUNS_AHEAD];
        for first in numbers.clone().step_by(BATCH) {
            let some = first..numbers.end.min(first + BATCH);
            let starts = &mut starts[..(some.len() + RUNS_AHEAD).min(taken.count() - first)];
            taken.find_starts(origin, first, starts);
            let target = self
                .target
                .split_off_mut(..some.len() * run.len * size)
                .expect("it holds the piece");
            source.copy_runs(isa, starts, run, target);
            self.weigh(some, target);
        }
    }

    /// Multiplies the run of each of some ids by its weight, if there are any.
    #[inline]
    fn weigh(&self, numbers: Range<usize>, runs: &mut [u8]) {
        match self.taken.weights {
            Some(weights) if weights.source.element_bytes() == 4 => {
                weigh::<f32>(self.isa, weights, numbers, runs)
            }
            Some(weights) => weigh::<f64>(self.isa, weights, numbers, runs),
            None => {}
        }
    }
}

#[inline(never)]
fn weigh<L: Lane>(isa: Supported, weights: Weights<'_>, numbers: Range<usize>, runs: &mut [u8]) {
    let (factors, runs) =
        (&mut [L::ZERO; BATCH][..numbers.len()], bytemuck::cast_slice_mut::<u8, L>(runs));
    weights.read(isa, numbers, bytemuck::cast_slice_mut(factors));
    match runs.len() / factors.len() {
        1 => runs.iter_mut().zip(factors).for_each(|(x, factor)| *x = x.times(*factor)),
        len => {
            for (run, factor) in runs.chunks_exact_mut(len).zip(factors) {
                run.iter_mut().for_each(|x| *x = x.times(*factor));
            }
        }
    }
}
