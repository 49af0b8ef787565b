//! The families of calls, as the type parameter of a [`Call`](super::Call). It decides which steps the call has.

use super::registry::{self, Registry};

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
    ReducePair reduce_pair,
    ReduceAllPairs reduce_all_pairs,
    Broadcast broadcast,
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
pub trait SkipsNan: TakesMask {
    /// Without a mask, and with one.
    #[doc(hidden)]
    const SKIPPING: [&'static Registry; 2];
}

impl TakesMask for Reduce {
    const MASKED: &'static Registry = registry::MASKED_AXES;
}

impl TakesMask for ReduceSlices {
    const MASKED: &'static Registry = registry::MASKED_SLICES;
}

impl TakesMask for ReducePair {
    const MASKED: &'static Registry = registry::MASKED_PAIRS;
}

impl SkipsNan for Reduce {
    const SKIPPING: [&'static Registry; 2] =
        [registry::SKIPPING_AXES, registry::MASKED_SKIPPING_AXES];
}

impl SkipsNan for ReduceSlices {
    const SKIPPING: [&'static Registry; 2] =
        [registry::SKIPPING_SLICES, registry::MASKED_SKIPPING_SLICES];
}
