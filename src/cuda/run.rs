//! Queues the kernels of one op: any survey of its slices, its loops and merges, and the same again for a retry.

#![allow(unsafe_code)]

use bytemuck::Zeroable;

use super::driver::buffer::Buffer;
use super::driver::gpu::Stream;
use super::job::{Divisor, GROUP_THREADS, Indices, Job, MERGE_SHIFT, Piece, Status};
use super::kernel::{Kernel, Loop};
use super::plan::{Operands, Plan};
use super::sharing::{Launch, share_lines, share_slices};
use super::table::{DeviceTable, Folder};
use super::value::Field;
use crate::Error;
use crate::array::Number;
use crate::op::params::Params;
use crate::slices::ranges::negative_index;

/// The most groups of threads in a launch. Each thread then takes several tasks, which saves starting a group for a few
/// kilobytes. It is prime, so that slices whose lengths have a period are still spread.
const MAX_GROUPS: u64 = 16_381;

/// A survey has fewer, since each warp ends with atomic operations on the same words.
const MAX_SURVEY_GROUPS: u64 = 512;

fn groups(threads: u64, most: u64) -> u32 {
    threads.div_ceil(GROUP_THREADS as u64).min(most) as u32
}

/// One op of a call, which has several if it is a tuple's.
pub(super) struct Member<'a> {
    pub(super) name: &'static str,
    pub(super) table: &'static DeviceTable,
    pub(super) params: Params,
    /// Where its numbers go in each value of the output.
    pub(super) fields: &'a [Field],
    /// Its result where there is nothing to reduce, and whether the caller chose that.
    pub(super) empty: Vec<Number>,
    pub(super) has_if_empty: bool,
}

fn new_status(stream: Stream) -> Result<Buffer, Error> {
    Buffer::zeroed(stream, 1, size_of::<Status>())
}

/// Measures the job's slices, of which those of up to `short` elements count as short, and refuses a negative index.
fn survey(status: &Buffer, job: &Job, short: u64) -> Result<Status, Error> {
    let (stream, Indices { address, count, is_wide, are_pairs, .. }) = (status.stream, job.indices);
    let job = &Job { status: status.address, longest: short, ..*job };
    // SAFETY: it reads only the indices, which the call has borrowed, and writes only the status.
    unsafe { stream.launch(Kernel::Survey, groups(count, MAX_SURVEY_GROUPS), job) }?;
    let found: Status = status.read()?;
    if found.negative == 0 {
        return Ok(found);
    }
    let at = !found.negative;
    // SAFETY: that is one of the indices.
    let index = unsafe {
        if is_wide == 1 {
            stream.read::<i64>(address + 8 * at)?
        } else {
            stream.read::<i32>(address + 4 * at)?.into()
        }
    };
    Err(negative_index(are_pairs == 1, at as usize, index))
}

/// Refuses a negative index, for a call that has no results.
pub(super) fn check_indices(stream: Stream, indices: Indices) -> Result<(), Error> {
    if indices.count > 0 {
        survey(&new_status(stream)?, &Job { indices, ..Job::zeroed() }, 0)?;
    }
    Ok(())
}

impl Member<'_> {
    /// Queues the work that writes the op's fields of every result. It waits for the stream only if it has slices to
    /// check, or must know whether a result needs a retry.
    pub(super) fn run(&self, operands: &Operands<'_>) -> Result<(), Error> {
        let (stream, DeviceTable { folder, retry, fits, .. }) =
            (operands.input.device.0, self.table);
        let mut plan = Plan::new(operands, folder);
        let (has_slices, count) = (plan.job.indices.slices > 0, plan.job.len * plan.job.repeats);
        let count = count.max(plan.job.indices.axis_len);
        let retry = retry.as_ref().filter(|_| fits.is_none_or(|fits| count > fits));
        let status =
            Buffer::zeroed(stream, (has_slices || retry.is_some()).into(), size_of::<Status>())?;
        let launches = if has_slices {
            let found = survey(&status, &plan.job, plan.short)?;
            share_slices(&mut plan, &found)
        } else {
            vec![share_lines(&mut plan)]
        };

        // All that the op itself needs is allocated before any result is written.
        let listed = launches.iter().find(|it| it.is_listed);
        let list =
            Buffer::new(stream, listed.map_or(0, |it| it.cuts as usize), size_of::<Piece>())?;
        let faults = Buffer::new(stream, retry.map_or(0, |_| operands.output.layout.size()), 1)?;
        let merged_cuts = launches.iter().find(|it| it.pieces > 1).map_or(0, |it| it.cuts);
        let total_bytes = retry.map_or(0, |it| it.total_bytes).max(folder.total_bytes);
        let totals =
            Buffer::new(stream, merged_cuts.saturating_mul(plan.job.lines) as usize, total_bytes)?;
        let mut job = Job {
            status: status.address,
            faults: faults.address,
            totals: totals.address,
            list: list.address,
            params: self.params.0,
            has_if_empty: self.has_if_empty.into(),
            ..plan.job
        };
        for ((word, field), &number) in job.empty.iter_mut().zip(self.fields).zip(&self.empty) {
            *word = field.bits(number);
        }

        if let Some(Launch { lens: [shortest, _], .. }) = listed {
            let job = &Job { shortest: *shortest, ..job };
            // SAFETY: it reads the indices that were surveyed, so the list has room for all that it writes.
            unsafe {
                stream.launch(Kernel::ListPieces, groups(job.indices.slices, MAX_GROUPS), job)
            }?;
        }
        let fold =
            |folder| launches.iter().try_for_each(|launch| self.fold(stream, folder, launch, &job));
        fold(folder)?;
        if let Some(retry) = retry
            && status.read::<Status>()?.has_faults == 1
        {
            fold(retry)?;
            if fits.is_some() && status.read::<Status>()?.has_overflow == 1 {
                return Err(Error::Overflow { op: self.name, result: (self.table.result_name)() });
            }
        }
        Ok(())
    }

    /// Queues a loop, and each level of the merges between its pieces.
    fn fold(
        &self,
        stream: Stream,
        folder: &Folder,
        launch: &Launch,
        job: &Job,
    ) -> Result<(), Error> {
        let Launch { its_loop, cuts, is_listed, lens: [shortest, longest], pieces } = *launch;
        let (tasks, list) = (cuts * job.lines, if is_listed { job.list } else { 0 });
        let job = Job { tasks, cuts: Divisor::new(cuts), list, shortest, longest, ..*job };
        let team = match its_loop {
            Loop::ShortRows(_) => folder.few as u64,
            Loop::Rows(_) => folder.row_team() as u64,
            _ => 1 << job.team_shift,
        };
        let job = Job { bundle: launch.bundle(tasks, team), ..job };
        let queue = |its_loop, threads, job: &Job| {
            let kernel = Kernel::Of(folder, its_loop, self.fields);
            // SAFETY: the plan names only elements of the operands, which the call has borrowed, and the kernels clamp
            // each slice to its axis. There is a fault for each result, and a total for each task that has several
            // pieces. Those buffers are freed on this stream, and so only after the kernel has run.
            unsafe { stream.launch(kernel, groups(threads, MAX_GROUPS), job) }
        };
        queue(its_loop, tasks.div_ceil(job.bundle).saturating_mul(team), &job)?;
        for span_shift in (0..u64::from(pieces.next_power_of_two().ilog2())).step_by(MERGE_SHIFT) {
            queue(Loop::Merge, tasks, &Job { span_shift, ..job })?;
        }
        Ok(())
    }
}
