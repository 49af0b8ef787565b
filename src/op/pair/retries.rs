//! The slower pair ops that redo a result whose fast loop overflowed or underflowed. They are not public.

use super::cosine_sums::{CosineSums, cosine};
use crate::op::folds::Pair;
use crate::op::retries::{SUM_SCALE, Three, add_each, norm_in_range, scaled_squares};
use crate::simd::{Float, Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The Euclidean distance, from three sums of squares at different scales.
    pub pair op RescaledEuclidean {
        types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
        state = (V, V, V);

        fn identity() -> State { (V::zero(), V::zero(), V::zero()) }
        fn step(sums: State, x: V, y: V) -> State { add_each(sums, scaled_squares(x - y)) }
        fn merge(a: State, b: State) -> State { add_each(a, b) }
        fn finish(sums: State) -> V { norm_in_range(sums) }
    }

    /// The Jaccard distance, of elements that are scaled down so far that no sum of them overflows.
    pub pair op RescaledJaccard {
        types { bf16 | f32 | f64 => { through: ToLanes<f64>, lane: f64, output: Float } }
        state = (V, V);

        fn identity() -> State { (V::zero(), V::zero()) }

        fn step((low, high): State, x: V, y: V) -> State {
            let down = V::splat(SUM_SCALE.recip());
            (low + x.at_most(y) * down, high + y.at_least(x) * down)
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1) }
        fn finish(sums: State) -> V { jaccard(sums) }
    }

    /// The cosine, with each input divided by the power of two of its largest element so far.
    pub pair op RescaledSimilarity {
        types { f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
        state = ((V, V), (V, V, V));

        fn identity() -> State {
            ((V::least_normal(), V::least_normal()), (-V::zero(), V::zero(), V::zero()))
        }

        fn step(state: State, x: V, y: V) -> State {
            let scales = (x.scale(), y.scale());
            let (x, y) = (x * scales.0.inverse_power(), y * scales.1.inverse_power());
            merge_scaled(state, (scales, (x * y, x * x, y * y)))
        }

        fn merge(a: State, b: State) -> State { merge_scaled(a, b) }
        fn finish((_, sums): State) -> V { cosine(sums) }

        // An f64 has the range for the products of these.
        also {
            types { floats => { through: ToLanes<f64>, lane: f64, output: f32 } }
            fold = CosineSums;

            fn finish(sums: State) -> V { cosine(sums) }
        }
    }
}

/// The distance, from the sums of the smaller and of the larger elements.
#[inline(always)]
pub(super) fn jaccard<S: Simd, L: Float>((low, high): Pair<S, L>) -> Vector<S, L> {
    let are_zero = low.equals(Vector::zero()) & high.equals(Vector::zero());
    (Vector::one() - low / high).replace(are_zero, Vector::zero())
}

type Scaled<S> = ((Vector<S, f64>, Vector<S, f64>), Three<S>);

/// The state of [`RescaledSimilarity`] for elements with these sums of products.
#[inline(always)]
pub(super) fn scaled_products<S: Simd>(sums: Three<S>) -> Scaled<S> {
    let scales = (sums.1.sqrt().scale(), sums.2.sqrt().scale());
    (scales, rescaled(((Vector::one(), Vector::one()), sums), scales))
}

/// It is not inlined: it is long, and the kernels have many copies of each step.
#[inline(always)]
fn merge_scaled<S: Simd>(a: Scaled<S>, b: Scaled<S>) -> Scaled<S> {
    S::call(
        #[inline(always)]
        move || {
            let scales = (a.0.0.at_least(b.0.0), a.0.1.at_least(b.0.1));
            (scales, add_each(rescaled(a, scales), rescaled(b, scales)))
        },
    )
}

#[inline(always)]
fn rescaled<S: Simd>((old, sums): Scaled<S>, new: (Vector<S, f64>, Vector<S, f64>)) -> Three<S> {
    let (x, y) = (old.0 * new.0.inverse_power(), old.1 * new.1.inverse_power());
    (sums.0 * x * y, sums.1 * x * x, sums.2 * y * y)
}
