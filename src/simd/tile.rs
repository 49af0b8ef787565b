//! Where a checked view becomes pointers. A tile's bounds are checked once, so that the kernels
//! need only index within its three lengths, which the compiler can see that their loops do.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::bytes::check_range;
use super::hints::{opaque, prefetch};
use crate::array::{Memory, Primitive};

/// An input's data, with its element type erased.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    start: *const u8,
    len: usize,
    element: Element,
    borrowed: Borrowed,
    data: PhantomData<&'a [u8]>,
}

/// What a span borrows. It fills a word: copying a `bool` with its padding stalls a small call.
#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
enum Borrowed {
    /// All of the data, as a slice does.
    All,
    /// Only the elements of some layout.
    Elements,
}

/// The size and alignment of an erased type.
#[derive(Clone, Copy, PartialEq)]
struct Element {
    bytes: usize,
    align: usize,
}

impl Element {
    #[inline(always)]
    const fn of<T>() -> Self {
        Self { bytes: size_of::<T>(), align: align_of::<T>() }
    }
}

// SAFETY: a span only reads plain numbers. They are borrowed shared, or else the caller of `of_raw`
// keeps writes away from every tile that is read.
unsafe impl Sync for Span<'_> {}
// SAFETY: as above.
unsafe impl Send for Span<'_> {}

/// One axis of a tile. The stride counts elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub(crate) len: usize,
    pub(crate) stride: isize,
}

impl Extent {
    pub(crate) const UNIT: Self = Self { len: 1, stride: 0 };
}

/// Joins each extent to the next one inwards that it adjoins, so that the innermost are the longest.
pub(crate) fn coalesce<const N: usize>(extents: [Extent; N]) -> [Extent; N] {
    let (mut joined, mut at) = ([Extent::UNIT; N], N - 1);
    for extent in extents.into_iter().rev().filter(|extent| extent.len > 1) {
        let inner = joined[at];
        if inner.len == 1 {
            joined[at] = extent;
        } else if inner.stride.checked_mul(inner.len as isize) == Some(extent.stride) {
            joined[at].len *= extent.len;
        } else {
            at -= 1;
            joined[at] = extent;
        }
    }
    joined
}

/// The highest index along some extents from `first` on, saturated. It panics if any of them is empty, or if
/// they reach below index 0.
#[inline(always)]
pub(crate) fn highest_index<const N: usize>(first: usize, extents: &[Extent; N]) -> usize {
    let (mut below, mut above) = (0usize, 0usize);
    for &Extent { len, stride } in extents {
        assert!(len > 0);
        let side = if stride < 0 { &mut below } else { &mut above };
        *side = side.saturating_add((len - 1).saturating_mul(stride.unsigned_abs()));
    }
    assert!(below <= first);
    first.saturating_add(above)
}

impl<'a> Span<'a> {
    #[inline]
    pub(crate) fn new<T: Pod>(data: &'a [T]) -> Self {
        let (start, len) = (data.as_ptr().cast(), data.len());
        Self { start, len, element: Element::of::<T>(), borrowed: Borrowed::All, data: PhantomData }
    }

    /// An input's memory. Unless it owns its gaps, only the elements that its layout names are read.
    #[inline]
    pub(crate) fn of<T: Primitive>(memory: Memory<'a, T>) -> Self {
        let (start, len) = memory.raw();
        let borrowed = if memory.owns_gaps() { Borrowed::All } else { Borrowed::Elements };
        Self {
            start: start.cast(),
            len,
            element: Element::of::<T::Raw>(),
            borrowed,
            data: PhantomData,
        }
    }

    /// Elements that are also written, through the same pointer.
    ///
    /// # Safety
    /// Those of every tile must be initialised and borrowed for `'a`, and none may be written while that
    /// tile is read.
    pub(crate) unsafe fn of_raw<T: Pod>(start: *const T, len: usize) -> Self {
        Self {
            start: start.cast(),
            len,
            element: Element::of::<T>(),
            borrowed: Borrowed::Elements,
            data: PhantomData,
        }
    }

