//! Runs the jobs of several ops over the same input, so that memory is read once. They take turns over parts that fit
//! the cache. Each job keeps its own plan and its own tree of merges, and so gives the bits that it gives alone.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::job::{Job, Reducing};
use super::kernel::merge::Merge;
use super::output::fields::MemberParts;
use super::output::part::OutputPart;
use super::plan::Plan;
use super::results::Sink;
use super::schedule::Schedule;
use super::sizes::Sizes;
use super::table::LoopShape;
use super::tree::Node;
use super::two_passes::fold_piece;
use crate::simd::{DefaultFloatMode, StateArrays, with_scratch};

/// What one op reads in a turn is still in the second-level cache for the next.
pub(crate) const TURN_BYTES: usize = 256 << 10;

/// Narrower columns, and fewer short rows, would be slow to read.
const LEAST_COLUMN_BYTES: usize = 4096;
const LEAST_SHORT_ROWS: usize = 64;

/// The turns in a task, and the tasks for each thread in a round.
const TASK_TURNS: usize = 8;
const ROUND_TASKS: usize = 4;

/// One of the jobs. Its plan is on the heap, since several would not fit a small stack.
pub(crate) struct JointJob<'a> {
    plan: Box<Plan>,
    /// The plan whose tree is folded, if the job is gathered.
    gathered: Option<Box<Plan>>,
    reducing: Reducing<'a>,
    sink: &'a dyn Sink,
}

impl<'a> JointJob<'a> {
    #[inline(never)]
    pub(crate) fn new(plan: &Plan, reducing: Reducing<'a>, sink: &'a dyn Sink) -> Self {
        let mut job = Self { plan: Box::new(plan.copy()), gathered: None, reducing, sink };
        if plan.gathered.is_some() {
            let mut gathered = None;
            job.with_job(&mut |job| gathered = Some(Box::new(job.plan.copy())));
            job.gathered = gathered;
        }
        job
    }

    fn folded_plan(&self) -> &Plan {
        self.gathered.as_ref().unwrap_or(&self.plan)
    }

    fn with_job(&self, work: &mut dyn FnMut(&Job<'_>)) {
        let settled = &AtomicBool::new(false);
        let job = Job::new(&self.plan, &self.reducing, settled);
        if self.plan.gathered.is_some() { job.with_gathered(work) } else { work(&job) }
    }
}

/// How jobs take turns: over a *strip* of results at a time, and if its elements are too many, over *pieces* of those.
struct Turns<'a> {
    jobs: &'a [JointJob<'a>],
    strip: usize,
    piece: usize,
    /// The scratch memory that any one turn needs.
    spare: usize,
}

/// Writes the results of `parts`, which has the same range for each of `jobs`.
pub(crate) fn run_together(jobs: &[JointJob<'_>], mut parts: MemberParts, serial: bool) {
    let (lead, results, _mode) =
        (jobs[0].folded_plan(), parts[0].remaining().len(), DefaultFloatMode::enter());
    let turns = &Turns::new(jobs, results);
    let schedule = Schedule::new(
        (lead.bytes() / lead.axes.results * results).saturating_mul(jobs.len()),
        serial,
    );
    let (strips, has_pieces) =
        (results.div_ceil(turns.strip), lead.size(lead.root()) > turns.piece);
    if has_pieces && strips < schedule.tasks {
        return (0..strips)
            .for_each(|_| turns.write_pieces(take(&mut parts, turns.strip), schedule));
    }
    let range = strips.div_ceil(schedule.tasks) * turns.strip;
    let tasks = (0..results.div_ceil(range)).map(move |_| take(&mut parts, range));
    schedule.run(tasks, |mut parts| {
        with_scratch(if has_pieces { 0 } else { turns.spare }, |spare| {
            while !parts[0].remaining().is_empty() {
                let strip = take(&mut parts, turns.strip);
                if has_pieces {
                    turns.write_pieces(strip, Schedule::new(0, true));
                    continue;
                }
                for (job, part) in jobs.iter().zip(strip) {
                    let settled = &AtomicBool::new(false);
                    Job::new(&job.plan, &job.reducing, settled)
                        .write_results(job.sink, part, spare);
                }
            }
        });
    });
}

/// Gives away up to `count` leading results of each part.
fn take(parts: &mut MemberParts, count: usize) -> MemberParts {
    parts.iter_mut().map(|part| part.take_columns(count)).collect()
}

impl<'a> Turns<'a> {
    fn new(jobs: &'a [JointJob<'a>], results: usize) -> Self {
        let lead = jobs[0].folded_plan();
        let (elements, len) = (TURN_BYTES / lead.traits.element_bytes, lead.size(lead.root()));
        let (mut strip, mut unit, mut block) = (elements / len, 1, 1);
        for plan in jobs.iter().map(JointJob::folded_plan) {
            strip = strip.max(match plan.loop_shape {
                LoopShape::Rows => 1,
                LoopShape::ShortRows => LEAST_SHORT_ROWS,
                _ => plan.across.len.min(LEAST_COLUMN_BYTES / plan.traits.element_bytes),
            });
            // Narrow columns are folded all across.
            unit = unit.max(if plan.lanes > 1 { plan.across.len } else { 1 });
            block = block.max(plan.block);
        }
        let (strip, mut spare) = (strip.next_multiple_of(unit).min(results), 0);
        for job in jobs {
            job.with_job(&mut |job| spare = spare.max(Sizes::spare_bytes(job, strip)));
        }
        Self { jobs, strip, piece: (elements / strip).max(block), spare }
    }

    /// Writes one strip, in rounds. In each, threads fold the next few pieces of every job, and this thread merges them.
    fn write_pieces(&self, parts: MemberParts, schedule: Schedule) {
        let (results, tasks) = (parts[0].remaining(), schedule.threads * ROUND_TASKS);
        let mut walks = Vec::from_iter(self.jobs.iter().map(|job| Walk::new(job, results.clone())));
        let mut goal = 0usize;
        while walks.iter().any(|walk| !walk.unvisited.is_empty()) {
            goal = goal.saturating_add(self.piece.saturating_mul(tasks * TASK_TURNS));
            let mut rounds =
                Vec::from_iter(walks.iter_mut().map(|it| it.next_steps(self.piece, goal)));

            // The pieces of all the jobs, in the order of their elements.
            let mut pieces = Vec::new();
            for (walk, steps) in walks.iter().zip(&mut rounds) {
                pieces.extend(steps.iter_mut().filter_map(|step| match step {
                    Step::Fold(piece) => Some((walk, piece)),
                    Step::Merge { .. } => None,
                }));
            }
            pieces.sort_by_key(|(_, piece)| piece.start);
            let len = pieces.len().div_ceil(tasks * walks.len()).max(1) * walks.len();
            schedule.run(pieces.chunks_mut(len), |pieces| {
                with_scratch(self.spare, |spare| {
                    pieces.iter_mut().for_each(|(walk, piece)| walk.fold(piece, spare));
                });
            });
            walks.iter_mut().zip(rounds).for_each(|(walk, steps)| walk.merge(steps));
        }
        walks.into_iter().zip(parts).for_each(|(walk, part)| walk.finish(part));
    }
}

