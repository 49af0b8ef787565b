//! A planned call: its operands, its kernels, and the ways that its results reach the outputs.

use std::ops::Range;

use super::kernel::{LineResults, LinesInput, MapInput, Upcoming};
use super::operand::{Operand, Spacing};
use super::plan::{LinePlan, Rectangle};
use super::table::{NormalizeTable, Stage};
use crate::engine::indexing::Placing;
use crate::engine::output::buffer::ResultBuffer;
use crate::engine::output::lines::LineSlots;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::op::params::Params;
use crate::simd::{Extent, MAX_VECTOR_BYTES, Span, Supported, with_uninit_scratch};

/// An op with its parameters checked.
#[derive(Clone, Copy)]
pub(super) struct Normalizer<'a> {
    pub(super) table: &'static NormalizeTable,
    pub(super) params: &'a Params,
    pub(super) reduction_params: &'a [Params; 3],
    pub(super) isa: Supported,
}

/// An output, and where the table's elements or its lines are in that.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) memory: &'a OutputMemory<'a>,
    pub(super) placing: &'a Placing,
}

/// A task's part of the output, and that of the statistics if they are wanted. Both are numbered strip by strip.
pub(super) struct Parts {
    pub(super) output: OutputPart,
    pub(super) statistics: Option<OutputPart>,
}

impl Parts {
    /// Gives away the leading `lines` lines, of `len` elements each.
    pub(super) fn take(&mut self, lines: usize, len: usize) -> Self {
        let statistics = self.statistics.as_mut().map(|it| it.take_columns(lines));
        Self { output: self.output.take_columns(lines * len), statistics }
    }
}

pub(super) struct LineJob<'a> {
    pub(super) op: Normalizer<'a>,
    pub(super) plan: LinePlan,
    pub(super) x: Operand<'a>,
    /// The input as it lies in memory, before any cast.
    pub(super) memory: Option<Span<'a>>,
    /// Whether the output is the input.
    pub(super) is_in_place: bool,
    pub(super) mask: Option<Operand<'a>>,
    /// If the call has only one of them, the other is a constant that changes nothing.
    pub(super) scale_and_shift: Option<[Operand<'a>; 2]>,
    pub(super) output: Target<'a>,
    pub(super) statistics: Option<Target<'a>>,
}

impl Normalizer<'_> {
    /// Each stage that the op has, with its number.
    #[inline]
    pub(super) fn stages(&self) -> impl Iterator<Item = (usize, &'static Stage)> + use<> {
        (0..).zip(self.table.stages).filter_map(|(number, stage)| Some((number, stage?)))
    }

    /// The work of so many `lines`, in the bytes that a reduction could read in that time.
    pub(super) fn work(&self, plan: &LinePlan, lines: usize) -> usize {
        (lines * plan.len).saturating_mul(3 * plan.lane_bytes * self.stages().count())
    }

    /// Runs `work` with room for the results of so many `lines`.
    pub(super) fn with_results(&self, lines: usize, work: impl FnOnce(&mut LineResults<'_>)) {
        let result_bytes = self.table.reductions.map(|it| it.map_or(0, |it| it.table.result.bytes));
        let sizes = result_bytes.map(|bytes| (lines * bytes).next_multiple_of(MAX_VECTOR_BYTES));
        with_uninit_scratch(sizes.iter().sum(), |mut scratch| {
            let take =
                |bytes| ResultBuffer::new(scratch.split_off_mut(..bytes).expect("it has room"));
            work(&mut sizes.map(take));
        });
    }

    /// Writes the statistics of the leading `count` lines of `results`.
    pub(super) fn write_statistics(
        &self,
        (results, count): (&LineResults<'_>, usize),
        (memory, part): (&OutputMemory<'_>, &mut OutputPart),
        places: impl Iterator<Item = Places<'static>>,
    ) {
        let input = &LinesInput { results, lines: 0..count, params: self.params };
        memory.write(part, (count, &[]), places, |slots| {
            self.table.statistics.call(self.isa, input, slots);
            count
        });
    }
}

impl LineJob<'_> {
    /// Writes the statistics of a strip, if they are wanted.
    #[inline]
    pub(super) fn write_statistics(
        &self,
        lines: Range<usize>,
        results: &LineResults<'_>,
        parts: &mut Parts,
    ) {
        if let (Some(Target { memory, placing }), Some(part)) =
            (self.statistics, &mut parts.statistics)
        {
            let count = lines.len();
            self.op.write_statistics((results, count), (memory, part), placing.places(lines));
        }
    }

    /// Has the last `stage` map a rectangle to the output. If its rows are `joined`, the input has them as one.
    #[inline]
    pub(super) fn write_rectangle(
        &self,
        (stage, input): (&Stage, &MapInput<'_>),
        (rectangle, joined): (&Rectangle, bool),
        part: &mut OutputPart,
    ) {
        let (Target { memory, placing }, width) = (self.output, self.plan.width());
        let map = |slots: LineSlots<'_>| stage.map.call(self.op.isa, input, slots);
        let spacing = Spacing::of(placing, width, rectangle);
        let places = spacing.map(|Spacing { first, rows, columns }| Places {
            lines: rows,
            ..Places::line(first, columns)
        });
        let direct = match joined {
            true => spacing
                .filter(Spacing::is_dense)
                .map(|it| Places::line(it.first, Extent { len: rectangle.size(), stride: 1 })),
            false => places,
        };
        if direct.is_some_and(|places| memory.write_lines(part, &places, map)) {
            return;
        }

        // Whole rows are one range of the table's elements, which may take fewer pieces.
        let ([rows, columns], start) = (rectangle.shape(), rectangle.start(width));
        let [count, len] = if columns == width { [1, rows * columns] } else { [rows, columns] };
        let ranges = (0..if places.is_some() { 0 } else { count }).map(|row| start + row * width);
        let pieces = ranges.flat_map(|start| placing.places(start..start + len));
        let shape = if joined { [1, rows * columns] } else { [rows, columns] };
        memory.write(part, (rows * columns, &[]), places.into_iter().chain(pieces), |slots| {
            map(LineSlots::adjoining(slots, shape, self.op.table.result.bytes));
            rows * columns
        });
    }

    /// The input of the strip that follows `strip`. While one is in the cache, memory would be idle, so a map asks for
    /// the next. If rows are `joined`, they count as one.
    #[inline]
    pub(super) fn upcoming(&self, strip: &Rectangle, joined: bool) -> Option<Upcoming> {
        let end = self.plan.lines_of(strip).end;
        let data = self.memory.filter(|_| end < self.plan.lines)?;
        let spacing =
            self.x.spacing(&self.plan.rectangle(self.plan.strip_at(end), 0..self.plan.len))?;
        let (address, element_bytes) = (data.address(spacing.first), data.element_bytes());
        let row_bytes = (spacing.rows.stride as usize).wrapping_mul(element_bytes);
        let is_in_step = if joined { spacing.is_dense() } else { spacing.columns.stride == 1 };
        is_in_step.then_some(Upcoming { address, row_bytes, element_bytes })
    }
}
