//! Reads rectangles of an operand: where they lie if a kernel can read them there, and else from a buffer.

use super::plan::Rectangle;
use crate::array::Layout;
use crate::engine::gathering::Gathered;
use crate::engine::indexing::Placing;
use crate::input::piece::Piece;
use crate::input::source::{Decode, Source};
use crate::simd::{Extent, MAX_VECTOR_BYTES, Scratch, Span, Supported, Tile};

/// Where a rectangle's elements are, if both its rows and its columns are evenly spaced.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Spacing {
    pub(super) first: usize,
    pub(super) rows: Extent,
    pub(super) columns: Extent,
}

impl Spacing {
    /// Rows that adjoin, from the start of a buffer on.
    #[inline]
    pub(super) fn dense([rows, columns]: [usize; 2]) -> Self {
        let rows = Extent { len: rows, stride: columns as isize };
        Self { first: 0, rows, columns: Extent { len: columns, stride: 1 } }
    }

    #[inline]
    pub(super) fn is_dense(&self) -> bool {
        self.columns.stride == 1 && self.rows.stride == self.columns.len as isize
    }

    pub(super) fn layout(&self) -> Layout {
        Layout::of_axes(
            [self.rows, self.columns].into_iter().map(|it| (it.len, it.stride)),
            self.first,
        )
    }

    /// For a rectangle of a table that has `width` columns. A lone row or column counts as adjoining.
    #[inline]
    pub(super) fn of(placing: &Placing, width: usize, rectangle: &Rectangle) -> Option<Self> {
        let (start, mut spacing) = (rectangle.start(width), Spacing::dense(rectangle.shape()));
        let numbers = start..start + spacing.columns.len;
        let (offset, columns) = placing.order.run(numbers.clone());
        spacing.first = placing.first.wrapping_add_signed(offset);
        if spacing.columns.len > 1 {
            spacing.columns = columns;
        }
        if spacing.rows.len > 1 {
            spacing.rows =
                placing.order.like_rows(numbers, Extent { stride: width as isize, ..spacing.rows });
        }
        ([spacing.rows.len, spacing.columns.len] == rectangle.shape()).then_some(spacing)
    }
}

impl Rectangle {
    /// The number of its first element, in a table that has `width` columns.
    #[inline]
    pub(super) fn start(&self, width: usize) -> usize {
        self.rows.start * width + self.columns.start
    }

    /// Its spacing in the row-major table itself.
    pub(super) fn in_table(&self, width: usize) -> Spacing {
        let dense = Spacing::dense(self.shape());
        Spacing {
            first: self.start(width),
            rows: Extent { stride: width as isize, ..dense.rows },
            ..dense
        }
    }
}

/// A rectangle of elements that a kernel can read.
#[derive(Clone, Copy)]
pub(super) struct Readable<'a> {
    pub(super) data: Span<'a>,
    pub(super) spacing: Spacing,
}

impl<'a> Readable<'a> {
    /// With a row in each item, or if they are `joined`, with all of them as one row.
    #[inline]
    pub(super) fn tile(&self, joined: bool) -> Tile<'a> {
        let Spacing { first, mut rows, mut columns } = self.spacing;
        if joined {
            (rows, columns.len) = (Extent::UNIT, rows.len * columns.len);
        }
        self.data.inline_tile(first, [rows, Extent::UNIT, columns], 0)
    }
}

/// What a kernel needs of a rectangle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// Rows that adjoin, in a buffer.
    Copy,
    /// Rows that adjoin.
    Dense,
    ContiguousRows,
    /// One element for each row, of an operand that is constant along them.
    ConstantRows,
}

/// Scratch memory that is taken only if it is needed, and grows.
#[derive(Default)]
pub(super) struct Buffer(Option<Scratch>);

impl Buffer {
    /// At least `bytes`, and a vector more. Unless it grows, it has what it had.
    #[inline]
    pub(super) fn room(&mut self, bytes: usize) -> &mut [u8] {
        if self.0.as_mut().is_none_or(|it| it.bytes().len() < bytes + MAX_VECTOR_BYTES) {
            self.0 = None;
        }
        self.0.get_or_insert_with(|| Scratch::new(bytes + MAX_VECTOR_BYTES)).bytes()
    }
}

/// An input, a mask, a scale or a shift, seen as the table.
pub(super) struct Operand<'a> {
    pub(super) table: Gathered<'a>,
    pub(super) width: usize,
}

/// One thread's buffer for an operand.
#[derive(Default)]
pub(super) struct Reader {
    buffer: Buffer,
    /// What the buffer has. A scale is often the same in every strip, and is then staged only once.
    held: Option<Spacing>,
}

impl Operand<'_> {
    #[inline]
    pub(super) fn spacing(&self, rectangle: &Rectangle) -> Option<Spacing> {
        Spacing::of(self.table.placing, self.width, rectangle)
    }

    /// A rectangle as an input of a reduction, which stages whatever it must.
    pub(super) fn lend(&self, rectangle: &Rectangle) -> (Source<'_>, Layout) {
        match self.spacing(rectangle) {
            Some(spacing) => (*self.table.source, spacing.layout()),
            None => {
                (self.table.source.through(&self.table), rectangle.in_table(self.width).layout())
            }
        }
    }

    #[inline]
    pub(super) fn read<'r>(
        &'r self,
        (rectangle, need): (&Rectangle, Need),
        reader: &'r mut Reader,
        isa: Supported,
    ) -> Readable<'r> {
        let spacing = self.spacing(rectangle);
        if let (Some(spacing), Some(data)) = (spacing, self.table.source.in_place()) {
            let fits = match need {
                Need::Copy => false,
                Need::Dense => spacing.is_dense(),
                Need::ContiguousRows => spacing.columns.stride == 1,
                Need::ConstantRows => true,
            };
            if fits {
                return Readable { data, spacing };
            }
        }
        self.stage((rectangle, need), spacing, reader, isa)
    }

    #[inline(never)]
    fn stage<'r>(
        &'r self,
        (rectangle, need): (&Rectangle, Need),
        mut own: Option<Spacing>,
        Reader { buffer, held }: &'r mut Reader,
        isa: Supported,
    ) -> Readable<'r> {
        let (source, mut spacing) = (self.table.source, Spacing::dense(rectangle.shape()));
        // What repeats is staged only once, where the kernel can repeat it.
        if let Some(own) = &mut own {
            if need == Need::ConstantRows {
                (own.columns.len, spacing.columns.stride, spacing.rows.stride) = (1, 0, 1);
            }
            if own.rows.stride == 0 && !matches!(need, Need::Copy | Need::Dense) {
                (own.rows.len, spacing.rows.stride) = (1, 0);
            }
        }
        let Spacing { first, rows, columns } =
            own.unwrap_or_else(|| rectangle.in_table(self.width));
        let piece = Piece { first, axes: [Extent::UNIT, Extent::UNIT, rows, columns] };
        let bytes = piece.size() * source.element_bytes();
        let room = buffer.room(bytes);
        match own {
            None => self.table.decode(isa, &piece, &mut room[..bytes]),
            Some(_) if own != *held => source.copy(isa, &piece.coalesced(), room),
            Some(_) => {}
        }
        *held = own;
        Readable { data: source.span(room), spacing }
    }
}
