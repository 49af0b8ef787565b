//! The traits that the public calls ask of an op.
//!
//! Each follows from two that a declaration implements: one for the op's kind, and [`Takes`] for each of
//! its element types. So a compile error names whichever of the two is at fault.

use super::elementwise::MapDeclaration;
use super::members::Members;
use super::params::Op;
use crate::Error;
use crate::array::{Cast, Element};
use crate::simd::Lane;

/// An op that is declared for elements `T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not take elements of type `{T}`",
    note = "the module `lanefold::op` lists the types that each built-in op takes",
    note = "if `{T}` is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait Takes<T>: Op {
    /// The type that has the op's code for these elements. For a reduction, that is its `Members`.
    type Declared;
}

/// The kind of an `op`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of one input",
    note = "a pair op, such as Dot, goes to `reduce_pair`; one such as Add or Maximum goes to `broadcast`"
)]
pub trait OneInput: Op {}

/// The kind of a `pair op`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of two inputs",
    note = "an op such as Sum goes to `reduce`; one such as Add or Maximum goes to `broadcast`"
)]
pub trait TwoInputs: Op {}

/// The kind of a `many op`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of {N} inputs",
    note = "`reduce_many` takes a `many op`, and as many inputs as its `step` takes elements"
)]
pub trait ManyInputs<const N: usize>: Op {}

/// The kind of a `broadcast op`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a broadcast op",
    note = "an op such as Max goes to `reduce`, and its broadcast form is Maximum; a pair op goes to `reduce_pair`"
)]
pub trait TwoOperands: Op {
    /// Refuses parameters that do not suit the op, or lanes of `L`.
    #[inline]
    fn check<L: Lane>(&self) -> Result<(), Error> {
        self.check_params()
    }
}

/// Any [`Reduction`], [`PairReduction`] or [`ManyReduction`], as an [`Accumulator`](crate::Accumulator) takes it. It is
/// not to be implemented by hand.
///
/// ```
/// fn empty<O: lanefold::AnyReduction<f32>>(op: O) -> lanefold::Accumulator<O, f32> {
///     lanefold::Accumulator::new(op)
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes"
)]
pub trait AnyReduction<T: Element>: Op {
    /// The type of one result.
    type Result: Cast<Self::Result> + Copy + Send + Sync + 'static;
    #[doc(hidden)]
    type Members: Members<T, Output = Self::Result>;
}

impl<O: Takes<T, Declared: Members<T>>, T: Element> AnyReduction<T> for O {
    type Result = <O::Declared as Members<T>>::Output;
    type Members = O::Declared;
}

/// The declaration of a reduction that is not a tuple.
pub type Declared<O, T> = <<O as AnyReduction<T>>::Members as Members<T>>::First;

/// An op that reduces elements of type `T`, or a tuple of 2 to 6 such ops. The ops are in [`op`](crate::op), and
/// [`reductions!`](crate::reductions) declares more. The trait's other items are private, and it is
/// not to be implemented by hand.
///
/// ```
/// use lanefold::{Reduction, op};
///
/// let total: <op::Sum as Reduction<i8>>::Output = lanefold::sum(&[100i8, 100]);
/// assert_eq!(total, 200i64);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of one input with elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes",
    note = "if the element type is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait Reduction<T: Element>:
    OneInput + AnyReduction<T, Result = <Self as Reduction<T>>::Output>
{
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;
}

/// An op that reduces two inputs with elements of type `T`. The ops are in [`op`](crate::op), and
/// [`reductions!`](crate::reductions) declares more. The trait's other items are private, and it is
/// not to be implemented by hand.
///
/// ```
/// use lanefold::{PairReduction, op};
///
/// let product: <op::Dot as PairReduction<u8>>::Output = lanefold::dot(&[200u8], &[200])?;
/// assert_eq!(product, 40_000u64);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`reduce_pair` cannot run `{Self}` on elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes",
    note = "if the element type is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait PairReduction<T: Element>:
    TwoInputs + AnyReduction<T, Result = <Self as PairReduction<T>>::Output>
{
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;
}

/// An op that reduces `N` inputs with elements of type `T`, for [`reduce_many`](crate::reduce_many).
/// [`reductions!`](crate::reductions) declares one. The trait's other items are private, and it is not to
/// be implemented by hand.
///
/// ```
/// use lanefold::{Error, ManyReduction, reduce_many};
///
/// fn of_points<O: ManyReduction<f32, 3>>(op: O, [x, y, z]: [&[f32]; 3]) -> Result<O::Output, Error> {
///     reduce_many(op, (x, y, z)).scalar()
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`reduce_many` cannot run `{Self}` on elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes",
    note = "if the element type is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait ManyReduction<T: Element, const N: usize>:
    ManyInputs<N> + AnyReduction<T, Result = <Self as ManyReduction<T, N>>::Output>
{
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;
}

/// An op that [`broadcast`](crate::broadcast()) applies to two elements of type `T`. The ops are in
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
    message = "`broadcast` cannot run `{Self}` on elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes",
    note = "if the element type is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait Elementwise<T: Element>: TwoOperands {
    /// The type of one result.
    type Output: Element + Cast<Self::Output>;
    #[doc(hidden)]
    type Declared: MapDeclaration<T, Output = Self::Output>;
}

macro_rules! follows {
    ($([$($generics:tt)*] $public:path: $kind:path;)*) => {$(
        impl<O, T: Element, $($generics)*> $public for O
        where
            O: $kind + Takes<T, Declared: Members<T>>,
        {
            type Output = <O::Declared as Members<T>>::Output;
        }
    )*};
}

follows! {
    [] Reduction<T>: OneInput;
    [] PairReduction<T>: TwoInputs;
    [const N: usize] ManyReduction<T, N>: ManyInputs<N>;
}

impl<O, T: Element> Elementwise<T> for O
where
    O: TwoOperands + Takes<T, Declared: MapDeclaration<T>>,
{
    type Output = <O::Declared as MapDeclaration<T>>::Output;
    type Declared = O::Declared;
}

/// An op whose results combine by the op itself, so that
/// [`Reduce::accumulate_into`](crate::Reduce::accumulate_into) takes it: `Sum`, `Prod`, `Min`, `Max`,
/// `Any`, `All`, the bit ops, and `SkipNan` or `Wrapping` of these. It cannot be implemented outside this crate.
///
/// ```compile_fail,E0277
/// use lanefold::{ViewMut, op, reduce};
///
/// reduce(op::Mean, &[1.0f32]).accumulate_into(&mut ViewMut::new(&mut [0.0], &[])?)?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "results of `{Self}` cannot be accumulated",
    note = "`accumulate_into` takes Sum, Prod, Min, Max, Any, All and the bit ops; an `Accumulator` takes every op"
)]
pub trait Accumulate: Op + BuiltIn {}

/// Seals [`Accumulate`], which would not pass a user's op its parameters.
pub trait BuiltIn {}
