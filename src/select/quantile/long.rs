//! Quantiles of lines that are too long to copy, by the method of Floyd and Rivest.
//!
//! A sample gives a *bracket* for each quantile: two keys that it very likely lies between. One pass then counts the keys
//! on each side of every bracket, and keeps those inside. A rank that misses its bracket takes a second pass.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::arrangement::Arrangement;
use super::keys::KeyReader;
use super::ranks::{Missing, Ranks, Verdict};
use super::writer::Writer;
use crate::select::kernel::partition::{Wanted, find_ranks, scattered};
use crate::select::kernel::sieve::{Sifted, sift};
use crate::select::lines::{BLOCK_BYTES, Block, Lines, padded, take};
use crate::select::ordered::Key;
use crate::simd::{Scratch, with_scratch};

/// How many standard deviations a bracket reaches to each side. About one in a thousand then misses.
const REACH: f64 = 3.3;

/// Each bracket is another look at every key. In place of more than this, the whole range is cut into so many.
const MOST_BRACKETS: usize = 8;

/// A bracket of more keys than this is worth cutting up, so that threads can share it.
const LARGE_BRACKET: usize = 1 << 16;

/// Lines that are read together may keep this many keys, even if each has fewer.
const KEPT_TOGETHER: usize = 1 << 18;

/// The positions of each line that are read at once, where lines are read together.
const LEAST_BLOCK: usize = 512;

#[derive(Clone)]
struct Bracket<K> {
    bounds: [K; 2],
    /// How many keys are likely to lie between them.
    expected: usize,
    sifted: Sifted,
    /// The keys strictly between the bounds, unless the allocator has refused room for them.
    inside: Option<Vec<K>>,
}

impl<K: Key> Bracket<K> {
    fn new((bounds, expected): ([K; 2], usize)) -> Self {
        Self { bounds, expected, sifted: Sifted::default(), inside: Some(Vec::new()) }
    }

    /// If it must grow, it makes room for at least `likely` keys in all.
    fn keep(&mut self, keys: Option<&[K]>, likely: usize) {
        self.inside = self.inside.take().zip(keys).and_then(|(mut inside, keys)| {
            if inside.capacity() - inside.len() < keys.len() {
                inside
                    .try_reserve_exact(
                        keys.len().max(inside.len() / 4).max(likely.saturating_sub(inside.len())),
                    )
                    .ok()?;
            }
            inside.extend_from_slice(keys);
            Some(inside)
        });
    }

    /// Takes over what a task has found so far.
    fn absorb(&mut self, other: &mut Self) {
        self.sifted.add(std::mem::take(&mut other.sifted));
        self.keep(other.inside.as_deref(), self.expected + self.expected / 8);
        other.inside.iter_mut().for_each(Vec::clear);
    }
}

/// What a pass finds out about one line. Its brackets rise, and share at most their bounds.
#[derive(Clone)]
struct Findings<K> {
    brackets: Vec<Bracket<K>>,
    missing: Missing,
}

impl<K: Key> Findings<K> {
    fn new(bounds: impl IntoIterator<Item = ([K; 2], usize)>) -> Self {
        Self {
            brackets: bounds.into_iter().map(Bracket::new).collect(),
            missing: Missing::default(),
        }
    }
}

/// The same positions of some lines.
#[derive(Clone, Copy)]
struct Long<'a> {
    arranged: &'a Arrangement<'a>,
    lines: &'a Lines<'a>,
    positions: &'a Range<usize>,
}

