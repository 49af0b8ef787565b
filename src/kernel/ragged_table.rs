//! What `reduce_slices` needs of an op and an element type, beyond their [`Recipe`](super::Recipe). It
//! is a table of its own, so that other calls do not compile it.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::column_cuts::{ColumnCuts, FoldColumnCuts};
use super::outlet::Fused;
use super::ragged::{FoldCuts, LongCuts, ShortCuts};
use super::stage::{Gather, gather};
use super::table::Shared;
use super::{Finisher, States, StoredFor, Table};
use crate::array::Convert;
use crate::op::traits::{Fold, Folding, Params};
use crate::simd::{Blocks, Entry, Kernel, Scalar, Signature};
use crate::{Element, Isa, Reduction};

/// Everything up to the last step, with the types erased.
pub(crate) struct RaggedKernels {
    pub(crate) short: Entry<FoldCuts>,
    /// A fold with multiply-adds has none: a call of the kernel for rows costs little beside its work.
    pub(crate) long: Option<Entry<FoldCuts>>,
    pub(crate) gather: Gather,
}

pub(crate) struct RaggedRecipe<Out: 'static> {
    pub(crate) kernels: RaggedKernels,
    pub(crate) finish: Entry<FinishCuts<Out>>,
    /// Only the ops that pooling mostly uses have it: the fused ones, without positions.
    pub(crate) columns: Option<Entry<FoldColumnCuts<Out>>>,
    /// The result of an empty slice.
    pub(crate) empty: fn(&Params) -> Out,
}

/// A total for each of some cuts.
#[derive(Clone, Copy)]
pub(crate) struct CutTotals<'a> {
    pub(crate) bytes: &'a [u8],
    /// Where each starts on the axis.
    pub(crate) starts: &'a [usize],
    pub(crate) lens: &'a [u32],
    pub(crate) params: &'a Params,
}

/// The signature that initialises all of its output with the results of cuts, and tells whether any
/// needs a rescue.
pub(crate) struct FinishCuts<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for FinishCuts<Out> {
    type Input<'a> = &'a CutTotals<'a>;
    type Output<'a> = &'a mut [MaybeUninit<Out>];
    type Result = bool;
}

pub(crate) struct RaggedTable<O, T>(PhantomData<(O, T)>);

impl<O: Reduction<T>, T: Element> RaggedTable<O, T> {
    const SHORT: Entry<FoldCuts> = Entry::new::<ShortCuts<Shared<O, T>>>();

    const LONG: Option<Entry<FoldCuts>> = if O::Fold::MULTIPLY_ADDS {
        None
    } else {
        Some(Entry::new::<LongCuts<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>>())
    };

    const COLUMNS: Option<Entry<FoldColumnCuts<O::Output>>> =
        if Table::<O, T>::FUSED && !Table::<O, T>::TRAITS.positions {
            Some(Entry::new::<ColumnCuts<Fused<O, T>>>())
        } else {
            None
        };

    pub(crate) const RECIPE: &'static RaggedRecipe<O::Output> = &RaggedRecipe {
        kernels: RaggedKernels { short: Self::SHORT, long: Self::LONG, gather: gather::<T::Raw> },
        finish: Entry::new::<Self>(),
        columns: Self::COLUMNS,
        empty: Self::empty,
    };

    /// The same as where a mask leaves nothing.
    fn empty(params: &Params) -> O::Output {
        let identity = <O::Fold as Fold<O::Total>>::identity::<Scalar>();
        O::IF_ALL_MASKED.unwrap_or_else(|| O::finish(identity, 0u8.convert(), params))
    }
}

impl<O: Reduction<T>, T: Element> Kernel<FinishCuts<O::Output>> for RaggedTable<O, T> {
    #[inline(always)]
    fn run<S: Blocks>(totals: &CutTotals<'_>, results: &mut [MaybeUninit<O::Output>]) -> bool {
        let (params, mut needs_rescue) = (*totals.params, false);
        let cuts = Finisher::<O, T>::each(totals.bytes).zip(totals.starts.iter().zip(totals.lens));
        assert!(cuts.len() >= results.len());
        for (result, (total, (&start, &len))) in results.iter_mut().zip(cuts) {
            // An op with a result for no elements may divide by the count. A signed one converts faster.
            let (is_empty, least) = (len == 0, O::IF_ALL_MASKED.is_some().into());
            let count = (len.max(least) as i32).convert();
            let total = States::<O::Fold, Scalar, O::Total>::reposition(
                total,
                1,
                if is_empty { 0 } else { start },
            );
            let finished = O::finish(total, count, &params);
            needs_rescue |= !is_empty & O::needs_rescue(total, count, &params);
            result.write(select_unpredictable(
                is_empty,
                O::IF_ALL_MASKED.unwrap_or(finished),
                finished,
            ));
        }
        needs_rescue
    }
}

/// The code of the loops for short cuts, long cuts and ragged columns, for `scripts/asm` to look up. A loop
/// that the op does not have is null.
pub const fn ragged_addresses<O: Reduction<T>, T: Element>(isa: Isa) -> [*const (); 3] {
    [
        RaggedTable::<O, T>::SHORT.point(isa) as _,
        if let Some(long) = RaggedTable::<O, T>::LONG {
            long.point(isa) as _
        } else {
            std::ptr::null()
        },
        if let Some(columns) = RaggedTable::<O, T>::COLUMNS {
            columns.point(isa) as _
        } else {
            std::ptr::null()
        },
    ]
}
