//! Registries: for each op and element type, the tables that the typed calls would use.
//!
//! They are made from the lists that the declarations expand to. Each is a constant that depends on a catalog,
//! so its kernels are compiled only into a crate that needs them.

use std::marker::PhantomData;

use super::arrays::{DType, DynArray, Variant};
use super::casts::Castable;
use super::catalog::{Catalog, DTypeSet, Family, Filter, dtypes_by_op};
use super::family;
use super::lines::LineEntry;
use super::ops::{Number, Op, Typed};
use super::results::{Delivery, Results, Write, deliver_best};
use crate::broadcast::setup::check_op;
use crate::broadcast::table::{MapTable, MapTableOf};
use crate::engine::setup::Setup;
use crate::engine::table::{OpTable, TableOf};
use crate::groups::table::{GroupTable, GroupTableOf};
use crate::input::source::Lent;
use crate::normalize::steps::table as line_table;
use crate::op::SkipNan;
use crate::op::declaration::Declaration;
use crate::op::params::{self, Params};
use crate::op::skipping::Masked;
use crate::pairs::grid::table::{GridTable, GridTableOf};
use crate::pairs::setup::Pairing;
use crate::reduce::partials::{Masking, MaskingOf};
use crate::scan::table::{ScanTable, ScanTableOf};
use crate::select::quantile::table::{QuantileTable, QuantileTableOf};
use crate::select::top::kept::Top;
use crate::slices::table::{SliceTable, SliceTableOf, TakenTable, TakenTableOf};
use crate::{
    Element, Elementwise, Error, Normalization, RealElement, for_each_broadcast,
    for_each_normalization,
};

/// The public ops, and those that `Wrapping` stands for.
mod ops {
    pub(super) use crate::op::wrapping::*;
    pub(super) use crate::op::*;
}

macro_rules! for_each_reduction {
    ($callback:ident) => {
        crate::for_each_reduction!($callback);
        ops::__for_each_wrapping!($callback);
    };
}

macro_rules! for_each_pair_reduction {
    ($callback:ident) => {
        crate::for_each_pair_reduction!($callback);
        ops::__for_each_wrapping_pair!($callback);
    };
}

/// The entries of one kind of call.
pub struct Registry(Rows);

