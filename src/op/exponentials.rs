//! The logarithm of a sum of exponentials.

use super::folds::Pair;
use crate::simd::{Float, Mask, Simd, Vector};

/// How far an element may lie above the origin. With more, the origin would move less often, but the result would
/// lose more of its digits when the two are added.
const HEADROOM: f64 = 8.0;

lanefold_macros::reductions! {
    crate;
    list __for_each_exponential;

    /// `ln Σeˣ`, which is −∞ for no elements. It never overflows, and is within `u·(128 + 4·|result|)`
    /// of the truth, where `u` is 2⁻²⁴ for an `f32` result and 2⁻⁵³ for an `f64`.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::LogSumExp, &[1000f64, 1000.0]).scalar()?, 1000.0 + 2f64.ln());
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub op LogSumExp {
        /// The [`LogSumExp`](crate::op::LogSumExp) of a slice.
        ///
        /// ```
        /// assert_eq!(lanefold::logsumexp(&[2.0f32, f32::NEG_INFINITY]), 2.0f32);
        /// ```
        pub fn logsumexp;

        types {
            f16 | bf16 => { through: ToLanes<f32>, lane: f32, output: Float },
            reals => { lane: Float, output: Float },
        }
        // An *origin*, which is an element near the largest, and the sum of the exponentials over the origin's.
        state = (V, V);
        empty = Output::NEG_INFINITY;
        multiply_adds = true;
        costly_merge = true;

        fn identity() -> State { (V::splat(Lane::LOWEST), V::zero()) }
        fn first(x: V) -> State { (x, V::one()) }
        fn step(state: State, x: V) -> State { with_element(state, x) }
        fn merge(a: State, b: State) -> State { merged::<_, _, false>(a, b, (b.0 - a.0).lt(V::zero())) }
        fn finish((origin, sum): State) -> V { origin + sum.ln() }
    }
}

#[inline(always)]
fn with_element<S: Simd, L: Float>((origin, sum): Pair<S, L>, x: Vector<S, L>) -> Pair<S, L> {
    // `x − origin` would be NaN where both are the same infinity. This way the origin stays there too.
    let stays = (x - Vector::constant(HEADROOM)).le(origin);
    // This gives the same bits in fewer steps. After a lane's first few elements, it is nearly always taken.
    if S::selects_none::<L>((!stays).0) {
        let (fraction, scale) = (x - origin).quick_exp::<true>(0);
        return (origin, fraction.quick_mul_add(scale, sum));
    }
    merged::<S, L, true>((origin, sum), (x, Vector::one()), stays)
}

/// The two states as one, with the origin of `a` where that `stays`. If one origin is NaN, or both are the same
/// infinity, the sums do not matter.
#[inline(always)]
fn merged<S: Simd, L: Float, const FUSES: bool>(
    a: Pair<S, L>,
    b: Pair<S, L>,
    stays: Mask<S, L>,
) -> Pair<S, L> {
    let (fraction, scale) = (a.0 - b.0).replace(stays, b.0 - a.0).quick_exp::<FUSES>(0);
    let (kept, scaled) = (b.1.replace(stays, a.1), a.1.replace(stays, b.1));
    (b.0.replace(stays | a.0.is_nan(), a.0), (scaled * fraction).times_plus::<FUSES>(scale, kept))
}
