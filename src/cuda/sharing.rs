//! Cuts a job into launches and tasks of about equal work. None of it changes a result, since a piece is a whole subtree.

use super::job::{Job, PIECE_DEPTH, Status};
use super::kernel::Loop;
use super::plan::Plan;

/// Pieces are as short as gives tasks to about this many threads: four times what the largest GPUs run at once. It also
/// bounds the totals that are kept for merging.
const WANTED_THREADS: u64 = 1 << 20;

/// One launch of a loop, and of the merges after it.
pub(super) struct Launch {
    pub(super) its_loop: Loop,
    /// The tasks of each line: pieces, slices, or if it `is_listed`, the most entries that the list can have.
    pub(super) cuts: u64,
    pub(super) is_listed: bool,
    /// The least and the most elements of a slice that it takes.
    pub(super) lens: [u64; 2],
    /// The most pieces of one result.
    pub(super) pieces: u64,
}

impl Launch {
    /// One task for each of `cuts` results of a line.
    fn whole(its_loop: Loop, cuts: u64, lens: [u64; 2]) -> Self {
        Self { its_loop, cuts, is_listed: false, lens, pieces: 1 }
    }

    /// How many of `tasks` a team of so many threads takes at once. Listed ones may each be a whole piece.
    pub(super) fn bundle(&self, tasks: u64, team: u64) -> u64 {
        if self.is_listed { 1 } else { (tasks / (WANTED_THREADS / team)).clamp(1, team) }
    }
}

/// Sets the length of a piece, where each line has so many `blocks` to share out.
fn choose_pieces(job: &mut Job, blocks: u64) {
    let threads = blocks.saturating_mul(job.lines).saturating_mul(1 << job.team_shift);
    let depth = threads.div_ceil(WANTED_THREADS).next_power_of_two().ilog2();
    job.piece_shift = job.block_shift + u64::from(depth).min(PIECE_DEPTH as u64);
}

/// The launch for a call on whole lines.
pub(super) fn share_lines(plan: &mut Plan) -> Launch {
    let (its_loop, job) = (
        if plan.job.len <= plan.short { plan.short_loop() } else { plan.long_loop() },
        &mut plan.job,
    );
    choose_pieces(job, job.count_parts(job.len, job.block_shift));
    let pieces = job.count_parts(job.len, job.piece_shift);
    Launch { pieces, ..Launch::whole(its_loop, pieces, [0, u64::MAX]) }
}

/// The launches for slices, from a survey of them. Each slice is in exactly one.
///
/// One launch starts a task for every slice, and folds the short ones. If most are longer, another does the same for those,
/// with larger teams. If few are, most such teams would be idle, so those slices are put in a list of tasks. Very long slices
/// are always listed, piece by piece, since a team could otherwise get a whole bundle of them.
pub(super) fn share_slices(plan: &mut Plan, survey: &Status) -> Vec<Launch> {
    choose_pieces(&mut plan.job, survey.blocks);
    let (job, short, [short_loop, long_loop]) =
        (&plan.job, plan.short, [plan.short_loop(), plan.long_loop()]);
    let slices = job.indices.slices;
    if job.slices_repeat == 1 {
        return vec![Launch::whole(short_loop, slices, [0, u64::MAX])];
    }
    let bundled_shift = job.piece_shift.saturating_sub(job.team_shift).max(job.block_shift);
    let (are_most_long, bundled_len) =
        (survey.not_short > slices / 2, (1 << bundled_shift) + job.leftover);
    let mut launches = Vec::new();
    let takes_short = are_most_long && short_loop == long_loop;
    if survey.not_short < slices && !takes_short {
        launches.push(Launch::whole(short_loop, slices, [0, short]));
    }
    if are_most_long {
        launches.push(Launch::whole(
            long_loop,
            slices,
            [if takes_short { 0 } else { short + 1 }, bundled_len],
        ));
    }
    // The list must have room for all its entries, or a kernel would write past it. Each listed slice has some whole
    // pieces, and at most one more. So the entries are at most all the whole pieces, plus the listed slices.
    let whole_pieces = survey.blocks >> (job.piece_shift - job.block_shift);
    let (listed, unlisted_len) = match are_most_long {
        true => (survey.blocks >> (bundled_shift - job.block_shift), bundled_len),
        false => (survey.not_short, short),
    };
    if survey.longest > unlisted_len {
        launches.push(Launch {
            its_loop: long_loop,
            cuts: whole_pieces + listed.min(survey.not_short),
            is_listed: true,
            lens: [unlisted_len + 1, u64::MAX],
            pieces: job.count_parts(survey.longest, job.piece_shift),
        });
    }
    launches
}
