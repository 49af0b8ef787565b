//! Takes rectangles through the stages, on one thread, in scratch memory.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::job::{LineJob, Normalizer};
use super::kernel::{Affine, LineResults, LinesInput, MapInput, Upcoming};
use super::operand::{Buffer, Need, Operand, Readable, Reader, Spacing};
use super::plan::Rectangle;
use super::spread::Spread;
use super::table::Stage;
use crate::array::{AxisSet, Dims, Memory};
use crate::engine::axes::Request;
use crate::engine::job::{Job, Reducing};
use crate::engine::output::lines::LineSlots;
use crate::engine::output::part::OutputPart;
use crate::engine::plan::Plan;
use crate::engine::results::ResultWriter;
use crate::engine::sizes::Sizes;
use crate::input::source::{Lent, Source};
use crate::simd::{StateArrays, Supported};

/// Where the results of a rectangle's lines come from.
pub(super) enum Results<'a, 'r, 'p> {
    /// The rectangle is a whole strip, and each stage reduces it.
    Found(&'a mut LineResults<'r>, &'a mut StripReducer<'p>),
    /// They are known, for the lines from this one on.
    Known(&'a LineResults<'r>, usize),
}

/// Where the values of a rectangle go.
pub(super) enum Goal<'a> {
    /// Through all the stages, to the output.
    Output(&'a mut OutputPart),
    /// Through those up to this number, to a buffer.
    AfterStage(usize, &'a mut [u8]),
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Worker {
    x: Reader,
    /// A copy of an input that is about to be written over.
    copy: Reader,
    mask: Reader,
    scale_and_shift: [Reader; 2],
    /// What each stage but the last makes.
    values: [Buffer; 2],
    prepared: [PreparedValues; 3],
}

impl Worker {
    pub(super) fn run(
        &mut self,
        job: &LineJob<'_>,
        rectangle: &Rectangle,
        mut results: Results<'_, '_, '_>,
        mut goal: Goal<'_>,
    ) {
        let (LineJob { op, plan, .. }, joined) = (job, job.plan.joins(rectangle));
        let (need, isa) = (if joined { Need::Dense } else { Need::ContiguousRows }, op.isa);
        let shape = if joined { [1, rectangle.size()] } else { rectangle.shape() };
        let mut values = job.x.read((rectangle, need), &mut self.x, isa);
        let flags = job.mask.as_ref().map(|it| it.read((rectangle, need), &mut self.mask, isa));
        let mut upcoming = match results {
            Results::Found(..) => job.upcoming(rectangle, joined),
            Results::Known(..) => None,
        };
        let (mut buffers, mut copy) =
            (self.values.iter_mut(), job.is_in_place.then_some(&mut self.copy));

        for (number, stage) in op.stages() {
            let lines = plan.lines_of(rectangle);
            let (known, first) = match &mut results {
                Results::Found(results, reducer) => {
                    reducer.reduce(job, stage, (values, flags), results);
                    (&**results, lines.start)
                }
                Results::Known(results, first) => (*results, *first),
            };
            let input = LinesInput {
                results: known,
                lines: lines.start - first..lines.end - first,
                params: op.params,
            };
            let prepared = self.prepared[number].get((job, stage), (rectangle, joined), &input);
            // A map with nothing to ask for asks for what it reads anyway.
            let own = Upcoming {
                address: values.data.address(values.spacing.first),
                ..Upcoming::default()
            };
            let mut input = MapInput {
                x: values.tile(joined),
                flags: None,
                scale_and_shift: None,
                prepared,
                are_per_column: joined || plan.are_columns,
                upcoming: upcoming.take().unwrap_or(own),
                params: op.params,
            };

            match (&mut goal, number == op.table.stages.len() - 1) {
                (Goal::Output(part), true) => {
                    if let Some(copy) = copy.filter(|_| job.x.table.source.in_place().is_some()) {
                        input.x = job.x.read((rectangle, Need::Copy), copy, isa).tile(joined);
                    }
                    if let Some(operands) = &job.scale_and_shift {
                        let readers = &mut self.scale_and_shift;
                        input.scale_and_shift =
                            Some(read_affine(operands, (rectangle, joined), readers, isa));
                    }
                    input.flags = flags.map(|it| it.tile(joined));
                    return job.write_rectangle((stage, &input), (rectangle, joined), part);
                }
                (Goal::AfterStage(last, buffer), _) if *last == number => {
                    return stage.map.call(
                        isa,
                        &input,
                        LineSlots::of_numbers(buffer, shape, plan.lane_bytes),
                    );
                }
                _ => {
                    let buffer = buffers
                        .next()
                        .expect("it has one")
                        .room(rectangle.size() * plan.lane_bytes);
                    stage.map.call(
                        isa,
                        &input,
                        LineSlots::of_numbers(buffer, shape, plan.lane_bytes),
                    );
                    let (data, spacing) =
                        (values.data.alike(buffer), Spacing::dense(rectangle.shape()));
                    (values, copy) = (Readable { data, spacing }, None);
                }
            }
        }
    }
}

/// A scale and a shift, of which neither is constant along the rows unless both are.
#[inline]
fn read_affine<'r>(
    [scale, shift]: &'r [Operand<'_>; 2],
    (rectangle, joined): (&Rectangle, bool),
    [for_scale, for_shift]: &'r mut [Reader; 2],
    isa: Supported,
) -> Affine<'r> {
    let is_constant =
        |it: &Operand<'_>| it.spacing(rectangle).is_some_and(|it| it.columns.stride == 0);
    let need = match joined {
        true => Need::Dense,
        false if is_constant(scale) && is_constant(shift) => Need::ConstantRows,
        false => Need::ContiguousRows,
    };
    let both = [
        scale.read((rectangle, need), for_scale, isa),
        shift.read((rectangle, need), for_shift, isa),
    ];
    let tiles = [both[0].tile(joined), both[1].tile(joined)];
    if need == Need::ConstantRows { Affine::Constants(tiles) } else { Affine::Rows(tiles) }
}

