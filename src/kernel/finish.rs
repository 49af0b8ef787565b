//! The last step, from totals to results, and the questions that come before it.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::States;
use crate::array::Convert;
use crate::op::traits::{Params, Total};
use crate::simd::{Blocks, Kernel, Scalar, Signature};
use crate::{Element, Reduction};

/// Totals, with what `finish` takes besides.
#[derive(Clone, Copy)]
pub(crate) struct Totals<'a> {
    pub(crate) bytes: &'a [u8],
    /// The elements in each.
    pub(crate) count: usize,
    /// What their positions count from.
    pub(crate) first_position: usize,
    pub(crate) params: &'a Params,
}

impl<'a> Totals<'a> {
    /// Totals whose positions count from 0.
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], count: usize, params: &'a Params) -> Self {
        Self { bytes, count, first_position: 0, params }
    }

    /// `count` totals of `size` bytes each, from number `first` on.
    pub(crate) fn range(self, first: usize, count: usize, size: usize) -> Self {
        Self { bytes: &self.bytes[first * size..][..count * size], ..self }
    }
}

/// The signature that initialises all of its output with the results of the leading totals.
pub(crate) struct Finish<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for Finish<Out> {
    type Input<'a> = Totals<'a>;
    type Output<'a> = &'a mut [MaybeUninit<Out>];
    type Result = ();
}

/// The signature that tells whether any total needs a rescue.
pub(crate) struct Inspect;

impl Signature for Inspect {
    type Input<'a> = Totals<'a>;
    type Output<'a> = ();
    type Result = bool;
}

/// Op `O`'s functions of a total, over buffers of them.
pub(crate) struct Finisher<O, T>(PhantomData<(O, T)>);

impl<O: Reduction<T>, T: Element> Finisher<O, T> {
    #[inline(always)]
    pub(super) fn each(bytes: &[u8]) -> impl ExactSizeIterator<Item = Total<O, T>> {
        let size = States::<O::Fold, Scalar, O::Total>::REGISTERS;
        bytemuck::cast_slice(bytes)
            .chunks_exact(size)
            .map(States::<O::Fold, Scalar, O::Total>::read)
    }

    #[inline(always)]
    pub(crate) fn first(bytes: &[u8]) -> Total<O, T> {
        States::<O::Fold, Scalar, O::Total>::read(bytemuck::cast_slice(bytes))
    }

    /// The result of the first total, and on which side it overflows, if it does.
    pub(super) fn finish_first(
        Totals { bytes, count, params, .. }: Totals<'_>,
    ) -> (O::Output, Ordering) {
        let (total, count) = (Self::first(bytes), count.convert());
        (O::finish(total, count, params), O::excess(total, count, params))
    }

    pub(super) fn first_is_vacant(bytes: &[u8]) -> bool {
        O::is_vacant(Self::first(bytes))
    }

    pub(super) fn all_are_settled(Totals { bytes, count, params, .. }: Totals<'_>) -> bool {
        Self::each(bytes).all(|total| O::is_settled(total, count.convert(), params))
    }

    pub(super) fn first_to_rescue(
        Totals { bytes, count, params, .. }: Totals<'_>,
        target: &mut [u8],
    ) {
        let total = O::to_rescue(Self::first(bytes), count.convert(), params);
        Finisher::<O::Rescue, T>::write_first(total, target);
    }

    fn write_first(total: Total<O, T>, bytes: &mut [u8]) {
        States::<O::Fold, Scalar, O::Total>::write(total, bytemuck::cast_slice_mut(bytes));
    }
}

impl<O: Reduction<T>, T: Element> Kernel<Finish<O::Output>> for Finisher<O, T> {
    #[inline(always)]
    fn run<S: Blocks>(totals: Totals<'_>, results: &mut [MaybeUninit<O::Output>]) {
        let (each, count, params) =
            (Self::each(totals.bytes), totals.count.convert(), *totals.params);
        assert!(each.len() >= results.len());
        for (result, total) in results.iter_mut().zip(each) {
            let total =
                States::<O::Fold, Scalar, O::Total>::reposition(total, 1, totals.first_position);
            result.write(O::finish(total, count, &params));
        }
    }
}

impl<O: Reduction<T>, T: Element> Kernel<Inspect> for Finisher<O, T> {
    #[inline(always)]
    fn run<S: Blocks>(totals: Totals<'_>, (): ()) -> bool {
        // With no early exit, the loop vectorises.
        let (mut any, count, params) = (false, totals.count.convert(), *totals.params);
        for total in Self::each(totals.bytes) {
            any |= O::needs_rescue(total, count, &params);
        }
        any
    }
}
