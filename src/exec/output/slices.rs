//! The output of a reduction of slices.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::OnceLock;

use super::{Output, Overwrite, Sink, Ticket};
use crate::array::Layout;
use crate::exec::SlicedCall;
use crate::exec::slices::BATCH;
use crate::kernel::CutTotals;
use crate::plan::{Plan, Sliced};
use crate::simd::Extent;
use crate::{Cast, ViewMut};

/// The right and the duty to write the results of some slices on some lines. Like a [`Ticket`], it cannot
/// be copied, and each call starts with one.
///
/// A slice's plan may number the lines in an order of its own. So for any one slice, every claim goes
/// by the plan for all lines, or none does.
pub(in crate::exec) struct Claim {
    slices: Range<usize>,
    lines: Range<usize>,
}

impl Claim {
    pub(in crate::exec) fn slices(&self) -> Range<usize> {
        self.slices.clone()
    }

    pub(in crate::exec) fn lines(&self) -> Range<usize> {
        self.lines.clone()
    }

    /// Gives away the first `count` slices.
    pub(in crate::exec) fn take_slices(&mut self, count: usize) -> Self {
        let start = self.slices.start;
        self.slices.start += count.min(self.slices.len());
        Self { slices: start..self.slices.start, lines: self.lines() }
    }

    pub(in crate::exec) fn split_lines(self, len: usize) -> impl Iterator<Item = Self> {
        Ticket(self.lines)
            .split(len)
            .map(move |it| Self { slices: self.slices.clone(), lines: it.0 })
    }

    /// Cuts `plan` to one slice, on one line or on all, and gives the ticket for this claim's part of it.
    #[inline]
    pub(in crate::exec) fn cut(
        &mut self,
        sliced: &Sliced,
        plan: &mut Plan,
        (slice, range): (usize, Range<usize>),
        line: Option<usize>,
    ) -> Ticket {
        assert!(self.slices.contains(&slice) && line.is_none_or(|it| self.lines.contains(&it)));
        sliced.cut(plan, slice, range, line);
        Ticket(if line.is_some() { 0..1 } else { self.lines() })
    }
}

/// Which results some cuts stand for.
#[derive(Clone)]
pub(in crate::exec) struct Destination<'a> {
    pub(in crate::exec) line: usize,
    pub(in crate::exec) slices: Range<usize>,
    /// Each cut's slice, counted from the first. With `None`, they are all the slices, in order.
    pub(in crate::exec) order: Option<&'a [u16]>,
}

/// An output for slices, with its types erased.
pub(in crate::exec) trait SliceSink: Sync {
    /// For the job of one slice.
    fn sink(&self) -> &dyn Sink;

    /// Writes the result of an empty slice as each of the ticket's.
    fn write_empty(&self, plan: &Plan, ticket: Ticket);

    /// Finishes and writes up to [`BATCH`] cuts. If any needs a rescue, it returns false, and all are
    /// still to be written.
    fn write_cuts(&self, claim: &mut Claim, to: &Destination<'_>, totals: &CutTotals<'_>) -> bool;
}

/// Each method takes `if_empty`, which replaces the results that have no elements.
impl<Out: Copy> SlicedCall<'_, Out> {
    /// Fills the empty `results`, which has room for them, in row-major order for their `shape`.
    pub(crate) fn collect<U: Copy + Send + Sync + 'static>(
        &self,
        results: &mut Vec<U>,
        shape: &[usize],
        if_empty: Option<U>,
    ) where
        Out: Cast<U>,
    {
        let count = self.fill(results.spare_capacity_mut(), shape, if_empty);
        // SAFETY: `fill` initialised that many elements.
        unsafe { results.set_len(count) };
    }

    /// The result of a call that has one.
    pub(crate) fn only<U: Copy + Send + Sync + 'static>(
        &self,
        shape: &[usize],
        if_empty: Option<U>,
    ) -> U
    where
        Out: Cast<U>,
    {
        let mut result = [MaybeUninit::uninit()];
        assert!(self.fill(&mut result, shape, if_empty) == 1);
        // SAFETY: `fill` initialised it.
        unsafe { result[0].assume_init() }
    }

    /// Initialises the start of `data` with the results, and returns how many there are. Row-major
    /// strides map them onto exactly those indices, and a job writes every result of its claim.
    fn fill<U: Copy + Send + Sync + 'static>(
        &self,
        data: &mut [MaybeUninit<U>],
        shape: &[usize],
        if_empty: Option<U>,
    ) -> usize
    where
        Out: Cast<U>,
    {
        let data = (data.as_mut_ptr().cast(), data.len());
        self.write(&Layout::packed(shape, 0), data, Overwrite::<U>::None, if_empty)
    }

    /// Writes to an output of the result's shape. `combine` takes what it holds, and a result.
    pub(crate) fn write_into<U: Copy + Send + Sync + 'static>(
        &self,
        output: &mut ViewMut<'_, U>,
        combine: Option<impl Fn(U, U) -> U + Sync>,
        if_empty: Option<U>,
    ) where
        Out: Cast<U>,
    {
        let (data, layout) = output.parts();
        self.write(layout, (data.as_mut_ptr(), data.len()), combine, if_empty);
    }

    /// Writes every result, and returns how many there are.
    fn write<U: Copy + Send + Sync + 'static>(
        &self,
        layout: &Layout,
        (start, len): (*mut U, usize),
        combine: Option<impl Fn(U, U) -> U + Sync>,
        if_vacant: Option<U>,
    ) -> usize
    where
        Out: Cast<U>,
    {
        let (sliced, recipe, isa) = (&self.sliced(layout), self.call.recipe, self.call.isa);
        let output = Output { recipe, isa, start, len, combine, if_vacant };
        let (call, empty) = (self, OnceLock::new());
        let claim = Claim { slices: 0..self.slices.count(), lines: 0..sliced.lines() };
        self.job(sliced).run(&SliceOutput { output, call, sliced, empty }, claim);
        self.slices.count() * sliced.lines()
    }
}

