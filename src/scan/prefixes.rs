//! The total of every prefix of a strip.
//!
//! Each block is folded from its own first row, so blocks can go side by side. A result is that running state, merged
//! with the earlier blocks of its *superblock*, and then with the carry of the earlier superblocks. The last result of
//! each of these is just what the next one starts from, so a cumulative sum never falls where no term is negative.

use std::ops::Range;

use super::carry::{Carry, SavedCarry};
use super::kernel::running::{Running, StateRows};
use super::memory::Memory;
use super::panel::Offer;
use super::reader::{Items, Reader, Runs, Workspace};
use crate::engine::kernel::order::scan_superblock;
use crate::simd::StateArrays;

/// A wide strip is folded a few rows at a time, so that their states stay in the cache.
const CHUNK_BYTES: usize = 64 << 10;
const LEAST_ROWS: usize = 4;

#[derive(Default)]
pub(super) struct Prefixes {
    /// The rows that are still to be taken in.
    rows: Range<usize>,
    carry: Carry,
    memory: Memory,
}

/// What a scan keeps from one panel to the next.
struct Kept<'a> {
    /// The running state of a block that is not yet whole.
    running: StateArrays<'a>,
    /// For each block of the panel and for the next, the total of what comes before it. That of a sum lacks the carry.
    bases: StateArrays<'a>,
    /// The total of the superblock's whole blocks so far.
    superblock: StateArrays<'a>,
    /// The parts of the carry. A sum on several lines has them once for each block.
    high: StateArrays<'a>,
    low: StateArrays<'a>,
}

impl<'a> Kept<'a> {
    fn new(memory: &'a mut Memory, reader: &Reader<'_>, len: usize) -> Self {
        let each = reader.kernels.padded((most_blocks(reader, len) + 1) * reader.strip.width())
            + reader.kernels.padded(1);
        let mut states = memory.states(reader.kernels.form, 5 * each);
        let [running, bases, superblock, high, low] = [(); 5].map(|()| states.take(each));
        Self { running, bases, superblock, high, low }
    }
}

/// The most blocks in a panel, for a scan of `len` rows.
fn most_blocks(reader: &Reader<'_>, len: usize) -> usize {
    let block = reader.block(Items::Elements);
    reader.runs_in_panel(block).min(len.min(scan_superblock(reader.is_shifted())) / block).max(1)
}

impl Prefixes {
    /// Starts a scan of `len` rows: at the first, or after the superblocks of a carry.
    pub(super) fn start(&mut self, reader: &Reader<'_>, len: usize, saved: Option<SavedCarry>) {
        let superblock = scan_superblock(reader.is_shifted());
        self.carry.clear(len / superblock);
        saved.into_iter().for_each(|saved| self.carry.restore(reader, saved));
        self.rows = self.carry.superblocks * superblock..len;
    }

