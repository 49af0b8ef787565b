//! Turns some labels into the numbers of their slots, and checks them.

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::Range;

use crate::engine::kernel::order::GROUP_COPIES;
use crate::groups::labels::Groups;
use crate::input::integers::{Integers, Listed, outside, with_list};
use crate::simd::{AHEAD_BYTES, Entry, Kernel, Shuffles, Signature, barrier, prefetch};

/// After a table's slots come this many more, for the rows that are in none of its groups. Those rows take turns, so
/// that none waits for the one before.
pub(crate) const SPARE_SLOTS: usize = ROUND;

/// Labels are converted this many at a time, which gives each copy of a table the same turns in every round.
const ROUND: usize = GROUP_COPIES;

/// The labels from number `first` on, which is a multiple of `copies`.
pub(crate) struct LabelBatch<'a> {
    pub(crate) groups: &'a Groups<'a>,
    pub(crate) first: usize,
    /// The groups that the table has, and how many slots it has for each.
    pub(crate) wanted: Range<usize>,
    pub(crate) copies: usize,
}

impl<'a> LabelBatch<'a> {
    /// So many of the labels, if they are their slots as they are. They are then still to be checked.
    pub(crate) fn as_slots(&self, len: usize) -> Option<&'a [u64]> {
        let Groups { labels, count, skips_negative } = *self.groups;
        let slots = match labels {
            _ if self.copies > 1 || self.wanted.len() < count => return None,
            Integers::U64(labels) => labels,
            Integers::I64(labels) if !skips_negative => bytemuck::cast_slice(labels),
            _ => return None,
        };
        Some(&slots[self.first..][..len])
    }
}

/// The signature that fills its output with a slot for each label, and returns whether all the labels are good.
pub(crate) struct FindSlots;

impl Signature for FindSlots {
    type Input<'a> = LabelBatch<'a>;
    type Output<'a> = &'a mut [u64];
    type Result = bool;
}

/// Plain loops, which the compiler vectorises for each instruction set.
pub(crate) const FIND_SLOTS: Entry<FindSlots> = Entry::new::<FindSlots>();

impl Kernel<FindSlots> for FindSlots {
    #[inline(always)]
    fn run<S: Shuffles>(batch: LabelBatch<'_>, slots: &mut [u64]) -> bool {
        with_list!(batch.groups.labels, |list| find(
            &list[batch.first..][..slots.len()],
            &batch,
            slots
        ))
    }
}

#[inline(always)]
fn find<I: Listed>(labels: &[I], batch: &LabelBatch<'_>, slots: &mut [u64]) -> bool {
    let LabelBatch { groups: &Groups { count, skips_negative, .. }, ref wanted, copies, .. } =
        *batch;
    let (first, len, mut faults) = (wanted.start as u64, wanted.len(), 0);
    let turns: [u64; ROUND] = from_fn(|at| ((at & (copies - 1)) * len) as u64);
    if len == count && !skips_negative {
        in_rounds(labels, slots, |label, turn| {
            faults |= outside(label, count);
            label.bits().wrapping_add(turns[turn])
        });
    } else {
        let skipped = u64::from(I::SIGNED && skips_negative) << 63;
        in_rounds(labels, slots, |label, turn| {
            faults |= outside(label, count) & !(label.bits() & skipped);
            let (at, spare) = (label.bits().wrapping_sub(first), (copies * len + turn) as u64);
            select_unpredictable(outside(at, len) >> 63 == 0, at.wrapping_add(turns[turn]), spare)
        });
    }
    faults >> 63 == 0
}

/// Fills `slots` with what `find` makes of each label and its place in its round.
#[inline(always)]
fn in_rounds<I: Copy>(labels: &[I], slots: &mut [u64], mut find: impl FnMut(I, usize) -> u64) {
    let ((rounds, rest), (slot_rounds, slot_rest)) =
        (labels.as_chunks::<ROUND>(), slots.as_chunks_mut::<ROUND>());
    for (slots, labels) in slot_rounds.iter_mut().zip(rounds) {
        prefetch(labels.as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES), 1);
        let labels = *labels;
        for turn in 0..ROUND {
            slots[turn] = find(labels[turn], turn);
        }
        // The compiler would otherwise make vectors across the rounds.
        barrier();
    }
    for (turn, (slot, &label)) in slot_rest.iter_mut().zip(rest).enumerate() {
        *slot = find(label, turn);
    }
}
