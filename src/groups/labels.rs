//! The groups that the positions on an axis belong to.

use std::fmt;

use crate::Error;
use crate::input::integers::{Integer, Integers};

/// The plan of [sparse](Groups::are_sparse) groups that run as slices. To say more would take an offset for each.
pub(crate) const SPARSE_PLAN: &str = "there are more groups than labels, and each is a slice";

/// The groups that [`reduce_groups`](crate::reduce_groups) reduces. It borrows its labels.
///
/// ```
/// use lanefold::{Groups, op, reduce_groups};
///
/// let stations = Groups::labels(&[2, 0, 2], 3);
/// assert_eq!(reduce_groups(op::Sum, &[1i32, 2, 4], 0, stations).run()?.as_slice(), [2, 0, 5]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Groups<'a> {
    pub(super) labels: Integers<'a>,
    pub(super) count: usize,
    pub(super) skips_negative: bool,
}

impl<'a> Groups<'a> {
    /// `count` groups, with a label for each position on the axis, in any order. A label outside `0..count` is an
    /// error, which the call reports.
    ///
    /// ```
    /// use lanefold::{Groups, op, reduce_groups};
    ///
    /// let error = reduce_groups(op::Sum, &[1.0, 2.0], 0, Groups::labels(&[0u8, 5], 2)).run().unwrap_err();
    /// assert_eq!(error.to_string(), "label 1 is 5, but the labels of 2 groups are in 0..2");
    /// ```
    pub fn labels<I: Integer>(labels: &'a [I], count: usize) -> Self {
        Self { labels: Integers::new(labels), count, skips_negative: false }
    }

    /// Leaves a position out of every group if its label is negative, which is how pandas marks a missing one.
    ///
    /// ```
    /// use lanefold::{Groups, op, reduce_groups};
    ///
    /// let groups = Groups::labels(&[0, 1, -1], 2).skip_negative();
    /// assert_eq!(reduce_groups(op::Sum, &[1i32, 2, 4], 0, groups).run()?.as_slice(), [1, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[must_use]
    pub fn skip_negative(self) -> Self {
        Self { skips_negative: true, ..self }
    }

    /// The number of groups, unless the labels are too many or too few for an axis of `len`.
    pub(crate) fn count_on(&self, len: usize) -> Result<usize, Error> {
        match self.labels.len() {
            labels if labels == len => Ok(self.count),
            labels => Err(Error::ListLength {
                list: "labels",
                shape: vec![labels],
                expected: len,
                of: "positions on the axis",
            }),
        }
    }

    /// Whether there are far more groups than labels. Nothing but `count` then bounds the memory of a call, so its
    /// arguments are all checked before it takes any, and its plan takes none.
    pub(crate) fn are_sparse(&self) -> bool {
        self.count > self.labels.len().max(1 << 16)
    }

    /// Refuses the first label that is no group's.
    pub(crate) fn check_labels(&self) -> Result<(), Error> {
        match self.labels.first_outside(self.count, self.skips_negative) {
            Some((position, label)) => Err(Error::Label { position, label, count: self.count }),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Groups<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Groups")
            .field("count", &self.count)
            .field("skips_negative", &self.skips_negative)
            .finish_non_exhaustive()
    }
}
