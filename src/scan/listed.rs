//! Any windows whose starts and ends do not decrease, by the method of two stacks.
//!
//! Neighbours that overlap are a group. Each window is a suffix of the rows before the group's core, then that core,
//! and then a prefix of the rows after it. The suffixes of many groups are folded side by side, and so are the prefixes.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::kernel::running::{Running, StateRows};
use super::levels::Level;
use super::reader::{Items, Reader, Workspace};
use crate::simd::StateArrays;

/// The most groups in a panel.
const GROUPS_TOGETHER: usize = 32;

/// The start and the end of a window. Empty ones need not keep the order.
pub(super) type Ends = [usize; 2];

struct Group {
    windows: Range<usize>,
    /// The rows before the core, and those after it. Each has up to a block.
    before: Range<usize>,
    after: Range<usize>,
}

/// A block is a power of two.
fn groups(windows: &[Ends], block: usize) -> impl Iterator<Item = Group> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, &[start, end]) = (next, windows.get(next)?);
        let [left, right] = if end - start > block {
            [(start | (block - 1)) + 1, end & !(block - 1)]
        } else {
            [end; 2]
        };
        let belongs = |&&[s, e]: &&Ends| {
            if start == end { s == e } else { s < e && s < left && e <= right + block }
        };
        next += windows[first..].iter().take_while(belongs).count();
        let last = if start == end { end } else { windows[next - 1][1] };
        Some(Group { windows: first..next, before: start..left, after: right..last })
    })
}

/// Fills `totals` with those of `windows`. That of an empty one is neutral.
pub(super) fn fold_listed(
    reader: &Reader<'_>,
    work: &mut Workspace,
    (items, levels): (Items<'_>, &mut [Level]),
    windows: &[Ends],
    totals: StateArrays<'_>,
) {
    let cores = cores(reader, work, (items, levels), windows);
    fold_groups(reader, work, (items, cores), windows, totals);
}

/// The same, given the core of each group. Its frame is large, and so is kept out of the recursion over the levels.
#[inline(never)]
fn fold_groups(
    reader: &Reader<'_>,
    work: &mut Workspace,
    (items, mut cores): (Items<'_>, Option<StateArrays<'_>>),
    windows: &[Ends],
    totals: StateArrays<'_>,
) {
    let (Reader { kernels, reducing, .. }, lines, block) =
        (reader, reader.strip.width(), reader.block(items));
    let prefixes = work.ends.states(kernels.form, windows.len() * lines);
    let (mut groups, together) =
        (groups(windows, block), reader.runs_in_panel(block).min(GROUPS_TOGETHER));
    loop {
        let some = ArrayVec::<_, GROUPS_TOGETHER>::from_iter(groups.by_ref().take(together));
        if some.is_empty() {
            return kernels.merge(reducing.isa, totals, prefixes, windows.len() * lines);
        }
        let pitch = kernels.padded(some.len() * lines);
        // The last row stays neutral, for a window that has no rows on one side.
        let (states, neutral) =
            (work.table.states(kernels.form, (block + 1) * pitch), block * pitch);
        (kernels.clear)(&states.window(neutral, lines), true);
        for (backwards, target) in [(true, totals), (false, prefixes)] {
            let runs =
                some.iter().map(|it| if backwards { it.before.clone() } else { it.after.clone() });
            let runs = &ArrayVec::<_, GROUPS_TOGETHER>::from_iter(runs);
            let (panel, rows) = reader.load_uneven(&mut work.staging, items, runs, backwards);
            let (table, base) = (Some(StateRows::new(states, pitch)), cores.filter(|_| backwards));
            panel.fold(&Running { rows: 0..rows, backwards, base, table, ..Running::default() });
            for (column, (group, run)) in (0..).step_by(lines).zip(some.iter().zip(runs)) {
                let (target, own) = (
                    target.skip(group.windows.start * lines),
                    windows[group.windows.clone()].iter(),
                );
                if run.is_empty() {
                    pick(target, states, own.map(|_| neutral), lines);
                } else if backwards {
                    pick(
                        target,
                        states,
                        own.map(|&[start, _]| (rows - (run.end - start)) * pitch + column),
                        lines,
                    );
                } else {
                    let place = |end: usize| {
                        (end - run.start).checked_sub(1).map_or(neutral, |row| row * pitch + column)
                    };
                    pick(target, states, own.map(|&[_, end]| place(end)), lines);
                }
            }
        }
        cores = cores.map(|it| it.skip(some.len() * lines));
    }
}

/// The core of each group, unless none has one. They are windows of the next level.
fn cores<'l>(
    reader: &Reader<'_>,
    work: &mut Workspace,
    (items, levels): (Items<'_>, &'l mut [Level]),
    windows: &[Ends],
) -> Option<StateArrays<'l>> {
    let ((level, above), block) = (levels.split_first_mut()?, reader.block(items));
    let (ranges, mut count, mut spanned) =
        (level.ranges.numbers::<Ends>(windows.len()), 0, None::<Range<usize>>);
    for Group { before, after, .. } in groups(windows, block) {
        ranges[count] = [0, 0];
        if before.end < after.start {
            let [start, end] = [before.end, after.start].map(|row| (row >> block.ilog2()) - 1);
            (ranges[count], spanned) =
                ([start, end], Some(spanned.map_or(start, |it| it.start)..end));
        }
        count += 1;
    }
    let totals = level.totals.hold(reader, work, items, spanned?);
    let cores = level.cores.states(reader.kernels.form, count * reader.strip.width());
    fold_listed(reader, work, (totals, above), &ranges[..count], cores);
    Some(cores)
}

/// Copies `width` states from each of some places in `source`, to one place after another in `target`.
fn pick(
    target: StateArrays<'_>,
    source: StateArrays<'_>,
    places: impl Iterator<Item = usize> + Clone,
    width: usize,
) {
    macro_rules! numbers {
        ($type:ty) => {
            for array in 0..source.form().arrays {
                for (at, place) in places.clone().enumerate() {
                    target.write(array, at, source.read::<$type>(array, place));
                }
            }
        };
    }
    match (width, source.form().number_bytes) {
        (1, 4) => numbers!(u32),
        (1, 8) => numbers!(u64),
        _ => places.enumerate().for_each(|(at, place)| {
            target.skip(at * width).copy_from(&source.window(place, width))
        }),
    }
}
