//! Reductions by labels.
//!
//! Sorted labels are slices. Any others are *scattered*: each row, in the order of the axis, is taken into the
//! *slot* that its group has in a table. Every total is found before any result is written, so the labels are checked
//! as they are read.

pub(crate) mod builder;
mod folder;
mod job;
pub(crate) mod kernel;
pub(crate) mod labels;
mod plan;
pub(crate) mod setup;
mod sharing;
mod slots;
mod sorted;
pub(crate) mod table;
pub(crate) mod totals;
