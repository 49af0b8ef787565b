//! The kernels of one op for one element type. A table is an associated constant, so a program
//! compiles only those that it calls.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::columns::Columns;
use super::feed::Feed;
use super::finish::{Finish, Finisher, Inspect, Totals};
use super::order::{
    Joining, LOCATED_ROW_BYTES, SHORT_ROW_BYTES, column_steps, joined_width, row_steps,
};
use super::outlet::{Ending, FoldTile, Fused, Outlet, Unfinished};
use super::rows::{FoldRows, Rows};
use super::short_rows::ShortRows;
use super::stage::{Stage, Stager};
use super::totals::MergeTotals;
use super::{Arrange, Merge, States, arrange};
use crate::array::Stored;
use crate::op::intake::Intake;
use crate::op::traits::{Fold, Folding, Params};
use crate::simd::{Arity, Entry, Fields, MAX_VECTOR_BYTES, Scalar, Supported, Tile};
use crate::{Element, Isa, Reduction};

/// What a kernel call reads: a tile for each of the fold's streams, and the op's parameters.
pub(crate) struct Operands<'a> {
    pub(crate) tiles: &'a [Tile<'a>],
    pub(crate) params: &'a Params,
}

/// What the planner needs to know about an op and an element type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Traits {
    pub(crate) element_bytes: usize,
    /// The same as the kernels read it, which is after any staging.
    pub(crate) stored_bytes: usize,
    /// The elements that a long row's accumulators take in one step.
    pub(crate) round: usize,
    /// The length of the longest short row.
    pub(crate) short_row: usize,
    /// The same where there are many rows. It is longer only for ops whose results it cannot change.
    pub(crate) batched_row: usize,
    /// The steps that a lane takes in one block of a row, and of columns.
    pub(crate) row_steps: usize,
    pub(crate) column_steps: usize,
    /// The same for a row that passes through a buffer.
    pub(crate) staged_row_steps: usize,
    /// The most elements in the joined rows of narrow columns.
    pub(crate) joined_width: usize,
    /// Whether the state holds positions, which makes the direction of an axis matter.
    pub(crate) positions: bool,
}

impl Traits {
    /// How a run of `len` adjoining rows is read, if each has `width` elements.
    #[inline]
    pub(crate) fn joining(&self, width: usize, len: usize) -> Joining {
        // Positions are slow to merge, so rows of over 32 of them are joined only for 128 steps.
        let worthwhile = if self.positions { (width * len / 128).max(32) } else { usize::MAX };
        Joining::new(width, len, self.joined_width.min(1 << worthwhile.ilog2()), self.stored_bytes)
    }
}

/// Which kernel folds the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopShape {
    Rows,
    ShortRows,
    Columns,
    Strided,
}

/// One call of the kernel for any loop shape but rows.
pub(crate) struct Block<'a> {
    pub(crate) loop_shape: LoopShape,
    /// Whether the rows of columns are read in the order of memory.
    pub(crate) is_streamed: bool,
    pub(crate) isa: Supported,
    pub(crate) operands: &'a Operands<'a>,
    /// Room for the partials of columns, of [`Kernels::planes_bytes`].
    pub(crate) planes: &'a mut [u8],
}

