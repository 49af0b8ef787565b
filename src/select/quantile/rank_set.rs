//! A set of small numbers that can tell its `n`-th member.

use crate::simd::SET_BITS;

/// Each count in the tree covers `2^BRANCH_BITS` of the level below.
const BRANCH_BITS: usize = 4;

/// The memory of a set, which serves one after another.
#[derive(Default)]
pub(super) struct RankMemory {
    words: Vec<u64>,
    counts: Vec<usize>,
    levels: Vec<usize>,
}

/// A bit for each number, under a tree of counts.
pub(super) struct RankSet<'a> {
    words: &'a mut [u64],
    /// The members in each word, and then the higher levels of the tree. `levels` has where each of those starts.
    counts: &'a mut [usize],
    levels: &'a [usize],
    /// The word that held the member that was last asked for, and the members before that word.
    cursor: (usize, usize),
}

impl<'a> RankSet<'a> {
    /// An empty set of numbers below `bound`.
    #[inline(always)]
    pub(super) fn new(
        bound: usize,
        RankMemory { words, counts, levels }: &'a mut RankMemory,
    ) -> Self {
        let (mut len, mut total) = (bound.div_ceil(64), bound.div_ceil(64));
        words.clear();
        words.resize(len, 0);
        levels.clear();
        while len > 1 << BRANCH_BITS {
            levels.push(total);
            len = len.div_ceil(1 << BRANCH_BITS);
            total += len;
        }
        counts.clear();
        counts.resize(total, 0);
        Self { words, counts, levels, cursor: (0, 0) }
    }

    /// Adds a number that is not in the set, with a `step` of 1, or removes one that is, with −1.
    #[inline(always)]
    pub(super) fn change(&mut self, number: usize, step: isize) {
        let word = number / 64;
        self.words[word] ^= 1 << (number % 64);
        self.counts[word] = self.counts[word].wrapping_add_signed(step);
        let mut node = word;
        for start in self.levels {
            node >>= BRANCH_BITS;
            self.counts[start + node] = self.counts[start + node].wrapping_add_signed(step);
        }
        self.cursor.1 = self.cursor.1.wrapping_add_signed(step * isize::from(word < self.cursor.0));
    }

    /// The members at two places, which are the same or neighbours. It is fastest near the places of the last call.
    #[inline(always)]
    pub(super) fn members(&mut self, [low, high]: [usize; 2]) -> [usize; 2] {
        if low.wrapping_sub(self.cursor.1) >= self.counts[self.cursor.0] {
            self.cursor = descend(self.counts, self.levels, low);
        }
        let (word, before) = self.cursor;
        let bit = nth_bit(self.words[word], low - before);
        let (lower, later) = (64 * word + bit, self.words[word] >> bit >> 1);
        if low == high {
            [lower; 2]
        } else if later != 0 {
            [lower, lower + 1 + later.trailing_zeros() as usize]
        } else {
            let (word, _) = descend(self.counts, self.levels, high);
            [lower, 64 * word + self.words[word].trailing_zeros() as usize]
        }
    }
}

/// The word that holds the member at `place`, and the members before that word.
#[inline(never)]
fn descend(counts: &[usize], levels: &[usize], place: usize) -> (usize, usize) {
    let (mut node, mut before) = (0, 0);
    for start in levels.iter().rev().chain(&[0]) {
        node <<= BRANCH_BITS;
        while before + counts[start + node] <= place {
            (before, node) = (before + counts[start + node], node + 1);
        }
    }
    (node, before)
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
