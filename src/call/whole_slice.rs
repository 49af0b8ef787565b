//! What the generated slice functions call.

use crate::exec::fold_slice;
use crate::{Element, Error, Reduction};

/// For an op that has a result for no elements, and takes any parameters.
#[inline]
pub fn reduce_slice<O: Reduction<T>, T: Element>(op: O, values: &[T]) -> O::Output {
    if values.is_empty() {
        return const { O::EMPTY.expect("the op declares `empty`") };
    }
    fold_slice::<O, T>(values, &op.params())
}

/// For any other op.
#[inline]
pub fn try_reduce_slice<O: Reduction<T>, T: Element>(
    op: O,
    values: &[T],
) -> Result<O::Output, Error> {
    op.check_params()?;
    if values.is_empty() {
        return O::EMPTY.ok_or(Error::Empty { op: O::NAME, axis: 0 });
    }
    Ok(fold_slice::<O, T>(values, &op.params()))
}
