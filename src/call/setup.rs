//! A reduction along axes with its op and its element type erased, so that the checks of its
//! arguments are compiled once for each type of result.

use std::fmt;

use crate::array::{AxisFault, AxisSet, CastTo, Dims, Flags, Lent, LentMask, Shape, reserve};
use crate::exec::{Call, Other, Overflow};
use crate::kernel::{Recipe, Table};
use crate::op::skipping::Masked;
use crate::op::traits::Params;
use crate::simd::{Span, Supported};
use crate::{Array, Cast, Element, Error, Isa, Reduction, ViewMut};

#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub(super) keep_dims: bool,
    pub(super) serial: bool,
    pub(super) isa: Supported,
}

impl Options {
    #[inline]
    pub(super) fn new() -> Self {
        Self { keep_dims: false, serial: false, isa: Supported::detect() }
    }

    #[inline]
    pub(super) fn lower_isa(&mut self, isa: Isa) {
        self.isa = Supported::detect().lowered(isa);
    }
}

/// A reduction to results `Out`, which are cast to `U`.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a, Out: 'static, U> {
    name: &'static str,
    pub(super) recipe: &'static Recipe<Out>,
    pub(super) params: Params,
    /// The op's own result for no elements.
    empty: Option<Out>,
    pub(super) data: Span<'a>,
    pub(super) dims: Dims<'a>,
    pub(super) other: Option<&'a Other<'a>>,
    pub(super) axes: Result<AxisSet, AxisFault>,
    mask: Option<LentMask<'a>>,
    pub(super) options: Options,
    pub(super) if_empty: Option<U>,
}

/// What there is to do, once the arguments are checked.
enum Work<'a, Out: 'static, U> {
    Reduce(Call<'a, Out>),
    /// The input is empty, and this is every result.
    Fill(U),
    NoResults,
}

impl<'a, Out: Copy, U: Copy> Setup<'a, Out, U> {
    /// All the axes of `input`, with no mask.
    #[inline]
    pub(super) fn new<O, T>(
        op: O,
        input: Lent<'a, T>,
        options: Options,
        if_empty: Option<U>,
    ) -> Self
    where
        O: Reduction<T, Output = Out>,
        T: Element,
    {
        Self {
            name: O::NAME,
            recipe: Table::<O, T>::RECIPE,
            params: op.params(),
            empty: O::EMPTY,
            data: Span::of(input.data),
            dims: input.dims,
            other: None,
            axes: AxisSet::all(input.dims.shape().len()),
            mask: None,
            options,
            if_empty,
        }
    }

    /// Masks the input of op `O`, which is the one that this was made for.
    #[inline]
    pub(super) fn set_mask<O: Reduction<T, Output = Out>, T: Element>(
        &mut self,
        mask: LentMask<'a>,
    ) {
        (self.mask, self.recipe) = (Some(mask.after(self.mask)), Table::<Masked<O>, T>::RECIPE);
    }

    /// The call for an input that is not empty. `flags` is the mask, once it is checked.
    #[inline]
    pub(super) fn call<'c>(&'c self, axes: AxisSet, flags: Option<&'c Flags<'c>>) -> Call<'c, Out> {
        let (&Self { recipe, data, other, .. }, Options { serial, isa, .. }) = (self, self.options);
        Call {
            recipe,
            params: &self.params,
            data,
            dims: &self.dims,
            other,
            flags,
            axes,
            isa,
            serial,
        }
    }

    /// Names the op and its result type in an overflow.
    #[inline(always)]
    pub(super) fn checked<R>(&self, outcome: Result<R, Overflow>) -> Result<R, Error> {
        outcome.map_err(|overflow| overflow.error::<Out>(self.name))
    }

    /// Whether any result could have more elements than op `O` is sure not to overflow in.
    #[inline]
    pub(super) fn may_overflow<O: Reduction<T>, T: Element>(&self) -> bool {
        O::FITS.is_some_and(|fits| self.dims.shape().iter().product::<usize>() as u64 > fits)
    }

    #[inline]
    fn result_lengths(&self) -> Result<impl Iterator<Item = usize>, AxisFault> {
        let (axes, reduced_len) = (self.axes?, self.options.keep_dims.then_some(1));
        let lengths = self.dims.shape().iter().enumerate();
        Ok(lengths.filter_map(
            move |(axis, &len)| if axes.contains(axis) { reduced_len } else { Some(len) },
        ))
    }

    pub(super) fn result_shape(&self) -> Result<Vec<usize>, AxisFault> {
        Ok(self.result_lengths()?.collect())
    }
}

impl<'a, Out: Copy> Setup<'a, Out, Out> {
    #[inline]
    pub(super) fn cast<U>(self) -> Setup<'a, Out, U>
    where
        Out: Cast<U>,
    {
        let Self { name, recipe, params, empty, data, dims, other, axes, mask, options, if_empty } =
            self;
        let if_empty = if_empty.map(CastTo::cast_to);
        Setup { name, recipe, params, empty, data, dims, other, axes, mask, options, if_empty }
    }
}

