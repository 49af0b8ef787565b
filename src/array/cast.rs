//! Conversions between numbers, with the meaning of `as`.

use half::{bf16, f16};
use num_complex::Complex;

/// Any number, held without loss. Once inlined, a trip through it compiles to a plain `as`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Number {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// A type that converts to and from every other such type.
pub trait Convert: Copy + Send + Sync + 'static {
    /// The exact value.
    fn to_number(self) -> Number;

    /// Wraps an integer, saturates a float to an integer, and rounds once to a float.
    fn from_number(number: Number) -> Self;

    /// `self as U`.
    #[inline(always)]
    fn convert<U: Convert>(self) -> U {
        U::from_number(self.to_number())
    }
}

/// A result type that [`Reduce::cast`](crate::Reduce::cast) can convert to `U`: from any number or
/// `bool` to any integer or float, and part by part between complex numbers and between tuples. It
/// cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{op, reduce};
///
/// assert_eq!(reduce(op::Mean, &[1u8, 2]).cast::<f32>().scalar()?, 1.5);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "a result of type `{Self}` cannot be cast to `{U}`")]
pub trait Cast<U>: CastTo<U> {}

/// The conversion behind [`Cast`].
pub trait CastTo<U> {
    fn cast_to(self) -> U;

    /// For a tuple, shows the cast of each field in turn.
    fn visit_fields(_: &mut impl FieldVisitor) {}
}

/// Something to do with each field of a tuple's cast.
pub trait FieldVisitor {
    /// This field is cast from `A` to `B`, which lies `offset` bytes into the target.
    fn visit<A: Cast<B> + Copy + 'static, B: Copy + 'static>(&mut self, offset: usize);
}

macro_rules! cast_targets {
    ($($type:ty)*) => {$(
        impl<T: Convert> Cast<$type> for T {}

        impl<T: Convert> CastTo<$type> for T {
            #[inline(always)]
            fn cast_to(self) -> $type {
                self.convert()
            }
        }
    )*};
}

impl Cast<bool> for bool {}

impl CastTo<bool> for bool {
    #[inline(always)]
    fn cast_to(self) -> bool {
        self
    }
}

cast_targets!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f16 bf16);

/// `f32` or `f64`. One impl casts to both, so that generic code can.
pub trait FullFloat: Convert {}

impl FullFloat for f32 {}
impl FullFloat for f64 {}

#[diagnostic::do_not_recommend]
impl<T: Convert, U: FullFloat> Cast<U> for T {}

impl<T: Convert, U: FullFloat> CastTo<U> for T {
    #[inline(always)]
    fn cast_to(self) -> U {
        self.convert()
    }
}

impl<T: Cast<U>, U> Cast<Complex<U>> for Complex<T> {}

impl<T: Cast<U>, U> CastTo<Complex<U>> for Complex<T> {
    #[inline(always)]
    fn cast_to(self) -> Complex<U> {
        Complex { re: self.re.cast_to(), im: self.im.cast_to() }
    }
}

macro_rules! cast_tuples {
    ($(($($from:ident $to:ident $index:tt),*))*) => {$(
        impl<$($from: Cast<$to> + Copy + 'static, $to: Copy + 'static),*> Cast<($($to,)*)> for ($($from,)*) {}

        impl<$($from: Cast<$to> + Copy + 'static, $to: Copy + 'static),*> CastTo<($($to,)*)> for ($($from,)*) {
            #[inline(always)]
            fn cast_to(self) -> ($($to,)*) {
                ($(self.$index.cast_to(),)*)
            }

            fn visit_fields(visitor: &mut impl FieldVisitor) {
                cast_tuples!(@visit visitor, ($($to,)*), $($from $to $index)*);
            }
        }
    )*};
    (@visit $visitor:ident, $target:ty, $($from:ident $to:ident $index:tt)*) => {
        $($visitor.visit::<$from, $to>(std::mem::offset_of!($target, $index));)*
    };
}

cast_tuples! {
    (A U 0, B V 1)
    (A U 0, B V 1, C W 2)
    (A U 0, B V 1, C W 2, D X 3)
    (A U 0, B V 1, C W 2, D X 3, E Y 4)
    (A U 0, B V 1, C W 2, D X 3, E Y 4, F Z 5)
}

macro_rules! convert_with_as {
    ($variant:ident: $($type:ty)*) => {$(
        impl Convert for $type {
            #[inline(always)]
            fn to_number(self) -> Number {
                Number::$variant(self as _)
            }

            #[inline(always)]
            fn from_number(number: Number) -> Self {
                match number {
                    Number::Signed(value) => value as Self,
                    Number::Unsigned(value) => value as Self,
                    Number::Float(value) => value as Self,
                }
            }
        }
    )*};
}

convert_with_as!(Unsigned: u8 u16 u32 u64 usize);
convert_with_as!(Signed: i8 i16 i32 i64 isize);
convert_with_as!(Float: f32 f64);

impl Convert for bool {
    #[inline(always)]
    fn to_number(self) -> Number {
        Number::Unsigned(self.into())
    }

    #[inline(always)]
    fn from_number(number: Number) -> Self {
        f64::from_number(number) != 0.0
    }
}

macro_rules! convert_through_f32 {
    ($($type:ty)*) => {$(
        impl Convert for $type {
            #[inline(always)]
            fn to_number(self) -> Number {
                Number::Float(self.to_f32().into())
            }

            #[inline]
            fn from_number(number: Number) -> Self {
                Self::from_f32(round_to_odd(number))
            }
        }
    )*};
}

convert_through_f32!(f16 bf16);

/// The `f32` itself if it is exact, else the neighbour whose last bit is 1. Rounding that to a half
/// type is the same as rounding `number` once. `half`'s own `from_f64` rounds twice on some CPUs.
#[inline]
fn round_to_odd(number: Number) -> f32 {
    let nearest = f32::from_number(number);
    let excess = match number {
        Number::Signed(value) => (nearest.abs() as u128).partial_cmp(&value.unsigned_abs().into()),
        Number::Unsigned(value) => (nearest as u128).partial_cmp(&value.into()),
        Number::Float(value) => f64::from(nearest.abs()).partial_cmp(&value.abs()),
    };
    match excess {
        Some(std::cmp::Ordering::Greater) => f32::from_bits((nearest.to_bits() - 1) | 1),
        Some(std::cmp::Ordering::Less) => f32::from_bits(nearest.to_bits() | 1),
        _ => nearest,
    }
}
