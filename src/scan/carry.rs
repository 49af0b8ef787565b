//! The total of all the superblocks that a scan has passed.
//!
//! A sum of floats is held in two parts, a high and a low, with no error to speak of. Any other fold keeps a tree of
//! merges. A tree would not do for sums: it may round below the last result, so that a cumulative sum decreases.

use super::kernel::running::{Running, StateRows};
use super::memory::Memory;
use super::reader::Reader;
use crate::simd::StateArrays;

#[derive(Default)]
pub(super) struct Carry {
    /// A row for each of the two parts, or for each whole subtree, the largest first.
    memory: Memory,
    rows: usize,
    pub(super) superblocks: usize,
}

/// A copy of a carry, for another thread.
pub(super) struct SavedCarry {
    bytes: Vec<u8>,
    superblocks: usize,
}

impl Carry {
    /// Starts again, with room for so many superblocks.
    pub(super) fn clear(&mut self, most: usize) {
        (self.rows, self.superblocks) = (most.max(1).ilog2() as usize + 2, 0);
    }

    /// The rows, and their pitch.
    fn rows(&mut self, reader: &Reader<'_>) -> (StateArrays<'_>, usize) {
        let pitch = reader.kernels.padded(reader.strip.width());
        (
            self.memory.states(reader.kernels.form, self.rows * pitch).window(0, self.rows * pitch),
            pitch,
        )
    }

    /// Takes in the totals of one more superblock.
    pub(super) fn push(&mut self, reader: &Reader<'_>, totals: &StateArrays<'_>) {
        let (Reader { kernels, reducing, .. }, earlier) = (reader, self.superblocks);
        self.superblocks += 1;
        let (states, pitch) = self.rows(reader);
        if let Some(add_exactly) = kernels.add_exactly {
            if earlier == 0 {
                (kernels.clear)(&states.window(0, 2 * pitch), true);
            }
            return add_exactly(&states, &states.skip(pitch), totals);
        }
        let depth = earlier.count_ones() as usize;
        states.skip(depth * pitch).copy_from(totals);
        for row in (0..depth).rev().take(earlier.trailing_ones() as usize) {
            kernels.merge(
                reducing.isa,
                states.skip(row * pitch),
                states.skip((row + 1) * pitch),
                totals.len(),
            );
        }
    }

    /// Writes the total of each line to `high`, and for a sum of floats, its low part to `low`. It must have a superblock.
    pub(super) fn read(
        &mut self,
        reader: &Reader<'_>,
        high: StateArrays<'_>,
        low: StateArrays<'_>,
    ) {
        let (lines, depth) = (reader.strip.width(), self.superblocks.count_ones() as usize);
        let (states, pitch) = self.rows(reader);
        if reader.kernels.add_exactly.is_some() {
            high.copy_from(&states.window(0, lines));
            low.copy_from(&states.window(pitch, lines));
        } else {
            let running =
                &Running { rows: 0..depth, backwards: true, end: Some(high), ..Running::default() };
            reader.kernels.fold_states(
                reader.reducing.isa,
                StateRows::new(states, pitch),
                lines,
                running,
            );
        }
    }

    pub(super) fn save(&mut self, reader: &Reader<'_>) -> SavedCarry {
        let (superblocks, (states, _), form) =
            (self.superblocks, self.rows(reader), reader.kernels.form);
        let mut bytes = vec![0; states.len() * form.bytes()];
        StateArrays::filling(&mut bytes, form).copy_from(&states);
        SavedCarry { bytes, superblocks }
    }

    /// It must have been cleared as the saved one was.
    pub(super) fn restore(&mut self, reader: &Reader<'_>, mut saved: SavedCarry) {
        self.superblocks = saved.superblocks;
        self.rows(reader).0.copy_from(&StateArrays::filling(&mut saved.bytes, reader.kernels.form));
    }
}
