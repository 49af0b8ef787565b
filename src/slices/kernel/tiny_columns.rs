//! Ragged columns whose rows adjoin and fit a granule, such as points and pixels.
//!
//! The end of a segment is a branch that the CPU cannot predict, and that takes longer than its rows do. So each granule
//! folds a segment of its own, and a group of them takes masked steps until the longest has ended.

use std::marker::PhantomData;

use crate::array::{Convert, Stored};
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::op::fold::{Fold, State, replace};
use crate::op::params::Params;
use crate::simd::{GRANULE_BYTES, MAX_VECTOR_BYTES, Position, Scalar, Shuffles, Vector, hot_loop};

/// The segments in a group. Each has a pointer, and more would not fit the registers.
pub(crate) const GROUP: usize = 8;

/// The most lanes that a granule has.
const MAX_LANES: usize = GRANULE_BYTES;

/// The partials of a group: a granule for each segment, with a lane for each column.
pub(crate) struct TinyColumns<S: Shuffles, E: Ending>([S::Reg<E::Lane>; GROUP], PhantomData<E>);

impl<S: Shuffles, E: Ending> TinyColumns<S, E> {
    /// The most columns.
    pub(crate) const LANES: usize = GRANULE_BYTES / E::Lane::SIZE;

    const GRANULES: usize = S::BYTES / GRANULE_BYTES;
    const REGISTERS: usize = GROUP / Self::GRANULES;

    /// Folds the leading segments of `line`, which has all the rows, each of `width` elements. It gives `None` if they
    /// are too few for a group, or if a step would read past the line.
    #[inline(always)]
    pub(crate) fn fold(
        (line, width): (&[E::Stored], usize),
        (starts, lens): (&[usize], &[u32]),
        params: &Params,
    ) -> Option<Self> {
        const { assert!(GROUP * GRANULE_BYTES >= MAX_VECTOR_BYTES) };
        let (starts, lens) = (starts.first_chunk::<GROUP>()?, lens.first_chunk::<GROUP>()?);
        let longest = lens.iter().fold(1, |most, &len| len.max(most)) as usize;
        let reach = (longest - 1) * width + Self::LANES;
        let mut segments = [line; GROUP];
        for (segment, &start) in segments.iter_mut().zip(starts) {
            *segment = line.get(start * width..)?.get(..reach)?;
        }
        let mut limits = [Vector::<S, E::Lane>::zero(); GROUP];
        for (limit, lens) in limits.iter_mut().zip(lens.chunks_exact(Self::GRANULES)) {
            let mut spread = [[0u8.convert(); MAX_LANES]; MAX_VECTOR_BYTES / GRANULE_BYTES];
            for (lanes, &len) in spread.iter_mut().zip(lens) {
                *lanes = [(len as i32).convert(); MAX_LANES];
            }
            *limit = Vector(S::load_pieces::<E::Lane>(
                #[inline(always)]
                |granule| &spread[granule],
                Self::LANES,
            ));
        }

        let mut states = [<E::Fold as Fold<E::Lane>>::identity::<S>(); GROUP];
        let (mut row, mut at) = (Vector::zero(), 0);
        while at <= reach - Self::LANES {
            for (register, state) in states[..Self::REGISTERS].iter_mut().enumerate() {
                let elements = Vector(S::widen::<E::Stored, E::Lane>(S::load_pieces(
                    #[inline(always)]
                    |granule| &segments[register * Self::GRANULES + granule][at..][..Self::LANES],
                    Self::LANES,
                )));
                let next = E::Fold::step::<S>(*state, &[elements], Position::zero(), params);
                *state = replace::<E::Fold, S, E::Lane>(*state, row.lt(limits[register]), next);
            }
            (row, at) = (row + Vector::one(), at + width);
            hot_loop();
        }
        let mut registers = [const { bytemuck::zeroed() }; GROUP];
        for (register, &state) in registers.iter_mut().zip(&states[..Self::REGISTERS]) {
            *register = States::<E::Fold, S, E::Lane>::spill(state)[0];
        }
        Some(Self(registers, PhantomData))
    }

    /// The partial of a column of a segment.
    #[inline(always)]
    pub(crate) fn partial(&self, segment: usize, column: usize) -> State<E::Fold, Scalar, E::Lane> {
        let lanes: &[E::Lane] = bytemuck::must_cast_slice(&self.0);
        States::<E::Fold, Scalar, E::Lane>::build(
            #[inline(always)]
            |_| Vector::splat(lanes[segment * Self::LANES + column]),
        )
    }
}
