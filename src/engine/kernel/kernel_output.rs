//! Where short rows and columns leave their states.
//!
//! They can have so many results that a second pass to finish them would take as long as the first,
//! with no input being read meanwhile. So the cheapest ops *finish inline*: their kernels finish a few
//! at a time, as they go. The rest share the kernels of their fold, which give totals.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::input::KernelInput;
use super::state::States;
use crate::array::{Convert, Element, Stored};
use crate::op::conversion::Conversion;
use crate::op::declaration::{Declaration, FinishedVector};
use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{
    Fields, Lane, Scalar, Signature, Simd, StateArrays, StateForm, Vector, barrier,
    has_stayed_in_range,
};

/// All the types that the kernels for short rows and columns depend on.
pub(crate) trait Ending: 'static {
    type Fold: Fold<Self::Lane> + Fold<Self::RowLane> + Fold<Self::Total>;
    type Stored: Stored;
    type Lane: Lane;
    type RowLane: Lane;
    type Total: Lane;
    type Output: 'static;

    const INLINE_FINISH: bool;
    const RETRIES: bool = false;

    /// If so, columns that give totals need no other arrays.
    const PARTIALS_ARE_TOTALS: bool = is_total::<Self::Fold, Self::Lane, Self::Total>();

    /// The result, whether it needs a retry, and whether it stands if nothing left the range.
    fn finish(
        total: State<Self::Fold, Scalar, Self::Total>,
        count: Self::Total,
        params: &Params,
    ) -> (Self::Output, bool, bool);

    /// As [`Declaration::finish_vector`].
    fn finish_vector<S: Simd>(
        _: State<Self::Fold, S, Self::Total>,
        _: Vector<S, Self::Total>,
        _: &Params,
    ) -> FinishedVector<S, Self::Total> {
        unreachable!("it does not finish inline")
    }
}

/// Whether a state in lanes of `L` is a total as it is. A position would still need scaling.
const fn is_total<F: Folding, L: Lane, W: Lane>() -> bool {
    L::KIND == W::KIND && F::Fields::POSITIONS == 0
}

pub(crate) struct InlineFinish<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> Ending for InlineFinish<O, T> {
    type Fold = O::Fold;
    type Stored = <O::Conversion as Conversion<T>>::Stored;
    type Lane = O::Lane;
    type RowLane = O::RowLane;
    type Total = O::Total;
    type Output = O::Output;

    const INLINE_FINISH: bool = true;
    const RETRIES: bool = O::RETRIES;

    #[inline(always)]
    fn finish(
        total: State<O::Fold, Scalar, O::Total>,
        count: O::Total,
        params: &Params,
    ) -> (O::Output, bool, bool) {
        let stands = O::stands_in_range(total, count, params);
        (O::finish(total, count, params), O::needs_retry(total, count, params), stands)
    }

    #[inline(always)]
    fn finish_vector<S: Simd>(
        totals: State<O::Fold, S, O::Total>,
        count: Vector<S, O::Total>,
        params: &Params,
    ) -> FinishedVector<S, O::Total> {
        O::finish_vector(totals, count, params)
    }
}

pub(crate) struct Unfinished<F, T, L, R, W>(PhantomData<(F, T, L, R, W)>);

impl<F, T: Stored, L: Lane, R: Lane, W: Lane> Ending for Unfinished<F, T, L, R, W>
where
    F: Fold<L> + Fold<R> + Fold<W>,
{
    type Fold = F;
    type Stored = T;
    type Lane = L;
    type RowLane = R;
    type Total = W;
    type Output = ();

    const INLINE_FINISH: bool = false;

    fn finish(_: State<F, Scalar, W>, _: W, _: &Params) -> ((), bool, bool) {
        ((), false, false)
    }
}

/// Room for each of a tile's totals, or for each of its results.
pub(crate) enum KernelOutput<'a, Out> {
    /// Totals that are to be merged or retried, and what one step in the tile is in their positions.
    Totals(&'a StateArrays<'a>, usize),
    /// The results themselves, where the tile holds all of their elements.
    Results(&'a mut [MaybeUninit<Out>]),
}

/// The signature of the kernels for short rows and columns. Columns also take whether their rows are
/// streamed, and room for their arrays. The result is whether any of the output's results needs a retry.
pub(crate) struct FoldTile<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for FoldTile<Out> {
    type Input<'a> = (&'a KernelInput<'a>, bool);
    type Output<'a> = (KernelOutput<'a, Out>, &'a mut [u8]);
    type Result = bool;
}

/// Fills an output in order, from states of `len` elements each.
pub(crate) struct Writer<'a, E: Ending> {
    totals: StateArrays<'a>,
    results: &'a mut [MaybeUninit<E::Output>],
    position_step: usize,
    len: E::Total,
    params: &'a Params,
    needs_retry: bool,
    all_stand: bool,
}

impl<'a, E: Ending> Writer<'a, E> {
    const FORM: StateForm = States::<E::Fold, Scalar, E::Total>::FORM;

