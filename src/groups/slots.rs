//! The tables that rows are scattered to.
//!
//! A running total for each group would round too often, or wrap its lanes. So a slot takes a *pass* of rows into a
//! partial, and then *flushes* that into its total. A total that has taken a *span* of rows is *spilled* to a list,
//! whose entries for each slot merge as a tree in the end.

use std::cell::Cell;

use crate::engine::kernel::merge::Merge;
use crate::engine::table::Kernels;
use crate::engine::tree::merges;
use crate::simd::{MAX_VECTOR_BYTES, StateArrays, StateForm, Supported};

/// Takes the room for `len` states off the start of `memory`, with that for a vector past their end.
fn take_states<'a>(memory: &mut &'a mut [u8], form: StateForm, len: usize) -> StateArrays<'a> {
    let room =
        memory.split_off_mut(..states_bytes(form, len)).expect("the memory was sized for it");
    StateArrays::new(room, form, form.padded(len))
}

/// The bytes that those take, or `usize::MAX` if no allocator could grant them.
fn states_bytes(form: StateForm, len: usize) -> usize {
    if len > isize::MAX as usize / form.number_bytes {
        return usize::MAX;
    }
    form.padded(len).saturating_mul(form.bytes())
}

/// The same for `len` numbers.
fn take_numbers<'a, N: bytemuck::Pod>(memory: &mut &'a mut [u8], len: usize) -> &'a [Cell<N>] {
    let room =
        memory.split_off_mut(..numbers_bytes::<N>(len)).expect("the memory was sized for it");
    Cell::from_mut(bytemuck::cast_slice_mut(&mut room[..len * size_of::<N>()])).as_slice_of_cells()
}

fn numbers_bytes<N>(len: usize) -> usize {
    len.saturating_mul(size_of::<N>())
        .checked_next_multiple_of(MAX_VECTOR_BYTES)
        .unwrap_or(usize::MAX)
}

/// The sizes of one op's tables.
#[derive(Clone, Copy)]
pub(crate) struct TableSize {
    pub(super) kernels: &'static Kernels,
    pub(super) slots: usize,
    /// The columns of a slot.
    pub(super) width: usize,
    /// The most totals that are spilled.
    pub(super) spills: usize,
}

/// A table of partials that is up to this large starts each slot on a vector. A load must otherwise wait for any store to
/// the slot before.
const PADDED_BYTES: usize = 256 << 10;

impl TableSize {
    /// From one slot's partials to the next one's.
    fn pitch(&self) -> usize {
        let form = self.kernels.partials;
        let padded = self.width.next_multiple_of(MAX_VECTOR_BYTES / form.number_bytes);
        let is_small = self.slots.saturating_mul(padded * form.bytes()) <= PADDED_BYTES;
        if is_small && self.width > 1 { padded } else { self.width }
    }

    fn starts(&self) -> usize {
        if self.kernels.traits.positions { self.slots } else { 0 }
    }

    pub(super) fn totals_bytes(&self) -> usize {
        let states = states_bytes(self.kernels.totals, self.slots.saturating_mul(self.width));
        states.saturating_add(numbers_bytes::<usize>(self.slots))
    }

    /// Takes [`totals_bytes`](Self::totals_bytes) off the start of `memory`.
    pub(super) fn take_totals<'a>(&self, memory: &mut &'a mut [u8]) -> SlotTotals<'a> {
        let states = take_states(memory, self.kernels.totals, self.slots * self.width);
        SlotTotals { states, counts: take_numbers(memory, self.slots), width: self.width }
    }

    pub(super) fn passes_bytes(&self) -> usize {
        // A narrower strip may be padded where the widest is not.
        let padded = (PADDED_BYTES / self.kernels.partials.bytes())
            .min(self.slots.saturating_mul(self.width + MAX_VECTOR_BYTES));
        let parts = [
            states_bytes(
                self.kernels.partials,
                self.slots.saturating_mul(self.width).max(padded * usize::from(self.width > 1)),
            ),
            numbers_bytes::<u8>(self.slots),
            numbers_bytes::<usize>(self.starts()),
            states_bytes(self.kernels.totals, self.spills.saturating_mul(self.width)),
            numbers_bytes::<usize>(self.spills),
        ];
        parts.into_iter().fold(0, usize::saturating_add)
    }

    /// Takes up to [`passes_bytes`](Self::passes_bytes) off the start of `memory`, which are zeros.
    pub(super) fn take_passes<'a>(&self, memory: &mut &'a mut [u8]) -> Passes<'a> {
        Passes {
            partials: take_states(memory, self.kernels.partials, self.slots * self.pitch()),
            pitch: self.pitch(),
            steps: take_numbers(memory, self.slots),
            starts: take_numbers(memory, self.starts()),
            spills: take_states(memory, self.kernels.totals, self.spills * self.width),
            spilled_slots: take_numbers(memory, self.spills),
            spilled: Cell::new(0),
        }
    }
}

