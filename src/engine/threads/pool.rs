//! Whether the caller's rayon pool can be used, and how many threads it has.

use std::cell::Cell;
use std::io::ErrorKind;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// rayon's idle threads stay awake for about this long.
pub(crate) const AWAKE: Duration = Duration::from_micros(30);

/// The threads that the global pool offers, or 0 until that is known. It is no `OnceLock`, since a
/// child that is forked while that is being set would wait for it forever.
static GLOBAL_THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Whether this thread came through a fork, so that the rest of its pool is gone.
    static IS_FORKED: Cell<bool> = const { Cell::new(false) };
}

/// The time, except on wasm, where asking for it may panic.
pub(crate) fn now() -> Option<Instant> {
    (!cfg!(target_family = "wasm")).then(Instant::now)
}

/// How many threads may share a job. With 1, rayon must not be touched.
pub(crate) fn available() -> usize {
    static WATCHES_FORKS: AtomicBool = AtomicBool::new(false);
    if !WATCHES_FORKS.load(Ordering::Acquire) {
        watch_forks();
        WATCHES_FORKS.store(true, Ordering::Release);
    }
    if IS_FORKED.get() {
        return 1;
    }
    if rayon::current_thread_index().is_some() {
        return rayon::current_num_threads();
    }
    if GLOBAL_THREADS.load(Ordering::Relaxed) == 0 {
        GLOBAL_THREADS.fetch_max(start_global_pool().unwrap_or(0), Ordering::Relaxed);
    }
    GLOBAL_THREADS.load(Ordering::Relaxed).max(1)
}

/// The threads of the global pool, which is started if need be. `None` means to try again later.
fn start_global_pool() -> Option<usize> {
    // rayon tries only once, and then panics for the rest of the program too. So one thread is tried first.
    match std::thread::Builder::new().spawn(|| ()) {
        Ok(thread) => _ = thread.join(),
        // rayon has its own way where the platform has no threads.
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            return Some(rayon::current_num_threads());
        }
        Err(_) => return None,
    }
    // `build_global` is generic, so it would compile a second copy of the pool's start into every program.
    #[allow(deprecated)]
    Some(match rayon_core::initialize(rayon_core::Configuration::new()) {
        Err(error) if error.source().is_some() => 1,
        // Only a panic tells whether it was someone else who tried first, and failed.
        _ => catch_unwind(rayon::current_num_threads).unwrap_or(1),
    })
}

/// Keeps a forked child away from the pools that it inherits. Their threads are gone, and may have
/// held locks. A pool that the child starts has new threads, which use it as usual.
#[allow(unsafe_code)]
fn watch_forks() {
    #[cfg(all(unix, not(target_family = "wasm")))]
    {
        extern "C" fn in_child() {
            GLOBAL_THREADS.store(1, Ordering::Relaxed);
            IS_FORKED.set(true);
        }
        // SAFETY: the handler takes no lock and allocates nothing, so it may run in a forked child.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
