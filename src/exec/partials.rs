//! The totals of an accumulator, which merge as a tree that grows with each chunk.

use std::cmp::Reverse;
use std::sync::{Mutex, PoisonError};

use super::output::{Batch, Sink, Ticket, finish_all};
use super::{Call, Overflow};
use crate::Cast;
use crate::kernel::{Merge, Recipe, Totals};
use crate::op::traits::Params;
use crate::plan::Plan;
use crate::simd::{DefaultFloatMode, Supported};

/// The allocator refused.
pub(crate) struct OutOfMemory;

/// Some subtrees, each with a *slot* that has a total for every result, in row-major order. Two subtrees
/// merge once they have about as many chunks, whichever accumulators those came from. So no chunk goes
/// through more merges than the logarithm of their number.
///
/// A new subtree is made and merged in the slots after the last, and only then takes its place. So a
/// panic in a user's op changes nothing.
pub(crate) struct Partials<Out: 'static> {
    recipe: &'static Recipe<Out>,
    params: Params,
    results: usize,
    subtrees: Vec<Subtree>,
    /// The op's own totals, and its rescue's. The chunks are gone by the time that a result turns out
    /// to need the rescue, so both are kept.
    totals: [Slots; 2],
}

#[derive(Clone, Copy)]
struct Subtree {
    chunks: usize,
    /// The elements in each of its totals.
    count: usize,
    /// The position of its first element, which its own positions count from. Its chunks need not adjoin.
    start: usize,
}

/// Slots of totals, aligned for any lane.
#[derive(Clone)]
struct Slots {
    /// The size of a total, and of a slot.
    total_bytes: usize,
    slot_bytes: usize,
    words: Vec<u64>,
}

impl Slots {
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

impl<Out> Clone for Partials<Out> {
    fn clone(&self) -> Self {
        Self { subtrees: self.subtrees.clone(), totals: self.totals.clone(), ..*self }
    }
}

impl<Out> Partials<Out> {
    pub(crate) fn new(recipe: &'static Recipe<Out>, params: Params, results: usize) -> Self {
        let rescue_bytes = recipe.rescue.map_or(0, |rescue| rescue.kernels.total_bytes);
        let totals = [recipe.kernels.total_bytes, rescue_bytes].map(|total_bytes| Slots {
            total_bytes,
            slot_bytes: total_bytes.saturating_mul(results),
            words: Vec::new(),
        });
        Self { recipe, params, results, subtrees: Vec::new(), totals }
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

    /// Adds the totals of a call, whose recipe, parameters and number of results are these.
    pub(crate) fn update(&mut self, call: &Call<'_, Out>) -> Result<(), OutOfMemory> {
        self.make_room()?;
        let (recipe, isa, spare, start) =
            (self.recipe, call.isa, self.subtrees.len(), self.count());
        call.with_job(None, 0, |job| {
            let targets = Mutex::new(self.totals.each_mut().map(|totals| totals.slot_mut(spare)));
            let collector = Collector { recipe, isa, targets };
            job.run(call.serial, &collector, Ticket::for_totals(job.plan.results));
            self.insert(Subtree { chunks: 1, count: job.plan.count, start }, isa);
        });
        Ok(())
    }

    /// Adds the totals of `other`, which has the same recipe, parameters and number of results.
    pub(crate) fn append(&mut self, other: &Self, isa: Supported) -> Result<(), OutOfMemory> {
        let (mut both, _mode) =
            (Self::new(self.recipe, self.params, self.results), DefaultFloatMode::enter());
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
        let kernels = [Some(self.recipe.kernels), self.recipe.rescue.map(|rescue| rescue.kernels)];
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

    /// A copy that has all the subtrees, merged from the smallest up, in the slot after the last.
    fn merged(&self, isa: Supported) -> Result<Self, OutOfMemory> {
        let mut copy = Self::new(self.recipe, self.params, self.results);
        copy.subtrees.extend(&self.subtrees);
        copy.subtrees.sort_unstable_by_key(|subtree| Reverse(subtree.chunks));
        let smallest = copy.subtrees.pop().expect("there is a subtree");
        copy.make_room()?;
        for (number, subtree) in self.subtrees.iter().enumerate() {
            let larger = self.subtrees.iter().filter(|it| it.chunks > subtree.chunks).count();
            copy.copy_slot(self, number, larger);
        }
        (0..copy.subtrees.len()).rev().fold(smallest, |new, held| copy.merge(new, held, isa));
        Ok(copy)
    }

    /// Fills the empty `results`, which has room for them. There is at least one subtree.
    pub(crate) fn finish<U>(
        &self,
        isa: Supported,
        if_vacant: Option<U>,
        results: &mut Vec<U>,
    ) -> Result<Result<(), Overflow>, OutOfMemory>
    where
        Out: Cast<U> + Copy,
        U: Copy,
    {
        let _mode = DefaultFloatMode::enter();
        let merged = self.merged(isa)?;
        let [totals, rescues] = merged.totals.each_ref().map(|it| it.slot(merged.subtrees.len()));
        let totals = Totals::new(totals, self.count(), &self.params);
        let rescued = self.recipe.rescue.filter(|rescue| rescue.is_needed.call(isa, totals, ()));
        let batch = Batch { count: self.results, totals, rescued: rescued.map(|_| rescues) };
        Ok(finish_all(self.recipe, isa, &batch, if_vacant, &mut |_, finished| {
            results.extend(finished)
        }))
    }
}

/// Takes a call's totals in place of its results.
struct Collector<'a, Out: 'static> {
    recipe: &'static Recipe<Out>,
    isa: Supported,
    targets: Mutex<[&'a mut [u8]; 2]>,
}

impl<Out> Sink for Collector<'_, Out> {
    fn write(&self, plan: &Plan, ticket: &mut Ticket, batch: &Batch<'_>) {
        let [totals, rescued] = &mut *self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let (first, size, mut done) =
            (ticket.first(batch.count), self.recipe.kernels.total_bytes, 0);
        while done < batch.count {
            let (start, run) = plan.output_at(first + done);
            for step in 0..run.len.min(batch.count - done) {
                let at = start.wrapping_add_signed(step as isize * run.stride);
                let total = batch.totals.range(done, 1, size);
                totals[at * size..][..size].copy_from_slice(total.bytes);
                if let Some(rescue) = self.recipe.rescue {
                    let size = rescue.kernels.total_bytes;
                    let target = &mut rescued[at * size..][..size];
                    // Whether its neighbours need a rescue depends on the threads, and must not show.
                    match batch.rescued.filter(|_| rescue.is_needed.call(self.isa, total, ())) {
                        Some(source) => target.copy_from_slice(&source[done * size..][..size]),
                        None => (rescue.adopt)(total, target),
                    }
                }
                done += 1;
            }
        }
        ticket.redeem(batch.count);
    }
}
