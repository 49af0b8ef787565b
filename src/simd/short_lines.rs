//! Copies elements whose innermost axis is too short to loop over. The loop runs along another axis, and
//! moves a short contiguous line as one unit.

use super::{Extent, Span};

/// The longest contiguous line that is moved as a unit.
pub(crate) const SHORT_LINE_BYTES: usize = 64;

/// A loop of this many turns pays for starting it.
const LONG_LOOP: usize = 16;

/// An axis of a copy, with its strides in bytes.
#[derive(Clone, Copy)]
struct Loop {
    len: usize,
    source: isize,
    target: usize,
}

/// Fills `target`, which has just their size, with the elements along `extents` from `first` on, in row-major order.
pub(crate) fn copy_short_lines(
    data: Span<'_>,
    first: usize,
    extents: &[Extent; 4],
    target: &mut [u8],
) {
    let (start, element) = (data.start_of(first, extents), data.element_bytes());
    let (mut loops, mut size) = ([Loop { len: 1, source: 0, target: 0 }; 4], element);
    for (each, &Extent { len, stride }) in loops.iter_mut().zip(extents.iter().rev()) {
        *each = Loop { len, source: stride.wrapping_mul(element as isize), target: size };
        size = size.saturating_mul(len);
    }
    assert!(size == target.len());

    let mut unit = element;
    if extents[3].stride == 1 && loops[1].target <= SHORT_LINE_BYTES {
        (unit, loops[0].len) = (loops[1].target, 1);
    }
    let cost =
        |&at: &usize| (LONG_LOOP.saturating_sub(loops[at].len), loops[at].source.unsigned_abs());
    let best = (0..loops.len()).min_by_key(cost).unwrap_or(0);
    loops[..=best].rotate_right(1);

    let copy = match unit {
        1 => copy_units::<1, false>,
        2 => copy_units::<2, false>,
        3 => copy_units::<2, true>,
        4 => copy_units::<4, false>,
        5..=7 => copy_units::<4, true>,
        8 => copy_units::<8, false>,
        9..=16 => copy_units::<8, true>,
        17..=32 => copy_units::<16, true>,
        _ => copy_units::<32, true>,
    };
    let [inner, rows, items, outer] = loops;
    let places = |along: Loop, (from, to): (*const u8, *mut u8)| {
        (0..along.len).map(move |index| {
            (
                from.wrapping_offset(index as isize * along.source),
                to.wrapping_add(index * along.target),
            )
        })
    };
    for place in places(outer, (start, target.as_mut_ptr())) {
        for place in places(items, place) {
            for (from, to) in places(rows, place) {
                // SAFETY: the loops reach only the elements of `extents`, which `start_of` found inside the data.
                // The planners name only a view's own elements. Their places in `target` are within its checked size.
                unsafe { copy(from, to, inner, unit) };
            }
        }
    }
}

/// Copies units of `N` bytes, or if they `OVERLAP`, of `N` to `2·N` bytes by a move from each end.
///
/// # Safety
/// The `unit` bytes at each step of `along` must be readable from `from` on, and writable from `to` on.
unsafe fn copy_units<const N: usize, const OVERLAP: bool>(
    mut from: *const u8,
    mut to: *mut u8,
    along: Loop,
    unit: usize,
) {
    for _ in 0..along.len {
        // SAFETY: the caller's promise. Both moves are inside the unit.
        unsafe {
            from.copy_to_nonoverlapping(to, N);
            if OVERLAP {
                from.add(unit - N).copy_to_nonoverlapping(to.add(unit - N), N);
            }
        }
        (from, to) = (from.wrapping_offset(along.source), to.wrapping_add(along.target));
    }
}
