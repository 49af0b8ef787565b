//! Carries out a plan: tiles of results, the tree of blocks, staging, threads, and the writing of
//! results. Only the writing is generic; the rest calls kernels through pointers.

mod all_pairs;
mod broadcast;
mod direct;
mod flags;
mod folder;
mod job;
mod output;
mod overflow;
mod partials;
mod region;
mod schedule;
mod sizes;
mod slices;
#[cfg_attr(not(feature = "rayon"), path = "no_threads.rs")]
mod threads;
mod whole_slice;

use std::fmt;
use std::sync::atomic::AtomicBool;

pub(crate) use all_pairs::{AllPairsCall, Nearest};
pub(crate) use broadcast::{BroadcastCall, DirectBroadcast, Source};
use job::Job;
pub(crate) use output::Overwrite;
pub(crate) use overflow::{Overflow, OverflowFlag};
pub(crate) use partials::{OutOfMemory, Partials};
use schedule::Schedule;
pub(crate) use slices::SlicedCall;
pub(crate) use whole_slice::{fold_slice, fold_two_slices};

use crate::array::{AxisSet, Dims, Flags, Layout};
use crate::kernel::Recipe;
use crate::op::traits::Params;
use crate::plan::{Plan, Request};
use crate::simd::{DefaultFloatMode, Span, Supported};

/// The input of a pair that the plan does not follow. It has the shape of the one that it does.
#[derive(Clone, Copy)]
pub(crate) struct Other<'a> {
    pub(crate) data: Span<'a>,
    pub(crate) dims: Dims<'a>,
    /// Whether it is the op's `x`.
    pub(crate) is_first: bool,
}

impl<'a> Other<'a> {
    /// Splits two inputs of one shape into the one that the plan follows, and the other. It follows the
    /// one with more elements to read, and `x` if they tie.
    pub(crate) fn choose(
        data: [Span<'a>; 2],
        layouts: [&'a Layout; 2],
    ) -> (Span<'a>, Dims<'a>, Self) {
        let is_first = layouts[0].distinct() < layouts[1].distinct();
        let (lead, other) = (usize::from(is_first), usize::from(!is_first));
        let other = Self { data: data[other], dims: Dims::Strided(layouts[other]), is_first };
        (data[lead], Dims::Strided(layouts[lead]), other)
    }
}

/// A checked reduction to results `Out`, of an input that is not empty.
pub(crate) struct Call<'a, Out: 'static> {
    pub(crate) recipe: &'static Recipe<Out>,
    pub(crate) params: &'a Params,
    pub(crate) data: Span<'a>,
    pub(crate) dims: &'a Dims<'a>,
    pub(crate) other: Option<&'a Other<'a>>,
    /// The mask, which the recipe then reads.
    pub(crate) flags: Option<&'a Flags<'a>>,
    pub(crate) axes: AxisSet,
    pub(crate) isa: Supported,
    pub(crate) serial: bool,
}

impl<Out> Call<'_, Out> {
    #[inline]
    fn request<'r>(
        &'r self,
        output_strides: Option<&'r [isize]>,
        output_offset: usize,
    ) -> Request<'r> {
        let (mask_strides, mask_offset) =
            self.flags.map_or((None, 0), |flags| (Some(flags.strides()), flags.offset()));
        Request {
            input: self.dims,
            other: self.other.map(|other| &other.dims),
            axes: self.axes,
            mask_strides,
            mask_offset,
            output_strides,
            output_offset,
        }
    }

    #[inline]
    fn with_job<R>(
        &self,
        output_strides: Option<&[isize]>,
        output_offset: usize,
        then: impl FnOnce(&Job<'_>) -> R,
    ) -> R {
        let Self { params, data: input, other, flags, isa, .. } = *self;
        let (request, _mode) =
            (self.request(output_strides, output_offset), DefaultFloatMode::enter());
        let (Recipe { kernels, rescue, .. }, settled) = (self.recipe, &AtomicBool::new(false));
        Plan::with(request, kernels.traits, |plan| {
            then(&Job { plan, input, other, flags, params, isa, kernels, rescue: *rescue, settled })
        })
    }

    /// The plan, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_job(None, 0, |job| {
            write!(f, "{}", job.plan)?;
            let other = if job.other.is_some_and(|it| it.is_first) { "x" } else { "y" };
            let staged = [
                (job.kernels.staging.is_some(), "the elements"),
                (job.arranges_other(), other),
                (job.stages_flags(), "the mask"),
            ];
            let staged: Vec<_> =
                staged.iter().filter_map(|&(is, what)| is.then_some(what)).collect();
            if !staged.is_empty() {
                write!(f, "\n  staged:  {}", staged.join(" and "))?;
            }
            write!(f, "\n  isa:     {}\n  threads: ", job.isa.isa())?;
            Schedule::new(job.plan, self.serial).describe(job.plan, f)
        })
    }
}
