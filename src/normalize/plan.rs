//! How a call is cut up. Each operand is seen as a *table* with two axes: its lines, and the elements of each. Its
//! columns are whichever of those lie closer together in the input.

use std::fmt;
use std::ops::Range;

use crate::array::{AxisSet, Dims};
use crate::engine::axes::{Request, SimpleAxes};
use crate::engine::indexing::{Indexing, Placing, divide};
use crate::simd::{Extent, MAX_VECTOR_BYTES};

/// A *strip* of lines is reduced and mapped before the next is read. One of this size stays in the second-level cache,
/// and hides the time that starting each stage takes. Joined rows also have their prepared values there, and get half.
pub(super) const STRIP_BYTES: usize = 128 << 10;

/// The most that a strip may take. Lines that need more are *long*, and are read once for each stage and once more.
const MAX_STRIP_BYTES: usize = 1 << 20;

/// Where lines are columns, a strip is this wide if it can be, and no narrower than the least.
const COLUMN_BYTES: usize = 2048;
const LEAST_COLUMN_BYTES: usize = 512;
const LONG_COLUMN_BYTES: usize = 16 << 10;

/// Strips have a multiple of this many lines where they can, so that no vector of lines is part empty.
const LINE_UNIT: usize = 16;

/// Columns are read where they lie if this many adjoin. Fewer are gathered.
const LEAST_GROUP: usize = 32;

/// Rows of fewer bytes are joined into one for a map, so that its vectors are full. That pays for longer ones where lines
/// are columns, since all rows then have the same prepared values.
const fn joined_bytes(are_columns: bool) -> usize {
    if are_columns { 4 * MAX_VECTOR_BYTES } else { MAX_VECTOR_BYTES }
}

/// The number of each operand.
pub(super) const INPUT: usize = 0;
pub(super) const MASK: usize = 1;
pub(super) const SCALE: usize = 2;
pub(super) const SHIFT: usize = 3;
pub(super) const OUTPUT: usize = 4;
pub(super) const STATISTICS: usize = 5;

/// Some rows and columns of the table.
#[derive(Clone, PartialEq)]
pub(super) struct Rectangle {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

impl Rectangle {
    #[inline]
    pub(super) fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.columns.len()]
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.rows.len() * self.columns.len()
    }
}

/// It follows from the input's layout alone, so no other operand and no thread count changes a result.
#[derive(Clone, Copy)]
pub(super) struct LinePlan {
    pub(super) lines: usize,
    /// The elements in a line.
    pub(super) len: usize,
    pub(super) are_columns: bool,
    pub(super) are_long: bool,
    pub(super) lane_bytes: usize,
    /// The most lines in a strip. No strip crosses from one *group* of lines to the next.
    pub(super) strip: usize,
    group: usize,
}

impl LinePlan {
    /// The plan, and the places of each operand's elements and then of the statistics. The operands have one shape,
    /// which is not empty.
    #[inline(never)]
    pub(super) fn new(
        (operands, reduced): ([&Dims<'_>; 5], AxisSet),
        statistics: &Dims<'_>,
        lane_bytes: usize,
        placings: &mut [Placing; 6],
    ) -> Self {
        let axes = &mut SimpleAxes::blank();
        axes.simplify(Request {
            operands: &operands,
            reduced,
            output: statistics,
            positions: false,
        });
        let SimpleAxes { first, reduced, kept, count: len, results: lines, .. } = &*axes;
        let are_columns = kept.first().is_some_and(|it| it.distance() < reduced[0].distance());
        let [of_operands @ .., of_statistics] = placings;
        for (operand, placing) in of_operands.iter_mut().enumerate() {
            placing.first = first.0[operand];
            for axis in
                if are_columns { [kept, reduced] } else { [reduced, kept] }.into_iter().flatten()
            {
                placing.order.add_outer(axis.extent(operand));
            }
        }
        let mut in_input = Indexing::ONE;
        of_statistics.first = axes.output_first;
        for axis in kept {
            of_statistics.order.add_outer(Extent { len: axis.len, stride: axis.target });
            in_input.add_outer(axis.extent(INPUT));
        }
        Self::cut([*lines, *len], are_columns, in_input.run(0..*lines).1.len, lane_bytes)
    }

    /// `even` is how many lines in turn are evenly spaced in the input.
    fn cut([lines, len]: [usize; 2], are_columns: bool, even: usize, lane_bytes: usize) -> Self {
        let fitting = |bytes: usize| divide(bytes / lane_bytes, len).0;
        let joins = if are_columns { lines } else { len } < joined_bytes(are_columns) / lane_bytes;
        let (mut strip, most) =
            (fitting(STRIP_BYTES >> u8::from(joins)).max(1), fitting(MAX_STRIP_BYTES));
        let group =
            if even >= if are_columns { LEAST_GROUP } else { strip } { even } else { lines };
        let are_long =
            most < if are_columns { group.min(LEAST_COLUMN_BYTES / lane_bytes) } else { 1 };
        if are_columns {
            strip = match are_long {
                true => LONG_COLUMN_BYTES / lane_bytes,
                false => strip.max(most.min(COLUMN_BYTES / lane_bytes)),
            };
        }
        if strip >= group {
            strip = group;
        } else if strip > LINE_UNIT {
            // The strips of a group are about equal, so that none is tiny.
            strip = group
                .div_ceil(group.div_ceil(strip - strip % LINE_UNIT))
                .next_multiple_of(LINE_UNIT);
        }
        Self { lines, len, are_columns, are_long, lane_bytes, strip, group }
    }

    /// The columns of the table.
    #[inline]
    pub(super) fn width(&self) -> usize {
        if self.are_columns { self.lines } else { self.len }
    }

    pub(super) fn strips(&self) -> usize {
        self.lines / self.group * self.group.div_ceil(self.strip)
    }

    /// The first line of strip number `number`, or the number of lines if that is past the last.
    pub(super) fn strip_start(&self, number: usize) -> usize {
        let (group, index) = divide(number, self.group.div_ceil(self.strip));
        (group * self.group + index * self.strip).min(self.lines)
    }

    /// The strip that starts with line `first`.
    #[inline]
    pub(super) fn strip_at(&self, first: usize) -> Range<usize> {
        first..first + self.strip.min(self.group - divide(first, self.group).1)
    }

    #[inline]
    pub(super) fn rectangle(&self, lines: Range<usize>, elements: Range<usize>) -> Rectangle {
        let (rows, columns) = if self.are_columns { (elements, lines) } else { (lines, elements) };
        Rectangle { rows, columns }
    }

    #[inline]
    pub(super) fn lines_of(&self, rectangle: &Rectangle) -> Range<usize> {
        if self.are_columns { &rectangle.columns } else { &rectangle.rows }.clone()
    }

    /// Whether the rows of a rectangle are so short that a map takes them as one.
    #[inline]
    pub(super) fn joins(&self, rectangle: &Rectangle) -> bool {
        let [rows, columns] = rectangle.shape();
        rows > 1 && columns * self.lane_bytes < joined_bytes(self.are_columns)
    }
}

impl fmt::Display for LinePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lines, len, strip, .. } = self;
        let kind = if self.are_columns { "columns" } else { "rows" };
        let method = match self.are_long {
            true => "too long for the cache, and so read again to be mapped",
            false => "each reduced and then mapped from the cache",
        };
        write!(
            f,
            "  lines:   {lines} {kind} of {len} elements\n  loop:    strips of {strip}, {method}"
        )
    }
}
