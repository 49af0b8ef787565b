//! Folds the slices of a line together, a batch at a time.

use std::ops::Range;

use super::SlicedJob;
use super::batch::{BATCH, Class, Cuts, Limits, Sorted};
use super::stage::{Stretches, Tiles, place_cuts};
use crate::exec::output::slices::{Claim, Destination, SliceSink};
use crate::kernel::{
    CutTotals, FoldCuts, MAX_CUT_ROUNDS, MAX_SHORT_CUT, Operands, RaggedInput, RowsInput,
    SPARE_TOTALS, Survey,
};
use crate::plan::Plan;
use crate::simd::{Entry, Tile, UNCACHED_BYTES, with_scratch};

impl SlicedJob<'_> {
    fn limits(&self) -> Limits {
        let (traits, row) = (self.kernels.traits, self.longest_cut());
        let short = traits.short_row.min(MAX_SHORT_CUT);
        let long =
            if self.ragged.long.is_some() { row.min(MAX_CUT_ROUNDS * traits.round) } else { short };
        let edge = if self.stages() {
            usize::MAX
        } else {
            (self.sliced.axis.len + 1).saturating_sub(short)
        };
        Limits { short, long, row, edge, needs_starts: traits.positions }
    }

    /// Writes the results of some claims, each of which has `count` slices.
    pub(super) fn write_rows(
        &self,
        sink: &dyn SliceSink,
        plan: &mut Plan,
        count: usize,
        claims: &mut dyn Iterator<Item = Claim>,
    ) {
        let (limits, most) = (self.limits(), self.sliced.axis.len.saturating_mul(count));
        let room = if self.stages() { self.stage_room().min(most) } else { limits.short };
        let totals_bytes = (count.min(BATCH) + SPARE_TOTALS) * self.kernels.total_bytes;
        with_scratch(self.stage_bytes(room) + totals_bytes, |scratch| {
            let (stage, totals) = scratch.split_at_mut(self.stage_bytes(room));
            RaggedFolder { job: self, sink, plan, limits, room, stage, totals }.write_all(claims);
        });
    }
}

struct RaggedFolder<'a> {
    job: &'a SlicedJob<'a>,
    sink: &'a dyn SliceSink,
    plan: &'a mut Plan,
    limits: Limits,
    /// The elements that `stage` takes.
    room: usize,
    stage: &'a mut [u8],
    totals: &'a mut [u8],
}

/// Consecutive slices, ready to be folded on any line.
struct Batch<'a> {
    slices: Range<usize>,
    cuts: Cuts<'a>,
    /// What is staged, if the job stages.
    stretches: Option<&'a [Range<usize>]>,
    survey: Survey,
}

