//! One block of a long row: rounds of elements dealt to many accumulators, which are then merged.

use std::marker::PhantomData;

use super::feed::{Elements, Feed, FoldStreams, Numbering};
use super::long_pass::rest_of_pass;
use super::state::States;
use crate::array::{Stored, kind};
use crate::op::fold::{Fold, State};
use crate::op::params::Params;
use crate::simd::{
    Arity, Fields, GRANULE_BYTES, Lane, Position, Scalar, Shuffles, Vector, Walks, hot_loop,
    load_each,
};

type LongFeed<F, T, L> = Feed<F, T, L, true>;

/// Folds the blocks of rows of one length.
pub(crate) struct BlockFolder<S: Shuffles, F, T, L> {
    /// The whole rounds in a row.
    pub(crate) rounds: usize,
    reversed: bool,
    params: Params,
    /// How far ahead of each round to prefetch, if at all.
    ahead: Option<isize>,
    /// What is left after them is the *tail*. It is read as a round that ends with the row, so that
    /// nothing past the row is read. Each accumulator has a bit for whether it gets any of the tail,
    /// and a mask of the lanes that do.
    takes_tail: u32,
    tail_lanes: S::Round<S::Mask>,
    fold: PhantomData<(F, T, L)>,
}

impl<S: Shuffles, F: Fold<L>, T: Stored, L: Lane> BlockFolder<S, F, T, L> {
    pub(crate) const ROUND: usize = LongFeed::<F, T, L>::ROUND;
    const PER_VECTOR: usize = S::BYTES / LongFeed::<F, T, L>::BYTES;
    const ACCUMULATORS: usize = Self::ROUND / Self::PER_VECTOR;

    /// A bf16 is the top of an f32, so one load and two interleaves fill two accumulators, which is
    /// faster than widening twice. Their granules then alternate, which `numbering` and `merge` undo.
    const PAIRED: bool = T::KIND == kind::BF16
        && L::KIND == kind::F32
        && !F::Streams::FLAGS
        && Self::ACCUMULATORS > 1;

    /// Whether each step stays where it is written. For AVX2, the compiler would widen a whole round of f16 pairs
    /// ahead, and spill accumulators. A large state has too few accumulators for that.
    const PINS: bool =
        T::KIND == kind::F16 && F::Streams::PARTS > 1 && !F::IS_LARGE && S::BYTES == 32;

    #[inline(always)]
    pub(crate) fn new(len: usize, reversed: bool, params: Params) -> Self {
        let (rounds, tail) = (len / Self::ROUND, len % Self::ROUND);
        let mut tail_lanes = S::round_of(LongFeed::<F, T, L>::below::<S>(Numbering::upwards(1), 0));
        for (index, mask) in tail_lanes.as_mut()[..Self::ACCUMULATORS].iter_mut().enumerate() {
            *mask = LongFeed::<F, T, L>::below::<S>(Self::numbering(index, !reversed), tail);
        }
        let takers =
            tail.div_ceil(Self::PER_VECTOR).next_multiple_of(if Self::PAIRED { 2 } else { 1 });
        let takes_tail =
            ((1 << takers) - 1) << if reversed { 0 } else { Self::ACCUMULATORS - takers };
        Self { rounds, reversed, params, ahead: None, takes_tail, tail_lanes, fold: PhantomData }
    }

    /// The same, for a row whose length the CPU cannot predict: every accumulator steps over the tail,
    /// and only its mask tells whether it gets any.
    #[inline(always)]
    pub(crate) fn branchless(self) -> Self {
        Self { takes_tail: u32::MAX, ..self }
    }

    /// The same, but each round asks the cache for the one `ahead` elements on.
    #[inline(always)]
    pub(crate) fn prefetching(&self, ahead: Option<isize>) -> Self {
        Self { ahead, ..*self }
    }

    /// Where in a round each lane of an accumulator gets its element.
    #[inline(always)]
    fn numbering(accumulator: usize, downwards: bool) -> Numbering {
        let start = if Self::PAIRED {
            accumulator / 2 * 2 * Self::PER_VECTOR
                + accumulator % 2 * LongFeed::<F, T, L>::PER_GRANULE
        } else {
            accumulator * Self::PER_VECTOR
        };
        Numbering { start, period: Self::ROUND, downwards, alternate_granules: Self::PAIRED }
    }

