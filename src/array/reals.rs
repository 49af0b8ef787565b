//! The element types that are plain numbers, and the floats that each is computed in.

use half::{bf16, f16};

use super::cast::{Cast, Convert, FullFloat};
use super::element::{Element, FloatElement};

/// An element type that [`normalize`](crate::normalize()) and [`select`](crate::select()) take: an integer or a float. It cannot be implemented
/// outside this crate.
///
/// ```
/// fn in_unit_length<T: lanefold::RealElement>(x: &[T]) -> Result<lanefold::Array<T::Float>, lanefold::Error> {
///     lanefold::normalize(lanefold::op::UnitLength, x).run()
/// }
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is neither an integer nor a float")]
pub trait RealElement: Element {
    /// The type of a normalised element: itself if it is a float, and else `f64`.
    type Float: FloatResult;
    /// What it is computed in, and the type of a statistic or a quantile: `f32` for a float of up to 32 bits, and else `f64`.
    type Lane: FloatElement + FullFloat + Cast<Self::Lane>;
    /// The type itself. As supertraits, these bounds would bring their methods into users' generic code.
    #[doc(hidden)]
    type SelectedAs: Convert + Cast<Self>;
}

macro_rules! reals {
    ($($($type:ty)*: $float:ty, $lane:ty;)*) => {$($(
        impl RealElement for $type {
            type Float = $float;
            type Lane = $lane;
            type SelectedAs = Self;
        }
    )*)*};
}

reals! {
    u8 u16 u32 u64 usize i8 i16 i32 i64 f64: f64, f64;
    f16 bf16 f32: Self, f32;
}

/// A result that can be scaled, shifted, and written over its input.
#[diagnostic::on_unimplemented(
    message = "results of type `{Self}` cannot be scaled, shifted, or written in place",
    note = "only floats can, so QuantizeI8 has none of these"
)]
pub trait FloatResult: RealElement + Cast<Self> {}

impl FloatResult for f16 {}
impl FloatResult for bf16 {}
impl FloatResult for f32 {}
impl FloatResult for f64 {}
