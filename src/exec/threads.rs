//! Runs tasks on the caller's rayon pool.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// How long the caller spins for the other threads' last tasks before it sleeps. Waking from sleep
/// takes longer than a task of a small job.
const SPINS: usize = 2000;

pub(super) fn available() -> usize {
    rayon::current_num_threads()
}

/// Runs `work` on every task, on up to `threads` threads. The caller is one of them, and starts at
/// once, so the time that the others take to wake is not lost.
pub(super) fn share<Task>(
    threads: usize,
    tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    let tasks = Mutex::new(tasks);
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    let helping = AtomicUsize::new(threads - 1);
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| {
                drain();
                helping.fetch_sub(1, Ordering::Relaxed);
            });
        }
        drain();
        // A pool's own thread waits by running other jobs, which is better than spinning.
        if rayon::current_thread_index().is_none() {
            for _ in (0..SPINS).take_while(|_| helping.load(Ordering::Relaxed) > 0) {
                std::hint::spin_loop();
            }
        }
    });
}
