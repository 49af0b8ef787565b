//! Ragged rows: many segments of one contiguous line, each with a length of its own.
//!
//! They give the bits of the kernels for short rows and rows, whose steps they share. A branch on
//! such a length would cost more than the segment's work, so masks take the place of most.

use std::marker::PhantomData;

use crate::array::Stored;
use crate::engine::kernel::feed::{Elements, Feed, FoldStreams, Numbering};
use crate::engine::kernel::in_turn::{IN_TURN, InTurn};
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::{Ending, KernelOutput, Writer};
use crate::engine::kernel::row_block::{BlockFolder, fold_together};
use crate::engine::kernel::short_rows::{ACCUMULATORS, Group};
use crate::engine::kernel::state::States;
use crate::op::fold::{Fold, State, replace};
use crate::op::params::Params;
use crate::simd::{
    GRANULE_BYTES, Kernel, Lane, MAX_VECTOR_BYTES, Mask, Position, Scalar, Shuffles, Signature,
    StateArrays, Vector, hot_loop, load_each,
};

/// A short segment's length must fit a byte lane.
pub(crate) const MAX_SHORT_SEGMENT: usize = u8::MAX as usize;

/// The most rounds in a long segment, which is one block of any op's row.
pub(crate) const MAX_SEGMENT_ROUNDS: usize = 64;

/// The kernel for short segments writes up to this many totals after their own.
pub(crate) const SPARE_TOTALS: usize = MAX_VECTOR_BYTES;

/// How many short segments are prepared at a time: whole groups, on any backend.
const PREPARED: usize = MAX_VECTOR_BYTES;

/// Segments of tiles that are one line.
pub(crate) struct RaggedInput<'a> {
    pub(crate) operands: &'a KernelInput<'a>,
    /// Where each starts in the line.
    pub(crate) places: &'a [usize],
    pub(crate) lens: &'a [u32],
    /// No short segment is longer, and the line has this many elements, and a granule's, from each's start.
    pub(crate) reach: usize,
}

/// The signature that writes a total for each segment. Positions count from the segment's start.
pub(crate) struct FoldSegments;

impl Signature for FoldSegments {
    type Input<'a> = &'a RaggedInput<'a>;
    type Output<'a> = &'a StateArrays<'a>;
    type Result = ();
}

/// For segments as long as short rows, or empty.
pub(crate) struct ShortSegments<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldSegments> for ShortSegments<E> {
    #[inline(always)]
    fn run<S: Shuffles>(input: &RaggedInput<'_>, totals: &StateArrays<'_>) {
        if const { Feed::<E::Fold, E::Stored, E::RowLane>::BYTES == 1 } {
            Self::fold::<S, u8>(input, totals);
        } else if const { Feed::<E::Fold, E::Stored, E::RowLane>::BYTES == 2 } {
            Self::fold::<S, i16>(input, totals);
        } else if const { Feed::<E::Fold, E::Stored, E::RowLane>::BYTES == 4 } {
            Self::fold::<S, i32>(input, totals);
        } else {
            Self::fold::<S, i64>(input, totals);
        }
    }
}

impl<E: Ending> ShortSegments<E> {
    #[inline(always)]
    fn fold<S: Shuffles, N: Lane>(input: &RaggedInput<'_>, totals: &StateArrays<'_>) {
        let line =
            FoldStreams::<E::Fold, E::Stored>::new(input.operands.tiles).contiguous().item(0);
        let (params, rows) = (&{ *input.operands.params }, S::lanes::<E::RowLane>());
        let chunk = Feed::<E::Fold, E::Stored, E::RowLane>::PER_GRANULE;
        let reach = input.reach.clamp(chunk, MAX_SHORT_SEGMENT);
        let mut writer = Writer::<E>::new(KernelOutput::Totals(totals, 1), 0, params);

        // Some groups are prepared at a time, by loops that vectorise. Empty segments fill the last group.
        let (mut places, mut last_chunks, mut lens) = ([0; PREPARED], [0; PREPARED], [0; PREPARED]);
        for (some_places, some_lens) in
            input.places.chunks(PREPARED).zip(input.lens.chunks(PREPARED))
        {
            let count = some_places.len();
            let (places, lens) = match (some_places.try_into(), some_lens.try_into()) {
                (Ok(places), Ok(lens)) => (places, lens),
                _ => {
                    places[..count].copy_from_slice(some_places);
                    lens[..count].copy_from_slice(some_lens);
                    (&places, &lens)
                }
            };
            for ((last, &place), &len) in last_chunks.iter_mut().zip(places).zip(lens) {
                *last = place + len.saturating_sub(chunk as u32) as usize;
            }
            let groups = places
                .chunks_exact(rows)
                .zip(last_chunks.chunks_exact(rows))
                .zip(lens.chunks_exact(rows));
            for ((places, last_chunks), lens) in groups.take(count.div_ceil(rows)) {
                let group = SegmentGroup::<S, E::Fold, E::Stored, E::RowLane, N> {
                    line,
                    places,
                    last_chunks,
                    lens,
                    reach,
                    params,
                    lanes: PhantomData,
                };
                writer.write_lanes::<S, E::RowLane>(group.fold());
            }
        }
    }
}

