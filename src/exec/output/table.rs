//! Where the table of all pairs becomes pointers, so that threads can write patches of it side by side.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::Overwrite;
use crate::exec::{AllPairsCall, Overflow};
use crate::kernel::{Destination, GridRecipe, GridRow};
use crate::plan::Indexing;
use crate::simd::Supported;
use crate::{Cast, ViewMut};

/// The right and the duty to write a rectangle of a table: a tile of its columns at a time, and in a
/// tile, row by row. Patches cannot be copied, and a call starts with one, so no result has two writers.
pub(in crate::exec) struct Patch {
    rows: Range<usize>,
    /// Those of this tile and the later ones.
    columns: Range<usize>,
    width: usize,
    next_row: usize,
}

impl Patch {
    fn whole(rows: usize, columns: usize) -> Self {
        Self { rows: 0..rows, columns: 0..columns, width: columns, next_row: 0 }
    }

    /// A whole table, for a sink that writes through no pointer.
    pub(in crate::exec) fn for_no_output(rows: usize, columns: usize) -> Self {
        Self::whole(rows, columns)
    }

    /// Cuts a whole table into patches of up to `size`, whose tiles are up to `width` wide.
    pub(in crate::exec) fn split(
        self,
        size: [usize; 2],
        width: usize,
    ) -> impl Iterator<Item = Self> {
        let cut =
            |end: usize, len: usize| (0..end).step_by(len).map(move |at| at..end.min(at + len));
        cut(self.rows.end, size[0]).flat_map(move |rows| {
            cut(self.columns.end, size[1]).map(move |columns| Self {
                rows: rows.clone(),
                columns,
                width,
                next_row: rows.start,
            })
        })
    }

    pub(in crate::exec) fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// The columns that are written next, until the patch is complete.
    pub(in crate::exec) fn tile(&self) -> Option<Range<usize>> {
        let Range { start, end } = self.columns;
        (start < end).then(|| start..end.min(start + self.width))
    }

    /// Gives up the next row of the tile, which has `count` results. Returns the row and column of the first.
    pub(in crate::exec) fn redeem(&mut self, count: usize) -> (usize, usize) {
        assert!(self.tile().is_some_and(|tile| tile.len() == count));
        let first = (self.next_row, self.columns.start);
        self.next_row += 1;
        if self.next_row == self.rows.end {
            (self.next_row, self.columns.start) = (self.rows.start, self.columns.start + count);
        }
        first
    }
}

/// The next row of a patch's tile, which is still to be finished.
pub(in crate::exec) struct Unfinished<'a, Out: 'static> {
    pub(in crate::exec) grid: &'static GridRecipe<Out>,
    pub(in crate::exec) isa: Supported,
    pub(in crate::exec) totals: &'a GridRow<'a>,
    pub(in crate::exec) len: usize,
    /// Replaces the results that need a rescue.
    pub(in crate::exec) mend: &'a mut dyn FnMut(&mut [Out]),
}

impl<Out> Unfinished<'_, Out> {
    /// Writes the results to the start of `room`, and lends them.
    pub(in crate::exec) fn finish(self, room: &mut [MaybeUninit<Out>]) -> &[Out] {
        let room = &mut room[..self.len];
        let needs_rescue = self.grid.finish.call(self.isa, self.totals, room);
        // SAFETY: the kernel that finishes initialises all of its output.
        let results = unsafe { &mut *(std::ptr::from_mut(room) as *mut [Out]) };
        if needs_rescue {
            (self.mend)(results);
        }
        results
    }
}

