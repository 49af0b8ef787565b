//! Short rows: the reduced axis is contiguous, but too short to pay for merging a vector's lanes
//! one row at a time.
//!
//! Each 16-byte granule of a register folds a row of its own. Then neighbouring lanes are merged while
//! pairs of registers are packed into one, until every lane holds a whole row.

use std::marker::PhantomData;

use super::feed::{Elements, Feed, FoldStreams, Numbering};
use super::in_turn::{IN_TURN, InTurn};
use super::input::KernelInput;
use super::kernel_output::{Ending, FoldTile, KernelOutput, Writer};
use super::state::States;
use crate::array::Stored;
use crate::op::fold::{Fold, State};
use crate::op::params::Params;
use crate::simd::{
    AHEAD_BYTES, Arity, Fields, GRANULE_BYTES, Kernel, Lane, Position, Scalar, Shuffles, Vector,
    barrier, hot_loop, load_each, pick_from_triples,
};

/// How many registers are folded side by side.
pub(crate) const ACCUMULATORS: usize = 4;

/// Each item of the tile is one row of two or more elements.
pub(crate) struct ShortRows<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldTile<E::Output>> for ShortRows<E> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (operands, _): (&KernelInput<'_>, bool),
        (output, _): (KernelOutput<'_, E::Output>, &mut [u8]),
    ) -> bool {
        let lines = FoldStreams::<E::Fold, E::Stored>::new(operands.tiles).contiguous();
        let params = &{ *operands.params };
        let mut writer = Writer::<E>::new(output, lines.columns(), params);
        let done = Group::<S, E::Fold, E::Stored, E::RowLane>::fold_all(
            lines,
            params,
            #[inline(always)]
            |state| writer.write_lanes::<S, E::RowLane>(state),
        );
        for item in done..lines.items() {
            let state =
                fold_lone_row::<S, E::Fold, E::Stored, E::RowLane>(lines.item(item), params);
            writer.write_lanes::<Scalar, E::RowLane>(state);
        }
        writer.close()
    }
}

/// Folds one short row that is not empty, to the same bits as it gets in a group.
#[inline(always)]
pub(crate) fn fold_lone_row<S: Shuffles, F: Fold<L>, T: Stored, L: Lane>(
    row: FoldStreams<'_, F, T>,
    params: &Params,
) -> State<F, Scalar, L> {
    let chunk = Feed::<F, T, L>::PER_GRANULE;
    if const { F::SHIFTED } && row.columns() <= IN_TURN {
        return InTurn::<S, F, T, L>::fold_lone(row, params);
    }
    if const { F::MULTIPLY_ADDS && !F::SHIFTED } && row.columns() < chunk {
        let elements =
            load_each!(row, Feed::<F, T, L>::PACKED, |lines| S::load_partial(lines.line(0, 0)));
        let in_row = Feed::<F, T, L>::below::<S>(Numbering::upwards(chunk), row.columns());
        return States::<F, S, L>::merge_lanes(Feed::<F, T, L>::first_masked::<S>(
            elements, in_row, params,
        ));
    }
    if const { !F::MULTIPLY_ADDS } && row.columns() < chunk {
        // For the three or fewer floats that get here, this is the order of merging neighbours.
        let mut state = state_of::<F, T, L>(&row, 0, params);
        for at in 1..chunk - 1 {
            if at >= row.columns() {
                break;
            }
            state = F::merge::<Scalar>(state, state_of::<F, T, L>(&row, at, params));
            // The compiler would prepare for a long loop.
            barrier();
        }
        return state;
    }
    let [state, ..] = Group::<S, F, T, L>::fold_chunks::<true>(
        1,
        row.columns(),
        params,
        #[inline(always)]
        |start| {
            let packed = Feed::<F, T, L>::PACKED;
            [load_each!(row, packed, |lines| S::load(lines.window(start, chunk).line(0, 0), chunk));
                ACCUMULATORS]
        },
    );
    States::<F, S, L>::merge_lanes(state)
}

