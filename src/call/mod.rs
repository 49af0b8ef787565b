//! The public calls. They check their arguments, and then hand over.

mod accumulator;
mod reduce;
mod reduce_slices;
mod setup;
mod sliced_setup;
mod whole_slice;

use std::fmt::Display;
use std::io::Write;

pub use accumulator::Accumulator;
pub use reduce::{Reduce, reduce};
pub use reduce_slices::{ReduceSlices, reduce_slices};
pub use whole_slice::{reduce_slice, try_reduce_slice};

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(plan: &dyn Display) {
    let _ = writeln!(std::io::stdout(), "{plan}");
}

fn element_name<T>() -> &'static str {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default()
}
