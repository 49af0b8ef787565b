//! Quantiles of windows that overlap much.
//!
//! A *stretch* of a few windows' length is sorted once. A window is then the set of its elements' ranks in the stretch,
//! which changes by little at each step. So `n` windows of `w` take time `n·log(w)`.

use std::ops::Range;

use super::arrangement::{Arrangement, STRETCH_WINDOWS};
use super::keys::KeyReader;
use super::rank_set::{RankMemory, RankSet};
use super::ranks::{Missing, Verdict};
use super::segments::Segments;
use super::writer::Writer;
use crate::select::lines::Block;
use crate::select::ordered::Key;

/// The buffers for one stretch at a time.
#[derive(Default)]
pub(super) struct Stretch<K> {
    keys: Vec<K>,
    /// For each position, whether it is masked out and whether it is a NaN. It is empty if none is either.
    gaps: Vec<[bool; 2]>,
    /// For each rank, the top of its key above its position.
    order: Vec<u64>,
    /// That of each position.
    ranks: Vec<usize>,
    window: RankMemory,
}

impl<K: Key> Stretch<K> {
    /// Adds the one result of each of some leading windows of a line, and returns how many those are.
    #[inline(never)]
    pub(super) fn select(
        &mut self,
        arranged @ &Arrangement { segments, question, .. }: &Arrangement<'_>,
        (line, numbers): (usize, Range<usize>),
        reader: &mut KeyReader<'_>,
        writer: &mut Writer<'_, K>,
    ) -> usize {
        let (Segments::Windows(spans), &[q]) = (segments, question.quantiles) else {
            unreachable!("only an op has windows");
        };
        let Range { start: first, end } = spans.get(numbers.start);
        let reach = first.saturating_add((end - first).saturating_mul(STRETCH_WINDOWS));
        // The ends of the windows do not decrease.
        let (mut last, mut beyond) = (numbers.start, numbers.end);
        while last + 1 < beyond {
            let middle = last.midpoint(beyond);
            *if spans.get(middle).end <= reach { &mut last } else { &mut beyond } = middle;
        }
        self.read(arranged, line, first..spans.get(last).end, reader);
        let position_mask = self.sort();

        let (keys, gaps, order, ranks) =
            (&self.keys[..], &self.gaps[..], &self.order[..], &self.ranks[..]);
        let (mut set, mut held, mut missing) =
            (RankSet::new(keys.len(), &mut self.window), 0..0, Missing::default());
        let (mut counted, mut position) = (1, question.position(q, 1));
        for number in numbers.start..last + 1 {
            let window = spans.get(number);
            let (start, end) = (window.start - first, window.end - first);
            for (positions, step) in
                [(held.start..held.end.min(start), -1), (held.end.max(start)..end, 1)]
            {
                for at in positions {
                    set.change(ranks[at], step);
                    if let Some(&[is_masked, is_nan]) = gaps.get(at) {
                        missing.masked =
                            missing.masked.wrapping_add_signed(step * isize::from(is_masked));
                        missing.nans = missing.nans.wrapping_add_signed(step * isize::from(is_nan));
                    }
                }
            }
            held = start..end;
            match question.verdict(end - start, missing) {
                Verdict::Among(count) => {
                    if count != counted {
                        (counted, position) = (count, question.position(q, count));
                    }
                    let ([low, high], key) = (set.members(position.between), |rank: usize| {
                        keys[position_mask & order[rank] as usize]
                    });
                    writer.push([key(low), key(high)], position.fraction, false);
                }
                blank => writer.add_blank(blank),
            }
        }
        last + 1 - numbers.start
    }

    fn read(
        &mut self,
        arranged: &Arrangement<'_>,
        line: usize,
        positions: Range<usize>,
        reader: &mut KeyReader<'_>,
    ) {
        let (room, len) = (reader.room(), positions.len());
        resize(&mut self.keys, len, K::ZERO);
        self.gaps.clear();
        for (keys, at) in self.keys.chunks_mut(room).zip((0..).step_by(room)) {
            let start = positions.start + at;
            let found = reader.read(
                &arranged.lines,
                &Block::of_line(line, start..start + keys.len()),
                keys,
            );
            if !found.are_none() {
                resize(&mut self.gaps, len, [false; 2]);
                for (number, (gap, &key)) in self.gaps[at..].iter_mut().zip(&*keys).enumerate() {
                    *gap = [found.flags.get(number) == Some(&0), found.has_nan && key == K::NAN];
                }
            }
        }
    }

    /// Ranks the keys, and returns the bits of `order` that hold a position. Plain integers sort much faster than pairs do.
    fn sort(&mut self) -> usize {
        let Self { keys, order, ranks, .. } = self;
        let (low, high) = keys
            .iter()
            .fold((K::HIGHEST, K::LOWEST), |(low, high), &key| (low.min(key), high.max(key)));
        let (low, position_bits) = (low.into(), keys.len().next_power_of_two().ilog2());
        let lost_bits = position_bits.saturating_sub(high.into().abs_diff(low).leading_zeros());
        resize(order, keys.len(), 0);
        for (at, (packed, &key)) in order.iter_mut().zip(&*keys).enumerate() {
            *packed =
                (key.into().wrapping_sub(low) as u64) >> lost_bits << position_bits | at as u64;
        }
        order.sort_unstable();
        let (mask, are_close) =
            ((1 << position_bits) - 1, |a: &u64, b: &u64| (a ^ b) >> position_bits == 0);
        if lost_bits > 0
            && order.windows(2).fold(false, |any, two| any | are_close(&two[0], &two[1]))
        {
            for close in order.chunk_by_mut(are_close).filter(|it| it.len() > 1) {
                close.sort_unstable_by_key(|&it| keys[mask & it as usize]);
            }
        }
        resize(ranks, keys.len(), 0);
        for (rank, &packed) in order.iter().enumerate() {
            ranks[mask & packed as usize] = rank;
        }
        mask
    }
}

/// Unlike `Vec::resize`, this takes no more memory than it needs.
fn resize<X: Copy>(list: &mut Vec<X>, len: usize, filler: X) {
    list.reserve_exact(len.saturating_sub(list.len()));
    list.resize(len, filler);
}
