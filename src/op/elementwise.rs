//! What a declaration of a broadcast op expands to.

use super::traits::{Op, Params};
use crate::simd::{Lane, Mask, Simd, Vector};
use crate::{Cast, Element, Error};

/// An op that [`broadcast`](crate::broadcast) applies to two elements of type `T`. The ops are in
/// [`op`](crate::op), and [`reductions!`](crate::reductions) declares more. The trait's other items are
/// private, and it is not to be implemented by hand.
///
/// ```
/// use lanefold::{Elementwise, broadcast, op};
///
/// let ratio: <op::Div as Elementwise<i32>>::Output = broadcast(op::Div, &[7i32], 2).scalar()?;
/// assert_eq!(ratio, 3.5f64);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a broadcast op for elements of type `{T}`",
    note = "an op such as Max goes to `reduce`, and its broadcast form is Maximum; a pair op goes to `reduce_pair`",
    note = "the module `lanefold::op` lists the broadcast ops and the types that each takes"
)]
pub trait Elementwise<T: Element>: Op {
    /// The type of one result.
    type Output: Element + Cast<Self::Output>;

    /// What both operands are loaded as.
    #[doc(hidden)]
    type Lane: Lane;

    /// Refuses parameters that do not suit the op, or this type.
    #[doc(hidden)]
    #[inline]
    fn check(&self) -> Result<(), Error> {
        self.check_params()
    }

    /// The parts of the results, from those of the first operand and then of the second.
    #[doc(hidden)]
    fn apply<S: Simd>(
        parts: &[Vector<S, Self::Lane>],
        params: &Params,
    ) -> [Vector<S, Self::Lane>; 2];
}

/// What a declaration's `apply` may return.
#[diagnostic::on_unimplemented(message = "`apply` returns `V`, `Mask` or `(V, V)`, not `{Self}`")]
pub trait Outcome<S: Simd, L: Lane>: Sized {
    /// A real and an imaginary part.
    fn parts(self) -> [Vector<S, L>; 2];

    /// For results of `bool`: the lowest bit of each lane tells whether the value is not 0.
    #[inline(always)]
    fn flags(self) -> [Vector<S, L>; 2] {
        let [re, im] = self.parts();
        (!(re.equals(Vector::zero()) & im.equals(Vector::zero()))).flags()
    }
}

impl<S: Simd, L: Lane> Outcome<S, L> for Vector<S, L> {
    #[inline(always)]
    fn parts(self) -> [Self; 2] {
        [self, Self::zero()]
    }
}

impl<S: Simd, L: Lane> Outcome<S, L> for (Vector<S, L>, Vector<S, L>) {
    #[inline(always)]
    fn parts(self) -> [Vector<S, L>; 2] {
        [self.0, self.1]
    }
}

impl<S: Simd, L: Lane> Outcome<S, L> for Mask<S, L> {
    #[inline(always)]
    fn parts(self) -> [Vector<S, L>; 2] {
        Vector::zero().replace(self, Vector::one()).parts()
    }

    #[inline(always)]
    fn flags(self) -> [Vector<S, L>; 2] {
        Vector(S::set_bits::<L>(self.0, Vector::<S, L>::zero().0)).parts()
    }
}
