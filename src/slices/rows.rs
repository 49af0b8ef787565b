//! Folds the slices of a line together, a batch at a time.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::batch::{BATCH, Class, Limits, Segments, Sorted};
use super::job::{SlicedJob, batches};
use super::kernel::rows::{
    FoldSegments, MAX_SEGMENT_ROUNDS, MAX_SHORT_SEGMENT, RaggedInput, SPARE_TOTALS,
};
use super::kernel::segments::Survey;
use super::stage::{Stretches, place_segments};
use super::table::SegmentTotals;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::rows::RowsInput;
use crate::engine::loader::Tiles;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::slots::Slots;
use crate::engine::output::store::Places;
use crate::engine::plan::Plan;
use crate::simd::{Entry, Extent, Tile, UNCACHED_BYTES, with_scratch};

impl SlicedJob<'_> {
    fn limits(&self) -> Limits {
        let (traits, row) = (self.kernels.traits, self.longest_segment());
        let short = traits.short_row.min(MAX_SHORT_SEGMENT);
        let long = if self.table.long.is_some() {
            row.min(MAX_SEGMENT_ROUNDS * traits.round)
        } else {
            short
        };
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
        let totals_bytes = (count.min(BATCH) + SPARE_TOTALS) * self.kernels.total_bytes;
        with_scratch(self.stage_bytes(room) + totals_bytes, |scratch| {
            let (stage, totals) = scratch.split_at_mut(self.stage_bytes(room));
            RaggedFolder { job: self, output, plan, limits, room, stage, totals }.write_all(parts);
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
    totals: &'a mut [u8],
}

/// Which results some segments stand for.
#[derive(Clone)]
struct SegmentResults<'a> {
    line: usize,
    slices: Range<usize>,
    /// Each segment's slice, counted from the first. With `None`, they are all the slices, in order.
    order: Option<&'a [u16]>,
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
    /// It is never inlined, or each branch of `with_scratch` would keep room for a batch on the stack.
    #[inline(never)]
    fn write_all(&mut self, parts: &mut dyn Iterator<Item = OutputPart>) {
        let mut sorted = None;
        for mut part in parts {
            self.write(&mut part, &mut sorted);
        }
    }

    fn write(&mut self, part: &mut OutputPart, sorted: &mut Option<Sorted>) {
        let (mut starts, mut lens, mut places) = ([0; BATCH], [0; BATCH], None);
        for slices in batches(part.rows()) {
            let survey =
                self.job.find_segments(slices.clone(), self.limits.edge, (&mut starts, &mut lens));
            let segments =
                Segments { starts: &starts, places: &starts, lens: &lens }.range(0..slices.len());
            if !self.job.stages() {
                self.write_batch(
                    part,
                    &Batch { slices, segments, stretches: None, survey },
                    sorted,
                );
                continue;
            }
            let (mut done, mut stretches) = (0, Stretches::new());
            let (places, limits) = (places.get_or_insert([0; BATCH]), [self.room, self.limits.row]);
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

    fn write_batch(
        &mut self,
        part: &mut OutputPart,
        batch: &Batch<'_>,
        sorted: &mut Option<Sorted>,
    ) {
        let (job, Limits { short, edge, .. }) = (self.job, self.limits);
        let (reach, size) = (batch.survey.longest.min(short), job.kernels.total_bytes);
        let sorted = (batch.survey.longest > short || batch.survey.reaches_edge).then(|| {
            let sorted = sorted.get_or_insert_with(Sorted::new);
            sorted.sort(job.reducing.isa, batch.segments, &self.limits, batch.survey.reaches_edge);
            &*sorted
        });
        let segments = sorted.map_or(batch.segments, Sorted::segments);
        let class = |class| match sorted {
            Some(sorted) => sorted.class(class),
            None if class == Class::Short => 0..segments.lens.len(),
            None => 0..0,
        };
        let fold = |kernel: &Entry<FoldSegments>,
                    tiles: &[Tile<'_>],
                    range: Range<usize>,
                    totals: &mut [u8]| {
            if !range.is_empty() {
                let Segments { places, lens, .. } = segments.range(range.clone());
                let input = RaggedInput {
                    operands: &KernelInput { tiles, params: job.reducing.params },
                    places,
                    lens,
                    reach,
                };
                kernel.call(job.reducing.isa, &input, &mut totals[range.start * size..]);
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
            // The tiles are made in place, since moving them would show in the time of a short line.
            let mut tiles = Tiles::new();
            match batch.stretches {
                Some(stretches) => job.add_staged(first, stretches, self.stage, &mut tiles),
                None => job.add_line(first, &mut tiles),
            }
            if let Some(kernel) = &job.table.long {
                fold(kernel, &tiles, class(Class::Long), self.totals);
            }
            for row in class(Class::Row) {
                let (place, len) = (segments.places[row], segments.lens[row] as usize);
                let tiles: Tiles<'_> = tiles.iter().map(|tile| tile.window(place, len)).collect();
                let operands = &KernelInput { tiles: &tiles, params: job.reducing.params };
                let input = RowsInput { prefetches, ..RowsInput::new(operands) };
                job.kernels.rows.call(job.reducing.isa, &input, &mut self.totals[row * size..]);
            }
            fold(&job.table.short, &tiles, class(Class::Short), self.totals);
            drop(tiles);
            if !class(Class::Edge).is_empty() {
                let (mut tiles, end) = (Tiles::new(), edge..job.sliced.axis.len);
                job.add_staged(first, std::slice::from_ref(&end), self.stage, &mut tiles);
                fold(&job.table.short, &tiles, class(Class::Edge), self.totals);
            }
            let order = sorted.map(|sorted| &sorted.order[..segments.lens.len()]);
            self.finish(
                part,
                &SegmentResults { line, slices: batch.slices.clone(), order },
                segments,
                0,
            );
        }

        for &number in sorted.map_or(&[][..], |sorted| &sorted.order[sorted.class(Class::Planned)])
        {
            let slice = batch.slices.start + usize::from(number);
            job.write_slice(self.output, part, self.plan, (slice, None), self.stage);
        }
    }

    /// Finishes and writes some segments. If any needs a retry, it returns false, and all are still unwritten.
    fn write_totals(
        &self,
        part: &mut OutputPart,
        to: &SegmentResults<'_>,
        totals: &SegmentTotals<'_>,
    ) -> bool {
        let (&Self { job, output, .. }, count) = (self, totals.lens.len());
        assert!(part.holds(&to.slices, &(to.line..to.line + 1)));
        let mut empties = ArrayVec::<bool, BATCH>::new();
        if output.has_if_empty() {
            let (size, is_vacant) = (job.kernels.total_bytes, job.reducing.table.is_vacant);
            let segments = totals.lens.iter().zip(totals.bytes.chunks_exact(size));
            empties.extend(
                segments.map(|(&len, total)| (len == 0) | is_vacant.is_some_and(|it| it(total))),
            );
        }
        let line = Extent { len: to.slices.len(), stride: job.sliced.output_stride };
        let places =
            Places { order: to.order, ..Places::line(job.place(to.slices.start, to.line), line) };
        let finish = |slots: &mut Slots| {
            if job.table.finish.call(job.reducing.isa, totals, slots) { 0 } else { count }
        };
        output.write(part, (count, &empties), [places].into_iter(), finish) > 0
    }

    /// Writes the results of `segments`, whose totals are those from number `at` on. A segment that needs a
    /// retry is found by halving, and is done again by a plan.
    fn finish(
        &mut self,
        part: &mut OutputPart,
        to: &SegmentResults<'_>,
        segments: Segments<'_>,
        at: usize,
    ) {
        let (job, Segments { starts, lens, .. }, count) = (self.job, segments, segments.lens.len());
        let bytes = &self.totals[at * job.kernels.total_bytes..][..count * job.kernels.total_bytes];
        if self.write_totals(
            part,
            to,
            &SegmentTotals { bytes, starts, lens, params: job.reducing.params },
        ) {
            return;
        }
        let first = to.slices.start;
        if count == 1 {
            let slice = first + to.order.map_or(0, |order| order[0].into());
            return job.write_slice(
                self.output,
                part,
                self.plan,
                (slice, Some(to.line..to.line + 1)),
                self.stage,
            );
        }
        for half in [0..count / 2, count / 2..count] {
            let to = match to.order {
                Some(order) => SegmentResults { order: Some(&order[half.clone()]), ..to.clone() },
                None => SegmentResults { slices: first + half.start..first + half.end, ..*to },
            };
            self.finish(part, &to, segments.range(half.clone()), at + half.start);
        }
    }
}