/// A row of totals for each slot, and how many rows went into them. Those of no rows are the identity.
#[derive(Clone, Copy)]
pub(crate) struct SlotTotals<'a> {
    pub(crate) states: StateArrays<'a>,
    pub(crate) counts: &'a [Cell<usize>],
    pub(crate) width: usize,
}

impl SlotTotals<'_> {
    /// The `len` slots from number `first` on.
    pub(super) fn window(self, first: usize, len: usize) -> Self {
        let states = self.states.window(first * self.width, len * self.width);
        Self { states, counts: &self.counts[first..][..len], ..self }
    }

    /// Takes in the totals of later rows, slot by slot.
    pub(super) fn merge(&self, later: &Self, (kernels, isa): (&Kernels, Supported)) {
        let merge = |earlier: Self, later: Self| {
            kernels.merge.call(isa, &Merge::run(&earlier.states, &later.states, 0), ())
        };
        let len = later.counts.len();
        if !kernels.traits.positions {
            merge(*self, later.window(0, len));
        } else {
            // The identity has a position too, which could win a tie.
            let (kind, mut first) =
                (|at: usize| [self, later].map(|it| it.counts[at].get() > 0), 0);
            while first < len {
                let alike = (first..len).take_while(|&at| kind(at) == kind(first)).count();
                let [earlier, later] = [self, later].map(|it| it.window(first, alike));
                match kind(first) {
                    [true, true] => merge(earlier, later),
                    [false, true] => earlier.states.copy_from(&later.states),
                    [_, false] => {}
                }
                first += alike;
            }
        }
        self.counts
            .iter()
            .zip(later.counts)
            .for_each(|(count, more)| count.set(count.get() + more.get()));
    }
}

/// What the slots hold besides their totals, while rows are scattered to them.
pub(crate) struct Passes<'a> {
    pub(crate) partials: StateArrays<'a>,
    pub(crate) pitch: usize,
    /// The rows in each slot's partials.
    pub(crate) steps: &'a [Cell<u8>],
    /// For an op with positions, that of the first of those rows.
    pub(crate) starts: &'a [Cell<usize>],
    spills: StateArrays<'a>,
    /// The slot of each spill.
    spilled_slots: &'a [Cell<usize>],
    spilled: Cell<usize>,
}

impl Passes<'_> {
    /// Adds the totals of a slot to the list.
    #[inline(never)]
    pub(crate) fn spill(&self, totals: &SlotTotals<'_>, slot: usize) {
        let number = self.spilled.replace(self.spilled.get() + 1);
        self.spills.skip(number * totals.width).copy_from(&totals.window(slot, 1).states);
        self.spilled_slots[number].set(slot);
    }

    /// Empties the list. Each slot's spills merge as a tree, and then with the totals that came after them. `order` has
    /// room for the number of each spill.
    pub(super) fn merge_spills(
        &self,
        totals: &SlotTotals<'_>,
        order: &mut [usize],
        (kernels, isa): (&Kernels, Supported),
    ) {
        let merge = |earlier, later| kernels.merge.call(isa, &Merge::run(&earlier, &later, 0), ());
        let spill = |number: usize| self.spills.window(number * totals.width, totals.width);
        let (slot_of, order) =
            (|number: usize| self.spilled_slots[number].get(), &mut order[..self.spilled.take()]);
        order.iter_mut().zip(0..).for_each(|(place, number)| *place = number);
        order.sort_unstable_by_key(|&number| (slot_of(number), number));
        for own in order.chunk_by(|&a, &b| slot_of(a) == slot_of(b)) {
            merges(own.len())
                .for_each(|[earlier, later]| merge(spill(own[earlier]), spill(own[later])));
            let last = totals.window(slot_of(own[0]), 1).states;
            merge(spill(own[0]), last);
            last.copy_from(&spill(own[0]));
        }
    }
}
