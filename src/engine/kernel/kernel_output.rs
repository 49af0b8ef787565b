//! Where short rows and columns leave their states.
//!
//! They can have so many results that a second pass to finish them would take as long as the first,
//! with no input being read meanwhile. So the cheapest ops *finish inline*: their kernels finish a few
//! at a time, as they go. The rest share the kernels of their fold, which give totals.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::input::KernelInput;
use super::state::States;
use super::state_arrays::StateArrays;
use crate::array::{Convert, Element, Stored};
use crate::op::conversion::Conversion;
use crate::op::declaration::Declaration;
use crate::op::fold::{Fold, State};
use crate::op::params::Params;
use crate::simd::{Lane, Scalar, Signature, Simd, barrier};

/// All the types that the kernels for short rows and columns depend on.
pub(crate) trait Ending: 'static {
    type Fold: Fold<Self::Lane> + Fold<Self::RowLane> + Fold<Self::Total>;
    type Stored: Stored;
    type Lane: Lane;
    type RowLane: Lane;
    type Total: Lane;
    type Output: 'static;

    const INLINE_FINISH: bool;

    /// If so, columns that give totals need no other arrays.
    const PARTIALS_ARE_TOTALS: bool = States::<Self::Fold, Scalar, Self::Lane>::REGISTERS == 1
        && Self::Lane::KIND == Self::Total::KIND;

    /// The result, and whether it needs a retry.
    fn finish(
        total: State<Self::Fold, Scalar, Self::Total>,
        count: Self::Total,
        params: &Params,
    ) -> (Self::Output, bool);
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

    #[inline(always)]
    fn finish(
        total: State<O::Fold, Scalar, O::Total>,
        count: O::Total,
        params: &Params,
    ) -> (O::Output, bool) {
        (O::finish(total, count, params), O::needs_retry(total, count, params))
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

    fn finish(_: State<F, Scalar, W>, _: W, _: &Params) -> ((), bool) {
        ((), false)
    }
}

/// Room for each of a tile's totals, or for each of its results.
pub(crate) enum KernelOutput<'a, Out> {
    /// Totals that are to be merged or retried, and what one step in the tile is in their positions.
    Totals(&'a mut [u8], usize),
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
    totals: &'a mut [E::Total],
    results: &'a mut [MaybeUninit<E::Output>],
    position_step: usize,
    len: E::Total,
    params: &'a Params,
    needs_retry: bool,
}

impl<'a, E: Ending> Writer<'a, E> {
    const TOTAL_REGISTERS: usize = States::<E::Fold, Scalar, E::Total>::REGISTERS;

    #[inline(always)]
    pub(crate) fn new(output: KernelOutput<'a, E::Output>, len: usize, params: &'a Params) -> Self {
        let (totals, results, position_step) = match output {
            KernelOutput::Totals(totals, step) => {
                (bytemuck::cast_slice_mut(totals), &mut [][..], step)
            }
            KernelOutput::Results(results) => (&mut [][..], results, 1),
        };
        Self { totals, results, position_step, len: len.convert(), params, needs_retry: false }
    }

    /// Whether any result needs a retry. Callers rely on all of them being initialised by now.
    #[inline(always)]
    pub(crate) fn close(self) -> bool {
        assert!(self.results.is_empty());
        self.needs_retry
    }

    /// Writes the first `count` partials of columns.
    #[inline(always)]
    pub(crate) fn write_arrays<S: Simd>(
        &mut self,
        arrays: &mut StateArrays<'_, E::Lane>,
        count: usize,
    ) {
        let lanes = S::lanes::<E::Lane>();
        let (whole, arrays) = (count / lanes * lanes, arrays.window::<E::Fold>(0, count));
        if const { E::INLINE_FINISH } && !self.results.is_empty() {
            // Results are taken all at once, which leaves the loop no count to keep in memory.
            let results = self.results.split_off_mut(..whole).unwrap().chunks_exact_mut(lanes);
            for (vector, results) in results.enumerate() {
                self.finish::<S, E::Lane>(arrays.load::<E::Fold, S>(vector * lanes), results);
            }
        } else {
            let slots = self.totals.split_off_mut(..whole * Self::TOTAL_REGISTERS).unwrap();
            for (vector, slots) in slots.chunks_exact_mut(lanes * Self::TOTAL_REGISTERS).enumerate()
            {
                self.promote::<S, E::Lane>(arrays.load::<E::Fold, S>(vector * lanes), slots);
            }
        }
        for index in whole..count {
            self.write_lanes::<Scalar, E::Lane>(arrays.load::<E::Fold, Scalar>(index));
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
            let slots = self.totals.split_off_mut(..count * Self::TOTAL_REGISTERS).unwrap();
            self.promote::<S, L>(state, slots);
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
                    let (finished, needs_retry) = E::finish(total, self.len, self.params);
                    self.needs_retry |= needs_retry;
                    result.write(finished);
                }
                barrier();
            },
        )
    }

    /// The same, for totals.
    #[inline(always)]
    fn promote<S: Simd, L: Lane>(&self, state: State<E::Fold, S, L>, slots: &mut [E::Total])
    where
        E::Fold: Fold<L>,
    {
        S::frame(
            #[inline(always)]
            move || {
                let spilled = States::<E::Fold, S, L>::spill(state);
                let slots = &mut slots[..S::lanes::<L>() * Self::TOTAL_REGISTERS];
                for (lane, slot) in slots.chunks_exact_mut(Self::TOTAL_REGISTERS).enumerate() {
                    let total = States::<E::Fold, S, L>::lane::<E::Total>(&spilled, lane);
                    let total = States::<E::Fold, Scalar, E::Total>::reposition(
                        total,
                        self.position_step,
                        0,
                    );
                    States::<E::Fold, Scalar, E::Total>::write(total, slot);
                }
            },
        )
    }
}
