//! Where columns keep their *partials* between passes: states in the op's lane type, with a plane of
//! lanes for each register of the state.

use super::States;
use crate::op::traits::{Fold, State};
use crate::simd::{Lane, Scalar, Simd, Vector};

/// The most registers that a state may have: ten for the rescue of a complex variance, and the tally of
/// a mask. A user's has up to eight, and the tallies of two gates.
pub(crate) const MAX_REGISTERS: usize = 11;

/// The planes of fold `F`. They share their buffer equally. Whole vectors are stored, so each plane
/// needs a vector's room beyond the last partial.
pub(super) struct Planes<'a, L>([&'a mut [L]; MAX_REGISTERS]);

impl<'a, L: Lane> Planes<'a, L> {
    #[inline(always)]
    pub(super) fn new<F: Fold<L>>(buffer: &'a mut [u8]) -> Self {
        let registers = States::<F, Scalar, L>::REGISTERS;
        const { assert!(States::<F, Scalar, L>::REGISTERS <= MAX_REGISTERS, "the state is too large") };
        let mut rest: &mut [L] = bytemuck::cast_slice_mut(buffer);
        let len = rest.len() / registers;
        let mut planes: [&mut [L]; MAX_REGISTERS] = Default::default();
        for plane in &mut planes[..registers] {
            (*plane, rest) = rest.split_at_mut(len);
        }
        Self(planes)
    }

    /// The plane of a state that has one register.
    #[inline(always)]
    pub(super) fn one(plane: &'a mut [L]) -> Self {
        let mut planes: [&mut [L]; MAX_REGISTERS] = Default::default();
        planes[0] = plane;
        Self(planes)
    }

    /// How many partials there is room for.
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.0[0].len()
    }

    /// The `len` partials from `start` on. Indexing within a constant `len` needs no more checks.
    #[inline(always)]
    pub(super) fn window<F: Fold<L>>(&mut self, start: usize, len: usize) -> Planes<'_, L> {
        let mut planes: [&mut [L]; MAX_REGISTERS] = Default::default();
        for (window, plane) in
            planes.iter_mut().zip(&mut self.0[..States::<F, Scalar, L>::REGISTERS])
        {
            *window = &mut plane[start..][..len];
        }
        Planes(planes)
    }

    /// Splits off the first `len` partials.
    #[inline(always)]
    pub(super) fn take<F: Fold<L>>(&mut self, len: usize) -> Self {
        let mut planes: [&mut [L]; MAX_REGISTERS] = Default::default();
        for (taken, plane) in
            planes.iter_mut().zip(&mut self.0[..States::<F, Scalar, L>::REGISTERS])
        {
            *taken = plane.split_off_mut(..len).unwrap();
        }
        Self(planes)
    }

    #[inline(always)]
    pub(super) fn load<F: Fold<L>, S: Simd>(&self, index: usize) -> State<F, S, L> {
        States::<F, S, L>::build(
            #[inline(always)]
            |number| Vector::load(&self.0[number][index..]),
        )
    }

    #[inline(always)]
    pub(super) fn store<F: Fold<L>, S: Simd>(&mut self, index: usize, state: State<F, S, L>) {
        States::<F, S, L>::map(
            state,
            #[inline(always)]
            |number, register| {
                register.store(self.0[number], index);
                register
            },
        );
    }
}
