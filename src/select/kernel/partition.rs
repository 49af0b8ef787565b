//! Finds the keys of some ranks in a buffer, by quickselect with a vector partition. A key's *rank* is its place in
//! sorted order, from 0.

use std::marker::PhantomData;

use crate::select::ordered::Key;
use crate::simd::{Entry, Kernel, Shuffles, Signature, Supported, Vector};

/// Up to this many keys are each compared with all the others, with no branch.
const FEW_KEYS: usize = 32;

/// From this many keys on, a better pivot pays for itself.
const MANY_KEYS: usize = 200;

/// After this many partitions that remove under an eighth of the keys, a method takes over that is linear on any input.
const BAD_PIVOTS: u32 = 6;

/// Some ranks, in rising order, and a place for the key of each.
pub(crate) struct Wanted<'a, K> {
    pub(crate) ranks: &'a [usize],
    pub(crate) found: &'a mut [K],
    /// The rank of the lowest key in the buffer.
    pub(crate) first: usize,
}

impl<'a, K: Copy> Wanted<'a, K> {
    /// Splits off those among the lowest `count` keys.
    #[inline(always)]
    pub(crate) fn take(&mut self, count: usize) -> Self {
        let (first, end) = (self.first, self.first + count);
        let taken = match self.ranks {
            [rank] => usize::from(*rank < end),
            [low, high] => usize::from(*low < end) + usize::from(*high < end),
            ranks => ranks.partition_point(|&rank| rank < end),
        };
        let ((ranks, later), (found, rest)) =
            (self.ranks.split_at(taken), std::mem::take(&mut self.found).split_at_mut(taken));
        *self = Self { ranks: later, found: rest, first: end };
        Self { ranks, found, first }
    }
}

/// Finds what is `wanted` among `keys`, which it spoils. Ranks that lie far apart are found faster if `spare` is as long as
/// the keys are.
pub(crate) fn find_ranks<K: Key>(
    isa: Supported,
    keys: &mut [K],
    spare: &mut [K],
    wanted: Wanted<'_, K>,
) {
    const { Entry::new::<Quickselect<K>>() }.call(isa, isa, (keys, spare, wanted))
}

fn find_in_place<K: Key>(keys: &mut [K], mut wanted: Wanted<'_, K>) {
    let Some(middle) = wanted.ranks.get(wanted.ranks.len() / 2) else { return };
    let (lower, key, upper) = keys.select_nth_unstable(middle - wanted.first);
    let below = wanted.take(lower.len());
    wanted.take(1).found.fill(*key);
    find_in_place(lower, below);
    find_in_place(upper, wanted);
}

struct Quickselect<K>(PhantomData<K>);

impl<K: Key> Signature for Quickselect<K> {
    type Input<'a> = Supported;
    type Output<'a> = (&'a mut [K], &'a mut [K], Wanted<'a, K>);
    type Result = ();
}

impl<K: Key> Kernel<Self> for Quickselect<K> {
    #[inline(always)]
    fn run<S: Shuffles>(
        isa: Supported,
        (mut keys, mut spare, mut wanted): <Self as Signature>::Output<'_>,
    ) {
        let mut bad_pivots = 0;
        while !wanted.ranks.is_empty() {
            let len = keys.len();
            if len <= FEW_KEYS {
                return find_among_few(keys, wanted);
            } else if bad_pivots == BAD_PIVOTS {
                return find_in_place(keys, wanted);
            }
            let pivot = choose_pivot(keys);
            if spare.len() < len {
                // With nowhere to put the other side, this keeps only the one that has the ranks.
                let below = keys.iter().filter(|&&key| key < pivot).count();
                let above = keys.iter().filter(|&&key| key > pivot).count();
                let is_below = wanted.ranks[0] - wanted.first < below;
                if is_below && wanted.ranks[wanted.ranks.len() - 1] - wanted.first >= len - above {
                    return find_in_place(keys, wanted);
                }
                let lower = wanted.take(below);
                wanted.take(len - below - above).found.fill(pivot);
                (keys, wanted) = (
                    keep_side::<S, K>(keys, pivot, is_below),
                    if is_below { lower } else { wanted },
                );
                bad_pivots += u32::from(keys.len() > len - len / 8);
                continue;
            }
            let (below, above) = partition::<S, K>(keys, spare, pivot);
            // Each side has the rest of the other's buffer to spare.
            let ((lower, after_lower), (upper, after_upper)) =
                (keys.split_at_mut(below), spare.split_at_mut(above));
            let mut next = (lower, after_upper, wanted.take(below));
            wanted.take(len - below - above).found.iter_mut().for_each(|key| *key = pivot);
            let mut other = (upper, after_lower, wanted);
            // Only the shorter side recurses, so the stack stays small.
            if next.2.ranks.is_empty() || !other.2.ranks.is_empty() && below < above {
                (next, other) = (other, next);
            }
            if !other.2.ranks.is_empty() {
                find_ranks(isa, other.0, other.1, other.2);
            }
            (keys, spare, wanted) = next;
            bad_pivots += u32::from(keys.len() > len - len / 8);
        }
    }
}

