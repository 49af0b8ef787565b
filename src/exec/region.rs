//! What one kernel call reads, and how that becomes tiles: of the inputs and the mask themselves, or
//! of buffers that they are staged in.

use arrayvec::ArrayVec;

use super::Job;
use super::flags::{flag_bytes, stage_flags};
use crate::kernel::order::SHORT_ROW_BYTES;
use crate::kernel::{LoopShape, Operands};
use crate::plan::{Axis, Place, Plan, ResultTile};
use crate::simd::{BLOCK_BYTES, Extent, MAX_STREAMS, MAX_VECTOR_BYTES, Span, Tile, coalesce};

/// Some items, each a grid of rows and columns. A row of narrow columns is several `joined` rows of
/// the input, which adjoin in the data, but need not in the other input or the mask.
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

    /// Only a region that is read in place, and repeats its elements, is large enough to saturate this.
    #[inline]
    pub(super) fn size(&self) -> usize {
        self.items.len.saturating_mul(self.rows.len * self.width())
    }

    /// Its items, rows and columns in the data or in the mask, if its joined rows adjoin there.
    #[inline]
    fn extents(&self, of: fn(Axis) -> Extent) -> [Extent; 3] {
        [of(self.items), of(self.rows), Extent { len: self.width(), ..of(self.columns) }]
    }

    /// Its axes in the other input or in the mask, with the innermost as long as they can be.
    fn coalesced(&self, of: fn(Axis) -> Extent) -> [Extent; 4] {
        coalesce([self.items, self.rows, self.joined, self.columns].map(of))
    }

    /// Its tile in the other input or in the mask, which may be read past a line if it has no gaps.
    fn in_place<'a>(&self, data: Span<'a>, first: usize, of: fn(Axis) -> Extent) -> Tile<'a> {
        let (extents, size) = (self.extents(of), self.size());
        let [.., line] = coalesce(extents);
        let gapless_end = if line.len == size && line.stride == 1 { first + size } else { 0 };
        data.tile(first, extents, gapless_end)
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

impl Job<'_> {
    /// The kernel that runs. Staged elements are contiguous, whatever their strides were.
    #[inline]
    pub(super) fn loop_shape(&self) -> LoopShape {
        match self.plan.loop_shape {
            LoopShape::Strided if self.kernels.staging.is_some() => LoopShape::Columns,
            shape => shape,
        }
    }

    /// Whether the kernel can read the other input or the mask as it lies.
    #[inline]
    fn fits(&self, of: fn(Axis) -> Extent) -> bool {
        let Plan { lanes, traits, .. } = self.plan;
        let [across, batch, run] = [self.plan.across, self.plan.batch, self.plan.run()].map(of);
        let joins =
            *lanes == 1 || across.stride.checked_mul(across.len as isize) == Some(run.stride);
        // Rows that do not fill a block are read past their ends, which takes lines with no gaps.
        let fills_block = run.len.saturating_mul(SHORT_ROW_BYTES) >= traits.short_row * BLOCK_BYTES;
        match self.loop_shape() {
            LoopShape::Rows => run.stride == self.plan.run().stride.signum(),
            LoopShape::ShortRows => {
                run.stride == 1 && (fills_block || batch.stride == run.len as isize)
            }
            LoopShape::Columns => joins && across.stride == 1,
            LoopShape::Strided => joins,
        }
    }

    /// Whether there is a mask that the kernel cannot read as it lies.
    #[inline]
    pub(super) fn stages_flags(&self) -> bool {
        self.flags.is_some_and(|flags| flag_bytes(flags).is_none() || !self.fits(Axis::in_mask))
    }

    /// The same for the other input of a pair.
    #[inline]
    pub(super) fn arranges_other(&self) -> bool {
        self.other.is_some() && !self.fits(Axis::in_other)
    }

    /// The same for the input that the plan follows. Elements that are converted are gathered by that.
    #[inline]
    fn arranges_input(&self) -> bool {
        self.plan.gathers_rows() && self.kernels.staging.is_none()
    }

    /// The bytes that staging takes for each element, which is 0 if nothing is staged.
    #[inline]
    pub(super) fn staged_bytes(&self) -> usize {
        let parts = self.kernels.staging.as_ref().map_or(0, |it| it.parts * it.part_bytes);
        let copies = usize::from(self.arranges_input()) + usize::from(self.arranges_other());
        parts + copies * self.plan.traits.element_bytes + usize::from(self.stages_flags())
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
        let mut arranged = |data, first, of| {
            let target = buffer(self.plan.traits.element_bytes);
            region.staged((self.kernels.arrange)(
                self.isa,
                data,
                first,
                region.coalesced(of),
                target,
            ))
        };
        let input = if self.arranges_input() {
            arranged(self.input, region.first.data, Axis::in_data as fn(_) -> _)
        } else {
            self.input_tile(region)
        };
        let mut inputs = [Some(input), None];
        if let Some(other) = self.other {
            inputs[1] = Some(if self.arranges_other() {
                arranged(other.data, region.first.other, Axis::in_other)
            } else {
                region.in_place(other.data, region.first.other, Axis::in_other)
            });
            if other.is_first {
                inputs.reverse();
            }
        }
        for input in inputs.into_iter().flatten() {
            let Some(staging) = &self.kernels.staging else {
                tiles.push(input);
                continue;
            };
            let parts = if self.other.is_some() { staging.parts / 2 } else { staging.parts };
            let first = buffer(staging.part_bytes);
            let second = if parts == 2 { buffer(staging.part_bytes) } else { &mut [] };
            let operands = &Operands { tiles: &[input.coalesced()], params: self.params };
            staging.convert.call(self.isa, operands, [&mut *first, &mut *second]);
            for part in [&*first, &*second].into_iter().take(parts) {
                tiles.push(region.staged(Span::of_numbers(part, staging.part_bytes)));
            }
        }
        match self.flags {
            Some(flags) if self.stages_flags() => {
                let staged = buffer(1);
                stage_flags(
                    self.isa,
                    flags,
                    region.first.mask,
                    region.coalesced(Axis::in_mask),
                    &mut staged[..size],
                );
                tiles.push(region.staged(Span::new(staged)));
            }
            flags => tiles.extend(
                flags
                    .and_then(flag_bytes)
                    .map(|bytes| region.in_place(bytes, region.first.mask, Axis::in_mask)),
            ),
        }
        tiles
    }
}