    /// A buffer of numbers of `size` bytes each.
    pub(crate) fn of_numbers(buffer: &'a [u8], size: usize) -> Self {
        match size {
            1 => Self::new(buffer),
            2 => Self::new::<u16>(bytemuck::cast_slice(buffer)),
            4 => Self::new::<u32>(bytemuck::cast_slice(buffer)),
            _ => Self::new::<u64>(bytemuck::cast_slice(buffer)),
        }
    }

    #[inline]
    pub(crate) fn element_bytes(self) -> usize {
        self.element.bytes
    }

    /// Where element number `index` is or would be, to prefetch it.
    #[inline]
    pub(crate) fn address(self, index: usize) -> usize {
        self.start.addr().wrapping_add(index.wrapping_mul(self.element.bytes))
    }

    #[inline]
    pub(crate) fn owns_gaps(self) -> bool {
        self.borrowed == Borrowed::All
    }

    /// The bytes of all the data, which must own its gaps.
    #[inline]
    pub(crate) fn with_gaps(self) -> &'a [u8] {
        assert!(self.owns_gaps());
        // SAFETY: such a span was made from a slice of plain numbers, which have no padding.
        unsafe { std::slice::from_raw_parts(self.start, self.len * self.element.bytes) }
    }

    /// The bytes of `len` adjoining elements from number `first` on.
    #[inline(always)]
    pub(crate) fn run_bytes(self, first: usize, len: usize) -> &'a [u8] {
        check_range(first, len, self.len);
        // SAFETY: the elements are inside the data, and as for a tile, the callers name only a view's own. They are plain
        // numbers, which have no padding.
        unsafe {
            std::slice::from_raw_parts(
                self.start.add(first * self.element.bytes),
                len * self.element.bytes,
            )
        }
    }

    /// Sees `buffer` as elements of the same type.
    #[inline]
    pub(crate) fn alike(self, buffer: &[u8]) -> Span<'_> {
        let Element { bytes, align } = self.element;
        assert!(buffer.as_ptr().addr() & (align - 1) == 0 && bytes.is_power_of_two());
        Span {
            start: buffer.as_ptr(),
            len: buffer.len() >> bytes.ilog2(),
            element: self.element,
            borrowed: Borrowed::All,
            data: PhantomData,
        }
    }

    /// The address of element `first`. It panics unless the elements along `extents` from there are all inside the data.
    #[inline]
    pub(super) fn start_of(self, first: usize, extents: &[Extent; 4]) -> *const u8 {
        assert!(highest_index(first, extents) < self.len);
        self.start.wrapping_add(first * self.element.bytes)
    }

    /// All of the data, which is not empty, as one line.
    #[inline]
    pub(crate) fn whole(self) -> Tile<'a> {
        self.line(0, Extent { len: self.len, stride: 1 })
    }

    /// As [`tile`](Self::tile), for one line. Its checks are so few that they can always be inlined.
    #[inline(always)]
    pub(crate) fn line(self, first: usize, line: Extent) -> Tile<'a> {
        self.inline_tile(first, [Extent::UNIT, Extent::UNIT, line], 0)
    }

    /// The elements at `first + item·stride + row·stride + column·stride`. Every element from the
    /// tile's start up to the index `gapless_end` belongs to the view, so kernels may read it too.
    ///
    /// Panics if the tile is empty or leaves the data, which no checked view's tile does.
    #[inline(never)]
    pub(crate) fn tile(self, first: usize, extents: [Extent; 3], gapless_end: usize) -> Tile<'a> {
        self.inline_tile(first, extents, gapless_end)
    }

    /// The same, where the time of a call would show.
    #[inline(always)]
    pub(crate) fn inline_tile(
        self,
        first: usize,
        [items, rows, columns]: [Extent; 3],
        gapless_end: usize,
    ) -> Tile<'a> {
        let highest = highest_index(first, &[items, rows, columns]);
        assert!(highest < self.len);
        let slack = gapless_end.min(self.len).saturating_sub(highest + 1);
        // The compiler must not compute with constant elements itself, which would raise no range flags.
        let first = opaque(self.start.wrapping_add(first * self.element.bytes));
        Tile {
            first,
            items,
            rows,
            columns,
            slack,
            gapless: gapless_end > 0,
            element: self.element,
            data: self.data,
        }
    }
}