type Rows = [[Option<&'static Entry>; DType::ALL.len()]; Op::ALL.len()];

/// The registries that a call's steps have chosen so far. Each step brings its own, so that a program compiles only
/// those whose steps it calls.
#[derive(Clone, Copy)]
pub(super) struct Chosen {
    /// That without a mask, and if there is one, with it.
    registries: [&'static Registry; 2],
    pub(super) skips_nan: bool,
}

impl Chosen {
    pub(super) fn new(plain: &'static Registry) -> Self {
        Self { registries: [plain; 2], skips_nan: false }
    }

    /// Those for `skip_nan` replace any earlier choice, and already have one for a mask.
    pub(super) fn skipping(registries: [&'static Registry; 2]) -> Self {
        Self { registries, skips_nan: true }
    }

    pub(super) fn add_masked(&mut self, masked: &'static Registry) {
        if !self.skips_nan {
            self.registries[1] = masked;
        }
    }

    pub(super) fn registry(self, is_masked: bool) -> &'static Registry {
        self.registries[usize::from(is_masked)]
    }
}

/// One op for one element type.
pub(super) struct Entry {
    /// Checks the op's parameters, and gives them as the kernels take them.
    pub(super) params: fn(Op) -> Result<Params, Error>,
    pub(super) tables: Tables,
    pub(super) dtypes: fn(Option<DType>) -> Result<Vec<DType>, Error>,
    pub(super) deliver: fn(Delivery<'_, '_>, Write<'_>) -> Result<(), Error>,
}

#[derive(Clone, Copy)]
pub(super) enum Tables {
    /// With what an accumulator needs, if the table takes a mask.
    Axes(&'static OpTable, Option<Masking>),
    Slices(&'static OpTable, &'static SliceTable),
    /// What the step `take` needs, besides those for slices.
    Taken(&'static TakenTable),
    Groups(&'static OpTable, &'static GroupTable),
    /// For scans and for windows.
    Scans(&'static OpTable, &'static ScanTable),
    AllPairs(&'static OpTable, Option<&'static GridTable>, Option<FindNearest>),
    Broadcast(&'static MapTable),
    Lines(LineEntry),
    /// In any family, with a mask or without one.
    Quantile(&'static QuantileTable),
}

/// Gives the best results of each row, cast if need be, and then their indices.
type FindNearest = fn(
    &Pairing<'_>,
    &Setup<'_>,
    &[Lent<'_>; 2],
    Top,
    Option<DType>,
) -> Result<Vec<DynArray>, Error>;

impl Registry {
    /// The entry for inputs of these types, or else the error that lists what `call` takes.
    pub(super) fn find(
        &self,
        call: &'static str,
        op: Op,
        dtypes: [DType; 2],
    ) -> Result<&'static Entry, Error> {
        self.find_among(|_| true, call, op, dtypes)
    }

    /// The same for a call that takes no quantile.
    pub(super) fn find_fold(
        &self,
        call: &'static str,
        op: Op,
        dtypes: [DType; 2],
    ) -> Result<&'static Entry, Error> {
        self.find_among(|op| !op.is_quantile(), call, op, dtypes)
    }

    fn find_among(
        &self,
        takes: fn(Op) -> bool,
        call: &'static str,
        op: Op,
        [x, y]: [DType; 2],
    ) -> Result<&'static Entry, Error> {
        let row = if takes(op) { &self.0[op.number() as usize] } else { &[None; DType::ALL.len()] };
        if let Some(entry) = row[x as usize].filter(|_| x == y) {
            return Ok(entry);
        }
        let types = Vec::from_iter(
            DType::ALL.iter().filter(|&&it| row[it as usize].is_some()).map(|it| it.name()),
        );
        Err(if types.is_empty() {
            let listed = Op::ALL
                .iter()
                .zip(&self.0)
                .filter(|&(&op, row)| takes(op) && row.iter().any(Option::is_some));
            Error::UnsupportedOp {
                call,
                op: op.name(),
                ops: listed.map(|it| it.0.name()).collect(),
            }
        } else if x != y {
            Error::TypeMismatch { expected: x.name().into(), found: y.name().into() }
        } else {
            Error::UnsupportedType { call, op: op.name(), element: x.name(), types }
        })
    }
}

/// Whether a registry has the pairs of a list for this type, and if so, the statement that adds one.
macro_rules! only {
    (all, $type_name:ident, $add:block) => {
        $add
    };
    (reals, complex_f32, $add:block) => {};
    (reals, complex_f64, $add:block) => {};
    (reals, $type_name:ident, $add:block) => {
        $add
    };
    (floats, f16, $add:block) => {
        $add
    };
    (floats, bf16, $add:block) => {
        $add
    };
    (floats, f32, $add:block) => {
        $add
    };
    (floats, f64, $add:block) => {
        $add
    };
    (floats, $type_name:ident, $add:block) => {};
}

/// For each element type: if it is among `reals` or `floats` and in a set, the value of an expression in which `$T` is that type.
macro_rules! for_each_type {
    (floats, $set:expr, |$T:ident| $entry:expr) => {
        for_each_type!($set, $T, $entry, half::f16 half::bf16 f32 f64)
    };
    ($reals:ident, $set:expr, |$T:ident| $entry:expr) => {
        for_each_type!($set, $T, $entry, u8 u16 u32 u64 i8 i16 i32 i64 half::f16 half::bf16 f32 f64)
    };
    ($set:expr, $T:ident, $entry:expr, $($type:ty)*) => {{
        let (set, mut entries) = ($set, [None; DType::ALL.len()]);
        $({
            type $T = $type;
            if set.has($T::DTYPE) {
                entries[$T::DTYPE as usize] = Some($entry);
            }
        })*
        entries
    }};
}

pub(super) use for_each_type;

/// The registries that have the kernels of catalog `C`.
pub(super) struct Registries<C>(PhantomData<C>);

/// Defines the registries of some families. Each has a filter, the types to take from a list, and the function that makes an entry.
/// That gets the op, which is `O`, the type that has its code, and the element type. Entries that the catalog lacks are never evaluated.
macro_rules! registries {
    (with $d:tt, $O:ident; $($families:tt, $for_each:ident, $more:ident {
        $($name:ident: $filter:ident, $types:ident, $entry:ident::<$code:ty>;)*
    })*) => {$($(
        pub(super) const $name: &Registry = &{
            let listed = dtypes_by_op(C::KERNELS, registries!(@bits $families), Filter::$filter);
            let mut rows = [[None; DType::ALL.len()]; Op::ALL.len()];
            macro_rules! add {
                ($d op:ident, $d function:ident, $d type_name:ident, $d type:ty) => {
                    add!($d op, $d type_name, $d type)
                };
                ($d op:ident, $d type_name:ident, $d type:ty) => {
                    only!($types, $d type_name, {
                        type $O = ops::$d op;
                        if let Some(slot) = slot(&mut rows, &listed, $O::NUMBER, <$d type>::DTYPE) {
                            *slot = Some($entry::<$O, $code, $d type>());
                        }
                    })
                };
            }
            $for_each!(add);
            registries!(@add $more, $types, rows, listed);
            Registry(rows)
        };
    )*)*};
    (@bits ($($family:ident)|*)) => { $(family::$family::BIT)|* };
    (@add alone, $($rest:tt)*) => {};
    (@add with_quantiles, $types:ident, $rows:ident, $listed:ident) => {
        let (median, any) = (Number::Median as usize, Number::Quantile as usize);
        $rows[median] = for_each_type!($types, $listed[median], |T| quantile::<ops::Median, T>());
        $rows[any] = for_each_type!($types, $listed[any], |T| quantile::<ops::Quantile, T>());
    };
}

impl<C: Catalog> Registries<C> {
    registries! {
        with $, O;
        (Reduce), for_each_reduction, with_quantiles {
            AXES: None, all, axes::<O>;
            MASKED_AXES: Mask, all, masked_axes::<O>;
            SKIPPING_AXES: SkipNan, floats, axes::<SkipNan<O>>;
            MASKED_SKIPPING_AXES: MaskAndSkipNan, floats, masked_axes::<SkipNan<O>>;
        }
        (ReduceSlices), for_each_reduction, with_quantiles {
            SLICES: None, all, slices::<O>;
            MASKED_SLICES: Mask, all, slices::<Masked<O>>;
            SKIPPING_SLICES: SkipNan, floats, slices::<SkipNan<O>>;
            MASKED_SKIPPING_SLICES: MaskAndSkipNan, floats, slices::<Masked<SkipNan<O>>>;
        }
        (ReduceSlices), for_each_reduction, alone {
            TAKEN: None, all, taken::<O>;
        }
        (ReduceGroups), for_each_reduction, with_quantiles {
            GROUPS: None, all, groups::<O>;
            MASKED_GROUPS: Mask, all, groups::<Masked<O>>;
            SKIPPING_GROUPS: SkipNan, floats, groups::<SkipNan<O>>;
            MASKED_SKIPPING_GROUPS: MaskAndSkipNan, floats, groups::<Masked<SkipNan<O>>>;
        }
        (Scan | ReduceWindows), for_each_reduction, with_quantiles {
            SCANS: None, all, scans::<O>;
            MASKED_SCANS: Mask, all, scans::<Masked<O>>;
            SKIPPING_SCANS: SkipNan, floats, scans::<SkipNan<O>>;
            MASKED_SKIPPING_SCANS: MaskAndSkipNan, floats, scans::<Masked<SkipNan<O>>>;
        }
        (ReducePair), for_each_pair_reduction, alone {
            PAIRS: None, all, axes::<O>;
            MASKED_PAIRS: Mask, all, masked_axes::<O>;
            SKIPPING_PAIRS: SkipNan, floats, axes::<SkipNan<O>>;
            MASKED_SKIPPING_PAIRS: MaskAndSkipNan, floats, masked_axes::<SkipNan<O>>;
        }
        (ReduceAllPairs), for_each_pair_reduction, alone {
            ALL_PAIRS: None, all, all_pairs::<O>;
            NEAREST: None, reals, nearest::<O>;
            SKIPPING_ALL_PAIRS: SkipNan, floats, all_pairs::<SkipNan<O>>;
            SKIPPING_NEAREST: SkipNan, floats, nearest::<SkipNan<O>>;
        }
        (Broadcast), for_each_broadcast, alone {
            BROADCASTS: None, all, broadcast::<O>;
        }
        (Normalize), for_each_normalization, alone {
            LINES: None, all, lines::<O>;
            MASKED_LINES: Mask, all, masked_lines::<O>;
            SKIPPING_LINES: SkipNan, floats, lines::<SkipNan<O>>;
            MASKED_SKIPPING_LINES: MaskAndSkipNan, floats, masked_lines::<SkipNan<O>>;
        }
    }
}

/// The place of an entry, if it is listed.
const fn slot<'r>(
    rows: &'r mut Rows,
    listed: &[DTypeSet],
    op: Number,
    dtype: DType,
) -> Option<&'r mut Option<&'static Entry>> {
    if listed[op as usize].has(dtype) { Some(&mut rows[op as usize][dtype as usize]) } else { None }
}

const fn reduction<O: Typed + params::Op, R: Results>(tables: Tables) -> Entry {
    let params = |op| {
        let op = O::of(op).expect("the entry is this op's");
        op.check_params().map(|()| op.params())
    };
    Entry { params, tables, dtypes: R::dtypes, deliver: R::deliver }
}

const fn quantile<O: Typed + params::Op, T: RealElement<SelectedAs = T, Lane: Results>>()
-> &'static Entry {
    const { &reduction::<O, T::Lane>(Tables::Quantile(QuantileTableOf::<T>::INTERPOLATED)) }
}

const fn axes<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const { &reduction::<O, D::Output>(Tables::Axes(TableOf::<D, T>::TABLE, None)) }
}

const fn masked_axes<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &{
            let masking = MaskingOf::<D, T>::MASKING;
            reduction::<O, D::Output>(Tables::Axes(masking.table, Some(masking)))
        }
    }
}

const fn slices<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &reduction::<O, D::Output>(Tables::Slices(
            TableOf::<D, T>::TABLE,
            SliceTableOf::<D, T>::TABLE,
        ))
    }
}