/// Adds the results of every line of `block`.
#[inline(never)]
pub(super) fn select_long<K: Key>(
    arranged: &Arrangement<'_>,
    lines: &Lines<'_>,
    block: &Block,
    writer: &mut Writer<'_, K>,
) {
    let long = Long { arranged, lines, positions: &block.positions };
    let (mut sampled, mut first, mut ranks) =
        (long.sample(block.lines.clone()), block.lines.start, Ranks::default());
    // Lines share a pass only while they keep no more keys than one of them has.
    let passes = std::iter::from_fn(|| {
        let mut room = block.positions.len().max(KEPT_TOGETHER);
        let fits = |it: &&Findings<K>| {
            let left = room.checked_sub(it.brackets.iter().map(|it| it.expected).sum());
            left.inspect(|&left| room = left).is_some()
        };
        let count = sampled.iter().take_while(fits).count().max(1).min(sampled.len());
        first += count;
        (count > 0).then(|| long.pass(first - count, sampled.drain(..count).collect()))
    });
    for (line, findings) in block.lines.clone().zip(passes.flatten()) {
        match arranged.question.verdict(block.positions.len(), findings.missing) {
            Verdict::Among(count) => {
                let ranks = ranks.among(&arranged.question, count);
                let found = &mut vec![K::ZERO; ranks.ranks.len()];
                long.resolve(line, findings, Wanted { ranks: &ranks.ranks, found, first: 0 });
                writer.add_found(ranks, |at| found[at]);
            }
            blank => writer.add_blank(blank),
        }
    }
}

/// This balances the time for the sample of a line of `len` against that for the keys in its brackets.
fn sample_size(len: usize) -> usize {
    (1 << (len.ilog2() * 2 / 3).saturating_sub(1)).clamp(256, 1 << 14)
}

/// The positions of that sample: one in each of as many equal parts of the line.
fn sampled(len: usize) -> impl Iterator<Item = usize> {
    let count = sample_size(len);
    let (step, longer) = (len / count, len % count);
    (0..count).map(move |at| at * step + at.min(longer) + scattered(at, step))
}