#[inline(always)]
fn state_of<F: Fold<L>, T: Stored, L: Lane>(
    row: &FoldStreams<'_, F, T>,
    at: usize,
    params: &Params,
) -> State<F, Scalar, L> {
    let element: Elements<F, Scalar, L> = load_each!(row, false, |lines| lines.line(0, 0)[at]);
    F::first::<Scalar>(element.as_ref(), Position::splat(at), params)
}

/// As many rows as a register has lanes, which are folded together.
pub(crate) struct Group<S, F, T, L>(PhantomData<(S, F, T, L)>);

impl<S: Shuffles, F: Fold<L>, T: Stored, L: Lane> Group<S, F, T, L> {
    const ROWS: usize = S::BYTES / L::SIZE;
    const GRANULE_LANES: usize = GRANULE_BYTES / L::SIZE;
    /// The elements that one granule takes in at a time.
    const CHUNK: usize = Feed::<F, T, L>::PER_GRANULE;
    /// The elements that one register takes in at a time.
    const LOAD: usize = S::BYTES / Feed::<F, T, L>::BYTES;

    /// Folds the leading rows that make whole groups, and returns how many that is. `write` takes
    /// each group's state, with a lane for each row.
    #[inline(always)]
    fn fold_all(
        lines: FoldStreams<'_, F, T>,
        params: &Params,
        write: impl FnMut(State<F, S, L>),
    ) -> usize {
        let (len, pitch) = (lines.columns(), lines.pitch());
        if const { F::SHIFTED } {
            return if len <= IN_TURN {
                Self::fold_in_turn(lines, params, write)
            } else {
                Self::fold_rows::<true>(lines, params, write)
            };
        }
        if const { !S::IS_FALLBACK } && len == 3 && pitch == 3 {
            return Self::fold_triples(lines, params, write);
        }
        // The loop for two chunks saves a few instructions, which only a cheap step would notice.
        if const { F::Fields::VALUES == 1 && !S::IS_FALLBACK }
            && Self::CHUNK < len
            && len <= 2 * Self::CHUNK
        {
            return Self::fold_rows::<false>(lines, params, write);
        }
        if len > Self::CHUNK {
            return Self::fold_rows::<true>(lines, params, write);
        }
        // Rows this short share a granule if they are close together.
        let shares = !Feed::<F, T, L>::PACKED && len <= pitch && pitch <= Self::GRANULE_LANES / 2;
        let slot = if shares { pitch.next_power_of_two() } else { Self::GRANULE_LANES };
        match slot {
            2 if const { L::SIZE >= 4 || !S::IS_FALLBACK } => {
                Self::fold_tiny_rows::<2>(lines, params, write)
            }
            _ if const { L::SIZE == 8 } => unreachable!("a granule has two such lanes"),
            ..=4 if const { L::SIZE == 4 || !S::IS_FALLBACK } => {
                Self::fold_tiny_rows::<4>(lines, params, write)
            }
            ..=8 if const { L::SIZE == 2 || L::SIZE == 1 && !S::IS_FALLBACK } => {
                Self::fold_tiny_rows::<8>(lines, params, write)
            }
            _ if const { L::SIZE == 1 } => Self::fold_tiny_rows::<16>(lines, params, write),
            _ => unreachable!("a slot is no wider than a granule"),
        }
    }

    /// As `fold_all`, for the shortest rows of a shifted fold. It stops where a load would leave the view.
    #[inline(always)]
    fn fold_in_turn(
        lines: FoldStreams<'_, F, T>,
        params: &Params,
        mut write: impl FnMut(State<F, S, L>),
    ) -> usize {
        let len = lines.columns();
        let lines = lines.padded(len.max(Self::CHUNK));
        for group in lines.groups(Self::ROWS) {
            write(InTurn::<S, F, T, L>::fold(
                len,
                params,
                #[inline(always)]
                |start, index| Self::load(&group.window(start, Self::CHUNK), 1, index, 1)[0],
                #[inline(always)]
                |_| None,
            ));
        }
        lines.items() / Self::ROWS * Self::ROWS
    }

