//! Columns: a kept axis is contiguous, so each lane folds a result of its own.
//!
//! Narrow columns run here too, with several of their rows seen as one. On the scalar backend,
//! whose one lane takes any stride, the same loop is the strided fallback.

use std::marker::PhantomData;

use super::feed::{Elements, FoldStreams};
use super::input::KernelInput;
use super::kernel_output::{Ending, FoldTile, KernelOutput, Writer};
use super::long_pass::rest_of_pass;
use super::order::{PASS_ROUNDS, PASS_ROWS};
use super::state::States;
use crate::array::{Stored, kind};
use crate::op::fold::{Fold, State};
use crate::op::params::Params;
use crate::simd::{
    AHEAD_BYTES, Arity, Fields, Kernel, Lane, Position, Scalar, Shuffles, Simd, StateArrays,
    hot_loop, load_each,
};

/// How many vectors of columns are folded side by side.
const ACCUMULATORS: usize = 4;

/// Partials go to the output once an array holds this much: enough to pay for starting a loop, and few
/// enough that their stores drain while the next are folded.
const WRITTEN_BYTES: usize = 1024;

/// An item of up to this size, and narrower than a strip, is folded a vector of columns at a time. Starting
/// each of its passes would take longer than the pass.
const SMALL_ITEM_BYTES: usize = 4096;

/// Each column of each item gives one state, in that order.
pub(crate) struct Columns<E>(PhantomData<E>);

impl<E: Ending> Kernel<FoldTile<E::Output>> for Columns<E> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (operands, is_streamed): (&KernelInput<'_>, bool),
        output: (KernelOutput<'_, E::Output>, &mut [u8]),
    ) -> bool {
        let lines = FoldStreams::<E::Fold, _>::new(operands.tiles).contiguous();
        if const { E::Stored::KIND == kind::F16 } {
            Self::fold::<S::ForF16>(lines, *operands.params, is_streamed, output)
        } else {
            Self::fold::<S>(lines, *operands.params, is_streamed, output)
        }
    }
}

