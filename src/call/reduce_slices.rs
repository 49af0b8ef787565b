//! Reductions of the slices of one axis.

use std::fmt;

use super::setup::{Options, Setup};
use super::sliced_setup::SlicedSetup;
use super::{element_name, print};
use crate::array::CastTo;
use crate::exec::Overwrite;
use crate::kernel::RaggedTable;
use crate::op::skipping::Masked;
use crate::{
    Accumulate, Array, Cast, Element, Error, Input, Isa, MaskInput, Output, Reduction, Slices,
};

/// Starts a reduction of each of some ranges of one axis, by any op that [`reduce`](crate::reduce) takes.
///
/// The result has the input's shape, with the length of `axis` replaced by the number of ranges. A
/// negative axis counts from the end. The index that an arg op gives counts along the whole axis.
///
/// ```
/// use lanefold::{Slices, View, op, reduce_slices};
///
/// // Two sentences, of two tokens and of one.
/// let tokens = View::new(&[1.0f32, 10.0, 3.0, 30.0, 5.0, 50.0], &[3, 2])?;
/// let pooled = reduce_slices(op::Mean, &tokens, 0, Slices::offsets(&[0, 2, 3])).run()?;
/// assert_eq!(pooled.shape(), [2, 2]);
/// assert_eq!(pooled.as_slice(), [2.0, 20.0, 5.0, 50.0]);
///
/// let peaks = reduce_slices(op::ArgMax, &[4u8, 9, 2, 7], -1, Slices::offsets(&[0, 2, 4])).run()?;
/// assert_eq!(peaks.as_slice(), [1, 3]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// An empty range is no error. Its result is that where a [`mask`](ReduceSlices::mask) leaves nothing:
/// 0 for a sum, NaN for a mean, ±∞ or the integer's limit for a minimum or a maximum, and
/// [`NO_INDEX`](crate::NO_INDEX) for an index. On an axis of length 0, every range is empty.
///
/// A range of a contiguous axis gives the same bits as those elements alone.
pub fn reduce_slices<'a, O, X>(
    op: O,
    input: &'a X,
    axis: isize,
    slices: Slices<'a>,
) -> ReduceSlices<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Reduction<X::Elem>,
{
    let whole = Setup::new(op, input.lend(), Options::new(), None);
    let ragged = RaggedTable::<O, X::Elem>::RECIPE;
    ReduceSlices { op, setup: SlicedSetup { whole, ragged, axis, slices } }
}

/// A reduction of slices by op `O`, of elements `T` to results `U`, being set up. [`reduce_slices`]
/// makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs the reduction, before
/// anything is written. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let both = Slices::offsets(&[0, 2]);
/// let call: ReduceSlices<_, f32, f32> = reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both);
/// assert_eq!(call.scalar()?, 3.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a reduction does nothing until it is run"]
pub struct ReduceSlices<'a, O: Reduction<T>, T: Element, U> {
    op: O,
    setup: SlicedSetup<'a, O::Output, U>,
}

impl<'a, O: Reduction<T>, T: Element> ReduceSlices<'a, O, T, O::Output> {
    /// As [`Reduce::cast`](crate::Reduce::cast).
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// assert_eq!(reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).cast::<i8>().scalar()?, 3);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn cast<U>(self) -> ReduceSlices<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        let SlicedSetup { whole, ragged, axis, slices } = self.setup;
        ReduceSlices {
            op: self.op,
            setup: SlicedSetup { whole: whole.cast(), ragged, axis, slices },
        }
    }
}

impl<'a, O, T, U> ReduceSlices<'a, O, T, U>
where
    O: Reduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    /// As [`Reduce::mask`](crate::Reduce::mask). The mask goes with the input, and not with the ranges.
    ///
    /// ```
    /// use lanefold::{Bitmap, Slices, op, reduce_slices};
    ///
    /// // The lists [1, null, 3] and [4], as Arrow stores them.
    /// let sums = reduce_slices(op::Sum, &[1i32, 99, 3, 4], 0, Slices::offsets(&[0, 3, 4]));
    /// assert_eq!(sums.mask(Bitmap::new(&[0b1101], 0)).run()?.as_slice(), [4, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.setup.whole.set_mask::<O, T>(mask.lend_mask());
        self.setup.ragged = RaggedTable::<Masked<O>, T>::RECIPE;
        self
    }

    /// The result of an empty range, and wherever a mask or `SkipNan` leaves nothing.
    ///
    /// ```
    /// use lanefold::{Slices, op, reduce_slices};
    ///
    /// let peaks = reduce_slices(op::Max, &[3.0f32, 5.0], 0, Slices::offsets(&[0, 2, 2]));
    /// assert_eq!(peaks.run()?.as_slice(), [5.0, f32::NEG_INFINITY]);
    /// assert_eq!(peaks.if_empty(0.0).run()?.as_slice(), [5.0, 0.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn if_empty(mut self, value: U) -> Self {
        self.setup.whole.if_empty = Some(value);
        self
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// assert_eq!(reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).serial().scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn serial(mut self) -> Self {
        self.setup.whole.options.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// let call = reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).isa(Isa::Baseline);
    /// assert!(call.to_string().contains("baseline"));
    /// ```
    pub fn isa(mut self, isa: Isa) -> Self {
        self.setup.whole.options.lower_isa(isa);
        self
    }

    /// The results, as a new row-major array.
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// assert_eq!(reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).run()?.as_slice(), [3.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run(&self) -> Result<Array<U>, Error> {
        self.op.check_params()?;
        self.setup.run()
    }

    /// As [`Reduce::scalar`](crate::Reduce::scalar): the result of one range of one line.
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// assert_eq!(reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn scalar(&self) -> Result<U, Error> {
        self.op.check_params()?;
        self.setup.scalar()
    }

    /// As [`Reduce::run_into`](crate::Reduce::run_into).
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// let mut sums = [0.0];
    /// reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).run_into(&mut sums)?;
    /// assert_eq!(sums, [3.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run_into(&self, output: &mut (impl Output<Elem = U> + ?Sized)) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.write(&mut output.lend_mut(), Overwrite::<U>::None)
    }

    /// As [`Reduce::accumulate_into`](crate::Reduce::accumulate_into). The result of an empty range is
    /// combined like any other.
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// let mut sums = [10.0];
    /// reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).accumulate_into(&mut sums)?;
    /// assert_eq!(sums, [13.0]);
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
        if const { <O as Reduction<T>>::FITS.is_some() } && self.setup.whole.may_overflow::<O, T>()
        {
            // An overflow must leave the output as it is, so a first run only looks for one.
            self.setup.write(output, Some(|held, _| held))?;
        }
        self.setup.write(
            output,
            Some(|held, result| <O as Reduction<U>>::combine(held, result).cast_to()),
        )
    }

    /// As [`Reduce::explain`](crate::Reduce::explain).
    ///
    /// ```
    /// # use lanefold::*;
    /// let both = Slices::offsets(&[0, 2]);
    /// reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).explain().run()?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }
}

impl<O, T, U> fmt::Display for ReduceSlices<'_, O, T, U>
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

impl<O: Reduction<T>, T: Element, U: fmt::Debug> fmt::Debug for ReduceSlices<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let SlicedSetup { whole, axis, slices, .. } = &self.setup;
        let mut fields = f.debug_struct("ReduceSlices");
        whole.debug(fields.field("op", &self.op).field("axis", axis).field("slices", slices))
    }
}
