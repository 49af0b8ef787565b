//! The output of a reduction of slices.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Output, Overwrite, Sink, Ticket};
use crate::array::Layout;
use crate::exec::slices::BATCH;
use crate::exec::{Overflow, OverflowFlag, SlicedCall};
use crate::kernel::order::COLUMN_CUT_WIDTH;
use crate::kernel::{ColumnCutsInput, CutTotals};
use crate::plan::{Plan, Sliced};
use crate::simd::Extent;
use crate::{Cast, ViewMut};

/// The right and the duty to write the results of some slices on some lines. Like a [`Ticket`], it cannot
/// be copied, and each call starts with one. Its holder in `exec::slices` must keep two rules:
///
/// - It writes each result, and writes it again only where a method here says that it is still to be written.
/// - A slice's plan may number the lines in an order of its own. So for any one slice, every claim goes
///   by the plan for all lines, or none does.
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

    fn holds(&self, slices: &Range<usize>, lines: &Range<usize>) -> bool {
        let is_inside = |part: &Range<usize>, all: &Range<usize>| {
            all.start <= part.start && part.end <= all.end
        };
        is_inside(slices, &self.slices) && is_inside(lines, &self.lines)
    }

    /// Cuts `plan` to one slice, on some `lines` or on all, and gives the ticket for this claim's part of it.
    #[inline]
    pub(in crate::exec) fn cut(
        &mut self,
        sliced: &Sliced,
        plan: &mut Plan,
        (slice, range): (usize, Range<usize>),
        lines: Option<Range<usize>>,
    ) -> Ticket {
        assert!(self.holds(&(slice..slice + 1), lines.as_ref().unwrap_or(&self.lines)));
        let ticket = Ticket(lines.as_ref().map_or(self.lines(), |lines| 0..lines.len()));
        sliced.cut(plan, slice, range, lines);
        ticket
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

    /// Runs the kernel for ragged columns on the slices from number `first` on. It returns how many of them
    /// the kernel took, and the rest are still to be written.
    fn write_column_cuts(
        &self,
        claim: &mut Claim,
        lines: Range<usize>,
        first: usize,
        cuts: &ColumnCutsInput<'_>,
        plane: &mut [u8],
    ) -> usize;
}

/// Each method takes `if_empty`, which replaces the results that have no elements.
impl<Out: Copy> SlicedCall<'_, Out> {
    /// Fills the empty `results`, which has room for them, in row-major order for their `shape`.
    pub(crate) fn collect<U: Copy + Send + Sync + 'static>(
        &self,
        results: &mut Vec<U>,
        shape: &[usize],
        if_empty: Option<U>,
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let count = self.fill(results.spare_capacity_mut(), shape, if_empty)?;
        // SAFETY: `fill` initialised that many elements.
        unsafe { results.set_len(count) };
        Ok(())
    }

    /// The result of a call that has one.
    pub(crate) fn only<U: Copy + Send + Sync + 'static>(
        &self,
        shape: &[usize],
        if_empty: Option<U>,
    ) -> Result<U, Overflow>
    where
        Out: Cast<U>,
    {
        let mut result = [MaybeUninit::uninit()];
        assert!(self.fill(&mut result, shape, if_empty)? == 1);
        // SAFETY: `fill` initialised it.
        Ok(unsafe { result[0].assume_init() })
    }

    /// Initialises the start of `data` with the results, and returns how many there are. Row-major
    /// strides map them onto exactly those indices, and a job writes every result of its claim.
    fn fill<U: Copy + Send + Sync + 'static>(
        &self,
        data: &mut [MaybeUninit<U>],
        shape: &[usize],
        if_empty: Option<U>,
    ) -> Result<usize, Overflow>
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
    ) -> Result<(), Overflow>
    where
        Out: Cast<U>,
    {
        let (data, layout) = output.parts();
        self.write(layout, data, combine, if_empty).map(drop)
    }

    /// Writes every result, and returns how many there are.
    fn write<U: Copy + Send + Sync + 'static>(
        &self,
        layout: &Layout,
        (start, len): (*mut U, usize),
        combine: Option<impl Fn(U, U) -> U + Sync>,
        if_vacant: Option<U>,
    ) -> Result<usize, Overflow>
    where
        Out: Cast<U>,
    {
        let (sliced, recipe, isa) = (&self.sliced(layout), self.call.recipe, self.call.isa);
        let output = Output {
            recipe,
            isa,
            start,
            len,
            combine,
            if_vacant,
            overflow: OverflowFlag::default(),
        };
        let claim = Claim { slices: 0..self.slices.count(), lines: 0..sliced.lines() };
        let sink = SliceOutput { output, call: self, sliced };
        self.job(sliced).run(&sink, claim);
        sink.output.overflow.check().map(|()| self.slices.count() * sliced.lines())
    }
}

struct SliceOutput<'a, Out: 'static, U, C> {
    output: Output<Out, U, C>,
    call: &'a SlicedCall<'a, Out>,
    sliced: &'a Sliced,
}

impl<Out: Cast<U> + Copy, U: Copy + 'static, C: Fn(U, U) -> U> SliceOutput<'_, Out, U, C> {
    fn empty(&self) -> U {
        self.output
            .if_vacant
            .unwrap_or_else(|| (self.call.ragged.empty)(self.call.call.params).cast_to())
    }

