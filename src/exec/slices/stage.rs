//! The tiles that the kernels for ragged rows read: a line itself, or a staged copy of some of it.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::SlicedJob;
use crate::exec::flags::{flag_bytes, stage_flags};
use crate::kernel::Operands;
use crate::plan::Place;
use crate::simd::{Extent, MAX_STREAMS, MAX_VECTOR_BYTES, Span, Tile};

/// What is staged at once stays in the first-level cache.
const STAGE_BYTES: usize = 24 << 10;

/// A gap this short between two slices is staged with them, which costs less than stopping.
const STAGED_GAP: usize = 8;

/// Stretches of the axis are staged one after another.
pub(super) type Stretches = ArrayVec<Range<usize>, 128>;

pub(super) type Tiles<'a> = ArrayVec<Tile<'a>, MAX_STREAMS>;

fn line_of(span: Span<'_>, first: usize, line: Extent) -> Tile<'_> {
    span.tile(first, [Extent::UNIT, Extent::UNIT, line], 0)
}

impl SlicedJob<'_> {
    /// Whether the kernels cannot read a line as it lies.
    pub(super) fn stages(&self) -> bool {
        let axis = self.sliced.axis;
        let stages_flags =
            self.flags.is_some_and(|flags| flag_bytes(flags).is_none() || axis.mask != 1);
        axis.stride != 1 || stages_flags || self.kernels.staging.is_some()
    }

    /// The bytes that an element takes in the stage: as it is, converted, and as a flag.
    fn staged_bytes(&self) -> usize {
        let parts = self.kernels.staging.as_ref().map_or(0, |it| it.parts * it.part_bytes);
        self.kernels.traits.element_bytes + parts + usize::from(self.flags.is_some())
    }

    /// The most elements that are staged at once.
    pub(super) fn stage_room(&self) -> usize {
        STAGE_BYTES / self.staged_bytes()
    }

    /// The elements in each buffer of a stage with `room`. Short cuts are read past their ends.
    fn padded(&self, room: usize) -> usize {
        (room + self.kernels.traits.short_row).next_multiple_of(MAX_VECTOR_BYTES)
    }

    pub(super) fn stage_bytes(&self, room: usize) -> usize {
        self.padded(room) * self.staged_bytes()
    }

    /// The line that starts at `first`, as it lies.
    pub(super) fn line_tiles(&self, first: Place) -> Tiles<'_> {
        let (axis, mut tiles) = (self.sliced.axis, Tiles::new());
        tiles.push(line_of(self.input, first.data, axis.in_data()));
        tiles.extend(
            self.flags.and_then(flag_bytes).map(|bytes| line_of(bytes, first.mask, axis.in_mask())),
        );
        tiles
    }

    /// A padded copy of `stretches` of the line that starts at `first`.
    pub(super) fn staged_tiles<'s>(
        &self,
        first: Place,
        stretches: &[Range<usize>],
        mut stage: &'s mut [u8],
    ) -> Tiles<'s> {
        let (axis, len) = (self.sliced.axis, stretches.iter().map(Range::len).sum());
        let (mut tiles, padded) = (Tiles::new(), self.padded(len));
        let mut buffer =
            |bytes: usize| stage.split_off_mut(..padded * bytes).expect("the stage has room");
        let (line, raw) = (
            line_of(self.input, first.data, axis.in_data()),
            buffer(self.kernels.traits.element_bytes),
        );

        if let Some(staging) = &self.kernels.staging {
            let mut parts = [1, 2]
                .map(|part| buffer(if part <= staging.parts { staging.part_bytes } else { 0 }));
            if len > 0 {
                let source = match stretches {
                    [only] => line.window(only.start, len),
                    _ => (self.ragged.gather)(line, stretches, raw).whole().window(0, len),
                };
                let operands = &Operands { tiles: &[source], params: self.params };
                staging.convert.call(self.isa, operands, parts.each_mut().map(|part| &mut **part));
            }
            let parts = parts.into_iter().take(staging.parts);
            tiles.extend(parts.map(|part| Span::of_numbers(part, staging.part_bytes).whole()));
        } else {
            tiles.push((self.ragged.gather)(line, stretches, raw).whole());
        }

        if let Some(flags) = self.flags {
            let staged = buffer(1);
            let mut rest = &mut *staged;
            for stretch in stretches {
                let target = rest.split_off_mut(..stretch.len()).expect("the stage has room");
                let extent = Extent { len: stretch.len(), stride: axis.mask };
                stage_flags(
                    self.isa,
                    flags,
                    first.along(axis, stretch.start).mask,
                    [Extent::UNIT, Extent::UNIT, Extent::UNIT, extent],
                    target,
                );
            }
            tiles.push(Span::new(staged).whole());
        }
        tiles
    }
}

/// Finds the stretches that hold as many of the leading cuts as fit `room`, and the place of each cut
/// among them. Returns how many cuts that is. Those that are empty, or above `longest`, are not staged.
pub(super) fn place_cuts(
    (starts, lens): (&[usize], &[u32]),
    [room, longest]: [usize; 2],
    places: &mut [usize],
    stretches: &mut Stretches,
) -> usize {
    stretches.clear();
    // The open stretch, and the elements in those before it.
    let (mut open, mut before, mut count) = (0..0, 0, 0);
    for ((&start, &len), place) in starts.iter().zip(lens).zip(places) {
        let (len, end) = (len as usize, start + len as usize);
        let joins = (open.start..=open.end + STAGED_GAP).contains(&start) && len <= longest;
        if joins && before + (end.max(open.end) - open.start) <= room {
            (*place, open.end) = (before + (start - open.start), end.max(open.end));
        } else if len == 0 || len > longest {
            *place = 0;
        } else if before + open.len() + len <= room && stretches.remaining_capacity() > 1 {
            before += open.len();
            stretches.extend(Some(open).filter(|open| !open.is_empty()));
            (*place, open) = (before, start..end);
        } else {
            break;
        }
        count += 1;
    }
    stretches.extend(Some(open).filter(|open| !open.is_empty()));
    count
}
