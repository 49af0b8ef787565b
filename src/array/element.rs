//! The element types, and how each lies in memory.

use bytemuck::{NoUninit, Pod};
use half::{bf16, f16};
use num_complex::Complex;

use super::Convert;

/// Names a [`Stored`] type in generic code. It is an integer because the compiler drops the dead
/// arms of a `match` on a constant integer even in a debug build, but not those on an enum.
pub type Kind = u8;

/// The values of [`Kind`].
#[allow(missing_docs)]
pub mod kind {
    use super::Kind;

    pub const U8: Kind = 0;
    pub const U16: Kind = 1;
    pub const U32: Kind = 2;
    pub const U64: Kind = 3;
    pub const I8: Kind = 4;
    pub const I16: Kind = 5;
    pub const I32: Kind = 6;
    pub const I64: Kind = 7;
    pub const F16: Kind = 8;
    pub const BF16: Kind = 9;
    pub const F32: Kind = 10;
    pub const F64: Kind = 11;
}

/// A number as the kernels read it from memory. Every bit pattern is valid.
pub trait Stored: Pod + Convert {
    /// Which type this is.
    const KIND: Kind;
    /// Its size in bytes.
    const SIZE: usize = size_of::<Self>();
    /// All bits clear.
    const ZERO: Self = bytemuck::zeroed();
    /// Whether it is a float.
    const FLOAT: bool = Self::KIND >= kind::F16;
    /// Whether it is a signed integer.
    const SIGNED: bool = Self::KIND >= kind::I8 && !Self::FLOAT;
}

/// The part of [`Element`] that only the crate can name, which seals it.
pub trait Primitive: NoUninit + Send + Sync {
    /// The type with this one's bytes, all of whose values are valid: `u8` for `bool`, else itself.
    type Raw: Pod;
    /// The number that the element is, or that it has two of.
    type Part: Stored;

    const IS_BOOL: bool = false;
    const IS_COMPLEX: bool = false;

    /// The element with this real part, and if it has one, this imaginary part.
    fn from_parts(re: Self::Part, im: Self::Part) -> Self;
}

/// A type that reductions take as input: `bool`, `i8` to `i64`, `u8` to `u64`, `usize`, [`half::f16`],
/// [`half::bf16`], `f32`, `f64`, and [`Complex`] of `f32` or `f64`. It cannot be implemented outside
/// this crate.
///
/// ```
/// use lanefold::{Element, Reduction, op};
///
/// fn total<T: Element>(values: &[T]) -> <op::Sum as Reduction<T>>::Output
/// where
///     op::Sum: Reduction<T>,
/// {
///     lanefold::sum(values)
/// }
/// assert_eq!(total(&[200u8, 100]), 300u64);
/// ```
#[diagnostic::on_unimplemented(
    message = "lanefold cannot reduce elements of type `{Self}`",
    note = "the element types are bool, i8 to i64, u8 to u64, usize, half::f16, half::bf16, f32, f64, and Complex of f32 or f64",
    note = "if these are the results of MeanVar or MinMax, `.unzip()?` splits them into two arrays"
)]
pub trait Element: Primitive {}

impl Element for bool {}

impl Primitive for bool {
    type Raw = u8;
    type Part = u8;

    const IS_BOOL: bool = true;

    #[inline(always)]
    fn from_parts(re: u8, _: u8) -> Self {
        re != 0
    }
}

/// The integer that a `usize` lies in memory as.
#[cfg(target_pointer_width = "64")]
pub(crate) type Word = u64;
#[cfg(target_pointer_width = "32")]
pub(crate) type Word = u32;

impl Element for usize {}

impl Primitive for usize {
    type Raw = Word;
    type Part = Word;

    #[inline(always)]
    fn from_parts(re: Word, _: Word) -> Self {
        re as Self
    }
}

/// The element types that have a NaN and are not complex.
#[diagnostic::on_unimplemented(
    message = "`SkipNan` takes `f16`, `bf16`, `f32` and `f64`, not `{Self}`"
)]
pub trait FloatElement: Element {}

impl FloatElement for f16 {}
impl FloatElement for bf16 {}
impl FloatElement for f32 {}
impl FloatElement for f64 {}

macro_rules! complex_of {
    ($($type:ident)*) => {$(
        impl Element for Complex<$type> {}

        impl Primitive for Complex<$type> {
            type Raw = Self;
            type Part = $type;

            const IS_COMPLEX: bool = true;

            #[inline(always)]
            fn from_parts(re: $type, im: $type) -> Self {
                Self { re, im }
            }
        }
    )*};
}

complex_of!(f32 f64);

macro_rules! stored_as_itself {
    ($($type:ident)*) => {$(
        impl Element for $type {}

        impl Primitive for $type {
            type Raw = Self;
            type Part = Self;

            #[inline(always)]
            fn from_parts(re: Self, _: Self) -> Self {
                re
            }
        }

        impl Stored for $type {
            const KIND: Kind = paste::paste!(kind::[<$type:upper>]);
        }
    )*};
}

stored_as_itself!(u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64);
