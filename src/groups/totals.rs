//! The totals of every group, with those of any retry, and how they become results.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use arrayvec::ArrayVec;
use smallvec::SmallVec;

use super::folder::{Fault, Scattering, take_tables};
use super::job::{Folded, GroupJob, Ops};
use super::labels::Groups;
use super::plan::GroupPlan;
use super::sharing::{GroupSharing, Patch};
use super::slots::SlotTotals;
use super::table::GroupTable;
use crate::Error;
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::kernel::finish::{Extras, Finishing, Totals};
use crate::engine::output::fields::MemberParts;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::store::Places;
use crate::engine::results::ResultWriter;
use crate::engine::retry::{RETRIED_TOGETHER, find_faults};
use crate::engine::schedule::Schedule;
use crate::engine::sliced::Sliced;
use crate::engine::tuple::Member;
use crate::op::members::MAX_MEMBERS;
use crate::simd::{DefaultFloatMode, StateArrays};

/// The totals that are finished together, which a strip's width does not pass.
const BATCH: usize = RETRIED_TOGETHER;

/// Positions already count from the start of the axis.
static NO_STARTS: [usize; BATCH] = [0; BATCH];

/// A checked reduction by labels, whose results are not empty. The labels themselves are not yet checked.
#[derive(Clone, Copy)]
pub(crate) struct GroupCall<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) members: &'a [Member],
    pub(super) tables: &'a [&'static GroupTable],
    pub(super) groups: &'a Groups<'a>,
    pub(super) axis: usize,
    /// That of the results.
    pub(super) shape: &'a [usize],
}

pub(crate) struct GroupTotals<'a> {
    planned: Box<Planned<'a>>,
    own: Folded,
    retried: Option<Folded>,
}

/// A call with its plan, which tells where the totals of a patch are in its memory.
struct Planned<'a> {
    call: GroupCall<'a>,
    plan: GroupPlan,
    sharing: GroupSharing,
    ops: Ops<'a>,
    /// The retry of each member that has a fault, and which members those are.
    retries: Ops<'a>,
    retried: ArrayVec<usize, MAX_MEMBERS>,
    stayed_in_range: bool,
}

/// The totals of one member, for some groups on some lines, group by group.
pub(crate) struct TotalsBatch<'a> {
    pub(crate) member: usize,
    pub(crate) totals: Totals<'a>,
    /// The kernels that finish those, and the retry's.
    pub(crate) finishing: &'static Finishing,
    retry_finishing: Option<&'static Finishing>,
    /// The retry's totals, if any of the member's is a fault.
    pub(crate) retried: Option<StateArrays<'a>>,
    patch: Patch,
}

impl TotalsBatch<'_> {
    /// Where the results go, in the output that `lines` was made for.
    fn places<'s>(&self, lines: &'s Sliced) -> impl Iterator<Item = Places<'static>> + use<'s> {
        lines.table_places(self.patch.groups.clone(), self.patch.lines.clone())
    }
}

