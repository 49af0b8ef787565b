//! The retry of variances of `f64`, for which no wider type has the range. It is the state of
//! [`Moments`](super::moments::Moments) for the elements divided by a *scale*: the power of two of the
//! largest so far. Two distinct elements are then never so close that a square which matters vanishes.

use super::moments::{
    Summary, Sums, joined, mean, merged, of_one, spread, variance, with_distance,
};
use crate::simd::{Parameter, Scalar, Simd, Vector};

pub(super) type Scaled<S> = (Sums<S, f64>, Vector<S, f64>);

lanefold_macros::reductions! {
    crate;

    /// The mean, and the sum of the squared distances from it. It is not public.
    pub op ScaledMoments {
        types { f64 => { lane: f64, output: (f64, f64) } }
        state = ((V, V, V, V), V);
        shifted = true;
        multiply_adds = true;

        fn identity() -> State { ((V::zero(), V::zero(), V::zero(), V::zero()), V::least_normal()) }
        fn first(x: V) -> State { (of_one(x * x.scale().inverse_power()), x.scale()) }

        fn step(state: State, x: V) -> State {
            let scale = x.scale().at_least(state.1);
            let sums = rescaled(state, scale);
            (with_distance(sums, x * scale.inverse_power() - sums.0), scale)
        }

        fn merge(a: State, b: State) -> State { merge(a, b) }

        fn finish(state: State) -> (V, V) { (mean(state.0) * state.1, spread(state.0) * state.1 * state.1) }
    }
}

#[inline(always)]
fn rescaled<S: Simd>((sums, old): Scaled<S>, new: Vector<S, f64>) -> Sums<S, f64> {
    let ratio = old * new.inverse_power();
    (sums.0 * ratio, sums.1 * ratio, sums.2 * ratio * ratio, sums.3)
}

/// Moves the origin to the true mean, so that rounding cannot hold it at an outlier. It is not inlined:
/// it is long, and the kernels have many copies of each merge.
#[inline(always)]
fn merge<S: Simd>(a: Scaled<S>, b: Scaled<S>) -> Scaled<S> {
    S::call(
        #[inline(always)]
        move || {
            let scale = a.1.at_least(b.1);
            let (a, b) = (rescaled(a, scale), rescaled(b, scale));
            let (near, sum, _, count) = merged(a, b);
            // Merging with the identity must change nothing, and an origin must stay finite.
            let moves = a.3.at_most(b.3).gt(Vector::zero()) & sum.is_finite();
            let origin = near.replace(moves, near + sum / count);
            (joined(origin, (a, a.0 - origin), (b, b.0 - origin)), scale)
        },
    )
}

/// The same elements as in a state that needs no retry.
pub(super) fn scaled(sums: Sums<Scalar, f64>) -> Scaled<Scalar> {
    let scale = sums.0.abs().at_least(sums.2.abs().sqrt()).scale();
    (rescaled((sums, Vector::one()), scale), scale)
}

impl<S: Simd> Summary for Scaled<S> {
    type Mean = Vector<S, f64>;
    type Real = Vector<S, f64>;

    #[inline(always)]
    fn summary(self, ddof: Parameter<usize>) -> (Self::Mean, Self::Real, Self::Real) {
        let (sums, scale) = self;
        (mean(sums) * scale, variance(spread(sums), sums.3, ddof), scale)
    }
}

impl<S: Simd> Summary for (Scaled<S>, Scaled<S>) {
    type Mean = (Vector<S, f64>, Vector<S, f64>);
    type Real = Vector<S, f64>;

    #[inline(always)]
    fn summary(self, ddof: Parameter<usize>) -> (Self::Mean, Self::Real, Self::Real) {
        let [re, im] = [self.0, self.1].map(|part| part.summary(ddof));
        // A constant part has no say in the scale, or it could make the other part's variance vanish.
        let [re_scale, im_scale] =
            [re, im].map(|part| part.2.replace(part.1.equals(0), f64::MIN_POSITIVE));
        let scale = re_scale.at_least(im_scale);
        let [re_ratio, im_ratio] = [re_scale / scale, im_scale / scale];
        ((re.0, im.0), re.1 * re_ratio * re_ratio + im.1 * im_ratio * im_ratio, scale)
    }
}
