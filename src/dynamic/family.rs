//! The families of calls, as the type parameter of a [`Call`](super::Call). It decides which steps the call has.

use super::registry::{self, Registry};
use crate::op::members::MAX_MEMBERS;

macro_rules! families {
    ($($name:ident $function:ident,)*) => {$(
        #[doc = concat!("The calls that `Call::", stringify!($function), "` makes.")]
        ///
        /// ```
        #[doc = concat!("type Call<'a> = lanefold::dynamic::Call<'a, lanefold::dynamic::family::", stringify!($name), ">;")]
        /// ```
        #[derive(Debug)]
        pub enum $name {}

        impl sealed::Sealed for $name {}
    )*};
}

families! {
    Reduce reduce,
    ReduceSlices reduce_slices,
    ReduceGroups reduce_groups,
    Scan scan,
    ReduceWindows reduce_windows,
    ReducePair reduce_pair,
    ReduceAllPairs reduce_all_pairs,
    Broadcast broadcast,
    Normalize normalize,
}

mod sealed {
    pub trait Sealed {}
}

/// A family that takes a mask. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, family::TakesMask};
///
/// fn masked<'a, F: TakesMask>(call: Call<'a, F>, mask: &'a [bool]) -> Call<'a, F> { call.mask(mask) }
/// ```
pub trait TakesMask: sealed::Sealed {
    #[doc(hidden)]
    const MASKED: &'static Registry;
}

/// A family that can leave out NaN. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, family::SkipsNan};
///
/// fn skipping<F: SkipsNan>(call: Call<'_, F>) -> Call<'_, F> { call.skip_nan() }
/// ```
pub trait SkipsNan: sealed::Sealed {
    /// Without a mask, and with one. All pairs take none, and have that of the nearest there.
    #[doc(hidden)]
    const SKIPPING: [&'static Registry; 2];
}

/// A family that runs several ops in one read, as a tuple does. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, Op, family::TakesTuples};
///
/// fn counted<F: TakesTuples>(call: Call<'_, F>) -> Call<'_, F> { call.and(Op::Count) }
/// ```
pub trait TakesTuples: sealed::Sealed {}

impl TakesTuples for Reduce {}

impl TakesTuples for ReduceSlices {}

impl TakesTuples for ReduceGroups {}

impl TakesTuples for Scan {}

impl TakesTuples for ReduceWindows {}

/// A family that an [`Accumulator`](super::Accumulator) can run. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Accumulator, family::Accumulates};
///
/// fn arrays<F: Accumulates>(so_far: &Accumulator<F>) -> usize { so_far.finish().map_or(0, |it| it.len()) }
/// ```
pub trait Accumulates: TakesMask + SkipsNan {
    #[doc(hidden)]
    const PLAIN: &'static Registry;
    /// The name of its function, and the most ops that it takes together.
    #[doc(hidden)]
    const CALL: (&'static str, usize);
}

impl Accumulates for Reduce {
    const PLAIN: &'static Registry = registry::AXES;
    const CALL: (&'static str, usize) = ("reduce", MAX_MEMBERS);
}

impl Accumulates for ReducePair {
    const PLAIN: &'static Registry = registry::PAIRS;
    const CALL: (&'static str, usize) = ("reduce_pair", 1);
}

/// Gives each family its registries: with a mask, under `SkipNan`, and with both.
macro_rules! filtered {
    ($($name:ident: $masked:ident, $skipping:ident, $both:ident;)*) => {$(
        impl TakesMask for $name {
            const MASKED: &'static Registry = registry::$masked;
        }

        impl SkipsNan for $name {
            const SKIPPING: [&'static Registry; 2] = [registry::$skipping, registry::$both];
        }
    )*};
}

filtered! {
    Reduce: MASKED_AXES, SKIPPING_AXES, MASKED_SKIPPING_AXES;
    ReduceSlices: MASKED_SLICES, SKIPPING_SLICES, MASKED_SKIPPING_SLICES;
    ReduceGroups: MASKED_GROUPS, SKIPPING_GROUPS, MASKED_SKIPPING_GROUPS;
    Scan: MASKED_SCANS, SKIPPING_SCANS, MASKED_SKIPPING_SCANS;
    ReduceWindows: MASKED_SCANS, SKIPPING_SCANS, MASKED_SKIPPING_SCANS;
    ReducePair: MASKED_PAIRS, SKIPPING_PAIRS, MASKED_SKIPPING_PAIRS;
    Normalize: MASKED_LINES, SKIPPING_LINES, MASKED_SKIPPING_LINES;
}

impl SkipsNan for ReduceAllPairs {
    const SKIPPING: [&'static Registry; 2] =
        [registry::SKIPPING_ALL_PAIRS, registry::SKIPPING_NEAREST];
}