    /// As `fold_all`, for rows of two chunks, or if `LOOPS`, of more.
    #[inline(always)]
    fn fold_rows<const LOOPS: bool>(
        lines: FoldStreams<'_, F, T>,
        params: &Params,
        mut write: impl FnMut(State<F, S, L>),
    ) -> usize {
        let (len, count) = (lines.columns(), ACCUMULATORS.min(Self::GRANULE_LANES));
        // A group's rows are read side by side, and the hardware sees no stream in that. Asking for
        // a later group's cache lines in order gives it one.
        let pitch = lines.pitch();
        let (ahead, pace) = if pitch <= len + 64 / T::SIZE {
            ((Self::ROWS * pitch + AHEAD_BYTES / T::SIZE) as isize, count * Self::LOAD)
        } else {
            (0, 0)
        };
        for group in lines.groups(Self::ROWS) {
            let mut ahead = ahead;
            let state = Self::pack(
                count,
                Self::GRANULE_LANES,
                #[inline(always)]
                |base| {
                    Self::fold_chunks::<LOOPS>(
                        count,
                        len,
                        params,
                        #[inline(always)]
                        |start| {
                            group.prefetch(ahead, count * Self::LOAD);
                            ahead += pace as isize;
                            Self::load(&group.window(start, Self::CHUNK), count, base, 1)
                        },
                    )
                },
            );
            write(state);
            if !LOOPS {
                hot_loop();
            }
        }
        lines.items() / Self::ROWS * Self::ROWS
    }

    /// Asks for a later group of rows of up to `len` elements. Those that are narrow or are widened are
    /// bound by their shuffles, and gain nothing.
    #[inline(always)]
    fn prefetch(group: &FoldStreams<'_, F, T>, len: usize) {
        if const { T::SIZE >= 4 && T::SIZE == L::SIZE } {
            group.prefetch((AHEAD_BYTES / T::SIZE) as isize, len * Self::ROWS);
        }
    }

    /// Loads `count` registers, from number `base` on. Each granule gets the start of a row, and from
    /// one register to the next that row moves on by `rows_apart`.
    #[inline(always)]
    fn load(
        group: &FoldStreams<'_, F, T>,
        count: usize,
        base: usize,
        rows_apart: usize,
    ) -> [Elements<F, S, L>; ACCUMULATORS] {
        S::frame(
            #[inline(always)]
            move || {
                let mut registers = [Self::zeros(); ACCUMULATORS];
                for (index, register) in registers[..count].iter_mut().enumerate() {
                    let row = (base + index) * rows_apart % Self::GRANULE_LANES;
                    *register = load_each!(group, Feed::<F, T, L>::PACKED, |lines| S::load_pieces(
                        #[inline(always)]
                        |granule| lines.items_from(granule * Self::GRANULE_LANES).line(row, 0),
                        Self::CHUNK,
                    ));
                }
                registers
            },
        )
    }

