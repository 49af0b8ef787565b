//! Keeps the best few values of one line, whatever the order in which they are offered.

use std::cmp::Ordering;
use std::marker::PhantomData;

use crate::NO_INDEX;
use crate::simd::{Entry, Kernel, Shuffles, Signature, Supported};

/// How many values are first compared with the worst that is kept, with no branch.
const SCREENED: usize = 32;

/// Up to this many are kept as a sorted list. Inserting into a longer one costs more than selecting now and then.
const LONGEST_LIST: usize = 32;

/// No index has this bit, so it can put a NaN after every number.
const NAN_BIT: usize = 1 << (usize::BITS - 1);

/// An element, or a result of all pairs.
pub(crate) trait Rankable: Copy + PartialOrd + Send + Sync + 'static {}

impl<V: Copy + PartialOrd + Send + Sync + 'static> Rankable for V {}

/// Some values of a line, which are not none, with the indices from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Offered<'a, V> {
    pub(crate) first: usize,
    pub(crate) values: &'a [V],
    /// None, or for each value a flag that is 0 if it is left out.
    pub(crate) flags: &'a [u8],
}

/// A value and its index.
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

    /// Whether any of the values with the indices from `first` on may precede this.
    #[inline(always)]
    fn is_challenged<const LARGEST: bool>(self, first: usize, values: &[V]) -> bool {
        macro_rules! any {
            ($value:ident => $test:expr) => {
                values.iter().fold(false, |any, &$value| any | $test)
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

/// The best values of a line so far.
pub(crate) struct Best<'a, V> {
    /// A short list is kept here, with the best first. A place that is still empty has [`NO_INDEX`].
    pub(crate) values: &'a mut [V],
    pub(crate) indices: &'a mut [usize],
    /// For a longer one, room for more than it takes. The first index counts those that are held. Once the room has
    /// been full, the second index is 0, and the leading candidates are the best at that time, with their worst last.
    pub(crate) candidates: &'a mut [Ranked<V>],
}

/// The kernel that offers values to a list, so that the compiler vectorises its screening for each instruction set.
struct Offer<V>(PhantomData<V>);

impl<V: Rankable> Signature for Offer<V> {
    type Input<'a> = (bool, &'a Offered<'a, V>);
    type Output<'a> = Best<'a, V>;
    type Result = ();
}

impl<V: Rankable> Kernel<Self> for Offer<V> {
    #[inline(always)]
    fn run<S: Shuffles>((largest, offered): (bool, &Offered<'_, V>), mut best: Best<'_, V>) {
        if largest { best.screen::<true>(offered) } else { best.screen::<false>(offered) }
    }
}

impl<V: Rankable> Best<'_, V> {
    #[inline]
    pub(crate) fn offer(self, isa: Supported, largest: bool, offered: Offered<'_, V>) {
        const { Entry::new::<Offer<V>>() }.call(isa, (largest, &offered), self)
    }

    #[inline(always)]
    fn screen<const LARGEST: bool>(&mut self, &Offered { first, values, flags }: &Offered<'_, V>) {
        let mut worst = self.worst();
        if self.values.len() == 1 && flags.is_empty() {
            let at = Self::find_best::<LARGEST>(values);
            let new = Ranked::new(values[at], first + at);
            if worst.is_none_or(|worst| new.precedes::<LARGEST>(&worst)) {
                (self.values[0], self.indices[0]) = (new.value, new.index());
            }
            return;
        }
        // In a corpus that runs from far to near, every value would otherwise displace one.
        let backwards = beats::<V, LARGEST>(values[values.len() - 1], values[0]);
        let groups = values.len().div_ceil(SCREENED);
        for step in 0..groups {
            let start = SCREENED * if backwards { groups - 1 - step } else { step };
            let (first, rest) = (first + start, &values[start..]);
            if let (Some(worst), Some(some)) = (worst, rest.first_chunk::<SCREENED>())
                && !worst.is_challenged::<LARGEST>(first, some)
            {
                continue;
            }
            let values = &rest[..rest.len().min(SCREENED)];
            let some = &Offered {
                first,
                values,
                flags: flags.get(start..start + values.len()).unwrap_or_default(),
            };
            if self.candidates.is_empty() {
                self.insert::<LARGEST>(some, backwards);
            } else {
                self.collect::<LARGEST>(some);
            }
            worst = self.worst();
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

    /// Where the best of `values` is. The compiler vectorises the search for it.
    #[inline(always)]
    fn find_best<const LARGEST: bool>(values: &[V]) -> usize {
        let better = |a: V, b: V| if beats::<V, LARGEST>(b, a) { b } else { a };
        let Some(&number) = values.iter().find(|&&it| !is_nan(it)) else { return 0 };
        let ((groups, rest), mut lanes) = (values.as_chunks::<8>(), [number; 8]);
        for group in groups {
            lanes = std::array::from_fn(|lane| better(lanes[lane], group[lane]));
        }
        let best = lanes.into_iter().chain(rest.iter().copied()).fold(number, better);
        let lacks_it = |group: &&[V; 8]| !group.iter().fold(false, |any, &it| any | (it == best));
        let start = 8 * groups.iter().take_while(lacks_it).count();
        start + values[start..].iter().position(|&it| it == best).unwrap_or(0)
    }

    #[inline(never)]
    fn insert<const LARGEST: bool>(
        &mut self,
        &Offered { first, values, flags }: &Offered<'_, V>,
        backwards: bool,
    ) {
        let mut worst = self.worst();
        for step in 0..values.len() {
            let offset = if backwards { values.len() - 1 - step } else { step };
            let new = Ranked::new(values[offset], first + offset);
            if worst.is_some_and(|worst| !new.precedes::<LARGEST>(&worst))
                || flags.get(offset) == Some(&0)
            {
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

    fn held(&self) -> usize {
        if self.indices[0] == NO_INDEX { 0 } else { self.indices[0] }
    }

    #[inline(never)]
    fn collect<const LARGEST: bool>(&mut self, &Offered { first, values, flags }: &Offered<'_, V>) {
        let mut held = self.held();
        if held + values.len() > self.candidates.len() {
            held = self.select::<LARGEST>(held);
        }
        let worst = self.worst();
        // Each is written, and only counted if it is good enough, since a branch on that would often be mispredicted.
        let values = values.iter().zip(first..);
        match worst {
            // The worst is then not NaN, which would set `NAN_BIT`. These lose every tie with it, and a NaN is not counted.
            Some(worst) if worst.tie < first && flags.is_empty() => {
                for (&value, tie) in values {
                    self.candidates[held] = Ranked { value, tie };
                    held += usize::from(beats::<V, LARGEST>(value, worst.value));
                }
            }
            _ => {
                for (offset, new) in
                    values.map(|(&value, index)| Ranked::new(value, index)).enumerate()
                {
                    self.candidates[held] = new;
                    let is_good = worst.is_none_or(|worst| new.precedes::<LARGEST>(&worst));
                    held += usize::from(is_good & (flags.get(offset) != Some(&0)));
                }
            }
        }
        self.indices[0] = held;
    }

    /// Drops all but the best of the first `held` candidates, and returns how many are left.
    fn select<const LARGEST: bool>(&mut self, held: usize) -> usize {
        let count = self.values.len();
        self.candidates[..held].select_nth_unstable_by(count - 1, Ranked::compare::<LARGEST>);
        self.indices[1] = 0;
        count
    }

    /// Leaves the list in order, once all of the line has been offered.
    pub(crate) fn finish(mut self, largest: bool) {
        if !self.candidates.is_empty() {
            if largest { self.sort::<true>() } else { self.sort::<false>() }
        }
    }

    fn sort<const LARGEST: bool>(&mut self) {
        let held = self.held();
        let count = if held > self.values.len() { self.select::<LARGEST>(held) } else { held };
        self.candidates[..count].sort_unstable_by(Ranked::compare::<LARGEST>);
        self.indices[..2].fill(NO_INDEX);
        list(&self.candidates[..count], self.values, self.indices);
    }
}

fn list<V: Rankable>(in_order: &[Ranked<V>], values: &mut [V], indices: &mut [usize]) {
    for ((value, index), best) in values.iter_mut().zip(indices).zip(in_order) {
        (*value, *index) = (best.value, best.index());
    }
}

/// Fills an empty list from the finished ones of some pieces of its line.
pub(crate) fn merge_lists<'a, V: Rankable>(
    pieces: impl Iterator<Item = (&'a [V], &'a [usize])>,
    largest: bool,
    merged: Best<'_, V>,
) {
    let all = pieces.flat_map(|(values, indices)| values.iter().zip(indices));
    let mut all = Vec::from_iter(
        all.filter(|it| *it.1 != NO_INDEX).map(|(&value, &index)| Ranked::new(value, index)),
    );
    // This sort merges the runs that are in order.
    all.sort_by(|a, b| if largest { a.compare::<true>(b) } else { a.compare::<false>(b) });
    list(&all, merged.values, merged.indices);
}

/// How many candidates a line of `len` values needs room for, if `count` are kept.
pub(crate) fn room_for(count: usize, len: usize) -> usize {
    const { assert!(SCREENED <= LONGEST_LIST) };
    if count <= LONGEST_LIST { 0 } else { count.saturating_mul(4).min(len) }
}
