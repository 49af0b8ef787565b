//! How an integer result that does not fit its type is reported. A job still runs to its end, and
//! writes some value for such a result, so that all of its output is initialised.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::output::slots::ResultType;
use crate::Error;

/// Some results overflowed. It has a bit for each side of the range that they left it on.
#[derive(Clone, Copy)]
pub(crate) struct Overflow(u8);

impl Overflow {
    const BELOW: u8 = 1;
    const ABOVE: u8 = 2;

    /// Fails for a result that is below its type's range, or above it.
    #[inline]
    pub(crate) fn check(excess: i8) -> Result<(), Self> {
        match excess {
            ..0 => Err(Self(Self::BELOW)),
            0 => Ok(()),
            1.. => Err(Self(Self::ABOVE)),
        }
    }

    /// Whether any was above the range, or else whether any was below it.
    pub(crate) fn is_on_side(self, above: bool) -> bool {
        self.0 & if above { Self::ABOVE } else { Self::BELOW } != 0
    }

    /// The error for op `op`, whose results have this type.
    #[cold]
    pub(crate) fn error(self, op: &'static str, result: &ResultType) -> Error {
        Error::Overflow { op, result: (result.name)() }
    }
}

/// Where the threads of a job leave word of an overflow.
#[derive(Default)]
pub(crate) struct OverflowFlag(AtomicU8);

impl OverflowFlag {
    #[inline]
    pub(crate) fn note(&self, outcome: Result<(), Overflow>) {
        if let Err(Overflow(sides)) = outcome {
            self.0.fetch_or(sides, Relaxed);
        }
    }

    /// Whether any was noted, once the job has ended.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Overflow> {
        match self.0.load(Relaxed) {
            0 => Ok(()),
            sides => Err(Overflow(sides)),
        }
    }
}
