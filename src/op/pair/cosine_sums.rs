//! The state behind cosines, which their retries share.

use crate::simd::{Float, Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The dot product of two inputs, and that of each with itself.
    pub pair op CosineSums {
        types {
            u8 => { lane: i32, total: Float, output: Float },
            f32 | f64 => { lane: Float, output: Float },
        }
        state = (V, V, V);
        multiply_adds = true;
        norms = true;

        fn identity() -> State { (V::splat(-0.0 as Lane), V::zero(), V::zero()) }

        fn step((xy, xx, yy): State, x: V, y: V) -> State {
            (x.quick_mul_add(y, xy), x.quick_mul_add(x, xx), y.quick_mul_add(y, yy))
        }

        fn step_packed((xy, xx, yy): State, x: Packed, y: Packed) -> State {
            (xy + x.sum_products(y), xx + x.sum_products(x), yy + y.sum_products(y))
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1, a.2 + b.2) }
        fn finish(sums: State) -> V { cosine(sums) }
    }
}

/// The root of a rounded square is the number itself, so one root of the product gives exactly 1 for
/// equal inputs, where a product of two roots would not.
#[inline(always)]
pub(in crate::op) fn cosine<S: Simd, L: Float>(
    (xy, xx, yy): (Vector<S, L>, Vector<S, L>, Vector<S, L>),
) -> Vector<S, L> {
    // A power of two near the root of `xx` brings that near 1, so that the product stays in range. It rounds nothing.
    let halved = (xx.bits() + Vector::<S, L>::one().bits()).shift_right(1);
    let root = Vector::<S, L>::from_bits(halved).leading_power();
    let cosine = xy / ((xx * root.inverse_power() * root.inverse_power() * yy).sqrt() * root);
    // With the NaN second, it stays.
    Vector::one().at_most((-Vector::one()).at_least(cosine))
}