const fn taken<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const { &reduction::<O, D::Output>(Tables::Taken(TakenTableOf::<D, T>::TABLE)) }
}

const fn groups<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &reduction::<O, D::Output>(Tables::Groups(
            TableOf::<D, T>::TABLE,
            GroupTableOf::<D, T>::TABLE,
        ))
    }
}

const fn scans<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &reduction::<O, D::Output>(Tables::Scans(
            TableOf::<D, T>::TABLE,
            ScanTableOf::<D, T>::TABLE,
        ))
    }
}

const fn all_pairs<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &reduction::<O, D::Output>(Tables::AllPairs(
            TableOf::<D, T>::TABLE,
            GridTableOf::<D, T>::TABLE,
            None,
        ))
    }
}

const fn nearest<
    O: Typed + params::Op,
    D: Declaration<T, Output: Variant + Castable + PartialOrd + Default>,
    T: Element,
>() -> &'static Entry {
    const {
        &{
            let (table, grid) = (TableOf::<D, T>::TABLE, GridTableOf::<D, T>::TABLE);
            reduction::<O, D::Output>(Tables::AllPairs(
                table,
                grid,
                Some(find_nearest::<D::Output>),
            ))
        }
    }
}

fn find_nearest<R: Variant + Castable + PartialOrd + Default>(
    pairing: &Pairing<'_>,
    setup: &Setup<'_>,
    inputs: &[Lent<'_>; 2],
    wanted: Top,
    cast: Option<DType>,
) -> Result<Vec<DynArray>, Error> {
    deliver_best(pairing.nearest::<R, R>(setup, inputs, None, wanted)?, cast)
}

const fn broadcast<O: Typed + Elementwise<T>, D: Elementwise<T, Output: Results>, T: Element>()
-> &'static Entry {
    const {
        &{
            let params = |op| {
                let op = O::of(op).expect("the entry is this op's");
                check_op::<O, T>(&op).map(|()| op.params())
            };
            Entry {
                params,
                ..reduction::<O, D::Output>(Tables::Broadcast(MapTableOf::<D::Declared, T>::TABLE))
            }
        }
    }
}

const fn lines<O: Typed + params::Op, D, T: RealElement<Lane: Variant>>() -> &'static Entry
where
    D: Normalization<T, Output: Results, Statistic: Results>,
{
    const {
        &reduction::<O, D::Output>(Tables::Lines(LineEntry::new::<T::Lane, D::Statistic>(
            line_table::<D, T, false>(),
        )))
    }
}

const fn masked_lines<O: Typed + params::Op, D, T: RealElement<Lane: Variant>>() -> &'static Entry
where
    D: Normalization<T, Output: Results, Statistic: Results>,
{
    const {
        &reduction::<O, D::Output>(Tables::Lines(LineEntry::new::<T::Lane, D::Statistic>(
            line_table::<D, T, true>(),
        )))
    }
}
