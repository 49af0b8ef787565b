//! Reductions of the slices of an axis.
//!
//! Short slices are folded a batch at a time, by the kernels for ragged rows or columns. Any other slice is
//! an ordinary job, with a plan of its own.

mod batch;
mod columns;
mod rows;
mod sharing;
mod stage;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

pub(super) use batch::BATCH;
use sharing::Sharing;

use super::output::slices::{Claim, SliceSink};
use super::sizes::Sizes;
use super::{Call, Job, threads};
use crate::array::{Flags, Layout, Slices};
use crate::kernel::order::{COLUMN_CUT_ROWS, GATHERED_LEN, MAX_ROW_BLOCKS};
use crate::kernel::{CUT, Kernels, RaggedKernels, RaggedRecipe, Rescue, Survey, Uncut};
use crate::op::traits::Params;
use crate::plan::{Plan, SliceLoop, Sliced};
use crate::simd::{DefaultFloatMode, KEPT_SCRATCH_BYTES, Span, Supported, with_scratch};

/// Every slice of a *panel* of lines is reduced before the next panel is read. It stays in the
/// second-level cache if it can, but has enough lines to spread the cost of starting each slice.
const PANEL_BYTES: usize = 128 << 10;
const MIN_PANEL_LINES: usize = 64;

/// A checked reduction of some slices, of an input that is not empty.
pub(crate) struct SlicedCall<'a, Out: 'static> {
    /// For the whole of the axis.
    pub(crate) call: Call<'a, Out>,
    pub(crate) ragged: &'static RaggedRecipe<Out>,
    pub(crate) axis: usize,
    pub(crate) slices: &'a Slices<'a>,
}

impl<Out> SlicedCall<'_, Out> {
    pub(super) fn sliced(&self, output: &Layout) -> Sliced {
        let request = self.call.request(Some(output.strides()), output.offset());
        Sliced::new(
            request,
            self.axis,
            self.slices.count(),
            self.call.recipe.kernels.traits,
            self.ragged.columns.is_some(),
        )
    }

    pub(super) fn job<'j>(&'j self, sliced: &'j Sliced) -> SlicedJob<'j> {
        let Call { recipe, params, data: input, flags, isa, serial, .. } = self.call;
        let (kernels, rescue, ragged) = (recipe.kernels, recipe.rescue, &self.ragged.kernels);
        SlicedJob {
            sliced,
            slices: self.slices,
            input,
            flags,
            params,
            isa,
            kernels,
            rescue,
            ragged,
            serial,
        }
    }

    /// The loops, the instruction set and the threads in words, for results of `shape`.
    pub(crate) fn describe(&self, shape: &[usize], f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sliced = self.sliced(&Layout::packed(shape, 0));
        let (job, mut plan, axis) = (self.job(&sliced), sliced.spare_plan(), sliced.axis);
        let longest =
            (0..self.slices.count()).map(|slice| job.range(slice).len()).max().unwrap_or(0);
        write!(f, "  slices:  {} of up to {longest} elements, ", self.slices.count())?;
        writeln!(f, "with stride {}, on each of {} lines", axis.stride, sliced.lines())?;
        let name = match sliced.slice_loop {
            SliceLoop::RaggedRows if job.stages() => Some("ragged rows, staged"),
            SliceLoop::RaggedRows => Some("ragged rows"),
            SliceLoop::RaggedColumns { .. } => Some("ragged columns"),
            SliceLoop::Planned => None,
        };
        if let Some(name) = name {
            writeln!(f, "  loop:    {name}, for slices of up to {} elements", job.longest_cut())?;
        }
        if longest > job.longest_cut() {
            sliced.cut(&mut plan, 0, 0..longest, None);
            writeln!(f, "  the longest slice has its own plan:\n{plan}")?;
        }
        write!(f, "  isa:     {}\n  threads: {}", job.isa.isa(), Sharing::new(&job))
    }
}

fn batches(slices: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    slices.clone().step_by(BATCH).map(move |first| first..slices.end.min(first + BATCH))
}

/// One reduction of slices, with its types erased.
pub(super) struct SlicedJob<'a> {
    sliced: &'a Sliced,
    slices: &'a Slices<'a>,
    input: Span<'a>,
    flags: Option<&'a Flags<'a>>,
    params: &'a Params,
    isa: Supported,
    kernels: &'static Kernels,
    rescue: Option<&'static Rescue>,
    ragged: &'static RaggedKernels,
    serial: bool,
}

