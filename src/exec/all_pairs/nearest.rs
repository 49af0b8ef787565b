//! Keeps the best few results of each row of a table, as they are computed.

use std::cmp::Ordering;
use std::mem::MaybeUninit;
use std::sync::{Mutex, PoisonError};

use super::AllPairsCall;
use crate::exec::output::table::{Patch, PatchSink, Unfinished};
use crate::exec::output::{Batch, Sink, Ticket, finish_all};
use crate::exec::{Call, Overflow, OverflowFlag};
use crate::plan::Plan;
use crate::simd::DefaultFloatMode;
use crate::{Cast, NO_INDEX};

/// How many results are first compared with the worst that is kept, with no branch.
const SCREENED: usize = 32;

/// Which results of a row to keep.
#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    /// How many, which is from 1 to the length of a row.
    pub(crate) count: usize,
    pub(crate) largest: bool,
}

/// The most locks that the rows of a table share.
const LOCKS: usize = 256;

/// The best of one row so far, as a heap with the worst at its root. A place that is still empty has
/// [`NO_INDEX`]. Their order is total, so it does not matter in which order they are offered.
struct Best<'a, V> {
    values: &'a mut [V],
    indices: &'a mut [usize],
    largest: bool,
}

impl<V: Copy + PartialOrd> Best<'_, V> {
    fn entry(&self, at: usize) -> (V, usize) {
        (self.values[at], self.indices[at])
    }

    fn set(&mut self, at: usize, entry: (V, usize)) {
        (self.values[at], self.indices[at]) = entry;
    }

    /// Whether `a` comes before `b`: by value with NaN last, and then by index. Empty places come last of all.
    fn precedes(&self, a: (V, usize), b: (V, usize)) -> bool {
        let is_nan = |value: V| value.partial_cmp(&value).is_none();
        let by_value = match a.0.partial_cmp(&b.0) {
            Some(order) if self.largest => order.reverse(),
            Some(order) => order,
            None => is_nan(a.0).cmp(&is_nan(b.0)),
        };
        (a.1 == NO_INDEX).cmp(&(b.1 == NO_INDEX)).then(by_value).then(a.1.cmp(&b.1))
            == Ordering::Less
    }

    /// Puts `entry` in the place of the root, or below it, in the heap of the first `len`.
    fn sink(&mut self, entry: (V, usize), len: usize) {
        let mut at = 0;
        while 2 * at + 1 < len {
            let (left, right) = (2 * at + 1, 2 * at + 2);
            let worse = if right < len && self.precedes(self.entry(left), self.entry(right)) {
                right
            } else {
                left
            };
            if !self.precedes(entry, self.entry(worse)) {
                break;
            }
            self.set(at, self.entry(worse));
            at = worse;
        }
        self.set(at, entry);
    }

    /// Offers the results with the indices from `first` on.
    fn offer(&mut self, first: usize, results: &[V]) {
        for (some, first) in results.chunks(SCREENED).zip((first..).step_by(SCREENED)) {
            let worst = self.values[0];
            let all_are_worse = if self.largest {
                some.iter().fold(true, |all, &value| all & (value < worst))
            } else {
                some.iter().fold(true, |all, &value| all & (value > worst))
            };
            if !all_are_worse || self.indices[0] == NO_INDEX {
                for entry in some.iter().copied().zip(first..) {
                    if self.precedes(entry, self.entry(0)) {
                        self.sink(entry, self.values.len());
                    }
                }
            }
        }
    }

    /// Turns the full heap into a list with the best first.
    fn sort(&mut self) {
        for last in (1..self.values.len()).rev() {
            let displaced = self.entry(last);
            self.set(last, self.entry(0));
            self.sink(displaced, last);
        }
    }
}

/// The best of every row, in groups. Threads share them, and hold a lock for far less time than they fold.
struct Rows<'a, V> {
    groups: Vec<Mutex<(&'a mut [V], &'a mut [usize])>>,
    /// The rows in a group.
    height: usize,
    nearest: Nearest,
}

impl<V: Copy + PartialOrd> Rows<'_, V> {
    fn offer(&self, row: usize, first: usize, results: &[V]) {
        let Nearest { count, largest } = self.nearest;
        let (values, indices) =
            &mut *self.groups[row / self.height].lock().unwrap_or_else(PoisonError::into_inner);
        let start = row % self.height * count;
        Best {
            values: &mut values[start..][..count],
            indices: &mut indices[start..][..count],
            largest,
        }
        .offer(first, results);
    }
}

