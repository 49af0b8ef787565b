//! Which kernels a program compiles. Each op takes seconds for each type, family and filter, so few want them all.

use super::arrays::DType;
use super::ops::Op;

/// A list of the kernels that a program wants. Calls whose [`Options`](super::Options::catalog) name it compile only
/// those, and give an error for any others.
///
/// ```
/// use lanefold::dynamic::{self, Catalog, DType, DynView, Kernels, Op, Options, family};
///
/// enum Extremes {}
///
/// impl Catalog for Extremes {
///     const KERNELS: &[Kernels] = &[Kernels::of::<family::Reduce>().ops(&[Op::Min, Op::Max]).dtypes(&[DType::U8])];
/// }
///
/// let x = DynView::from_bytes(DType::U8, &[7, 9], &[2], &[1], 0)?;
/// let options = Options::new().catalog::<Extremes>();
/// assert_eq!(dynamic::reduce("max".parse()?, &x, &options)?[0].as_bytes(), [9]);
/// assert!(dynamic::reduce(Op::Sum, &x, &options).is_err());
/// # Ok::<(), lanefold::Error>(())
/// ```
pub trait Catalog: 'static {
    /// It has the kernels that are in any of these.
    const KERNELS: &'static [Kernels];

    /// Whether it lists these. If not, an input can be [converted](super::Call::converted) to a type that it does list.
    ///
    /// ```
    /// use lanefold::dynamic::{AllKernels, Catalog, DType, Filter, Op, family};
    ///
    /// assert!(AllKernels::lists::<family::Scan>(Op::Sum, DType::I8, Filter::Mask));
    /// ```
    fn lists<F: Family>(op: Op, dtype: DType, filter: Filter) -> bool {
        dtypes_listed(Self::KERNELS, F::BIT, op.number() as usize, filter).has(dtype)
    }
}

/// The catalog of everything, which calls have by default.
///
/// ```
/// let options: lanefold::dynamic::Options<lanefold::dynamic::AllKernels> = Default::default();
/// ```
#[derive(Debug)]
pub enum AllKernels {}

impl Catalog for AllKernels {
    const KERNELS: &[Kernels] = &[Kernels::ALL];
}

/// One of the types in [`family`](super::family). It cannot be implemented outside this crate.
///
/// ```
/// use lanefold::dynamic::{DType, Family, Kernels};
///
/// const fn of_floats<F: Family>() -> Kernels { Kernels::of::<F>().dtypes(&[DType::F32, DType::F64]) }
/// ```
pub trait Family: Sealed {
    #[doc(hidden)]
    const BIT: u16;
}

pub trait Sealed {}

/// What a call leaves out. Each has kernels of its own.
///
/// ```
/// use lanefold::dynamic::Filter;
///
/// assert_eq!(Filter::new(true, false), Filter::Mask);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// Nothing.
    None,
    /// What a [mask](super::Call::mask) says. The groups of an accumulator always need these kernels of `Reduce`.
    Mask,
    /// [NaN](super::Call::skip_nan).
    SkipNan,
    /// Both.
    MaskAndSkipNan,
}

impl Filter {
    /// That of a call with these steps.
    ///
    /// ```
    /// # use lanefold::dynamic::Filter;
    /// assert_eq!(Filter::new(false, true), Filter::SkipNan);
    /// ```
    pub const fn new(has_mask: bool, skips_nan: bool) -> Self {
        match (has_mask, skips_nan) {
            (false, false) => Self::None,
            (true, false) => Self::Mask,
            (false, true) => Self::SkipNan,
            (true, true) => Self::MaskAndSkipNan,
        }
    }
}

/// The kernels for every combination of some families, ops, element types and filters that exists.
///
/// ```
/// use lanefold::dynamic::{DType, Filter, Kernels, Op, family};
///
/// const SUMS: Kernels = Kernels::of::<family::Reduce>()
///     .and::<family::ReduceGroups>()
///     .ops(&[Op::Sum, Op::Mean])
///     .dtypes(&[DType::F32])
///     .filters(&[Filter::None, Filter::SkipNan]);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Kernels {
    // Each has a bit for each item.
    families: u16,
    ops: u128,
    dtypes: u16,
    filters: u8,
}

/// The union of `$bit`, for each `$item` of a slice.
macro_rules! union_of {
    ($items:ident, |$item:ident| $bit:expr) => {{
        let (mut union, mut rest) = (0, $items);
        while let [$item, later @ ..] = rest {
            (union, rest) = (union | $bit, later);
        }
        union
    }};
}

impl Kernels {
    /// All that there are.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const FLOATS: Kernels = Kernels::ALL.dtypes(&[DType::F32]);
    /// ```
    pub const ALL: Self = Self { families: !0, ops: !0, dtypes: !0, filters: !0 };

    /// All those of one family.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const SCANS: Kernels = Kernels::of::<family::Scan>();
    /// ```
    pub const fn of<F: Family>() -> Self {
        Self { families: F::BIT, ..Self::ALL }
    }

    /// The same in another family too.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const RUNNING: Kernels = Kernels::of::<family::Scan>().and::<family::ReduceWindows>();
    /// ```
    pub const fn and<F: Family>(self) -> Self {
        Self { families: self.families | F::BIT, ..self }
    }

    /// Only those of these ops, whose parameters do not matter. [`select`](super::select()) needs no op.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const VARIANCES: Kernels = Kernels::ALL.ops(&[Op::Var { ddof: 0 }]);
    /// ```
    pub const fn ops(self, ops: &[Op]) -> Self {
        Self { ops: union_of!(ops, |op| 1 << op.number() as u32), ..self }
    }

    /// Only those of these element types.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const WIDEST: Kernels = Kernels::ALL.dtypes(&[DType::I64, DType::F64]);
    /// ```
    pub const fn dtypes(self, dtypes: &[DType]) -> Self {
        Self { dtypes: union_of!(dtypes, |dtype| 1 << *dtype as u32), ..self }
    }

    /// Only those with these filters.
    ///
    /// ```
    /// # use lanefold::dynamic::*;
    /// const PLAIN: Kernels = Kernels::ALL.filters(&[Filter::None]);
    /// ```
    pub const fn filters(self, filters: &[Filter]) -> Self {
        Self { filters: union_of!(filters, |filter| 1 << *filter as u32), ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct DTypeSet(u16);

impl DTypeSet {
    pub(super) const fn has(self, dtype: DType) -> bool {
        self.0 >> dtype as u32 & 1 == 1
    }
}

/// The types that are listed for the op that has this number, in any of some families.
pub(super) const fn dtypes_listed(
    catalog: &[Kernels],
    families: u16,
    op: usize,
    filter: Filter,
) -> DTypeSet {
    DTypeSet(union_of!(catalog, |it| {
        let has = it.families & families != 0 && it.ops >> op & 1 == 1;
        if has && it.filters >> filter as u32 & 1 == 1 { it.dtypes } else { 0 }
    }))
}

/// The same for a family that has neither ops nor kernels for filters.
pub(super) const fn dtypes_of_family(catalog: &[Kernels], family: u16) -> DTypeSet {
    DTypeSet(union_of!(catalog, |it| if it.families & family != 0 { it.dtypes } else { 0 }))
}

/// The types that are listed for each op.
pub(super) const fn dtypes_by_op(
    catalog: &[Kernels],
    families: u16,
    filter: Filter,
) -> [DTypeSet; Op::ALL.len()] {
    let (mut sets, mut op) = ([DTypeSet(0); Op::ALL.len()], 0);
    while op < sets.len() {
        sets[op] = dtypes_listed(catalog, families, op, filter);
        op += 1;
    }
    sets
}