/// A number in `0..len` that looks random, and follows from `seed` alone.
#[inline(always)]
pub(crate) fn scattered(seed: usize, len: usize) -> usize {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (seed as u64 + 1).wrapping_mul(ODD);
    ((u128::from((mixed ^ mixed >> 29).wrapping_mul(ODD)) * len as u128) >> 64) as usize
}

/// The median of a key from each third, or of three such medians. No pattern in the input is likely to follow their places.
#[inline(always)]
fn choose_pivot<K: Key>(keys: &[K]) -> K {
    if keys.len() < MANY_KEYS {
        return median_of_three(keys, 0);
    }
    median(median_of_three(keys, 0), median_of_three(keys, 3), median_of_three(keys, 6))
}

#[inline(always)]
fn median_of_three<K: Key>(keys: &[K], seed: usize) -> K {
    let (third, seed) = (keys.len() / 3, keys.len() + seed);
    median(
        keys[scattered(seed, third)],
        keys[third + scattered(seed + 1, third)],
        keys[2 * third + scattered(seed + 2, third)],
    )
}

#[inline(always)]
fn median<K: Key>(a: K, b: K, c: K) -> K {
    a.min(b).max(a.max(b).min(c))
}

/// Moves the keys below `pivot` to the start of `keys`, and those above it to the start of `spare`. Returns both counts.
/// There are at least two vectors of keys.
#[inline(always)]
fn partition<S: Shuffles, K: Key>(keys: &mut [K], spare: &mut [K], pivot: K) -> (usize, usize) {
    let (lanes, pivots) = (S::lanes::<K>(), Vector::<S, K>::splat(pivot));
    // The keys that fill no vector go first. Storing them spoils the next vector, so that is loaded before.
    let (odd, spare) = (keys.len() % lanes, &mut spare[..keys.len()]);
    let head =
        pivots.replace(Vector::<S, K>::counting().lt(Vector::splat_count(odd)), Vector::load(keys));
    let (mut below, mut above) = (0, 0);
    macro_rules! divide {
        ($some:expr) => {
            let some: Vector<S, K> = $some;
            below += some.store_selected(some.lt(pivots), keys, below);
            above += some.store_selected(some.gt(pivots), spare, above);
        };
    }
    let next = Vector::load(&keys[odd..]);
    divide!(head);
    divide!(next);
    for at in (odd + lanes..keys.len()).step_by(lanes) {
        divide!(Vector::load(&keys[at..at + lanes]));
    }
    (below, above)
}

/// Moves the keys on one side of `pivot` to the start, and returns those.
#[inline(always)]
fn keep_side<S: Shuffles, K: Key>(keys: &mut [K], pivot: K, is_below: bool) -> &mut [K] {
    let (lanes, turn) = (S::lanes::<K>(), if is_below { K::ZERO } else { !K::ZERO });
    let (turns, whole, mut kept) = (Vector::<S, K>::splat(turn), keys.len() / lanes * lanes, 0);
    for at in (0..whole).step_by(lanes) {
        let some = Vector::<S, K>::load(&keys[at..at + lanes]);
        kept += some.store_selected((some ^ turns).lt(Vector::splat(pivot) ^ turns), keys, kept);
    }
    for at in whole..keys.len() {
        keys[kept] = keys[at];
        kept += usize::from(if is_below { keys[at] < pivot } else { keys[at] > pivot });
    }
    &mut keys[..kept]
}

/// The key of a rank is the highest that has no more than that many below it. The compiler vectorises these loops.
#[inline(always)]
fn find_among_few<K: Key>(keys: &[K], wanted: Wanted<'_, K>) {
    let mut all = [K::HIGHEST; FEW_KEYS];
    all[..keys.len()].copy_from_slice(keys);
    let mut below = [K::ZERO; FEW_KEYS];
    for key in keys {
        for (count, other) in below.iter_mut().zip(&all) {
            *count = count.plus(K::with_bits((key < other).into()));
        }
    }
    for (found, rank) in wanted.found.iter_mut().zip(wanted.ranks) {
        let (rank, mut highest) = (K::with_bits((rank - wanted.first) as u64), K::LOWEST);
        for (&key, &count) in all.iter().zip(&below) {
            highest = highest.max(if count <= rank { key } else { K::LOWEST });
        }
        *found = highest;
    }
}
