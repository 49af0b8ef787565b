//! From the axes that the CPU's planner simplifies to the loop that a GPU runs, and its order of operations. Both follow
//! from the layouts alone, and never from the GPU.

use std::fmt;

use arrayvec::ArrayVec;
use bytemuck::Zeroable;

use super::job::{self, Divisor, Indices, Job, WARP_THREADS};
use super::kernel::{Loop, Walk};
use super::table::Folder;
use super::view::Placed;
use crate::array::{AxisSet, Dims, Layout};
use crate::engine::axes::{Axis, Place, Request, SimpleAxes};
use crate::engine::plan;
use crate::engine::sliced::Sliced;

/// A run shorter than this is too little for a warp to read along, if the next axis in memory is a kept one.
const SHORT_RUN: usize = 8;

/// Each thread of a column gets at least this many elements, to pay for the shuffles that merge them.
const MIN_STEPS: usize = 4;

/// What a call reduces.
#[derive(Clone, Copy)]
pub(super) enum Reduced {
    Axes(AxisSet),
    Slices { axis: usize, indices: Indices },
}

/// The checked arrays of a call that has results. The mask has the input's shape.
pub(super) struct Operands<'a> {
    pub(super) input: &'a Placed,
    pub(super) mask: Option<&'a Placed>,
    pub(super) output: &'a Placed,
    pub(super) reduced: Reduced,
}

pub(super) struct Plan {
    /// All of it that follows from the layouts. Every element that it names is one of the operands'.
    pub(super) job: Job,
    /// Whether the threads of a warp read along the reduced axes, and not across the kept ones.
    is_rows: bool,
    walk: Walk,
    /// The most elements that the loop for short ones takes.
    pub(super) short: u64,
}

/// The lines of a call, before a loop is chosen.
struct Lines {
    /// It has the first element of the first line, and the place of its first result.
    axes: SimpleAxes,
    /// How many lines lie side by side in memory, unless they are read along.
    width: Option<usize>,
    /// How many have neighbouring tasks.
    inner: usize,
    /// About how many elements a result has.
    typical_len: usize,
    slice_target: isize,
}