impl SlicedJob<'_> {
    /// Writes every result of `claim`, which is all of them.
    pub(super) fn run(&self, sink: &dyn SliceSink, mut claim: Claim) {
        let _mode = DefaultFloatMode::enter();
        match Sharing::new(self) {
            Sharing::Serial => self.write_results(sink, claim),
            Sharing::Lines { threads, bytes, lines } => {
                threads::share(threads, bytes, claim.split_lines(lines), |it| {
                    self.write_results(sink, it)
                });
            }
            Sharing::Slices { threads, bytes, tasks } => {
                let claims =
                    tasks.iter().map(|task| (task.is_huge, claim.take_slices(task.slices)));
                let (huge, rest): (Vec<_>, Vec<_>) = claims.partition(|&(is_huge, _)| is_huge);
                let threads = threads.min(rest.len()).max(1);
                threads::share(threads, bytes, rest.into_iter(), |(_, it)| {
                    self.write_results(sink, it)
                });
                let plan = &mut self.sliced.spare_plan();
                for (_, mut claim) in huge {
                    let slice = claim.slices().start;
                    let ticket = claim.cut(self.sliced, plan, (slice, self.range(slice)), None);
                    self.job(plan, &AtomicBool::new(false)).run(false, sink.sink(), ticket);
                }
            }
        }
    }

    #[inline]
    fn range(&self, slice: usize) -> Range<usize> {
        self.slices.range(slice, self.sliced.axis.len)
    }

    /// Writes the start and the length of each of some slices, and looks out for starts from `edge` on.
    fn cut(&self, numbers: Range<usize>, edge: usize, cuts: (&mut [usize], &mut [u32])) -> Survey {
        CUT.call(
            self.isa,
            Uncut { slices: self.slices, numbers, len: self.sliced.axis.len, edge },
            cuts,
        )
    }

    /// The longest slice that needs no plan of its own.
    fn longest_cut(&self) -> usize {
        let block = self.kernels.traits.row_steps * self.kernels.traits.round;
        match self.sliced.slice_loop {
            SliceLoop::Planned => 0,
            SliceLoop::RaggedColumns { .. } => COLUMN_CUT_ROWS,
            SliceLoop::RaggedRows if self.sliced.axis.stride != 1 => GATHERED_LEN,
            SliceLoop::RaggedRows if self.stages() => block.min(self.stage_room()),
            // Only a plan stops early.
            SliceLoop::RaggedRows if self.kernels.all_are_settled.is_some() => block,
            SliceLoop::RaggedRows => MAX_ROW_BLOCKS * block,
        }
    }

    #[inline]
    fn job<'j>(&'j self, plan: &'j Plan, settled: &'j AtomicBool) -> Job<'j> {
        let Self { input, flags, params, isa, kernels, rescue, .. } = *self;
        Job { plan, input, other: None, flags, params, isa, kernels, rescue, settled }
    }

    /// Writes the results of `claim`, on this thread.
    fn write_results(&self, sink: &dyn SliceSink, claim: Claim) {
        let Sliced { axis, interleaved, slice_loop, .. } = *self.sliced;
        let fitting = PANEL_BYTES / self.kernels.traits.element_bytes / axis.len;
        let panel = fitting.max(MIN_PANEL_LINES).next_multiple_of(interleaved);
        let (plan, count, lines) =
            (&mut self.sliced.spare_plan(), claim.slices().len(), claim.lines().len());
        let panels = &mut claim.split_lines(panel);
        match slice_loop {
            SliceLoop::RaggedRows => self.write_rows(sink, plan, count, panels),
            SliceLoop::RaggedColumns { width } => {
                with_scratch(self.kernels.planes_bytes(width), |plane| {
                    panels.for_each(|mut claim| {
                        self.write_columns(sink, &mut claim, width, plan, plane)
                    });
                })
            }
            SliceLoop::Planned => {
                // Clearing scratch memory for each slice would take as long as a short slice does.
                self.sliced.cut(plan, 0, 0..axis.len, None);
                let bytes =
                    Sizes::spare_bytes(&self.job(plan, &AtomicBool::new(false)), panel.min(lines));
                with_scratch(bytes.min(KEPT_SCRATCH_BYTES), |spare| {
                    for mut claim in panels {
                        for slice in claim.slices() {
                            self.write_slice(sink, &mut claim, plan, (slice, None), spare);
                        }
                    }
                });
            }
        }
    }

    /// Writes one slice's results by a plan of its own: on some lines, or on all of the claim's.
    #[inline]
    fn write_slice(
        &self,
        sink: &dyn SliceSink,
        claim: &mut Claim,
        plan: &mut Plan,
        (slice, lines): (usize, Option<Range<usize>>),
        spare: &mut [u8],
    ) {
        let range = self.range(slice);
        let is_empty = range.is_empty();
        let ticket =
            claim.cut(self.sliced, plan, (slice, if is_empty { 0..1 } else { range }), lines);
        if is_empty {
            sink.write_empty(plan, ticket);
        } else {
            self.job(plan, &AtomicBool::new(false)).write_results(sink.sink(), ticket, spare);
        }
    }
}
