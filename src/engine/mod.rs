//! What all families of calls share: from a builder's steps, through a plan and the kernels, to the output.
//!
//! Only the kernels and a few lines of the output are generic. The rest calls kernels through the
//! pointers in an op table, and so is compiled once, in this crate.

pub(crate) mod axes;
pub(crate) mod call;
pub(crate) mod direct;
mod explain;
pub(crate) mod folder;
pub(crate) mod gathering;
pub(crate) mod indexing;
pub(crate) mod job;
pub(crate) mod kernel;
pub(crate) mod line;
pub(crate) mod loader;
mod lone_row;
pub(crate) mod options;
pub(crate) mod output;
pub(crate) mod overflow;
pub(crate) mod plan;
pub(crate) mod precompiled;
pub(crate) mod region;
pub(crate) mod results;
pub(crate) mod retry;
pub(crate) mod run;
pub(crate) mod schedule;
pub(crate) mod setup;
pub(crate) mod sharing;
pub(crate) mod sizes;
pub(crate) mod sliced;
pub(crate) mod steps;
pub(crate) mod table;
pub(crate) mod taken;
#[cfg_attr(not(feature = "rayon"), path = "no_threads.rs")]
pub(crate) mod threads;
pub(crate) mod together;
pub(crate) mod tree;
pub(crate) mod tuple;
mod two_passes;
