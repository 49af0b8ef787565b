//! Ragged columns: many segments of an axis whose rows are contiguous, as when embeddings are pooled.
//!
//! A column takes a segment's rows in turn. A strip of columns stays in registers meanwhile, and is finished
//! from there. Strips that step across wide rows make no stream for the hardware to follow, so such
//! rows are read in order instead, two at a time.

use std::marker::PhantomData;

use std::ops::Range;

use super::picked::{IDS_AHEAD, IN_ORDER, Picked, WEIGHTED};
use super::tiny_columns::{GROUP, TinyColumns};
use crate::array::Stored;
use crate::engine::kernel::feed::FoldStreams;
use crate::engine::kernel::input::KernelInput;
use crate::engine::kernel::kernel_output::{Ending, KernelOutput, Writer};
use crate::engine::kernel::state::States;
use crate::engine::output::slots::Slots;
use crate::engine::taken::Taken;
use crate::op::fold::{Fold, State, replace};
use crate::op::params::Params;
use crate::simd::{
    Kernel, Mask, Position, Scalar, Shuffles, Signature, StateArrays, Supported, Tile, Vector,
    has_stayed_in_range, hot_loop, prefetch,
};

/// Rows above this size are wide.
const NARROW_BYTES: usize = 512;

/// The vectors in a strip of wide rows, and how far ahead of them those rows are prefetched.
const STRIP: usize = 4;
const AHEAD_BYTES: usize = 6 << 10;

/// Segments of up to [`COLUMN_SEGMENT_ROWS`](crate::engine::kernel::order::COLUMN_SEGMENT_ROWS) rows, of tiles that have one item.
#[derive(Clone, Copy)]
pub(crate) struct ColumnSegmentsInput<'a> {
    pub(crate) operands: &'a KernelInput<'a>,
    /// If the rows adjoin, all of them as one line.
    pub(crate) joined: Option<&'a Tile<'a>>,
    pub(crate) starts: &'a [usize],
    pub(crate) lens: &'a [u32],
    /// If the segments are of ids, those, and the instruction set to read their weights with.
    pub(crate) taken: Option<(&'a Taken<'a>, Supported)>,
    /// For one segment of an op with a retry, room for its totals, which it then gets in place of results.
    pub(crate) totals: Option<&'a StateArrays<'a>>,
}

/// The signature that initialises a row of results for each of the leading segments, and returns how many
/// segments that is. It stops at one that needs a retry. It also takes room for an array of partials.
pub(crate) struct FoldColumnSegments;

impl Signature for FoldColumnSegments {
    type Input<'a> = &'a ColumnSegmentsInput<'a>;
    type Output<'a> = (&'a mut Slots, &'a mut [u8]);
    type Result = usize;
}

/// For an op that finishes inline, and whose state is one value. The results of an empty segment are anything.
/// `ROWS` is how it finds the rows of a segment.
pub(crate) struct ColumnSegments<E, const ROWS: u8>(PhantomData<E>);

impl<E: Ending, const ROWS: u8> Kernel<FoldColumnSegments> for ColumnSegments<E, ROWS> {
    #[inline(always)]
    fn run<S: Shuffles>(
        input: &ColumnSegmentsInput<'_>,
        (results, array): (&mut Slots, &mut [u8]),
    ) -> usize {
        let mut results = results.of::<E::Output>();
        const { assert!(E::INLINE_FINISH && States::<E::Fold, Scalar, E::Lane>::REGISTERS == 1) };
        let lines =
            FoldStreams::<E::Fold, E::Stored>::new(input.operands.tiles).contiguous().item(0);
        let (params, width, lanes) =
            (&{ *input.operands.params }, lines.columns(), S::lanes::<E::Lane>());
        let mut picked = if const { ROWS == IN_ORDER } { None } else { Some(Picked::new()) };
        let is_wide = width * E::Stored::SIZE > NARROW_BYTES;
        let array = &mut bytemuck::cast_slice_mut(array)[..width / (STRIP * lanes) * STRIP * lanes];

        let (mut done, mut doubts) = (0, Doubts::default());
        if const { !S::IS_FALLBACK && ROWS == IN_ORDER }
            && width <= TinyColumns::<S, E>::LANES
            && let Some(joined) = input.joined
        {
            let line = (joined.lines().line(0, 0), width);
            while let Some(group) = TinyColumns::<S, E>::fold(
                line,
                (&input.starts[done..], &input.lens[done..]),
                params,
            ) {
                for segment in 0..GROUP {
                    let output = KernelOutput::Results(results.split_off_mut(..width).unwrap());
                    let mut writer = Writer::<E>::new(output, input.lens[done] as usize, params);
                    for column in (0..TinyColumns::<S, E>::LANES).take_while(|&it| it < width) {
                        writer.write_lanes::<Scalar, E::Lane>(group.partial(segment, column));
                    }
                    if let Some(fault) = doubts.after(done, writer) {
                        return fault;
                    }
                    done += 1;
                }
            }
        }
        for (number, (&start, &len)) in input.starts.iter().zip(input.lens).enumerate().skip(done) {
            let (len, mut rows) = (len as usize, start..start + len as usize);
            if let Some((picked, taken)) = picked.as_mut().zip(input.taken) {
                rows = picked.hold(taken, rows);
            }
            let folder = SegmentFolder::<S, E, ROWS> {
                lines,
                params,
                picked: picked.as_ref(),
                backend: PhantomData,
            };
            let output = match input.totals {
                Some(totals) if const { E::RETRIES } => KernelOutput::Totals(totals, 1),
                _ => KernelOutput::Results(results.split_off_mut(..width).unwrap()),
            };
            let (mut writer, mut column) = (Writer::<E>::new(output, len, params), 0);
            if const { !S::IS_FALLBACK && ROWS == IN_ORDER } && is_wide && len > 2 {
                folder.stream(rows.clone(), array, &mut writer);
                column = array.len();
            }
            while const { !S::IS_FALLBACK } && width - column >= 2 * STRIP * lanes {
                column += folder.fold_strip::<{ 2 * STRIP }>(column, rows.clone(), &mut writer);
            }
            while width - column >= STRIP * lanes {
                column += folder.fold_strip::<STRIP>(column, rows.clone(), &mut writer);
            }
            if const { !S::IS_FALLBACK } && width - column >= 2 * lanes {
                column += folder.fold_strip::<2>(column, rows.clone(), &mut writer);
            }
            while width - column >= lanes {
                column += folder.fold_strip::<1>(column, rows.clone(), &mut writer);
            }
            if column < width {
                folder.fold_edge(column, rows, &mut writer);
            }
            if let Some(fault) = doubts.after(number, writer) {
                return fault;
            }
        }
        doubts.settle().unwrap_or(input.starts.len())
    }
}

