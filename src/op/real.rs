//! The one bound that generic code over `f32` and `f64` needs.

use std::fmt::{Debug, Display};
use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::declaration::Declaration;
use super::elementwise::MapDeclaration;
use crate::array::{FloatElement, FloatResult, FullFloat, Promote, RealElement};

/// `f32` or `f64`, for generic code. With this one bound, every built-in op that takes both types takes
/// `T`, and a result that would be of the element's type is a `T`. It cannot be implemented outside
/// this crate.
///
/// ```
/// use lanefold::{Array, Error, Real, View, broadcast, op, reduce};
///
/// fn centre<T: Real>(x: &View<'_, T>) -> Result<Array<T>, Error> {
///     broadcast(op::Sub, x, &reduce(op::Mean, x).axis(-1).keep_dims().run()?).run()
/// }
/// assert_eq!(centre(&View::new(&[1.0f32, 3.0], &[2])?)?.as_slice(), [-1.0, 1.0]);
/// assert_eq!(centre(&View::new(&[1.0f64, 5.0], &[2])?)?.as_slice(), [-2.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Numbers
///
/// A `T` has arithmetic and comparisons. `T::from(0.5f32)` makes one, and `.into()` gives it as an `f64`.
/// `.cast::<T>()` and `.converted::<T>()` work. In a broadcast, pass a `T` as an array of one: `&[number]`.
///
/// # Other types, and your own ops
///
/// For those, name each op that the function uses, with [`Reduction`](crate::Reduction),
/// [`PairReduction`](crate::PairReduction) or [`Elementwise`](crate::Elementwise):
///
/// ```
/// use lanefold::{Cast, Element, Error, Reduction, op, reduce};
///
/// fn peak<T: Element + Cast<T>>(values: &[T]) -> Result<T, Error>
/// where
///     op::Max: Reduction<T, Output = T>,
/// {
///     reduce(op::Max, values).scalar()
/// }
/// assert_eq!(peak(&[3u8, 9]), Ok(9));
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
pub trait Real:
    FloatElement
    + FullFloat
    + RealElement<Lane = Self, Float = Self>
    + FloatResult
    + Promote<Self, Common = Self>
    + Debug
    + Display
    + Default
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// `O` itself. The bound tells the compiler that what holds for both types holds for this one.
    #[doc(hidden)]
    type Reduced<O, R: ResultRule>: Declaration<Self, Output = R::For<Self>>
    where
        O: Declaration<f32, Output = R::For<f32>> + Declaration<f64, Output = R::For<f64>>;

    /// The same, for a broadcast op.
    #[doc(hidden)]
    type Mapped<O, R: ResultRule>: MapDeclaration<Self, Output = R::For<Self>>
    where
        O: MapDeclaration<f32, Output = R::For<f32>> + MapDeclaration<f64, Output = R::For<f64>>;
}

macro_rules! reals {
    ($($type:ty)*) => {$(
        impl Real for $type {
            type Reduced<O, R: ResultRule> = O
            where
                O: Declaration<f32, Output = R::For<f32>> + Declaration<f64, Output = R::For<f64>>;
            type Mapped<O, R: ResultRule> = O
            where
                O: MapDeclaration<f32, Output = R::For<f32>> + MapDeclaration<f64, Output = R::For<f64>>;
        }
    )*};
}

reals!(f32 f64);

/// How the type of an op's result follows from that of its elements.
pub trait ResultRule {
    /// The result for elements `T`.
    type For<T>;
}

/// The result has the elements' type.
pub struct Same;

/// The result is always an `X`.
pub struct Fixed<X>(PhantomData<X>);

impl ResultRule for Same {
    type For<T> = T;
}

impl<X> ResultRule for Fixed<X> {
    type For<T> = X;
}

macro_rules! tuples {
    ($(($($field:ident),*))*) => {$(
        impl<$($field: ResultRule),*> ResultRule for ($($field,)*) {
            type For<T> = ($($field::For<T>,)*);
        }
    )*};
}

tuples!((A, B)(A, B, C)(A, B, C, D));
