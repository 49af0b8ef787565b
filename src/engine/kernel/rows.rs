//! Rows: the reduced axis is contiguous, and long enough to fill several accumulators.

use std::cell::Cell;
use std::marker::PhantomData;

use super::feed::{Feed, FoldStreams};
use super::input::KernelInput;
use super::order::{MAX_ROW_BLOCKS, row_steps};
use super::row_block::{BlockFolder, fold_together};
use super::state::States;
use crate::array::{Stored, kind};
use crate::op::fold::{Fold, Folding, State};
use crate::simd::{
    AHEAD_BYTES, Arity, Fields, Kernel, Lane, Position, Scalar, Shuffles, Signature, StateArrays,
    Vector,
};

/// The fewest rounds in a block that is only screened, and how many such blocks a row is cut into
/// where it can be. Few blocks cost less to merge, but the one that wins is folded again.
const MIN_SCREENED_STEPS: usize = 16;
const SCREENED_BLOCKS: usize = 32;

/// With a tail as its 256th round, a block's positions just fit the 15 bits that byte lanes have.
const MAX_SCREENED_STEPS: usize = 255;

/// Screening two extremes takes so many instructions that few loads are in flight, so it prefetches.
const SCREENED_AHEAD_BYTES: usize = 16 << 10;

/// The deepest tree that one call merges.
const MAX_DEPTH: usize = MAX_ROW_BLOCKS.ilog2() as usize;

/// Each item of the tiles is one row, of at least a round and at most [`MAX_ROW_BLOCKS`] blocks.
pub(crate) struct RowsInput<'a> {
    pub(crate) operands: &'a KernelInput<'a>,
    /// Whether positions count from the end of each row. Only ops with positions care.
    pub(crate) reversed: bool,
    /// What one step along a row is in the index of the result.
    pub(crate) position_step: usize,
    /// Whether to prefetch, which pays only beyond the second-level cache.
    pub(crate) prefetches: bool,
}

impl<'a> RowsInput<'a> {
    /// Rows that are read from their starts, with no prefetching.
    #[inline(always)]
    pub(crate) fn new(operands: &'a KernelInput<'a>) -> Self {
        Self { operands, reversed: false, position_step: 1, prefetches: false }
    }
}

/// The signature of [`Rows`], which writes one total for each row.
pub(crate) struct FoldRows;

impl Signature for FoldRows {
    type Input<'a> = &'a RowsInput<'a>;
    type Output<'a> = &'a StateArrays<'a>;
    type Result = ();
}

pub(crate) struct Rows<F, T, L, W>(PhantomData<(F, T, L, W)>);

impl<F: Fold<L> + Fold<W>, T: Stored, L: Lane, W: Lane> Kernel<FoldRows> for Rows<F, T, L, W> {
    const MULTIPLIES_BYTES: bool = Feed::<F, T, L, true>::PACKED && F::MULTIPLY_ADDS;

    #[inline(always)]
    fn run<S: Shuffles>(input: &RowsInput<'_>, totals: &StateArrays<'_>) {
        if const { T::KIND == kind::F16 } {
            Self::fold::<S::ForF16>(input, totals);
        } else {
            Self::fold::<S>(input, totals);
        }
    }
}

impl<F: Fold<L> + Fold<W>, T: Stored, L: Lane, W: Lane> Rows<F, T, L, W> {
    const HAS_POSITIONS: bool = <F as Folding>::Fields::POSITIONS > 0;

    /// Keeping track of positions costs more than finding an extreme. So a long row's blocks are
    /// screened without them, and only the block that wins is folded with them.
    const SCREENS: bool = Self::HAS_POSITIONS && F::IDEMPOTENT;

    /// The most rounds that are not worth screening. Two positions do not fit AVX2's registers.
    const MOST_UNSCREENED: usize =
        MIN_SCREENED_STEPS * if <F as Folding>::Fields::POSITIONS > 1 { 4 } else { 12 };

    /// How many elements ahead screening prefetches.
    const AHEAD: usize =
        if <F as Folding>::Fields::POSITIONS > 1 { SCREENED_AHEAD_BYTES / T::SIZE } else { 0 };

