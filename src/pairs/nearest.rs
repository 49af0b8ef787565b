//! Keeps the best few results of each row of a table, as they are computed.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::call::AllPairsCall;
use super::grid::patch::GridOutput;
use super::grid::run::run_grid;
use crate::engine::indexing::{Indexing, divide};
use crate::engine::output::destination::OutputElement;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::overflow::{Overflow, OverflowFlag};
use crate::select::top::best::{Best, Offered};
use crate::select::top::kept::Kept;

/// The most locks that the rows of a table share.
const LOCKS: usize = 256;

/// Fills the places of `all` with the best of each row, in order.
pub(crate) fn find_nearest<V: OutputElement + PartialOrd>(
    call: &AllPairsCall<'_>,
    largest: bool,
    mut all: Kept<'_, V>,
) -> Result<(), Overflow> {
    let [all_rows, columns, _] = call.plan.sizes();
    // Threads share the rows in groups, and hold a lock for far less time than they fold.
    let height = all_rows.div_ceil(LOCKS).next_power_of_two();
    let mut groups = Vec::with_capacity(all_rows.div_ceil(height));
    groups.extend(std::iter::from_fn(|| all.take(height).map(Mutex::new)));
    // Offers leading results, of one row or of several whole ones, and returns how many.
    let offer_to = |row: usize, first: usize, results: &[V]| {
        let mut group =
            groups[row >> height.ilog2()].lock().unwrap_or_else(PoisonError::into_inner);
        let (line, len) = (row & (height - 1), results.len().min(columns - first));
        let lines = if first > 0 { 1 } else { divide(results.len(), len).0.min(height - line) };
        let offered = Offered { first, values: &results[..lines * len], flags: &[], bar: None };
        group.some(line, lines).offer(call.reducing.isa, largest, offered);
        lines * len
    };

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
                let some = if stride == 1 { results } else { &results[..1] };
                let done = offer_to(first_row + row, column, some);
                (at, results) = (at.wrapping_add_signed(stride * done as isize), &results[done..]);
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
    for (group, first_row) in groups.into_iter().zip((0..).step_by(height)) {
        let mut group = group.into_inner().unwrap_or_else(PoisonError::into_inner);
        for row in 0..group.lines() {
            group.line(row).finish(largest);
            if let Some(overflow) = overflow {
                let Best { values, indices, .. } = group.line(row);
                drop_overflows(call, first_row + row, values, indices).ok_or(overflow)?;
            }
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
