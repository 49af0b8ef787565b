//! Where columns keep their *partials* between passes: states in the op's lane type, with an array of
//! lanes for each register of the state.

use super::state::{MAX_REGISTERS, States};
use crate::op::fold::{Fold, State};
use crate::simd::{Lane, Scalar, Simd, Vector};

/// The arrays of fold `F`. They share their buffer equally. Whole vectors are stored, so each array
/// needs a vector's room beyond the last partial.
pub(crate) struct StateArrays<'a, L>([&'a mut [L]; MAX_REGISTERS]);

impl<'a, L: Lane> StateArrays<'a, L> {
    #[inline(always)]
    pub(crate) fn new<F: Fold<L>>(buffer: &'a mut [u8]) -> Self {
        let registers = States::<F, Scalar, L>::REGISTERS;
        const { assert!(States::<F, Scalar, L>::REGISTERS <= MAX_REGISTERS, "the state is too large") };
        let mut rest: &mut [L] = bytemuck::cast_slice_mut(buffer);
        let len = rest.len() / registers;
        let mut arrays: [&mut [L]; MAX_REGISTERS] = Default::default();
        for array in &mut arrays[..registers] {
            (*array, rest) = rest.split_at_mut(len);
        }
        Self(arrays)
    }

    /// The array of a state that has one register.
    #[inline(always)]
    pub(crate) fn one(array: &'a mut [L]) -> Self {
        let mut arrays: [&mut [L]; MAX_REGISTERS] = Default::default();
        arrays[0] = array;
        Self(arrays)
    }

    /// How many partials there is room for.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.0[0].len()
    }

    /// The `len` partials from `start` on. Indexing within a constant `len` needs no more checks.
    #[inline(always)]
    pub(crate) fn window<F: Fold<L>>(&mut self, start: usize, len: usize) -> StateArrays<'_, L> {
        let mut arrays: [&mut [L]; MAX_REGISTERS] = Default::default();
        for (window, array) in
            arrays.iter_mut().zip(&mut self.0[..States::<F, Scalar, L>::REGISTERS])
        {
            *window = &mut array[start..][..len];
        }
        StateArrays(arrays)
    }

    /// Splits off the first `len` partials.
    #[inline(always)]
    pub(crate) fn take<F: Fold<L>>(&mut self, len: usize) -> Self {
        let mut arrays: [&mut [L]; MAX_REGISTERS] = Default::default();
        for (taken, array) in
            arrays.iter_mut().zip(&mut self.0[..States::<F, Scalar, L>::REGISTERS])
        {
            *taken = array.split_off_mut(..len).unwrap();
        }
        Self(arrays)
    }

    #[inline(always)]
    pub(crate) fn load<F: Fold<L>, S: Simd>(&self, index: usize) -> State<F, S, L> {
        States::<F, S, L>::build(
            #[inline(always)]
            |number| Vector::load(&self.0[number][index..]),
        )
    }

    #[inline(always)]
    pub(crate) fn store<F: Fold<L>, S: Simd>(&mut self, index: usize, state: State<F, S, L>) {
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
