//! Slices by a tuple of ops. The members take turns over rectangles of slices and lines that fit the cache.

use std::sync::{Mutex, PoisonError};

use super::job::SlicedJob;
use super::sharing::SliceSharing;
use crate::engine::output::fields::MemberParts;
use crate::engine::output::memory::OutputMemory;
use crate::engine::schedule::PARALLEL_BYTES;
use crate::engine::sliced::SliceLoop;
use crate::engine::together::{JointJob, TURN_BYTES, run_together};
use crate::simd::DefaultFloatMode;

/// The jobs of all the members, over the same slices, and their outputs.
pub(super) struct SlicedTuple<'a> {
    pub(super) jobs: &'a [SlicedJob<'a>],
    pub(super) outputs: &'a [&'a OutputMemory<'a>],
}

impl SlicedTuple<'_> {
    /// Writes every result of `parts`, which are all of the outputs.
    pub(super) fn run(&self, parts: MemberParts) {
        let (lead, _mode) = (&self.jobs[0], DefaultFloatMode::enter());
        let (count, lines, panel) = (lead.slices.count(), lead.sliced.lines(), self.panel());
        let tables = parts.into_iter().map(|part| part.into_table(0..count, lines));
        let (mut rest, mut current) = (MemberParts::from_iter(tables), MemberParts::new());
        let rectangles = std::iter::from_fn(move || {
            if current.first().is_none_or(|part| part.rows().is_empty()) {
                current = rest.iter_mut().map(|part| part.take_columns(panel)).collect();
            }
            let slices = self.turn(current[0].rows().start, panel).min(current[0].rows().len());
            let has_lines = !current[0].columns().is_empty();
            has_lines
                .then(|| MemberParts::from_iter(current.iter_mut().map(|it| it.take_rows(slices))))
        });

        let (schedule, mut huge) = (SliceSharing::new(lead).0, Mutex::new(Vec::new()));
        let share = (schedule.bytes() / schedule.tasks).max(PARALLEL_BYTES);
        schedule.run(rectangles, |parts| {
            let len = lead.range(parts[0].rows().start).len();
            if !self.is_long(len, panel) {
                for ((job, output), part) in self.jobs.iter().zip(self.outputs).zip(parts) {
                    job.write_results(output, part);
                }
            } else if schedule.is_serial() || self.bytes(len, panel) <= share {
                self.write_long(parts, true);
            } else {
                huge.lock().unwrap_or_else(PoisonError::into_inner).push(parts);
            }
        });
        for parts in huge.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            self.write_long(parts, false);
        }
    }

    fn bytes(&self, len: usize, lines: usize) -> usize {
        len.saturating_mul(lines).saturating_mul(self.jobs[0].kernels.traits.element_bytes)
    }

    /// The lines in a rectangle. They are whole groups of those that any member folds side by side.
    fn panel(&self) -> usize {
        let sliced = self.jobs[0].sliced;
        let fitting = TURN_BYTES / self.bytes(sliced.axis.len, 1);
        fitting.max(1).next_multiple_of(sliced.interleaved).min(sliced.lines())
    }

    /// Whether a slice takes several turns. Every member then follows the slice's own plan, which must have the order
    /// that the member would take alone.
    fn is_long(&self, len: usize, panel: usize) -> bool {
        let has_that_order = |job: &SlicedJob<'_>| {
            job.sliced.slice_loop == SliceLoop::RaggedRows && job.sliced.axis.stride() == 1
                || len > job.longest_segment()
        };
        self.bytes(len, panel) > TURN_BYTES && self.jobs.iter().all(has_that_order)
    }

    /// How many slices from `first` on make a rectangle. A long one is alone.
    fn turn(&self, first: usize, panel: usize) -> usize {
        let (lead, mut count) = (&self.jobs[0], 0);
        let mut room = TURN_BYTES / self.bytes(1, panel);
        for len in (first..lead.slices.count()).map(|slice| lead.range(slice).len()) {
            let Some(left) = room.checked_sub(len) else { break };
            (room, count) = (left, count + 1);
        }
        count.max(1)
    }

    /// Writes the results of one long slice.
    #[inline(never)]
    fn write_long(&self, mut parts: MemberParts, serial: bool) {
        let (slice, lines) = (parts[0].rows().start, parts[0].columns());
        let writers =
            Vec::from_iter(self.jobs.iter().zip(self.outputs).map(|(job, it)| job.writer(it)));
        let jobs = self.jobs.iter().zip(&writers).map(|(job, writer)| {
            let plan = &mut job.sliced.spare_plan();
            job.sliced.cut(plan, slice, job.range(slice), None);
            JointJob::new(plan, *job.reducing, writer)
        });
        let own = parts.iter_mut().map(|part| part.delegate(slice, lines.clone(), lines.start));
        run_together(&Vec::from_iter(jobs), own.collect(), serial);
    }
}
