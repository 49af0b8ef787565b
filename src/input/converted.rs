//! An input whose elements are cast as they are read.

use std::fmt;
use std::marker::PhantomData;

use super::piece::Piece;
use super::source::{Decode, Lent, Source};
use crate::array::{Convert, Element, Stored};
use crate::simd::{
    Entry, Extent, Kernel, MAX_VECTOR_BYTES, Shuffles, Signature, Supported, Tile, Vector,
    with_scratch,
};

/// The most lanes of `f32` in a register.
const MAX_LANES: usize = MAX_VECTOR_BYTES / size_of::<f32>();

/// Shorter lines are first joined in a buffer, so that the loop which casts them is a long one.
const LONG_LINE: usize = 32;

/// An input seen as elements of type `U`, with no copy. [`Input::converted`](crate::Input::converted) makes
/// one, and any call takes it.
///
/// ```
/// use lanefold::{Converted, View, op, reduce};
///
/// let x = View::new(&[1e8f32, 1.0], &[2])?;
/// let precise: Converted<'_, f64> = x.converted();
/// assert_eq!(reduce(op::Sum, &precise).scalar()?, 100_000_001.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Converted<'a, U> {
    cast: CastOnRead<'a>,
    element: PhantomData<U>,
}

#[derive(Clone, Copy)]
pub(crate) struct CastOnRead<'a> {
    pub(crate) original: Lent<'a>,
    pub(crate) kernel: CastKernel,
}

pub(crate) type CastKernel = &'static Entry<CastLines>;

/// The kernel that casts elements `T` to `U`, unless they are the same.
pub(crate) const fn cast_kernel<T: Element, U: Element>() -> Option<CastKernel> {
    const {
        if T::Part::KIND == U::Part::KIND {
            None
        } else {
            Some(&Entry::new::<Caster<T::Part, U::Part>>())
        }
    }
}

impl<'a, U: Element> Converted<'a, U> {
    /// `original` has elements of type `T`.
    pub(crate) fn new<T: Element>(original: Lent<'a>) -> Self {
        let kernel = const { &Entry::new::<Caster<T::Part, U::Part>>() };
        Self { cast: CastOnRead { original, kernel }, element: PhantomData }
    }

    pub(crate) fn lent(&self) -> Lent<'_> {
        Lent { source: Source::decoded::<U>(&self.cast), dims: self.cast.original.dims }
    }
}

impl<U> fmt::Debug for Converted<'_, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Converted").field(&self.cast.original.dims).finish()
    }
}

impl Decode for CastOnRead<'_> {
    fn decode(&self, isa: Supported, piece: &Piece, target: &mut [u8]) {
        let (source, [outer, items, rows, line]) = (&self.original.source, piece.coalesced().axes);
        match source.in_place() {
            Some(data) if outer.len == 1 && line.stride == 1 && line.len >= LONG_LINE => {
                self.kernel.call(isa, &data.tile(piece.first, [items, rows, line], 0), target);
            }
            _ => with_scratch(piece.size() * source.element_bytes(), |copy| {
                source.copy(isa, piece, copy);
                self.kernel.call(isa, &source.span(copy).whole().window(0, piece.size()), target);
            }),
        }
    }

    fn decode_runs(
        &self,
        isa: Supported,
        starts: &[usize],
        (run, size): (Extent, usize),
        target: &mut [u8],
    ) {
        let (source, count) = (&self.original.source, target.len() / size);
        with_scratch(count * source.element_bytes(), |copy| {
            source.copy_runs(isa, starts, run, &mut copy[..count * source.element_bytes()]);
            self.kernel.call(isa, &source.span(copy).whole().window(0, count), target);
        });
    }
}

/// The signature that fills a buffer with the contiguous lines of a tile, cast part by part.
pub(crate) struct CastLines;

impl Signature for CastLines {
    type Input<'a> = &'a Tile<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

struct Caster<T, U>(PhantomData<(T, U)>);

impl<T: Stored, U: Stored> Kernel<CastLines> for Caster<T, U> {
    #[inline(always)]
    fn run<S: Shuffles>(tile: &Tile<'_>, target: &mut [u8]) {
        let mut rest = bytemuck::cast_slice_mut::<u8, U>(target);
        for item in 0..tile.items().len {
            for row in 0..tile.rows().len {
                let line = tile.line_of_parts::<T>(item, row);
                Self::cast_line::<S>(
                    line,
                    rest.split_off_mut(..line.len()).expect("the buffer holds the tile"),
                );
            }
        }
    }
}

impl<T: Stored, U: Stored> Caster<T, U> {
    #[inline(always)]
    fn cast_line<S: Shuffles>(line: &[T], target: &mut [U]) {
        let (lanes, mut done) = (S::lanes::<f32>(), 0);
        // The compiler vectorises the last loop, except for half floats.
        if const { T::FLOAT && T::SIZE == 2 } {
            for (target, halves) in target.chunks_exact_mut(lanes).zip(line.chunks_exact(lanes)) {
                let mut singles = [0.0; MAX_LANES];
                Vector::<S, f32>::load(halves).store(&mut singles, 0);
                for (target, single) in target.iter_mut().zip(singles) {
                    *target = single.convert();
                }
            }
            done = line.len() / lanes * lanes;
        }
        for (target, part) in target[done..].iter_mut().zip(&line[done..]) {
            *target = part.convert();
        }
    }
}
