//! How a job is shared between threads. It never changes a result.

use std::fmt;

use super::threads;
use crate::kernel::LoopShape;
use crate::plan::Plan;

/// Jobs that read less than this stay on the caller's thread, since waking another costs as much as
/// it saves. `docs/performance.md` has the measurement.
pub(crate) const PARALLEL_BYTES: usize = 2 << 20;

/// The least that a task should read.
const TASK_BYTES: usize = 512 << 10;

/// Enough tasks that a thread which starts late, or is slow, holds up little.
const TASKS_PER_THREAD: usize = 4;

/// Columns are cut on multiples of this, so that threads do not read the same pair of cache lines.
const COLUMN_BOUNDARY_BYTES: usize = 128;

/// Columns at least this wide stream as fast as whole rows.
const COLUMN_STREAM_BYTES: usize = 8192;

/// How many threads share a job that reads `bytes`, and in how many tasks, unless it stays on one.
#[inline]
pub(super) fn threads_and_tasks(bytes: usize) -> Option<(usize, usize)> {
    if bytes < PARALLEL_BYTES {
        return None;
    }
    let threads = threads::available().min(bytes / TASK_BYTES);
    (threads > 1).then_some((threads, (threads * TASKS_PER_THREAD).min(bytes / TASK_BYTES)))
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Schedule {
    Serial,
    /// Each task computes `range` results.
    Results {
        threads: usize,
        range: usize,
    },
    /// Each task folds a subtree of up to `piece` elements for `range` results. A second pass
    /// merges the subtrees.
    TwoPasses {
        threads: usize,
        range: usize,
        piece: usize,
    },
}

impl Schedule {
    #[inline]
    pub(crate) fn new(plan: &Plan, serial: bool) -> Self {
        let shared = if serial { None } else { threads_and_tasks(plan.bytes()) };
        shared.map_or(Self::Serial, |(threads, tasks)| Self::parallel(plan, threads, tasks))
    }

    fn parallel(plan: &Plan, threads: usize, tasks: usize) -> Self {
        let (width, element_bytes) = (plan.across.len, plan.traits.element_bytes);
        // Results that are best kept together, and the fewest that can be.
        let (best_group, least_group) = match plan.loop_shape {
            LoopShape::Rows => (1, 1),
            LoopShape::ShortRows => (64, 64),
            _ if plan.lanes > 1 => (width, width),
            _ => (
                width.min(COLUMN_STREAM_BYTES / element_bytes),
                width.min(COLUMN_BOUNDARY_BYTES / element_bytes),
            ),
        };
        let range_for =
            |ranges: usize, group: usize| plan.results.div_ceil(ranges).next_multiple_of(group);

        let range = range_for(tasks, best_group);
        let ranges = plan.results.div_ceil(range);
        if 2 * ranges > tasks {
            return Self::Results { threads, range };
        }
        let piece = plan.size(plan.root()).div_ceil(tasks / ranges);
        let pieces = plan.pieces(piece).len();
        let range = if pieces * ranges < threads {
            range_for(threads.div_ceil(pieces), least_group)
        } else {
            range
        };
        if pieces == 1 {
            Self::Results { threads, range }
        } else {
            Self::TwoPasses { threads, range, piece }
        }
    }

    /// The schedule in words.
    pub(crate) fn describe(self, plan: &Plan, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial => f.write_str("1, the caller's"),
            Self::Results { threads, range } => {
                write!(
                    f,
                    "{threads}, sharing the results in {} ranges",
                    plan.results.div_ceil(range)
                )
            }
            Self::TwoPasses { threads, piece, .. } => {
                let pieces = plan.pieces(piece).len();
                write!(f, "{threads}, in two passes over {pieces} pieces of the reduced axes")
            }
        }
    }
}
