//! Runs tasks on the caller's rayon pool.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::schedule::threads_and_tasks;

/// rayon's idle threads stay awake for about this long.
const AWAKE: Duration = Duration::from_micros(30);

/// Waking them is worth its risk of a long wait only for a job of this size, or that would take this long alone.
const LONG_JOB: Duration = Duration::from_micros(400);
const LONG_JOB_BYTES: usize = 12 << 20;

/// How long the caller waits for the other threads' last tasks before it sleeps. By the time that it woke
/// they would be asleep, and so would slow the next call too.
const PATIENCE: Duration = Duration::from_micros(500);

thread_local! {
    /// When this thread last finished a job that was large enough to share.
    static LAST_JOB: Cell<Option<Instant>> = const { Cell::new(None) };
}

pub(super) fn available() -> usize {
    rayon::current_num_threads()
}

/// Runs `work` on every task of a job that reads `bytes`, on up to `threads` threads.
pub(super) fn share<Task>(
    threads: usize,
    bytes: usize,
    mut tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    if threads == 1 {
        return tasks.for_each(work);
    }
    let (start, is_outside) = (Instant::now(), rayon::current_thread_index().is_none());
    // A job that follows another wakes the pool in any case, since more are likely to come.
    let may_be_asleep = is_outside && LAST_JOB.get().is_none_or(|end| start - end > AWAKE);
    let mut is_brief = may_be_asleep && bytes < LONG_JOB_BYTES;
    if is_brief {
        tasks.next().into_iter().for_each(&work);
        let count = threads_and_tasks(bytes).map_or(1, |(_, count)| count);
        is_brief = start.elapsed() * (count as u32) < LONG_JOB;
    }
    if is_brief {
        tasks.for_each(work);
    } else {
        run(threads - 1, is_outside, tasks, work);
    }
    LAST_JOB.set(Some(Instant::now()));
}

/// The caller works too, and starts at once, so the time that its `helpers` take to wake is not lost.
fn run<Task>(
    helpers: usize,
    is_outside: bool,
    tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    let tasks = Mutex::new(tasks);
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    let (helping, unstarted) = (AtomicUsize::new(helpers), AtomicUsize::new(helpers));
    rayon::in_place_scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(|_| {
                unstarted.fetch_sub(1, Ordering::Relaxed);
                drain();
                helping.fetch_sub(1, Ordering::Relaxed);
            });
        }
        drain();
        // A pool's own thread waits by running other jobs.
        let done = Instant::now();
        while is_outside && helping.load(Ordering::Relaxed) > 0 && done.elapsed() < PATIENCE {
            // A helper that has not started may be waiting for this very core.
            let spins = unstarted.load(Ordering::Relaxed) == 0 && done.elapsed() < AWAKE;
            if spins { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    });
}
