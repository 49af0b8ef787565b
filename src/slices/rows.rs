//! Folds the slices of a line together, a batch at a time.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::batch::{BATCH, Class, Found, Limits, Segments, Sorted};
use super::job::{SlicedJob, batches};
use super::kernel::rows::{
    FoldSegments, MAX_SEGMENT_ROUNDS, MAX_SHORT_SEGMENT, RaggedInput, SPARE_TOTALS,
};
use super::kernel::segments::Survey;
use super::stage::{Stretches, place_segments};
use crate::engine::kernel::finish::{Extras, Totals};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::rows::RowsInput;
use crate::engine::loader::Tiles;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::plan::Plan;
use crate::engine::results::ResultWriter;
use crate::simd::{Entry, Extent, StateArrays, Tile, UNCACHED_BYTES, with_scratch, with_zeroed};

impl SlicedJob<'_> {
    fn limits(&self) -> Limits {
        let (traits, row) = (self.kernels.traits, self.longest_segment());
        let short = traits.short_row.min(MAX_SHORT_SEGMENT);
        let long = row.min(MAX_SEGMENT_ROUNDS * traits.round);
        let edge = if self.stages() {
            usize::MAX
        } else {
            (self.sliced.axis.len + 1).saturating_sub(short)
        };
        Limits { short, long, row, edge, needs_starts: traits.positions }
    }

    /// Writes the results of some parts, each of which has `count` slices.
    pub(crate) fn write_rows(
        &self,
        output: &OutputMemory<'_>,
        plan: &mut Plan,
        count: usize,
        parts: &mut dyn Iterator<Item = OutputPart>,
    ) {
        let (limits, most) = (self.limits(), self.sliced.axis.len.saturating_mul(count));
        let room = if self.stages() { self.stage_room().min(most) } else { limits.short };
        let form = self.kernels.totals;
        let len = form.padded(count.min(BATCH) + SPARE_TOTALS);
        with_scratch(self.stage_bytes(room) + len * form.bytes(), |scratch| {
            let (stage, totals) = scratch.split_at_mut(self.stage_bytes(room));
            let totals = StateArrays::new(totals, form, len);
            let mut folder = RaggedFolder { job: self, output, plan, limits, room, stage, totals };
            with_zeroed(|batch| parts.for_each(|mut part| folder.write(&mut part, batch)));
        });
    }
}

struct RaggedFolder<'a> {
    job: &'a SlicedJob<'a>,
    output: &'a OutputMemory<'a>,
    plan: &'a mut Plan,
    limits: Limits,
    /// The elements that `stage` takes.
    room: usize,
    stage: &'a mut [u8],
    totals: StateArrays<'a>,
}

/// The lists that one batch is worked out in.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BatchRoom {
    found: Found,
    places: [usize; BATCH],
    sorted: Sorted,
}

/// Consecutive slices, ready to be folded on any line.
struct Batch<'a> {
    slices: Range<usize>,
    segments: Segments<'a>,
    /// What is staged, if the job stages.
    stretches: Option<&'a [Range<usize>]>,
    survey: Survey,
}

