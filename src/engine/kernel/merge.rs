//! Merges totals, which happens once for a whole block of input.

use std::marker::PhantomData;

use super::state::States;
use super::state_arrays::StateArrays;
use crate::op::fold::Fold;
use crate::simd::{Kernel, Lane, Scalar, Shuffles, Signature, Simd, Vector};

/// Merges `count` runs of `width` totals into earlier runs of the same buffer. Indices and pitches
/// count totals.
#[derive(Clone, Copy)]
pub(crate) struct Merge {
    pub(crate) target: usize,
    pub(crate) source: usize,
    pub(crate) width: usize,
    pub(crate) count: usize,
    pub(crate) target_pitch: usize,
    pub(crate) source_pitch: usize,
    /// Where the sources' positions start, counted from where the targets' do.
    pub(crate) position_offset: usize,
}

impl Merge {
    /// One run.
    pub(crate) fn run(target: usize, source: usize, width: usize, position_offset: usize) -> Self {
        Self { target, source, width, count: 1, target_pitch: 0, source_pitch: 0, position_offset }
    }

    /// The same for `count` pairs of runs, `pitch` apart.
    pub(crate) fn repeated(self, count: usize, pitch: usize) -> Self {
        Self { count, target_pitch: pitch, source_pitch: pitch, ..self }
    }
}

impl Signature for Merge {
    type Input<'a> = &'a Merge;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

pub(crate) struct MergeTotals<F, W>(PhantomData<(F, W)>);

impl<F: Fold<W>, W: Lane> MergeTotals<F, W> {
    #[inline(always)]
    fn merge(target: &mut [W], source: &[W], position_offset: usize) {
        let source = States::<F, Scalar, W>::reposition(
            States::<F, Scalar, W>::read(source),
            1,
            position_offset,
        );
        let merged = F::merge::<Scalar>(States::<F, Scalar, W>::read(target), source);
        States::<F, Scalar, W>::write(merged, target);
    }

    /// Merges totals of one register, as far as they fill vectors, and returns how far that is. The
    /// compiler would not: it cannot tell that interleaved runs do not overlap.
    #[inline(always)]
    fn merge_vectors<S: Simd>(targets: &mut [W], sources: &[W]) -> usize {
        let lanes = S::lanes::<W>();
        for (target, source) in targets.chunks_exact_mut(lanes).zip(sources.chunks_exact(lanes)) {
            let mut target = StateArrays::one(target);
            let source = States::<F, S, W>::build(
                #[inline(always)]
                |_| Vector::load(source),
            );
            target.store::<F, S>(0, F::merge::<S>(target.load::<F, S>(0), source));
        }
        targets.len() / lanes * lanes
    }
}

impl<F: Fold<W>, W: Lane> Kernel<Merge> for MergeTotals<F, W> {
    #[inline(always)]
    fn run<S: Shuffles>(merge: &Merge, totals: &mut [u8]) {
        let Merge { width, position_offset, .. } = *merge;
        let (totals, size) =
            (bytemuck::cast_slice_mut::<u8, W>(totals), States::<F, Scalar, W>::REGISTERS);
        let (mut target, mut source) = (merge.target * size, merge.source * size);
        for _ in 0..merge.count {
            let (before, sources) = totals.split_at_mut(source);
            if width == 1 {
                Self::merge(&mut before[target..], sources, position_offset);
            } else {
                let (targets, sources) =
                    (&mut before[target..][..width * size], &sources[..width * size]);
                let done = if const { States::<F, Scalar, W>::REGISTERS == 1 } {
                    Self::merge_vectors::<S>(targets, sources)
                } else {
                    0
                };
                let targets = targets[done..].chunks_exact_mut(size);
                for (target, source) in targets.zip(sources[done..].chunks_exact(size)) {
                    Self::merge(target, source, position_offset);
                }
            }
            target += merge.target_pitch * size;
            source += merge.source_pitch * size;
        }
    }
}
