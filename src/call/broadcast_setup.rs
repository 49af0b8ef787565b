//! A broadcast with its op and its operands' types erased.

use std::fmt;

use super::setup::Options;
use crate::array::{Dims, Layout, Memory, Operand, Shape, Stored, broadcast_shape, reserve};
use crate::exec::{BroadcastCall, DirectBroadcast, Source};
use crate::kernel::{Map, Mapper, Mapping};
use crate::op::traits::Params;
use crate::simd::Entry;
use crate::{Array, Cast, Element, Elementwise, Error, Operands, ViewMut};

/// One operand.
#[derive(Clone, Copy)]
struct Held<'a> {
    source: Source<'a>,
    dims: Dims<'a>,
    /// The bytes of a plain number, which stand in for the source's data.
    number: Option<[u64; 2]>,
}

impl<'a> Held<'a> {
    fn new<T: Element>(operand: Operand<'a, T>) -> Self {
        let (data, dims, number): (Memory<'a, T>, _, _) = match operand {
            Operand::Array(lent) => (lent.data, lent.dims, None),
            Operand::Number(number) => {
                let mut words = [0; 2];
                bytemuck::bytes_of_mut(&mut words)[..size_of::<T>()]
                    .copy_from_slice(bytemuck::bytes_of(&number));
                (Memory::new(&[]), Dims::RowMajor(&[]), Some(words))
            }
        };
        Self { source: Source::new(data), dims, number }
    }

    fn source(&self) -> Source<'_> {
        let mut source = self.source;
        if let Some(words) = &self.number {
            source.data = (source.span)(bytemuck::bytes_of(words));
        }
        source
    }
}

/// A broadcast to results `Out`.
pub(super) struct BroadcastSetup<'a, Out: 'static> {
    map: Mapping<Out>,
    lane_bytes: usize,
    params: Params,
    operands: [Held<'a>; 2],
    pub(super) options: Options,
}

impl<'a, Out: Element> BroadcastSetup<'a, Out> {
    pub(super) fn new<O: Elementwise<P::Elem, Output = Out>, P: Operands<'a>>(
        op: O,
        operands: P,
    ) -> Self {
        let (x, y) = operands.lend();
        Self {
            map: Mapper::<O, P::Elem, P::X, P::Y>::entry(),
            lane_bytes: O::Lane::SIZE,
            params: op.params(),
            operands: [Held::new(x), Held::new(y)],
            options: Options::new(),
        }
    }

    /// The result's shape, which for a call in place must be that of `x`.
    fn shape(&self, in_place: Option<&Layout>) -> Result<Shape, Error> {
        let [x, y] = self.operands.each_ref().map(|operand| operand.dims.shape());
        let shape = broadcast_shape(in_place.map_or(x, Layout::shape), y)?;
        in_place.map_or(Ok(()), |x| check_output(x.shape(), &shape)).map(|()| shape)
    }

    /// Whether the result's `shape` needs no plan, and `then` could write it.
    #[inline]
    fn with_direct(&self, shape: &[usize], then: impl FnOnce(DirectBroadcast<'_>) -> bool) -> bool {
        let [x, y] = self.operands.each_ref().map(|operand| (operand.source().data, &operand.dims));
        DirectBroadcast::new([x, y], shape, &self.params, self.options.isa).is_some_and(then)
    }

    /// Runs `then` with the call for the result's `shape`, unless that is empty.
    fn with_call<R>(
        &self,
        shape: &[usize],
        in_place: Option<&Layout>,
        then: impl FnOnce(&BroadcastCall<'_>) -> R,
    ) -> Result<Option<R>, Error> {
        if shape.contains(&0) {
            return Ok(None);
        }
        let Self { lane_bytes, options: Options { isa, serial, .. }, .. } = *self;
        let [x, y] = self.operands.each_ref().map(|operand| operand.dims.layout());
        let layouts = [&in_place.unwrap_or(&x).broadcast_to(shape)?, &y.broadcast_to(shape)?];
        let (sources, params, result_bytes) =
            (self.operands.each_ref().map(Held::source), &self.params, size_of::<Out>());
        Ok(Some(then(&BroadcastCall {
            sources,
            layouts,
            lane_bytes,
            result_bytes,
            params,
            isa,
            serial,
        })))
    }

    pub(super) fn run<U: Send + 'static>(&self) -> Result<Array<U>, Error>
    where
        Out: Cast<U>,
    {
        let (shape, mut results) = (self.shape(None)?, Vec::new());
        reserve(&mut results, shape.iter().product(), &shape)?;
        let is_done = self.with_direct(&shape, |call| call.collect(self.map, &mut results));
        if !is_done {
            self.with_call(&shape, None, |call| call.collect(self.map, &mut results))?;
        }
        Ok(Array::new(results, shape))
    }

    pub(super) fn scalar<U: Copy + Send + 'static>(&self) -> Result<U, Error>
    where
        Out: Cast<U>,
    {
        let (shape, zero) = (self.shape(None)?, bytemuck::Zeroable::zeroed());
        if shape.iter().any(|&len| len != 1) {
            return Err(Error::NotScalar { shape: shape.to_vec() });
        }
        let mut result = [Out::from_parts(zero, zero).cast_to()];
        self.write(&mut ViewMut::new(&mut result, &shape)?).map(|()| result[0])
    }

    pub(super) fn write<U: Send + 'static>(&self, output: &mut ViewMut<'_, U>) -> Result<(), Error>
    where
        Out: Cast<U>,
    {
        let shape = self.shape(None)?;
        check_output(output.shape(), &shape)?;
        if self.with_direct(&shape, |call| call.write_into(self.map, output)) {
            return Ok(());
        }
        self.with_call(&shape, None, |call| call.write_into(self.map, output)).map(drop)
    }

    /// `x` stands in for the first operand, which has its type.
    pub(super) fn write_over(
        &self,
        overwrite: &'static Entry<Map<Out>>,
        x: &mut ViewMut<'_, Out>,
    ) -> Result<(), Error>
    where
        Out: Cast<Out>,
    {
        let layout = Some(&x.layout().clone());
        self.with_call(&self.shape(layout)?, layout, |call| call.write_over(self.map, overwrite, x))
            .map(drop)
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(super) fn describe(
        &self,
        params: Result<(), Error>,
        in_place: Option<&Layout>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let [x, y] = self.operands.each_ref().map(|operand| operand.dims.shape());
        write!(f, "{:?} and {y:?}", in_place.map_or(x, Layout::shape))?;
        let described = params.and_then(|()| self.shape(in_place)).and_then(|shape| {
            let packed = Layout::packed(&shape, 0);
            self.with_call(&shape, in_place, |call| {
                writeln!(f, " to {shape:?}")
                    .and_then(|()| call.describe(in_place.unwrap_or(&packed), f))
            })
        });
        match described {
            Ok(Some(written)) => written,
            Ok(None) => f.write_str(": the result is empty, so no loop runs"),
            Err(error) => write!(f, ": {error}"),
        }
    }

    /// Ends a builder's `Debug`.
    pub(super) fn debug(&self, fields: &mut fmt::DebugStruct<'_, '_>) -> fmt::Result {
        fields
            .field("y", &self.operands[1].dims)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

fn check_output(output: &[usize], result: &[usize]) -> Result<(), Error> {
    if output == result {
        Ok(())
    } else {
        Err(Error::OutputShape { output: output.to_vec(), result: result.to_vec() })
    }
}
