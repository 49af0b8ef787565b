//! Turns the totals of one op's windows into results: counts their elements, empties those that have too few, and
//! has the faults retried.

use std::ops::Range;

use super::carry::SavedCarry;
use super::folder::Folder;
use super::kernel::running::Running;
use super::memory::Memory;
use super::panel::Panel;
use super::reader::{Reader, Strip, Workspace};
use super::sections::{Method, Section};
use super::table::ScanTable;
use super::windows::Spans;
use crate::engine::job::Reducing;
use crate::engine::kernel::finish::{Extras, Totals};
use crate::engine::output::memory::OutputMemory;
use crate::engine::output::part::OutputPart;
use crate::engine::output::store::Places;
use crate::engine::results::ResultWriter;
use crate::engine::sliced::Sliced;
use crate::simd::{StateArrays, StateForm};

/// The results of a window on this many lines pay for a call of their own, which can go straight to the output.
const WIDE_ROW: usize = 256;

/// The form of a counter's states.
const COUNTS: StateForm = StateForm { arrays: 1, number_bytes: size_of::<u64>() };

/// One op of a call, and its output.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) reducing: Reducing<'a>,
    pub(super) table: &'static ScanTable,
    pub(super) output: &'a OutputMemory<'a>,
    pub(super) lines: &'a Sliced,
}

impl Target<'_> {
    pub(super) fn reader<'r>(&'r self, strip: &'r Strip) -> Reader<'r> {
        let Self { reducing, table, .. } = self;
        let shortcuts = table.shortcuts.as_ref().filter(|_| !reducing.isa.is_fallback());
        Reader { reducing, loading: reducing.table.kernels, kernels: &table.own, shortcuts, strip }
    }

    /// The places of some totals, which go window by window over `lines`, from window `first` on.
    fn places(
        &self,
        first: usize,
        lines: &Range<usize>,
        mut some: Range<usize>,
    ) -> impl Iterator<Item = Places<'static>> {
        let (width, sliced) = (lines.len(), self.lines);
        let rectangles = std::iter::from_fn(move || {
            let (row, column) = (first + some.start / width, some.start % width);
            let columns = some.len().min(width - column);
            let rows = if columns == width { some.len() / width } else { 1 };
            some.start += rows * columns;
            (columns > 0)
                .then(|| (row..row + rows, lines.start + column..lines.start + column + columns))
        });
        rectangles.flat_map(|(windows, lines)| sliced.table_places(windows, lines))
    }
}

/// A section's windows on one strip.
pub(super) struct Patch<'a> {
    pub(super) spans: &'a Spans<'a>,
    pub(super) section: &'a Section,
    /// A window with fewer elements is empty. It is at least 1.
    pub(super) min_count: usize,
    pub(super) strip: &'a Strip,
    pub(super) lines: Range<usize>,
}

/// The memory that the ops of a tuple share, since they take turns.
#[derive(Default)]
pub(super) struct Shared {
    own: Workspace,
    /// For the counter, and then for the retry.
    other: Workspace,
    counts: Memory,
    zeros: Memory,
}

/// What one op keeps while it writes a patch.
#[derive(Default)]
pub(super) struct Writer {
    own: Folder,
    /// These two catch up with the op only when they are needed.
    counter: Folder,
    retry: Folder,
    pub(super) turns: Range<usize>,
    stayed_in_range: bool,
}

impl Writer {
    /// A scan may start from a carry, which comes with whether it stayed in range.
    pub(super) fn start(
        &mut self,
        target: &Target<'_>,
        patch: &Patch<'_>,
        turns: Range<usize>,
        carry: Option<(SavedCarry, bool)>,
    ) {
        let (carry, stayed_in_range) = carry.unzip();
        self.own.start(&target.reader(patch.strip), patch.section, carry);
        (self.counter.has_started, self.retry.has_started) = (false, false);
        (self.turns, self.stayed_in_range) = (turns, stayed_in_range.unwrap_or(true));
    }

