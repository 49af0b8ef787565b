//! A whole slice, with no plan: the way for inputs that take less time than planning would.

use super::Call;
use super::schedule::PARALLEL_BYTES;
use crate::array::{AxisSet, Convert, Dims, Stored};
use crate::kernel::order::MAX_ROW_BLOCKS;
use crate::kernel::{
    Finisher, MAX_REGISTERS, Operands, Recipe, RowsInput, States, StoredFor, Table, fold_lone_row,
};
use crate::op::intake::Intake;
use crate::op::traits::{Fold, Folding, Params, State, Total};
use crate::simd::{Lane, Portable, Scalar, Span, Streams, Supported};
use crate::{Cast, Element, Reduction};

/// Reduces `values`, which is not empty, to the same bits as a planned call gives.
#[inline]
pub(crate) fn fold_slice<O: Reduction<T>, T: Element>(values: &[T], params: &Params) -> O::Output {
    let data = Span::new::<T::Raw>(bytemuck::cast_slice(values));
    if const { O::Intake::STAGED } {
        return plan_slice(Table::<O, T>::RECIPE, data, params);
    }
    if values.len() > Table::<O, T>::TRAITS.short_row {
        return fold_long_slice::<O, T>(values, params);
    }
    // The baseline would round a multiply-add twice.
    if const { O::Fold::MULTIPLY_ADDS } {
        return plan_slice(Table::<O, T>::RECIPE, data, params);
    }
    let partial = fold_short_slice::<O::Fold, StoredFor<O, T>, O::RowLane>(
        bytemuck::cast_slice(values),
        params,
    );
    finish::<O, T>(
        States::<O::Fold, Scalar, O::RowLane>::promote::<O::Total>(partial),
        data,
        params,
    )
}

/// A lone short row fills only one block, so a wider instruction set has nothing to add.
#[inline]
fn fold_short_slice<F: Fold<L>, T: Stored, L: Lane>(
    values: &[T],
    params: &Params,
) -> State<F, Scalar, L> {
    fold_lone_row::<Portable, F, T, L>(Streams::new(&[Span::new(values).whole()]), params)
}

#[inline(never)]
fn fold_long_slice<O: Reduction<T>, T: Element>(values: &[T], params: &Params) -> O::Output {
    let (data, traits) = (Span::new::<T::Raw>(bytemuck::cast_slice(values)), Table::<O, T>::TRAITS);
    // An op that can stop early looks at its total after each block.
    let blocks = if O::SETTLES { 1 } else { MAX_ROW_BLOCKS };
    if size_of_val(values) >= PARALLEL_BYTES
        || values.len() > blocks * traits.row_steps * traits.round
    {
        return plan_slice(Table::<O, T>::RECIPE, data, params);
    }
    let mut buffer = [0u64; MAX_REGISTERS];
    let buffer = bytemuck::cast_slice_mut(&mut buffer);
    let operands = &Operands { tiles: &[data.whole()], params };
    let input = RowsInput { operands, reversed: false, position_step: 1 };
    Table::<O, T>::KERNELS.rows.call(Supported::detect(), &input, buffer);
    finish::<O, T>(Finisher::<O, T>::first(buffer), data, params)
}

#[inline(always)]
fn finish<O: Reduction<T>, T: Element>(
    total: Total<O, T>,
    data: Span<'_>,
    params: &Params,
) -> O::Output {
    let count = data.len().convert();
    if O::needs_rescue(total, count, params) {
        plan_slice(Table::<O, T>::RECIPE, data, params)
    } else {
        O::finish(total, count, params)
    }
}

#[inline(never)]
fn plan_slice<Out>(recipe: &'static Recipe<Out>, data: Span<'_>, params: &Params) -> Out
where
    Out: Cast<Out> + Copy + Send + Sync,
{
    let (dims, axes, isa) = (&Dims::Line(data.len()), AxisSet::ALL, Supported::detect());
    Call { recipe, params, data, dims, flags: None, axes, isa, serial: false }.only(None)
}
