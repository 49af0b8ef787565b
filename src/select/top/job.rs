//! Finds the best of every line: of short ones a panel at a time, and of the others by offering them to a list.

use std::ops::Range;

use super::best::{Offered, Ranked, merge_lists, room_for};
use super::kept::{Kept, Top};
use crate::engine::options::Options;
use crate::engine::schedule::Schedule;
use crate::select::kernel::insertion::{Panel, best_rows};
use crate::select::kernel::shortlist::Shortlist;
use crate::select::lines::{BLOCK_BYTES, Block, Lines, ROW_BYTES, padded, panel_width, take};
use crate::select::ordered::{Ordered, is_nan};
use crate::simd::{can_allocate, with_scratch};
use crate::{Error, NO_INDEX};

/// The longest line of a panel, and its longest list. Beyond these, it is faster to pass over most values.
const PANEL_LINE: usize = 512;
const PANEL_LIST: usize = 32;

/// The values that are offered at once, if they need no buffer. A larger block shows a better bar.
const UNCOPIED_BLOCK: usize = 1 << 17;

/// Merging more long lists than this would take as long as sorting them on one thread.
const MERGED_LISTS: usize = 8;

/// A place in a list takes about as long to fill as this many bytes do to read.
const PLACE_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct TopJob<'a, V> {
    pub(super) lines: &'a Lines<'a>,
    pub(super) len: usize,
    /// Its count is from 1 to `len`.
    pub(super) top: Top,
    pub(super) skips_nan: bool,
    /// The value of a place that stays empty.
    pub(super) filler: V,
    pub(super) options: Options,
}

/// What a task reads through.
struct Buffers<'a, V: Ordered> {
    values: &'a mut [u8],
    flags: &'a mut [u8],
    candidates: Vec<Ranked<V>>,
    shortlist: Shortlist<V>,
}

