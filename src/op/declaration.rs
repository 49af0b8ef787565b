//! What the declaration of a reduction expands to, for each element type.

use std::any::Any;

use super::conversion::Conversion;
use super::filter::Tally;
use super::fold::{Fold, Folding, State};
use super::params::Params;
use crate::array::{Cast, Convert, Element};
use crate::simd::{Arity, Fields, Lane, Mask, Position, ResultLanes, Scalar, Simd, Vector};

/// All that kernels need to know of a reduction of elements `T`. Its fold reads all of its inputs.
pub trait Declaration<T: Element>: Sized + 'static {
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;

    /// How elements reach the kernels.
    type Conversion: Conversion<T>;
    /// The op whose kernels this one runs: itself, or one that differs only in `finish`.
    type Fold: Fold<Self::Lane> + Fold<Self::RowLane> + Fold<Self::Total>;
    /// What elements are loaded as, and what a block is folded in.
    type Lane: Lane;
    /// The same for rows, whose blocks are longer: `Lane`, or a wider type.
    type RowLane: Lane;
    /// What the results of blocks are merged in.
    type Total: Lane;
    /// What `finish` needs to know of the elements that a mask leaves.
    type Tally: Tally;
    /// If `RETRIES`, the op that gives the results for which `needs_retry` holds. It gets this op's
    /// parameters.
    type Retry: Declaration<T, Output = Self::Output>;

    /// The name of a built-in op, by which its precompiled kernels are found. Any other op has none.
    const BUILT_IN_NAME: &'static str = "";
    /// Whether its code is all this crate's, and so never panics.
    const IS_BUILT_IN: bool = !Self::BUILT_IN_NAME.is_empty();
    /// The result of reducing an axis of length 0, unless that is an error.
    const EMPTY: Option<Self::Output>;
    /// The result where a mask leaves nothing, unless that is what `finish` makes of the identity.
    const IF_ALL_MASKED: Option<Self::Output>;
    /// The result where `SkipNan` leaves nothing, unless that is the one for a mask.
    const IF_ALL_NAN: Option<Self::Output> = None;
    /// Whether it has `needs_retry`.
    const RETRIES: bool;
    /// The most elements whose result is sure to fit its type, if more can make an integer overflow.
    const FITS: Option<u64>;
    /// Whether it has `is_settled`.
    const SETTLES: bool;
    /// Whether it has `is_vacant`.
    const SKIPS: bool = false;
    /// Whether it has kernels of its own for short rows and columns, which also finish.
    const INLINE_FINISH: bool = false;

    /// The result, from the state of all `count` elements.
    fn finish(total: Total<Self, T>, count: Self::Total, params: &Params) -> Self::Output;

    /// Whether the result must be computed again, by the slower `Retry`.
    #[inline(always)]
    fn needs_retry(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// `finish` and `needs_retry` for a whole vector of totals. Only a built-in op has it, and only if its results are numbers of the type of
    /// its totals.
    #[inline(always)]
    fn finish_vector<S: Simd>(
        _total: State<Self::Fold, S, Self::Total>,
        _count: Vector<S, Self::Total>,
        _params: &Params,
    ) -> FinishedVector<S, Self::Total> {
        const { panic!("the op's `finish` is not vector code") }
    }

    /// Whether a total that `needs_retry` gives the very result of its retry, if nothing overflowed or underflowed
    /// on the way to it. Only its own elements can then have made it 0, infinite or NaN.
    #[inline(always)]
    fn stands_in_range(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// For a retry: −1 if the exact result is an integer below the range of its type, 1 if it is above it, and else 0.
    #[inline(always)]
    fn excess(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> i8 {
        0
    }

    /// The retry's state for the same elements, from a total that needs no retry, or that stands.
    fn to_retry(_: Total<Self, T>, _: Self::Total, _: &Params) -> Total<Self::Retry, T> {
        unreachable!("an op with a retry declares `to_retry`")
    }

    /// Whether no more elements can change the result.
    #[inline(always)]
    fn is_settled(_total: Total<Self, T>, _count: Self::Total, _params: &Params) -> bool {
        false
    }

    /// Whether every element was skipped.
    #[inline(always)]
    fn is_vacant(_total: Total<Self, T>) -> bool {
        false
    }

    /// The result for two elements.
    #[inline]
    fn combine(a: T, b: T) -> Self::Output {
        reduce_two::<Self, T>(a, b)
    }
}

/// A reduction whose `finish` and `needs_retry` are vector code, as its fold is, so that a backend can record
/// all of it. They may change the size of a lane, and so run on backends of one lane.
pub trait VectorFinish<T: Element>: Declaration<T, Output: ResultLanes> {
    /// As [`Declaration::finish`].
    fn finish_lanes<S: Simd>(
        total: State<Self::Fold, S, Self::Total>,
        count: Vector<S, Self::Total>,
        params: &Params,
    ) -> <Self::Output as ResultLanes>::Of<S>;

    /// As [`Declaration::needs_retry`].
    #[inline(always)]
    fn needs_retry_lanes<S: Simd>(
        _total: State<Self::Fold, S, Self::Total>,
        _count: Vector<S, Self::Total>,
        _params: &Params,
    ) -> Mask<S, Self::Total> {
        Mask::none()
    }

    /// As [`Declaration::excess`].
    #[inline(always)]
    fn excess_lanes<S: Simd>(
        _total: State<Self::Fold, S, Self::Total>,
        _count: Vector<S, Self::Total>,
        _params: &Params,
    ) -> Vector<S, i8> {
        Vector::zero()
    }

    /// As [`Declaration::is_vacant`]: 1 if it is, and else 0.
    #[inline(always)]
    fn is_vacant_lanes<S: Simd>(_total: State<Self::Fold, S, Self::Total>) -> Vector<S, u8> {
        Vector::zero()
    }
}

/// A vector of results, and the lanes that need a retry.
pub struct FinishedVector<S: Simd, W: Lane> {
    pub(crate) results: Vector<S, W>,
    pub(crate) needs_retry: Mask<S, W>,
}

impl<S: Simd, W: Lane> FinishedVector<S, W> {
    /// Finishes a vector of totals by op `O`.
    #[inline(always)]
    pub fn of<O: VectorFinish<T, Total = W>, T: Element>(
        total: State<O::Fold, S, W>,
        count: Vector<S, W>,
        params: &Params,
    ) -> Self
    where
        O::Fold: Fold<W>,
    {
        let results = same_type(O::finish_lanes(total, count, params));
        Self { results, needs_retry: O::needs_retry_lanes(total, count, params) }
    }
}

/// Gives `result` as type `B`, which it must already have. Generic code cannot state that as a bound.
#[inline(always)]
pub(super) fn same_type<A: 'static, B: Copy + 'static>(result: A) -> B {
    *(&result as &dyn Any).downcast_ref().expect("a result has the type of a total")
}

/// The state that op `O` merges and finishes.
pub type Total<O, T> = State<<O as Declaration<T>>::Fold, Scalar, <O as Declaration<T>>::Total>;

/// The result of an op without parameters for two elements.
#[inline]
pub(super) fn reduce_two<O: Declaration<T>, T: Element>(a: T, b: T) -> O::Output {
    let params = &Params::NONE;
    let [a, b] = [a, b].map(|element| {
        let [mut first, mut second] = [[bytemuck::Zeroable::zeroed()]; 2];
        O::Conversion::stage::<Scalar>(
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
    let total = <O::Fold as Folding>::Fields::convert::<Scalar, O::Lane, O::Total>(both);
    O::finish(total, 2u8.convert(), params)
}
