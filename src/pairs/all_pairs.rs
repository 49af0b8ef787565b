//! Reductions of every sub-array of one input with every sub-array of another.

use std::fmt;
use std::marker::PhantomData;

use super::grid::table::GridTableOf;
use super::setup::Pairing;
use crate::Error;
use crate::array::{Array, Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, element_name, example, steps};
use crate::input::arrays::Input;
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::op::traits::{Declared, PairReduction};
use crate::select::top::kept::Top;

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
    let inputs = [x.lend(), y.lend()];
    let setup = Setup::new::<O, X::Elem>(op, &inputs);
    let pairing = Pairing::new(GridTableOf::<Declared<O, X::Elem>, X::Elem>::TABLE, &inputs);
    ReduceAllPairs { op, inputs, setup, pairing, element: PhantomData, if_empty: None }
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
    inputs: [Lent<'a>; 2],
    setup: Setup<'a>,
    pairing: Pairing<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: PairReduction<T>, T: Element> ReduceAllPairs<'a, O, T, O::Output> {
    cast_step!(
        ReduceAllPairs { op, inputs, setup, pairing, element },
        "reduce_all_pairs(op::Dot, &[1.0f32, 2.0], &[1.0, 1.0])",
        " The nearest are chosen before they are cast."
    );
}

impl<'a, O, T, U> ReduceAllPairs<'a, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        PairReduction<T>, "reduce_all_pairs(op::Dot, &[1.0f32, 2.0], &[1.0, 1.0])";
        axis,
        /// Keeps the reduced axes of both inputs in the result, with length 1.
        ///
        /// ```
        /// # use lanefold::*;
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// assert_eq!(reduce_all_pairs(op::Dot, &x, &x).keep_dims().run()?.shape(), [2, 1, 2, 1]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        keep_dims,
        /// Every result where a reduced axis has length 0, in place of the op's own or of an error.
        ///
        /// ```
        /// # use lanefold::*;
        /// assert_eq!(reduce_all_pairs(op::Dot, &[0f32; 0], &[]).if_empty(-1.0).scalar()?, -1.0);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        if_empty,
        serial,
        isa,
        run,
        scalar,
        /// ```
        /// # use lanefold::*;
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// let mut table = [0.0; 4];
        /// reduce_all_pairs(op::Dot, &x, &x).run_into(&mut ViewMut::new(&mut table, &[2, 2])?)?;
        /// assert_eq!(table, [5.0, 11.0, 11.0, 25.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
        explain,
    }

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
        self.pairing.set_axes(axes, &self.inputs);
        self
    }

    /// Lets only some sub-arrays of `y` be the [`smallest`](Self::smallest) or the [`largest`](Self::largest). The others
    /// are never read, and there are fewer than `k` results if fewer are allowed.
    ///
    /// `flags` has a `bool` or a bit for each sub-array, in a line or in the shape of the kept axes of `y`, where axes of
    /// length 1 do not count. The call holds an index for each that is set. With this step, asking for the whole
    /// table is an error.
    ///
    /// ```
    /// use lanefold::{View, op, reduce_all_pairs};
    ///
    /// let corpus = View::new(&[9.0f32, 2.0, 5.0, 0.0], &[4, 1])?;
    /// let in_stock = [true, false, true, false];
    /// let (_, indices) = reduce_all_pairs(op::Manhattan, &[1.0], &corpus).among(&in_stock).smallest(3)?;
    /// assert_eq!(indices.as_slice(), [2, 0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn among(mut self, flags: impl MaskInput<'a>) -> Self {
        self.pairing.set_among(flags.lend_mask());
        self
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
        self.nearest(Top { count: k, largest: false })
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
        self.nearest(Top { count: k, largest: true })
    }

    fn nearest(&self, wanted: Top) -> Result<(Array<U>, Array<usize>), Error>
    where
        O::Output: PartialOrd + Default,
    {
        self.op.check_params()?;
        self.pairing.nearest::<O::Output, U>(&self.setup, &self.inputs, self.if_empty, wanted)
    }

    #[inline]
    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        self.op.check_params()?;
        self.pairing.run(&self.setup, &self.inputs, destination)
    }
}

impl<O: PairReduction<T>, T: Element, U> fmt::Display for ReduceAllPairs<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of all pairs of {} ", self.op, element_name::<T>())?;
        self.pairing.describe(
            &self.setup,
            &self.inputs,
            (self.op.check_params(), self.if_empty.is_some()),
            f,
        )
    }
}

impl<O: PairReduction<T>, T: Element, U: fmt::Debug> fmt::Debug for ReduceAllPairs<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ReduceAllPairs");
        self.setup.debug(
            &self.inputs,
            &self.if_empty,
            fields.field("op", &self.op).field("axes", &self.pairing.axes),
        )
    }
}
