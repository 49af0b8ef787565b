//! The op table: the kernels of one op for one element type, and what the planner needs to know of them. A table
//! is an associated constant, so a program compiles only those that it calls.

use std::marker::PhantomData;

use super::kernel::columns::Columns;
use super::kernel::convert::ConvertTile;
use super::kernel::feed::Feed;
use super::kernel::finish::{Finisher, Finishing, Totals};
use super::kernel::input::KernelInput;
use super::kernel::kernel_output::{Ending, FoldTile, InlineFinish, KernelOutput, Unfinished};
use super::kernel::merge::{MergeRuns, MergeTotals};
use super::kernel::order::{
    CARRIED_COLUMN_STEPS, Joining, LOCATED_ROW_BYTES, MAX_ROW_BLOCKS, SHORT_ROW_BYTES,
    column_steps, joined_width, row_steps,
};
use super::kernel::rows::{FoldRows, Rows};
use super::kernel::short_rows::ShortRows;
use super::kernel::state::States;
use super::loader::Converter;
use super::output::slots::{ResultType, Slots};
use super::overflow::OverflowFlag;
use super::precompiled::precompiled;
use super::schedule::PARALLEL_BYTES;
use crate::array::{Element, Stored};
use crate::op::conversion::Conversion;
use crate::op::declaration::Declaration;
use crate::op::fold::{Fold, Folding};
use crate::simd::{
    Entry, Fields, Isa, Scalar, StateArrays, StateForm, Supported, has_stayed_in_range, watch_range,
};

/// What the planner needs to know about an op and an element type.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KernelTraits {
    pub(crate) element_bytes: usize,
    /// The same as the order of operations counts it, which is after any staging.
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
    /// Whether the state is measured from its first element. Such totals merge in scalar code.
    pub(crate) shifted: bool,
    /// Whether it has the strided loop. Any other op is staged anyway, or does so much for each element that this pays.
    pub(crate) follows_strides: bool,
}

impl KernelTraits {
    /// Whether one kernel call on this thread is the way to fold a row of `len` elements of each input. An op that
    /// `settles` looks at its total after each block.
    #[inline(always)]
    pub(crate) fn is_one_call(&self, len: usize, inputs: usize, settles: bool) -> bool {
        len <= if settles { 1 } else { MAX_ROW_BLOCKS } * self.row_steps * self.round
            && len * self.element_bytes * inputs < PARALLEL_BYTES
    }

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
pub(crate) struct TileCall<'a> {
    pub(crate) loop_shape: LoopShape,
    /// Whether the rows of columns are read in the order of memory.
    pub(crate) is_streamed: bool,
    pub(crate) isa: Supported,
    pub(crate) operands: &'a KernelInput<'a>,
    /// Room for the partials of columns, of [`Kernels::arrays_bytes`].
    pub(crate) arrays: &'a mut [u8],
}

/// Everything up to the last step, with the types erased.
pub(crate) struct Kernels {
    pub(crate) traits: KernelTraits,
    pub(crate) totals: StateForm,
    /// The form of *partials*, which columns keep between their passes: states in the op's lane type.
    pub(crate) partials: StateForm,
    /// If so, columns that give totals need no other arrays.
    pub(crate) partials_are_totals: bool,
    pub(crate) rows: Entry<FoldRows>,
    /// Takes room for the totals, and what one step in the block is in their positions.
    pub(crate) fold_tile: fn(TileCall<'_>, &StateArrays<'_>, usize),
    pub(crate) merge: Entry<MergeRuns>,
    pub(crate) converter: Option<Converter>,

