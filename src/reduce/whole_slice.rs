//! What the generated slice functions of one input call.

use crate::Error;
use crate::array::{Element, Stored};
use crate::engine::kernel::short_rows::fold_lone_row;
use crate::engine::kernel::state::States;
use crate::engine::line::{finish_unless_retried, fold_slices, plan_slices};
use crate::engine::table::{StoredFor, TableOf};
use crate::op::conversion::Conversion;
use crate::op::declaration::Declaration;
use crate::op::fold::{Fold, Folding, State};
use crate::op::members::Members;
use crate::op::params::Params;
use crate::op::traits::{Declared, Reduction};
use crate::simd::{Lane, Portable, Scalar, Span, Streams};

/// For an op that has a result for no elements, and takes any parameters. It panics on an overflow.
#[inline]
#[track_caller]
pub fn reduce_slice<O: Reduction<T>, T: Element>(op: O, values: &[T]) -> O::Output {
    if values.is_empty() {
        return O::Members::of_only(
            const { Declared::<O, T>::EMPTY.expect("the op declares `empty`") },
        );
    }
    let params = &op.params();
    match fold_slice::<Declared<O, T>, T>(values, params) {
        Some(result) => O::Members::of_only(result),
        None => plan_or_panic::<O, T>(values, params),
    }
}

#[inline(never)]
#[track_caller]
fn plan_or_panic<O: Reduction<T>, T: Element>(values: &[T], params: &Params) -> O::Output {
    match plan_slices::<Declared<O, T>, T, 1>(O::NAME, [values], params) {
        Ok(result) => O::Members::of_only(result),
        Err(error) => panic!("{error}"),
    }
}

/// For any other op.
#[inline]
pub fn try_reduce_slice<O: Reduction<T>, T: Element>(
    op: O,
    values: &[T],
) -> Result<O::Output, Error> {
    op.check_params()?;
    if values.is_empty() {
        return Declared::<O, T>::EMPTY
            .map(O::Members::of_only)
            .ok_or(Error::Empty { op: O::NAME, axis: 0 });
    }
    let params = &op.params();
    match fold_slice::<Declared<O, T>, T>(values, params) {
        Some(result) => Ok(O::Members::of_only(result)),
        None => {
            plan_slices::<Declared<O, T>, T, 1>(O::NAME, [values], params).map(O::Members::of_only)
        }
    }
}

/// Reduces `values`, which is not empty, to the same bits as a planned call gives, unless it takes one.
#[inline]
fn fold_slice<O: Declaration<T>, T: Element>(values: &[T], params: &Params) -> Option<O::Output> {
    if const { O::Conversion::STAGED } {
        return None;
    }
    // The baseline, which folds short slices here, would round a multiply-add twice.
    if const { O::Fold::MULTIPLY_ADDS } || values.len() > TableOf::<O, T>::TRAITS.short_row {
        return fold_long_slice::<O, T>(values, params);
    }
    let partial = fold_short_slice::<O::Fold, StoredFor<O, T>, O::RowLane>(
        bytemuck::cast_slice(values),
        params,
    );
    finish_unless_retried::<O, T>(
        States::<O::Fold, Scalar, O::RowLane>::promote::<O::Total>(partial),
        values.len(),
        params,
    )
}

#[inline(never)]
fn fold_long_slice<O: Declaration<T>, T: Element>(
    values: &[T],
    params: &Params,
) -> Option<O::Output> {
    if values.len() == 1 {
        return None;
    }
    fold_slices::<O, T, 1>([values], params)
}

/// A lone short row fills only one block, so a wider instruction set has nothing to add.
#[inline]
fn fold_short_slice<F: Fold<L>, T: Stored, L: Lane>(
    values: &[T],
    params: &Params,
) -> State<F, Scalar, L> {
    fold_lone_row::<Portable, F, T, L>(Streams::new(&[Span::new(values).whole()]), params)
}
