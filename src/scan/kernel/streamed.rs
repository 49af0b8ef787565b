//! The running fold of wide rows of floats, one whole row at a time, with its states in memory. Going down a strip of
//! such rows would read too many streams for the hardware to prefetch, and they would evict each other from the cache.

use std::marker::PhantomData;

use super::across::{Folded, Intake};
use super::running::{Lanes, Running, STRIP_BYTES, StateRows};
use super::sink::{Doubts, ElementRows, Finishing, FoldElements, ResultSlots, write_lanes};
use crate::engine::kernel::kernel_output::Ending;
use crate::engine::kernel::state::States;
use crate::op::fold::Folding;
use crate::simd::{
    AHEAD_BYTES, Kernel, Position, Shuffles, StateArrays, Vector, hot_loop, prefetch,
};

/// If `E` finishes inline, the slots have a line for each row that is taken, and `end` holds the running states.
/// Otherwise the table holds them, and gets nothing else.
pub(crate) struct Streamed<E>(PhantomData<E>);

impl<E: Ending> Streamed<E> {
    /// Takes one row into `pass`, `COUNT` vectors at a time.
    #[inline(always)]
    fn fold_row<S: Shuffles, const COUNT: usize>(
        elements: &[E::Stored],
        pass: &Running<'_>,
        finishing: &mut Finishing<'_, E, S>,
        (slots, line): (&mut Option<ResultSlots<'_>>, usize),
    ) {
        let width = S::lanes::<E::Total>();
        let results = slots
            .as_mut()
            .filter(|_| E::INLINE_FINISH)
            .map(|it| &mut it.lines.line(line)[..elements.len()]);
        let results = results.unwrap_or_default();
        for (column, strip) in
            (0..).step_by(COUNT * width).zip(elements.chunks_exact(COUNT * width))
        {
            let mut lanes = Lanes::<E::Fold, S, E::Total, COUNT>::begin(pass, column);
            prefetch(strip.as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES), size_of_val(strip));
            let is_first = const { E::Fold::NEEDS_FIRST } && lanes.is_first;
            for (index, state) in lanes.states.iter_mut().enumerate() {
                let (before, x) =
                    ((!is_first).then_some(*state), &[Vector::load(&strip[index * width..])]);
                *state =
                    <Folded as Intake<E>>::take::<S>(before, x, Position::zero(), finishing.params);
            }
            lanes.end(pass, column);
            if const { E::INLINE_FINISH } {
                let results = &mut results[column..][..COUNT * width];
                prefetch(
                    results.as_ptr().cast::<u8>().wrapping_add(AHEAD_BYTES),
                    size_of_val(results),
                );
                for (index, &totals) in lanes.totals().iter().enumerate() {
                    write_lanes(
                        finishing.finish(totals),
                        0,
                        &mut results[index * width..][..width],
                    );
                }
            }
            hot_loop();
        }
    }
}

impl<E: Ending> Kernel<FoldElements> for Streamed<E> {
    #[inline(always)]
    fn run<S: Shuffles>(
        (input, running): (&ElementRows<'_>, &Running<'_>),
        mut slots: Option<ResultSlots<'_>>,
    ) -> Doubts {
        if const { S::IS_FALLBACK } {
            unreachable!("the fallback takes no shortcut")
        }
        let (lines, params) = (input.input.tiles[0].lines::<E::Stored>(), &{ *input.input.params });
        let mut finishing = Finishing::<E, S>::new(slots.as_ref().map_or(0, |it| it.count), params);
        let (mut before, (mut row, step)) = (running.start, running.order());
        for line in 0..running.rows.len() {
            let elements = lines.line(0, row);
            // With one length for all, the compiler checks it once for each strip.
            let whole = |states| {
                StateArrays::of(states, States::<E::Fold, S, E::Total>::FORM)
                    .window(0, elements.len())
            };
            let end =
                if E::INLINE_FINISH { running.end } else { running.table.map(|it| it.row(row)) };
            let end = Some(whole(end.expect("the states have a place")));
            let mut pass =
                Running { rows: 0..1, start: before.map(whole), end, ..Running::default() };
            if const { E::INLINE_FINISH } {
                pass.others = running.others.map(|it| StateRows::new(whole(it.row(row)), 0));
                (pass.base, pass.carry) = (running.base.map(whole), running.carry);
            }
            macro_rules! fold_row {
                ($pass:expr) => {
                    if const { 4 * S::BYTES <= STRIP_BYTES && !E::Fold::IS_LARGE } {
                        Self::fold_row::<S, 4>(elements, $pass, &mut finishing, (&mut slots, line))
                    } else {
                        Self::fold_row::<S, 2>(elements, $pass, &mut finishing, (&mut slots, line))
                    }
                };
            }
            // The carry of a sum takes most of the registers, so the rows that have none get a loop of their own.
            if const { E::INLINE_FINISH && E::Fold::ADDS } && pass.carry.is_some() {
                fold_row!(&Running { others: None, ..pass });
            } else {
                fold_row!(&Running { carry: None, ..pass });
            }
            (before, row) = (end, row.wrapping_add(step));
        }
        if const { E::RETRIES } { finishing.doubts() } else { Doubts::default() }
    }
}
