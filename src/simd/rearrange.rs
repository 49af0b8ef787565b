//! Copies numbers with any strides into row-major order, and transposes in vectors where that is what it takes.

use std::marker::PhantomData;

use super::short_lines::{SHORT_LINE_BYTES, Strided, copy_short_lines};
use super::{
    AHEAD_BYTES, Entry, Extent, GRANULE_BYTES, Kernel, Lane, Shuffles, Signature, Span, Supported,
    Vector, coalesce, prefetch,
};

/// Fills the start of `target` with the elements along `extents` from `first` on.
pub(crate) fn rearrange(
    isa: Supported,
    data: Span<'_>,
    first: usize,
    extents: [Extent; 4],
    target: &mut [u8],
) {
    let (start, size) = (data.start_of(first, &extents), data.element_bytes());
    assert!(extents.iter().fold(size, |bytes, it| bytes.saturating_mul(it.len)) <= target.len());
    // SAFETY: `start_of` found the elements inside the data, and the planners name only a view's own. The target has
    // room for them, and is borrowed mutably.
    unsafe { rearrange_numbers(isa, (start, target.as_mut_ptr()), extents, size) }
}

/// # Safety
/// The numbers, of `size` bytes each, must be readable at the source. As many must be writable at the target, and
/// lie apart from those.
pub(super) unsafe fn rearrange_numbers(
    isa: Supported,
    (source, target): (*const u8, *mut u8),
    extents: [Extent; 4],
    size: usize,
) {
    let extents @ [.., line] = coalesce(extents);
    // Each outer axis, with its strides in the bytes of the source and of the target.
    let (mut outer, mut pitch) = ([(1, 0, 0); 3], (line.len * size) as isize);
    for (axis, extent) in outer.iter_mut().zip(extents).rev() {
        (*axis, pitch) =
            ((extent.len, extent.stride * size as isize, pitch), pitch * extent.len as isize);
    }
    let places = |[a, b]: [(usize, isize, isize); 2]| {
        let offsets = (0..a.0 as isize).flat_map(move |i| {
            (0..b.0 as isize).map(move |j| (i * a.1 + j * b.1, i * a.2 + j * b.2))
        });
        offsets.map(|(from, to)| (source.wrapping_offset(from), target.wrapping_offset(to)))
    };
    if line.stride == 1 && line.len * size > SHORT_LINE_BYTES {
        for (from, to) in places([outer[0], outer[1]]) {
            for row in 0..outer[2].0 as isize {
                // SAFETY: the caller's promise, for one line.
                unsafe {
                    to.offset(row * outer[2].2)
                        .copy_from_nonoverlapping(from.offset(row * outer[2].1), line.len * size)
                };
            }
        }
        return;
    }
    let contiguous = outer
        .iter()
        .position(|&(len, stride, _)| stride.unsigned_abs() == size && len * size >= GRANULE_BYTES);
    if let Some(at) = contiguous.filter(|_| matches!(size, 4 | 8)) {
        outer.swap(at, 2);
        let (rows, stride, pitch) = outer[2];
        let back = if stride < 0 { rows as isize - 1 } else { 0 };
        let entry =
            if size == 4 { Transposer::<u32, 4>::ENTRY } else { Transposer::<u64, 2>::ENTRY };
        let transpose = |(from, to): (*const u8, *mut u8)| {
            let source = (from.wrapping_offset(back * stride), line.stride * size as isize);
            let target = (to.wrapping_offset(back * pitch), pitch * stride.signum());
            entry.call(isa, &Transposition { source, target, rows, columns: line.len }, ())
        };
        if places([outer[0], outer[1]]).all(transpose) {
            return;
        }
    }
    // SAFETY: the caller's promise.
    unsafe { copy_short_lines((source, target), &extents, size, Strided::Source) }
}

