//! The totals of an accumulator, which merge as a tree that grows with each chunk.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use crate::array::Dims;
use crate::engine::call::Call;
use crate::engine::kernel::finish::Totals;
use crate::engine::kernel::merge::Merge;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::plan::Plan;
use crate::engine::results::{ResultWriter, Sink, TileTotals};
use crate::engine::table::OpTable;
use crate::op::params::Params;
use crate::simd::{DefaultFloatMode, Extent, Supported};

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

/// TotalSlots of totals, aligned for any lane.
#[derive(Clone)]
struct TotalSlots {
    /// The size of a total, and of a slot.
    total_bytes: usize,
    slot_bytes: usize,
    words: Vec<u64>,
}

impl TotalSlots {
    fn make_room(&mut self, slots: usize) -> Result<(), OutOfMemory> {
        let words = slots.saturating_mul(self.slot_bytes).div_ceil(8).max(self.words.len());
        self.words.try_reserve_exact(words - self.words.len()).map_err(|_| OutOfMemory)?;
        self.words.resize(words, 0);
        Ok(())
    }

    fn slot(&self, number: usize) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[number * self.slot_bytes..][..self.slot_bytes]
    }

    fn slot_mut(&mut self, number: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[number * self.slot_bytes..]
            [..self.slot_bytes]
    }

    fn copy(&mut self, from: usize, to: usize) {
        let (bytes, size) = (bytemuck::cast_slice_mut::<_, u8>(&mut self.words), self.slot_bytes);
        bytes.copy_within(from * size..(from + 1) * size, to * size);
    }
}

impl Partials {
    pub(crate) fn new(table: &'static OpTable, params: Params, results: usize) -> Self {
        let retry_bytes = table.retry.map_or(0, |retry| retry.kernels.total_bytes);
        let totals = [table.kernels.total_bytes, retry_bytes].map(|total_bytes| TotalSlots {
            total_bytes,
            slot_bytes: total_bytes.saturating_mul(results),
            words: Vec::new(),
        });
        Self { table, params, results, subtrees: Vec::new(), totals }
    }

    /// The bytes that one subtree takes for each result.
    pub(crate) fn total_bytes(&self) -> usize {
        self.totals[0].total_bytes + self.totals[1].total_bytes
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
        let (table, isa, spare, start) =
            (self.table, call.reducing.isa, self.subtrees.len(), self.count());
        call.with_job(&Dims::ANY_ROW_MAJOR, |job| {
            let targets = Mutex::new(self.totals.each_mut().map(|totals| totals.slot_mut(spare)));
            let collector = Collector { table, isa, targets };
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
            totals.slot_mut(to).copy_from_slice(source.slot(from));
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

    /// Merges a copy of subtree number `held` into `new`, whose totals are in the slot after the last.
    fn merge(&mut self, new: Subtree, held: usize, isa: Supported) -> Subtree {
        let (spare, results, old) = (self.subtrees.len(), self.results, self.subtrees[held]);
        let merge = Merge::run(
            spare * results,
            (spare + 1) * results,
            results,
            old.start.abs_diff(new.start),
        );
        let kernels = [Some(self.table.kernels), self.table.retry.map(|retry| retry.kernels)];
        for (totals, kernels) in self.totals.iter_mut().zip(kernels.into_iter().flatten()) {
            // The one that starts earlier comes first.
            if old.start < new.start {
                totals.copy(spare, spare + 1);
                totals.copy(held, spare);
            } else {
                totals.copy(held, spare + 1);
            }
            kernels.merge.call(isa, &merge, bytemuck::cast_slice_mut(&mut totals.words));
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
    pub(crate) fn write(&self, output: &OutputMemory<'_>, mut part: OutputPart) {
        let (Self { copy, count, isa }, _mode) = (self, DefaultFloatMode::enter());
        let [totals, retries] = copy.totals.each_ref().map(|it| it.slot(copy.subtrees.len()));
        let totals = Totals::new(totals, *count, &copy.params);
        let retry = copy.table.retry.filter(|retry| retry.is_needed.call(*isa, totals, ()));
        let tile = TileTotals { count: copy.results, totals, retried: retry.map(|_| retries) };
        ResultWriter { table: copy.table, isa: *isa, output }.write_totals(
            &mut part,
            &tile,
            |some| [Places::line(some.start, Extent { len: some.len(), stride: 1 })].into_iter(),
        );
    }
}

/// Takes a call's totals in place of its results.
struct Collector<'a> {
    table: &'static OpTable,
    isa: Supported,
    targets: Mutex<[&'a mut [u8]; 2]>,
}

impl Sink for Collector<'_> {
    fn write(&self, plan: &Plan, part: &mut OutputPart, batch: &TileTotals<'_>) {
        let [totals, retried] = &mut *self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let (first, size, mut done) = (part.remaining().start, self.table.kernels.total_bytes, 0);
        for Places { first: start, line: run, .. } in plan.places(first..first + batch.count) {
            for step in 0..run.len {
                let at = start.wrapping_add_signed(step as isize * run.stride);
                let total = batch.totals.range(done, 1, size);
                totals[at * size..][..size].copy_from_slice(total.bytes);
                if let Some(retry) = self.table.retry {
                    let size = retry.kernels.total_bytes;
                    let target = &mut retried[at * size..][..size];
                    // Whether its neighbours need a retry depends on the threads, and must not show.
                    match batch.retried.filter(|_| retry.is_needed.call(self.isa, total, ())) {
                        Some(source) => target.copy_from_slice(&source[done * size..][..size]),
                        None => (retry.adopt)(total, target),
                    }
                }
                done += 1;
            }
        }
        part.count_as_kept(batch.count);
    }
}
