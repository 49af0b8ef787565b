//! Carries out a broadcast, tile by tile, on one thread or many.

use std::fmt;
use std::ops::Range;

use super::plan::{Broadcasting, Footprint, Needs, Reading};
use super::table::{InPlaceTable, MapTable};
use crate::array::Dims;
use crate::engine::kernel::input::KernelInput;
use crate::engine::loader::Loader;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::schedule::Schedule;
use crate::input::piece::Piece;
use crate::input::source::Lent;
use crate::op::params::Params;
use crate::simd::{DefaultFloatMode, Extent, Isa, MAX_VECTOR_BYTES, Supported, Tile, with_scratch};

/// What is staged of each operand, and what is buffered of the output, stays in the first-level cache.
const STAGE_BYTES: usize = 16 << 10;

/// A checked broadcast, whose result is not empty.
#[derive(Clone, Copy)]
pub(crate) struct BroadcastJob<'a> {
    pub(crate) table: &'static MapTable,
    /// If the first operand is also the output, the kernel that reads it there.
    pub(crate) in_place: Option<&'static InPlaceTable>,
    pub(crate) operands: [Lent<'a>; 2],
    pub(crate) params: Params,
    pub(crate) isa: Supported,
    pub(crate) serial: bool,
}

impl BroadcastJob<'_> {
    /// `casts` tells whether results cannot go straight to the output.
    fn plan(&self, output: &Dims<'_>, casts: bool) -> (Broadcasting, Schedule) {
        let [x, y] = self.operands.each_ref().map(|it| {
            it.dims.layout().stretch_to(output.shape()).expect("the shapes were checked")
        });
        let widest = self
            .operands
            .iter()
            .fold(self.table.result.bytes, |most, it| most.max(it.source.element_bytes()));
        let vector_bytes = match self.isa.isa() {
            Isa::Avx512 => 64,
            Isa::Avx2 => 32,
            _ => 16,
        };
        let in_place = self.operands.each_ref().map(|it| it.source.in_place().is_some());
        let needs = Needs {
            lanes: vector_bytes / self.table.lane_bytes,
            room: STAGE_BYTES / widest,
            casts,
            in_place,
        };
        let plan = Broadcasting::new(output, [&x, &y], needs);
        // About as many bytes are written as are read.
        let schedule = Schedule::new(plan.results.saturating_mul(2 * widest), self.serial)
            .for_tasks(plan.tiles);
        (plan, schedule)
    }

    /// Writes every result of `part`, which is all of `output`. Its results are numbered tile by tile.
    #[inline(never)]
    pub(crate) fn run(&self, output: &OutputMemory<'_>, mut part: OutputPart) {
        let ((plan, schedule), _mode) =
            (&self.plan(output.dims(), !output.is_verbatim()), DefaultFloatMode::enter());
        if schedule.is_serial() {
            return self.write_tiles(plan, 0..plan.tiles, output, part);
        }
        let len = plan.tiles.div_ceil(schedule.tasks);
        let tasks = (0..plan.tiles).step_by(len).map(move |first| {
            let end = plan.tiles.min(first + len);
            (first..end, part.take_columns(plan.results_before(end) - plan.results_before(first)))
        });
        schedule.run(tasks, |(tiles, part)| self.write_tiles(plan, tiles, output, part));
    }

    fn write_tiles(
        &self,
        plan: &Broadcasting,
        numbers: Range<usize>,
        output: &OutputMemory<'_>,
        mut part: OutputPart,
    ) {
        let (&Self { ref params, isa, .. }, largest) = (self, plan.tile(0));
        let loader = |side: usize| Loader {
            source: &self.operands[side].source,
            converter: None,
            fits: false,
            params,
            isa,
        };
        let bytes = [0, 1].map(|side| {
            let staged = plan.readings[side].staged(&largest[1 + side]);
            staged.map_or(0, |it| {
                loader(side).stage_bytes(it.size()).next_multiple_of(MAX_VECTOR_BYTES)
            })
        });
        with_scratch(bytes[0] + bytes[1], |scratch| {
            let (for_x, for_y) = scratch.split_at_mut(bytes[0]);
            let reader = |side, buffer| OperandReader {
                loader: loader(side),
                reading: plan.readings[side],
                buffer,
                held: None,
            };
            let (mut x, mut y) = (reader(0, for_x), reader(1, for_y));
            for number in numbers {
                let [results, in_x, in_y] = plan.tile(number);
                let tiles = &[x.tile(&in_x, plan.joins), y.tile(&in_y, plan.joins)];
                self.write_tile(&KernelInput { tiles, params }, &results, output, &mut part);
            }
        });
    }

    #[inline]
    fn write_tile(
        &self,
        input: &KernelInput<'_>,
        results: &Footprint,
        output: &OutputMemory<'_>,
        part: &mut OutputPart,
    ) {
        let count = results.size();
        let [items, lines, line] = if results.is_dense() {
            [Extent::UNIT, Extent::UNIT, Extent { len: count, stride: 1 }]
        } else {
            results.extents
        };
        let places = Places { first: results.first, items, lines, line, order: None };
        let is_written = self.in_place.is_some_and(|table| {
            output.write_over(part, &places, count, |slots| (table.map)(self.isa, input, slots))
        });
        if !is_written {
            output.write(part, (count, &[]), [places].into_iter(), |slots| {
                (self.table.map)(self.isa, input, slots);
                count
            });
        }
    }

    /// The plan for `output`, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, output: &Dims<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (plan, schedule) = self.plan(output, false);
        writeln!(f, "{plan}")?;
        let ranges = plan.tiles.div_ceil(plan.tiles.div_ceil(schedule.tasks));
        schedule.describe(self.isa, format_args!("sharing the results in {ranges} ranges"), f)
    }
}

/// Gives the kernel each tile of one operand.
struct OperandReader<'a> {
    loader: Loader<'a>,
    reading: Reading,
    buffer: &'a mut [u8],
    /// What the buffer holds. A pattern is the same in many tiles, and is staged once for them all.
    held: Option<Footprint>,
}

impl OperandReader<'_> {
    /// If the lines are `joined`, the tile has one line.
    #[inline]
    fn tile(&mut self, footprint: &Footprint, joined: bool) -> Tile<'_> {
        let (Footprint { mut first, mut extents }, mut size) = (*footprint, footprint.size());
        let data = match self.reading.staged(footprint) {
            Some(staged) => {
                if self.held.replace(staged) != Some(staged) {
                    let [items, rows, line] = staged.coalesced();
                    let piece = Piece { first, axes: [Extent::UNIT, items, rows, line] };
                    self.loader.stage([(0, piece)], staged.size(), &mut &mut *self.buffer, drop);
                }
                (first, size) = (0, 1);
                for (extent, staged) in extents.iter_mut().zip(staged.extents).rev() {
                    extent.stride = if staged.len == 1 { 0 } else { size as isize };
                    size *= staged.len;
                }
                self.loader.source.span(self.buffer)
            }
            None => self.loader.source.in_place().expect("the plan stages any other operand"),
        };
        if joined {
            let line = Extent { len: size, stride: isize::from(self.reading != Reading::Constant) };
            extents = [Extent::UNIT, Extent::UNIT, line];
        }
        data.tile(first, extents, 0)
    }
}