    pub(crate) const STEPS: usize =
        row_steps(<F as Fold<L>>::ROUNDS || F::Streams::FLAGS, F::SHIFTED);

    /// The rounds in a block, for rows of `rounds`.
    #[inline(always)]
    fn steps(rounds: usize) -> usize {
        if Self::SCREENS {
            (rounds / SCREENED_BLOCKS).clamp(MIN_SCREENED_STEPS, MAX_SCREENED_STEPS)
        } else {
            Self::STEPS
        }
    }

    #[inline(always)]
    fn fold<S: Shuffles>(input: &RowsInput<'_>, totals: &StateArrays<'_>) {
        let lines = FoldStreams::<F, T>::new(input.operands.tiles).contiguous();
        let prefetches = const { !S::IS_FALLBACK } && input.prefetches;
        let folder = BlockFolder::<S, F, T, L>::new(
            lines.columns(),
            Self::HAS_POSITIONS && input.reversed,
            *input.operands.params,
        )
        .prefetching(prefetches.then_some((AHEAD_BYTES / T::SIZE) as isize));
        let totals = &mut totals.of(States::<F, Scalar, W>::FORM);

        let longest_block = if Self::SCREENS { Self::MOST_UNSCREENED } else { Self::STEPS };
        if const { S::IS_FALLBACK } || folder.rounds > longest_block {
            for row in lines.groups(1) {
                let total = if const { Self::SCREENS } {
                    Self::locate(&folder, &row, Self::screen(&folder, &row))
                } else {
                    Self::fold_blocks(&folder, &row)
                };
                Self::write(total, input.position_step, totals);
            }
        } else if const { F::SHIFTED || F::COSTLY_MERGE } {
            fold_together::<S, F, L, W>(
                lines.items(),
                #[inline(always)]
                |item| folder.fold::<true>(&lines.item(item), 0, folder.rounds, 0),
                #[inline(always)]
                |total| _ = Self::write(total, 0, totals),
            );
        } else {
            for row in lines.groups(1) {
                let total = Self::fold_row(&folder, &row);
                let first = Self::write(total, input.position_step, totals);
                if const { F::NORMS } && lines.repeats_item(0) {
                    return Self::fold_against::<S, 1>(&folder, lines, first.read(1, 0), totals);
                } else if const { F::NORMS } && lines.repeats_item(1) {
                    return Self::fold_against::<S, 2>(&folder, lines, first.read(2, 0), totals);
                }
            }
        }
    }

