//! The vector layer: one trait, a backend for each instruction set, dispatch, and the checked
//! access to memory that lets everything above it be safe code.

#![allow(unsafe_code)]
#![cfg_attr(lanefold_baseline_only, allow(unused))]

#[cfg_attr(target_arch = "x86_64", macro_use)]
mod dot_products;
#[macro_use]
mod examples;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[macro_use]
mod intrinsic;
#[cfg(target_arch = "x86_64")]
#[macro_use]
mod x86;

#[cfg(all(target_arch = "x86_64", not(lanefold_baseline_only)))]
mod avx2;
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
mod avx512;
mod backend;
mod bytes;
mod dispatch;
mod emulate;
mod exponents;
mod float_mode;
mod hints;
mod isa;
mod lane;
#[cfg(target_arch = "x86_64")]
mod masked_loads;
mod maths;
mod narrowing;
mod numbers;
mod packed;
mod portable;
mod position;
mod range_flags;
mod rearrange;
mod result;
mod scalar;
mod scratch;
mod set_bits;
mod short_lines;
mod state;
mod state_arrays;
mod streams;
mod supported;
mod targets;
mod tile;
mod triples;
mod vector;
mod wide_integers;

pub use backend::{Backend, Shuffles, Simd};
pub(crate) use backend::{GRANULE_BYTES, MAX_VECTOR_BYTES};
pub(crate) use bytes::read_word;
pub use dispatch::Entry;
pub(crate) use dispatch::{Kernel, Signature};
#[cfg(feature = "cuda")]
pub(crate) use emulate::{round_to_bf16, round_to_f16};
pub(crate) use float_mode::DefaultFloatMode;
pub(crate) use hints::{AHEAD_BYTES, UNCACHED_BYTES, barrier, hot_loop, prefetch, seldom};
pub use isa::Isa;
pub use lane::{Arithmetic, Float, Lane};
#[cfg(target_arch = "x86_64")]
pub(crate) use masked_loads::gather_close;
pub(crate) use narrowing::Slot;
pub use numbers::Parameter;
pub use packed::Packed;
pub(crate) use portable::Portable;
pub use position::Position;
pub(crate) use range_flags::{has_stayed_in_range, watch_range};
pub(crate) use rearrange::{rearrange, transpose_granules};
pub(crate) use result::HalfBits;
pub use result::{IntoResult, ResultLanes};
pub use scalar::Scalar;
pub(crate) use scratch::{
    KEPT_SCRATCH_BYTES, Scratch, can_allocate, with_scratch, with_spare, with_uninit_scratch,
    with_zeroed,
};
pub(crate) use set_bits::{SET_BITS, packed_flags};
pub(crate) use short_lines::{
    SHORT_LINE_BYTES, Strided, copy_short_lines, gather_short_lines, shuffle_granules,
};
pub use state::{Fields, Positions, Values};
pub(crate) use state_arrays::{StateArrays, StateForm, StateWalk};
pub use streams::{Arity, Parts};
pub(crate) use streams::{Loaded, MAX_STREAMS, Streams, Walks, load_each};
pub(crate) use supported::Supported;
pub(crate) use tile::{Extent, Lines, Span, Tile, coalesce, highest_index};
pub(crate) use triples::pick_from_triples;
pub use vector::{IntoVector, Mask, Number, Vector};

/// Only x86-64 has masked loads.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "it stands in for one that uses it")]
pub(crate) fn gather_close<S: Shuffles, T>(_: &Lines<'_, T>, _: &mut [T]) -> usize {
    0
}
