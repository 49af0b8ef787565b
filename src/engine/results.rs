//! Turns totals into results: finishes them, has those that need it retried, and writes them.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::kernel::finish::{Extras, Finishing, Totals};
use super::output::memory::OutputMemory;
use super::output::part::OutputPart;
use super::output::slots::Slots;
use super::output::store::Places;
use super::plan::Plan;
use super::retry::{Batch, Mender, Refold, find_faults};
use super::table::{OpTable, TileCall};
use crate::simd::Supported;

/// How many results are finished at once where they cannot go straight to the output.
const BUFFERED_RESULTS: usize = 512;

/// What a job gives its totals to.
pub(crate) trait Sink: Sync {
    /// Takes the totals of the next results of `part`.
    fn write(&self, plan: &Plan, part: &mut OutputPart, totals: &Totals<'_>, refold: Refold<'_>);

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
    /// The table's, unless the totals have extras.
    pub(crate) finishing: &'static Finishing,
    pub(crate) isa: Supported,
    pub(crate) output: &'a OutputMemory<'a>,
}

impl<'a> ResultWriter<'a> {
    #[inline]
    pub(crate) fn new(
        table: &'static OpTable,
        isa: Supported,
        output: &'a OutputMemory<'a>,
    ) -> Self {
        Self { table, finishing: &table.finishing, isa, output }
    }

    /// Writes the results of `totals`. `places` gives those of any range of them, and `mend` replaces any that
    /// need a retry.
    #[inline]
    pub(crate) fn write_totals<'p, P: Iterator<Item = Places<'p>>>(
        &self,
        part: &mut OutputPart,
        totals: &Totals<'_>,
        places: impl Fn(Range<usize>) -> P,
        mend: &mut dyn FnMut(Batch<'_>, &mut Mender<'_>),
    ) {
        let (Self { table, finishing, isa, output }, len) = (*self, totals.len());
        let has_empties = output.has_if_empty()
            && (table.flag_vacant.is_some() || matches!(totals.extras, Extras::Segments { .. }));
        let is_direct = || places(0..len).next().is_some_and(|it| output.takes_directly(&it, len));
        let most = if len > BUFFERED_RESULTS && !has_empties && is_direct() {
            len
        } else {
            BUFFERED_RESULTS
        };
        let (mut first, mut empties) = (0, ArrayVec::new());
        while first < len {
            let range = first..len.min(first + most);
            let some = if range.len() == len { totals } else { &totals.range(range.clone()) };
            if has_empties {
                self.flag_empties(some, &mut empties);
            }
            output.write(part, (range.len(), &empties), places(range.clone()), |slots| {
                if finishing.results.call(isa, some, slots) {
                    let mender =
                        &mut Mender { table, isa, overflow: &output.overflow, slots, first };
                    find_faults((finishing, isa), some, first, &mut |batch| mend(batch, mender));
                }
                range.len()
            });
            first = range.end;
        }
    }

    /// Makes a flag for each total, which is set if it had no element, or all were left out.
    fn flag_empties(&self, totals: &Totals<'_>, flags: &mut ArrayVec<bool, BUFFERED_RESULTS>) {
        flags.clear();
        match totals.extras {
            Extras::Segments { lens, .. } => flags.extend(lens.iter().map(|&len| len == 0)),
            _ => flags.extend(std::iter::repeat_n(false, totals.len())),
        }
        if let Some(flag_vacant) = self.table.flag_vacant {
            flag_vacant(&totals.states, flags);
        }
    }
}

impl Sink for ResultWriter<'_> {
    fn write(&self, plan: &Plan, part: &mut OutputPart, totals: &Totals<'_>, refold: Refold<'_>) {
        let first = part.remaining().start;
        let places = |some: Range<usize>| plan.places(first + some.start..first + some.end);
        self.write_totals(part, totals, places, &mut |batch, mender| {
            mender.refold(batch, totals, refold)
        });
    }

    fn takes_tiles(&self) -> bool {
        self.table.finish_tile.is_some()
            && self.output.is_verbatim()
            && !(self.output.has_if_empty() && self.table.flag_vacant.is_some())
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
