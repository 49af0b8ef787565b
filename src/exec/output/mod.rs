//! Where a checked output becomes pointers, so that threads can write its results side by side.

#![allow(unsafe_code)]

mod broadcast;
pub(super) mod slices;
pub(super) mod table;

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Call, Overflow, OverflowFlag};
use crate::array::Dims;
use crate::kernel::{Block, Recipe, Totals};
use crate::plan::Plan;
use crate::simd::{Extent, Supported};
use crate::{Cast, ViewMut};

/// How many results are finished at once where they cannot go straight to the output.
const BUFFERED_RESULTS: usize = 256;

/// The right and the duty to write a range of results, in order. Tickets cannot be copied, and each
/// job starts with one, so no result has two writers. The job of a slice gets its ticket from a `Claim`.
pub(super) struct Ticket(Range<usize>);

impl Ticket {
    /// A ticket for a sink that writes through no pointer.
    pub(super) fn for_totals(results: usize) -> Self {
        Self(0..results)
    }

    pub(super) fn remaining(&self) -> Option<Range<usize>> {
        Some(self.0.clone()).filter(|range| !range.is_empty())
    }

    pub(super) fn split(self, len: usize) -> impl Iterator<Item = Self> {
        let Range { start, end } = self.0;
        (start..end).step_by(len).map(move |start| Self(start..end.min(start + len)))
    }

    /// The number of the first of the next `count` results, which must all be this ticket's.
    #[inline]
    pub(super) fn first(&self, count: usize) -> usize {
        assert!(count <= self.0.len());
        self.0.start
    }

    /// Gives up the next `count` results, which are written.
    #[inline]
    pub(super) fn redeem(&mut self, count: usize) {
        self.0.start += count;
    }
}

/// The totals of some consecutive results.
pub(super) struct Batch<'a> {
    pub(super) count: usize,
    pub(super) totals: Totals<'a>,
    /// The totals of the op's rescue for the same results, if any of them needs it.
    pub(super) rescued: Option<&'a [u8]>,
}

/// An output, with its types erased.
pub(super) trait Sink: Sync {
    /// Finishes a batch, and writes it as the ticket's next results.
    fn write(&self, plan: &Plan, ticket: &mut Ticket, batch: &Batch<'_>);

    /// Whether `write_block` can succeed at all.
    fn takes_blocks(&self) -> bool {
        false
    }

    /// Reduces `block` straight to the ticket's next `count` results. If they cannot be written
    /// that way, or any needs a rescue, it returns false and they are still the ticket's.
    fn write_block(
        &self,
        _plan: &Plan,
        _ticket: &mut Ticket,
        _count: usize,
        _block: Block<'_>,
    ) -> bool {
        false
    }
}

/// The type of `combine` where results replace what the output holds.
pub(crate) type Overwrite<U> = Option<fn(U, U) -> U>;

/// Each method takes `if_vacant`, which replaces the results whose elements were all skipped.
impl<Out: Copy> Call<'_, Out> {
    /// Fills the empty `results`, which has room for them, in row-major order.
    #[inline]
    pub(crate) fn collect<U: Copy + Send + Sync + 'static>(
        &self,
        results: &mut Vec<U>,
        if_vacant: Option<U>,
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let count = self.fill(results.spare_capacity_mut(), if_vacant)?;
        // SAFETY: `fill` initialised that many elements.
        unsafe { results.set_len(count) };
        Ok(())
    }

    /// The result of a call that has one.
    #[inline]
    pub(crate) fn only<U: Copy + Send + Sync + 'static>(
        &self,
        if_vacant: Option<U>,
    ) -> Result<U, Overflow>
    where
        Out: Cast<U>,
    {
        let (result, outcome) = self.only_unchecked(if_vacant);
        outcome.map(|()| result)
    }

    /// The same, with the value that stands for a result which overflows.
    #[inline]
    pub(super) fn only_unchecked<U: Copy + Send + Sync + 'static>(
        &self,
        if_vacant: Option<U>,
    ) -> (U, Result<(), Overflow>)
    where
        Out: Cast<U>,
    {
        let mut result = [MaybeUninit::uninit()];
        let outcome = self.fill(&mut result, if_vacant).map(|count| assert!(count == 1));
        // SAFETY: `fill` initialised it. If a result overflowed, then there was one, and it was written.
        (unsafe { result[0].assume_init() }, outcome)
    }

    /// Initialises the start of `data` with the results, and returns how many there are. Row-major
    /// strides map the results' numbers onto exactly those indices, and a job writes every result.
    #[inline]
    fn fill<U: Copy + Send + Sync + 'static>(
        &self,
        data: &mut [MaybeUninit<U>],
        if_vacant: Option<U>,
    ) -> Result<usize, Overflow>
    where
        Out: Cast<U>,
    {
        let (start, len) = (data.as_mut_ptr().cast(), data.len());
        // SAFETY: the pointer and the length are those of `data`.
        unsafe { self.write_direct(start, len, if_vacant) }
            .map_or_else(|| self.write(None, 0, (start, len), Overwrite::<U>::None, if_vacant), Ok)
    }

    /// `run_direct`, if results are written as the op gives them.
    ///
    /// # Safety
    /// The `len` elements from `start` must be borrowed mutably.
    #[inline]
    unsafe fn write_direct<U: 'static>(
        &self,
        start: *mut U,
        len: usize,
        if_vacant: Option<U>,
    ) -> Option<usize> {
        if !is_verbatim(self.recipe, &if_vacant) {
            return None;
        }
        // SAFETY: the type is the same, and `run_direct` writes only initialised values.
        self.run_direct(unsafe { std::slice::from_raw_parts_mut(start.cast(), len) })
    }

    /// Writes to an output of the result's shape. `combine` takes what it holds, and a result.
    #[inline]
    pub(crate) fn write_into<U: Copy + Send + Sync + 'static>(
        &self,
        output: &mut ViewMut<'_, U>,
        combine: Option<impl Fn(U, U) -> U + Sync>,
        if_vacant: Option<U>,
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let ((start, len), layout) = output.parts();
        let (dims, first) = (Dims::Strided(layout), layout.offset());
        if combine.is_none() && dims.is_row_major() {
            let line = Extent { len: layout.size(), stride: 1 };
            // SAFETY: `address` checked the bounds, and a row-major output owns all of these elements.
            if unsafe { self.write_direct(address(start, len, first, line), line.len, if_vacant) }
                .is_some()
            {
                return Ok(());
            }
        }
        self.write(dims.strides(), first, (start, len), combine, if_vacant).map(drop)
    }

    /// Plans the call, writes every result, and returns how many there are.
    #[inline(never)]
    fn write<U: Copy + Send + Sync + 'static>(
        &self,
        strides: Option<&[isize]>,
        offset: usize,
        (start, len): (*mut U, usize),
        combine: Option<impl Fn(U, U) -> U + Sync>,
        if_vacant: Option<U>,
    ) -> Result<usize, Overflow>
    where
        Out: Cast<U>,
    {
        self.with_job(strides, offset, |job| {
            let (recipe, isa, overflow) = (self.recipe, self.isa, OverflowFlag::default());
            let output = Output { recipe, isa, start, len, combine, if_vacant, overflow };
            job.run(self.serial, &output, Ticket(0..job.plan.results));
            output.overflow.check().map(|()| job.plan.results)
        })
    }
}

