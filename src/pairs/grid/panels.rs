//! Transposes lines of words into panels. A panel has a register for each word, and a lane for each line.

use std::marker::PhantomData;

use crate::array::Stored;
use crate::simd::{
    GRANULE_BYTES, Kernel, Lane, Lines, Shuffles, Signature, Tile, hot_loop, prefetch,
};

/// The signature that takes a contiguous line from each item of a tile, and fills the leading panels.
/// The lanes after the last line keep what they held.
pub(crate) struct Transpose;

impl Signature for Transpose {
    type Input<'a> = &'a Tile<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// Lines of `T`, whose words have the size of `U`.
pub(crate) struct Transposer<T, U>(PhantomData<(T, U)>);

impl<T: Stored, U: Lane> Kernel<Transpose> for Transposer<T, U> {
    #[inline(always)]
    fn run<S: Shuffles>(tile: &Tile<'_>, panels: &mut [u8]) {
        let (lines, count, lanes) = (tile.lines::<T>(), tile.items().len, S::lanes::<U>());
        let words = tile.columns().len / Self::PER_WORD;
        let panels = bytemuck::cast_slice_mut::<u8, S::Reg<U>>(panels).chunks_exact_mut(words);
        for (first, panel) in (0..count).step_by(lanes).zip(panels) {
            let is_whole = first + lanes <= count;
            if is_whole && words >= Self::SIDE {
                let next = lines.line((first + lanes).min(count - 1), 0).as_ptr();
                Self::transpose::<S>(lines.items_from(first), panel, next.cast());
                continue;
            }
            let panel = bytemuck::cast_slice_mut::<S::Reg<U>, U>(panel);
            for lane in 0..lanes.min(count - first) {
                let line = lines.line(first + lane, 0).chunks_exact(Self::PER_WORD);
                for (register, word) in panel.chunks_exact_mut(lanes).zip(line) {
                    register[lane] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(word));
                }
            }
        }
    }
}

impl<T: Stored, U: Lane> Transposer<T, U> {
    const PER_WORD: usize = U::SIZE / T::SIZE;

    /// Each granule of a few registers is transposed as a square of this many words.
    const SIDE: usize = GRANULE_BYTES / U::SIZE;

    /// Fills a panel from the leading lines. The hardware sees no stream in lines that are read side
    /// by side, so it asks for as many bytes from `next` on.
    #[inline(always)]
    fn transpose<S: Shuffles>(lines: Lines<'_, T>, panel: &mut [S::Reg<U>], next: *const u8) {
        let last = panel.len() - Self::SIDE;
        for start in (0..panel.len()).step_by(Self::SIDE) {
            // The last square overlaps the one before, so nothing past a line is read.
            let start = start.min(last);
            prefetch(next.wrapping_add(start * S::BYTES), Self::SIDE * S::BYTES);
            let window = lines.window(start * Self::PER_WORD, GRANULE_BYTES / T::SIZE);
            let mut square = [bytemuck::Zeroable::zeroed(); GRANULE_BYTES];
            for (row, register) in square[..Self::SIDE].iter_mut().enumerate() {
                *register = S::bitcast::<T, U>(S::load_pieces(
                    #[inline(always)]
                    |granule| window.line(granule * Self::SIDE + row, 0),
                    GRANULE_BYTES / T::SIZE,
                ));
            }
            for _ in 0..Self::SIDE.ilog2() {
                let old = square;
                for pair in 0..Self::SIDE / 2 {
                    let (a, b) = (old[2 * pair], old[2 * pair + 1]);
                    square[pair] = S::unzip::<U>(a, b, false);
                    square[pair + Self::SIDE / 2] = S::unzip::<U>(a, b, true);
                }
            }
            panel[start..][..Self::SIDE].copy_from_slice(&square[..Self::SIDE]);
            hot_loop();
        }
    }
}
