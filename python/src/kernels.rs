//! Which kernels the wheel has, and which of them serve each type.
//!
//! Each op takes seconds to build for each type, so only common work has its own. Other types are converted to a wider one as
//! they are read, and rare slices and groups use the kernels for a mask whether or not they have one.

use lanefold::dynamic::DType::{
    Bf16, ComplexF32, ComplexF64, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64,
};
use lanefold::dynamic::Filter::{Mask, MaskAndSkipNan, SkipNan};
use lanefold::dynamic::family::{
    Normalize, Reduce, ReduceAllPairs, ReduceGroups, ReducePair, ReduceSlices, ReduceWindows, Scan,
    Select,
};
use lanefold::dynamic::{Catalog, DType, Family, Filter, Kernels, Op};

pub enum Wheel {}

pub type Options = lanefold::dynamic::Options<Wheel>;

pub fn options() -> Options {
    lanefold::dynamic::Options::new().catalog()
}

const PLAIN: Filter = Filter::None;
const VAR: Op = Op::Var { ddof: 0 };
const STD: Op = Op::Std { ddof: 0 };

const EXTREMES: &[Op] = &[Op::Min, Op::Max, Op::ArgMin, Op::ArgMax];
const MOMENTS: &[Op] = &[Op::Sum, Op::Mean, VAR, STD];
const TOTALS: &[Op] = &[Op::Sum, Op::Prod];
const TRUTHS: &[Op] = &[Op::Any, Op::All, Op::CountNonzero];
const NORMS: &[Op] = &[Op::L1Norm, Op::L2Norm, Op::LinfNorm];
const LINES: &[Op] =
    &[Op::Softmax, Op::LogSoftmax, Op::LayerNorm { eps: 0.0 }, Op::RmsNorm { eps: 0.0 }];

const AXES: Kernels = Kernels::of::<Reduce>().filters(&[PLAIN]);
/// These are all that a masked array or a Dask array uses.
const MASKED_AXES: Kernels = AXES.filters(&[PLAIN, Mask]);
const SEGMENTS: Kernels = Kernels::of::<ReduceSlices>().and::<ReduceGroups>().filters(&[PLAIN]);
const MASKED_SEGMENTS: Kernels = SEGMENTS.filters(&[Mask]);
const ALL_PAIRS: Kernels = Kernels::of::<ReduceAllPairs>().filters(&[PLAIN]);

