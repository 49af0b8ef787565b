//! Which results a task writes.

use std::ops::Range;

/// An exclusive rectangle of results, all of which must be written before it is dropped.
///
/// Each family chooses what the rows and columns stand for. A part cannot be copied, only divided, so no
/// result has two writers. It panics if it is dropped with results unwritten, so that a fault in a family
/// cannot leave a new array uninitialised.
pub(crate) struct OutputPart {
    rows: Range<usize>,
    columns: Range<usize>,
    unwritten: usize,
}

impl OutputPart {
    /// All of `count` results, as one row. A real output makes exactly one of these, when it is opened.
    #[inline]
    pub(super) fn whole(count: usize) -> Self {
        Self { rows: 0..1, columns: 0..count, unwritten: count }
    }

    /// `count` results that a job keeps for itself, and tells of with `count_as_kept`.
    pub(crate) fn with_no_output(count: usize) -> Self {
        Self::whole(count)
    }

    /// Counts results of a part that has no output.
    pub(crate) fn count_as_kept(&mut self, count: usize) {
        self.count_written(count);
    }

    /// The same results, seen as a table.
    #[inline]
    pub(crate) fn into_table(mut self, rows: Range<usize>, columns: usize) -> Self {
        assert!(self.is_untouched() && rows.len().checked_mul(columns) == Some(self.unwritten));
        (self.rows, self.columns) = (rows, 0..columns);
        self
    }

    #[inline]
    pub(crate) fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    #[inline]
    pub(crate) fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// What is left of a part that has one row, and is written in order.
    #[inline]
    pub(crate) fn remaining(&self) -> Range<usize> {
        self.columns.end - self.unwritten..self.columns.end
    }

    #[inline]
    pub(crate) fn holds(&self, rows: &Range<usize>, columns: &Range<usize>) -> bool {
        let is_inside = |some: &Range<usize>, all: &Range<usize>| {
            all.start <= some.start && some.end <= all.end
        };
        is_inside(rows, &self.rows) && is_inside(columns, &self.columns)
    }

    #[inline]
    fn is_untouched(&self) -> bool {
        self.unwritten == self.rows.len() * self.columns.len()
    }

    /// Gives away up to `count` leading rows.
    pub(crate) fn take_rows(&mut self, count: usize) -> Self {
        assert!(self.is_untouched());
        let rows = take_leading(&mut self.rows, count);
        self.give(rows, self.columns())
    }

    /// Gives away up to `count` leading columns.
    #[inline]
    pub(crate) fn take_columns(&mut self, count: usize) -> Self {
        assert!(self.is_untouched());
        let columns = take_leading(&mut self.columns, count);
        self.give(self.rows(), columns)
    }

    /// Parts of up to `len` rows each.
    pub(crate) fn split_rows(mut self, len: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || (self.unwritten > 0).then(|| self.take_rows(len)))
    }

    /// Parts of up to `len` columns each.
    pub(crate) fn split_columns(mut self, len: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || (self.unwritten > 0).then(|| self.take_columns(len)))
    }

    /// Hands some unwritten columns of one row to a job of their own, which numbers them from `first`.
    #[inline]
    pub(crate) fn delegate(&mut self, row: usize, columns: Range<usize>, first: usize) -> Self {
        assert!(self.holds(&(row..row + 1), &columns));
        self.give(0..1, first..first + columns.len())
    }

    #[inline]
    fn give(&mut self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let unwritten = rows.len() * columns.len();
        self.count_written(unwritten);
        Self { rows, columns, unwritten }
    }

    #[inline]
    pub(super) fn count_written(&mut self, count: usize) {
        self.unwritten = self.unwritten.checked_sub(count).expect("no result is written twice");
    }
}

#[inline]
fn take_leading(range: &mut Range<usize>, count: usize) -> Range<usize> {
    let start = range.start;
    range.start += count.min(range.len());
    start..range.start
}

impl Drop for OutputPart {
    #[inline]
    fn drop(&mut self) {
        // A panic in a user's op abandons the output.
        assert!(self.unwritten == 0 || std::thread::panicking(), "some results were not written");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_their_table_once() {
        let rows = OutputPart::whole(15).into_table(0..3, 5).split_rows(2);
        let covered = rows.flat_map(|it| it.split_columns(3)).map(|mut part| {
            part.count_written(part.rows().len() * part.columns().len());
            (part.rows(), part.columns())
        });
        assert_eq!(
            Vec::from_iter(covered),
            [(0..2, 0..3), (0..2, 3..5), (2..3, 0..3), (2..3, 3..5)]
        );
    }

    #[test]
    #[should_panic = "some results were not written"]
    fn a_result_that_is_left_out_is_noticed() {
        OutputPart::whole(3).count_written(2);
    }

    #[test]
    #[should_panic = "no result is written twice"]
    fn a_result_too_many_is_noticed() {
        OutputPart::whole(3).count_written(4);
    }
}
