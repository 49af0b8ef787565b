//! What stands for a vector in a declaration: plain numbers, and an op's parameters.

use std::ops::{Add, Div, Mul, Sub};

use super::vector::Uniform;
use super::{Float, Lane, Number, Simd, Vector};
use crate::array::Convert;

/// A field of an op whose `finish` is vector code. It stands for a vector, as a [`Number`] does, and
/// [`Vector::of`] makes that vector. The op's code does not depend on its value, so it can be recorded once
/// and run with any.
///
/// ```
/// # lanefold::reductions! { op Scaled {
/// pub gain: f64;
/// # types { f32 => { lane: f32, output: f32 } } state = V;
/// # fn identity() -> State { V::zero() }
/// # fn step(sum: State, x: V) -> State { sum + x }
/// # fn merge(a: State, b: State) -> State { a + b }
/// fn finish(sum: State) -> V { sum * gain }
/// # } }
/// assert_eq!(lanefold::reduce(Scaled { gain: 2.0 }, &[1.0f32, 2.5]).scalar(), Ok(7.0));
/// ```
#[derive(Clone, Copy)]
pub struct Parameter<T> {
    index: usize,
    value: T,
}

impl<T> Parameter<T> {
    /// Field number `index` of an op.
    #[doc(hidden)]
    #[inline(always)]
    pub fn new(index: usize, value: T) -> Self {
        Self { index, value }
    }

    /// The value, to take a shortcut with, unless the backend is only recording.
    #[inline(always)]
    pub(crate) fn known<S: Simd>(self) -> Option<T> {
        if S::RECORDS { None } else { Some(self.value) }
    }
}

impl<T> Uniform for Parameter<T> {}

impl<T: Convert, L: Lane> Number<L> for Parameter<T> {
    #[inline(always)]
    fn in_lanes<S: Simd>(self) -> Vector<S, L> {
        Vector(S::parameter::<T, L>(self.index, self.value))
    }
}

macro_rules! numbers {
    ($($lanes:ident: $($type:ty)*;)*) => {$($(
        impl<L: $lanes> Number<L> for $type {
            #[inline(always)]
            fn in_lanes<S: Simd>(self) -> Vector<S, L> {
                Vector::splat(self.convert())
            }
        }
    )*)*};
}

numbers! {
    Lane: u8 u16 u32 u64 usize i8 i16 i32 i64 isize;
    Float: f32 f64;
}

macro_rules! with_numbers {
    ($($trait:ident $method:ident for $lanes:ident, $($left:ty: $left_lanes:ident),*;)*) => {$(
        impl<S: Simd, L: $lanes, N: Number<L> + Uniform> $trait<N> for Vector<S, L> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, number: N) -> Self {
                self.$method(number.in_lanes::<S>())
            }
        }

        $(impl<S: Simd, L: $left_lanes> $trait<Vector<S, L>> for $left {
            type Output = Vector<S, L>;

            #[inline(always)]
            fn $method(self, vector: Vector<S, L>) -> Vector<S, L> {
                Vector::<S, L>::splat(self.convert()).$method(vector)
            }
        })*
    )*};
}

// With one type of each kind on the left, the compiler knows at once what a literal there gives.
with_numbers! {
    Add add for Lane, i32: Lane, f64: Float;
    Sub sub for Lane, i32: Lane, f64: Float;
    Mul mul for Lane, i32: Lane, f64: Float;
    Div div for Float, i32: Float, f64: Float;
}
