//! An op's state as a list of registers, so that a kernel can move any state without knowing it.

use super::{Lane, Position, Simd, Vector};

/// The form of a state, on any backend and lane type: [`Values`], [`Positions`], or a tuple of them.
pub trait Fields: 'static {
    /// The state itself.
    type Of<S: Simd, L: Lane>: Copy;

    /// How many fields are vectors of values.
    const VALUES: usize;
    /// How many fields are positions.
    const POSITIONS: usize;

    /// Combines two states register by register, always in the same order.
    fn zip<S: Simd, L: Lane>(
        a: Self::Of<S, L>,
        b: Self::Of<S, L>,
        combine: &mut impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
    ) -> Self::Of<S, L>;

    /// A state with no positions, whose fields come from `field`, by their number from `next` on.
    fn build<S: Simd, L: Lane>(
        next: &mut usize,
        field: impl Fn(usize) -> Vector<S, L> + Copy,
    ) -> Self::Of<S, L>;

    /// Changes the positions, and leaves the values.
    fn map_positions<S: Simd, L: Lane>(
        state: Self::Of<S, L>,
        change: impl Fn(Position<S, L>) -> Position<S, L> + Copy,
    ) -> Self::Of<S, L>;

    /// Converts each field to another lane type, on a backend of one lane. Positions must get 64 bits.
    fn convert<S: Simd, L: Lane, W: Lane>(state: Self::Of<S, L>) -> Self::Of<S, W>;

    /// Converts the low lanes of each value to lanes that are no narrower, and makes each position `at`.
    fn widen<S: Simd, L: Lane, W: Lane>(
        state: Self::Of<S, L>,
        at: Position<S, W>,
    ) -> Self::Of<S, W>;
}

/// A field that is a [`Vector`].
pub struct Values;

/// A field that is a [`Position`].
pub struct Positions;

impl Fields for Values {
    type Of<S: Simd, L: Lane> = Vector<S, L>;

    const VALUES: usize = 1;
    const POSITIONS: usize = 0;

    #[inline(always)]
    fn build<S: Simd, L: Lane>(
        next: &mut usize,
        field: impl Fn(usize) -> Vector<S, L> + Copy,
    ) -> Vector<S, L> {
        *next += 1;
        field(*next - 1)
    }

    #[inline(always)]
    fn zip<S: Simd, L: Lane>(
        a: Vector<S, L>,
        b: Vector<S, L>,
        combine: &mut impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
    ) -> Vector<S, L> {
        combine(a, b)
    }

    #[inline(always)]
    fn map_positions<S: Simd, L: Lane>(
        state: Vector<S, L>,
        _change: impl Fn(Position<S, L>) -> Position<S, L> + Copy,
    ) -> Vector<S, L> {
        state
    }

    #[inline(always)]
    fn convert<S: Simd, L: Lane, W: Lane>(state: Vector<S, L>) -> Vector<S, W> {
        state.convert()
    }

    #[inline(always)]
    fn widen<S: Simd, L: Lane, W: Lane>(state: Vector<S, L>, _: Position<S, W>) -> Vector<S, W> {
        Vector(S::widen::<L, W>(state.0))
    }
}

impl Fields for Positions {
    type Of<S: Simd, L: Lane> = Position<S, L>;

    const VALUES: usize = 0;
    const POSITIONS: usize = 1;

    fn build<S: Simd, L: Lane>(
        _: &mut usize,
        _: impl Fn(usize) -> Vector<S, L> + Copy,
    ) -> Position<S, L> {
        unreachable!("the state has no positions")
    }

    #[inline(always)]
    fn zip<S: Simd, L: Lane>(
        mut a: Position<S, L>,
        b: Position<S, L>,
        combine: &mut impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
    ) -> Position<S, L> {
        a.low = combine(Vector::from_bits(a.low), Vector::from_bits(b.low)).bits();
        if Position::<S, L>::SPLIT {
            a.high = combine(Vector::from_bits(a.high), Vector::from_bits(b.high)).bits();
        }
        a
    }

    #[inline(always)]
    fn map_positions<S: Simd, L: Lane>(
        state: Position<S, L>,
        change: impl Fn(Position<S, L>) -> Position<S, L> + Copy,
    ) -> Position<S, L> {
        change(state)
    }

    #[inline(always)]
    fn convert<S: Simd, L: Lane, W: Lane>(state: Position<S, L>) -> Position<S, W> {
        Position { low: state.index().convert(), high: Vector::zero() }
    }

    #[inline(always)]
    fn widen<S: Simd, L: Lane, W: Lane>(_: Position<S, L>, at: Position<S, W>) -> Position<S, W> {
        at
    }
}

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Fields),*> Fields for ($($field,)*) {
            type Of<S: Simd, L: Lane> = ($($field::Of<S, L>,)*);

            const VALUES: usize = 0 $(+ $field::VALUES)*;
            const POSITIONS: usize = 0 $(+ $field::POSITIONS)*;

            #[inline(always)]
            fn build<S: Simd, L: Lane>(next: &mut usize, field: impl Fn(usize) -> Vector<S, L> + Copy) -> Self::Of<S, L> {
                ($($field::build::<S, L>(next, field),)*)
            }

            #[inline(always)]
            fn zip<S: Simd, L: Lane>(
                a: Self::Of<S, L>,
                b: Self::Of<S, L>,
                combine: &mut impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
            ) -> Self::Of<S, L> {
                ($($field::zip::<S, L>(a.$index, b.$index, combine),)*)
            }

            #[inline(always)]
            fn map_positions<S: Simd, L: Lane>(
                state: Self::Of<S, L>,
                change: impl Fn(Position<S, L>) -> Position<S, L> + Copy,
            ) -> Self::Of<S, L> {
                ($($field::map_positions::<S, L>(state.$index, change),)*)
            }

            #[inline(always)]
            fn convert<S: Simd, L: Lane, W: Lane>(state: Self::Of<S,  L>) -> Self::Of<S,  W> {
                ($($field::convert::<S, L, W>(state.$index),)*)
            }

            #[inline(always)]
            fn widen<S: Simd, L: Lane, W: Lane>(state: Self::Of<S, L>, at: Position<S, W>) -> Self::Of<S, W> {
                ($($field::widen::<S, L, W>(state.$index, at),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
