//! The state behind variances, which takes one pass and does not cancel.
//!
//! It is an *anchor*, the sums of the elements' distances from it and of their squares, and a count.
//! The anchor starts as an element, and a merge moves it to the weighted mean of the two anchors. So
//! it is the mean of a sample of at least one element in 16, and the sum of squares is at most
//! 17 times that about the true mean. For constant data, every distance is exactly 0.
//!
//! The sum of squares is kept negated. It is then +0 for constant data, and −0 if squares were lost to
//! underflow, so only the second needs a rescue.

use num_complex::Complex;

use super::intake::power_of_two;
use crate::simd::{Float, Scalar, Simd, Vector};

/// The anchor, the sum of the distances, minus the sum of their squares, and the count.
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
        fn first(x: V) -> State { of_one(x) }
        fn step(sums: State, x: V) -> State { with_distance(sums, x - sums.0) }
        fn merge(a: State, b: State) -> State { merged(a, b) }
        fn finish(sums: State) -> Output { (mean(sums).get(), spread(sums).get()) }
    }
}

#[inline(always)]
pub(super) fn of_one<S: Simd, L: Float>(x: Vector<S, L>) -> Sums<S, L> {
    if L::SIZE == 4 {
        return (x, Vector::zero(), Vector::zero(), Vector::one());
    }
    // An infinite anchor would make the mean NaN. Rescues run in f64, and so mend that for f32.
    let anchor = Vector::zero().replace(x.is_finite(), x);
    (anchor, x - anchor, x - anchor, Vector::one())
}

/// Takes in an element at `distance` from the anchor.
#[inline(always)]
pub(super) fn with_distance<S: Simd, L: Float>(
    (anchor, sum, squares, count): Sums<S, L>,
    distance: Vector<S, L>,
) -> Sums<S, L> {
    (anchor, sum + distance, less_square(squares, distance), count + Vector::one())
}

#[inline(always)]
pub(super) fn merged<S: Simd, L: Float>(a: Sums<S, L>, b: Sums<S, L>) -> Sums<S, L> {
    let anchor = (b.0 - a.0).mul_add(b.3 / (a.3 + b.3).at_least(Vector::one()), a.0);
    joined(anchor, (a, a.0 - anchor), (b, b.0 - anchor))
}

/// Two states about a new `anchor`. Each comes with how far its own anchor is above that.
#[inline(always)]
pub(super) fn joined<S: Simd, L: Float>(
    anchor: Vector<S, L>,
    (a, a_shift): (Sums<S, L>, Vector<S, L>),
    (b, b_shift): (Sums<S, L>, Vector<S, L>),
) -> Sums<S, L> {
    let (a_sum, b_sum) = (a.3.mul_add(a_shift, a.1), b.3.mul_add(b_shift, b.1));
    let a_squares = less_product(a.2, a_shift, a.1 + a_sum);
    let b_squares = less_product(b.2, b_shift, b.1 + b_sum);
    // Adding +0 would lose the sign of −0. Scalar code takes signs from a copy, or the compiler would
    // keep the sum of squares in an integer register through every step.
    let [a_sign, b_sign] = if S::BYTES == 0 { [a.2 + a.2, b.2 + b.2] } else { [a.2, b.2] };
    let sign = (a_sign | b_sign | a_squares | b_squares) & -Vector::zero();
    (anchor, a_sum + b_sum, (a_squares + b_squares) | sign, a.3 + b.3)
}

/// `squares − a·b`, where a product that underflows still turns +0 into −0. One rounding does that by itself.
#[inline(always)]
fn less_product<S: Simd, L: Float>(
    squares: Vector<S, L>,
    a: Vector<S, L>,
    b: Vector<S, L>,
) -> Vector<S, L> {
    let less = Vector(S::sub_product::<L>(a.0, b.0, squares.0));
    if S::FUSES {
        return less;
    }
    let is_zero = a.equals(Vector::zero()) | b.equals(Vector::zero());
    less | (!is_zero.to_bits() & -Vector::zero())
}

/// The same for a square, in fewer steps: one that underflows counts as the smallest number.
#[inline(always)]
fn less_square<S: Simd, L: Float>(squares: Vector<S, L>, x: Vector<S, L>) -> Vector<S, L> {
    if S::FUSES {
        return less_product(squares, x, x);
    }
    squares - x.abs().at_most(Vector::splat(L::with_bits(1))).at_least(x * x)
}

