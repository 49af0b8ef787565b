//! What one kernel call reads, and how that becomes tiles: of the input and the mask themselves, or
//! of buffers that they are staged in.

use arrayvec::ArrayVec;

use super::Job;
use super::flags::stage_flags;
use crate::kernel::{LoopShape, Operands};
use crate::plan::{Axis, Place, Plan, ResultTile};
use crate::simd::{Extent, MAX_STREAMS, MAX_VECTOR_BYTES, Span, Tile};

/// Short rows under this length are read past their ends, which takes flags with no gaps.
const UNPADDED_ROW: usize = 16;

/// Some items, each a grid of rows and columns. A row of narrow columns is several `joined` rows of
/// the input, which adjoin in the data, but need not in the mask.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub(super) first: Place,
    pub(super) items: Axis,
    pub(super) rows: Axis,
    pub(super) joined: Axis,
    pub(super) columns: Axis,
}

impl Region {
    /// These results, over this much of the run.
    #[inline]
    pub(super) fn new(plan: &Plan, results: ResultTile, run: Axis) -> Self {
        let ResultTile { first, items, width } = results;
        let (rows, columns) = if plan.has_columns() {
            (run, Axis { len: width, ..plan.across })
        } else {
            (Axis::UNIT, run)
        };
        Self { first, items, rows, joined: Axis::UNIT, columns }
    }

    /// The columns that a kernel sees.
    #[inline]
    pub(super) fn width(&self) -> usize {
        self.joined.len * self.columns.len
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.items.len * self.rows.len * self.width()
    }

    /// Its items, rows and columns in the data or in the mask, if its joined rows adjoin there.
    #[inline]
    fn extents(&self, of: fn(Axis) -> Extent) -> [Extent; 3] {
        [of(self.items), of(self.rows), Extent { len: self.width(), ..of(self.columns) }]
    }

    /// The part of up to `room` elements that starts at this item and column. It is whole items, or
    /// else all the rows of some columns.
    pub(super) fn part(&self, item: usize, column: usize, room: usize) -> Self {
        let (period, per_item) = (self.columns.len, self.rows.len * self.width());
        let (joined, column) = (column / period, column % period);
        let first = self.first.along(self.items, item).along(self.joined, joined);
        let mut part = Self { first: first.along(self.columns, column), ..*self };
        if per_item <= room {
            part.items.len = (room / per_item).min(self.items.len - item);
            return part;
        }
        // Powers of two keep the parts whole vectors wide.
        let most = room / self.rows.len;
        part.items.len = 1;
        if column == 0 && most >= period {
            part.joined.len = (1 << (most / period).ilog2()).min(self.joined.len - joined);
        } else {
            (part.joined.len, part.columns.len) = (1, (1 << most.ilog2()).min(period - column));
        }
        part
    }

    /// The tile of a buffer that holds its elements in order, with room to read past them.
    fn staged<'a>(&self, buffer: Span<'a>) -> Tile<'a> {
        let (rows, width) = (self.rows.len, self.width());
        let extents = [(self.items.len, rows * width), (rows, width), (width, 1)];
        buffer.tile(
            0,
            extents.map(|(len, stride)| Extent { len, stride: stride as isize }),
            usize::MAX,
        )
    }
}

/// Joins each extent to the next one inwards that it adjoins, so that the innermost are the longest.
pub(super) fn coalesce<const N: usize>(extents: [Extent; N]) -> [Extent; N] {
    let (mut joined, mut at) = ([Extent::UNIT; N], N - 1);
    for extent in extents.into_iter().rev().filter(|extent| extent.len > 1) {
        let inner = joined[at];
        if inner.len == 1 {
            joined[at] = extent;
        } else if inner.stride.checked_mul(inner.len as isize) == Some(extent.stride) {
            joined[at].len *= extent.len;
        } else {
            at -= 1;
            joined[at] = extent;
        }
    }
    joined
}

impl Job<'_> {
    /// The kernel that runs. Staged elements are contiguous, whatever their strides were.
    #[inline]
    pub(super) fn loop_shape(&self) -> LoopShape {
        match self.plan.loop_shape {
            LoopShape::Strided if self.kernels.staging.is_some() => LoopShape::Columns,
            shape => shape,
        }
    }

    /// Whether there is a mask that the kernel cannot read as it lies.
    #[inline]
    pub(super) fn stages_flags(&self) -> bool {
        let Some(flags) = self.flags else { return false };
        let (Plan { across, batch, lanes, .. }, run) = (self.plan, self.plan.run());
        let joins = *lanes == 1 || across.mask.checked_mul(across.len as isize) == Some(run.mask);
        let fits = match self.loop_shape() {
            LoopShape::Rows => run.mask == run.stride,
            LoopShape::ShortRows => {
                run.mask == 1 && (run.len >= UNPADDED_ROW || batch.mask == run.len as isize)
            }
            LoopShape::Columns => joins && across.mask == 1,
            LoopShape::Strided => joins,
        };
        flags.packed || !fits
    }

    /// The bytes that staging takes for each element, which is 0 if nothing is staged.
    #[inline]
    pub(super) fn staged_bytes(&self) -> usize {
        let parts = self.kernels.staging.as_ref().map_or(0, |it| it.parts * it.part_bytes);
        parts + usize::from(self.stages_flags())
    }

    /// The region in the input itself.
    #[inline]
    pub(super) fn input_tile(&self, region: &Region) -> Tile<'_> {
        self.input.tile(region.first.data, region.extents(Axis::in_data), self.plan.gapless_end)
    }

    /// A tile for each stream. What is staged goes to `stage`, which has room for the region.
    pub(super) fn tiles<'s>(
        &'s self,
        region: &Region,
        mut stage: &'s mut [u8],
    ) -> ArrayVec<Tile<'s>, MAX_STREAMS> {
        let (mut tiles, size) = (ArrayVec::new(), region.size());
        let mut buffer = |bytes: usize| {
            let padded = (size * bytes + MAX_VECTOR_BYTES).next_multiple_of(MAX_VECTOR_BYTES);
            stage.split_off_mut(..padded).expect("the stage was sized for the region")
        };
        if let Some(staging) = &self.kernels.staging {
            let first = buffer(staging.part_bytes);
            let second = if staging.parts == 2 { buffer(staging.part_bytes) } else { &mut [] };
            let source =
                self.input.tile(region.first.data, coalesce(region.extents(Axis::in_data)), 0);
            let operands = &Operands { tiles: &[source], params: self.params };
            staging.convert.call(self.isa, operands, [&mut *first, &mut *second]);
            for part in [&*first, &*second].into_iter().take(staging.parts) {
                tiles.push(region.staged(Span::of_numbers(part, staging.part_bytes)));
            }
        } else {
            tiles.push(self.input_tile(region));
        }
        match self.flags {
            Some(flags) if self.stages_flags() => {
                let staged = buffer(1);
                stage_flags(flags, region, &mut staged[..size]);
                tiles.push(region.staged(Span::new(staged)));
            }
            Some(flags) => {
                let (first, extents) = (region.first.mask, region.extents(Axis::in_mask));
                let [.., line] = coalesce(extents);
                let gapless_end =
                    if line.len == size && line.stride == 1 { first + size } else { 0 };
                tiles.push(Span::new(flags.bytes).tile(first, extents, gapless_end));
            }
            None => {}
        }
        tiles
    }
}
