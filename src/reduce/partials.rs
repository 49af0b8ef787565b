//! The totals of an accumulator, which merge as a tree that grows with each chunk.

use std::cmp::Reverse;
use std::marker::PhantomData;
use std::sync::Mutex;

use arrayvec::ArrayVec;

use super::collector::{Collector, OutOfMemory, SetTallies, TotalSlots};
use crate::array::{Convert, Dims, Element};
use crate::engine::call::Call;
use crate::engine::job::Reducing;
use crate::engine::kernel::finish::Totals;
use crate::engine::kernel::merge::Merge;
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::results::{ResultWriter, Sink};
use crate::engine::table::{OpTable, TableOf};
use crate::engine::tuple::Member;
use crate::groups::totals::GroupTotals;
use crate::op::declaration::Declaration;
use crate::op::filter::Tally;
use crate::op::members::MAX_MEMBERS;
use crate::op::params::Params;
use crate::op::skipping::Masked;
use crate::simd::{DefaultFloatMode, Extent, StateArrays, StateForm, Supported};
#[cfg(feature = "serde")]
use {
    super::stored::{Numbers, StoredPartials, require, room},
    crate::Error,
};

/// What partials need of an op to take masked chunks.
#[derive(Clone, Copy)]
pub(crate) struct Masking {
    pub(crate) table: &'static OpTable,
    /// For the op's totals and for its retry's, sets each tally.
    tallies: [SetTallies; 2],
}

pub(crate) struct MaskingOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> MaskingOf<O, T> {
    pub(crate) const MASKING: Masking = Masking {
        table: TableOf::<Masked<O>, T>::TABLE,
        tallies: [Self::tally, MaskingOf::<O::Retry, T>::tally],
    };

    fn tally(totals: &StateArrays<'_>, count: &dyn Fn(usize) -> usize) {
        let last = TableOf::<Masked<O>, T>::TOTALS.arrays - 1;
        for at in 0..totals.len() {
            let tally = if O::Tally::COUNTS { count(at) } else { usize::from(count(at) == 0) };
            totals.write::<O::Total>(last, at, tally.convert());
        }
    }
}

/// Some subtrees, each with a *slot* that has a total for every result, in row-major order. Two subtrees
/// merge once they have about as many chunks, whichever accumulators those came from. So no chunk goes
/// through more merges than the logarithm of their number.
///
/// A new subtree is made and merged in the slots after the last, and only then takes its place. So a
/// panic in a user's op changes nothing.
#[derive(Clone)]
pub(crate) struct Partials {
    table: &'static OpTable,
    /// From the first mask on, the table is this one's.
    masking: Option<Masking>,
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

impl Partials {
    pub(crate) fn new(table: &'static OpTable, params: Params, results: usize) -> Self {
        let own = table.kernels.totals;
        let retried = table.retry.map_or(StateForm { arrays: 0, ..own }, |it| it.kernels.totals);
        let totals = [own, retried].map(|form| TotalSlots { form, results, bytes: Vec::new() });
        Self { table, masking: None, params, results, subtrees: Vec::new(), totals }
    }

    /// The same op and number of results, with no subtrees.
    fn emptied(&self) -> Self {
        Self { masking: self.masking, ..Self::new(self.table, self.params, self.results) }
    }

    /// Gives every total a tally, unless it has one, so that masked chunks can follow.
    pub(crate) fn take_masks(&mut self, masking: Masking) -> Result<(), OutOfMemory> {
        if self.masking.is_none() {
            let mut masked = Self::new(masking.table, self.params, self.results);
            masked.masking = Some(masking);
            for (number, &subtree) in self.subtrees.iter().enumerate() {
                masked.make_room()?;
                masked.copy_slot(self, number, number);
                masked.subtrees.push(subtree);
            }
            *self = masked;
        }
        Ok(())
    }

    /// Gives the totals in a slot the tally of `count` elements that no mask left out, if totals have tallies.
    fn tally(&mut self, slot: usize, count: usize) {
        for (totals, tally) in
            self.totals.iter_mut().zip(self.masking.iter().flat_map(|it| it.tallies))
        {
            if totals.form.arrays > 0 {
                tally(&totals.states([slot])[0], &|_| count);
            }
        }
    }