/// `len` places from `start`, whose results are borrowed mutably, and are initialised if there is a
/// `combine`. Every plan that it gets was made for their layout, in which no two results overlap.
struct Output<Out: 'static, U, C> {
    recipe: &'static Recipe<Out>,
    isa: Supported,
    start: *mut U,
    len: usize,
    combine: Option<C>,
    if_vacant: Option<U>,
    overflow: OverflowFlag,
}

// SAFETY: each thread touches only the results that its ticket or its claim stands for.
unsafe impl<Out, U: Send + Sync, C: Sync> Sync for Output<Out, U, C> {}

impl<Out, U, C> Sink for Output<Out, U, C>
where
    Out: Cast<U> + Copy,
    U: Copy + Send + Sync + 'static,
    C: Fn(U, U) -> U + Sync,
{
    fn write(&self, plan: &Plan, ticket: &mut Ticket, batch: &Batch<'_>) {
        match self.next_results(plan, ticket, batch.count).filter(|_| batch.rescued.is_none()) {
            Some(results) => self.recipe.finish.call(self.isa, batch.totals, results),
            None => {
                let first = ticket.first(batch.count);
                let scatter = &mut |done, results: &[U]| self.scatter(plan, first + done, results);
                self.overflow.note(finish_all(
                    self.recipe,
                    self.isa,
                    batch,
                    self.if_vacant,
                    scatter,
                ));
            }
        }
        ticket.redeem(batch.count);
    }

    fn takes_blocks(&self) -> bool {
        self.recipe.finish_block.is_some() && self.is_verbatim()
    }

    fn write_block(
        &self,
        plan: &Plan,
        ticket: &mut Ticket,
        count: usize,
        block: Block<'_>,
    ) -> bool {
        let both = self.recipe.finish_block.zip(self.next_results(plan, ticket, count));
        let is_written = both.is_some_and(|(finish_block, results)| !finish_block(block, results));
        ticket.redeem(if is_written { count } else { 0 });
        is_written
    }
}

