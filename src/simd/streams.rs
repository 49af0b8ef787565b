//! Tiles of one shape that a kernel reads in step: the parts of its inputs' elements, and a mask's flags.

use std::marker::PhantomData;

use super::tile::Walk;
use super::{Extent, Lane, Lines, Simd, Tile, Vector};
use crate::array::Stored;

/// The most streams that a fold reads: four inputs, or two parts of each of two, and their flags.
pub(crate) const MAX_STREAMS: usize = 5;

/// How many streams a fold reads. All hold elements, except that the last may hold a byte for each
/// element, which is 1 if it counts and 0 if it is masked out.
pub trait Arity: 'static {
    /// One `X` for each stream.
    type Each<X: Copy>: Copy + AsRef<[X]> + AsMut<[X]>;
    /// The same, with flags.
    type Flagged: Arity;

    /// The streams of elements.
    const PARTS: usize;
    /// Whether flags follow them.
    const FLAGS: bool;

    /// Makes each from the number of its stream.
    fn each<X: Copy>(make: impl FnMut(usize) -> X) -> Self::Each<X>;
}

/// `PARTS` streams of elements, and one of flags if `FLAGS`.
pub struct Parts<const PARTS: usize, const FLAGS: bool = false>;

macro_rules! arities {
    ($($parts:literal $flags:literal: [$($stream:literal)*];)*) => {$(
        impl Arity for Parts<$parts, $flags> {
            type Each<X: Copy> = [X; $parts + $flags as usize];
            type Flagged = Parts<$parts, true>;

            const PARTS: usize = $parts;
            const FLAGS: bool = $flags;

            #[inline(always)]
            fn each<X: Copy>(mut make: impl FnMut(usize) -> X) -> Self::Each<X> {
                [$(make($stream)),*]
            }
        }
    )*};
}

arities! {
    1 false: [0]; 1 true: [0 1];
    2 false: [0 1]; 2 true: [0 1 2];
    3 false: [0 1 2]; 3 true: [0 1 2 3];
    4 false: [0 1 2 3]; 4 true: [0 1 2 3 4];
}

/// A register from each stream.
pub(crate) type Loaded<N, S, L> = <N as Arity>::Each<Vector<S, L>>;

/// A tile for each of `N`'s streams, whose elements are `T`. The methods are those of [`Tile`].
pub(crate) struct Streams<'a, N: Arity, T>(N::Each<Tile<'a>>, PhantomData<T>);

impl<N: Arity, T> Clone for Streams<'_, N, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<N: Arity, T> Copy for Streams<'_, N, T> {}

/// Loads a register from each of `streams`, by one expression over its `Lines`. The elements are
/// widened to lanes, unless they stay `packed`.
macro_rules! load_each {
    ($streams:expr, $packed:expr, |$lines:ident| $load:expr) => {
        $streams.load(
            $packed,
            #[inline(always)]
            |$lines| $load,
            #[inline(always)]
            |$lines| $load,
        )
    };
}

pub(crate) use load_each;

macro_rules! on_each_tile {
    ($($name:ident($($argument:ident),*);)*) => {$(
        #[inline(always)]
        pub(crate) fn $name(&self, $($argument: usize),*) -> Self {
            let tiles = N::each(
                #[inline(always)]
                |stream| self.0.as_ref()[stream].$name($($argument),*),
            );
            Self(tiles, PhantomData)
        }
    )*};
}

impl<'a, N: Arity, T: Stored> Streams<'a, N, T> {
    #[inline(always)]
    pub(crate) fn new(tiles: &[Tile<'a>]) -> Self {
        let [items, rows, columns] = [tiles[0].items(), tiles[0].rows(), tiles[0].columns()];
        let tiles = N::each(
            #[inline(always)]
            |stream| {
                let tile = tiles[stream].shaped([items.len, rows.len, columns.len]);
                if stream < N::PARTS { tile.of::<T>() } else { tile.of::<u8>() }
            },
        );
        Self(tiles, PhantomData)
    }

    /// The first stream, whose lengths all share.
    #[inline(always)]
    fn lead(&self) -> &Tile<'a> {
        &self.0.as_ref()[0]
    }

