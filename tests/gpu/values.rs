//! Elements and results of any type, as plain numbers.

use std::fmt::Debug;

use lanefold::__private::Convert;
use lanefold::cuda;
use lanefold::half::{bf16, f16};

/// A number's bits, with one pattern for every NaN, and its value.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub bits: u64,
    pub value: f64,
    /// The unit of rounding of its type, which is 0 for an integer.
    pub unit: f64,
}

/// A result.
pub trait Numbers: cuda::Value + Debug {
    fn seen(self) -> Vec<Seen>;
}

/// An element.
pub trait Number: Numbers + cuda::Element + Convert {
    /// The largest and the least of its positive values, nearly, if it is a float.
    const RANGE: Option<[f64; 2]>;
}

macro_rules! numbers {
    ($($($type:ty)*: $unit:expr, $range:expr;)*) => {$($(
        impl Numbers for $type {
            fn seen(self) -> Vec<Seen> {
                let value = self.convert::<f64>();
                let bits = if Self::RANGE.is_some() { value.to_bits() } else { self.convert() };
                vec![Seen { bits: if value.is_nan() { u64::MAX } else { bits }, value, unit: $unit }]
            }
        }

        impl Number for $type {
            const RANGE: Option<[f64; 2]> = $range;
        }
    )*)*};
}

numbers! {
    bool u8 u16 u32 u64 usize i8 i16 i32 i64: 0.0, None;
    f16: 2f64.powi(-11), Some([6e4, 1e-7]);
    bf16: 2f64.powi(-8), Some([3e38, 1e-39]);
    f32: 2f64.powi(-24), Some([3e38, 1e-40]);
    f64: 2f64.powi(-53), Some([1.7e308, 1e-310]);
}

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Numbers),*> Numbers for ($($field,)*) {
            fn seen(self) -> Vec<Seen> {
                [$(self.$index.seen()),*].concat()
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2));
