//! The arguments that only `reduce_slices` has, and their checks.

use std::fmt;

use super::job::SlicedJob;
use super::plan::Sliced;
use super::ranges::Slices;
use super::table::SliceTable;
use crate::Error;
use crate::array::{Layout, Shape, axis_index, checked_size};
use crate::engine::call::Call;
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::input::source::Lent;
use crate::simd::GRANULE_BYTES;

#[derive(Clone, Copy)]
pub(crate) struct Slicing<'a> {
    pub(crate) table: &'static SliceTable,
    pub(crate) axis: isize,
    pub(crate) slices: Slices<'a>,
}

/// The arguments, once they are checked.
#[derive(Clone, Copy)]
struct Checked<'a> {
    call: &'a Call<'a>,
    table: &'static SliceTable,
    axis: usize,
    slices: &'a Slices<'a>,
    /// That of the results.
    shape: &'a [usize],
}

impl Checked<'_> {
    fn has_elements(&self) -> bool {
        self.slices.count() > 0 && !self.call.reducing.operands[0].dims.shape().contains(&0)
    }

    fn with_job<R>(&self, output: &Layout, then: impl FnOnce(&SlicedJob<'_>) -> R) -> R {
        let (Self { table, axis, slices, .. }, Call { reducing, serial, .. }) = (*self, self.call);
        let has_columns =
            table.columns.is_some() && reducing.operands[0].source.in_place().is_some();
        let sliced = &Sliced::new(
            reducing.operands,
            axis,
            output,
            reducing.table.kernels.traits,
            has_columns.then_some(GRANULE_BYTES / reducing.table.kernels.partials.number_bytes),
        );
        then(&SlicedJob {
            sliced,
            slices,
            reducing,
            kernels: reducing.table.kernels,
            table,
            serial: *serial,
        })
    }
}

impl Slicing<'_> {
    fn check<R>(
        &self,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        mut then: impl FnMut(&Checked<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let shape = &mut Shape::from_slice(input[0].dims.shape());
        let axis = axis_index(self.axis, shape.len())?;
        shape[axis] = self.slices.count();
        checked_size(shape)?;
        let slices = &self.slices.checked()?;
        setup.with_call(input, |call| {
            then(&Checked { call, table: self.table, axis, slices, shape })
        })
    }

    /// Checks the arguments, and writes the results.
    pub(crate) fn run(
        &self,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        self.check(setup, input, |checked| {
            let (output, part) =
                destination.open(&setup.table.result, checked.shape.iter().copied())?;
            if checked.has_elements() {
                checked.with_job(&output.dims().layout(), |job| job.run(&output, part));
            } else {
                output.fill_empty(part, &|slot| (self.table.empty)(&setup.params, slot));
            }
            setup.check_overflow(output.overflow.check())
        })
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "{:?}", input[0].dims.shape())?;
        let described = params.and_then(|()| {
            self.check(setup, input, |checked @ Checked { shape, .. }| {
                Ok(write!(f, " to {shape:?}").and_then(|()| match checked.has_elements() {
                    true => checked.with_job(&Layout::packed(shape, 0), |job| job.describe(f)),
                    false => f.write_str(": there is nothing to read, so no loop runs"),
                }))
            })
        });
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}
