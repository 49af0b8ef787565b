//! The ops that put a gate before another op.

use std::cmp::Ordering;

use super::gate::{Counting, Flagged, Gate, NotNan, Tally, is_empty};
use super::traits::{Accumulate, BuiltIn, Op, Params, Reduction, Total, reduce_two};
use crate::array::{Convert, FloatElement};
use crate::simd::Vector;
use crate::{Element, Error};

/// Another op, with every NaN left out. It takes `f16`, `bf16`, `f32` and `f64`.
///
/// Means and variances count only what is left, and an index still counts the NaNs. Where only NaNs
/// are found, minima and maxima are NaN, and any other op gives what it does where a
/// [`mask`](crate::Reduce::mask) leaves nothing.
///
/// ```
/// use lanefold::op::{ArgMin, Mean, SkipNan};
/// use lanefold::reduce;
///
/// let readings = [f32::NAN, 3.0, 5.0];
/// assert_eq!(reduce(SkipNan(Mean), &readings).scalar()?, 4.0);
/// assert_eq!(reduce(SkipNan(ArgMin), &readings).scalar()?, 1);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SkipNan<O>(pub O);

impl<O: Accumulate> Accumulate for SkipNan<O> {}
impl<O: Accumulate> BuiltIn for SkipNan<O> {}

/// Another op, of the elements whose flags are set.
#[derive(Clone, Copy, Debug)]
pub struct Masked<O>(O);

macro_rules! gated {
    ($name:ident, $filter:ty, $elements:path, $vacant:expr, { $($more:item)* }) => {
        impl<O: Op> Op for $name<O> {
            const NAME: &'static str = O::NAME;

            #[inline]
            fn params(&self) -> Params {
                self.0.params()
            }

            #[inline]
            fn check_params(&self) -> Result<(), Error> {
                self.0.check_params()
            }
        }

        impl<O: Reduction<T>, T: $elements> Reduction<T> for $name<O> {
            type Output = O::Output;
            type Intake = O::Intake;
            type Fold = Gate<O::Fold, $filter, O::Tally>;
            type Lane = O::Lane;
            type RowLane = O::RowLane;
            type Total = O::Total;
            type Tally = Counting<false>;
            type Rescue = $name<O::Rescue>;

            const EMPTY: Option<O::Output> = O::EMPTY;
            const IF_ALL_MASKED: Option<O::Output> = $vacant;
            const RESCUES: bool = O::RESCUES;
            const FITS: Option<u64> = O::FITS;
            const SETTLES: bool = O::SETTLES;
            const SKIPS: bool = true;

            #[inline(always)]
            fn finish((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> O::Output {
                let result = O::finish(total, tally.get(), params);
                if is_empty::<O::Tally, _, _>(tally).0 { $vacant.unwrap_or(result) } else { result }
            }

            #[inline(always)]
            fn needs_rescue((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> bool {
                !is_empty::<O::Tally, _, _>(tally).0 & O::needs_rescue(total, tally.get(), params)
            }

            #[inline(always)]
            fn excess((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> Ordering {
                O::excess(total, tally.get(), params)
            }

            fn to_rescue(
                (total, tally): Total<Self, T>,
                _: O::Total,
                params: &Params,
            ) -> Total<Self::Rescue, T> {
                let is_empty = is_empty::<O::Tally, _, _>(tally).0;
                let kept = match (<O::Rescue as Reduction<T>>::Tally::COUNTS, O::Tally::COUNTS) {
                    (true, true) => tally.get().convert(),
                    (true, false) => (!is_empty).convert(),
                    (false, _) => is_empty.convert(),
                };
                (O::to_rescue(total, tally.get(), params), Vector::splat(kept))
            }

            #[inline(always)]
            fn is_settled((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> bool {
                !is_empty::<O::Tally, _, _>(tally).0 && O::is_settled(total, tally.get(), params)
            }

            #[inline(always)]
            fn is_vacant((total, tally): Total<Self, T>) -> bool {
                is_empty::<O::Tally, _, _>(tally).0 || O::is_vacant(total)
            }

            $($more)*
        }
    };
}

gated!(Masked, Flagged, Element, O::IF_ALL_MASKED, {});

gated!(
    SkipNan,
    NotNan,
    FloatElement,
    if O::IF_ALL_NAN.is_some() { O::IF_ALL_NAN } else { O::IF_ALL_MASKED },
    {
        /// A NaN among results is one to skip only if it stands for no elements. A sum's is an overflow.
        #[inline]
        fn combine(a: T, b: T) -> O::Output {
            if O::IF_ALL_NAN.is_some() { reduce_two::<Self, T>(a, b) } else { O::combine(a, b) }
        }
    }
);
