//! Shapes and strides in, a plan out. Nothing here is generic, and nothing touches the data.

use std::mem::take;
use std::ops::Range;

use super::axes::{Axis, Place, Request, SimpleAxes};
use super::indexing::divide;
use super::kernel::order::{
    Joining, are_short_columns, gathered_stride, is_gathered_row, is_short_under, is_small_batch,
    least_gathered,
};
use super::output::store::Places;
use super::table::{KernelTraits, LoopShape};
use crate::simd::{AHEAD_BYTES, Extent, UNCACHED_BYTES};

/// A strided run of at least this length is worth reading along.
const LONG_STRIDED_RUN: usize = 64;

/// Bytes with a stride of up to this are close together.
const CLOSE_BYTES: usize = 4;

/// A kernel call on fewer elements than this costs more to make than to run.
const SMALL_CALL: usize = 256;

/// This many bytes are folded, or gathered along a row, in the time of one wider element.
const BYTES_AS_ONE: usize = 4;

/// A batch of at least this many items spreads the cost of a call.
const LONG_BATCH: usize = 16;

/// Of this many rows, few are left over from the groups that short rows are folded in.
const BATCHED_ROWS: usize = 64;

/// A query is a row of up to this size that at least this many others meet.
const QUERY_BYTES: usize = 16 << 10;
const QUERIED_ROWS: usize = 64;

/// The tails of shorter rows leave so many holes in the prefetches that the hardware loses the stream.
const PREFETCHED_ROW_BYTES: usize = 1024;

/// An input of this size is taken to come from RAM. If a light fold reads it in order, the hardware keeps up, and
/// prefetching costs a Zen 3 a fifth of its speed.
const RAM_BYTES: usize = 32 << 20;

/// How a reduction walks its input. The order of operations follows from the input's layout alone.
#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) traits: KernelTraits,
    pub(crate) loop_shape: LoopShape,
    /// If the innermost axes are too short for that loop, the job runs on copies, as rows or as columns.
    pub(crate) gathered: Option<LoopShape>,
    /// Whether it is the plan for those copies.
    pub(crate) reads_copies: bool,
    pub(crate) axes: SimpleAxes,
    /// How many of the operands are inputs. A mask may follow them.
    pub(crate) inputs: usize,
    /// The position of the first element, which is not 0 in a slice of an axis.
    pub(crate) first_position: usize,
    pub(crate) joining: Joining,
    /// The rows of narrow columns that are read as one. It is 1 for other columns, and for rows.
    pub(crate) lanes: usize,
    /// The length of the run that one block covers.
    pub(crate) block: usize,

    /// The first kept axes as one: the columns that a kernel folds side by side. Rows have one.
    pub(crate) across: Axis,
    /// The next kept axes as one: the items of a kernel call.
    pub(crate) batch: Axis,
    /// Where the other kept axes start in `kept`.
    outer: usize,
}

impl Plan {
    /// Plans `request`, and hands the plan to `then`, since it is too large to return from a small call.
    #[inline]
    pub(crate) fn with<R>(
        request: Request<'_>,
        inputs: usize,
        traits: KernelTraits,
        then: impl FnOnce(&Self) -> R,
    ) -> R {
        let mut plan = Self::blank(inputs, traits);
        plan.axes.simplify(request);
        plan.choose_loops();
        then(&plan)
    }

    /// A plan whose axes are still to be simplified, and whose loops are still to be chosen.
    #[inline(always)]
    pub(crate) fn blank(inputs: usize, traits: KernelTraits) -> Self {
        Self {
            traits,
            loop_shape: LoopShape::Rows,
            gathered: None,
            reads_copies: false,
            axes: SimpleAxes::blank(),
            inputs,
            first_position: 0,
            joining: Joining::NONE,
            lanes: 1,
            block: traits.column_steps,
            across: Axis::UNIT,
            batch: Axis::UNIT,
            outer: 0,
        }
    }

    /// A clone, whose long code a program has only once.
    #[inline(never)]
    pub(crate) fn copy(&self) -> Self {
        self.clone()
    }