/// A grid whose columns are contiguous at the source, and whose rows are at the target. Each side has its start, and
/// the bytes from one of those to the next. Only [`rearrange_numbers`] makes one, of memory that its caller vouches for.
#[derive(Clone, Copy)]
struct Transposition {
    source: (*const u8, isize),
    target: (*mut u8, isize),
    /// They fill a granule at least.
    rows: usize,
    columns: usize,
}

/// The signature that carries one out, unless its columns are too few for a vector.
struct Transpose;

impl Signature for Transpose {
    type Input<'a> = &'a Transposition;
    type Output<'a> = ();
    type Result = bool;
}

/// Transposes a square of lanes in each granule. `ROWS` is how many lanes a granule has.
#[inline(always)]
pub(crate) fn transpose_granules<S: Shuffles, L: Lane, const ROWS: usize>(
    mut rows: [Vector<S, L>; ROWS],
) -> [Vector<S, L>; ROWS] {
    for _ in 0..ROWS.ilog2() {
        let old = rows;
        for (index, row) in rows.iter_mut().enumerate() {
            *row = old[2 * index % ROWS].unzip(old[2 * index % ROWS + 1], 2 * index >= ROWS);
        }
    }
    rows
}

/// For numbers `N`, of which a granule has `ROWS`.
struct Transposer<N, const ROWS: usize>(PhantomData<N>);

impl<N: Lane, const ROWS: usize> Transposer<N, ROWS> {
    const ENTRY: &'static Entry<Transpose> = &Entry::new::<Self>();

    /// Copies `ROWS` rows of a vector of columns. Loads put the granules in place, so no shuffle crosses one.
    ///
    /// # Safety
    /// Those rows and columns must be in the grid.
    #[inline(always)]
    unsafe fn copy<S: Shuffles>((from, stride): (*const u8, isize), (to, pitch): (*mut u8, isize)) {
        let mut rows = [Vector::<S, N>::zero(); ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            let pieces = S::load_pieces::<u8>(
                #[inline(always)]
                // SAFETY: the caller's promise. Bytes need no alignment.
                |granule| unsafe {
                    &*from
                        .offset((granule * ROWS + index) as isize * stride)
                        .cast::<[u8; GRANULE_BYTES]>()
                },
                GRANULE_BYTES,
            );
            *row = Vector(S::bitcast::<u8, N>(pieces));
        }
        for (index, row) in transpose_granules(rows).iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { to.offset(index as isize * pitch).cast::<S::Reg<N>>().write_unaligned(row.0) };
        }
    }
}

impl<N: Lane, const ROWS: usize> Kernel<Transpose> for Transposer<N, ROWS> {
    #[inline(always)]
    fn run<S: Shuffles>(grid: &Transposition, (): ()) -> bool {
        let (
            Transposition { source: (source, stride), target: (target, pitch), rows, columns },
            lanes,
        ) = (*grid, S::lanes::<N>());
        let Some(last) = columns.checked_sub(lanes) else { return false };
        // The hardware sees no stream in short columns, so those that come later are asked for in order.
        let ahead = stride
            .wrapping_mul(lanes as isize)
            .wrapping_add(stride.signum() * AHEAD_BYTES as isize);
        // The last rows and columns overlap those before them.
        for column in (0..columns.div_ceil(lanes)).map(|vector| last.min(vector * lanes)) {
            let (from, to) = (
                source.wrapping_offset(column as isize * stride),
                target.wrapping_add(column * N::SIZE),
            );
            for row in (0..rows.div_ceil(ROWS)).map(|granule| (rows - ROWS).min(granule * ROWS)) {
                prefetch(from.wrapping_offset(ahead).wrapping_add(row * S::BYTES), ROWS * S::BYTES);
                // SAFETY: a granule of rows from `row` on is in the grid, and so is this vector of columns.
                unsafe {
                    Self::copy::<S>(
                        (from.add(row * N::SIZE), stride),
                        (to.offset(row as isize * pitch), pitch),
                    )
                };
            }
        }
        true
    }
}
