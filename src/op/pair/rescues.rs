//! The slower pair ops that redo a result whose fast loop overflowed or underflowed. They are not public.

use crate::op::intake::power_of_two;
use crate::op::rescues::{Three, add_each, norm_in_range, scaled_squares};
use crate::simd::{Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The Euclidean distance, from three sums of squares at different scales.
    pub pair op RescaledEuclidean {
        types { bf16 | f32 | f64 => { through: Converted<f64>, lane: f64, output: Float } }
        state = (V, V, V);

        fn identity() -> State { (V::zero(), V::zero(), V::zero()) }
        fn step(sums: State, x: V, y: V) -> State { add_each(sums, scaled_squares(x - y)) }
        fn merge(a: State, b: State) -> State { add_each(a, b) }
        fn finish(sums: State) -> Output { norm_in_range(sums) as Output }
    }

    /// The cosine, with each input divided by the power of two of its largest element so far.
    pub pair op RescaledSimilarity {
        types { floats => { through: Converted<f64>, lane: f64, output: Float } }
        state = ((V, V), (V, V, V));

        fn identity() -> State {
            let least = V::splat(f64::MIN_POSITIVE);
            ((least, least), (-V::zero(), V::zero(), V::zero()))
        }

        fn step(state: State, x: V, y: V) -> State {
            let scales = (scale_of(x), scale_of(y));
            let (x, y) = (x / scales.0, y / scales.1);
            merge_scaled(state, (scales, (x * y, x * x, y * y)))
        }

        fn merge(a: State, b: State) -> State { merge_scaled(a, b) }
        fn finish((_, sums): State) -> Output { super::products::cosine(sums).cast() }
    }

    /// 1 minus that.
    pub pair op RescaledCosineDistance {
        types { floats => { through: Converted<f64>, lane: f64, output: Float } }
        fold = RescaledSimilarity;

        fn finish((_, sums): State) -> Output { 1.0 - super::products::cosine(sums).cast::<Output>() }
    }
}

/// The sizes of `f32` lanes, or of `f64` ones, at which no pair op overflows or underflows in up to
/// [`MODERATE_LEN`] elements. Zeros are harmless too.
pub(crate) const fn moderate_sizes(lane_bytes: usize) -> [f64; 2] {
    let (least, most) = if lane_bytes == 4 { (-30, 16) } else { (-200, 200) };
    [power_of_two(least), power_of_two(most)]
}

pub(crate) const MODERATE_LEN: usize = 1 << 28;

/// The power of two of `x`, which is ∞ for an `x` that is not finite.
#[inline(always)]
fn scale_of<S: Simd>(x: Vector<S, f64>) -> Vector<S, f64> {
    (x & Vector::splat(f64::INFINITY)).at_least(Vector::splat(f64::MIN_POSITIVE))
}

type Scaled<S> = ((Vector<S, f64>, Vector<S, f64>), Three<S>);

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
    let (x, y) = (old.0 / new.0, old.1 / new.1);
    (sums.0 * x * y, sums.1 * x * x, sums.2 * y * y)
}