/// What one kernel call reads: items, each a grid of rows and columns, all inside the data.
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    first: *const u8,
    items: Extent,
    rows: Extent,
    columns: Extent,
    /// Whether the elements between the tile's own may be read, and how many after its last.
    gapless: bool,
    slack: usize,
    element: Element,
    data: PhantomData<&'a [u8]>,
}

impl<'a> Tile<'a> {
    /// The same tile, whose elements the compiler now knows to be laid out as `T`.
    #[inline(always)]
    pub(super) fn of<T>(mut self) -> Self {
        assert!(self.element == Element::of::<T>());
        self.element = Element::of::<T>();
        self
    }

    /// The same tile, whose items, rows and columns the compiler now knows to have these lengths.
    #[inline(always)]
    pub(super) fn shaped(mut self, [items, rows, columns]: [usize; 3]) -> Self {
        assert!(self.items.len == items && self.rows.len == rows && self.columns.len == columns);
        (self.items.len, self.rows.len, self.columns.len) = (items, rows, columns);
        self
    }

    /// One contiguous line, as the numbers `T` that each element has one or two of.
    #[inline(always)]
    pub(crate) fn line_of_parts<T: Pod>(self, item: usize, row: usize) -> &'a [T] {
        if self.element == Element::of::<T>() {
            self.lines().line(item, row)
        } else {
            self.lines::<[T; 2]>().line(item, row).as_flattened()
        }
    }

    /// The tile as elements of the type that its span was made from, or of one with its layout.
    #[inline(always)]
    pub(crate) fn lines<T: Pod>(self) -> Lines<'a, T> {
        Lines(self.of::<T>(), PhantomData)
    }

    /// The same, for a tile that the compiler then knows to have this shape, and contiguous columns.
    #[inline(always)]
    pub(crate) fn contiguous_lines<T: Pod>(self, shape: [usize; 3]) -> Lines<'a, T> {
        self.shaped(shape).contiguous().lines()
    }

    #[inline(always)]
    pub(crate) fn items(&self) -> Extent {
        self.items
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> Extent {
        self.rows
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> Extent {
        self.columns
    }

    #[inline(always)]
    pub(super) fn address(&self) -> usize {
        self.first.addr()
    }

    #[inline(always)]
    fn offset(&self, from: *const u8, elements: isize) -> *const u8 {
        from.wrapping_offset(elements.wrapping_mul(self.element.bytes as isize))
    }

    #[inline(always)]
    fn start(&self, item: usize, row: usize) -> *const u8 {
        assert!(item < self.items.len && row < self.rows.len);
        let item = self.offset(self.first, item as isize * self.items.stride);
        self.offset(item, row as isize * self.rows.stride)
    }

    /// The items from `item` on, with a pointer of their own. Lines at the same distances from
    /// several such pointers share the registers that hold those distances.
    #[inline(always)]
    pub(super) fn items_from(mut self, item: usize) -> Self {
        (self.first, self.items.len) = (opaque(self.start(item, 0)), self.items.len - item);
        self
    }

    /// Item `item` alone.
    #[inline(always)]
    pub(super) fn item(mut self, item: usize) -> Self {
        (self.first, self.items.len) = (self.start(item, 0), 1);
        self
    }

    /// No more than the first `count` items.
    #[inline(always)]
    pub(super) fn first_items(mut self, count: usize) -> Self {
        self.items.len = self.items.len.min(count);
        self
    }

    /// `count` rows, `apart` rows apart, from `first` on.
    #[inline(always)]
    pub(super) fn some_rows(mut self, first: usize, count: usize, apart: usize) -> Self {
        let last = count.wrapping_sub(1).saturating_mul(apart).saturating_add(first);
        assert!(last < self.rows.len && count > 0);
        self.first = self.start(0, first);
        self.rows = Extent { len: count, stride: self.rows.stride.wrapping_mul(apart as isize) };
        self
    }

    /// The `len` columns from `start` on.
    #[inline(always)]
    pub(crate) fn window(self, start: usize, len: usize) -> Self {
        let window = self.plain_window(start, len);
        Self { first: opaque(window.first), ..window }
    }

    #[inline(always)]
    fn plain_window(mut self, start: usize, len: usize) -> Self {
        check_range(start, len, self.columns.len);
        self.first = self.offset(self.first, start as isize * self.columns.stride);
        self.columns.len = len;
        self
    }

    /// The same tile, whose columns the compiler now knows to be contiguous.
    #[inline(always)]
    pub(super) fn contiguous(mut self) -> Self {
        assert!(self.columns.stride == 1);
        self.columns.stride = 1;
        self
    }

    /// The leading items, perhaps none, whose contiguous lines can be read on to `columns` elements
    /// without leaving the view.
    #[inline(always)]
    pub(super) fn padded(mut self, columns: usize) -> Self {
        assert!(self.columns.stride == 1);
        let extra = columns.saturating_sub(self.columns.len);
        if extra > self.slack {
            // Each item dropped from the end moves the highest element back by the items' stride.
            let dropped = match self.items.stride {
                stride @ 1.. if self.gapless => (extra - self.slack).div_ceil(stride as usize),
                _ => self.items.len,
            };
            self.items.len = self.items.len.saturating_sub(dropped);
        }
        (self.columns.len, self.gapless, self.slack) = (columns, false, 0);
        self
    }

    /// Each whole group of `count` items.
    #[inline(always)]
    pub(super) fn groups(mut self, count: usize) -> Walk<'a> {
        let (len, step) = (self.items.len / count, self.items.stride.wrapping_mul(count as isize));
        self.items.len = count;
        Walk { next: self, step, len }
    }

    /// Each whole strip of `len` columns, from column `start` on.
    #[inline(always)]
    pub(super) fn strips(mut self, start: usize, len: usize) -> Walk<'a> {
        let Extent { len: columns, stride } = self.columns;
        assert!(start <= columns);
        self.first = self.offset(self.first, (start as isize).wrapping_mul(stride));
        self.columns.len = len;
        Walk { next: self, step: stride.wrapping_mul(len as isize), len: (columns - start) / len }
    }

    /// Each of the `count` rows from `first` on, of a tile that has an item.
    #[inline(always)]
    pub(super) fn each_row(mut self, first: usize, count: usize) -> Walk<'a> {
        assert!(self.items.len > 0 && first <= self.rows.len && count <= self.rows.len - first);
        self.first = self.offset(self.first, (first as isize).wrapping_mul(self.rows.stride));
        self.rows.len = 1;
        Walk { next: self, step: self.rows.stride, len: count }
    }

    /// `count` windows of `len` contiguous columns. They follow each other from column `start` on,
    /// or if `backwards`, from that far before the end towards the beginning.
    #[inline(always)]
    pub(super) fn windows(
        mut self,
        start: usize,
        len: usize,
        count: usize,
        backwards: bool,
    ) -> Walk<'a> {
        let columns = self.contiguous().columns.len;
        assert!(start <= columns && count <= (columns - start) / len);
        let (first, step) = if backwards {
            ((columns - start).wrapping_sub(len), len.wrapping_neg())
        } else {
            (start, len)
        };
        (self.first, self.columns.len) = (self.offset(self.first, first as isize), len);
        Walk { next: self, step: step as isize, len: count }
    }

    /// Asks the cache for `count` elements, a constant, from `offset` elements past the first on.
    /// It is only a hint, and never faults.
    #[inline(always)]
    pub(super) fn prefetch(&self, offset: isize, count: usize) {
        // An address with no origin keeps the compiler from giving each hint a pointer of its own to move.
        let start = std::ptr::without_provenance(self.offset(self.first, offset).addr());
        prefetch(start, count * self.element.bytes);
    }
}

