//! Registries: for each op and element type, the tables that the typed calls would use.
//!
//! They are made from the lists that the declarations expand to. Each is a constant that only generic or
//! `#[inline]` code names, so its kernels are compiled only into a crate that needs them.

use super::arrays::{DType, DynArray, Variant};
use super::built::BUILT;
use super::casts::Castable;
use super::lines::LineEntry;
use super::ops::{Op, Typed};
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
pub struct Registry([[Option<&'static Entry>; DType::ALL.len()]; Op::ALL.len()]);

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

/// For each element type: if it is a real one that is built, the value of an expression in which `$T` is that type.
macro_rules! for_each_real {
    (|$T:ident| $entry:expr) => {
        for_each_real!($T, $entry, u8 u16 u32 u64 i8 i16 i32 i64 half::f16 half::bf16 f32 f64)
    };
    ($T:ident, $entry:expr, $($type:ty)*) => {{
        let mut entries = [None; DType::ALL.len()];
        $({
            type $T = $type;
            if $crate::dynamic::built::BUILT[$T::DTYPE as usize] {
                entries[$T::DTYPE as usize] = Some($entry);
            }
        })*
        entries
    }};
}

pub(super) use for_each_real;

/// Defines each registry from a list, the types to take from it, and the function that makes an entry. That gets
/// the op, which is `O`, the type that has its code, and the element type. The quantiles may be added.
macro_rules! registries {
    (with $d:tt, $O:ident; $($name:ident: $for_each:ident, $types:ident, $entry:ident::<$code:ty> $(+ $quantile:ident)?;)*) => {$(
        pub(super) const $name: &Registry = &{
            let mut rows = [[None; DType::ALL.len()]; Op::ALL.len()];
            macro_rules! add {
                ($d op:ident, $d function:ident, $d type_name:ident, $d type:ty) => {
                    add!($d op, $d type_name, $d type)
                };
                ($d op:ident, $d type_name:ident, $d type:ty) => {
                    only!($types, $d type_name, {
                        type $O = ops::$d op;
                        let entry = const { &$entry::<$O, $code, $d type>() };
                        if BUILT[<$d type>::DTYPE as usize] {
                            rows[$O::NUMBER as usize][<$d type>::DTYPE as usize] = Some(entry);
                        }
                    })
                };
            }
            $for_each!(add);
            $(
                rows[ops::Median::NUMBER as usize] = $quantile::<ops::Median>(stringify!($types));
                rows[ops::Quantile::NUMBER as usize] = $quantile::<ops::Quantile>(stringify!($types));
            )?
            Registry(rows)
        };
    )*};
}

registries! {
    with $, O;
    AXES: for_each_reduction, all, axes::<O> + quantiles;
    MASKED_AXES: for_each_reduction, all, masked_axes::<O> + quantiles;
    SKIPPING_AXES: for_each_reduction, floats, axes::<SkipNan<O>> + quantiles;
    MASKED_SKIPPING_AXES: for_each_reduction, floats, masked_axes::<SkipNan<O>> + quantiles;
    SLICES: for_each_reduction, all, slices::<O> + quantiles;
    MASKED_SLICES: for_each_reduction, all, slices::<Masked<O>> + quantiles;
    SKIPPING_SLICES: for_each_reduction, floats, slices::<SkipNan<O>> + quantiles;
    MASKED_SKIPPING_SLICES: for_each_reduction, floats, slices::<Masked<SkipNan<O>>> + quantiles;
    TAKEN: for_each_reduction, all, taken::<O>;
    GROUPS: for_each_reduction, all, groups::<O> + quantiles;
    MASKED_GROUPS: for_each_reduction, all, groups::<Masked<O>> + quantiles;
    SKIPPING_GROUPS: for_each_reduction, floats, groups::<SkipNan<O>> + quantiles;
    MASKED_SKIPPING_GROUPS: for_each_reduction, floats, groups::<Masked<SkipNan<O>>> + quantiles;
    SCANS: for_each_reduction, all, scans::<O> + quantiles;
    MASKED_SCANS: for_each_reduction, all, scans::<Masked<O>> + quantiles;
    SKIPPING_SCANS: for_each_reduction, floats, scans::<SkipNan<O>> + quantiles;
    MASKED_SKIPPING_SCANS: for_each_reduction, floats, scans::<Masked<SkipNan<O>>> + quantiles;
    PAIRS: for_each_pair_reduction, all, axes::<O>;
    MASKED_PAIRS: for_each_pair_reduction, all, masked_axes::<O>;
    SKIPPING_PAIRS: for_each_pair_reduction, floats, axes::<SkipNan<O>>;
    MASKED_SKIPPING_PAIRS: for_each_pair_reduction, floats, masked_axes::<SkipNan<O>>;
    ALL_PAIRS: for_each_pair_reduction, all, all_pairs::<O>;
    NEAREST: for_each_pair_reduction, reals, nearest::<O>;
    SKIPPING_ALL_PAIRS: for_each_pair_reduction, floats, all_pairs::<SkipNan<O>>;
    SKIPPING_NEAREST: for_each_pair_reduction, floats, nearest::<SkipNan<O>>;
    BROADCASTS: for_each_broadcast, all, broadcast::<O>;
    LINES: for_each_normalization, all, lines::<O>;
    MASKED_LINES: for_each_normalization, all, masked_lines::<O>;
    SKIPPING_LINES: for_each_normalization, floats, lines::<SkipNan<O>>;
    MASKED_SKIPPING_LINES: for_each_normalization, floats, masked_lines::<SkipNan<O>>;
}

const fn reduction<O: Typed + params::Op, R: Results>(tables: Tables) -> Entry {
    let params = |op| {
        let op = O::of(op).expect("the entry is this op's");
        op.check_params().map(|()| op.params())
    };
    Entry { params, tables, dtypes: R::dtypes, deliver: R::deliver }
}

/// The row of a quantile, in a registry of these `types`.
const fn quantiles<O: Typed + params::Op>(
    types: &str,
) -> [Option<&'static Entry>; DType::ALL.len()] {
    let mut row = for_each_real!(|T| const {
        &reduction::<O, <T as RealElement>::Lane>(Tables::Quantile(
            QuantileTableOf::<T>::INTERPOLATED,
        ))
    });
    let mut integer = DType::U8 as usize;
    while matches!(types.as_bytes(), b"floats") && integer <= DType::I64 as usize {
        row[integer] = None;
        integer += 1;
    }
    row
}

const fn axes<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry {
    reduction::<O, D::Output>(Tables::Axes(TableOf::<D, T>::TABLE, None))
}

const fn masked_axes<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>()
-> Entry {
    let masking = MaskingOf::<D, T>::MASKING;
    reduction::<O, D::Output>(Tables::Axes(masking.table, Some(masking)))
}

const fn slices<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry {
    reduction::<O, D::Output>(Tables::Slices(TableOf::<D, T>::TABLE, SliceTableOf::<D, T>::TABLE))
}

const fn taken<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry {
    reduction::<O, D::Output>(Tables::Taken(TakenTableOf::<D, T>::TABLE))
}

const fn groups<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry {
    reduction::<O, D::Output>(Tables::Groups(TableOf::<D, T>::TABLE, GroupTableOf::<D, T>::TABLE))
}

const fn scans<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry {
    reduction::<O, D::Output>(Tables::Scans(TableOf::<D, T>::TABLE, ScanTableOf::<D, T>::TABLE))
}

const fn all_pairs<O: Typed + params::Op, D: Declaration<T, Output: Results>, T: Element>() -> Entry
{
    reduction::<O, D::Output>(Tables::AllPairs(
        TableOf::<D, T>::TABLE,
        GridTableOf::<D, T>::TABLE,
        None,
    ))
}

const fn nearest<
    O: Typed + params::Op,
    D: Declaration<T, Output: Variant + Castable + PartialOrd + Default>,
    T: Element,
>() -> Entry {
    let (table, grid) = (TableOf::<D, T>::TABLE, GridTableOf::<D, T>::TABLE);
    reduction::<O, D::Output>(Tables::AllPairs(table, grid, Some(find_nearest::<D::Output>)))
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
-> Entry {
    let params = |op| {
        let op = O::of(op).expect("the entry is this op's");
        check_op::<O, T>(&op).map(|()| op.params())
    };
    Entry {
        params,
        ..reduction::<O, D::Output>(Tables::Broadcast(MapTableOf::<D::Declared, T>::TABLE))
    }
}

const fn lines<O: Typed + params::Op, D, T: RealElement<Lane: Variant>>() -> Entry
where
    D: Normalization<T, Output: Results, Statistic: Results>,
{
    reduction::<O, D::Output>(Tables::Lines(LineEntry::new::<T::Lane, D::Statistic>(line_table::<
        D,
        T,
        false,
    >())))
}

const fn masked_lines<O: Typed + params::Op, D, T: RealElement<Lane: Variant>>() -> Entry
where
    D: Normalization<T, Output: Results, Statistic: Results>,
{
    reduction::<O, D::Output>(Tables::Lines(LineEntry::new::<T::Lane, D::Statistic>(line_table::<
        D,
        T,
        true,
    >())))
}
