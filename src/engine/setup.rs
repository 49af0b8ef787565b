//! What a builder of a reduction holds besides its inputs, with the op and the element type erased, and the
//! checks of those arguments.

use std::fmt;

use arrayvec::ArrayVec;

use super::axes::{MAX_INPUTS, MAX_OPERANDS};
use super::call::{Call, choose_lead};
use super::direct::Direct;
use super::job::Reducing;
use super::options::Options;
use super::output::destination::Destination;
use super::output::memory::OutputMemory;
use super::output::part::OutputPart;
use super::overflow::Overflow;
use super::table::{OpTable, TableOf};
use crate::Error;
use crate::array::{
    AxisFault, AxisSet, Dims, Element, Layout, Shape, check_reduction, joint_shape,
};
use crate::input::mask::LentMask;
use crate::input::source::{Lent, Source};
use crate::op::members::{Members, each_member};
use crate::op::params::Params;
use crate::op::skipping::Masked;
use crate::op::traits::{AnyReduction, Declared};

/// [`LentMask::fit`], as a pointer, so that a program without masks lacks the code that reads them.
type FitMask = for<'m> fn(&'m LentMask<'_>, &[usize]) -> Result<(Source<'m>, Layout), Error>;

/// [`Setup::align`], as a pointer, so that a program with only plain calls of one input lacks it.
type Align = fn(&Setup<'_>, &[Lent<'_>], bool, &mut dyn FnMut(&Call<'_>)) -> Result<(), Error>;

const ALIGN: Align = |setup, inputs, are_alike, then| setup.align(inputs, are_alike, then);

/// A selection is no fold, and has `()` for its table.
#[derive(Clone, Copy)]
pub(crate) struct Setup<'a, Table = &'static OpTable> {
    pub(crate) name: &'static str,
    /// That of the op, or in a tuple, of the first member.
    pub(crate) table: Table,
    /// Those of all the members of a tuple. Any other op has none here.
    pub(crate) tuple: &'static [&'static OpTable],
    pub(crate) params: Params,
    /// Those of the shape that the inputs broadcast to.
    pub(crate) axes: Result<AxisSet, AxisFault>,
    mask: Option<(LentMask<'a>, FitMask)>,
    align: Option<Align>,
    pub(crate) options: Options,
}

#[inline(always)]
fn tuple_tables<M: Members<T>, T: Element>() -> &'static [&'static OpTable] {
    if const { M::COUNT > 1 } { each_member!(M, T, TableOf::TABLE) } else { &[] }
}

/// The rank that some inputs broadcast to.
#[inline]
pub(crate) fn joint_rank(inputs: &[Lent<'_>]) -> usize {
    inputs.iter().map(|input| input.dims.shape().len()).max().unwrap_or(0)
}

/// Whether the inputs need no broadcasting, and the first of them leads.
#[inline(always)]
fn are_alike(inputs: &[Lent<'_>]) -> bool {
    let first = &inputs[0].dims;
    inputs.len() == 1
        || first.is_row_major()
            && inputs[1..].iter().all(|it| it.dims.shape().iter().eq(first.shape()))
}

impl<'a, Table> Setup<'a, Table> {
    #[inline(always)]
    fn of_all_axes(name: &'static str, table: Table, inputs: &[Lent<'_>]) -> Self {
        let (params, axes) = (Params::NONE, AxisSet::all(joint_rank(inputs)));
        Self {
            name,
            table,
            tuple: &[],
            params,
            axes,
            mask: None,
            align: None,
            options: Options::new(),
        }
    }

    /// Holds the mask, and leaves the table as it is.
    #[inline]
    pub(crate) fn keep_mask(&mut self, mask: LentMask<'a>) {
        let mask = mask.after(self.mask.map(|(earlier, _)| earlier));
        self.mask = Some((mask, |mask, shape| mask.fit(shape)));
    }

    /// The shape of the results, where `input` has the shape that all broadcast to.
    #[inline]
    pub(crate) fn result_lengths<'c>(
        &self,
        input: &'c Lent<'_>,
        axes: AxisSet,
    ) -> impl Iterator<Item = usize> + use<'c, Table> {
        axes.result_lengths(input.dims.shape(), self.options.keep_dims)
    }

    /// Ends a builder's `Debug` with the fields that all builders of reductions have.
    pub(crate) fn debug(
        &self,
        inputs: &[Lent<'_>],
        if_empty: &dyn fmt::Debug,
        fields: &mut fmt::DebugStruct<'_, '_>,
    ) -> fmt::Result {
        fields
            .field("inputs", &Vec::from_iter(inputs.iter().map(|input| input.dims)))
            .field("is_masked", &self.mask.is_some())
            .field("options", &self.options)
            .field("if_empty", if_empty)
            .finish()
    }
}