impl Long<'_> {
    /// The brackets of each line.
    fn sample<K: Key>(self, lines: Range<usize>) -> Vec<Findings<K>> {
        let (Arrangement { kernels, options, .. }, len) = (self.arranged, self.positions.len());
        let (count, step) = (sample_size(len), len / sample_size(len));
        let mut indices = Scratch::new(2 * padded(count, size_of::<usize>()));
        let indices = &mut indices.bytes();
        with_scratch(KeyReader::bytes::<K>(count) + 2 * padded(count, K::SIZE), |mut scratch| {
            let scratch = &mut scratch;
            let mut reader = KeyReader::new(kernels, options.isa, count, scratch);
            let [keys, spare] = [(); 2].map(|()| take::<K>(scratch, count));
            let [positions, starts] = [(); 2].map(|()| take::<usize>(indices, count));
            for (position, at) in positions.iter_mut().zip(sampled(len)) {
                *position = self.positions.start + at;
            }
            let each = lines.map(|line| {
                let Missing { masked, nans } =
                    reader.pick(self.lines, (line, positions), starts, keys).count(0, keys);
                if nans > 0 && !self.arranged.question.skips_nan {
                    return Findings::new([]);
                }
                // A mark is a rank in the sample, plus 1. The marks at both ends stand for the limits of all keys.
                let (numbers, marks) =
                    (count - masked - nans, self.marks(count - masked - nans, count));
                let mut ranks =
                    Vec::from_iter(marks.as_flattened().iter().filter_map(|it| it.checked_sub(1)));
                ranks.retain(|&rank| rank < numbers);
                let found = &mut vec![K::ZERO; ranks.len()];
                find_ranks(options.isa, keys, spare, Wanted { ranks: &ranks, found, first: 0 });
                let bound = |mark: usize| match mark {
                    0 => K::LOWEST,
                    _ => found
                        .get(ranks.partition_point(|&it| it < mark - 1))
                        .copied()
                        .unwrap_or(self.top()),
                };
                Findings::new(marks.iter().map(|it| (it.map(bound), (it[1] - it[0] + 1) * step)))
            });
            each.collect()
        })
    }

    /// No number has a higher key, and no missing element a lower one.
    fn top<K: Key>(self) -> K {
        if self.arranged.kernels.has_nan { K::NAN } else { K::MASKED }
    }

    /// The marks of the brackets among so many `numbers`, in a sample of `count`.
    fn marks(self, numbers: usize, count: usize) -> Vec<[usize; 2]> {
        let mut marks = Vec::from_iter(self.arranged.question.quantiles.iter().map(|&q| {
            let (middle, reach) =
                (q * (numbers + 1) as f64, REACH * (numbers as f64 * q * (1.0 - q)).sqrt() + 3.0);
            [(middle - reach) as usize, ((middle + reach) as usize + 1).min(numbers + 1)]
        }));
        marks.sort_unstable();
        marks.dedup_by(|later, earlier| {
            let overlaps = later[0] <= earlier[1];
            earlier[1] = if overlaps { earlier[1].max(later[1]) } else { earlier[1] };
            overlaps
        });
        let is_large = |&[low, high]: &[usize; 2]| {
            4 * (high - low) > numbers
                && (high - low).saturating_mul(self.positions.len() / count) > LARGE_BRACKET
        };
        if marks.len() > MOST_BRACKETS || marks.iter().any(is_large) {
            return Vec::from_iter(
                (0..MOST_BRACKETS)
                    .map(|at| [at, at + 1].map(|it| it * (numbers + 1) / MOST_BRACKETS)),
            );
        }
        marks
    }

    /// Sifts the lines from number `first` on, each through its own brackets. Threads share the positions.
    fn pass<K: Key>(self, first: usize, blank: Vec<Findings<K>>) -> Vec<Findings<K>> {
        let (all, width) = (Mutex::new(blank.clone()), blank.len());
        let (schedule, end) =
            (self.arranged.schedule_for(self.positions.len() * width), self.positions.end);
        let len = (BLOCK_BYTES / K::SIZE / width).max(LEAST_BLOCK);
        let share = self.positions.len().div_ceil(schedule.tasks).next_multiple_of(len);
        schedule.run(self.positions.clone().step_by(share), |start| {
            let block = Block {
                lines: first..first + width,
                positions: start..end.min(start + share),
                is_panel: false,
            };
            self.sift_part(&block, len, blank.clone(), &all)
        });
        all.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sifts a part of the lines, `len` positions at a time, and adds what it finds to `all`.
    fn sift_part<K: Key>(
        self,
        part: &Block,
        len: usize,
        mut own: Vec<Findings<K>>,
        all: &Mutex<Vec<Findings<K>>>,
    ) {
        let (Arrangement { kernels, options, .. }, room) = (self.arranged, len * own.len());
        let lock = || all.lock().unwrap_or_else(PoisonError::into_inner);
        with_scratch(
            KeyReader::bytes::<K>(room) + padded(room, K::SIZE) + padded(len, K::SIZE),
            |mut scratch| {
                let mut reader = KeyReader::new(kernels, options.isa, room, &mut scratch);
                let (keys, kept) = (take::<K>(&mut scratch, room), take::<K>(&mut scratch, len));
                for start in part.positions.clone().step_by(len) {
                    let block = &Block {
                        positions: start..part.positions.end.min(start + len),
                        ..part.clone()
                    };
                    let gaps = reader.read(self.lines, block, &mut keys[..block.size()]);
                    for (line, (findings, keys)) in
                        own.iter_mut().zip(keys.chunks(block.positions.len())).enumerate()
                    {
                        findings.missing.add(gaps.count(line * keys.len(), keys));
                        for (number, bracket) in findings.brackets.iter_mut().enumerate() {
                            let sifted = sift(options.isa, keys, bracket.bounds, kept);
                            bracket.sifted.add(sifted);
                            bracket.keep(
                                Some(&kept[..sifted.between]),
                                bracket.expected.min(BLOCK_BYTES / K::SIZE),
                            );
                            if bracket.sifted.between > BLOCK_BYTES / K::SIZE {
                                lock()[line].brackets[number].absorb(bracket);
                            }
                        }
                    }
                }
            },
        );
        for (total, findings) in lock().iter_mut().zip(&mut own) {
            total.missing.add(findings.missing);
            total
                .brackets
                .iter_mut()
                .zip(&mut findings.brackets)
                .for_each(|(total, own)| total.absorb(own));
        }
    }

    /// Finds the key of every rank of a line, from what a pass found, or else by more passes.
    fn resolve<K: Key>(self, line: usize, mut findings: Findings<K>, mut wanted: Wanted<'_, K>) {
        let (len, isa) = (self.positions.len(), self.arranged.options.isa);
        let (mut searches, mut misses, mut floor) = (Vec::new(), Vec::new(), K::LOWEST);
        for Bracket { bounds, sifted, inside, .. } in &mut findings.brackets {
            let [low, high] = *bounds;
            let mut up_to = |end: usize| wanted.take(end.saturating_sub(wanted.first));
            misses.push(([floor, low], up_to(sifted.below_low)));
            up_to(len - sifted.above_low).found.fill(low);
            match (inside, up_to(len - sifted.above_low + sifted.between)) {
                (_, among) if among.ranks.is_empty() => {}
                (Some(keys), among) => searches.push((keys, among)),
                (None, among) => self.bisect(line, *bounds, among),
            }
            up_to(len - sifted.above_high).found.fill(high);
            floor = high;
        }
        misses.push(([floor, self.top()], wanted));
        misses.retain(|it| !it.1.ranks.is_empty());

        let schedule = self.arranged.schedule_for(searches.iter().map(|it| it.0.len()).sum());
        schedule.for_tasks(searches.len()).run(searches.into_iter(), |(keys, among)| {
            // Only ranks that lie apart need much to spare, and none may take most of a line.
            let are_apart = among.ranks[among.ranks.len() - 1] > among.ranks[0] + 1;
            let room = if are_apart && keys.len() <= LARGE_BRACKET.max(len / 4) {
                keys.len()
            } else {
                keys.len().min(1024)
            };
            let mut spare = Scratch::try_new(room * K::SIZE);
            find_ranks(
                isa,
                keys,
                spare.as_mut().map_or(&mut [], |it| bytemuck::cast_slice_mut(it.bytes())),
                among,
            )
        });
        drop(findings);
        for (bounds, among) in misses {
            // These brackets cannot miss.
            let findings = self.pass(line, vec![Findings::new([(bounds, 0)])]).remove(0);
            self.resolve(line, findings, Wanted { first: 0, ..among });
        }
    }

    /// Needs no memory, but a pass for each bit of each key.
    #[cold]
    fn bisect<K: Key>(self, line: usize, bounds: [K; 2], wanted: Wanted<'_, K>) {
        for (found, &rank) in wanted.found.iter_mut().zip(wanted.ranks) {
            let [mut low, mut high] = bounds.map(Into::<i64>::into);
            while low < high {
                let middle = ((i128::from(low) + i128::from(high)) >> 1) as i64;
                let findings =
                    self.pass(line, vec![Findings::new([([K::with_bits(middle as u64); 2], 0)])]);
                let above = findings[0].brackets[0].sifted.above_high;
                (low, high) = if rank < self.positions.len() - above {
                    (low, middle)
                } else {
                    (middle + 1, high)
                };
            }
            *found = K::with_bits(low as u64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only this crate knows where the sample is taken, and so can make it mislead.
    #[test]
    fn ranks_that_miss_their_brackets_are_found() {
        let len = 20_001;
        for outliers in [-1_000_000, 1_000_000] {
            let mut x = Vec::from_iter((0..len).map(|at| scattered(at, 5000) as i32));
            sampled(len).for_each(|at| x[at] += outliers);
            let found = crate::select(&x).quantiles(&[0.0, 0.25, 0.5, 1.0]).unwrap();
            x.sort_unstable();
            assert_eq!(found.as_slice(), [0, 5000, 10_000, 20_000].map(|rank| f64::from(x[rank])));
        }
    }
}
