//! The type that two element types are combined in, and the numbers that go with each.

use half::{bf16, f16};
use num_complex::{Complex32 as c32, Complex64 as c64};

use super::Element;

/// The type that elements of `Self` and of `U` are both converted to, as in NumPy.
#[diagnostic::on_unimplemented(
    message = "lanefold cannot broadcast elements of type `{Self}` with `{U}`",
    note = "if either are the results of MeanVar or MinMax, `.unzip()?` splits them into two arrays"
)]
pub trait Promote<U>: Element {
    type Common: Element;
}

macro_rules! promotions {
    (@one $row:ty, $column:ty, $common:ty) => {
        impl Promote<$column> for $row {
            type Common = $common;
        }
    };
    ($columns:tt $($row:ident: $commons:tt)*) => { $(promotions!(@row $row $columns $commons);)* };
    (@row $row:ident [$($column:ident)*] [$($common:ident)*]) => {
        $(promotions!(@one $row, $column, $common);)*
    };
}

// NumPy lacks `bf16`. It goes as `f16` does, and the two meet in `f32`.
promotions! {
          [bool u8   u16 u32 u64 i8   i16 i32 i64 f16 bf16 f32 f64 c32 c64]
    bool: [bool u8   u16 u32 u64 i8   i16 i32 i64 f16 bf16 f32 f64 c32 c64]
    u8:   [u8   u8   u16 u32 u64 i16  i16 i32 i64 f16 bf16 f32 f64 c32 c64]
    u16:  [u16  u16  u16 u32 u64 i32  i32 i32 i64 f32 f32  f32 f64 c32 c64]
    u32:  [u32  u32  u32 u32 u64 i64  i64 i64 i64 f64 f64  f64 f64 c64 c64]
    u64:  [u64  u64  u64 u64 u64 f64  f64 f64 f64 f64 f64  f64 f64 c64 c64]
    i8:   [i8   i16  i32 i64 f64 i8   i16 i32 i64 f16 bf16 f32 f64 c32 c64]
    i16:  [i16  i16  i32 i64 f64 i16  i16 i32 i64 f32 f32  f32 f64 c32 c64]
    i32:  [i32  i32  i32 i64 f64 i32  i32 i32 i64 f64 f64  f64 f64 c64 c64]
    i64:  [i64  i64  i64 i64 f64 i64  i64 i64 i64 f64 f64  f64 f64 c64 c64]
    f16:  [f16  f16  f32 f64 f64 f16  f32 f64 f64 f16 f32  f32 f64 c32 c64]
    bf16: [bf16 bf16 f32 f64 f64 bf16 f32 f64 f64 f32 bf16 f32 f64 c32 c64]
    f32:  [f32  f32  f32 f64 f64 f32  f32 f64 f64 f32 f32  f32 f64 c32 c64]
    f64:  [f64  f64  f64 f64 f64 f64  f64 f64 f64 f64 f64  f64 f64 c64 c64]
    c32:  [c32  c32  c32 c64 c64 c32  c32 c64 c64 c32 c32  c32 c64 c32 c64]
    c64:  [c64  c64  c64 c64 c64 c64  c64 c64 c64 c64 c64  c64 c64 c64 c64]
}

/// `usize` goes as `u64` does, but stays itself beside the types that it holds on every target.
macro_rules! with_usize {
    ($($($other:ident)*: $common:ty;)*) => {$($(
        promotions!(@one usize, $other, $common);
        promotions!(@one $other, usize, $common);
    )*)*};
}

promotions!(@one usize, usize, usize);
with_usize! {
    bool u8 u16 u32: usize;
    u64: u64;
    i8 i16 i32 i64 f16 bf16 f32 f64: f64;
    c32 c64: c64;
}

/// An element type whose arrays go with a plain number `N`, which counts as an element `As`.
///
/// Each type takes at most one type of integer, and a float type only one of float. So a literal has no
/// choice, and does not widen the result.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` does not go with a plain `{N}`",
    note = "use a number of the array's own type, or to promote both, an array of one: `&[number]`"
)]
pub trait TakesNumber<N>: Element {
    type As: Element;
    /// The type that the op is chosen for.
    type Common: Element;

    fn take(number: N) -> Self::As;
}

impl<T: Promote<T>> TakesNumber<T> for T {
    type As = T;
    type Common = <T as Promote<T>>::Common;

    fn take(number: T) -> T {
        number
    }
}

macro_rules! numbers {
    ($($($element:ty)*: $number:ty => $common_with:ty, $take:expr;)*) => {$($(
        impl TakesNumber<$number> for $element {
            type As = $number;
            type Common = <Self as Promote<$common_with>>::Common;

            fn take(number: $number) -> $number {
                $take(number)
            }
        }
    )*)*};
}

// Half floats are computed in f32, so a number beside them can keep the range of that.
numbers! {
    bool u8 u16 u32 u64 usize i8 i16 i32 i64 c32: f32 => f32, f32::from;
    bool u8 u16 u32 u64 usize i8 i16 i32 i64 c64: f64 => f64, f64::from;
    f16: f32 => f16, rounded::<{ f16::MANTISSA_DIGITS }>;
    bf16: f32 => bf16, rounded::<{ bf16::MANTISSA_DIGITS }>;
    f32: c32 => c32, c32::from;
    f64: c64 => c64, c64::from;
}

/// The nearest finite number with `DIGITS` significant bits, with ties to even.
fn rounded<const DIGITS: u32>(number: f32) -> f32 {
    if !number.is_finite() {
        return number;
    }
    // Any f32 is normal as an f64, so its significant bits are always in the same place.
    let (bits, dropped) = (f64::from(number).to_bits(), f64::MANTISSA_DIGITS - DIGITS);
    let cut = |bits: u64| f64::from_bits(bits >> dropped << dropped) as f32;
    let nearest = cut(bits + (1 << (dropped - 1)) - 1 + (bits >> dropped & 1));
    if nearest.is_finite() { nearest } else { cut(bits) }
}
