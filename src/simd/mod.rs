//! The vector layer: one trait, a backend for each instruction set, dispatch, and the checked
//! access to memory that lets everything above it be safe code.

#![allow(unsafe_code)]

#[macro_use]
mod examples;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod intrinsic;
#[cfg(target_arch = "x86_64")]
#[macro_use]
mod x86;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
mod avx512;
mod backend;
mod bytes;
mod dispatch;
mod emulate;
mod hints;
mod isa;
mod lane;
mod maths;
mod narrowing;
mod packed;
mod portable;
mod position;
mod scalar;
mod scratch;
mod state;
mod streams;
mod tile;
mod triples;
mod vector;

pub(crate) use backend::{BLOCK_BYTES, MAX_VECTOR_BYTES};
pub use backend::{Backend, Blocks, Simd};
pub use dispatch::Entry;
pub(crate) use dispatch::{Kernel, Signature};
pub(crate) use hints::{barrier, hot_loop, prefetch};
pub use isa::Isa;
pub(crate) use isa::Supported;
pub use lane::{Arithmetic, Float, Lane, Narrow};
pub(crate) use narrowing::Slot;
pub use packed::Packed;
pub(crate) use portable::Portable;
pub use position::Position;
pub use scalar::Scalar;
pub(crate) use scratch::{STACK_SCRATCH_BYTES, with_scratch, with_spare};
pub use state::{Fields, Positions, Values};
pub use streams::{Arity, Parts};
pub(crate) use streams::{Loaded, MAX_STREAMS, Streams, Walks, load_each};
pub(crate) use tile::{Extent, Lines, Span, Tile, coalesce};
pub(crate) use triples::pick_from_triples;
pub use vector::{Mask, Vector};
