//! Tensor reductions at memory speed.
//!
//! ```
//! use lanefold::{View, op, reduce};
//!
//! let data = [1.0f32, 5.0, 2.0, 4.0, 3.0, 6.0];
//! assert_eq!(lanefold::sum(&data), 21.0);
//!
//! let x = View::new(&data, &[2, 3])?;
//! assert_eq!(reduce(op::Mean, &x).axis(0).run()?.as_slice(), [2.5, 4.0, 4.0]);
//! assert_eq!(reduce(op::ArgMax, &x).axis(-1).run()?.as_slice(), [1, 2]);
//! # Ok::<(), lanefold::Error>(())
//! ```
//!
//! [`reduce`](reduce()) takes any set of axes of a [`View`] with any strides, by any op in [`op`]. For a whole
//! slice, each op also has a function, such as [`sum`]. [`reduce_slices`] reduces many ranges of one
//! axis, or of a list of ids, and [`reduce_groups`] reduces by labels. [`scan`](scan()) gives cumulative results, and
//! [`reduce_windows`] moving ones. [`op::Median`] and [`select`](select()) give medians, quantiles and the top k.
//! [`reduce_pair`] gives dot products and distances between two inputs, and [`reduce_all_pairs`]
//! a table of them, or the nearest few. [`reduce_many`] takes three or four inputs. [`broadcast`](broadcast()) combines two inputs element by element.
//! [`normalize`](normalize()) reduces and then maps, as a softmax or a layer norm does, and a tuple of ops reads its input once. An
//! [`Accumulator`] takes data in chunks, and [`reductions!`] declares ops of your own.
//! [`Input::converted`] casts an input as it is read, and [`Real`] is the guide to generic code.
//!
//! - **Fast from a default build.** AVX2, AVX-512 (with the feature `avx512`) or NEON is chosen at
//!   run time; see [`Isa`]. Large work is shared with the caller's rayon pool.
//! - **The same bits** from the same values, shape and strides, on any of those instruction sets, at
//!   any address, and on any number of threads. Only the payload of a NaN may differ.
//! - **Accurate on every axis.** Floats are summed in blocks that merge as a tree, so the error does
//!   not grow with the length.
//! - **Right by default.** A sum of integers is exact or an [`Error`], and products, means, variances
//!   and norms do not overflow or vanish on the way to a result that fits.
//! - **A good guest.** A call waits for no unrelated work, and runs none. It works in a blocked pool,
//!   after a `fork`, and where no thread can start.
//! - **Safe.** A bad argument gives an [`Error`] before anything is written. Nothing outside a view
//!   is read, and no input is copied.
//!
//! | Feature | What it adds |
//! | --- | --- |
//! | `rayon`, by default | Threads. Without it, and on wasm, every call stays on its own. |
//! | `avx512` | Kernels for AVX-512, which run only where the CPU has it. |
//! | `ndarray` | That crate's arrays as inputs and outputs, and the trait `NdarrayExt`. |
//! | `arrow` | The module `arrow`. |
//! | `cuda` | The module `cuda`, which runs the same ops on an NVIDIA GPU. It has not yet run on one. |
//! | `dynamic` | The module `dynamic`, for ops and types that are chosen at run time. |
//! | `serde` | An [`Accumulator`] can be written to bytes, and read back. |
//! | `precompile-f32`, `precompile-f64` | That type's kernels compile once, in this crate, and not at each edit of yours. |
//!
//! What these docs do not show is not for users, and may change, even where a trait bound reaches it.

mod aggregate;
mod array;
#[cfg(feature = "arrow")]
pub mod arrow;
mod broadcast;
#[cfg(feature = "cuda")]
pub mod cuda;
pub mod declare;
#[cfg(feature = "dynamic")]
pub mod dynamic;
mod engine;
mod error;
mod groups;
mod input;
#[cfg(feature = "ndarray")]
mod ndarray_ext;
mod normalize;
pub mod op;
mod pairs;
mod reduce;
mod scan;
mod select;
mod simd;
mod slices;

