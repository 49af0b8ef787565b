//! Runs a job from start to end, on one thread or many.

use std::ops::Range;

use super::job::{LineJob, Parts};
use super::worker::{Goal, Results, StripReducer, Worker};
use crate::engine::plan::Plan;
use crate::engine::schedule::Schedule;
use crate::simd::DefaultFloatMode;

impl LineJob<'_> {
    /// Writes every result of `parts`, which are all of the outputs.
    pub(super) fn run(&self, mut parts: Parts, serial: bool) {
        let (plan, _mode) = (&self.plan, DefaultFloatMode::enter());
        let (schedule, strips) =
            (Schedule::new(self.op.work(plan, plan.lines), serial), plan.strips());
        // Few long strips are each shared by all the threads.
        let shares_strips = plan.are_long && strips < schedule.tasks;
        let len = if plan.are_long { 1 } else { strips.div_ceil(schedule.tasks) };
        let tasks = (0..strips).step_by(len).map(move |first| {
            let lines = plan.strip_start(first)..plan.strip_start(first + len);
            (parts.take(lines.len(), plan.len), lines)
        });
        if shares_strips {
            return tasks.for_each(|(parts, lines)| self.write_long_strip(lines, parts, false));
        }
        schedule.for_tasks(strips).run(tasks, |(parts, lines)| match plan.are_long {
            true => self.write_long_strip(lines, parts, true),
            false => self.write_strips(lines, parts),
        });
    }

    /// Writes some whole strips, on this thread.
    #[inline(never)]
    fn write_strips(&self, mut lines: Range<usize>, mut parts: Parts) {
        let mut first = Plan::blank(1, Default::default());
        let mut second = Plan::blank(1, Default::default());
        let (plan, worker, reducer) =
            (&self.plan, &mut Worker::default(), &mut StripReducer::new([&mut first, &mut second]));
        self.op.with_results(plan.strip, |results| {
            while !lines.is_empty() {
                let strip = plan.strip_at(lines.start);
                let rectangle = &plan.rectangle(strip.clone(), 0..plan.len);
                worker.run(
                    self,
                    rectangle,
                    Results::Found(results, reducer),
                    Goal::Output(&mut parts.output),
                );
                lines.start = strip.end;
                self.write_statistics(strip, results, &mut parts);
            }
        });
    }
}