    /// Gives `each` the totals of every superblock in `rows`, which are whole superblocks.
    pub(super) fn superblock_totals(
        reader: &Reader<'_>,
        work: &mut Workspace,
        rows: Range<usize>,
        mut each: impl FnMut(&StateArrays<'_>),
    ) {
        let mut scan = Self { rows, ..Self::default() };
        while !scan.rows.is_empty() {
            scan.take(reader, work, scan.next_runs(reader), None);
            scan.ended_superblock(reader).inspect(|(totals, _)| each(totals));
        }
    }

    /// The totals of the prefixes that end with some leading ones of `wanted`, in the order of the input's axis. It
    /// must not have passed those rows. There are none if the `offer` is taken.
    pub(super) fn fold<'w>(
        &mut self,
        reader: &Reader<'_>,
        work: &'w mut Workspace,
        wanted: Range<usize>,
        offer: Offer<'_>,
    ) -> Option<StateArrays<'w>> {
        let mut runs = self.next_runs(reader);
        while runs.first + runs.count * runs.rows <= wanted.start {
            self.take(reader, work, runs, None);
            self.pass_superblock(reader);
            runs = self.next_runs(reader);
        }
        let is_whole = runs.first == wanted.start
            && runs.count * runs.rows <= wanted.len()
            && !reader.strip.is_reversed;
        let totals = self.take(
            reader,
            work,
            runs,
            Some(&mut |panel, running| is_whole && offer(panel, running)),
        );
        self.pass_superblock(reader);
        let (lines, end) = (reader.strip.width(), wanted.end.min(self.rows.start));
        let skipped = if reader.strip.is_reversed {
            self.rows.start - end
        } else {
            wanted.start - runs.first
        };
        Some(totals?.window(skipped * lines, (end - wanted.start) * lines))
    }

    /// Some whole blocks of one superblock, or else some rows of one block.
    fn next_runs(&self, reader: &Reader<'_>) -> Runs {
        let (first, block) = (self.rows.start, reader.block(Items::Elements));
        let superblock = scan_superblock(reader.is_shifted());
        let left = self.rows.len().min(superblock - first % superblock);
        let count = if first.is_multiple_of(block) {
            most_blocks(reader, self.rows.end).min(left / block)
        } else {
            1
        };
        if count > 1 {
            return Runs { first, count, apart: block, rows: block };
        }
        let row_bytes = reader.strip.width() * reader.reducing.table.kernels.totals.bytes();
        let rows = (CHUNK_BYTES / row_bytes).max(LEAST_ROWS).min(block - first % block).min(left);
        Runs { first, count: 1, apart: block, rows }
    }

    /// If the last row ended a superblock, its totals, and the carry.
    fn ended_superblock(&mut self, reader: &Reader<'_>) -> Option<(StateArrays<'_>, &mut Carry)> {
        self.rows.start.is_multiple_of(scan_superblock(reader.is_shifted())).then(|| {
            let totals = Kept::new(&mut self.memory, reader, self.rows.end).superblock;
            (totals.window(0, reader.strip.width()), &mut self.carry)
        })
    }

    fn pass_superblock(&mut self, reader: &Reader<'_>) {
        if let Some((totals, carry)) = self.ended_superblock(reader) {
            carry.push(reader, &totals);
        }
    }

    /// Takes in the next `runs`. If it has an `offer` that is not taken, it returns the total of each of their prefixes.
    fn take<'w>(
        &mut self,
        reader: &Reader<'_>,
        work: &'w mut Workspace,
        runs: Runs,
        offer: Option<Offer<'_>>,
    ) -> Option<StateArrays<'w>> {
        let (Reader { kernels, reducing, .. }, Runs { first, count, apart: block, rows }) =
            (reader, runs);
        let Kept { running: unfinished, bases, superblock, high, low } =
            Kept::new(&mut self.memory, reader, self.rows.end);
        let (lines, within) =
            (reader.strip.width(), first & (scan_superblock(reader.is_shifted()) - 1));
        let (is_sum, has_carry) = (kernels.add_exactly.is_some(), self.carry.superblocks > 0);
        if within == 0 {
            (kernels.clear)(&bases.window(0, lines), true);
            if has_carry {
                self.carry.read(reader, high, low);
            }
            if has_carry && !is_sum {
                bases.copy_from(&high.window(0, lines));
            } else if has_carry && lines > 1 {
                [high, low]
                    .iter()
                    .for_each(|it| repeat(it, lines, most_blocks(reader, self.rows.end)));
            }
        }
        let find_bases = |totals| {
            let (start, base) =
                ((within >= block).then_some(superblock), (has_carry && !is_sum).then_some(high));
            let table = Some(StateRows::new(bases.skip(lines), lines));
            let running = &Running {
                rows: 0..count,
                start,
                base,
                table,
                end: Some(superblock),
                ..Running::default()
            };
            kernels.fold_states(reducing.isa, StateRows::new(totals, lines), lines, running);
        };

        let (panel, pitch) = (
            reader.load_quickest(&mut work.staging, Items::Elements, runs),
            kernels.padded(count * lines),
        );
        let (start, ends) = (
            (within & (block - 1) > 0).then_some(unfinished),
            work.ends.states(kernels.form, pitch),
        );
        let running = Running { rows: 0..rows, start, end: Some(ends), ..Running::default() };
        // A lone block needs no base but its own, so one pass finds its results and its total.
        if count > 1 || offer.is_none() {
            panel.fold(&running);
        }
        if count > 1 {
            find_bases(ends);
        }
        let carry = (has_carry && is_sum)
            .then(|| [low, high].map(|it| if lines == 1 { it.window(0, 1) } else { it }));
        let (last, mut totals) = (Running { base: Some(bases), carry, ..running }, None);
        if offer.is_some_and(|offer| !offer(&panel, &last)) {
            totals = Some(panel.fold_in_order(&last, &mut work.totals).unwrap_or_else(|memory| {
                let states = work.table.states(kernels.form, rows * pitch);
                let table = StateRows::new(states, pitch);
                panel.fold(&Running {
                    table: Some(if reader.strip.is_reversed {
                        table.reversed(rows)
                    } else {
                        table
                    }),
                    ..last
                });
                reader.in_order(states, [count, rows], memory)
            }));
        }
        self.rows.start += count * rows;
        if self.rows.start & (block - 1) > 0 {
            unfinished.copy_from(&ends.window(0, lines));
        } else {
            if count == 1 {
                find_bases(ends);
            }
            bases.copy_from(&bases.window(count * lines, lines));
        }
        totals
    }
}

/// Makes so many `times` the first `len` states. Doubling keeps the copies few.
fn repeat(states: &StateArrays<'_>, len: usize, times: usize) {
    for done in (0..).map(|level| len << level).take_while(|&done| done < len * times) {
        states.skip(done).copy_from(&states.window(0, done.min(len * times - done)));
    }
}
