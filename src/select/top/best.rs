//! Keeps the best few values of one line, whatever the order in which they are offered.

use std::cmp::Ordering;

use crate::NO_INDEX;
use crate::select::ordered::is_nan;
use crate::simd::{barrier, packed_flags};

/// How many values are first compared with the worst that is kept, with no branch.
const SCREENED: usize = 32;

/// Up to this many are kept as a sorted list. Inserting into a longer one costs more than selecting now and then.
const LONGEST_LIST: usize = 32;

/// No index has this bit, so it can put a NaN after every number.
const NAN_BIT: usize = 1 << (usize::BITS - 1);

/// An element, or a result of all pairs.
pub(crate) trait Rankable: Copy + PartialOrd + Send + Sync + 'static {}

impl<V: Copy + PartialOrd + Send + Sync + 'static> Rankable for V {}

/// One or more values of a line, with the indices from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Offered<'a, V> {
    pub(crate) first: usize,
    pub(crate) values: &'a [V],
    /// None, or for each value a flag that is 0 if it is left out.
    pub(crate) flags: &'a [u8],
    /// A number that the last of the finished list is known to be as good as.
    pub(crate) bar: Option<V>,
}

/// A value and its index.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ranked<V> {
    value: V,
    /// What decides where the values do not: the index, with `NAN_BIT` for a NaN.
    tie: usize,
}

#[inline(always)]
fn beats<V: PartialOrd, const LARGEST: bool>(a: V, b: V) -> bool {
    if LARGEST { a > b } else { a < b }
}

/// Evaluates `$then` with the simplest `$test` of whether a value may precede `$worst`, if its index is `$first` or more.
macro_rules! with_test {
    ($worst:ident, $first:ident, |$test:ident| $then:expr) => {
        match (is_nan($worst.value), $first < $worst.index()) {
            (false, false) => with_test!($test = |it| beats::<V, LARGEST>(it, $worst.value), $then),
            (false, true) => with_test!(
                $test = |it| if LARGEST { it >= $worst.value } else { it <= $worst.value },
                $then
            ),
            (true, loses_ties) => with_test!($test = |it| loses_ties | !is_nan(it), $then),
        }
    };
    ($test:ident = $closure:expr, $then:expr) => {{
        let $test = $closure;
        $then
    }};
}

impl<V: Copy + PartialOrd> Ranked<V> {
    #[inline(always)]
    fn new(value: V, index: usize) -> Self {
        Self { value, tie: if is_nan(value) { index | NAN_BIT } else { index } }
    }

    fn index(self) -> usize {
        self.tie & !NAN_BIT
    }

    /// The order is total: by value with NaN last, and then by index.
    #[inline(always)]
    fn precedes<const LARGEST: bool>(&self, other: &Self) -> bool {
        let wins_tie = !beats::<V, LARGEST>(other.value, self.value) & (self.tie < other.tie);
        beats::<V, LARGEST>(self.value, other.value) | wins_tie
    }

    #[inline(always)]
    fn compare<const LARGEST: bool>(&self, other: &Self) -> Ordering {
        match self.precedes::<LARGEST>(other) {
            true => Ordering::Less,
            false if self.tie == other.tie => Ordering::Equal,
            false => Ordering::Greater,
        }
    }

    /// Whether any of the values with the indices from `first` on may precede this.
    #[inline(always)]
    fn is_challenged<const LARGEST: bool>(self, first: usize, values: &[V; SCREENED]) -> bool {
        with_test!(self, first, |test| values.iter().fold(false, |any, &it| any | test(it)))
    }

    /// A bit for each of those that may.
    #[inline(always)]
    fn challengers<const LARGEST: bool>(self, first: usize, values: &[V; SCREENED]) -> u32 {
        let mut flags = [[0u8; 8]; SCREENED / 8];
        with_test!(self, first, |test| {
            flags
                .as_flattened_mut()
                .iter_mut()
                .zip(values)
                .for_each(|(flag, &it)| *flag = u8::from(test(it)))
        });
        flags.into_iter().rfold(0, |bits, eight| bits << 8 | u32::from(packed_flags(eight)))
    }
}

/// The best values of a line so far.
pub(crate) struct Best<'a, V> {
    /// A short list is kept here, with the best first. A place that is still empty has [`NO_INDEX`].
    pub(crate) values: &'a mut [V],
    pub(crate) indices: &'a mut [usize],
    /// For a longer one, room for more than it takes. The first index counts those that are held. Once the room has
    /// been full, the second index is 0, and the leading candidates are the best at that time, with their worst last.
    pub(crate) candidates: &'a mut [Ranked<V>],
}

