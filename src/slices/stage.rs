//! The tiles that the kernels for ragged rows read: a line itself, or a staged copy of some of it.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::job::SlicedJob;
use crate::engine::axes::Place;
use crate::engine::loader::{Loader, Tiles};
use crate::input::piece::Piece;
use crate::input::source::Lent;
use crate::simd::{Extent, MAX_VECTOR_BYTES};

/// A gap this short between two slices is staged with them, which costs less than stopping.
const STAGED_GAP: usize = 8;

/// Stretches of the axis are staged one after another.
pub(crate) type Stretches = ArrayVec<Range<usize>, 128>;

impl<'a> SlicedJob<'a> {
    /// The elements in each buffer of a stage with `room`. Short segments are read past their ends.
    fn padded(&self, room: usize) -> usize {
        room + self.short_row()
    }

    /// The loaders that put every operand in a buffer, since segments have one place in all of them.
    #[inline]
    fn stagers(&self) -> impl Iterator<Item = Loader<'a>> {
        self.loaders().map(|loader| Loader { fits: loader.converter.is_some(), ..loader })
    }

    pub(crate) fn stage_bytes(&self, room: usize) -> usize {
        self.stagers()
            .map(|it| it.stage_bytes(self.padded(room)))
            .sum::<usize>()
            .next_multiple_of(MAX_VECTOR_BYTES)
    }

    /// Adds the tiles of the line that starts at `first`, in a job that stages nothing.
    #[inline(always)]
    pub(crate) fn add_line<'s>(&'s self, first: Place, tiles: &mut Tiles<'s>) {
        for (operand, Lent { source, .. }) in self.reducing.operands.iter().enumerate() {
            let (data, line) = (
                source.in_place().expect("the job stages nothing"),
                self.sliced.axis.extent(operand),
            );
            tiles.push(data.line(first.0[operand], line));
        }
    }

    /// The same for a padded copy of `stretches` of the line that starts at `first`.
    pub(crate) fn add_staged<'s>(
        &self,
        first: Place,
        stretches: &[Range<usize>],
        mut scratch: &'s mut [u8],
        tiles: &mut Tiles<'s>,
    ) {
        let axis = &self.sliced.axis;
        let room = self.padded(stretches.iter().map(Range::len).sum());
        let line = Extent { len: room, stride: 1 };
        for (operand, loader) in self.stagers().enumerate() {
            let pieces = stretches.iter().filter(|it| !it.is_empty()).scan(0, |staged, stretch| {
                let line = Extent { len: stretch.len(), stride: axis.strides[operand] };
                *staged += line.len;
                Some((
                    *staged - line.len,
                    Piece::line(
                        first.0[operand].wrapping_add_signed(stretch.start as isize * line.stride),
                        line,
                    ),
                ))
            });
            loader.stage(pieces, room, &mut scratch, |it| tiles.push(it.line(0, line)));
        }
    }
}

/// Finds the stretches that hold as many of the leading segments as fit `room`, and the place of each segment
/// among them. Returns how many segments that is. Those that are empty, or above `longest`, are not staged.
pub(crate) fn place_segments(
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
