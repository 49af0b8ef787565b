//! Keeps the best few results of each row of a table, as they are computed.

use std::cmp::Ordering;

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::call::AllPairsCall;
use super::grid::run::run_grid;
use super::grid::tiler::GridOutput;
use crate::NO_INDEX;
use crate::engine::indexing::{Indexing, divide};
use crate::engine::output::destination::OutputElement;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::overflow::{Overflow, OverflowFlag};
use crate::simd::DefaultFloatMode;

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
struct BestOfRows<'a, V> {
    groups: Vec<Mutex<(&'a mut [V], &'a mut [usize])>>,
    /// The rows in a group.
    height: usize,
    nearest: Nearest,
}

impl<V: Copy + PartialOrd> BestOfRows<'_, V> {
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

/// Fills `values`, and `indices`, which start as [`NO_INDEX`], with the best of each row in order.
pub(crate) fn find_nearest<V: OutputElement + PartialOrd>(
    call: &AllPairsCall<'_>,
    nearest: Nearest,
    values: &mut [V],
    indices: &mut [usize],
) -> Result<(), Overflow> {
    let (Nearest { count, largest }, [all_rows, columns, _]) = (nearest, call.plan.sizes());
    let (height, _mode) = (all_rows.div_ceil(LOCKS), DefaultFloatMode::enter());
    let groups = values.chunks_mut(height * count).zip(indices.chunks_mut(height * count));
    let best = BestOfRows { groups: groups.map(Mutex::new).collect(), height, nearest };

    // The table is never stored, so on a 32-bit target it may have too many results to number at once.
    let band = match call.grid {
        Some(_) => isize::MAX as usize / columns,
        None if call.plan.fits_one_job() => all_rows,
        None => 1,
    };
    let overflows = OverflowFlag::default();
    for first_row in (0..all_rows).step_by(band) {
        let rows = first_row..all_rows.min(first_row.saturating_add(band));
        let offer = |mut at: usize, stride: isize, mut results: &[V]| {
            while !results.is_empty() {
                let (row, column) = divide(at, columns);
                let (some, rest) = results.split_at(if stride == 1 {
                    results.len().min(columns - column)
                } else {
                    1
                });
                best.offer(first_row + row, column, some);
                (at, results) = (at.wrapping_add_signed(stride * some.len() as isize), rest);
            }
        };
        let results = (&call.reducing.table.result, rows.len() * columns);
        overflows.note(OutputMemory::over_consumer(results, &offer, &mut |output, part| {
            write_rows(call, rows.clone(), output, part)
        }));
    }

    let overflow = overflows.check().err();
    if let Some(best) = overflow.filter(|it| it.is_on_side(largest)) {
        return Err(best);
    }
    let rows = values.chunks_exact_mut(count).zip(indices.chunks_exact_mut(count));
    for (row, (values, indices)) in rows.enumerate() {
        Best { values, indices, largest }.sort();
        if let Some(overflow) = overflow {
            drop_overflows(call, row, values, indices).ok_or(overflow)?;
        }
    }
    Ok(())
}

/// Writes a band of the table's rows to a row-major output. Off the grid, that is all of them or one.
fn write_rows(
    call: &AllPairsCall<'_>,
    rows: Range<usize>,
    output: &OutputMemory<'_>,
    part: OutputPart,
) {
    let [all_rows, width, _] = call.plan.sizes();
    match call.grid {
        Some(grid) => {
            let (first_row, axes) = (rows.start, [(rows.len(), width as isize), (width, 1)]);
            let [rows, columns] = axes.map(|axis| Indexing::new([axis].into_iter()));
            run_grid(call, grid, &GridOutput { output, first_row, rows, columns }, part);
        }
        None if rows.len() == all_rows => call.with_joint_call(|call| call.write(output, part)),
        None => call.with_row_call(rows.start, |call| call.write(output, part)),
    }
}

/// A result that overflows on the far side is ranked as the limit of its type, so it ties with the
/// worst of a row. This gives its place to one that is that limit exactly, or fails if none is left.
#[cold]
fn drop_overflows<V: OutputElement + PartialOrd>(
    call: &AllPairsCall<'_>,
    row: usize,
    values: &[V],
    indices: &mut [usize],
) -> Option<()> {
    let worst = *values.last()?;
    let is_exact = |&column: &usize| {
        let ties = AtomicBool::new(false);
        let compare = |_, _, result: &[V]| ties.store(result[0] == worst, Relaxed);
        let write =
            &mut |output: &OutputMemory<'_>, part| call.write_pair(row, column, output, part);
        OutputMemory::over_consumer((&call.reducing.table.result, 1), &compare, write).is_ok()
            && ties.into_inner()
    };
    let tied = &mut indices[values.partition_point(|&value| value != worst)..];
    if !tied.iter().all(is_exact) {
        let mut exact = (0..call.plan.sizes()[1]).filter(is_exact);
        for index in tied {
            *index = exact.next()?;
        }
    }
    Some(())
}
