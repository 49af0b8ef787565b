//! Ragged rows: many cuts of one contiguous line, each with a length of its own.
//!
//! They give the bits of the kernels for short rows and rows, whose steps they share. A branch on
//! such a length would cost more than the cut's work, so masks take the place of most.

use std::marker::PhantomData;

use super::feed::{Elements, Feed, Numbering, Source};
use super::outlet::{Ending, Outlet, Writer};
use super::row_block::BlockFolder;
use super::short_rows::{ACCUMULATORS, Group};
use super::{Operands, States};
use crate::array::Stored;
use crate::op::traits::{Fold, Params, State};
use crate::simd::{
    BLOCK_BYTES, Blocks, Kernel, Lane, MAX_VECTOR_BYTES, Position, Scalar, Signature, Vector,
    hot_loop, load_each,
};

/// A short cut's length must fit a byte lane.
pub(crate) const MAX_SHORT_CUT: usize = u8::MAX as usize;

/// The most rounds in a long cut, which is one block of any op's row.
pub(crate) const MAX_CUT_ROUNDS: usize = 64;

/// The kernel for short cuts writes up to this many totals after their own.
pub(crate) const SPARE_TOTALS: usize = MAX_VECTOR_BYTES;

/// Cuts of tiles that are one line.
pub(crate) struct RaggedInput<'a> {
    pub(crate) operands: &'a Operands<'a>,
    /// Where each starts in the line.
    pub(crate) places: &'a [usize],
    pub(crate) lens: &'a [u32],
    /// No short cut is longer, and the line has this many elements, and a block's, from each's start.
    pub(crate) reach: usize,
}

/// The signature that writes a total for each cut. Positions count from the cut's start.
pub(crate) struct FoldCuts;

impl Signature for FoldCuts {
    type Input<'a> = &'a RaggedInput<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// For cuts as long as short rows, or empty.
pub(super) struct ShortCuts<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldCuts> for ShortCuts<E> {
    #[inline(always)]
    fn run<S: Blocks>(input: &RaggedInput<'_>, totals: &mut [u8]) {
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

impl<E: Ending> ShortCuts<E> {
    #[inline(always)]
    fn fold<S: Blocks, N: Lane>(input: &RaggedInput<'_>, totals: &mut [u8]) {
        let line = Source::<E::Fold, E::Stored>::new(input.operands.tiles).contiguous().item(0);
        let (params, rows) = (&{ *input.operands.params }, S::lanes::<E::RowLane>());
        let reach =
            input.reach.clamp(Feed::<E::Fold, E::Stored, E::RowLane>::PER_BLOCK, MAX_SHORT_CUT);
        let mut writer = Writer::<E>::new(Outlet::Totals(totals, 1), 0, params);

        // Empty cuts fill the last group.
        let (mut places, mut lens) = (input.places, input.lens);
        let (mut last_places, mut last_lens) = ([0; SPARE_TOTALS], [0; SPARE_TOTALS]);
        let (last_places, last_lens) = (&mut last_places[..rows], &mut last_lens[..rows]);
        let left = places.len() % rows;
        last_places[..left].copy_from_slice(&places[places.len() - left..]);
        last_lens[..left].copy_from_slice(&lens[places.len() - left..]);
        while !places.is_empty() {
            if places.len() < rows {
                (places, lens) = (&*last_places, &*last_lens);
            }
            let group = CutGroup::<S, E::Fold, E::Stored, E::RowLane, N> {
                line,
                places: &places[..rows],
                lens: &lens[..rows],
                reach,
                params,
                lanes: PhantomData,
            };
            writer.write_lanes::<S, E::RowLane>(group.fold());
            (places, lens) = (&places[rows..], &lens[rows..]);
        }
    }
}

/// As many short cuts as a register has lanes. `N` is an integer as wide as an element in a register.
struct CutGroup<'a, S, F: Fold<L>, T, L: Lane, N> {
    line: Source<'a, F, T>,
    places: &'a [usize],
    lens: &'a [u32],
    reach: usize,
    params: &'a Params,
    lanes: PhantomData<(S, L, N)>,
}

impl<S: Blocks, F: Fold<L>, T: Stored, L: Lane, N: Lane> CutGroup<'_, S, F, T, L, N> {
    const BLOCK_LANES: usize = BLOCK_BYTES / L::SIZE;
    const CHUNK: usize = Feed::<F, T, L>::PER_BLOCK;
    /// The registers that are folded side by side.
    const COUNT: usize = if Self::BLOCK_LANES < ACCUMULATORS { 2 } else { ACCUMULATORS };

