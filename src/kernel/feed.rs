//! How the elements of a contiguous row enter a state: one to a lane, or packed, where the op can
//! take a whole register of narrow integers at once.

use std::marker::PhantomData;

use super::order::row_lanes;
use crate::array::Stored;
use crate::op::traits::{Fold, Folding, Params, State, replace};
use crate::simd::{
    Arity, BLOCK_BYTES, Blocks, Lane, Loaded, Mask, Packed, Position, Streams, Vector,
};

/// The tiles that fold `F` reads.
pub(super) type Source<'a, F, T> = Streams<'a, <F as Folding>::Streams, T>;

/// A register of elements for fold `F`: widened, unless they stay packed.
pub(super) type Elements<F, S, L> = Loaded<<F as Folding>::Streams, S, L>;

/// `LONG` is for the kernel for long rows, where 32-bit elements widen faster as they are loaded.
pub(super) struct Feed<F, T, L, const LONG: bool = false>(PhantomData<(F, T, L)>);

impl<F: Fold<L>, T: Stored, L: Lane, const LONG: bool> Feed<F, T, L, LONG> {
    pub(super) const PACKED: bool = F::PACKS
        && !T::FLOAT
        && !L::FLOAT
        && matches!(
            (F::Streams::PARTS, T::SIZE, L::SIZE, LONG),
            (_, 1, 4, _) | (1, 2, 4, _) | (1, 4, 8, false)
        );

    /// The bytes of a register that one element takes up.
    pub(super) const BYTES: usize = if Self::PACKED { T::SIZE } else { L::SIZE };

    pub(super) const PER_BLOCK: usize = BLOCK_BYTES / Self::BYTES;

    /// The lanes of a long row. The multiply-adds of a pair op need all of theirs to hide their
    /// latency, unless so many states would not fit the registers.
    pub(super) const ROUND: usize = row_lanes(
        T::SIZE,
        Self::BYTES,
        F::MULTIPLY_ADDS && (F::Streams::PARTS == 1 || F::IS_LARGE && T::SIZE <= 2),
    );

    #[inline(always)]
    pub(super) fn first<S: Blocks>(elements: Elements<F, S, L>, params: &Params) -> State<F, S, L> {
        S::frame(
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
    pub(super) fn step<S: Blocks>(
        state: State<F, S, L>,
        elements: Elements<F, S, L>,
        at: Position<S, L>,
        params: &Params,
    ) -> State<F, S, L> {
        S::frame(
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
    pub(super) fn first_masked<S: Blocks>(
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
    pub(super) fn step_overlapping<S: Blocks>(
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
    pub(super) fn step_masked<S: Blocks>(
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
    pub(super) fn below<S: Blocks>(numbering: Numbering, limit: usize) -> S::Mask {
        match Self::BYTES {
            1 => numbering.numbers::<S, i8>().lt(Vector::splat_count(limit)).0,
            2 => numbering.numbers::<S, i16>().lt(Vector::splat_count(limit)).0,
            4 => numbering.numbers::<S, i32>().lt(Vector::splat_count(limit)).0,
            _ => numbering.numbers::<S, i64>().lt(Vector::splat_count(limit)).0,
        }
    }

    #[inline(always)]
    fn zero_unless<S: Blocks>(mask: S::Mask, mut elements: Elements<F, S, L>) -> Elements<F, S, L> {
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
pub(super) struct Numbering {
    pub(super) start: usize,
    pub(super) period: usize,
    pub(super) downwards: bool,
    /// Whether a block's worth of numbers is skipped after each block.
    pub(super) alternate_blocks: bool,
}

impl Numbering {
    #[inline(always)]
    pub(super) fn upwards(period: usize) -> Self {
        Self { start: 0, period, downwards: false, alternate_blocks: false }
    }

    #[inline(always)]
    pub(super) fn numbers<S: Blocks, L: Lane>(self) -> Vector<S, L> {
        S::frame(
            #[inline(always)]
            move || {
                let (mut lanes, last) = (Vector::counting(), Vector::splat_count(self.period - 1));
                if self.alternate_blocks {
                    lanes = lanes + (lanes & Vector::splat_count(!(BLOCK_BYTES / L::SIZE - 1)));
                }
                let upwards = (lanes + Vector::splat_count(self.start)) & last;
                if self.downwards { last - upwards } else { upwards }
            },
        )
    }
}