    /// The bytes that one subtree takes for each result.
    pub(crate) fn total_bytes(&self) -> usize {
        self.totals[0].form.bytes() + self.totals[1].form.bytes()
    }

    /// The elements in each result so far.
    pub(crate) fn count(&self) -> usize {
        self.subtrees.iter().map(|subtree| subtree.count).sum()
    }

    /// The most that any of its counts can be. An empty chunk of groups counts as a chunk, but has no element.
    pub(crate) fn load(&self) -> usize {
        self.count().max(self.subtrees.iter().map(|subtree| subtree.chunks).sum())
    }

    /// Makes room for a new subtree, and for its merges if there is any other.
    fn make_room(&mut self) -> Result<(), OutOfMemory> {
        let slots = self.subtrees.len() + if self.subtrees.is_empty() { 1 } else { 2 };
        self.totals.iter_mut().try_for_each(|totals| totals.make_room(slots))
    }

    /// Adds the totals of a call, with `count` elements in each, to the partials of each member. Those take masks if the
    /// call has one.
    pub(crate) fn update_all(
        all: &mut [Self],
        members: &[Member],
        call: &Call<'_>,
        count: usize,
    ) -> Result<(), OutOfMemory> {
        let Reducing { isa, operands, inputs, .. } = call.reducing;
        Self::add_all(all, members, (count, isa), operands.len() > inputs, |collectors| {
            let sinks = collectors.iter().map(|it| (it as &dyn Sink, &Dims::ANY_ROW_MAJOR));
            let parts =
                collectors.iter().map(|it| OutputPart::with_no_output(it.results)).collect();
            call.run_members(members, &ArrayVec::<_, MAX_MEMBERS>::from_iter(sinks), parts);
        })
    }

