//! Quantiles of windows that overlap much.
//!
//! A *stretch* of a few windows' length is sorted once. A window is then the set of its elements' ranks in the stretch,
//! which changes by little at each step. So `n` windows of `w` take time `n·log(w)`.

use std::ops::Range;

use super::job::{Arrangement, STRETCH_WINDOWS};
use super::keys::KeyReader;
use super::rank_set::RankSet;
use super::ranks::Missing;
use super::writer::Writer;
use crate::select::lines::Block;
use crate::select::ordered::Key;

/// The buffers for one stretch at a time.
pub(super) struct Stretch<K> {
    keys: Vec<K>,
    /// For each rank: its key; and while they are sorted, the top of that key above its position.
    sorted: Vec<K>,
    order: Vec<u64>,
    /// For each position, its rank, or one of the two numbers below.
    ranks: Vec<usize>,
    window: RankSet,
}

const MASKED: usize = usize::MAX;
const NAN: usize = usize::MAX - 1;

impl<K> Default for Stretch<K> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            sorted: Vec::new(),
            order: Vec::new(),
            ranks: Vec::new(),
            window: RankSet::default(),
        }
    }
}

impl<K: Key> Stretch<K> {
    /// Adds the results of some leading windows of a line, and returns how many those are.
    #[inline(never)]
    pub(super) fn select(
        &mut self,
        arranged @ Arrangement { segments, question, .. }: &Arrangement<'_>,
        (line, numbers): (usize, Range<usize>),
        reader: &mut KeyReader<'_>,
        writer: &mut Writer<'_, K>,
    ) -> usize {
        let first = segments.get(numbers.start);
        let reach = first.start.saturating_add(first.len().saturating_mul(STRETCH_WINDOWS));
        // The ends of the windows do not decrease.
        let (mut last, mut beyond) = (numbers.start, numbers.end);
        while last + 1 < beyond {
            let middle = last.midpoint(beyond);
            *if segments.get(middle).end <= reach { &mut last } else { &mut beyond } = middle;
        }
        self.read(arranged, line, first.start..segments.get(last).end, reader);
        self.sort();
        self.window.reset(self.sorted.len(), question.quantiles.len());

        let (mut held, mut missing) = (0..0, Missing::default());
        for number in numbers.start..=last {
            let window = segments.get(number);
            let (start, end) = (window.start - first.start, window.end - first.start);
            self.change::<false>(held.start..held.end.min(start), &mut missing);
            self.change::<true>(held.end.max(start)..end, &mut missing);
            held = start..end;
            let mut cursor = 0;
            writer.add(question.verdict(held.len(), missing), |places| {
                cursor += 1;
                self.window.members(cursor - 1, places).map(|rank| self.sorted[rank])
            });
        }
        last + 1 - numbers.start
    }

    /// Reads the keys, and marks the ranks of those that are missing.
    fn read(
        &mut self,
        arranged: &Arrangement<'_>,
        line: usize,
        positions: Range<usize>,
        reader: &mut KeyReader<'_>,
    ) {
        let room = reader.room();
        resize(&mut self.keys, positions.len(), K::ZERO);
        resize(&mut self.ranks, positions.len(), 0);
        let blocks = self.keys.chunks_mut(room).zip(self.ranks.chunks_mut(room));
        for ((keys, ranks), start) in blocks.zip(positions.step_by(room)) {
            let gaps = reader.read(
                &arranged.lines,
                &Block::of_line(line, start..start + keys.len()),
                keys,
            );
            for (rank, &key) in ranks.iter_mut().zip(&*keys) {
                *rank = if gaps.has_nan && key == K::NAN { NAN } else { 0 };
            }
            ranks
                .iter_mut()
                .zip(gaps.flags)
                .for_each(|(rank, &flag)| *rank = if flag == 0 { MASKED } else { *rank });
        }
    }

    /// Ranks the keys that are not missing. Plain integers sort much faster than pairs do.
    fn sort(&mut self) {
        let Self { keys, sorted, order, ranks, .. } = self;
        let numbers = || {
            keys.iter()
                .zip(&*ranks)
                .enumerate()
                .filter(|it| *it.1.1 == 0)
                .map(|(at, it)| (at, (*it.0).into()))
        };
        let (low, high) = numbers()
            .fold((i64::MAX, i64::MIN), |(low, high), (_, key)| (low.min(key), high.max(key)));
        let position_bits = keys.len().next_power_of_two().ilog2();
        let lost_bits = position_bits.saturating_sub(high.abs_diff(low).leading_zeros());
        order.clear();
        order.reserve_exact(keys.len());
        order.extend(
            numbers().map(|(at, key)| key.abs_diff(low) >> lost_bits << position_bits | at as u64),
        );
        order.sort_unstable();
        let position = |packed: u64| (packed & ((1 << position_bits) - 1)) as usize;
        if lost_bits > 0 {
            for close in
                order.chunk_by_mut(|a, b| (a ^ b) >> position_bits == 0).filter(|it| it.len() > 1)
            {
                close.sort_unstable_by_key(|&it| keys[position(it)]);
            }
        }
        resize(sorted, order.len(), K::ZERO);
        for (rank, (key, &packed)) in sorted.iter_mut().zip(&*order).enumerate() {
            (*key, ranks[position(packed)]) = (keys[position(packed)], rank);
        }
    }

    #[inline(always)]
    fn change<const ADDS: bool>(&mut self, positions: Range<usize>, missing: &mut Missing) {
        let step = if ADDS { 1 } else { -1 };
        for at in positions {
            match self.ranks[at] {
                MASKED => missing.masked = missing.masked.wrapping_add_signed(step),
                NAN => missing.nans = missing.nans.wrapping_add_signed(step),
                rank => self.window.change::<ADDS>(rank),
            }
        }
    }
}

/// Unlike `Vec::resize`, this takes no more memory than it needs.
fn resize<X: Copy>(list: &mut Vec<X>, len: usize, filler: X) {
    list.reserve_exact(len.saturating_sub(list.len()));
    list.resize(len, filler);
}