/// The prepared values of one stage.
#[derive(Default)]
struct PreparedValues {
    of_lines: Buffer,
    /// The same for each element, where rows are joined.
    of_elements: Buffer,
    /// The lines and the shape that they are for. The rectangles of long lines share them.
    held: Option<(Range<usize>, [usize; 2])>,
}

impl PreparedValues {
    #[inline]
    fn get(
        &mut self,
        (job, stage): (&LineJob<'_>, &Stage),
        (rectangle, joined): (&Rectangle, bool),
        input: &LinesInput<'_>,
    ) -> StateArrays<'_> {
        let wanted = Some((job.plan.lines_of(rectangle), rectangle.shape()));
        let is_new = std::mem::replace(&mut self.held, wanted.clone()) != wanted;
        let [lines, elements] =
            [input.lines.len(), rectangle.size()].map(|it| stage.prepared.padded(it));
        let of_lines = self.of_lines.room(lines * stage.prepared.bytes());
        if is_new {
            stage.prepare.call(
                job.op.isa,
                input,
                &StateArrays::new(of_lines, stage.prepared, lines),
            );
        }
        if !joined {
            return StateArrays::new(of_lines, stage.prepared, lines);
        }
        let (of_elements, size) =
            (self.of_elements.room(elements * stage.prepared.bytes()), job.plan.lane_bytes);
        let arrays = of_lines.chunks(lines * size).zip(of_elements.chunks_mut(elements * size));
        for (source, target) in arrays.take(if is_new { stage.prepared.arrays } else { 0 }) {
            let spread =
                Spread { source, shape: rectangle.shape(), are_per_column: job.plan.are_columns };
            spread.run(job.op.isa, size, target);
        }
        StateArrays::new(of_elements, stage.prepared, elements)
    }
}

/// Reduces strips by the engine's own jobs. Most strips lie alike, so each reduction keeps its last plan.
pub(super) struct StripReducer<'a> {
    /// For the first reduction and the second. An origin borrows the second's.
    plans: [&'a mut Plan; 2],
    planned: [Option<Planned>; 2],
    spare: Buffer,
}

