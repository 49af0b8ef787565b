//! What `reduce_slices` needs of an op and an element type, beyond their [`OpTable`](crate::engine::table::OpTable). It
//! is a table of its own, so that other calls do not compile it.

use std::marker::PhantomData;

use super::kernel::columns::{ColumnSegments, FoldColumnSegments};
use super::kernel::picked::{IN_ORDER, TAKEN, WEIGHTED};
use super::kernel::rows::{FoldSegments, LongSegments, ShortSegments};
use crate::array::Element;
use crate::engine::kernel::finish::{Finisher, Finishing, SEGMENTS};
use crate::engine::kernel::kernel_output::InlineFinish;
use crate::engine::output::slots::Slots;
use crate::engine::precompiled::precompiled;
use crate::engine::table::{Shared, StoredFor, TableOf};
use crate::engine::taken::Taken;
use crate::op::declaration::Declaration;
use crate::op::members::{Members, each_member};
use crate::op::params::Params;
use crate::simd::{Entry, Isa, Span};

pub(crate) struct SliceTable {
    pub(crate) short: Entry<FoldSegments>,
    pub(crate) long: Entry<FoldSegments>,
    pub(crate) finishing: Finishing,
    /// Only the ops that pooling mostly uses have it: those that finish inline, and have no positions.
    pub(crate) columns: Option<Entry<FoldColumnSegments>>,
    /// Fills the slots with the result of an empty slice.
    pub(crate) empty: fn(&Params, &mut Slots),
    pub(crate) retry: Option<SliceRetry>,
}

impl SliceTable {
    /// The kernel for ragged columns, of rows that lie in order or are `taken`.
    pub(crate) fn columns_of(
        &'static self,
        taken: Option<TakenRows<'_>>,
    ) -> Option<&'static Entry<FoldColumnSegments>> {
        taken.map_or(&self.columns, |it| &it.tables[0].columns).as_ref()
    }
}

/// What the step `take` needs besides. It too is a table of its own.
pub(crate) struct TakenTable {
    columns: Option<Entry<FoldColumnSegments>>,
}

/// Rows that ids pick, and that a kernel for ragged columns can read where they lie.
#[derive(Clone, Copy)]
pub(crate) struct TakenRows<'a> {
    pub(crate) taken: &'a Taken<'a>,
    pub(crate) data: Span<'a>,
    /// The table of each member of the op, from the one in hand on.
    pub(crate) tables: &'a [&'static TakenTable],
}

/// The same kernels for an op's retry.
pub(crate) struct SliceRetry {
    pub(crate) short: Entry<FoldSegments>,
    pub(crate) finishing: Finishing,
}

struct ColumnsOf<O, T, const ROWS: u8>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element, const ROWS: u8> ColumnsOf<O, T, ROWS> {
    const ENTRY: Option<Entry<FoldColumnSegments>> =
        if TableOf::<O, T>::INLINE_FINISH && !TableOf::<O, T>::TRAITS.positions {
            Some(Entry::new::<ColumnSegments<InlineFinish<O, T>, ROWS>>())
        } else {
            None
        };

    const fn address(isa: Isa) -> *const () {
        if let Some(columns) = Self::ENTRY { columns.point(isa) as _ } else { std::ptr::null() }
    }
}

pub(crate) struct SliceTableOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> SliceTableOf<O, T> {
    const SHORT: Entry<FoldSegments> = Entry::new::<ShortSegments<Shared<O, T>>>();

    const LONG: Entry<FoldSegments> =
        Entry::new::<LongSegments<O::Fold, StoredFor<O, T>, O::RowLane, O::Total>>();

    const COLUMNS: Option<Entry<FoldColumnSegments>> = ColumnsOf::<O, T, IN_ORDER>::ENTRY;

    pub(crate) const TABLE: &'static SliceTable = match precompiled_table::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const COMPILED: SliceTable = SliceTable {
        short: Self::SHORT,
        long: Self::LONG,
        finishing: Finisher::<O, T, SEGMENTS>::FINISHING,
        columns: Self::COLUMNS,
        empty: Finisher::<O, T>::write_vacant,
        retry: if O::RETRIES {
            Some(SliceRetry {
                short: SliceTableOf::<O::Retry, T>::SHORT,
                finishing: Finisher::<O::Retry, T, SEGMENTS>::FINISHING,
            })
        } else {
            None
        },
    };
}

precompiled!(precompiled_table -> SliceTable: SliceTableOf, for_each_reduction);

pub(crate) struct TakenTableOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> TakenTableOf<O, T> {
    pub(crate) const TABLE: &'static TakenTable = match precompiled_taken::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const COMPILED: TakenTable = TakenTable { columns: ColumnsOf::<O, T, TAKEN>::ENTRY };

    pub(crate) const WEIGHTED: TakenTable =
        TakenTable { columns: ColumnsOf::<O, T, WEIGHTED>::ENTRY };
}

precompiled!(precompiled_taken -> TakenTable: TakenTableOf, for_each_reduction);

/// The code of the loop for taken rows, or null, for `scripts/asm` to look up.
pub const fn taken_address<O: Declaration<T>, T: Element>(isa: Isa) -> *const () {
    ColumnsOf::<O, T, TAKEN>::address(isa)
}

/// The code of the loops for short segments, long segments and ragged columns, for `scripts/asm` to look up. A loop
/// that the op does not have is null.
pub const fn ragged_addresses<O: Declaration<T>, T: Element>(isa: Isa) -> [*const (); 3] {
    [
        SliceTableOf::<O, T>::SHORT.point(isa) as _,
        SliceTableOf::<O, T>::LONG.point(isa) as _,
        ColumnsOf::<O, T, IN_ORDER>::address(isa),
    ]
}

/// That of each member.
pub(crate) fn slice_tables<M: Members<T>, T: Element>() -> &'static [&'static SliceTable] {
    each_member!(M, T, SliceTableOf::TABLE)
}

/// That of each member.
pub(crate) fn taken_tables<M: Members<T>, T: Element>() -> &'static [&'static TakenTable] {
    each_member!(M, T, TakenTableOf::TABLE)
}
