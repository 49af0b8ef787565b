//! What a declaration expands to.

use std::cmp::Ordering;
use std::fmt::Debug;

use super::gate::Tally;
use super::intake::Intake;
use crate::Error;
use crate::array::{Cast, Convert, Element, Stored};
use crate::simd::{Arity, Blocks, Fields, Lane, Mask, Packed, Position, Scalar, Simd, Vector};

/// An op that reduces elements of type `T`. The ops are in [`op`](crate::op), and
/// [`reductions!`](crate::reductions) declares more. The trait's other items are private, and it is
/// not to be implemented by hand.
///
/// ```
/// use lanefold::{Reduction, op};
///
/// let total: <op::Sum as Reduction<i8>>::Output = lanefold::sum(&[100i8, 100]);
/// assert_eq!(total, 200i64);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of one input with elements of type `{T}`",
    note = "a pair op, such as Dot, goes to `reduce_pair`; one such as Add or Maximum goes to `broadcast`",
    note = "the module `lanefold::op` lists the ops and the types that each takes"
)]
pub trait Reduction<T: Element>: Op {
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;

    /// How elements reach the kernels.
    #[doc(hidden)]
    type Intake: Intake<T>;
    /// The op whose kernels this one runs: itself, or one that differs only in `finish`.
    #[doc(hidden)]
    type Fold: Fold<Self::Lane> + Fold<Self::RowLane> + Fold<Self::Total>;
    /// What elements are loaded as, and what a block is folded in.
    #[doc(hidden)]
    type Lane: Lane;
    /// The same for rows, whose blocks are longer: `Lane`, or a wider type.
    #[doc(hidden)]
    type RowLane: Lane;
    /// What the results of blocks are merged in.
    #[doc(hidden)]
    type Total: Lane;
    /// What `finish` needs to know of the elements that a mask leaves.
    #[doc(hidden)]
    type Tally: Tally;
    /// If `RESCUES`, the op that gives the results for which `needs_rescue` holds. It gets this op's
    /// parameters.
    #[doc(hidden)]
    type Rescue: Reduction<T, Output = Self::Output>;

    /// The result of reducing an axis of length 0, unless that is an error.
    #[doc(hidden)]
    const EMPTY: Option<Self::Output>;
    /// The result where a mask leaves nothing, unless that is what `finish` makes of the identity.
    #[doc(hidden)]
    const IF_ALL_MASKED: Option<Self::Output>;
    /// The result where `SkipNan` leaves nothing, unless that is the one for a mask.
    #[doc(hidden)]
    const IF_ALL_NAN: Option<Self::Output> = None;
    #[doc(hidden)]
    const RESCUES: bool;
    /// The most elements whose result is sure to fit its type, if more can make an integer overflow.
    #[doc(hidden)]
    const FITS: Option<u64>;
    /// Whether it has `is_settled`.
    #[doc(hidden)]
    const SETTLES: bool;
    /// Whether it has `is_vacant`.
    #[doc(hidden)]
    const SKIPS: bool = false;
    /// Whether it has kernels of its own for short rows and columns, which also finish.
    #[doc(hidden)]
    const FUSED: bool = false;

    /// The result, from the state of all `count` elements.
    #[doc(hidden)]
    fn finish(total: Total<Self, T>, count: Self::Total, params: &Params) -> Self::Output;

