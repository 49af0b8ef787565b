//! The constants that fix the order of operations, and so the bits of every float result. None
//! depends on the CPU, the threads or an address. `docs/numerics.md` describes the order.

use crate::simd::Extent;

/// The lanes that a long row is dealt to, if each element takes `lane_bytes` of a register.
///
/// They take 128 bytes of input a round: for f32, 2 AVX-512, 4 AVX2 or 8 NEON registers. That hides
/// an add's latency at the speed of the caches, and a state of three fields still fits AVX2. A
/// heavy fold has half as many, which leave it registers to work in and cost less to merge.
pub(crate) const fn row_lanes(element_bytes: usize, lane_bytes: usize, is_heavy: bool) -> usize {
    let lanes = if lane_bytes > 2 * element_bytes {
        MAX_ROUND_BYTES / lane_bytes
    } else {
        128 / element_bytes
    };
    if is_heavy { lanes / 2 } else { lanes }
}

/// A shifted fold takes this many rounds by themselves, and merges them into its lanes. It bounds how
/// far the first element of a pass can be from the mean, in standard deviations.
pub(crate) const PASS_ROUNDS: usize = 16;

/// The most that a long row's lanes hold.
const MAX_ROUND_BYTES: usize = 256;

/// A row of up to this many bytes, counted in lanes, is a short row.
pub(crate) const SHORT_ROW_BYTES: usize = 256;

/// Merging the positions of extremes is so slow that, in a batch, rows of up to this many are short too.
pub(crate) const LOCATED_ROW_BYTES: usize = 2048;

/// A long run with up to this stride is gathered into a row. Any other waits for memory, which scalar
/// code overlaps with its work.
pub(crate) const fn gathered_stride(element_bytes: usize) -> usize {
    match element_bytes {
        ..=2 => 32,
        4 => 4,
        _ => 0,
    }
}

/// Adjoining rows of up to this many elements make narrow columns. Wider ones do too, where the run is
/// long enough that a pass's fixed cost matters more than the merges.
const NARROW_WIDTH: usize = 128;
const LONG_NARROW_RUN: usize = 512;

/// The rows of narrow columns are joined into rows of up to this many elements. Large states get
/// fewer, so that they fit the stack. Of those, the idempotent are the smallest.
pub(crate) const fn joined_width(is_large: bool, is_idempotent: bool) -> usize {
    match (is_large, is_idempotent) {
        (false, _) => 1024,
        (true, true) => 512,
        (true, false) => 256,
    }
}

/// A run of adjoining rows is *streamed* if it is too short to make four long streams: it is read in the
/// order of memory, and prefetched. These are the most bytes in the run, in a row, and in joined rows.
const STREAMED_RUN_BYTES: usize = 128 << 10;
const STREAMED_ROW_BYTES: usize = 2048;
const STREAMED_JOINED_BYTES: usize = 512;

/// How many rows of a block of columns are read side by side. More would store the partials less
/// often, but rows a multiple of 4 KiB apart would then evict each other from the first-level cache.
pub(crate) const PASS_ROWS: usize = 4;

/// Each lane of a narrow column gets at least this many elements, to pay for merging the lanes.
const NARROW_MIN_STEPS: usize = 16;

/// A call whose innermost axes are too short for any other loop is *gathered*, if it has this many elements. The
/// shorter its run, the sooner that pays.
#[inline]
pub(crate) const fn least_gathered(run: usize) -> usize {
    64 * if run < 8 { run } else { 8 }
}

/// Whether a run of `len` elements is too short, given the `width` of the first kept axis and the length of the next
/// reduced axis, `outer`. Totals with `positions` are slow to merge.
#[inline]
pub(crate) const fn is_short_under(
    len: usize,
    width: usize,
    outer: usize,
    positions: bool,
) -> bool {
    let few = if positions { 64 } else { 16 };
    len.saturating_mul(width) < 256 && (len < few || len.saturating_mul(outer) < 256)
}

/// Whether a batch of `width` short rows, each of `len` elements, is too small for a kernel call of its own.
#[inline]
pub(crate) const fn is_small_batch(len: usize, width: usize, results: usize) -> bool {
    len < 16 && len.saturating_mul(width) < 256 && results > 256
}

