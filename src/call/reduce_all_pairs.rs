//! Reductions of every sub-array of one input with every sub-array of another.

use std::fmt;

use super::all_pairs_setup::{AllPairsSetup, list};
use super::pair_setup::PairSetup;
use super::{element_name, print};
use crate::kernel::GridTable;
use crate::{Array, Cast, Element, Error, Input, Isa, Output, PairReduction};

/// Starts a reduction of each sub-array of `x` with each of `y`, by one of the pair ops in
/// [`op`](crate::op). The sub-arrays lie along the last axis, unless [`axes`](ReduceAllPairs::axes)
/// says otherwise.
///
/// The result has the kept axes of `x`, and then those of `y`. Distances come from the differences
/// themselves, so they do not cancel for close points. The kept axes of both and the reduced axes must
/// together have at most 32 axes longer than 1, and `i64::MAX` elements on any target.
///
/// ```
/// use lanefold::{View, op, reduce_all_pairs};
///
/// let queries = View::new(&[0.0f32, 0.0, 6.0, 8.0], &[2, 2])?;
/// let corpus = View::new(&[3.0f32, 4.0, 6.0, 8.0, 0.0, 8.0], &[3, 2])?;
/// let table = reduce_all_pairs(op::Euclidean, &queries, &corpus).run()?;
/// assert_eq!(table.shape(), [2, 3]);
/// assert_eq!(table.as_slice(), [5.0, 10.0, 8.0, 5.0, 0.0, 6.0]);
///
/// let (distances, indices) = reduce_all_pairs(op::Euclidean, &queries, &corpus).smallest(1)?;
/// assert_eq!(distances.as_slice(), [5.0, 0.0]);
/// assert_eq!(indices.as_slice(), [0, 1]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn reduce_all_pairs<'a, O, X, Y>(
    op: O,
    x: &'a X,
    y: &'a Y,
) -> ReduceAllPairs<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    Y: Input<Elem = X::Elem> + ?Sized,
    O: PairReduction<X::Elem>,
{
    let (pair, grid) =
        (PairSetup::new(op, x.lend(), y.lend()), GridTable::<O::Inner, X::Elem>::RECIPE);
    ReduceAllPairs { op, setup: AllPairsSetup { axes: list(&[-1], pair.dims()), pair, grid } }
}

/// A reduction by op `O` of all pairs, of elements `T` to results `U`, being set up.
/// [`reduce_all_pairs`] makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs the reduction, before
/// anything is written. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: ReduceAllPairs<_, f32, f32> = reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]);
/// assert_eq!(call.scalar()?, 6.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a reduction does nothing until it is run"]
pub struct ReduceAllPairs<'a, O: PairReduction<T>, T: Element, U> {
    op: O,
    setup: AllPairsSetup<'a, O::Output, U>,
}

impl<'a, O: PairReduction<T>, T: Element> ReduceAllPairs<'a, O, T, O::Output> {
    /// As [`Reduce::cast`](crate::Reduce::cast). The nearest are chosen before they are cast.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).cast::<i8>().scalar()?, 6);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn cast<U>(self) -> ReduceAllPairs<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        let AllPairsSetup { pair, grid, axes } = self.setup;
        ReduceAllPairs { op: self.op, setup: AllPairsSetup { pair: pair.cast(), grid, axes } }
    }
}