    /// Folds rows of `len` elements into the first `count` states. `chunks(start)` loads a chunk of
    /// each row. Unless it `LOOPS`, there are exactly two chunks.
    #[inline(always)]
    fn fold_chunks<const LOOPS: bool>(
        count: usize,
        len: usize,
        params: &Params,
        mut chunks: impl FnMut(usize) -> [Elements<F, S, L>; ACCUMULATORS],
    ) -> [State<F, S, L>; ACCUMULATORS] {
        S::frame(
            #[inline(always)]
            move || {
                let mut states = [F::identity::<S>(); ACCUMULATORS];
                assert!(len >= Self::CHUNK);
                let last = len - Self::CHUNK;

                let loaded = chunks(0);
                for index in 0..count {
                    states[index] = Feed::<F, T, L>::first::<S>(loaded[index], params);
                }
                let (mut start, mut at) = (Self::CHUNK, Position::zero());
                while LOOPS && start <= last {
                    let loaded = chunks(start);
                    // A position in byte lanes can be advanced only 255 in all.
                    at = if L::SIZE == 1 {
                        Position::splat(start)
                    } else {
                        at.advanced(Self::CHUNK)
                    };
                    start += Self::CHUNK;
                    for index in 0..count {
                        states[index] =
                            Feed::<F, T, L>::step::<S>(states[index], loaded[index], at, params);
                    }
                    // A lone row fills only one granule of the register.
                    if count > 1 {
                        hot_loop();
                    }
                }
                if !LOOPS || !len.is_multiple_of(Self::CHUNK) {
                    // The last chunk overlaps the one before, so nothing past the row is read.
                    let from_end = Numbering { downwards: true, ..Numbering::upwards(Self::CHUNK) };
                    let tail = Feed::<F, T, L>::below::<S>(from_end, len - start);
                    let (loaded, at) = (chunks(last), Position::splat(last));
                    for index in 0..count {
                        states[index] = Feed::<F, T, L>::step_overlapping::<S>(
                            states[index],
                            loaded[index],
                            at,
                            tail,
                            params,
                        );
                    }
                }
                for state in &mut states[..count] {
                    *state = States::<F, S, L>::spread(
                        *state,
                        Numbering::upwards(Self::CHUNK).numbers(),
                    );
                }
                states
            },
        )
    }

    /// As `fold_all`, for rows of up to a chunk, each of which gets `SLOT` lanes. A granule's load
    /// runs on past its rows, so this stops where that would leave the view.
    #[inline(always)]
    fn fold_tiny_rows<const SLOT: usize>(
        lines: FoldStreams<'_, F, T>,
        params: &Params,
        mut write: impl FnMut(State<F, S, L>),
    ) -> usize {
        S::frame(
            #[inline(always)]
            move || {
                let (len, pitch) = (lines.columns(), lines.pitch());
                let lines = lines.padded(Self::CHUNK);
                let (count, rows_per_granule) =
                    (SLOT.min(ACCUMULATORS), Self::GRANULE_LANES / SLOT);
                let numbering = Numbering::upwards(Self::CHUNK / rows_per_granule);
                let in_row = Feed::<F, T, L>::below::<S>(numbering, len);
                // Narrow rows are moved to their slots. Where it does no harm, their last element fills the rest.
                let moves = const { L::SIZE <= 2 && SLOT > 2 };
                let fills_slot = SLOT == 2 && !Feed::<F, T, L>::PACKED
                    || if moves {
                        F::IDEMPOTENT && F::Fields::POSITIONS == 0
                    } else {
                        len == numbering.period
                    };
                let mut sources = [0; GRANULE_BYTES];
                if moves {
                    for (byte, source) in sources.iter_mut().enumerate() {
                        let (row, column) = (byte / L::SIZE / SLOT, byte / L::SIZE % SLOT);
                        *source =
                            ((row * pitch + column.min(len - 1)) * L::SIZE + byte % L::SIZE) as u8;
                    }
                }

                for group in lines.groups(Self::ROWS) {
                    Self::prefetch(&group, SLOT);
                    let state = Self::pack(
                        count,
                        SLOT,
                        #[inline(always)]
                        |base| {
                            let mut states = [F::identity::<S>(); ACCUMULATORS];
                            let loaded = Self::load(&group, count, base, rows_per_granule);
                            for index in 0..count {
                                let mut chunk = loaded[index];
                                if moves {
                                    for Vector(register) in chunk.as_mut() {
                                        *register = S::shuffle_bytes::<L>(*register, &sources);
                                    }
                                }
                                let state = if fills_slot {
                                    Feed::<F, T, L>::first::<S>(chunk, params)
                                } else {
                                    Feed::<F, T, L>::first_masked::<S>(chunk, in_row, params)
                                };
                                states[index] =
                                    States::<F, S, L>::spread(state, numbering.numbers());
                            }
                            states
                        },
                    );
                    write(state);
                    hot_loop();
                }
                lines.items() / Self::ROWS * Self::ROWS
            },
        )
    }