/// Whether `len` rows of `width` columns are too few or too narrow. The rows may `adjoin`.
#[inline]
pub(crate) const fn are_short_columns(
    len: usize,
    width: usize,
    adjoin: bool,
    results: usize,
) -> bool {
    len.saturating_mul(width) < 32 && results > 256 || !adjoin && width < 8
}

/// Whether the `count` elements of a result, on so many `axes`, are gathered into a row, where the innermost axis is
/// the `run`. A contiguous run then moves as one unit.
#[inline]
pub(crate) const fn is_gathered_row(count: usize, axes: usize, run: Extent) -> bool {
    count >= 64 || axes == 2 && run.stride == 1 && run.len >= 4
}

/// The most blocks of one row that the kernel for rows merges by itself. It changes no
/// result.
pub(crate) const MAX_ROW_BLOCKS: usize = 256;

/// The slices of a line are folded together if they are this many, or as many as the lines.
pub(crate) const RAGGED_SLICES: usize = 64;

/// Where they are not contiguous, they are then gathered into rows: if they have up to
/// `GATHERED_LEN` elements, and up to `GATHERED_LINES` lines are interleaved.
pub(crate) const GATHERED_LEN: usize = 256;
pub(crate) const GATHERED_LINES: usize = 4;

/// Whether slices of about `len` elements on more than `GATHERED_LINES` `lines` are still gathered. A plan for each
/// slice costs as much as gathering 512 elements, or 256 if the lines `adjoin`, and each line as much as 4.
#[inline]
pub(crate) const fn is_small_slice(lines: usize, adjoin: bool, len: usize) -> bool {
    lines.saturating_mul(len.saturating_add(4)) <= if adjoin { 256 } else { 512 }
}

/// Ragged columns take segments of up to this many rows, in turn. A row has up to `COLUMN_SEGMENT_WIDTH`
/// elements, and fewer bytes than `COLUMN_SEGMENT_BYTES`: from there on, rows evict each other from the cache.
pub(crate) const COLUMN_SEGMENT_ROWS: usize = 64;
pub(crate) const COLUMN_SEGMENT_WIDTH: usize = 1024;
pub(crate) const COLUMN_SEGMENT_BYTES: usize = 4096;

/// They also take adjoining rows that fit a granule, if the axis has fewer than this many for each slice.
pub(crate) const TINY_SEGMENT_ROWS: usize = 40;

/// Whether groups take so many `lines` side by side, of which so many are `interleaved`.
pub(crate) const fn has_wide_rows(lines: usize, interleaved: usize) -> bool {
    interleaved > 1 || lines >= 4
}

/// The rows of one line are dealt to up to this many slots for each group, so that a step seldom waits for the one before.
pub(crate) const GROUP_COPIES: usize = 8;

/// How many they are, for so many `groups` of `len` rows. The slots must stay in the first-level cache, and get enough
/// rows to pay for merging them.
pub(crate) fn group_copies(groups: usize, len: usize) -> usize {
    1 << ((len / 32).min(1024) / groups).clamp(1, GROUP_COPIES).ilog2()
}

/// For a table of so many `slots`, the rows from one sweep to the next, and the rows in a block. If the labels are even,
/// few slots fill a pass between two sweeps. A block has enough rows to pay for merging its table.
pub(crate) fn group_blocks(slots: usize, is_wide: bool) -> [usize; 2] {
    let slots = slots.min(usize::MAX >> 10);
    if is_wide {
        return [(128 * slots).max(1 << 11); 2];
    }
    let sweep = 40 * slots;
    [sweep, sweep * (1usize << 15).div_ceil(sweep).clamp(2, 16)]
}

/// The rows that a group takes in turn, and those whose passes it merges in turn.
pub(crate) const fn group_pass(rounds: bool, shifted: bool) -> usize {
    match (shifted, rounds) {
        (true, _) => PASS_ROUNDS,
        (false, true) => 64,
        (false, false) => 128,
    }
}

pub(crate) const fn group_span(shifted: bool) -> usize {
    if shifted { 32 * PASS_ROUNDS } else { 1024 }
}

/// The rows that a scan, or a long window, takes in turn.
pub(crate) const fn scan_block(shifted: bool) -> usize {
    if shifted { PASS_ROUNDS } else { 32 }
}