    /// The total of a row of one block.
    #[inline(always)]
    fn fold_row<S: Shuffles>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
    ) -> State<F, Scalar, W> {
        let partial = States::<F, S, L>::merge_lanes(folder.fold::<true>(row, 0, folder.rounds, 0));
        States::<F, Scalar, L>::promote::<W>(partial)
    }

    /// Folds the rows after the first against one query, whose `norm` is field number `FIELD` of every
    /// total. With that field overwritten, the compiler drops all that computed it.
    #[inline(always)]
    fn fold_against<S: Shuffles, const FIELD: usize>(
        folder: &BlockFolder<S, F, T, L>,
        lines: FoldStreams<'_, F, T>,
        norm: W,
        totals: &mut StateArrays<'_>,
    ) {
        let mut rows = lines.groups(1);
        rows.next();
        for row in rows {
            let total = States::<F, Scalar, W>::map(
                Self::fold_row(folder, &row),
                #[inline(always)]
                |number, field| if number == FIELD { Vector::splat(norm) } else { field },
            );
            Self::write(total, 0, totals);
        }
    }

    /// Writes the next of `totals`, and returns where it is.
    #[inline(always)]
    fn write<'a>(
        total: State<F, Scalar, W>,
        position_step: usize,
        totals: &mut StateArrays<'a>,
    ) -> StateArrays<'a> {
        let (total, place) =
            (States::<F, Scalar, W>::reposition(total, position_step, 0), totals.take(1));
        States::<F, Scalar, W>::store(total, &place, 0);
        place
    }

    /// The state of the block that starts at round `first`, with its lanes still to be merged.
    #[inline(always)]
    fn fold_lanes<S: Shuffles, const LOCATES: bool>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
        first: usize,
    ) -> State<F, S, L> {
        let count = Self::steps(folder.rounds).min(folder.rounds - first);
        let skew = if first > 0 && first + count < folder.rounds { folder.skew(row) } else { 0 };
        folder.fold::<LOCATES>(row, first, count, skew)
    }

    /// The total of the block that starts at round `first`.
    #[inline(always)]
    fn fold_block<S: Shuffles>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
        first: usize,
    ) -> State<F, Scalar, W> {
        let partial =
            States::<F, S, L>::merge_lanes(Self::fold_lanes::<S, true>(folder, row, first));
        let start = first * BlockFolder::<S, F, T, L>::ROUND;
        States::<F, Scalar, W>::reposition(States::<F, Scalar, L>::promote::<W>(partial), 1, start)
    }

    /// The row's total, with the numbers of blocks for positions. Order does not matter to such a fold, so
    /// the blocks merge lane by lane, with no branch.
    #[inline(always)]
    fn screen<S: Shuffles>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
    ) -> State<F, Scalar, L> {
        let mut best = <F as Fold<L>>::identity::<S>();
        let folder =
            if Self::AHEAD > 0 { &folder.prefetching(Some(Self::AHEAD as isize)) } else { folder };
        for (number, first) in (0..folder.rounds).step_by(Self::steps(folder.rounds)).enumerate() {
            let block = <F as Folding>::Fields::map_positions::<S, L>(
                Self::fold_lanes::<S, false>(folder, row, first),
                #[inline(always)]
                |_| Position::splat(number),
            );
            best = <F as Fold<L>>::merge::<S>(best, block);
        }
        States::<F, S, L>::merge_lanes(States::<F, S, L>::merge_granules(best))
    }

    /// Merges a row's blocks as a tree.
    #[inline(always)]
    fn fold_blocks<S: Shuffles>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
    ) -> State<F, Scalar, W> {
        // The totals of whole subtrees, one for each bit set in `block`.
        let mut pending = [<F as Fold<W>>::identity::<Scalar>(); MAX_DEPTH];
        let (steps, mut block, mut depth) = (Self::steps(folder.rounds), 0usize, 0);
        loop {
            let first = block * steps;
            let mut total = Self::fold_block(folder, row, first);
            let is_last = folder.rounds - first <= steps;
            let kept = if is_last { 0 } else { depth - block.trailing_ones() as usize };
            while depth > kept {
                depth -= 1;
                total = <F as Fold<W>>::merge::<Scalar>(pending[depth], total);
            }
            if is_last {
                return total;
            }
            pending[depth] = total;
            (block, depth) = (block + 1, depth + 1);
        }
    }

    /// Folds the block that each position of a screened total names. Memory would be idle meanwhile, so
    /// it asks for what follows the row, which is usually read next.
    #[inline(always)]
    fn locate<S: Shuffles>(
        folder: &BlockFolder<S, F, T, L>,
        row: &FoldStreams<'_, F, T>,
        screened: State<F, Scalar, L>,
    ) -> State<F, Scalar, W> {
        let total = &Cell::new(<F as Fold<W>>::identity::<Scalar>());
        let (asked, block_len) = (
            &Cell::new(row.columns() + Self::AHEAD),
            Self::steps(folder.rounds) * BlockFolder::<S, F, T, L>::ROUND,
        );
        <F as Folding>::Fields::map_positions::<Scalar, L>(
            screened,
            #[inline(always)]
            |number| {
                let ahead = asked.replace(asked.get() + block_len) - number.get() * block_len;
                let first = number.get() * Self::steps(folder.rounds);
                let block = Self::fold_block(&folder.prefetching(Some(ahead as isize)), row, first);
                total.set(<F as Fold<W>>::merge::<Scalar>(total.get(), block));
                number
            },
        );
        total.get()
    }
}
