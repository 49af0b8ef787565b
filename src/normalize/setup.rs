//! What a builder holds besides its input, with the op and the element type erased, and the checks of those arguments.

use std::fmt;
use std::ops::Range;

use super::job::{LineJob, Normalizer, Parts, Target};
use super::operand::Operand;
use super::plan::{INPUT, LinePlan, MASK, OUTPUT, SCALE, SHIFT, STATISTICS};
use super::table::NormalizeTable;
use crate::Error;
use crate::array::{AxisFault, AxisSet, Dims, Layout, Shape};
use crate::engine::gathering::Gathered;
use crate::engine::indexing::Placing;
use crate::engine::options::Options;
use crate::engine::output::destination::Destination;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::schedule::Schedule;
use crate::input::converted::{CastKernel, CastOnRead};
use crate::input::mask::LentMask;
use crate::input::source::{Lent, Source};
use crate::op::params::Params;
use crate::simd::Extent;

/// How many statistics of empty lines are written at once.
const VACANT_LINES: usize = 256;

/// A scale or a shift, and its cast to the lanes unless it has their type.
pub(crate) type Factor<'a> = (Lent<'a>, Option<CastKernel>);

#[derive(Clone, Copy)]
pub(crate) struct NormalizeSetup<'a> {
    table: &'static NormalizeTable,
    params: Params,
    rank: usize,
    axes: Result<AxisSet, AxisFault>,
    mask: Option<LentMask<'a>>,
    pub(crate) scale_and_shift: [Option<Factor<'a>>; 2],
    pub(crate) options: Options,
}

/// The arguments, once they are checked.
struct Checked<'a> {
    axes: AxisSet,
    reduction_params: [Params; 3],
    /// That of the statistics.
    shape: Shape,
    flags: Option<Source<'a>>,
    /// Those of the mask, the scale and the shift, broadcast to the input.
    layouts: [Option<Layout>; 3],
}

impl<'a> NormalizeSetup<'a> {
    /// Along the last axis of an input of this rank, if it has any.
    pub(crate) fn new(table: &'static NormalizeTable, params: Params, rank: usize) -> Self {
        let (axes, options) = (AxisSet::new(&[-1][..rank.min(1)], rank), Options::new());
        Self { table, params, rank, axes, mask: None, scale_and_shift: [None; 2], options }
    }

    pub(crate) fn set_axes(&mut self, axes: &[isize]) {
        self.axes = AxisSet::new(axes, self.rank);
    }

    /// `table` is that of the masked op.
    pub(crate) fn set_mask(&mut self, table: &'static NormalizeTable, mask: LentMask<'a>) {
        (self.table, self.mask) = (table, Some(mask.after(self.mask)));
    }

