//! What is the same about an op for every element type: its name and its parameters.

use std::fmt::Debug;

use crate::Error;
use crate::array::Convert;

/// What is the same about an op for every element type.
pub trait Op: Copy + Debug + 'static {
    /// The name of its type.
    const NAME: &'static str;

    /// How many arrays it reads.
    const INPUTS: usize = 1;

    /// Its fields, for the kernels.
    fn params(&self) -> Params;

    /// The name and the fields of an op in a tuple. Any other op is its own only member.
    #[inline]
    fn member(&self, _number: usize) -> (&'static str, Params) {
        (Self::NAME, self.params())
    }

    /// The op whose members have these fields, if it is one that an accumulator can hold.
    fn of_members(_params: &[Params]) -> Option<Self> {
        None
    }

    /// Refuses parameters that are out of range.
    #[inline]
    fn check_params(&self) -> Result<(), Error> {
        Ok(())
    }
}

/// The error for an op whose parameters break `condition`.
#[cold]
pub fn bad_params<O: Op>(op: &O, condition: &'static str) -> Error {
    Error::Parameter { op: O::NAME, condition, given: format!("{op:?}") }
}

/// The fields of `op`, unless they are out of range.
#[inline]
pub fn checked_params(op: impl Op) -> Result<Params, Error> {
    op.check_params().map(|()| op.params())
}

/// An op's fields, with their types erased.
#[derive(Clone, Copy, PartialEq)]
pub struct Params(pub [u64; 4]);

impl Params {
    /// Those of an op that has none.
    pub const NONE: Self = Self([0; 4]);
}

/// A type that an op's field may have.
#[diagnostic::on_unimplemented(
    message = "an op's field cannot have the type `{Self}`",
    note = "a field is a bool, an integer of up to 64 bits, an f32 or an f64"
)]
pub trait Param: Copy {
    /// The value, for [`Params`].
    fn to_word(self) -> u64;
    /// The value back again.
    fn from_word(word: u64) -> Self;
}

macro_rules! params {
    ($($($type:ty)*: |$value:ident| $to:expr, $from:expr;)*) => {$($(
        impl Param for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline(always)]
            fn from_word($value: u64) -> Self {
                $from
            }
        }
    )*)*};
}

params! {
    bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize: |value| value.convert(), value.convert();
    f32 f64: |value| value.to_bits().convert(), Self::from_bits(value.convert());
}