impl<Out, U: fmt::Debug> Setup<'_, Out, U> {
    /// Ends a builder's `Debug` with the fields that all builders have.
    pub(super) fn debug(&self, fields: &mut fmt::DebugStruct<'_, '_>) -> fmt::Result {
        fields
            .field("input", &self.dims)
            .field("is_masked", &self.mask.is_some())
            .field("options", &self.options)
            .field("if_empty", &self.if_empty)
            .finish()
    }
}

impl<Out: Cast<U> + Copy, U: Copy + Send + Sync + 'static> Setup<'_, Out, U> {
    /// Runs `then` with the mask, once it is checked.
    #[inline(always)]
    pub(super) fn with_flags<R>(
        &self,
        then: impl FnOnce(Option<&Flags<'_>>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let flags;
        then(match &self.mask {
            Some(mask) => {
                self.axes?;
                flags = mask.fit(self.dims.shape())?;
                Some(&flags)
            }
            None => None,
        })
    }

    /// Every result, where the reduced `axis` has length 0.
    pub(super) fn empty_result(&self, axis: usize) -> Result<U, Error> {
        let value = self.if_empty.or(self.empty.map(CastTo::cast_to));
        value.ok_or(Error::Empty { op: self.name, axis })
    }

    #[inline(always)]
    fn check<'c>(&'c self, flags: Option<&'c Flags<'c>>) -> Result<Work<'c, Out, U>, Error> {
        let (axes, shape) = (self.axes?, self.dims.shape());
        if shape.iter().all(|&len| len > 0) {
            return Ok(Work::Reduce(self.call(axes, flags)));
        }
        match (0..shape.len()).find(|&axis| shape[axis] == 0 && axes.contains(axis)) {
            Some(axis) => self.empty_result(axis).map(Work::Fill),
            None => Ok(Work::NoResults),
        }
    }

    #[inline]
    pub(super) fn run(&self) -> Result<Array<U>, Error> {
        // The shape is built in place: moving it straight after its writes would stall a small call.
        let (axes, mut shape, mut count) = (self.axes?, Shape::new(), 1);
        for len in self.result_lengths()? {
            shape.push(len);
            count *= len;
        }
        let mut results = Vec::new();
        if self.mask.is_none() && self.dims.shape().iter().all(|&len| len > 0) {
            reserve(&mut results, count, &shape)?;
            self.checked(self.call(axes, None).collect(&mut results, self.if_empty))?;
        } else {
            self.collect_checked(&mut results, count, &shape)?;
        }
        Ok(Array::new(results, shape))
    }

    /// Fills `results` where there is a mask or an empty axis, apart from the way of small calls.
    #[inline(never)]
    fn collect_checked(
        &self,
        results: &mut Vec<U>,
        count: usize,
        shape: &[usize],
    ) -> Result<(), Error> {
        self.with_flags(|flags| {
            let work = self.check(flags)?;
            reserve(results, count, shape)?;
            match work {
                Work::Reduce(call) => self.checked(call.collect(results, self.if_empty))?,
                Work::Fill(value) => results.resize(count, value),
                Work::NoResults => {}
            }
            Ok(())
        })
    }

    #[inline]
    pub(super) fn scalar(&self) -> Result<U, Error> {
        let is_single = self.result_lengths()?.all(|len| len == 1);
        self.with_flags(|flags| match self.check(flags)? {
            Work::Reduce(call) if is_single => self.checked(call.only(self.if_empty)),
            Work::Fill(value) if is_single => Ok(value),
            _ => Err(Error::NotScalar { shape: self.result_shape()? }),
        })
    }

    pub(super) fn write(
        &self,
        output: &mut ViewMut<'_, U>,
        combine: Option<impl Fn(U, U) -> U + Sync>,
    ) -> Result<(), Error> {
        self.with_flags(|flags| {
            let work = self.check(flags)?;
            if !self.result_lengths()?.eq(output.shape().iter().copied()) {
                let (output, result) = (output.shape().to_vec(), self.result_shape()?);
                return Err(Error::OutputShape { output, result });
            }
            match work {
                Work::Reduce(call) => {
                    self.checked(call.write_into(output, combine, self.if_empty))?
                }
                Work::Fill(value) => output.fill(value, combine),
                Work::NoResults => {}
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
        write!(f, "{:?}", self.dims.shape())?;
        if let Ok(shape) = self.result_shape() {
            write!(f, " to {shape:?}")?;
        }
        let described = params.and_then(|()| {
            self.with_flags(|flags| {
                Ok(match self.check(flags)? {
                    Work::Reduce(call) => f.write_str("\n").and_then(|()| call.describe(f)),
                    _ => f.write_str(": the input is empty, so no loop runs"),
                })
            })
        });
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}
