//! An open output, which any number of threads write through.

use std::any::TypeId;
use std::slice::from_raw_parts_mut;

use super::part::OutputPart;
use super::slots::{HeldSlots, ResultType, Slots};
use super::store::{Consuming, Finished, Places, Store};
use crate::array::Dims;
use crate::engine::indexing::Indexing;
use crate::engine::overflow::{Overflow, OverflowFlag};
use crate::simd::{
    Extent, SHORT_LINE_BYTES, Strided, copy_short_lines, highest_index, with_uninit_scratch,
};

/// This many results pay for choosing the loops of a copy.
const COPIED_RESULTS: usize = 48;

/// The places of a call's results, with their type erased.
///
/// Its methods check that a write is inside the data, and that it is counted. They rely on the families'
/// plans to name only the places of the part that they pass, as a `Tile` relies on them for reading, and on
/// kernels to fill the slots that they say they have filled.
pub(crate) struct OutputMemory<'a> {
    /// `len` elements that are borrowed mutably, of which `dims` names the results. No two of those overlap.
    pub(super) start: *mut u8,
    pub(super) len: usize,
    pub(super) dims: Dims<'a>,
    pub(super) format: Format<'a>,
    pub(crate) overflow: OverflowFlag,
}

/// How results become elements of an output.
#[derive(Clone, Copy)]
pub(super) struct Format<'a> {
    pub(super) result_bytes: usize,
    pub(super) element_bytes: usize,
    /// Whether a result is stored as the op gives it: with no cast, and not combined with what is there.
    pub(super) is_verbatim: bool,
    pub(super) has_if_empty: bool,
    /// The type of the elements, if they are initialised.
    pub(super) held: Option<TypeId>,
    pub(super) store: &'a dyn Store,
}

// SAFETY: each thread touches only the results of its own part, and the destinations that make an output
// take only elements that are `Send`.
unsafe impl Sync for OutputMemory<'_> {}

impl<'a> OutputMemory<'a> {
    /// Has `job` give `count` results to `consume`, a line at a time, with the row-major index of the
    /// line's first result and the line's stride.
    pub(crate) fn over_consumer<Out: 'static>(
        (result, count): (&ResultType, usize),
        consume: &(dyn Fn(usize, isize, &[Out]) + Sync),
        job: &mut dyn FnMut(&OutputMemory<'_>, OutputPart),
    ) -> Result<(), Overflow> {
        assert!((result.id)() == TypeId::of::<Out>());
        let (store, overflow) = (&Consuming(consume), OverflowFlag::default());
        let format = Format {
            result_bytes: result.bytes,
            element_bytes: 0,
            is_verbatim: false,
            has_if_empty: false,
            held: None,
            store,
        };
        let output = OutputMemory {
            start: std::ptr::null_mut(),
            len: count,
            dims: Dims::Line(count),
            format,
            overflow,
        };
        job(&output, OutputPart::whole(count));
        output.overflow.check()
    }

