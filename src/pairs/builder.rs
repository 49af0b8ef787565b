//! Reductions of two inputs along axes.

use std::marker::PhantomData;

use crate::Error;
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, example, formats, steps};
use crate::input::arrays::Input;
use crate::input::source::Lent;
use crate::op::traits::PairReduction;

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
    let inputs = [x.lend(), y.lend()];
    ReducePair {
        op,
        setup: Setup::new::<O, X::Elem>(op, &inputs),
        inputs,
        element: PhantomData,
        if_empty: None,
    }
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
    inputs: [Lent<'a>; 2],
    setup: Setup<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: PairReduction<T>, T: Element> ReducePair<'a, O, T, O::Output> {
    cast_step!(
        ReducePair { op, inputs, setup, element },
        "reduce_pair(op::Dot, &[1.0f32, 2.0], &[1.0, 1.0])"
    );
}

impl<'a, O, T, U> ReducePair<'a, O, T, U>
where
    O: PairReduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        PairReduction<T>, "reduce_pair(op::Dot, &[1.0f32, 2.0], &[1.0, 1.0])";
        /// As [`Reduce::axes`](crate::Reduce::axes), of the shape that the inputs broadcast to.
        ///
        /// ```
        /// # use lanefold::*;
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// assert_eq!(reduce_pair(op::Dot, &x, &[1.0, 0.0]).axes(&[0, 1]).scalar()?, 4.0);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        axes,
        axis,
        /// As [`Reduce::keep_dims`](crate::Reduce::keep_dims).
        ///
        /// ```
        /// # use lanefold::*;
        /// let x = View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?;
        /// assert_eq!(reduce_pair(op::Dot, &x, &x).axis(1).keep_dims().run()?.shape(), [2, 1]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        keep_dims,
        /// As [`Reduce::mask`](crate::Reduce::mask). It leaves out the same positions of both inputs.
        ///
        /// ```
        /// use lanefold::{op, reduce_pair};
        ///
        /// let distance = reduce_pair(op::Manhattan, &[1.0, f64::NAN], &[4.0, 0.0]).mask(&[true, false]);
        /// assert_eq!(distance.scalar()?, 3.0);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        mask,
        /// As [`Reduce::if_empty`](crate::Reduce::if_empty).
        ///
        /// ```
        /// # use lanefold::*;
        /// assert_eq!(reduce_pair(op::Dot, &[0f32; 0], &[]).if_empty(-1.0).scalar()?, -1.0);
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
        /// let mut scores = [0.0; 2];
        /// reduce_pair(op::Dot, &x, &[1.0, 1.0]).axis(1).run_into(&mut scores)?;
        /// assert_eq!(scores, [3.0, 7.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
        explain,
    }

    #[inline(always)]
    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.run(&self.inputs, destination)
    }
}

formats!(ReducePair: PairReduction<T>);
