//! Copies lines whose elements are not contiguous.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::simd::{
    Entry, Kernel, Lines, Shuffles, Signature, Tile, barrier, gather_close, read_word,
};

/// The elements in one turn of the loop, and how many ahead it prefetches.
const TOGETHER: usize = 8;
const AHEAD: isize = 512;

/// A line with a stride of −1 is turned around this much at a time.
const REVERSED_BYTES: usize = 32;

/// The signature that fills a buffer with the lines of one item of a tile, from the first on.
pub(crate) struct GatherLines;

impl Signature for GatherLines {
    type Input<'a> = (&'a Tile<'a>, usize);
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

pub(crate) struct Gatherer<R>(PhantomData<R>);

impl<R: Pod> Gatherer<R> {
    pub(crate) const ENTRY: &'static Entry<GatherLines> = &Entry::new::<Self>();

    /// Fills `target` with the elements of one line from `start` on. It is the same for every backend.
    #[inline(never)]
    fn copy_rest(tile: &Tile<'_>, [item, row, start]: [usize; 3], target: &mut [R]) {
        let line = tile.lines::<R>().only(item, row);
        let (groups, rest) = target.as_chunks_mut::<TOGETHER>();
        let after = start + groups.len() * TOGETHER;
        for (group, strip) in groups.iter_mut().zip(line.strips(start, TOGETHER)) {
            strip.prefetch_column(AHEAD);
            Self::copy_group(&strip, group);
        }
        for (column, element) in (after..).zip(rest) {
            *element = *line.element(0, 0, column);
        }
    }

    /// Fills the start of `target` from the end of `source`, and returns how many elements that is. The compiler
    /// makes shuffles of it.
    #[inline(always)]
    fn reverse(source: &[R], target: &mut [R]) -> usize {
        let count = (REVERSED_BYTES / size_of::<R>()).max(1);
        for (to, from) in target.chunks_exact_mut(count).zip(source.rchunks_exact(count)) {
            to.copy_from_slice(from);
            to.reverse();
            barrier();
        }
        target.len() / count * count
    }

    /// A store for each element would bound the loop, so narrow ones meet in a word first.
    #[inline(always)]
    fn copy_group(strip: &Lines<'_, R>, group: &mut [R; TOGETHER]) {
        let size = size_of::<R>();
        if size >= 8 {
            return *group = std::array::from_fn(|column| *strip.element(0, 0, column));
        }
        let words = bytemuck::cast_slice_mut::<R, u8>(group).as_chunks_mut::<8>().0;
        for (start, word) in (0..).step_by(8 / size).zip(words) {
            let joined = (0..8 / size).fold(0, |joined, at| {
                let element = std::slice::from_ref(strip.element(0, 0, start + at));
                joined | read_word(element, size) << (8 * size * at)
            });
            *word = joined.to_le_bytes();
        }
    }
}

impl<R: Pod> Kernel<GatherLines> for Gatherer<R> {
    #[inline(always)]
    fn run<S: Shuffles>((tile, item): (&Tile<'_>, usize), buffer: &mut [u8]) {
        let targets =
            bytemuck::cast_slice_mut::<u8, R>(buffer).chunks_exact_mut(tile.columns().len);
        for (row, target) in targets.enumerate() {
            let line = &tile.lines().only(item, row);
            let done = if const { !S::IS_FALLBACK } && tile.columns().stride == -1 {
                Self::reverse(line.reversed_line(), target)
            } else {
                gather_close::<S, R>(line, target)
            };
            Self::copy_rest(tile, [item, row, done], &mut target[done..]);
        }
    }
}

/// For adjoining lines that are each one element, two to four times.
pub(crate) struct Repeater<R>(PhantomData<R>);

impl<R: Pod> Repeater<R> {
    pub(crate) const ENTRY: &'static Entry<GatherLines> = &Entry::new::<Self>();

    /// The compiler makes shuffles of it.
    #[inline(always)]
    fn repeat<const TIMES: usize>(source: &[R], target: &mut [R]) {
        for (line, &element) in target.as_chunks_mut::<TIMES>().0.iter_mut().zip(source) {
            *line = [element; TIMES];
        }
    }
}

impl<R: Pod> Kernel<GatherLines> for Repeater<R> {
    #[inline(always)]
    fn run<S: Shuffles>((tile, item): (&Tile<'_>, usize), buffer: &mut [u8]) {
        let (source, target) =
            (tile.lines::<R>().transposed().line(item, 0), bytemuck::cast_slice_mut(buffer));
        match tile.columns().len {
            2 => Self::repeat::<2>(source, target),
            3 => Self::repeat::<3>(source, target),
            _ => Self::repeat::<4>(source, target),
        }
    }
}
