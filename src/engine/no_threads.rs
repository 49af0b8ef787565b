//! Stands in for the module `threads` in a build without rayon.

pub(crate) fn available() -> usize {
    1
}

pub(crate) fn share<Task>(
    _threads: usize,
    _size: [usize; 2],
    tasks: impl Iterator<Item = Task> + Send,
    work: impl Fn(Task) + Sync,
) {
    tasks.for_each(work);
}

#[cfg(feature = "dynamic")]
pub(crate) fn set_limit(_threads: usize) {}
