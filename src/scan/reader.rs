//! Brings runs of rows to the kernel side by side, as a *panel*: a column for each line of each run.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::kernel::running::{STRIP_BYTES, StateRows};
use super::memory::Memory;
use super::panel::{Panel, PanelRows};
use super::table::{RunningKernels, Shortcuts};
use crate::engine::axes::{Axis, Place};
use crate::engine::job::Reducing;
use crate::engine::kernel::order::{LEVEL_BLOCK, scan_block};
use crate::engine::loader::{Loader, Tiles};
use crate::engine::table::Kernels;
use crate::input::piece::Piece;
use crate::simd::{
    Extent, GRANULE_BYTES, MAX_STREAMS, MAX_VECTOR_BYTES, Span, StateArrays, coalesce, rearrange,
};

/// A panel is large enough to pay for its calls, and small enough for the first-level cache.
const PANEL_BYTES: usize = 16 << 10;

/// Some lines that are folded side by side. A *row* is an element of each.
#[derive(Clone, Copy)]
pub(super) struct Strip {
    pub(super) first: Place,
    pub(super) axis: Axis,
    /// The outer and the inner axis that the lines lie along.
    pub(super) lines: [Axis; 2],
    /// Whether row 0 is the last of the input's axis.
    pub(super) is_reversed: bool,
}

impl Strip {
    pub(super) fn width(&self) -> usize {
        self.lines[0].len * self.lines[1].len
    }

    pub(super) fn reversed(self) -> Self {
        let Self { first, axis, .. } = self;
        Self {
            first: first.along(axis, axis.len - 1),
            axis: axis.stepped(axis.len, -1),
            is_reversed: true,
            ..self
        }
    }

    /// The elements of some runs in one operand, run by run.
    fn piece(&self, operand: usize, Runs { first, count, apart, rows }: Runs) -> Piece {
        let axes = [
            self.axis.stepped(count, apart as isize),
            Axis { len: rows, ..self.axis },
            self.lines[0],
            self.lines[1],
        ];
        Piece {
            first: self.first.along(self.axis, first).0[operand],
            axes: axes.map(|it| it.extent(operand)),
        }
    }
}

/// What rows are taken from.
#[derive(Clone, Copy)]
pub(super) enum Items<'a> {
    Elements,
    /// The totals of blocks, from row number `first` on.
    Totals {
        states: StateArrays<'a>,
        first: usize,
    },
}

/// Evenly spaced runs of consecutive rows.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub(super) first: usize,
    pub(super) count: usize,
    pub(super) apart: usize,
    pub(super) rows: usize,
}

impl Runs {
    /// Where they are in a buffer that has rows of `width`, run by run.
    fn packed(self, width: usize) -> Piece {
        let extent = |len, stride: usize| Extent { len, stride: (stride * width) as isize };
        let line = Extent { len: width, stride: 1 };
        let axes = [extent(self.count, self.apart), extent(self.rows, 1), Extent::UNIT, line];
        Piece { first: self.first * width, axes }
    }
}

/// The same elements, row by row.
fn by_rows(Piece { first, axes: [runs, rows, outer, inner] }: Piece) -> Piece {
    Piece { first, axes: [rows, runs, outer, inner] }
}

/// Room for the rows of a panel: as they are loaded, and side by side.
#[derive(Default)]
pub(super) struct Staging {
    loaded: Memory,
    panel: Memory,
    positions: Memory,
}

/// The memory that folds work in. It holds nothing from one call to the next.
#[derive(Default)]
pub(super) struct Workspace {
    pub(super) staging: Staging,
    /// The state after each row of a panel, and after the last.
    pub(super) table: Memory,
    pub(super) ends: Memory,
    /// The totals of windows, in order.
    pub(super) totals: Memory,
}

/// Reads a strip for an op, its retry or its counter. All three cut the work in the op's way.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) reducing: &'a Reducing<'a>,
    /// Those that tell how elements are converted.
    pub(super) loading: &'static Kernels,
    pub(super) kernels: &'static RunningKernels,
    /// Only the op itself may have these.
    pub(super) shortcuts: Option<&'static Shortcuts>,
    pub(super) strip: &'a Strip,
}

/// The elements of a stream, and whether it can be read past them.
type Stream<'a> = (Span<'a>, Piece, bool);

impl<'a> Reader<'a> {
    pub(super) fn is_shifted(&self) -> bool {
        self.reducing.table.kernels.traits.shifted
    }

    /// The rows in a block of `items`.
    pub(super) fn block(&self, items: Items<'_>) -> usize {
        if let Items::Elements = items { scan_block(self.is_shifted()) } else { LEVEL_BLOCK }
    }

    /// How many runs of so many `rows` fill a panel.
    pub(super) fn runs_in_panel(&self, rows: usize) -> usize {
        let form = self.reducing.table.kernels.totals;
        let strips = (PANEL_BYTES / STRIP_BYTES / (rows * form.arrays.div_ceil(2))).max(1);
        (((strips * STRIP_BYTES) >> form.number_bytes.ilog2()) / self.strip.width()).max(1)
    }

