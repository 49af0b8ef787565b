//! The state behind covariances and correlations.

use std::marker::PhantomData;

use super::centre::{Centre, NumberLine, Wide, folding};
use super::rescaled::{Both, Rescale};
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{Position, Simd, Values as V};

/// The origin of one input, and the sums of the distances from it and of their squares.
pub(super) type Side<S> = (Wide<S>, Wide<S>, Wide<S>);

/// Both sides, the sum of the products of their distances, and the count.
pub(super) type Sums<S> = (Side<S>, Side<S>, Wide<S>, Wide<S>);

/// The fold of elements `N`. It treats both inputs alike, so swapping them changes no bit.
pub struct CoMoments<N>(PhantomData<N>);

folding!([N: NumberLine] CoMoments<N>: ((V, V, V), (V, V, V), V, V), 2 inputs, shifted = true, const IS_CO_MOMENTS: bool = N::FLOAT;);

impl<N: NumberLine> Fold<f64> for CoMoments<N> {
    #[inline(always)]
    fn identity<S: Simd>() -> Sums<S> {
        let zero = Wide::zero();
        ((zero, zero, zero), (zero, zero, zero), zero, zero)
    }

    #[inline(always)]
    fn first<S: Simd>(x: &[Wide<S>], _: Position<S, f64>, _: &Params) -> Sums<S> {
        // An element's distance from itself is NaN unless it is finite.
        let (x, y, zero) = (x[0], x[1], Wide::zero());
        ((x, N::distance(x, x), zero), (y, N::distance(y, y), zero), zero, Wide::one())
    }

    #[inline(always)]
    fn step<S: Simd>(
        (x, y, products, count): Sums<S>,
        elements: &[Wide<S>],
        _: Position<S, f64>,
        _: &Params,
    ) -> Sums<S> {
        S::frame(
            #[inline(always)]
            move || {
                let (dx, dy) = (N::distance(elements[0], x.0), N::distance(elements[1], y.0));
                let x = (x.0, x.1 + dx, dx.quick_mul_add(dx, x.2));
                let y = (y.0, y.1 + dy, dy.quick_mul_add(dy, y.2));
                (x, y, dx.quick_mul_add(dy, products), count + 1)
            },
        )
    }

    /// It is not inlined: it is long, and the kernels have many copies of it.
    #[inline(always)]
    fn merge<S: Simd>(a: Sums<S>, b: Sums<S>) -> Sums<S> {
        S::call(
            #[inline(always)]
            move || {
                let (x, x_shifts) = Centre::meet::<N>(centre(a.0, a.3), centre(b.0, b.3));
                let (y, y_shifts) = Centre::meet::<N>(centre(a.1, a.3), centre(b.1, b.3));
                let a = shifted(a, (x_shifts[0], y_shifts[0]));
                let b = shifted(b, (x_shifts[1], y_shifts[1]));
                let (x, y) = ((x, a.0.1 + b.0.1, a.0.2 + b.0.2), (y, a.1.1 + b.1.1, a.1.2 + b.1.2));
                (x, y, a.2 + b.2, a.3 + b.3)
            },
        )
    }
}

#[inline(always)]
fn centre<S: Simd>(side: Side<S>, count: Wide<S>) -> Centre<S> {
    Centre::of_count(side.0, side.1, count)
}

/// The sums once each side's shift is added to its distances. The origins stay as they are.
#[inline(always)]
fn shifted<S: Simd>((x, y, products, count): Sums<S>, shifts: Both<S>) -> Sums<S> {
    let (x_sum, y_sum) = (count.quick_mul_add(shifts.0, x.1), count.quick_mul_add(shifts.1, y.1));
    let (x_both, y_both) = (x.1 + x_sum, y.1 + y_sum);
    // Equal inputs take the same roundings in all three sums, and so have a correlation of exactly 1.
    let products = products + (shifts.0 * y_both + shifts.1 * x_both) * 0.5;
    ((x.0, x_sum, x.2 + shifts.0 * x_both), (y.0, y_sum, y.2 + shifts.1 * y_both), products, count)
}

/// The sums of `x·y`, `x²` and `y²`, where each is a distance from its input's mean.
#[inline(always)]
pub(super) fn central_sums<S: Simd>(sums: Sums<S>) -> (Wide<S>, Wide<S>, Wide<S>) {
    let (x, y, products, _) = shifted(sums, (-(sums.0.1 / sums.3), -(sums.1.1 / sums.3)));
    // An infinite element may leave anything, and must give NaN.
    (products + (sums.0.1 * 0.0 + sums.1.1 * 0.0), x.2, y.2)
}

impl Rescale for CoMoments<f64> {
    #[inline(always)]
    fn rescale<S: Simd>((x, y, products, count): Sums<S>, by: Both<S>) -> Sums<S> {
        let x = (x.0 * by.0, x.1 * by.0, x.2 * by.0 * by.0);
        let y = (y.0 * by.1, y.1 * by.1, y.2 * by.1 * by.1);
        (x, y, products * by.0.at_least(by.1) * by.0.at_most(by.1), count)
    }

    #[inline(always)]
    fn sizes<S: Simd>((x, y, ..): Sums<S>) -> Both<S> {
        (x.0.abs().at_least(x.2.sqrt()), y.0.abs().at_least(y.2.sqrt()))
    }
}
