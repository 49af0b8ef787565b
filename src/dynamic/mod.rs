//! Every family of calls, with the op and the element type chosen at run time, for frameworks and
//! bindings. It needs the feature `dynamic`.
//!
//! Each function compiles the kernels of every op and type of its family into the crate that calls it.
//! That takes minutes, and several megabytes. So do the steps [`Call::mask`] and [`Call::skip_nan`]. What is
//! not called costs nothing. To compile only some ops, types and steps, list them in a [`Catalog`].
//!
//! ```no_run
//! # fn example<T>() -> Result<(), lanefold::Error> {
//! use lanefold::dynamic::{self, DynView, Options};
//!
//! let x = DynView::from_bytes("u8".parse()?, &[1, 2, 3, 4], &[2, 2], &[2, 1], 0)?;
//! let results = dynamic::reduce("sum".parse()?, &x, &Options::new().axes(&[0]))?;
//! assert_eq!(results[0].as_bytes(), [4u64, 6].map(u64::to_ne_bytes).as_flattened());
//! # Ok(())
//! # }
//! ```
//!
//! Each call gives a list of arrays: one, or two for an op whose result is a pair, and for the nearest or the top k.
//! Indices are `u64`. Both inputs of a call have one type, unless they are converted. A [`Call`] has that
//! step, and masks, `SkipNan`, several ops at once, casts and given outputs. An [`Accumulator`] takes chunks.

mod accumulator;
mod arrays;
mod call;
mod casts;
mod catalog;
pub mod family;
mod functions;
mod in_place;
mod lines;
mod members;
mod ops;
mod options;
mod registry;
mod request;
mod results;
mod select;
mod steps;
mod taking;
mod threads;

pub use accumulator::Accumulator;
pub use arrays::{DType, DynArray, DynView, DynViewMut};
pub use call::Call;
pub use catalog::{AllKernels, Catalog, Family, Filter, Kernels};
pub use functions::{
    broadcast, largest, normalize, reduce, reduce_all_pairs, reduce_groups, reduce_pair,
    reduce_slices, reduce_windows, scan, smallest,
};
pub use in_place::{NormalizeInPlace, normalize_in_place};
pub use ops::Op;
pub use options::Options;
pub use select::{Select, select};
pub use steps::{Accumulates, SkipsNan, TakesMask, TakesTuples};
pub use threads::{max_threads, set_max_threads};

use crate::Error;

/// The item of `all` that has this name, in either case and with or without underscores.
fn find<T: Copy>(
    kind: &'static str,
    name: &str,
    all: &[T],
    name_of: fn(T) -> &'static str,
) -> Result<T, Error> {
    let plain = name.replace('_', "");
    all.iter()
        .copied()
        .find(|&item| name_of(item).replace('_', "").eq_ignore_ascii_case(&plain))
        .ok_or_else(|| {
            let known = all.iter().copied().map(name_of).collect();
            Error::UnknownName { kind, name: name.to_owned(), known }
        })
}
