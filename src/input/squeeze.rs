//! Copies narrow elements that lie close together, such as one channel of an image. A granule of them is loaded with
//! its gaps, and one shuffle squeezes those out.

use super::piece::Piece;
use crate::simd::{
    Entry, Extent, GRANULE_BYTES, Kernel, Shuffles, Signature, Span, Supported, shuffle_granules,
};

/// The fewest elements that a shuffle must give, and the fewest in a line, for this to pay.
const LEAST_ELEMENTS: usize = 3;
const LEAST_LINE: usize = 8;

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
    /// The shuffles in a line. The granule of the last may reach past it.
    granules: usize,
    /// How far a line's first granule starts before its first element.
    before: usize,
    /// Where each byte of the target is in its granule. Granules are taken from the end of a line that runs downwards.
    sources: [u8; GRANULE_BYTES],
}

impl Pattern {
    fn new(unit: Extent, along: Extent, bytes: usize) -> Option<Self> {
        let distance = |it: Extent| it.stride.unsigned_abs().saturating_mul(bytes);
        let unit_reach = distance(unit).saturating_mul(unit.len - 1).saturating_add(bytes);
        let spare = GRANULE_BYTES.checked_sub(unit_reach)?;
        // A contiguous unit that has a granule to itself needs no shuffle.
        if distance(along) == 0 || distance(along) > GRANULE_BYTES && unit.stride == 1 {
            return None;
        }
        let together = (spare / distance(along) + 1).min(GRANULE_BYTES / bytes / unit.len);
        if together * unit.len < LEAST_ELEMENTS || along.len * unit.len < LEAST_LINE {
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
        let (len, granules) = (along.len, along.len.div_ceil(together));
        Some(Self {
            unit: unit.len * bytes,
            step,
            len,
            together,
            granules,
            before: first as usize,
            sources,
        })
    }

    /// Fills the start of `target` from the line whose first element is at byte `start` of `data`. It may write over
    /// what follows.
    #[inline(always)]
    fn copy<S: Shuffles>(&self, data: &[u8], start: usize, target: &mut [u8]) {
        let Self { unit, step, len, together, ref sources, .. } = *self;
        let (first, size) = (start.wrapping_sub(self.before), together * unit);
        let (step, mut count) = (step * together as isize, self.granules);
        let granule = |number: usize| first.wrapping_add_signed(number as isize * step);
        let is_inside = |at: usize| at < data.len().saturating_sub(GRANULE_BYTES - 1);
        while count > 0
            && !(is_inside(granule(count - 1))
                && (count - 1) * size + GRANULE_BYTES <= target.len())
        {
            count -= 1;
        }
        if !is_inside(first) {
            count = 0;
        }
        shuffle_granules::<S>(count, (data, first, step), (target, size), sources);
        // Another granule would reach past the data, or past the target.
        let (mut from, mut at) = (granule(count), 0);
        for byte in target[..len * unit].iter_mut().skip(count * size) {
            *byte = data[from.wrapping_add(sources[at].into())];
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
            pattern.copy::<S>(all, start * data.element_bytes(), &mut target[number * size..]);
        }
        true
    }
}
