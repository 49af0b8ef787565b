//! A reduction and a map in one call.

use std::fmt;
use std::marker::PhantomData;

use super::setup::NormalizeSetup;
use super::steps::{line_steps, table};
use crate::Error;
use crate::array::{Array, Cast, FloatResult, RealElement};
use crate::engine::output::destination::{Destination, collect};
use crate::engine::steps::{element_name, example, steps};
use crate::input::arrays::Input;
use crate::input::converted::cast_kernel;
use crate::input::source::Lent;
use crate::op::normalization::Normalization;

/// Starts to normalise each *line* of `input`, by an op such as [`Softmax`](crate::op::Softmax) or
/// [`LayerNorm`](crate::op::LayerNorm). A line lies along the last axis, unless [`axes`](Normalize::axes) says otherwise.
/// An input with no axes is one line of one element.
///
/// The op reduces a line, and then maps the same elements while they are in the cache. The result has the input's
/// shape. Floats keep their type, and half floats are computed in `f32` and rounded once. Integers give `f64`. Under
/// [`SkipNan`](crate::op::SkipNan), NaN counts for nothing, and stays NaN.
///
/// ```
/// use lanefold::{View, normalize, op};
///
/// let x = View::new(&[1.0f32, 3.0, 10.0, 30.0], &[2, 2])?;
/// let (gain, bias) = ([1.0f32, 2.0], [0.5f32, 0.0]);
/// let y = normalize(op::LayerNorm { eps: 0.0 }, &x).scale(&gain).shift(&bias).run()?;
/// assert_eq!(y.as_slice(), [-0.5, 2.0, -0.5, 2.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// A line of over 1 MiB is read again to be mapped, and is shared between threads. Scratch memory does not grow
/// beyond that length.
#[inline]
pub fn normalize<O, X>(op: O, input: &X) -> Normalize<'_, O, X::Elem, O::Output>
where
    X: Input<Elem: RealElement> + ?Sized,
    O: Normalization<X::Elem>,
{
    let input = input.lend();
    let setup =
        NormalizeSetup::new(table::<O, X::Elem, false>(), op.params(), input.dims.shape().len());
    Normalize { op, input, setup, element: PhantomData, if_empty: None }
}

/// A call of op `O` on elements `T`, with results `U`, being set up. [`normalize`] makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs it, before anything is written. As text, it
/// is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: Normalize<_, f32, f32> = normalize(op::UnitLength, &[0.0f32, 3.0]);
/// assert_eq!(call.run()?.as_slice(), [0.0, 1.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a call does nothing until it is run"]
pub struct Normalize<'a, O: Normalization<T>, T: RealElement, U> {
    op: O,
    input: Lent<'a>,
    setup: NormalizeSetup<'a>,
    element: PhantomData<fn(T)>,
    /// An empty line has no results, so this stays `None`.
    if_empty: Option<U>,
}

impl<'a, O: Normalization<T>, T: RealElement> Normalize<'a, O, T, O::Output> {
    /// Converts each result as `as` does, on the way out. The op itself still runs in its own type, and the statistics
    /// keep theirs.
    ///
    #[doc = example!("assert_eq!(normalize(op::UnitLength, &[0.0f32, 3.0]).cast::<u8>().run()?.as_slice(), [0, 1]);")]
    pub fn cast<U>(self) -> Normalize<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        let Self { op, input, setup, element, .. } = self;
        Normalize { op, input, setup, element, if_empty: None }
    }
}

impl<'a, O, T, U> Normalize<'a, O, T, U>
where
    O: Normalization<T, Output: Cast<U>>,
    T: RealElement,
    U: Copy + Send + Sync + 'static,
{
    line_steps!("normalize(op::UnitLength, &[1.0f32, 3.0])");

    steps! {
        Normalization<T>, "normalize(op::UnitLength, &[2.0f32]).scale(&[3.0f32])";
        run,
        /// To write over the input, use [`normalize_in_place`](crate::normalize_in_place).
        ///
        #[doc = example!("normalize(op::UnitLength, &[1.0f32, 3.0]).run_into(&mut [0.0; 2])?;")]
        run_into,
        explain,
    }

    /// The results, and the op's statistic for each line. The statistics have the shape that
    /// [`reduce`](crate::reduce()) would give, and are those before any scale or shift. A line with nothing left in it
    /// has the statistic that the op makes of its reductions' results for no elements.
    ///
    /// ```
    /// use lanefold::{View, normalize, op};
    ///
    /// let x = View::new(&[1.0f32, 3.0, 10.0, 30.0], &[2, 2])?;
    /// let (_, moments) = normalize(op::LayerNorm { eps: 1e-5 }, &x).run_with_statistics()?;
    /// assert_eq!(moments.as_slice(), [(2.0, 1.0), (20.0, 100.0)]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[allow(clippy::type_complexity)]
    pub fn run_with_statistics(&self) -> Result<(Array<U>, Array<O::Statistic>), Error> {
        self.op.check_params()?;
        let mut results = None;
        let statistics = collect::<O::Statistic, O::Statistic>(None, |statistics| {
            let write = |to: &mut Destination<'_>| {
                self.setup.run((&self.input, false), to, Some(statistics))
            };
            collect::<O::Output, U>(None, write).map(|array| results = Some(array))
        })?;
        Ok((results.expect("the call succeeded"), statistics))
    }

    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.run((&self.input, false), destination, None)
    }
}

impl<O: Normalization<T>, T: RealElement, U> fmt::Display for Normalize<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        self.setup.describe(&self.input.dims, self.op.check_params(), f)
    }
}

impl<O: Normalization<T>, T: RealElement, U> fmt::Debug for Normalize<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup.debug(&self.input.dims, f.debug_struct("Normalize").field("op", &self.op))
    }
}
