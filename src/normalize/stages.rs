//! The code of each kind of stage, from an op's declaration.
//!
//! A *stage* reduces the values that come to it, prepares from the results, and maps those values. The last stage gives
//! the output. Before it, one may take an origin off 64-bit integers, and one may make the op's terms.

use std::marker::PhantomData;
use std::ops::Range;

use super::kernel::{Lanes, LineResults, LinesInput, Prepared, StageCode};
use crate::array::{Cast, Convert, Element, FloatElement, Primitive, Stored};
use crate::engine::output::slots::Slots;
use crate::op::normalization::{LineFunctions, NormalizeDeclaration, NumberForm, Numbers};
use crate::op::params::Params;
use crate::op::traits::Reduction;
use crate::simd::{Fields, Float, Kernel, Lane, Scalar, Shuffles, Signature, Simd, Values, Vector};

/// Where each reduction's results are among the [`LineResults`].
pub(super) const ORIGIN: usize = 0;
pub(super) const FIRST: usize = 1;
pub(super) const SECOND: usize = 2;

pub(super) trait FloatLane: Float + FloatElement + Cast<Self> {}

impl<L: Float + FloatElement + Cast<L>> FloatLane for L {}

type FirstResult<D, L> = <<D as LineFunctions<L>>::First as Reduction<L>>::Output;
type SecondResult<D, L> = <<D as LineFunctions<L>>::Second as Reduction<L>>::Output;

/// The results of both reductions. An op with only one has that twice.
#[inline(always)]
#[allow(clippy::type_complexity)]
fn both<'a, D: NormalizeDeclaration + LineFunctions<L>, L: FloatLane>(
    results: &'a LineResults<'_>,
    lines: Range<usize>,
) -> (&'a [FirstResult<D, L>], &'a [SecondResult<D, L>]) {
    let second = &results[if D::HAS_SECOND { SECOND } else { FIRST }];
    (&results[FIRST].results()[lines.clone()], &second.results()[lines])
}

/// Takes each line's origin, a result `R`, off the integers `I`. Both come as the bits of an `f64`.
pub(super) struct Centring<R, I>(PhantomData<(R, I)>);

impl<R: Convert, I: Lane> StageCode for Centring<R, I> {
    type Lane = f64;
    type Prepared = Values;
    type Output = f64;

    #[inline(always)]
    fn preparer(
        results: &LineResults<'_>,
        lines: Range<usize>,
        _: Params,
    ) -> impl Fn(usize) -> Vector<Scalar, f64> {
        let origins = &results[ORIGIN].results::<R>()[lines];
        #[inline(always)]
        move |line| Vector::<Scalar, I>::splat(origins[line].convert()).reinterpret()
    }

    #[inline(always)]
    fn map<S: Simd>(x: Vector<S, f64>, origin: Vector<S, f64>, _: &Params) -> Vector<S, f64> {
        x.reinterpret::<I>().difference(origin.reinterpret())
    }
}

/// Makes the terms of op `D`.
pub(super) struct Terms<D, L, const SKIPS_NAN: bool>(PhantomData<(D, L)>);

impl<D: LineFunctions<L>, L: FloatLane, const SKIPS_NAN: bool> StageCode
    for Terms<D, L, SKIPS_NAN>
{
    type Lane = L;
    type Prepared = <FirstResult<D, L> as Numbers>::Form;
    type Output = L;
    const KEEPS_NAN: bool = SKIPS_NAN;

    #[inline(always)]
    fn preparer(
        results: &LineResults<'_>,
        lines: Range<usize>,
        _: Params,
    ) -> impl Fn(usize) -> Prepared<Self, Scalar> {
        let first = &results[FIRST].results::<FirstResult<D, L>>()[lines];
        #[inline(always)]
        move |line| Self::Prepared::convert::<Scalar, f64, L>(first[line].widened())
    }

    #[inline(always)]
    fn map<S: Simd>(x: Vector<S, L>, first: Prepared<Self, S>, params: &Params) -> Vector<S, L> {
        D::term::<S>(x, first, params)
    }
}

/// Makes the results `U` of op `D`.
pub(super) struct Last<D, L, U, const IS_MASKED: bool, const SKIPS_NAN: bool>(
    PhantomData<(D, L, U)>,
);

impl<D, L: FloatLane, U: Element, const IS_MASKED: bool, const SKIPS_NAN: bool> StageCode
    for Last<D, L, U, IS_MASKED, SKIPS_NAN>
where
    D: NormalizeDeclaration + LineFunctions<L>,
{
    type Lane = L;
    type Prepared = <D as LineFunctions<L>>::Prepared;
    type Output = U;
    const IS_AFFINE: bool = <U as Primitive>::Part::FLOAT;
    const IF_MASKED: Option<f64> = if IS_MASKED { Some(D::IF_MASKED) } else { None };
    const KEEPS_NAN: bool = SKIPS_NAN;

    #[inline(always)]
    fn preparer(
        results: &LineResults<'_>,
        lines: Range<usize>,
        params: Params,
    ) -> impl Fn(usize) -> Prepared<Self, Scalar> {
        let (first, second) = both::<D, L>(results, lines);
        #[inline(always)]
        move |line| {
            let (first, second) = (first[line].widened(), second[line].widened());
            let prepared = <D as LineFunctions<L>>::prepare::<Scalar>(first, second, &params);
            Self::Prepared::convert::<Scalar, f64, L>(prepared)
        }
    }

    #[inline(always)]
    fn map<S: Simd>(
        x: Lanes<Self, S>,
        prepared: Prepared<Self, S>,
        params: &Params,
    ) -> Lanes<Self, S> {
        <D as LineFunctions<L>>::map::<S>(x, prepared, params)
    }
}

/// The signature that fills slots with the statistic of each line.
pub(crate) struct WriteStatistics;

impl Signature for WriteStatistics {
    type Input<'a> = &'a LinesInput<'a>;
    type Output<'a> = &'a mut Slots;
    type Result = ();
}

/// The statistics of op `D`. If it is `CENTRED`, each line had an origin taken off: a result `R`, as an integer `I`.
pub(super) struct Statistics<D, L, R = u64, I = u64, const CENTRED: bool = false>(
    PhantomData<(D, L, R, I)>,
);

impl<D, L: FloatLane, R: Convert, I: Lane, const CENTRED: bool> Kernel<WriteStatistics>
    for Statistics<D, L, R, I, CENTRED>
where
    D: NormalizeDeclaration + LineFunctions<L>,
{
    #[inline(always)]
    fn run<S: Shuffles>(input: &LinesInput<'_>, slots: &mut Slots) {
        let (params, (first, second)) =
            (&{ *input.params }, both::<D, L>(input.results, input.lines.clone()));
        let origins: &[R] =
            if CENTRED { &input.results[ORIGIN].results()[input.lines.clone()] } else { &[] };
        let slots = slots.of();
        assert!(slots.len() == first.len());
        for (line, slot) in slots.iter_mut().enumerate() {
            let origin = if CENTRED { origins[line].convert::<I>().convert() } else { -0.0 };
            let (first, second) = (first[line].widened(), second[line].widened());
            let statistic = <D as LineFunctions<L>>::statistic::<Scalar>(
                first,
                second,
                Vector::splat(origin),
                params,
            );
            slot.write(<D as LineFunctions<L>>::Statistic::narrowed::<L>(statistic));
        }
    }
}