/// A subtree, the number of elements that come before it, and its totals once it is folded.
struct Piece {
    node: Node,
    start: usize,
    totals: Vec<u8>,
}

enum Step {
    /// Puts a subtree's totals on the stack.
    Fold(Piece),
    /// Merges the two totals on top of the stack.
    Merge { position_offset: usize },
}

/// A walk through one job's tree, for one strip, that can pause between pieces.
struct Walk<'a> {
    job: &'a JointJob<'a>,
    results: Range<usize>,
    /// The steps still to take, with the next one last. Their subtrees are not yet cut into pieces.
    unvisited: Vec<Step>,
    /// How many elements of each result have been handed out.
    visited: usize,
    stack: Vec<Vec<u8>>,
    stayed_in_range: AtomicBool,
}

impl<'a> Walk<'a> {
    fn new(job: &'a JointJob<'a>, results: Range<usize>) -> Self {
        let (unvisited, stayed_in_range) = (vec![unfolded(job.folded_plan().root())], true.into());
        Self { job, results, unvisited, visited: 0, stack: Vec::new(), stayed_in_range }
    }

    /// The next steps, with pieces of up to `piece` elements, until `goal` elements are handed out.
    fn next_steps(&mut self, piece: usize, goal: usize) -> Vec<Step> {
        let (plan, mut steps) = (self.job.folded_plan(), Vec::new());
        while self.visited < goal
            && let Some(mut step) = self.unvisited.pop()
        {
            if let Step::Fold(Piece { node, start, .. }) = &mut step {
                if let Some(split) = plan.split_above(*node, piece) {
                    let merge = Step::Merge { position_offset: split.position_offset };
                    self.unvisited.extend([merge, unfolded(split.right), unfolded(split.left)]);
                    continue;
                }
                (*start, self.visited) = (self.visited, self.visited + plan.size(*node));
            }
            steps.push(step);
        }
        steps
    }

    fn states<'t>(&self, totals: &'t mut [u8]) -> StateArrays<'t> {
        StateArrays::new(totals, self.job.reducing.table.kernels.totals, self.results.len())
    }

    /// Runs `work` with the job, and notes whether any float left its range.
    fn watch(&self, mut work: impl FnMut(&Job<'_>)) {
        let table = self.job.reducing.table;
        table.watch_range();
        self.job.with_job(&mut work);
        self.stayed_in_range.fetch_and(table.has_stayed_in_range(), Relaxed);
    }

    fn fold(&self, Piece { node, totals, .. }: &mut Piece, spare: &mut [u8]) {
        totals.resize(self.results.len() * self.job.reducing.table.kernels.totals.bytes(), 0);
        self.watch(|job| fold_piece(job, *node, self.results.start, self.states(totals), spare));
    }

    fn merge(&mut self, steps: Vec<Step>) {
        let (mut stack, mut steps) = (std::mem::take(&mut self.stack), steps.into_iter());
        self.watch(|job| {
            for step in &mut steps {
                match step {
                    Step::Fold(piece) => stack.push(piece.totals),
                    Step::Merge { position_offset } => {
                        let [.., earlier, later] = &mut stack[..] else { unreachable!() };
                        let (earlier, later) = (self.states(earlier), self.states(later));
                        job.merge(&Merge::run(&earlier, &later, position_offset));
                        stack.pop();
                    }
                }
            }
        });
        self.stack = stack;
    }

    /// Gives the root's totals to the sink.
    fn finish(mut self, mut part: OutputPart) {
        let mut root = self.stack.pop().expect("the whole tree was walked");
        if self.job.folded_plan().axes.repeats > 1 {
            let mut copy = root.clone();
            self.watch(|job| job.repeat([self.states(&mut root), self.states(&mut copy)]));
        }
        self.job.with_job(&mut |job| {
            let totals = &job.totals(self.states(&mut root), self.stayed_in_range.load(Relaxed));
            self.job.sink.write(job.plan, &mut part, totals, &|batch, take| {
                job.refold(self.results.start, batch, take)
            });
        });
    }
}

fn unfolded(node: Node) -> Step {
    Step::Fold(Piece { node, start: 0, totals: Vec::new() })
}