    /// The same for the totals of groups, on an axis of `count` positions. To a group, a mask leaves out the others'
    /// positions, so the partials must take masks.
    pub(crate) fn update_groups(
        all: &mut [Self],
        members: &[Member],
        (count, isa): (usize, Supported),
        (totals, is_masked): (&mut GroupTotals<'_>, bool),
    ) -> Result<(), OutOfMemory> {
        Self::add_all(all, members, (count, isa), is_masked, |collectors| {
            totals.visit(&mut |batch, places| {
                collectors[batch.member].put(
                    &batch.totals,
                    places,
                    batch.retried.map(|it| (it, batch.finishing)),
                )
            });
        })
    }

    /// Adds a subtree that `collect` fills. Its totals come with tallies if they are `masked`.
    fn add_all(
        all: &mut [Self],
        members: &[Member],
        (count, isa): (usize, Supported),
        masked: bool,
        collect: impl FnOnce(&[Collector<'_>]),
    ) -> Result<(), OutOfMemory> {
        all.iter_mut().try_for_each(Self::make_room)?;
        let (slot, start, _mode) =
            (all[0].subtrees.len(), all[0].count(), DefaultFloatMode::enter());
        let collectors =
            all.iter_mut().zip(members).map(|(partials, &Member { table, .. })| Collector {
                table,
                isa,
                slot,
                results: partials.results,
                tallies: partials.masking.filter(|_| !masked).map(|it| it.tallies),
                totals: Mutex::new(&mut partials.totals),
            });
        collect(&ArrayVec::<_, MAX_MEMBERS>::from_iter(collectors));

        let (new, mut merged) = (Subtree { chunks: 1, count, start }, None);
        all.iter_mut().for_each(|partials| merged = Some(partials.carry(new, isa)));
        // A user's op can no longer panic.
        all.iter_mut().for_each(|it| it.commit(new, merged.expect("there is a member")));
        Ok(())
    }

    /// These totals, and then those of `other`, which has the same op and number of results.
    pub(crate) fn joined(&self, other: &Self, isa: Supported) -> Result<Self, OutOfMemory> {
        let mut both = if other.masking.is_some() { other.emptied() } else { self.emptied() };
        let _mode = DefaultFloatMode::enter();
        for (source, before) in [(self, 0), (other, self.count())] {
            for (number, &subtree) in source.subtrees.iter().enumerate() {
                both.make_room()?;
                both.copy_slot(source, number, both.subtrees.len());
                let new = Subtree { start: before + subtree.start, ..subtree };
                let merged = both.carry(new, isa);
                both.commit(new, merged);
            }
        }
        Ok(both)
    }

    /// Copies the totals of subtree number `from`. A tally comes last, so any that they lack can be added.
    fn copy_slot(&mut self, source: &Self, from: usize, to: usize) {
        for (totals, source) in self.totals.iter_mut().zip(&source.totals) {
            let (target, bytes) = (totals.range(to), &source.bytes[source.range(from)]);
            totals.bytes[target][..bytes.len()].copy_from_slice(bytes);
        }
        if source.masking.is_none() {
            self.tally(to, source.subtrees[from].count);
        }
    }

    /// Merges `new`, whose totals are in the slot after the last, with each subtree that it matches in size, as in
    /// adding 1 to a binary number. Those subtrees stay as they are.
    fn carry(&mut self, mut new: Subtree, isa: Supported) -> Subtree {
        while let Some(held) =
            self.subtrees.iter().position(|it| it.chunks.ilog2() == new.chunks.ilog2())
        {
            new = self.merge(new, held, isa);
        }
        new
    }

    /// Puts what `carry` has `merged` from `new` in the place of the subtrees that went into it.
    fn commit(&mut self, new: Subtree, merged: Subtree) {
        self.subtrees.push(merged);
        let (mut from, mut to, gone) = (0, 0, new.chunks.ilog2()..merged.chunks.ilog2());
        self.subtrees.retain(|subtree| {
            let stays = !gone.contains(&subtree.chunks.ilog2());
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
        let mut copy = self.emptied();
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

#[cfg(feature = "serde")]
impl Partials {
    pub(super) fn stored(&self) -> StoredPartials<'_> {
        StoredPartials {
            has_tallies: self.masking.is_some(),
            subtrees: self.subtrees.iter().map(|it| [it.chunks, it.count, it.start]).collect(),
            totals: self.totals.each_ref().map(|it| {
                let used = &it.bytes[..it.range(self.subtrees.len()).start];
                (it.form.arrays, Numbers::new(used, it.form.number_bytes))
            }),
        }
    }

    /// Checks all that the other methods rely on. `masking` is the member's, if the totals have tallies.
    pub(super) fn restored(
        stored: &StoredPartials<'_>,
        (member, masking): (&Member, Option<Masking>),
        results: usize,
    ) -> Result<Self, Error> {
        let table = masking.map_or(member.table, |it| it.table);
        let mut partials = Self { masking, ..Self::new(table, member.params, results) };

        let sum =
            |at: usize| stored.subtrees.iter().try_fold(0usize, |sum, it| sum.checked_add(it[at]));
        let (total, mut sizes) = (sum(0).and(sum(1)), 0usize);
        for &[chunks, count, start] in &stored.subtrees {
            let size = chunks.checked_ilog2().map_or(0, |log| 1 << log);
            let is_inside = total.is_some_and(|total| start <= total - count);
            let is_valid = size & !sizes != 0 && is_inside && (count > 0 || masking.is_some());
            require(is_valid, "no chunks give such partial results")?;
            sizes |= size;
            partials.subtrees.push(Subtree { chunks, count, start });
        }

        for (totals, (arrays, numbers)) in partials.totals.iter_mut().zip(&stored.totals) {
            let len =
                totals.form.bytes().saturating_mul(results).saturating_mul(stored.subtrees.len());
            let bytes = numbers.native(totals.form.number_bytes);
            let bytes = bytes.filter(|it| it.len() == len && *arrays == totals.form.arrays);
            require(bytes.is_some(), "their totals do not have the size of this op's")?;
            totals.bytes = room(len)?;
            totals.bytes.extend_from_slice(&bytes.unwrap_or_default());
        }
        Ok(partials)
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