    #[inline(always)]
    pub(crate) fn new(output: KernelOutput<'a, E::Output>, len: usize, params: &'a Params) -> Self {
        let (totals, results, position_step) = match output {
            KernelOutput::Totals(totals, step) => (totals.of(Self::FORM), &mut [][..], step),
            KernelOutput::Results(results) => {
                (StateArrays::new(&mut [], Self::FORM, 0), results, 1)
            }
        };
        Self {
            totals,
            results,
            position_step,
            len: len.convert(),
            params,
            needs_retry: false,
            all_stand: true,
        }
    }

    /// Whether any result needs a retry.
    #[inline(always)]
    pub(crate) fn close(self) -> bool {
        let (fails_test, all_stand) = self.close_unchecked();
        fails_test && !(all_stand && has_stayed_in_range())
    }

    /// Whether any result fails the test for a retry, and whether all stand if nothing left the range. Callers rely
    /// on all of them being initialised by now.
    #[inline(always)]
    pub(crate) fn close_unchecked(self) -> (bool, bool) {
        assert!(self.results.is_empty());
        (self.needs_retry, self.all_stand)
    }

    /// Writes the first `count` partials of columns.
    #[inline(always)]
    pub(crate) fn write_arrays<S: Simd>(&mut self, arrays: StateArrays<'_>, count: usize) {
        let lanes = S::lanes::<E::Lane>();
        let (whole, arrays) = (count / lanes * lanes, &arrays.window(0, count));
        if const { E::INLINE_FINISH } && !self.results.is_empty() {
            // Results are taken all at once, which leaves the loop no count to keep in memory.
            let results = self.results.split_off_mut(..whole).unwrap().chunks_exact_mut(lanes);
            for (vector, results) in results.enumerate() {
                self.finish::<S, E::Lane>(
                    States::<E::Fold, S, E::Lane>::load(arrays, vector * lanes),
                    results,
                );
            }
        } else if const { !E::PARTIALS_ARE_TOTALS } {
            for vector in 0..count / lanes {
                self.promote::<S, E::Lane>(States::<E::Fold, S, E::Lane>::load(
                    arrays,
                    vector * lanes,
                ));
            }
        }
        for index in whole..count {
            self.write_lanes::<Scalar, E::Lane>(States::<E::Fold, Scalar, E::Lane>::load(
                arrays, index,
            ));
        }
    }

    /// Writes each lane of `state`.
    #[inline(always)]
    pub(crate) fn write_lanes<S: Simd, L: Lane>(&mut self, state: State<E::Fold, S, L>)
    where
        E::Fold: Fold<L>,
    {
        let count = S::lanes::<L>();
        // An output of totals has no results, so the bounds check also tells the two apart.
        if const { E::INLINE_FINISH } && count <= self.results.len() {
            let results = self.results.split_off_mut(..count).unwrap();
            self.finish::<S, L>(state, results);
        } else {
            self.promote::<S, L>(state);
        }
    }

    /// Makes a result of each lane. The compiler makes vectors of the lanes again.
    #[inline(always)]
    fn finish<S: Simd, L: Lane>(
        &mut self,
        state: State<E::Fold, S, L>,
        results: &mut [MaybeUninit<E::Output>],
    ) where
        E::Fold: Fold<L>,
    {
        S::frame(
            #[inline(always)]
            move || {
                let spilled = States::<E::Fold, S, L>::spill(state);
                for (lane, result) in results[..S::lanes::<L>()].iter_mut().enumerate() {
                    let total = States::<E::Fold, S, L>::lane::<E::Total>(&spilled, lane);
                    let (finished, needs_retry, stands) = E::finish(total, self.len, self.params);
                    self.all_stand &= stands;
                    self.needs_retry |= needs_retry;
                    result.write(finished);
                }
                barrier();
            },
        )
    }

    /// The same, for the next totals.
    #[inline(always)]
    fn promote<S: Simd, L: Lane>(&mut self, state: State<E::Fold, S, L>)
    where
        E::Fold: Fold<L>,
    {
        type Totals<E> = States<<E as Ending>::Fold, Scalar, <E as Ending>::Total>;

        let (totals, step) = (self.totals.take(S::lanes::<L>()), self.position_step);
        if const { is_total::<E::Fold, L, E::Total>() } {
            return States::<E::Fold, S, L>::store(state, &totals, 0);
        }
        S::frame(
            #[inline(always)]
            move || {
                let (spilled, totals) =
                    (States::<E::Fold, S, L>::spill(state), totals.of(Self::FORM));
                // The compiler makes vectors only of stores that go to one array in turn.
                Totals::<E>::map(
                    <E::Fold as Fold<E::Total>>::identity::<Scalar>(),
                    #[inline(always)]
                    |array, unused| {
                        for lane in 0..S::lanes::<L>() {
                            let total = States::<E::Fold, S, L>::lane::<E::Total>(&spilled, lane);
                            let total = Totals::<E>::reposition(total, step, 0);
                            totals.write(array, lane, Totals::<E>::register(total, array).0);
                        }
                        unused
                    },
                );
            },
        )
    }
}