pub use aggregate::Aggregate;
pub use array::{Array, Cast, Element, RealElement, View, ViewMut};
pub use broadcast::builder::{Broadcast, broadcast};
pub use broadcast::in_place::{BroadcastInPlace, broadcast_in_place};
pub use broadcast::operands::Operands;
pub use error::Error;
pub use groups::builder::{ReduceGroups, reduce_groups};
pub use groups::labels::Groups;
pub use input::arrays::Input;
pub use input::bitmap::Bitmap;
pub use input::converted::Converted;
pub use input::integers::Integer;
pub use input::mask::MaskInput;
pub use input::output::Output;
#[cfg(feature = "ndarray")]
pub use ndarray_ext::NdarrayExt;
pub use normalize::builder::{Normalize, normalize};
pub use normalize::in_place::{NormalizeInPlace, normalize_in_place};
pub use op::factor::Factor;
pub use op::functions::*;
pub use op::normalization::Normalization;
pub use op::real::Real;
pub use op::traits::{
    Accumulate, AnyReduction, Elementwise, ManyReduction, PairReduction, Reduction,
};
pub use pairs::all_pairs::{ReduceAllPairs, reduce_all_pairs};
pub use pairs::builder::{ReducePair, reduce_pair};
pub use pairs::many::{Inputs, ReduceMany, reduce_many};
pub use reduce::accumulator::Accumulator;
pub use reduce::builder::{Reduce, reduce};
pub use scan::builder::{ReduceWindows, Scan, reduce_windows, scan};
pub use scan::windows::Windows;
pub use select::builder::{Select, select};
pub use select::quantile::ranks::Rounding;
pub use simd::Isa;
pub use slices::builder::{ReduceSlices, reduce_slices};
pub use slices::ranges::{IndexType, Slices};
pub use {half, num_complex};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../docs/guides/arrays.md")]
    struct Arrays;

    #[doc = include_str!("../docs/guides/inference.md")]
    struct Inference;

    #[doc = include_str!("../docs/guides/search.md")]
    struct Search;

    #[doc = include_str!("../docs/guides/tables.md")]
    struct Tables;

    #[doc = include_str!("../docs/guides/writing-an-op.md")]
    struct WritingAnOp;
}

/// The index that [`ArgMin`](op::ArgMin) and the like give for an empty slice, and where a mask or
/// `SkipNan` leaves nothing.
///
/// ```
/// use lanefold::{NO_INDEX, op, reduce};
///
/// assert_eq!(reduce(op::SkipNan(op::ArgMax), &[f32::NAN]).scalar()?, NO_INDEX);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub const NO_INDEX: usize = usize::MAX;

/// The most axes that a view may have.
const MAX_RANK: usize = 32;

/// What generated code, the tests and the scripts need. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use half::{bf16, f16};
    pub use lanefold_macros::reductions;
    pub use num_complex::Complex;

    pub use crate::Error;
    pub use crate::array::{Convert, Stored};
    pub use crate::broadcast::table::map_address;
    #[cfg(feature = "cuda")]
    pub use crate::cuda::inspect::{Compiled, compile, sources};
    pub use crate::engine::table::loop_addresses;
    pub use crate::groups::table::scatter_address;
    pub use crate::normalize::table::normalize_addresses;
    pub use crate::op::Max;
    pub use crate::op::declaration::{Declaration, FinishedVector, Total, VectorFinish};
    pub use crate::op::elementwise::{MapDeclaration, Outcome, Residuals};
    pub use crate::op::filter::Counting;
    pub use crate::op::fold::{Fold, Folding, State};
    pub use crate::op::normalization::{LineFunctions, NormalizeDeclaration, Normalizing, Reduced};
    pub use crate::op::pair::gap;
    pub use crate::op::params::{Op, Param, Params, bad_params, checked_params};
    pub use crate::op::real::{Fixed, Same};
    pub use crate::op::skipping::Masked;
    pub use crate::op::traits::{Declared, ManyInputs, OneInput, Takes, TwoInputs, TwoOperands};
    pub use crate::pairs::grid::table::grid_address;
    pub use crate::pairs::whole_slices::reduce_two_slices;
    pub use crate::reduce::whole_slice::{reduce_slice, try_reduce_slice};
    pub use crate::scan::table::running_addresses;
    pub use crate::simd::{
        Arity, Backend, Fields, IntoResult, Lane, Mask, Packed, Parameter, Parts, Position,
        Positions, ResultLanes, Scalar, Shuffles, Simd, Values, Vector,
    };
    pub use crate::slices::table::{ragged_addresses, taken_address};

    /// The ways that elements reach the kernels.
    pub mod conversion {
        pub use crate::op::conversion::*;
    }
}