impl RaggedFolder<'_> {
    fn write(&mut self, part: &mut OutputPart, room: &mut BatchRoom) {
        let BatchRoom { found: Found { starts, lens }, places, sorted } = room;
        for slices in batches(part.rows()) {
            let survey = self.job.find_segments(slices.clone(), self.limits.edge, (starts, lens));
            let segments = Segments { starts, places: starts, lens }.range(0..slices.len());
            if !self.job.stages() {
                self.write_batch(
                    part,
                    &Batch { slices, segments, stretches: None, survey },
                    sorted,
                );
                continue;
            }
            let (mut done, mut stretches) = (0, Stretches::new());
            let limits = [self.room, self.limits.row];
            while done < slices.len() {
                let Segments { starts, lens, .. } = segments.range(done..slices.len());
                let count = place_segments((starts, lens), limits, places, &mut stretches);
                let batch = Batch {
                    slices: slices.start + done..slices.start + done + count,
                    segments: Segments { starts, places, lens }.range(0..count),
                    stretches: Some(&stretches),
                    survey: Survey { reaches_edge: false, ..survey },
                };
                self.write_batch(part, &batch, sorted);
                done += count;
            }
        }
    }

    fn write_batch(&mut self, part: &mut OutputPart, batch: &Batch<'_>, sorted: &mut Sorted) {
        let (job, Limits { short, edge, .. }) = (self.job, self.limits);
        let (reach, totals) = (batch.survey.longest.min(short), self.totals);
        let sorted = (batch.survey.longest > short || batch.survey.reaches_edge).then(|| {
            sorted.sort(job.reducing.isa, batch.segments, &self.limits, batch.survey.reaches_edge);
            &*sorted
        });
        let segments = sorted.map_or(batch.segments, Sorted::segments);
        let class = |class| match sorted {
            Some(sorted) => sorted.class(class),
            None if class == Class::Short => 0..segments.lens.len(),
            None => 0..0,
        };
        let fold = |kernel: &Entry<FoldSegments>, tiles: &[Tile<'_>], range: Range<usize>| {
            if !range.is_empty() {
                let Segments { places, lens, .. } = segments.range(range.clone());
                let input = RaggedInput {
                    operands: &KernelInput { tiles, params: job.reducing.params },
                    places,
                    lens,
                    reach,
                };
                kernel.call(job.reducing.isa, &input, &totals.skip(range.start));
            }
        };

        let bytes = job
            .sliced
            .axis
            .len
            .saturating_mul(job.sliced.lines())
            .saturating_mul(job.kernels.traits.element_bytes);
        let prefetches = batch.stretches.is_none() && bytes >= UNCACHED_BYTES;
        for line in part.columns().filter(|_| !segments.lens.is_empty()) {
            let (first, _) = job.sliced.line(line);
            job.reducing.table.watch_range();
            // The tiles are made in place, since moving them would show in the time of a short line.
            let mut tiles = Tiles::new();
            match batch.stretches {
                Some(stretches) => job.add_staged(first, stretches, self.stage, &mut tiles),
                None => job.add_line(first, &mut tiles),
            }
            fold(&job.table.long, &tiles, class(Class::Long));
            for row in class(Class::Row) {
                let (place, len) = (segments.places[row], segments.lens[row] as usize);
                let tiles: Tiles<'_> = tiles.iter().map(|tile| tile.window(place, len)).collect();
                let operands = &KernelInput { tiles: &tiles, params: job.reducing.params };
                let input = RowsInput { prefetches, ..RowsInput::new(operands) };
                job.kernels.rows.call(job.reducing.isa, &input, &totals.skip(row));
            }
            fold(&job.table.short, &tiles, class(Class::Short));
            drop(tiles);
            if !class(Class::Edge).is_empty() {
                let (mut tiles, end) = (Tiles::new(), edge..job.sliced.axis.len);
                job.add_staged(first, std::slice::from_ref(&end), self.stage, &mut tiles);
                fold(&job.table.short, &tiles, class(Class::Edge));
            }
            let order = sorted.map(|sorted| &sorted.order[..segments.lens.len()]);
            self.finish(part, (line, &batch.slices), segments, order);
        }

        for &number in sorted.map_or(&[][..], |sorted| &sorted.order[sorted.class(Class::Planned)])
        {
            let slice = batch.slices.start + usize::from(number);
            job.write_slice(self.output, part, self.plan, slice, self.stage);
        }
    }

    /// Writes the results of `segments` on a line. Each one's slice is counted from the first of `slices`, by
    /// `order` or else by its own number.
    fn finish(
        &mut self,
        part: &mut OutputPart,
        (line, slices): (usize, &Range<usize>),
        Segments { starts, lens, .. }: Segments<'_>,
        order: Option<&[u16]>,
    ) {
        let (job, states) = (self.job, self.totals.window(0, lens.len()));
        assert!(part.holds(slices, &(line..line + 1)));
        let totals = Totals {
            extras: Extras::Segments { starts, lens },
            stayed_in_range: job.reducing.table.has_stayed_in_range(),
            ..Totals::new(states, 0, job.reducing.params)
        };
        let places = |some: Range<usize>| {
            let (first, len) =
                if order.is_some() { (0, slices.len()) } else { (some.start, some.len()) };
            let run = Extent { len, stride: job.sliced.output_stride };
            let order = order.map(|order| &order[some]);
            [Places { order, ..Places::line(job.place(slices.start + first, line), run) }]
                .into_iter()
        };
        let writer = ResultWriter { finishing: &job.table.finishing, ..job.writer(self.output) };
        writer.write_totals(part, &totals, places, &mut |batch, mender| {
            let slice = &|at: usize| slices.start + order.map_or(at, |order| order[at].into());
            job.retry_segments((line, slice), (batch, lens), self.plan, mender);
        });
    }
}
