//! Keeps the best few results of one row of a table, whatever the order in which they are offered.

use std::cmp::Ordering;

use crate::NO_INDEX;

/// How many results are first compared with the worst that is kept, with no branch.
const SCREENED: usize = 32;

/// Up to this many are kept as a sorted list. Inserting into a longer one costs more than selecting now and then.
const LONGEST_LIST: usize = 32;

/// No index has this bit, so it can put a NaN after every number.
const NAN_BIT: usize = 1 << (usize::BITS - 1);

/// A result and its index.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ranked<V> {
    value: V,
    /// What decides where the values do not: the index, with `NAN_BIT` for a NaN.
    tie: usize,
}

#[inline(always)]
fn is_nan<V: PartialOrd>(value: V) -> bool {
    value.partial_cmp(&value).is_none()
}

#[inline(always)]
fn beats<V: PartialOrd, const LARGEST: bool>(a: V, b: V) -> bool {
    if LARGEST { a > b } else { a < b }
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

    /// Whether any of the results with the indices from `first` on may precede this.
    #[inline(always)]
    fn is_challenged<const LARGEST: bool>(self, first: usize, results: &[V]) -> bool {
        macro_rules! any {
            ($value:ident => $test:expr) => {
                results.iter().fold(false, |any, &$value| any | $test)
            };
        }
        match (is_nan(self.value), first < self.index()) {
            (false, false) => any!(it => beats::<V, LARGEST>(it, self.value)),
            (false, true) => any!(it => !beats::<V, LARGEST>(self.value, it)),
            (true, false) => any!(it => !is_nan(it)),
            (true, true) => true,
        }
    }
}

/// The best results of a row so far.
pub(crate) struct Best<'a, V, const LARGEST: bool> {
    /// A short list is kept here, with the best first. A place that is still empty has [`NO_INDEX`].
    pub(crate) values: &'a mut [V],
    pub(crate) indices: &'a mut [usize],
    /// For a longer one, room for more than it takes. The first index counts those that are held. Once the room has
    /// been full, the second index is 0, and the leading candidates are the best at that time, with their worst last.
    pub(crate) candidates: &'a mut [Ranked<V>],
}

impl<V: Copy + PartialOrd, const LARGEST: bool> Best<'_, V, LARGEST> {
    /// Offers the results, which are not empty, with the indices from `first` on.
    pub(crate) fn offer(&mut self, first: usize, results: &[V]) {
        if self.values.len() == 1 {
            let at = Self::find_best(results);
            let new = Ranked::new(results[at], first + at);
            if self.worst().is_none_or(|worst| new.precedes::<LARGEST>(&worst)) {
                (self.values[0], self.indices[0]) = (new.value, new.index());
            }
            return;
        }
        // In a corpus that runs from far to near, every result would otherwise displace one.
        let backwards = beats::<V, LARGEST>(results[results.len() - 1], results[0]);
        let mut groups = results.chunks(SCREENED).enumerate();
        while let Some((number, some)) = if backwards { groups.next_back() } else { groups.next() }
        {
            let first = first + number * SCREENED;
            if self.worst().is_some_and(|worst| !worst.is_challenged::<LARGEST>(first, some)) {
                continue;
            }
            if self.candidates.is_empty() {
                self.insert(first, some, backwards);
            } else {
                self.collect(first, some);
            }
        }
    }

    /// What a result must precede, once there are enough.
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

    /// Where the best of `results` is. The compiler vectorises the search for its value.
    fn find_best(results: &[V]) -> usize {
        let better = |a: V, b: V| if beats::<V, LARGEST>(b, a) { b } else { a };
        let Some(&number) = results.iter().find(|&&it| !is_nan(it)) else { return 0 };
        let ((groups, rest), mut lanes) = (results.as_chunks::<8>(), [number; 8]);
        for group in groups {
            lanes = std::array::from_fn(|lane| better(lanes[lane], group[lane]));
        }
        let best = lanes.into_iter().chain(rest.iter().copied()).fold(number, better);
        let lacks_it = |group: &&[V; 8]| !group.iter().fold(false, |any, &it| any | (it == best));
        let start = 8 * groups.iter().take_while(lacks_it).count();
        start + results[start..].iter().position(|&it| it == best).unwrap_or(0)
    }

    #[inline(never)]
    fn insert(&mut self, first: usize, results: &[V], backwards: bool) {
        let mut worst = self.worst();
        for step in 0..results.len() {
            let offset = if backwards { results.len() - 1 - step } else { step };
            let new = Ranked::new(results[offset], first + offset);
            if worst.is_some_and(|worst| !new.precedes::<LARGEST>(&worst)) {
                continue;
            }
            let mut at = self.values.len() - 1;
            while at > 0
                && (self.indices[at - 1] == NO_INDEX
                    || new.precedes::<LARGEST>(&self.listed(at - 1)))
            {
                (self.values[at], self.indices[at]) = (self.values[at - 1], self.indices[at - 1]);
                at -= 1;
            }
            (self.values[at], self.indices[at]) = (new.value, new.index());
            worst = self.worst();
        }
    }

    #[inline(never)]
    fn collect(&mut self, first: usize, results: &[V]) {
        let mut held = if self.indices[0] == NO_INDEX { 0 } else { self.indices[0] };
        if held + results.len() > self.candidates.len() {
            held = self.select(held);
        }
        let worst = self.worst();
        // Each is written, and only counted if it is good enough, since a branch on that would often be mispredicted.
        let results = results.iter().zip(first..);
        match worst {
            // The worst is then not NaN, which would set `NAN_BIT`. These lose every tie with it, and a NaN is not counted.
            Some(worst) if worst.tie < first => {
                for (&value, tie) in results {
                    self.candidates[held] = Ranked { value, tie };
                    held += usize::from(beats::<V, LARGEST>(value, worst.value));
                }
            }
            _ => {
                for new in results.map(|(&value, index)| Ranked::new(value, index)) {
                    self.candidates[held] = new;
                    held += usize::from(worst.is_none_or(|worst| new.precedes::<LARGEST>(&worst)));
                }
            }
        }
        self.indices[0] = held;
    }

    /// Drops all but the best of the first `held` candidates, and returns how many are left.
    fn select(&mut self, held: usize) -> usize {
        let count = self.values.len();
        self.candidates[..held].select_nth_unstable_by(count - 1, Ranked::compare::<LARGEST>);
        self.indices[1] = 0;
        count
    }

    /// Leaves the list in order, once all of the row has been offered.
    pub(crate) fn finish(&mut self) {
        if !self.candidates.is_empty() {
            let count = self.select(self.indices[0]);
            self.candidates[..count].sort_unstable_by(Ranked::compare::<LARGEST>);
            for (at, best) in self.candidates[..count].iter().enumerate() {
                (self.values[at], self.indices[at]) = (best.value, best.index());
            }
        }
    }
}

/// How many candidates a row of `len` results needs room for, if `count` are kept.
pub(crate) fn room_for(count: usize, len: usize) -> usize {
    const { assert!(SCREENED <= LONGEST_LIST) };
    if count <= LONGEST_LIST { 0 } else { count.saturating_mul(4).min(len) }
}
