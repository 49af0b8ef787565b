//! The state behind variances, which takes one pass and does not cancel.
//!
//! It is an *origin*, the sums of the elements' distances from it and of their squares, and a count.
//! The origin starts as an element, and a merge moves it to the weighted mean of the two origins. So
//! it is the mean of a sample of at least one element in 16, and the sum of squares is at most
//! 17 times that about the true mean. For constant data, every distance is exactly 0.
//!
//! The sum of squares is kept negated. It is then +0 for constant data, and −0 if squares were lost to
//! underflow, so only the second needs a retry.

use super::conversion::power_of_two;
use super::folds::Pair;
use crate::simd::{Float, Mask, Parameter, Scalar, Simd, Vector};

/// The origin, the sum of the distances, minus the sum of their squares, and the count.
pub(super) type Sums<S, L> = (Vector<S, L>, Vector<S, L>, Vector<S, L>, Vector<S, L>);

lanefold_macros::reductions! {
    crate;

    /// The mean, and the sum of the squared distances from it. It is not public.
    ///
    /// In `f32` it saves a few steps, and may give NaN for a mean that is infinite. Retries run in `f64`.
    pub op Moments {
        types { f32 | f64 => { lane: Float, output: (Float, Float) } }
        state = (V, V, V, V);
        shifted = true;
        multiply_adds = true;

        fn identity() -> State { (V::zero(), V::zero(), V::zero(), V::zero()) }
        fn first(x: V) -> State { if size_of::<Lane>() == 4 { (x, V::zero(), V::zero(), V::one()) } else { of_one(x) } }
        fn step(sums: State, x: V) -> State { with_distance(sums, x - sums.0) }
        fn step_where(sums: State, x: V, passes: V) -> Option<State> { Some(with_passing(sums, x, passes)) }
        fn merge(a: State, b: State) -> State { merged(a, b) }
        fn finish(sums: State) -> (V, V) { (mean(sums), spread(sums)) }
    }

    /// The same in `f32`, with the right mean of infinite elements. It is not public.
    pub op MomentsWithMean {
        types { f32 => { lane: f32, output: (f32, f32) } }
        state = (V, V, V, V);
        shifted = true;
        multiply_adds = true;

        fn identity() -> State { (V::zero(), V::zero(), V::zero(), V::zero()) }
        fn first(x: V) -> State { of_one(x) }
        fn step(sums: State, x: V) -> State { with_distance(sums, x - sums.0) }
        fn step_where(sums: State, x: V, passes: V) -> Option<State> { Some(with_passing(sums, x, passes)) }
        fn merge(a: State, b: State) -> State { merged(a, b) }
        fn finish(sums: State) -> (V, V) { (mean(sums), spread(sums)) }
    }
}

#[inline(always)]
pub(super) fn of_one<S: Simd, L: Float>(x: Vector<S, L>) -> Sums<S, L> {
    // An infinite origin would make the mean NaN, so such an element goes to the sum.
    let origin = Vector::zero().replace(x.is_finite(), x);
    (origin, x ^ origin, Vector::zero(), Vector::one())
}

/// Takes in an element at `distance` from the origin.
#[inline(always)]
pub(super) fn with_distance<S: Simd, L: Float>(
    (origin, sum, squares, count): Sums<S, L>,
    distance: Vector<S, L>,
) -> Sums<S, L> {
    (origin, sum + distance, less_square(squares, distance), count + Vector::one())
}

/// Takes in `x` where it `passes`. Elsewhere its distance is +0, which changes no sum.
#[inline(always)]
fn with_passing<S: Simd, L: Float>(
    sums: Sums<S, L>,
    x: Vector<S, L>,
    passes: Vector<S, L>,
) -> Sums<S, L> {
    let (origin, sum, squares, _) = with_distance(sums, (x - sums.0) & passes);
    (origin, sum, squares, sums.3 + (Vector::one() & passes))
}

#[inline(always)]
pub(super) fn merged<S: Simd, L: Float>(a: Sums<S, L>, b: Sums<S, L>) -> Sums<S, L> {
    let origin = (b.0 - a.0).quick_mul_add(b.3 / (a.3 + b.3).at_least(Vector::one()), a.0);
    joined(origin, (a, a.0 - origin), (b, b.0 - origin))
}

