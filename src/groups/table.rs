//! What `reduce_groups` needs of an op and an element type. It is a table of its own, so that other calls do not
//! compile it.

use std::marker::PhantomData;

use super::kernel::scatter::{Scatter, Task};
use super::kernel::wide::ScatterRows;
use super::slots::{Passes, SlotTotals};
use crate::array::Element;
use crate::engine::precompiled::precompiled;
use crate::engine::table::Shared;
use crate::op::declaration::Declaration;
use crate::op::members::{Members, each_member};
use crate::simd::{Entry, Isa};
use crate::slices::table::{SliceTable, SliceTableOf};

pub(crate) struct GroupTable {
    /// For sorted labels, and to finish totals that each have a count of their own.
    pub(crate) slices: &'static SliceTable,
    pub(super) own: ScatterKernels,
    pub(super) retry: Option<ScatterKernels>,
}

pub(super) struct ScatterKernels {
    /// For rows of one element, and for wider ones.
    pub(super) narrow: fn(Task<'_>, &Passes<'_>, &SlotTotals<'_>) -> bool,
    pub(super) wide: Entry<ScatterRows>,
    /// The rows that a total takes before it is spilled.
    pub(super) span: usize,
}

pub(crate) struct GroupTableOf<O, T>(PhantomData<(O, T)>);

impl<O: Declaration<T>, T: Element> GroupTableOf<O, T> {
    const SCATTER: ScatterKernels = ScatterKernels {
        narrow: Scatter::<Shared<O, T>>::narrow,
        wide: Entry::new::<Scatter<Shared<O, T>>>(),
        span: Scatter::<Shared<O, T>>::SPAN,
    };

    pub(crate) const TABLE: &'static GroupTable = match precompiled_table::<T>(O::BUILT_IN_NAME) {
        Some(table) => table,
        None => &Self::COMPILED,
    };

    const COMPILED: GroupTable = GroupTable {
        slices: SliceTableOf::<O, T>::TABLE,
        own: Self::SCATTER,
        retry: if O::RETRIES { Some(GroupTableOf::<O::Retry, T>::SCATTER) } else { None },
    };
}

precompiled!(precompiled_table -> GroupTable: GroupTableOf, for_each_reduction);

/// That of each member.
pub(crate) fn group_tables<M: Members<T>, T: Element>() -> &'static [&'static GroupTable] {
    each_member!(M, T, GroupTableOf::TABLE)
}

/// The code of the loop for wide rows, for `scripts/asm` to look up.
pub const fn scatter_address<O: Declaration<T>, T: Element>(isa: Isa) -> *const () {
    GroupTableOf::<O, T>::SCATTER.wide.point(isa) as _
}
