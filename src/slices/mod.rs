//! Reductions of the slices of an axis.
//!
//! Short slices are folded a batch at a time, by the kernels for ragged rows or columns. Any other slice is
//! an ordinary job, with a plan of its own.

pub(crate) mod batch;
pub(crate) mod builder;
pub(crate) mod columns;
pub(crate) mod job;
pub(crate) mod kernel;
pub(crate) mod ranges;
mod retry;
pub(crate) mod rows;
pub(crate) mod run;
pub(crate) mod setup;
pub(crate) mod sharing;
pub(crate) mod stage;
pub(crate) mod table;
pub(crate) mod take;
mod tuple;