/// The rows whose blocks a scan merges in turn. A shifted fold's number divides the other, so threads can cut the axis
/// at the same places for all the ops of a tuple.
pub(crate) const fn scan_superblock(shifted: bool) -> usize {
    scan_block(shifted) * if shifted { 32 } else { 64 }
}

/// The most rows of a window that are taken in turn, where it has no blocks.
pub(crate) const fn longest_run(shifted: bool) -> usize {
    if shifted { PASS_ROUNDS } else { 120 }
}

/// Windows are folded one by one if no more than this many cover a row.
pub(crate) const DIRECT_WINDOW: usize = 8;

/// The totals of blocks are in blocks of this many themselves. Those are totalled in two passes, and this is the first.
pub(crate) const LEVEL_BLOCK: usize = 32;
pub(crate) const LEVEL_PASS: usize = 4;

/// A batch of listed windows has up to this many. Their starts lie within so many rows, or within one window's length.
pub(crate) const LISTED_WINDOWS: usize = 1024;
pub(crate) const LISTED_ROWS: usize = 16 << 10;

/// All pairs are folded on a grid if each input has this many sub-arrays, and they make this many pairs.
pub(crate) const GRID_SIDE: usize = 3;
pub(crate) const GRID_PAIRS: usize = 32;

/// The words that a grid takes in turn, and those in a block, whose passes it merges in turn.
pub(crate) const GRID_PASS: usize = 64;
pub(crate) const GRID_BLOCK: usize = 8 * GRID_PASS;

/// How many elements each lane takes in a block of a row. Rounding error grows with it, and so
/// does the buffer for a block that is staged.
pub(crate) const fn row_steps(is_short: bool, shifted: bool) -> usize {
    match (shifted, is_short) {
        (true, _) => 8 * PASS_ROUNDS,
        (false, true) => 64,
        (false, false) => 256,
    }
}

/// The same for columns. A longer block makes longer streams, and a shorter one is easier to share
/// between threads. Where nothing rounds, the limit is that a position fits a byte, and a sum of
/// bytes 16 bits. Wider positions get more, as they are slow to merge, unless a stage must hold them.
pub(crate) const fn column_steps(rounds: bool, shifted: bool, has_wide_positions: bool) -> usize {
    match (shifted, rounds) {
        (true, _) => 32 * PASS_ROUNDS,
        (false, true) => 32 * PASS_ROWS,
        (false, false) if has_wide_positions => 512,
        (false, false) => 256,
    }
}

/// The same for a fold that rounds, but whose merge is so costly that each pass carries on from the one before.
pub(crate) const CARRIED_COLUMN_STEPS: usize = 64;

/// Whether a run of `len` adjoining rows is streamed.
#[inline]
pub(crate) const fn is_streamed(row_bytes: usize, len: usize) -> bool {
    row_bytes <= STREAMED_ROW_BYTES && len.saturating_mul(row_bytes) <= STREAMED_RUN_BYTES
}

/// How a run of adjoining rows is read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joining {
    /// The most elements in a joined row, or 0 if the columns are not narrow.
    limit: usize,
    pub(crate) is_streamed: bool,
}

impl Joining {
    /// For rows that do not adjoin.
    pub(crate) const NONE: Self = Self { limit: 0, is_streamed: false };

    /// For a run of `len` rows, each of `width` elements, of which the kernel reads `element_bytes` each.
    #[inline]
    pub(crate) fn new(width: usize, len: usize, joined_width: usize, element_bytes: usize) -> Self {
        let is_streamed = is_streamed(width.saturating_mul(element_bytes), len);
        let limit = match width <= NARROW_WIDTH || len >= LONG_NARROW_RUN {
            true if is_streamed => joined_width.min(STREAMED_JOINED_BYTES >> element_bytes.ilog2()),
            true => joined_width,
            false => 0,
        };
        Self { limit, is_streamed }
    }

    /// How many of `len` of the rows, each of `width` elements, are joined into one.
    #[inline]
    pub(crate) fn lanes(self, width: usize, len: usize) -> usize {
        if len < 2 * NARROW_MIN_STEPS || width > self.limit {
            return 1;
        }
        let fitting = self.limit >> width.next_power_of_two().ilog2();
        1 << fitting.min(len / NARROW_MIN_STEPS).ilog2()
    }
}
