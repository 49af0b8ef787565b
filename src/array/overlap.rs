//! Whether two elements of a layout are the same element of the data.

use arrayvec::ArrayVec;

use super::layout::Layout;
use crate::{Error, MAX_RANK};

/// Refuses exactly the layouts that overlap themselves.
pub(crate) fn check_disjoint(layout: &Layout) -> Result<(), Error> {
    if layout.size() == 0 {
        return Ok(());
    }
    let mut axes: ArrayVec<(usize, usize), MAX_RANK> = layout
        .axes()
        .filter(|&(len, _)| len > 1)
        .map(|(len, stride)| (len, stride.unsigned_abs()))
        .collect();
    axes.sort_unstable_by_key(|&(_, stride)| stride);

    // An axis that steps over all the axes below it adds no overlap, so only the axes up to the
    // last one that does not need a search. For ordinary layouts that is none.
    let (mut extent, mut tangled, mut tangled_extent) = (1, 0, 0);
    for (index, &(len, stride)) in axes.iter().enumerate() {
        let steps_over = stride >= extent;
        extent += (len - 1) * stride;
        if !steps_over {
            (tangled, tangled_extent) = (index + 1, extent);
        }
    }
    if tangled == 0 {
        return Ok(());
    }

    let words = tangled_extent.div_ceil(64);
    let mut seen = Vec::new();
    seen.try_reserve_exact(words)
        .map_err(|_| Error::Allocation { shape: vec![words], element_bytes: size_of::<u64>() })?;
    seen.resize(words, 0);
    if visits_twice(&axes[..tangled], 0, &mut seen) {
        let (shape, strides) = (layout.shape.to_vec(), layout.strides.to_vec());
        return Err(Error::Overlap { shape, strides });
    }
    Ok(())
}

/// Marks each element in the bitmap `seen`, and stops at the first that is already marked.
fn visits_twice(axes: &[(usize, usize)], at: usize, seen: &mut [u64]) -> bool {
    match axes {
        [inner @ .., (len, stride)] => {
            (0..*len).any(|index| visits_twice(inner, at + index * stride, seen))
        }
        [] => {
            let (word, bit) = (&mut seen[at / 64], 1 << (at % 64));
            std::mem::replace(word, *word | bit) & bit != 0
        }
    }
}