struct SliceOutput<'a, Out: 'static, U, C> {
    output: Output<Out, U, C>,
    call: &'a SlicedCall<'a, Out>,
    sliced: &'a Sliced,
    /// The result of an empty slice. An op need not have one, unless some slice is empty.
    empty: OnceLock<U>,
}

impl<Out: Cast<U> + Copy, U: Copy + 'static, C> SliceOutput<'_, Out, U, C> {
    fn empty(&self) -> U {
        *self.empty.get_or_init(|| {
            let own = || (self.call.ragged.empty)(self.call.call.params).cast_to();
            self.output.if_vacant.unwrap_or_else(own)
        })
    }

    fn replace_empties(&self, results: &mut [MaybeUninit<U>], lens: &[u32]) {
        if lens.contains(&0) {
            let empty = MaybeUninit::new(self.empty());
            for (result, &len) in results.iter_mut().zip(lens) {
                *result = std::hint::select_unpredictable(len == 0, empty, *result);
            }
        }
    }
}

impl<Out, U, C> SliceSink for SliceOutput<'_, Out, U, C>
where
    Out: Cast<U> + Copy,
    U: Copy + Send + Sync + 'static,
    C: Fn(U, U) -> U + Sync,
{
    fn sink(&self) -> &dyn Sink {
        &self.output
    }

    fn write_empty(&self, plan: &Plan, ticket: Ticket) {
        let (mut results, empty) = (ticket.0, self.empty());
        while !results.is_empty() {
            let (target, run) = self.output.run_at(plan, results.start, results.len());
            for index in 0..run.len {
                // SAFETY: `run_at` checked the bounds, and the ticket makes these results ours alone.
                unsafe { self.output.put(target.offset(index as isize * run.stride), empty) };
            }
            results.start += run.len;
        }
    }

    fn write_cuts(&self, claim: &mut Claim, to: &Destination<'_>, totals: &CutTotals<'_>) -> bool {
        let (output, finish, count) = (&self.output, &self.call.ragged.finish, totals.lens.len());
        assert!(
            claim.lines.contains(&to.line) && to.order.map_or(to.slices.len(), <[_]>::len) == count
        );
        assert!(claim.slices.start <= to.slices.start && to.slices.end <= claim.slices.end);
        let run = Extent { len: to.slices.len(), stride: self.sliced.output_stride };
        let first =
            self.sliced.line(to.line).1.wrapping_add_signed(to.slices.start as isize * run.stride);
        let target = output.address(first, run);

        if to.order.is_none() && run.stride == 1 && output.is_verbatim() {
            // SAFETY: `address` checked the bounds, the borrowed claim makes these results ours alone, and
            // `U` is the op's result type. The kernel writes only initialised values.
            let needs_rescue = finish.call(output.isa, totals, unsafe {
                std::slice::from_raw_parts_mut(target.cast(), count)
            });
            // SAFETY: the same results, which the kernel no longer borrows.
            self.replace_empties(
                unsafe { std::slice::from_raw_parts_mut(target.cast(), count) },
                totals.lens,
            );
            return !needs_rescue;
        }

        let (mut room, mut cast_room) =
            ([MaybeUninit::uninit(); BATCH], [MaybeUninit::uninit(); BATCH]);
        let (finished, results) = (&mut room[..count], &mut cast_room[..count]);
        if finish.call(output.isa, totals, finished) {
            return false;
        }
        for (result, finished) in results.iter_mut().zip(finished) {
            // SAFETY: the kernel that finishes initialises all of its output.
            result.write(unsafe { finished.assume_init() }.cast_to());
        }
        self.replace_empties(results, totals.lens);
        if let Some((value, is_vacant)) = output.if_vacant.zip(output.recipe.is_vacant) {
            let totals = totals.bytes.chunks_exact(output.recipe.kernels.total_bytes);
            for (result, _) in results.iter_mut().zip(totals).filter(|(_, total)| is_vacant(total))
            {
                result.write(value);
            }
        }
        for (number, result) in results.iter().enumerate() {
            let index = to.order.map_or(number, |order| order[number].into());
            assert!(index < run.len);
            // SAFETY: `address` checked the bounds of the run, the borrowed claim makes its results ours
            // alone, and the cast above initialised `result`.
            unsafe { output.put(target.offset(index as isize * run.stride), result.assume_init()) };
        }
        true
    }
}