impl<E: Ending> Columns<E> {
    pub(crate) fn strided(
        (operands, is_streamed): (&KernelInput<'_>, bool),
        output: (KernelOutput<'_, E::Output>, &mut [u8]),
    ) -> bool {
        Self::fold::<Scalar>(
            FoldStreams::<E::Fold, _>::new(operands.tiles),
            *operands.params,
            is_streamed,
            output,
        )
    }

    #[inline(always)]
    fn fold<S: Simd>(
        exact: FoldStreams<'_, E::Fold, E::Stored>,
        params: Params,
        is_streamed: bool,
        (output, arrays): (KernelOutput<'_, E::Output>, &mut [u8]),
    ) -> bool {
        let form = States::<E::Fold, S, E::Lane>::FORM;
        let (output, arrays, writes) = match output {
            KernelOutput::Totals(totals, _) if E::PARTIALS_ARE_TOTALS => {
                (KernelOutput::Results(&mut []), totals.of(form), false)
            }
            output => (output, StateArrays::filling(arrays, form), true),
        };
        let (items, rows, width) = (exact.items(), exact.rows(), exact.columns());
        let mut writer = Writer::<E>::new(output, rows, &params);
        let (lanes, together) = (S::lanes::<E::Lane>(), WRITTEN_BYTES / E::Lane::SIZE);
        // The lanes that padding fills hold nonsense, which the next item or nothing overwrites.
        let padded = if lanes == 1 { exact } else { exact.padded(width.next_multiple_of(lanes)) };

        let (mut item, mut start, mut held) = (0, 0, 0);
        while item < items {
            let lines = if item < padded.items() { padded } else { exact }.item(item);
            // Several passes need wide segments, to read their rows as long streams. In the scalar loop, though, the
            // rows may be closer together than the columns. Each pass then reads the same cache lines, so few must be in use.
            let room = (arrays.len() - held) / lanes * lanes;
            let are_between = const { S::BYTES == 0 } && exact.has_rows_between_columns();
            let segment = match rows > PASS_ROWS {
                true if are_between => room.min(together / 4),
                true => room,
                false => together,
            };
            let count = segment.min(width - start);
            Passes::<E::Fold, E::Stored, E::Lane>::fold::<S>(
                lines.window(start, segment.min(lines.columns() - start)),
                arrays.window(held, count.next_multiple_of(lanes)),
                &params,
                is_streamed,
            );
            (start, held) = (start + count, held + count);
            if start == width {
                (item, start) = (item + 1, 0);
            }
            if const { E::INLINE_FINISH || !E::PARTIALS_ARE_TOTALS }
                && writes
                && (held >= together || item == items)
            {
                writer.write_arrays::<S>(arrays, held);
                held = 0;
            }
        }
        writer.close()
    }
}

/// Some rows of one item.
struct Pass<'a, 'p, F: Fold<L>, S: Simd, T, L: Lane> {
    lines: FoldStreams<'a, F, T>,
    params: &'p Params,
    /// The position of the first row.
    at: Position<S, L>,
    is_first: bool,
    /// How far past the pass's first element to start prefetching, if at all.
    ahead: Option<isize>,
}

/// Folds the columns of one item, a few rows at a time.
struct Passes<F, T, L>(PhantomData<(F, T, L)>);

impl<F: Fold<L>, T: Stored, L: Lane> Passes<F, T, L> {
    /// Whether each pass is folded by itself and then merged, which rounds its elements less
    /// often. Otherwise it carries on from the partials.
    const AFRESH: bool = (F::ROUNDS || F::NEEDS_FIRST) && !F::COSTLY_MERGE;

    /// A shifted fold's merge costs as much as several steps, so its passes are longer.
    const ROWS: usize = if F::SHIFTED { PASS_ROUNDS } else { PASS_ROWS };

    /// Whether [`ACCUMULATORS`] states fit the registers.
    const IS_SMALL: bool = F::Fields::VALUES + F::Fields::POSITIONS <= 2
        && (!F::MULTIPLY_ADDS || F::Streams::PARTS == 2);

    #[inline(always)]
    fn fold<S: Simd>(
        lines: FoldStreams<'_, F, T>,
        arrays: StateArrays<'_>,
        params: &Params,
        is_streamed: bool,
    ) {
        if const { Self::IS_SMALL && !F::SHIFTED && S::BYTES > 0 && !S::IS_FALLBACK }
            && is_streamed
            && lines.columns() < ACCUMULATORS * S::lanes::<L>()
            && lines.columns().is_multiple_of(S::lanes::<L>())
            && lines.rows() * lines.columns() <= SMALL_ITEM_BYTES / T::SIZE
        {
            return Self::fold_small::<S>(lines, arrays, params);
        }
        // Rows from different quarters of the block make four long streams, which the hardware
        // prefetches far better than four short ones. Positions, though, need their rows in order,
        // and sixteen streams would be too many.
        let (rows, mut at) = (lines.rows(), Position::zero());
        let (passes, in_order) =
            (rows.div_ceil(Self::ROWS), is_streamed || F::Fields::POSITIONS > 0 || F::SHIFTED);
        let prefetches = const { S::BYTES > 0 && !S::IS_FALLBACK && !F::SHIFTED } && is_streamed;
        let ahead =
            prefetches.then_some((Self::ROWS * lines.columns() + AHEAD_BYTES / T::SIZE) as isize);
        let (apart, onwards) = if in_order { (1, Self::ROWS) } else { (passes, 1) };
        for first in (0..passes).map(|pass| pass * onwards) {
            let mut count = Self::ROWS;
            while first + (count - 1) * apart >= rows {
                count -= 1;
            }
            let is_first = first == 0;
            // Scalar steps are so short that testing for the last row would show, so a whole pass has a copy.
            if const { S::BYTES == 0 && F::Fields::VALUES + F::Fields::POSITIONS == 1 }
                && count == Self::ROWS
            {
                let lines = lines.some_rows(first, Self::ROWS, apart);
                Self::fold_pass::<S>(&Pass { lines, params, at, is_first, ahead }, arrays);
            } else {
                let lines = lines.some_rows(first, count, apart);
                Self::fold_pass::<S>(&Pass { lines, params, at, is_first, ahead }, arrays);
            }
            at = at.advanced(Self::ROWS);
        }
    }

    /// As `fold`, for a streamed item of whole vectors. Each stays in a register through all its passes.
    #[inline(always)]
    fn fold_small<S: Simd>(
        lines: FoldStreams<'_, F, T>,
        mut arrays: StateArrays<'_>,
        params: &Params,
    ) {
        let size = lines.rows() * lines.columns().min(lines.row_stride() as usize);
        for ahead in (0..size).step_by(64 / T::SIZE) {
            lines.prefetch((AHEAD_BYTES / T::SIZE + ahead) as isize, 1);
        }
        for strip in lines.strips(0, S::lanes::<L>()) {
            let (mut rows, mut at) = (strip.each_row(0, lines.rows()), Position::zero());
            let (mut state, mut is_first) = (F::identity::<S>(), true);
            while let Some(lines) = rows.next() {
                let pass = &Pass { lines, params, at, is_first, ahead: None };
                let mut later = Self::begin::<S>(pass, state, Self::load::<S>(&lines, 0, 0));
                for step in 1..Self::ROWS {
                    let Some(row) = rows.next() else { break };
                    let elements = Self::load::<S>(&row, 0, 0);
                    later = F::step::<S>(later, elements.as_ref(), at.advanced(step), params);
                }
                state = if Self::AFRESH && !is_first { F::merge::<S>(state, later) } else { later };
                (at, is_first) = (at.advanced(Self::ROWS), false);
            }
            States::<F, S, L>::store(state, &arrays.take(S::lanes::<L>()), 0);
        }
    }

    #[inline(always)]
    fn fold_pass<S: Simd>(pass: &Pass<'_, '_, F, S, T, L>, arrays: StateArrays<'_>) {
        let mut column = if const { Self::IS_SMALL && !S::IS_FALLBACK } {
            Self::fold_strips::<S, ACCUMULATORS>(pass, arrays, 0)
        } else if const { F::SHIFTED && F::Fields::VALUES <= 5 && S::BYTES > 0 && !S::IS_FALLBACK }
        {
            Self::fold_strips::<S, 2>(pass, arrays, 0)
        } else {
            0
        };
        column = Self::fold_strips::<S, 1>(pass, arrays, column);
        if const { S::BYTES > 0 } && column < pass.lines.columns() {
            Self::fold_edge::<S>(pass, arrays.window(column, S::lanes::<L>()), column);
        }
    }

    /// Folds whole strips of `COUNT` vectors from `column` on, and returns the column after them.
    #[inline(always)]
    fn fold_strips<S: Simd, const COUNT: usize>(
        pass: &Pass<'_, '_, F, S, T, L>,
        arrays: StateArrays<'_>,
        mut column: usize,
    ) -> usize {
        let strip = COUNT * S::lanes::<L>();
        let mut rest = arrays.skip(column);
        for window in pass.lines.strips(column, strip) {
            if let Some(ahead) = pass.ahead {
                pass.lines.prefetch(ahead + (Self::ROWS * column) as isize, Self::ROWS * strip);
            }
            Self::fold_strip::<S, COUNT>(pass, rest.take(strip), &window);
            column += strip;
            if const { COUNT > 1 || !Self::IS_SMALL || S::IS_FALLBACK } {
                hot_loop();
            }
        }
        column
    }

    #[inline(always)]
    fn load<S: Simd>(
        window: &FoldStreams<'_, F, T>,
        row: usize,
        index: usize,
    ) -> Elements<F, S, L> {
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
        if const { Self::AFRESH } || const { F::NEEDS_FIRST } && pass.is_first {
            F::first::<S>(elements.as_ref(), pass.at, pass.params)
        } else {
            F::step::<S>(earlier, elements.as_ref(), pass.at, pass.params)
        }
    }

    /// Takes in a later row of the pass, and returns whether it has that row.
    #[inline(always)]
    fn step_row<S: Simd>(
        pass: &Pass<'_, '_, F, S, T, L>,
        states: &mut [State<F, S, L>],
        window: &FoldStreams<'_, F, T>,
        row: usize,
    ) -> bool {
        if row >= window.rows() {
            return false;
        }
        for (index, state) in states.iter_mut().enumerate() {
            let elements = Self::load::<S>(window, row, index);
            *state = F::step::<S>(*state, elements.as_ref(), pass.at.advanced(row), pass.params);
        }
        true
    }

    /// The hardware sees no stream in a long pass's short steps across its rows.
    #[inline(always)]
    fn prefetch_next_pass<S: Simd>(window: &FoldStreams<'_, F, T>, row: usize) {
        window.prefetch(
            window.row_stride().wrapping_mul((row + Self::ROWS) as isize),
            2 * S::lanes::<L>(),
        );
    }

    /// Folds a pass into `COUNT` vectors of partials.
    #[inline(always)]
    fn fold_strip<S: Simd, const COUNT: usize>(
        pass: &Pass<'_, '_, F, S, T, L>,
        partials: StateArrays<'_>,
        window: &FoldStreams<'_, F, T>,
    ) {
        S::frame(
            #[inline(always)]
            move || {
                let mut states = [F::identity::<S>(); COUNT];
                let partials = partials.of(States::<F, S, L>::FORM);
                if const { !Self::AFRESH } && !pass.is_first {
                    for (index, state) in states.iter_mut().enumerate() {
                        *state = States::<F, S, L>::load(&partials, index * S::lanes::<L>());
                    }
                }
                for (index, state) in states.iter_mut().enumerate() {
                    *state = Self::begin::<S>(pass, *state, Self::load::<S>(window, 0, index));
                }
                if const { F::SHIFTED && COUNT > 1 } {
                    Self::prefetch_next_pass::<S>(window, 0);
                    rest_of_pass::<F, S>(
                        #[inline(always)]
                        |row| {
                            Self::prefetch_next_pass::<S>(window, row);
                            S::frame(
                                #[inline(always)]
                                || Self::step_row::<S>(pass, &mut states, window, row),
                            )
                        },
                    );
                } else {
                    // A constant count of rounds with a way out, rather than a variable one, gets unrolled.
                    for row in 1..Self::ROWS {
                        if !Self::step_row::<S>(pass, &mut states, window, row) {
                            break;
                        }
                    }
                }
                if const { Self::AFRESH } && !pass.is_first {
                    for (index, state) in states.iter_mut().enumerate() {
                        *state = F::merge::<S>(
                            States::<F, S, L>::load(&partials, index * S::lanes::<L>()),
                            *state,
                        );
                    }
                }
                for (index, state) in states.into_iter().enumerate() {
                    States::<F, S, L>::store(state, &partials, index * S::lanes::<L>());
                }
            },
        )
    }

    /// As `fold_strip`, for the last columns, which are too few for a vector.
    #[inline(always)]
    fn fold_edge<S: Simd>(
        pass: &Pass<'_, '_, F, S, T, L>,
        partials: StateArrays<'_>,
        column: usize,
    ) {
        S::frame(
            #[inline(always)]
            move || {
                let partials = partials.of(States::<F, S, L>::FORM);
                let continues = !Self::AFRESH && !pass.is_first;
                let mut state = if continues {
                    States::<F, S, L>::load(&partials, 0)
                } else {
                    F::identity::<S>()
                };
                let mut at = pass.at;
                for row in 0..pass.lines.rows() {
                    let elements: Elements<F, S, L> =
                        load_each!(pass.lines, false, |lines| S::load_partial(
                            &lines.line(0, row)[column..]
                        ));
                    state = if const { F::NEEDS_FIRST } && row == 0 && !continues {
                        F::first::<S>(elements.as_ref(), at, pass.params)
                    } else {
                        F::step::<S>(state, elements.as_ref(), at, pass.params)
                    };
                    at = at.advanced(1);
                }
                if const { Self::AFRESH } && !pass.is_first {
                    state = F::merge::<S>(States::<F, S, L>::load(&partials, 0), state);
                }
                States::<F, S, L>::store(state, &partials, 0);
            },
        )
    }
}
