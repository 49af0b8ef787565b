//! A whole slice, with no plan: the way for inputs that take less time than planning would.

use super::schedule::PARALLEL_BYTES;
use super::{Call, Other, Overflow};
use crate::array::{AxisSet, Convert, Dims, Stored};
use crate::kernel::order::MAX_ROW_BLOCKS;
use crate::kernel::{
    Block, Finisher, LoopShape, MAX_REGISTERS, Operands, Recipe, RowsInput, States, StoredFor,
    Table, fold_lone_row,
};
use crate::op::intake::Intake;
use crate::op::traits::{Fold, Folding, Params, State, Total};
use crate::plan::Direct;
use crate::simd::{
    Arity, DefaultFloatMode, Lane, Portable, Scalar, Span, Streams, Supported, Tile,
};
use crate::{Cast, Element, Reduction};

/// Reduces `values`, which is not empty, to the same bits as a planned call gives.
#[inline]
pub(crate) fn fold_slice<O: Reduction<T>, T: Element>(
    values: &[T],
    params: &Params,
) -> Result<O::Output, Overflow> {
    let data = Span::new::<T::Raw>(bytemuck::cast_slice(values));
    if const { O::Intake::STAGED } {
        return plan_slice(Table::<O, T>::RECIPE, data, None, params);
    }
    if values.len() > Table::<O, T>::TRAITS.short_row {
        return fold_long_slice::<O, T>(values, params);
    }
    // The baseline would round a multiply-add twice.
    if const { O::Fold::MULTIPLY_ADDS } {
        return plan_slice(Table::<O, T>::RECIPE, data, None, params);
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

/// As `fold_slice`, for a pair op and two slices of one length.
#[inline]
pub(crate) fn fold_two_slices<O: Reduction<T>, T: Element>(
    x: &[T],
    y: &[T],
    params: &Params,
) -> Result<O::Output, Overflow> {
    let ([data, y], len) =
        ([x, y].map(|it| Span::new::<T::Raw>(bytemuck::cast_slice(it))), x.len());
    if const { !O::Intake::STAGED } && is_one_call::<O, T>(len) {
        let _mode = default_mode_if_long(len);
        let total = fold_line::<O, T>(&[data.whole(), y.whole()], params);
        if !O::needs_rescue(total, len.convert(), params) {
            return Ok(O::finish(total, len.convert(), params));
        }
    }
    let other = Other { data: y, dims: Dims::Line(len), is_first: false };
    plan_slice(Table::<O, T>::RECIPE, data, Some(&other), params)
}

/// Whether one kernel call on this thread is the way to fold `len` elements.
#[inline(always)]
fn is_one_call<O: Reduction<T>, T: Element>(len: usize) -> bool {
    // An op that can stop early looks at its total after each block.
    let (traits, blocks) = (Table::<O, T>::TRAITS, if O::SETTLES { 1 } else { MAX_ROW_BLOCKS });
    let inputs = <O::Fold as Folding>::Streams::PARTS;
    len * size_of::<T>() < PARALLEL_BYTES / inputs
        && len <= blocks * traits.row_steps * traits.round
}

/// Reading the floating-point mode takes as long as a short slice does, so those keep their thread's.
#[inline(always)]
fn default_mode_if_long(len: usize) -> Option<DefaultFloatMode> {
    (len > Direct::MAX_ELEMENTS).then(DefaultFloatMode::enter)
}

/// The total of one line of each stream, by one kernel call.
#[inline(always)]
fn fold_line<O: Reduction<T>, T: Element>(tiles: &[Tile<'_>], params: &Params) -> Total<O, T> {
    let (kernels, isa, operands) =
        (Table::<O, T>::KERNELS, Supported::detect(), &Operands { tiles, params });
    let mut buffer = [0u64; MAX_REGISTERS];
    let buffer = bytemuck::cast_slice_mut(&mut buffer);
    if tiles[0].columns().len > kernels.traits.short_row {
        kernels.rows.call(isa, &RowsInput::new(operands), buffer);
    } else {
        (kernels.fold_block)(
            Block {
                loop_shape: LoopShape::ShortRows,
                is_streamed: false,
                isa,
                operands,
                planes: &mut [],
            },
            buffer,
            1,
        );
    }
    Finisher::<O, T>::first(buffer)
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
fn fold_long_slice<O: Reduction<T>, T: Element>(
    values: &[T],
    params: &Params,
) -> Result<O::Output, Overflow> {
    let data = Span::new::<T::Raw>(bytemuck::cast_slice(values));
    if !is_one_call::<O, T>(values.len()) {
        return plan_slice(Table::<O, T>::RECIPE, data, None, params);
    }
    let _mode = default_mode_if_long(values.len());
    finish::<O, T>(fold_line::<O, T>(&[data.whole()], params), data, params)
}

#[inline(always)]
fn finish<O: Reduction<T>, T: Element>(
    total: Total<O, T>,
    data: Span<'_>,
    params: &Params,
) -> Result<O::Output, Overflow> {
    let count = data.len().convert();
    if O::needs_rescue(total, count, params) {
        plan_slice(Table::<O, T>::RECIPE, data, None, params)
    } else {
        Ok(O::finish(total, count, params))
    }
}

#[inline(never)]
fn plan_slice<Out>(
    recipe: &'static Recipe<Out>,
    data: Span<'_>,
    other: Option<&Other<'_>>,
    params: &Params,
) -> Result<Out, Overflow>
where
    Out: Cast<Out> + Copy + Send + Sync,
{
    let (dims, axes, isa) = (&Dims::Line(data.len()), AxisSet::ALL, Supported::detect());
    Call { recipe, params, data, dims, other, flags: None, axes, isa, serial: false }.only(None)
}
