//! The totals of an accumulator, which merge as a tree that grows with each chunk.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::array::Dims;
use crate::engine::call::Call;
use crate::engine::kernel::finish::Totals;
use crate::engine::kernel::merge::Merge;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::plan::Plan;
use crate::engine::results::{ResultWriter, Sink};
use crate::engine::retry::{Refold, find_faults};
use crate::engine::table::OpTable;
use crate::op::params::Params;
use crate::simd::{DefaultFloatMode, Extent, StateArrays, StateForm, Supported};

/// The allocator refused.
pub(crate) struct OutOfMemory;

/// Some subtrees, each with a *slot* that has a total for every result, in row-major order. Two subtrees
/// merge once they have about as many chunks, whichever accumulators those came from. So no chunk goes
/// through more merges than the logarithm of their number.
///
/// A new subtree is made and merged in the slots after the last, and only then takes its place. So a
/// panic in a user's op changes nothing.
#[derive(Clone)]
pub(crate) struct Partials {
    table: &'static OpTable,
    params: Params,
    results: usize,
    subtrees: Vec<Subtree>,
    /// The op's own totals, and its retry's. The chunks are gone by the time that a result turns out
    /// to need the retry, so both are kept.
    totals: [TotalSlots; 2],
}

#[derive(Clone, Copy)]
struct Subtree {
    chunks: usize,
    /// The elements in each of its totals.
    count: usize,
    /// The position of its first element, which its own positions count from. Its chunks need not adjoin.
    start: usize,
}

/// Slots of totals, each with arrays of its own.
#[derive(Clone)]
struct TotalSlots {
    form: StateForm,
    results: usize,
    bytes: Vec<u8>,
}

impl TotalSlots {
    fn slot_bytes(&self) -> usize {
        self.form.bytes().saturating_mul(self.results)
    }

    fn make_room(&mut self, slots: usize) -> Result<(), OutOfMemory> {
        let len = slots.saturating_mul(self.slot_bytes()).max(self.bytes.len());
        self.bytes.try_reserve_exact(len - self.bytes.len()).map_err(|_| OutOfMemory)?;
        self.bytes.resize(len, 0);
        Ok(())
    }

    fn range(&self, number: usize) -> Range<usize> {
        number * self.slot_bytes()..(number + 1) * self.slot_bytes()
    }

    /// The totals in some slots.
    fn states<const N: usize>(&mut self, numbers: [usize; N]) -> [StateArrays<'_>; N] {
        let ranges = numbers.map(|number| self.range(number));
        let cells = Cell::from_mut(&mut self.bytes[..]).as_slice_of_cells();
        ranges.map(|range| StateArrays::in_cells(&cells[range], self.form, self.results))
    }

    fn copy(&mut self, from: usize, to: usize) {
        let (from, to) = (self.range(from), self.range(to));
        self.bytes.copy_within(from, to.start);
    }
}

impl Partials {
    pub(crate) fn new(table: &'static OpTable, params: Params, results: usize) -> Self {
        let own = table.kernels.totals;
        let retried = table.retry.map_or(StateForm { arrays: 0, ..own }, |it| it.kernels.totals);
        let totals = [own, retried].map(|form| TotalSlots { form, results, bytes: Vec::new() });
        Self { table, params, results, subtrees: Vec::new(), totals }
    }

    /// The bytes that one subtree takes for each result.
    pub(crate) fn total_bytes(&self) -> usize {
        self.totals[0].form.bytes() + self.totals[1].form.bytes()
    }

    /// The elements in each result so far.
    pub(crate) fn count(&self) -> usize {
        self.subtrees.iter().map(|subtree| subtree.count).sum()
    }

    /// Makes room for a new subtree, and for its merges if there is any other.
    fn make_room(&mut self) -> Result<(), OutOfMemory> {
        let slots = self.subtrees.len() + if self.subtrees.is_empty() { 1 } else { 2 };
        self.totals.iter_mut().try_for_each(|totals| totals.make_room(slots))
    }

    /// Adds the totals of a call, whose table, parameters and number of results are these.
    pub(crate) fn update(&mut self, call: &Call<'_>) -> Result<(), OutOfMemory> {
        self.make_room()?;
        let (table, isa, slot, start) =
            (self.table, call.reducing.isa, self.subtrees.len(), self.count());
        call.with_job(&Dims::ANY_ROW_MAJOR, |job| {
            let collector = Collector { table, isa, slot, totals: Mutex::new(&mut self.totals) };
            OutputPart::with_no_output(self.results, |part| job.run(call.serial, &collector, part));
            self.insert(Subtree { chunks: 1, count: job.plan.axes.count, start }, isa);
        });
        Ok(())
    }

    /// Adds the totals of `other`, which has the same table, parameters and number of results.
    pub(crate) fn append(&mut self, other: &Self, isa: Supported) -> Result<(), OutOfMemory> {
        let (mut both, _mode) =
            (Self::new(self.table, self.params, self.results), DefaultFloatMode::enter());
        for (source, before) in [(&*self, 0), (other, self.count())] {
            for (number, &subtree) in source.subtrees.iter().enumerate() {
                both.make_room()?;
                both.copy_slot(source, number, both.subtrees.len());
                both.insert(Subtree { start: before + subtree.start, ..subtree }, isa);
            }
        }
        *self = both;
        Ok(())
    }

    fn copy_slot(&mut self, source: &Self, from: usize, to: usize) {
        for (totals, source) in self.totals.iter_mut().zip(&source.totals) {
            totals.bytes[source.range(to)].copy_from_slice(&source.bytes[source.range(from)]);
        }
    }

