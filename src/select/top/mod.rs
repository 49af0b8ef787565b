//! The few largest or smallest of each line, with their indices. The nearest of all pairs are kept in the same lists.

pub(crate) mod best;
mod job;
pub(crate) mod kept;
pub(crate) mod setup;
