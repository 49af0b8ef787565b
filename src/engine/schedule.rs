//! How many threads share a job, and in how many tasks. Each family cuts its work into those tasks, in a
//! way that never changes a result.

use std::fmt;

use super::threads;
use crate::simd::Supported;

/// Jobs that read less than this stay on the caller's thread, since waking another costs as much as
/// it saves. `docs/figures/scaling.md` has the measurement.
pub(crate) const PARALLEL_BYTES: usize = 2 << 20;

/// The least that a task should read.
const TASK_BYTES: usize = 512 << 10;

/// Enough tasks that a thread which starts late, or is slow, holds up little.
const TASKS_PER_THREAD: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Schedule {
    pub(crate) threads: usize,
    /// About how many tasks there should be.
    pub(crate) tasks: usize,
    bytes: usize,
}

impl Schedule {
    /// For a job that takes as long as reading `bytes` does.
    #[inline]
    pub(crate) fn new(bytes: usize, serial: bool) -> Self {
        let (is_shared, most) = (!serial && bytes >= PARALLEL_BYTES, bytes / TASK_BYTES);
        let threads = if is_shared { threads::available().min(most) } else { 1 };
        Self {
            threads,
            tasks: if threads > 1 { (threads * TASKS_PER_THREAD).min(most) } else { 1 },
            bytes,
        }
    }

    #[inline]
    pub(crate) fn is_serial(self) -> bool {
        self.threads == 1
    }

    pub(crate) fn bytes(self) -> usize {
        self.bytes
    }

    /// With no more threads than the tasks that the job could be cut into.
    pub(crate) fn for_tasks(self, count: usize) -> Self {
        Self { threads: self.threads.min(count).max(1), ..self }
    }

    /// Runs `work` on every task.
    pub(crate) fn run<Task>(
        self,
        mut tasks: impl Iterator<Item = Task> + Send,
        work: impl Fn(Task) + Sync,
    ) {
        // Tasks are long, so a program need not have a copy of their code for each way to run them.
        self.run_erased(&mut || tasks.next(), &work);
    }

    #[inline(never)]
    fn run_erased<Task>(
        self,
        next: &mut (dyn FnMut() -> Option<Task> + Send),
        work: &(dyn Fn(Task) + Sync),
    ) {
        let tasks = std::iter::from_fn(next);
        if self.is_serial() {
            tasks.for_each(work);
        } else {
            threads::share(self.threads, [self.bytes, self.tasks], tasks, work);
        }
    }

    /// The last lines of a plan in words. `sharing` says what the threads do, if there are several.
    pub(crate) fn describe(
        self,
        isa: Supported,
        sharing: fmt::Arguments<'_>,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        write!(f, "  isa:     {}\n  threads: {}, ", isa.isa(), self.threads)?;
        if self.is_serial() { f.write_str("the caller's") } else { f.write_fmt(sharing) }
    }
}