/// What a plan is for: a reduction, and the spacing of its values and of any flags from their first on.
#[derive(Clone, Copy, PartialEq)]
struct Key(usize, Spacing, Option<Spacing>);

#[derive(Clone, Copy)]
struct Planned {
    key: Key,
    is_gapless: bool,
    spare_bytes: usize,
}

impl<'a> StripReducer<'a> {
    /// The plans may be any. They are borrowed, since moving them would show in a small call's time.
    pub(super) fn new(plans: [&'a mut Plan; 2]) -> Self {
        Self { plans, planned: [None; 2], spare: Buffer::default() }
    }

    /// Fills the results of the stage's reductions.
    #[inline]
    fn reduce(
        &mut self,
        job: &LineJob<'_>,
        stage: &Stage,
        (values, flags): (Readable<'_>, Option<Readable<'_>>),
        results: &mut LineResults<'_>,
    ) {
        let Normalizer { table, reduction_params, isa, .. } = job.op;
        // A job reads only the sources. The plan has the layout.
        let lent = |like: Source<'static>, data| Lent {
            source: like.with_data(data),
            dims: Dims::Line(0),
        };
        let operands = [
            lent((table.lanes)(), values.data),
            lent(Source::new::<bool>(Memory::new(&[])), flags.unwrap_or(values).data),
        ];
        let operands = &operands[..1 + usize::from(flags.is_some())];
        let from_start = |it: Readable<'_>| Spacing { first: 0, ..it.spacing };

        for &number in stage.reductions {
            let table = table.reductions[number].expect("the stage has it").table;
            let reducing = &Reducing {
                table,
                params: &reduction_params[number],
                isa,
                operands,
                inputs: 1,
                lead: 0,
            };
            let (key, slot) =
                (Key(number, from_start(values), flags.map(from_start)), (number + 1) % 2);
            let (plan, planned) = (&mut *self.plans[slot], &mut self.planned[slot]);
            let Planned { is_gapless, spare_bytes, .. } = match planned.filter(|it| it.key == key) {
                Some(planned) => planned,
                None => *planned.insert(replan(plan, reducing, key, job.plan.are_columns)),
            };
            let Spacing { first, rows, columns } = values.spacing;
            plan.axes.first.0[..2]
                .copy_from_slice(&[first, flags.map_or(0, |it| it.spacing.first)]);
            if is_gapless {
                plan.axes.gapless_end = first + (rows.len - 1) * rows.stride as usize + columns.len;
            }
            let spare = self.spare.room(spare_bytes);
            results[number].fill(&table.result, plan.axes.results, |output, part| {
                let writer = &ResultWriter::new(table, isa, output);
                Job::new(plan, reducing, &AtomicBool::new(false))
                    .write_results(writer, part, spare);
            });
        }
    }
}

/// The values' strides are not negative, so the plan turns no axis around, and any first element may then replace its own.
#[inline(never)]
fn replan(plan: &mut Plan, reducing: &Reducing<'_>, key: Key, are_columns: bool) -> Planned {
    let Key(_, values, flags) = key;
    let (layouts, traits) =
        ([values, flags.unwrap_or(values)].map(|it| it.layout()), reducing.table.kernels.traits);
    let dims = layouts.each_ref().map(Dims::Strided);
    let operands = &dims.each_ref()[..reducing.operands.len()];
    let (reduced, output) = (AxisSet::only(usize::from(!are_columns)), &Dims::ANY_ROW_MAJOR);
    plan.traits = traits;
    plan.axes.clear();
    plan.axes.simplify(Request { operands, reduced, output, positions: traits.positions });
    plan.choose_loops();
    let spare_bytes =
        Sizes::spare_bytes(&Job::new(plan, reducing, &AtomicBool::new(false)), plan.axes.results);
    Planned { key, is_gapless: plan.axes.gapless_end > 0, spare_bytes }
}
