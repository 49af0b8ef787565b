//! Turns a batch of a caller's indices into *segments*: the start and the length of each slice, clamped.

use std::ops::Range;

use crate::simd::{Entry, Kernel, Shuffles, Signature};
use crate::slices::ranges::{Indices, Slices};

/// A segment's length is saturated to this. No kernel takes one that long.
const LONGEST_SEGMENT: u32 = i32::MAX as u32;

/// Some checked slices, of an axis of `len` elements.
pub(crate) struct SliceBatch<'a> {
    pub(crate) slices: &'a Slices<'a>,
    pub(crate) numbers: Range<usize>,
    pub(crate) len: usize,
    /// The starts to look out for are this one and those above it.
    pub(crate) edge: usize,
}

/// What a batch of segments holds.
#[derive(Clone, Copy)]
pub(crate) struct Survey {
    pub(crate) longest: usize,
    pub(crate) reaches_edge: bool,
}

/// The signature that writes the start and the length of each segment.
pub(crate) struct FindSegments;

impl Signature for FindSegments {
    type Input<'a> = SliceBatch<'a>;
    type Output<'a> = (&'a mut [usize], &'a mut [u32]);
    type Result = Survey;
}

/// Plain loops, which the compiler vectorises for each instruction set.
pub(crate) const FIND_SEGMENTS: Entry<FindSegments> = Entry::new::<FindSegments>();

impl Kernel<FindSegments> for FindSegments {
    #[inline(always)]
    fn run<S: Shuffles>(batch: SliceBatch<'_>, segments: (&mut [usize], &mut [u32])) -> Survey {
        let (starts, lens) = segments;
        let unclamped = match batch.slices.indices {
            Indices::Narrow(indices) => cut(indices, &batch, starts, lens),
            Indices::Wide(indices) => cut(indices, &batch, starts, lens),
        };
        unclamped.unwrap_or_else(|| clamp(&batch, starts, lens))
    }
}

/// The quick way, for a batch in which nothing needs clamping. For any other, it returns `None`.
#[inline(always)]
fn cut<I: Copy + Into<u64>>(
    indices: &[I],
    batch: &SliceBatch<'_>,
    starts: &mut [usize],
    lens: &mut [u32],
) -> Option<Survey> {
    let (Range { start: first, end: after }, segments) =
        (batch.numbers.clone(), starts.iter_mut().zip(lens));
    if batch.slices.are_pairs {
        read_pairs(indices.as_chunks().0[first..after].iter().copied().zip(segments), batch)
    } else {
        let pairs = indices[first..after].iter().zip(&indices[first + 1..=after]);
        read_pairs(pairs.map(|(&start, &end)| [start, end]).zip(segments), batch)
    }
}

#[inline(always)]
fn read_pairs<'a, I: Into<u64>>(
    pairs: impl Iterator<Item = ([I; 2], (&'a mut usize, &'a mut u32))>,
    batch: &SliceBatch<'_>,
) -> Option<Survey> {
    // The top bits of differences stand for comparisons, which AVX2 is slow at in 64 bits.
    let (limit, edge) = (batch.len as u64, batch.edge.min(batch.len + 1) as u64);
    let (mut outside, mut len_bits, mut inside_edge, mut longest) = (0, 0, u64::MAX, 0);
    for (pair, (segment_start, segment_len)) in pairs {
        let [start, end]: [u64; 2] = pair.map(I::into);
        let len = end.wrapping_sub(start);
        (*segment_start, *segment_len) = (start as usize, len as u32);
        outside |= start | end | limit.wrapping_sub(end);
        inside_edge &= start.wrapping_sub(edge);
        (len_bits, longest) = (len_bits | len, longest.max(len as u32));
    }
    let survey = Survey { longest: longest as usize, reaches_edge: inside_edge >> 63 == 0 };
    (outside >> 63 == 0 && len_bits <= LONGEST_SEGMENT.into()).then_some(survey)
}

#[inline(never)]
fn clamp(batch: &SliceBatch<'_>, starts: &mut [usize], lens: &mut [u32]) -> Survey {
    let mut survey = Survey { longest: 0, reaches_edge: false };
    for (number, (start, len)) in batch.numbers.clone().zip(starts.iter_mut().zip(lens)) {
        let range = batch.slices.range(number, batch.len);
        (*start, *len) = (range.start, range.len().min(LONGEST_SEGMENT as usize) as u32);
        survey.longest = survey.longest.max(*len as usize);
        survey.reaches_edge |= range.start >= batch.edge;
    }
    survey
}
