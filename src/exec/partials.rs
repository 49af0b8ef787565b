//! The totals of an accumulator, which merge as a tree that grows with each chunk.

use std::sync::{Mutex, PoisonError};

use super::Call;
use super::output::{Batch, Sink, Ticket, finish_all};
use crate::Cast;
use crate::kernel::{Merge, Recipe, Totals};
use crate::op::traits::Params;
use crate::plan::Plan;
use crate::simd::Supported;

/// The allocator refused.
pub(crate) struct OutOfMemory;

/// A stack of subtrees, each with a total for every result, in row-major order. A subtree is merged
/// into the one below once it has about as many chunks, so the depth is the logarithm of their number.
pub(crate) struct Partials<Out: 'static> {
    recipe: &'static Recipe<Out>,
    params: Params,
    results: usize,
    subtrees: Vec<Subtree>,
    /// The op's own totals, and its rescue's. The chunks are gone by the time that a result turns out
    /// to need the rescue, so both are kept.
    totals: [Stack; 2],
}

#[derive(Clone, Copy)]
struct Subtree {
    chunks: usize,
    /// The elements in each of its totals.
    count: usize,
}

/// Totals of `total_bytes` each, aligned for any lane.
#[derive(Clone)]
struct Stack {
    total_bytes: usize,
    len: usize,
    words: Vec<u64>,
}

impl Stack {
    fn new(total_bytes: usize) -> Self {
        Self { total_bytes, len: 0, words: Vec::new() }
    }

    fn reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        let bytes = self.len.saturating_add(more).saturating_mul(self.total_bytes);
        self.words.try_reserve_exact(bytes.div_ceil(8) - self.words.len()).map_err(|_| OutOfMemory)
    }

    fn resize(&mut self, len: usize) {
        self.len = len;
        self.words.resize((len * self.total_bytes).div_ceil(8), 0);
    }

    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len * self.total_bytes]
    }

    /// Adds `more` totals, for which there is room, and lends them.
    fn grow(&mut self, more: usize) -> &mut [u8] {
        let start = self.len * self.total_bytes;
        self.resize(self.len + more);
        &mut bytemuck::cast_slice_mut(&mut self.words)[start..][..more * self.total_bytes]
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
        let totals = [recipe.kernels.total_bytes, rescue_bytes].map(Stack::new);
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

    fn reserve(&mut self, subtrees: usize) -> Result<(), OutOfMemory> {
        self.totals
            .iter_mut()
            .try_for_each(|stack| stack.reserve(subtrees.saturating_mul(self.results)))
    }

    /// Adds the totals of a call, whose recipe, parameters and number of results are these.
    pub(crate) fn update(&mut self, call: &Call<'_, Out>) -> Result<(), OutOfMemory> {
        self.reserve(1)?;
        let (recipe, isa) = (self.recipe, call.isa);
        let count = call.with_job(None, 0, |job| {
            let targets = Mutex::new(self.totals.each_mut().map(|stack| stack.grow(self.results)));
            let collector = Collector { recipe, isa, targets };
            job.run(call.serial, &collector, Ticket::for_totals(job.plan.results));
            job.plan.count
        });
        self.subtrees.push(Subtree { chunks: 1, count });
        self.balance(isa);
        Ok(())
    }

    /// Adds the totals of `other`, which has the same recipe, parameters and number of results.
    pub(crate) fn append(&mut self, other: &Self, isa: Supported) -> Result<(), OutOfMemory> {
        self.reserve(other.subtrees.len())?;
        for (stack, source) in self.totals.iter_mut().zip(&other.totals) {
            stack.grow(source.len).copy_from_slice(source.bytes());
        }
        self.subtrees.extend(&other.subtrees);
        for _ in 1..other.subtrees.len() {
            self.merge_top(isa);
        }
        self.balance(isa);
        Ok(())
    }

    fn balance(&mut self, isa: Supported) {
        while let [.., below, top] = self.subtrees[..]
            && below.chunks.ilog2() <= top.chunks.ilog2()
        {
            self.merge_top(isa);
        }
    }

    fn merge_top(&mut self, isa: Supported) {
        let [.., ref mut below, top] = self.subtrees[..] else { return };
        let (source, results) = (self.totals[0].len - self.results, self.results);
        let merge = Merge::run(source - results, source, results, below.count);
        let kernels = [Some(self.recipe.kernels), self.recipe.rescue.map(|rescue| rescue.kernels)];
        for (stack, kernels) in self.totals.iter_mut().zip(kernels) {
            if let Some(kernels) = kernels {
                kernels.merge.call(isa, &merge, bytemuck::cast_slice_mut(&mut stack.words));
            }
            stack.resize(source);
        }
        *below = Subtree { chunks: below.chunks + top.chunks, count: below.count + top.count };
        self.subtrees.pop();
    }

    /// Fills the empty `results`, which has room for them. There is at least one subtree.
    pub(crate) fn finish<U>(
        &self,
        isa: Supported,
        if_vacant: Option<U>,
        results: &mut Vec<U>,
    ) -> Result<(), OutOfMemory>
    where
        Out: Cast<U> + Copy,
        U: Copy,
    {
        let mut whole = Self::new(self.recipe, self.params, self.results);
        whole.append(self, isa)?;
        let totals = Totals::new(whole.totals[0].bytes(), self.count(), &self.params);
        let rescued = self.recipe.rescue.filter(|rescue| rescue.is_needed.call(isa, totals, ()));
        let batch = Batch {
            count: self.results,
            totals,
            rescued: rescued.map(|_| whole.totals[1].bytes()),
        };
        finish_all(self.recipe, isa, &batch, if_vacant, &mut |_, finished| {
            results.extend(finished)
        });
        Ok(())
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
