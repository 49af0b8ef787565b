//! The loop shapes, each written once for every op, element type and backend.
//!
//! A loop shape folds a tile into *totals*: states in the op's total type, one after another, which
//! are merged and finished. Where there is nothing to merge, it may finish them itself.

mod arrange;
mod column_cuts;
mod columns;
mod cuts;
mod feed;
mod finish;
mod gather;
mod grid;
mod long_pass;
mod map;
pub(crate) mod order;
mod outlet;
mod planes;
mod ragged;
mod ragged_table;
mod row_block;
mod rows;
mod short_rows;
mod stage;
mod state;
mod table;
mod totals;

pub(crate) use arrange::{Arrange, arrange};
pub(crate) use column_cuts::ColumnCutsInput;
pub(crate) use cuts::{CUT, Survey, Uncut};
pub(crate) use finish::{Finisher, Totals};
pub use grid::grid_address;
pub(crate) use grid::{
    Destination, Fault, GRID_ROWS, GridInput, GridKernels, GridRecipe, GridRow, GridTable,
};
pub use map::map_address;
pub(crate) use map::{Map, Mapper, Mapping};
pub(crate) use planes::MAX_REGISTERS;
pub(crate) use ragged::{FoldCuts, MAX_CUT_ROUNDS, MAX_SHORT_CUT, RaggedInput, SPARE_TOTALS};
pub use ragged_table::ragged_addresses;
pub(crate) use ragged_table::{CutTotals, RaggedKernels, RaggedRecipe, RaggedTable};
pub(crate) use rows::RowsInput;
pub(crate) use short_rows::fold_lone_row;
pub(crate) use state::States;
pub use table::loop_addresses;
pub(crate) use table::{
    Block, Kernels, LoopShape, Operands, Recipe, Rescue, StoredFor, Table, Traits,
};
pub(crate) use totals::Merge;
