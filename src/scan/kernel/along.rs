//! The running fold of floats whose columns are contiguous: the blocks of one line. It transposes them in registers, a
//! granule of rows at a time.

use std::marker::PhantomData;

use super::across::{Folded, Intake};
use super::running::{Lanes, Running};
use super::sink::{Doubts, ElementRows, Finishing, FoldElements, ResultSlots, write_lanes};
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::engine::output::lines::LineSlots;
use crate::op::fold::{Fold, Folding, State};
use crate::simd::{
    AHEAD_BYTES, GRANULE_BYTES, Kernel, Lines, Position, Shuffles, StateWalk, Vector, hot_loop,
    prefetch, seldom, transpose_granules,
};

/// The tile has a line for each column. The rows must reach a granule from the first that is taken.
///
/// If `IN_ORDER`, the rows go forwards, and their totals go column by column: to the slots if `E` finishes inline, and
/// else to the table, which then has a row for each column. Otherwise only a backward pass has a table,
/// which gets the running states.
pub(crate) struct Along<E, const IN_ORDER: bool>(PhantomData<E>);

impl<E: Ending, const IN_ORDER: bool> Along<E, IN_ORDER> {
    /// `ROWS` rows, from `row` on, of vector number `vector` of the columns.
    #[inline(always)]
    fn load<S: Shuffles, const ROWS: usize>(
        lines: &Lines<'_, E::Stored>,
        vector: usize,
        row: usize,
    ) -> [Vector<S, E::Lane>; ROWS] {
        let mut rows = [Vector::zero(); ROWS];
        for (index, each) in rows.iter_mut().enumerate() {
            let pieces = S::load_pieces::<E::Stored>(
                #[inline(always)]
                |granule| {
                    &lines.line(vector * S::lanes::<E::Lane>() + granule * ROWS + index, 0)[row..]
                        [..ROWS]
                },
                ROWS,
            );
            *each = Vector(S::bitcast::<E::Stored, E::Lane>(pieces));
        }
        transpose_granules(rows)
    }

    /// Writes the results of a vector of columns, from `row` on.
    #[inline(always)]
    fn finish<S: Shuffles, const ROWS: usize>(
        finishing: &mut Finishing<'_, E, S>,
        rows: [State<E::Fold, S, E::Total>; ROWS],
        slots: &mut LineSlots<'_>,
        row: usize,
    ) {
        let mut results = [Vector::zero(); ROWS];
        each_row::<ROWS>(
            #[inline(always)]
            |at| results[at] = finishing.finish(rows[at]),
        );
        for (index, &results) in transpose_granules(results).iter().enumerate() {
            // The compiler would otherwise shuffle each granule by itself.
            let results = Vector::<S, E::Total>(S::pinned::<E::Total>(results.0));
            for first in (0..S::lanes::<E::Total>()).step_by(ROWS) {
                write_lanes(results, first, &mut slots.line(first + index)[row..][..ROWS]);
            }
        }
    }

    /// The same for their totals, where the vector starts at column `first`.
    #[inline(always)]
    fn store<S: Shuffles, const ROWS: usize>(
        rows: [State<E::Fold, S, E::Total>; ROWS],
        table: &StateWalk<'_>,
        first: usize,
        row: usize,
    ) {
        States::<E::Fold, S, E::Total>::map(
            rows[0],
            #[inline(always)]
            |array, register| {
                let mut registers = [register; ROWS];
                for (each, &state) in registers.iter_mut().zip(&rows) {
                    *each = States::<E::Fold, S, E::Total>::register(state, array);
                }
                for (index, columns) in transpose_granules(registers).iter().enumerate() {
                    let columns = &[S::pinned::<E::Total>(columns.0)];
                    let granules: &[[u8; GRANULE_BYTES]] = bytemuck::cast_slice(columns);
                    for (number, &granule) in granules.iter().enumerate() {
                        table.peek(first + number * ROWS + index).write(array, row, granule);
                    }
                }
                register
            },
        );
    }

