//! The public calls. They check their arguments, and then hand over.

mod accumulator;
mod reduce;
mod setup;
mod slice;

pub use accumulator::Accumulator;
pub use reduce::{Reduce, reduce};
pub use slice::{reduce_slice, try_reduce_slice};
