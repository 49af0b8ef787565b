//! Ragged columns: many cuts of an axis whose rows are contiguous, as when embeddings are pooled.
//!
//! A cut has so few rows that a strip of its columns stays in registers from the first to the last, and
//! is finished from there.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::feed::{Elements, Source};
use super::order::COLUMN_CUT_ROWS;
use super::outlet::{Ending, Outlet, Writer};
use super::planes::Planes;
use super::{Operands, States};
use crate::op::traits::{Fold, Params};
use crate::simd::{
    Blocks, Kernel, MAX_VECTOR_BYTES, Position, Scalar, Signature, hot_loop, load_each,
};

/// The most vectors in a strip.
const STRIP: usize = 8;

/// Strips step across rows, where the hardware sees no stream. So they ask for this many rows ahead.
const ROWS_AHEAD: usize = 32;

/// Cuts of the rows of tiles that have one item.
pub(crate) struct ColumnCutsInput<'a> {
    pub(crate) operands: &'a Operands<'a>,
    pub(crate) starts: &'a [usize],
    pub(crate) lens: &'a [u32],
}

/// The signature that initialises a row of results for each of the leading cuts, and returns how many
/// cuts that is. It stops at one that has more than [`COLUMN_CUT_ROWS`] rows, or needs a rescue.
pub(crate) struct FoldColumnCuts<Out>(PhantomData<Out>);

impl<Out: 'static> Signature for FoldColumnCuts<Out> {
    type Input<'a> = &'a ColumnCutsInput<'a>;
    type Output<'a> = &'a mut [MaybeUninit<Out>];
    type Result = usize;
}

/// For a fused op whose state is one value. The results of an empty cut are anything.
pub(super) struct ColumnCuts<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldColumnCuts<E::Output>> for ColumnCuts<E> {
    #[inline(always)]
    fn run<S: Blocks>(
        input: &ColumnCutsInput<'_>,
        mut results: &mut [MaybeUninit<E::Output>],
    ) -> usize {
        const { assert!(E::FUSED && States::<E::Fold, Scalar, E::Lane>::REGISTERS == 1) };
        let lines = Source::<E::Fold, E::Stored>::new(input.operands.tiles).contiguous().item(0);
        let (params, width, lanes) =
            (&{ *input.operands.params }, lines.columns(), S::lanes::<E::Lane>());
        let mut buffer = [0u64; STRIP * MAX_VECTOR_BYTES / 8];
        let mut planes = Planes::one(bytemuck::cast_slice_mut(&mut buffer));

        for (number, &start) in input.starts.iter().enumerate() {
            let len = input.lens[number] as usize;
            if len > COLUMN_CUT_ROWS {
                return number;
            }
            let next = input.starts.get(number + 1).filter(|&&next| next != start + len);
            let ahead = next.copied().unwrap_or(start + ROWS_AHEAD);
            let cut = Cut::<E> { lines, start, len, ahead, params };

            let outlet = Outlet::Results(results.split_off_mut(..width).unwrap());
            let (mut writer, mut column) = (Writer::<E>::new(outlet, len, params), 0);
            while column < width {
                let left = width - column;
                let count = if const { !S::IS_FALLBACK } && left >= STRIP * lanes {
                    cut.fold::<S, STRIP>(column, &mut planes)
                } else if left >= 4 * lanes {
                    cut.fold::<S, 4>(column, &mut planes)
                } else if const { !S::IS_FALLBACK } && left >= 2 * lanes {
                    cut.fold::<S, 2>(column, &mut planes)
                } else {
                    cut.fold_edge::<S>(column, &mut planes)
                };
                writer.write_planes::<S>(&planes, count);
                column += count;
            }
            if writer.close() {
                return number;
            }
        }
        input.starts.len()
    }
}

struct Cut<'a, E: Ending> {
    lines: Source<'a, E::Fold, E::Stored>,
    start: usize,
    len: usize,
    /// The first of the rows that are prefetched meanwhile.
    ahead: usize,
    params: &'a Params,
}

impl<E: Ending> Cut<'_, E> {
    /// Folds `COUNT` vectors from `column` on into `planes`, and returns how many columns that is.
    #[inline(always)]
    fn fold<S: Blocks, const COUNT: usize>(
        &self,
        column: usize,
        planes: &mut Planes<'_, E::Lane>,
    ) -> usize {
        let lanes = S::lanes::<E::Lane>();
        let strip = self.lines.window(column, COUNT * lanes);
        let mut states = [<E::Fold as Fold<E::Lane>>::identity::<S>(); COUNT];
        // Rows with no gaps between them are asked for in the order of their addresses.
        let stride = self.lines.row_stride() as usize;
        let (skipped, pace) = if stride == self.lines.columns() {
            (column * self.len, COUNT * lanes)
        } else {
            (column, stride)
        };
        let mut ahead = self.ahead.wrapping_mul(stride).wrapping_add(skipped);
        for row in self.start..self.start + self.len {
            let row = strip.some_rows(row, 1, 1);
            if COUNT >= 4 {
                self.lines.prefetch_far(ahead as isize, COUNT * lanes);
                ahead = ahead.wrapping_add(pace);
            }
            for (index, state) in states.iter_mut().enumerate() {
                let elements: Elements<E::Fold, S, E::Lane> =
                    load_each!(row, false, |lines| S::load(
                        &lines.line(0, 0)[index * lanes..],
                        lanes
                    ));
                *state =
                    E::Fold::step::<S>(*state, elements.as_ref(), Position::zero(), self.params);
            }
            hot_loop();
        }
        for (index, state) in states.into_iter().enumerate() {
            planes.store::<E::Fold, S>(index * lanes, state);
        }
        COUNT * lanes
    }

    /// The same for one vector, or as much of it as there is.
    #[inline(always)]
    fn fold_edge<S: Blocks>(&self, column: usize, planes: &mut Planes<'_, E::Lane>) -> usize {
        let (lanes, left) = (S::lanes::<E::Lane>(), self.lines.columns() - column);
        if left >= lanes {
            return self.fold::<S, 1>(column, planes);
        }
        let (strip, mut state) =
            (self.lines.window(column, left), <E::Fold as Fold<E::Lane>>::identity::<S>());
        for row in self.start..self.start + self.len {
            let elements: Elements<E::Fold, S, E::Lane> =
                load_each!(strip, false, |lines| S::load_partial(lines.line(0, row)));
            state = E::Fold::step::<S>(state, elements.as_ref(), Position::zero(), self.params);
        }
        planes.store::<E::Fold, S>(0, state);
        left
    }
}
