//! Folds a few rows of `x` against a few panels of `y` at a time, with every state in a register.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::array::Stored;
use crate::engine::kernel::order::{GRID_PASS, PASS_ROUNDS};
use crate::engine::kernel::state::States;
use crate::op::fold::{Fold, Folding, State};
use crate::op::params::Params;
use crate::simd::{
    Fields, Kernel, Lane, Packed, Position, Shuffles, Signature, Tile, Vector, hot_loop, prefetch,
};

/// The most rows that are folded together. The others divide it.
pub(crate) const GRID_ROWS: usize = 6;

/// Against up to this many columns, rows are folded faster than the hardware fetches them.
const FEW_COLUMNS: usize = 128;

/// One block of some sub-arrays.
pub(crate) struct GridInput<'a> {
    /// A contiguous line of words in each item. `None` computes the squared norms of the panels.
    pub(crate) rows: Option<Tile<'a>>,
    pub(crate) panels: &'a [u8],
    /// The sub-arrays in the panels, and the words of each.
    pub(crate) width: usize,
    pub(crate) words: usize,
    /// The words from one array of the output to the next.
    pub(crate) pitch: usize,
    pub(crate) params: &'a Params,
    pub(crate) destination: Option<PrefetchedResults>,
}

/// Where the rows' results will be written, if each has the size of a word. It is only prefetched, so
/// that the misses overlap the folding.
#[derive(Clone, Copy)]
pub(crate) struct PrefetchedResults {
    pub(crate) address: usize,
    pub(crate) row_bytes: usize,
}

impl PrefetchedResults {
    #[inline(always)]
    pub(crate) fn below(self, rows: usize) -> Self {
        Self { address: self.address.wrapping_add(self.row_bytes.wrapping_mul(rows)), ..self }
    }

    /// Asks for `bytes` of each of `rows`, from `offset` on.
    #[inline(always)]
    fn prefetch(self, rows: usize, offset: usize, bytes: usize) {
        for row in 0..rows {
            prefetch(
                std::ptr::without_provenance(self.below(row).address.wrapping_add(offset)),
                bytes,
            );
        }
    }
}

/// The signature that writes, for each row, an array of partials for each of [`arrays`]. It needs room
/// for a multiple of [`GRID_ROWS`] rows.
pub(crate) struct FoldGrid;

impl Signature for FoldGrid {
    type Input<'a> = &'a GridInput<'a>;
    type Output<'a> = &'a mut [u8];
    type Result = ();
}

/// The fields that are computed for each pair. Norms are computed once for each sub-array.
pub(crate) const fn arrays<F: Folding>() -> usize {
    if F::NORMS { 1 } else { F::Fields::VALUES }
}

/// Fold `F` in lanes of `L`, over words `W` that hold elements `T`.
pub(crate) struct Grid<F, T, W, L>(PhantomData<(F, T, W, L)>);

impl<F: Fold<L>, T: Stored, W: Pod, L: Lane> Kernel<FoldGrid> for Grid<F, T, W, L> {
    const MULTIPLIES_BYTES: bool = Self::PACKED && F::MULTIPLY_ADDS;

    #[inline(always)]
    fn run<S: Shuffles>(input: &GridInput<'_>, output: &mut [u8]) {
        let output = bytemuck::cast_slice_mut(output);
        match input.rows {
            Some(rows) if const { Self::WEIGHT == 1 } => {
                Self::fold_rows::<S, 6>(rows, input, output)
            }
            Some(rows) if const { Self::WEIGHT == 2 } => {
                Self::fold_rows::<S, 3>(rows, input, output)
            }
            Some(rows) if const { Self::WEIGHT > 2 } => {
                Self::fold_rows::<S, 1>(rows, input, output)
            }
            None if const { F::NORMS } => {
                let done = Self::fold_panels::<S, 1, 4, true>([&[]], input, 0, output);
                Self::fold_panels::<S, 1, 1, true>([&[]], input, done, output);
            }
            _ => unreachable!("only an op with norms meets itself"),
        }
    }
}

impl<F: Fold<L>, T: Stored, W: Pod, L: Lane> Grid<F, T, W, L> {
    const PACKED: bool = size_of::<W>() > L::SIZE;

    /// About how many registers a state takes, with what its step works in.
    const WEIGHT: usize = arrays::<F>() + Self::PACKED as usize;

    #[inline(always)]
    fn fold_rows<S: Shuffles, const ROWS: usize>(
        tile: Tile<'_>,
        input: &GridInput<'_>,
        output: &mut [S::Reg<L>],
    ) {
        let (count, lines) = (tile.items().len, tile.lines::<T>());
        let per_row = arrays::<F>() * Self::vectors::<S>(input.pitch);
        let groups =
            output[..count.next_multiple_of(ROWS) * per_row].chunks_exact_mut(ROWS * per_row);
        for (group, output) in groups.enumerate() {
            // A last group that is short folds its last row several times.
            let mut rows: [&[W]; ROWS] = [&[]; ROWS];
            for (index, row) in rows.iter_mut().enumerate() {
                *row = bytemuck::cast_slice(lines.line((group * ROWS + index).min(count - 1), 0));
            }
            for row in rows.iter().filter(|_| input.width <= FEW_COLUMNS) {
                let ahead = tile.items().stride.wrapping_mul((2 * GRID_ROWS * T::SIZE) as isize);
                prefetch(row.as_ptr().cast::<u8>().wrapping_offset(ahead), size_of_val(*row));
            }
            let destination = input.destination.map(|it| it.below(group * ROWS));
            let input = &GridInput { destination, ..*input };
            // AVX-512 and NEON have 32 registers, and the others 16.
            let done = if const { S::IS_FALLBACK } {
                0
            } else if const { S::BYTES == 32 } {
                Self::fold_panels::<S, ROWS, 2, false>(rows, input, 0, output)
            } else {
                Self::fold_panels::<S, ROWS, 4, false>(rows, input, 0, output)
            };
            Self::fold_panels::<S, ROWS, 1, false>(rows, input, done, output);
        }
    }

