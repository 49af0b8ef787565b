//! The types that an array on a GPU can hold.

use half::{bf16, f16};
use num_complex::Complex;

use crate::array::{Convert, Kind, Number, Stored, kind};

/// A type that an array on a GPU can hold: a number, a `bool`, or a tuple of those, as some ops give. It cannot be
/// implemented outside this crate.
pub trait Value: Flat {}

/// A type that is reduced on a GPU: `bool`, an integer or a float. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "a GPU cannot reduce elements of type `{Self}`",
    note = "it takes bool, the integers and the floats, but no complex numbers"
)]
pub trait Element: Value + crate::Element {}

/// One number of a value, and where in the value it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub(super) kind: Kind,
    pub(super) offset: usize,
}

/// A value as a list of numbers.
pub trait Flat: Copy + Send + Sync + 'static {
    const FIELDS: usize;

    /// Adds the fields of a value that lies at `offset`.
    fn add_fields(offset: usize, fields: &mut Vec<Field>);

    /// Adds what they hold.
    fn add_numbers(self, numbers: &mut Vec<Number>);

    fn fields() -> Vec<Field> {
        let mut fields = Vec::new();
        Self::add_fields(0, &mut fields);
        fields
    }

    fn numbers(self) -> Vec<Number> {
        let mut numbers = Vec::new();
        self.add_numbers(&mut numbers);
        numbers
    }
}

macro_rules! numbers {
    ($($type:ty: $stored:ty),*) => {$(
        impl Value for $type {}

        impl Flat for $type {
            const FIELDS: usize = 1;

            fn add_fields(offset: usize, fields: &mut Vec<Field>) {
                fields.push(Field { kind: <$stored>::KIND, offset });
            }

            fn add_numbers(self, numbers: &mut Vec<Number>) {
                numbers.push(self.to_number());
            }
        }
    )*};
}

macro_rules! stored {
    ($($type:ident)*) => {
        numbers!($($type: $type),*);

        $(impl Element for $type {})*

        impl Field {
            /// The bits that it holds for `number`, which is cast as `as` does.
            pub(super) fn bits(self, number: Number) -> u64 {
                let mut bytes = [0; 8];
                match self.kind {
                    $(paste::paste!(kind::[<$type:upper>]) => {
                        bytes[..$type::SIZE].copy_from_slice(&$type::from_number(number).to_le_bytes())
                    })*
                    _ => unreachable!("a field is a number"),
                }
                u64::from_le_bytes(bytes)
            }
        }
    };
}

stored!(u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64);
numbers!(bool: u8, usize: u64, isize: i64);

impl Element for bool {}
impl Element for usize {}

macro_rules! compounds {
    ($([$($generic:ident),*] $type:ty: $($part:ident $name:tt),*;)*) => {$(
        impl<$($generic: Value),*> Value for $type {}

        impl<$($generic: Value),*> Flat for $type {
            const FIELDS: usize = 0 $(+ $part::FIELDS)*;

            fn add_fields(offset: usize, fields: &mut Vec<Field>) {
                $($part::add_fields(offset + std::mem::offset_of!(Self, $name), fields);)*
            }

            fn add_numbers(self, numbers: &mut Vec<Number>) {
                $(self.$name.add_numbers(numbers);)*
            }
        }
    )*};
}

compounds! {
    [A] Complex<A>: A re, A im;
    [A, B] (A, B): A 0, B 1;
    [A, B, C] (A, B, C): A 0, B 1, C 2;
    [A, B, C, D] (A, B, C, D): A 0, B 1, C 2, D 3;
    [A, B, C, D, E] (A, B, C, D, E): A 0, B 1, C 2, D 3, E 4;
    [A, B, C, D, E, F] (A, B, C, D, E, F): A 0, B 1, C 2, D 3, E 4, F 5;
}