impl<Out, U, C> Output<Out, U, C>
where
    Out: Cast<U> + Copy,
    U: Copy + 'static,
    C: Fn(U, U) -> U,
{
    #[inline]
    fn is_verbatim(&self) -> bool {
        self.combine.is_none() && is_verbatim(self.recipe, &self.if_vacant)
    }

    /// The ticket's next `count` results, if they adjoin, and are written as the op gives them.
    /// Kernels write only initialised values to them.
    #[inline]
    fn next_results<'t>(
        &'t self,
        plan: &Plan,
        ticket: &'t mut Ticket,
        count: usize,
    ) -> Option<&'t mut [MaybeUninit<Out>]> {
        if !self.is_verbatim() {
            return None;
        }
        let (target, run) = self.run_at(plan, ticket.first(count), count);
        // SAFETY: `run_at` checked the bounds, the borrowed ticket makes these results ours alone,
        // and `U` is the op's result type.
        (run.len == count && run.stride == 1)
            .then(|| unsafe { std::slice::from_raw_parts_mut(target.cast(), count) })
    }

    /// The address of result number `result`, and up to `limit` evenly spaced ones from there on.
    #[inline]
    fn run_at(&self, plan: &Plan, result: usize, limit: usize) -> (*mut U, Extent) {
        let (first, mut run) = plan.output_at(result);
        run.len = run.len.min(limit);
        (self.address(first, run), run)
    }

    #[inline]
    fn address(&self, first: usize, run: Extent) -> *mut U {
        address(self.start, self.len, first, run)
    }

    /// Writes one result, or combines it with what is there.
    ///
    /// # Safety
    /// `target` must be inside the output, and no other thread may touch it.
    #[inline]
    unsafe fn put(&self, target: *mut U, result: U) {
        // SAFETY: the caller's promise, and an output with a `combine` is initialised.
        unsafe {
            target.write(self.combine.as_ref().map_or(result, |it| it(target.read(), result)))
        }
    }

    fn scatter(&self, plan: &Plan, mut first: usize, mut results: &[U]) {
        while !results.is_empty() {
            let (target, run) = self.run_at(plan, first, results.len());
            for (index, &result) in results[..run.len].iter().enumerate() {
                // SAFETY: `run_at` checked the bounds, and the caller's ticket makes these results ours alone.
                unsafe { self.put(target.offset(index as isize * run.stride), result) };
            }
            (first, results) = (first + run.len, &results[run.len..]);
        }
    }
}

/// The address of index `first`, once all of `run` from there on is known to be among the `len` from `start`.
#[inline]
fn address<U>(start: *mut U, len: usize, first: usize, run: Extent) -> *mut U {
    let reach = (run.len as isize - 1).checked_mul(run.stride);
    let last = reach.and_then(|reach| first.checked_add_signed(reach));
    assert!(first < len && last.is_some_and(|last| last < len));
    start.wrapping_add(first)
}

/// Whether `U` is the op's own result type, and no result is to be replaced.
#[inline]
fn is_verbatim<Out, U: 'static>(recipe: &Recipe<Out>, if_vacant: &Option<U>) -> bool {
    TypeId::of::<U>() == TypeId::of::<Out>() && (if_vacant.is_none() || recipe.is_vacant.is_none())
}

/// Finishes, rescues and casts a batch. `take` gets a few results at a time, with the first's number.
/// It gets them all, even if some overflow.
#[inline(never)]
pub(super) fn finish_all<Out: Cast<U> + Copy, U: Copy>(
    recipe: &Recipe<Out>,
    isa: Supported,
    batch: &Batch<'_>,
    if_vacant: Option<U>,
    take: &mut dyn FnMut(usize, &[U]),
) -> Result<(), Overflow> {
    let overflow = OverflowFlag::default();
    let (mut room, size) = ([MaybeUninit::uninit(); BUFFERED_RESULTS], recipe.kernels.total_bytes);
    let mut cast_room = [MaybeUninit::uninit(); BUFFERED_RESULTS];
    for done in (0..batch.count).step_by(BUFFERED_RESULTS) {
        let count = BUFFERED_RESULTS.min(batch.count - done);
        let totals = batch.totals.range(done, count, size);
        recipe.finish.call(isa, totals, &mut room[..count]);
        for (cast, result) in cast_room.iter_mut().zip(&room[..count]) {
            // SAFETY: the kernel that finishes initialises all of its output.
            cast.write(unsafe { result.assume_init() }.cast_to());
        }
        // SAFETY: the loop above initialised that many.
        let results = unsafe { &mut *(std::ptr::from_mut(&mut cast_room[..count]) as *mut [U]) };

        if let (Some(bytes), Some(rescue), Some(finish)) =
            (batch.rescued, recipe.rescue, recipe.finish_rescued)
        {
            let rescued = Totals { bytes, ..totals };
            for (index, result) in results.iter_mut().enumerate() {
                if rescue.is_needed.call(isa, totals.range(index, 1, size), ()) {
                    let (value, excess) =
                        finish(rescued.range(done + index, 1, rescue.kernels.total_bytes));
                    *result = value.cast_to();
                    overflow.note(Overflow::check(excess));
                }
            }
        }
        if let Some((value, is_vacant)) = if_vacant.zip(recipe.is_vacant) {
            for (result, total) in results.iter_mut().zip(totals.bytes.chunks_exact(size)) {
                if is_vacant(total) {
                    *result = value;
                }
            }
        }
        take(done, results);
    }
    overflow.check()
}