    /// For an op that can stop early, whether it can for all of some totals.
    pub(crate) all_are_settled: Option<fn(&Totals<'_>) -> bool>,
}

impl Kernels {
    /// The room for the partials of `columns` columns: all of a block's, or at least 2 KiB of lanes.
    #[inline]
    pub(crate) fn arrays_bytes(&self, columns: usize) -> usize {
        self.partials.padded(columns) * self.partials.bytes()
    }
}

/// The kernels that redo results. They follow the plan of the op that they retry.
pub(crate) struct Retry {
    pub(crate) kernels: &'static Kernels,
    pub(crate) finishing: Finishing,
    /// For each total that is no fault, writes the retry's total for the same elements.
    pub(crate) adopt: fn(&Totals<'_>, &StateArrays<'_>),
    /// [`Slots::replace`], as a pointer, so that a program without retries lacks it.
    pub(crate) replace: Replace,
    /// Only a retry whose totals are integers has it.
    pub(crate) note_overflows: Option<NoteOverflows>,
}

type Replace = fn(&mut Slots, &[bool], &mut dyn FnMut(&mut Slots));

/// Notes each flagged one of a retry's totals whose result overflows.
type NoteOverflows = fn(&Totals<'_>, &[bool], &OverflowFlag);

/// A whole op for one element type, with all types erased.
pub(crate) struct OpTable {
    pub(crate) kernels: &'static Kernels,
    pub(crate) retry: Option<&'static Retry>,
    pub(crate) result: ResultType,
    pub(crate) finishing: Finishing,
    /// For an op that finishes inline: folds a tile straight to its results, and returns whether any of them
    /// needs a retry.
    pub(crate) finish_tile: Option<fn(TileCall<'_>, &mut Slots) -> bool>,
    /// For an op that skips elements, sets the flag of each total whose elements it all skipped.
    pub(crate) flag_vacant: Option<fn(&StateArrays<'_>, &mut [bool])>,
    /// Writes the result for an axis of length 0, unless that is an error.
    pub(crate) empty: Option<fn(&mut Slots)>,
}

impl OpTable {
    #[inline]
    pub(crate) fn retry(&self) -> &'static Retry {
        self.retry.expect("the op has a retry")
    }

    /// Starts to watch for floats that leave their range, if that can save the op a retry.
    #[inline]
    pub(crate) fn watch_range(&self) {
        if self.retry.is_some() {
            watch_range();
        }
    }

    /// Whether none has since then, on this thread.
    #[inline]
    pub(crate) fn has_stayed_in_range(&self) -> bool {
        self.retry.is_some() && has_stayed_in_range()
    }
}

pub(crate) struct TableOf<O, T>(PhantomData<(O, T)>);

pub(crate) type StoredFor<O, T> = <<O as Declaration<T>>::Conversion as Conversion<T>>::Stored;

pub(crate) type Shared<O, T> = Unfinished<
    <O as Declaration<T>>::Fold,
    StoredFor<O, T>,
    <O as Declaration<T>>::Lane,
    <O as Declaration<T>>::RowLane,
    <O as Declaration<T>>::Total,
>;

impl<O: Declaration<T>, T: Element> TableOf<O, T> {
    pub(crate) const INLINE_FINISH: bool = O::INLINE_FINISH && !O::Conversion::STAGED;

    /// The bytes of a register that an element of a short row takes up.
    const SHORT_BYTES: usize = Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::BYTES;

    pub(crate) const TRAITS: KernelTraits = KernelTraits {
        element_bytes: size_of::<T>(),
        stored_bytes: Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::COUNTED_BYTES,
        round: Feed::<O::Fold, StoredFor<O, T>, O::RowLane, true>::ROUND,
        short_row: SHORT_ROW_BYTES / Self::SHORT_BYTES,
        batched_row: if O::Fold::IDEMPOTENT && <O::Fold as Folding>::Fields::POSITIONS > 0 {
            LOCATED_ROW_BYTES / Self::SHORT_BYTES
        } else {
            SHORT_ROW_BYTES / Self::SHORT_BYTES
        },
        row_steps: if O::Conversion::STAGED {
            row_steps(true, O::Fold::SHIFTED)
        } else {
            Rows::<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>::STEPS
        },
        staged_row_steps: row_steps(true, O::Fold::SHIFTED),
        column_steps: if O::Fold::COSTLY_MERGE {
            CARRIED_COLUMN_STEPS
        } else {
            column_steps(
                <O::Fold as Fold<O::Lane>>::ROUNDS,
                O::Fold::SHIFTED,
                <O::Fold as Folding>::Fields::POSITIONS > 0
                    && O::Lane::SIZE >= 4
                    && !O::Conversion::STAGED,
            )
        },
        joined_width: joined_width(O::Fold::IS_LARGE, O::Fold::IDEMPOTENT),
        positions: <O::Fold as Folding>::Fields::POSITIONS > 0,
        shifted: O::Fold::SHIFTED,
        follows_strides: !(O::Conversion::STAGED || O::Fold::IS_LARGE && O::Fold::MULTIPLY_ADDS),
    };

    pub(crate) const TOTALS: StateForm = States::<O::Fold, Scalar, O::Total>::FORM;

    pub(crate) const KERNELS: &'static Kernels = &Kernels {
        traits: Self::TRAITS,
        totals: Self::TOTALS,
        partials: States::<O::Fold, Scalar, O::Lane>::FORM,
        partials_are_totals: Shared::<O, T>::PARTIALS_ARE_TOTALS,
        rows: Entry::new::<Rows<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>>(),
        fold_tile: if Self::INLINE_FINISH {
            TileKernels::<InlineFinish<O, T>>::fold
        } else if Self::TRAITS.follows_strides {
            TileKernels::<Shared<O, T>>::fold
        } else {
            TileKernels::<Shared<O, T>, false>::fold
        },
        merge: Entry::new::<MergeTotals<O::Fold, O::Total>>(),
        converter: if O::Conversion::STAGED {
            let parts = if T::IS_COMPLEX && O::Conversion::SPLITS { 2 } else { 1 };
            let convert = Entry::new::<ConvertTile<O::Conversion, T>>();
            Some(Converter::new(convert, parts, StoredFor::<O, T>::SIZE))
        } else {
            None
        },

        all_are_settled: if O::SETTLES { Some(Finisher::<O, T>::all_are_settled) } else { None },
    };

    /// The table: the precompiled one if there is one, and else one that the caller's crate compiles.
    pub(crate) const TABLE: &'static OpTable = match precompiled_table::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const COMPILED: OpTable = OpTable {
        result: ResultType::of::<O::Output>(),
        empty: if O::EMPTY.is_some() { Some(Finisher::<O, T>::write_empty) } else { None },
        kernels: Self::KERNELS,
        retry: if O::RETRIES {
            let retry = TableOf::<O::Retry, T>::TRAITS;
            assert!(!retry.follows_strides, "a retry has no strided loop");
            assert!(retry.round <= Self::TRAITS.round, "a retry can fold its op's shortest row");
            Some(&Retry {
                kernels: TableOf::<O::Retry, T>::KERNELS,
                replace: Slots::replace,
                adopt: Finisher::<O, T>::adopt,
                finishing: Finisher::<O::Retry, T>::FINISHING,
                note_overflows: if <O::Retry as Declaration<T>>::Total::FLOAT {
                    None
                } else {
                    Some(Finisher::<O::Retry, T>::note_overflows)
                },
            })
        } else {
            None
        },
        finishing: Finisher::<O, T>::FINISHING,
        finish_tile: if Self::INLINE_FINISH {
            Some(TileKernels::<InlineFinish<O, T>>::finish)
        } else {
            None
        },

        flag_vacant: if O::SKIPS { Some(Finisher::<O, T>::flag_vacant) } else { None },
    };
}

precompiled!(precompiled_table -> OpTable: TableOf, for_each_reduction for_each_pair_reduction);

/// The kernels for every loop shape but rows.
struct TileKernels<E, const FOLLOWS_STRIDES: bool = true>(PhantomData<E>);

impl<E: Ending, const FOLLOWS_STRIDES: bool> TileKernels<E, FOLLOWS_STRIDES> {
    const SHORT_ROWS: &'static Entry<FoldTile<E::Output>> = &Entry::new::<ShortRows<E>>();
    const COLUMNS: &'static Entry<FoldTile<E::Output>> = &Entry::new::<Columns<E>>();