impl RaggedFolder<'_> {
    /// It is never inlined, or each branch of `with_scratch` would keep room for a batch on the stack.
    #[inline(never)]
    fn write_all(&mut self, claims: &mut dyn Iterator<Item = Claim>) {
        let mut sorted = None;
        for mut claim in claims {
            self.write(&mut claim, &mut sorted);
        }
    }

    fn write(&mut self, claim: &mut Claim, sorted: &mut Option<Sorted>) {
        let (mut starts, mut lens, mut places) = ([0; BATCH], [0; BATCH], None);
        for slices in super::batches(claim.slices()) {
            let survey = self.job.cut(slices.clone(), self.limits.edge, (&mut starts, &mut lens));
            let cuts =
                Cuts { starts: &starts, places: &starts, lens: &lens }.range(0..slices.len());
            if !self.job.stages() {
                self.write_batch(claim, &Batch { slices, cuts, stretches: None, survey }, sorted);
                continue;
            }
            let (mut done, mut stretches) = (0, Stretches::new());
            let (places, limits) = (places.get_or_insert([0; BATCH]), [self.room, self.limits.row]);
            while done < slices.len() {
                let Cuts { starts, lens, .. } = cuts.range(done..slices.len());
                let count = place_cuts((starts, lens), limits, places, &mut stretches);
                let batch = Batch {
                    slices: slices.start + done..slices.start + done + count,
                    cuts: Cuts { starts, places, lens }.range(0..count),
                    stretches: Some(&stretches),
                    survey: Survey { reaches_edge: false, ..survey },
                };
                self.write_batch(claim, &batch, sorted);
                done += count;
            }
        }
    }

    fn write_batch(&mut self, claim: &mut Claim, batch: &Batch<'_>, sorted: &mut Option<Sorted>) {
        let (job, Limits { short, edge, .. }) = (self.job, self.limits);
        let (reach, size) = (batch.survey.longest.min(short), job.kernels.total_bytes);
        let sorted = (batch.survey.longest > short || batch.survey.reaches_edge).then(|| {
            let sorted = sorted.get_or_insert_with(Sorted::new);
            sorted.sort(job.isa, batch.cuts, &self.limits, batch.survey.reaches_edge);
            &*sorted
        });
        let cuts = sorted.map_or(batch.cuts, Sorted::cuts);
        let class = |class| match sorted {
            Some(sorted) => sorted.class(class),
            None if class == Class::Short => 0..cuts.lens.len(),
            None => 0..0,
        };
        let fold = |kernel: &Entry<FoldCuts>,
                    tiles: &[Tile<'_>],
                    range: Range<usize>,
                    totals: &mut [u8]| {
            if !range.is_empty() {
                let Cuts { places, lens, .. } = cuts.range(range.clone());
                let input = RaggedInput {
                    operands: &Operands { tiles, params: job.params },
                    places,
                    lens,
                    reach,
                };
                kernel.call(job.isa, &input, &mut totals[range.start * size..]);
            }
        };

        let bytes = job
            .sliced
            .axis
            .len
            .saturating_mul(job.sliced.lines())
            .saturating_mul(job.kernels.traits.element_bytes);
        let prefetches = batch.stretches.is_none() && bytes >= UNCACHED_BYTES;
        for line in claim.lines().filter(|_| !cuts.lens.is_empty()) {
            let (first, _) = job.sliced.line(line);
            let tiles = match batch.stretches {
                Some(stretches) => job.staged_tiles(first, stretches, self.stage),
                None => job.line_tiles(first),
            };
            if let Some(kernel) = &job.ragged.long {
                fold(kernel, &tiles, class(Class::Long), self.totals);
            }
            for row in class(Class::Row) {
                let (place, len) = (cuts.places[row], cuts.lens[row] as usize);
                let tiles: Tiles<'_> = tiles.iter().map(|tile| tile.window(place, len)).collect();
                let operands = &Operands { tiles: &tiles, params: job.params };
                let input = RowsInput { prefetches, ..RowsInput::new(operands) };
                job.kernels.rows.call(job.isa, &input, &mut self.totals[row * size..]);
            }
            fold(&job.ragged.short, &tiles, class(Class::Short), self.totals);
            drop(tiles);
            if !class(Class::Edge).is_empty() {
                let tiles = job.staged_tiles(
                    first,
                    std::slice::from_ref(&(edge..job.sliced.axis.len)),
                    self.stage,
                );
                fold(&job.ragged.short, &tiles, class(Class::Edge), self.totals);
            }
            let order = sorted.map(|sorted| &sorted.order[..cuts.lens.len()]);
            self.finish(claim, &Destination { line, slices: batch.slices.clone(), order }, cuts, 0);
        }

        for &number in sorted.map_or(&[][..], |sorted| &sorted.order[sorted.class(Class::Planned)])
        {
            let slice = batch.slices.start + usize::from(number);
            job.write_slice(self.sink, claim, self.plan, (slice, None), self.stage);
        }
    }

    /// Writes the results of `cuts`, whose totals are those from number `at` on. A cut that needs a
    /// rescue is found by halving, and is done again by a plan.
    fn finish(&mut self, claim: &mut Claim, to: &Destination<'_>, cuts: Cuts<'_>, at: usize) {
        let (job, Cuts { starts, lens, .. }, count) = (self.job, cuts, cuts.lens.len());
        let bytes = &self.totals[at * job.kernels.total_bytes..][..count * job.kernels.total_bytes];
        if self.sink.write_cuts(claim, to, &CutTotals { bytes, starts, lens, params: job.params }) {
            return;
        }
        let first = to.slices.start;
        if count == 1 {
            let slice = first + to.order.map_or(0, |order| order[0].into());
            return job.write_slice(
                self.sink,
                claim,
                self.plan,
                (slice, Some(to.line..to.line + 1)),
                self.stage,
            );
        }
        for half in [0..count / 2, count / 2..count] {
            let to = match to.order {
                Some(order) => Destination { order: Some(&order[half.clone()]), ..to.clone() },
                None => Destination { slices: first + half.start..first + half.end, ..*to },
            };
            self.finish(claim, &to, cuts.range(half.clone()), at + half.start);
        }
    }
}
