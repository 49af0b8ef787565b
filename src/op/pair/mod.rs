//! The ops of two inputs.

pub(crate) mod cosine_sums;
pub(super) mod counts;
pub(super) mod distances;
mod float_bits;
mod gaps;
mod precise_cosine;
pub(super) mod products;
pub(crate) mod retries;

pub use gaps::gap;
