//! What kernels do with a state, whatever its fields.

use std::marker::PhantomData;

use crate::op::fold::{Fold, State, zip};
use crate::simd::{
    Fields, GRANULE_BYTES, Lane, Position, Scalar, Shuffles, Simd, StateArrays, StateForm, Vector,
};

/// The most registers that a state may have: ten for the retry of a covariance, and the tallies of
/// two filters.
pub(crate) const MAX_REGISTERS: usize = 12;

/// Operations on `State<F, S, L>`.
pub(crate) struct States<F, S, L>(PhantomData<(F, S, L)>);

impl<F: Fold<L>, S: Simd, L: Lane> States<F, S, L> {
    /// The registers in one state. A position in byte lanes takes two.
    pub(crate) const REGISTERS: usize =
        F::Fields::VALUES + F::Fields::POSITIONS * if L::SIZE == 1 { 2 } else { 1 };

    pub(crate) const FORM: StateForm = {
        assert!(Self::REGISTERS <= MAX_REGISTERS, "the state is too large");
        StateForm { arrays: Self::REGISTERS, number_bytes: L::SIZE }
    };

    /// A state for each lane, from number `index` of `arrays` on.
    #[inline(always)]
    pub(crate) fn load(arrays: &StateArrays<'_>, index: usize) -> State<F, S, L> {
        Self::build(
            #[inline(always)]
            |array| Vector(arrays.read(array, index)),
        )
    }

    #[inline(always)]
    pub(crate) fn store(state: State<F, S, L>, arrays: &StateArrays<'_>, index: usize) {
        Self::map(
            state,
            #[inline(always)]
            |array, register| {
                arrays.write(array, index, register.0);
                register
            },
        );
    }

    /// Changes each register in turn. `change` also gets the register's number.
    #[inline(always)]
    pub(crate) fn map(
        state: State<F, S, L>,
        mut change: impl FnMut(usize, Vector<S, L>) -> Vector<S, L>,
    ) -> State<F, S, L> {
        let mut count = 0;
        zip::<F, S, L>(
            state,
            state,
            #[inline(always)]
            |register, _| {
                count += 1;
                change(count - 1, register)
            },
        )
    }

    /// A state whose registers come from `register`, by number.
    #[inline(always)]
    pub(crate) fn build(register: impl Fn(usize) -> Vector<S, L>) -> State<F, S, L> {
        Self::map(
            F::identity::<S>(),
            #[inline(always)]
            |number, _| register(number),
        )
    }

    /// The same state, from an origin that the compiler can neither see nor move.
    #[inline(always)]
    pub(crate) fn pinned(state: State<F, S, L>) -> State<F, S, L> {
        Self::map(
            state,
            #[inline(always)]
            |_, register| Vector(S::pinned::<L>(register.0)),
        )
    }

    /// Register number `wanted`, which is a constant.
    #[inline(always)]
    pub(crate) fn register(state: State<F, S, L>, wanted: usize) -> Vector<S, L> {
        let mut found = Vector::zero();
        Self::map(
            state,
            #[inline(always)]
            |number, register| {
                if number == wanted {
                    found = register;
                }
                register
            },
        );
        found
    }

    /// The state's registers in memory, for [`lane`](Self::lane) to read. The compiler is kept
    /// from seeing where they came from, or it would take them apart before it vectorised the reads.
    #[inline(always)]
    pub(crate) fn spill(state: State<F, S, L>) -> [S::Reg<L>; MAX_REGISTERS] {
        let mut registers = [const { bytemuck::zeroed() }; MAX_REGISTERS];
        Self::map(
            state,
            #[inline(always)]
            |number, register| {
                registers[number] = S::pinned::<L>(register.0);
                register
            },
        );
        registers
    }

    /// One lane of a spilled state, as a total.
    #[inline(always)]
    pub(crate) fn lane<W: Lane>(
        registers: &[S::Reg<L>; MAX_REGISTERS],
        lane: usize,
    ) -> State<F, Scalar, W> {
        let lanes: &[L] = bytemuck::must_cast_slice(registers);
        States::<F, Scalar, L>::promote::<W>(States::<F, Scalar, L>::build(
            #[inline(always)]
            |number| Vector::splat(lanes[number * S::lanes::<L>() + lane]),
        ))
    }

