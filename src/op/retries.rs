//! The slower ops that redo a result whose fast loop overflowed or underflowed. Most run in `f64`,
//! so that every element type shares their kernels. They are not public.

use super::conversion::power_of_two;
use super::each_part::EachPart;
use super::fold::add_exactly;
use super::folds::Pair;
use crate::simd::{Float, Parameter, Scalar, Simd, Vector};

type One = Vector<Scalar, f64>;

/// No input has this many elements, so a sum of elements divided by it cannot overflow.
pub(super) const SUM_SCALE: f64 = power_of_two(64);

/// Any `f64` that is too large to square, or too small, is not once scaled by this.
const SQUARE_SCALE: f64 = power_of_two(600);

lanefold_macros::reductions! {
    crate;

    /// The mean of elements scaled down by a power of two, scaled back up. What each addition rounds
    /// away is summed too, so that the mean of equal elements is that element.
    pub op RescaledMean {
        types { bf16 | f32 | f64 => { through: ToLanes<f64>, lane: f64, output: Float } }
        state = (V, V);

        fn identity() -> State { (V::zero(), V::zero()) }

        fn step((sum, lost): State, x: V) -> State {
            add_exactly(sum, x * V::splat(SUM_SCALE.recip()), lost)
        }

        fn merge(a: State, b: State) -> State { add_exactly(a.0, b.0, a.1 + b.1) }
        fn finish(sum: State, count: V) -> V { rescaled_mean(sum, count) }

        also {
            types { complex => { lane: f64, output: Element } }
            fold = EachPart<RescaledMean>;

            fn finish((re, im): State, count: V) -> (V, V) {
                (rescaled_mean(re, count), rescaled_mean(im, count))
            }
        }
    }

    /// The Euclidean norm, from three sums of squares: of the elements as they are, scaled down, and
    /// scaled up. One of them is always in range.
    pub op RescaledL2Norm {
        types { f64 | complex_f64 => { through: Modulus<f64>, lane: f64, output: Real } }
        state = (V, V, V);

        fn identity() -> State { (V::zero(), V::zero(), V::zero()) }
        fn step(sums: State, x: V) -> State { add_each(sums, scaled_squares(x)) }
        fn merge(a: State, b: State) -> State { add_each(a, b) }

        fn finish(sums: State) -> V { norm_in_range(sums) }
    }

    /// The `p`-norm, from the largest modulus and the sum of the powers of each modulus over it.
    pub op RescaledLpNorm {
        /// The power.
        pub p: f64;

        types { reals | complex => { through: Modulus<f64>, lane: f64, output: Real } }
        // The power goes with each state, because `merge` takes no parameters.
        state = (V, V, V);

        fn identity() -> State { (V::zero(), V::zero(), V::zero()) }
        fn first(x: V) -> State { (x, V::one(), V::of(p)) }
        fn step(state: State, x: V) -> State { merge_powers(state, (x, V::one(), V::of(p))) }
        fn merge(a: State, b: State) -> State { merge_powers(a, b) }

        fn finish((largest, sum, _): State) -> V {
            (largest * root::<_, f64>(sum, p)).replace(largest.equals(0), 0)
        }
    }
}

/// The state of [`RescaledMean`] for elements that add up to `sum`.
pub(super) fn rescaled_sum(sum: f64) -> (One, One) {
    (One::splat(sum / SUM_SCALE), One::zero())
}

fn rescaled_mean<S: Simd>((sum, lost): Pair<S, f64>, count: Vector<S, f64>) -> Vector<S, f64> {
    let mean = sum / count;
    let mean = mean + (mean.mul_add(-count, sum) + lost) / count;
    // Rounding could carry a mean of finite numbers just past the largest. With the NaN second, it stays.
    let limit = Vector::splat(f64::MAX);
    sum.replace(sum.is_finite(), limit.at_most((-limit).at_least(mean * SUM_SCALE)))
}

pub(super) type Three<S> = (Vector<S, f64>, Vector<S, f64>, Vector<S, f64>);

/// The state of [`RescaledL2Norm`] for one element.
#[inline(always)]
pub(super) fn scaled_squares<S: Simd>(x: Vector<S, f64>) -> Three<S> {
    let (down, up) = (x * Vector::splat(SQUARE_SCALE.recip()), x * Vector::splat(SQUARE_SCALE));
    (x * x, down * down, up * up)
}

/// Whichever of those sums is in range, and what its elements were divided by.
#[inline(always)]
pub(super) fn sum_in_range<S: Simd>((plain, down, up): Three<S>) -> Pair<S, f64> {
    let (is_huge, is_tiny) = (plain.equals(f64::INFINITY), plain.lt(least_sum::<f64>()));
    let scale = Vector::one().replace(is_huge, SQUARE_SCALE).replace(is_tiny, SQUARE_SCALE.recip());
    (plain.replace(is_huge, down).replace(is_tiny, up), scale)
}

#[inline(always)]
pub(super) fn norm_in_range<S: Simd>(sums: Three<S>) -> Vector<S, f64> {
    let (sum, scale) = sum_in_range(sums);
    sum.sqrt() * scale
}

#[inline(always)]
pub(super) fn add_each<S: Simd>(a: Three<S>, b: Three<S>) -> Three<S> {
    (a.0 + b.0, a.1 + b.1, a.2 + b.2)
}

/// In a sum of powers that is at least this, the terms that underflowed do not show.
#[inline(always)]
pub(super) fn least_sum<L: Float>() -> f64 {
    power_of_two(if L::SIZE == 4 { -80 } else { -900 })
}

/// It is not inlined: a power is long, and the kernels have many copies of each step.
#[inline(always)]
fn merge_powers<S: Simd>(a: Three<S>, b: Three<S>) -> Three<S> {
    S::call(
        #[inline(always)]
        move || {
            let (p, b_is_larger) = (a.2.at_least(b.2), b.0.gt(a.0));
            let (larger, smaller) = (a.0.maximum(b.0), b.0.replace(b_is_larger, a.0));
            let (kept, scaled) = (a.1.replace(b_is_larger, b.1), b.1.replace(b_is_larger, a.1));
            let factor = (smaller / larger).powf(p).replace(smaller.equals(larger), Vector::one());
            (larger, kept + scaled * factor, p)
        },
    )
}

/// The `p`-th root, where `p` is first rounded to `L`, as it was for the powers.
#[inline(always)]
pub(super) fn root<S: Simd, L: Float>(sum: Vector<S, f64>, p: Parameter<f64>) -> Vector<S, f64> {
    match p.known::<S>() {
        Some(1.0) => return sum,
        Some(2.0) => return sum.sqrt(),
        _ => {}
    }
    let p = Vector::<S, L>::of(p).convert::<f64>();
    let root = (sum.ln() / p).exp();
    // A step of Newton's method makes up for the digits that a large logarithm lost.
    let step = (root - sum / (root * root)) / 3;
    let root = root.replace(p.equals(3) & !step.is_nan(), root - step);
    root.replace(p.equals(1), sum).replace(p.equals(2), sum.sqrt())
}
