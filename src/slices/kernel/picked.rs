//! The ids and weights that a kernel for ragged columns has in hand.

use std::ops::Range;

use crate::engine::kernel::order::COLUMN_SEGMENT_ROWS;
use crate::engine::taken::Taken;
use crate::simd::Supported;

/// How a kernel finds the rows of a segment: one after another, by ids, or by ids that have weights.
pub(crate) const IN_ORDER: u8 = 0;
pub(crate) const TAKEN: u8 = 1;
pub(crate) const WEIGHTED: u8 = 2;

/// How many ids ahead rows are prefetched.
pub(crate) const IDS_AHEAD: usize = 16;

/// Enough for several segments, since reading a few takes almost as long.
const HELD: usize = 3 * COLUMN_SEGMENT_ROWS;

/// A window on the ids.
pub(crate) struct Picked {
    numbers: Range<usize>,
    /// Those past the last id are earlier ones, which does no harm to a prefetch.
    pub(crate) ids: [usize; HELD + IDS_AHEAD],
    /// In the op's lane type.
    pub(crate) weights: [u64; HELD],
}

impl Picked {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { numbers: 0..0, ids: [0; HELD + IDS_AHEAD], weights: [0; HELD] }
    }

    /// Moves the window if it lacks any of a segment's ids, and returns where in it they are.
    #[inline(always)]
    pub(crate) fn hold(
        &mut self,
        taken: (&Taken<'_>, Supported),
        segment: Range<usize>,
    ) -> Range<usize> {
        if segment.start < self.numbers.start || segment.end > self.numbers.end {
            self.read(taken, segment.start);
        }
        segment.start - self.numbers.start..segment.end - self.numbers.start
    }

    #[inline(never)]
    fn read(&mut self, (taken, isa): (&Taken<'_>, Supported), first: usize) {
        let left = taken.count() - first;
        self.numbers = first..first + left.min(HELD);
        taken.read_ids(first, &mut self.ids[..left.min(HELD + IDS_AHEAD)]);
        if let Some(weights) = taken.weights.filter(|_| left > 0) {
            weights.read(isa, self.numbers.clone(), bytemuck::cast_slice_mut(&mut self.weights));
        }
    }
}
