//! A fold: the state of a reduction, and how it takes in elements and merges with another.

use super::params::Params;
use crate::array::Stored;
use crate::simd::{Arity, Fields, Lane, Mask, Packed, Position, Shuffles, Simd, Vector};

/// The state of fold `F`, in lanes of `L` on backend `S`.
pub type State<F, S, L> = <<F as Folding>::Fields as Fields>::Of<S, L>;

/// What is the same about a fold for every lane type.
pub trait Folding: 'static {
    /// The form of its state.
    type Fields: Fields;
    /// The vectors that it takes for each vector of elements.
    type Streams: Arity;
    /// Whether elements may be taken in any order, and more than once, with the same result.
    const IDEMPOTENT: bool;
    /// Whether `merge` gives the same bits with its arguments swapped.
    const SYMMETRIC: bool;
    /// Whether it has `step_packed`.
    const PACKS: bool;
    /// Whether a state must start with `first`, so that `step` never gets the identity.
    const NEEDS_FIRST: bool;
    /// Whether the state is measured from its first element, and loses accuracy over many steps.
    const SHIFTED: bool;
    /// Whether it uses `quick_mul_add`, so that one lane of scalar code cannot stand in for a vector.
    const MULTIPLY_ADDS: bool;
    /// Whether `merge` takes far longer than `step`, so that kernels merge seldom. It then uses no `quick_mul_add`.
    const COSTLY_MERGE: bool = false;
    /// Whether `merge` only adds, so that [`Fold::rounded_away`] can tell its error.
    const ADDS: bool = false;
    /// Whether the state is one sum over `x` and `y`, and then that sum over each input and itself.
    const NORMS: bool = false;
    /// Whether the state is that of `CoMoments<f64>`, which a grid makes from the dot products of centred elements.
    const IS_CO_MOMENTS: bool = false;
    /// Whether a step needs so many registers that a long row should have few accumulators.
    const IS_HEAVY: bool = false;
    /// Whether the state has several fields, not counting what a mask adds.
    const IS_LARGE: bool = Self::Fields::VALUES + Self::Fields::POSITIONS > 1;
}

/// A fold in lanes of `L`. Each lane folds its own elements, and knows nothing of the others. The
/// elements `x` have a vector for each of the fold's streams.
pub trait Fold<L: Lane>: Folding {
    /// Whether the order of operations shows in the result.
    const ROUNDS: bool = L::FLOAT && !Self::IDEMPOTENT;

    /// The state that `merge` leaves any other unchanged with.
    fn identity<S: Simd>() -> State<Self, S, L>;

    /// Takes in one more element. In any one lane, `at` only grows.
    fn step<S: Simd>(
        state: State<Self, S, L>,
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L>;

    /// Joins two states.
    fn merge<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L>;

    /// The state of one element.
    #[inline(always)]
    fn first<S: Simd>(
        x: &[Vector<S, L>],
        at: Position<S, L>,
        params: &Params,
    ) -> State<Self, S, L> {
        // The element may equal the identity, which must not then keep its own position.
        let identity = Self::Fields::map_positions::<S, L>(
            Self::identity::<S>(),
            #[inline(always)]
            |_| at,
        );
        Self::step(identity, x, at, params)
    }

    /// As `step`, in the lanes where `passes` has all bits set, if the fold has a quicker way than to keep the old state
    /// in the others. Every lane has had its first element.
    #[inline(always)]
    fn step_where<S: Simd>(
        _: State<Self, S, L>,
        _x: &[Vector<S, L>],
        _passes: Vector<S, L>,
    ) -> Option<State<Self, S, L>> {
        None
    }

    /// For a fold that adds floats, the state that `merge(a, b)` lacks.
    #[inline(always)]
    fn rounded_away<S: Simd>(a: State<Self, S, L>, b: State<Self, S, L>) -> State<Self, S, L> {
        Self::Fields::zip::<S, L>(a, b, &mut rounding_error)
    }

    /// The lanes whose elements the fold does not leave out.
    #[inline(always)]
    fn passes<S: Simd>(_x: &[Vector<S, L>]) -> Mask<S, L> {
        Vector::zero().same_bits(Vector::zero())
    }

    /// The lanes of an element that is not NaN.
    #[inline(always)]
    fn is_number<S: Simd>(x: Vector<S, L>) -> Mask<S, L> {
        x.equals(x)
    }

    /// Takes in a whole register of narrow integers from each stream, where all lanes go to one result.
    /// The state must be sums, to which zeros add nothing.
    #[inline(always)]
    fn step_packed<S: Shuffles, T: Stored>(
        _state: State<Self, S, L>,
        _x: &[Packed<S, T>],
    ) -> State<Self, S, L> {
        unreachable!("kernels call `step_packed` only if the fold declares it")
    }
}

/// `a + b`, and `lost` plus what that sum rounded away (Knuth's two-sum).
#[inline(always)]
pub(super) fn add_exactly<S: Simd, L: Lane>(
    a: Vector<S, L>,
    b: Vector<S, L>,
    lost: Vector<S, L>,
) -> (Vector<S, L>, Vector<S, L>) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, lost + ((a - (sum - from_b)) + (b - from_b)))
}

/// What `a + b` rounds away. Where that is nothing, or the sum is not finite, it is −0, which changes no sum.
#[inline(always)]
pub(super) fn rounding_error<S: Simd, L: Lane>(a: Vector<S, L>, b: Vector<S, L>) -> Vector<S, L> {
    let (_, lost) = add_exactly(a, b, Vector::zero());
    lost.replace(lost.is_nan() | lost.equals(Vector::zero()), -Vector::zero())
}

/// `new` in the lanes where `mask` is set, and `old` in the rest.
#[inline(always)]
pub(crate) fn replace<F: Folding, S: Simd, L: Lane>(
    old: State<F, S, L>,
    mask: Mask<S, L>,
    new: State<F, S, L>,
) -> State<F, S, L> {
    S::small_frame(
        #[inline(always)]
        move || {
            zip::<F, S, L>(
                old,
                new,
                #[inline(always)]
                |old, new| old.replace(mask, new),
            )
        },
    )
}

/// Combines two states register by register.
#[inline(always)]
pub(crate) fn zip<F: Folding, S: Simd, L: Lane>(
    a: State<F, S, L>,
    b: State<F, S, L>,
    mut combine: impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
) -> State<F, S, L> {
    F::Fields::zip::<S, L>(a, b, &mut combine)
}
