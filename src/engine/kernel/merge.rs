//! Merges totals, which happens once for a whole block of input.

use std::marker::PhantomData;

use super::state::States;
use crate::op::fold::Fold;
use crate::simd::{Kernel, Lane, Scalar, Shuffles, Signature, Simd, StateArrays, Vector, barrier};

/// Merges `count` runs of `width` later totals into as many runs of earlier ones. Pitches count totals.
#[derive(Clone, Copy)]
pub(crate) struct Merge<'a> {
    pub(crate) earlier: StateArrays<'a>,
    pub(crate) later: StateArrays<'a>,
    pub(crate) width: usize,
    pub(crate) count: usize,
    pub(crate) earlier_pitch: usize,
    pub(crate) later_pitch: usize,
    /// Where the later totals' positions start, counted from where the earlier ones' do.
    pub(crate) position_offset: usize,
}

impl<'a> Merge<'a> {
    /// One run, which is all of `later`.
    #[inline]
    pub(crate) fn run(
        earlier: StateArrays<'a>,
        later: StateArrays<'a>,
        position_offset: usize,
    ) -> Self {
        let width = later.len();
        Self { earlier, later, width, count: 1, earlier_pitch: 0, later_pitch: 0, position_offset }
    }
}

/// The signature that carries out a [`Merge`].
pub(crate) struct MergeRuns;

impl Signature for MergeRuns {
    type Input<'a> = &'a Merge<'a>;
    type Output<'a> = ();
    type Result = ();
}

pub(crate) struct MergeTotals<F, W>(PhantomData<(F, W)>);

impl<F: Fold<W>, W: Lane> MergeTotals<F, W> {
    /// Totals merge to the bits of scalar code, so a merge that may multiply and add is not given to vectors.
    const TAKES_VECTORS: bool =
        !F::MULTIPLY_ADDS || F::NORMS || States::<F, Scalar, W>::REGISTERS == 1;

    /// Merges the leading totals, as far as they fill vectors.
    #[inline(always)]
    fn merge<S: Simd>([earlier, later]: &mut [StateArrays<'_>; 2], position_offset: usize) {
        let (lanes, offsets) = (S::lanes::<W>(), Vector::splat_count(position_offset));
        while later.len() >= lanes {
            let (target, source) = (earlier.take(lanes), later.take(lanes));
            let source = States::<F, S, W>::spread(States::<F, S, W>::load(&source, 0), offsets);
            let merged = F::merge::<S>(States::<F, S, W>::load(&target, 0), source);
            States::<F, S, W>::store(merged, &target, 0);
            // The compiler would vectorise this again, behind a check for each pair of arrays.
            barrier();
        }
    }
}

impl<F: Fold<W>, W: Lane> Kernel<MergeRuns> for MergeTotals<F, W> {
    #[inline(always)]
    fn run<S: Shuffles>(merge: &Merge<'_>, (): ()) {
        let (Merge { width, position_offset, .. }, form) = (*merge, States::<F, S, W>::FORM);
        let (earlier, later) = (merge.earlier.of(form), merge.later.of(form));
        for run in 0..merge.count {
            let both = &mut [
                earlier.window(run * merge.earlier_pitch, width),
                later.window(run * merge.later_pitch, width),
            ];
            if const { Self::TAKES_VECTORS } {
                Self::merge::<S>(both, position_offset);
            }
            Self::merge::<Scalar>(both, position_offset);
        }
    }
}
