//! Elements with their type known only at run time, so that the checks compile once.

use half::{bf16, f16};
use lanefold::num_complex::Complex;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// Any element or result, exactly.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Int(i128),
    Float(f64),
    Complex(f64, f64),
}

impl Value {
    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Self::Int(value) => rounded(value),
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    #[inline]
    pub fn imaginary(self) -> f64 {
        if let Self::Complex(_, im) = self { im } else { 0.0 }
    }

    #[inline]
    pub fn is_nan(self) -> bool {
        !matches!(self, Self::Int(_)) && (self.float().is_nan() || self.imaginary().is_nan())
    }
}

/// An `i128` is converted in software. If this were inlined, the compiler would do that for every `Value`.
#[inline(never)]
fn rounded(value: i128) -> f64 {
    match i64::try_from(value) {
        Ok(narrow) => narrow as f64,
        Err(_) => std::hint::black_box(value) as f64,
    }
}

/// `2^exponent`, which must be a normal number.
#[inline]
pub fn power_of_two(exponent: i64) -> f64 {
    assert!((-1022..=1023).contains(&exponent));
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The same bits, apart from a NaN's payload.
impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => {
                a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
            }
            (Self::Complex(a, b), Self::Complex(c, d)) => {
                [a, b].map(Self::Float) == [c, d].map(Self::Float)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

pub trait Sample: Copy {
    const CLASS: Class;
    /// The largest finite value.
    const LARGEST: Value;
    fn value(self) -> Value;
    /// Wraps an integer, and rounds a float.
    fn from_value(value: Value) -> Self;
}

macro_rules! samples {
    ($($class:ident $variant:ident: $($type:ty)*;)*) => {$($(
        impl Sample for $type {
            const CLASS: Class = Class::$class;
            const LARGEST: Value = Value::$variant(Self::MAX as _);

            fn value(self) -> Value {
                Value::$variant(self as _)
            }

            fn from_value(value: Value) -> Self {
                match value {
                    // `black_box` keeps the slow conversion to a float on this branch.
                    Value::Int(value) => std::hint::black_box(value) as Self,
                    _ => value.float() as Self,
                }
            }
        }
    )*)*};
}

samples!(Signed Int: i8 i16 i32 i64; Unsigned Int: u8 u16 u32 u64 usize; Float Float: f32 f64;);

macro_rules! half_samples {
    ($($type:ty)*) => {$(
        impl Sample for $type {
            const CLASS: Class = Class::Float;
            const LARGEST: Value = Value::Float(Self::MAX.to_f64_const());

            fn value(self) -> Value {
                Value::Float(self.into())
            }

            fn from_value(value: Value) -> Self {
                // Only this conversion takes no instruction of the CPU, and so is the same on all.
                Self::from_f32_const(value.float() as f32)
            }
        }
    )*};
}

half_samples!(f16 bf16);

impl Sample for bool {
    const CLASS: Class = Class::Bool;
    const LARGEST: Value = Value::Int(1);

    fn value(self) -> Value {
        Value::Int(self.into())
    }

    fn from_value(value: Value) -> Self {
        u8::from_value(value) & 1 == 1
    }
}

impl<T: Sample> Sample for Complex<T> {
    const CLASS: Class = Class::Complex;
    const LARGEST: Value = T::LARGEST;

    fn value(self) -> Value {
        Value::Complex(self.re.value().float(), self.im.value().float())
    }

    fn from_value(value: Value) -> Self {
        let [re, im] =
            [value.float(), value.imaginary()].map(|part| T::from_value(Value::Float(part)));
        Self { re, im }
    }
}

/// A result, as one value or as the two of a pair.
pub trait Outcome: Copy {
    fn values(self) -> impl Iterator<Item = Value>;
}

impl<T: Sample> Outcome for T {
    fn values(self) -> impl Iterator<Item = Value> {
        [self.value()].into_iter()
    }
}

impl<A: Sample, B: Sample> Outcome for (A, B) {
    fn values(self) -> impl Iterator<Item = Value> {
        [self.0.value(), self.1.value()].into_iter()
    }
}

/// An element type.
#[derive(Clone, Copy)]
pub struct Type {
    pub class: Class,
    pub bytes: usize,
    pub largest: Value,
    /// Stores a value in an element's bytes, and returns what they then hold.
    pub encode: fn(Value, &mut [u8]) -> Value,
}

impl Type {
    pub const fn of<T: Sample + bytemuck::NoUninit>() -> Self {
        Self {
            class: T::CLASS,
            bytes: size_of::<T>(),
            largest: T::LARGEST,
            encode: |value, bytes| {
                let element = T::from_value(value);
                bytes.copy_from_slice(bytemuck::bytes_of(&element));
                element.value()
            },
        }
    }

    #[inline]
    pub fn lowest(self) -> Value {
        match (self.class, self.largest) {
            (Class::Signed, Value::Int(largest)) => Value::Int(-largest - 1),
            (_, Value::Int(_)) => Value::Int(0),
            (_, largest) => Value::Float(-largest.float()),
        }
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        !matches!(self.class, Class::Float | Class::Complex)
    }

    /// Whether its float results are in f32.
    pub fn is_single(self) -> bool {
        self.class == Class::Float && self.bytes <= 4
            || self.class == Class::Complex && self.bytes == 8
    }
}

/// What random data is like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Any integer, or floats of many sizes and both signs.
    Spread,
    /// Odd integers, or floats near ±1, so that a long product says something.
    Factors,
    /// Few distinct values, zeros of both signs among them.
    Ties,
    /// As `Spread`, with rare NaNs, infinities, subnormals and limits.
    Specials,
    /// Only the type's limits, so that sums overflow.
    Limits,
    /// As `Spread`, with NaN for about a third of the floats, and 0 for most of the integers.
    Holes,
    /// Floats whose mean is 10⁴ times their spread, with rare outliers. Integers near their limit.
    Offset,
    /// Floats of any size that their type has, or only so small that their squares vanish. Integers
    /// that differ only in their lowest bits, as timestamps do.
    Extremes,
}

pub const STYLES: [Style; 8] = [
    Style::Spread,
    Style::Factors,
    Style::Ties,
    Style::Specials,
    Style::Limits,
    Style::Holes,
    Style::Offset,
    Style::Extremes,
];

/// Elements, both as bytes and as values.
pub struct Data {
    words: Vec<u64>,
    len: usize,
    pub values: Vec<Value>,
}

impl Data {
    pub fn new(element: Type, len: usize, mut value: impl FnMut(usize) -> Value) -> Self {
        let mut words = vec![0; (len * element.bytes).div_ceil(8)];
        let slots = bytemuck::cast_slice_mut(&mut words).chunks_exact_mut(element.bytes).take(len);
        let values =
            slots.enumerate().map(|(index, slot)| (element.encode)(value(index), slot)).collect();
        Self { words, len: len * element.bytes, values }
    }

    pub fn random(element: Type, len: usize, style: Style, seed: u64) -> Self {
        let mut rng = TestRng::from_seed(
            RngAlgorithm::XorShift,
            bytemuck::bytes_of(&[seed, 0x9e37_79b9_7f4a_7c15]),
        );
        let rarity = 1 + rng.next_u64() % (len as u64 + 1);
        // Bochs 2.7 drops the lowest bit of a u64 of 2^63 or more as it converts it to f64, and so
        // rounds one just above a tie down. Emulated runs set the next bit too.
        let sticky = crate::harness::effort(0, 2);
        let reach = element.largest.float().log2() - 2.0;
        let draw = |bits| draw(element, style, bits, rarity, reach);
        Self::new(element, len, |_| {
            let bits = rng.next_u64();
            let value = draw(if bits & 0x7fe == 0x400 { bits | sticky } else { bits });
            if element.class != Class::Complex {
                return value;
            }
            let other = draw(rng.next_u64()).float();
            Value::Complex(
                value.float(),
                if style == Style::Factors { other / 16.0 } else { other },
            )
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }

    #[inline]
    pub fn set(&mut self, element: Type, index: usize, value: Value) {
        let slot = &mut bytemuck::cast_slice_mut(&mut self.words)[index * element.bytes..]
            [..element.bytes];
        self.values[index] = (element.encode)(value, slot);
    }
}

/// One in `rarity` is special, where the style has such values. Extreme floats have exponents up to ±`reach`.
#[inline(always)]
fn draw(element: Type, style: Style, bits: u64, rarity: u64, reach: f64) -> Value {
    let pick = |count: usize| (bits >> 40) as usize % count;
    let limit = if pick(4) == 0 { element.lowest() } else { element.largest };
    let is_special = style == Style::Specials && (bits >> 8).is_multiple_of(rarity);
    if element.is_integer() {
        return match style {
            Style::Limits => limit,
            Style::Specials if is_special => limit,
            Style::Holes if !(bits >> 8).is_multiple_of(rarity) => Value::Int(0),
            Style::Offset => match element.largest {
                Value::Int(largest) => {
                    Value::Int((largest >> (element.bytes / 8 * 16)) - pick(3) as i128)
                }
                _ => unreachable!(),
            },
            Style::Extremes => match (element.lowest(), element.largest) {
                (Value::Int(lowest), _) if rarity & 1 == 0 => {
                    Value::Int(lowest + pick(300) as i128 % 7)
                }
                (_, Value::Int(largest)) => Value::Int(largest - pick(300) as i128 % (largest + 1)),
                _ => unreachable!(),
            },
            Style::Factors => Value::Int((bits | 1).into()),
            Style::Ties => Value::Int(pick(3) as i128 - 1),
            _ => Value::Int(bits.into()),
        };
    }
    let fraction = (bits >> 11) as f64 / (1u64 << 53) as f64;
    let sign = if bits & 1 == 0 { 1.0 } else { -1.0 };
    Value::Float(match style {
        Style::Limits => limit.float(),
        Style::Specials if is_special => {
            sign * [f64::NAN, f64::INFINITY, 0.0, 1e-6, 1e-40, 1e-310][pick(6)]
        }
        Style::Holes if pick(3) == 0 => f64::NAN,
        Style::Offset if (bits >> 8).is_multiple_of(rarity) => 1.05e4,
        Style::Offset => 1e4 + fraction,
        Style::Extremes => {
            let share = if rarity & 1 == 0 { pick(2001) as f64 / 1000.0 - 1.0 } else { -0.7 };
            sign * (1.0 + fraction) * power_of_two((share * reach) as i64)
        }
        Style::Factors => sign * (1.0 + (fraction - 0.5) / 64.0),
        Style::Ties => [0.0, -0.0, if rarity & 1 == 0 { 1.0 } else { -1.0 }][pick(3)],
        _ => sign * fraction * f64::from(1 << (bits >> 1 & 15)) / 256.0,
    })
}
