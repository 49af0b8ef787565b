//! The *origin* that a state measures its elements from, and how two states come to share one.

use crate::simd::{Lane, Simd, Vector};

/// Every state here has lanes of `f64`.
pub(super) type Wide<S> = Vector<S, f64>;

/// What the bits of an element and of an origin stand for: an `f64`, or a 64-bit integer. The distance between two
/// integers must be taken before it is rounded.
pub trait NumberLine: Lane {
    /// The nearest `f64`.
    #[inline(always)]
    fn value<S: Simd>(x: Wide<S>) -> Wide<S> {
        Vector(S::widen::<Self, f64>(x.reinterpret::<Self>().0))
    }

    /// `x − origin`, rounded once.
    #[inline(always)]
    fn distance<S: Simd>(x: Wide<S>, origin: Wide<S>) -> Wide<S> {
        if Self::FLOAT {
            x - origin
        } else {
            x.reinterpret::<Self>().difference(origin.reinterpret())
        }
    }

    /// The number nearest to `origin + step`.
    #[inline(always)]
    fn moved<S: Simd>(origin: Wide<S>, step: Wide<S>) -> Wide<S> {
        if Self::FLOAT {
            origin + step
        } else {
            Vector::from_bits(origin.bits() + step.nearest_integer().1)
        }
    }
}

impl NumberLine for f64 {}
impl NumberLine for u64 {}
impl NumberLine for i64 {}

/// What a state knows of its mean.
#[derive(Clone, Copy)]
pub(super) struct Centre<S: Simd> {
    pub(super) origin: Wide<S>,
    /// The sum of the distances from the origin, each times its weight.
    pub(super) sum: Wide<S>,
    /// The sum of the weights, and that of their sizes. Without weights, both are the count.
    pub(super) weight: Wide<S>,
    pub(super) size: Wide<S>,
}

impl<S: Simd> Centre<S> {
    #[inline(always)]
    pub(super) fn of_count(origin: Wide<S>, sum: Wide<S>, count: Wide<S>) -> Self {
        Self { origin, sum, weight: count, size: count }
    }

    /// The origin nearest to the mean of both states, and how far each one's own origin is above that. No element is
    /// then nearer to the mean than the origin is, so sums of powers about the origin do not cancel.
    #[inline(always)]
    pub(super) fn meet<N: NumberLine>(a: Self, b: Self) -> (Wide<S>, [Wide<S>; 2]) {
        // A step from the heavier side is the shorter one, and so rounds less.
        let (zero, start) = (Wide::zero(), a.origin.replace(b.size.gt(a.size), b.origin));
        let [to_a, to_b] = [a.shift::<N>(start), b.shift::<N>(start)];
        let sum = a.weight.quick_mul_add(to_a, a.sum) + b.weight.quick_mul_add(to_b, b.sum);
        // Weights of both signs may add up to nearly 0. Dividing by their sizes then only shortens the step.
        let inverse = 1.0 / (a.size + b.size).at_least(Wide::least_normal());
        let step = sum * inverse * ((a.weight + b.weight) * inverse);
        // Merging with the identity must change nothing.
        let origin = N::moved(start, zero.replace(a.size.at_most(b.size).gt(zero), step));
        (origin, [a.shift::<N>(origin), b.shift::<N>(origin)])
    }

    /// The identity has no origin, so it is nowhere.
    #[inline(always)]
    fn shift<N: NumberLine>(self, origin: Wide<S>) -> Wide<S> {
        N::distance(self.origin, origin).replace(self.size.equals(0), 0)
    }
}

/// Implements `Folding` for a fold of this module.
macro_rules! folding {
    ([$($generics:tt)*] $fold:ty: $fields:ty, $inputs:literal inputs, shifted = $shifted:literal $(, $more:item)?) => {
        impl<$($generics)*> $crate::op::fold::Folding for $fold {
            type Fields = $fields;
            type Streams = $crate::simd::Parts<$inputs>;
            const IDEMPOTENT: bool = false;
            const SYMMETRIC: bool = false;
            const PACKS: bool = false;
            const NEEDS_FIRST: bool = $shifted;
            const SHIFTED: bool = $shifted;
            const MULTIPLY_ADDS: bool = true;
            // The others wait for each step before the next, and need accumulators to overlap that.
            const IS_HEAVY: bool = $shifted;
            $($more)?
        }
    };
}

pub(super) use folding;
