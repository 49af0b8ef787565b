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

/// How elements are converted for an op whose kernels do not read their own type.
pub(crate) struct Converter {
    convert: Entry<ConvertLines>,
    /// [`Loader::convert_piece`], as a pointer, so that a program that converts nothing lacks it.
    convert_piece: fn(&Loader<'_>, &Piece, &mut [u8], [&mut [u8]; 2]),
    /// The numbers that it makes of each element, and the size of each.
    pub(crate) parts: usize,
    pub(crate) part_bytes: usize,
}

impl Converter {
    pub(crate) const fn new(convert: Entry<ConvertLines>, parts: usize, part_bytes: usize) -> Self {
        Self {
            convert,
            convert_piece: |it, piece, copy, targets| it.convert_piece(piece, copy, targets),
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
        let Self { source, isa, .. } = *self;
        let mut buffer = |size: usize| {
            let padded = if size == 0 {
                0
            } else {
                (room * size + MAX_VECTOR_BYTES).next_multiple_of(MAX_VECTOR_BYTES)
            };
            scratch.split_off_mut(..padded).expect("the scratch was sized for the stage")
        };
        let Some(&Converter { convert_piece, parts, part_bytes, .. }) = self.converter else {
            let (size, copy) = (source.element_bytes(), buffer(source.element_bytes()));
            for (at, piece) in pieces {
                source.copy(isa, &piece, &mut copy[at * size..]);
            }
            return take(source.span(copy));
        };
        let [re, im] = [buffer(part_bytes), buffer(if parts == 2 { part_bytes } else { 0 })];
        let copy = buffer(if self.readable().is_some() { 0 } else { source.element_bytes() });
        for (at, piece) in pieces {
            let targets =
                [&mut re[at * part_bytes..], im.get_mut(at * part_bytes..).unwrap_or_default()];
            convert_piece(self, &piece, copy, targets);
        }
        [&*re, &*im].into_iter().take(parts).for_each(|it| take(Span::of_numbers(it, part_bytes)));
    }

    /// Converts a piece to the start of each of `targets`. It passes through `copy`, unless it can be read where it lies.
    fn convert_piece(&self, piece: &Piece, copy: &mut [u8], targets: [&mut [u8]; 2]) {
        let Self { source, params, isa, converter, .. } = *self;
        let tile = if let Some(data) = self.readable() {
            let [outer, items, rows, line] = piece.coalesced().axes;
            assert!(outer.len == 1, "strides that fit a kernel make a tile");
            data.tile(piece.first, [items, rows, line], 0)
        } else {
            source.copy(isa, piece, copy);
            source.span(copy).whole().window(0, piece.size())
        };
        let convert = &converter.expect("the loader converts").convert;
        convert.call(isa, &KernelInput { tiles: &[tile], params }, targets);
    }
}
