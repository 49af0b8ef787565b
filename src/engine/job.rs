//! A planned reduction: its operands, how each is loaded, and its kernels.

use std::sync::atomic::AtomicBool;

use super::kernel::finish::Totals;
use super::kernel::merge::Merge;
use super::kernel::order::SHORT_ROW_BYTES;
use super::loader::{Loader, Tiles};
use super::plan::Plan;
use super::region::Region;
use super::table::{Kernels, LoopShape, OpTable};
use crate::input::piece::Piece;
use crate::input::source::Lent;
use crate::op::params::Params;
use crate::simd::{GRANULE_BYTES, StateArrays, Supported, Tile};

/// The copies of a tile's totals that [`Job::repeat`] works in.
pub(crate) const REPEAT_SLOTS: usize = 2;

/// From this many on, rows that have gaps and do not fill a granule are staged, and not folded one by one.
const STAGED_TINY_ROWS: usize = 16;

/// An op and its operands, which have one shape that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Reducing<'a> {
    pub(crate) table: &'static OpTable,
    pub(crate) params: &'a Params,
    pub(crate) isa: Supported,
    /// The inputs, and then the mask if there is one, which the table's kernels then read.
    pub(crate) operands: &'a [Lent<'a>],
    pub(crate) inputs: usize,
    /// Which of the op's inputs leads. It has changed places with the first.
    pub(crate) lead: usize,
}

