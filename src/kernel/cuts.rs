//! Turns a batch of a caller's indices into *cuts*: the start and the length of each slice, clamped.

use std::ops::Range;

use crate::array::{Indices, Slices};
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
        let (starts, lens) = cuts;
        let unclamped = match uncut.slices.indices {
            Indices::Narrow(indices) => cut(indices, &uncut, starts, lens),
            Indices::Wide(indices) => cut(indices, &uncut, starts, lens),
        };
        unclamped.unwrap_or_else(|| clamp(&uncut, starts, lens))
    }
}

/// The quick way, for a batch in which nothing needs clamping. For any other, it returns `None`.
#[inline(always)]
fn cut<I: Copy + Into<u64>>(
    indices: &[I],
    uncut: &Uncut<'_>,
    starts: &mut [usize],
    lens: &mut [u32],
) -> Option<Survey> {
    let (Range { start: first, end: after }, cuts) =
        (uncut.numbers.clone(), starts.iter_mut().zip(lens));
    if uncut.slices.are_pairs {
        cut_pairs(indices.as_chunks().0[first..after].iter().copied().zip(cuts), uncut)
    } else {
        let pairs = indices[first..after].iter().zip(&indices[first + 1..=after]);
        cut_pairs(pairs.map(|(&start, &end)| [start, end]).zip(cuts), uncut)
    }
}

#[inline(always)]
fn cut_pairs<'a, I: Into<u64>>(
    pairs: impl Iterator<Item = ([I; 2], (&'a mut usize, &'a mut u32))>,
    uncut: &Uncut<'_>,
) -> Option<Survey> {
    // The top bits of differences stand for comparisons, which AVX2 is slow at in 64 bits.
    let (limit, edge) = (uncut.len as u64, uncut.edge.min(uncut.len + 1) as u64);
    let (mut outside, mut len_bits, mut inside_edge, mut longest) = (0, 0, u64::MAX, 0);
    for (pair, (cut_start, cut_len)) in pairs {
        let [start, end]: [u64; 2] = pair.map(I::into);
        let len = end.wrapping_sub(start);
        (*cut_start, *cut_len) = (start as usize, len as u32);
        outside |= start | end | limit.wrapping_sub(end);
        inside_edge &= start.wrapping_sub(edge);
        (len_bits, longest) = (len_bits | len, longest.max(len as u32));
    }
    let survey = Survey { longest: longest as usize, reaches_edge: inside_edge >> 63 == 0 };
    (outside >> 63 == 0 && len_bits <= LONGEST_CUT.into()).then_some(survey)
}

#[inline(never)]
fn clamp(uncut: &Uncut<'_>, starts: &mut [usize], lens: &mut [u32]) -> Survey {
    let mut survey = Survey { longest: 0, reaches_edge: false };
    for (number, (start, len)) in uncut.numbers.clone().zip(starts.iter_mut().zip(lens)) {
        let range = uncut.slices.range(number, uncut.len);
        (*start, *len) = (range.start, range.len().min(LONGEST_CUT as usize) as u32);
        survey.longest = survey.longest.max(*len as usize);
        survey.reaches_edge |= range.start >= uncut.edge;
    }
    survey
}