impl Catalog for Wheel {
    const KERNELS: &[Kernels] = &[
        AXES.ops(MOMENTS).dtypes(&[U8, F32]).filters(&[PLAIN, SkipNan]),
        AXES.ops(EXTREMES).dtypes(&[U8, I32, F32]).filters(&[PLAIN, SkipNan]),
        AXES.ops(&[Op::Sum]).dtypes(&[I32]),
        AXES.ops(TRUTHS).dtypes(&[U8]),
        AXES.ops(NORMS).dtypes(&[F32]),
        AXES.ops(&[Op::LogSumExp]).dtypes(&[F32]),
        Kernels::of::<Reduce>().ops(MOMENTS).dtypes(&[I64, U64, F64, ComplexF64]),
        Kernels::of::<Reduce>().ops(EXTREMES).dtypes(&[I64, U64, F64]),
        Kernels::of::<Reduce>().ops(TOTALS).dtypes(&[I64, U64, F64, ComplexF64]),
        Kernels::of::<Reduce>().ops(&[Op::Count]).dtypes(&[F64]),
        MASKED_AXES.ops(TRUTHS).dtypes(&[F64, ComplexF64]),
        MASKED_AXES.ops(NORMS).dtypes(&[F64, ComplexF64]),
        MASKED_AXES.ops(&[Op::LpNorm { p: 2.0 }]).dtypes(&[F64, ComplexF64]),
        MASKED_AXES.ops(&[Op::LogSumExp]).dtypes(&[F64]),
        Kernels::of::<ReducePair>().ops(&[Op::WeightedMean]).dtypes(&[F32, F64]).filters(&[PLAIN]),
        SEGMENTS.ops(&[Op::Sum, Op::Mean, Op::Max]).dtypes(&[F32, F64]),
        SEGMENTS.ops(&[Op::Sum, Op::Mean]).dtypes(&[F64]).filters(&[SkipNan]),
        SEGMENTS.ops(&[Op::Sum]).dtypes(&[I64]),
        MASKED_SEGMENTS.ops(MOMENTS).dtypes(&[I64, U64, F64]).filters(&[Mask, MaskAndSkipNan]),
        MASKED_SEGMENTS.ops(EXTREMES).dtypes(&[I64, U64, F64]).filters(&[Mask, MaskAndSkipNan]),
        MASKED_SEGMENTS.ops(&[Op::Count]).dtypes(&[F64]).filters(&[Mask, MaskAndSkipNan]),
        MASKED_SEGMENTS.ops(TOTALS).dtypes(&[I64, U64, F64]).filters(&[Mask, MaskAndSkipNan]),
        MASKED_SEGMENTS.ops(&[Op::Sum, Op::Mean]).dtypes(&[ComplexF64]),
        Kernels::of::<ReduceSlices>()
            .and::<ReduceGroups>()
            .and::<ReduceWindows>()
            .ops(&[Op::Quantile { q: 0.5 }])
            .dtypes(&[I64, U64, F32, F64]),
        Kernels::of::<Scan>().ops(TOTALS).dtypes(&[I64, U64, F64, ComplexF64]).filters(&[PLAIN]),
        Kernels::of::<Scan>().ops(&[Op::Sum]).dtypes(&[F32]).filters(&[PLAIN]),
        Kernels::of::<Scan>().ops(&[Op::Prod]).dtypes(&[F64]).filters(&[SkipNan]),
        Kernels::of::<Scan>()
            .and::<ReduceWindows>()
            .ops(&[Op::Sum])
            .dtypes(&[F32, F64])
            .filters(&[SkipNan]),
        Kernels::of::<ReduceWindows>()
            .ops(&[Op::Mean, Op::Min, Op::Max])
            .dtypes(&[F32, F64])
            .filters(&[SkipNan]),
        Kernels::of::<ReduceWindows>().ops(&[VAR, STD]).dtypes(&[F64]).filters(&[SkipNan]),
        Kernels::of::<Normalize>().ops(LINES).dtypes(&[F32, F64]).filters(&[PLAIN]),
        Kernels::of::<Normalize>().ops(LINES).dtypes(&[F64]).filters(&[Mask]),
        ALL_PAIRS
            .ops(&[Op::Euclidean, Op::SquaredEuclidean, Op::CosineDistance, Op::Dot])
            .dtypes(&[F32, F64]),
        ALL_PAIRS
            .ops(&[Op::Manhattan, Op::Chebyshev, Op::Correlation, Op::Hamming, Op::Jaccard])
            .dtypes(&[F64]),
        Kernels::of::<Select>().dtypes(&[I32, I64, U64, F32, F64]),
    ];
}

/// The types whose kernels may serve `dtype`, the best first. `f64` is last for integers, and only ops that have no exact
/// result, or that only test for 0, get that far.
fn serving(op: Op, dtype: DType) -> &'static [DType] {
    let rounds = matches!(op, Op::Mean | Op::Var { .. } | Op::Std { .. });
    match dtype {
        U8 if rounds => &[U8, F64],
        I8 | I16 | I32 | U16 | U32 if rounds => &[F64],
        U8 => &[U8, I32, U64, F64],
        U16 => &[I32, U64, F64],
        U32 | U64 => &[U64, F64],
        I8 | I16 | I32 => &[I32, I64, F64],
        I64 => &[I64, F64],
        F16 | Bf16 | F32 => &[F32, F64],
        ComplexF32 | ComplexF64 => &[ComplexF64],
        _ => &[F64],
    }
}

/// The kernels that a call uses.
#[derive(Clone, Copy)]
pub struct Choice {
    pub dtype: DType,
    pub takes_mask: bool,
}

/// The best kernels of family `F` for elements of `dtype`, if there are any.
pub fn choose<F: Family>(op: Op, dtype: DType, has_mask: bool, skips_nan: bool) -> Option<Choice> {
    let choices = serving(op, dtype)
        .iter()
        .flat_map(|&dtype| [has_mask, true].map(|takes_mask| Choice { dtype, takes_mask }));
    { choices }.find(|it| Wheel::lists::<F>(op, it.dtype, Filter::new(it.takes_mask, skips_nan)))
}
