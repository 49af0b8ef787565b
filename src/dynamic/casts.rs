//! Casts to a type that is chosen at run time: of an input as it is read, and of results as they are written.

use std::marker::PhantomData;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::arrays::{DType, DynView, Variant};
use crate::input::source::Lent;
use crate::{Cast, Converted, Element, Error, Input};

/// Something to do with a cast from `T`, once the target's type is known.
pub(super) trait WithTarget<T> {
    type Outcome;

    fn with<U: Variant>(self) -> Self::Outcome
    where
        T: Cast<U>;
}

/// The type of an element or of a result.
pub(super) trait Castable: Element + 'static {
    /// What it is stored as, unless it is cast.
    const STORED: DType;

    /// Does `work`, if there is a cast to `target`.
    fn try_cast<W: WithTarget<Self>>(target: DType, work: W) -> Option<W::Outcome>;
}

macro_rules! castable {
    ($($($source:ty as $stored:ty),* => $targets:tt;)*) => {$($(
        impl Castable for $source {
            const STORED: DType = <$stored>::DTYPE;

            #[inline]
            fn try_cast<W: WithTarget<Self>>(target: DType, work: W) -> Option<W::Outcome> {
                castable!(@each target work $targets);
                None
            }
        }
    )*)*};
    (@each $target:ident $work:ident [reals $($more:ty)*]) => {
        castable!(@each $target $work [u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64 $($more)*])
    };
    (@each $target:ident $work:ident [$($type:ty)*]) => {$(
        if $target == <$type>::DTYPE {
            return Some($work.with::<$type>());
        }
    )*};
}

castable! {
    bool as bool => [reals bool];
    u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64 => [reals];
    i8 as i8, i16 as i16, i32 as i32, i64 as i64 => [reals];
    f16 as f16, bf16 as bf16, f32 as f32, f64 as f64 => [reals];
    Complex32 as Complex32, Complex64 as Complex64 => [Complex32 Complex64];
}

/// Does `work` with the cast from `T` to `target`, or fails if there is none.
pub(super) fn cast<T: Castable, W: WithTarget<T>>(
    target: DType,
    work: W,
) -> Result<W::Outcome, Error> {
    T::try_cast(target, work)
        .ok_or(Error::UnsupportedCast { from: T::STORED.name(), to: target.name() })
}

/// The type that `T` is stored as after any cast, unless there is no such cast.
pub(super) fn stored_as<T: Castable>(target: Option<DType>) -> Result<DType, Error> {
    struct Naming;

    impl<T> WithTarget<T> for Naming {
        type Outcome = DType;

        fn with<U: Variant>(self) -> DType {
            U::DTYPE
        }
    }

    cast::<T, _>(target.unwrap_or(T::STORED), Naming)
}

/// A [`Converted`] input, with its type erased.
pub(super) trait AnyConverted: Sync {
    fn lent(&self) -> Lent<'_>;
}

impl<U: Element> AnyConverted for Converted<'_, U> {
    fn lent(&self) -> Lent<'_> {
        self.lend()
    }
}

struct Converting<'a, T>(Lent<'a>, PhantomData<T>);

impl<'a, T: Element> WithTarget<T> for Converting<'a, T> {
    type Outcome = Box<dyn AnyConverted + 'a>;

    fn with<U: Variant>(self) -> Self::Outcome {
        Box::new(Converted::<U>::new::<T>(self.0))
    }
}

/// `view`, with its elements cast to `target` as they are read.
pub(super) fn convert<'a>(
    view: &'a DynView<'_>,
    target: DType,
) -> Result<Box<dyn AnyConverted + 'a>, Error> {
    macro_rules! attempt {
        ($($type:ty)*) => {$(
            if view.dtype() == <$type>::DTYPE {
                return cast(target, Converting::<$type>(view.lend(), PhantomData));
            }
        )*};
    }
    attempt!(bool u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64 Complex32);
    cast(target, Converting::<Complex64>(view.lend(), PhantomData))
}