/// `len` evenly spaced tiles, all inside the data.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    next: Tile<'a>,
    step: isize,
    pub(super) len: usize,
}

impl<'a> Walk<'a> {
    /// The next tile.
    ///
    /// # Safety
    /// It may be called at most `len` times.
    #[inline(always)]
    pub(super) unsafe fn advance(&mut self) -> Tile<'a> {
        let first = opaque(self.next.first);
        self.next.first = self.next.offset(first, self.step);
        Tile { first, ..self.next }
    }
}

/// A tile with its element type. Each of an item's rows is a line of columns.
#[derive(Clone, Copy)]
pub(crate) struct Lines<'a, T>(Tile<'a>, PhantomData<&'a [T]>);

impl<'a, T: Pod> Lines<'a, T> {
    /// One line of a tile whose columns are contiguous.
    #[inline(always)]
    pub(crate) fn line(&self, item: usize, row: usize) -> &'a [T] {
        assert!(self.0.columns.stride == 1);
        // SAFETY: `start` checked the indices, and `tile` or `padded` the bounds. The planners name only
        // a view's own elements, and `padded` adds only those of a view with no gaps, so all are
        // initialised and borrowed. Their type has `T`'s size and alignment.
        unsafe { std::slice::from_raw_parts(self.0.start(item, row).cast(), self.0.columns.len) }
    }

    #[inline(always)]
    pub(crate) fn element(&self, item: usize, row: usize, column: usize) -> &'a T {
        let Extent { len, stride } = self.0.columns;
        assert!(column < len);
        // SAFETY: as in `line`, and the column was just checked.
        unsafe { &*self.0.start(item, row).cast::<T>().wrapping_offset(column as isize * stride) }
    }

    /// The first line of a tile whose columns have a stride of −1, from its last element to its first.
    #[inline(always)]
    pub(crate) fn reversed_line(&self) -> &'a [T] {
        let Extent { len, stride } = self.0.columns;
        assert!(stride == -1);
        let first = self.0.offset(self.0.start(0, 0), 1 - len as isize);
        Self(Tile { first, columns: Extent { len, stride: 1 }, ..self.0 }, PhantomData).line(0, 0)
    }

    /// One line alone, with any stride.
    #[inline(always)]
    pub(crate) fn only(&self, item: usize, row: usize) -> Self {
        Self(self.0.item(item).some_rows(row, 1, 1), PhantomData)
    }

    /// Where the first line starts, and its columns.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn raw(&self) -> (*const T, Extent) {
        (self.0.start(0, 0).cast(), self.0.columns)
    }

    /// See [`Tile::strips`].
    #[inline(always)]
    pub(crate) fn strips(&self, start: usize, len: usize) -> impl Iterator<Item = Self> {
        let mut walk = self.0.strips(start, len);
        // SAFETY: the range counts the calls.
        (0..walk.len).map(move |_| Self(unsafe { walk.advance() }, PhantomData))
    }

    /// See [`Tile::groups`].
    #[inline(always)]
    pub(crate) fn groups(&self, count: usize) -> impl Iterator<Item = Self> + use<'a, T> {
        let mut walk = self.0.contiguous().groups(count);
        // SAFETY: the range counts the calls.
        (0..walk.len).map(move |_| Self(unsafe { walk.advance() }, PhantomData))
    }

    /// Asks the cache for where a column of the first line is, or would be.
    #[inline(always)]
    pub(crate) fn prefetch_column(&self, column: isize) {
        self.0.prefetch(self.0.columns.stride.wrapping_mul(column), 1);
    }

    /// The first lines of all the items as one, where each is `len` long and they adjoin.
    #[inline(always)]
    pub(crate) fn joined(&self, len: usize) -> &'a [T] {
        let Tile { items, columns, .. } = self.0;
        assert!(columns.stride == 1 && columns.len == len && items.stride == len as isize);
        // SAFETY: as in `line`, for each item. The assertion shows that nothing lies between them.
        unsafe { std::slice::from_raw_parts(self.0.start(0, 0).cast(), items.len * len) }
    }

    /// As [`Tile::window`], but the compiler sees the origin, and so can share the work of equal windows.
    #[inline(always)]
    pub(crate) fn window(&self, start: usize, len: usize) -> Self {
        Self(self.0.plain_window(start, len), PhantomData)
    }

    /// The same elements, with rows for columns.
    #[inline(always)]
    pub(crate) fn transposed(&self) -> Self {
        Self(
            Tile { rows: self.0.columns, columns: self.0.rows, gapless: false, slack: 0, ..self.0 },
            PhantomData,
        )
    }

    /// See [`Tile::items_from`].
    #[inline(always)]
    pub(crate) fn items_from(&self, item: usize) -> Self {
        Self(self.0.items_from(item), PhantomData)
    }
}
