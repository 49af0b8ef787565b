//! Reductions of two inputs along axes.

use std::fmt;

use super::pair_setup::PairSetup;
use super::{element_name, print};
use crate::array::AxisSet;
use crate::exec::Overwrite;
use crate::{Array, Cast, Element, Error, Input, Isa, MaskInput, Output, PairReduction};

/// Starts a reduction of `x` and `y` together by one of the pair ops in [`op`](crate::op), such as a
/// dot product or a distance. It covers all axes unless [`axes`](ReducePair::axes) says otherwise.
///
/// The inputs have one element type, and each its own strides. They are first broadcast to one shape by NumPy's rule, so one query
/// meets many rows with no copy. That shape may have `i64::MAX` elements on any target, if there are at
/// most `isize::MAX` results, and as many elements for each.
///
/// ```
/// use lanefold::{View, op, reduce_pair};
///
/// let points = View::new(&[3.0f32, 4.0, 6.0, 8.0], &[2, 2])?;
/// let distances = reduce_pair(op::Euclidean, &points, &[0.0, 0.0]).axis(-1).run()?;
/// assert_eq!(distances.as_slice(), [5.0, 10.0]);
/// assert_eq!(reduce_pair(op::Dot, &points, &points).scalar()?, 125.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[inline]
pub fn reduce_pair<'a, O, X, Y>(op: O, x: &'a X, y: &'a Y) -> ReducePair<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    Y: Input<Elem = X::Elem> + ?Sized,
    O: PairReduction<X::Elem>,
{
    ReducePair { op, setup: PairSetup::new(op, x.lend(), y.lend()) }
}

/// A reduction by op `O` of two inputs of elements `T` to results `U`, being set up. [`reduce_pair`]
/// makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs the reduction, before
/// anything is written. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: ReducePair<_, f32, f32> = reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]);
/// assert_eq!(call.scalar()?, 11.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a reduction does nothing until it is run"]
pub struct ReducePair<'a, O: PairReduction<T>, T: Element, U> {
    op: O,
    setup: PairSetup<'a, O::Output, U>,
}

impl<'a, O: PairReduction<T>, T: Element> ReducePair<'a, O, T, O::Output> {
    /// As [`Reduce::cast`](crate::Reduce::cast).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).cast::<i8>().scalar()?, 11);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn cast<U>(self) -> ReducePair<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        ReducePair { op: self.op, setup: self.setup.cast() }
    }
}

impl<'a, O, T, U> ReducePair<'a, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    /// As [`Reduce::axes`](crate::Reduce::axes), of the shape that the inputs broadcast to.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce_pair(op::Dot, &x, &[1.0, 0.0]).axes(&[0, 1]).scalar()?, 4.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn axes(mut self, axes: &[isize]) -> Self {
        let [x, y] = self.setup.dims();
        self.setup.x.axes = AxisSet::new(axes, x.shape().len().max(y.shape().len()));
        self
    }

    /// The one axis to reduce.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce_pair(op::Dot, &x, &x).axis(0).run()?.as_slice(), [10.0, 20.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// As [`Reduce::keep_dims`](crate::Reduce::keep_dims).
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce_pair(op::Dot, &x, &x).axis(1).keep_dims().run()?.shape(), [2, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn keep_dims(mut self) -> Self {
        self.setup.x.options.keep_dims = true;
        self
    }

    /// As [`Reduce::mask`](crate::Reduce::mask). It leaves out the same positions of both inputs.
    ///
    /// ```
    /// use lanefold::{op, reduce_pair};
    ///
    /// let distance = reduce_pair(op::Manhattan, &[1.0, f64::NAN], &[4.0, 0.0]).mask(&[true, false]);
    /// assert_eq!(distance.scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.setup.x.set_mask::<O::Inner, T>(mask.lend_mask());
        self
    }

    /// As [`Reduce::if_empty`](crate::Reduce::if_empty).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_pair(op::Dot, &[0f32; 0], &[]).if_empty(-1.0).scalar()?, -1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn if_empty(mut self, value: U) -> Self {
        self.setup.x.if_empty = Some(value);
        self
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).serial().scalar()?, 11.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn serial(mut self) -> Self {
        self.setup.x.options.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// # use lanefold::*;
    /// let call = reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).isa(Isa::Baseline);
    /// assert!(call.to_string().contains("baseline"));
    /// ```
    #[inline]
    pub fn isa(mut self, isa: Isa) -> Self {
        self.setup.x.options.lower_isa(isa);
        self
    }

    /// The results, as a new row-major array.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).run()?.as_slice(), [11.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn run(&self) -> Result<Array<U>, Error> {
        self.op.check_params()?;
        self.setup.broadcast(|both| both.run())
    }

    /// As [`Reduce::scalar`](crate::Reduce::scalar).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).scalar()?, 11.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn scalar(&self) -> Result<U, Error> {
        self.op.check_params()?;
        self.setup.broadcast(|both| both.scalar())
    }

    /// As [`Reduce::run_into`](crate::Reduce::run_into).
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let mut scores = [0.0; 2];
    /// reduce_pair(op::Dot, &x, &[1.0, 1.0]).axis(1).run_into(&mut scores)?;
    /// assert_eq!(scores, [3.0, 7.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run_into(&self, output: &mut (impl Output<Elem = U> + ?Sized)) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.broadcast(|both| both.write(&mut output.lend_mut(), Overwrite::<U>::None))
    }

    /// As [`Reduce::explain`](crate::Reduce::explain).
    ///
    /// ```
    /// # use lanefold::*;
    /// reduce_pair(op::Dot, &[1.0f32, 2.0], &[3.0, 4.0]).explain().run()?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }
}

impl<O, T, U> fmt::Display for ReducePair<'_, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        let described = self.setup.broadcast(|both| Ok(both.describe(self.op.check_params(), f)));
        described.unwrap_or_else(|error| write!(f, "inputs: {error}"))
    }
}

impl<O: PairReduction<T>, T: Element, U: fmt::Debug> fmt::Debug for ReducePair<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (PairSetup { x, y }, mut fields) = (&self.setup, f.debug_struct("ReducePair"));
        x.debug(fields.field("op", &self.op).field("axes", &x.axes).field("y", &y.dims))
    }
}