/// As many short segments as a register has lanes. `N` is an integer as wide as an element in a register.
struct SegmentGroup<'a, 'g, S, F: Fold<L>, T, L: Lane, N> {
    line: FoldStreams<'a, F, T>,
    /// Where each segment's first chunk starts, and its last.
    places: &'g [usize],
    last_chunks: &'g [usize],
    lens: &'g [u32],
    reach: usize,
    params: &'g Params,
    lanes: PhantomData<(S, L, N)>,
}

impl<'a, S: Shuffles, F: Fold<L>, T: Stored, L: Lane, N: Lane> SegmentGroup<'a, '_, S, F, T, L, N> {
    const GRANULE_LANES: usize = GRANULE_BYTES / L::SIZE;
    const CHUNK: usize = Feed::<F, T, L>::PER_GRANULE;
    /// The registers that are folded side by side.
    const COUNT: usize = if Self::GRANULE_LANES < ACCUMULATORS { 2 } else { ACCUMULATORS };

    /// For each of those, the shuffle that fills a granule with one of the lengths that `spread` loads.
    const SPREADS: [[u8; GRANULE_BYTES]; ACCUMULATORS] = {
        let (size, is_little) = (GRANULE_BYTES / Self::COUNT, cfg!(target_endian = "little"));
        let (mut spreads, mut at) = ([[0; GRANULE_BYTES]; ACCUMULATORS], 0);
        while at < Self::COUNT * GRANULE_BYTES {
            let (register, byte) = (at / GRANULE_BYTES, at % GRANULE_BYTES);
            // A length has one byte that is not 0.
            let is_low = byte % N::SIZE == if is_little { 0 } else { N::SIZE - 1 };
            let source = if is_low == is_little { 0 } else { size - 1 };
            spreads[register][byte] = (register * size + source) as u8;
            at += 1;
        }
        spreads
    };

    /// A state with a lane for each segment.
    #[inline(always)]
    fn fold(&self) -> State<F, S, L> {
        if const { !F::SHIFTED } {
            return self.fold_dealt();
        }
        let (lens, mut state) = (Vector::<S, N>::load(self.lens), F::identity::<S>());
        if self.reach > IN_TURN {
            state = self.fold_dealt();
        }
        let in_turn = InTurn::<S, F, T, L>::fold(
            self.reach.min(IN_TURN),
            self.params,
            #[inline(always)]
            |start, index| Self::load(&self.shifted(start), self.places, index),
            #[inline(always)]
            |at| Some(Mask::new(Vector::splat_count(at).lt(lens).0)),
        );
        replace::<F, S, L>(state, Mask::new(lens.lt(Vector::splat_count(IN_TURN + 1)).0), in_turn)
    }

    /// The same, where the elements of each are dealt to the lanes of a granule.
    #[inline(always)]
    fn fold_dealt(&self) -> State<F, S, L> {
        Group::<S, F, T, L>::pack(
            Self::COUNT,
            Self::GRANULE_LANES,
            #[inline(always)]
            |base| self.fold_registers(base),
        )
    }

    /// For the registers from number `base` on, `measure` of each segment's length, in all of its granule.
    #[inline(always)]
    fn spread(
        &self,
        base: usize,
        measure: impl Fn(Vector<S, u32>) -> Vector<S, u32>,
    ) -> [Vector<S, N>; ACCUMULATORS] {
        let mut spread = [Vector::zero(); ACCUMULATORS];
        if const { S::BYTES == GRANULE_BYTES } {
            for (index, spread) in spread[..Self::COUNT].iter_mut().enumerate() {
                let measured = measure(Vector::splat(self.lens[base + index]));
                *spread = Vector::splat_count(measured.first_lane().get() as usize);
            }
            return spread;
        }
        let lens = if const { L::SIZE == 8 } {
            Vector::<S, u64>::load(self.lens).reinterpret()
        } else if const { L::SIZE == 4 } {
            Vector::load(self.lens)
        } else {
            Vector(S::load_pieces(
                #[inline(always)]
                |granule| &self.lens[granule * Self::GRANULE_LANES + base..],
                ACCUMULATORS,
            ))
        };
        let measured = measure(lens).reinterpret::<N>();
        for (spread, sources) in spread[..Self::COUNT].iter_mut().zip(&Self::SPREADS) {
            *spread = Vector(S::shuffle_bytes::<N>(measured.0, sources));
        }
        spread
    }

    /// For each segment in register number `register`, the chunk of `line` that its entry in `places` names.
    #[inline(always)]
    fn load(line: &FoldStreams<'_, F, T>, places: &[usize], register: usize) -> Elements<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                load_each!(line, Feed::<F, T, L>::PACKED, |lines| S::load_pieces(
                    #[inline(always)]
                    |granule| lines
                        .window(places[granule * Self::GRANULE_LANES + register], Self::CHUNK)
                        .line(0, 0),
                    Self::CHUNK,
                ))
            },
        )
    }

    /// The line from `start` on. It has the same length for any start, so places are checked only once.
    #[inline(always)]
    fn shifted(&self, start: usize) -> FoldStreams<'a, F, T> {
        self.line.window(start, self.line.columns() - (self.reach - Self::CHUNK))
    }

    /// A segment is its first chunk, as far as it goes; then whole chunks; and then, unless that first one
    /// was all, a last chunk that ends with the segment, and overlaps the one before.
    #[inline(always)]
    fn fold_registers(&self, base: usize) -> [State<F, S, L>; ACCUMULATORS] {
        let (lens, params) = (
            self.spread(
                base,
                #[inline(always)]
                |len| len,
            ),
            self.params,
        );
        let (upwards, chunk) = (Numbering::upwards(Self::CHUNK), Vector::splat_count(Self::CHUNK));
        let (mut states, first) = ([F::identity::<S>(); ACCUMULATORS], self.shifted(0));
        for index in 0..Self::COUNT {
            let within = upwards.numbers::<S, N>().lt(lens[index]).0;
            states[index] = Feed::<F, T, L>::first_masked::<S>(
                Self::load(&first, self.places, base + index),
                within,
                params,
            );
        }

        let (mut start, mut end, mut at) = (Self::CHUNK, chunk + chunk, Position::zero());
        while start + Self::CHUNK < self.reach {
            let line = self.shifted(start);
            at = at.advanced(Self::CHUNK);
            for index in 0..Self::COUNT {
                let (elements, has_more) =
                    (Self::load(&line, self.places, base + index), end.lt(lens[index]).0);
                states[index] = Feed::<F, T, L>::step_masked::<S>(
                    states[index],
                    elements,
                    at,
                    has_more,
                    params,
                );
            }
            (start, end) = (start + Self::CHUNK, end + chunk);
            hot_loop();
        }

        let fresh = self.spread(
            base,
            #[inline(always)]
            |len| {
                let (chunk, one) = (Vector::splat_count(Self::CHUNK), Vector::one());
                (((len - one) & (chunk - one)) + one).at_most(len.at_least(chunk) - chunk)
            },
        );
        let from_end = Numbering { downwards: true, ..upwards }.numbers::<S, N>();
        for index in 0..Self::COUNT {
            let (len, is_fresh) = (lens[index], from_end.lt(fresh[index]));
            let elements = Self::load(&self.line, self.last_chunks, base + index);
            let at = Position::zero().plus((len - chunk).reinterpret());
            let state =
                Feed::<F, T, L>::step_masked::<S>(states[index], elements, at, is_fresh.0, params);
            states[index] = States::<F, S, L>::spread(state, upwards.numbers());
        }
        states
    }
}

