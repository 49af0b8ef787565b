//! The state behind variances, which takes one pass and does not cancel.
//!
//! It is an *anchor*, the sums of the elements' distances from it and of their squares, and a count.
//! The anchor starts as an element, and a merge moves it to the weighted mean of the two anchors. So
//! it is always the mean of a sample of at least one element in 16, and the sum of squares is at most
//! 17 times that about the true mean. For constant data, every distance is exactly 0.

use crate::simd::{Float, Scalar, Simd, Vector};

/// The anchor, the two sums, and the count.
pub(super) type Sums<S, L> = (Vector<S, L>, Vector<S, L>, Vector<S, L>, Vector<S, L>);

lanefold_macros::reductions! {
    crate;

    /// The mean, and the sum of the squared distances from it. It is not public.
    pub op Moments {
        types { f32 | f64 => { lane: Float, output: (Float, Float) } }
        state = (V, V, V, V);
        anchored = true;
        multiply_adds = true;

        fn identity() -> State { (V::zero(), V::zero(), V::zero(), V::zero()) }

        fn first(x: V) -> State {
            if size_of::<Lane>() == 4 {
                return (x, V::zero(), V::zero(), V::one());
            }
            // An infinite anchor would make the mean NaN. Rescues run in f64, and so mend that for f32.
            let anchor = V::zero().replace(x.abs().lt(V::splat(Lane::HIGHEST)), x);
            (anchor, x - anchor, x - anchor, V::one())
        }

        fn step((anchor, sum, squares, count): State, x: V) -> State {
            let distance = x - anchor;
            (anchor, sum + distance, distance.mul_add(distance, squares), count + V::one())
        }

        fn merge(a: State, b: State) -> State {
            let count = a.3 + b.3;
            let anchor = (b.0 - a.0).mul_add(b.3 / count.at_least(V::one()), a.0);
            let (a, b) = (moved(a, anchor), moved(b, anchor));
            (anchor, a.0 + b.0, a.1 + b.1, count)
        }

        fn finish(sums: State) -> Output { (mean(sums).get(), spread(sums).get()) }
    }
}

/// The two sums, about another anchor.
#[inline(always)]
fn moved<S: Simd, L: Float>(
    (anchor, sum, squares, count): Sums<S, L>,
    to: Vector<S, L>,
) -> (Vector<S, L>, Vector<S, L>) {
    let shift = anchor - to;
    let new_sum = count.mul_add(shift, sum);
    (new_sum, shift.mul_add(sum + new_sum, squares))
}

type One<L> = Vector<Scalar, L>;

#[inline(always)]
pub(super) fn mean<L: Float>((anchor, sum, _, count): Sums<Scalar, L>) -> One<L> {
    anchor + sum / count
}

/// The sum of the squared distances from the mean.
#[inline(always)]
pub(super) fn spread<L: Float>((_, sum, squares, count): Sums<Scalar, L>) -> One<L> {
    let spread = squares - sum * (sum / count);
    // Rounding may leave it just below 0. An infinite element may leave anything, and must give NaN.
    One::zero().at_least(spread) + sum * One::zero()
}

/// `spread / (count − ddof)`, or NaN if that is not above 0.
#[inline(always)]
pub(super) fn variance<L: Float>(spread: One<L>, count: One<L>, ddof: usize) -> One<L> {
    let divisor = count - One::constant(ddof as f64);
    One::constant(f64::NAN).replace(divisor.gt(One::zero()), spread / divisor)
}

/// Whether the squares overflowed, or an element is not finite.
#[inline(always)]
pub(super) fn is_out_of_range<L: Float>((anchor, _, squares, _): Sums<Scalar, L>) -> bool {
    let infinity = One::splat(L::HIGHEST);
    !(anchor.abs().lt(infinity) & squares.abs().lt(infinity)).0
}

/// The state in `f64`, for the same elements divided by `scale`.
pub(super) fn shrunk<L: Float>(sums: Sums<Scalar, L>, scale: f64) -> Sums<Scalar, f64> {
    let [anchor, sum, squares, count] =
        [sums.0, sums.1, sums.2, sums.3].map(|it| One::splat(it.cast()));
    let scale = One::splat(scale);
    (anchor / scale, sum / scale, squares / scale / scale, count)
}

/// The state for `count` integers with these exact sums, anchored at the integer nearest their mean.
#[inline(always)]
pub(super) fn of_integers((sum, squares): (One<i64>, One<i64>), count: i64) -> Sums<Scalar, f64> {
    let nearest = sum.cast::<f64>() / count as f64 + 128.5;
    let (anchor, count) = (One::splat(i64::from(nearest as i32) - 128), One::splat(count));
    let new_sum = sum - count * anchor;
    let new_squares = squares - anchor * (sum + new_sum);
    let float = |integer: One<i64>| One::splat(integer.cast());
    (float(anchor), float(new_sum), float(new_squares), float(count))
}
