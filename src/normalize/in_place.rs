//! A reduction and a map in one call that writes over its input.

use std::fmt;

use super::setup::NormalizeSetup;
use super::steps::{line_steps, table};
use crate::Error;
use crate::array::{Array, FloatResult, RealElement, ViewMut};
use crate::engine::output::destination::{Destination, collect, write_in_place};
use crate::engine::steps::{element_name, example, print};
use crate::input::arrays::Input;
use crate::input::converted::cast_kernel;
use crate::input::output::Output;
use crate::op::normalization::Normalization;

/// As [`normalize`](crate::normalize()), with the same bits, but each result replaces its element of `x`. So the
/// elements are floats, and the op's results have their type.
///
/// ```
/// use lanefold::{normalize_in_place, op};
///
/// let mut x = [2.0f32, -2.0];
/// normalize_in_place(op::RmsNorm { eps: 0.0 }, &mut x).scale(&[3.0f32, 4.0]).run()?;
/// assert_eq!(x, [3.0, -4.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn normalize_in_place<O, T>(
    op: O,
    x: &mut (impl Output<Elem = T> + ?Sized),
) -> NormalizeInPlace<'_, O, T>
where
    O: Normalization<T, Output = T>,
    T: FloatResult,
{
    let x = x.lend_mut();
    NormalizeInPlace {
        op,
        setup: NormalizeSetup::new(table::<O, T, false>(), op.params(), x.shape().len()),
        x,
    }
}

/// A call of op `O` that writes over its elements `T`, being set up. [`normalize_in_place`] makes one, and its steps are
/// those of [`Normalize`](crate::Normalize).
///
/// ```
/// # use lanefold::*;
/// let mut x = [0.0f32, 3.0];
/// let call: NormalizeInPlace<_, f32> = normalize_in_place(op::UnitLength, &mut x);
/// call.run()?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a call does nothing until it is run"]
pub struct NormalizeInPlace<'a, O: Normalization<T>, T: FloatResult> {
    op: O,
    setup: NormalizeSetup<'a>,
    x: ViewMut<'a, T>,
}

impl<'a, O: Normalization<T, Output = T>, T: FloatResult> NormalizeInPlace<'a, O, T> {
    line_steps!("normalize_in_place(op::UnitLength, &mut [1.0f32, 3.0])");

    /// Writes the results. If it fails, it has changed nothing. A small call allocates nothing once its thread has made
    /// one like it.
    ///
    #[doc = example!("normalize_in_place(op::UnitLength, &mut [1.0f32, 3.0]).run()?;")]
    pub fn run(self) -> Result<(), Error> {
        self.write(None)
    }

    /// The same, and returns the op's statistic for each line, as
    /// [`Normalize::run_with_statistics`](crate::Normalize::run_with_statistics) does.
    ///
    #[doc = example!(
        "let norms = normalize_in_place(op::UnitLength, &mut [3.0f32, 4.0]).run_with_statistics()?;\n",
        "assert_eq!(norms.as_slice(), [5.0]);"
    )]
    pub fn run_with_statistics(self) -> Result<Array<O::Statistic>, Error> {
        collect::<O::Statistic, O::Statistic>(None, |statistics| self.write(Some(statistics)))
    }

    /// As [`Reduce::explain`](crate::Reduce::explain).
    ///
    #[doc = example!("normalize_in_place(op::UnitLength, &mut [1.0f32, 3.0]).explain().run()?;")]
    pub fn explain(self) -> Self {
        print(&self);
        self
    }

    fn write(mut self, statistics: Option<&mut Destination<'_>>) -> Result<(), Error> {
        self.op.check_params()?;
        write_in_place(&mut self.x, |x, destination| {
            self.setup.run((&x, true), destination, statistics)
        })
    }
}

impl<O: Normalization<T>, T: FloatResult> fmt::Display for NormalizeInPlace<'_, O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in place of {} ", self.op, element_name::<T>())?;
        self.setup.describe(&self.x.lend().dims, self.op.check_params(), f)
    }
}

impl<O: Normalization<T>, T: FloatResult> fmt::Debug for NormalizeInPlace<'_, O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup
            .debug(&self.x.lend().dims, f.debug_struct("NormalizeInPlace").field("op", &self.op))
    }
}
