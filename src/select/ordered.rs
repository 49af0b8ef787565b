//! The six types that elements are ordered in, and the two types of integer that stand for those.

use std::ops::Not;

use crate::Error;
use crate::array::{Dims, Element, Primitive, Stored};
use crate::engine::setup::Setup;
use crate::input::converted::{CastKernel, CastOnRead, cast_kernel};
use crate::input::source::{Lent, Source};
use crate::simd::Lane;

/// An integer that stands for an element, and has its order. With keys, −0 is below +0, so elements that tie have the same
/// bits, and it does not matter which of them a method finds.
pub(crate) trait Key: Lane + Default + Ord + Not<Output = Self> + Into<i64> {
    /// Stands for an element that a mask leaves out. An integer may have this key too, so those are counted apart.
    const MASKED: Self = Self::HIGHEST;
    /// Stands for every NaN. It is above all other floats.
    const NAN: Self;
    /// That of the float. Its complement is that of −∞.
    const INFINITY: Self;
}

impl Key for i32 {
    const INFINITY: Self = f32::INFINITY.to_bits() as Self;
    const NAN: Self = Self::MAX - 1;
}

impl Key for i64 {
    const INFINITY: Self = f64::INFINITY.to_bits() as Self;
    const NAN: Self = Self::MAX - 1;
}

/// The bits in which a number differs from its key: in any case, and if its top bit is set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flips {
    pub(super) always: i64,
    pub(super) if_negative: i64,
}

/// A number of 4 or 8 bytes. Narrower elements are widened to one as they are read.
pub(crate) trait Ordered: Lane + Element + Default {
    type Key: Key;
    const FLIPS: Flips;

    /// For a NaN, this is beyond the key of one of the infinities.
    fn key(self) -> Self::Key;
    fn from_key(key: Self::Key) -> Self;
}

macro_rules! ordered {
    ($($key:ty: $unsigned:ty, $float:ty;)*) => {$(
        ordered!($key, $key, 0, 0);
        ordered!($unsigned, $key, <$key>::MIN, 0);
        // The bits of a negative float rise as it falls.
        ordered!($float, $key, 0, <$key>::MAX);
    )*};
    ($type:ty, $key:ty, $always:expr, $if_negative:expr) => {
        impl Ordered for $type {
            type Key = $key;
            const FLIPS: Flips = Flips { always: $always as i64, if_negative: $if_negative as i64 };

            #[inline(always)]
            fn key(self) -> $key {
                let bits: $key = bytemuck::must_cast(self);
                bits ^ Self::FLIPS.always as $key ^ (bits >> (<$key>::BITS - 1)) & Self::FLIPS.if_negative as $key
            }

            #[inline(always)]
            fn from_key(key: $key) -> Self {
                // Flipping the same bits again undoes it.
                bytemuck::must_cast(bytemuck::must_cast::<$key, Self>(key).key())
            }
        }
    };
}

ordered! {
    i32: u32, f32;
    i64: u64, f64;
}

#[inline(always)]
pub(super) fn is_nan<V: PartialOrd>(value: V) -> bool {
    value.partial_cmp(&value).is_none()
}

/// The bits to flip in a number, so that lower is better.
#[inline(always)]
pub(super) fn turn<V: Ordered>(largest: bool) -> V {
    match (largest, V::FLOAT) {
        (false, _) => V::ZERO,
        (true, true) => V::sign_bit(),
        (true, false) => V::with_bits(u64::MAX),
    }
}

/// Evaluates a constant expression in which `$ordered` is the type that real elements `$element` are ordered in.
macro_rules! with_ordered {
    ($element:ty, |$ordered:ident| $then:expr) => {{
        use $crate::array::kind::{BF16, F16, F32, F64, I64, U32, U64};
        with_ordered!(@match $element, $ordered, $then, F16 | BF16 | F32 => f32, F64 => f64, U32 => u32, U64 => u64, I64 => i64, _ => i32)
    }};
    (@match $element:ty, $ordered:ident, $then:expr, $($kind:pat => $type:ty),*) => {
        match <<$element as $crate::array::Primitive>::Part as $crate::array::Stored>::KIND {
            $($kind => {
                type $ordered = $type;
                $then
            })*
        }
    };
}

pub(super) use with_ordered;

/// How narrow elements become the type that they are ordered in.
#[derive(Clone, Copy)]
pub(super) struct Widening {
    kernel: Option<CastKernel>,
}

impl Widening {
    pub(super) const fn of<T: Element>() -> Self {
        let kernel = match (<T as Primitive>::Part::SIZE, T::Part::FLOAT) {
            (4.., _) => None,
            (_, true) => cast_kernel::<T, f32>(),
            (_, false) => cast_kernel::<T, i32>(),
        };
        Self { kernel }
    }

    /// Checks any mask of a call, and runs `then` with the input as it is read, and that mask.
    pub(super) fn with_operands<R>(
        self,
        setup: &Setup<'_, ()>,
        input: Lent<'_>,
        then: impl FnOnce(&[Lent<'_>]) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let cast = self.kernel.map(|kernel| CastOnRead { original: input, kernel });
        // A decoded source knows only the size of its elements.
        let input = Lent {
            source: cast.as_ref().map_or(input.source, |it| Source::decoded::<u32>(it)),
            ..input
        };
        let mask = setup.fitted_mask(input.dims.shape())?;
        let flags = mask
            .as_ref()
            .map(|(source, layout)| Lent { source: *source, dims: Dims::Strided(layout) });
        then(&[input, flags.unwrap_or(input)][..1 + usize::from(flags.is_some())])
    }
}
