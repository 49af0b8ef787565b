//! Windows of one length, one at each row, by van Herk's method.
//!
//! The windows that start in one block are a group. Each is a suffix of that block, then a middle that they all share,
//! and then a prefix of the rows after that. A short window has no middle, since its blocks are one row shorter than it.

use std::ops::Range;

use super::kernel::running::{Running, StateRows};
use super::levels::Level;
use super::panel::Offer;
use super::reader::{Items, Reader, Runs, Workspace};
use crate::engine::kernel::order::{DIRECT_WINDOW, LEVEL_BLOCK, longest_run};
use crate::simd::StateArrays;

/// Cores are found about this many at a time, which pays for the passes over the levels above.
const CORES_TOGETHER: usize = 2048;

/// The totals of some leading ones of `runs`, each folded by itself.
pub(super) fn fold_directly<'w>(
    reader: &Reader<'_>,
    work: &'w mut Workspace,
    items: Items<'_>,
    runs: Runs,
) -> StateArrays<'w> {
    // Runs that overlap take little more of the cache than one row of them.
    let count = runs.count.min(reader.runs_in_panel(runs.rows.min(runs.apart)));
    let width = count * reader.strip.width();
    let totals = work.totals.states(reader.kernels.form, width);
    let running = &Running { rows: 0..runs.rows, end: Some(totals), ..Running::default() };
    let runs = Runs { count, ..runs };
    // Runs that are one row apart already have contiguous rows.
    let along = reader.load_along(items, runs).filter(|_| runs.apart > 1);
    along.unwrap_or_else(|| reader.load(&mut work.staging, items, runs)).fold(running);
    totals.window(0, width)
}

/// The totals of the windows of `len` rows from some leading ones of `starts`, unless the `offer` is taken.
pub(super) fn fold_regular<'w>(
    reader: &Reader<'_>,
    work: &'w mut Workspace,
    (items, levels): (Items<'_>, &mut [Level]),
    len: usize,
    starts: Range<usize>,
    offer: Offer<'_>,
) -> Option<StateArrays<'w>> {
    if len <= DIRECT_WINDOW {
        let runs = Runs { first: starts.start, count: starts.len(), apart: 1, rows: len };
        return Some(fold_directly(reader, work, items, runs));
    }
    let (Reader { kernels, reducing, .. }, lines) = (reader, reader.strip.width());
    let longest =
        if let Items::Elements = items { longest_run(reader.is_shifted()) } else { LEVEL_BLOCK };
    let block = if len - 1 <= longest { len - 1 } else { reader.block(items) };
    // The middle is a core of so many whole blocks, and then the rest.
    let (whole, rest) = ((len - 1) / block - 1, (len - 1) % block);
    let (group, skipped) = (starts.start / block, starts.start % block);
    let count =
        if skipped > 0 { 1 } else { reader.runs_in_panel(block).min(starts.len() / block).max(1) };
    let (rows, pitch) = (block.min(skipped + starts.len()), kernels.padded(count * lines));
    let groups = group..starts.end.div_ceil(block);
    let mut middles =
        (whole > 0).then(|| cores(reader, work, (items, levels), whole, groups, count));

    let states = work.table.states(kernels.form, block * pitch);
    let table = StateRows::new(states, pitch);
    let suffixes = Runs { first: starts.start, count, apart: block, rows: block - skipped };
    reader.load_quickest(&mut work.staging, items, suffixes).fold(&Running {
        rows: 0..suffixes.rows,
        backwards: true,
        table: Some(table.renumbered(skipped, 0)),
        ..Running::default()
    });

    let prefixes = Runs { first: (group + 1 + whole) * block, rows: rest + rows, ..suffixes };
    let panel = reader.load_quickest(&mut work.staging, items, prefixes);
    if rest > 0 {
        let ends = work.ends.states(kernels.form, pitch);
        panel.fold(&Running { rows: 0..rest, end: Some(ends), ..Running::default() });
        if let Some(cores) = middles.replace(ends) {
            kernels.merge(reducing.isa, ends, cores, count * lines);
        }
    }
    // A shifted fold saves a costly merge by stepping on from a middle whose origin has settled.
    let start =
        middles.take_if(|_| whole > 1 && reader.is_shifted() && matches!(items, Items::Elements));
    let table = Some(table.renumbered(0, rest));
    let last = &Running {
        rows: rest..rest + rows,
        start,
        base: middles,
        others: table,
        table,
        ..Running::default()
    };
    let end = Some(work.totals.states(kernels.form, pitch));
    if skipped == 0 && offer(&panel, &Running { rows: last.rows.clone(), end, ..*last }) {
        return None;
    }
    let memory = match panel.fold_in_order(last, &mut work.totals) {
        Ok(totals) => return Some(totals),
        Err(memory) => memory,
    };
    panel.fold(last);
    Some(reader.in_order(states.skip(skipped * pitch), [count, rows - skipped], memory))
}

/// The cores of at least the first `count` of `groups`, each of `blocks` blocks. They are windows of the next level.
fn cores<'l>(
    reader: &Reader<'_>,
    work: &mut Workspace,
    (items, levels): (Items<'_>, &'l mut [Level]),
    blocks: usize,
    groups: Range<usize>,
    count: usize,
) -> StateArrays<'l> {
    let (level, above) = levels.split_first_mut().expect("there is a level for the longest window");
    let (lines, form) = (reader.strip.width(), reader.kernels.form);
    if groups.start < level.groups.start || groups.start + count > level.groups.end {
        let together =
            (CORES_TOGETHER / form.arrays / lines).max(LEVEL_BLOCK).next_multiple_of(count);
        level.groups = groups.start..groups.end.min(groups.start + together);
        let Range { start, end } = level.groups;
        let totals = level.totals.hold(reader, work, items, start..end + blocks - 1);
        let (cores, mut done) = (level.cores.states(form, (end - start) * lines), 0);
        while start + done < end {
            let some = fold_regular(
                reader,
                work,
                (totals, above),
                blocks,
                start + done..end,
                &mut |_, _| false,
            );
            let some = some.expect("no offer was taken");
            cores.skip(done * lines).copy_from(&some);
            done += some.len() / lines;
        }
    }
    level
        .cores
        .states(form, level.groups.len() * lines)
        .skip((groups.start - level.groups.start) * lines)
}