impl<V: Ordered> TopJob<'_, V> {
    /// Fills the places of every line. `all` has no room for candidates, since each task has its own.
    pub(super) fn run(&self, mut all: Kept<'_, V>) -> Result<(), Error> {
        let (count, bundle) = (self.top.count, self.bundle());
        let line_bytes =
            self.len.saturating_mul(V::SIZE).saturating_add(count.saturating_mul(PLACE_BYTES));
        let schedule = Schedule::new(line_bytes.saturating_mul(all.lines()), self.options.serial);
        let bundles = all.lines().div_ceil(bundle);
        // Each piece of a line fills a list of its own, so it should be much longer than one.
        let most = (self.len / count / 8)
            .max(schedule.threads.min(MERGED_LISTS))
            .min(self.len / BLOCK_BYTES)
            .max(1);
        let pieces = if bundles < 2 * schedule.threads { schedule.tasks.min(most) } else { 1 };

        let listed = if pieces > 1 { count.saturating_mul(pieces).min(self.len) } else { 0 };
        let room = room_for(count, self.len.div_ceil(pieces))
            .saturating_mul(schedule.threads.min(bundles * pieces));
        let (shape, element_bytes) =
            ([bundle, room.saturating_add(listed)], size_of::<Ranked<V>>());
        if !can_allocate(shape.into_iter().fold(element_bytes, usize::saturating_mul)) {
            return Err(Error::Allocation { shape: shape.into(), element_bytes });
        }

        let lines = if pieces > 1 {
            bundle
        } else {
            all.lines().div_ceil(schedule.tasks).next_multiple_of(bundle)
        };
        let tasks = (0..).step_by(lines).zip(std::iter::from_fn(move || all.take(lines)));
        if pieces > 1 {
            tasks.for_each(|(first, kept)| self.share_lines(first, kept, (schedule, pieces)));
        } else {
            schedule.for_tasks(bundles).run(tasks, |(first, kept)| self.run_task(first, kept));
        }
        Ok(())
    }

    /// How many lines are offered together. Long lists of candidates would push each other out of the cache.
    fn bundle(&self) -> usize {
        if self.top.count * size_of::<Ranked<V>>() > BLOCK_BYTES { 1 } else { self.lines.bundle() }
    }

    fn with_buffers(&self, lines: usize, work: impl FnOnce(&mut Buffers<'_, V>)) {
        let room = (PANEL_LINE * ROW_BYTES / V::SIZE).min(lines.saturating_mul(self.len));
        with_scratch(padded(room, V::SIZE) + padded(room, 1), |mut scratch| {
            let (values, flags) = (take(&mut scratch, room * V::SIZE), take(&mut scratch, room));
            work(&mut Buffers {
                values,
                flags,
                candidates: Vec::new(),
                shortlist: Shortlist::new(),
            })
        });
    }

    /// Fills the places of the lines from number `first` on.
    fn run_task(&self, mut first: usize, mut rest: Kept<'_, V>) {
        let least = ROW_BYTES / V::SIZE;
        let are_short = self.len <= PANEL_LINE && self.top.count <= PANEL_LIST;
        self.with_buffers(rest.lines(), |buffers| {
            while rest.lines() > 0 {
                let is_panel = are_short && rest.lines() >= least;
                let widest = (BLOCK_BYTES / V::SIZE / self.len).max(least);
                let count =
                    if is_panel { panel_width(rest.lines(), widest, least) } else { self.bundle() };
                let mut kept = rest.take(count).expect("some are left");
                if is_panel {
                    self.find_in_panel(first, &mut kept, buffers);
                } else {
                    self.offer(first, 0..self.len, &mut kept, buffers);
                    self.fill_gaps(&mut kept);
                }
                first += count;
            }
        });
    }

    fn find_in_panel(&self, first: usize, kept: &mut Kept<'_, V>, buffers: &mut Buffers<'_, V>) {
        let (width, Top { count, largest }) = (kept.lines(), self.top);
        let block = &Block { lines: first..first + width, positions: 0..self.len, is_panel: true };
        let values = bytemuck::cast_slice::<u8, V>(self.lines.values.read(block, buffers.values));
        let flags = self.lines.flags(block, buffers.flags);
        best_rows(self.options.isa, Panel { values, flags, width, largest }, kept.indices);
        for (column, (list, rows)) in kept
            .values
            .chunks_exact_mut(count)
            .zip(kept.indices.chunks_exact_mut(count))
            .enumerate()
        {
            if rows[count - 1] == NO_INDEX {
                // The kernel skips the worst value and NaN. They fill the rest of the list, in that order.
                let value = |row: &usize| values[row * width + column];
                let worst = if largest { V::LOWEST } else { V::HIGHEST };
                let left = (0..self.len).filter(|row| flags.get(row * width + column) != Some(&0));
                let nans = left.clone().filter(|row| !self.skips_nan && is_nan(value(row)));
                let late = left.filter(|row| value(row) == worst).chain(nans);
                rows.iter_mut()
                    .skip_while(|row| **row != NO_INDEX)
                    .zip(late)
                    .for_each(|(place, row)| *place = row);
            }
            for (value, &row) in list.iter_mut().zip(&*rows) {
                *value = if row == NO_INDEX { self.filler } else { values[row * width + column] };
            }
        }
    }

    /// Lists the best at some positions of the lines from number `first` on.
    fn offer(
        &self,
        first: usize,
        positions: Range<usize>,
        kept: &mut Kept<'_, V>,
        buffers: &mut Buffers<'_, V>,
    ) {
        let (lines, [count, _], largest) = (kept.lines(), kept.sizes, self.top.largest);
        let room = room_for(count, positions.len());
        buffers.candidates.resize(lines * room, Ranked::default());
        let candidates = &mut buffers.candidates;
        let mut kept =
            Kept { values: kept.values, indices: kept.indices, candidates, sizes: [count, room] };
        let all =
            &Block { lines: first..first + lines, positions: positions.clone(), is_panel: false };
        let len = if lines == 1 && self.lines.lie_as(all) {
            UNCOPIED_BLOCK
        } else {
            buffers.flags.len() / lines
        };
        let bars = &mut [None; ROW_BYTES / 4];
        for number in spread(positions.len().div_ceil(len)) {
            let start = positions.start + number * len;
            let block = &Block {
                lines: first..first + lines,
                positions: start..positions.end.min(start + len),
                is_panel: false,
            };
            let values =
                bytemuck::cast_slice::<u8, V>(self.lines.values.read(block, buffers.values));
            let mut flags = self.lines.flags(block, buffers.flags).chunks(block.positions.len());
            for (line, values) in values.chunks(block.positions.len()).enumerate() {
                let offered = Offered {
                    first: start,
                    values,
                    flags: flags.next().unwrap_or_default(),
                    bar: bars[line],
                };
                bars[line] =
                    buffers.shortlist.offer(self.options.isa, largest, offered, kept.some(line, 1));
            }
        }
        (0..lines).for_each(|line| kept.line(line).finish(largest));
    }

    /// Has threads list the best of each piece of some lines, and merges those lists.
    fn share_lines(
        &self,
        first: usize,
        mut kept: Kept<'_, V>,
        (schedule, pieces): (Schedule, usize),
    ) {
        let (lines, piece) = (kept.lines(), self.len.div_ceil(pieces));
        let mut lists = Vec::from_iter((0..self.len).step_by(piece).map(|start| {
            let positions = start..self.len.min(start + piece);
            let places = lines * self.top.count.min(positions.len());
            (positions, vec![V::ZERO; places], vec![NO_INDEX; places])
        }));
        schedule.for_tasks(lists.len()).run(lists.iter_mut(), |(positions, values, indices)| {
            let sizes = [values.len() / lines, 0];
            let own = &mut Kept { values, indices, candidates: &mut [], sizes };
            self.with_buffers(lines, |buffers| self.offer(first, positions.clone(), own, buffers));
        });
        for line in 0..lines {
            let each = lists.iter().map(|(_, values, indices)| {
                let count = values.len() / lines;
                (&values[line * count..][..count], &indices[line * count..][..count])
            });
            merge_lists(&mut Vec::from_iter(each), self.top.largest, kept.line(line));
        }
        self.fill_gaps(&mut kept);
    }

    fn fill_gaps(&self, kept: &mut Kept<'_, V>) {
        for (value, index) in kept.values.iter_mut().zip(&mut *kept.indices) {
            if *index == NO_INDEX || self.skips_nan && is_nan(*value) {
                (*value, *index) = (self.filler, NO_INDEX);
            }
        }
    }
}

/// The numbers below `count`, with each far from those before it. In their own order, every block of a line that rises would
/// displace the whole list.
fn spread(count: usize) -> impl Iterator<Item = usize> {
    let all = count.next_power_of_two();
    (0..all)
        .map(move |at| at.reverse_bits().unbounded_shr(usize::BITS - all.ilog2()))
        .filter(move |&it| it < count)
}