impl<O, T, U> ReduceAllPairs<'_, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    /// The axes to reduce, in any order. Each names an axis of `x` and one of `y`, which must have the
    /// same length. A negative one counts from the end of each, so their ranks may differ. An empty list
    /// pairs every element with every element.
    ///
    /// ```
    /// use lanefold::{View, op, reduce_all_pairs};
    ///
    /// let images = View::new(&[0u8; 5 * 8 * 8], &[5, 8, 8])?;
    /// let template = View::new(&[1u8; 8 * 8], &[8, 8])?;
    /// let distances = reduce_all_pairs(op::Manhattan, &images, &template).axes(&[-2, -1]).run()?;
    /// assert_eq!(distances.as_slice(), [64.0; 5]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn axes(mut self, axes: &[isize]) -> Self {
        self.setup.axes = list(axes, self.setup.pair.dims());
        self
    }

    /// The one axis to reduce.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let of_columns = reduce_all_pairs(op::Dot, &x, &x).axis(0).run()?;
    /// assert_eq!(of_columns.as_slice(), [10.0, 14.0, 14.0, 20.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// Keeps the reduced axes of both inputs in the result, with length 1.
    ///
    /// ```
    /// # use lanefold::*;
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// assert_eq!(reduce_all_pairs(op::Dot, &x, &x).keep_dims().run()?.shape(), [2, 1, 2, 1]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn keep_dims(mut self) -> Self {
        self.setup.pair.x.options.keep_dims = true;
        self
    }

    /// Every result where a reduced axis has length 0, in place of the op's own or of an error.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_all_pairs(op::Dot, &[0f32; 0], &[]).if_empty(-1.0).scalar()?, -1.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn if_empty(mut self, value: U) -> Self {
        self.setup.pair.x.if_empty = Some(value);
        self
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).serial().scalar()?, 6.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn serial(mut self) -> Self {
        self.setup.pair.x.options.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// # use lanefold::*;
    /// let call = reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).isa(Isa::Baseline);
    /// assert!(call.to_string().contains("baseline"));
    /// ```
    pub fn isa(mut self, isa: Isa) -> Self {
        self.setup.pair.x.options.lower_isa(isa);
        self
    }

    /// The table, as a new row-major array. One that is too large to allocate is an error.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).run()?.as_slice(), [6.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run(&self) -> Result<Array<U>, Error> {
        self.op.check_params()?;
        self.setup.run()
    }

    /// As [`Reduce::scalar`](crate::Reduce::scalar): the result of the only pair.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).scalar()?, 6.0);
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
    /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
    /// let mut table = [0.0; 4];
    /// reduce_all_pairs(op::Dot, &x, &x).run_into(&mut ViewMut::new(&mut table, &[2, 2])?)?;
    /// assert_eq!(table, [5.0, 11.0, 11.0, 25.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run_into(&self, output: &mut (impl Output<Elem = U> + ?Sized)) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.write(&mut output.lend_mut())
    }

    /// For each sub-array of `x`, its `k` smallest results in rising order, and which sub-arrays of `y`
    /// gave them. The table is never stored.
    ///
    /// Both arrays have the kept axes of `x`, and then one of length `k`, or less if `y` has fewer
    /// sub-arrays. Those are numbered in row-major order. Ties go to the lower number, and NaN comes last.
    ///
    /// ```
    /// use lanefold::{View, op, reduce_all_pairs};
    ///
    /// let corpus = View::new(&[9.0f32, 2.0, f32::NAN, 0.0], &[4, 1])?;
    /// let (distances, indices) = reduce_all_pairs(op::Manhattan, &[1.0], &corpus).smallest(3)?;
    /// assert_eq!(distances.as_slice(), [1.0, 1.0, 8.0]);
    /// assert_eq!(indices.as_slice(), [1, 3, 0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn smallest(&self, k: usize) -> Result<(Array<U>, Array<usize>), Error>
    where
        O::Output: PartialOrd + Default,
    {
        self.op.check_params()?;
        self.setup.nearest(k, false)
    }

    /// As [`smallest`](Self::smallest), for the largest results in falling order. NaN still comes last.
    ///
    /// ```
    /// use lanefold::{View, op, reduce_all_pairs};
    ///
    /// let corpus = View::new(&[0.0f32, 1.0, 5.0, 0.0, 1.0, 1.0], &[3, 2])?;
    /// let (_, indices) = reduce_all_pairs(op::CosineSimilarity, &[1.0, 0.0], &corpus).largest(2)?;
    /// assert_eq!(indices.as_slice(), [1, 2]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn largest(&self, k: usize) -> Result<(Array<U>, Array<usize>), Error>
    where
        O::Output: PartialOrd + Default,
    {
        self.op.check_params()?;
        self.setup.nearest(k, true)
    }

    /// As [`Reduce::explain`](crate::Reduce::explain).
    ///
    /// ```
    /// # use lanefold::*;
    /// reduce_all_pairs(op::Dot, &[2.0f32], &[3.0]).explain().run()?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }
}

impl<O, T, U> fmt::Display for ReduceAllPairs<'_, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of all pairs of {} ", self.op, element_name::<T>())?;
        self.setup.describe(self.op.check_params(), f)
    }
}

impl<O: PairReduction<T>, T: Element, U: fmt::Debug> fmt::Debug for ReduceAllPairs<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (PairSetup { x, y }, mut fields) = (&self.setup.pair, f.debug_struct("ReduceAllPairs"));
        x.debug(fields.field("op", &self.op).field("axes", &self.setup.axes).field("y", &y.dims))
    }
}
