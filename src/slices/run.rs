//! Runs a reduction of slices from start to end, on one thread or many.

use std::fmt;
use std::sync::atomic::AtomicBool;

use super::job::SlicedJob;
use super::sharing::SliceSharing;
use crate::engine::job::Job;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::sizes::Sizes;
use crate::engine::sliced::{SliceLoop, Sliced};
use crate::simd::{DefaultFloatMode, KEPT_SCRATCH_BYTES, with_scratch, with_zeroed};

/// Every slice of a *panel* of lines is reduced before the next panel is read. It stays in the
/// second-level cache if it can, but has enough lines to spread the cost of starting each slice.
const PANEL_BYTES: usize = 128 << 10;

const MIN_PANEL_LINES: usize = 64;

impl SlicedJob<'_> {
    /// Writes every result of `part`, which is all of `output`.
    pub(crate) fn run(&self, output: &OutputMemory<'_>, part: OutputPart) {
        let _mode = DefaultFloatMode::enter();
        let (mut part, write) =
            (part.into_table(0..self.slices.count(), self.sliced.lines()), |it| {
                self.write_results(output, it)
            });
        match SliceSharing::new(self) {
            (_, SliceSharing::Serial) => write(part),
            (schedule, SliceSharing::Lines(lines)) => {
                schedule.run(part.split_columns(lines), write)
            }
            (schedule, SliceSharing::Slices(tasks)) => {
                let parts = tasks.iter().map(|task| (task.is_huge, part.take_rows(task.slices)));
                let (huge, rest): (Vec<_>, Vec<_>) = parts.partition(|&(is_huge, _)| is_huge);
                schedule.for_tasks(rest.len()).run(rest.into_iter(), |(_, it)| write(it));
                for (_, part) in huge {
                    self.share_slice(output, part);
                }
            }
        }
    }

    /// Shares the one slice of `part` between all the threads.
    #[inline(never)]
    fn share_slice(&self, output: &OutputMemory<'_>, mut part: OutputPart) {
        let (slice, plan) = (part.rows().start, &mut self.sliced.spare_plan());
        self.sliced.cut(plan, slice, self.range(slice), None);
        let own = part.delegate(slice, part.columns(), 0);
        Job::new(plan, self.reducing, &AtomicBool::new(false)).run(
            false,
            &self.writer(output),
            own,
        );
    }

    /// Writes the results of `part`, on this thread.
    #[inline(never)]
    pub(super) fn write_results(&self, output: &OutputMemory<'_>, part: OutputPart) {
        let Sliced { axis, interleaved, slice_loop, .. } = *self.sliced;
        let fitting = PANEL_BYTES / self.kernels.traits.element_bytes / axis.len;
        let panel = fitting.max(MIN_PANEL_LINES).next_multiple_of(interleaved);
        let (plan, count, lines) =
            (&mut self.sliced.spare_plan(), part.rows().len(), part.columns().len());
        let panels = &mut part.split_columns(panel);
        match slice_loop {
            SliceLoop::RaggedRows => self.write_rows(output, plan, count, panels),
            SliceLoop::RaggedColumns { width } => {
                with_scratch(self.kernels.arrays_bytes(width), |array| {
                    with_zeroed(|found| {
                        panels.for_each(|mut part| {
                            self.write_columns(output, &mut part, width, plan, (array, found))
                        })
                    });
                })
            }
            SliceLoop::Planned => {
                // Clearing scratch memory for each slice would take as long as a short slice does.
                self.sliced.cut(plan, 0, 0..axis.len, None);
                let bytes = Sizes::spare_bytes(
                    &Job::new(plan, self.reducing, &AtomicBool::new(false)),
                    panel.min(lines),
                );
                with_scratch(bytes.min(KEPT_SCRATCH_BYTES), |spare| {
                    for mut part in panels {
                        for slice in part.rows() {
                            self.write_slice(output, &mut part, plan, slice, spare);
                        }
                    }
                });
            }
        }
    }

    /// The loops, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sliced, count) = (self.sliced, self.slices.count());
        let longest = (0..count).map(|slice| self.range(slice).len()).max().unwrap_or(0);
        write!(f, "\n  slices:  {count} of up to {longest} elements, ")?;
        writeln!(f, "with stride {}, on each of {} lines", sliced.axis.stride(), sliced.lines())?;
        let name = match sliced.slice_loop {
            SliceLoop::RaggedRows if self.stages() => Some("ragged rows, staged"),
            SliceLoop::RaggedRows => Some("ragged rows"),
            SliceLoop::RaggedColumns { .. } => Some("ragged columns"),
            SliceLoop::Planned => None,
        };
        if let Some(name) = name {
            writeln!(
                f,
                "  loop:    {name}, for slices of up to {} elements",
                self.longest_segment()
            )?;
        }
        if longest > self.longest_segment() {
            let mut plan = sliced.spare_plan();
            sliced.cut(&mut plan, 0, 0..longest, None);
            writeln!(f, "  the longest slice has its own plan:\n{plan}")?;
        }
        let (schedule, sharing) = SliceSharing::new(self);
        schedule.describe(self.reducing.isa, format_args!("{sharing}"), f)
    }
}
