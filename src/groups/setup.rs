//! The arguments that only `reduce_groups` has, and their checks.

use std::fmt;

use arrayvec::ArrayVec;

use super::labels::{Groups, SPARSE_PLAN};
use super::table::GroupTable;
use super::totals::{GroupCall, GroupTotals};
use crate::array::{Shape, axis_index, checked_size};
use crate::engine::output::fields::MemberDestination;
use crate::engine::setup::Setup;
use crate::engine::tuple::Member;
use crate::input::source::Lent;
use crate::op::members::MAX_MEMBERS;
use crate::slices::setup::Slicing;
use crate::{Error, Slices};

#[derive(Clone, Copy)]
pub(crate) struct Grouping<'a> {
    /// That of each member of the op.
    pub(crate) tables: &'a [&'static GroupTable],
    pub(crate) axis: isize,
    pub(crate) groups: Groups<'a>,
}

/// The arguments that every call has.
type Arguments<'a> = (&'a Setup<'a>, &'a [Member], &'a [Lent<'a>; 1]);

/// Takes the shape of the results, the length of the axis, and the totals unless there are no results.
type WithTotals<'w> =
    &'w mut dyn FnMut(&[usize], usize, Option<GroupTotals<'_>>) -> Result<(), Error>;

impl Grouping<'_> {
    /// Checks all but the labels' values.
    fn check<R>(
        &self,
        (setup, members, input): Arguments<'_>,
        mut then: impl FnMut(GroupCall<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (Self { tables, groups, .. }, shape) =
            (self, &mut Shape::from_slice(input[0].dims.shape()));
        let axis = axis_index(self.axis, shape.len())?;
        shape[axis] = groups.count_on(shape[axis])?;
        checked_size(shape)?;
        setup
            .with_call(input, |call| then(GroupCall { call, members, tables, groups, axis, shape }))
    }

    /// Runs `then` with the slices that sorted labels make.
    fn as_slices<R>(
        &self,
        then: impl FnOnce(&Slicing<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let tables = &ArrayVec::<_, MAX_MEMBERS>::from_iter(self.tables.iter().map(|it| it.slices));
        self.groups.with_offsets(|offsets| {
            then(&Slicing::new(tables, self.axis, Slices::offsets(offsets)))
        })
    }

    /// The totals of a call that has any results. The labels are checked in any case.
    fn fold<'c>(&self, call: GroupCall<'c>) -> Result<Option<GroupTotals<'c>>, Error> {
        if call.shape.contains(&0) {
            self.groups.check_labels().map(|()| None)
        } else {
            call.fold().map(Some)
        }
    }

    /// Checks the arguments, and writes the results.
    pub(crate) fn run(
        &self,
        arguments @ (setup, members, input): Arguments<'_>,
        destination: &mut dyn MemberDestination,
    ) -> Result<(), Error> {
        self.check(arguments, |call| {
            if self.groups.are_sparse() {
                self.groups.check_labels()?;
                destination.check_shape(call.shape)?;
            }
            if !call.shape.contains(&0) && self.groups.are_sorted(setup.options.isa) {
                return self
                    .as_slices(|slicing| slicing.run_tuple(setup, members, input, destination));
            }
            let mut totals = self.fold(call)?;
            destination.open(&Member::results(members), call.shape, &mut |outputs, parts| {
                if let Some(totals) = &mut totals {
                    totals.write(outputs, parts);
                }
                setup.check_overflows(members, outputs)
            })
        })
    }

    /// Checks the arguments, and runs `then` with the totals. `check_shape` may refuse the shape of the results first.
    pub(crate) fn with_totals(
        &self,
        arguments: Arguments<'_>,
        check_shape: &dyn Fn(&[usize]) -> Result<(), Error>,
        then: WithTotals<'_>,
    ) -> Result<(), Error> {
        self.check(arguments, |call| {
            if self.groups.are_sparse() {
                self.groups.check_labels()?;
                check_shape(call.shape)?;
            }
            then(call.shape, self.groups.labels.len(), self.fold(call)?)
        })
    }

    /// The shapes and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        arguments @ (setup, _, input): Arguments<'_>,
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        let described = params.and_then(|()| {
            self.check(arguments, |call @ GroupCall { shape, .. }| {
                self.groups.check_labels()?;
                if !shape.contains(&0) && self.groups.are_sorted(setup.options.isa) {
                    if self.groups.are_sparse() {
                        let from = input[0].dims.shape();
                        return Ok(write!(f, "{from:?} to {shape:?}: {SPARSE_PLAN}"));
                    }
                    return self.as_slices(|slicing| Ok(slicing.describe(setup, input, Ok(()), f)));
                }
                Ok(write!(f, "{:?} to {shape:?}", input[0].dims.shape()).and_then(|()| match shape
                    .contains(&0)
                {
                    true => f.write_str(": there are no results, so no loop runs"),
                    false => call.describe(f),
                }))
            })
        });
        described.unwrap_or_else(|error| write!(f, "{:?}: {error}", input[0].dims.shape()))
    }
}