    #[inline(always)]
    pub(crate) fn items(&self) -> usize {
        self.lead().items().len
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> usize {
        self.lead().rows().len
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> usize {
        self.lead().columns().len
    }

    #[inline(always)]
    pub(crate) fn row_stride(&self) -> isize {
        self.lead().rows().stride
    }

    /// Whether a step along the rows is shorter than one along the columns.
    #[inline(always)]
    pub(crate) fn has_rows_between_columns(&self) -> bool {
        self.row_stride().unsigned_abs() < self.lead().columns().stride.unsigned_abs()
    }

    #[inline(always)]
    pub(crate) fn address(&self) -> usize {
        self.lead().address()
    }

    /// The distance between items, if it is the same in every stream, and else `usize::MAX`.
    #[inline(always)]
    pub(crate) fn pitch(&self) -> usize {
        let Extent { stride, .. } = self.lead().items();
        let is_shared = self.0.as_ref().iter().all(|tile| tile.items().stride == stride);
        if is_shared { stride as usize } else { usize::MAX }
    }

    on_each_tile! {
        item(item);
        first_items(count);
        some_rows(first, count, apart);
        window(start, len);
        contiguous();
    }

    #[inline(always)]
    pub(crate) fn padded(&self, columns: usize) -> Self {
        let tiles = N::each(
            #[inline(always)]
            |stream| self.0.as_ref()[stream].padded(columns),
        );
        let items = tiles.as_ref().iter().fold(usize::MAX, |least, it| least.min(it.items().len));
        Self(tiles, PhantomData).first_items(items)
    }

    #[inline(always)]
    pub(crate) fn groups(&self, count: usize) -> Walks<'a, N, T> {
        Walks::new(N::each(
            #[inline(always)]
            |stream| self.0.as_ref()[stream].groups(count),
        ))
    }

    #[inline(always)]
    pub(crate) fn strips(&self, start: usize, len: usize) -> Walks<'a, N, T> {
        Walks::new(N::each(
            #[inline(always)]
            |stream| self.0.as_ref()[stream].strips(start, len),
        ))
    }

    #[inline(always)]
    pub(crate) fn each_row(&self, first: usize, count: usize) -> Walks<'a, N, T> {
        Walks::new(N::each(
            #[inline(always)]
            |stream| self.0.as_ref()[stream].each_row(first, count),
        ))
    }

    #[inline(always)]
    pub(crate) fn windows(
        &self,
        start: usize,
        len: usize,
        count: usize,
        backwards: bool,
    ) -> Walks<'a, N, T> {
        Walks::new(N::each(
            #[inline(always)]
            |stream| self.0.as_ref()[stream].windows(start, len, count, backwards),
        ))
    }

    /// Prefetches in the first stream only.
    #[inline(always)]
    pub(crate) fn prefetch(&self, offset: isize, count: usize) {
        self.lead().prefetch(offset, count);
    }

    #[inline(always)]
    pub(crate) fn prefetch_all(&self, offset: isize, count: usize) {
        for tile in self.0.as_ref() {
            tile.prefetch(offset, count);
        }
    }

    /// The lines of a fold that has one stream.
    #[inline(always)]
    pub(crate) fn only(&self) -> Lines<'a, T> {
        self.lead().lines()
    }

    /// Whether all the items of a stream are the same.
    #[inline(always)]
    pub(crate) fn repeats_item(&self, stream: usize) -> bool {
        self.0.as_ref()[stream].items().stride == 0
    }

    /// What [`load_each`] calls. A flag becomes the bits of its lane.
    #[inline(always)]
    pub(crate) fn load<S: Simd, L: Lane>(
        &self,
        packed: bool,
        elements: impl Fn(Lines<'a, T>) -> S::Reg<T>,
        flags: impl Fn(Lines<'a, u8>) -> S::Reg<u8>,
    ) -> Loaded<N, S, L> {
        N::each(
            #[inline(always)]
            |stream| {
                let tile = self.0.as_ref()[stream];
                if const { N::FLAGS } && stream == N::PARTS {
                    return Vector::from_bits(Vector(S::widen::<u8, L::Bits>(flags(tile.lines()))));
                }
                let loaded = elements(tile.lines());
                Vector(if packed { S::bitcast::<T, L>(loaded) } else { S::widen::<T, L>(loaded) })
            },
        )
    }
}

/// Evenly spaced tiles of each stream.
pub(crate) struct Walks<'a, N: Arity, T> {
    walks: N::Each<Walk<'a>>,
    left: usize,
    element: PhantomData<T>,
}

impl<'a, N: Arity, T> Walks<'a, N, T> {
    #[inline(always)]
    fn new(walks: N::Each<Walk<'a>>) -> Self {
        let (all, mut left) = (walks.as_ref(), walks.as_ref()[0].len);
        if const { N::PARTS > 1 || N::FLAGS } {
            left = all.iter().fold(left, |least, walk| least.min(walk.len));
        }
        Self { walks, left, element: PhantomData }
    }
}

impl<'a, N: Arity, T> Iterator for Walks<'a, N, T> {
    type Item = Streams<'a, N, T>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        let tiles = N::each(
            #[inline(always)]
            // SAFETY: `left` began at the least of the walks' lengths, and counts the calls.
            |stream| unsafe { self.walks.as_mut()[stream].advance() },
        );
        Some(Streams(tiles, PhantomData))
    }
}
