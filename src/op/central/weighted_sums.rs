//! The states behind weighted means and variances. Their inputs are the values, and then the weights.

use std::marker::PhantomData;

use super::centre::{Centre, NumberLine, Wide, folding};
use super::rescaled::Both;
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{Position, Simd, Values as V};

/// The value where it has a weight, and else 0, since 0 times ∞ would be NaN.
#[inline(always)]
pub(super) fn counted<S: Simd>(value: Wide<S>, weight: Wide<S>) -> Wide<S> {
    value & !weight.equals(0).to_bits()
}

/// The sum of the weighted values, that of the weights, and the size of the largest value.
pub(super) type Sums<S> = (Wide<S>, Wide<S>, Wide<S>);

pub struct WeightedSums;

folding!([] WeightedSums: (V, V, V), 2 inputs, shifted = false);

impl Fold<f64> for WeightedSums {
    #[inline(always)]
    fn identity<S: Simd>() -> Sums<S> {
        (Wide::zero(), Wide::zero(), Wide::zero())
    }

    #[inline(always)]
    fn step<S: Simd>(sums: Sums<S>, x: &[Wide<S>], _: Position<S, f64>, _: &Params) -> Sums<S> {
        S::frame(
            #[inline(always)]
            move || {
                let (value, weight) = (counted(x[0], x[1]), x[1]);
                (value.quick_mul_add(weight, sums.0), sums.1 + weight, value.abs().at_least(sums.2))
            },
        )
    }

    #[inline(always)]
    fn merge<S: Simd>(a: Sums<S>, b: Sums<S>) -> Sums<S> {
        (a.0 + b.0, a.1 + b.1, a.2.at_least(b.2))
    }
}

/// The origin; the weighted sums of the distances from it and of their squares; and the sums of the weights and of
/// their sizes.
pub(super) type Moments<S> = (Wide<S>, Both<S>, Both<S>);

/// The fold of elements `N`. The origin moves with each element, since the first may be an outlier of little weight.
pub struct WeightedMoments<N>(PhantomData<N>);

folding!([N: NumberLine] WeightedMoments<N>: (V, (V, V), (V, V)), 2 inputs, shifted = false);

impl<N: NumberLine> Fold<f64> for WeightedMoments<N> {
    #[inline(always)]
    fn identity<S: Simd>() -> Moments<S> {
        let zero = Wide::zero();
        (zero, (zero, zero), (zero, zero))
    }

    #[inline(always)]
    fn step<S: Simd>(
        state: Moments<S>,
        x: &[Wide<S>],
        _: Position<S, f64>,
        _: &Params,
    ) -> Moments<S> {
        S::frame(
            #[inline(always)]
            move || {
                let weight = N::value(x[1]);
                let value = counted(x[0], weight);
                // A value's distance from itself is NaN unless it is finite.
                let sums = (N::distance(value, value), Wide::zero());
                joined::<S, N>(state, (value, sums, (weight, weight.abs())))
            },
        )
    }

    /// It is not inlined: it is long, and the kernels have many copies of it.
    #[inline(always)]
    fn merge<S: Simd>(a: Moments<S>, b: Moments<S>) -> Moments<S> {
        S::call(
            #[inline(always)]
            move || joined::<S, N>(a, b),
        )
    }
}

#[inline(always)]
fn joined<S: Simd, N: NumberLine>(a: Moments<S>, b: Moments<S>) -> Moments<S> {
    let (origin, shifts) = Centre::meet::<N>(centre(a), centre(b));
    let (x, y) = (shifted(a, shifts[0]), shifted(b, shifts[1]));
    (origin, (x.0 + y.0, x.1 + y.1), (a.2.0 + b.2.0, a.2.1 + b.2.1))
}

#[inline(always)]
fn centre<S: Simd>((origin, (sum, _), (weight, size)): Moments<S>) -> Centre<S> {
    Centre { origin, sum, weight, size }
}

/// The two sums once `shift` is added to each distance.
#[inline(always)]
pub(super) fn shifted<S: Simd>(
    (_, (sum, squares), weights): Moments<S>,
    shift: Wide<S>,
) -> Both<S> {
    let new = weights.0.quick_mul_add(shift, sum);
    (new, shift.quick_mul_add(sum + new, squares))
}
