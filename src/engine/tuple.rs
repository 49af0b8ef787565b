//! A reduction by a tuple of ops, from its arguments to a job for each member.

use arrayvec::ArrayVec;

use super::call::Call;
use super::job::Reducing;
use super::output::fields::{MemberDestination, MemberParts};
use super::output::memory::OutputMemory;
use super::output::slots::ResultType;
use super::results::{ResultWriter, Sink};
use super::setup::Setup;
use super::table::OpTable;
use super::together::{JointJob, TURN_BYTES, run_together};
use crate::Error;
use crate::array::{Dims, Shape};
use crate::input::source::Lent;
use crate::op::members::MAX_MEMBERS;
use crate::op::params::{Op, Params};

/// One op of a tuple, with its types erased.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub(crate) name: &'static str,
    pub(crate) table: &'static OpTable,
    pub(crate) params: Params,
}

pub(crate) type MemberList = ArrayVec<Member, MAX_MEMBERS>;

impl Member {
    /// The members of `op`, which have these tables.
    pub(crate) fn all(op: impl Op, tables: &[&'static OpTable]) -> MemberList {
        let member = |(number, &table)| {
            let (name, params) = op.member(number);
            Self { name, table, params }
        };
        tables.iter().enumerate().map(member).collect()
    }

    /// The type of each one's results.
    pub(crate) fn results(members: &[Self]) -> ArrayVec<ResultType, MAX_MEMBERS> {
        members.iter().map(|it| it.table.result).collect()
    }

    /// The same call, by this member.
    pub(crate) fn call<'a>(&'a self, call: &Call<'a>) -> Call<'a> {
        let reducing = Reducing { table: self.table, params: &self.params, ..call.reducing };
        Call { reducing, ..*call }
    }

    /// The same arguments, for this member.
    pub(crate) fn setup<'a>(&self, setup: &Setup<'a>) -> Setup<'a> {
        let mut own = *setup;
        (own.name, own.table, own.params) = (self.name, self.table, self.params);
        own
    }
}

impl Call<'_> {
    /// Whether the input stays in the cache, so that the members may simply run one after another.
    pub(crate) fn is_one_turn(&self) -> bool {
        let Lent { source, dims } = &self.reducing.operands[0];
        let times = |bytes: usize, &len: &usize| bytes.saturating_mul(len);
        dims.shape().iter().fold(source.element_bytes(), times) <= TURN_BYTES
    }

    /// Runs the call by each member. Each has a sink, and the layout that its results are placed in.
    pub(crate) fn run_members(
        &self,
        members: &[Member],
        sinks: &[(&dyn Sink, &Dims<'_>)],
        parts: MemberParts,
    ) {
        let each = members.iter().map(|member| member.call(self)).zip(sinks);
        if members.len() == 1 || self.is_one_turn() {
            for ((call, &(sink, dims)), part) in each.zip(parts) {
                call.with_job(dims, |job| job.run(call.serial, sink, part));
            }
        } else {
            let jobs = each.map(|(call, &(sink, dims))| {
                call.with_job(dims, |job| JointJob::new(job.plan, call.reducing, sink))
            });
            run_together(&Vec::from_iter(jobs), parts, self.serial);
        }
    }
}

impl Setup<'_> {
    /// The members of `op`, which this was made for.
    pub(crate) fn members(&self, op: impl Op) -> MemberList {
        Member::all(
            op,
            if self.tuple.is_empty() { std::slice::from_ref(&self.table) } else { self.tuple },
        )
    }

    /// As [`run`](Self::run), for a tuple.
    pub(crate) fn run_tuple(
        &self,
        members: &[Member],
        inputs: &[Lent<'_>],
        destination: &mut dyn MemberDestination,
    ) -> Result<(), Error> {
        self.with_call(inputs, |call| {
            self.check_members(members, call.empty_axis(), destination.has_if_empty())?;
            let shape =
                Shape::from_iter(self.result_lengths(&call.reducing.operands[0], call.axes));
            destination.open(&Member::results(members), &shape, &mut |outputs, parts| {
                self.write_members(members, call, outputs, parts)
            })
        })
    }

    /// As [`check_empty`](Self::check_empty), for each member.
    pub(crate) fn check_members(
        &self,
        members: &[Member],
        empty_axis: Option<usize>,
        has_if_empty: bool,
    ) -> Result<(), Error> {
        members.iter().try_for_each(|it| it.setup(self).check_empty(empty_axis, has_if_empty))
    }

    /// Writes all of each member's output, once `check_members` has passed.
    fn write_members(
        &self,
        members: &[Member],
        call: &Call<'_>,
        outputs: &[&OutputMemory<'_>],
        parts: MemberParts,
    ) -> Result<(), Error> {
        let each = || members.iter().zip(outputs);
        if call.reducing.operands[0].dims.shape().contains(&0) {
            each()
                .zip(parts)
                .for_each(|((it, output), part)| it.setup(self).fill_empty(output, part));
        } else {
            let writers =
                each().map(|(it, output)| ResultWriter::new(it.table, call.reducing.isa, output));
            let writers = ArrayVec::<_, MAX_MEMBERS>::from_iter(writers);
            let sinks = writers.iter().map(|it| (it as &dyn Sink, it.output.dims()));
            call.run_members(members, &ArrayVec::<_, MAX_MEMBERS>::from_iter(sinks), parts);
        }
        self.check_overflows(members, outputs)
    }

    /// Reports an overflow of any member's results, once all are written.
    pub(crate) fn check_overflows(
        &self,
        members: &[Member],
        outputs: &[&OutputMemory<'_>],
    ) -> Result<(), Error> {
        let mut each = members.iter().zip(outputs);
        each.try_for_each(|(it, output)| it.setup(self).check_overflow(output.overflow.check()))
    }
}