    /// Takes in `new`, whose totals are in the slot after the last. As in adding 1 to a binary number, it
    /// merges with each subtree that it matches in size.
    fn insert(&mut self, mut new: Subtree, isa: Supported) {
        let least = new.chunks.ilog2();
        while let Some(held) =
            self.subtrees.iter().position(|it| it.chunks.ilog2() == new.chunks.ilog2())
        {
            new = self.merge(new, held, isa);
        }

        self.subtrees.push(new);
        let (mut from, mut to, merged) = (0, 0, least..new.chunks.ilog2());
        self.subtrees.retain(|subtree| {
            let stays = !merged.contains(&subtree.chunks.ilog2());
            if stays && from > to {
                self.totals.iter_mut().for_each(|totals| totals.copy(from, to));
            }
            (from, to) = (from + 1, to + usize::from(stays));
            stays
        });
    }

    /// Merges subtree number `held` into `new`, whose totals are in the slot after the last.
    fn merge(&mut self, new: Subtree, held: usize, isa: Supported) -> Subtree {
        let (spare, old) = (self.subtrees.len(), self.subtrees[held]);
        let kernels = [Some(self.table.kernels), self.table.retry.map(|retry| retry.kernels)];
        for (totals, kernels) in self.totals.iter_mut().zip(kernels.into_iter().flatten()) {
            // The one that starts earlier comes first.
            let mut later = held;
            if old.start < new.start {
                totals.copy(spare, spare + 1);
                totals.copy(held, spare);
                later = spare + 1;
            }
            let [earlier, later] = totals.states([spare, later]);
            kernels.merge.call(
                isa,
                &Merge::run(&earlier, &later, old.start.abs_diff(new.start)),
                (),
            );
        }
        Subtree {
            chunks: old.chunks + new.chunks,
            count: old.count + new.count,
            start: old.start.min(new.start),
        }
    }

    /// All the subtrees, of which there is at least one, merged from the smallest up.
    pub(crate) fn merged(&self, isa: Supported) -> Result<Merged, OutOfMemory> {
        let _mode = DefaultFloatMode::enter();
        let mut copy = Self::new(self.table, self.params, self.results);
        copy.subtrees.extend(&self.subtrees);
        copy.subtrees.sort_unstable_by_key(|subtree| Reverse(subtree.chunks));
        let smallest = copy.subtrees.pop().expect("there is a subtree");
        copy.make_room()?;
        for (number, subtree) in self.subtrees.iter().enumerate() {
            let larger = self.subtrees.iter().filter(|it| it.chunks > subtree.chunks).count();
            copy.copy_slot(self, number, larger);
        }
        (0..copy.subtrees.len()).rev().fold(smallest, |new, held| copy.merge(new, held, isa));
        Ok(Merged { copy, count: self.count(), isa })
    }
}

/// The totals of all the chunks, which a copy of the subtrees has in the slot after the last.
pub(crate) struct Merged {
    copy: Partials,
    count: usize,
    isa: Supported,
}

impl Merged {
    /// Writes every result to a row-major output.
    pub(crate) fn write(self, output: &OutputMemory<'_>, mut part: OutputPart) {
        let (Self { mut copy, count, isa }, _mode) = (self, DefaultFloatMode::enter());
        let [[own], [retried]] = copy.totals.each_mut().map(|it| it.states([copy.subtrees.len()]));
        let totals = &Totals::new(own, count, &copy.params);
        ResultWriter::new(copy.table, isa, output).write_totals(
            &mut part,
            totals,
            |some| [Places::line(some.start, Extent { len: some.len(), stride: 1 })].into_iter(),
            &mut |batch, mender| {
                mender.refold(batch, totals, &|batch, take| {
                    take(batch, retried.window(batch.first, batch.flags.len()))
                })
            },
        );
    }
}

/// Takes a call's totals in place of its results, and puts them in one slot.
struct Collector<'a> {
    table: &'static OpTable,
    isa: Supported,
    slot: usize,
    totals: Mutex<&'a mut [TotalSlots; 2]>,
}

impl Collector<'_> {
    /// Runs `work` with the slot of the op's own totals, and that of its retry's.
    fn with_slot(&self, work: impl FnOnce([StateArrays<'_>; 2])) {
        let totals = &mut **self.totals.lock().unwrap_or_else(PoisonError::into_inner);
        work(totals.each_mut().map(|it| it.states([self.slot])[0]));
    }
}

impl Sink for Collector<'_> {
    fn write(&self, plan: &Plan, part: &mut OutputPart, totals: &Totals<'_>, refold: Refold<'_>) {
        let (&Self { table, isa, .. }, first, mut done) = (self, part.remaining().start, 0);
        self.with_slot(|[own, retried]| {
            let places = plan.places(first..first + totals.len());
            for (start, line) in places.flat_map(|it| it.line_starts().map(move |at| (at, it.line)))
            {
                let together = if line.stride == 1 { line.len } else { 1 };
                for step in (0..line.len).step_by(together) {
                    let at = start.wrapping_add_signed(step as isize * line.stride);
                    let some = &totals.range(done..done + together);
                    own.skip(at).copy_from(&some.states);
                    if let Some(retry) = table.retry {
                        (retry.adopt)(some, &retried.skip(at));
                    }
                    done += together;
                }
            }
        });
        find_faults((&table.finishing, isa), totals, 0, &mut |batch| {
            refold(batch, &mut |some, states| {
                self.with_slot(|[_, retried]| {
                    for number in some.faults() {
                        for place in plan.places(first + number..first + number + 1) {
                            retried
                                .skip(place.first)
                                .copy_from(&states.window(number - some.first, 1));
                        }
                    }
                });
            });
        });
        part.count_as_kept(totals.len());
    }
}
