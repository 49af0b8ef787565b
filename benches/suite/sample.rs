//! The data that benchmarks reduce.

use std::ops::RangeInclusive;

use bytemuck::{CheckedBitPattern, NoUninit};
use lanefold::__private::Convert;
use lanefold::Element;
use lanefold::num_complex::Complex;

/// An element type that the benchmarks can make data of.
pub trait Sample: Element + NoUninit + CheckedBitPattern {
    /// A number from 0 to 100, or near 1 for floats. `noise` is at most 100.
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

/// Offsets that cut all of an axis of `len` into slices of random `lengths`.
#[allow(dead_code, reason = "the sweep has no slices")]
pub fn offsets(len: usize, lengths: &RangeInclusive<usize>) -> Vec<i64> {
    let (mut offsets, mut end, mut random) = (vec![0], 0, random());
    while end < len {
        end += lengths.start() + random() % (lengths.end() - lengths.start() + 1);
        offsets.push(end.min(len) as i64);
    }
    offsets
}

/// So many random labels or ids, below `limit`.
#[allow(dead_code, reason = "the sweep has no groups")]
pub fn below(limit: usize, len: usize) -> Vec<i64> {
    std::iter::repeat_with(random()).take(len).map(|it| (it % limit) as i64).collect()
}

fn random() -> impl FnMut() -> usize {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize
    }
}
