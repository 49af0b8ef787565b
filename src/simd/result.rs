//! From what a `finish` in vector code returns to the op's result. It runs on backends of one lane.

use half::{bf16, f16};
use num_complex::Complex;

use super::{Lane, Mask, Position, Scalar, Simd, Vector};
use crate::array::Word;

/// A type of result, as the bits of each of its numbers in a lane.
pub trait ResultLanes: Copy {
    /// The lanes.
    type Of<S: Simd>: Copy + 'static;

    /// The result that the lanes hold.
    fn from_lanes(lanes: Self::Of<Scalar>) -> Self;

    /// This result where `mask` is set, and else `lanes`.
    fn replacing<S: Simd, L: Lane>(self, lanes: Self::Of<S>, mask: Mask<S, L>) -> Self::Of<S>;

    /// Calls `visit` with the register of each number in turn, where registers of all types are `R`.
    #[cfg(feature = "cuda")]
    fn each_register<S: Simd, R: bytemuck::Pod>(lanes: Self::Of<S>, visit: &mut dyn FnMut(R));
}

/// What `finish` may return for a result of type `R`.
#[diagnostic::on_unimplemented(
    message = "`finish` cannot return this for a result of type `{R}`",
    note = "a number comes from a `V`, a `bool` from a `V` or a `Mask`, a `usize` also from an `At`, and a tuple or a complex number from a tuple"
)]
pub trait IntoResult<S: Simd, R: ResultLanes> {
    /// Converts each number as `as` does.
    fn into_result(self) -> R::Of<S>;
}

macro_rules! numbers {
    ($($type:ty: $bits:ty, |$value:ident| $to_bits:expr, $from_bits:expr, |$vector:ident| $converted:expr;)*) => {$(
        impl ResultLanes for $type {
            type Of<S: Simd> = Vector<S, $bits>;

            #[inline(always)]
            fn from_lanes(Vector($value): Vector<Scalar, $bits>) -> Self {
                $from_bits
            }

            #[inline(always)]
            fn replacing<S: Simd, L: Lane>(self, lanes: Self::Of<S>, mask: Mask<S, L>) -> Self::Of<S> {
                let $value = self;
                lanes.replace(mask.for_lanes(), Vector::splat($to_bits))
            }

            #[cfg(feature = "cuda")]
            fn each_register<S: Simd, R: bytemuck::Pod>(lanes: Self::Of<S>, visit: &mut dyn FnMut(R)) {
                visit(bytemuck::must_cast(lanes.0));
            }
        }

        impl<S: Simd, L: Lane> IntoResult<S, $type> for Vector<S, L> {
            #[inline(always)]
            fn into_result(self) -> Vector<S, $bits> {
                let $vector = self;
                $converted
            }
        }
    )*};
}

macro_rules! lanes {
    ($($type:ty)*) => {
        numbers!($($type: $type, |value| value, value, |vector| vector.convert();)*);
    };
}

lanes!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64);

numbers! {
    bool: u8, |value| value.into(), value != 0, |x| IntoResult::<S, bool>::into_result(!x.equals(0));
    usize: Word, |value| value as Word, value as usize, |x| x.convert();
    isize: i64, |value| value as i64, value as isize, |x| x.convert();
    f16: u16, |value| value.to_bits(), f16::from_bits(value), |x| Vector(S::bitcast::<f16, u16>(x.narrowed::<f16>()));
    bf16: u16, |value| value.to_bits(), bf16::from_bits(value), |x| Vector(S::bitcast::<bf16, u16>(x.narrowed::<bf16>()));
}

impl<S: Simd, L: Lane> IntoResult<S, bool> for Mask<S, L> {
    #[inline(always)]
    fn into_result(self) -> Vector<S, u8> {
        Vector::zero().replace(self.for_lanes(), 1)
    }
}

impl<S: Simd, L: Lane> IntoResult<S, usize> for Position<S, L> {
    #[inline(always)]
    fn into_result(self) -> Vector<S, Word> {
        self.index().convert()
    }
}

/// The bits of a half float, which become the result as they are.
pub struct HalfBits<S: Simd>(pub(crate) Vector<S, u16>);

impl<S: Simd, H: ResultLanes<Of<S> = Vector<S, u16>>> IntoResult<S, H> for HalfBits<S> {
    #[inline(always)]
    fn into_result(self) -> Vector<S, u16> {
        self.0
    }
}

impl<R: ResultLanes> ResultLanes for Complex<R> {
    type Of<S: Simd> = (R::Of<S>, R::Of<S>);

    #[inline(always)]
    fn from_lanes((re, im): Self::Of<Scalar>) -> Self {
        Self { re: R::from_lanes(re), im: R::from_lanes(im) }
    }

    #[inline(always)]
    fn replacing<S: Simd, L: Lane>(self, lanes: Self::Of<S>, mask: Mask<S, L>) -> Self::Of<S> {
        (self.re, self.im).replacing(lanes, mask)
    }

    #[cfg(feature = "cuda")]
    fn each_register<S: Simd, Reg: bytemuck::Pod>(lanes: Self::Of<S>, visit: &mut dyn FnMut(Reg)) {
        <(R, R)>::each_register(lanes, visit);
    }
}

impl<S: Simd, R: ResultLanes, A: IntoResult<S, R>> IntoResult<S, Complex<R>> for (A, A) {
    #[inline(always)]
    fn into_result(self) -> (R::Of<S>, R::Of<S>) {
        (self.0.into_result(), self.1.into_result())
    }
}

macro_rules! tuples {
    ($(($($from:ident $to:ident $index:tt),*))*) => {$(
        impl<$($to: ResultLanes),*> ResultLanes for ($($to,)*) {
            type Of<S: Simd> = ($($to::Of<S>,)*);

            #[inline(always)]
            fn from_lanes(lanes: Self::Of<Scalar>) -> Self {
                ($($to::from_lanes(lanes.$index),)*)
            }

            #[inline(always)]
            fn replacing<S: Simd, L: Lane>(self, lanes: Self::Of<S>, mask: Mask<S, L>) -> Self::Of<S> {
                ($(self.$index.replacing(lanes.$index, mask),)*)
            }

            #[cfg(feature = "cuda")]
            fn each_register<S: Simd, R: bytemuck::Pod>(lanes: Self::Of<S>, visit: &mut dyn FnMut(R)) {
                $($to::each_register(lanes.$index, visit);)*
            }
        }

        impl<S: Simd, $($from: IntoResult<S, $to>, $to: ResultLanes),*> IntoResult<S, ($($to,)*)> for ($($from,)*) {
            #[inline(always)]
            fn into_result(self) -> ($($to::Of<S>,)*) {
                ($(self.$index.into_result(),)*)
            }
        }
    )*};
}

tuples!((A W 0, B X 1) (A W 0, B X 1, C Y 2) (A W 0, B X 1, C Y 2, D Z 3));
