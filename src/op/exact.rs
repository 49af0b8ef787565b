//! Integer totals that know whether they fit 64 bits. They are not public.
//!
//! Each is the fold of the types that can overflow in a few elements, and the retry of the narrower
//! ones. An overflow is reported by a retry, so that no fast path needs a way to report it.

use super::conversion::power_of_two;
use super::folds::Pair;
use crate::simd::{Lane, Mask, Simd, Vector};

lanefold_macros::reductions! {
    crate;

    /// The sum modulo 2⁶⁴, and how many times 2⁶⁴ the true one is above that.
    pub op CarriedSum {
        types { bool | integers => { through: ToLanes<Wide>, lane: Wide, output: Wide } }
        state = (V, V);

        fn identity() -> State { (V::zero(), V::zero()) }
        fn step(sum: State, x: V) -> State { add_carrying(sum, x) }
        fn merge(a: State, b: State) -> State { add_carrying((a.0, a.1 + b.1), b.0) }
        fn finish((sum, _): State) -> V { sum }
        fn excess((_, wraps): State) -> V { sign(wraps) }
    }

    /// The product modulo 2⁶⁴, and the bits of the same product in `f64`.
    pub op CheckedProduct {
        types { integers => { through: ToLanes<Wide>, lane: Wide, output: Wide } }
        state = (V, V);

        fn identity() -> State { (V::one(), estimate(V::one())) }
        fn first(x: V) -> State { (x, estimate(x)) }
        fn step(product: State, x: V) -> State { times(product, (x, estimate(x))) }
        fn merge(a: State, b: State) -> State { times(a, b) }
        fn finish((product, _): State) -> V { product }

        fn excess(product: State) -> V {
            V::zero().replace(product_overflows(product), sign(product.1.reinterpret::<i64>()).convert())
        }
    }

    /// As [`CarriedSum`], of products that each fit 64 bits. A result that overflows is the limit on
    /// its side, so that `smallest` and `largest` can rank it.
    pub pair op CarriedDot {
        types {
            bool | u8 | u16 | u32 | i8 | i16 | i32 => { through: ToLanes<Wide>, lane: Wide, output: Wide },
        }
        state = (V, V);

        fn identity() -> State { (V::zero(), V::zero()) }
        fn step(sum: State, x: V, y: V) -> State { add_carrying(sum, x * y) }
        fn merge(a: State, b: State) -> State { add_carrying((a.0, a.1 + b.1), b.0) }
        fn finish((sum, wraps): State) -> V {
            saturated(sum, wraps)
        }

        fn excess((_, wraps): State) -> V { sign(wraps) }
    }

    /// The same for products of 128 bits, whose count of wraps is a carried sum itself.
    pub pair op WideDot {
        types { u64 | i64 => { through: ToLanes<Wide>, lane: Wide, output: Wide } }
        state = (V, (V, V));

        fn identity() -> State { (V::zero(), (V::zero(), V::zero())) }

        fn step((sum, wraps): State, x: V, y: V) -> State {
            // The high half of a product is far enough from the limits to take a carry.
            let (sum, high) = add_carrying((sum, product_wraps(x, y)), x * y);
            (sum, add_carrying(wraps, high))
        }

        fn merge(a: State, b: State) -> State {
            let (sum, carry) = add_carrying((a.0, V::zero()), b.0);
            (sum, add_carrying(add_carrying((a.1.0, a.1.1 + b.1.1), b.1.0), carry))
        }

        fn finish((sum, (low, high)): State) -> V {
            saturated(sum, low.replace(!high.equals(0), high))
        }

        fn excess((_, (low, high)): State) -> V { sign(low.replace(!high.equals(0), high)) }
    }
}

/// The sum, or if it has wrapped, the limit on that side. The nearest of all pairs are ranked by this.
#[inline(always)]
fn saturated<S: Simd, L: Lane>(sum: Vector<S, L>, wraps: Vector<S, L>) -> Vector<S, L> {
    sum.replace(wraps.lt(0), Vector::splat(L::LOWEST))
        .replace(wraps.gt(0), Vector::splat(L::HIGHEST))
}

/// −1, 0 or 1.
#[inline(always)]
fn sign<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> {
    where_negative(x) - x.gt(0).to_bits()
}

/// The most terms of up to `bytes` each, of which any sum fits 64 bits.
pub(super) const fn most_terms(bytes: usize) -> u64 {
    if bytes < 8 { 1 << (64 - 8 * bytes) } else { 1 }
}

/// A sum with its count of wraps, plus `x`.
#[inline(always)]
fn add_carrying<S: Simd, L: Lane>((sum, wraps): Pair<S, L>, x: Vector<S, L>) -> Pair<S, L> {
    // A sum falls just where `x` is negative, unless it wraps.
    let new = sum + x;
    (new, wraps + (where_negative(x) - new.lt(sum).to_bits()))
}

/// −1 where `x` is negative, and else 0.
#[inline(always)]
fn where_negative<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> {
    if L::SIGNED { x.lt(Vector::zero()).to_bits() } else { Vector::zero() }
}

/// How many times 2⁶⁴ the true product is above the wrapping one.
#[inline(always)]
fn product_wraps<S: Simd, L: Lane>(x: Vector<S, L>, y: Vector<S, L>) -> Vector<S, L> {
    // This is long multiplication of the unsigned bits, in digits of 32 bits.
    let mask = Vector::splat(L::with_bits(0xffff_ffff));
    let (x_low, x_high, y_low, y_high) = (x & mask, x.shift_right(32), y & mask, y.shift_right(32));
    let first = x_high * y_low + (x_low * y_low).shift_right(32);
    let second = x_low * y_high + (first & mask);
    let high = x_high * y_high + first.shift_right(32) + second.shift_right(32);
    // The bits of a negative number stand for 2⁶⁴ less.
    high - (where_negative(x) & y) - (where_negative(y) & x) - where_negative(x * y)
}

/// The bits of the nearest `f64`.
#[inline(always)]
fn estimate<S: Simd, L: Lane>(x: Vector<S, L>) -> Vector<S, L> {
    Vector::<S, f64>(S::widen::<L, f64>(x.0)).reinterpret()
}

#[inline(always)]
fn times<S: Simd, L: Lane>(a: Pair<S, L>, b: Pair<S, L>) -> Pair<S, L> {
    (a.0 * b.0, (a.1.reinterpret::<f64>() * b.1.reinterpret()).reinterpret())
}

/// A product that wrapped is a multiple of 2⁶⁴ from its estimate, and one that fits is within a few
/// roundings. An estimate is NaN only as ∞ times 0, where the product of 0 is right.
#[inline(always)]
pub(super) fn product_overflows<S: Simd, L: Lane>((product, estimate): Pair<S, L>) -> Mask<S, L> {
    (estimate.reinterpret::<f64>() - product.convert::<f64>())
        .abs()
        .gt(power_of_two(62))
        .for_lanes()
}
