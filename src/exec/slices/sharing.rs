//! How slices are shared between threads: by the work that they are, and not by their number. It never
//! changes a result.

use std::fmt;
use std::ops::Range;

use super::{BATCH, SlicedJob, batches};
use crate::exec::schedule::{PARALLEL_BYTES, threads_and_tasks};
use crate::plan::SliceLoop;

/// What a slice costs to start in each loop, in the bytes that could be read in that time.
const ROW_START: usize = 128;
const COLUMNS_START: usize = 1024;
const PLAN_START: usize = 4096;

/// The slices are weighed in up to this many groups. Only a heavy group is weighed again, one by one.
const GROUPS: usize = 256;

pub(super) enum Sharing {
    Serial,
    /// Each task has every slice of some lines.
    Lines {
        threads: usize,
        bytes: usize,
        lines: usize,
    },
    /// Each task has every line of some slices, in order.
    Slices {
        threads: usize,
        bytes: usize,
        tasks: Vec<Task>,
    },
}

pub(super) struct Task {
    pub(super) slices: usize,
    /// If so, it is one slice, which all the threads share after the other tasks.
    pub(super) is_huge: bool,
}

impl Sharing {
    pub(super) fn new(job: &SlicedJob<'_>) -> Self {
        let (sliced, count) = (job.sliced, job.slices.count());
        if job.serial || job.work(count, count.saturating_mul(sliced.axis.len)) < PARALLEL_BYTES {
            return Self::Serial;
        }
        let (size, mut weights) = (count.div_ceil(GROUPS).next_multiple_of(BATCH), [0; GROUPS]);
        let groups = (0..count).step_by(size).map(|first| first..count.min(first + size));
        for (weight, group) in weights.iter_mut().zip(groups.clone()) {
            let elements = job.slices.elements(group.clone(), sliced.axis.len);
            *weight = job.work(group.len(), elements.unwrap_or_else(|| job.count_elements(group)));
        }
        let total = weights.into_iter().fold(0, usize::saturating_add);
        let Some((threads, tasks)) = threads_and_tasks(total) else { return Self::Serial };

        let together = match sliced.slice_loop {
            SliceLoop::RaggedColumns { width } => width,
            _ => sliced.interleaved,
        };
        let groups_of_lines = sliced.lines() / together;
        if groups_of_lines >= 2 * tasks {
            return Self::Lines {
                threads,
                bytes: total,
                lines: groups_of_lines.div_ceil(tasks) * together,
            };
        }
        // Only these ragged loops have the order of a plan.
        let is_contiguous = sliced.slice_loop == SliceLoop::RaggedRows && sliced.axis.stride == 1;
        let longest_whole = if is_contiguous { 0 } else { job.longest_cut() };
        let mut tasks = Tasks { share: total / tasks, held: usize::MAX, list: Vec::new() };
        for (weight, group) in weights.into_iter().zip(groups) {
            if weight <= tasks.share / 2 {
                tasks.add(group.len(), weight);
                continue;
            }
            for len in group.map(|slice| job.range(slice).len()) {
                let weight = job.work(1, len);
                if weight > tasks.share.max(PARALLEL_BYTES) && len > longest_whole {
                    tasks.add_huge();
                } else {
                    tasks.add(1, weight);
                }
            }
        }
        Self::Slices { threads, bytes: total, tasks: tasks.list }
    }
}

/// Fills tasks in order, up to a share of the work each.
struct Tasks {
    share: usize,
    /// The work of the last task, or `usize::MAX` if that can take no more.
    held: usize,
    list: Vec<Task>,
}

impl Tasks {
    fn add(&mut self, slices: usize, weight: usize) {
        match self.list.last_mut() {
            Some(last) if self.held.saturating_add(weight / 2) <= self.share => {
                (last.slices, self.held) = (last.slices + slices, self.held.saturating_add(weight));
            }
            _ => {
                self.list.push(Task { slices, is_huge: false });
                self.held = weight;
            }
        }
    }

    fn add_huge(&mut self) {
        self.list.push(Task { slices: 1, is_huge: true });
        self.held = usize::MAX;
    }
}

impl SlicedJob<'_> {
    /// The work of `slices` slices with `elements` in all, on every line, in bytes read.
    fn work(&self, slices: usize, elements: usize) -> usize {
        let (lines, bytes) = (self.sliced.lines(), self.kernels.traits.element_bytes);
        let each = match self.sliced.slice_loop {
            SliceLoop::RaggedRows => lines.saturating_mul(ROW_START),
            SliceLoop::RaggedColumns { width } => {
                (lines / width).saturating_mul(width * bytes + COLUMNS_START)
            }
            SliceLoop::Planned => lines.saturating_mul(bytes).saturating_add(PLAN_START),
        };
        elements
            .saturating_mul(lines)
            .saturating_mul(bytes)
            .saturating_add(each.saturating_mul(slices))
    }

    /// The elements in some slices of one line.
    fn count_elements(&self, slices: Range<usize>) -> usize {
        let (starts, lens) = (&mut [0; BATCH], &mut [0; BATCH]);
        batches(slices).fold(0, |total: usize, batch| {
            let survey = self.cut(batch.clone(), 0, (starts, lens));
            total.saturating_add(if survey.longest <= u32::MAX as usize / BATCH {
                lens[..batch.len()].iter().sum::<u32>() as usize
            } else {
                batch.map(|slice| self.range(slice).len()).fold(0, usize::saturating_add)
            })
        })
    }
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial => f.write_str("1, the caller's"),
            Self::Lines { threads, lines, .. } => {
                write!(f, "{threads}, taking {lines} lines at a time")
            }
            Self::Slices { threads, tasks, .. } => {
                let huge = tasks.iter().filter(|task| task.is_huge).count();
                let ranges = tasks.len() - huge;
                write!(
                    f,
                    "{threads}, sharing {ranges} ranges of slices, and splitting {huge} of the slices"
                )
            }
        }
    }
}