impl<'a> GroupCall<'a> {
    /// A plan has several KiB, and its copies would fill a small stack.
    #[inline(never)]
    fn plan(self) -> Box<Planned<'a>> {
        let Self { call, members, tables, axis, shape, .. } = self;
        let ops = Ops::from_iter(members.iter().zip(tables).map(|(member, table)| Scattering {
            reducing: member.call(call).reducing,
            kernels: member.table.kernels,
            scatter: &table.own,
        }));
        let plan = GroupPlan::new(&ops[0].reducing, axis, shape);
        let sizes = [
            ops[0].kernels.traits.element_bytes,
            ops.iter().map(|it| it.kernels.partials.bytes()).sum(),
        ];
        let sharing = GroupSharing::new(&plan, sizes, call.serial);
        Box::new(Planned {
            call: self,
            plan,
            sharing,
            ops,
            retries: Ops::new(),
            retried: ArrayVec::new(),
            stayed_in_range: false,
        })
    }

    /// Checks the labels, and finds every total. If any is a fault, its op's retry folds all the input again.
    pub(crate) fn fold(self) -> Result<GroupTotals<'a>, Error> {
        let mut planned = self.plan();
        let own = planned.fold(&planned.ops)?;
        planned.stayed_in_range = own.stayed_in_range;
        let mut totals = GroupTotals { planned, own, retried: None };
        let mut has_fault = [false; MAX_MEMBERS];
        if self.members.iter().any(|it| it.table.retry.is_some()) {
            totals.visit(&mut |batch, _| {
                let finishing = (batch.finishing, self.call.reducing.isa);
                find_faults(finishing, &batch.totals, 0, &mut |_| has_fault[batch.member] = true);
            });
        }
        let GroupTotals { planned, retried, .. } = &mut totals;
        for member in (0..self.members.len()).filter(|&member| has_fault[member]) {
            let (op, scatter) = (
                planned.ops[member],
                self.tables[member].retry.as_ref().expect("the op has a retry"),
            );
            planned.retries.push(Scattering {
                kernels: op.reducing.table.retry().kernels,
                scatter,
                ..op
            });
            planned.retried.push(member);
        }
        *retried =
            (!planned.retries.is_empty()).then(|| planned.fold(&planned.retries)).transpose()?;
        Ok(totals)
    }

    /// The loop, the instruction set and the threads, in words.
    pub(super) fn describe(self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Planned { plan: plan @ GroupPlan { groups, len, copies, block, .. }, sharing, .. } =
            &*self.plan();
        let (stride, lines) = (plan.lines.axis.stride(), plan.lines.lines());
        writeln!(
            f,
            "\n  groups:  {groups} of {len} elements, with stride {stride}, on each of {lines} lines"
        )?;
        match plan.is_wide {
            true => write!(f, "  loop:    scattered rows, {} lines at a time", sharing.width)?,
            false => {
                write!(f, "  loop:    scattered elements, with {copies} slots for each group")?
            }
        }
        writeln!(f, ", in blocks of {block}")?;
        sharing.schedule.describe(self.call.reducing.isa, format_args!("{sharing}"), f)
    }
}

impl Planned<'_> {
    fn fold(&self, ops: &[Scattering<'_>]) -> Result<Folded, Error> {
        let Self { call: GroupCall { groups, shape, .. }, plan, sharing, .. } = self;
        GroupJob { plan, sharing, groups, ops }.fold().map_err(|fault| match fault {
            Fault::BadLabel => groups.check_labels().expect_err("a label is bad"),
            Fault::OutOfMemory => {
                let element_bytes = ops.iter().map(|it| it.kernels.totals.bytes()).sum();
                Error::Allocation { shape: shape.to_vec(), element_bytes }
            }
        })
    }

    /// Calls `visit` with all the totals of a patch, which are in this memory, and in any of the retries'.
    fn visit(
        &self,
        patch: &Patch,
        (mut own, retried): PatchMemory<'_>,
        visit: &mut dyn FnMut(&TotalsBatch<'_>),
    ) {
        let retries = retried.map(|mut it| take_tables(&self.retries, &self.plan, patch, &mut it));
        let (width, lens) = (patch.lines.len(), &mut [0; BATCH]);
        // A segment's length has 31 bits, so a group that may be longer is finished alone.
        let together = if self.plan.len > i32::MAX as usize { 1 } else { BATCH / width };
        for (member, table) in
            take_tables(&self.ops, &self.plan, patch, &mut own).into_iter().enumerate()
        {
            let retry = self
                .retried
                .iter()
                .position(|&it| it == member)
                .zip(retries.as_ref())
                .map(|(at, all)| all[at]);
            let (Reducing { table: op, params, .. }, slices) =
                (self.ops[member].reducing, self.call.tables[member].slices);
            for first in (0..patch.groups.len()).step_by(together) {
                let len = together.min(patch.groups.len() - first);
                let SlotTotals { states, counts, .. } = table.window(first, len);
                let mut totals = Totals {
                    stayed_in_range: self.stayed_in_range,
                    ..Totals::new(states, counts[0].get(), params)
                };
                let mut finishings = (&op.finishing, op.retry.map(|it| &it.finishing));
                if totals.count <= i32::MAX as usize {
                    totals.extras =
                        Extras::Segments { starts: &NO_STARTS, lens: spread(counts, width, lens) };
                    finishings = (&slices.finishing, slices.retry.as_ref().map(|it| &it.finishing));
                }
                let groups = patch.groups.start + first..patch.groups.start + first + len;
                visit(&TotalsBatch {
                    member,
                    totals,
                    finishing: finishings.0,
                    retry_finishing: finishings.1,
                    retried: retry.map(|it| it.window(first, len).states),
                    patch: Patch { groups, lines: patch.lines.clone() },
                });
            }
        }
    }
}

/// Each count, `width` times.
fn spread<'l>(counts: &[Cell<usize>], width: usize, lens: &'l mut [u32]) -> &'l [u32] {
    match width {
        1 => lens.iter_mut().zip(counts).for_each(|(len, count)| *len = count.get() as u32),
        _ => lens
            .chunks_exact_mut(width)
            .zip(counts)
            .for_each(|(lens, count)| lens.fill(count.get() as u32)),
    }
    &lens[..counts.len() * width]
}