    /// The address of one result, once all of `run` from there on is known to be inside the output.
    fn address(&self, slice: usize, line: usize, run: Extent) -> *mut U {
        let offset = slice as isize * self.sliced.output_stride;
        self.output.address(self.sliced.line(line).1.wrapping_add_signed(offset), run)
    }

    /// Writes `result(column)` for each of some `lines` that the kernel for ragged columns folds together.
    #[inline]
    fn write_row(
        &self,
        claim: &mut Claim,
        slice: usize,
        lines: &Range<usize>,
        result: impl Fn(usize) -> U,
    ) {
        let run = self.sliced.output_run();
        assert!(claim.holds(&(slice..slice + 1), lines) && lines.len().is_multiple_of(run.len));
        for column in (0..lines.len()).step_by(run.len) {
            let target = self.address(slice, lines.start + column, run);
            for index in 0..run.len {
                // SAFETY: `address` checked the bounds, and the borrowed claim makes these results ours alone.
                unsafe {
                    self.output
                        .put(target.offset(index as isize * run.stride), result(column + index))
                };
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
        assert!(claim.holds(&to.slices, &(to.line..to.line + 1)));
        assert!(to.order.map_or(to.slices.len(), <[_]>::len) == count);
        let run = Extent { len: to.slices.len(), stride: self.sliced.output_stride };
        let target = self.address(to.slices.start, to.line, run);

        if to.order.is_none()
            && run.stride == 1
            && output.is_verbatim()
            && output.if_vacant.is_none()
        {
            // SAFETY: `address` checked the bounds, the borrowed claim makes these results ours alone, and
            // `U` is the op's result type. The kernel writes only initialised values.
            let results = unsafe { std::slice::from_raw_parts_mut(target.cast(), count) };
            return !finish.call(output.isa, totals, results);
        }
        let results = &mut [MaybeUninit::uninit(); BATCH][..count];
        if finish.call(output.isa, totals, results) {
            return false;
        }
        let write = |number: usize, index: usize, replacement: Option<U>| {
            assert!(index < run.len);
            // SAFETY: the kernel that finishes initialises all of its output. `address` checked the bounds
            // of the run. Only the cuts' own results are written, which the claim makes ours alone.
            // Others in the run may be another thread's, so no slice may span it.
            unsafe {
                let result = replacement.unwrap_or(results[number].assume_init().cast_to());
                output.put(target.offset(index as isize * run.stride), result);
            }
        };
        match (to.order, output.if_vacant) {
            (Some(order), None) => {
                (0..count).zip(order).for_each(|(number, &index)| write(number, index.into(), None))
            }
            (order, value) => {
                let (size, is_vacant) = (
                    output.recipe.kernels.total_bytes,
                    output.recipe.is_vacant.filter(|_| value.is_some()),
                );
                for (number, &len) in totals.lens.iter().enumerate() {
                    let is_empty =
                        (len == 0) | is_vacant.is_some_and(|it| it(&totals.bytes[number * size..]));
                    write(
                        number,
                        order.map_or(number, |order| order[number].into()),
                        value.filter(|_| is_empty),
                    );
                }
            }
        }
        true
    }

    fn write_column_cuts(
        &self,
        claim: &mut Claim,
        lines: Range<usize>,
        first: usize,
        cuts: &ColumnCutsInput<'_>,
        plane: &mut [u8],
    ) -> usize {
        let kernel = self.call.ragged.columns.as_ref().expect("the op has ragged columns");
        let (output, width, count, run) =
            (&self.output, lines.len(), cuts.lens.len(), self.sliced.output_run());
        assert!(
            claim.holds(&(first..first + count), &lines)
                && cuts.operands.tiles[0].columns().len == width
        );

        if output.is_verbatim()
            && (run.len, run.stride, self.sliced.output_stride) == (width, 1, width as isize)
        {
            let target = self.address(first, lines.start, Extent { len: count * width, stride: 1 });
            // SAFETY: `address` checked the bounds, and these are just the results of those slices and lines,
            // which the borrowed claim makes ours alone. `U` is the op's result type, and the kernel writes
            // only initialised values.
            let results = unsafe { std::slice::from_raw_parts_mut(target.cast(), count * width) };
            let done = kernel.call(output.isa, cuts, (results, plane));
            for (slice, _) in (first..).zip(&cuts.lens[..done]).filter(|&(_, &len)| len == 0) {
                let empty = self.empty();
                self.write_row(claim, slice, &lines, |_| empty);
            }
            return done;
        }

        let (results, together) =
            (&mut [MaybeUninit::uninit(); COLUMN_CUT_WIDTH], COLUMN_CUT_WIDTH / width);
        let mut done = 0;
        for (starts, lens) in cuts.starts.chunks(together).zip(cuts.lens.chunks(together)) {
            let taken = kernel.call(
                output.isa,
                &ColumnCutsInput { starts, lens, ..*cuts },
                (results, plane),
            );
            for (row, &len) in results.chunks_exact(width).zip(&lens[..taken]) {
                if len == 0 {
                    let empty = self.empty();
                    self.write_row(claim, first + done, &lines, |_| empty);
                } else {
                    self.write_row(claim, first + done, &lines, |column| {
                        // SAFETY: the kernel initialised a row as wide as its tile for each cut that it took.
                        unsafe { row[column].assume_init() }.cast_to()
                    });
                }
                done += 1;
            }
            if taken < lens.len() {
                break;
            }
        }
        done
    }
}
