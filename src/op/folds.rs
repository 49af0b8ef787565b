//! Folds that public ops run for some of their element types. They are not public.

use crate::simd::{Lane, Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The product of integers, which wraps.
    pub op PlainProduct {
        types {
            bool => { lane: Native, total: Wide, output: Wide },
            u64 | i64 => { lane: Wide, output: Wide },
        }
        state = V;

        fn identity() -> State { V::one() }
        fn step(product: State, x: V) -> State { product * x }
        fn merge(a: State, b: State) -> State { a * b }
        fn finish(product: State) -> V { product }
    }

    /// The sum of the products of complex numbers.
    pub pair op ComplexDot {
        types { complex => { lane: Real, output: Element } }
        state = (V, V);

        fn identity() -> State { (-V::zero(), -V::zero()) }

        fn step((re, im): State, x: (V, V), y: (V, V)) -> State {
            let product = times(x, y);
            (re + product.0, im + product.1)
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1) }
        fn finish((re, im): State) -> (V, V) { (re, im) }
    }

    /// The sum of bytes and that of their squares, both exact.
    pub op ByteSums {
        // A block of a row has at most 32895 bytes, whose squares just fit an i32.
        types { u8 | i8 => { lane: i32, total: i64, output: (i64, i64) } }
        state = (V, V);

        fn identity() -> State { (V::zero(), V::zero()) }
        fn step((sum, squares): State, x: V) -> State { (sum + x, squares + x * x) }

        fn step_packed((sum, squares): State, x: Packed) -> State {
            (sum + x.sum_groups(), squares + x.sum_products(x))
        }

        fn merge(a: State, b: State) -> State { (a.0 + b.0, a.1 + b.1) }
        fn finish((sum, squares): State) -> (V, V) { (sum, squares) }
    }

    /// The lowest and the highest bit pattern of floats, and the highest as a signed integer. They tell
    /// the extremes, NaN and the sign of zero included, in half the instructions.
    pub op BitRange {
        types { f32 => { lane: f32, output: (f32, f32) } }
        state = (V, V, V);
        idempotent = true;

        fn identity() -> State { (!V::zero(), V::zero(), -V::zero()) }
        fn first(x: V) -> State { (x, x, x) }
        fn step(range: State, x: V) -> State { widest(range, (x, x, x)) }
        fn merge(a: State, b: State) -> State { widest(a, b) }
        fn finish(range: State) -> (V, V) { extremes_of(range) }
    }
}

type Range<S> = (Vector<S, f32>, Vector<S, f32>, Vector<S, f32>);

#[inline(always)]
fn widest<S: Simd>(a: Range<S>, b: Range<S>) -> Range<S> {
    let (lowest, highest) = (a.0.bits().at_most(b.0.bits()), a.1.bits().at_least(b.1.bits()));
    let signed = a.2.reinterpret::<i32>().at_least(b.2.reinterpret());
    (lowest.reinterpret(), highest.reinterpret(), signed.reinterpret())
}

/// The lowest pattern is the number nearest 0, which is an extreme if all have one sign.
#[inline(always)]
pub(super) fn extremes_of<S: Simd>((nearest, negative, positive): Range<S>) -> Pair<S, f32> {
    let low = nearest.replace(negative.reinterpret::<i32>().lt(0).for_lanes(), negative);
    let high = positive.replace(positive.reinterpret::<i32>().lt(0).for_lanes(), nearest);
    let has_nan = low.is_nan() | high.is_nan();
    (low.replace(has_nan, f32::NAN), high.replace(has_nan, f32::NAN))
}

pub(super) type Pair<S, L> = (Vector<S, L>, Vector<S, L>);

#[inline(always)]
pub(super) fn times<S: Simd, L: Lane>(a: Pair<S, L>, b: Pair<S, L>) -> Pair<S, L> {
    (a.0 * b.0 - a.1 * b.1, a.0 * b.1 + a.1 * b.0)
}
