//! A checked reduction of all pairs. It runs on the grid, or if one input has few sub-arrays, as an ordinary
//! call over both inputs broadcast.

use super::grid::table::GridTable;
use super::plan::AllPairs;
use crate::array::{AxisSet, Layout};
use crate::engine::call::{Call, choose_lead};
use crate::engine::job::Reducing;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;

/// Neither input is empty.
#[derive(Clone, Copy)]
pub(crate) struct AllPairsCall<'a> {
    /// Its operands are `x` and `y`, each with its own shape.
    pub(crate) reducing: Reducing<'a>,
    /// The op's kernels for the grid, if it has them and they suit the inputs.
    pub(crate) grid: Option<&'static GridTable>,
    pub(crate) plan: &'a AllPairs,
    pub(crate) serial: bool,
}

impl AllPairsCall<'_> {
    /// Runs `then` with the ordinary call over `axes` of the inputs, which have these layouts of one shape.
    fn with_call<R>(
        &self,
        layouts: [&Layout; 2],
        axes: AxisSet,
        then: impl FnOnce(&Call<'_>) -> R,
    ) -> R {
        let operands =
            &mut [0, 1].map(|side| self.reducing.operands[side].with_layout(layouts[side]));
        let lead = choose_lead(operands);
        then(&Call {
            reducing: Reducing { operands, lead, ..self.reducing },
            axes,
            serial: self.serial,
        })
    }

    /// Runs `then` with the ordinary call that gives the whole table.
    pub(crate) fn with_joint_call<R>(&self, then: impl FnOnce(&Call<'_>) -> R) -> R {
        self.with_call(
            self.plan.sides.each_ref().map(|side| &side.joint),
            self.plan.joint_axes(),
            then,
        )
    }

    /// Runs `then` with the ordinary call that gives one row of the table.
    pub(crate) fn with_row_call<R>(&self, row: usize, then: impl FnOnce(&Call<'_>) -> R) -> R {
        let (layouts, axes) = self.plan.row(row);
        self.with_call(layouts.each_ref(), axes, then)
    }

    /// Writes one result of the table, by an ordinary call of its own on this thread.
    pub(crate) fn write_pair(
        &self,
        row: usize,
        column: usize,
        output: &OutputMemory<'_>,
        part: OutputPart,
    ) {
        let [x, y] = &self.plan.sides;
        self.with_call([&x.subarray(row), &y.subarray(column)], AxisSet::ALL, |call| {
            Call { serial: true, ..*call }.write(output, part)
        });
    }
}
