//! Reductions of the slices of one axis.

use std::fmt;
use std::marker::PhantomData;

use super::ranges::Slices;
use super::setup::Slicing;
use super::table::slice_tables;
use super::take::{LentWeights, TakesWeights, Taking};
use crate::Error;
use crate::aggregate::{Aggregate, Family, Method, SetupOf, aggregating};
use crate::array::{Cast, Element, RealElement};
use crate::engine::output::destination::Destination;
use crate::engine::output::slots::ResultType;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, example, steps};
use crate::input::arrays::Input;
use crate::input::converted::cast_kernel;
use crate::input::integers::{Integer, Integers};
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::op::members::Members;
use crate::op::params::Op;
use crate::op::traits::Reduction;
use crate::select::quantile::segments::Cut;

/// Starts a reduction of each of some ranges of one axis, by any op that [`reduce`](crate::reduce()) takes.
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
    O: Aggregate<X::Elem>,
{
    ReduceSlices::new(op, input.lend(), Slicing::new(&[], axis, slices))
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
pub struct ReduceSlices<'a, O: Aggregate<T>, T: Element, U> {
    op: O,
    inputs: [Lent<'a>; 1],
    setup: SetupOf<'a, O, T>,
    family: Slicing<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: Aggregate<T>, T: Element> ReduceSlices<'a, O, T, O::Output> {
    cast_step!(
        ReduceSlices { op, inputs, setup, family, element },
        "reduce_slices(op::Sum, &[1.0f32, 2.0], 0, Slices::offsets(&[0, 2]))"
    );
}

impl<'a, O, T, U> ReduceSlices<'a, O, T, U>
where
    O: Aggregate<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        Aggregate<T>, "reduce_slices(op::Sum, &[1.0f32, 2.0], 0, Slices::offsets(&[0, 2]))";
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
        if_empty,
        serial,
        isa,
        run,
        scalar,
        /// ```
        /// # use lanefold::*;
        /// let both = Slices::offsets(&[0, 2]);
        /// let mut sums = [0.0];
        /// reduce_slices(op::Sum, &[1.0f32, 2.0], 0, both).run_into(&mut sums)?;
        /// assert_eq!(sums, [3.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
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
        accumulate_into,
        explain,
    }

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
    pub fn mask(self, mask: impl MaskInput<'a>) -> Self {
        self.masked(mask)
    }

    /// Makes the slices those of `ids`, each of which picks a position on the axis. Nothing is copied.
    ///
    /// An id outside the axis is an error. The index that an arg op gives is a position in `ids`. A mask still goes with
    /// the input.
    ///
    /// ```
    /// use lanefold::{Slices, View, op, reduce_slices};
    ///
    /// // Two bags of embeddings: rows 2 and 0, and row 2 alone.
    /// let table = View::new(&[1.0f32, 10.0, 2.0, 20.0, 4.0, 40.0], &[3, 2])?;
    /// let bags = reduce_slices(op::Sum, &table, 0, Slices::offsets(&[0, 2, 3])).take(&[2, 0, 2]).run()?;
    /// assert_eq!(bags.as_slice(), [5.0, 50.0, 4.0, 40.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn take<I: Integer>(mut self, ids: &'a [I]) -> Self {
        self.family.taking.get_or_insert_with(Taking::new).ids =
            Some((Integers::new(ids), O::Method::taken_tables()));
        self
    }

    /// For a [`Sum`](crate::op::Sum) of real floats, multiplies what each id picks by its element of `weights`. Without
    /// [`take`](Self::take), there is one for each position on the axis.
    ///
    /// The weights may have any real type, and are cast to that of the sum. [`SkipNan`](crate::op::SkipNan) leaves out
    /// the products that are NaN.
    ///
    /// ```
    /// use lanefold::{Slices, op, reduce_slices};
    ///
    /// // A sparse matrix, in CSR form, times a vector.
    /// let (rows, columns, values) = (Slices::offsets(&[0, 2, 3]), [0, 2, 1], [0.5f32, 2.0, -1.0]);
    /// let product = reduce_slices(op::Sum, &[2.0f32, 3.0, 4.0], 0, rows).take(&columns).weights(&values);
    /// assert_eq!(product.run()?.as_slice(), [9.0, -3.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn weights<X>(mut self, weights: &'a X) -> Self
    where
        X: Input<Elem: RealElement> + ?Sized,
        O: TakesWeights<T>,
    {
        let cast = const { cast_kernel::<X::Elem, O::Lane>() };
        self.family.taking.get_or_insert_with(Taking::new).weights =
            Some(LentWeights { weights: weights.lend(), cast, weighing: O::WEIGHING });
        self
    }
}

aggregating!(ReduceSlices, Slicing<'a>, |it, fields| fields
    .field("axis", &it.family.axis)
    .field("slices", &it.family.slices));

impl Family for Slicing<'_> {
    #[inline(always)]
    fn set_tables<M: Members<T>, T: Element>(&mut self) {
        self.tables = slice_tables::<M, T>();
    }

    #[inline(always)]
    fn fold<O: Reduction<T>, T: Element>(
        &self,
        op: O,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        if const { O::Members::COUNT == 1 } {
            return self.run(setup, input, destination);
        }
        self.run_tuple(
            setup,
            &setup.members(op),
            input,
            &mut (destination, ResultType::of::<O::Output>()),
        )
    }

    fn describe_fold(
        &self,
        op: impl Op,
        (setup, input): (&Setup<'_>, &[Lent<'_>; 1]),
        _: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        self.describe(setup, input, op.check_params(), f)
    }

    fn cut(&self) -> Cut<'_> {
        let ids = self.taking.and_then(|it| it.ids).map(|it| it.0);
        Cut::Slices { axis: self.axis, slices: self.slices, ids }
    }
}
