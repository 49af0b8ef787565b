//! Reductions of one input along axes: in one call, of a whole slice, or chunk by chunk.

pub(crate) mod accumulation;
pub(crate) mod accumulator;
pub(crate) mod builder;
mod collector;
pub(crate) mod partials;
mod pending;
#[cfg(feature = "serde")]
mod serialize;
#[cfg(feature = "serde")]
pub(crate) mod stored;
pub(crate) mod whole_slice;
