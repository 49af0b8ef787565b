//! The number that `AddScaled` and `SubScaled` hold.

use std::fmt::Debug;

use super::traits::{Op, Params, bad_params};
use crate::Error;
use crate::array::Convert;
use crate::simd::Lane;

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

/// The factor as each float, and as an integer with whether that is exact.
pub(super) fn params(factor: impl Factor) -> Params {
    let float: f64 = factor.convert();
    let whole = if float < 0.0 { factor.convert::<i64>() as u64 } else { factor.convert() };
    let is_whole = float == if float < 0.0 { whole as i64 as f64 } else { whole as f64 };
    Params([float.to_bits(), factor.convert::<f32>().to_bits().into(), whole, is_whole.into()])
}

/// An integer wraps to the lane, as the product does anyway.
#[inline(always)]
pub(super) fn in_lane<L: Lane>(Params([double, single, whole, _]): &Params) -> L {
    L::with_bits(*if !L::FLOAT {
        whole
    } else if L::SIZE == 4 {
        single
    } else {
        double
    })
}

pub(super) fn check<O: Op, L: Lane>(op: &O) -> Result<(), Error> {
    let Params([.., is_whole]) = op.params();
    if L::FLOAT || is_whole == 1 {
        Ok(())
    } else {
        Err(bad_params(op, "a whole factor for integers"))
    }
}
