//! Columns: a kept axis is contiguous, so each lane folds a result of its own.
//!
//! Narrow columns run here too, with several of their rows seen as one. On the scalar backend,
//! whose one lane takes any stride, the same loop is the strided fallback.

use std::marker::PhantomData;

use super::Operands;
use super::feed::{Elements, Source};
use super::order::PASS_ROWS;
use super::outlet::{Ending, FoldTile, Outlet, Writer};
use super::planes::Planes;
use crate::array::Stored;
use crate::op::traits::{Fold, Params, State};
use crate::simd::{Blocks, Fields, Kernel, Lane, Position, Scalar, Simd, hot_loop, load_each};

/// How many vectors of columns are folded side by side.
const ACCUMULATORS: usize = 4;

/// Partials go to the outlet once a plane holds this much: enough to pay for starting a loop, and few
/// enough that their stores drain while the next are folded.
const WRITTEN_BYTES: usize = 1024;

/// Each column of each item gives one state, in that order.
pub(super) struct Columns<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldTile<E::Output>> for Columns<E> {
    #[inline(always)]
    fn run<S: Blocks>(operands: &Operands<'_>, output: (Outlet<'_, E::Output>, &mut [u8])) -> bool {
        Self::fold::<S>(
            Source::<E::Fold, _>::new(operands.tiles).contiguous(),
            *operands.params,
            output,
        )
    }
}

