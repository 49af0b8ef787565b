//! The data that benchmarks reduce.

use bytemuck::{CheckedBitPattern, NoUninit};
use lanefold::__private::Convert;
use lanefold::Element;
use lanefold::num_complex::Complex;

/// An element type that the benchmarks can make data of.
pub trait Sample: Element + NoUninit + CheckedBitPattern {
    /// A number from 0 to 100, or near 1 for floats, whose products must not leave the normal range:
    /// subnormal arithmetic is slow on some CPUs. `noise` is at most 100.
    fn from_noise(noise: u64) -> Self;
}

macro_rules! samples {
    ($($($type:ty)*: |$noise:ident| $value:expr;)*) => {$($(
        impl Sample for $type {
            fn from_noise($noise: u64) -> Self {
                $value
            }
        }
    )*)*};
}

samples! {
    bool u8 u16 u32 u64 i8 i16 i32 i64: |noise| noise.convert();
    half::f16 half::bf16 f32 f64: |noise| ((noise as f64 - 50.0) / 2048.0).exp2().convert();
    Complex<f32> Complex<f64>: |noise| Self::cis((noise as f64).convert());
}

/// Elements in no order.
pub fn data<T: Sample>(len: usize) -> Vec<T> {
    let noise =
        |index: u64| (index.wrapping_mul(index).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 101;
    (0..len as u64).map(noise).map(T::from_noise).collect()
}