impl Setup<'_, ()> {
    /// A selection among all the axes of `input`, with no mask.
    pub(crate) fn of_selection(input: &[Lent<'_>; 1]) -> Self {
        Self::of_all_axes("a selection", (), input)
    }

    /// The flags of any mask, and their layout for an input of `shape`.
    pub(crate) fn fitted_mask(
        &self,
        shape: &[usize],
    ) -> Result<Option<(Source<'_>, Layout)>, Error> {
        self.mask.as_ref().map(|(mask, fit)| fit(mask, shape)).transpose()
    }
}

impl<'a> Setup<'a> {
    /// A reduction of all the axes of `inputs`, with no mask.
    #[inline]
    pub(crate) fn new<O: AnyReduction<T>, T: Element>(op: O, inputs: &[Lent<'_>]) -> Self {
        let setup =
            Self::of_table(O::NAME, TableOf::<Declared<O, T>, T>::TABLE, op.params(), inputs);
        Self { tuple: tuple_tables::<O::Members, T>(), ..setup }
    }

    #[inline(always)]
    pub(crate) fn of_table(
        name: &'static str,
        table: &'static OpTable,
        params: Params,
        inputs: &[Lent<'_>],
    ) -> Self {
        let align = if inputs.len() > 1 { Some(ALIGN) } else { None };
        Self { params, align, ..Self::of_all_axes(name, table, inputs) }
    }

    /// Masks the inputs of the op that this was made for.
    #[inline]
    pub(crate) fn set_mask<O: AnyReduction<T>, T: Element>(&mut self, mask: LentMask<'a>) {
        self.set_mask_with(TableOf::<Masked<Declared<O, T>>, T>::TABLE, mask);
        self.tuple = tuple_tables::<Masked<O::Members>, T>();
    }

    /// The same, given the table of the masked op.
    #[inline]
    pub(crate) fn set_mask_with(&mut self, table: &'static OpTable, mask: LentMask<'a>) {
        self.keep_mask(mask);
        (self.table, self.align) = (table, Some(ALIGN));
    }

    /// Checks the axes and the mask, broadcasts the inputs and the mask to one shape, and runs `then` with the
    /// call for them. That shape may be empty.
    #[inline(always)]
    pub(crate) fn with_call<R>(
        &self,
        inputs: &[Lent<'_>],
        mut then: impl FnMut(&Call<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (are_alike, mut outcome) = (are_alike(inputs), None);
        // Each way to call a closure would get its own copy of an inlined `then`.
        let mut then = std::convert::identity(
            #[inline(never)]
            |call: &Call<'_>| outcome = Some(then(call)),
        );
        match self.align.filter(|_| !are_alike || self.mask.is_some()) {
            Some(align) => align(self, inputs, are_alike, &mut then)?,
            None => then(&self.call(inputs, inputs.len(), 0)?),
        }
        outcome.expect("the arguments were good")
    }

    /// Broadcasts several operands to one shape, and runs `then` with the call for them.
    #[inline(never)]
    fn align(
        &self,
        inputs: &[Lent<'_>],
        are_alike: bool,
        then: &mut dyn FnMut(&Call<'_>),
    ) -> Result<(), Error> {
        let (mut layouts, flags) = (ArrayVec::<Layout, MAX_INPUTS>::new(), &mut None);
        let (mut operands, mut lead) =
            (ArrayVec::<_, MAX_OPERANDS>::from_iter(inputs.iter().copied()), 0);
        if !are_alike {
            let mut shape = Shape::from_slice(inputs[0].dims.shape());
            for input in &inputs[1..] {
                shape = joint_shape(&shape, input.dims.shape())?;
            }
            check_reduction(&shape, self.axes?)?;
            for input in inputs {
                layouts.push(input.dims.layout().stretch_to(&shape)?);
            }
            for (operand, layout) in operands.iter_mut().zip(&layouts) {
                operand.dims = Dims::Strided(layout);
            }
            lead = choose_lead(&mut operands);
        }
        if let Some((mask, fit)) = &self.mask {
            self.axes?;
            let (source, layout) = flags.insert(fit(mask, operands[0].dims.shape())?);
            operands.push(Lent { source: *source, dims: Dims::Strided(layout) });
        }
        then(&self.call(&operands, inputs.len(), lead)?);
        Ok(())
    }

    #[inline]
    fn call<'c>(
        &'c self,
        operands: &'c [Lent<'c>],
        inputs: usize,
        lead: usize,
    ) -> Result<Call<'c>, AxisFault> {
        let Options { isa, serial, .. } = self.options;
        let reducing =
            Reducing { table: self.table, params: &self.params, isa, operands, inputs, lead };
        Ok(Call { reducing, axes: self.axes?, serial })
    }

    /// Refuses a reduced `axis` of length 0, unless the op or the caller has a result for it.
    pub(crate) fn check_empty(&self, axis: Option<usize>, has_if_empty: bool) -> Result<(), Error> {
        match axis {
            Some(axis) if !has_if_empty && self.table.empty.is_none() => {
                Err(Error::Empty { op: self.name, axis })
            }
            _ => Ok(()),
        }
    }

    /// Writes the result for no elements to all of `output`, once `check_empty` has passed.
    pub(crate) fn fill_empty(&self, output: &OutputMemory<'_>, part: OutputPart) {
        output.fill_empty(part, &|slot| {
            self.table.empty.expect("the op has a result for no elements")(slot)
        });
    }

    /// Reports an overflow of any result, once all are written.
    #[inline]
    pub(crate) fn check_overflow(&self, outcome: Result<(), Overflow>) -> Result<(), Error> {
        outcome.map_err(|overflow| overflow.error(self.name, &self.table.result))
    }

    /// Checks the arguments, and writes the results. A small plain call is inlined, since passing its
    /// arguments on would take as long as its kernel does.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        inputs: &[Lent<'_>],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        let Self { table, params, options: Options { isa, .. }, .. } = self;
        let is_plain = self.mask.is_none()
            && !(destination.has_if_empty() && table.flag_vacant.is_some())
            && are_alike(inputs);
        let axes = self.axes.ok().filter(|_| is_plain);
        let Some((axes, direct)) = axes.and_then(
            #[inline(always)]
            |axes| Some((axes, Direct::new(inputs, axes, table.kernels)?)),
        ) else {
            return self.run_by_plan(inputs, destination);
        };
        let (output, mut part) =
            destination.open(&table.result, self.result_lengths(&inputs[0], axes))?;
        if output.write_all(
            &mut part,
            #[inline(always)]
            |slots| direct.run(table, inputs, params, *isa, slots),
        ) {
            return Ok(());
        }
        self.run_again(inputs, output, part)
    }

    /// For a small call that needs a plan after all: for a retry, or for its output.
    #[inline(never)]
    fn run_again(
        &self,
        inputs: &[Lent<'_>],
        output: OutputMemory<'_>,
        part: OutputPart,
    ) -> Result<(), Error> {
        self.call(inputs, inputs.len(), 0)?.write_by_plan(&output, part);
        self.check_overflow(output.overflow.check())
    }

    #[inline(never)]
    fn run_by_plan(
        &self,
        inputs: &[Lent<'_>],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        self.with_call(
            inputs,
            #[inline(always)]
            |call| {
                let lead = &call.reducing.operands[0];
                let is_empty = lead.dims.shape().contains(&0);
                if is_empty {
                    self.check_empty(call.empty_axis(), destination.has_if_empty())?;
                }
                let (output, part) =
                    destination.open(&self.table.result, self.result_lengths(lead, call.axes))?;
                if is_empty {
                    self.fill_empty(&output, part)
                } else {
                    call.write_by_plan(&output, part)
                }
                self.check_overflow(output.overflow.check())
            },
        )
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        inputs: &[Lent<'_>],
        (params, has_if_empty): (Result<(), Error>, bool),
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let mut has_shapes = false;
        let described = self.with_call(inputs, |call| {
            let (shape, results) = (
                call.reducing.operands[0].dims.shape(),
                Vec::from_iter(self.result_lengths(&call.reducing.operands[0], call.axes)),
            );
            let written = write!(f, "{shape:?} to {results:?}");
            has_shapes = true;
            params.clone()?;
            self.check_empty(call.empty_axis(), has_if_empty)?;
            Ok(written.and_then(|()| match shape.contains(&0) {
                true => f.write_str(": the input is empty, so no loop runs"),
                false => f.write_str("\n").and_then(|()| call.describe(f)),
            }))
        });
        described.unwrap_or_else(|error| {
            for (number, input) in inputs.iter().enumerate().filter(|_| !has_shapes) {
                write!(f, "{}{:?}", if number > 0 { " and " } else { "" }, input.dims.shape())?;
            }
            write!(f, ": {error}")
        })
    }
}
