//! The ops that select among all of their elements. They are not folds, and so have no declaration.

use super::Count;
use super::params::{Op, Param, Params, bad_params};
use super::traits::{OneInput, Takes};
use crate::Error;

/// The middle element, or the mean of the middle two. It is the [`Quantile`] at 0.5.
///
/// ```
/// use lanefold::{View, op, reduce};
///
/// let frames = View::new(&[10u8, 200, 12, 20, 255, 22], &[3, 2])?;
/// assert_eq!(reduce(op::Median, &frames).axis(0).run()?.as_slice(), [12.0, 22.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Median;

/// What lies at position `q × (n − 1)` among `n` sorted elements. Between two of them it is interpolated linearly, as by
/// NumPy's default. It takes integers and floats, and has the result type of [`Mean`](super::Mean).
///
/// The result is NaN if any element is, unless under [`SkipNan`](super::SkipNan), if there are none, and between −∞ and ∞. It works on axes,
/// slices, groups and windows. It needs all of its elements at once, so it cannot be in a scan, a tuple or an
/// [`Accumulator`](crate::Accumulator). For several quantiles in one call, see [`select`](crate::select()).
///
/// The time is linear in the elements, whatever their order. Each thread takes buffers of up to about 2 MiB, and keeps a small
/// share of the elements of a longer line.
///
/// ```
/// use lanefold::{op, reduce};
///
/// assert_eq!(reduce(op::Quantile { q: 0.25 }, &[4i32, 1, 2, 8]).scalar()?, 1.75);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantile {
    /// From 0 for the lowest element to 1 for the highest. The default is 0.5.
    pub q: f64,
}

impl Default for Quantile {
    fn default() -> Self {
        Self { q: 0.5 }
    }
}

impl Quantile {
    /// The op that has these parameters. Those of [`Median`] are a quantile's too.
    pub(crate) fn of(params: &Params) -> Self {
        Self { q: f64::from_word(params.0[0]) }
    }
}

impl Op for Median {
    const NAME: &'static str = "Median";

    #[inline]
    fn params(&self) -> Params {
        Quantile { q: 0.5 }.params()
    }
}

impl Op for Quantile {
    const NAME: &'static str = "Quantile";

    #[inline]
    fn params(&self) -> Params {
        Params([self.q.to_word(), 0, 0, 0])
    }

    #[inline]
    fn check_params(&self) -> Result<(), Error> {
        match self.q {
            0.0..=1.0 => Ok(()),
            _ => Err(bad_params(self, "0 <= q <= 1")),
        }
    }
}

/// Nothing implements this. The impls that ask for it are there only to give its message.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be in a scan, a tuple or an `Accumulator`, or run on a GPU",
    label = "this needs all of its elements at once",
    note = "alone, it goes to `reduce`, `reduce_slices`, `reduce_groups` and `reduce_windows`; `select` gives several quantiles"
)]
pub trait IsFold<'a> {}

macro_rules! no_folds {
    ($($op:ty),*) => {$(
        // Without the lifetime, the compiler would refuse a bound that never holds.
        impl OneInput for $op where for<'a> Self: IsFold<'a> {}

        // Any declaration will do. Without one, more errors would follow the first.
        impl<T> Takes<T> for $op where for<'a> Self: IsFold<'a>, Count: Takes<T> {
            type Declared = <Count as Takes<T>>::Declared;
        }
    )*};
}

no_folds!(Median, Quantile);
