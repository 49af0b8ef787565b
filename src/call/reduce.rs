//! Reductions along axes.

use std::fmt;

use super::setup::{Options, Setup};
use super::{element_name, print};
use crate::array::{AxisSet, CastTo};
use crate::exec::Overwrite;
use crate::{Accumulate, Array, Cast, Element, Error, Input, Isa, MaskInput, Output, Reduction};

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
#[inline]
pub fn reduce<O, X>(op: O, input: &X) -> Reduce<'_, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Reduction<X::Elem>,
{
    Reduce { op, setup: Setup::new(op, input.lend(), Options::new(), None) }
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
pub struct Reduce<'a, O: Reduction<T>, T: Element, U> {
    op: O,
    setup: Setup<'a, O::Output, U>,
}

impl<'a, O: Reduction<T>, T: Element> Reduce<'a, O, T, O::Output> {
    /// Converts each result as `as` does, on the way out. The reduction itself still runs in the
    /// op's own type.
    ///
    /// ```
    /// use lanefold::{op, reduce};
    ///
    /// assert_eq!(reduce(op::Sum, &[i32::MAX, 1]).cast::<i32>().scalar()?, i32::MIN);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn cast<U>(self) -> Reduce<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        Reduce { op: self.op, setup: self.setup.cast() }
    }
}

impl<'a, O, T, U> Reduce<'a, O, T, U>
where
    O: Reduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    /// The axes to reduce, in any order. Negative axes count from the end, and an empty list reduces
    /// nothing. It replaces any earlier choice.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce(op::Sum, &x).axes(&[0, -1]).run()?.as_slice(), [10.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn axes(mut self, axes: &[isize]) -> Self {
        self.setup.axes = AxisSet::new(axes, self.setup.dims.shape().len());
        self
    }

    /// The one axis to reduce.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce(op::Sum, &x).axis(-1).run()?.as_slice(), [3.0, 7.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// Keeps the reduced axes in the result, with length 1.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let x = View::new(&[0.0f32; 6], &[2, 3])?;
    /// assert_eq!(reduce(op::Sum, &x).axis(-1).keep_dims().run()?.shape(), [2, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn keep_dims(mut self) -> Self {
        self.setup.options.keep_dims = true;
        self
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
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.setup.set_mask::<O, T>(mask.lend_mask());
        self
    }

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
    #[inline]
    pub fn if_empty(mut self, value: U) -> Self {
        self.setup.if_empty = Some(value);
        self
    }

    /// Stays on this thread. By default, large work is shared with the caller's current rayon pool.
    /// The results are the same.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce(op::Sum, &[1.0f32, 2.0]).serial().scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn serial(mut self) -> Self {
        self.setup.options.serial = true;
        self
    }

    /// Uses a lower instruction set than [`Isa::detect`]. One that is not
    /// [available](Isa::is_available) is ignored. The results are the same, except that on the
    /// baseline the last bits of a variance, a `LogSumExp`, a dot product, a cosine or a Euclidean
    /// distance may differ.
    ///
    /// ```
    /// # use lanefold::*;
    /// let call = reduce(op::Sum, &[1.0f32, 2.0]).isa(Isa::Baseline);
    /// assert!(call.to_string().contains("baseline"));
    /// ```
    #[inline]
    pub fn isa(mut self, isa: Isa) -> Self {
        self.setup.options.lower_isa(isa);
        self
    }

    /// The results, as a new row-major array.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce(op::Sum, &[1.0f32, 2.0]).run()?.as_slice(), [3.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn run(&self) -> Result<Array<U>, Error> {
        self.op.check_params()?;
        self.setup.run()
    }

    /// The result, where there is exactly one. It allocates nothing, except the few small buffers that
    /// sharing large work between threads takes, and scratch memory that a thread keeps for later calls.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce(op::Sum, &[1.0f32, 2.0]).scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    #[inline]
    pub fn scalar(&self) -> Result<U, Error> {
        self.op.check_params()?;
        self.setup.scalar()
    }

    /// Writes the results to `output`, which has the result's shape and any strides. A small call
    /// allocates nothing once its thread has made one like it.
    ///
    /// ```
    /// use lanefold::{View, ViewMut, op, reduce};
    ///
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let mut sums = [0.0; 2];
    /// reduce(op::Sum, &x).axis(0).run_into(&mut ViewMut::new(&mut sums, &[2])?)?;
    /// assert_eq!(sums, [4.0, 6.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run_into(&self, output: &mut (impl Output<Elem = U> + ?Sized)) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.write(&mut output.lend_mut(), Overwrite::<U>::None)
    }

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
    pub fn accumulate_into(
        &self,
        output: &mut (impl Output<Elem = U> + ?Sized),
    ) -> Result<(), Error>
    where
        O: Accumulate + Reduction<U>,
        <O as Reduction<U>>::Output: Cast<U>,
        U: Element,
    {
        let output = &mut output.lend_mut();
        if const { <O as Reduction<T>>::FITS.is_some() } && self.setup.may_overflow::<O, T>() {
            // An overflow must leave the output as it is, so a first run only looks for one.
            self.setup.write(output, Some(|held, _| held))?;
        }
        self.setup.write(
            output,
            Some(|held, result| <O as Reduction<U>>::combine(held, result).cast_to()),
        )
    }

    /// Prints the plan to standard output: the merged shape, the loop shape, the instruction set and
    /// the split across threads. `to_string` gives the same text, whose wording may change.
    ///
    /// ```
    /// use lanefold::{View, op, reduce};
    ///
    /// let images = View::new(&[0u8; 4 * 32 * 32 * 3], &[4, 32, 32, 3])?;
    /// let means = reduce(op::Mean, &images).axes(&[0, 1, 2]);
    /// means.explain().run()?;
    /// assert!(means.to_string().contains("narrow columns"));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }
}

impl<O, T, U> fmt::Display for Reduce<'_, O, T, U>
where
    O: Reduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        self.setup.describe(self.op.check_params(), f)
    }
}

impl<O: Reduction<T>, T: Element, U: fmt::Debug> fmt::Debug for Reduce<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup
            .debug(f.debug_struct("Reduce").field("op", &self.op).field("axes", &self.setup.axes))
    }
}