    /// The runs where they lie, if they are of one contiguous line and the op has a kernel for that.
    pub(super) fn load_along(
        &self,
        items: Items<'_>,
        Runs { first, count, apart, rows }: Runs,
    ) -> Option<Panel<'_>> {
        let Self { strip, kernels, .. } = *self;
        let is_line = matches!(items, Items::Elements)
            && strip.width() == 1
            && strip.axis.stride() == 1
            && !strip.is_reversed;
        let fits =
            count == kernels.padded(count) && rows * kernels.form.number_bytes >= GRANULE_BYTES;
        let data = self.reducing.operands[0]
            .source
            .in_place()
            .filter(|_| self.shortcuts.is_some() && is_line && fits)?;
        let extents = [
            Extent { len: count, stride: apart as isize },
            Extent::UNIT,
            Extent { len: rows, stride: 1 },
        ];
        Some(self.panel(count, PanelRows::Along(data.tile(strip.first.0[0] + first, extents, 0))))
    }

    /// For passes that give only running states.
    pub(super) fn load_quickest<'p>(
        &'p self,
        staging: &'p mut Staging,
        items: Items<'p>,
        runs: Runs,
    ) -> Panel<'p> {
        self.load_along(items, runs).unwrap_or_else(|| self.load(staging, items, runs))
    }

    pub(super) fn load<'p>(
        &'p self,
        staging: &'p mut Staging,
        items: Items<'p>,
        runs: Runs,
    ) -> Panel<'p> {
        let (Staging { loaded, panel, positions }, lines) = (staging, self.strip.width());
        if let Items::Totals { states, first } = items {
            return self.of_states(panel, states, Runs { first: runs.first - first, ..runs });
        }
        let room = runs.count * runs.rows * lines + STRIP_BYTES;
        let staged = self.loaders(true).filter(|it| it.in_place().is_none());
        let scratch = &mut loaded
            .bytes(staged.map(|it| Loader { fits: false, ..it }.stage_bytes(room)).sum());
        let mut streams = ArrayVec::<Stream<'p>, MAX_STREAMS>::new();
        for (operand, loader) in self.loaders(true).enumerate() {
            let piece = self.strip.piece(operand, runs);
            match loader.in_place() {
                Some(data) => streams.push((data, piece, false)),
                None => Loader { fits: false, ..loader }.stage(
                    [(0, piece.coalesced())],
                    room,
                    scratch,
                    |data| {
                        streams.push((
                            data,
                            Runs { first: 0, apart: runs.rows, ..runs }.packed(lines),
                            true,
                        ))
                    },
                ),
            }
        }
        let starts = (0..runs.count).map(|run| runs.first + run * runs.apart);
        self.of_elements(panel, &streams, self.positions(positions, starts))
    }

    /// As `load`, for runs of up to a block each. All start at the panel's first row, or if they are to be folded
    /// `backwards`, end at its last. Returns the number of its rows too.
    pub(super) fn load_uneven<'p>(
        &'p self,
        staging: &'p mut Staging,
        items: Items<'p>,
        runs: &[Range<usize>],
        backwards: bool,
    ) -> (Panel<'p>, usize) {
        let (Staging { loaded, panel, positions }, lines) = (staging, self.strip.width());
        let rows = runs.iter().map(Range::len).fold(1, usize::max);
        let even = Runs { first: 0, count: runs.len(), apart: rows, rows };
        let lead = |run: &Range<usize>| if backwards { rows - run.len() } else { 0 };
        let places = runs.iter().enumerate().filter(|(_, run)| !run.is_empty());
        let places = places.map(|(number, run)| ((number * rows + lead(run)) * lines, run));
        // What the gaps hold reaches no result. With a fixed room it is mostly earlier elements, and not odd bits that
        // would be slow to compute with.
        let room = runs.len() * self.block(items) * lines + STRIP_BYTES;
        if let Items::Totals { states, first } = items {
            let packed = loaded.states(self.kernels.form, room);
            for (at, run) in places {
                packed
                    .skip(at)
                    .copy_from(&states.window((run.start - first) * lines, run.len() * lines));
            }
            return (self.of_states(panel, packed, even), rows);
        }
        let scratch = &mut loaded.bytes(self.loaders(false).map(|it| it.stage_bytes(room)).sum());
        let mut streams = ArrayVec::<Stream<'p>, MAX_STREAMS>::new();
        for (operand, loader) in self.loaders(false).enumerate() {
            // Most runs are one line in memory, and so short that it pays to find that out once.
            let two = self.strip.piece(operand, Runs { first: 0, count: 1, apart: 0, rows: 2 });
            let line = Some(two.coalesced().axes[3]).filter(|it| it.len == two.size());
            let pieces = places.clone().map(|(at, run)| {
                let (mut piece, along) = (two, two.axes[1].stride);
                (piece.first, piece.axes[1].len) =
                    (two.first.wrapping_add_signed(run.start as isize * along), run.len());
                (
                    at,
                    line.map_or(piece, |line| {
                        Piece::line(piece.first, Extent { len: run.len() * lines, ..line })
                    }),
                )
            });
            loader.stage(pieces, room, scratch, |data| {
                streams.push((data, even.packed(lines), true))
            });
        }
        let starts = runs.iter().map(|run| run.start.wrapping_sub(lead(run)));
        (self.of_elements(panel, &streams, self.positions(positions, starts)), rows)
    }

    fn loaders(&self, fits: bool) -> impl Iterator<Item = Loader<'a>> {
        (0..self.reducing.operands.len())
            .map(move |operand| self.reducing.loader(operand, self.loading, fits))
    }

    /// For each column of runs that start at these rows, the position of that row. The rows may have wrapped below 0.
    fn positions<'p>(
        &self,
        memory: &'p mut Memory,
        starts: impl ExactSizeIterator<Item = usize>,
    ) -> &'p [u64] {
        if !self.loading.traits.positions {
            return &[];
        }
        let (Strip { axis, is_reversed, .. }, lines) = (self.strip, self.strip.width());
        let positions = memory.numbers(self.kernels.padded(starts.len() * lines));
        for (columns, start) in positions.chunks_exact_mut(lines).zip(starts) {
            columns.fill(if *is_reversed { axis.len - 1 - start } else { start } as isize as u64);
        }
        positions
    }

    fn of_states<'p>(
        &'p self,
        memory: &'p mut Memory,
        states: StateArrays<'p>,
        runs: Runs,
    ) -> Panel<'p> {
        let (lines, piece) = (self.strip.width(), by_rows(runs.packed(self.strip.width())));
        let width = runs.count * lines;
        let rows = if runs.count == 1 || runs.apart == 1 {
            StateRows::new(states.skip(piece.first), lines)
        } else {
            let panel = memory.states(self.kernels.form, runs.rows * width);
            panel.rearrange_from(self.reducing.isa, &states, piece.first, piece.axes);
            StateRows::new(panel, width)
        };
        self.panel(runs.count, PanelRows::States(rows))
    }

    fn of_elements<'p>(
        &'p self,
        memory: &'p mut Memory,
        streams: &[Stream<'p>],
        positions: &'p [u64],
    ) -> Panel<'p> {
        let [runs, rows, outer, inner] = streams[0].1.axes;
        let width = runs.len * outer.len * inner.len;
        let columns = Extent { len: self.kernels.padded(width), stride: 1 };
        // The bytes that a stream takes in the panel: none if its rows can be read where they lie.
        let bytes =
            |&(data, Piece { axes: [runs, _, outer, inner], .. }, is_padded): &Stream<'_>| {
                let line = coalesce([runs, outer, inner])[2];
                match line.len == width
                    && (line.stride == 1 || width == 1)
                    && (is_padded || width == columns.len)
                {
                    true => 0,
                    false => ((rows.len * width + columns.len) * data.element_bytes())
                        .next_multiple_of(MAX_VECTOR_BYTES),
                }
            };
        let (mut scratch, mut tiles) =
            (memory.bytes(streams.iter().map(bytes).sum()), Tiles::new());
        for stream @ &(data, piece, _) in streams {
            let (buffer, Piece { first, axes }) =
                (scratch.split_off_mut(..bytes(stream)), by_rows(piece));
            tiles.push(match buffer.filter(|it| !it.is_empty()) {
                None => data.tile(first, [Extent::UNIT, axes[0], columns], 0),
                Some(buffer) => {
                    rearrange(self.reducing.isa, data, first, axes, buffer);
                    data.alike(buffer).tile(
                        0,
                        [Extent::UNIT, Extent { stride: width as isize, ..rows }, columns],
                        0,
                    )
                }
            });
        }
        let position_step = if self.strip.is_reversed { u64::MAX } else { 1 };
        self.panel(runs.len, PanelRows::Across(tiles, positions, position_step))
    }

    fn panel<'p>(&'p self, runs: usize, rows: PanelRows<'p>) -> Panel<'p> {
        let Self { reducing, kernels, .. } = *self;
        let shortcuts = self.shortcuts.filter(|_| !matches!(rows, PanelRows::States(_)));
        Panel { reducing, kernels, shortcuts, runs, width: runs * self.strip.width(), rows }
    }

    /// The states of so many `runs` and `rows` of a panel's table, run by run. Those of a reversed strip come last
    /// run first.
    pub(super) fn in_order<'w>(
        &self,
        table: StateArrays<'w>,
        [runs, rows]: [usize; 2],
        memory: &'w mut Memory,
    ) -> StateArrays<'w> {
        let lines = self.strip.width();
        let (pitch, count) = (self.kernels.padded(runs * lines), runs * rows * lines);
        if runs == 1 && pitch == lines {
            return table.window(0, count);
        }
        let (first, apart) = if self.strip.is_reversed {
            ((runs - 1) * lines, lines.wrapping_neg())
        } else {
            (0, lines)
        };
        let extents = [(1, 0), (runs, apart), (rows, pitch), (lines, 1)];
        let ordered = memory.states(self.kernels.form, count).window(0, count);
        ordered.rearrange_from(
            self.reducing.isa,
            &table,
            first,
            extents.map(|(len, stride)| Extent { len, stride: stride as isize }),
        );
        ordered
    }
}
