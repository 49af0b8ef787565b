//! How slices are shared between threads: by the work that they are, and not by their number. It never
//! changes a result.

use std::fmt;
use std::ops::Range;

use super::batch::BATCH;
use super::job::{SlicedJob, batches};
use crate::engine::schedule::{PARALLEL_BYTES, Schedule};
use crate::engine::sliced::SliceLoop;

/// What a slice costs to start in each loop, in the bytes that could be read in that time.
const ROW_START: usize = 128;
const COLUMNS_START: usize = 1024;
const PLAN_START: usize = 4096;

/// The slices are weighed in up to this many groups. Only a heavy group is weighed again, one by one.
const GROUPS: usize = 256;

pub(crate) enum SliceSharing {
    Serial,
    /// Each task has every slice of this many lines.
    Lines(usize),
    /// Each task has every line of some slices, in order.
    Slices(Vec<Task>),
}

pub(crate) struct Task {
    pub(crate) slices: usize,
    /// If so, it is one slice, which all the threads share after the other tasks.
    pub(crate) is_huge: bool,
}

impl SliceSharing {
    pub(crate) fn new(job: &SlicedJob<'_>) -> (Schedule, Self) {
        let (sliced, count) = (job.sliced, job.slices.count());
        if job.serial || job.work(count, count.saturating_mul(sliced.axis.len)) < PARALLEL_BYTES {
            return (Schedule::new(0, true), Self::Serial);
        }
        let (size, mut weights) = (count.div_ceil(GROUPS).next_multiple_of(BATCH), [0; GROUPS]);
        let groups = (0..count).step_by(size).map(|first| first..count.min(first + size));
        for (weight, group) in weights.iter_mut().zip(groups.clone()) {
            let elements = job.slices.elements(group.clone(), sliced.axis.len);
            *weight = job.work(group.len(), elements.unwrap_or_else(|| job.count_elements(group)));
        }
        let total = weights.into_iter().fold(0, usize::saturating_add);
        let schedule @ Schedule { tasks, .. } = Schedule::new(total, false);
        if schedule.is_serial() {
            return (schedule, Self::Serial);
        }

        let together = match sliced.slice_loop {
            SliceLoop::RaggedColumns { width } => width,
            _ => sliced.interleaved,
        };
        let groups_of_lines = sliced.lines() / together;
        if groups_of_lines >= 2 * tasks {
            return (schedule, Self::Lines(groups_of_lines.div_ceil(tasks) * together));
        }
        // Only these ragged loops have the order of a plan.
        let is_contiguous = sliced.slice_loop == SliceLoop::RaggedRows && sliced.axis.stride() == 1;
        let longest_whole = if is_contiguous { 0 } else { job.longest_segment() };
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
        (schedule, Self::Slices(tasks.list))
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
            let survey = self.find_segments(batch.clone(), 0, (starts, lens));
            total.saturating_add(if survey.longest <= u32::MAX as usize / BATCH {
                lens[..batch.len()].iter().sum::<u32>() as usize
            } else {
                batch.map(|slice| self.range(slice).len()).fold(0, usize::saturating_add)
            })
        })
    }
}

impl fmt::Display for SliceSharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial => Ok(()),
            Self::Lines(lines) => {
                write!(f, "taking {lines} lines at a time")
            }
            Self::Slices(tasks) => {
                let huge = tasks.iter().filter(|task| task.is_huge).count();
                let ranges = tasks.len() - huge;
                write!(f, "sharing {ranges} ranges of slices, and splitting {huge} of the slices")
            }
        }
    }
}
