//! Copies runs of elements that start at scattered places.

use crate::simd::{Span, prefetch};

/// The most runs ahead that are prefetched, and the bytes that they should come to.
pub(crate) const RUNS_AHEAD: usize = 16;
const AHEAD_BYTES: usize = 2048;

/// Fills `target` with the `len` adjoining elements at each of `starts`. Starts that it has no room for are those
/// that will be copied next, and are only prefetched.
pub(super) fn copy_runs(data: Span<'_>, starts: &[usize], len: usize, target: &mut [u8]) {
    // A copy of a constant size needs no call.
    match len * data.element_bytes() {
        1 => copy_each(data, starts, (len, 1), target),
        2 => copy_each(data, starts, (len, 2), target),
        4 => copy_each(data, starts, (len, 4), target),
        8 => copy_each(data, starts, (len, 8), target),
        16 => copy_each(data, starts, (len, 16), target),
        bytes => copy_each(data, starts, (len, bytes), target),
    }
}

#[inline(always)]
fn copy_each(data: Span<'_>, starts: &[usize], (len, bytes): (usize, usize), target: &mut [u8]) {
    let ahead = AHEAD_BYTES.div_ceil(bytes).min(RUNS_AHEAD);
    for (number, (target, &start)) in target.chunks_exact_mut(bytes).zip(starts).enumerate() {
        if let Some(&later) = starts.get(number + ahead) {
            // A long run seldom starts on a cache line, and the hardware follows it once it has begun.
            let reach = if bytes > 16 { bytes.min(AHEAD_BYTES) + 1 } else { 1 };
            prefetch(std::ptr::without_provenance(data.address(later)), reach);
        }
        target.copy_from_slice(&data.run_bytes(start, len)[..bytes]);
    }
}
