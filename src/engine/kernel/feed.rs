//! How the elements of a contiguous row enter a state: one to a lane, or packed, where the op can
//! take a whole register of narrow integers at once.

use std::marker::PhantomData;

use super::order::row_lanes;
use crate::array::Stored;
use crate::op::fold::{Fold, Folding, State, replace};
use crate::op::params::Params;
use crate::simd::{
    Arity, GRANULE_BYTES, Lane, Loaded, Mask, Packed, Position, Shuffles, Streams, Vector,
};

/// The tiles that fold `F` reads.
pub(crate) type FoldStreams<'a, F, T> = Streams<'a, <F as Folding>::Streams, T>;

/// A register of elements for fold `F`: widened, unless they stay packed.
pub(crate) type Elements<F, S, L> = Loaded<<F as Folding>::Streams, S, L>;

/// `LONG` is for the kernel for long rows, where 32-bit elements widen faster as they are loaded.
pub(crate) struct Feed<F, T, L, const LONG: bool = false>(PhantomData<(F, T, L)>);

impl<F: Fold<L>, T: Stored, L: Lane, const LONG: bool> Feed<F, T, L, LONG> {
    pub(crate) const PACKED: bool = F::PACKS
        && !T::FLOAT
        && !L::FLOAT
        && matches!(
            (F::Streams::PARTS, T::SIZE, L::SIZE, LONG),
            (_, 1, 4, _) | (1, 2, 4, _) | (1, 4, 8, false)
        );

    /// The bytes of a register that one element takes up.
    pub(crate) const BYTES: usize = if Self::PACKED { T::SIZE } else { L::SIZE };

    pub(crate) const PER_GRANULE: usize = GRANULE_BYTES / Self::BYTES;

    /// The size that an element has for the order of operations. Where the state fills the registers, it is that of
    /// a lane.
    pub(crate) const COUNTED_BYTES: usize =
        if F::SHIFTED || F::NORMS && L::SIZE == 8 { L::SIZE } else { T::SIZE };

    /// The lanes of a long row. The multiply-adds of a pair op need all of theirs to hide their
    /// latency, unless so many states would not fit the registers.
    pub(crate) const ROUND: usize = row_lanes(
        Self::COUNTED_BYTES,
        Self::BYTES,
        F::IS_HEAVY || F::MULTIPLY_ADDS && (F::Streams::PARTS == 1 || F::IS_LARGE && T::SIZE <= 2),
    );

    #[inline(always)]
    pub(crate) fn first<S: Shuffles>(
        elements: Elements<F, S, L>,
        params: &Params,
    ) -> State<F, S, L> {
        S::small_frame(
            #[inline(always)]
            move || {
                if const { Self::PACKED } {
                    Self::step::<S>(F::identity::<S>(), elements, Position::zero(), params)
                } else {
                    F::first::<S>(elements.as_ref(), Position::zero(), params)
                }
            },
        )
    }

    #[inline(always)]
    pub(crate) fn step<S: Shuffles>(
        state: State<F, S, L>,
        elements: Elements<F, S, L>,
        at: Position<S, L>,
        params: &Params,
    ) -> State<F, S, L> {
        S::small_frame(
            #[inline(always)]
            move || {
                if const { Self::PACKED } {
                    let packed = F::Streams::each(
                        #[inline(always)]
                        |stream| Packed(S::bitcast::<L, T>(elements.as_ref()[stream].0)),
                    );
                    F::step_packed::<S, T>(state, packed.as_ref())
                } else {
                    F::step::<S>(state, elements.as_ref(), at, params)
                }
            },
        )
    }

    /// As `first`, for only the elements that `mask` selects.
    #[inline(always)]
    pub(crate) fn first_masked<S: Shuffles>(
        elements: Elements<F, S, L>,
        mask: S::Mask,
        params: &Params,
    ) -> State<F, S, L> {
        if const { Self::PACKED } {
            Self::first::<S>(Self::zero_unless::<S>(mask, elements), params)
        } else {
            replace::<F, S, L>(
                F::identity::<S>(),
                Mask::new(mask),
                Self::first::<S>(elements, params),
            )
        }
    }

