//! Runs tasks on the caller's thread, helped by whichever threads of its rayon pool are free.

mod gate;
mod pool;

use std::cell::Cell;
#[cfg(feature = "dynamic")]
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[cfg(not(feature = "dynamic"))]
pub(crate) use pool::available;
use pool::{AWAKE, now};

/// Waking the pool is worth its cost only for a job of this size, or that would take this long alone.
const LONG_JOB: Duration = Duration::from_micros(400);
const LONG_JOB_BYTES: usize = 12 << 20;

thread_local! {
    /// When this thread last finished a job that was large enough to share.
    static LAST_JOB: Cell<Option<Instant>> = const { Cell::new(None) };
}

#[cfg(feature = "dynamic")]
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

#[cfg(feature = "dynamic")]
pub(crate) fn set_limit(threads: usize) {
    LIMIT.store(threads, Ordering::Relaxed);
}

/// How many threads may share a job. With a limit of 1, no pool is started.
#[cfg(feature = "dynamic")]
pub(crate) fn available() -> usize {
    match LIMIT.load(Ordering::Relaxed) {
        1 => 1,
        limit => limit.min(pool::available()),
    }
}

/// Runs `work` on every task of a job that reads `bytes` in about `task_count` tasks, on up to `threads` threads.
pub(crate) fn share<Task>(
    threads: usize,
    [bytes, task_count]: [usize; 2],
    mut tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    // A job that follows another wakes the pool in any case, since more are likely to come.
    let may_be_asleep = |start: &Instant| {
        rayon::current_thread_index().is_none()
            && LAST_JOB.get().is_none_or(|end| *start - end > AWAKE)
    };
    let is_brief =
        now().filter(may_be_asleep).filter(|_| bytes < LONG_JOB_BYTES).is_some_and(|start| {
            tasks.next().into_iter().for_each(&work);

            start.elapsed() * (task_count as u32) < LONG_JOB
        });
    if is_brief {
        tasks.for_each(work);
    } else {
        let tasks = Mutex::new(tasks);
        let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
        gate::run_with_helpers(threads - 1, &|| std::iter::from_fn(next).for_each(&work));
    }
    LAST_JOB.set(now());
}