impl<V: Copy + PartialOrd + Send> PatchSink<V> for Rows<'_, V> {
    fn write(&self, patch: &mut Patch, unfinished: Unfinished<'_, V>, room: &mut [MaybeUninit<V>]) {
        let (row, first) = patch.redeem(unfinished.len);
        self.offer(row, first, unfinished.finish(room));
    }
}

/// Takes the results of an ordinary call, whose output would be a table with rows of `columns`.
struct Offering<'a, 'b, V: 'static> {
    call: &'a Call<'a, V>,
    rows: &'a Rows<'b, V>,
    columns: usize,
    /// The row that the table starts at.
    first_row: usize,
    overflow: &'a OverflowFlag,
}

impl<V: Cast<V> + Copy + PartialOrd + Send> Sink for Offering<'_, '_, V> {
    fn write(&self, plan: &Plan, ticket: &mut Ticket, batch: &Batch<'_>) {
        let mut number = ticket.first(batch.count);
        let outcome = finish_all(
            self.call.recipe,
            self.call.isa,
            batch,
            None,
            &mut |_, mut results: &[V]| {
                while !results.is_empty() {
                    let (at, run) = plan.output_at(number);
                    let (row, first) = (self.first_row + at / self.columns, at % self.columns);
                    let len = if run.stride == 1 { run.len.min(self.columns - first) } else { 1 };
                    let (some, rest) = results.split_at(len.min(results.len()));
                    self.rows.offer(row, first, some);
                    (number, results) = (number + some.len(), rest);
                }
            },
        );
        self.overflow.note(outcome);
        ticket.redeem(batch.count);
    }
}

impl<Out: Cast<Out> + Copy + PartialOrd + Send + Sync> AllPairsCall<'_, Out> {
    /// Fills `values`, and `indices`, which start as [`NO_INDEX`], with the best of each row in order.
    pub(crate) fn find_nearest(
        &self,
        nearest: Nearest,
        values: &mut [Out],
        indices: &mut [usize],
    ) -> Result<(), Overflow> {
        let (Nearest { count, largest }, [all_rows, columns, _]) = (nearest, self.plan.sizes());
        let (height, _mode) = (all_rows.div_ceil(LOCKS), DefaultFloatMode::enter());
        let groups = values.chunks_mut(height * count).zip(indices.chunks_mut(height * count));
        let rows = &Rows { groups: groups.map(Mutex::new).collect(), height, nearest };
        let offer = |call: &Call<'_, Out>, first_row| {
            let sink = Offering { call, rows, columns, first_row, overflow: &self.overflow };
            call.with_job(None, 0, |job| {
                job.run(self.serial, &sink, Ticket::for_totals(job.plan.results))
            });
        };
        match self.grid() {
            Some(grid) => self.run_grid(grid, Patch::for_no_output(all_rows, columns), rows),
            None if self.plan.fits_one_job() => self.with_joint_call(|call| offer(call, 0)),
            None => (0..all_rows).for_each(|row| self.with_row_call(row, |call| offer(call, row))),
        }
        let overflow = self.overflow.check().err();
        if let Some(best) = overflow.filter(|it| it.is_on_side(largest)) {
            return Err(best);
        }
        let rows = values.chunks_exact_mut(count).zip(indices.chunks_exact_mut(count));
        for (row, (values, indices)) in rows.enumerate() {
            Best { values, indices, largest }.sort();
            if let Some(overflow) = overflow {
                self.drop_overflows(row, values, indices).ok_or(overflow)?;
            }
        }
        Ok(())
    }

    /// A result that overflows on the far side is ranked as the limit of its type, so it ties with the
    /// worst of a row. This gives its place to one that is that limit exactly, or fails if none is left.
    #[cold]
    fn drop_overflows(&self, row: usize, values: &[Out], indices: &mut [usize]) -> Option<()> {
        let worst = *values.last()?;
        let tied = &mut indices[values.partition_point(|&value| value != worst)..];
        if tied.iter().any(|&column| self.one_pair(row, column).1.is_err()) {
            let mut exact = (0..self.plan.sizes()[1]).filter(
                |&column| matches!(self.one_pair(row, column), (value, Ok(())) if value == worst),
            );
            for index in tied {
                *index = exact.next()?;
            }
        }
        Some(())
    }
}
