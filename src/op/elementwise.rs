//! What a declaration of a broadcast op expands to.

use super::traits::{Op, Params};
use crate::simd::{Lane, Mask, Scalar, Simd, Vector};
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

    /// What redoes the complex results whose parts left the range on the way.
    #[doc(hidden)]
    type Rescue: ComplexRescue;

    /// What is done with the bits that a 64-bit integer loses as it becomes an `f64`.
    #[doc(hidden)]
    const RESIDUALS: Residuals;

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

/// How an op takes in the *residuals* of its operands: what they lost as they were rounded to lanes.
#[derive(Clone, Copy)]
pub enum Residuals {
    /// They cannot change the result by more than a rounding.
    Ignored,
    /// The op compares, so they decide where the rounded operands tie.
    Compared,
    /// The op is linear, so its result for them is added.
    Added,
}

/// A slower way to a complex result. Its arguments are the parts of the first operand and of the second.
pub trait ComplexRescue: 'static {
    /// Whether it is ever needed.
    const EXISTS: bool = true;

    /// Whether `result` may be wrong. It has no branch, so that loops over it vectorise.
    fn is_needed<L: Lane>(operands: [Vector<Scalar, L>; 4], result: [Vector<Scalar, L>; 2])
    -> bool;

    /// The right result for finite operands, unless the first one stands.
    fn redo(operands: [f64; 4]) -> Option<[f64; 2]>;
}

/// For an op that has none.
impl ComplexRescue for () {
    const EXISTS: bool = false;

    #[inline(always)]
    fn is_needed<L: Lane>(_: [Vector<Scalar, L>; 4], _: [Vector<Scalar, L>; 2]) -> bool {
        false
    }

    fn redo(_: [f64; 4]) -> Option<[f64; 2]> {
        None
    }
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
        self.to_bits().parts()
    }
}