    /// Decides all that follows from the simplified axes, in place of any earlier choice.
    pub(crate) fn choose_loops(&mut self) {
        (self.joining, self.lanes, self.block) = (Joining::NONE, 1, self.traits.column_steps);
        (self.across, self.batch, self.outer) = (Axis::UNIT, Axis::UNIT, 0);
        self.choose_loop_shape();
        self.gathered = self.choose_gathering();
        self.choose_batch();
    }

    pub(crate) fn run(&self) -> Axis {
        self.axes.reduced[0]
    }

    /// Whether the kernel for columns runs, on vectors or one lane wide.
    pub(crate) fn has_columns(&self) -> bool {
        matches!(self.loop_shape, LoopShape::Columns | LoopShape::Strided)
    }

    /// Whether the kernel for rows runs on copies of them, as their elements are not contiguous.
    #[inline]
    pub(crate) fn gathers_rows(&self) -> bool {
        self.loop_shape == LoopShape::Rows && self.run().stride().abs() != 1
    }

    /// Whether kernels with these traits fold strided columns from copies. They must if they have no scalar loop.
    /// Copies are also faster for short runs with positions, and for bytes that a shuffle can gather.
    #[inline]
    pub(crate) fn stages_columns(&self, traits: &KernelTraits) -> bool {
        !traits.follows_strides
            || traits.positions && self.run().len < LONG_STRIDED_RUN
            || traits.element_bytes == 1
                && self.across.len >= LONG_BATCH
                && self.across.distance() < CLOSE_BYTES
    }

    /// Whether a pair's second operand is a query vector: one row that many long rows all meet, and that fits
    /// the first-level cache.
    pub(crate) fn has_query(&self) -> bool {
        let run = self.run();
        self.loop_shape == LoopShape::Rows
            && self.axes.results >= QUERIED_ROWS
            && self.inputs == 2
            && run.strides[1] == 1
            && run.len <= QUERY_BYTES / self.traits.element_bytes
            && self.axes.reduced[1..].iter().chain(&self.axes.kept).all(|axis| axis.strides[1] == 0)
    }

    /// Whether the input is large, and what lies just past each part of a row is mostly read next.
    #[inline]
    pub(crate) fn prefetches_rows(&self) -> bool {
        let least = if self.axes.gapless_end > 0 { PREFETCHED_ROW_BYTES } else { 8 * AHEAD_BYTES };
        // Rows that meet a query are bound by their loads until they come from RAM.
        let (run, bytes) = (self.run(), self.bytes());
        let is_plain_stream =
            self.axes.gapless_end > 0 && self.traits.follows_strides && !self.traits.positions;
        run.stride() > 0
            && !(is_plain_stream && bytes >= RAM_BYTES)
            && run.len * self.traits.element_bytes >= least
            && bytes >= UNCACHED_BYTES
            && (bytes >= 8 * UNCACHED_BYTES || !self.has_query())
    }

    /// Whether one block is the whole of a result, so that nothing is merged after the kernel.
    pub(crate) fn is_one_block(&self) -> bool {
        self.axes.reduced.len() == 1
            && self.axes.repeats == 1
            && self.lanes == 1
            && self.run().len <= self.block
    }

    fn choose_loop_shape(&mut self) {
        let (run, traits) = (self.run(), self.traits);
        let kept_stride = self.axes.kept.first().map_or(0, |axis| axis.stride());
        let is_batch = self.axes.kept.first().is_some_and(|axis| axis.len >= BATCHED_ROWS);
        let short_row = if is_batch { traits.batched_row } else { traits.short_row };
        if run.stride() == 1 && run.len <= short_row {
            (self.loop_shape, self.block) = (LoopShape::ShortRows, short_row);
            return;
        }
        if run.stride().abs() == 1 && run.len >= traits.round {
            (self.loop_shape, self.block) = (LoopShape::Rows, traits.row_steps * traits.round);
            return;
        }
        let along_run = kept_stride == 0 && run.len > 1
            || run.len >= LONG_STRIDED_RUN && (1..kept_stride).contains(&run.stride().abs());
        let is_close =
            (1..=gathered_stride(traits.element_bytes)).contains(&run.stride().unsigned_abs());
        if along_run && is_close && run.len > traits.short_row.max(traits.round) {
            (self.loop_shape, self.block) =
                (LoopShape::Rows, traits.staged_row_steps * traits.round);
            return;
        }

        self.loop_shape = if kept_stride == 1 { LoopShape::Columns } else { LoopShape::Strided };
        self.across = if along_run { Axis { len: 1, ..run } } else { self.take_kept() };
        let (width, stride) = (self.across.len, self.across.stride());
        if stride.checked_mul(width as isize) == Some(run.stride()) {
            self.joining = traits.joining(width, run.len);
            self.lanes = self.joining.lanes(width, run.len);
            self.block *= self.lanes;
        }
    }