    /// Where the results are. If it has no strides, only the number of its elements counts.
    #[inline]
    pub(crate) fn dims(&self) -> &Dims<'a> {
        &self.dims
    }

    #[inline]
    pub(crate) fn is_verbatim(&self) -> bool {
        self.format.is_verbatim
    }

    /// Whether the caller gave a result for no elements.
    #[inline]
    pub(crate) fn has_if_empty(&self) -> bool {
        self.format.has_if_empty
    }

    /// The address of a place, to prefetch it, if the elements have `bytes` each.
    #[inline]
    pub(crate) fn address(&self, place: usize, bytes: usize) -> Option<usize> {
        (bytes == self.format.element_bytes)
            .then(|| self.start.addr().wrapping_add(place.wrapping_mul(bytes)))
    }

    /// Whether a kernel can write `count` results straight to the output, if these are their first places.
    #[inline]
    pub(crate) fn takes_directly(&self, places: &Places<'_>, count: usize) -> bool {
        let Places { line, order, .. } = *places;
        self.format.is_verbatim
            && line.len == count
            && (line.stride == 1 || count == 1)
            && order.is_none()
    }

    /// Has `kernel` fill slots for `count` results, which go to each of `places` in turn. The kernel returns
    /// how many it filled, and may stop only where [`Places::leading`] can. The rest stay unwritten, and this
    /// returns the same.
    ///
    /// `empties` has no flags, or a flag for each result that the caller's `if_empty` replaces.
    #[inline]
    pub(crate) fn write<'p>(
        &self,
        part: &mut OutputPart,
        (count, empties): (usize, &[bool]),
        mut places: impl Iterator<Item = Places<'p>>,
        mut kernel: impl FnMut(&mut Slots) -> usize,
    ) -> usize {
        let first = places.next().expect("the results have places");
        let filled = if empties.is_empty() && self.takes_directly(&first, count) {
            kernel(self.slots(part, &first))
        } else {
            self.write_through_buffer((count, empties), first, &mut || places.next(), &mut kernel)
        };
        part.count_written(filled);
        filled
    }

    /// Has `kernel` fill all of an output that is verbatim and row-major, and returns whether it did.
    #[inline(always)]
    pub(crate) fn write_all(
        &self,
        part: &mut OutputPart,
        kernel: impl FnOnce(&mut Slots) -> bool,
    ) -> bool {
        let places =
            Places::line(self.dims.offset(), Extent { len: part.columns().len(), stride: 1 });
        let is_written = self.format.is_verbatim
            && self.dims.is_row_major()
            && kernel(self.slots(part, &places));
        part.count_written(if is_written { places.line.len } else { 0 });
        is_written
    }

    /// As `write`, for a kernel that reads the elements before it writes over them. It does nothing, and
    /// returns false, unless they adjoin.
    pub(crate) fn write_over(
        &self,
        part: &mut OutputPart,
        places: &Places<'_>,
        count: usize,
        kernel: impl FnOnce(HeldSlots<'_>),
    ) -> bool {
        let Some(element) = self.format.held.filter(|_| self.takes_directly(places, count)) else {
            return false;
        };
        kernel(HeldSlots { slots: self.slots(part, places), element });
        part.count_written(count);
        true
    }

    /// Writes the result for no elements at all of `places`: the caller's, or else the one that `own` gives.
    pub(crate) fn write_empty<'p>(
        &self,
        part: &mut OutputPart,
        places: impl Iterator<Item = Places<'p>>,
        own: &dyn Fn(&mut Slots),
    ) {
        with_uninit_scratch(self.format.result_bytes, |slot| {
            let mut result = Finished::IfEmpty;
            if !self.format.has_if_empty {
                own(Slots::new(slot));
                result = Finished::Repeated(slot.as_ptr().cast());
            }
            for places in places {
                self.store(&places, result);
                part.count_written(places.count());
            }
        });
    }

    /// The same, for all of the output.
    #[cold]
    pub(crate) fn fill_empty(&self, mut part: OutputPart, own: &dyn Fn(&mut Slots)) {
        if !part.remaining().is_empty() {
            let all = Indexing::new(self.dims.layout().axes());
            self.write_empty(&mut part, all.places(self.dims.offset(), 0..all.len), own);
        }
    }

    /// The output's own elements at `places`, which adjoin and take verbatim results.
    #[inline]
    fn slots<'p>(&self, _owner: &'p mut OutputPart, places: &Places<'_>) -> &'p mut Slots {
        let (Places { first, line, .. }, size) = (*places, self.format.element_bytes);
        assert!(first <= self.len && line.len <= self.len - first);
        // SAFETY: the elements are inside the data, and the borrowed part makes them this thread's alone.
        // Kernels write only whole results to them, of the type that the output has.
        Slots::new(unsafe {
            from_raw_parts_mut(self.start.add(first * size).cast(), line.len * size)
        })
    }

    #[inline(never)]
    fn write_through_buffer<'p>(
        &self,
        (count, empties): (usize, &[bool]),
        first: Places<'p>,
        later: &mut dyn FnMut() -> Option<Places<'p>>,
        kernel: &mut dyn FnMut(&mut Slots) -> usize,
    ) -> usize {
        let size = self.format.result_bytes;
        with_uninit_scratch(count * size, |buffer| {
            let (filled, mut done) = (kernel(Slots::new(buffer)), 0);
            while done < filled {
                let all = if done == 0 { first } else { later().expect("each result has a place") };
                let places = all.leading(filled - done);
                let end = done + places.count();
                assert!(end == filled.min(done + all.count()));
                let flags = empties.get(done..end).unwrap_or_default();
                self.store(
                    &places,
                    Finished::Each(buffer[done * size..end * size].as_ptr().cast(), flags),
                );
                done = end;
            }
            filled
        })
    }

    fn store(&self, places: &Places<'_>, mut results: Finished<'_>) {
        let Places { first, items, lines, line, order } = *places;
        let (extents, size) = (&[Extent::UNIT, items, lines, line], self.format.result_bytes);
        assert!(highest_index(first, extents) < self.len);
        let is_long = if line.stride == 1 { line.len * size } else { size } > SHORT_LINE_BYTES;
        if let (Finished::Each(results, []), None) = (results, order)
            && self.format.is_verbatim
            && !is_long
            && places.count() >= COPIED_RESULTS
        {
            let first = (results, self.start.wrapping_add(first * size));
            // SAFETY: as below. Verbatim results have the type of the output's elements.
            return unsafe { copy_short_lines(first, extents, size, Strided::Target) };
        }
        let mut item = Places { items: Extent::UNIT, ..*places };
        for _ in 0..items.len {
            // SAFETY: the places are inside the data, and the callers' part makes them this thread's alone.
            // The callers pass only results that a kernel has filled.
            unsafe { self.format.store.store(self.start, &item, results) };
            item.first = item.first.wrapping_add_signed(items.stride);
            if let Finished::Each(results, flags) = &mut results {
                *results = results.wrapping_add(item.count() * size);
                *flags = flags.get(item.count()..).unwrap_or_default();
            }
        }
    }
}