impl Lines {
    fn of_axes(dims: &[Dims<'_>], reduced: AxisSet, output: &Layout, folder: &Folder) -> Self {
        let (mut plan, positions) = (plan::Plan::blank(1, folder.traits), folder.traits.positions);
        let operands = &ArrayVec::<_, 2>::from_iter(dims);
        plan.axes.simplify(Request {
            operands,
            reduced,
            output: &Dims::Strided(output),
            positions,
        });
        let (across, mut axes) = (plan.take_kept(), plan.axes);
        if positions {
            // In any one lane, positions must only grow.
            axes.reduced.sort_by_key(|axis| axis.target);
        }
        let is_outside = |axis: &Axis| across.len > 1 && across.distance() < axis.distance();
        let (run, next) = (&axes.reduced[0], axes.reduced.get(1));
        let is_columns = is_outside(run) || run.len < SHORT_RUN && next.is_some_and(is_outside);
        Self {
            width: is_columns.then_some(across.len),
            inner: if is_columns { axes.results } else { 1 },
            typical_len: axes.count / axes.repeats,
            slice_target: 0,
            axes,
        }
    }

    fn of_slices(dims: &[Dims<'_>], axis: usize, output: &Layout, folder: &Folder) -> Self {
        let sliced = Sliced::new(dims, axis, output, folder.traits, None);
        let mut axes = sliced.spare_plan().axes;
        (axes.first, axes.output_first) = sliced.line(0);
        (axes.reduced[0], axes.repeats) = (sliced.axis, 1);
        Self {
            axes,
            width: Some(sliced.interleaved).filter(|&lines| lines > 1),
            inner: sliced.interleaved,
            typical_len: sliced.axis.len / output.shape()[axis],
            slice_target: sliced.output_stride,
        }
    }
}

impl Plan {
    pub(super) fn new(
        Operands { input, mask, output, reduced }: &Operands<'_>,
        folder: &Folder,
    ) -> Self {
        // The planner takes no empty shape. So each empty axis is planned as if it had one element. No task reads
        // that, since the job's length, or that of its sliced axis, stays 0.
        let (shape, is_empty) = (input.layout.shape(), input.layout.size() == 0);
        let stand_in = Layout::of_axes(shape.iter().map(|&len| (len.max(1), 0)), 0);
        let layouts = [Some(input), mask.as_ref()].into_iter().flatten().map(|it| &it.layout);
        let dims = ArrayVec::<_, 2>::from_iter(
            layouts.map(|it| Dims::Strided(if is_empty { &stand_in } else { it })),
        );
        let (lines, indices) = match *reduced {
            Reduced::Axes(axes) => {
                (Lines::of_axes(&dims, axes, &output.layout, folder), Indices::zeroed())
            }
            Reduced::Slices { axis, indices } => {
                (Lines::of_slices(&dims, axis, &output.layout, folder), indices)
            }
        };

        let SimpleAxes {
            first: Place([first, first_flag, ..]),
            reduced,
            kept,
            count,
            repeats,
            results,
            ..
        } = &lines.axes;
        // A warp reads as many rows of narrow columns at once as it has threads for.
        let team = lines.width.map_or(folder.row_team(), |width| {
            let rows = WARP_THREADS / width.min(WARP_THREADS).next_power_of_two();
            1 << rows.min(lines.typical_len / MIN_STEPS).max(1).ilog2()
        });
        let (is_rows, round) = lines.width.map_or((true, folder.traits.round), |_| (false, team));
        let mut job = Job {
            input: input.address_of(*first),
            mask: mask.map_or(0, |mask| mask.address_of(*first_flag)),
            output: output.address_of(lines.axes.output_first),
            value_bytes: output.value_bytes as u64,
            lines: *results as u64,
            inner_lines: Divisor::new(lines.inner as u64),
            len: if is_empty { 0 } else { (count / repeats) as u64 },
            repeats: *repeats as u64,
            indices,
            slices_repeat: reduced[0].is_repeated().into(),
            slice_target: lines.slice_target as i64,
            team_shift: team.ilog2().into(),
            block_shift: (round * folder.steps).ilog2().into(),
            leftover: round as u64 - 1,
            reduced_rank: reduced.len() as u64,
            kept_rank: kept.len() as u64,
            ..Job::zeroed()
        };
        for (to, &Axis { len, strides: [stride, mask_stride, ..], target }) in
            job.axes.iter_mut().zip(reduced.iter().chain(kept))
        {
            let [stride, mask_stride, target] = [stride, mask_stride, target].map(|it| it as i64);
            *to = job::Axis { divisor: Divisor::new(len as u64), stride, mask_stride, target };
        }
        let walk = match &reduced[..] {
            [run] if run.stride() == 1 && is_rows => Walk::Contiguous,
            [_] => Walk::Strided,
            _ => Walk::SeveralAxes,
        };
        Self { job, is_rows, walk, short: if is_rows { folder.traits.short_row as u64 } else { 0 } }
    }

    /// The loop for results of up to `short` elements. Columns have none of their own.
    pub(super) fn short_loop(&self) -> Loop {
        if self.is_rows { Loop::ShortRows(self.walk) } else { Loop::Columns(self.walk) }
    }

    /// The loop for the rest.
    pub(super) fn long_loop(&self) -> Loop {
        if self.is_rows { Loop::Rows(self.walk) } else { Loop::Columns(self.walk) }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Job { len, indices, team_shift, block_shift, .. } = self.job;
        let walk = ["contiguous", "strided", "over several axes"][self.walk as usize];
        if self.is_rows && indices.slices == 0 && len <= self.short {
            return write!(f, "  loop:    short rows, {walk}");
        }
        let shape = if self.is_rows { "rows" } else { "columns" };
        write!(
            f,
            "  loop:    {shape}, {walk}, in blocks of {} for teams of {}",
            1 << block_shift,
            1 << team_shift
        )
    }
}
