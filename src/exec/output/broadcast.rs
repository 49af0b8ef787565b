//! Where the output of a broadcast becomes pointers, so that threads can write its blocks side by side.

use std::any::{Any, TypeId};
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

use super::{Ticket, address};
use crate::array::{Dims, Layout};
use crate::exec::broadcast::{BlockSink, BroadcastCall, DirectBroadcast, STAGE_BYTES};
use crate::kernel::{Map, Mapping, Operands};
use crate::plan::Footprint;
use crate::simd::{Entry, Extent, Span, Supported};
use crate::{Cast, Element, ViewMut};

/// `len` elements from `start` that are borrowed mutably. Every block that it gets is from a plan for
/// their layout, in which no two results overlap.
struct Output<Out: 'static, U> {
    map: Mapping<Out>,
    /// If the elements are also the first operand, and so are initialised, the kernel that reads them there.
    overwrite: Option<&'static Entry<Map<Out>>>,
    isa: Supported,
    start: *mut U,
    len: usize,
}

// SAFETY: each thread touches only the blocks that its ticket stands for.
unsafe impl<Out, U: Send> Sync for Output<Out, U> {}

/// Room for the results of any block that does not go straight to the output.
#[repr(C, align(64))]
struct Buffer([MaybeUninit<u8>; STAGE_BYTES]);

impl<Out: Element + Cast<U>, U: Send + 'static> BlockSink for Output<Out, U> {
    fn write(&self, ticket: &mut Ticket, block: &Footprint, operands: &Operands<'_>) {
        let (_, len) = (ticket.first(1), block.size());
        if TypeId::of::<U>() == TypeId::of::<Out>() && block.is_dense() {
            let target = address(self.start, self.len, block.first, Extent { len, stride: 1 });
            // SAFETY: `address` checked the bounds, the ticket makes these results ours alone, the type
            // is the same, and the kernel writes only initialised values. With `overwrite` they already
            // are initialised, and that kernel does not read its tile of them.
            unsafe {
                match self.overwrite {
                    Some(map) => {
                        map.call(self.isa, operands, from_raw_parts_mut(target.cast(), len))
                    }
                    None => {
                        self.map.call(self.isa, operands, from_raw_parts_mut(target.cast(), len))
                    }
                }
            }
        } else {
            self.scatter(block, operands);
        }
        ticket.redeem(1);
    }
}

impl<Out: Element + Cast<U>, U> Output<Out, U> {
    #[inline(never)]
    fn scatter(&self, block: &Footprint, operands: &Operands<'_>) {
        let mut buffer = Buffer([MaybeUninit::uninit(); STAGE_BYTES]);
        // SAFETY: any bytes are a valid `MaybeUninit`.
        let results = &mut unsafe { buffer.0.align_to_mut::<MaybeUninit<Out>>() }.1[..block.size()];
        self.map.call(self.isa, operands, results);

        // Each extent with its stride in the buffer. The output's nearest neighbours are written in turn.
        let [items, rows, columns] = block.extents;
        let (mut outer, mut inner) = ((rows, columns.len), (columns, 1));
        if rows.len > 1 && rows.stride.unsigned_abs() < columns.stride.unsigned_abs() {
            (outer, inner) = (inner, outer);
        }
        for (item, grid) in (0..).zip(results.chunks_exact(rows.len * columns.len)) {
            for line in 0..outer.0.len {
                let first = block
                    .first
                    .wrapping_add_signed(item * items.stride + line as isize * outer.0.stride);
                let (target, grid) =
                    (address(self.start, self.len, first, inner.0), &grid[line * outer.1..]);
                // SAFETY: `address` checked the bounds, the caller's ticket makes these results ours alone,
                // and the kernel initialised all of its output.
                let put = |at: usize, stride: isize, result: &MaybeUninit<Out>| unsafe {
                    target.offset(at as isize * stride).write(result.assume_init().cast_to())
                };
                // The compiler vectorises the loop only if it sees strides of 1.
                match (inner.0, inner.1) {
                    (Extent { len, stride: 1 }, 1) => {
                        grid[..len].iter().enumerate().for_each(|(at, it)| put(at, 1, it))
                    }
                    (Extent { len, stride }, step) => {
                        (0..len).for_each(|at| put(at, stride, &grid[at * step]))
                    }
                }
            }
        }
    }
}

