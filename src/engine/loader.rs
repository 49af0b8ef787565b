//! Brings the elements of one operand to a kernel: where they lie if it can read them there, and else
//! *staged*, which is to copy or convert them into buffers first.

use arrayvec::ArrayVec;

use super::kernel::convert::ConvertLines;
use super::kernel::input::KernelInput;
use crate::input::piece::Piece;
use crate::input::source::Source;
use crate::op::params::Params;
use crate::simd::{Entry, MAX_STREAMS, MAX_VECTOR_BYTES, Span, Supported, Tile};

/// A tile for each stream that a kernel reads.
pub(crate) type Tiles<'a> = ArrayVec<Tile<'a>, MAX_STREAMS>;

/// Each buffer starts on a vector, and can be read a vector past its end. This is the most that takes.
pub(crate) const BUFFER_PADDING: usize = 2 * MAX_VECTOR_BYTES;

type StageConverted = for<'s> fn(
    &Loader<'_>,
    &mut dyn FnMut() -> Option<(usize, Piece)>,
    usize,
    &mut &'s mut [u8],
    &mut dyn FnMut(Span<'s>),
);

/// How elements are converted for an op whose kernels do not read their own type.
pub(crate) struct Converter {
    convert: Entry<ConvertLines>,
    /// [`Loader::stage_converted`], as a pointer, so that a program that converts nothing lacks it.
    stage: StageConverted,
    /// The numbers that it makes of each element, and the size of each.
    pub(crate) parts: usize,
    pub(crate) part_bytes: usize,
}

impl Converter {
    pub(crate) const fn new(convert: Entry<ConvertLines>, parts: usize, part_bytes: usize) -> Self {
        Self {
            convert,
            stage: |it, pieces, room, scratch, take| {
                it.stage_converted(pieces, room, scratch, take)
            },
            parts,
            part_bytes,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub(crate) source: &'a Source<'a>,
    pub(crate) converter: Option<&'static Converter>,
    /// Whether the kernel can follow the operand's strides.
    pub(crate) fits: bool,
    pub(crate) params: &'a Params,
    pub(crate) isa: Supported,
}

impl<'a> Loader<'a> {
    /// The data, if the kernel reads it where it lies.
    #[inline]
    pub(crate) fn in_place(&self) -> Option<Span<'a>> {
        self.readable().filter(|_| self.converter.is_none())
    }

    /// The data, unless it must be copied first.
    #[inline]
    fn readable(&self) -> Option<Span<'a>> {
        self.source.in_place().filter(|_| self.fits)
    }

    /// The bytes that `stage` takes for each element.
    #[inline]
    pub(crate) fn staged_bytes(&self) -> usize {
        let copied = if self.readable().is_some() { 0 } else { self.source.element_bytes() };
        copied + self.converter.map_or(0, |it| it.parts * it.part_bytes)
    }

    /// All the bytes that `stage` takes for buffers of `room` elements.
    pub(crate) fn stage_bytes(&self, room: usize) -> usize {
        let buffers =
            usize::from(self.readable().is_none()) + self.converter.map_or(0, |it| it.parts);
        room * self.staged_bytes() + buffers * BUFFER_PADDING
    }

    /// Takes buffers of `room` elements from the start of `scratch`, and puts each piece in them, from the
    /// index that comes with it on. `take` gets a buffer for each stream: two for the parts of complex elements.
    /// The first of them starts where `scratch` did.
    #[inline]
    pub(crate) fn stage<'s>(
        &self,
        pieces: impl IntoIterator<Item = (usize, Piece)>,
        room: usize,
        scratch: &mut &'s mut [u8],
        mut take: impl FnMut(Span<'s>),
    ) {
        let (Self { source, isa, .. }, mut pieces) = (*self, pieces.into_iter());
        if let Some(converter) = self.converter {
            return (converter.stage)(self, &mut || pieces.next(), room, scratch, &mut take);
        }
        let size = source.element_bytes();
        let copy = take_buffer(scratch, room * size);
        for (at, piece) in pieces {
            source.copy(isa, &piece, &mut copy[at * size..]);
        }
        take(source.span(copy));
    }

    /// As `stage`, for a loader that has a converter.
    fn stage_converted<'s>(
        &self,
        next_piece: &mut dyn FnMut() -> Option<(usize, Piece)>,
        room: usize,
        scratch: &mut &'s mut [u8],
        take: &mut dyn FnMut(Span<'s>),
    ) {
        let Converter { convert, parts, part_bytes, .. } = self.converter.expect("it converts");
        let mut buffer = |is_needed: bool, size: usize| {
            if is_needed { take_buffer(scratch, room * size) } else { &mut [] }
        };
        let [re, im] = [buffer(true, *part_bytes), buffer(*parts == 2, *part_bytes)];
        let copy = buffer(self.readable().is_none(), self.source.element_bytes());
        while let Some((at, piece)) = next_piece() {
            let targets =
                [&mut re[at * part_bytes..], im.get_mut(at * part_bytes..).unwrap_or_default()];
            let tiles = &[self.tile_of(&piece, copy)];
            convert.call(self.isa, &KernelInput { tiles, params: self.params }, targets);
        }
        for part in [&*re, &*im].into_iter().take(*parts) {
            take(Span::of_numbers(part, *part_bytes));
        }
    }

    /// The elements of a piece, which pass through `copy` unless they can be read where they lie.
    fn tile_of<'t>(&'t self, piece: &Piece, copy: &'t mut [u8]) -> Tile<'t> {
        if let Some(data) = self.readable() {
            let [outer, items, rows, line] = piece.coalesced().axes;
            assert!(outer.len == 1, "strides that fit a kernel make a tile");
            return data.tile(piece.first, [items, rows, line], 0);
        }
        self.source.copy(self.isa, piece, copy);
        self.source.span(copy).whole().window(0, piece.size())
    }
}

/// Takes room for `bytes`, and their padding, off the start of `scratch`.
#[inline]
fn take_buffer<'s>(scratch: &mut &'s mut [u8], bytes: usize) -> &'s mut [u8] {
    let padded = (bytes + MAX_VECTOR_BYTES).next_multiple_of(MAX_VECTOR_BYTES);
    scratch.split_off_mut(..padded).expect("the scratch was sized for the stage")
}
