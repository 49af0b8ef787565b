//! Arithmetic between two operands, element by element.

use std::fmt;
use std::marker::PhantomData;

use super::operands::Operands;
use super::setup::{BroadcastSetup, check_op};
use crate::Error;
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::steps::{cast_step, element_name, example, steps};
use crate::op::traits::Elementwise;

/// Starts to combine `x` and `y` element by element, by one of the broadcast ops in [`op`](crate::op).
///
/// Their shapes broadcast by NumPy's rule: they are aligned at the last axis, and an axis of length 1,
/// or a missing one, is repeated. Either may be a plain number; see [`Operands`].
///
/// ```
/// use lanefold::{View, broadcast, op};
///
/// let image = View::new(&[10u8, 20, 30, 12, 22, 32], &[1, 2, 3])?;
/// let centred = broadcast(op::Sub, &image, &[11.0f32, 21.0, 31.0]).run()?;
/// assert_eq!(centred.shape(), [1, 2, 3]);
/// assert_eq!(centred.as_slice(), [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]);
/// assert_eq!(broadcast(op::Mul, &centred, 0.5).run()?.as_slice()[0], -0.5);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// Two element types are promoted as in NumPy, as they are read: to the narrowest type that holds every
/// value of both. Where none does, as for `i64` with `u64` or with a float, that is `f64`. Unlike in NumPy,
/// a 64-bit integer then still counts in full: comparisons are exact, and sums and differences do not cancel.
#[inline]
pub fn broadcast<'a, O, X, Y, T>(op: O, x: X, y: Y) -> Broadcast<'a, O, T, O::Output>
where
    (X, Y): Operands<'a, Elem = T>,
    O: Elementwise<T>,
    T: Element,
{
    Broadcast { op, setup: BroadcastSetup::new(op, (x, y)), element: PhantomData, if_empty: None }
}

/// A broadcast of op `O` over elements `T` to results `U`, being set up. [`broadcast`] makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs it, before anything is
/// written. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: Broadcast<_, f32, f32> = broadcast(op::Sub, &[5.0f32], 2.0);
/// assert_eq!(call.scalar()?, 3.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a broadcast does nothing until it is run"]
pub struct Broadcast<'a, O: Elementwise<T>, T: Element, U> {
    op: O,
    setup: BroadcastSetup<'a>,
    element: PhantomData<fn(T)>,
    /// A broadcast reduces nothing, so this stays `None`.
    if_empty: Option<U>,
}

impl<'a, O: Elementwise<T>, T: Element> Broadcast<'a, O, T, O::Output> {
    cast_step!(Broadcast { op, setup, element }, "broadcast(op::Sub, &[5.0f32], 2.0)");
}

impl<O, T, U> Broadcast<'_, O, T, U>
where
    O: Elementwise<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        Elementwise<T>, "broadcast(op::Sub, &[5.0f32], 2.0)";
        serial,
        isa,
        run,
        scalar,
        /// To write over `x`, use [`broadcast_in_place`](crate::broadcast_in_place).
        ///
        /// ```
        /// # use lanefold::*;
        /// let mut results = [0.0; 2];
        /// broadcast(op::Sub, &[5.0f32, 7.0], 2.0).run_into(&mut results)?;
        /// assert_eq!(results, [3.0, 5.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
        explain,
    }

    #[inline(always)]
    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        check_op::<O, T>(&self.op)?;
        self.setup.run(None, destination)
    }
}

impl<O: Elementwise<T>, T: Element, U> fmt::Display for Broadcast<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        self.setup.describe(check_op::<O, T>(&self.op), None, f)
    }
}

impl<O: Elementwise<T>, T: Element, U> fmt::Debug for Broadcast<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Broadcast");
        self.setup.debug(fields.field("op", &self.op))
    }
}
