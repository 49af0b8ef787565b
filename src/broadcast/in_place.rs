//! Arithmetic between two operands that writes over the first.

use std::fmt;

use super::operands::Operands;
use super::setup::{BroadcastSetup, check_op};
use super::table::{InPlaceTable, InPlaceTableOf};
use crate::Error;
use crate::array::{Cast, Element, ViewMut};
use crate::engine::output::destination::write_in_place;
use crate::engine::steps::{element_name, example, print, steps};
use crate::input::arrays::Input;
use crate::input::output::Output;
use crate::op::traits::Elementwise;

/// As [`broadcast`](crate::broadcast()), but each result replaces its element of `x`. So `y` must broadcast
/// to the shape of `x`, and the results must have its type.
///
/// ```
/// use lanefold::{ViewMut, broadcast_in_place, op};
///
/// let mut data = [1.0f32, 2.0, 3.0, 4.0];
/// let mut x = ViewMut::new(&mut data, &[2, 2])?;
/// broadcast_in_place(op::Sub, &mut x, &[2u8, 3]).run()?;
/// broadcast_in_place(op::Mul, &mut x, 10.0).run()?;
/// assert_eq!(data, [-10.0, -10.0, 10.0, 10.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn broadcast_in_place<'a, O, T, Y, C>(
    op: O,
    x: &'a mut (impl Output<Elem = T> + ?Sized),
    y: Y,
) -> BroadcastInPlace<'a, O, C>
where
    (&'a [T], Y): Operands<'a, Elem = C>,
    O: Elementwise<C, Output = T>,
    T: Element + Cast<T>,
    C: Element,
{
    type Both<'a, T, Y> = (&'a [T], Y);
    let overwrite = InPlaceTableOf::<O::Declared, C, T, <Both<'a, T, Y> as Operands<'a>>::Y>::TABLE;
    let setup = BroadcastSetup::new::<O, Both<'a, T, Y>>(op, (&[], y));
    BroadcastInPlace { op, setup, overwrite, x: x.lend_mut() }
}

/// A broadcast of op `O` over elements `T` that writes over its first operand, being set up.
/// [`broadcast_in_place`] makes one. As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let mut x = [5.0f32, 7.0];
/// let call: BroadcastInPlace<_, f32> = broadcast_in_place(op::Sub, &mut x, 2.0);
/// call.run()?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a broadcast does nothing until it is run"]
pub struct BroadcastInPlace<'a, O: Elementwise<T>, T: Element> {
    op: O,
    setup: BroadcastSetup<'a>,
    overwrite: &'static InPlaceTable,
    x: ViewMut<'a, O::Output>,
}

impl<O: Elementwise<T>, T: Element> BroadcastInPlace<'_, O, T> {
    steps! {
        Elementwise<T>, "broadcast_in_place(op::Sub, &mut [5.0f32, 7.0], 2.0)";
        serial,
        isa,
    }

    /// Writes the results. If it fails, it has changed nothing. A small call allocates nothing
    /// once its thread has made one like it.
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut x = [5.0f32, 7.0];
    /// broadcast_in_place(op::Sub, &mut x, 2.0).run()?;
    /// assert_eq!(x, [3.0, 5.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn run(mut self) -> Result<(), Error> {
        check_op::<O, T>(&self.op)?;
        write_in_place(&mut self.x, |x, destination| {
            self.setup.run(Some((x, self.overwrite)), destination)
        })
    }

    /// As [`Reduce::explain`](crate::Reduce::explain).
    ///
    /// ```
    /// # use lanefold::*;
    /// let mut x = [5.0f32, 7.0];
    /// broadcast_in_place(op::Sub, &mut x, 2.0).explain().run()?;
    /// assert_eq!(x, [3.0, 5.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn explain(self) -> Self {
        print(&self);
        self
    }
}

impl<O: Elementwise<T>, T: Element> fmt::Display for BroadcastInPlace<'_, O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} in place of {} ", self.op, element_name::<T>())?;
        self.setup.describe(check_op::<O, T>(&self.op), Some(self.x.lend()), f)
    }
}

impl<O: Elementwise<T>, T: Element> fmt::Debug for BroadcastInPlace<'_, O, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.setup
            .debug(f.debug_struct("BroadcastInPlace").field("op", &self.op).field("x", &self.x))
    }
}
