//! The number that `AddScaled` and `SubScaled` hold.

use std::fmt::Debug;

use super::conversion::power_of_two;
use super::params::{Op, Params, bad_params};
use crate::Error;
use crate::array::Convert;
use crate::simd::{Lane, Simd, Vector};

/// A number that [`AddScaled`](crate::op::AddScaled) and [`SubScaled`](crate::op::SubScaled) can hold: any
/// integer of up to 64 bits, or any float. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{Error, Factor, broadcast, op};
///
/// fn step(weights: &[f32], gradient: &[f32], rate: impl Factor) -> Result<Vec<f32>, Error> {
///     Ok(broadcast(op::SubScaled(rate), weights, gradient).run()?.into_vec())
/// }
/// assert_eq!(step(&[1.0], &[4.0], 0.5)?, [-1.0]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer or a float")]
pub trait Factor: Convert + Debug {}

macro_rules! factors {
    ($($type:ty)*) => { $(impl Factor for $type {})* };
}

factors!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize half::f16 half::bf16 f32 f64);

/// The factor as an `f64`, as two `f32`s to multiply by, and as an integer with whether that is exact.
pub(super) fn params(factor: impl Factor) -> Params {
    let float: f64 = factor.convert();
    let whole = if float < 0.0 { factor.convert::<i64>() as u64 } else { factor.convert() };
    let is_whole = float == if float < 0.0 { whole as i64 as f64 } else { whole as f64 };
    let mut singles = [factor.convert::<f32>(), 1.0];
    if float.is_normal() && !singles[0].is_normal() {
        let power = power_of_two(if float.abs() > 1.0 { 127 } else { -126 });
        singles = [((float / power) as f32).clamp(f32::MIN, f32::MAX), power as f32];
    }
    let [fraction, power] = singles.map(|single| u64::from(single.to_bits()));
    Params([float.to_bits(), power << 32 | fraction, whole, is_whole.into()])
}

/// The factor in lanes, as `fraction·power`. The power is 1, unless the factor is outside the range of `f32` lanes.
#[derive(Clone, Copy)]
pub(super) struct Multiplier<S: Simd, L: Lane> {
    fraction: Vector<S, L>,
    power: Vector<S, L>,
}

impl<S: Simd, L: Lane> Multiplier<S, L> {
    /// An integer wraps to the lane, as the product does anyway.
    #[inline(always)]
    pub(super) fn new(&Params([double, singles, whole, _]): &Params) -> Self {
        let (fraction, power) = match (L::FLOAT, L::SIZE) {
            (false, _) => (whole, Vector::one()),
            (true, 4) => (singles, Vector::splat(L::with_bits(singles >> 32))),
            (true, _) => (double, Vector::one()),
        };
        Self { fraction: Vector::splat(L::with_bits(fraction)), power }
    }

    /// `a + factor·b`.
    #[inline(always)]
    pub(super) fn add(self, a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
        if !L::FLOAT {
            return a + self.fraction * b;
        }
        let (b, half) = (b * self.power, Vector::splat(0.5f64.convert()));
        let product = self.fraction * b;
        // Where the sum is in range and the product is not, half of the product is.
        let halved = a * half + (self.fraction * half) * b;
        (a + product).replace(product.abs().equals(Vector::splat(L::HIGHEST)), halved + halved)
    }

    /// `a − factor·b`.
    #[inline(always)]
    pub(super) fn subtract(self, a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
        Self { fraction: -self.fraction, ..self }.add(a, b)
    }
}

pub(super) fn check<O: Op, L: Lane>(op: &O) -> Result<(), Error> {
    let Params([.., is_whole]) = op.params();
    if L::FLOAT || is_whole == 1 {
        Ok(())
    } else {
        Err(bad_params(op, "a whole factor for integers"))
    }
}