    fn check(&self, input: &[usize]) -> Result<Checked<'_>, Error> {
        let (axes, reduction_params) = (self.axes?, (self.table.reduction_params)(&self.params)?);
        let reduced_len = self.options.keep_dims.then_some(1);
        let kept = |(axis, &len)| if axes.contains(axis) { reduced_len } else { Some(len) };
        let shape = input.iter().enumerate().filter_map(kept).collect();
        let (flags, mask) = self.mask.as_ref().map(|mask| mask.fit(input)).transpose()?.unzip();
        let stretch = |number: usize, operand| {
            let stretched = self.scale_and_shift[number].map(|(Lent { dims, .. }, _)| {
                let mismatch = |_| Error::OperandShape {
                    operand,
                    shape: dims.shape().to_vec(),
                    input: input.to_vec(),
                };
                dims.layout().stretch_to(input).map_err(mismatch)
            });
            stretched.transpose()
        };
        let layouts = [mask, stretch(0, "scale")?, stretch(1, "shift")?];
        Ok(Checked { axes, reduction_params, shape, flags, layouts })
    }

    fn normalizer<'n>(&'n self, checked: &'n Checked<'_>) -> Normalizer<'n> {
        let (table, reduction_params) = (self.table, &checked.reduction_params);
        Normalizer { table, params: &self.params, reduction_params, isa: self.options.isa }
    }

    /// Checks the arguments, and writes the results, and the statistics if they are wanted. If the call `is_in_place`,
    /// the destination is also `x`.
    pub(crate) fn run(
        &self,
        (x, is_in_place): (&Lent<'_>, bool),
        destination: &mut Destination<'_>,
        mut statistics: Option<&mut Destination<'_>>,
    ) -> Result<(), Error> {
        let (input, checked) = (x.dims.shape(), &self.check(x.dims.shape())?);
        if let Some(statistics) = &mut statistics {
            statistics.reserve(&checked.shape)?;
        }
        let (output, part) = destination.open(&self.table.result, input.iter().copied())?;
        let open =
            statistics.map(|it| it.open(&self.table.statistic, checked.shape.iter().copied()));
        let (statistics, statistics_part) = open.map(|it| it.expect("it is reserved")).unzip();
        if !input.contains(&0) {
            let parts = Parts { output: part, statistics: statistics_part };
            self.write((x, is_in_place), checked, (&output, statistics.as_ref()), parts);
        } else if let (Some(statistics), Some(part)) = (&statistics, statistics_part) {
            write_vacant(self.normalizer(checked), statistics, part);
        }
        Ok(())
    }

    fn plan(
        &self,
        (x, checked): (&Dims<'_>, &Checked<'_>),
        [output, statistics]: [&Dims<'_>; 2],
        placings: &mut [Placing; 6],
    ) -> LinePlan {
        // An operand that the call lacks lies as the input does, which changes no plan.
        let [mask, scale, shift] =
            checked.layouts.each_ref().map(|it| it.as_ref().map_or(*x, Dims::Strided));
        let operands = ([x, &mask, &scale, &shift, output], checked.axes);
        LinePlan::new(operands, statistics, (self.table.lanes)().element_bytes(), placings)
    }

    #[inline(never)]
    fn write(
        &self,
        (x, is_in_place): (&Lent<'_>, bool),
        checked: &Checked<'_>,
        (output, statistics): (&OutputMemory<'_>, Option<&OutputMemory<'_>>),
        parts: Parts,
    ) {
        let placings = &mut [Placing::ONE; 6];
        let outputs = [output.dims(), statistics.map_or(&Dims::ANY_ROW_MAJOR, |it| it.dims())];
        let plan = self.plan((&x.dims, checked), outputs, placings);

        let [scale, shift] = self.scale_and_shift;
        let given = [Some((*x, self.table.cast)), scale, shift];
        let casts = given.map(|it| {
            it.and_then(|(original, kernel)| Some(CastOnRead { original, kernel: kernel? }))
        });
        let sources: [_; 3] = std::array::from_fn(|number| match &casts[number] {
            Some(cast) => Some((self.table.lanes)().through(cast)),
            None => given[number].map(|it| it.0.source),
        });
        let (neutral, neutral_placing) =
            (self.table.neutral(scale.is_none()), &mut { Placing::ONE });
        neutral_placing.order.add_outer(Extent { len: plan.lines * plan.len, stride: 0 });
        let operand =
            |source, placing| Operand { table: Gathered { source, placing }, width: plan.width() };
        let job = LineJob {
            op: self.normalizer(checked),
            plan,
            x: operand(sources[0].as_ref().expect("there is an input"), &placings[INPUT]),
            memory: x.source.in_place(),
            is_in_place,
            mask: checked.flags.as_ref().map(|it| operand(it, &placings[MASK])),
            scale_and_shift: (scale.is_some() || shift.is_some()).then(|| {
                [(1, SCALE), (2, SHIFT)].map(|(at, number)| match &sources[at] {
                    Some(source) => operand(source, &placings[number]),
                    None => operand(&neutral, neutral_placing),
                })
            }),
            output: Target { memory: output, placing: &placings[OUTPUT] },
            statistics: statistics.map(|memory| Target { memory, placing: &placings[STATISTICS] }),
        };
        job.run(parts, self.options.serial);
    }

    /// The shape and the plan, or what is wrong. `params` is the check of the op's parameters.
    pub(crate) fn describe(
        &self,
        x: &Dims<'_>,
        params: Result<(), Error>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "{:?}", x.shape())?;
        let checked = &match params.and_then(|()| self.check(x.shape())) {
            Err(error) => return write!(f, ": {error}"),
            Ok(_) if x.shape().contains(&0) => {
                return f.write_str(": the input is empty, so no loop runs");
            }
            Ok(checked) => checked,
        };
        let outputs = [&Dims::RowMajor(x.shape()), &Dims::ANY_ROW_MAJOR];
        let plan = &self.plan((x, checked), outputs, &mut [Placing::ONE; 6]);
        writeln!(f, "\n{plan}")?;
        let mut schedule =
            Schedule::new(self.normalizer(checked).work(plan, plan.lines), self.options.serial);
        let shares_strips = plan.are_long && plan.strips() < schedule.tasks;
        if !shares_strips {
            schedule = schedule.for_tasks(plan.strips());
        }
        let shared = if shares_strips { "the elements of each strip" } else { "the strips" };
        schedule.describe(self.options.isa, format_args!("sharing {shared}"), f)
    }

    /// Ends a builder's `Debug`.
    pub(crate) fn debug(&self, x: &Dims<'_>, fields: &mut fmt::DebugStruct<'_, '_>) -> fmt::Result {
        fields
            .field("axes", &self.axes)
            .field("input", x)
            .field("is_masked", &self.mask.is_some())
            .field("scale_and_shift", &self.scale_and_shift.map(|it| it.map(|it| it.0.dims)))
            .field("options", &self.options)
            .finish()
    }
}

/// Writes the statistic of a line of no elements to all of `output`. It is as where a mask leaves none.
#[cold]
fn write_vacant(op: Normalizer<'_>, output: &OutputMemory<'_>, mut part: OutputPart) {
    if part.remaining().is_empty() {
        return;
    }
    let all = Placing::of(output.dims());
    op.with_results(VACANT_LINES, |results| {
        for (number, reduction) in op.table.reductions.iter().enumerate() {
            let Some(reduction) = reduction else { continue };
            results[number].fill(&reduction.table.result, VACANT_LINES, |output, part| {
                output.fill_empty(part, &|slot| {
                    (reduction.write_vacant)(&op.reduction_params[number], slot)
                });
            });
        }
        while let Range { start, end } = part.remaining()
            && start < end
        {
            let count = VACANT_LINES.min(end - start);
            op.write_statistics(
                (results, count),
                (output, &mut part),
                all.places(start..start + count),
            );
        }
    });
}