    /// As `fold_all`, for adjoining rows of three, such as pixels and points. Three granules hold a
    /// granule's worth of them, and are sorted into their first, second and third elements.
    #[inline(always)]
    fn fold_triples(
        lines: FoldStreams<'_, F, T>,
        params: &Params,
        mut write: impl FnMut(State<F, S, L>),
    ) -> usize {
        S::frame(
            #[inline(always)]
            move || {
                for group in lines.groups(Self::ROWS) {
                    Self::prefetch(&group, 3);
                    let mut thirds = [Self::zeros(); 3];
                    for (index, third) in thirds.iter_mut().enumerate() {
                        *third = load_each!(group, false, |lines| S::load_pieces(
                            #[inline(always)]
                            |granule| &lines.joined(3)
                                [(3 * granule + index) * Self::GRANULE_LANES..],
                            Self::GRANULE_LANES,
                        ));
                    }
                    let (a, b, c) = (
                        Self::pick::<0>(&thirds),
                        Self::pick::<1>(&thirds),
                        Self::pick::<2>(&thirds),
                    );
                    let (a, b, c) = (
                        F::first::<S>(a.as_ref(), Position::zero(), params),
                        b.as_ref(),
                        c.as_ref(),
                    );
                    let (second, third) = (Position::splat(1), Position::splat(2));
                    // The order is that of a lone row.
                    write(if const { F::IDEMPOTENT } {
                        F::step::<S>(F::step::<S>(a, b, second, params), c, third, params)
                    } else if const { Self::GRANULE_LANES == 2 } {
                        F::merge::<S>(
                            a,
                            F::step::<S>(F::first::<S>(b, second, params), c, third, params),
                        )
                    } else {
                        let both = F::merge::<S>(a, F::first::<S>(b, second, params));
                        F::merge::<S>(both, F::first::<S>(c, third, params))
                    });
                    hot_loop();
                }
                lines.items() / Self::ROWS * Self::ROWS
            },
        )
    }

    #[inline(always)]
    fn pick<const ELEMENT: usize>(thirds: &[Elements<F, S, L>; 3]) -> Elements<F, S, L> {
        let [a, b, c] = [thirds[0].as_ref(), thirds[1].as_ref(), thirds[2].as_ref()];
        F::Streams::each(
            #[inline(always)]
            |stream| pick_from_triples::<S, L, ELEMENT>([a[stream], b[stream], c[stream]]),
        )
    }

    #[inline(always)]
    fn zeros() -> Elements<F, S, L> {
        F::Streams::each(
            #[inline(always)]
            |_| Vector::zero(),
        )
    }

    /// Packs `total` states into one. `fold(base)` gives `count` of them, from number `base` on.
    #[inline(always)]
    pub(crate) fn pack(
        count: usize,
        total: usize,
        mut fold: impl FnMut(usize) -> [State<F, S, L>; ACCUMULATORS],
    ) -> State<F, S, L> {
        let mut packed = [F::identity::<S>(); GRANULE_BYTES / ACCUMULATORS];
        let len = total / count;
        for (index, state) in packed[..len].iter_mut().enumerate() {
            let [a, b, c, d] = fold(index * count);
            *state = States::<F, S, L>::halve_slots(a, b, total);
            if count > 2 {
                let later = States::<F, S, L>::halve_slots(c, d, total);
                *state = States::<F, S, L>::halve_slots(*state, later, total / 2);
            }
        }
        if const { L::SIZE == 1 } && len > 2 {
            packed[0] = States::<F, S, L>::halve_slots(packed[0], packed[1], 4);
            packed[1] = States::<F, S, L>::halve_slots(packed[2], packed[3], 4);
        }
        if const { L::SIZE <= 2 } && len > 1 {
            packed[0] = States::<F, S, L>::halve_slots(packed[0], packed[1], 2);
        }
        packed[0]
    }
}
