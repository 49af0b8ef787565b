//! A checked reduction along axes, from its operands to its output.

use std::fmt;
use std::sync::atomic::AtomicBool;

use arrayvec::ArrayVec;

use super::axes::{MAX_OPERANDS, Request};
use super::direct::Direct;
use super::job::{Job, Reducing};
use super::loader::Loader;
use super::lone_row::write_lone_row;
use super::output::memory::OutputMemory;
use super::output::part::OutputPart;
use super::plan::Plan;
use super::results::ResultWriter;
use super::schedule::Schedule;
use super::sharing::Sharing;
use crate::array::{AxisSet, Dims};
use crate::input::source::Lent;
use crate::simd::DefaultFloatMode;

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) reducing: Reducing<'a>,
    pub(crate) axes: AxisSet,
    pub(crate) serial: bool,
}

/// Moves to the front the input that a plan should follow: the first of those with the most elements to read.
/// Returns where it was. All have strides, and one shape.
pub(crate) fn choose_lead(inputs: &mut [Lent<'_>]) -> usize {
    let distinct = |&input: &usize| inputs[input].dims.layout().distinct();
    let lead = (0..inputs.len()).rev().max_by_key(distinct).unwrap_or(0);
    inputs.swap(0, lead);
    lead
}

impl Call<'_> {
    /// The first reduced axis of length 0, if there is one. Such a call cannot be planned.
    pub(crate) fn empty_axis(&self) -> Option<usize> {
        self.axes.first_empty(self.reducing.operands[0].dims.shape())
    }

    /// Writes every result of `part`, which is all of `output`.
    pub(crate) fn write(&self, output: &OutputMemory<'_>, mut part: OutputPart) {
        let Reducing { table, params, isa, operands, .. } = self.reducing;
        let is_plain = self.is_plain(output);
        let direct = if is_plain { Direct::new(operands, self.axes, table.kernels) } else { None };
        if !direct.is_some_and(|it| {
            output.write_all(&mut part, |slots| it.run(table, operands, params, isa, slots))
        }) {
            self.write_by_plan(output, part);
        }
    }

    /// Whether the operands are just the op's inputs, in order, and the results are just the op's.
    #[inline]
    fn is_plain(&self, output: &OutputMemory<'_>) -> bool {
        let Reducing { table, operands, inputs, lead, .. } = self.reducing;
        (inputs, lead) == (operands.len(), 0)
            && !(output.has_if_empty() && table.flag_vacant.is_some())
    }

    /// As `write`, without the short cut for small calls. Only a lone row still needs no plan.
    #[inline(never)]
    pub(crate) fn write_by_plan(&self, output: &OutputMemory<'_>, mut part: OutputPart) {
        if part.remaining().len() == 1
            && self.is_plain(output)
            && output.write_all(&mut part, |slot| write_lone_row(&self.reducing, slot))
        {
            return;
        }
        let writer = &ResultWriter::new(self.reducing.table, self.reducing.isa, output);
        self.with_job(output.dims(), |job| job.run(self.serial, writer, part));
    }

    /// Plans the call for an output, and runs `then` with the job.
    #[inline]
    pub(crate) fn with_job<R>(&self, output: &Dims<'_>, then: impl FnOnce(&Job<'_>) -> R) -> R {
        let (Reducing { table, operands, inputs, .. }, _mode) =
            (self.reducing, DefaultFloatMode::enter());
        let (dims, traits) = (
            ArrayVec::<_, MAX_OPERANDS>::from_iter(operands.iter().map(|it| &it.dims)),
            table.kernels.traits,
        );
        let request =
            Request { operands: &dims, reduced: self.axes, output, positions: traits.positions };
        Plan::with(request, inputs, traits, |plan| {
            then(&Job::new(plan, &self.reducing, &AtomicBool::new(false)))
        })
    }

    /// The plan, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_job(&Dims::ANY_ROW_MAJOR, |job| {
            writeln!(f, "{}", job.plan)?;
            let Reducing { inputs, isa, .. } = self.reducing;
            let mut staged = Vec::from_iter(job.kernels.converter.as_ref().map(|_| "the elements"));
            for (number, operand) in self.reducing.in_order().enumerate() {
                // The loop's name already tells whether the lead is gathered.
                let Loader { source, fits, .. } = job.loader(operand);
                if source.in_place().is_none() || !fits && operand > 0 {
                    staged.push(if number < inputs {
                        ["x", "y", "z", "w"][number]
                    } else {
                        "the mask"
                    });
                }
            }
            if !staged.is_empty() {
                writeln!(f, "  staged:  {}", staged.join(" and "))?;
            }
            let (schedule, mut sharing) =
                (Schedule::new(job.plan.bytes(), self.serial), String::new());
            let tell =
                &mut |job: &Job<'_>| sharing = Sharing::new(job.plan, schedule).describe(job.plan);
            if job.plan.gathered.is_some() {
                job.with_gathered(tell)
            } else {
                tell(job)
            }
            schedule.describe(isa, format_args!("{sharing}"), f)
        })
    }
}
