//! The ops of two inputs.

pub(super) mod counts;
pub(super) mod distances;
mod gaps;
mod precise_cosine;
pub(super) mod products;
pub(crate) mod rescues;

pub use gaps::gap;