    /// Writes the results of the next few turns.
    pub(super) fn advance(
        &mut self,
        target: &Target<'_>,
        patch: &Patch<'_>,
        shared: &mut Shared,
        part: &mut OutputPart,
    ) {
        let Target { reducing: Reducing { table: op, isa, params, .. }, table, output, .. } =
            *target;
        let (reader, width, turns) =
            (target.reader(patch.strip), patch.lines.len(), self.turns.clone());
        let section = (patch.spans, patch.section);
        op.watch_range();
        let mut written = 0;
        let states =
            self.own.fold(&reader, &mut shared.own, section, turns.clone(), &mut |panel, last| {
                let windows = patch
                    .section
                    .windows_of(turns.start..turns.start + panel.runs * last.rows.len());
                written = windows.len();
                patch.finish_inline(target, (panel, last), windows, self.stayed_in_range, part)
            });
        self.stayed_in_range &= op.has_stayed_in_range();
        self.turns.start += states.map_or(written, |it| it.len() / width);
        let Some(states) = states else { return };
        let (windows, reader) = (
            patch.section.windows_of(turns.start..self.turns.start),
            Reader { shortcuts: None, ..reader },
        );

        let (mut lens, mut is_any_empty) = (&mut [][..], false);
        if let Some(kernels) = table.counter.as_ref().filter(|_| patch.min_count > 1) {
            let counts = self.counter.catch_up(
                &Reader { kernels, ..reader },
                &mut shared.other,
                section,
                turns.clone(),
            );
            lens = shared.counts.numbers(states.len());
            is_any_empty = flag_enough(counts, patch.min_count as u64, lens);
        } else if patch.has_uneven_counts(&windows, table.reads_count) {
            lens = shared.counts.numbers(states.len());
            is_any_empty = patch.count(&windows, lens);
        }
        if is_any_empty {
            for (first, run) in runs_of_zeros(lens) {
                (table.own.clear)(&states.window(first, run), false);
            }
        }

        // The kernel for uneven counts takes only those of 31 bits.
        let is_huge =
            table.reads_count && !lens.is_empty() && patch.longest(&windows) > i32::MAX as usize;
        let is_wide = width >= WIDE_ROW
            && !target
                .places(windows.start, &patch.lines, 0..states.len())
                .any(|it| output.takes_directly(&it, states.len()));
        let together = if is_huge || is_wide { 1 } else { windows.len() };
        let (mut retrier, mut retried) = (Some((&mut self.retry, &mut shared.other)), None);
        for window in windows.clone().step_by(together) {
            let (at, len) = ((window - windows.start) * width, together * width);
            let is_uneven = match lens.get(at..at + len) {
                Some(lens) if together == 1 && table.counter.is_none() => lens[0] == 0,
                lens => lens.is_some() && (is_any_empty || table.reads_count),
            };
            let extras = match is_uneven {
                true => Extras::Segments {
                    starts: shared.zeros.numbers(len),
                    lens: &lens[at..at + len],
                },
                false => Extras::None,
            };
            let totals = Totals::new(states.window(at, len), patch.spans.get(window).len(), params);
            let totals = &Totals { extras, stayed_in_range: self.stayed_in_range, ..totals };
            let finishing = if is_uneven { &table.finishing } else { &op.finishing };
            let writer = ResultWriter { finishing, ..ResultWriter::new(op, isa, output) };
            let places = |some| target.places(window, &patch.lines, some);
            writer.write_totals(part, totals, places, &mut |faults, mender| {
                let (kernels, uneven) = table.retry.as_ref().expect("the op has a retry");
                if let Some((folder, work)) = retrier.take() {
                    let reader = &Reader { loading: op.retry().kernels, kernels, ..reader };
                    retried = Some(folder.catch_up(reader, work, section, turns.clone()));
                }
                let states = retried.expect("they were just folded").window(at, len);
                let finishing = if is_uneven { uneven } else { &op.retry().finishing };
                mender.replace(
                    faults,
                    &Totals { states, ..*totals }.range(faults.numbers()),
                    finishing,
                );
            });
        }
    }
}

