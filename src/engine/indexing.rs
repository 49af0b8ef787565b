//! Numbers the elements of some axes.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::output::store::Places;
use crate::MAX_RANK;
use crate::simd::Extent;

/// The elements of some axes, numbered in row-major order.
#[derive(Clone)]
pub(crate) struct Indexing {
    /// From the innermost out, with those that adjoin as one.
    axes: ArrayVec<Extent, MAX_RANK>,
    pub(crate) len: usize,
}

impl Indexing {
    /// `outermost_first` has a length and a stride for each axis.
    pub(crate) fn new(outermost_first: impl DoubleEndedIterator<Item = (usize, isize)>) -> Self {
        let (mut axes, mut size) = (ArrayVec::<Extent, MAX_RANK>::new(), 1);
        for (len, stride) in outermost_first.rev().filter(|&(len, _)| len > 1) {
            size *= len;
            match axes.last_mut() {
                Some(inner) if inner.stride.checked_mul(inner.len as isize) == Some(stride) => {
                    inner.len *= len;
                }
                _ => axes.push(Extent { len, stride }),
            }
        }
        Self { axes, len: size }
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