    #[doc(hidden)]
    #[inline(always)]
    fn needs_rescue(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// Whether a total that `needs_rescue` is right after all if its elements have moderate sizes.
    #[doc(hidden)]
    #[inline(always)]
    fn stands_if_moderate(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// For a rescue: whether the exact result is an integer below the range of its type, in it or above it.
    #[doc(hidden)]
    #[inline(always)]
    fn excess(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> Ordering {
        Ordering::Equal
    }

    /// The rescue's state for the same elements, from a total that needs no rescue.
    #[doc(hidden)]
    fn to_rescue(_: Total<Self, T>, _: Self::Total, _: &Params) -> Total<Self::Rescue, T> {
        unreachable!("an op with a rescue declares `to_rescue`")
    }

    /// Whether no more elements can change the result.
    #[doc(hidden)]
    #[inline(always)]
    fn is_settled(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// Whether every element was skipped.
    #[doc(hidden)]
    #[inline(always)]
    fn is_vacant(_total: Total<Self, T>) -> bool {
        false
    }

    /// The result for two elements.
    #[doc(hidden)]
    #[inline]
    fn combine(a: T, b: T) -> Self::Output {
        reduce_two::<Self, T>(a, b)
    }
}

/// An op that reduces two inputs with elements of type `T`. The ops are in [`op`](crate::op), and
/// [`reductions!`](crate::reductions) declares more. The trait's other items are private, and it is
/// not to be implemented by hand.
///
/// ```
/// use lanefold::{PairReduction, op};
///
/// let product: <op::Dot as PairReduction<u8>>::Output = lanefold::dot(&[200u8], &[200])?;
/// assert_eq!(product, 40_000u64);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reduction of two inputs with elements of type `{T}`",
    note = "an op such as Sum goes to `reduce`; one such as Add or Maximum goes to `broadcast`",
    note = "the module `lanefold::op` lists the pair ops and the types that each takes"
)]
pub trait PairReduction<T: Element>: Op {
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;

    /// The same op as the kernels know it: its fold has the streams of both inputs.
    #[doc(hidden)]
    type Inner: Reduction<T, Output = Self::Output>;

    #[doc(hidden)]
    fn inner(self) -> Self::Inner;
}

/// The result of an op without parameters for two elements.
#[inline]
pub(super) fn reduce_two<O: Reduction<T>, T: Element>(a: T, b: T) -> O::Output {
    let params = &Params::NONE;
    let [a, b] = [a, b].map(|element| {
        let [mut first, mut second] = [[bytemuck::Zeroable::zeroed()]; 2];
        O::Intake::stage::<Scalar>(
            bytemuck::cast_slice(&[element]),
            &mut first,
            &mut second,
            params,
        );
        let parts = [first, second].map(|part| Vector::load(&part));
        let parts = &parts[..<O::Fold as Folding>::Streams::PARTS];
        <O::Fold as Fold<O::Lane>>::first::<Scalar>(parts, Position::zero(), params)
    });
    let both = <O::Fold as Fold<O::Lane>>::merge::<Scalar>(a, b);
    let total = <O::Fold as Folding>::Fields::convert::<O::Lane, O::Total>(both);
    O::finish(total, 2u8.convert(), params)
}

/// An op whose results combine by the op itself, so that
/// [`Reduce::accumulate_into`](crate::Reduce::accumulate_into) takes it: `Sum`, `Prod`, `Min`, `Max`,
/// `Any`, `All`, the bit ops, and `SkipNan` or `Wrapping` of these. It cannot be implemented outside this crate.
///
/// ```compile_fail,E0277
/// use lanefold::{ViewMut, op, reduce};
///
/// reduce(op::Mean, &[1.0f32]).accumulate_into(&mut ViewMut::new(&mut [0.0], &[])?)?;
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "results of `{Self}` cannot be accumulated",
    note = "`accumulate_into` takes Sum, Prod, Min, Max, Any, All and the bit ops; an `Accumulator` takes every op"
)]
pub trait Accumulate: Op + BuiltIn {}

/// Seals [`Accumulate`], which would not pass a user's op its parameters.
pub trait BuiltIn {}

/// What is the same about an op for every element type.
pub trait Op: Copy + Debug + 'static {
    /// The name of its type.
    const NAME: &'static str;

    /// Its fields, for the kernels.
    fn params(&self) -> Params;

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

/// The state of fold `F`, in lanes of `L` on backend `S`.
pub type State<F, S, L> = <<F as Folding>::Fields as Fields>::Of<S, L>;

/// The state that op `O` merges and finishes.
pub type Total<O, T> = State<<O as Reduction<T>>::Fold, Scalar, <O as Reduction<T>>::Total>;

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
    const ANCHORED: bool;
    /// Whether it uses `mul_add`, so that one lane of scalar code cannot stand in for a vector.
    const MULTIPLY_ADDS: bool;
    /// Whether the state is one sum over `x` and `y`, and then that sum over each input and itself.
    const NORMS: bool = false;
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

    /// The lanes of an element that is not NaN.
    #[inline(always)]
    fn is_number<S: Simd>(x: Vector<S, L>) -> Mask<S, L> {
        x.equals(x)
    }

    /// Takes in a whole register of narrow integers from each stream, where all lanes go to one result.
    /// The state must be sums, to which zeros add nothing.
    #[inline(always)]
    fn step_packed<S: Blocks, T: Stored>(
        _state: State<Self, S, L>,
        _x: &[Packed<S, T>],
    ) -> State<Self, S, L> {
        unreachable!("kernels call `step_packed` only if the fold declares it")
    }
}

/// `new` in the lanes where `mask` is set, and `old` in the rest.
#[inline(always)]
pub(crate) fn replace<F: Folding, S: Simd, L: Lane>(
    old: State<F, S, L>,
    mask: Mask<S, L>,
    new: State<F, S, L>,
) -> State<F, S, L> {
    zip::<F, S, L>(
        old,
        new,
        #[inline(always)]
        |old, new| old.replace(mask, new),
    )
}

/// Combines two states register by register.
#[inline(always)]
pub(crate) fn zip<F: Folding, S: Simd, L: Lane>(
    a: State<F, S, L>,
    b: State<F, S, L>,
    mut combine: impl FnMut(Vector<S, L>, Vector<S, L>) -> Vector<S, L>,
) -> State<F, S, L> {
    S::frame(
        #[inline(always)]
        move || F::Fields::zip::<S, L>(a, b, &mut combine),
    )
}
