//! The grid's kernels for one pair op and element type. Other calls do not compile them.

use std::marker::PhantomData;

use super::fold::{FoldGrid, Grid, arrays};
use super::panels::{Transpose, Transposer};
use super::promote::{Promote, PromoteArrays};
use crate::array::{Element, Stored};
use crate::engine::kernel::convert::ConvertTile;
use crate::engine::kernel::feed::Feed;
use crate::engine::kernel::finish::{Finisher, Finishing, NORMS};
use crate::engine::loader::Converter;
use crate::engine::precompiled::precompiled;
use crate::engine::table::StoredFor;
use crate::op::conversion::{Conversion, InLanes};
use crate::op::declaration::Declaration;
use crate::op::fold::Folding;
use crate::op::pair::cosine_sums::CosineSums;
use crate::simd::{Arithmetic, Arity, Entry, Isa, StateForm};

/// The kernels, with all types erased.
pub(crate) struct GridTable {
    /// The elements in a word, and the size of each there.
    pub(crate) per_word: usize,
    pub(crate) element_bytes: usize,
    /// The form of what is computed for each pair: a total, less any norms.
    pub(crate) totals: StateForm,
    /// For an op with norms, the kernels that finish a row with them.
    pub(crate) with_norms: Option<Finishing>,
    /// Whether the words are [centred](super::centres). There are then norms too.
    pub(crate) is_centred: bool,
    /// Whether words differ from the input's bytes, so that the converter must always make them.
    pub(crate) converts: bool,
    pub(crate) converter: Converter,
    pub(crate) transpose: Entry<Transpose>,
    pub(crate) fold: Entry<FoldGrid>,
    /// Unless partials are totals as they are.
    pub(crate) promote: Option<Entry<PromoteArrays>>,
    /// The same kernels for the op's retry.
    pub(crate) retry: Option<&'static GridTable>,
}

impl GridTable {
    pub(crate) fn has_norms(&self) -> bool {
        self.with_norms.is_some() || self.is_centred
    }

    /// Whether a total is one number, which is finished by itself.
    pub(crate) fn has_plain_totals(&self) -> bool {
        self.totals.arrays == 1 && !self.has_norms()
    }
}

pub(crate) struct GridTableOf<O, T>(PhantomData<(O, T)>);

type Lanes<O, T> = <O as Declaration<T>>::RowLane;

impl<O: Declaration<T>, T: Element> GridTableOf<O, T> {
    const PACKED: bool = Feed::<O::Fold, StoredFor<O, T>, O::RowLane>::PACKED;

    const ELEMENT_BYTES: usize = if Self::PACKED { 1 } else { O::RowLane::SIZE };

    const IS_CENTRED: bool = O::Fold::IS_CO_MOMENTS;

    const COMPILED: GridTable = GridTable {
        retry: if O::RETRIES { Some(&GridTableOf::<O::Retry, T>::OWN) } else { None },
        ..Self::OWN
    };

    const OWN: GridTable = GridTable {
        per_word: if Self::PACKED { 8 } else { 1 },
        element_bytes: Self::ELEMENT_BYTES,
        totals: StateForm {
            arrays: if Self::IS_CENTRED { 1 } else { arrays::<O::Fold>() },
            number_bytes: O::Total::SIZE,
        },
        with_norms: if O::Fold::NORMS { Some(Finisher::<O, T, NORMS>::FINISHING) } else { None },
        is_centred: Self::IS_CENTRED,
        converts: Self::IS_CENTRED
            || O::Conversion::STAGED
            || !Self::PACKED && StoredFor::<O, T>::KIND != O::RowLane::KIND,
        converter: Converter::new(
            if Self::PACKED {
                Entry::new::<ConvertTile<O::Conversion, T>>()
            } else {
                Entry::new::<ConvertTile<InLanes<O::Conversion, O::RowLane>, T>>()
            },
            1,
            Self::ELEMENT_BYTES,
        ),
        transpose: if Self::PACKED {
            Entry::new::<Transposer<u8, u64>>()
        } else {
            Entry::new::<
                Transposer<<O::RowLane as Arithmetic>::Bits, <O::RowLane as Arithmetic>::Bits>,
            >()
        },
        fold: if Self::IS_CENTRED {
            Entry::new::<Grid<CosineSums, f64, f64, f64>>()
        } else if Self::PACKED {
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
        retry: None,
    };

    /// Complex elements have no grid.
    pub(crate) const TABLE: Option<&'static GridTable> =
        if <O::Fold as Folding>::Streams::PARTS == 2 {
            match precompiled_table::<T>(O::BUILT_IN_NAME) {
                None => Some(&Self::COMPILED),
                precompiled => precompiled,
            }
        } else {
            None
        };
}

precompiled!(precompiled_table -> GridTable: GridTableOf, for_each_pair_reduction);

/// The code of the grid's loop, if it has one, for `scripts/asm` to look up.
pub const fn grid_address<O: Declaration<T>, T: Element>(isa: Isa) -> *const () {
    match GridTableOf::<O, T>::TABLE {
        Some(table) => table.fold.point(isa) as _,
        None => std::ptr::null(),
    }
}
