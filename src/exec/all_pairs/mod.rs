//! Reduces all the pairs of two lists of sub-arrays: on the grid, or if one list is short, as an
//! ordinary job over both inputs broadcast.

mod nearest;
mod reader;
mod rescue;
mod tiler;
mod tiling;

use std::fmt;

pub(crate) use nearest::Nearest;
use tiler::Tiler;
use tiling::Tiling;

use super::output::table::{Patch, PatchSink};
use super::{Call, Other, Overflow, OverflowFlag, threads};
use crate::Cast;
use crate::array::{AxisSet, Layout};
use crate::kernel::{GridRecipe, Recipe};
use crate::op::traits::Params;
use crate::plan::AllPairs;
use crate::simd::{DefaultFloatMode, Span, Supported};

/// A checked reduction of all pairs to results `Out`, of inputs that are not empty.
pub(crate) struct AllPairsCall<'a, Out: 'static> {
    pub(crate) recipe: &'static Recipe<Out>,
    pub(crate) grid: Option<&'static GridRecipe<Out>>,
    pub(crate) params: &'a Params,
    pub(crate) data: [Span<'a>; 2],
    pub(crate) plan: &'a AllPairs,
    pub(crate) isa: Supported,
    pub(crate) serial: bool,
    pub(crate) overflow: OverflowFlag,
}

impl<Out: Cast<Out> + Copy + Send + Sync> AllPairsCall<'_, Out> {
    pub(super) fn grid(&self) -> Option<&'static GridRecipe<Out>> {
        self.grid.filter(|_| self.plan.suits_grid())
    }

    /// Runs `then` with the ordinary call over `axes` of the inputs, which have these layouts of one shape.
    fn with_call<R>(
        &self,
        layouts: [&Layout; 2],
        axes: AxisSet,
        then: impl FnOnce(Call<'_, Out>) -> R,
    ) -> R {
        let Self { recipe, params, isa, serial, .. } = *self;
        let (data, dims, other) = Other::choose(self.data, layouts);
        let (dims, other) = (&dims, Some(&other));
        then(Call { recipe, params, data, dims, other, flags: None, axes, isa, serial })
    }

    /// Runs `then` with the ordinary call that gives the whole table.
    pub(crate) fn with_joint_call<R>(&self, then: impl FnOnce(&Call<'_, Out>) -> R) -> R {
        let layouts = self.plan.sides.each_ref().map(|side| &side.joint);
        self.with_call(layouts, self.plan.joint_axes(), |call| then(&call))
    }

    /// Runs `then` with the ordinary call that gives one row of the table.
    fn with_row_call<R>(&self, row: usize, then: impl FnOnce(&Call<'_, Out>) -> R) -> R {
        let (layouts, axes) = self.plan.row(row);
        self.with_call(layouts.each_ref(), axes, |call| then(&call))
    }

    /// One result of the table, from an ordinary call of its own, and whether it overflows.
    fn one_pair(&self, row: usize, column: usize) -> (Out, Result<(), Overflow>) {
        let [x, y] = &self.plan.sides;
        self.with_call([&x.subarray(row), &y.subarray(column)], AxisSet::ALL, |call| {
            Call { serial: true, ..call }.only_unchecked(None)
        })
    }

    /// Gives `sink` every result of `table`, which is the whole of it, and notes any overflow.
    pub(super) fn run_grid(
        &self,
        grid: &'static GridRecipe<Out>,
        table: Patch,
        sink: &dyn PatchSink<Out>,
    ) {
        let _mode = DefaultFloatMode::enter();
        let tiling = Tiling::new(self.plan, grid.kernels, self.serial);
        let patches = table.split(tiling.patch, tiling.width);
        let fill = |patch| Tiler::with(self, grid, &tiling, |tiler| tiler.fill(patch, sink));
        threads::share(tiling.threads, tiling.bytes, patches, fill);
    }

    /// The plan, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rows, columns, len] = self.plan.sizes();
        let Some(grid) = self.grid() else {
            if self.plan.fits_one_job() {
                return self.with_joint_call(|call| call.describe(f));
            }
            writeln!(f, "  pairs:   {rows} rows of {columns}, one row at a time")?;
            return self.with_row_call(0, |call| call.describe(f));
        };
        let Tiling { strip, width, patch, threads, .. } =
            Tiling::new(self.plan, grid.kernels, self.serial);
        writeln!(f, "  pairs:   {rows} by {columns} sub-arrays, of {len} elements")?;
        writeln!(f, "  loop:    grid, in tiles of {strip} by {width}")?;
        write!(f, "  isa:     {}\n  threads: ", self.isa.isa())?;
        match threads {
            1 => f.write_str("1, the caller's"),
            _ => write!(f, "{threads}, sharing patches of {} by {}", patch[0], patch[1]),
        }
    }
}
