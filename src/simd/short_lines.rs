//! Copies elements whose innermost axis is too short to loop over. The loop runs along another axis, and
//! moves a short contiguous line as one unit.

use super::{Extent, GRANULE_BYTES, Shuffles, Span, barrier, bytes, highest_index};

/// The longest contiguous line that is moved as a unit.
pub(crate) const SHORT_LINE_BYTES: usize = 64;

/// A loop of this many turns pays for starting it.
const LONG_LOOP: usize = 16;

/// Units that take one move are copied this many at a time, or the loop would cost more than they do.
const TOGETHER: usize = 4;

/// Where a unit is in the source, and where it goes.
type Place = (*const u8, *mut u8);

/// An axis of a copy, with its strides in bytes.
#[derive(Clone, Copy)]
struct Loop {
    len: usize,
    source: isize,
    target: isize,
    /// The size of the stride on the side that has gaps.
    distance: usize,
}

impl Loop {
    #[inline(always)]
    fn places(self, first: Place) -> impl Iterator<Item = Place> {
        self.places_from(0, first)
    }

    #[inline(always)]
    fn places_from(self, start: usize, (from, to): Place) -> impl Iterator<Item = Place> {
        (start..self.len).map(move |index| {
            (
                from.wrapping_offset(index as isize * self.source),
                to.wrapping_offset(index as isize * self.target),
            )
        })
    }
}

/// Fills `target`, which has just their size, with the elements along `extents` from `first` on, in row-major order.
pub(crate) fn gather_short_lines(
    data: Span<'_>,
    first: usize,
    extents: &[Extent; 4],
    target: &mut [u8],
) {
    let (start, element) = (data.start_of(first, extents), data.element_bytes());
    let size = extents.iter().fold(element, |size, extent| size.saturating_mul(extent.len));
    assert!(size == target.len());
    // SAFETY: `start_of` found the elements of `extents` inside the data, and the planners name only a view's own.
    // The target has just their size.
    unsafe { copy_short_lines((start, target.as_mut_ptr()), extents, element, Strided::Source) }
}

/// The side of a copy that has the strides. The other has its elements in row-major order, with no gaps.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Strided {
    Source,
    Target,
}

/// Copies elements of `element` bytes each, which is at most [`SHORT_LINE_BYTES`].
///
/// # Safety
/// They must all be readable at the source, and writable at the target.
#[inline(never)]
pub(crate) unsafe fn copy_short_lines(
    first: Place,
    extents: &[Extent; 4],
    element: usize,
    strided: Strided,
) {
    let (mut loops, mut size) =
        ([Loop { len: 1, source: 0, target: 0, distance: 0 }; 4], element as isize);
    for (each, &Extent { len, stride }) in loops.iter_mut().zip(extents.iter().rev()) {
        let stride = stride.wrapping_mul(element as isize);
        let (source, target) =
            if strided == Strided::Source { (stride, size) } else { (size, stride) };
        *each = Loop { len, source, target, distance: stride.unsigned_abs() };
        size *= len as isize;
    }

    let (mut unit, line) = (element, element * loops[0].len);
    if extents[3].stride == 1 && line <= SHORT_LINE_BYTES {
        (unit, loops[0].len) = (line, 1);
    }
    let cost = |&at: &usize| (LONG_LOOP.saturating_sub(loops[at].len), loops[at].distance);
    let best = (0..loops.len()).min_by_key(cost).unwrap_or(0);
    (0..best).rev().for_each(|at| loops.swap(at, at + 1));
    // Axes of length 1 go last, so that the two loops in a call have work.
    for _ in 0..2 {
        if loops[1].len == 1 {
            loops = [loops[0], loops[2], loops[3], loops[1]];
        }
    }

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
    for place in outer.places(first) {
        for place in items.places(place) {
            // SAFETY: the loops reach only the elements that the caller vouches for.
            unsafe { copy(place, [inner, rows], unit) };
        }
    }
}

/// Copies units of `N` bytes, or if they `OVERLAP`, of `N` to `2·N` bytes by a move from each end.
///
/// # Safety
/// The `unit` bytes at each step of the two loops must be readable at the source, and writable at the target.
unsafe fn copy_units<const N: usize, const OVERLAP: bool>(
    first: Place,
    [inner, rows]: [Loop; 2],
    unit: usize,
) {
    // SAFETY: the caller's promise. Both moves are inside the unit.
    let copy = |(from, to): Place| unsafe {
        from.copy_to_nonoverlapping(to, N);
        if OVERLAP {
            from.add(unit - N).copy_to_nonoverlapping(to.add(unit - N), N);
        }
    };
    let (count, together) = if OVERLAP { (inner.len, 1) } else { (inner.len / TOGETHER, TOGETHER) };
    let [source, target] =
        [inner.source, inner.target].map(|it| it.wrapping_mul(together as isize));
    let (groups, group) =
        (Loop { len: count, source, target, ..inner }, Loop { len: together, ..inner });
    // Where rows share cache lines, going through them for each group makes one pass over those.
    let are_close = rows.len > 1 && rows.distance < inner.distance;
    let [first_loop, second_loop] =
        if are_close && !OVERLAP { [groups, rows] } else { [rows, groups] };
    for place in first_loop.places(first) {
        for place in second_loop.places(place) {
            group.places(place).for_each(copy);
            // The compiler would unroll these loops further, into much code.
            barrier();
        }
    }
    for place in inner.places_from(count * together, first) {
        for place in rows.places(place) {
            copy(place);
            barrier();
        }
    }
}

/// Shuffles `count` granules of `source`, which start at `first` and are `step` apart. It writes them to `target`, each
/// `size` bytes after the one before, and over the rest of that one.
#[inline(always)]
pub(crate) fn shuffle_granules<S: Shuffles>(
    count: usize,
    (source, first, step): (&[u8], usize, isize),
    (target, size): (&mut [u8], usize),
    indices: &[u8; GRANULE_BYTES],
) {
    type Granule = [u8; GRANULE_BYTES];

    let Some(last) = count.checked_sub(1) else { return };
    let highest = highest_index(first, &[Extent { len: count, stride: step }]);
    assert!(highest.saturating_add(GRANULE_BYTES) <= source.len());
    assert!(last.saturating_mul(size).saturating_add(GRANULE_BYTES) <= target.len());
    let (each, indices) =
        (Loop { len: count, source: step, target: size as isize, distance: 0 }, &{ *indices });
    for (from, to) in each.places((source.as_ptr().wrapping_add(first), target.as_mut_ptr())) {
        // SAFETY: the granules at both ends of each slice were just checked, and bytes need no alignment.
        unsafe {
            let shuffled =
                S::shuffle_bytes::<u8>(S::load(&*from.cast::<Granule>(), GRANULE_BYTES), indices);
            to.cast::<Granule>().write(bytes::first(shuffled));
        }
    }
}
