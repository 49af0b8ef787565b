//! The lines of an input and of its mask, and how blocks of them are read.

use std::ops::Range;

use crate::array::Layout;
use crate::engine::indexing::Indexing;
use crate::input::piece::Piece;
use crate::input::source::{Lent, Source};
use crate::simd::{Extent, MAX_VECTOR_BYTES, Span, Supported, Tile, coalesce, rearrange};

/// A panel's rows have at least this many bytes, so that each holds a vector. It is also a cache line.
pub(super) const ROW_BYTES: usize = MAX_VECTOR_BYTES;

/// The bytes of a panel or a block that stays in the first-level cache.
pub(super) const BLOCK_BYTES: usize = 16 << 10;

/// Some positions of some lines. It is read line by line, or as a panel, which has a row for each position.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) lines: Range<usize>,
    pub(super) positions: Range<usize>,
    pub(super) is_panel: bool,
}

impl Block {
    pub(super) fn of_line(line: usize, positions: Range<usize>) -> Self {
        Self { lines: line..line + 1, positions, is_panel: false }
    }

    pub(super) fn size(&self) -> usize {
        self.lines.len() * self.positions.len()
    }
}

/// The lines of one array.
#[derive(Clone)]
pub(super) struct Operand<'a> {
    source: Source<'a>,
    isa: Supported,
    first: usize,
    lines: Indexing,
    along: Indexing,
}

/// The elements, and the flags of any mask.
#[derive(Clone)]
pub(super) struct Lines<'a> {
    pub(super) values: Operand<'a>,
    pub(super) mask: Option<Operand<'a>>,
}

/// Whether every index on `axis` is the same element, with the same flag.
pub(super) fn is_repeated(operands: &[Lent<'_>], axis: usize) -> bool {
    operands.iter().all(|it| it.dims.strides().is_some_and(|strides| strides[axis] == 0))
}

/// Numbers the elements of some axes of a layout, which are listed from the outermost in.
fn indexing(layout: &Layout, axes: &[usize]) -> Indexing {
    Indexing::new(axes.iter().map(|&axis| (layout.shape()[axis], layout.strides()[axis])))
}

impl<'a> Lines<'a> {
    /// `operands` are the input and any mask. The lines run along the `reduced` axes, and are numbered by the `kept` ones.
    pub(super) fn new(
        operands: &[Lent<'a>],
        [kept, reduced]: [&[usize]; 2],
        isa: Supported,
    ) -> Self {
        let operand = |&Lent { source, dims }: &Lent<'a>| {
            let layout = &dims.layout();
            let (lines, along) = (indexing(layout, kept), indexing(layout, reduced));
            Operand { source, isa, first: layout.offset(), lines, along }
        };
        Self { values: operand(&operands[0]), mask: operands.get(1).map(operand) }
    }

    pub(super) fn count(&self) -> usize {
        self.values.lines.len
    }

    /// How many lines are best read together, because they share cache lines.
    pub(super) fn bundle(&self) -> usize {
        let Operand { source, lines, along, .. } = &self.values;
        let [across, along] = [lines, along].map(|it| it.run(0..it.len).1);
        let are_interleaved = across.stride.unsigned_abs() < along.stride.unsigned_abs();
        if are_interleaved { (ROW_BYTES / source.element_bytes()).min(across.len) } else { 1 }
    }

    /// Makes a line of each of some windows of `len` on every line. The first is at `start`, and they are `windows.stride` apart.
    pub(super) fn of_windows(&self, start: usize, windows: Extent, len: usize) -> Self {
        let cut = |it: &Operand<'a>| {
            let (offset, Extent { stride, .. }) = it.along.run(start..start + 1);
            let inner = Extent { stride: windows.stride.wrapping_mul(stride), ..windows };
            Operand {
                first: it.first.wrapping_add_signed(offset),
                lines: it.lines.around(inner),
                along: Indexing::ONE.around(Extent { len, stride }),
                ..*it
            }
        };
        Self { values: cut(&self.values), mask: self.mask.as_ref().map(cut) }
    }

    /// Whether a block can be read with no buffer.
    pub(super) fn lie_as(&self, block: &Block) -> bool {
        self.values.in_place(block).is_some()
            && self.mask.iter().all(|it| it.in_place(block).is_some())
    }

    /// The flags of a block, or none if there is no mask.
    pub(super) fn flags<'b>(&'b self, block: &Block, buffer: &'b mut [u8]) -> &'b [u8] {
        self.mask.as_ref().map_or(&[], |mask| mask.read(block, buffer))
    }
}

