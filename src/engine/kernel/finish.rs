//! The last step, from totals to results, and the questions that come before it.

use std::cmp::Ordering;
use std::marker::PhantomData;

use super::state::States;
use crate::array::{Convert, Element};
use crate::engine::output::slots::Slots;
use crate::op::declaration::{Declaration, Total};
use crate::op::params::Params;
use crate::simd::{Kernel, Scalar, Shuffles, Signature};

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
pub(crate) struct Finish;

impl Signature for Finish {
    type Input<'a> = Totals<'a>;
    type Output<'a> = &'a mut Slots;
    type Result = ();
}

/// The signature that tells whether any total needs a retry.
pub(crate) struct Inspect;

impl Signature for Inspect {
    type Input<'a> = Totals<'a>;
    type Output<'a> = ();
    type Result = bool;
}

/// Op `O`'s functions of a total, over buffers of them.
pub(crate) struct Finisher<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> Finisher<O, T> {
    #[inline(always)]
    pub(crate) fn each(bytes: &[u8]) -> impl ExactSizeIterator<Item = Total<O, T>> {
        let size = States::<O::Fold, Scalar, O::Total>::REGISTERS;
        bytemuck::cast_slice(bytes)
            .chunks_exact(size)
            .map(States::<O::Fold, Scalar, O::Total>::read)
    }

    #[inline(always)]
    pub(crate) fn first(bytes: &[u8]) -> Total<O, T> {
        States::<O::Fold, Scalar, O::Total>::read(bytemuck::cast_slice(bytes))
    }

    /// Writes the result of the first total, and tells on which side it overflows, if it does.
    pub(crate) fn finish_first(
        Totals { bytes, count, params, .. }: Totals<'_>,
        slot: &mut Slots,
    ) -> Ordering {
        let (total, count) = (Self::first(bytes), count.convert());
        slot.of()[0].write(O::finish(total, count, params));
        O::excess(total, count, params)
    }

    /// Writes the result for an axis of length 0, which the op must have.
    pub(crate) fn write_empty(slot: &mut Slots) {
        slot.of()[0].write(O::EMPTY.expect("the op declares `empty`"));
    }

    pub(crate) fn first_is_vacant(bytes: &[u8]) -> bool {
        O::is_vacant(Self::first(bytes))
    }

    pub(crate) fn all_are_settled(Totals { bytes, count, params, .. }: Totals<'_>) -> bool {
        Self::each(bytes).all(|total| O::is_settled(total, count.convert(), params))
    }

    pub(crate) fn first_to_retry(
        Totals { bytes, count, params, .. }: Totals<'_>,
        target: &mut [u8],
    ) {
        let total = O::to_retry(Self::first(bytes), count.convert(), params);
        Finisher::<O::Retry, T>::write_first(total, target);
    }

    fn write_first(total: Total<O, T>, bytes: &mut [u8]) {
        States::<O::Fold, Scalar, O::Total>::write(total, bytemuck::cast_slice_mut(bytes));
    }
}

impl<O: Declaration<T>, T: Element> Kernel<Finish> for Finisher<O, T> {
    #[inline(always)]
    fn run<S: Shuffles>(totals: Totals<'_>, results: &mut Slots) {
        let results = results.of::<O::Output>();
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

impl<O: Declaration<T>, T: Element> Kernel<Inspect> for Finisher<O, T> {
    #[inline(always)]
    fn run<S: Shuffles>(totals: Totals<'_>, (): ()) -> bool {
        // With no early exit, the loop vectorises.
        let (mut any, count, params) = (false, totals.count.convert(), *totals.params);
        for total in Self::each(totals.bytes) {
            any |= O::needs_retry(total, count, &params);
        }
        any
    }
}