    #[inline]
    fn choose_gathering(&mut self) -> Option<LoopShape> {
        let (run, across, results) = (self.run(), self.across, self.axes.results);
        let KernelTraits { shifted, positions, .. } = self.traits;
        let count = divide(self.axes.count, self.axes.repeats).0;
        let size = count.saturating_mul(results);
        // Positions count the repeats too, which a copy leaves out.
        if positions && self.axes.repeats > 1
            || !(least_gathered(run.len)..=isize::MAX as usize).contains(&size)
        {
            return None;
        }
        let adjoin = across.stride().checked_mul(across.len as isize) == Some(run.stride());
        let mut is_short =
            across.len > 1 && are_short_columns(run.len, across.len, adjoin, results);
        // Only narrow integers have short rows this long, and their order does not show.
        is_short |= self.loop_shape == LoopShape::Strided
            && across.len == 1
            && (LONG_STRIDED_RUN + 1..=self.traits.short_row).contains(&run.len);
        let outer = take(&mut self.outer);
        let width = self.take_kept().len;
        self.outer = outer;
        let as_one = if self.traits.stored_bytes == 1 { BYTES_AS_ONE } else { 1 };
        let is_inner = |axis: &Axis| {
            self.axes.kept.first().is_none_or(|kept| axis.distance() < kept.distance())
        };
        if let Some(next) = self.axes.reduced.get(1) {
            // Many results side by side spread the cost of a call, but not that of a slow merge.
            let width =
                if shifted || positions || is_inner(next) { 1 } else { width.div_ceil(as_one) };
            is_short |= is_short_under(run.len, width, next.len, positions);
        } else if self.loop_shape == LoopShape::ShortRows {
            // A row has the same bits in any batch.
            return is_small_batch(run.len, width, results).then_some(LoopShape::Rows);
        }
        let is_row = is_inner(&run)
            && is_gathered_row(
                count.saturating_mul(as_one),
                self.axes.reduced.len(),
                run.extent(0),
            );
        is_short.then_some(if is_row { LoopShape::Rows } else { LoopShape::Columns })
    }

    /// A kernel call covers many items of a kept axis, unless a reduced axis serves better: then
    /// `batch` stays one item, and the calls batch along that axis instead.
    fn choose_batch(&mut self) {
        let (run, outer) = (self.run(), self.outer);
        if outer == self.axes.kept.len() {
            return;
        }
        // The axis nearest in memory wins, unless it is too short to make small calls worth it.
        // Those of a copy all join.
        let small_calls =
            !self.reads_copies && run.len.saturating_mul(self.across.len) < SMALL_CALL;
        let cost = |axis: &Axis| match axis.len {
            len @ ..LONG_BATCH if small_calls => (LONG_BATCH - len, 0),
            _ => (0, axis.distance()),
        };
        let best = (outer..self.axes.kept.len())
            .min_by_key(|&index| cost(&self.axes.kept[index]))
            .unwrap_or(outer);
        let has_blocks = self.loop_shape != LoopShape::Rows && run.len > self.block;
        let reduced = if has_blocks { self.axes.reduced.first() } else { self.axes.reduced.get(1) };
        if reduced.is_none_or(|axis| cost(&self.axes.kept[best]) <= cost(axis)) {
            (outer..best).rev().for_each(|at| self.axes.kept.swap(at, at + 1));
            self.batch = self.take_kept();
        }
    }

