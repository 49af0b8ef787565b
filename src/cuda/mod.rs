#![doc = include_str!("../../docs/gpu.md")]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the feature `cuda` needs a 64-bit target, as CUDA does");

mod array;
mod builder;
mod call;
mod device;
mod driver;
pub(crate) mod inspect;
mod job;
mod kernel;
mod plan;
mod run;
mod sharing;
mod slices;
mod source;
mod table;
mod value;
mod view;

pub use array::Array;
pub use builder::{Reduce, ReduceSlices, reduce, reduce_slices};
pub use device::Device;
pub use slices::Slices;
pub use table::Reduction;
pub use value::{Element, Value};
pub use view::{View, ViewMut};
