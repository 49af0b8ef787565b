//! An input or a mask with its element type erased.

use std::panic::{RefUnwindSafe, UnwindSafe};

use super::arrange::{Arrange, arrange};
use super::piece::Piece;
use super::runs::copy_runs;
use crate::array::{Dims, Element, Layout, Memory};
use crate::simd::{Extent, Span, Supported};

/// Elements that do not lie in memory as they are read, such as the bits of a bitmap.
pub trait Decode: Sync {
    /// Fills `target`, which has just their size, with the elements of `piece` in row-major order.
    fn decode(&self, isa: Supported, piece: &Piece, target: &mut [u8]);

    /// As [`Source::copy_runs`], for elements of `size` bytes.
    fn decode_runs(
        &self,
        isa: Supported,
        starts: &[usize],
        (run, size): (Extent, usize),
        target: &mut [u8],
    ) {
        for (target, &start) in target.chunks_exact_mut(run.len * size).zip(starts) {
            self.decode(isa, &Piece::line(start, run), target);
        }
    }
}

/// Where the elements of an operand come from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// If the elements are decoded, this tells only their size and alignment.
    data: Span<'a>,
    reader: Reader<'a>,
}

#[derive(Clone, Copy)]
enum Reader<'a> {
    InPlace(Arrange),
    Decoded(&'a dyn Decode),
}

// A decoder only reads, so a panic cannot leave it in a broken state.
impl UnwindSafe for Source<'_> {}
impl RefUnwindSafe for Source<'_> {}

impl<'a> Source<'a> {
    #[inline]
    pub(crate) fn new<T: Element>(memory: Memory<'a, T>) -> Self {
        Self { data: Span::of(memory), reader: Reader::InPlace(arrange::<T::Raw>) }
    }

    /// The elements `T` that `decoder` gives.
    #[inline]
    pub(crate) fn decoded<T: Element>(decoder: &'a dyn Decode) -> Self {
        Self { data: Span::new::<T::Raw>(&[]), reader: Reader::Decoded(decoder) }
    }

    /// Other elements of the same type, which `decoder` gives.
    #[inline]
    pub(crate) fn through(self, decoder: &'a dyn Decode) -> Self {
        Self { reader: Reader::Decoded(decoder), ..self }
    }

    /// Other elements of the same type, in place of some that lie in memory.
    #[inline]
    pub(crate) fn with_data(self, data: Span<'a>) -> Self {
        assert!(self.in_place().is_some());
        Self { data, ..self }
    }

    /// The elements, if kernels can read them where they are.
    #[inline]
    pub(crate) fn in_place(&self) -> Option<Span<'a>> {
        matches!(self.reader, Reader::InPlace(_)).then_some(self.data)
    }

    #[inline]
    pub(crate) fn element_bytes(&self) -> usize {
        self.data.element_bytes()
    }

    /// Sees a buffer as elements of this type.
    #[inline]
    pub(crate) fn span<'b>(&self, buffer: &'b [u8]) -> Span<'b> {
        self.data.alike(buffer)
    }

    /// Copies the elements of `piece` to the start of `target`, in row-major order.
    #[inline]
    pub(crate) fn copy(&self, isa: Supported, piece: &Piece, target: &mut [u8]) {
        let target = &mut target[..piece.size() * self.element_bytes()];
        match self.reader {
            Reader::InPlace(arrange) => arrange(isa, self.data, piece, target),
            Reader::Decoded(decoder) => decoder.decode(isa, piece, target),
        }
    }

    /// Fills `target` with the elements of `run` from each of `starts` on. Starts that it has no room for are those that
    /// will be copied next.
    pub(crate) fn copy_runs(
        &self,
        isa: Supported,
        starts: &[usize],
        run: Extent,
        target: &mut [u8],
    ) {
        match self.reader {
            Reader::InPlace(_) if run.stride == 1 => copy_runs(self.data, starts, run.len, target),
            Reader::InPlace(arrange) => {
                for (target, &start) in
                    target.chunks_exact_mut(run.len * self.element_bytes()).zip(starts)
                {
                    arrange(isa, self.data, &Piece::line(start, run), target);
                }
            }
            Reader::Decoded(decoder) => {
                decoder.decode_runs(isa, starts, (run, self.element_bytes()), target)
            }
        }
    }
}

/// Borrowed elements with a checked layout.
#[derive(Clone, Copy)]
pub struct Lent<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) dims: Dims<'a>,
}

impl<'a> Lent<'a> {
    #[inline]
    pub(crate) fn new<T: Element>(memory: Memory<'a, T>, dims: Dims<'a>) -> Self {
        Self { source: Source::new(memory), dims }
    }

    /// The same elements, under a layout that names only those.
    #[inline]
    pub(crate) fn with_layout(&self, layout: &'a Layout) -> Self {
        Self { source: self.source, dims: Dims::Strided(layout) }
    }
}
