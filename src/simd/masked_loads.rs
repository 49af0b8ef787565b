//! Gathers 32-bit elements that lie a few apart, by loads that mask off the gaps between them.

use std::arch::x86_64::*;

use bytemuck::Pod;

use super::{Lines, Shuffles};

const LANES: usize = 8;

/// Where load number `load` of a group starts. Each element of the group then falls in a lane of its own.
const fn load_start(stride: usize, load: usize) -> usize {
    load * (LANES - 1 + stride % 2)
}

/// The mask of each load of a group, and the lane that each element is loaded to.
const fn lanes_of<const STRIDE: usize>() -> ([[i32; LANES]; STRIDE], [i32; LANES]) {
    let (mut masks, mut lanes, mut element) = ([[0; LANES]; STRIDE], [0; LANES], 0);
    while element < LANES {
        let load = element * STRIDE / LANES;
        let lane = element * STRIDE - load_start(STRIDE, load);
        (masks[load][lane], lanes[element]) = (-1, lane as i32);
        element += 1;
    }
    (masks, lanes)
}

/// Copies the leading elements of a line to `target`, and returns how many. That is none unless the
/// backend, the type and the stride suit masked loads.
#[inline(always)]
pub(crate) fn gather_close<S: Shuffles, T: Pod>(line: &Lines<'_, T>, target: &mut [T]) -> usize {
    if const { S::BYTES < size_of::<__m256i>() || size_of::<T>() != 4 } {
        return 0;
    }
    match line.raw().1.stride {
        2 => gather::<T, 2>(line, target),
        3 => gather::<T, 3>(line, target),
        4 => gather::<T, 4>(line, target),
        _ => 0,
    }
}

#[inline(always)]
fn gather<T: Pod, const STRIDE: usize>(line: &Lines<'_, T>, target: &mut [T]) -> usize {
    let ((masks, lanes), (mut first, columns)) = (const { lanes_of::<STRIDE>() }, line.raw());
    // AMD allows a fault in a lane that is masked off. With an element after each group, all such lanes
    // lie between two elements, so they are on pages that are mapped.
    let count = columns.len.saturating_sub(1) / LANES * LANES;
    for group in target[..count].chunks_exact_mut(LANES) {
        super::prefetch(first.wrapping_byte_add(super::AHEAD_BYTES).cast(), STRIDE * LANES * 4);
        // SAFETY: a backend of 32 bytes or more runs only with AVX2. The masks select only elements of
        // the line, and a lane that is masked off is not read.
        let sorted = unsafe {
            let mut all = _mm256_setzero_si256();
            for (load, mask) in masks.into_iter().enumerate() {
                let start = first.wrapping_add(load_start(STRIDE, load)).cast();
                all = _mm256_or_si256(all, _mm256_maskload_epi32(start, bytemuck::cast(mask)));
            }
            _mm256_permutevar8x32_epi32(all, bytemuck::cast(lanes))
        };
        super::bytes::write(sorted, group, 0);
        first = first.wrapping_add(STRIDE * LANES);
    }
    count
}