impl<E: Ending> Columns<E> {
    pub(super) fn strided(
        operands: &Operands<'_>,
        output: (Outlet<'_, E::Output>, &mut [u8]),
    ) -> bool {
        Self::fold::<Scalar>(Source::<E::Fold, _>::new(operands.tiles), *operands.params, output)
    }

    #[inline(always)]
    fn fold<S: Simd>(
        exact: Source<'_, E::Fold, E::Stored>,
        params: Params,
        (outlet, planes): (Outlet<'_, E::Output>, &mut [u8]),
    ) -> bool {
        let (outlet, planes, writes) = match outlet {
            Outlet::Totals(totals, _) if E::PARTIALS_ARE_TOTALS => {
                (Outlet::Results(&mut []), totals, false)
            }
            outlet => (outlet, planes, true),
        };
        let (items, rows, width) = (exact.items(), exact.rows(), exact.columns());
        let (mut planes, mut writer) =
            (Planes::new::<E::Fold>(planes), Writer::<E>::new(outlet, rows, &params));
        let (lanes, together) = (S::lanes::<E::Lane>(), WRITTEN_BYTES / E::Lane::SIZE);
        // The lanes that padding fills hold nonsense, which the next item or nothing overwrites.
        let padded = if lanes == 1 { exact } else { exact.padded(width.next_multiple_of(lanes)) };

        let (mut item, mut start, mut held) = (0, 0, 0);
        while item < items {
            let lines = if item < padded.items() { padded } else { exact }.item(item);
            // Several passes need wide segments, to read their rows as long streams.
            let room = (planes.len() - held) / lanes * lanes;
            let segment = if rows > PASS_ROWS { room } else { together };
            let count = segment.min(width - start);
            Passes::<E::Fold, E::Stored, E::Lane>::fold::<S>(
                lines.window(start, segment.min(lines.columns() - start)),
                planes.window::<E::Fold>(held, count.next_multiple_of(lanes)),
                &params,
            );
            (start, held) = (start + count, held + count);
            if start == width {
                (item, start) = (item + 1, 0);
            }
            if writes && (held >= together || item == items) {
                writer.write_planes::<S>(&planes, held);
                held = 0;
            }
        }
        writer.close()
    }
}

/// Some rows of one item.
struct Pass<'a, 'p, F: Fold<L>, S: Simd, T, L: Lane> {
    lines: Source<'a, F, T>,
    params: &'p Params,
    /// The position of the first row.
    at: Position<S, L>,
    is_first: bool,
}

/// Folds the columns of one item, a few rows at a time.
struct Passes<F, T, L>(PhantomData<(F, T, L)>);

impl<F: Fold<L>, T: Stored, L: Lane> Passes<F, T, L> {
    /// Whether each pass is folded by itself and then merged, which rounds its elements a quarter as
    /// often. Otherwise it carries on from the partials.
    const AFRESH: bool = F::ROUNDS || F::NEEDS_FIRST;

    /// Whether several vectors are folded side by side. Larger states would not fit the registers.
    const HAS_STRIPS: bool = F::Fields::VALUES + F::Fields::POSITIONS <= 2 && !F::NEEDS_FIRST;

    #[inline(always)]
    fn fold<S: Simd>(lines: Source<'_, F, T>, mut planes: Planes<'_, L>, params: &Params) {
        // Rows from different quarters of the block make four long streams, which the hardware
        // prefetches far better than four short ones. Positions, though, need their rows in order.
        let (rows, mut at) = (lines.rows(), Position::zero());
        let passes = rows.div_ceil(PASS_ROWS);
        let (apart, onwards) = if F::Fields::POSITIONS > 0 { (1, PASS_ROWS) } else { (passes, 1) };
        for first in (0..passes).map(|pass| pass * onwards) {
            let mut count = PASS_ROWS;
            while first + (count - 1) * apart >= rows {
                count -= 1;
            }
            let pass = Pass {
                lines: lines.some_rows(first, count, apart),
                params,
                at,
                is_first: first == 0,
            };
            Self::fold_pass::<S>(&pass, &mut planes);
            at = at.advanced(PASS_ROWS);
        }
    }

    #[inline(always)]
    fn fold_pass<S: Simd>(pass: &Pass<'_, '_, F, S, T, L>, planes: &mut Planes<'_, L>) {
        let (lines, lanes) = (pass.lines, S::lanes::<L>());
        let (width, strip) = (lines.columns(), ACCUMULATORS * lanes);
        let mut column = 0;
        while const { Self::HAS_STRIPS } && strip <= width && column <= width - strip {
            let window = lines.window(column, strip);
            Self::fold_strip::<S, ACCUMULATORS>(
                pass,
                planes.window::<F>(column, strip),
                #[inline(always)]
                |row, index| Self::load::<S>(&window, row, index),
            );
            column += strip;
            hot_loop();
        }
        while lanes <= width && column <= width - lanes {
            let window = lines.window(column, lanes);
            Self::fold_strip::<S, 1>(
                pass,
                planes.window::<F>(column, lanes),
                #[inline(always)]
                |row, _| Self::load::<S>(&window, row, 0),
            );
            column += lanes;
            if const { !Self::HAS_STRIPS } {
                hot_loop();
            }
        }
        if lanes > 1 && column < width {
            Self::fold_edge::<S>(pass, planes.window::<F>(column, lanes), column);
        }
    }

    #[inline(always)]
    fn load<S: Simd>(window: &Source<'_, F, T>, row: usize, index: usize) -> Elements<F, S, L> {
        if const { S::BYTES == 0 } {
            load_each!(window, false, |lines| S::load(
                std::slice::from_ref(lines.element(0, row, index)),
                1
            ))
        } else {
            let lanes = S::lanes::<L>();
            load_each!(window, false, |lines| S::load(&lines.line(0, row)[index * lanes..], lanes))
        }
    }

    /// The state of a vector of partials after the first row of a pass.
    #[inline(always)]
    fn begin<S: Simd>(
        pass: &Pass<'_, '_, F, S, T, L>,
        earlier: State<F, S, L>,
        elements: Elements<F, S, L>,
    ) -> State<F, S, L> {
        if const { Self::AFRESH } {
            F::first::<S>(elements.as_ref(), pass.at, pass.params)
        } else {
            F::step::<S>(earlier, elements.as_ref(), pass.at, pass.params)
        }
    }

    /// Folds a pass into `COUNT` vectors of partials. `load(row, index)` gives each its elements.
    #[inline(always)]
    fn fold_strip<S: Simd, const COUNT: usize>(
        pass: &Pass<'_, '_, F, S, T, L>,
        mut partials: Planes<'_, L>,
        load: impl Fn(usize, usize) -> Elements<F, S, L>,
    ) {
        let mut states = [F::identity::<S>(); COUNT];
        if !Self::AFRESH && !pass.is_first {
            for (index, state) in states.iter_mut().enumerate() {
                *state = partials.load::<F, S>(index * S::lanes::<L>());
            }
        }
        for (index, state) in states.iter_mut().enumerate() {
            *state = Self::begin::<S>(pass, *state, load(0, index));
        }
        // A constant count of rounds with a way out, rather than a variable one, gets unrolled.
        for row in 1..PASS_ROWS {
            if row >= pass.lines.rows() {
                break;
            }
            for (index, state) in states.iter_mut().enumerate() {
                let at = pass.at.advanced(row);
                *state = F::step::<S>(*state, load(row, index).as_ref(), at, pass.params);
            }
        }
        if Self::AFRESH && !pass.is_first {
            for (index, state) in states.iter_mut().enumerate() {
                *state = F::merge::<S>(partials.load::<F, S>(index * S::lanes::<L>()), *state);
            }
        }
        for (index, state) in states.into_iter().enumerate() {
            partials.store::<F, S>(index * S::lanes::<L>(), state);
        }
    }

    /// As `fold_strip`, for the last columns, which are too few for a vector.
    #[inline(always)]
    fn fold_edge<S: Simd>(
        pass: &Pass<'_, '_, F, S, T, L>,
        mut partials: Planes<'_, L>,
        column: usize,
    ) {
        let continues = !Self::AFRESH && !pass.is_first;
        let mut state = if continues { partials.load::<F, S>(0) } else { F::identity::<S>() };
        let mut at = pass.at;
        for row in 0..pass.lines.rows() {
            let elements: Elements<F, S, L> =
                load_each!(pass.lines, false, |lines| S::load_partial(
                    &lines.line(0, row)[column..]
                ));
            state = if const { F::NEEDS_FIRST } && row == 0 {
                F::first::<S>(elements.as_ref(), at, pass.params)
            } else {
                F::step::<S>(state, elements.as_ref(), at, pass.params)
            };
            at = at.advanced(1);
        }
        if Self::AFRESH && !pass.is_first {
            state = F::merge::<S>(partials.load::<F, S>(0), state);
        }
        partials.store::<F, S>(0, state);
    }
}
