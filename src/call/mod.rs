//! The public calls. They check their arguments, and then hand over.

mod accumulator;
mod all_pairs_setup;
mod broadcast;
mod broadcast_in_place;
mod broadcast_setup;
mod pair_setup;
mod reduce;
mod reduce_all_pairs;
mod reduce_pair;
mod reduce_slices;
mod setup;
mod sliced_setup;
mod whole_slice;

use std::fmt::Display;
use std::io::Write;

pub use accumulator::Accumulator;
pub use broadcast::{Broadcast, broadcast};
pub use broadcast_in_place::{BroadcastInPlace, broadcast_in_place};
pub use reduce::{Reduce, reduce};
pub use reduce_all_pairs::{ReduceAllPairs, reduce_all_pairs};
pub use reduce_pair::{ReducePair, reduce_pair};
pub use reduce_slices::{ReduceSlices, reduce_slices};
pub use whole_slice::{reduce_slice, reduce_two_slices, try_reduce_slice};

/// Unlike `println!`, this does not panic on a closed pipe.
fn print(plan: &dyn Display) {
    let _ = writeln!(std::io::stdout(), "{plan}");
}

fn element_name<T>() -> &'static str {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default()
}
