//! Numbers the elements of some axes.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::output::store::Places;
use crate::MAX_RANK;
use crate::array::Dims;
use crate::input::piece::Piece;
use crate::simd::Extent;

/// The elements of some axes, numbered in row-major order.
#[derive(Clone)]
pub(crate) struct Indexing {
    /// From the innermost out, with those that adjoin as one.
    axes: ArrayVec<Extent, MAX_RANK>,
    pub(crate) len: usize,
}

impl Indexing {
    /// One element, with no axes.
    pub(crate) const ONE: Self = Self { axes: ArrayVec::new_const(), len: 1 };

    /// `outermost_first` has a length and a stride for each axis.
    pub(crate) fn new(outermost_first: impl DoubleEndedIterator<Item = (usize, isize)>) -> Self {
        let mut indexing = Self::ONE;
        outermost_first.rev().for_each(|(len, stride)| indexing.add_outer(Extent { len, stride }));
        indexing
    }

    /// Adds an axis outside all the others.
    #[inline(never)]
    pub(crate) fn add_outer(&mut self, axis: Extent) {
        if axis.len <= 1 {
            return;
        }
        self.len *= axis.len;
        match self.axes.last_mut() {
            Some(inner) if inner.stride.checked_mul(inner.len as isize) == Some(axis.stride) => {
                inner.len *= axis.len
            }
            _ => self.axes.push(axis),
        }
    }

    /// The same axes, outside one more.
    pub(crate) fn around(&self, inner: Extent) -> Self {
        let mut indexing = Self::ONE;
        std::iter::once(&inner).chain(&self.axes).for_each(|&axis| indexing.add_outer(axis));
        indexing
    }

    /// The offset of the first of `numbers`, and as many of them as are evenly spaced from there on.
    #[inline]
    pub(crate) fn run(&self, numbers: Range<usize>) -> (isize, Extent) {
        let (mut rest, mut offset, mut run) = (numbers.start, 0, Extent { len: 1, stride: 1 });
        for (number, axis) in self.axes.iter().enumerate() {
            let index;
            (rest, index) = divide(rest, axis.len);
            offset += index as isize * axis.stride;
            if number == 0 {
                run = Extent { len: numbers.len().min(axis.len - index), stride: axis.stride };
            }
        }
        (offset, run)
    }

    /// As many of the leading `numbers` as make one piece, where number 0 is at `first`.
    #[inline(never)]
    pub(crate) fn piece(&self, first: usize, numbers: Range<usize>) -> Piece {
        let mut piece = Piece::line(first, Extent::UNIT);
        // Each axis of the piece but the outermost is whole. This counts those wholes, while they last.
        let (mut rest, mut left) = (numbers.start, numbers.len());
        for (depth, axis) in self.axes.iter().enumerate() {
            let index;
            (rest, index) = divide(rest, axis.len);
            piece.first = piece.first.wrapping_add_signed(index as isize * axis.stride);
            if left > 0 && depth < piece.axes.len() {
                piece.axes[3 - depth] = Extent { len: left.min(axis.len - index), ..*axis };
                left = if index == 0 { divide(left, axis.len).0 } else { 0 };
            }
        }
        piece
    }

    /// How many of `rows` lie as `numbers` do and are evenly spaced, if each is its stride of numbers after the one before.
    #[inline(never)]
    pub(crate) fn like_rows(&self, numbers: Range<usize>, rows: Extent) -> Extent {
        let (mut first, mut last, mut step) =
            (numbers.start, numbers.end - 1, rows.stride as usize);
        for axis in &self.axes {
            let (turns, rest) = divide(step, axis.len);
            if rest > 0 {
                // The rows step along this axis, for as long as it lasts.
                let left = (first / axis.len + 1) * axis.len - 1;
                let len = rows.len.min(left.saturating_sub(last) / step + 1);
                return Extent { len, stride: axis.stride.wrapping_mul(step as isize) };
            }
            (first, last, step) = (first / axis.len, last / axis.len, turns);
        }
        Extent::UNIT
    }

    /// Every run of `numbers`, after how many of them came before it.
    #[inline]
    pub(crate) fn runs(
        &self,
        numbers: Range<usize>,
    ) -> impl Iterator<Item = (usize, isize, Extent)> {
        let mut next = numbers.start;
        std::iter::from_fn(move || {
            let (offset, run) = (next < numbers.end).then(|| self.run(next..numbers.end))?;
            next += run.len;
            Some((next - run.len - numbers.start, offset, run))
        })
    }

    /// The places of `numbers` in an output, where number 0 is at `first`.
    #[inline]
    pub(crate) fn places(
        &self,
        first: usize,
        numbers: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        self.runs(numbers)
            .map(move |(_, offset, run)| Places::line(first.wrapping_add_signed(offset), run))
    }

    #[inline]
    pub(crate) fn offset(&self, number: usize) -> isize {
        self.run(number..number + 1).0
    }
}

/// Where each of some numbered elements is in an array's data.
pub(crate) struct Placing {
    pub(crate) first: usize,
    pub(crate) order: Indexing,
}

impl Placing {
    /// One element, at the start of the data.
    pub(crate) const ONE: Self = Self { first: 0, order: Indexing::ONE };

    /// The elements of a layout that is not empty, in row-major order.
    pub(crate) fn of(dims: &Dims<'_>) -> Self {
        Self { first: dims.offset(), order: Indexing::new(dims.layout().axes()) }
    }

    /// The places of `numbers` in an output, up to three axes at a time.
    pub(crate) fn places(
        &self,
        mut numbers: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        std::iter::from_fn(move || {
            let piece =
                (!numbers.is_empty()).then(|| self.order.piece(self.first, numbers.clone()))?;
            let Piece { first, axes: [_, items, lines, line] } = piece;
            numbers.start += items.len * lines.len * line.len;
            Some(Places { first, items, lines, line, order: None })
        })
    }
}

/// The quotient and the remainder, with no division in the cases that every small call meets.
#[inline]
pub(crate) fn divide(number: usize, divisor: usize) -> (usize, usize) {
    if number < divisor {
        (0, number)
    } else if divisor == 1 {
        (number, 0)
    } else {
        (number / divisor, number % divisor)
    }
}