    /// Folds `COUNT` vectors of columns side by side. A granule has `ROWS` elements.
    #[inline(always)]
    fn fold<S: Shuffles, const COUNT: usize, const ROWS: usize>(
        input: &ElementRows<'_>,
        running: &Running<'_>,
        mut slots: Option<ResultSlots<'_>>,
    ) -> Doubts {
        let (tile, width, params) =
            (input.input.tiles[0], S::lanes::<E::Lane>(), &{ *input.input.params });
        let (together, len, backwards) = (COUNT * width, running.rows.len(), running.backwards);
        let mut finishing = Finishing::<E, S>::new(slots.as_ref().map_or(0, |it| it.count), params);
        // The hardware sees no stream in so many short lines. They are asked for in order, some way past these.
        let ahead =
            (together * tile.items().stride as usize).max(AHEAD_BYTES / size_of::<E::Stored>());
        for (column, lines) in
            (0..).step_by(together).zip(tile.lines::<E::Stored>().groups(together))
        {
            let mut lanes = Lanes::<E::Fold, S, E::Total, COUNT>::begin(running, column);
            let mut table = match running.table {
                Some(table) if const { !IN_ORDER } => {
                    Some(table.walk::<E::Fold, S, E::Total, COUNT>(running, column))
                }
                Some(table) if const { !E::INLINE_FINISH } => {
                    Some(table.walk_columns::<E::Fold, S, E::Total>(column, together, len))
                }
                _ => None,
            };
            let mut results = slots
                .as_mut()
                .filter(|_| E::INLINE_FINISH)
                .map(|it| it.lines.some(column, together));
            // The first granule is the one that is cut short, so the next overwrites what is stored for its other rows.
            let (mut done, mut live) = (0, (len - 1) % ROWS + 1);
            while done < len {
                let row = if backwards {
                    running.rows.end - done - ROWS
                } else {
                    running.rows.start + done
                };
                let (next, bytes) = (ahead + done * together, COUNT * ROWS * S::BYTES);
                prefetch(lines.line(0, 0).as_ptr().wrapping_add(next).cast(), bytes);
                let mut elements = [[Vector::zero(); ROWS]; COUNT];
                for (vector, rows) in elements.iter_mut().enumerate() {
                    *rows = Self::load::<S, ROWS>(&lines, vector, row);
                }
                let mut totals = [[<E::Fold as Fold<E::Total>>::identity::<S>(); ROWS]; COUNT];
                each_row::<ROWS>(
                    #[inline(always)]
                    |at| {
                        if at > 0 && at >= live {
                            return seldom();
                        }
                        let is_first = const { E::Fold::NEEDS_FIRST } && at == 0 && lanes.is_first;
                        for (vector, state) in lanes.states.iter_mut().enumerate() {
                            let x = &[elements[vector][if backwards { ROWS - 1 - at } else { at }]];
                            *state = <Folded as Intake<E>>::take::<S>(
                                (!is_first).then_some(*state),
                                x,
                                Position::zero(),
                                params,
                            );
                        }
                        if const { IN_ORDER } {
                            for (rows, &total) in totals.iter_mut().zip(&lanes.totals()) {
                                // A row that is not taken must raise no doubt of its own.
                                rows[at..].fill(total);
                            }
                        } else if let Some(table) = &mut table {
                            Lanes::<E::Fold, S, E::Total, COUNT>::store(
                                lanes.states,
                                &table.advance(),
                            );
                        }
                    },
                );
                if const { E::INLINE_FINISH } {
                    let Some(results) = &mut results else {
                        unreachable!("a kernel that finishes gets slots")
                    };
                    prefetch(results.line::<E::Total>(0).as_ptr().wrapping_add(next).cast(), bytes);
                    for (vector, &rows) in totals.iter().enumerate() {
                        Self::finish::<S, ROWS>(
                            &mut finishing,
                            rows,
                            &mut results.some(vector * width, width),
                            done,
                        );
                    }
                } else if const { IN_ORDER }
                    && let Some(table) = &table
                {
                    for (vector, &rows) in totals.iter().enumerate() {
                        Self::store::<S, ROWS>(rows, table, vector * width, done);
                    }
                }
                (done, live, lanes.is_first) = (done + live, ROWS, false);
                hot_loop();
            }
            lanes.end(running, column);
        }
        if const { E::RETRIES } { finishing.doubts() } else { Doubts::default() }
    }

    #[inline(always)]
    fn fold_any<S: Shuffles>(
        input: &ElementRows<'_>,
        running: &Running<'_>,
        slots: Option<ResultSlots<'_>>,
    ) -> Doubts {
        macro_rules! fold {
            ($count:literal) => {
                if const { size_of::<E::Lane>() == 4 } {
                    Self::fold::<S, $count, 4>(input, running, slots)
                } else {
                    Self::fold::<S, $count, 2>(input, running, slots)
                }
            };
        }
        // Each column takes a pointer, so a second vector pays only where they are few and the step is short.
        if const {
            States::<E::Fold, S, E::Total>::REGISTERS == 1 && S::BYTES / size_of::<E::Lane>() <= 8
        } {
            fold!(2)
        } else {
            fold!(1)
        }
    }
}

/// The compiler would not unroll so long a loop, and would then keep its vectors in memory.
#[inline(always)]
fn each_row<const ROWS: usize>(mut step: impl FnMut(usize)) {
    step(0);
    step(1);
    if const { ROWS == 4 } {
        step(2);
        step(3);
    }
}

impl<E: Ending, const IN_ORDER: bool> Kernel<FoldElements> for Along<E, IN_ORDER> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (input, running): (&ElementRows<'_>, &Running<'_>),
        slots: Option<ResultSlots<'_>>,
    ) -> Doubts {
        // A step is so short that a test in each would show. So each kind of pass has a loop that knows what it lacks.
        let Running { ref rows, backwards, start, base, carry, others, table, end } = *running;
        let plain = Running { rows: rows.clone(), start, end, ..Running::default() };
        if const { S::IS_FALLBACK } {
            unreachable!("the fallback takes no shortcut")
        } else if const { !IN_ORDER } {
            match table {
                Some(table) if backwards => Self::fold_any::<S>(
                    input,
                    &Running { backwards: true, table: Some(table), ..plain },
                    None,
                ),
                _ => Self::fold_any::<S>(input, &plain, None),
            }
        } else if const { E::INLINE_FINISH } {
            match (base, others) {
                (_, Some(others)) => Self::fold_any::<S>(
                    input,
                    &Running { base, others: Some(others), ..plain },
                    slots,
                ),
                (Some(base), None) => {
                    Self::fold_any::<S>(input, &Running { base: Some(base), carry, ..plain }, slots)
                }
                (None, None) => unreachable!("a scan has a base"),
            }
        } else {
            Self::fold_any::<S>(input, &Running { base, carry, others, table, ..plain }, None)
        }
    }
}