    /// As `step`, where the elements that `fresh` does not select were already taken in.
    #[inline(always)]
    pub(crate) fn step_overlapping<S: Shuffles>(
        state: State<F, S, L>,
        elements: Elements<F, S, L>,
        at: Position<S, L>,
        fresh: S::Mask,
        params: &Params,
    ) -> State<F, S, L> {
        if const { F::IDEMPOTENT } {
            Self::step::<S>(state, elements, at, params)
        } else {
            Self::step_masked::<S>(state, elements, at, fresh, params)
        }
    }

    /// As `step`, for only the elements that `mask` selects.
    #[inline(always)]
    pub(crate) fn step_masked<S: Shuffles>(
        state: State<F, S, L>,
        elements: Elements<F, S, L>,
        at: Position<S, L>,
        mask: S::Mask,
        params: &Params,
    ) -> State<F, S, L> {
        if const { Self::PACKED } {
            Self::step::<S>(state, Self::zero_unless::<S>(mask, elements), at, params)
        } else {
            replace::<F, S, L>(state, Mask::new(mask), Self::step::<S>(state, elements, at, params))
        }
    }

    /// Selects the elements whose number in `numbering` is below `limit`.
    #[inline(always)]
    pub(crate) fn below<S: Shuffles>(numbering: Numbering, limit: usize) -> S::Mask {
        match Self::BYTES {
            1 => numbering.numbers::<S, i8>().lt(Vector::splat_count(limit)).0,
            2 => numbering.numbers::<S, i16>().lt(Vector::splat_count(limit)).0,
            4 => numbering.numbers::<S, i32>().lt(Vector::splat_count(limit)).0,
            _ => numbering.numbers::<S, i64>().lt(Vector::splat_count(limit)).0,
        }
    }

    #[inline(always)]
    fn zero_unless<S: Shuffles>(
        mask: S::Mask,
        mut elements: Elements<F, S, L>,
    ) -> Elements<F, S, L> {
        for Vector(packed) in elements.as_mut() {
            macro_rules! select_as {
                ($type:ty) => {{
                    let bits = S::bitcast::<L, $type>(*packed);
                    S::bitcast::<$type, L>(S::select::<$type>(mask, bits, S::splat::<$type>(0)))
                }};
            }
            *packed = match T::SIZE {
                1 => select_as!(u8),
                2 => select_as!(u16),
                _ => select_as!(u32),
            };
        }
        elements
    }
}

/// Numbers a register's elements from `start`, modulo `period`: upwards, or downwards from
/// `period − 1`. The period is a power of two, up to 128.
#[derive(Clone, Copy)]
pub(crate) struct Numbering {
    pub(crate) start: usize,
    pub(crate) period: usize,
    pub(crate) downwards: bool,
    /// Whether a granule's worth of numbers is skipped after each granule.
    pub(crate) alternate_granules: bool,
}

impl Numbering {
    #[inline(always)]
    pub(crate) fn upwards(period: usize) -> Self {
        Self { start: 0, period, downwards: false, alternate_granules: false }
    }

    #[inline(always)]
    pub(crate) fn numbers<S: Shuffles, L: Lane>(self) -> Vector<S, L> {
        S::frame(
            #[inline(always)]
            move || {
                let (mut lanes, last) = (Vector::counting(), Vector::splat_count(self.period - 1));
                if self.alternate_granules {
                    lanes = lanes + (lanes & Vector::splat_count(!(GRANULE_BYTES / L::SIZE - 1)));
                }
                let upwards = (lanes + Vector::splat_count(self.start)) & last;
                if self.downwards { last - upwards } else { upwards }
            },
        )
    }
}
