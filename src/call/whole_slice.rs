//! What the generated slice functions call.

use crate::exec::{Overflow, fold_slice, fold_two_slices};
use crate::{Element, Error, PairReduction, Reduction};

/// For an op that has a result for no elements, and takes any parameters. It panics on an overflow.
#[inline]
#[track_caller]
pub fn reduce_slice<O: Reduction<T>, T: Element>(op: O, values: &[T]) -> O::Output {
    if values.is_empty() {
        return const { O::EMPTY.expect("the op declares `empty`") };
    }
    match fold_slice::<O, T>(values, &op.params()) {
        Ok(result) => result,
        Err(overflow) => panic_on::<O::Output>(overflow, O::NAME),
    }
}

#[cold]
#[track_caller]
fn panic_on<Out>(overflow: Overflow, op: &'static str) -> ! {
    panic!("{}", overflow.error::<Out>(op))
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
    fold_slice::<O, T>(values, &op.params()).map_err(|it| it.error::<O::Output>(O::NAME))
}

/// For a pair op.
#[inline]
pub fn reduce_two_slices<O: PairReduction<T>, T: Element>(
    op: O,
    x: &[T],
    y: &[T],
) -> Result<O::Output, Error> {
    op.check_params()?;
    if x.len() != y.len() {
        return Err(Error::PairLengths { x: vec![x.len()], y: vec![y.len()], axis: 0 });
    }
    if x.is_empty() {
        return O::Inner::EMPTY.ok_or(Error::Empty { op: O::NAME, axis: 0 });
    }
    fold_two_slices::<O::Inner, T>(x, y, &op.params()).map_err(|it| it.error::<O::Output>(O::NAME))
}