pub(in crate::exec) trait PatchSink<Out>: Sync {
    /// Takes the next row of the patch's tile, for which there is `room`.
    fn write(&self, patch: &mut Patch, row: Unfinished<'_, Out>, room: &mut [MaybeUninit<Out>]);

    /// Where the next rows of the patch's tile go, if their results adjoin, and have `bytes` each.
    fn destination(&self, _patch: &Patch, _bytes: usize) -> Option<Destination> {
        None
    }
}

/// `len` elements from `start` that are borrowed mutably, in which no two results overlap.
struct Table<U> {
    start: *mut U,
    len: usize,
    first: usize,
    rows: Indexing,
    columns: Indexing,
}

// SAFETY: each thread touches only the results that its patch stands for.
unsafe impl<U: Send> Sync for Table<U> {}

impl<Out: Cast<U> + Copy + 'static, U: Send + 'static> PatchSink<Out> for Table<U> {
    fn destination(&self, patch: &Patch, bytes: usize) -> Option<Destination> {
        let ((offset, run), row) = (self.columns.run(patch.tile()?), patch.next_row);
        let address = |row| {
            let index =
                self.first.wrapping_add_signed(self.rows.offset(row)).wrapping_add_signed(offset);
            self.start.wrapping_add(index).addr()
        };
        let (address, next) = (address(row), address((row + 1).min(patch.rows.end - 1)));
        (run.stride == 1 && bytes == size_of::<U>())
            .then(|| Destination { address, row_bytes: next.wrapping_sub(address) })
    }

    fn write(
        &self,
        patch: &mut Patch,
        unfinished: Unfinished<'_, Out>,
        room: &mut [MaybeUninit<Out>],
    ) {
        let (row, column) = patch.redeem(unfinished.len);
        let (row, columns) = (
            self.first.wrapping_add_signed(self.rows.offset(row)),
            column..column + unfinished.len,
        );
        let address = |offset, run| {
            super::address(self.start, self.len, row.wrapping_add_signed(offset), run)
        };
        let (offset, run) = self.columns.run(columns.clone());
        if TypeId::of::<U>() == TypeId::of::<Out>() && (run.len, run.stride) == (columns.len(), 1) {
            // SAFETY: `address` checked the bounds, the patch made these results ours alone, the type is
            // the same, and only initialised values are written.
            unfinished.finish(unsafe {
                std::slice::from_raw_parts_mut(address(offset, run).cast(), run.len)
            });
            return;
        }
        let results = unfinished.finish(room);
        for (done, offset, run) in self.columns.runs(columns) {
            let target = address(offset, run);
            for (at, result) in results[done..][..run.len].iter().enumerate() {
                // SAFETY: `address` checked the bounds, and the patch made these results ours alone.
                unsafe { target.offset(at as isize * run.stride).write(result.cast_to()) };
            }
        }
    }
}

impl<Out: Cast<Out> + Copy + Send + Sync> AllPairsCall<'_, Out> {
    /// Fills the empty `results`, which has room for them, in row-major order.
    pub(crate) fn collect<U: Copy + Send + Sync + 'static>(
        &self,
        results: &mut Vec<U>,
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let Some(grid) = self.grid() else {
            return self.with_joint_call(|call| call.collect(results, None));
        };
        let ([height, width, _], spare) = (self.plan.sizes(), results.spare_capacity_mut());
        let [rows, columns] =
            [(height, width as isize), (width, 1)].map(|axis| Indexing::new([axis].into_iter()));
        let table = Table::<U> {
            start: spare.as_mut_ptr().cast(),
            len: spare.len(),
            first: 0,
            rows,
            columns,
        };
        self.run_grid(grid, Patch::whole(height, width), &table);
        self.overflow.check()?;
        // SAFETY: a grid writes until each patch has no tile left. The patches cover the table, whose
        // row-major strides map it onto exactly these indices.
        unsafe { results.set_len(height * width) };
        Ok(())
    }

    /// Writes to an output of the result's shape, whose first `x_rank` axes are those of `x`.
    pub(crate) fn write_into<U: Copy + Send + Sync + 'static>(
        &self,
        output: &mut ViewMut<'_, U>,
        x_rank: usize,
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let Some(grid) = self.grid() else {
            return self.with_joint_call(|call| {
                call.write_into(&mut output.squeezed(), Overwrite::<U>::None, None)
            });
        };
        let (((start, len), layout), [height, width, _]) = (output.parts(), self.plan.sizes());
        let (rows, columns) =
            (Indexing::new(layout.axes().take(x_rank)), Indexing::new(layout.axes().skip(x_rank)));
        assert!((rows.len, columns.len) == (height, width));
        let table = Table { start, len, first: layout.offset(), rows, columns };
        self.run_grid(grid, Patch::whole(height, width), &table);
        self.overflow.check()
    }
}