    /// Adds each lane's own offset to its positions. Loops give all lanes the same position and
    /// call this afterwards, which saves an add for each vector.
    #[inline(always)]
    pub(crate) fn spread(state: State<F, S, L>, offsets: Vector<S, L::Bits>) -> State<F, S, L> {
        F::Fields::map_positions::<S, L>(
            state,
            #[inline(always)]
            |at| at.plus(offsets),
        )
    }
}

impl<F: Fold<L>, S: Shuffles, L: Lane> States<F, S, L> {
    /// In each granule, merges neighbouring lanes: those of `a` into the lower half, and those of `b`
    /// into the upper.
    #[inline(always)]
    pub(crate) fn merge_neighbours(a: State<F, S, L>, b: State<F, S, L>) -> State<F, S, L> {
        S::small_frame(
            #[inline(always)]
            move || F::merge::<S>(Self::unzip::<L>(a, b, false), Self::unzip::<L>(a, b, true)),
        )
    }

    /// Halves the `slot` lanes that each row has, and packs the rows of `a` before those of `b`. Narrow
    /// lanes hold integers, whose order is free, so they move in the widest pieces, which is cheapest.
    #[inline(always)]
    pub(crate) fn halve_slots(a: State<F, S, L>, b: State<F, S, L>, slot: usize) -> State<F, S, L> {
        if const { L::SIZE > 2 } {
            return Self::merge_neighbours(a, b);
        }
        S::frame(
            #[inline(always)]
            move || {
                macro_rules! halves {
                    ($piece:ty) => {
                        (Self::unzip::<$piece>(a, b, false), Self::unzip::<$piece>(a, b, true))
                    };
                }
                let (lower, upper) = match slot * L::SIZE / 2 {
                    8 => halves!(u64),
                    4 => halves!(u32),
                    2 => halves!(u16),
                    _ => halves!(u8),
                };
                F::merge::<S>(lower, upper)
            },
        )
    }

    #[inline(always)]
    fn unzip<Piece: Lane>(a: State<F, S, L>, b: State<F, S, L>, odd: bool) -> State<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                zip::<F, S, L>(
                    a,
                    b,
                    #[inline(always)]
                    |a, b| a.reinterpret::<Piece>().unzip(b.reinterpret(), odd).reinterpret(),
                )
            },
        )
    }

    /// Merges the upper half of the granules into the lower, until one granule holds them all.
    #[inline(always)]
    pub(crate) fn merge_granules(mut state: State<F, S, L>) -> State<F, S, L> {
        S::small_frame(
            #[inline(always)]
            move || {
                for count in [2, 1] {
                    if count * GRANULE_BYTES < S::BYTES {
                        let upper = Self::map(
                            state,
                            #[inline(always)]
                            |_, register| register.upper_granules(count),
                        );
                        state = F::merge::<S>(state, upper);
                    }
                }
                state
            },
        )
    }

    /// Merges all the lanes of the first granule.
    #[inline(always)]
    pub(crate) fn merge_lanes(mut state: State<F, S, L>) -> State<F, Scalar, L> {
        S::small_frame(
            #[inline(always)]
            move || {
                for _ in 0..(GRANULE_BYTES / L::SIZE).ilog2() {
                    state = Self::merge_neighbours(state, state);
                }
                Self::first_lane(state)
            },
        )
    }

    #[inline(always)]
    pub(crate) fn first_lane(state: State<F, S, L>) -> State<F, Scalar, L> {
        let mut lanes = [L::ZERO; MAX_REGISTERS];
        Self::map(
            state,
            #[inline(always)]
            |number, register| {
                lanes[number] = register.first_lane().get();
                register
            },
        );
        States::<F, Scalar, L>::build(
            #[inline(always)]
            |number| Vector::splat(lanes[number]),
        )
    }
}

impl<F: Fold<L>, L: Lane> States<F, Scalar, L> {
    /// The state with each position `at` changed to `at × scale + offset`.
    #[inline(always)]
    pub(crate) fn reposition(
        state: State<F, Scalar, L>,
        scale: usize,
        offset: usize,
    ) -> State<F, Scalar, L> {
        F::Fields::map_positions::<Scalar, L>(state, |at| {
            Position::splat(at.get() * scale + offset)
        })
    }

    /// The same state in the type that totals are kept in.
    #[inline(always)]
    pub(crate) fn promote<W: Lane>(state: State<F, Scalar, L>) -> State<F, Scalar, W> {
        F::Fields::convert::<Scalar, L, W>(state)
    }
}
