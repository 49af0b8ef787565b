//! The grid's kernels for one pair op and element type. Other calls do not compile them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::fold::{FoldGrid, Grid, planes};
use super::panels::{Transpose, Transposer};
use super::planes::{Combine, Fault, FinishRow, MergePlanes, Promote, RowFaults, RowResults};
use crate::array::{Convert, Stored};
use crate::kernel::StoredFor;
use crate::kernel::feed::Feed;
use crate::kernel::stage::{Stage, Stager};
use crate::op::intake::{InLanes, Intake};
use crate::op::pair::rescues::moderate_sizes;
use crate::op::traits::Folding;
use crate::simd::{Arithmetic, Arity, Entry, Lane, Scalar, Tile, Vector};
use crate::{Element, Isa, Reduction};

/// Everything up to the last step, with the types erased.
pub(crate) struct GridKernels {
    /// The elements in a word, and the size of each there.
    pub(crate) per_word: usize,
    pub(crate) element_bytes: usize,
    /// The planes for each row, and the size of one number of a total.
    pub(crate) planes: usize,
    pub(crate) total_bytes: usize,
    pub(crate) has_norms: bool,
    /// Whether words differ from the input's bytes, so that `stage` must always make them.
    pub(crate) converts: bool,
    pub(crate) stage: Entry<Stage>,
    pub(crate) transpose: Entry<Transpose>,
    pub(crate) fold: Entry<FoldGrid>,
    /// Unless partials are totals as they are.
    pub(crate) promote: Option<Entry<Combine>>,
    pub(crate) merge: Entry<Combine>,
    pub(crate) faults: Option<Faults>,
}

/// How to find the results that need a rescue.
pub(crate) struct Faults {
    pub(crate) find: Entry<FinishRow<Fault>>,
    /// Whether a line of words has only the sizes at which no sum leaves its range.
    pub(crate) is_moderate: fn(Tile<'_>) -> bool,
}

pub(crate) struct GridRecipe<Out: 'static> {
    pub(crate) kernels: &'static GridKernels,
    pub(crate) finish: Entry<FinishRow<MaybeUninit<Out>>>,
}

pub(crate) struct GridTable<O, T>(PhantomData<(O, T)>);

type Lanes<O, T> = <O as Reduction<T>>::RowLane;

impl<O: Reduction<T>, T: Element> GridTable<O, T> {
    const PACKED: bool = Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::PACKED;

    const KERNELS: &'static GridKernels = &GridKernels {
        per_word: if Self::PACKED { 8 } else { 1 },
        element_bytes: if Self::PACKED { 1 } else { O::RowLane::SIZE },
        planes: planes::<O::Fold>(),
        total_bytes: O::Total::SIZE,
        has_norms: O::Fold::NORMS,
        converts: O::Intake::STAGED || !Self::PACKED && StoredFor::<O, T>::KIND != O::RowLane::KIND,
        stage: if Self::PACKED {
            Entry::new::<Stager<O::Intake, T>>()
        } else {
            Entry::new::<Stager<InLanes<O::Intake, O::RowLane>, T>>()
        },
        transpose: if Self::PACKED {
            Entry::new::<Transposer<u8, u64>>()
        } else {
            Entry::new::<
                Transposer<<O::RowLane as Arithmetic>::Bits, <O::RowLane as Arithmetic>::Bits>,
            >()
        },
        fold: if Self::PACKED {
            Entry::new::<Grid<O::Fold, StoredFor<O, T>, [u8; 8], O::RowLane>>()
        } else {
            Entry::new::<Grid<O::Fold, Lanes<O, T>, Lanes<O, T>, Lanes<O, T>>>()
        },
        promote: if Self::PACKED {
            Some(Entry::new::<Promote<O::RowLane, O::Total, true>>())
        } else if O::RowLane::KIND != O::Total::KIND {
            Some(Entry::new::<Promote<O::RowLane, O::Total, false>>())
        } else {
            None
        },
        merge: Entry::new::<MergePlanes<O::Fold, O::Total>>(),
        faults: if O::RESCUES {
            Some(Faults {
                find: Entry::new::<RowFaults<O, T>>(),
                is_moderate: is_moderate::<O::RowLane>,
            })
        } else {
            None
        },
    };

    /// Complex elements have no grid.
    pub(crate) const RECIPE: Option<&'static GridRecipe<O::Output>> =
        if <O::Fold as Folding>::Streams::PARTS == 2 {
            Some(&GridRecipe { kernels: Self::KERNELS, finish: Entry::new::<RowResults<O, T>>() })
        } else {
            None
        };
}

fn is_moderate<L: Lane>(line: Tile<'_>) -> bool {
    let [least, most] = moderate_sizes(L::SIZE).map(Convert::convert::<L>);
    line.lines::<L>().line(0, 0).iter().fold(true, |all, &element| {
        let size = Vector::<Scalar, L>::splat(element).abs().get();
        all & !((size > most) | (size < least) & (size != L::zeroed()))
    })
}

/// The code of the grid's loop, if it has one, for `scripts/asm` to look up.
pub const fn grid_address<O: Reduction<T>, T: Element>(isa: Isa) -> *const () {
    match GridTable::<O, T>::RECIPE {
        Some(recipe) => recipe.kernels.fold.point(isa) as _,
        None => std::ptr::null(),
    }
}
