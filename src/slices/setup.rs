//! The arguments that only `reduce_slices` has, and their checks.

use std::fmt;

use arrayvec::ArrayVec;

use super::job::SlicedJob;
use super::ranges::Slices;
use super::table::{SliceTable, TakenRows};
use super::take::Taking;
use super::tuple::SlicedTuple;
use crate::Error;
use crate::array::{Layout, Shape, axis_index, checked_size};
use crate::engine::axes::MAX_OPERANDS;
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::output::destination::Destination;
use crate::engine::output::fields::{MemberDestination, MemberParts};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::setup::Setup;
use crate::engine::sliced::Sliced;
use crate::engine::table::OpTable;
use crate::engine::tuple::Member;
use crate::input::source::Lent;
use crate::op::members::MAX_MEMBERS;
use crate::simd::GRANULE_BYTES;

#[derive(Clone, Copy)]
pub(crate) struct Slicing<'a> {
    /// That of each member of the op.
    pub(crate) tables: &'a [&'static SliceTable],
    pub(crate) axis: isize,
    pub(crate) slices: Slices<'a>,
    pub(crate) taking: Option<Taking<'a>>,
}

/// The arguments, once they are checked.
#[derive(Clone, Copy)]
struct Checked<'a> {
    call: &'a Call<'a>,
    table: &'static SliceTable,
    axis: usize,
    slices: &'a Slices<'a>,
    /// Whether the slices are of ids, and their rows if those lie in place.
    has_ids: bool,
    taken: Option<TakenRows<'a>>,
    /// That of the results.
    shape: &'a [usize],
}

impl Checked<'_> {
    fn has_elements(&self) -> bool {
        self.slices.count() > 0 && !self.call.reducing.operands[0].dims.shape().contains(&0)
    }

    fn sliced(&self, output: &Layout) -> Sliced {
        let Reducing { table: OpTable { kernels, .. }, operands, .. } = self.call.reducing;
        let is_in_place = self.taken.is_some() || operands[0].source.in_place().is_some();
        let has_columns = is_in_place && self.table.columns_of(self.taken).is_some();
        let tiny_width = has_columns.then_some(GRANULE_BYTES / kernels.partials.number_bytes);
        let dims = ArrayVec::<_, MAX_OPERANDS>::from_iter(operands.iter().map(|it| it.dims));
        Sliced::new(&dims, self.axis, output, kernels.traits, tiny_width)
    }

    fn job<'j>(&'j self, sliced: &'j Sliced) -> SlicedJob<'j> {
        let (Self { table, slices, taken, .. }, Call { reducing, serial, .. }) = (*self, self.call);
        SlicedJob {
            sliced,
            slices,
            reducing,
            kernels: reducing.table.kernels,
            table,
            taken,
            serial: *serial,
        }
    }

    /// Writes every result of `part`, which is all of `output`.
    fn write(&self, output: &OutputMemory<'_>, part: OutputPart) {
        if !self.has_elements() {
            output.fill_empty(part, &|slot| (self.table.empty)(self.call.reducing.params, slot));
        } else if self.has_ids {
            self.job(&self.plan_on_heap(output)).run(output, part);
        } else {
            self.write_with_plan_on_stack(output, part);
        }
    }

    /// The plan has 4 KiB, and slices with a retry leave no room on a small stack for both it and the ids' frames.
    #[inline(never)]
    fn plan_on_heap(&self, output: &OutputMemory<'_>) -> Box<Sliced> {
        Box::new(self.sliced(&output.dims().layout()))
    }

    #[inline(never)]
    fn write_with_plan_on_stack(&self, output: &OutputMemory<'_>, part: OutputPart) {
        self.job(&self.sliced(&output.dims().layout())).run(output, part);
    }

    /// The same for the members of a tuple, which have these `tables` for slices.
    fn write_members(
        &self,
        (members, tables): (&[Member], &[&'static SliceTable]),
        outputs: &[&OutputMemory<'_>],
        parts: MemberParts,
    ) {
        let calls =
            ArrayVec::<_, MAX_MEMBERS>::from_iter(members.iter().map(|it| it.call(self.call)));
        let each = calls.iter().zip(tables).enumerate().map(|(number, (call, table))| {
            let taken = self.taken.map(|it| TakenRows { tables: &it.tables[number..], ..it });
            Checked { call, table, taken, ..*self }
        });
        let each = ArrayVec::<_, MAX_MEMBERS>::from_iter(each);
        if members.len() == 1 || self.call.is_one_turn() || !self.has_elements() {
            return each
                .iter()
                .zip(outputs)
                .zip(parts)
                .for_each(|((it, output), part)| it.write(output, part));
        }
        let sliced =
            Vec::from_iter(each.iter().zip(outputs).map(|(it, to)| it.sliced(&to.dims().layout())));
        let jobs = &Vec::from_iter(each.iter().zip(&sliced).map(|(it, sliced)| it.job(sliced)));
        SlicedTuple { jobs, outputs }.run(parts);
    }
}

impl<'a> Slicing<'a> {
    #[inline]
    pub(crate) fn new(tables: &'a [&'static SliceTable], axis: isize, slices: Slices<'a>) -> Self {
        Self { tables, axis, slices, taking: None }
    }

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
            let checked = Checked {
                call,
                table: self.tables[0],
                axis,
                slices,
                has_ids: self.taking.is_some(),
                taken: None,
                shape,
            };
            let Some(taking) = &self.taking else { return then(&checked) };
            let mut outcome = None;
            (taking.apply)(taking, call, axis, &mut |call, table, taken| {
                outcome = Some(then(&Checked {
                    call,
                    table: table.unwrap_or(checked.table),
                    taken,
                    ..checked
                }));
            })?;
            outcome.expect("the arguments were good")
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
            checked.write(&output, part);
            setup.check_overflow(output.overflow.check())
        })
    }

    /// The same for a tuple.
    pub(crate) fn run_tuple(
        &self,
        setup: &Setup<'_>,
        members: &[Member],
        input: &[Lent<'_>; 1],
        destination: &mut dyn MemberDestination,
    ) -> Result<(), Error> {
        self.check(setup, input, |checked| {
            destination.open(&Member::results(members), checked.shape, &mut |outputs, parts| {
                checked.write_members((members, self.tables), outputs, parts);
                setup.check_overflows(members, outputs)
            })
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
                    true => checked.job(&checked.sliced(&Layout::packed(shape, 0))).describe(f),
                    false => f.write_str(": there is nothing to read, so no loop runs"),
                }))
            })
        });
        described.unwrap_or_else(|error| write!(f, ": {error}"))
    }
}