type One<L> = Vector<Scalar, L>;

#[inline(always)]
pub(super) fn mean<L: Float>((anchor, sum, _, count): Sums<Scalar, L>) -> One<L> {
    anchor + sum / count
}

/// The sum of the squared distances from the mean.
#[inline(always)]
pub(super) fn spread<L: Float>((_, sum, squares, count): Sums<Scalar, L>) -> One<L> {
    let spread = squares.abs() - sum * (sum / count);
    // Rounding may leave it just below 0. An infinite element may leave anything, and must give NaN.
    One::zero().at_least(spread) + sum * One::zero()
}

/// `spread / (count − ddof)`, or NaN if that is not above 0.
#[inline(always)]
pub(super) fn variance<L: Float>(spread: One<L>, count: One<L>, ddof: usize) -> L {
    let divisor = count - One::constant(ddof as f64);
    One::constant(f64::NAN).replace(divisor.gt(One::zero()), spread / divisor).get()
}

/// A finished state of real or of complex elements.
pub(super) trait Summary: Copy {
    type Mean;
    type Real;

    /// The mean, the variance of the elements once they are divided by some scale, and that scale.
    fn summary(self, ddof: usize) -> (Self::Mean, Self::Real, Self::Real);
}

impl<L: Float> Summary for Sums<Scalar, L> {
    type Mean = L;
    type Real = L;

    #[inline(always)]
    fn summary(self, ddof: usize) -> (L, L, L) {
        (mean(self).get(), variance(spread(self), self.3, ddof), One::one().get())
    }
}

impl<L: Float> Summary for (Sums<Scalar, L>, Sums<Scalar, L>) {
    type Mean = Complex<L>;
    type Real = L;

    #[inline(always)]
    fn summary(self, ddof: usize) -> (Complex<L>, L, L) {
        let (re, im) = self;
        let mean = Complex::new(mean(re).get(), mean(im).get());
        (mean, variance(spread(re) + spread(im), re.3, ddof), One::one().get())
    }
}

/// Whether the state cannot give its variance within the bound.
#[inline(always)]
pub(super) fn is_unsound<L: Float>(
    (anchor, sum, squares, count): Sums<Scalar, L>,
    ddof: usize,
) -> bool {
    let least = count * One::constant(power_of_two(if L::SIZE == 4 { -110 } else { -1000 }));
    let underflowed = !squares.same_bits(One::zero()) & squares.abs().lt(least);
    // Among elements that differ only in their last bits, rounding can hold the anchor at an outlier.
    let most = squares.abs() * count * One::constant(31.0 / 32.0);
    let cancels = (sum * sum).gt(most.at_most(One::least_normal().inverse_power()));
    // An f32 count may be rounded, which shows if little of it is left.
    let ddof = One::constant(ddof as f64);
    let is_miscounted = ddof.gt(One::constant(power_of_two(23))) & count.lt(ddof + ddof);
    (!(anchor.is_finite() & squares.is_finite()) | underflowed | cancels | is_miscounted).0
}

/// The same for the parts of complex elements, whose squares may overflow only once they are added.
#[inline(always)]
pub(super) fn are_unsound<L: Float>(
    (re, im): (Sums<Scalar, L>, Sums<Scalar, L>),
    ddof: usize,
) -> bool {
    is_unsound(re, ddof) | is_unsound(im, ddof) | !(re.2 + im.2).is_finite().0
}

/// The same state in `f64`.
pub(super) fn widened<L: Float>(sums: Sums<Scalar, L>) -> Sums<Scalar, f64> {
    [sums.0, sums.1, sums.2, sums.3].map(|it| One::splat(it.cast())).into()
}

/// The state for `count` integers with these exact sums, anchored at the integer nearest their mean.
#[inline(always)]
pub(super) fn of_integers((sum, squares): (One<i64>, One<i64>), count: i64) -> Sums<Scalar, f64> {
    let nearest = sum.cast::<f64>() / count as f64 + 128.5;
    let (anchor, count) = (One::splat(i64::from(nearest as i32) - 128), One::splat(count));
    let new_sum = sum - count * anchor;
    let new_squares = anchor * (sum + new_sum) - squares;
    let float = |integer: One<i64>| One::splat(integer.cast());
    (float(anchor), float(new_sum), float(new_squares), float(count))
}
