//! Finds the totals of a section's windows on one strip, a few at a time, by the section's method.

use std::ops::Range;

use smallvec::SmallVec;

use super::carry::SavedCarry;
use super::levels::Level;
use super::listed::{Ends, fold_listed};
use super::memory::Memory;
use super::panel::Offer;
use super::prefixes::Prefixes;
use super::reader::{Items, Reader, Runs, Workspace};
use super::regular::{fold_directly, fold_regular};
use super::sections::{Method, Section};
use super::windows::Spans;
use crate::engine::kernel::order::{LISTED_ROWS, LISTED_WINDOWS};
use crate::simd::StateArrays;

/// What is kept from one call to the next. Calls may skip windows, but never go back.
#[derive(Default)]
pub(super) struct Folder {
    pub(super) has_started: bool,
    prefixes: Prefixes,
    levels: SmallVec<[Level; 2]>,
    /// A batch of listed windows, and their totals.
    ends: Memory,
    totals: Memory,
}

impl Folder {
    /// Starts on a strip. A scan may start after the superblocks of a carry.
    pub(super) fn start(
        &mut self,
        reader: &Reader<'_>,
        section: &Section,
        carry: Option<SavedCarry>,
    ) {
        self.has_started = true;
        if section.is_scan() {
            return self.prefixes.start(reader, section.longest, carry);
        }
        self.levels.resize_with(
            Level::count(section.longest, reader.block(Items::Elements)),
            Level::default,
        );
        self.levels.iter_mut().for_each(Level::clear);
    }

    /// As `fold`, for a folder that is not always needed, and so starts only now.
    pub(super) fn catch_up<'w>(
        &'w mut self,
        reader: &Reader<'_>,
        work: &'w mut Workspace,
        (spans, section): (&Spans<'_>, &Section),
        turns: Range<usize>,
    ) -> StateArrays<'w> {
        if !self.has_started {
            self.start(reader, section, None);
        }
        self.fold(reader, work, (spans, section), turns, &mut |_, _| false)
            .expect("no offer was taken")
    }

    /// The totals of some leading ones of `turns`, in the order of their windows. There are none if the `offer` is
    /// taken. An op, its counter and its retry all get the same number of totals.
    pub(super) fn fold<'w>(
        &'w mut self,
        reader: &Reader<'_>,
        work: &'w mut Workspace,
        (spans, section): (&Spans<'_>, &Section),
        turns: Range<usize>,
        offer: Offer<'_>,
    ) -> Option<StateArrays<'w>> {
        if section.is_scan() {
            return self.prefixes.fold(
                reader,
                work,
                turns.start + section.lead()..turns.end + section.lead(),
                offer,
            );
        }
        let (windows, input) = (section.windows_of(turns), (Items::Elements, &mut self.levels[..]));
        let (first, count, len) = (spans.get(windows.start).start, windows.len(), section.longest);
        match section.method {
            Method::Even(1) => fold_regular(reader, work, input, len, first..first + count, offer),
            Method::Even(apart) if !section.is_listed(reader.is_shifted()) => Some(fold_directly(
                reader,
                work,
                Items::Elements,
                Runs { first, count, apart, rows: len },
            )),
            _ => {
                let (batch, lines) =
                    (batch_of(spans, section, windows.start), reader.strip.width());
                let ends = self.ends.numbers::<Ends>(batch.len());
                spans.each(batch.clone(), |at, span| ends[at] = [span.start, span.end]);
                let totals = self.totals.states(reader.kernels.form, batch.len() * lines);
                fold_listed(reader, work, input, ends, totals);
                Some(totals.window(
                    (windows.start - batch.start) * lines,
                    count.min(batch.end - windows.start) * lines,
                ))
            }
        }
    }
}

/// The listed windows that are folded together with `window`. They follow from the windows alone, since they decide
/// the groups, and so the bits. Their starts are close, so that the levels need hold little.
fn batch_of(spans: &Spans<'_>, section: &Section, window: usize) -> Range<usize> {
    let rows = section.longest.max(LISTED_ROWS);
    let lowest = spans.get(window).start / rows * rows;
    let first = window / LISTED_WINDOWS * LISTED_WINDOWS;
    // The first of those windows that starts at `row` or later.
    let from = |row: usize| {
        let (mut low, mut high) =
            (first.max(section.windows.start), section.windows.end.min(first + LISTED_WINDOWS));
        while low < high {
            let middle = low.midpoint(high);
            if spans.get(middle).start < row { low = middle + 1 } else { high = middle }
        }
        low
    };
    from(lowest)..from(lowest + rows)
}
