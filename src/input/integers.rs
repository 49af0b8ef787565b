//! A list of labels or ids, with its integer type erased.

use bytemuck::Pod;

/// A type that labels and ids may have: any integer of up to 64 bits. It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::{Error, Groups, Integer, op, reduce_groups};
///
/// fn totals<L: Integer>(values: &[f32], labels: &[L]) -> Result<Vec<f32>, Error> {
///     Ok(reduce_groups(op::Sum, values, 0, Groups::labels(labels, 2)).run()?.into_vec())
/// }
/// assert_eq!(totals(&[1.0, 2.0, 4.0], &[1u8, 0, 1])?, [2.0, 5.0]);
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a label or an id",
    note = "those are integers of up to 64 bits"
)]
#[allow(private_bounds, reason = "it seals the trait")]
pub trait Integer: Copy + Sealed {}

trait Sealed: Sized {
    fn erased(list: &[Self]) -> Integers<'_>;
}

/// The type that some [`Integers`] have.
pub(crate) trait Listed: Pod + Ord + Into<i128> {
    const SIGNED: bool;

    /// The value, as a number that is 2⁶³ or more if it is negative.
    fn bits(self) -> u64;
}

macro_rules! integers {
    ($($variant:ident $type:ty,)*) => {
        #[derive(Clone, Copy)]
        pub(crate) enum Integers<'a> {
            $($variant(&'a [$type]),)*
        }

        $(
            impl Integer for $type {}

            impl Sealed for $type {
                fn erased(list: &[Self]) -> Integers<'_> {
                    Integers::$variant(list)
                }
            }

            impl Listed for $type {
                const SIGNED: bool = <$type>::MIN != 0;

                #[inline(always)]
                fn bits(self) -> u64 {
                    self as u64
                }
            }
        )*
    };
}

integers!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64,);

macro_rules! words {
    ($($type:ty: $narrow:ident $wide:ident,)*) => {$(
        impl Integer for $type {}

        impl Sealed for $type {
            fn erased(list: &[Self]) -> Integers<'_> {
                match size_of::<Self>() {
                    4 => Integers::$narrow(bytemuck::cast_slice(list)),
                    _ => Integers::$wide(bytemuck::cast_slice(list)),
                }
            }
        }
    )*};
}

words!(usize: U32 U64, isize: I32 I64,);

/// Evaluates `$then` with `$list` as a slice of the integers' own type.
macro_rules! with_list {
    ($integers:expr, |$list:ident| $then:expr) => {
        with_list!($integers, $list, $then, U8 U16 U32 U64 I8 I16 I32 I64)
    };
    ($integers:expr, $list:ident, $then:expr, $($variant:ident)*) => {
        match $integers {
            $($crate::input::integers::Integers::$variant($list) => $then,)*
        }
    };
}

pub(crate) use with_list;

/// Has its top bit set unless `integer` is in `0..count`. Unlike a comparison, it vectorises on any CPU.
#[inline(always)]
pub(crate) fn outside(integer: impl Listed, count: usize) -> u64 {
    integer.bits() | (count as u64).wrapping_sub(1).wrapping_sub(integer.bits())
}

impl<'a> Integers<'a> {
    pub(crate) fn new<I: Integer>(list: &'a [I]) -> Self {
        I::erased(list)
    }

    pub(crate) fn len(&self) -> usize {
        with_list!(self, |list| list.len())
    }

    /// Fills `target` with those from number `first` on, which are known to be positions.
    pub(crate) fn read(&self, first: usize, target: &mut [usize]) {
        with_list!(self, |list| {
            let list = &list[first..][..target.len()];
            target.iter_mut().zip(list).for_each(|(to, from)| *to = from.bits() as usize)
        })
    }

    /// The number and the value of the first that is not in `0..count`, and is not a negative one to skip.
    pub(crate) fn first_outside(
        &self,
        count: usize,
        skips_negative: bool,
    ) -> Option<(usize, i128)> {
        if with_list!(self, |list| list.iter().fold(0, |any, &it| any | outside(it, count))) >> 63
            == 0
        {
            return None;
        }
        let allowed = if skips_negative { i128::MIN } else { 0 }..count as i128;
        let value = |at: usize| with_list!(self, |list| i128::from(list[at]));
        (0..self.len()).map(value).enumerate().find(|(_, value)| !allowed.contains(value))
    }
}
