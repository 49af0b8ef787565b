//! Turns some labels into the numbers of their slots, and checks them.

use std::ops::Range;

use crate::engine::kernel::order::GROUP_COPIES;
use crate::groups::labels::Groups;
use crate::input::integers::{Listed, outside, with_list};
use crate::simd::{Entry, Kernel, Shuffles, Signature};

/// After a table's slots come this many more, for the rows that are in none of its groups. Those rows take turns, so
/// that none waits for the one before.
pub(crate) const SPARE_SLOTS: usize = GROUP_COPIES;

/// Labels are converted this many at a time, which gives each copy of a table the same turns in every round.
const ROUND: usize = 16;

/// The labels from number `first` on, which is a multiple of `copies`.
pub(crate) struct LabelBatch<'a> {
    pub(crate) groups: &'a Groups<'a>,
    pub(crate) first: usize,
    /// The groups that the table has, and how many slots it has for each.
    pub(crate) wanted: Range<usize>,
    pub(crate) copies: usize,
}

/// The signature that fills its output with a slot for each label, and returns whether all the labels are good.
pub(crate) struct FindSlots;

impl Signature for FindSlots {
    type Input<'a> = LabelBatch<'a>;
    type Output<'a> = &'a mut [u32];
    type Result = bool;
}

/// Plain loops, which the compiler vectorises for each instruction set.
pub(crate) const FIND_SLOTS: Entry<FindSlots> = Entry::new::<FindSlots>();

impl Kernel<FindSlots> for FindSlots {
    #[inline(always)]
    fn run<S: Shuffles>(batch: LabelBatch<'_>, slots: &mut [u32]) -> bool {
        with_list!(batch.groups.labels, |list| find(
            &list[batch.first..][..slots.len()],
            &batch,
            slots
        ))
    }
}

#[inline(always)]
fn find<I: Listed>(labels: &[I], batch: &LabelBatch<'_>, slots: &mut [u32]) -> bool {
    let LabelBatch { groups: &Groups { count, skips_negative, .. }, ref wanted, copies, .. } =
        *batch;
    let mut faults = 0;
    if wanted.len() == count && !skips_negative {
        for (slot, &label) in slots.iter_mut().zip(labels) {
            *slot = label.bits() as u32;
            faults |= outside(label, count);
        }
    } else {
        let (spare, skipped) =
            ((copies * wanted.len()) as u32, u64::from(I::SIGNED && skips_negative) << 63);
        for ((slot, &label), number) in slots.iter_mut().zip(labels).zip(0u32..) {
            let at = label.bits().wrapping_sub(wanted.start as u64);
            let is_wanted = outside(at, wanted.len()) >> 63 == 0;
            *slot = if is_wanted { at as u32 } else { spare + number % SPARE_SLOTS as u32 };
            faults |= outside(label, count) & !(label.bits() & skipped);
        }
    }
    if copies > 1 {
        deal(slots, wanted.len() as u32, copies as u32);
    }
    faults >> 63 == 0
}

/// Moves each slot that is not a spare one to the copy whose turn it is.
#[inline(always)]
fn deal(slots: &mut [u32], groups: u32, copies: u32) {
    let offsets: [u32; ROUND] = std::array::from_fn(|at| (at as u32 & (copies - 1)) * groups);
    let deal = |round: &mut [u32]| {
        for (slot, offset) in round.iter_mut().zip(offsets) {
            *slot += if *slot < groups { offset } else { 0 };
        }
    };
    let (rounds, rest) = slots.as_chunks_mut::<ROUND>();
    rounds.iter_mut().for_each(|round| deal(round));
    deal(rest);
}
