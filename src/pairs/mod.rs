//! Reductions of several inputs: in step along their axes, or of every pair of their sub-arrays.

pub(crate) mod all_pairs;
mod among;
pub(crate) mod builder;
pub(crate) mod call;
pub(crate) mod grid;
pub(crate) mod many;
pub(crate) mod nearest;
pub(crate) mod plan;
pub(crate) mod setup;
pub(crate) mod whole_slices;
