//! Which steps each family has, and the registries that they bring.

use super::catalog::{AllKernels, Catalog, Family};
use super::family::{
    Normalize, Reduce, ReduceAllPairs, ReduceGroups, ReducePair, ReduceSlices, ReduceWindows, Scan,
};
use super::registry::{Registries, Registry};
use crate::op::members::MAX_MEMBERS;

/// A family that takes a mask. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, TakesMask};
///
/// fn masked<'a, F: TakesMask>(call: Call<'a, F>, mask: &'a [bool]) -> Call<'a, F> { call.mask(mask) }
/// ```
pub trait TakesMask<C = AllKernels>: Family {
    #[doc(hidden)]
    const MASKED: &'static Registry;
}

/// A family that can leave out NaN. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, SkipsNan};
///
/// fn skipping<F: SkipsNan>(call: Call<'_, F>) -> Call<'_, F> { call.skip_nan() }
/// ```
pub trait SkipsNan<C = AllKernels>: Family {
    /// Without a mask, and with one. All pairs take none, and have that of the nearest there.
    #[doc(hidden)]
    const SKIPPING: [&'static Registry; 2];
}

/// A family that runs several ops in one read, as a tuple does. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Call, Op, TakesTuples};
///
/// fn counted<F: TakesTuples>(call: Call<'_, F>) -> Call<'_, F> { call.and(Op::Count) }
/// ```
pub trait TakesTuples: Family {}

impl TakesTuples for Reduce {}

impl TakesTuples for ReduceSlices {}

impl TakesTuples for ReduceGroups {}

impl TakesTuples for Scan {}

impl TakesTuples for ReduceWindows {}

/// A family that an [`Accumulator`](super::Accumulator) can run. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{Accumulator, Accumulates};
///
/// fn arrays<F: Accumulates>(so_far: &Accumulator<F>) -> usize { so_far.finish().map_or(0, |it| it.len()) }
/// ```
pub trait Accumulates<C = AllKernels>: TakesMask<C> + SkipsNan<C> {
    #[doc(hidden)]
    const PLAIN: &'static Registry;
    /// The name of its function, and the most ops that it takes together.
    #[doc(hidden)]
    const CALL: (&'static str, usize);
}

impl<C: Catalog> Accumulates<C> for Reduce {
    const PLAIN: &'static Registry = Registries::<C>::AXES;
    const CALL: (&'static str, usize) = ("reduce", MAX_MEMBERS);
}

impl<C: Catalog> Accumulates<C> for ReducePair {
    const PLAIN: &'static Registry = Registries::<C>::PAIRS;
    const CALL: (&'static str, usize) = ("reduce_pair", 1);
}

/// Gives each family its registries: with a mask, under `SkipNan`, and with both.
macro_rules! filtered {
    ($($name:ident: $masked:ident, $skipping:ident, $both:ident;)*) => {$(
        impl<C: Catalog> TakesMask<C> for $name {
            const MASKED: &'static Registry = Registries::<C>::$masked;
        }

        impl<C: Catalog> SkipsNan<C> for $name {
            const SKIPPING: [&'static Registry; 2] = [Registries::<C>::$skipping, Registries::<C>::$both];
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

impl<C: Catalog> SkipsNan<C> for ReduceAllPairs {
    const SKIPPING: [&'static Registry; 2] =
        [Registries::<C>::SKIPPING_ALL_PAIRS, Registries::<C>::SKIPPING_NEAREST];
}
