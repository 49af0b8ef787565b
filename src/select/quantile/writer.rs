//! Gathers the keys that a task finds, and writes their results in batches.

use super::job::Job;
use super::ranks::{Position, Ranks, Verdict};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::select::kernel::finish::Neighbours;
use crate::select::lines::{padded, take};
use crate::select::ordered::Key;

/// The most results in a batch.
const BATCH: usize = 256;

pub(super) struct Writer<'a, K> {
    job: &'a Job<'a>,
    output: &'a OutputMemory<'a>,
    part: OutputPart,
    /// The first `held` of each are those of results that are not yet written.
    low: &'a mut [K],
    high: &'a mut [K],
    fractions: &'a mut [f64],
    empties: [bool; BATCH],
    held: usize,
}

impl<'a, K: Key> Writer<'a, K> {
    /// The scratch that it takes for `part`.
    pub(super) fn bytes(part: &OutputPart) -> usize {
        let room = part.columns().len().min(BATCH);
        2 * padded(room, K::SIZE) + padded(room, size_of::<f64>())
    }

    pub(super) fn new<'s: 'a>(
        job: &'a Job<'a>,
        output: &'a OutputMemory<'a>,
        part: OutputPart,
        scratch: &mut &'s mut [u8],
    ) -> Self {
        let room = part.columns().len().min(BATCH);
        let (low, high, fractions) =
            (take(scratch, room), take(scratch, room), take(scratch, room));
        Self { job, output, part, low, high, fractions, empties: [false; BATCH], held: 0 }
    }

    pub(super) fn has_if_empty(&self) -> bool {
        self.output.has_if_empty()
    }

    /// Adds one result.
    #[inline(always)]
    pub(super) fn push(&mut self, [low, high]: [K; 2], fraction: f64, is_empty: bool) {
        if self.held == self.low.len() {
            self.flush();
        }
        let at = self.held;
        (self.low[at], self.high[at], self.fractions[at], self.empties[at]) =
            (low, high, fraction, is_empty);
        self.held += 1;
    }

    /// Adds the results of the next segment. `key_at` gives the key of a rank.
    #[inline]
    pub(super) fn add(&mut self, verdict: Verdict, key_at: impl Fn(usize) -> K) {
        let question = &self.job.arranged.question;
        for &q in question.quantiles {
            match verdict {
                Verdict::Among(count) => {
                    let Position { between, fraction } = question.position(q, count);
                    self.push([key_at(between[0]), key_at(between[1])], fraction, false);
                }
                _ => self.push([K::ZERO; 2], f64::NAN, verdict == Verdict::Empty),
            }
        }
    }

    /// The same for a segment that has no numbers to rank.
    pub(super) fn add_blank(&mut self, verdict: Verdict) {
        self.add(verdict, |_| unreachable!("it has no keys"));
    }

    /// The same, given the key that was `found` for each index into the ranks.
    #[inline]
    pub(super) fn add_found(&mut self, ranks: &Ranks, found: impl Fn(usize) -> K) {
        for position in &ranks.positions {
            self.push(
                [found(position.between[0]), found(position.between[1])],
                position.fraction,
                false,
            );
        }
    }

    /// Adds the one result of each of some segments, which all have the same fraction.
    pub(super) fn add_alike(&mut self, keys: [&[K]; 2], fraction: f64) {
        self.flush();
        write((self.job, self.output), &mut self.part, keys, &[fraction], &[]);
    }

    #[inline(never)]
    pub(super) fn flush(&mut self) {
        let held = std::mem::take(&mut self.held);
        if held > 0 {
            let empties = &self.empties[..if self.output.has_if_empty() { held } else { 0 }];
            let (keys, fractions) =
                ([&self.low[..held], &self.high[..held]], &self.fractions[..held]);
            let are_alike = fractions.iter().fold(true, |all, &it| all & (it == fractions[0]));
            write(
                (self.job, self.output),
                &mut self.part,
                keys,
                &fractions[..if are_alike { 1 } else { held }],
                empties,
            );
        }
    }
}

fn write<K: Key>(
    (job, output): (&Job<'_>, &OutputMemory<'_>),
    part: &mut OutputPart,
    keys: [&[K]; 2],
    fractions: &[f64],
    empties: &[bool],
) {
    let (first, count) = (part.remaining().start, keys[0].len());
    let neighbours = &Neighbours { keys: keys.map(bytemuck::cast_slice), fractions };
    output.write(part, (count, empties), job.placing.places(first..first + count), |slots| {
        job.arranged.kernels.finish.call(job.arranged.options.isa, neighbours, slots);
        count
    });
}