impl Patch<'_> {
    /// Has the kernel of the `last` pass over a panel write the results of `windows`, and returns whether it did. It does
    /// not if any may be empty, or needs a retry.
    fn finish_inline(
        &self,
        target @ &Target { reducing: Reducing { table: op, .. }, table, output, .. }: &Target<'_>,
        (panel, last): (&Panel<'_>, &Running<'_>),
        windows: Range<usize>,
        stayed_in_range: bool,
        part: &mut OutputPart,
    ) -> bool {
        let count = windows.len() * self.lines.len();
        let Some(finisher) = panel.finisher(last.rows.len()) else { return false };
        !(table.counter.is_some() && (self.min_count > 1 || output.has_if_empty()))
            && !self.has_uneven_counts(&windows, table.reads_count)
            && 0 < output.write(
                part,
                (count, &[]),
                target.places(windows.start, &self.lines, 0..count),
                |slots| {
                    let doubts =
                        panel.finish(finisher, last, self.spans.get(windows.start).len(), slots);
                    let stand = !doubts.any_is_fault
                        && (!doubts.any_fails || stayed_in_range && op.has_stayed_in_range());
                    if stand { count } else { 0 }
                },
            )
    }

    /// The most elements that any of `windows` may have.
    fn longest(&self, windows: &Range<usize>) -> usize {
        let [first, last] = [windows.start, windows.end - 1].map(|it| self.spans.get(it).len());
        if self.section.method == Method::Listed { self.section.longest } else { first.max(last) }
    }

    /// Whether some `windows` need a count each: because one may be empty, or because the op `reads` counts that differ.
    fn has_uneven_counts(&self, windows: &Range<usize>, reads: bool) -> bool {
        let [first, last] = [windows.start, windows.end - 1].map(|it| self.spans.get(it).len());
        self.section.method == Method::Listed
            || first.min(last) < self.min_count
            || reads && first != last
    }

    /// Gives each total of `windows` its length, up to a limit, or 0 if that is too short. Returns whether any is.
    fn count(&self, windows: &Range<usize>, lens: &mut [u32]) -> bool {
        let (width, first) = (self.lines.len(), self.spans.get(windows.start).len());
        let (last, mut is_any_empty) = (self.spans.get(windows.end - 1).len(), false);
        if width == 1
            && self.section.is_scan()
            && first.min(last) >= self.min_count
            && first.max(last) <= i32::MAX as usize
        {
            // The compiler vectorises this.
            let (step, mut next) = (if first < last { 1 } else { u32::MAX }, first as u32);
            lens.iter_mut().for_each(|len| (*len, next) = (next, next.wrapping_add(step)));
            return false;
        }
        self.spans.each(windows.clone(), |at, span| {
            is_any_empty |= span.len() < self.min_count;
            let len = if span.len() < self.min_count {
                0
            } else {
                span.len().min(i32::MAX as usize) as u32
            };
            if width == 1 { lens[at] = len } else { lens[at * width..][..width].fill(len) }
        });
        is_any_empty
    }
}

/// Sets a flag to 1 for each count of at least `least`, and else to 0. Returns whether any is 0.
fn flag_enough(counts: StateArrays<'_>, least: u64, flags: &mut [u32]) -> bool {
    let (counts, mut all) = (counts.of(COUNTS).window(0, flags.len()), 1);
    for (at, flag) in flags.iter_mut().enumerate() {
        // A sign vectorises on every CPU, where a comparison of 64 bits does not.
        *flag = ((least.min(1 << 63) - 1).wrapping_sub(counts.read::<u64>(0, at)) >> 63) as u32;
        all &= *flag;
    }
    all == 0
}

/// The start and the length of each.
fn runs_of_zeros(lens: &[u32]) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = next + lens[next..].iter().position(|&len| len == 0)?;
        next = first + lens[first..].iter().take_while(|&&len| len == 0).count();
        Some((first, next - first))
    })
}