    /// Takes as many of the next kept axes as the input allows to be seen as one.
    #[inline(never)]
    pub(crate) fn take_kept(&mut self) -> Axis {
        let mut taken = Axis::UNIT;
        for axis in &self.axes.kept[self.outer..] {
            if taken.len == 1 {
                taken = Axis { len: 1, ..*axis };
            } else if !taken.adjoins(axis) {
                break;
            }
            taken.len *= axis.len;
            self.outer += 1;
        }
        taken
    }

    /// The next tile of results, from number `result` on: at most `limit` of them, and at least one
    /// item if the columns are narrow.
    #[inline(never)]
    pub(crate) fn tile_at(&self, result: usize, limit: usize) -> ResultTile {
        let (item, column) = divide(result, self.across.len);
        let (mut rest, item) = divide(item, self.batch.len);
        let mut first = self.axes.first.along(self.across, column).along(self.batch, item);
        for axis in &self.axes.kept[self.outer..] {
            let index;
            (rest, index) = divide(rest, axis.len);
            first = first.along(*axis, index);
        }
        let width = limit.min(self.across.len - column);
        let items = if column > 0 { 1 } else { divide(limit, width).0.min(self.batch.len - item) };
        ResultTile { first, items: Axis { len: items, ..self.batch }, width }
    }

    /// How many of `most` columns from `first` on to stage together. A gathered job takes whole kept axes, which
    /// one call then copies for all the rows. Its columns are numbered as its results are.
    #[inline]
    pub(crate) fn whole_columns(&self, first: Place, most: usize) -> usize {
        if !(self.reads_copies && self.has_columns()) {
            return most;
        }
        let (mut rest, mut whole) = (first.0[0], 1);
        for axis in &self.axes.kept {
            let index = rest % axis.len;
            let len = (most / whole).min(axis.len - index);
            (rest, whole) = (rest / axis.len, whole * len);
            if len < axis.len {
                break;
            }
        }
        whole
    }

    /// The places in the output of the results that have these numbers.
    #[inline]
    pub(crate) fn places(
        &self,
        mut numbers: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        std::iter::from_fn(move || {
            let places = (!numbers.is_empty()).then(|| self.output_at(numbers.clone()))?;
            numbers.start += places.count();
            Some(places)
        })
    }

    /// The places of as many of the leading `numbers` as lie evenly along three axes of the output.
    #[inline(never)]
    fn output_at(&self, numbers: Range<usize>) -> Places<'static> {
        let (mut first, mut rest) = (self.axes.output_first, numbers.start);
        // Axes join the extent at `depth` while they adjoin it. `whole` is its length, with the part before the first
        // number. No extent can follow one that starts midway, so `depth` then goes past the end.
        let (mut extents, mut depth, mut whole) = ([Extent { len: 1, stride: 1 }; 3], 0, 1);
        for axis in &self.axes.kept {
            let index;
            (rest, index) = divide(rest, axis.len);
            first = first.wrapping_add_signed(index as isize * axis.target);
            if let Some(inner) = extents.get(depth)
                && whole > 1
                && inner.stride.checked_mul(whole as isize) != Some(axis.target)
            {
                (depth, whole) = (if inner.len == whole { depth + 1 } else { extents.len() }, 1);
            }
            if let Some(extent) = extents.get_mut(depth) {
                extent.stride = if whole == 1 { axis.target } else { extent.stride };
                extent.len += (axis.len - 1 - index) * whole;
                whole *= axis.len;
            }
        }
        let [line, lines, items] = extents;
        Places { first, items, lines, line, order: None }.leading(numbers.len())
    }
}

/// Consecutive results that are folded together: `width` columns of each of some items.
#[derive(Clone, Copy)]
pub(crate) struct ResultTile {
    /// Where the first result's first element is.
    pub(crate) first: Place,
    pub(crate) items: Axis,
    pub(crate) width: usize,
}

impl ResultTile {
    pub(crate) fn results(&self) -> usize {
        self.items.len * self.width
    }
}