/// Results that stand only if nothing left the range. Reading the CPU's flags takes longer than a tiny segment does, so
/// it waits until the work since the first doubt is as much as that before it. At most half is then wasted.
#[derive(Default)]
struct Doubts {
    /// The first segment in doubt.
    first: Option<usize>,
}

impl Doubts {
    /// Closes the writer of segment `number`. Returns a segment to stop at, if there is one.
    #[inline(always)]
    fn after<E: Ending>(&mut self, number: usize, writer: Writer<'_, E>) -> Option<usize> {
        let (fails_test, all_stand) = writer.close_unchecked();
        if fails_test && !all_stand {
            return self.settle().or(Some(number));
        }
        self.first = self.first.or(fails_test.then_some(number));
        if self.first.is_some_and(|first| number >= 2 * first) { self.settle() } else { None }
    }

    /// Ends the doubts. Returns the first of them, unless they all stand.
    #[inline(always)]
    fn settle(&mut self) -> Option<usize> {
        self.first.take().filter(|_| !has_stayed_in_range())
    }
}

struct SegmentFolder<'a, 'p, S, E: Ending, const ROWS: u8> {
    lines: FoldStreams<'a, E::Fold, E::Stored>,
    params: &'a Params,
    /// Unless the rows are in order, the numbers of a segment's rows count in this.
    picked: Option<&'p Picked>,
    backend: PhantomData<S>,
}

type Partial<S, E> = State<<E as Ending>::Fold, S, <E as Ending>::Lane>;
type Weight<S, E> = Option<Vector<S, <E as Ending>::Lane>>;
type Partials<S, E> = States<<E as Ending>::Fold, S, <E as Ending>::Lane>;

impl<S: Shuffles, E: Ending, const ROWS: u8> SegmentFolder<'_, '_, S, E, ROWS> {
    const LANES: usize = S::BYTES / E::Lane::SIZE;

    #[inline(always)]
    fn identity() -> Partial<S, E> {
        <E::Fold as Fold<E::Lane>>::identity::<S>()
    }

    #[inline(always)]
    fn step(&self, state: Partial<S, E>, elements: Vector<S, E::Lane>) -> Partial<S, E> {
        E::Fold::step::<S>(state, &[elements], Position::zero(), self.params)
    }

    /// Calls `visit` with `len` columns of each of `rows`, from `column` on, and with its weight.
    #[inline(always)]
    fn each_row(
        &self,
        [column, len]: [usize; 2],
        rows: Range<usize>,
        mut visit: impl FnMut(&[E::Stored], Weight<S, E>),
    ) {
        let lines = self.lines.window(column, len);
        if const { ROWS == IN_ORDER } {
            for row in lines.each_row(rows.start, rows.len()) {
                visit(row.only().line(0, 0), None);
            }
        } else if let Some(Picked { ids, weights, .. }) = self.picked {
            let (weights, later) =
                (bytemuck::must_cast_slice(weights), &ids[rows.start + IDS_AHEAD..]);
            for ((&id, &later), &weight) in ids[rows.clone()].iter().zip(later).zip(&weights[rows])
            {
                // A row seldom starts on a cache line, and then reaches into one more.
                lines.prefetch(lines.row_stride().wrapping_mul(later as isize), len + 1);
                visit(
                    lines.only().line(0, id),
                    (ROWS == WEIGHTED).then_some(Vector::splat(weight)),
                );
            }
        }
    }

