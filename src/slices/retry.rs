//! Folds segments again, with the kernels of the op's retry.

use std::sync::atomic::AtomicBool;

use super::job::SlicedJob;
use super::kernel::rows::{MAX_SHORT_SEGMENT, RaggedInput, SPARE_TOTALS};
use super::stage::{Stretches, place_segments};
use super::table::SliceRetry;
use crate::engine::job::Job;
use crate::engine::kernel::finish::{Extras, Totals};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::rows::RowsInput;
use crate::engine::loader::Tiles;
use crate::engine::plan::Plan;
use crate::engine::retry::{BRIDGED_GAP, Batch, Mender};
use crate::simd::{StateArrays, with_scratch};

/// The most segments that are finished together.
const TOGETHER: usize = 128;

impl SlicedJob<'_> {
    /// Mends the faults among some segments of a line. `slice` gives the slice that a total's number stands for.
    #[cold]
    pub(crate) fn retry_segments(
        &self,
        (line, slice): (usize, &dyn Fn(usize) -> usize),
        (mut batch, all_lens): (Batch<'_>, &[u32]),
        plan: &mut Plan,
        mender: &mut Mender<'_>,
    ) {
        let job = &SlicedJob { kernels: self.reducing.table.retry().kernels, ..*self };
        let (traits, form) = (self.kernels.traits, job.kernels.totals);
        // A plan would fold a segment of up to one block in one kernel call too.
        let longest = job.stage_room().min(traits.row_steps * traits.round);
        let room =
            job.stage_room().min(all_lens[batch.numbers()].iter().map(|&it| it as usize).sum());
        let (stage_bytes, len) = (job.stage_bytes(room), form.padded(TOGETHER + SPARE_TOTALS));
        with_scratch(stage_bytes + len * form.bytes(), |scratch| {
            let (stage, states) = scratch.split_at_mut(stage_bytes);
            let table = self.table.retry.as_ref().expect("the op has a retry");
            let mut retrier = Retrier { job, table, line, room, stage };
            let states = StateArrays::new(states, form, len);
            let (starts, staged_lens) = (&mut [0; TOGETHER], &mut [0; TOGETHER]);
            let stretches = std::iter::from_fn(|| batch.next_stretch(BRIDGED_GAP));
            for some in stretches.flat_map(|stretch| stretch.chunks(TOGETHER)) {
                let (lens, count) = (&all_lens[some.numbers()], some.flags.len());
                for (at, (&len, &is_fault)) in lens.iter().zip(some.flags).enumerate() {
                    starts[at] = self.range(slice(some.first + at)).start;
                    staged_lens[at] = if is_fault & (len as usize <= longest) { len } else { 0 };
                }
                retrier.fold(&starts[..count], &staged_lens[..count], states);
                for number in some.faults().filter(|&number| all_lens[number] as usize > longest) {
                    let slice = slice(number);
                    self.sliced.cut(plan, slice, self.range(slice), Some(line..line + 1));
                    let (alone, settled) =
                        (Batch { first: 0, flags: &[true] }, &AtomicBool::new(false));
                    Job::new(plan, self.reducing, settled).refold(0, alone, &mut |_, total| {
                        states.skip(number - some.first).copy_from(&total)
                    });
                }
                let totals = Totals::new(states.window(0, count), 0, self.reducing.params);
                let totals = &Totals { extras: Extras::Segments { starts, lens }, ..totals };
                mender.replace(some, totals, &table.finishing);
            }
        });
    }
}

struct Retrier<'a> {
    /// It has the retry's kernels.
    job: &'a SlicedJob<'a>,
    table: &'static SliceRetry,
    line: usize,
    /// The elements that `stage` takes, which is enough for any segment.
    room: usize,
    stage: &'a mut [u8],
}

impl Retrier<'_> {
    /// Writes the total of each segment that is not empty.
    fn fold(&mut self, mut starts: &[usize], mut lens: &[u32], mut states: StateArrays<'_>) {
        let Self { job, room, .. } = *self;
        let (short, isa) = (job.short_row().min(MAX_SHORT_SEGMENT) as u32, job.reducing.isa);
        let (places, short_lens, stretches) =
            (&mut [0; TOGETHER], &mut [0; TOGETHER], &mut Stretches::new());
        while !lens.is_empty() {
            let count = place_segments((starts, lens), [room; 2], places, stretches);
            let mut tiles = Tiles::new();
            job.add_staged(job.sliced.line(self.line).0, stretches, self.stage, &mut tiles);
            let (places, short_lens) = (&places[..count], &mut short_lens[..count]);
            for (short_len, &len) in short_lens.iter_mut().zip(lens) {
                *short_len = if len <= short { len } else { 0 };
            }
            let operands = &KernelInput { tiles: &tiles, params: job.reducing.params };
            let reach = short_lens.iter().fold(0, |most, &len| len.max(most)) as usize;
            if reach > 0 {
                self.table.short.call(
                    isa,
                    &RaggedInput { operands, places, lens: short_lens, reach },
                    &states,
                );
            }
            for at in (0..count).filter(|&at| lens[at] > short) {
                let row = Tiles::from_iter(
                    tiles.iter().map(|it| it.window(places[at], lens[at] as usize)),
                );
                let operands = &KernelInput { tiles: &row, ..*operands };
                job.kernels.rows.call(isa, &RowsInput::new(operands), &states.skip(at));
            }
            (starts, lens, states) = (&starts[count..], &lens[count..], states.skip(count));
        }
    }
}
