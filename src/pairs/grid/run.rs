//! Runs a grid from start to end, on one thread or many.

use std::fmt;

use super::patch::{GridOutput, write_patch};
use super::table::GridTable;
use super::tiling::Tiling;
use crate::engine::output::part::OutputPart;
use crate::pairs::call::AllPairsCall;
use crate::simd::DefaultFloatMode;

/// Writes every result of `part`, which is all of `output`.
pub(crate) fn run_grid(
    call: &AllPairsCall<'_>,
    grid: &'static GridTable,
    output: &GridOutput<'_>,
    part: OutputPart,
) {
    let (tiling, _mode) = (Tiling::new(call.plan, grid, call.serial), DefaultFloatMode::enter());
    let table =
        part.into_table(output.first_row..output.first_row + output.rows.len, output.columns.len);
    let [height, width] = tiling.task;
    let parts = table.split_rows(height).flat_map(|rows| rows.split_columns(width));
    tiling.schedule.run(parts, |part| write_patch(call, (grid, &tiling), output, part));
}

/// The plan, the instruction set and the threads, in words.
pub(crate) fn describe_grid(
    call: &AllPairsCall<'_>,
    grid: &GridTable,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let [rows, columns, len] = call.plan.sizes();
    let Tiling { strip, width, task, schedule, .. } = Tiling::new(call.plan, grid, call.serial);
    writeln!(f, "  pairs:   {rows} by {columns} sub-arrays, of {len} elements")?;
    writeln!(f, "  loop:    grid, in tiles of {strip} by {width}")?;
    schedule.describe(
        call.reducing.isa,
        format_args!("sharing patches of {} by {}", task[0], task[1]),
        f,
    )
}
