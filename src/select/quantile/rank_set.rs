//! A set of small numbers that can tell its `n`-th member.

use crate::simd::SET_BITS;

/// Each count in the tree covers `2^BRANCH_BITS` of the level below.
const BRANCH_BITS: usize = 4;

/// A bit for each number, under a tree of counts.
#[derive(Default)]
pub(super) struct RankSet {
    words: Vec<u64>,
    /// The members in each word, and then the higher levels of the tree. `levels` has where each of those starts.
    counts: Vec<usize>,
    levels: Vec<usize>,
    /// For each of the places that are asked for again and again, the word that held it last, and the members before that word.
    cursors: Vec<(usize, usize)>,
}

impl RankSet {
    /// The most places that are remembered. Each one adds to the time of every change.
    pub(super) const CURSORS: usize = 4;

    /// Empties the set, and makes it one of numbers below `bound`.
    pub(super) fn reset(&mut self, bound: usize, cursors: usize) {
        let mut len = bound.div_ceil(64);
        self.words.clear();
        self.words.resize(len, 0);
        self.levels.clear();
        self.counts.clear();
        self.counts.resize(len, 0);
        while len > 1 << BRANCH_BITS {
            len = len.div_ceil(1 << BRANCH_BITS);
            self.levels.push(self.counts.len());
            self.counts.resize(self.counts.len() + len, 0);
        }
        self.cursors.clear();
        self.cursors.resize(cursors.min(Self::CURSORS), (0, 0));
    }

    /// Adds a number that is not in the set, or removes one that is.
    #[inline(always)]
    pub(super) fn change<const ADDS: bool>(&mut self, number: usize) {
        let (word, step) = (number / 64, if ADDS { 1 } else { -1 });
        self.words[word] ^= 1 << (number % 64);
        self.counts[word] = self.counts[word].wrapping_add_signed(step);
        for (level, start) in (1..).zip(&self.levels) {
            let count = &mut self.counts[start + (word >> (level * BRANCH_BITS))];
            *count = count.wrapping_add_signed(step);
        }
        for (at, before) in &mut self.cursors {
            *before = before.wrapping_add_signed(step * isize::from(word < *at));
        }
    }

    /// The members at two places, which are the same or neighbours. It is fastest near the last place of that `cursor`.
    #[inline(always)]
    pub(super) fn members(&mut self, cursor: usize, [low, high]: [usize; 2]) -> [usize; 2] {
        let cursor = cursor % Self::CURSORS;
        let (mut word, mut before) = self.cursors[cursor];
        if low.wrapping_sub(before) >= self.counts[word] {
            (word, before) = self.descend(low);
            self.cursors[cursor] = (word, before);
        }
        let bit = nth_bit(self.words[word], low - before);
        let (lower, later) = (64 * word + bit, self.words[word] >> bit >> 1);
        if low == high {
            [lower; 2]
        } else if later != 0 {
            [lower, lower + 1 + later.trailing_zeros() as usize]
        } else {
            let (word, _) = self.descend(high);
            [lower, 64 * word + self.words[word].trailing_zeros() as usize]
        }
    }

    /// The word that holds the member at `place`, and the members before that word.
    #[inline(never)]
    fn descend(&self, place: usize) -> (usize, usize) {
        let (mut node, mut before) = (0, 0);
        for start in self.levels.iter().rev().chain(&[0]) {
            node <<= BRANCH_BITS;
            while before + self.counts[start + node] <= place {
                (before, node) = (before + self.counts[start + node], node + 1);
            }
        }
        (node, before)
    }
}

/// Where the set bit is that has `n` of them below it. A loop over the bits would often be mispredicted.
#[inline(always)]
fn nth_bit(word: u64, n: usize) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let pairs = word - (word >> 1 & (ONES * 0x55));
    let nibbles = (pairs & (ONES * 0x33)) + (pairs >> 2 & (ONES * 0x33));
    // Each byte counts the bits in it and below it. Its top bit in `passed` then tells whether those are at most `n`.
    let running = ((nibbles + (nibbles >> 4)) & (ONES * 0x0f)).wrapping_mul(ONES);
    let passed = ((n as u64 | 0x80) * ONES - running) & (ONES * 0x80);
    let shift = 8 * ((passed >> 7).wrapping_mul(ONES) >> 56) as usize;
    let left = n - (running << 8 >> shift) as u8 as usize;
    shift + usize::from(SET_BITS[(word >> shift) as u8 as usize][left % 8])
}
