//! Merges totals, which happens once for a whole block of input.

use std::marker::PhantomData;

use super::state::States;
use crate::op::fold::Fold;
use crate::simd::{Kernel, Lane, Scalar, Shuffles, Signature, Simd, StateArrays, Vector, barrier};

/// Merges `count` runs of `width` later totals into as many runs of earlier ones.
pub(crate) struct Merge<'a> {
    /// For the earlier totals and for the later: their arrays, the first run's index, and the runs' pitch.
    pub(crate) arrays: [&'a StateArrays<'a>; 2],
    pub(crate) first: [usize; 2],
    pub(crate) pitch: [usize; 2],
    pub(crate) width: usize,
    pub(crate) count: usize,
    /// Where the later totals' positions start, counted from where the earlier ones' do.
    pub(crate) position_offset: usize,
}

impl<'a> Merge<'a> {
    /// One run, which is all of `later`.
    #[inline]
    pub(crate) fn run(
        earlier: &'a StateArrays<'a>,
        later: &'a StateArrays<'a>,
        position_offset: usize,
    ) -> Self {
        let (arrays, width) = ([earlier, later], later.len());
        Self { arrays, first: [0; 2], pitch: [0; 2], width, count: 1, position_offset }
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
        !F::MULTIPLY_ADDS || F::COSTLY_MERGE || F::NORMS || States::<F, Scalar, W>::REGISTERS == 1;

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
        let Merge { arrays: [earlier, later], first, pitch, width, position_offset, .. } = *merge;
        let (earlier, later) =
            (earlier.of(States::<F, S, W>::FORM), later.of(States::<F, S, W>::FORM));
        for run in 0..merge.count {
            let both = &mut [
                earlier.window(first[0] + run * pitch[0], width),
                later.window(first[1] + run * pitch[1], width),
            ];
            if const { Self::TAKES_VECTORS } {
                Self::merge::<S>(both, position_offset);
            }
            Self::merge::<Scalar>(both, position_offset);
        }
    }
}
