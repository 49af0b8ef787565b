//! Reductions along axes.

use std::fmt;
use std::marker::PhantomData;

use crate::Error;
use crate::aggregate::{Aggregate, Family, Method, SetupOf, aggregating};
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::output::slots::ResultType;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, example, steps};
use crate::engine::tuple::Member;
use crate::input::arrays::Input;
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::op::members::Members;
use crate::op::params::Op;
use crate::op::traits::Reduction;
use crate::select::quantile::segments::Cut;

/// Starts a reduction of `input` by one of the ops in [`op`](crate::op). It covers all axes unless
/// [`axes`](Reduce::axes) says otherwise.
///
/// ```
/// use lanefold::{View, op, reduce};
///
/// let pixels = [10u8, 20, 30, 12, 22, 32];
/// let image = View::new(&pixels, &[1, 2, 3])?;
/// let channel_means = reduce(op::Mean, &image).axes(&[0, 1]).run()?;
/// assert_eq!(channel_means.as_slice(), [11.0, 21.0, 31.0]);
/// assert_eq!(reduce(op::Max, &image).scalar()?, 32);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// # Several statistics in one read
///
/// A tuple of 2 to 6 ops reads memory once, and each of them gives the bits that it gives alone. Its results are
/// tuples, which [`unzip`](crate::Array::unzip). A tuple also goes to [`reduce_slices`](crate::reduce_slices) and
/// to an [`Accumulator`](crate::Accumulator).
///
/// ```
/// use lanefold::op::{Count, Max, Mean, SkipNan};
///
/// let table = lanefold::View::new(&[1.0f32, f32::NAN, 3.0, 8.0], &[2, 2])?;
/// let described = lanefold::reduce(SkipNan((Count, Mean, Max)), &table).axis(0).run()?;
/// assert_eq!(described.as_slice(), [(2, 2.0, 3.0), (1, 8.0, 8.0)]);
/// let (counts, means, peaks) = described.unzip()?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce<O, X>(op: O, input: &X) -> Reduce<'_, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Aggregate<X::Elem>,
{
    Reduce::new(op, input.lend(), AlongAxes)
}

/// A reduction by op `O` of elements `T` to results `U`, being set up. [`reduce`] makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs the reduction, before
/// anything is written. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: Reduce<_, f32, f32> = reduce(op::Sum, &[1.0f32, 2.0]);
/// assert_eq!(call.scalar()?, 3.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a reduction does nothing until it is run"]
pub struct Reduce<'a, O: Aggregate<T>, T: Element, U> {
    op: O,
    inputs: [Lent<'a>; 1],
    setup: SetupOf<'a, O, T>,
    family: AlongAxes,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: Aggregate<T>, T: Element> Reduce<'a, O, T, O::Output> {
    cast_step!(Reduce { op, inputs, setup, family, element }, "reduce(op::Sum, &[1.0f32, 2.0])");
}

impl<'a, O, T, U> Reduce<'a, O, T, U>
where
    O: Aggregate<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        Aggregate<T>, "reduce(op::Sum, &[1.0f32, 2.0])";
        /// The axes to reduce, in any order. Negative axes count from the end, and an empty list reduces
        /// nothing. It replaces any earlier choice.
        ///
        /// ```
        /// # use lanefold::*;
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// assert_eq!(reduce(op::Sum, &x).axes(&[0, -1]).run()?.as_slice(), [10.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        axes,
        axis,
        /// Keeps the reduced axes in the result, with length 1.
        ///
        /// ```
        /// use lanefold::{View, op, reduce};
        ///
        /// let x = View::new(&[0.0f32; 6], &[2, 3])?;
        /// assert_eq!(reduce(op::Sum, &x).axis(-1).keep_dims().run()?.shape(), [2, 1]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        keep_dims,
        /// The result wherever there is nothing to reduce, in place of the op's own or of an error. That
        /// includes where a mask or `SkipNan` leaves nothing.
        ///
        /// ```
        /// use lanefold::{op, reduce};
        ///
        /// let none: &[u8] = &[];
        /// assert!(reduce(op::Max, none).scalar().is_err());
        /// assert_eq!(reduce(op::Max, none).if_empty(7).scalar()?, 7);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        if_empty,
        serial,
        isa,
        run,
        scalar,
        /// ```
        /// use lanefold::{View, ViewMut, op, reduce};
        ///
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// let mut sums = [0.0; 2];
        /// reduce(op::Sum, &x).axis(0).run_into(&mut ViewMut::new(&mut sums, &[2])?)?;
        /// assert_eq!(sums, [4.0, 6.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
        /// Combines each result with what `output` holds: adds it for `Sum`, keeps the larger for `Max`,
        /// and so on. A [`cast`](Self::cast) comes first, so `f32` sums can be accumulated in `f64`.
        ///
        /// Integers wrap as they are combined. If a result itself overflows, the output is left unchanged.
        /// To make sure of that, a `Sum` of 64-bit integers and a `Prod` of any read their input twice.
        ///
        /// ```
        /// use lanefold::{View, ViewMut, op, reduce};
        ///
        /// let mut peaks = [u8::MIN; 2];
        /// for batch in [[1u8, 9, 4, 2], [7, 3, 0, 5]] {
        ///     let batch = View::new(&batch, &[2, 2])?;
        ///     reduce(op::Max, &batch).axis(0).accumulate_into(&mut ViewMut::new(&mut peaks, &[2])?)?;
        /// }
        /// assert_eq!(peaks, [7, 9]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        accumulate_into,
        explain,
    }

    /// Reduces only the elements where `mask` is true. The others have no effect, even if they are
    /// NaN: means and variances do not count them, though an index still does.
    ///
    /// The mask is an input of `bool` that broadcasts to the input's shape, or for a 1-D input a
    /// [`Bitmap`](crate::Bitmap). It replaces any earlier mask. Where it leaves nothing, the result is
    /// that for no elements. For a minimum or a maximum that is ±∞ or the integer's limit, and for an
    /// index [`NO_INDEX`](crate::NO_INDEX).
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let tokens = View::new(&[1.0f32, 2.0, 3.0, 6.0, 9.0, 9.0], &[3, 2])?;
    /// let is_real = View::new(&[true, true, false], &[3, 1])?;
    /// assert_eq!(reduce(op::Mean, &tokens).axis(0).mask(&is_real).run()?.as_slice(), [2.0, 4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn mask(self, mask: impl MaskInput<'a>) -> Self {
        self.masked(mask)
    }
}

aggregating!(Reduce, AlongAxes, |it, fields| fields.field("axes", &it.setup.axes));

/// This family has no arguments besides those of every setup.
struct AlongAxes;

impl Family for AlongAxes {
    #[inline(always)]
    fn set_tables<M: Members<T>, T: Element>(&mut self) {}

    #[inline(always)]
    fn fold<O: Reduction<T>, T: Element>(
        &self,
        op: O,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        if const { O::Members::COUNT == 1 } {
            return setup.run(input, destination);
        }
        let (members, result) = (Member::all(op, setup.tuple), ResultType::of::<O::Output>());
        setup.run_tuple(&members, input, &mut (destination, result))
    }

    fn describe_fold(
        &self,
        op: impl Op,
        (setup, input): (&Setup<'_>, &[Lent<'_>; 1]),
        has_if_empty: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        setup.describe(input, (op.check_params(), has_if_empty), f)
    }

    fn cut(&self) -> Cut<'_> {
        Cut::Axes
    }
}
