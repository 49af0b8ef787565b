//! Carries out a plan: tiles of results, the tree of blocks, staging, threads, and the writing of
//! results. Only the writing is generic; the rest calls kernels through pointers.

mod direct;
mod flags;
mod folder;
mod job;
mod output;
mod partials;
mod region;
mod schedule;
mod sizes;
mod slices;
mod threads;
mod whole_slice;

use std::fmt;
use std::sync::atomic::AtomicBool;

use job::Job;
pub(crate) use output::Overwrite;
pub(crate) use partials::{OutOfMemory, Partials};
use schedule::Schedule;
pub(crate) use slices::SlicedCall;
pub(crate) use whole_slice::fold_slice;

use crate::array::{AxisSet, Dims, Flags};
use crate::kernel::Recipe;
use crate::op::traits::Params;
use crate::plan::{Plan, Request};
use crate::simd::{Span, Supported};

/// A checked reduction to results `Out`, of an input that is not empty.
pub(crate) struct Call<'a, Out: 'static> {
    pub(crate) recipe: &'static Recipe<Out>,
    pub(crate) params: &'a Params,
    pub(crate) data: Span<'a>,
    pub(crate) dims: &'a Dims<'a>,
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
        let Self { params, data: input, flags, isa, .. } = *self;
        let request = self.request(output_strides, output_offset);
        let (Recipe { kernels, rescue, .. }, settled) = (self.recipe, &AtomicBool::new(false));
        Plan::with(request, kernels.traits, |plan| {
            then(&Job { plan, input, flags, params, isa, kernels, rescue: *rescue, settled })
        })
    }

    /// The plan, the instruction set and the threads, in words.
    pub(crate) fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with_job(None, 0, |job| {
            write!(f, "{}", job.plan)?;
            match (job.kernels.staging.is_some(), job.stages_flags()) {
                (true, true) => f.write_str("\n  staged:  the elements and the mask")?,
                (true, false) => f.write_str("\n  staged:  the elements")?,
                (false, true) => f.write_str("\n  staged:  the mask")?,
                (false, false) => {}
            }
            write!(f, "\n  isa:     {}\n  threads: ", job.isa.isa())?;
            Schedule::new(job.plan, self.serial).describe(job.plan, f)
        })
    }
}
