//! Where short rows and columns leave their states.
//!
//! They can have so many results that a second pass to finish them would take as long as the first,
//! with no input being read meanwhile. So the cheapest ops have *fused* kernels, which finish a few
//! at a time, as they go. The rest share the kernels of their fold, which give totals.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::planes::Planes;
use super::{Operands, States};
use crate::array::{Convert, Stored};
use crate::op::intake::Intake;
use crate::op::traits::{Fold, Params, State};
use crate::simd::{Lane, Scalar, Signature, Simd, barrier};
use crate::{Element, Reduction};

/// All the types that the kernels for short rows and columns depend on.
pub(super) trait Ending: 'static {
    type Fold: Fold<Self::Lane> + Fold<Self::RowLane> + Fold<Self::Total>;
    type Stored: Stored;
    type Lane: Lane;
    type RowLane: Lane;
    type Total: Lane;
    type Output: 'static;

    const FUSED: bool;

    /// If so, columns that give totals need no other planes.
    const PARTIALS_ARE_TOTALS: bool = States::<Self::Fold, Scalar, Self::Lane>::REGISTERS == 1
        && Self::Lane::KIND == Self::Total::KIND;

    /// The result, and whether it needs a rescue.
    fn finish(
        total: State<Self::Fold, Scalar, Self::Total>,
        count: Self::Total,
        params: &Params,
    ) -> (Self::Output, bool);
}

pub(super) struct Fused<O, T>(PhantomData<(O, T)>);

impl<O: Reduction<T>, T: Element> Ending for Fused<O, T> {
    type Fold = O::Fold;
    type Stored = <O::Intake as Intake<T>>::Stored;
    type Lane = O::Lane;
    type RowLane = O::RowLane;
    type Total = O::Total;
    type Output = O::Output;

    const FUSED: bool = true;

    #[inline(always)]
    fn finish(
        total: State<O::Fold, Scalar, O::Total>,
        count: O::Total,
        params: &Params,
    ) -> (O::Output, bool) {
        (O::finish(total, count, params), O::needs_rescue(total, count, params))
    }
}

pub(super) struct Unfinished<F, T, L, R, W>(PhantomData<(F, T, L, R, W)>);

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

    const FUSED: bool = false;

    fn finish(_: State<F, Scalar, W>, _: W, _: &Params) -> ((), bool) {
        ((), false)
    }
}

/// Room for each of a tile's totals, or for each of its results.
pub(crate) enum Outlet<'a, Out> {
    /// Totals that are to be merged or rescued, and what one step in the tile is in their positions.
    Totals(&'a mut [u8], usize),
    /// The results themselves, where the tile holds all of their elements.
    Results(&'a mut [MaybeUninit<Out>]),
}

/// The signature of the kernels for short rows and columns. Columns also take whether their rows are
/// streamed, and room for their planes. The result is whether any of the outlet's results needs a rescue.
pub(crate) struct FoldTile<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for FoldTile<Out> {
    type Input<'a> = (&'a Operands<'a>, bool);
    type Output<'a> = (Outlet<'a, Out>, &'a mut [u8]);
    type Result = bool;
}

/// Fills an outlet in order, from states of `len` elements each.
pub(super) struct Writer<'a, E: Ending> {
    totals: &'a mut [E::Total],
    results: &'a mut [MaybeUninit<E::Output>],
    position_step: usize,
    len: E::Total,
    params: &'a Params,
    needs_rescue: bool,
}

impl<'a, E: Ending> Writer<'a, E> {
    const TOTAL_REGISTERS: usize = States::<E::Fold, Scalar, E::Total>::REGISTERS;

    #[inline(always)]
    pub(super) fn new(outlet: Outlet<'a, E::Output>, len: usize, params: &'a Params) -> Self {
        let (totals, results, position_step) = match outlet {
            Outlet::Totals(totals, step) => (bytemuck::cast_slice_mut(totals), &mut [][..], step),
            Outlet::Results(results) => (&mut [][..], results, 1),
        };
        Self { totals, results, position_step, len: len.convert(), params, needs_rescue: false }
    }

    /// Whether any result needs a rescue. Callers rely on all of them being initialised by now.
    #[inline(always)]
    pub(super) fn close(self) -> bool {
        assert!(self.results.is_empty());
        self.needs_rescue
    }

    /// Writes the first `count` partials of columns.
    #[inline(always)]
    pub(super) fn write_planes<S: Simd>(&mut self, planes: &mut Planes<'_, E::Lane>, count: usize) {
        let lanes = S::lanes::<E::Lane>();
        let (whole, planes) = (count / lanes * lanes, planes.window::<E::Fold>(0, count));
        if const { E::FUSED } && !self.results.is_empty() {
            // Results are taken all at once, which leaves the loop no count to keep in memory.
            let results = self.results.split_off_mut(..whole).unwrap().chunks_exact_mut(lanes);
            for (vector, results) in results.enumerate() {
                self.finish::<S, E::Lane>(planes.load::<E::Fold, S>(vector * lanes), results);
            }
        } else {
            let slots = self.totals.split_off_mut(..whole * Self::TOTAL_REGISTERS).unwrap();
            for (vector, slots) in slots.chunks_exact_mut(lanes * Self::TOTAL_REGISTERS).enumerate()
            {
                self.promote::<S, E::Lane>(planes.load::<E::Fold, S>(vector * lanes), slots);
            }
        }
        for index in whole..count {
            self.write_lanes::<Scalar, E::Lane>(planes.load::<E::Fold, Scalar>(index));
        }
    }

    /// Writes each lane of `state`.
    #[inline(always)]
    pub(super) fn write_lanes<S: Simd, L: Lane>(&mut self, state: State<E::Fold, S, L>)
    where
        E::Fold: Fold<L>,
    {
        let count = S::lanes::<L>();
        // An outlet of totals has no results, so the bounds check also tells the two apart.
        if const { E::FUSED } && count <= self.results.len() {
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
                    let (finished, needs_rescue) = E::finish(total, self.len, self.params);
                    self.needs_rescue |= needs_rescue;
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
