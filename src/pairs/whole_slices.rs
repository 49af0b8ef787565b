//! What the generated slice functions of two inputs call.

use crate::Error;
use crate::array::Element;
use crate::engine::line::{fold_slices, plan_slices};
use crate::op::declaration::Declaration;
use crate::op::members::Members;
use crate::op::traits::{Declared, PairReduction};

/// The result of a pair op for two whole slices.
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
        return Declared::<O, T>::EMPTY
            .map(O::Members::of_only)
            .ok_or(Error::Empty { op: O::NAME, axis: 0 });
    }
    let params = &op.params();
    let outcome = match fold_slices::<Declared<O, T>, T, 2>([x, y], params) {
        Some(result) => Ok(result),
        None => plan_slices::<Declared<O, T>, T, 2>(O::NAME, [x, y], params),
    };
    outcome.map(O::Members::of_only)
}
