//! A broadcast with its op and its operands' types erased, and the checks of its arguments.

use std::fmt;

use super::direct::write_directly;
use super::job::BroadcastJob;
use super::operands::{Operand, Operands};
use super::table::{InPlaceTable, MapTable, MapTableOf};
use crate::array::{Dims, Element, broadcast_shape};
use crate::engine::options::Options;
use crate::engine::output::destination::Destination;
use crate::input::source::Lent;
use crate::op::elementwise::MapDeclaration;
use crate::op::params::Params;
use crate::op::traits::Elementwise;
use crate::{Error, MAX_RANK};

pub(crate) struct BroadcastSetup<'a> {
    table: &'static MapTable,
    params: Params,
    operands: [Operand<'a>; 2],
    pub(crate) options: Options,
}

/// Refuses parameters that do not suit the op, or this type.
#[inline]
pub(crate) fn check_op<O: Elementwise<T>, T: Element>(op: &O) -> Result<(), Error> {
    op.check::<<O::Declared as MapDeclaration<T>>::Lane>()
}

impl<'a> BroadcastSetup<'a> {
    #[inline]
    pub(crate) fn new<O: Elementwise<P::Elem>, P: Operands<'a>>(op: O, operands: P) -> Self {
        let ((x, y), table) =
            (operands.lend(), MapTableOf::<O::Declared, P::Elem, P::X, P::Y>::TABLE);
        Self::of_table(table, op.params(), [x, y])
    }

    #[inline(always)]
    pub(crate) fn of_table(
        table: &'static MapTable,
        params: Params,
        operands: [Operand<'a>; 2],
    ) -> Self {
        Self { table, params, operands, options: Options::new() }
    }

    /// The operands. `in_place` stands in for the first.
    #[inline(always)]
    fn lend<'s>(&'s self, in_place: Option<Lent<'s>>) -> [Lent<'s>; 2] {
        [in_place.unwrap_or_else(|| self.operands[0].lent()), self.operands[1].lent()]
    }

    #[inline(always)]
    fn job<'j>(
        &self,
        operands: [Lent<'j>; 2],
        in_place: Option<&'static InPlaceTable>,
    ) -> BroadcastJob<'j> {
        let Self { table, params, options: Options { isa, serial, .. }, .. } = *self;
        BroadcastJob { table, in_place, operands, params, isa, serial }
    }

    /// Checks the arguments, and writes the results. In place, the destination is also the first operand.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        in_place: Option<(Lent<'_>, &'static InPlaceTable)>,
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        let operands = self.lend(in_place.map(|it| it.0));
        let job = self.job(operands, in_place.map(|it| it.1));
        let (x, y) = (operands[0].dims.shape(), operands[1].dims.shape());
        // Working out a shape would take a good part of a small call's time.
        if x.len() <= MAX_RANK && (y.is_empty() || x.iter().eq(y)) {
            write(job, x, destination)
        } else {
            write_joint(&{ job }, destination)
        }
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        params: Result<(), Error>,
        in_place: Option<Lent<'_>>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let operands = self.lend(in_place);
        let [x, y] = operands.each_ref().map(|operand| operand.dims.shape());
        write!(f, "{x:?} and {y:?}")?;
        match params.and_then(|()| broadcast_shape(x, y)) {
            Err(error) => write!(f, ": {error}"),
            Ok(shape) if in_place.is_some() && *shape != *x => {
                write!(f, ": {}", Error::OutputShape { output: x.to_vec(), result: shape.to_vec() })
            }
            Ok(shape) if shape.contains(&0) => {
                f.write_str(": the result is empty, so no loop runs")
            }
            Ok(shape) => {
                writeln!(f, " to {shape:?}")?;
                self.job(operands, None)
                    .describe(&in_place.map_or(Dims::RowMajor(&shape), |it| it.dims), f)
            }
        }
    }

    /// Ends a builder's `Debug`.
    pub(crate) fn debug(&self, fields: &mut fmt::DebugStruct<'_, '_>) -> fmt::Result {
        fields
            .field("y", &self.operands[1].lent().dims)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

/// Writes results of `shape`. What is not inlined gets copies, so that a small call can keep its arguments in registers.
#[inline(always)]
fn write(
    job: BroadcastJob<'_>,
    shape: &[usize],
    destination: &mut Destination<'_>,
) -> Result<(), Error> {
    let (output, mut part) = destination.open(&job.table.result, shape.iter().copied())?;
    if !part.remaining().is_empty() && !write_directly(&job, &output, &mut part) {
        { job }.run(&{ output }, part);
    }
    Ok(())
}

/// The same, for the shape that the operands broadcast to.
#[inline(never)]
fn write_joint(job: &BroadcastJob<'_>, destination: &mut Destination<'_>) -> Result<(), Error> {
    let [x, y] = &job.operands;
    write(*job, &broadcast_shape(x.dims.shape(), y.dims.shape())?, destination)
}
