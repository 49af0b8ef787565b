//! A reduction of slices with its op and its element type erased, and the checks of its arguments.

use std::fmt;

use super::setup::Setup;
use crate::array::{AxisSet, Shape, axis_index, checked_size, reserve};
use crate::exec::SlicedCall;
use crate::kernel::RaggedRecipe;
use crate::{Array, Cast, Error, Slices, ViewMut};

/// A reduction of slices to results `Out`, which are cast to `U`.
pub(super) struct SlicedSetup<'a, Out: 'static, U> {
    /// The op, the input and the options. Its axes are not used.
    pub(super) whole: Setup<'a, Out, U>,
    pub(super) ragged: &'static RaggedRecipe<Out>,
    pub(super) axis: isize,
    pub(super) slices: Slices<'a>,
}

impl<Out: Cast<U> + Copy, U: Copy + Send + Sync + 'static> SlicedSetup<'_, Out, U> {
    /// Checks the arguments. `then` gets the result's shape, and the call if there is any element to read.
    fn check<R>(
        &self,
        then: impl FnOnce(Shape, Option<&SlicedCall<'_, Out>>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let input = self.whole.dims.shape();
        let (axis, mut shape) = (axis_index(self.axis, input.len())?, Shape::from_slice(input));
        shape[axis] = self.slices.count();
        checked_size(&shape)?;
        let slices = &self.slices.checked()?;
        self.whole.with_flags(|flags| {
            let call = self.whole.call(AxisSet::only(axis), flags);
            let call = SlicedCall { call, ragged: self.ragged, axis, slices };
            then(shape, Some(&call).filter(|_| slices.count() > 0 && !input.contains(&0)))
        })
    }

    /// The result of an empty slice.
    fn empty(&self) -> U {
        self.whole.if_empty.unwrap_or_else(|| (self.ragged.empty)(&self.whole.params).cast_to())
    }

    pub(super) fn run(&self) -> Result<Array<U>, Error> {
        self.check(|shape, call| {
            let (count, mut results) = (shape.iter().product(), Vec::new());
            reserve(&mut results, count, &shape)?;
            match call {
                Some(call) => {
                    self.whole.checked(call.collect(&mut results, &shape, self.whole.if_empty))?
                }
                None => results.resize_with(count, || self.empty()),
            }
            Ok(Array::new(results, shape))
        })
    }

    pub(super) fn scalar(&self) -> Result<U, Error> {
        self.check(|shape, call| {
            if shape.iter().any(|&len| len != 1) {
                return Err(Error::NotScalar { shape: shape.to_vec() });
            }
            let only = |call: &SlicedCall<'_, Out>| call.only(&shape, self.whole.if_empty);
            self.whole.checked(call.map_or_else(|| Ok(self.empty()), only))
        })
    }

    pub(super) fn write(
        &self,
        output: &mut ViewMut<'_, U>,
        combine: Option<impl Fn(U, U) -> U + Sync>,
    ) -> Result<(), Error> {
        self.check(|shape, call| {
            if output.shape() != &shape[..] {
                return Err(Error::OutputShape {
                    output: output.shape().to_vec(),
                    result: shape.to_vec(),
                });
            }
            match call {
                Some(call) => {
                    self.whole.checked(call.write_into(output, combine, self.whole.if_empty))?
                }
                None if shape.contains(&0) => {}
                None => output.fill(self.empty(), combine),
            }
            Ok(())
        })
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(super) fn describe(
        &self,
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "{:?}", self.whole.dims.shape())?;
        let described = params.and_then(|()| {
            self.check(|shape, call| {
                Ok(match call {
                    Some(call) => {
                        writeln!(f, " to {shape:?}").and_then(|()| call.describe(&shape, f))
                    }
                    None => write!(f, " to {shape:?}: there is nothing to read, so no loop runs"),
                })
            })
        });
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}