    /// For each of those, the shuffle that fills a block with one of the lengths that `spread` loads.
    const SPREADS: [[u8; BLOCK_BYTES]; ACCUMULATORS] = {
        let (size, is_little) = (BLOCK_BYTES / Self::COUNT, cfg!(target_endian = "little"));
        let (mut spreads, mut at) = ([[0; BLOCK_BYTES]; ACCUMULATORS], 0);
        while at < Self::COUNT * BLOCK_BYTES {
            let (register, byte) = (at / BLOCK_BYTES, at % BLOCK_BYTES);
            // A length has one byte that is not 0.
            let is_low = byte % N::SIZE == if is_little { 0 } else { N::SIZE - 1 };
            let source = if is_low == is_little { 0 } else { size - 1 };
            spreads[register][byte] = (register * size + source) as u8;
            at += 1;
        }
        spreads
    };

    /// A state with a lane for each cut.
    #[inline(always)]
    fn fold(&self) -> State<F, S, L> {
        Group::<S, F, T, L>::pack(
            Self::COUNT,
            Self::BLOCK_LANES,
            #[inline(always)]
            |base| self.fold_registers(base),
        )
    }

    /// For the registers from number `base` on, `measure` of each cut's length, in all of its block.
    #[inline(always)]
    fn spread(
        &self,
        base: usize,
        measure: impl Fn(Vector<S, u32>) -> Vector<S, u32>,
    ) -> [Vector<S, N>; ACCUMULATORS] {
        let mut spread = [Vector::zero(); ACCUMULATORS];
        if const { S::BYTES == BLOCK_BYTES } {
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
                |block| &self.lens[block * Self::BLOCK_LANES + base..],
                ACCUMULATORS,
            ))
        };
        let measured = measure(lens).reinterpret::<N>();
        for (spread, sources) in spread[..Self::COUNT].iter_mut().zip(&Self::SPREADS) {
            *spread = Vector(S::shuffle_bytes::<N>(measured.0, sources));
        }
        spread
    }

    /// For each cut in register number `register`, the chunk `start` elements into it. With `None`, it
    /// is the chunk that ends with the cut, or any chunk if the line has no such one.
    #[inline(always)]
    fn load(&self, register: usize, start: Option<usize>) -> Elements<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                load_each!(self.line, Feed::<F, T, L>::PACKED, |lines| S::load_pieces(
                    #[inline(always)]
                    |block| {
                        let cut = block * Self::BLOCK_LANES + register;
                        let place = self.places[cut];
                        match start {
                            Some(start) => {
                                lines.window(place, self.reach).window(start, Self::CHUNK)
                            }
                            None => lines.nearest_window(
                                (place + self.lens[cut] as usize).wrapping_sub(Self::CHUNK),
                                Self::CHUNK,
                            ),
                        }
                        .line(0, 0)
                    },
                    Self::CHUNK,
                ))
            },
        )
    }

    /// A cut is its first chunk, as far as it goes; then whole chunks; and then, unless that first one
    /// was all, a last chunk that ends with the cut, and overlaps the one before.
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
        let mut states = [F::identity::<S>(); ACCUMULATORS];
        for index in 0..Self::COUNT {
            let within = upwards.numbers::<S, N>().lt(lens[index]).0;
            states[index] = Feed::<F, T, L>::first_masked::<S>(
                self.load(base + index, Some(0)),
                within,
                params,
            );
        }

        let (mut start, mut end, mut at) = (Self::CHUNK, chunk + chunk, Position::zero());
        while start + Self::CHUNK < self.reach {
            at = at.advanced(Self::CHUNK);
            for index in 0..Self::COUNT {
                let (elements, has_more) =
                    (self.load(base + index, Some(start)), end.lt(lens[index]).0);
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
            let elements = self.load(base + index, None);
            let at = Position::zero().plus((len - chunk).reinterpret());
            let state =
                Feed::<F, T, L>::step_masked::<S>(states[index], elements, at, is_fresh.0, params);
            states[index] = States::<F, S, L>::spread(state, upwards.numbers());
        }
        states
    }
}

/// For cuts that are longer than short rows, and have up to [`MAX_CUT_ROUNDS`] rounds.
pub(super) struct LongCuts<F, T, L, W>(PhantomData<(F, T, L, W)>);

impl<F: Fold<L> + Fold<W>, T: Stored, L: Lane, W: Lane> Kernel<FoldCuts> for LongCuts<F, T, L, W> {
    #[inline(always)]
    fn run<S: Blocks>(input: &RaggedInput<'_>, totals: &mut [u8]) {
        let line = Source::<F, T>::new(input.operands.tiles).contiguous().item(0);
        let (params, size) = (*input.operands.params, States::<F, Scalar, W>::REGISTERS);
        let slots = bytemuck::cast_slice_mut::<u8, W>(totals).chunks_exact_mut(size);
        for ((&place, &len), slot) in input.places.iter().zip(input.lens).zip(slots) {
            line.prefetch((place + 2048 / T::SIZE) as isize, 512 / T::SIZE);
            let folder = BlockFolder::<S, F, T, L>::new(len as usize, false, params).branchless();
            let block = folder.fold::<true>(&line.window(place, len as usize), 0, folder.rounds, 0);
            let total = States::<F, Scalar, L>::promote::<W>(States::<F, S, L>::merge_lanes(block));
            States::<F, Scalar, W>::write(total, slot);
        }
    }
}