    /// `count` rounds' worth of elements, from position `start` of the row on.
    #[inline(always)]
    fn rounds<'a>(
        &self,
        row: &FoldStreams<'a, F, T>,
        start: usize,
        count: usize,
    ) -> Walks<'a, F::Streams, T> {
        row.windows(start, Self::ROUND, count, self.reversed)
    }

    /// How many elements early a block inside `row` can start, so that no load straddles two cache
    /// lines. That only rotates the lanes by whole granules, which a symmetric merge does not notice.
    #[inline(always)]
    pub(crate) fn skew(&self, row: &FoldStreams<'_, F, T>) -> usize {
        let misalignment = row.address() % (Self::PER_VECTOR * T::SIZE);
        if self.reversed { 0 } else { misalignment / GRANULE_BYTES * GRANULE_BYTES / T::SIZE }
    }

    #[inline(always)]
    fn load(round: &FoldStreams<'_, F, T>, accumulator: usize) -> Elements<F, S, L> {
        if const { Self::PAIRED } {
            let start = accumulator / 2 * 2 * Self::PER_VECTOR;
            let mut loaded: Elements<F, S, L> = load_each!(round, true, |lines| S::load(
                &lines.line(0, 0)[start..],
                2 * Self::PER_VECTOR
            ));
            for Vector(both) in loaded.as_mut() {
                let raised = S::raise_halves(S::bitcast::<L, u16>(*both), accumulator % 2 == 1);
                *both = S::bitcast::<u32, L>(raised);
            }
            loaded
        } else {
            let start = accumulator * Self::PER_VECTOR;
            load_each!(round, LongFeed::<F, T, L>::PACKED, |lines| S::load(
                &lines.line(0, 0)[start..],
                Self::PER_VECTOR
            ))
        }
    }

    #[inline(always)]
    fn prefetch(&self, round: &FoldStreams<'_, F, T>) {
        if let Some(ahead) = self.ahead {
            round.prefetch_all(ahead, Self::ROUND);
        }
    }

    #[inline(always)]
    fn start(&self, states: &mut [State<F, S, L>], round: &FoldStreams<'_, F, T>) {
        self.prefetch(round);
        for (index, state) in states.iter_mut().enumerate() {
            *state = LongFeed::<F, T, L>::first::<S>(Self::load(round, index), &self.params);
        }
    }

    #[inline(always)]
    fn step(
        &self,
        states: &mut [State<F, S, L>],
        round: &FoldStreams<'_, F, T>,
        at: Position<S, L>,
    ) {
        S::frame(
            #[inline(always)]
            move || {
                self.prefetch(round);
                for (index, state) in states.iter_mut().enumerate() {
                    *state = LongFeed::<F, T, L>::step::<S>(
                        *state,
                        Self::load(round, index),
                        at,
                        &self.params,
                    );
                    if const { Self::PINS } {
                        *state = States::<F, S, L>::pinned(*state);
                    }
                }
            },
        )
    }

    /// Folds the `count` rounds from position `start` on, each read `skew` elements early.
    #[inline(always)]
    fn fold_rounds(
        &self,
        states: &mut [State<F, S, L>],
        row: &FoldStreams<'_, F, T>,
        [start, count, skew]: [usize; 3],
    ) {
        let early = LongFeed::<F, T, L>::below::<S>(Self::numbering(0, false), skew);
        let (mut rounds, params) = (self.rounds(row, start - skew, count), &self.params);
        let round = rounds.next().unwrap();
        self.start(states, &round);
        if skew > 0 {
            states[0] = LongFeed::<F, T, L>::first_masked::<S>(
                Self::load(&round, 0),
                S::mask_not(early),
                params,
            );
        }
        let mut at = Position::zero();
        for round in rounds {
            at = at.advanced(Self::ROUND);
            self.step(states, &round, at);
            hot_loop();
        }
        if skew > 0 {
            let rest = Self::load(&row.window(start - skew + count * Self::ROUND, Self::ROUND), 0);
            states[0] = LongFeed::<F, T, L>::step_masked::<S>(states[0], rest, at, early, params);
        }
    }

    /// With the positions unused, the compiler drops all that kept track of them.
    #[inline(always)]
    fn without_positions(state: State<F, S, L>) -> State<F, S, L> {
        F::Fields::map_positions::<S, L>(
            state,
            #[inline(always)]
            |_| Position::zero(),
        )
    }

    /// The same for a shifted fold, which starts afresh for each pass.
    #[inline(always)]
    fn fold_passes(&self, states: &mut [State<F, S, L>], mut rounds: Walks<'_, F::Streams, T>) {
        S::frame(
            #[inline(always)]
            move || {
                let (mut pass, mut is_first) = (S::round_of(F::identity::<S>()), true);
                let pass = &mut pass.as_mut()[..Self::ACCUMULATORS];
                while let Some(round) = rounds.next() {
                    self.start(pass, &round);
                    rest_of_pass::<F, S>(
                        #[inline(always)]
                        |_| {
                            let Some(round) = rounds.next() else { return false };
                            self.step(pass, &round, Position::zero());
                            true
                        },
                    );
                    for (state, &pass) in states.iter_mut().zip(&*pass) {
                        *state = if is_first { pass } else { F::merge::<S>(*state, pass) };
                    }
                    is_first = false;
                    hot_loop();
                }
            },
        )
    }

    /// Folds `count` rounds from round `first` on, and the tail if they are the last. Positions
    /// count from the block's start if `LOCATES`, and are otherwise 0. `skew` is 0, or for a block
    /// with a round on each side of it, the row's. The lanes of the state's first granule remain to be
    /// merged, and unless `LOCATES`, those of the others too.
    #[inline(always)]
    pub(crate) fn fold<const LOCATES: bool>(
        &self,
        row: &FoldStreams<'_, F, T>,
        first: usize,
        count: usize,
        skew: usize,
    ) -> State<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                let mut states = S::round_of(F::identity::<S>());
                let (states, start) =
                    (&mut states.as_mut()[..Self::ACCUMULATORS], first * Self::ROUND);
                let skews = const {
                    let locates = LOCATES && F::Fields::POSITIONS > 0;
                    S::BYTES > GRANULE_BYTES && F::SYMMETRIC && !Self::PAIRED && !locates
                };
                let rounds = [start, count, if skews { skew } else { 0 }];
                if const { F::SHIFTED } {
                    self.fold_passes(states, self.rounds(row, start, count));
                } else if const { F::Fields::POSITIONS > 1 } {
                    // Such states live in memory, as the loops below are too long to unroll. This copy need not.
                    let mut folded = S::round_of(F::identity::<S>());
                    let folded = &mut folded.as_mut()[..Self::ACCUMULATORS];
                    self.fold_rounds(folded, row, rounds);
                    for (state, folded) in states.iter_mut().zip(folded) {
                        *state = if LOCATES { *folded } else { Self::without_positions(*folded) };
                    }
                } else {
                    self.fold_rounds(states, row, rounds);
                }
                if self.takes_tail != 0 && first + count == self.rounds {
                    let last = row.columns() - Self::ROUND;
                    let (round, at) =
                        (self.rounds(row, last, 1).next().unwrap(), Position::splat(last - start));
                    for (index, state) in states.iter_mut().enumerate() {
                        if self.takes_tail >> index & 1 == 1 {
                            let elements = Self::load(&round, index);
                            *state = LongFeed::<F, T, L>::step_overlapping::<S>(
                                *state,
                                elements,
                                at,
                                self.tail_lanes.as_ref()[index],
                                &self.params,
                            );
                        }
                    }
                }

                for (index, state) in states.iter_mut().enumerate() {
                    *state = if LOCATES {
                        States::<F, S, L>::spread(
                            *state,
                            Self::numbering(index, self.reversed).numbers(),
                        )
                    } else {
                        Self::without_positions(*state)
                    };
                }
                Self::merge::<LOCATES>(states)
            },
        )
    }

    /// Merges the upper half of the lanes into the lower: down to one granule, or else one register.
    #[inline(always)]
    fn merge<const TO_GRANULE: bool>(states: &mut [State<F, S, L>]) -> State<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                // The compiler would not unroll a loop over the halves of a large state.
                macro_rules! halve {
                    ($($half:literal)*) => {$(
                        if const { $half < Self::ACCUMULATORS && ($half > 1 || !Self::PAIRED || !TO_GRANULE) } {
                            for index in 0..$half {
                                states[index] = F::merge::<S>(states[index], states[index + $half]);
                            }
                        }
                    )*};
                }
                halve!(8 4 2 1);
                if !TO_GRANULE {
                    return states[0];
                }
                let mut granule = States::<F, S, L>::merge_granules(states[0]);
                if Self::PAIRED {
                    granule = F::merge::<S>(granule, States::<F, S, L>::merge_granules(states[1]));
                }
                granule
            },
        )
    }
}

/// Writes the totals of `count` rows of one block each, whose merges are slow. `fold` gives a row's state in one granule.
/// The lanes of several rows then merge side by side, to the same bits.
#[inline(always)]
pub(crate) fn fold_together<S: Shuffles, F: Fold<L>, L: Lane, W: Lane>(
    count: usize,
    mut fold: impl FnMut(usize) -> State<F, S, L>,
    mut write: impl FnMut(State<F, Scalar, W>),
) {
    let (together, mut held) = (GRANULE_BYTES / L::SIZE, [F::identity::<S>(); 4]);
    for number in 0..count {
        let filled = number % together + 1;
        held[filled - 1] = fold(number);
        if filled < together && number + 1 < count {
            continue;
        }
        let mut packed = States::<F, S, L>::merge_neighbours(held[0], held[1]);
        if together == 4 {
            let upper = States::<F, S, L>::merge_neighbours(held[2], held[3]);
            packed = States::<F, S, L>::merge_neighbours(packed, upper);
        }
        let spilled = States::<F, S, L>::spill(packed);
        for lane in 0..filled {
            write(States::<F, S, L>::lane::<W>(&spilled, lane));
        }
    }
}