/// The memory of a patch's own tables, and that of any retries'.
type PatchMemory<'a> = (&'a mut [u8], Option<&'a mut [u8]>);

/// Takes some totals, and gives the places of any range of them in a row-major output.
pub(crate) type VisitTotals<'v> =
    &'v mut dyn FnMut(&TotalsBatch<'_>, &mut dyn Iterator<Item = Places<'static>>);

impl<'a> GroupTotals<'a> {
    fn patches(&mut self) -> (&Planned<'a>, impl Iterator<Item = (Patch, PatchMemory<'_>)> + Send) {
        let Self { planned, own, retried } = self;
        let (planned, mut retried) = (&*planned, retried.as_mut().map(Folded::patches));
        let each = own.patches().enumerate().map(move |(number, own)| {
            (
                planned.sharing.patch(&planned.plan, number),
                (own, retried.as_mut().and_then(Iterator::next)),
            )
        });
        (planned, each)
    }

    /// Calls `visit` with all the totals, on this thread.
    pub(crate) fn visit(&mut self, visit: VisitTotals<'_>) {
        let ((planned, patches), _mode) = (self.patches(), DefaultFloatMode::enter());
        for (patch, memory) in patches {
            planned.visit(&patch, memory, &mut |batch| {
                visit(batch, &mut batch.places(&planned.plan.lines))
            });
        }
    }

    /// Writes every result of `parts`, which are all of each member's output.
    pub(super) fn write(&mut self, outputs: &[&OutputMemory<'_>], parts: MemberParts) {
        let ((planned, patches), _mode) = (self.patches(), DefaultFloatMode::enter());
        let Planned { call: GroupCall { call, axis, .. }, plan, sharing, ops, .. } = planned;
        let lines = ops
            .iter()
            .zip(outputs)
            .map(|(op, output)| Sliced::of_lines(&op.reducing, *axis, &output.dims().layout()));
        let lines = SmallVec::<[_; 1]>::from_iter(lines);
        let tables = parts.into_iter().map(|it| it.into_table(0..plan.groups, plan.lines.lines()));
        let (mut rest, mut strip) = (MemberParts::from_iter(tables), MemberParts::new());
        let tasks = patches.map(move |(patch, memory)| {
            if patch.groups.start == 0 {
                strip = rest.iter_mut().map(|it| it.take_columns(patch.lines.len())).collect();
            }
            (
                MemberParts::from_iter(strip.iter_mut().map(|it| it.take_rows(patch.groups.len()))),
                patch,
                memory,
            )
        });
        let bytes = (plan.groups * plan.lines.lines())
            .saturating_mul(ops.iter().map(|it| 2 * it.kernels.totals.bytes()).sum());
        Schedule::new(bytes, call.serial).for_tasks(sharing.patches()).run(
            tasks,
            |(mut parts, patch, memory)| {
                planned.visit(&patch, memory, &mut |batch| {
                    let (TotalsBatch { member, totals, finishing, .. }, isa) =
                        (batch, call.reducing.isa);
                    let writer = ResultWriter {
                        finishing,
                        ..ResultWriter::new(ops[*member].reducing.table, isa, outputs[*member])
                    };
                    let places = |_: Range<usize>| batch.places(&lines[*member]);
                    writer.write_totals(
                        &mut parts[*member],
                        totals,
                        places,
                        &mut |faults, mender| {
                            let (states, finishing) = batch
                                .retried
                                .zip(batch.retry_finishing)
                                .expect("the faults were retried");
                            mender.replace(
                                faults,
                                &Totals { states, ..*totals }.range(faults.numbers()),
                                finishing,
                            );
                        },
                    );
                });
            },
        );
    }
}
