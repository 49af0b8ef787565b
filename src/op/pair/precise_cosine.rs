//! The retry of cosine distances. Near 0 a distance cancels, so its sums need twice the digits of
//! the result. It is not public.

use super::cosine_sums::{CosineSums, cosine};
use super::retries::scaled_products;
use crate::op::fold::add_exactly;
use crate::op::folds::Pair;
use crate::op::retries::Three;
use crate::simd::{Simd, Vector};

/// A number as the sum of two: its rounded value, and what that lost.
type Double<S> = Pair<S, f64>;

/// The scales of both inputs, and the sums of `x·y`, `x²` and `y²` once they are divided by those.
type Sums<S> = (Pair<S, f64>, (Double<S>, Double<S>, Double<S>));

lanefold_macros::reductions! {
    crate;

    /// The cosine distance, with each input divided by the power of two of its largest element so far.
    pub pair op PreciseCosineDistance {
        types { bool | integers | f64 => { through: ToLanes<f64>, lane: f64, output: f64 } }
        state = ((V, V), ((V, V), (V, V), (V, V)));

        fn identity() -> State {
            let zero = (V::zero(), V::zero());
            ((V::least_normal(), V::least_normal()), (zero, zero, zero))
        }

        fn step(sums: State, x: V, y: V) -> State { add_products(sums, x, y) }
        fn merge(a: State, b: State) -> State { merge(a, b) }
        fn finish(sums: State) -> V { distance(sums) }

        // An f64 has both the digits and the range for the products of these.
        also {
            types {
                f32 => { through: Direct, lane: f64, output: f32 },
                floats => { through: ToLanes<f64>, lane: f64, output: f32 },
            }
            fold = CosineSums;

            fn finish(sums: State) -> V { 1.0 - cosine(sums) }
        }
    }
}

/// The state for elements with these sums of products, whose own distance is too large to need more digits.
#[inline(always)]
pub(super) fn precise_products<S: Simd>(sums: Three<S>) -> Sums<S> {
    let ((scales, (xy, xx, yy)), zero) = (scaled_products(sums), Vector::zero());
    (scales, ((xy, zero), (xx, zero), (yy, zero)))
}

/// It is not inlined: it is long, and the kernels have many copies of each step.
#[inline(always)]
fn add_products<S: Simd>(sums: Sums<S>, x: Vector<S, f64>, y: Vector<S, f64>) -> Sums<S> {
    S::call(
        #[inline(always)]
        move || {
            let scales = (x.scale(), y.scale());
            let (x, y) = (x * scales.0.inverse_power(), y * scales.1.inverse_power());
            merge(sums, (scales, (product(x, y), product(x, x), product(y, y))))
        },
    )
}

#[inline(always)]
fn merge<S: Simd>(a: Sums<S>, b: Sums<S>) -> Sums<S> {
    S::call(
        #[inline(always)]
        move || {
            let scales = (a.0.0.at_least(b.0.0), a.0.1.at_least(b.0.1));
            let (a, b) = (rescaled(a, scales).1, rescaled(b, scales).1);
            (scales, (add(a.0, b.0), add(a.1, b.1), add(a.2, b.2)))
        },
    )
}

#[inline(always)]
fn rescaled<S: Simd>((old, (xy, xx, yy)): Sums<S>, new: Pair<S, f64>) -> Sums<S> {
    let (x, y) = (old.0 * new.0.inverse_power(), old.1 * new.1.inverse_power());
    let (both, x, y) = (x * y, x * x, y * y);
    (new, ((xy.0 * both, xy.1 * both), (xx.0 * x, xx.1 * x), (yy.0 * y, yy.1 * y)))
}

#[inline(always)]
fn add<S: Simd>(a: Double<S>, b: Double<S>) -> Double<S> {
    add_exactly(a.0, b.0, a.1 + b.1)
}

/// The exact product, by Dekker's method, which needs no fused multiply-add.
#[inline(always)]
fn product<S: Simd>(a: Vector<S, f64>, b: Vector<S, f64>) -> Double<S> {
    let (rounded, a, b) = (a * b, halves(a), halves(b));
    (rounded, ((a.0 * b.0 - rounded) + a.0 * b.1 + a.1 * b.0) + a.1 * b.1)
}

/// Two numbers of 26 bits each that add up to `x`.
#[inline(always)]
fn halves<S: Simd>(x: Vector<S, f64>) -> Double<S> {
    let spread = x * Vector::splat(f64::from((1 << 27) + 1));
    let upper = spread - (spread - x);
    (upper, x - upper)
}

fn distance<S: Simd>((_, (xy, xx, yy)): Sums<S>) -> Vector<S, f64> {
    let [xy, xx, yy] = [xy, xx, yy].map(|sum| add_exactly(sum.0, sum.1, Vector::zero()));
    let plain = 1.0 - cosine((xy.0, xx.0, yy.0));
    // With r² = xx·yy, 1 − xy/r is (r² − xy²) / (r·(r + xy)). Only that difference needs both halves.
    let times = |a: Double<S>, b: Double<S>| {
        let (rounded, lost) = product(a.0, b.0);
        (rounded, lost + (a.0 * b.1 + a.1 * b.0))
    };
    let (norms, dot) = (times(xx, yy), times(xy, xy));
    let (difference, root) = ((norms.0 - dot.0) + (norms.1 - dot.1), norms.0.sqrt());
    plain.replace(plain.le(0.5), (difference / (root * (root + xy.0))).at_least(Vector::zero()))
}