/// Two states about a new `origin`. Each comes with how far its own origin is above that.
#[inline(always)]
pub(super) fn joined<S: Simd, L: Float>(
    origin: Vector<S, L>,
    (a, a_shift): (Sums<S, L>, Vector<S, L>),
    (b, b_shift): (Sums<S, L>, Vector<S, L>),
) -> Sums<S, L> {
    let (a_sum, b_sum) = (a.3.quick_mul_add(a_shift, a.1), b.3.quick_mul_add(b_shift, b.1));
    let a_squares = less_product(a.2, a_shift, a.1 + a_sum);
    let b_squares = less_product(b.2, b_shift, b.1 + b_sum);
    // Adding +0 would lose the sign of −0. Scalar code takes signs from a copy, or the compiler would
    // keep the sum of squares in an integer register through every step.
    let [a_sign, b_sign] = if S::BYTES == 0 { [a.2 + a.2, b.2 + b.2] } else { [a.2, b.2] };
    let sign = (a_sign | b_sign | a_squares | b_squares) & -Vector::zero();
    (origin, a_sum + b_sum, (a_squares + b_squares) | sign, a.3 + b.3)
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

#[inline(always)]
pub(super) fn mean<S: Simd, L: Float>((origin, sum, _, count): Sums<S, L>) -> Vector<S, L> {
    origin + sum / count
}

/// The sum of the squared distances from the mean.
#[inline(always)]
pub(super) fn spread<S: Simd, L: Float>((_, sum, squares, count): Sums<S, L>) -> Vector<S, L> {
    let spread = squares.abs() - sum * (sum / count);
    // Rounding may leave it just below 0. An infinite element may leave anything, and must give NaN.
    Vector::zero().at_least(spread) + sum * Vector::zero()
}

/// `spread / (count − ddof)`, or NaN if that is not above 0.
#[inline(always)]
pub(super) fn variance<S: Simd, L: Float>(
    spread: Vector<S, L>,
    count: Vector<S, L>,
    ddof: Parameter<usize>,
) -> Vector<S, L> {
    let divisor = count - Vector::<S, L>::of(ddof);
    Vector::constant(f64::NAN).replace(divisor.gt(Vector::zero()), spread / divisor)
}

/// A finished state of real or of complex elements.
pub(super) trait Summary: Copy {
    type Mean;
    type Real;

    /// The mean, the variance of the elements once they are divided by some scale, and that scale.
    fn summary(self, ddof: Parameter<usize>) -> (Self::Mean, Self::Real, Self::Real);
}

impl<S: Simd, L: Float> Summary for Sums<S, L> {
    type Mean = Vector<S, L>;
    type Real = Vector<S, L>;

    #[inline(always)]
    fn summary(self, ddof: Parameter<usize>) -> (Self::Mean, Self::Real, Self::Real) {
        (mean(self), variance(spread(self), self.3, ddof), Vector::one())
    }
}

impl<S: Simd, L: Float> Summary for (Sums<S, L>, Sums<S, L>) {
    type Mean = Pair<S, L>;
    type Real = Vector<S, L>;

    #[inline(always)]
    fn summary(self, ddof: Parameter<usize>) -> (Self::Mean, Self::Real, Self::Real) {
        let (re, im) = self;
        let mean = (mean(re), mean(im));
        (mean, variance(spread(re) + spread(im), re.3, ddof), Vector::one())
    }
}

/// Whether the state cannot give its variance within the bound.
#[inline(always)]
pub(super) fn is_unsound<S: Simd, L: Float>(
    (origin, sum, squares, count): Sums<S, L>,
    ddof: Parameter<usize>,
) -> Mask<S, L> {
    let least = count * Vector::constant(power_of_two(if L::SIZE == 4 { -110 } else { -1000 }));
    let underflowed = !squares.same_bits(Vector::zero()) & squares.abs().lt(least);
    // Among elements that differ only in their last bits, rounding can hold the origin at an outlier.
    let most = squares.abs() * count * Vector::constant(31.0 / 32.0);
    let cancels = (sum * sum).gt(most.at_most(Vector::least_normal().inverse_power()));
    // An f32 count may be rounded, which shows if little of it is left.
    let ddof = Vector::<S, L>::of(ddof);
    let is_miscounted = ddof.gt(Vector::constant(power_of_two(23))) & count.lt(ddof + ddof);
    !(origin.is_finite() & squares.is_finite()) | underflowed | cancels | is_miscounted
}

/// The same for the parts of complex elements, whose squares may overflow only once they are added.
#[inline(always)]
pub(super) fn are_unsound<S: Simd, L: Float>(
    (re, im): (Sums<S, L>, Sums<S, L>),
    ddof: Parameter<usize>,
) -> Mask<S, L> {
    is_unsound(re, ddof) | is_unsound(im, ddof) | !(re.2 + im.2).is_finite()
}

/// Whether an element was infinite or NaN, given that nothing overflowed.
#[inline(always)]
pub(super) fn has_non_finite<L: Float>((_, sum, ..): Sums<Scalar, L>) -> bool {
    !sum.is_finite().0
}

/// The same state in `f64`.
pub(super) fn widened<L: Float>(sums: Sums<Scalar, L>) -> Sums<Scalar, f64> {
    [sums.0, sums.1, sums.2, sums.3].map(Vector::convert).into()
}

/// The state for `count` integers with these exact sums, measured from the integer nearest their mean.
#[inline(always)]
pub(super) fn of_integers<S: Simd>(
    (sum, squares): (Vector<S, i64>, Vector<S, i64>),
    count: Vector<S, i64>,
) -> Sums<S, f64> {
    let nearest = sum.convert::<f64>() / count.convert::<f64>() + 128.5;
    let origin = nearest.convert::<i32>().convert::<i64>() - 128;
    let new_sum = sum - count * origin;
    let new_squares = origin * (sum + new_sum) - squares;
    (origin.convert(), new_sum.convert(), new_squares.convert(), count.convert())
}
