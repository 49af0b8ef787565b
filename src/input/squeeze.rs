//! Copies narrow elements that lie close together, such as one channel of an image. A granule of them is loaded with
//! its gaps, and one shuffle squeezes those out.

use super::piece::Piece;
use crate::simd::{
    Entry, Extent, GRANULE_BYTES, Kernel, Shuffles, Signature, Span, Supported, shuffle_granules,
};

/// The fewest elements that a shuffle must give, and the fewest granules in a line, for this to pay.
const LEAST_ELEMENTS: usize = 3;
const LEAST_GRANULES: usize = 2;

/// The fewest elements in a piece that pay for working out the shuffle.
const LEAST_SIZE: usize = 128;

/// Fills `target` with the elements of `piece` in row-major order, and returns true, if they lie close enough.
pub(crate) fn squeeze(isa: Supported, data: Span<'_>, piece: &Piece, target: &mut [u8]) -> bool {
    let ([outer, middle, lines, line], bytes) = (piece.axes, data.element_bytes());
    if !data.owns_gaps() || piece.size() < LEAST_SIZE {
        return false;
    }
    let (pattern, starts) = match Pattern::new(line, lines, bytes) {
        Some(pattern) => (pattern, [Extent::UNIT, outer, middle, Extent::UNIT]),
        None if line.stride == 1 => return false,
        None => match Pattern::new(Extent::UNIT, line, bytes) {
            Some(pattern) => (pattern, [outer, middle, lines, Extent::UNIT]),
            None => return false,
        },
    };
    let starts = &Piece { axes: starts, ..*piece };
    const { &Entry::new::<Pattern>() }.call(isa, (&pattern, data, starts), target)
}

/// A line of *units*, each of which is one element or a short line of them. All its sizes are in bytes.
struct Pattern {
    /// The size of a unit in the target, and the step from one to the next in the source.
    unit: usize,
    step: isize,
    /// The units in a line, and in one shuffle.
    len: usize,
    together: usize,
    /// How many shuffles have a granule that is inside the line.
    granules: usize,
    /// Where a line's lowest byte is, from its first element's, and how far the line reaches from there.
    lowest: isize,
    reach: usize,
    /// Where each byte of the target is in its granule. Granules are taken from the end of a line that runs downwards.
    sources: [u8; GRANULE_BYTES],
}

impl Pattern {
    fn new(unit: Extent, along: Extent, bytes: usize) -> Option<Self> {
        let distance = |it: Extent| it.stride.unsigned_abs().saturating_mul(bytes);
        let unit_reach = distance(unit).saturating_mul(unit.len - 1).saturating_add(bytes);
        let spare = GRANULE_BYTES.checked_sub(unit_reach)?;
        if !(1..=GRANULE_BYTES).contains(&distance(along)) {
            return None;
        }
        let together = (spare / distance(along) + 1).min(GRANULE_BYTES / bytes / unit.len);
        let reach = distance(along) * (along.len - 1) + unit_reach;
        if together * unit.len < LEAST_ELEMENTS || reach < LEAST_GRANULES * GRANULE_BYTES {
            return None;
        }

        let (step, inner) =
            (along.stride * bytes as isize, unit.stride.wrapping_mul(bytes as isize));
        let below = if inner < 0 { unit_reach - bytes } else { 0 };
        let first = (below + if step < 0 { spare } else { 0 }) as isize;
        let places = (0..together as isize).flat_map(|number| {
            let element = move |index| first + number * step + index * inner;
            (0..unit.len as isize).flat_map(move |index| (element(index)..).take(bytes))
        });
        let mut sources = [0; GRANULE_BYTES];
        sources.iter_mut().zip(places).for_each(|(source, place)| *source = place as u8);
        let lowest = step.min(0) * (along.len as isize - 1) - below as isize;
        let granules = (reach - GRANULE_BYTES) / (together * distance(along)) + 1;
        Some(Self {
            unit: unit.len * bytes,
            step,
            len: along.len,
            together,
            granules,
            lowest,
            reach,
            sources,
        })
    }

    /// Fills the start of `target` from one `line`. It may write over what follows.
    #[inline(always)]
    fn copy<S: Shuffles>(&self, line: &[u8], target: &mut [u8]) {
        let Self { unit, step, len, together, ref sources, .. } = *self;
        let (first, size) =
            (if step < 0 { line.len() - GRANULE_BYTES } else { 0 }, together * unit);
        let (step, mut count) = (step * together as isize, self.granules);
        while count > 0 && (count - 1) * size + GRANULE_BYTES > target.len() {
            count -= 1;
        }
        shuffle_granules::<S>(count, (line, first, step), (target, size), sources);
        // Another granule would reach past the line, or past the target.
        let (mut from, mut at) = (first.wrapping_add_signed(count as isize * step), 0);
        for byte in target[..len * unit].iter_mut().skip(count * size) {
            *byte = line[from.wrapping_add(sources[at].into())];
            at += 1;
            if at == size {
                (from, at) = (from.wrapping_add_signed(step), 0);
            }
        }
    }
}

impl Signature for Pattern {
    /// The piece has the first element of each line.
    type Input<'a> = (&'a Self, Span<'a>, &'a Piece);
    type Output<'a> = &'a mut [u8];
    type Result = bool;
}

impl Kernel<Self> for Pattern {
    #[inline(always)]
    fn run<S: Shuffles>(
        (pattern, data, starts): (&Self, Span<'_>, &Piece),
        target: &mut [u8],
    ) -> bool {
        // SSE2 has no such shuffle.
        if const { S::IS_FALLBACK } {
            return false;
        }
        let (all, size) = (data.with_gaps(), pattern.len * pattern.unit);
        for (number, start) in starts.line_starts().enumerate() {
            let lowest = (start * data.element_bytes()).wrapping_add_signed(pattern.lowest);
            pattern.copy::<S>(&all[lowest..][..pattern.reach], &mut target[number * size..]);
        }
        true
    }
}