/// For segments that are longer than short rows, and have up to [`MAX_SEGMENT_ROUNDS`] rounds.
pub(crate) struct LongSegments<F, T, L, W>(PhantomData<(F, T, L, W)>);

impl<F: Fold<L> + Fold<W>, T: Stored, L: Lane, W: Lane> Kernel<FoldSegments>
    for LongSegments<F, T, L, W>
{
    #[inline(always)]
    fn run<S: Shuffles>(input: &RaggedInput<'_>, totals: &StateArrays<'_>) {
        let line = FoldStreams::<F, T>::new(input.operands.tiles).contiguous().item(0);
        let (params, mut totals) =
            (*input.operands.params, totals.of(States::<F, Scalar, W>::FORM));
        let RaggedInput { places, lens, .. } = *input;
        let fold = std::convert::identity(
            #[inline(always)]
            |at: usize| {
                let len = lens[at] as usize;
                let folder = BlockFolder::<S, F, T, L>::new(len, false, params).branchless();
                folder.fold::<true>(&line.window(places[at], len), 0, folder.rounds, 0)
            },
        );
        let mut write = std::convert::identity(
            #[inline(always)]
            |total| States::<F, Scalar, W>::store(total, &totals.take(1), 0),
        );
        if const { F::SHIFTED || F::COSTLY_MERGE } {
            return fold_together::<S, F, L, W>(lens.len(), fold, write);
        }
        for at in 0..lens.len() {
            write(States::<F, Scalar, L>::promote::<W>(States::<F, S, L>::merge_lanes(fold(at))));
        }
    }
}
