//! Turns totals into results: finishes them, takes the retry's where that is needed, and writes them.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::kernel::finish::Totals;
use super::output::memory::OutputMemory;
use super::output::part::OutputPart;
use super::output::slots::Slots;
use super::output::store::Places;
use super::overflow::Overflow;
use super::plan::Plan;
use super::table::{OpTable, TileCall};
use crate::simd::Supported;

/// How many results are finished at once where they cannot go straight to the output.
const BUFFERED_RESULTS: usize = 256;

/// The totals of some consecutive results.
pub(crate) struct TileTotals<'a> {
    pub(crate) count: usize,
    pub(crate) totals: Totals<'a>,
    /// The totals of the op's retry for the same results, if any of them needs it.
    pub(crate) retried: Option<&'a [u8]>,
}

/// What a job gives its totals to.
pub(crate) trait Sink: Sync {
    /// Takes the totals of the next results of `part`.
    fn write(&self, plan: &Plan, part: &mut OutputPart, tile: &TileTotals<'_>);

    /// Whether `write_tile` can succeed at all.
    fn takes_tiles(&self) -> bool {
        false
    }

    /// Makes a kernel call that goes straight to the next `count` results of `part`. If they cannot be
    /// written that way, or any needs a retry, it returns false and they are still unwritten.
    fn write_tile(&self, _: &Plan, _: &mut OutputPart, _count: usize, _: TileCall<'_>) -> bool {
        false
    }
}

/// The sink that writes an op's results to an output.
#[derive(Clone, Copy)]
pub(crate) struct ResultWriter<'a> {
    pub(crate) table: &'static OpTable,
    pub(crate) isa: Supported,
    pub(crate) output: &'a OutputMemory<'a>,
}

impl ResultWriter<'_> {
    /// The test for a total whose elements were all left out, if the caller's `if_empty` replaces such results.
    #[inline]
    pub(crate) fn vacancy_test(&self) -> Option<fn(&[u8]) -> bool> {
        self.table.is_vacant.filter(|_| self.output.has_if_empty())
    }

    /// Writes the results of `tile`. `places` gives those of any range of them.
    #[inline]
    pub(crate) fn write_totals<P: Iterator<Item = Places<'static>>>(
        &self,
        part: &mut OutputPart,
        tile: &TileTotals<'_>,
        places: impl Fn(Range<usize>) -> P,
    ) {
        let (size, is_vacant) = (self.table.kernels.total_bytes, self.vacancy_test());
        let whole = places(0..tile.count).next();
        if let Some(whole) =
            whole.filter(|it| is_vacant.is_none() && self.output.takes_directly(it, tile.count))
        {
            self.output.write(part, (tile.count, &[]), [whole].into_iter(), |slots| {
                self.finish(tile, 0..tile.count, slots)
            });
            return;
        }
        for first in (0..tile.count).step_by(BUFFERED_RESULTS) {
            let some = first..tile.count.min(first + BUFFERED_RESULTS);
            let totals = tile.totals.range(first, some.len(), size).bytes.chunks_exact(size);
            let mut empties = ArrayVec::<bool, BUFFERED_RESULTS>::new();
            if let Some(is_vacant) = is_vacant {
                empties.extend(totals.map(is_vacant));
            }
            self.output.write(part, (some.len(), &empties), places(some.clone()), |slots| {
                self.finish(tile, some.clone(), slots)
            });
        }
    }

    /// Fills `slots` with some of the results of `tile`, and returns how many that is.
    fn finish(&self, tile: &TileTotals<'_>, some: Range<usize>, slots: &mut Slots) -> usize {
        let (Self { table, isa, output }, size) = (*self, self.table.kernels.total_bytes);
        table.finish.call(isa, tile.totals.range(some.start, some.len(), size), slots);
        if let Some((bytes, retry)) = tile.retried.zip(table.retry) {
            for (slot, number) in some.clone().enumerate() {
                if retry.is_needed.call(isa, tile.totals.range(number, 1, size), ()) {
                    let total =
                        Totals { bytes, ..tile.totals }.range(number, 1, retry.kernels.total_bytes);
                    let excess = (retry.finish)(total, slots.some(slot, 1, table.result.bytes));
                    output.overflow.note(Overflow::check(excess));
                }
            }
        }
        some.len()
    }
}

impl Sink for ResultWriter<'_> {
    fn write(&self, plan: &Plan, part: &mut OutputPart, tile: &TileTotals<'_>) {
        let first = part.remaining().start;
        self.write_totals(part, tile, |some| plan.places(first + some.start..first + some.end));
    }

    fn takes_tiles(&self) -> bool {
        self.table.finish_tile.is_some()
            && self.output.is_verbatim()
            && self.vacancy_test().is_none()
    }

    fn write_tile(
        &self,
        plan: &Plan,
        part: &mut OutputPart,
        count: usize,
        call: TileCall<'_>,
    ) -> bool {
        let first = part.remaining().start;
        let places = plan
            .places(first..first + count)
            .next()
            .filter(|it| self.output.takes_directly(it, count));
        let (Some(places), Some(finish_tile), mut call) =
            (places, self.table.finish_tile, Some(call))
        else {
            return false;
        };
        let kernel = |slots: &mut Slots| {
            if call.take().is_none_or(|call| finish_tile(call, slots)) { 0 } else { count }
        };
        self.output.write(part, (count, &[]), [places].into_iter(), kernel) > 0
    }
}
