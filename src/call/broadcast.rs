//! Arithmetic between two operands, element by element.

use std::fmt;
use std::marker::PhantomData;

use super::broadcast_setup::BroadcastSetup;
use super::{element_name, print};
use crate::{Array, Cast, Element, Elementwise, Error, Isa, Operands, Output};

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
pub fn broadcast<'a, O, X, Y, T>(op: O, x: X, y: Y) -> Broadcast<'a, O, T, O::Output>
where
    (X, Y): Operands<'a, Elem = T>,
    O: Elementwise<T>,
    T: Element,
{
    Broadcast { op, setup: BroadcastSetup::new(op, (x, y)), cast: PhantomData }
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
    setup: BroadcastSetup<'a, O::Output>,
    cast: PhantomData<U>,
}

impl<'a, O: Elementwise<T>, T: Element> Broadcast<'a, O, T, O::Output> {
    /// As [`Reduce::cast`](crate::Reduce::cast).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(broadcast(op::Sub, &[5.0f32], 2.0).cast::<i8>().scalar()?, 3);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn cast<U>(self) -> Broadcast<'a, O, T, U>
    where
        O::Output: Cast<U>,
    {
        Broadcast { op: self.op, setup: self.setup, cast: PhantomData }
    }
}

impl<O, T, U> Broadcast<'_, O, T, U>
where
    O: Elementwise<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(broadcast(op::Sub, &[5.0f32], 2.0).serial().scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn serial(mut self) -> Self {
        self.setup.options.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// # use lanefold::*;
    /// let call = broadcast(op::Sub, &[5.0f32], 2.0).isa(Isa::Baseline);
    /// assert!(call.to_string().contains("baseline"));
    /// ```
    pub fn isa(mut self, isa: Isa) -> Self {
        self.setup.options.lower_isa(isa);
        self
    }

    /// The results, as a new row-major array.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(broadcast(op::Sub, &[5.0f32], 2.0).run()?.as_slice(), [3.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run(&self) -> Result<Array<U>, Error> {
        self.op.check()?;
        self.setup.run()
    }

    /// As [`Reduce::scalar`](crate::Reduce::scalar).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(broadcast(op::Sub, &[5.0f32], 2.0).scalar()?, 3.0);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn scalar(&self) -> Result<U, Error> {
        self.op.check()?;
        self.setup.scalar()
    }

    /// As [`Reduce::run_into`](crate::Reduce::run_into). To write over `x`, use
    /// [`broadcast_in_place`](crate::broadcast_in_place).
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut results = [0.0; 2];
    /// broadcast(op::Sub, &[5.0f32, 7.0], 2.0).run_into(&mut results)?;
    /// assert_eq!(results, [3.0, 5.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run_into(&self, output: &mut (impl Output<Elem = U> + ?Sized)) -> Result<(), Error> {
        self.op.check()?;
        self.setup.write(&mut output.lend_mut())
    }

    /// As [`Reduce::explain`](crate::Reduce::explain), for a row-major output.
    ///
    /// ```
    /// # use lanefold::*;
    /// broadcast(op::Sub, &[5.0f32], 2.0).explain().run()?;
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }
}

impl<O: Elementwise<T>, T: Element, U> fmt::Display for Broadcast<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        self.setup.describe(self.op.check(), None, f)
    }
}

impl<O: Elementwise<T>, T: Element, U> fmt::Debug for Broadcast<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup.debug(f.debug_struct("Broadcast").field("op", &self.op))
    }
}