/// Everything up to the last step, with the types erased.
pub(crate) struct Kernels {
    pub(crate) traits: Traits,
    pub(crate) total_bytes: usize,
    pub(crate) lane_bytes: usize,
    /// The planes that partials take.
    planes: usize,
    /// If so, columns that give totals need no other planes.
    pub(crate) partials_are_totals: bool,
    pub(crate) rows: Entry<FoldRows>,
    /// Takes room for the totals, and what one step in the block is in their positions.
    pub(crate) fold_block: fn(Block<'_>, &mut [u8], usize),
    pub(crate) merge: Entry<Merge>,
    pub(crate) staging: Option<Staging>,
    /// Copies elements of an input.
    pub(crate) arrange: Arrange,
    /// For an op that can stop early, whether it can for all of some totals.
    pub(crate) all_are_settled: Option<fn(Totals<'_>) -> bool>,
}

/// How elements are converted for kernels that do not read them as they are.
pub(crate) struct Staging {
    pub(crate) convert: Entry<Stage>,
    /// The buffers that it fills for all the inputs, and the size of their elements.
    pub(crate) parts: usize,
    pub(crate) part_bytes: usize,
}

impl Kernels {
    /// The room for the partials of `columns` columns: all of a block's, or at least 2 KiB of lanes.
    #[inline]
    pub(crate) fn planes_bytes(&self, columns: usize) -> usize {
        let plane = (columns * self.lane_bytes).next_multiple_of(MAX_VECTOR_BYTES);
        self.planes * (plane + MAX_VECTOR_BYTES)
    }
}

/// How to find the results that need a rescue, and the kernels that redo them. They follow the plan
/// of the op that they rescue, and always stage.
pub(crate) struct Rescue {
    pub(crate) is_needed: Entry<Inspect>,
    pub(crate) kernels: &'static Kernels,
    /// Turns the first total, which needs no rescue, into the rescue's total for the same elements.
    pub(crate) adopt: fn(Totals<'_>, &mut [u8]),
}

/// Fills its outlet with results, and returns whether any of them needs a rescue.
type FinishBlock<Out> = fn(Block<'_>, &mut [MaybeUninit<Out>]) -> bool;

type FinishRescued<Out> = fn(Totals<'_>) -> (Out, Ordering);

/// A whole op for one element type, with all types erased but the result's.
pub(crate) struct Recipe<Out: 'static> {
    pub(crate) kernels: &'static Kernels,
    pub(crate) rescue: Option<&'static Rescue>,
    pub(crate) finish: Entry<Finish<Out>>,
    /// For an op with fused kernels.
    pub(crate) finish_block: Option<FinishBlock<Out>>,
    /// The result of the first of the rescue's totals, and on which side it overflows, if it does.
    pub(crate) finish_rescued: Option<FinishRescued<Out>>,
    /// For an op that skips elements, whether it skipped all of those of the first total.
    pub(crate) is_vacant: Option<fn(&[u8]) -> bool>,
}

pub(crate) struct Table<O, T>(PhantomData<(O, T)>);

pub(crate) type StoredFor<O, T> = <<O as Reduction<T>>::Intake as Intake<T>>::Stored;

pub(super) type Shared<O, T> = Unfinished<
    <O as Reduction<T>>::Fold,
    StoredFor<O, T>,
    <O as Reduction<T>>::Lane,
    <O as Reduction<T>>::RowLane,
    <O as Reduction<T>>::Total,
>;

impl<O: Reduction<T>, T: Element> Table<O, T> {
    pub(super) const FUSED: bool = O::FUSED && !O::Intake::STAGED;

    /// The bytes of a register that an element of a short row takes up.
    const SHORT_BYTES: usize = Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::BYTES;

    pub(crate) const TRAITS: Traits = Traits {
        element_bytes: size_of::<T>(),
        stored_bytes: StoredFor::<O, T>::SIZE,
        round: Feed::<O::Fold, StoredFor<O, T>, O::RowLane, true>::ROUND,
        short_row: SHORT_ROW_BYTES / Self::SHORT_BYTES,
        batched_row: if O::Fold::IDEMPOTENT && <O::Fold as Folding>::Fields::POSITIONS > 0 {
            LOCATED_ROW_BYTES / Self::SHORT_BYTES
        } else {
            SHORT_ROW_BYTES / Self::SHORT_BYTES
        },
        row_steps: if O::Intake::STAGED {
            row_steps(true, O::Fold::ANCHORED)
        } else {
            Rows::<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>::STEPS
        },
        staged_row_steps: row_steps(true, O::Fold::ANCHORED),
        column_steps: column_steps(
            <O::Fold as Fold<O::Lane>>::ROUNDS,
            O::Fold::ANCHORED,
            <O::Fold as Folding>::Fields::POSITIONS > 0 && O::Lane::SIZE >= 4 && !O::Intake::STAGED,
        ),
        joined_width: joined_width(O::Fold::IS_LARGE, O::Fold::IDEMPOTENT),
        positions: <O::Fold as Folding>::Fields::POSITIONS > 0,
    };

    pub(crate) const KERNELS: &'static Kernels = &Kernels {
        traits: Self::TRAITS,
        total_bytes: States::<O::Fold, Scalar, O::Total>::REGISTERS * O::Total::SIZE,
        lane_bytes: O::Lane::SIZE,
        planes: States::<O::Fold, Scalar, O::Lane>::REGISTERS,
        partials_are_totals: Shared::<O, T>::PARTIALS_ARE_TOTALS,
        rows: Entry::new::<Rows<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>>(),
        fold_block: if Self::FUSED {
            BlockKernels::<Fused<O, T>>::fold
        } else {
            BlockKernels::<Shared<O, T>>::fold
        },
        merge: Entry::new::<MergeTotals<O::Fold, O::Total>>(),
        staging: if O::Intake::STAGED {
            Some(Staging {
                convert: Entry::new::<Stager<O::Intake, T>>(),
                parts: <O::Fold as Folding>::Streams::PARTS,
                part_bytes: StoredFor::<O, T>::SIZE,
            })
        } else {
            None
        },
        arrange: arrange::<T::Raw>,
        all_are_settled: if O::SETTLES { Some(Finisher::<O, T>::all_are_settled) } else { None },
    };

    pub(crate) const RECIPE: &'static Recipe<O::Output> = &Recipe {
        kernels: Self::KERNELS,
        rescue: if O::RESCUES {
            assert!(<O::Rescue as Reduction<T>>::Intake::STAGED, "a rescue stages its elements");
            Some(&Rescue {
                is_needed: Entry::new::<Finisher<O, T>>(),
                kernels: Table::<O::Rescue, T>::KERNELS,
                adopt: Finisher::<O, T>::first_to_rescue,
            })
        } else {
            None
        },
        finish: Entry::new::<Finisher<O, T>>(),
        finish_block: if Self::FUSED { Some(BlockKernels::<Fused<O, T>>::finish) } else { None },
        finish_rescued: if O::RESCUES {
            Some(Finisher::<O::Rescue, T>::finish_first)
        } else {
            None
        },
        is_vacant: if O::SKIPS { Some(Finisher::<O, T>::first_is_vacant) } else { None },
    };
}

/// The kernels for every loop shape but rows.
struct BlockKernels<E>(PhantomData<E>);

impl<E: Ending> BlockKernels<E> {
    const SHORT_ROWS: &'static Entry<FoldTile<E::Output>> = &Entry::new::<ShortRows<E>>();
    const COLUMNS: &'static Entry<FoldTile<E::Output>> = &Entry::new::<Columns<E>>();

    fn fold(block: Block<'_>, totals: &mut [u8], position_step: usize) {
        Self::run(block, Outlet::Totals(totals, position_step));
    }

    #[inline]
    fn finish(block: Block<'_>, results: &mut [MaybeUninit<E::Output>]) -> bool {
        Self::run(block, Outlet::Results(results))
    }

    #[inline]
    fn run<'a>(block: Block<'a>, outlet: Outlet<'a, E::Output>) -> bool {
        let Block { loop_shape, is_streamed, isa, operands, planes } = block;
        let input = (operands, is_streamed);
        match loop_shape {
            LoopShape::Columns => Self::COLUMNS.call(isa, input, (outlet, planes)),
            LoopShape::Strided => Columns::<E>::strided(input, (outlet, planes)),
            _ => Self::SHORT_ROWS.call(isa, input, (outlet, planes)),
        }
    }

    const fn addresses(isa: Isa) -> [*const (); 2] {
        [Self::SHORT_ROWS.point(isa) as _, Self::COLUMNS.point(isa) as _]
    }
}

/// The code of the loops for rows, short rows and columns, for `scripts/asm` to look up.
pub const fn loop_addresses<O: Reduction<T>, T: Element>(isa: Isa) -> [*const (); 3] {
    let [short_rows, columns] = if Table::<O, T>::FUSED {
        BlockKernels::<Fused<O, T>>::addresses(isa)
    } else {
        BlockKernels::<Shared<O, T>>::addresses(isa)
    };
    [Table::<O, T>::KERNELS.rows.point(isa) as _, short_rows, columns]
}
