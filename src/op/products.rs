//! Products of floats that keep their exponent in a field of its own, so that no partial product
//! overflows or vanishes. Scaling by a power of two is exact, so they round as plain products do.

use super::conversion::power_of_two;
use super::folds::{self, Pair};
use crate::simd::{Float, Mask, Simd, Vector};

/// The product of two numbers, each of which is a fraction and an exponent. The fraction of `b` may be
/// any float. Zeros, infinities and NaN stay in the fraction.
#[inline(always)]
pub(super) fn times<S: Simd, L: Float>(a: Pair<S, L>, b: Pair<S, L>) -> Pair<S, L> {
    // The scale of `a` is applied last, so that it is found while the fractions are multiplied.
    let (a_scale, b_scale) = (rough_inverse(a.0), rough_inverse(b.0));
    let fraction = a.0 * (b.0 * b_scale) * a_scale;
    if L::SIZE == 8 {
        return (fraction, a.1 + b.1 - a_scale.exponent_with(b_scale));
    }
    // The same exponent in fewer instructions. The biases cancel in the difference, which still lies above the 23 bits
    // of a fraction. Nothing rounds, fused or not.
    let shifted = (a_scale.bits() - rough_exponent(b.0)).reinterpret::<i32>();
    let exponent = Vector::<S, f32>(S::widen::<i32, f32>(shifted.0)).reinterpret::<L>();
    (fraction, exponent.quick_mul_add(Vector::constant(-power_of_two(-23)), a.1 + b.1))
}

/// The bits of the exponent, with its lowest two cleared.
#[inline(always)]
fn rough_exponent<S: Simd, L: Float>(x: Vector<S, L>) -> Vector<S, L::Bits> {
    let one = Vector::<S, L>::least_normal().bits();
    x.bits() & (Vector::<S, L>::splat(L::HIGHEST).bits() - one - one - one)
}

/// A power of two that brings a normal number between 1 and 16. Flipping the bits of an exponent nearly
/// negates it. Its last two are then set to `10`, so that the power is never 0 or ∞.
#[inline(always)]
fn rough_inverse<S: Simd, L: Float>(x: Vector<S, L>) -> Vector<S, L> {
    let highest = Vector::<S, L>::splat(L::HIGHEST).bits() - Vector::<S, L>::least_normal().bits();
    Vector::from_bits(highest ^ rough_exponent(x))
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

        fn finish(((re, im), exponent): State) -> (V, V) {
            (re.times_two_to(exponent), im.times_two_to(exponent))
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
