//! Lets a pool's threads help with a job, without the caller depending on any of them.
//!
//! The caller opens its *gate*, asks the pool for helpers, and starts on the tasks. When those run
//! out, it closes the gate, and waits only for the helpers that are inside. So a busy or blocked pool
//! holds nothing up. A rayon scope would wait for every helper to start, and run other jobs meanwhile.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::pool::{AWAKE, now};
use crate::simd::DefaultFloatMode;

/// How long the caller waits for the helpers' last tasks before it sleeps. By the time that it woke
/// they would be asleep, and so would slow the next call too.
const PATIENCE: Duration = Duration::from_micros(500);

/// Takes tasks until there are none left. Any number of threads may run it at once.
type Work<'a> = &'a (dyn Fn() + Sync);

thread_local! {
    /// A thread keeps its gate, so that helpers which start late serve its next job. A blocked pool
    /// therefore holds no more of them than one job asks for.
    static GATE: Cell<Option<Arc<Gate>>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Gate {
    state: Mutex<State>,
    /// The helpers that are running the work. It changes only while `state` is locked.
    inside: AtomicUsize,
    left: Condvar,
}

#[derive(Default)]
struct State {
    /// The job, while the gate is open.
    work: Option<Work<'static>>,
    /// The helpers that are still in the pool's queues.
    unstarted: usize,
    /// The first panic of a helper, which the caller passes on.
    panic: Option<Box<dyn Any + Send>>,
}

/// Runs `work` on this thread, and on up to `helpers` others that are free to start before it returns.
pub(crate) fn run_with_helpers(helpers: usize, work: Work<'_>) {
    // The gate is taken out, so a call from inside `work` gets one of its own.
    let gate = GATE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        // SAFETY: only the lifetime changes. `close` runs before this function returns or unwinds. It
        // takes the reference back, and waits for every helper that has a copy of it.
        gate.open(unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) }, helpers);
        work();
    }));
    let helpers_panic = gate.close();
    _ = GATE.try_with(|kept| kept.set(Some(gate)));
    if let Some(panic) = outcome.err().or(helpers_panic) {
        resume_unwind(panic);
    }
}

impl Gate {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn open(self: &Arc<Self>, work: Work<'static>, helpers: usize) {
        let mut state = self.lock();
        let missing = helpers.saturating_sub(state.unstarted);
        (state.work, state.unstarted) = (Some(work), state.unstarted + missing);
        drop(state);
        for _ in 0..missing {
            let gate = Arc::clone(self);
            rayon::spawn(move || gate.help());
        }
    }

    fn help(&self) {
        let mut state = self.lock();
        state.unstarted -= 1;
        let Some(work) = state.work else { return };
        self.inside.fetch_add(1, Ordering::Relaxed);
        drop(state);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _mode = DefaultFloatMode::enter();
            work();
        }));
        let mut state = self.lock();
        // A second panic is dropped last, once the caller no longer waits for this thread.
        let mut panic = outcome.err();
        if state.panic.is_none() {
            state.panic = panic.take();
        }
        self.inside.fetch_sub(1, Ordering::Relaxed);
        drop(state);
        self.left.notify_one();
    }

    /// Lets no more helpers in, waits for those inside, and returns the panic of one, if any.
    fn close(&self) -> Option<Box<dyn Any + Send>> {
        self.lock().work = None;
        let (is_busy, closed) = (|| self.inside.load(Ordering::Relaxed) > 0, now());
        while is_busy() {
            // With no clock, this is wasm, whose main thread may not sleep.
            match closed.map_or(Duration::ZERO, |closed| closed.elapsed()) {
                waited if waited < AWAKE => std::hint::spin_loop(),
                waited if waited < PATIENCE => std::thread::yield_now(),
                _ => break,
            }
        }
        // Taking the lock also makes the helpers' writes visible here.
        let state = self.left.wait_while(self.lock(), |_| is_busy());
        state.unwrap_or_else(PoisonError::into_inner).panic.take()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    fn pool(threads: usize) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
    }

    #[test]
    fn the_caller_waits_for_the_helpers_inside_and_gets_their_panic() {
        let (inside, done) = (Barrier::new(3), AtomicUsize::new(0));
        let outcome = pool(3).install(|| {
            let caller = std::thread::current().id();
            let work = || {
                inside.wait();
                if std::thread::current().id() != caller {
                    std::thread::sleep(4 * PATIENCE);
                    done.fetch_add(1, Ordering::Relaxed);
                    resume_unwind(Box::new("broken"));
                }
            };
            catch_unwind(AssertUnwindSafe(|| run_with_helpers(2, &work)))
        });
        assert_eq!((outcome.unwrap_err().downcast_ref(), done.into_inner()), (Some(&"broken"), 2));
    }

    #[test]
    fn helpers_that_cannot_start_do_not_pile_up() {
        pool(1).install(|| {
            (0..100).for_each(|_| run_with_helpers(3, &|| ()));
            assert_eq!(GATE.take().map(|gate| Arc::strong_count(&gate)), Some(1 + 3));
        });
    }
}
