//! The loop shapes, each written once for every op, element type and backend.
//!
//! A loop shape folds a tile into *totals*: states in the op's total type, which
//! are merged and finished. Where there is nothing to merge, it may finish them itself.

pub(crate) mod columns;
pub(crate) mod convert;
pub(crate) mod feed;
pub(crate) mod finish;
pub(crate) mod in_turn;
pub(crate) mod input;
pub(crate) mod kernel_output;
pub(crate) mod long_pass;
pub(crate) mod merge;
pub(crate) mod order;
pub(crate) mod row_block;
pub(crate) mod rows;
pub(crate) mod short_rows;
pub(crate) mod state;
