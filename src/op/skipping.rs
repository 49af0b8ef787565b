//! The ops that put a filter before another op.

use super::declaration::{Declaration, FinishedVector, Total, VectorFinish, reduce_two, same_type};
use super::filter::{Counting, Filter, Flagged, NotNan, Tally, is_empty};
use super::fold::State;
use super::params::{Op, Params};
use super::traits::{Accumulate, BuiltIn, ManyInputs, OneInput, Takes, TwoInputs};
use crate::Error;
use crate::array::{Convert, Element, FloatElement};
use crate::simd::{Mask, ResultLanes, Simd, Vector};

/// Another op, with every NaN left out. It takes `f16`, `bf16`, `f32` and `f64`.
///
/// Means and variances count only what is left, and an index still counts the NaNs. Where only NaNs
/// are found, minima and maxima are NaN, and any other op gives what it does where a
/// [`mask`](crate::Reduce::mask) leaves nothing. With several inputs, it leaves out the positions where any is NaN.
/// Around a tuple, it applies to each op.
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

impl<O: Op> Op for SkipNan<O> {
    const NAME: &'static str = O::NAME;
    const INPUTS: usize = O::INPUTS;

    #[inline]
    fn params(&self) -> Params {
        self.0.params()
    }

    fn of_members(params: &[Params]) -> Option<Self> {
        O::of_members(params).map(Self)
    }

    #[inline]
    fn member(&self, number: usize) -> (&'static str, Params) {
        self.0.member(number)
    }

    #[inline]
    fn check_params(&self) -> Result<(), Error> {
        self.0.check_params()
    }
}

impl<O: OneInput> OneInput for SkipNan<O> {}
impl<O: TwoInputs> TwoInputs for SkipNan<O> {}
impl<O: ManyInputs<N>, const N: usize> ManyInputs<N> for SkipNan<O> {}

impl<O: Takes<T>, T: FloatElement> Takes<T> for SkipNan<O> {
    type Declared = SkipNan<O::Declared>;
}

impl<O: Accumulate> Accumulate for SkipNan<O> {}
impl<O: Accumulate> BuiltIn for SkipNan<O> {}

/// Another op, of the elements whose flags are set.
pub struct Masked<O>(O);

/// As [`SkipNan`], but a line of only NaN gives what one that is masked out does.
pub struct NanMasked<O>(O);

macro_rules! filtered {
    ($name:ident, $filter:ty, $elements:path, $vacant:expr, { $($more:item)* }) => {
        impl<O: Declaration<T>, T: $elements> Declaration<T> for $name<O> {
            type Output = O::Output;
            type Conversion = O::Conversion;
            type Fold = Filter<O::Fold, $filter, O::Tally>;
            type Lane = O::Lane;
            type RowLane = O::RowLane;
            type Total = O::Total;
            type Tally = Counting<false>;
            type Retry = $name<O::Retry>;

            const IS_BUILT_IN: bool = O::IS_BUILT_IN;
            const EMPTY: Option<O::Output> = O::EMPTY;
            const IF_ALL_MASKED: Option<O::Output> = $vacant;
            const RETRIES: bool = O::RETRIES;
            const FITS: Option<u64> = O::FITS;
            const SETTLES: bool = O::SETTLES;
            const SKIPS: bool = true;

            #[inline(always)]
            fn finish((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> O::Output {
                let result = O::finish(total, tally.get(), params);
                if is_empty::<O::Tally, _, _>(tally).0 { $vacant.unwrap_or(result) } else { result }
            }

            #[inline(always)]
            fn needs_retry((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> bool {
                !is_empty::<O::Tally, _, _>(tally).0 & O::needs_retry(total, tally.get(), params)
            }

            #[inline(always)]
            fn finish_vector<S: Simd>(
                (total, tally): State<Self::Fold, S, O::Total>,
                _: Vector<S, O::Total>,
                params: &Params,
            ) -> FinishedVector<S, O::Total> {
                let FinishedVector { mut results, needs_retry } = O::finish_vector(total, tally, params);
                let is_empty = is_empty::<O::Tally, _, _>(tally);
                if let Some(vacant) = $vacant {
                    results = results.replace(is_empty, Vector::<S, O::Total>::splat(same_type(vacant)));
                }
                FinishedVector { results, needs_retry: needs_retry & !is_empty }
            }

            #[inline(always)]
            fn stands_in_range((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> bool {
                O::stands_in_range(total, tally.get(), params)
            }

            #[inline(always)]
            fn excess((total, tally): Total<Self, T>, _: O::Total, params: &Params) -> i8 {
                O::excess(total, tally.get(), params)
            }

            fn to_retry(
                (total, tally): Total<Self, T>,
                _: O::Total,
                params: &Params,
            ) -> Total<Self::Retry, T> {
                let is_empty = is_empty::<O::Tally, _, _>(tally).0;
                let kept = match (<O::Retry as Declaration<T>>::Tally::COUNTS, O::Tally::COUNTS) {
                    (true, true) => tally.get().convert(),
                    (true, false) => (!is_empty).convert(),
                    (false, _) => is_empty.convert(),
                };
                (O::to_retry(total, tally.get(), params), Vector::splat(kept))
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

        impl<O: VectorFinish<T>, T: $elements> VectorFinish<T> for $name<O> {
            #[inline(always)]
            fn finish_lanes<S: Simd>(
                (total, tally): State<Self::Fold, S, O::Total>,
                _: Vector<S, O::Total>,
                params: &Params,
            ) -> <O::Output as ResultLanes>::Of<S> {
                let result = O::finish_lanes(total, tally, params);
                $vacant.map_or(result, |it| it.replacing(result, is_empty::<O::Tally, _, _>(tally)))
            }

            #[inline(always)]
            fn needs_retry_lanes<S: Simd>(
                (total, tally): State<Self::Fold, S, O::Total>,
                _: Vector<S, O::Total>,
                params: &Params,
            ) -> Mask<S, O::Total> {
                O::needs_retry_lanes(total, tally, params) & !is_empty::<O::Tally, _, _>(tally)
            }

            #[inline(always)]
            fn is_vacant_lanes<S: Simd>((total, tally): State<Self::Fold, S, O::Total>) -> Vector<S, u8> {
                true.replacing(O::is_vacant_lanes(total), is_empty::<O::Tally, _, _>(tally))
            }

            #[inline(always)]
            fn excess_lanes<S: Simd>(
                (total, tally): State<Self::Fold, S, O::Total>,
                _: Vector<S, O::Total>,
                params: &Params,
            ) -> Vector<S, i8> {
                O::excess_lanes(total, tally, params)
            }
        }
    };
}

filtered!(NanMasked, NotNan, FloatElement, O::IF_ALL_MASKED, {});
filtered!(Masked, Flagged, Element, O::IF_ALL_MASKED, {});

filtered!(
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
