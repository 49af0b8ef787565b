//! Each op of a tuple is a *member*, and runs its own kernels, so that it gives the bits that it gives alone.
//! Any other reduction is its own only member.

use super::declaration::Declaration;
use crate::array::{Cast, Element};

/// The most ops in a tuple.
pub(crate) const MAX_MEMBERS: usize = 6;

/// The declarations of a reduction's members, for elements `T`. Those past its last repeat the first.
#[allow(missing_docs)]
pub trait Members<T: Element>: 'static {
    /// The result of the only member, or else a tuple of each one's.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;
    type First: Declaration<T>;
    type Second: Declaration<T>;
    type Third: Declaration<T>;
    type Fourth: Declaration<T>;
    type Fifth: Declaration<T>;
    type Sixth: Declaration<T>;
    const COUNT: usize;
    /// Whether all their code is this crate's, and so never panics.
    const ARE_BUILT_IN: bool = Self::First::IS_BUILT_IN
        & Self::Second::IS_BUILT_IN
        & Self::Third::IS_BUILT_IN
        & Self::Fourth::IS_BUILT_IN
        & Self::Fifth::IS_BUILT_IN
        & Self::Sixth::IS_BUILT_IN;

    /// The result, if there is only one member.
    fn of_only(_: <Self::First as Declaration<T>>::Output) -> Self::Output {
        unreachable!("a tuple has several members")
    }
}

/// A constant slice of `$of::<D, T>::$item`, for the declaration `D` of each member of `$members`.
macro_rules! each_member {
    ($members:ident, $element:ty, $of:ident::$item:ident) => {
        const {
            let all = const {
                &[
                    $of::<$members::First, $element>::$item,
                    $of::<$members::Second, $element>::$item,
                    $of::<$members::Third, $element>::$item,
                    $of::<$members::Fourth, $element>::$item,
                    $of::<$members::Fifth, $element>::$item,
                    $of::<$members::Sixth, $element>::$item,
                ]
            };
            all.split_at($members::COUNT).0
        }
    };
}

pub(crate) use each_member;

macro_rules! declarations {
    ($first:ty, $second:ty, $third:ty, $fourth:ty, $fifth:ty, $sixth:ty) => {
        type First = $first;
        type Second = $second;
        type Third = $third;
        type Fourth = $fourth;
        type Fifth = $fifth;
        type Sixth = $sixth;
    };
}

pub(super) use declarations;

impl<A: Declaration<T>, T: Element> Members<T> for (A,) {
    type Output = A::Output;
    declarations!(A, A, A, A, A, A);
    const COUNT: usize = 1;

    #[inline(always)]
    fn of_only(result: A::Output) -> A::Output {
        result
    }
}
