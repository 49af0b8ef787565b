//! Groups as slices: of the axis if the labels do not decrease, and else of its positions, sorted by label.

use super::labels::Groups;
use crate::input::integers::{Integers, Listed, with_list};
use crate::simd::{Entry, Kernel, Scratch, Shuffles, Signature, Supported};
use crate::{Error, Slices};

/// The labels that are compared with no branch. Most lists that are not sorted show it in the first of these.
const CHUNK: usize = 256;

/// Groups of at least this many labels on average are found by searching.
const SEARCHED_GROUP: usize = 32;

impl Groups<'_> {
    pub(super) fn are_sorted(&self, isa: Supported) -> bool {
        const { Entry::new::<AreSorted>() }.call(isa, self, ())
    }

    /// For sorted labels, checks them, and runs `then` with where each group starts, and the last one ends.
    pub(super) fn with_offsets<R>(
        &self,
        then: impl FnOnce(&[usize]) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let ends = with_list!(self.labels, |list| [list.first(), list.last()]
            .map(|it| it.map(|&it| i128::from(it))));
        if ends[0].is_some_and(|it| it < 0 && !self.skips_negative)
            || ends[1] >= Some(self.count as i128)
        {
            self.check_labels()?;
        }
        with_zeros(self.count + 1, |offsets| {
            with_list!(self.labels, |list| find_offsets(list, offsets));
            then(offsets)
        })
    }

    /// Checks the labels, and runs `then` with a slice for each group, and the ids that those are of unless the labels are sorted.
    pub(crate) fn as_slices(
        &self,
        isa: Supported,
        mut then: impl FnMut(Slices<'_>, Option<Integers<'_>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.are_sorted(isa) {
            return self.with_offsets(|offsets| then(Slices::offsets(offsets), None));
        }
        self.check_labels()?;
        with_zeros((self.count + 2).saturating_add(self.labels.len()), |zeros| {
            let (offsets, ids) = zeros.split_at_mut(self.count + 2);
            with_list!(self.labels, |list| sort_positions(list, offsets, ids));
            then(
                Slices::offsets(&offsets[..=self.count]),
                Some(Integers::new(&ids[..offsets[self.count]])),
            )
        })
    }
}

fn with_zeros<R>(
    len: usize,
    then: impl FnOnce(&mut [usize]) -> Result<R, Error>,
) -> Result<R, Error> {
    let element_bytes = size_of::<usize>();
    let too_large = || Error::Allocation { shape: vec![len], element_bytes };
    let mut memory = Scratch::try_new(len.saturating_mul(element_bytes)).ok_or_else(too_large)?;
    then(&mut bytemuck::cast_slice_mut(memory.bytes())[..len])
}

/// A counting sort of the positions whose labels are not negative. `offsets` are zeros, with one to spare at the end.
fn sort_positions<I: Listed>(labels: &[I], offsets: &mut [usize], ids: &mut [usize]) {
    let grouped = || {
        labels
            .iter()
            .enumerate()
            .filter(|it| it.1.bits() >> 63 == 0)
            .map(|(at, it)| (at, it.bits() as usize))
    };
    grouped().for_each(|(_, group)| offsets[group + 2] += 1);
    (1..offsets.len()).for_each(|at| offsets[at] += offsets[at - 1]);
    // Each group's start moves up to its end, which is the next one's start.
    for (position, group) in grouped() {
        ids[offsets[group + 1]] = position;
        offsets[group + 1] += 1;
    }
}

/// `offsets` are zeros.
fn find_offsets<I: Listed>(labels: &[I], offsets: &mut [usize]) {
    let mut start = labels.partition_point(|&label| label.into() < 0);
    if labels.len() / offsets.len() < SEARCHED_GROUP {
        offsets[0] = start;
        for (label, end) in labels[start..].iter().zip(start + 1..) {
            offsets[label.bits() as usize + 1] = end;
        }
        return offsets
            .iter_mut()
            .for_each(|offset| (start, *offset) = (start.max(*offset), start.max(*offset)));
    }
    for (offset, group) in offsets.iter_mut().zip(0..) {
        // The search stays near the last one, where the labels are in the cache.
        let (rest, mut reach) = (&labels[start..], SEARCHED_GROUP);
        while rest.get(reach).is_some_and(|label| label.bits() < group) {
            reach *= 2;
        }
        start += rest[..reach.min(rest.len())].partition_point(|label| label.bits() < group);
        *offset = start;
    }
}

/// The signature that tells whether no label is below the one before.
struct AreSorted;

impl Signature for AreSorted {
    type Input<'a> = &'a Groups<'a>;
    type Output<'a> = ();
    type Result = bool;
}

/// Plain loops, which the compiler vectorises for each instruction set.
impl Kernel<Self> for AreSorted {
    #[inline(always)]
    fn run<S: Shuffles>(groups: &Groups<'_>, (): ()) -> bool {
        with_list!(groups.labels, |list| never_fall(list))
    }
}

#[inline(always)]
fn never_fall<I: Listed>(labels: &[I]) -> bool {
    for (earlier, later) in
        labels.chunks(CHUNK).zip(labels.get(1..).unwrap_or_default().chunks(CHUNK))
    {
        let mut falls = false;
        for (earlier, later) in earlier.iter().zip(later) {
            falls |= later < earlier;
        }
        if falls {
            return false;
        }
    }
    true
}