    fn fold(call: TileCall<'_>, totals: &StateArrays<'_>, position_step: usize) {
        Self::run(call, KernelOutput::Totals(totals, position_step));
    }

    #[inline]
    fn finish(call: TileCall<'_>, results: &mut Slots) -> bool {
        Self::run(call, KernelOutput::Results(results.of()))
    }

    #[inline]
    fn run<'a>(call: TileCall<'a>, output: KernelOutput<'a, E::Output>) -> bool {
        let TileCall { loop_shape, is_streamed, isa, operands, arrays } = call;
        let input = (operands, is_streamed);
        match loop_shape {
            LoopShape::Columns => Self::COLUMNS.call(isa, input, (output, arrays)),
            LoopShape::Strided if const { FOLLOWS_STRIDES } => {
                Columns::<E>::strided(input, (output, arrays))
            }
            _ => Self::SHORT_ROWS.call(isa, input, (output, arrays)),
        }
    }

    const fn addresses(isa: Isa) -> [*const (); 2] {
        [Self::SHORT_ROWS.point(isa) as _, Self::COLUMNS.point(isa) as _]
    }
}

/// The code of the loops for rows, short rows and columns, for `scripts/asm` to look up.
pub const fn loop_addresses<O: Declaration<T>, T: Element>(isa: Isa) -> [*const (); 3] {
    let [short_rows, columns] = if TableOf::<O, T>::INLINE_FINISH {
        TileKernels::<InlineFinish<O, T>>::addresses(isa)
    } else {
        TileKernels::<Shared<O, T>>::addresses(isa)
    };
    [TableOf::<O, T>::KERNELS.rows.point(isa) as _, short_rows, columns]
}
