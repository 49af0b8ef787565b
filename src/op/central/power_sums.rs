//! The state behind skewness and kurtosis.

use std::marker::PhantomData;

use super::centre::{Centre, NumberLine, Wide, folding};
use super::rescaled::{Both, Rescale};
use crate::op::fold::Fold;
use crate::op::params::Params;
use crate::simd::{Position, Simd, Values as V};

/// The sums of the first four powers of the distances from an origin.
type Powers<S> = (Wide<S>, Wide<S>, Wide<S>, Wide<S>);

/// The origin, the count, and those sums.
pub(super) type Sums<S> = (Wide<S>, Wide<S>, Powers<S>);

/// The fold of elements `N`.
pub struct PowerSums<N>(PhantomData<N>);

folding!([N: NumberLine] PowerSums<N>: (V, V, (V, V, V, V)), 1 inputs, shifted = true);

impl<N: NumberLine> Fold<f64> for PowerSums<N> {
    #[inline(always)]
    fn identity<S: Simd>() -> Sums<S> {
        let zero = Wide::zero();
        (zero, zero, (zero, zero, zero, zero))
    }

    #[inline(always)]
    fn first<S: Simd>(x: &[Wide<S>], _: Position<S, f64>, _: &Params) -> Sums<S> {
        // An element's distance from itself is NaN unless it is finite.
        (x[0], Wide::one(), (N::distance(x[0], x[0]), Wide::zero(), Wide::zero(), Wide::zero()))
    }

    #[inline(always)]
    fn step<S: Simd>(
        (origin, count, sums): Sums<S>,
        x: &[Wide<S>],
        _: Position<S, f64>,
        _: &Params,
    ) -> Sums<S> {
        S::frame(
            #[inline(always)]
            move || {
                let distance = N::distance(x[0], origin);
                let square = distance * distance;
                let (cubes, fourths) =
                    (square.quick_mul_add(distance, sums.2), square.quick_mul_add(square, sums.3));
                (origin, count + 1, (sums.0 + distance, sums.1 + square, cubes, fourths))
            },
        )
    }

    /// It is not inlined: it is long, and the kernels have many copies of it.
    #[inline(always)]
    fn merge<S: Simd>(a: Sums<S>, b: Sums<S>) -> Sums<S> {
        S::call(
            #[inline(always)]
            move || {
                let (origin, shifts) = Centre::meet::<N>(
                    Centre::of_count(a.0, a.2.0, a.1),
                    Centre::of_count(b.0, b.2.0, b.1),
                );
                let (x, y) = (shifted(a, shifts[0]), shifted(b, shifts[1]));
                (origin, a.1 + b.1, (x.0 + y.0, x.1 + y.1, x.2 + y.2, x.3 + y.3))
            },
        )
    }
}

/// The sums once `shift` is added to each distance. Pascal's triangle gives the binomials, a row in each step.
#[inline(always)]
fn shifted<S: Simd>((_, count, sums): Sums<S>, shift: Wide<S>) -> Powers<S> {
    let mut sums = [count, sums.0, sums.1, sums.2, sums.3];
    for lowest in 1..sums.len() {
        for power in (lowest..sums.len()).rev() {
            sums[power] = sums[power - 1].quick_mul_add(shift, sums[power]);
        }
    }
    (sums[1], sums[2], sums[3], sums[4])
}

/// The means of the second, third and fourth powers of the distances from the mean.
#[inline(always)]
pub(super) fn central_moments<S: Simd>(sums: Sums<S>) -> [Wide<S>; 3] {
    let (count, central) = (sums.1, shifted(sums, -(sums.2.0 / sums.1)));
    [central.1 / count, central.2 / count, central.3 / count]
}

impl Rescale for PowerSums<f64> {
    #[inline(always)]
    fn rescale<S: Simd>((origin, count, sums): Sums<S>, (by, _): Both<S>) -> Sums<S> {
        let higher = (sums.2 * by * by * by, sums.3 * by * by * by * by);
        (origin * by, count, (sums.0 * by, sums.1 * by * by, higher.0, higher.1))
    }

    #[inline(always)]
    fn sizes<S: Simd>((origin, _, sums): Sums<S>) -> Both<S> {
        let size = origin.abs().at_least(sums.1.sqrt());
        (size, size)
    }
}
