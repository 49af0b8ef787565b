//! The ranges that an axis is cut into.

use std::fmt;
use std::num::Wrapping;
use std::ops::{BitOr, Range, Sub};

use bytemuck::Pod;

use crate::Error;
use crate::input::integers::Integer;

/// A type that [`Slices`] takes as an index: `i32`, `i64`, `u32`, `u64` or `usize`. It cannot be
/// implemented outside this crate.
///
/// ```
/// use lanefold::{Error, IndexType, Slices, op, reduce_slices};
///
/// fn list_sums<I: IndexType>(values: &[f32], offsets: &[I]) -> Result<Vec<f32>, Error> {
///     Ok(reduce_slices(op::Sum, values, 0, Slices::offsets(offsets)).run()?.into_vec())
/// }
/// assert_eq!(list_sums(&[1.0, 2.0, 4.0], &[0i64, 2, 3])?, [3.0, 4.0]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the index of a slice",
    note = "an index is an i32, an i64, a u32, a u64 or a usize"
)]
#[allow(private_bounds, reason = "it seals the trait")]
pub trait IndexType: Integer + Sealed {}

trait Sealed: Sized {
    const SIGNED: bool;

    fn unsigned(indices: &[Self]) -> Indices<'_>;
}

macro_rules! index_types {
    ($($type:ty)*) => {$(
        impl IndexType for $type {}

        impl Sealed for $type {
            const SIGNED: bool = <$type>::MIN != 0;

            fn unsigned(indices: &[Self]) -> Indices<'_> {
                match size_of::<Self>() {
                    4 => Indices::Narrow(bytemuck::cast_slice(indices)),
                    _ => Indices::Wide(bytemuck::cast_slice(indices)),
                }
            }
        }
    )*};
}

index_types!(i32 i64 u32 u64 usize);

/// The bits of some indices. Those of a signed type are its values, once none is negative.
#[derive(Clone, Copy)]
pub(crate) enum Indices<'a> {
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

/// The ranges of an axis that [`reduce_slices`](crate::reduce_slices) reduces. It borrows its indices.
///
/// An end past the axis is clamped, and a range whose end is not after its start is empty. A negative
/// index is an error, which the call reports.
///
/// ```
/// use lanefold::{Slices, op, reduce_slices};
///
/// let slices = Slices::ranges(&[[1, 99], [2, 1], [7, 9]]);
/// assert_eq!(reduce_slices(op::Sum, &[1i32, 2, 3], 0, slices).run()?.as_slice(), [5, 0, 0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Slices<'a> {
    pub(crate) indices: Indices<'a>,
    /// Whether each range has two indices of its own. Otherwise it starts where the one before ends.
    pub(crate) are_pairs: bool,
    are_signed: bool,
    /// Whether they are offsets that are known not to decrease.
    are_sorted: bool,
}

