//! What a broadcast accepts as its two operands.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::array::{Dims, Element, Memory, Promote, TakesNumber};
use crate::input::arrays::Input;
use crate::input::source::Lent;

/// Two things that [`broadcast`](crate::broadcast()) can combine: references to two [`Input`]s, or to one
/// and a plain number. It cannot be implemented outside this crate.
///
/// | The array's elements | The number's type | They are combined as |
/// | --- | --- | --- |
/// | any | the same | that type |
/// | integers, `bool` | `f32`, `f64` | arrays of those types would be |
/// | `f16`, `bf16` | `f32` | the array's type; the number is rounded to its precision, but keeps its exponent |
/// | `f32`, `f64`; complex | their complex type; their parts' type | the complex type |
///
/// So `2.0` is an `f32` beside an array of `f32`. For a number of any other type, pass `&[number]`.
///
/// ```
/// use lanefold::{broadcast, op};
///
/// assert_eq!(broadcast(op::Sub, 255, &[5u8]).run()?.as_slice(), [250u8]);
/// assert_eq!(broadcast(op::Mul, &[5u8], 0.5f32).run()?.as_slice(), [2.5f32]);
/// assert_eq!(broadcast(op::Add, &[200u8], &[-1i8]).run()?.as_slice(), [199i16]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "lanefold cannot broadcast the operands `{Self}`",
    note = "pass references to two arrays, or to one array and a number of its element type"
)]
pub trait Operands<'a>: Sealed {
    /// The type that both are converted to.
    type Elem: Element;

    #[doc(hidden)]
    type X: Element;
    #[doc(hidden)]
    type Y: Element;

    #[doc(hidden)]
    fn lend(self) -> (Operand<'a>, Operand<'a>);
}

pub trait Sealed {}

impl<X, Y> Sealed for (X, Y) {}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Array(Lent<'a>),
    /// The bytes of a plain number, and an empty array of its type.
    Number([u64; 2], Lent<'a>),
}

impl Operand<'_> {
    #[inline]
    fn number<T: Element>(number: T) -> Self {
        let mut words = [0; 2];
        bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&number));
        Self::Number(words, Lent::new::<T>(Memory::new(&[]), Dims::RowMajor(&[])))
    }

    /// A number is an array with no axes.
    #[inline(always)]
    pub(crate) fn lent(&self) -> Lent<'_> {
        match self {
            Self::Array(lent) => *lent,
            Self::Number(words, Lent { source, dims }) => Lent {
                source: source.with_data(source.span(bytemuck::bytes_of(words))),
                dims: *dims,
            },
        }
    }
}

impl<'a, X, Y> Operands<'a> for (&'a X, &'a Y)
where
    X: Input<Elem: Promote<Y::Elem>> + ?Sized,
    Y: Input<Elem: Element> + ?Sized,
{
    type Elem = <X::Elem as Promote<Y::Elem>>::Common;
    type X = X::Elem;
    type Y = Y::Elem;

    fn lend(self) -> (Operand<'a>, Operand<'a>) {
        (Operand::Array(self.0.lend()), Operand::Array(self.1.lend()))
    }
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        numbers!(@passed $number, $number);
        numbers!(@passed $number, &$number);
    )*};
    (@passed $number:ty, $passed:ty) => {
        impl<'a, X: Input<Elem: TakesNumber<$number>> + ?Sized> Operands<'a> for (&'a X, $passed) {
            type Elem = <X::Elem as TakesNumber<$number>>::Common;
            type X = X::Elem;
            type Y = <X::Elem as TakesNumber<$number>>::As;

            fn lend(self) -> (Operand<'a>, Operand<'a>) {
                (Operand::Array(self.0.lend()), Operand::number(X::Elem::take(self.1.to_owned())))
            }
        }

        impl<'a, Y: Input<Elem: TakesNumber<$number>> + ?Sized> Operands<'a> for ($passed, &'a Y) {
            type Elem = <Y::Elem as TakesNumber<$number>>::Common;
            type X = <Y::Elem as TakesNumber<$number>>::As;
            type Y = Y::Elem;

            fn lend(self) -> (Operand<'a>, Operand<'a>) {
                (Operand::number(Y::Elem::take(self.0.to_owned())), Operand::Array(self.1.lend()))
            }
        }
    };
}

numbers!(bool u8 u16 u32 u64 usize i8 i16 i32 i64 f16 bf16 f32 f64 Complex32 Complex64);
