//! What one kernel call reads, in all of the operands.

use super::axes::{Axis, Place};
use super::plan::{Plan, ResultTile};
use crate::input::piece::Piece;
use crate::simd::{Extent, MAX_VECTOR_BYTES, Span, Tile, coalesce};

/// Some items, each a grid of rows and columns. A row of narrow columns is several `joined` rows of
/// the input, which adjoin in the lead, but need not in the other operands.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(crate) first: Place,
    pub(crate) items: Axis,
    pub(crate) rows: Axis,
    pub(crate) joined: Axis,
    pub(crate) columns: Axis,
}

impl Region {
    /// These results, over this much of the run.
    #[inline]
    pub(crate) fn new(plan: &Plan, results: ResultTile, run: Axis) -> Self {
        let ResultTile { first, items, width } = results;
        let (rows, columns) = if plan.has_columns() {
            (run, Axis { len: width, ..plan.across })
        } else {
            (Axis::UNIT, run)
        };
        Self { first, items, rows, joined: Axis::UNIT, columns }
    }

    /// The columns that a kernel sees.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.joined.len * self.columns.len
    }

    /// Only a region that is read in place, and repeats its elements, is large enough to saturate this.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.items.len.saturating_mul(self.rows.len * self.width())
    }

    /// Its items, rows and columns in an operand, if its joined rows adjoin there.
    #[inline]
    pub(crate) fn extents(&self, operand: usize) -> [Extent; 3] {
        let columns = Extent { len: self.width(), ..self.columns.extent(operand) };
        [self.items.extent(operand), self.rows.extent(operand), columns]
    }

    /// Its elements in an operand.
    #[inline]
    pub(crate) fn piece(&self, operand: usize) -> Piece {
        let axes =
            [&self.items, &self.rows, &self.joined, &self.columns].map(|it| it.extent(operand));
        Piece { first: self.first.0[operand], axes }
    }

    /// Its tile in an operand after the lead, which may be read past a line if it has no gaps.
    #[inline(never)]
    pub(crate) fn in_place<'a>(&self, data: Span<'a>, operand: usize) -> Tile<'a> {
        let (first, extents, size) = (self.first.0[operand], self.extents(operand), self.size());
        let [.., line] = coalesce(extents);
        let gapless_end = if line.len == size && line.stride == 1 { first + size } else { 0 };
        data.tile(first, extents, gapless_end)
    }

    /// The part of up to `room` elements that starts at this item and column. It is whole items, or
    /// else all the rows of some columns.
    pub(crate) fn part(&self, plan: &Plan, item: usize, column: usize, room: usize) -> Self {
        let (period, per_item) = (self.columns.len, self.rows.len * self.width());
        let (joined, column) = (column / period, column % period);
        let first = self.first.along(self.items, item).along(self.joined, joined);
        let mut part = Self { first: first.along(self.columns, column), ..*self };
        if per_item <= room {
            // Short rows are folded in groups, of which each part should have whole ones.
            let fitting = room / per_item;
            let whole = if fitting > MAX_VECTOR_BYTES {
                fitting & !(MAX_VECTOR_BYTES - 1)
            } else {
                fitting
            };
            part.items.len = whole.min(self.items.len - item);
            return part;
        }
        // Powers of two keep the parts whole vectors wide. A gathered part may end inside a vector. Its kernel then
        // writes a few totals too many, which the next part replaces.
        let most = room / self.rows.len;
        part.items.len = 1;
        if column == 0 && most >= period {
            part.joined.len = (1 << (most / period).ilog2()).min(self.joined.len - joined);
        } else {
            let width = (1 << most.ilog2()).min(period - column);
            (part.joined.len, part.columns.len) = (1, plan.whole_columns(part.first, width));
        }
        part
    }

    /// The tile of a buffer that holds its elements in order, with room to read past them.
    #[inline(never)]
    pub(crate) fn staged<'a>(&self, buffer: Span<'a>) -> Tile<'a> {
        let (rows, width) = (self.rows.len, self.width());
        let extents = [(self.items.len, rows * width), (rows, width), (width, 1)];
        buffer.tile(
            0,
            extents.map(|(len, stride)| Extent { len, stride: stride as isize }),
            usize::MAX,
        )
    }
}
