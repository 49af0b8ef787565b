//! The grid: the loop shape for all pairs of many sub-arrays.
//!
//! The sub-arrays of `y` are transposed into *panels*, so that each lane has one of its own. An element
//! of `x` is then spread over a register, and meets a few panels. No lanes are ever merged, so 3
//! dimensions are as fast as 1536, and the order of operations does not depend on the register's width.
//!
//! Both are read as *words*: one element in the op's lane type, or for an op that packs them, 8 bytes.

mod fold;
mod panels;
mod planes;
mod table;

pub(crate) use fold::{Destination, GRID_ROWS, GridInput};
pub(crate) use planes::{Fault, GridRow};
pub use table::grid_address;
pub(crate) use table::{GridKernels, GridRecipe, GridTable};
