//! Stands in for `threads.rs` in a build without rayon.

pub(super) fn available() -> usize {
    1
}

pub(super) fn share<Task>(
    _threads: usize,
    _bytes: usize,
    tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    tasks.for_each(work);
}
