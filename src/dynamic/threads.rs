//! A limit on threads, for a binding whose users cannot choose a rayon pool.

use std::num::NonZeroUsize;

use crate::engine::threads;

/// Lets each later call in this process use at most `limit` threads, its caller's included. That holds for the typed calls too.
///
/// ```
/// use std::num::NonZeroUsize;
///
/// lanefold::dynamic::set_max_threads(NonZeroUsize::MIN);
/// assert_eq!(lanefold::dynamic::max_threads(), 1);
/// ```
pub fn set_max_threads(limit: NonZeroUsize) {
    threads::set_limit(limit.get());
}

/// The most threads that a call from this thread would use: the limit, or those of its pool if they are fewer.
///
/// ```
/// assert!(lanefold::dynamic::max_threads() >= 1);
/// ```
pub fn max_threads() -> usize {
    threads::available()
}