    #[inline(always)]
    fn vectors<S: Shuffles>(words: usize) -> usize {
        words.div_ceil(S::BYTES / size_of::<W>())
    }

    /// Folds whole groups of `PANELS` from panel `first` on, and returns the panel after them.
    #[inline(always)]
    fn fold_panels<S: Shuffles, const ROWS: usize, const PANELS: usize, const ALONE: bool>(
        rows: [&[W]; ROWS],
        input: &GridInput<'_>,
        first: usize,
        output: &mut [S::Reg<L>],
    ) -> usize {
        let (words, groups) = (input.words, (Self::vectors::<S>(input.width) - first) / PANELS);
        let all = &bytemuck::cast_slice::<u8, S::Reg<L>>(input.panels)[first * words..]
            [..groups * PANELS * words];
        let (pitch, params) = (Self::vectors::<S>(input.pitch), &{ *input.params });
        let mut start = 0;
        while start < words && groups > 0 {
            let pass = if F::SHIFTED { PASS_ROUNDS } else { GRID_PASS };
            let len = if F::ROUNDS { pass.min(words - start) } else { words };
            let mut x = rows;
            for row in x.iter_mut().filter(|_| !ALONE) {
                *row = &row[start..][..len];
            }
            for (number, group) in all.chunks_exact(PANELS * words).enumerate() {
                let mut y: [&[S::Reg<L>]; PANELS] = [&[]; PANELS];
                for (index, panel) in y.iter_mut().enumerate() {
                    *panel = &group[index * words + start..][..len];
                }
                if let Some(destination) = input.destination.filter(|_| start == 0) {
                    let offset = (first + number * PANELS) * S::BYTES;
                    destination.prefetch(ROWS, offset, PANELS * S::BYTES);
                }
                let states = Self::fold_pass::<S, ROWS, PANELS, ALONE>(x, y, len, params);
                for (row, states) in states.into_iter().enumerate() {
                    let arrays =
                        &mut output[row * arrays::<F>() * pitch + first + number * PANELS..];
                    Self::store::<S, PANELS>(states, arrays, pitch, start > 0);
                }
            }
            start += len;
        }
        first + groups * PANELS
    }

    #[inline(always)]
    fn fold_pass<S: Shuffles, const ROWS: usize, const PANELS: usize, const ALONE: bool>(
        rows: [&[W]; ROWS],
        panels: [&[S::Reg<L>]; PANELS],
        len: usize,
        params: &Params,
    ) -> [[State<F, S, L>; PANELS]; ROWS] {
        let mut states = [[F::identity::<S>(); PANELS]; ROWS];
        for at in 0..len {
            for row in 0..ROWS {
                for (panel, words) in panels.iter().enumerate() {
                    let y = Vector(words[..len][at]);
                    let x = if ALONE { y } else { Self::spread::<S>(&rows[row][..len][at]) };
                    states[row][panel] =
                        Self::step::<S>(states[row][panel], [x, y], at == 0, params);
                }
            }
            hot_loop();
        }
        states
    }

    #[inline(always)]
    fn spread<S: Shuffles>(word: &W) -> Vector<S, L> {
        let bytes = bytemuck::bytes_of(word);
        if const { Self::PACKED } {
            Vector::<S, u64>::splat(bytemuck::pod_read_unaligned(bytes)).reinterpret()
        } else {
            Vector::splat(bytemuck::pod_read_unaligned(bytes))
        }
    }

    #[inline(always)]
    fn step<S: Shuffles>(
        state: State<F, S, L>,
        [x, y]: [Vector<S, L>; 2],
        is_first: bool,
        params: &Params,
    ) -> State<F, S, L> {
        S::frame(
            #[inline(always)]
            move || {
                if const { Self::PACKED } {
                    let (x, y) = (S::bitcast::<L, T>(x.0), S::bitcast::<L, T>(y.0));
                    F::step_packed::<S, T>(state, &[Packed(x), Packed(y)])
                } else if const { F::NEEDS_FIRST } && is_first {
                    F::first::<S>(&[x, y], Position::zero(), params)
                } else {
                    F::step::<S>(state, &[x, y], Position::zero(), params)
                }
            },
        )
    }

    /// Writes one row's states to the start of its arrays, or if it `merges`, merges them into those.
    #[inline(always)]
    fn store<S: Shuffles, const PANELS: usize>(
        states: [State<F, S, L>; PANELS],
        output: &mut [S::Reg<L>],
        pitch: usize,
        merges: bool,
    ) {
        let output = &mut output[..(arrays::<F>() - 1) * pitch + PANELS];
        for (panel, mut state) in states.into_iter().enumerate() {
            if F::ROUNDS && merges {
                let earlier = States::<F, S, L>::build(
                    #[inline(always)]
                    |array| Vector(output[array.min(arrays::<F>() - 1) * pitch + panel]),
                );
                state = F::merge::<S>(earlier, state);
            }
            // The compiler drops all that computed the fields that are not written.
            States::<F, S, L>::map(
                state,
                #[inline(always)]
                |array, field| {
                    if array < arrays::<F>() {
                        output[array * pitch + panel] = field.0;
                    }
                    field
                },
            );
        }
    }
}
