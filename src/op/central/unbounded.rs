//! The retries of weighted `f64`. Weights may differ by more than any one scale can bridge, and a value of tiny weight may
//! still decide the result. So each sum has an exponent of its own.

use super::centre::{Wide, folding};
use super::weighted_sums::counted;
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{Position, Simd, Values as V};

/// A fraction, and the power of two that it is to be multiplied by.
pub(super) type Number<S> = (Wide<S>, Wide<S>);

/// The exponent of 0, which is below that of any product.
const LEAST_EXPONENT: f64 = -1e5;

#[inline(always)]
fn normalized<S: Simd>((fraction, exponent): Number<S>) -> Number<S> {
    let scale = fraction.scale();
    let exponent = exponent + scale.exponent_with(Wide::one());
    (fraction * scale.inverse_power(), exponent.replace(fraction.equals(0), LEAST_EXPONENT))
}

#[inline(always)]
pub(super) fn number<S: Simd>(x: Wide<S>) -> Number<S> {
    normalized((x, Wide::zero()))
}

/// It is not inlined: a merge has many.
#[inline(always)]
fn plus<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
    S::call(
        #[inline(always)]
        move || {
            let most = a.1.at_least(b.1);
            normalized((a.0.times_two_to(a.1 - most) + b.0.times_two_to(b.1 - most), most))
        },
    )
}

#[inline(always)]
fn times<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
    (a.0 * b.0, a.1 + b.1)
}

#[inline(always)]
fn over<S: Simd>(a: Number<S>, b: Number<S>) -> Number<S> {
    (a.0 / b.0, a.1 - b.1)
}

#[inline(always)]
fn rounded<S: Simd>((fraction, exponent): Number<S>) -> Wide<S> {
    fraction.times_two_to(exponent)
}

/// `a − b`, even where that overflows.
#[inline(always)]
fn distance<S: Simd>(a: Wide<S>, b: Wide<S>) -> Number<S> {
    let fits = (a - b).is_finite();
    normalized(((a * 0.5 - b * 0.5).replace(fits, a - b), Wide::one().replace(fits, 0)))
}

/// `sum / weight`, or NaN if the weight is 0.
#[inline(always)]
pub(super) fn mean<S: Simd>((sum, weight): Sums<S>) -> Wide<S> {
    rounded(over(sum, weight)).replace(weight.0.equals(0), f64::NAN)
}

/// The sum of the weighted values, and that of the weights.
type Sums<S> = (Number<S>, Number<S>);

pub struct UnboundedSums;

folding!([] UnboundedSums: ((V, V), (V, V)), 2 inputs, shifted = false);

impl Fold<f64> for UnboundedSums {
    #[inline(always)]
    fn identity<S: Simd>() -> Sums<S> {
        (number(Wide::zero()), number(Wide::zero()))
    }

    #[inline(always)]
    fn step<S: Simd>(sums: Sums<S>, x: &[Wide<S>], _: Position<S, f64>, _: &Params) -> Sums<S> {
        let weight = number(x[1]);
        Self::merge::<S>(sums, (times(number(counted(x[0], x[1])), weight), weight))
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Sums<S>, b: Sums<S>) -> Sums<S> {
        (plus(a.0, b.0), plus(a.1, b.1))
    }
}

/// As [`Moments`](super::weighted_sums::Moments).
type Moments<S> = (Wide<S>, Sums<S>, Sums<S>);

pub struct UnboundedMoments;

folding!([] UnboundedMoments: (V, ((V, V), (V, V)), ((V, V), (V, V))), 2 inputs, shifted = false);

impl Fold<f64> for UnboundedMoments {
    #[inline(always)]
    fn identity<S: Simd>() -> Moments<S> {
        (Wide::zero(), UnboundedSums::identity::<S>(), UnboundedSums::identity::<S>())
    }

    #[inline(always)]
    fn step<S: Simd>(
        state: Moments<S>,
        x: &[Wide<S>],
        _: Position<S, f64>,
        _: &Params,
    ) -> Moments<S> {
        let (value, weights) = (counted(x[0], x[1]), (number(x[1]), number(x[1].abs())));
        Self::merge::<S>(state, (value, (distance(value, value), number(Wide::zero())), weights))
    }

    /// The origin moves as in [`Centre::meet`](super::centre::Centre::meet).
    #[inline(always)]
    fn merge<S: Simd>(a: Moments<S>, b: Moments<S>) -> Moments<S> {
        S::call(
            #[inline(always)]
            move || {
                let (weight, size) = UnboundedSums::merge::<S>(a.2, b.2);
                let start = a.0.replace(rounded(over(b.2.1, a.2.1)).gt(1), b.0);
                let sum = plus(about(a, start).0, about(b, start).0);
                let moved = start + rounded(over(times(sum, weight), times(size, size)));
                let origin =
                    start.replace(a.2.1.0.gt(0) & b.2.1.0.gt(0) & moved.is_finite(), moved);
                (
                    origin,
                    UnboundedSums::merge::<S>(about(a, origin), about(b, origin)),
                    (weight, size),
                )
            },
        )
    }
}

/// The two sums of distances from another origin.
#[inline(always)]
fn about<S: Simd>((origin, (sum, squares), (weight, _)): Moments<S>, other: Wide<S>) -> Sums<S> {
    S::call(
        #[inline(always)]
        move || {
            let shift = distance(origin, other);
            let new = plus(times(weight, shift), sum);
            (new, plus(times(shift, plus(sum, new)), squares))
        },
    )
}

#[inline(always)]
pub(super) fn variance<S: Simd>((_, (sum, squares), (weight, _)): Moments<S>) -> Wide<S> {
    let excess = over(times(sum, (-sum.0, sum.1)), weight);
    mean((plus(squares, excess), weight)) + Wide::zero()
}
