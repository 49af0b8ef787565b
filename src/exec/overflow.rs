//! How an integer result that does not fit its type is reported. A job still runs to its end, and
//! writes some value for such a result, so that all of its output is initialised.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::Error;

/// Some result overflowed.
#[derive(Clone, Copy)]
pub(crate) struct Overflow;

impl Overflow {
    /// The error for op `op`, whose results are `Out`.
    #[cold]
    pub(crate) fn error<Out>(self, op: &'static str) -> Error {
        Error::Overflow { op, result: std::any::type_name::<Out>() }
    }
}

/// Where the threads of a job leave word of an overflow.
#[derive(Default)]
pub(crate) struct OverflowFlag(AtomicBool);

impl OverflowFlag {
    pub(super) fn note<R>(&self, outcome: Result<R, Overflow>) -> Option<R> {
        outcome.inspect_err(|_| self.0.store(true, Ordering::Relaxed)).ok()
    }

    /// Whether any was noted, once the job has ended.
    #[inline]
    pub(super) fn check(&self) -> Result<(), Overflow> {
        if self.0.load(Ordering::Relaxed) { Err(Overflow) } else { Ok(()) }
    }
}