/// Each method returns whether it wrote the results, which it does only if they need no cast and adjoin.
impl DirectBroadcast<'_> {
    /// Fills `results`, an empty `Vec` that has room for them.
    #[inline]
    pub(crate) fn collect<Out>(&self, map: Mapping<Out>, results: &mut dyn Any) -> bool {
        let Some(results) = results.downcast_mut::<Vec<Out>>() else { return false };
        self.fill(map, results.spare_capacity_mut());
        // SAFETY: `fill` initialised that many elements.
        unsafe { results.set_len(self.len) };
        true
    }

    /// Writes to an output of the result's shape.
    #[inline]
    pub(crate) fn write_into<Out, U: 'static>(
        &self,
        map: Mapping<Out>,
        output: &mut ViewMut<'_, U>,
    ) -> bool {
        let ((start, len), layout) = output.parts();
        if TypeId::of::<U>() != TypeId::of::<Out>() || !Dims::Strided(layout).is_row_major() {
            return false;
        }
        let target = address(start, len, layout.offset(), Extent { len: self.len, stride: 1 });
        // SAFETY: `address` checked the bounds, a row-major output owns all of these elements, the type is
        // the same, and the kernel writes only initialised values.
        self.fill(map, unsafe { from_raw_parts_mut(target.cast(), self.len) });
        true
    }
}

/// Each method takes the kernel, whose lanes and results have the sizes in the call.
impl BroadcastCall<'_> {
    /// Fills the empty `results`, which has room for them, in row-major order.
    pub(crate) fn collect<Out: Element + Cast<U>, U: Send + 'static>(
        &self,
        map: Mapping<Out>,
        results: &mut Vec<U>,
    ) {
        let spare = results.spare_capacity_mut();
        let (start, len) = (spare.as_mut_ptr().cast::<U>(), spare.len());
        let output = Output { map, overwrite: None, isa: self.isa, start, len };
        let count = self.write(&output, &Layout::packed(self.layouts[0].shape(), 0));
        // SAFETY: every block was written, and a row-major layout maps them onto exactly these indices.
        unsafe { results.set_len(count) };
    }

    /// Writes to an output of the result's shape.
    pub(crate) fn write_into<Out: Element + Cast<U>, U: Send + 'static>(
        &self,
        map: Mapping<Out>,
        output: &mut ViewMut<'_, U>,
    ) {
        let ((start, len), layout) = output.parts();
        self.write(&Output { map, overwrite: None, isa: self.isa, start, len }, layout);
    }

    /// Writes over `x`, which stands in for the first operand.
    pub(crate) fn write_over<T: Element + Cast<T>>(
        &self,
        map: Mapping<T>,
        overwrite: &'static Entry<Map<T>>,
        x: &mut ViewMut<'_, T>,
    ) {
        let (((start, len), layout), mut sources) = (x.parts(), self.sources);
        // SAFETY: the elements are borrowed for the whole call. With one layout for both, a block is read
        // only by the holder of its ticket. Any read through a tile ends before the results are scattered
        // or their slice is made, and while that slice lives, the kernel reads only through it.
        sources[0].data = unsafe { Span::of_raw(start.cast::<T::Raw>(), len) };
        let output = Output { map, overwrite: Some(overwrite), isa: self.isa, start, len };
        BroadcastCall { sources, layouts: [layout, self.layouts[1]], ..*self }
            .write(&output, layout);
    }

    /// Plans the call, writes every result, and returns how many there are.
    fn write<Out: Element + Cast<U>, U: Send + 'static>(
        &self,
        output: &Output<Out, U>,
        layout: &Layout,
    ) -> usize {
        let plan = self.plan(layout, TypeId::of::<U>() != TypeId::of::<Out>());
        self.run(&plan, output, Ticket(0..plan.blocks));
        plan.results
    }
}
