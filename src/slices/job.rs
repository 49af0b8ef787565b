//! A planned reduction of slices, and how the results of any one slice are written.
//!
//! An output part has a row for each of its slices, and a column for each of its lines.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::batch::BATCH;
use super::kernel::segments::{FIND_SEGMENTS, SliceBatch, Survey};
use super::ranges::Slices;
use super::table::{SliceTable, TakenRows};
use crate::engine::job::{Job, Reducing};
use crate::engine::kernel::order::{COLUMN_SEGMENT_ROWS, GATHERED_LEN, MAX_ROW_BLOCKS};
use crate::engine::loader::Loader;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::plan::Plan;
use crate::engine::results::ResultWriter;
use crate::engine::sliced::{SliceLoop, Sliced};
use crate::engine::table::Kernels;

/// What is staged at once stays in the first-level cache.
const STAGE_BYTES: usize = 24 << 10;

pub(crate) fn batches(slices: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    slices.clone().step_by(BATCH).map(move |first| first..slices.end.min(first + BATCH))
}

pub(crate) struct SlicedJob<'a> {
    pub(crate) sliced: &'a Sliced,
    pub(crate) slices: &'a Slices<'a>,
    pub(crate) reducing: &'a Reducing<'a>,
    /// The op's ordinary kernels, and those for slices.
    pub(crate) kernels: &'static Kernels,
    pub(crate) table: &'static SliceTable,
    /// If the slices are of ids, whose rows lie in place.
    pub(crate) taken: Option<TakenRows<'a>>,
    pub(crate) serial: bool,
}

impl<'a> SlicedJob<'a> {
    #[inline]
    pub(crate) fn range(&self, slice: usize) -> Range<usize> {
        self.slices.range(slice, self.sliced.axis.len)
    }

    /// Writes the start and the length of each of some slices, and looks out for starts from `edge` on.
    pub(crate) fn find_segments(
        &self,
        numbers: Range<usize>,
        edge: usize,
        segments: (&mut [usize], &mut [u32]),
    ) -> Survey {
        FIND_SEGMENTS.call(
            self.reducing.isa,
            SliceBatch { slices: self.slices, numbers, len: self.sliced.axis.len, edge },
            segments,
        )
    }

    /// The length of the op's longest short row, which its retry follows.
    pub(crate) fn short_row(&self) -> usize {
        self.reducing.table.kernels.traits.short_row
    }

    /// The longest slice that needs no plan of its own.
    pub(crate) fn longest_segment(&self) -> usize {
        let block = self.kernels.traits.row_steps * self.kernels.traits.round;
        match self.sliced.slice_loop {
            SliceLoop::Planned => 0,
            SliceLoop::RaggedColumns { .. } => COLUMN_SEGMENT_ROWS,
            SliceLoop::RaggedRows if self.sliced.axis.stride() != 1 => GATHERED_LEN,
            SliceLoop::RaggedRows if self.stages() => block.min(self.stage_room()),
            // Only a plan stops early.
            SliceLoop::RaggedRows if self.kernels.all_are_settled.is_some() => block,
            SliceLoop::RaggedRows => MAX_ROW_BLOCKS * block,
        }
    }

    /// The loader of each operand, for the kernels for ragged rows. A converter gathers as it goes.
    #[inline]
    pub(crate) fn loaders(&self) -> impl Iterator<Item = Loader<'a>> {
        (0..self.reducing.operands.len()).map(|operand| {
            let loader =
                self.reducing.loader(operand, self.kernels, self.sliced.axis.strides[operand] == 1);
            Loader { fits: loader.fits || loader.converter.is_some(), ..loader }
        })
    }

    /// Whether those kernels cannot read a line as it lies.
    pub(crate) fn stages(&self) -> bool {
        self.loaders().any(|loader| loader.in_place().is_none())
    }

    /// The most elements that are staged at once. It counts a copy of the elements even where they are converted.
    pub(crate) fn stage_room(&self) -> usize {
        let converted = self.kernels.converter.as_ref().map_or(0, |it| it.parts * it.part_bytes);
        let copied: usize = self.reducing.operands.iter().map(|it| it.source.element_bytes()).sum();
        STAGE_BYTES / (copied + converted)
    }

    #[inline]
    pub(crate) fn writer<'o>(&self, output: &'o OutputMemory<'o>) -> ResultWriter<'o> {
        ResultWriter::new(self.reducing.table, self.reducing.isa, output)
    }

    /// The index in the output's data of the result of a slice on a line.
    #[inline]
    pub(crate) fn place(&self, slice: usize, line: usize) -> usize {
        self.sliced.line(line).1.wrapping_add_signed(slice as isize * self.sliced.output_stride)
    }

    /// Writes one slice's results by a plan of its own, on all of the part's lines.
    ///
    /// The plan may number the lines in an order of its own. So for any one slice, every part goes by
    /// that plan, or none does.
    #[inline]
    pub(crate) fn write_slice(
        &self,
        output: &OutputMemory<'_>,
        part: &mut OutputPart,
        plan: &mut Plan,
        slice: usize,
        spare: &mut [u8],
    ) {
        let range = self.range(slice);
        let mut own = part.delegate(slice, part.columns(), part.columns().start);
        if range.is_empty() {
            self.sliced.cut(plan, slice, 0..1, None);
            let places = plan.places(own.remaining());
            output.write_empty(&mut own, places, &|slot| {
                (self.table.empty)(self.reducing.params, slot)
            });
        } else {
            self.sliced.cut(plan, slice, range, None);
            let settled = &AtomicBool::new(false);
            Job::new(plan, self.reducing, settled).write_results(&self.writer(output), own, spare);
        }
    }
}
