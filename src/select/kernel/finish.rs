//! Turns the keys on both sides of a quantile into its result.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use crate::array::Convert;
use crate::engine::output::slots::Slots;
use crate::select::ordered::Ordered;
use crate::simd::{Kernel, Shuffles, Signature};

/// For each of some results, the keys below and above it.
pub(crate) struct Neighbours<'a> {
    pub(crate) keys: [&'a [u8]; 2],
    /// How far each result is from its lower key to its upper one, or NaN if the result is. There may be one for all.
    pub(crate) fractions: &'a [f64],
}

/// The signature that fills a slot for each result.
pub(crate) struct Finish;

impl Signature for Finish {
    type Input<'a> = &'a Neighbours<'a>;
    type Output<'a> = &'a mut Slots;
    type Result = ();
}

/// For numbers `V` and results `R`. Unless it `INTERPOLATES`, every fraction is 0 or NaN.
pub(crate) struct Finisher<V, R, const INTERPOLATES: bool>(PhantomData<(V, R)>);

impl<V: Ordered, R: Convert, const INTERPOLATES: bool> Kernel<Finish>
    for Finisher<V, R, INTERPOLATES>
{
    #[inline(always)]
    fn run<S: Shuffles>(neighbours: &Neighbours<'_>, slots: &mut Slots) {
        let [low, high] = neighbours.keys.map(bytemuck::cast_slice::<u8, V::Key>);
        let slots = slots.of::<R>();
        assert!(low.len() == slots.len() && high.len() == slots.len());
        // The compiler vectorises the loops for medians.
        match neighbours.fractions {
            [0.0] => {
                for (slot, &key) in slots.iter_mut().zip(low) {
                    slot.write(V::from_key(key).convert());
                }
            }
            [0.5] if const { INTERPOLATES && (V::FLOAT || V::SIZE == 4) } => {
                for ((slot, &low), &high) in slots.iter_mut().zip(low).zip(high) {
                    slot.write(
                        midpoint(V::from_key(low).convert(), V::from_key(high).convert()).convert(),
                    );
                }
            }
            fractions => Self::finish_each([low, high], fractions, slots),
        }
    }
}

impl<V: Ordered, R: Convert, const INTERPOLATES: bool> Finisher<V, R, INTERPOLATES> {
    #[inline(never)]
    fn finish_each([low, high]: [&[V::Key]; 2], fractions: &[f64], slots: &mut [MaybeUninit<R>]) {
        for (at, ((slot, &low), &high)) in slots.iter_mut().zip(low).zip(high).enumerate() {
            let (low, high) = (V::from_key(low), V::from_key(high));
            slot.write(match fractions[at.min(fractions.len() - 1)] {
                fraction if fraction.is_nan() => f64::NAN.convert(),
                fraction if INTERPOLATES => between(low, high, fraction).convert(),
                _ => low.convert(),
            });
        }
    }
}

#[inline]
fn between<V: Ordered>(low: V, high: V, fraction: f64) -> f64 {
    let (a, b) = (low.convert::<f64>(), high.convert::<f64>());
    let nearly = interpolate(a, b, fraction);
    if const { V::FLOAT || V::SIZE == 4 }
        || a.abs().max(b.abs()) < (1u64 << f64::MANTISSA_DIGITS) as f64
    {
        return nearly;
    }
    // What a 64-bit integer loses as a float may be all that is left where the two have opposite signs.
    let lost = |whole: V, rounded: f64| {
        let whole = if V::SIGNED {
            i128::from(whole.convert::<i64>())
        } else {
            whole.convert::<u64>().into()
        };
        (whole - rounded as i128) as f64
    };
    let (a, b) = (lost(low, a), lost(high, b));
    nearly + (a + (b - a) * fraction)
}

/// Rounded once, with no overflow.
#[inline(always)]
fn midpoint(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if sum.is_finite() { sum * 0.5 } else { a * 0.5 + b * 0.5 }
}

/// `a + (b − a)·t`, for `a ≤ b` and `t` in `[0, 1)`.
#[inline]
fn interpolate(a: f64, b: f64, t: f64) -> f64 {
    if t == 0.0 || t == 0.5 {
        return midpoint(a, if t == 0.0 { a } else { b });
    }
    if a == b || a.is_infinite() || b.is_infinite() {
        return midpoint(a, b);
    }
    if a >= 0.0 || b <= 0.0 {
        // Starting from the nearer end keeps the result between the two.
        return if t < 0.5 { a + (b - a) * t } else { b - (b - a) * (1.0 - t) };
    }
    // The difference could overflow here, and the terms cancel, so each keeps what its rounding lost.
    let (of_a, of_b) = (a * t, b * t);
    let rest_of_a = a - of_a;
    let lost = (a - rest_of_a - of_a) - a.mul_add(t, -of_a) + b.mul_add(t, -of_b);
    (rest_of_a + of_b) + lost
}