impl<'a> Slices<'a> {
    /// The ranges between neighbours: `n − 1` of them from `n` offsets, and none from fewer than two.
    /// Arrow's list arrays and sparse rows in CSR form have such offsets.
    ///
    /// ```
    /// use lanefold::{Slices, op, reduce_slices};
    ///
    /// let sums = reduce_slices(op::Sum, &[1i32, 2, 3, 4], 0, Slices::offsets(&[0, 2, 2, 4])).run()?;
    /// assert_eq!(sums.as_slice(), [3, 0, 7]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn offsets<I: IndexType>(offsets: &'a [I]) -> Self {
        Self {
            indices: I::unsigned(offsets),
            are_pairs: false,
            are_signed: I::SIGNED,
            are_sorted: false,
        }
    }

    /// Half-open ranges `[start, end]`, which may overlap, leave gaps, or come in any order.
    ///
    /// ```
    /// use lanefold::{Slices, op, reduce_slices};
    ///
    /// let windows = Slices::ranges(&[[1u32, 4], [0, 3]]);
    /// assert_eq!(reduce_slices(op::Max, &[1, 2, 3, 4], 0, windows).run()?.as_slice(), [4, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn ranges<I: IndexType>(ranges: &'a [[I; 2]]) -> Self {
        Self { are_pairs: true, ..Self::offsets(ranges.as_flattened()) }
    }

    /// How many ranges there are.
    pub(crate) fn count(&self) -> usize {
        let indices = match self.indices {
            Indices::Narrow(indices) => indices.len(),
            Indices::Wide(indices) => indices.len(),
        };
        if self.are_pairs { indices / 2 } else { indices.saturating_sub(1) }
    }

    /// The same slices, unless an index is negative.
    pub(crate) fn checked(self) -> Result<Self, Error> {
        let are_sorted = !self.are_pairs
            && match self.indices {
                Indices::Narrow(offsets) => rise_from_zero::<i32>(bytemuck::cast_slice(offsets)),
                Indices::Wide(offsets) => rise_from_zero::<i64>(bytemuck::cast_slice(offsets)),
            };
        let negative = match self.indices {
            _ if are_sorted || !self.are_signed => None,
            Indices::Narrow(indices) => first_negative::<i32>(bytemuck::cast_slice(indices)),
            Indices::Wide(indices) => first_negative::<i64>(bytemuck::cast_slice(indices)),
        };
        let Some((at, index)) = negative else { return Ok(Self { are_sorted, ..self }) };
        Err(negative_index(self.are_pairs, at, index))
    }

    /// Calls `visit` with each of some checked ranges that are pairs, as they were given. It numbers them from 0.
    #[inline]
    pub(crate) fn each_pair(&self, numbers: Range<usize>, mut visit: impl FnMut(usize, [u64; 2])) {
        match self.indices {
            Indices::Narrow(indices) => (0..)
                .zip(&indices.as_chunks().0[numbers])
                .for_each(|(at, ends)| visit(at, ends.map(u64::from))),
            Indices::Wide(indices) => {
                (0..).zip(&indices.as_chunks().0[numbers]).for_each(|(at, &ends)| visit(at, ends))
            }
        }
    }

    /// Checked range number `number`, clamped to an axis of `len` elements. It does not run backwards.
    #[inline]
    pub(crate) fn range(&self, number: usize, len: usize) -> Range<usize> {
        let index = |at: usize| match self.indices {
            Indices::Narrow(indices) => (indices[at] as usize).min(len),
            Indices::Wide(indices) => indices[at].min(len as u64) as usize,
        };
        let at = number << usize::from(self.are_pairs);
        index(at)..index(at + 1).max(index(at))
    }

    /// The elements in some checked ranges of an axis of `len`, if the first and the last tell.
    pub(crate) fn elements(&self, numbers: Range<usize>, len: usize) -> Option<usize> {
        self.are_sorted
            .then(|| self.range(numbers.end - 1, len).end - self.range(numbers.start, len).start)
    }
}

/// The error for index number `at` of some offsets, or of some pairs of them.
pub(crate) fn negative_index(are_pairs: bool, at: usize, index: i64) -> Error {
    let (place, number) = match (are_pairs, at % 2) {
        (false, _) => ("offset", at),
        (true, 0) => ("the start of range", at / 2),
        (true, _) => ("the end of range", at / 2),
    };
    Error::NegativeIndex { place, number, index }
}

/// Whether no offset is negative, or below the one before. It looks only at signs, so that it vectorises.
fn rise_from_zero<I: Pod + Into<i64>>(offsets: &[I]) -> bool
where
    Wrapping<I>: Sub<Output = Wrapping<I>> + BitOr<Output = Wrapping<I>>,
{
    let Some((&first, rest)) = offsets.split_first() else { return true };
    let steps = offsets
        .iter()
        .zip(rest)
        .map(|(&start, &end)| Wrapping(end) | (Wrapping(end) - Wrapping(start)));
    steps.fold(Wrapping(first), BitOr::bitor).0.into() >= 0
}

/// Its place, and its value.
fn first_negative<I: Pod + Into<i64> + BitOr<Output = I>>(indices: &[I]) -> Option<(usize, i64)> {
    // With no early exit, this first loop vectorises.
    if indices.iter().copied().fold(I::zeroed(), I::bitor).into() >= 0 {
        return None;
    }
    indices.iter().map(|&index| index.into()).enumerate().find(|&(_, index)| index < 0)
}

impl fmt::Debug for Slices<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slices").field("count", &self.count()).finish_non_exhaustive()
    }
}