    #[inline(always)]
    fn step_weighted(
        &self,
        state: Partial<S, E>,
        elements: Vector<S, E::Lane>,
        weight: Weight<S, E>,
    ) -> Partial<S, E> {
        self.step(state, if let Some(weight) = weight { elements * weight } else { elements })
    }

    /// Folds three or more `rows`, as wide as `array`, in the order of their addresses.
    #[inline(always)]
    fn stream(&self, rows: Range<usize>, array: &mut [E::Lane], writer: &mut Writer<'_, E>) {
        // Of an odd count, the first pass reads one row twice. A mask costs less than a branch on that.
        let (lines, is_even) = (self.lines.only(), 1 - rows.len() % 2);
        let takes_lower = Vector::splat_count(is_even).same_bits(Vector::splat_count(1));
        let mut row = rows.start + is_even;
        self.pass::<true, false>(
            [lines.line(0, rows.start), lines.line(0, row)],
            takes_lower,
            array,
            writer,
        );
        while row + 3 < rows.end {
            self.pass::<false, false>(
                [lines.line(0, row + 1), lines.line(0, row + 2)],
                takes_lower,
                array,
                writer,
            );
            row += 2;
        }
        self.pass::<false, true>(
            [lines.line(0, row + 1), lines.line(0, row + 2)],
            takes_lower,
            array,
            writer,
        );
    }

    /// Takes two rows into the partials in `array`. The first pass starts them, and takes the lower row only
    /// if told to. The last writes results.
    #[inline(always)]
    fn pass<const FIRST: bool, const LAST: bool>(
        &self,
        [upper, lower]: [&[E::Stored]; 2],
        takes_lower: Mask<S, E::Lane>,
        array: &mut [E::Lane],
        writer: &mut Writer<'_, E>,
    ) {
        let (strip, mut ahead) =
            (STRIP * Self::LANES, upper.as_ptr().wrapping_byte_add(AHEAD_BYTES));
        let (upper, lower) =
            (upper[..array.len()].chunks_exact(strip), lower[..array.len()].chunks_exact(strip));
        for ((partials, upper), lower) in array.chunks_exact_mut(strip).zip(upper).zip(lower) {
            prefetch(ahead.cast(), 2 * strip * E::Stored::SIZE);
            ahead = ahead.wrapping_add(2 * strip);
            let partials = &StateArrays::filling(partials, Partials::<S, E>::FORM);
            let mut states = [Self::identity(); STRIP];
            for (at, state) in (0..).step_by(Self::LANES).zip(&mut states) {
                let held =
                    if const { FIRST } { *state } else { Partials::<S, E>::load(partials, at) };
                let once = self.step(held, Vector::load(&upper[at..]));
                let twice = self.step(once, Vector::load(&lower[at..]));
                *state = if const { FIRST } {
                    replace::<E::Fold, S, E::Lane>(once, takes_lower, twice)
                } else {
                    twice
                };
            }
            for (at, state) in (0..).step_by(Self::LANES).zip(states) {
                if const { LAST } {
                    writer.write_lanes::<S, E::Lane>(state);
                } else {
                    Partials::<S, E>::store(state, partials, at);
                }
            }
            hot_loop();
        }
    }

    /// Folds `rows` of `COUNT` vectors from `column` on, writes their results, and returns how many.
    #[inline(always)]
    fn fold_strip<const COUNT: usize>(
        &self,
        column: usize,
        rows: Range<usize>,
        writer: &mut Writer<'_, E>,
    ) -> usize {
        let mut states = [Self::identity(); COUNT];
        self.each_row(
            [column, COUNT * Self::LANES],
            rows,
            #[inline(always)]
            |row, weight| {
                for (index, state) in states.iter_mut().enumerate() {
                    *state = self.step_weighted(
                        *state,
                        Vector::load(&row[index * Self::LANES..]),
                        weight,
                    );
                }
                hot_loop();
            },
        );
        for state in states {
            writer.write_lanes::<S, E::Lane>(state);
        }
        COUNT * Self::LANES
    }

    /// The same for the last columns, which are too few for a vector.
    #[inline(always)]
    fn fold_edge(&self, column: usize, rows: Range<usize>, writer: &mut Writer<'_, E>) {
        let (mut state, left) = (Self::identity(), self.lines.columns() - column);
        self.each_row(
            [column, left],
            rows,
            #[inline(always)]
            |row, weight| {
                let elements = Vector(S::widen::<E::Stored, E::Lane>(S::load_partial(row)));
                state = self.step_weighted(state, elements, weight);
            },
        );
        let spilled = Partials::<S, E>::spill(state);
        for lane in 0..left {
            writer
                .write_lanes::<Scalar, E::Lane>(Partials::<S, E>::lane::<E::Lane>(&spilled, lane));
        }
    }
}
