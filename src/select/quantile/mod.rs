//! Quantiles of axes, slices, groups and windows.

mod arrangement;
mod job;
mod keys;
mod long;
mod moving;
mod rank_set;
pub(crate) mod ranks;
pub(crate) mod segments;
pub(crate) mod setup;
pub(crate) mod table;
mod worker;
mod writer;