impl Operand<'_> {
    /// Calls `visit` with the pieces that make up a block, in its order, until that returns false.
    #[inline]
    fn each_piece(&self, block: &Block, mut visit: impl FnMut(&Piece) -> bool) {
        let (lines, along) = ((&self.lines, &block.lines), (&self.along, &block.positions));
        let ((outer, rows), (inner, row)) =
            if block.is_panel { (along, lines) } else { (lines, along) };
        let mut piece = inner.piece(self.first, row.clone());
        if piece.size() == row.len() && piece.axes[0].len == 1 {
            let (first, at) = (piece.first, piece.axes.iter().take_while(|it| it.len == 1).count());
            for (_, offset, run) in outer.runs(rows.clone()) {
                (piece.first, piece.axes[at - 1]) = (first.wrapping_add_signed(offset), run);
                if !visit(&piece) {
                    return;
                }
            }
            return;
        }
        for number in rows.clone() {
            let (first, mut rest) =
                (self.first.wrapping_add_signed(outer.offset(number)), row.clone());
            while !rest.is_empty() {
                let piece = inner.piece(first, rest.clone());
                rest.start += piece.size();
                if !visit(&piece) {
                    return;
                }
            }
        }
    }

    /// The block as one piece with contiguous rows, if it is one.
    fn in_rows(&self, block: &Block) -> Option<Piece> {
        let mut whole = None;
        self.each_piece(block, |piece| {
            whole = (piece.size() == block.size())
                .then(|| Piece { axes: coalesce(piece.axes), ..*piece });
            false
        });
        whole.filter(|it| it.axes[0].len == 1 && it.axes[3].stride == 1)
    }

    fn copy<'b>(&self, block: &Block, buffer: &'b mut [u8]) -> &'b [u8] {
        let (Self { source, isa, .. }, mut done) = (self, 0);
        let size = source.element_bytes();
        self.each_piece(block, |piece @ &Piece { first, axes: axes @ [.., rows, row] }| {
            match source.in_place() {
                Some(data) if size >= 4 && rows.stride == 1 && row.stride != 1 && row.len > 1 => {
                    rearrange(*isa, data, first, axes, &mut buffer[done..])
                }
                _ => source.copy(*isa, piece, &mut buffer[done..]),
            }
            done += piece.size() * size;
            true
        });
        &buffer[..done]
    }

    fn in_place(&self, block: &Block) -> Option<&[u8]> {
        let (data, piece) = (self.source.in_place()?, self.in_rows(block)?);
        (piece.axes[3].len == block.size()).then(|| data.run_bytes(piece.first, block.size()))
    }

    /// The elements of a block that is not empty. They pass through `buffer` unless they lie in that order.
    pub(super) fn read<'b>(&'b self, block: &Block, buffer: &'b mut [u8]) -> &'b [u8] {
        self.in_place(block).unwrap_or_else(|| self.copy(block, buffer))
    }

    /// The same as a tile of one item, whose contiguous rows need not adjoin.
    pub(super) fn tile<'b>(&'b self, block: &Block, buffer: &'b mut [u8]) -> Tile<'b> {
        let width = if block.is_panel { block.lines.len() } else { block.positions.len() };
        match (self.source.in_place(), self.in_rows(block)) {
            (Some(data), Some(Piece { first, axes: [_, items, rows, row] }))
                if items.len == 1 && row.len == width =>
            {
                data.tile(first, [items, rows, row], 0)
            }
            _ => rows_of(self.source.span(self.read(block, buffer)), [block.size() / width, width]),
        }
    }

    /// Copies the elements at some positions of a line to the start of `buffer`. `starts` is room for as many indices.
    pub(super) fn pick<'b>(
        &self,
        (line, positions): (usize, &[usize]),
        starts: &mut [usize],
        buffer: &'b mut [u8],
    ) -> &'b [u8] {
        let first = self.first.wrapping_add_signed(self.lines.offset(line));
        for (start, &position) in starts.iter_mut().zip(positions) {
            *start = first.wrapping_add_signed(self.along.offset(position));
        }
        let target = &mut buffer[..positions.len() * self.source.element_bytes()];
        self.source.copy_runs(
            self.isa,
            &starts[..positions.len()],
            Extent { len: 1, stride: 1 },
            target,
        );
        target
    }

    /// Sees some bytes as these elements.
    pub(super) fn tile_of<'b>(&self, bytes: &'b [u8]) -> Tile<'b> {
        self.source.span(bytes).whole()
    }
}

/// Sees the start of `data` as some rows of some width.
pub(super) fn rows_of(data: Span<'_>, [rows, width]: [usize; 2]) -> Tile<'_> {
    data.tile(
        0,
        [
            Extent::UNIT,
            Extent { len: rows, stride: width as isize },
            Extent { len: width, stride: 1 },
        ],
        0,
    )
}

/// How many of `lines` go into the next panel. It has from `least` lines to about `most`, and leaves enough for another.
pub(super) fn panel_width(lines: usize, most: usize, least: usize) -> usize {
    let most = most / least * least;
    match lines.saturating_sub(most) {
        0 => lines,
        left if left < least && most >= 2 * least => most - least,
        _ => most,
    }
}

/// The bytes that [`take`] uses for `count` items of `size` bytes.
pub(super) fn padded(count: usize, size: usize) -> usize {
    (count * size).next_multiple_of(ROW_BYTES)
}

/// Takes `count` items off the start of some scratch, and leaves the rest aligned.
pub(super) fn take<'s, X: bytemuck::Pod>(scratch: &mut &'s mut [u8], count: usize) -> &'s mut [X] {
    let bytes =
        scratch.split_off_mut(..padded(count, size_of::<X>())).expect("it was sized for this");
    &mut bytemuck::cast_slice_mut(bytes)[..count]
}
