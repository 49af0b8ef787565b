//! Turns a batch of a caller's indices into *cuts*: the start and the length of each slice, clamped.

use std::ops::{Range, Sub};

use crate::array::{Convert, Indices, Slices};
use crate::simd::{Blocks, Entry, Kernel, Signature};

/// A cut's length is saturated to this. No kernel takes one that long.
const LONGEST_CUT: u32 = i32::MAX as u32;

/// Some checked slices, of an axis of `len` elements.
pub(crate) struct Uncut<'a> {
    pub(crate) slices: &'a Slices<'a>,
    pub(crate) numbers: Range<usize>,
    pub(crate) len: usize,
    /// The starts to look out for are this one and those above it.
    pub(crate) edge: usize,
}

/// What a batch of cuts holds.
#[derive(Clone, Copy)]
pub(crate) struct Survey {
    pub(crate) longest: usize,
    pub(crate) reaches_edge: bool,
}

/// The signature that writes the start and the length of each cut.
pub(crate) struct Cut;

impl Signature for Cut {
    type Input<'a> = Uncut<'a>;
    type Output<'a> = (&'a mut [usize], &'a mut [u32]);
    type Result = Survey;
}

/// Plain loops, which the compiler vectorises for each instruction set.
pub(crate) const CUT: Entry<Cut> = Entry::new::<Cut>();

impl Kernel<Cut> for Cut {
    #[inline(always)]
    fn run<S: Blocks>(uncut: Uncut<'_>, cuts: (&mut [usize], &mut [u32])) -> Survey {
        match uncut.slices.indices {
            Indices::Narrow(indices) => cut(indices, &uncut, u32::MAX as usize, cuts),
            Indices::Wide(indices) => cut(indices, &uncut, usize::MAX, cuts),
        }
    }
}

#[inline(always)]
fn cut<I: Convert + Ord + Sub<Output = I>>(
    indices: &[I],
    uncut: &Uncut<'_>,
    highest: usize,
    (starts, lens): (&mut [usize], &mut [u32]),
) -> Survey {
    let [limit, edge] = [uncut.len, uncut.edge].map(|index| index.min(highest).convert::<I>());
    let (Range { start: first, end: after }, cuts) =
        (uncut.numbers.clone(), starts.iter_mut().zip(lens));
    if uncut.slices.are_pairs {
        let pairs = indices.as_chunks().0[first..after].iter().copied();
        clamp(pairs.zip(cuts), limit, edge)
    } else {
        let pairs = indices[first..after].iter().zip(&indices[first + 1..=after]);
        clamp(pairs.map(|(&start, &end)| [start, end]).zip(cuts), limit, edge)
    }
}

#[inline(always)]
fn clamp<'a, I: Convert + Ord + Sub<Output = I>>(
    pairs: impl Iterator<Item = ([I; 2], (&'a mut usize, &'a mut u32))>,
    limit: I,
    edge: I,
) -> Survey {
    let (mut longest, mut reaches_edge) = (0, false);
    for ([start, end], (cut_start, cut_len)) in pairs {
        let start = start.min(limit);
        let len: u32 = (end.min(limit).max(start) - start).min(LONGEST_CUT.convert()).convert();
        (*cut_start, *cut_len) = (start.convert(), len);
        (longest, reaches_edge) = (longest.max(len), reaches_edge | (start >= edge));
    }
    Survey { longest: longest as usize, reaches_edge }
}
