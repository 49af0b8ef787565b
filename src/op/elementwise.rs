//! What a declaration of a broadcast op expands to.

use super::params::Params;
use crate::array::{Cast, Element};
use crate::simd::{Lane, Mask, Scalar, Simd, Vector};

/// All that the kernel needs to know of a broadcast op on elements `T`.
pub trait MapDeclaration<T: Element>: 'static {
    /// The type of one result.
    type Output: Element + Cast<Self::Output>;

    /// What both operands are loaded as.
    type Lane: Lane;

    /// What redoes the complex results whose parts left the range on the way.
    type Retry: ComplexRetry;

    /// What is done with the bits that a 64-bit integer loses as it becomes an `f64`.
    const RESIDUALS: Residuals;

    /// As for a reduction.
    const BUILT_IN_NAME: &'static str;

    /// The parts of the results, from those of the first operand and then of the second.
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
pub trait ComplexRetry: 'static {
    /// Whether it is ever needed.
    const EXISTS: bool = true;

    /// Whether `result` may be wrong. It has no branch, so that loops over it vectorise.
    fn is_needed<L: Lane>(operands: [Vector<Scalar, L>; 4], result: [Vector<Scalar, L>; 2])
    -> bool;

    /// The right result for finite operands, unless the first one stands.
    fn redo(operands: [f64; 4]) -> Option<[f64; 2]>;
}

/// For an op that has none.
impl ComplexRetry for () {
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