impl<'a> Reducing<'a> {
    /// The loader of an operand for these kernels, which may be the retry's.
    #[inline]
    pub(crate) fn loader(
        &self,
        operand: usize,
        kernels: &'static Kernels,
        fits: bool,
    ) -> Loader<'a> {
        let converter = kernels.converter.as_ref().filter(|_| operand < self.inputs);
        Loader {
            source: &self.operands[operand].source,
            converter,
            fits,
            params: self.params,
            isa: self.isa,
        }
    }

    /// The number of each operand, in the order that the op takes them in.
    #[inline]
    pub(crate) fn in_order(&self) -> impl Iterator<Item = usize> + use<> {
        let lead = self.lead;
        (0..self.operands.len()).map(move |at| {
            if at == lead {
                0
            } else if at == 0 {
                lead
            } else {
                at
            }
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) reducing: &'a Reducing<'a>,
    /// Those of the op, or in a job that does results again, those of its retry.
    pub(crate) kernels: &'static Kernels,
    /// Whether they are the retry's. Its blocks may differ from the plan's, so each call takes only one of the plan's.
    /// The bits would otherwise depend on how threads share the blocks.
    pub(crate) is_retry: bool,
    /// The kernel that runs. Staged elements are contiguous, whatever their strides were.
    pub(crate) loop_shape: LoopShape,
    /// The bytes that staging takes for each element, which is 0 if nothing is staged.
    pub(crate) staged_bytes: usize,
    /// Set once some subtree settles every result, so that all threads can stop.
    pub(crate) settled: &'a AtomicBool,
}

impl<'a> Job<'a> {
    #[inline]
    pub(crate) fn new(plan: &'a Plan, reducing: &'a Reducing<'a>, settled: &'a AtomicBool) -> Self {
        Self::with_kernels(plan, reducing, reducing.table.kernels, settled)
    }

    fn with_kernels(
        plan: &'a Plan,
        reducing: &'a Reducing<'a>,
        kernels: &'static Kernels,
        settled: &'a AtomicBool,
    ) -> Self {
        let loop_shape = match plan.loop_shape {
            LoopShape::Strided if plan.stages_columns(&kernels.traits) => LoopShape::Columns,
            shape => shape,
        };
        let job =
            Self { plan, reducing, kernels, is_retry: false, loop_shape, staged_bytes: 0, settled };
        let each = (0..reducing.operands.len()).map(|operand| job.loader(operand).staged_bytes());
        Self { staged_bytes: each.sum(), ..job }
    }

    /// The job that does results again, for an op that has a retry.
    pub(crate) fn retrier(&self) -> Self {
        let Self { plan, reducing, settled, .. } = *self;
        let job = Self::with_kernels(plan, reducing, reducing.table.retry().kernels, settled);
        Self { is_retry: true, ..job }
    }

    #[inline]
    pub(crate) fn loader(&self, operand: usize) -> Loader<'a> {
        let fits = if operand == 0 { self.follows_lead() } else { self.follows(operand) };
        self.reducing.loader(operand, self.kernels, fits)
    }

    /// Whether the kernel, or a converter, reads the lead where it lies. The loop was chosen for its strides.
    #[inline]
    fn follows_lead(&self) -> bool {
        let Plan { loop_shape, axes, batch, .. } = self.plan;
        match loop_shape {
            LoopShape::Rows => !self.plan.gathers_rows() || self.kernels.converter.is_some(),
            LoopShape::ShortRows => {
                axes.gapless_end > 0 || batch.len < STAGED_TINY_ROWS || self.fills_granule()
            }
            _ => self.loop_shape == *loop_shape,
        }
    }

    /// Rows that do not fill a granule are read past their ends, which takes lines with no gaps.
    #[inline]
    fn fills_granule(&self) -> bool {
        let len = self.plan.run().len;
        len.saturating_mul(SHORT_ROW_BYTES) >= self.plan.traits.short_row * GRANULE_BYTES
    }

    /// Whether the kernel can follow the strides of an operand after the lead.
    #[inline(never)]
    fn follows(&self, operand: usize) -> bool {
        let Plan { lanes, .. } = self.plan;
        let [across, batch, run] =
            [&self.plan.across, &self.plan.batch, &self.plan.run()].map(|it| it.extent(operand));
        let joins =
            *lanes == 1 || across.stride.checked_mul(across.len as isize) == Some(run.stride);
        match self.loop_shape {
            LoopShape::Rows => run.stride == self.plan.run().stride().signum(),
            LoopShape::ShortRows => {
                run.stride == 1 && (self.fills_granule() || batch.stride == run.len as isize)
            }
            LoopShape::Columns => joins && across.stride == 1,
            LoopShape::Strided => joins,
        }
    }

    /// The tile of the only operand, in a job that stages nothing.
    #[inline]
    pub(crate) fn only_tile(&self, region: &Region) -> Option<Tile<'a>> {
        let [only] = self.reducing.operands else { return None };
        let (first, end) = (region.first.0[0], self.plan.axes.gapless_end);
        only.source.in_place().map(|data| data.inline_tile(first, region.extents(0), end))
    }

    /// A tile for each stream. What is staged goes to `scratch`, which has buffers of `room` elements. `held`
    /// tells what is in each.
    pub(crate) fn tiles<'s>(
        &'s self,
        region: &Region,
        (mut scratch, room): (&'s mut [u8], usize),
        held: &mut [Option<Piece>],
    ) -> Tiles<'s> {
        let mut tiles = Tiles::new();
        for operand in self.reducing.in_order() {
            let loader = self.loader(operand);
            match loader.in_place() {
                Some(data) if operand == 0 => tiles.push(data.tile(
                    region.first.0[0],
                    region.extents(0),
                    self.plan.axes.gapless_end,
                )),
                Some(data) => tiles.push(region.in_place(data, operand)),
                None => {
                    let take = |buffer| tiles.push(region.staged(buffer));
                    let (piece, held) = (region.piece(operand), &mut held[operand]);
                    let is_new = held.is_none_or(|held| !held.starts_with(&piece));
                    let new = is_new.then(|| (0, held.insert(piece).coalesced()));
                    loader.stage(new, room, &mut scratch, take);
                }
            }
        }
        tiles
    }

    /// Totals of this job, of all their elements.
    #[inline]
    pub(crate) fn totals<'t>(
        &'t self,
        states: StateArrays<'t>,
        stayed_in_range: bool,
    ) -> Totals<'t> {
        let (first_position, count) = (self.plan.first_position, self.plan.axes.count);
        Totals {
            first_position,
            stayed_in_range,
            ..Totals::new(states, count, self.reducing.params)
        }
    }

    #[inline]
    pub(crate) fn merge(&self, merge: &Merge<'_>) {
        self.kernels.merge.call(self.reducing.isa, merge, ());
    }

    /// Merges each of `totals` with itself as often as axes of stride 0 repeat it, with the help of a spare
    /// copy. Equal subtrees have equal totals, so doubling gives the tree's result in a few steps.
    #[cold]
    pub(crate) fn repeat(&self, [totals, power]: [StateArrays<'_>; REPEAT_SLOTS]) {
        let double = |states| self.merge(&Merge::run(&states, &states, 0));
        let lowest_bit = self.plan.axes.repeats.trailing_zeros();
        for _ in 0..lowest_bit {
            double(totals);
        }
        let mut higher_bits = self.plan.axes.repeats >> lowest_bit >> 1;
        power.copy_from(&totals);
        while higher_bits > 0 {
            double(power);
            if higher_bits & 1 == 1 {
                self.merge(&Merge::run(&totals, &power, 0));
            }
            higher_bits >>= 1;
        }
    }
}
