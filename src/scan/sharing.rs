//! How a section is cut up for the caches and the threads. None of it changes a result.

use std::fmt;
use std::ops::Range;

use super::kernel::running::STRIP_BYTES;
use super::reader::Strip;
use super::sections::{Method, Section};
use super::windows::Spans;
use crate::engine::axes::Axis;
use crate::engine::kernel::order::{LISTED_WINDOWS, longest_run, scan_superblock};
use crate::engine::schedule::Schedule;
use crate::engine::sliced::Sliced;
use crate::engine::table::Kernels;

/// The states of a strip's panel stay in the second-level cache.
const TABLE_BYTES: usize = 256 << 10;
const WIDEST_STRIP: usize = 1024;

/// Lines with fewer results than this go side by side even if they lie apart: at least so many of them, and enough to
/// have so many results.
const SHORT_LINE_RESULTS: usize = 1024;
const SHORT_LINES: usize = 64;
const STRIP_RESULTS: usize = 2048;

/// A level holds two states for each block of a window, on each line. So long windows get few lines.
const LONG_WINDOW: usize = 2048;
const LONG_WINDOW_LINES: usize = 32;

/// The least bytes in a row of a scan's strip, if threads would share the lines. Otherwise they share the axis, and so
/// read it twice.
const SHARED_ROW_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Sharing {
    pub(super) schedule: Schedule,
    /// The first kept axes as one, and the next as one.
    across: Axis,
    batch: Axis,
    /// The lines that strips do not cross, and the most in one.
    run: usize,
    pub(super) width: usize,
    pub(super) strips: usize,
    /// Threads share the turns of a strip in so many pieces of this length. Those of a scan include its lead.
    pub(super) pieces: usize,
    pub(super) piece: usize,
}

impl Sharing {
    /// For ops with these kernels, on a section that is not empty.
    #[inline(never)]
    pub(super) fn new(
        lines: &Sliced,
        (spans, section): (&Spans<'_>, &Section),
        ops: &[&Kernels],
        serial: bool,
    ) -> Self {
        let mut kept = lines.spare_plan();
        let (across, batch, windows) = (kept.take_kept(), kept.take_kept(), section.windows.len());
        let (element_bytes, state_bytes) =
            (ops[0].traits.element_bytes, ops.iter().map(|it| it.totals.bytes()).sum());
        let [first, last] =
            [section.windows.start, section.windows.end - 1].map(|it| spans.get(it));
        let rows = last.end - first.start;
        let line_bytes =
            rows.saturating_mul(element_bytes).saturating_add(windows.saturating_mul(state_bytes));
        let schedule = Schedule::new(line_bytes.saturating_mul(lines.lines()), serial);

        let mut most =
            ops.iter().map(|op| Self::widest(section, op)).fold(WIDEST_STRIP, usize::min);
        let is_short = lines.interleaved.saturating_mul(windows) < SHORT_LINE_RESULTS;
        if section.is_scan() && !is_short {
            let shared =
                lines.interleaved.div_ceil(schedule.threads).next_multiple_of(STRIP_BYTES / 2);
            most = most.min(if shared * element_bytes >= SHARED_ROW_BYTES { shared } else { most });
        }
        let apart = if is_short { SHORT_LINES.max(STRIP_RESULTS / windows) } else { 1 };
        let most = most.min(apart.max(lines.interleaved));
        let (run, width) = match most / across.len {
            0 => (
                across.len,
                if most > STRIP_BYTES { most / STRIP_BYTES * STRIP_BYTES } else { most },
            ),
            times => (across.len * batch.len, across.len * times.min(batch.len)),
        };
        let strips = lines.lines() / run * run.div_ceil(width);

        let (turns, unit) = match section.is_scan() {
            true => (section.longest, scan_superblock(false)),
            false => (windows, if section.method == Method::Listed { LISTED_WINDOWS } else { 1 }),
        };
        let wanted = match section.is_scan() {
            true if strips >= schedule.threads => 1,
            true => schedule.tasks,
            // Each piece reads and holds one whole window besides its share, which only enough windows pay for.
            false => {
                let lengths = (last.start - first.start).max(windows).saturating_mul(4)
                    / section.longest.max(1);
                schedule.tasks.min(schedule.threads.min(lengths).max(lengths / 32)).max(1)
            }
        };
        let piece = turns.div_ceil(wanted.div_ceil(strips)).next_multiple_of(unit);
        Self { schedule, across, batch, run, width, strips, pieces: turns.div_ceil(piece), piece }
    }

    /// The most lines in a strip for one op.
    fn widest(section: &Section, op: &Kernels) -> usize {
        let rows = match section.method {
            Method::Prefixes | Method::Suffixes => return WIDEST_STRIP,
            _ if section.is_listed(op.traits.shifted) => {
                LISTED_WINDOWS.min(section.windows.len()).max(64)
            }
            _ => section.longest.min(longest_run(op.traits.shifted)),
        };
        let fitting = 1 << (TABLE_BYTES / rows / op.totals.bytes()).max(1).ilog2();
        if section.longest > LONG_WINDOW { LONG_WINDOW_LINES.min(fitting) } else { fitting }
    }

    /// The lines of strip number `number`.
    pub(super) fn lines(&self, number: usize) -> Range<usize> {
        let per_run = self.run.div_ceil(self.width);
        let (run, column) = (number / per_run * self.run, number % per_run * self.width);
        run + column..run + self.run.min(column + self.width)
    }

    /// The strip of some such lines.
    pub(super) fn strip(&self, sliced: &Sliced, section: &Section, lines: &Range<usize>) -> Strip {
        let inner = lines.len().min(self.across.len);
        let axes =
            [Axis { len: lines.len() / inner, ..self.batch }, Axis { len: inner, ..self.across }];
        let strip = Strip {
            first: sliced.line(lines.start).0,
            axis: sliced.axis,
            lines: axes,
            is_reversed: false,
        };
        if section.method == Method::Suffixes { strip.reversed() } else { strip }
    }

    /// The turns of piece number `number`. A scan's first pieces may have none.
    pub(super) fn turns(&self, section: &Section, number: usize) -> Range<usize> {
        let lead = if section.is_scan() { section.lead() } else { 0 };
        let [start, end] = [number, number + 1]
            .map(|it| (it * self.piece).saturating_sub(lead).min(section.windows.len()));
        start..end
    }
}

impl fmt::Display for Sharing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { strips, width, pieces, .. } = self;
        write!(f, "{strips} strips of up to {width} lines, in {pieces} pieces each")
    }
}
