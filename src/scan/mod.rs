//! Scans and moving windows. A scan is windows too: those that all start at one end of the axis.
//!
//! One kind of kernel does the work. It folds rows in turn, with a column in each lane, and can give the state after each row.
//! A column is a line, or a block of one. Nothing is ever subtracted, and the order of operations follows from the
//! windows alone, so a layout changes no bits.

pub(crate) mod builder;
mod carry;
mod folder;
mod job;
mod kernel;
mod levels;
mod listed;
mod memory;
mod panel;
mod prefixes;
mod reader;
mod regular;
mod sections;
pub(crate) mod setup;
mod sharing;
pub(crate) mod table;
pub(crate) mod windows;
mod writer;