impl<V: Rankable> Best<'_, V> {
    /// The worst value that is kept, once there are enough.
    #[inline]
    pub(crate) fn last(&self) -> Option<V> {
        self.worst().map(|it| it.value)
    }

    #[inline(always)]
    pub(super) fn screen<const LARGEST: bool>(
        &mut self,
        offered @ &Offered { first, values, flags, bar }: &Offered<'_, V>,
    ) {
        // The bar loses every tie.
        let bar = bar.map(|value| Ranked { value, tie: !NAN_BIT });
        let mut worst = Self::better::<LARGEST>(self.worst(), bar);
        if self.values.len() == 1 && flags.is_empty() {
            // Most offers to a list that has a value hold none as good, and then need no search.
            let best = best_of::<V, LARGEST>(values);
            if worst.is_none_or(|worst| !beats::<V, LARGEST>(worst.value, best)) {
                let at = first_place(values, best);
                let new = Ranked::new(values[at], first + at);
                if worst.is_none_or(|worst| new.precedes::<LARGEST>(&worst)) {
                    (self.values[0], self.indices[0]) = (new.value, new.index());
                }
            }
            return;
        }
        // In a corpus that runs from far to near, every value would otherwise displace one.
        let middle = values[values.len() / 2];
        let backwards = beats::<V, LARGEST>(values[values.len() - 1], middle)
            & beats::<V, LARGEST>(middle, values[0]);
        let groups = values.len().div_ceil(SCREENED);
        for step in 0..groups {
            let start = SCREENED * if backwards { groups - 1 - step } else { step };
            let passed = worst.zip(values[start..].first_chunk());
            if passed.is_none_or(
                #[inline(always)]
                |(worst, some)| worst.is_challenged::<LARGEST>(first + start, some),
            ) {
                self.admit::<LARGEST>(offered, (start, backwards), &mut worst);
            }
        }
    }

    #[inline(always)]
    fn better<const LARGEST: bool>(
        a: Option<Ranked<V>>,
        b: Option<Ranked<V>>,
    ) -> Option<Ranked<V>> {
        match (a, b) {
            (Some(a), Some(b)) if b.precedes::<LARGEST>(&a) => Some(b),
            _ => a.or(b),
        }
    }

    /// What a value must precede, once there are enough.
    #[inline(always)]
    fn worst(&self) -> Option<Ranked<V>> {
        let last = self.values.len() - 1;
        if self.candidates.is_empty() {
            (self.indices[last] != NO_INDEX).then(|| self.listed(last))
        } else {
            (self.indices[1] != NO_INDEX).then(|| self.candidates[last])
        }
    }

    #[inline(always)]
    fn listed(&self, at: usize) -> Ranked<V> {
        Ranked::new(self.values[at], self.indices[at])
    }

    /// Keeps those of the group from `start` on that precede `worst`, and brings that up to date.
    #[inline(never)]
    fn admit<const LARGEST: bool>(
        &mut self,
        &Offered { first, values, flags, .. }: &Offered<'_, V>,
        (start, backwards): (usize, bool),
        worst: &mut Option<Ranked<V>>,
    ) {
        // The last group is tested with the end of the one before.
        let end = values.len().min(start + SCREENED);
        let tested = worst.zip(values[..end].last_chunk());
        let all = tested
            .map_or(u32::MAX, |(worst, some)| worst.challengers::<LARGEST>(first + start, some));
        let mut challengers = all >> (start + SCREENED - end);
        if !self.candidates.is_empty() {
            let mut held = self.held();
            if held + challengers.count_ones() as usize > self.candidates.len() {
                held = self.select::<LARGEST>(held);
                *worst = Self::better::<LARGEST>(self.worst(), *worst);
            }
            // Those that turn out not to be good enough are dropped later.
            while challengers != 0 {
                let at = start + challengers.trailing_zeros() as usize;
                self.candidates[held] = Ranked::new(values[at], first + at);
                (held, challengers) = (
                    held + usize::from(flags.get(at) != Some(&0)),
                    challengers & (challengers - 1),
                );
            }
            self.indices[0] = held;
        }
        while challengers != 0 {
            let bit = if backwards { challengers.ilog2() } else { challengers.trailing_zeros() };
            challengers ^= 1 << bit;
            let at = start + bit as usize;
            let new = Ranked::new(values[at], first + at);
            if worst.is_none_or(|it| new.precedes::<LARGEST>(&it)) && flags.get(at) != Some(&0) {
                self.insert::<LARGEST>(new);
                *worst = Self::better::<LARGEST>(self.worst(), *worst);
            }
        }
    }

    #[inline(always)]
    fn insert<const LARGEST: bool>(&mut self, new: Ranked<V>) {
        let mut at = self.values.len() - 1;
        while at > 0
            && (self.indices[at - 1] == NO_INDEX || new.precedes::<LARGEST>(&self.listed(at - 1)))
        {
            (self.values[at], self.indices[at]) = (self.values[at - 1], self.indices[at - 1]);
            at -= 1;
        }
        (self.values[at], self.indices[at]) = (new.value, new.index());
    }

    fn held(&self) -> usize {
        if self.indices[0] == NO_INDEX { 0 } else { self.indices[0] }
    }

    /// Drops all but the best of the first `held` candidates, and returns how many are left.
    fn select<const LARGEST: bool>(&mut self, held: usize) -> usize {
        let count = self.values.len();
        self.candidates[..held].select_nth_unstable_by(count - 1, Ranked::compare::<LARGEST>);
        self.indices[1] = 0;
        count
    }

    /// Leaves the list in order, once all of the line has been offered.
    #[inline]
    pub(crate) fn finish(mut self, largest: bool) {
        if !self.candidates.is_empty() {
            if largest { self.sort::<true>() } else { self.sort::<false>() }
        }
    }

    fn sort<const LARGEST: bool>(&mut self) {
        let held = self.held();
        let count = if held > self.values.len() + self.values.len() / 4 {
            self.select::<LARGEST>(held)
        } else {
            held
        };
        self.candidates[..count].sort_unstable_by(Ranked::compare::<LARGEST>);
        self.indices[..2].fill(NO_INDEX);
        for ((value, index), best) in
            self.values.iter_mut().zip(&mut *self.indices).zip(&self.candidates[..count])
        {
            (*value, *index) = (best.value, best.index());
        }
    }
}

