//! Products of floats that keep their exponent in a field of its own, so that no partial product
//! overflows or vanishes. Scaling by a power of two is exact, so they round as plain products do.

use num_complex::Complex;

use super::folds::{self, Pair};
use super::intake::power_of_two;
use crate::simd::{Float, Mask, Simd, Vector};

/// A fraction and an exponent, times `x`. Zeros, infinities and NaN stay in the fraction.
#[inline(always)]
pub(super) fn times<S: Simd, L: Float>(product: Pair<S, L>, x: Vector<S, L>) -> Pair<S, L> {
    // The highest bit of the exponent tells whether `x` is 2 or more. Moving it half the range towards 1
    // leaves room for the fraction at both ends, even if `x` is subnormal.
    let up = Vector::<S, L>::constant(power_of_two(if L::SIZE == 4 { 64 } else { 512 }));
    let scale = Vector::from_bits(up.bits() - (x & Vector::constant(2.0)).bits());
    normalised(product.0 * (x * scale), product.1, scale)
}

/// `value·2^exponent / scale` with a fraction from 1 to 2, for a power of two `scale`.
#[inline(always)]
pub(super) fn normalised<S: Simd, L: Float>(
    value: Vector<S, L>,
    exponent: Vector<S, L>,
    scale: Vector<S, L>,
) -> Pair<S, L> {
    let inverse = value.leading_power().inverse_power().at_least(Vector::least_normal());
    (value * inverse, exponent - inverse.exponent_with(scale))
}

/// A complex number, and the exponent of the power of two that multiplies it.
type Scaled<S> = (Pair<S, f64>, Vector<S, f64>);

lanefold_macros::reductions! {
    crate;

    /// The product of complex numbers. It is not public.
    pub op ComplexProduct {
        types { complex_f64 => { lane: f64, output: Element } }
        state = ((V, V), V);

        fn identity() -> State { ((V::one(), V::zero()), V::zero()) }
        fn first(z: (V, V)) -> State { (z, V::zero()) }
        fn step(product: State, z: (V, V)) -> State { complex_times(product, (z, V::zero())) }

        // Multiplying by the identity would turn an infinity into NaN, and could turn a zero's sign.
        fn merge(a: State, b: State) -> State {
            unless(unless(complex_times(a, b), is_one(a), b), is_one(b), a)
        }

        fn finish(((re, im), exponent): State) -> Output {
            Complex::new(re.times_two_to(exponent).get(), im.times_two_to(exponent).get())
        }
    }
}

#[inline(always)]
fn complex_times<S: Simd>((a, a_exponent): Scaled<S>, (b, b_exponent): Scaled<S>) -> Scaled<S> {
    let (p, q) = (root_of_scale(a), root_of_scale(b));
    let product = folds::times((a.0 * p * p, a.1 * p * p), (b.0 * q * q, b.1 * q * q));
    let exponent = p.exponent_with(q);
    (product, a_exponent + b_exponent - (exponent + exponent))
}

/// The power of two whose square brings the larger part near 2⁵⁰⁰. That is as high as a product
/// allows, which leaves the most room for the smaller part.
#[inline(always)]
fn root_of_scale<S: Simd>((re, im): Pair<S, f64>) -> Vector<S, f64> {
    let larger = re.leading_power().at_least(im.leading_power());
    let halved = Vector::splat((1023 + (500 + 1023) / 2) << 52) - larger.bits().shift_right(1);
    Vector::<S, f64>::from_bits(halved).leading_power()
}

#[inline(always)]
fn is_one<S: Simd>(((re, im), exponent): Scaled<S>) -> Mask<S, f64> {
    re.same_bits(Vector::one()) & (im | exponent).same_bits(Vector::zero())
}

#[inline(always)]
fn unless<S: Simd>(usual: Scaled<S>, mask: Mask<S, f64>, other: Scaled<S>) -> Scaled<S> {
    let parts = (usual.0.0.replace(mask, other.0.0), usual.0.1.replace(mask, other.0.1));
    (parts, usual.1.replace(mask, other.1))
}
