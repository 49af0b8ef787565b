//! How a job of a reduction is cut into tasks. It never changes a result.

use super::plan::Plan;
use super::schedule::Schedule;
use super::table::LoopShape;

/// Columns are cut on multiples of this, so that threads do not read the same pair of cache lines.
const COLUMN_BOUNDARY_BYTES: usize = 128;

/// Columns at least this wide stream as fast as whole rows.
const COLUMN_STREAM_BYTES: usize = 8192;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Sharing {
    Serial,
    /// Each task computes `range` results.
    Results {
        range: usize,
    },
    /// Each task folds a subtree of up to `piece` elements for `range` results. A second pass
    /// merges the subtrees.
    TwoPasses {
        range: usize,
        piece: usize,
    },
}

impl Sharing {
    #[inline]
    pub(crate) fn new(plan: &Plan, schedule: Schedule) -> Self {
        if schedule.is_serial() { Self::Serial } else { Self::parallel(plan, schedule) }
    }

    #[cold]
    fn parallel(plan: &Plan, Schedule { threads, tasks, .. }: Schedule) -> Self {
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
        let range_for = |ranges: usize, group: usize| {
            plan.axes.results.div_ceil(ranges).next_multiple_of(group)
        };

        let range = range_for(tasks, best_group);
        let ranges = plan.axes.results.div_ceil(range);
        if 2 * ranges > tasks {
            return Self::Results { range };
        }
        let piece = plan.size(plan.root()).div_ceil(tasks / ranges);
        let pieces = plan.pieces(piece).len();
        let range = if pieces * ranges < threads {
            range_for(threads.div_ceil(pieces), least_group)
        } else {
            range
        };
        if pieces == 1 { Self::Results { range } } else { Self::TwoPasses { range, piece } }
    }

    /// What the threads do, in words.
    pub(crate) fn describe(self, plan: &Plan) -> String {
        match self {
            Self::Serial => String::new(),
            Self::Results { range } => {
                format!("sharing the results in {} ranges", plan.axes.results.div_ceil(range))
            }
            Self::TwoPasses { piece, .. } => format!(
                "in two passes over {} pieces of the reduced axes",
                plan.pieces(piece).len()
            ),
        }
    }
}