/// The values that the two searches below take at a time. The compiler makes vectors of them.
const SEARCHED: usize = 16;

/// Takes each group of `values`, of which there is at least one, into `lanes`, and then merges those. The last group may
/// overlap the one before.
#[inline(always)]
fn search<V: Copy, X: Copy>(
    values: &[V],
    mut lanes: [X; SEARCHED],
    step: impl Fn(X, V, usize) -> X,
    merge: impl Fn(X, X) -> X,
) -> X {
    let last = values.len() - SEARCHED;
    for start in (0..values.len().div_ceil(SEARCHED)).map(|it| last.min(it * SEARCHED)) {
        let group = &values[start..][..SEARCHED];
        for lane in 0..SEARCHED {
            lanes[lane] = step(lanes[lane], group[lane], start + lane);
        }
        barrier();
    }
    // With a tree of merges, the compiler would make its vectors as narrow as the last of those.
    let halves: [X; SEARCHED / 2] =
        std::array::from_fn(|lane| merge(lanes[lane], lanes[SEARCHED / 2 + lane]));
    halves[1..].iter().fold(halves[0], |all, &it| merge(all, it))
}

/// The best of `values`, which is NaN only if all are.
#[inline(always)]
fn best_of<V: Rankable, const LARGEST: bool>(values: &[V]) -> V {
    let better = |a: V, b: V| if beats::<V, LARGEST>(b, a) { b } else { a };
    match values.iter().find(|&&it| !is_nan(it)) {
        None => values[0],
        Some(&number) if values.len() < SEARCHED => values.iter().copied().fold(number, better),
        Some(&number) => search(values, [number; SEARCHED], |a, b, _| better(a, b), better),
    }
}

/// Where `wanted` first is, or else 0. A loop that stops there would be mispredicted, which takes as long as many values.
#[inline(always)]
fn first_place<V: Rankable>(values: &[V], wanted: V) -> usize {
    const BLOCK: usize = 16 * SEARCHED;
    let step = |first: u32, it: V, at: usize| {
        first.min(at as u32 | u32::from(it != wanted).wrapping_neg())
    };
    for (number, block) in values.chunks(BLOCK).enumerate() {
        let place = match block.len() {
            ..SEARCHED => (0..block.len()).fold(u32::MAX, |first, at| step(first, block[at], at)),
            _ => search(block, [u32::MAX; SEARCHED], step, u32::min),
        };
        if place < u32::MAX {
            return number * BLOCK + place as usize;
        }
    }
    0
}

/// Fills an empty list from the finished ones of a few pieces of its line.
pub(crate) fn merge_lists<V: Rankable>(
    pieces: &mut [(&[V], &[usize])],
    largest: bool,
    merged: Best<'_, V>,
) {
    for (value, index) in merged.values.iter_mut().zip(merged.indices) {
        let open = pieces.iter_mut().filter(|it| it.1.first().is_some_and(|&it| it != NO_INDEX));
        let heads = open.map(|it| (Ranked::new(it.0[0], it.1[0]), it));
        let Some((best, piece)) =
            heads.min_by(
                |(a, _), (b, _)| if largest { a.compare::<true>(b) } else { a.compare::<false>(b) },
            )
        else {
            return;
        };
        (*value, *index, *piece) = (best.value, best.index(), (&piece.0[1..], &piece.1[1..]));
    }
}

/// How many candidates a line of `len` values needs room for, if `count` are kept.
pub(crate) fn room_for(count: usize, len: usize) -> usize {
    const { assert!(SCREENED <= LONGEST_LIST) };
    if count <= LONGEST_LIST { 0 } else { count.saturating_mul(4).min(len) }
}
