//! The ops: reductions of one input, those of a pair of inputs, and those that broadcast.
//!
//! | Op | Element types | Result | For no elements |
//! | --- | --- | --- | --- |
//! | [`Sum`], [`Prod`] | all | *wide* | 0, 1 |
//! | [`Mean`] | all | *float* | NaN |
//! | [`Min`], [`Max`], [`MinMax`] | all but complex | the element type; a pair | an error |
//! | [`ArgMin`], [`ArgMax`], [`ArgMinMax`] | all but complex | `usize`; a pair | an error |
//! | [`Var`], [`Std`], [`MeanVar`] | all but `bool` | *real*; (*float*, *real*) | NaN |
//! | [`SumSquares`], [`L1Norm`], [`L2Norm`], [`LinfNorm`], [`LpNorm`] | all but `bool` | *real* | 0 |
//! | [`LogSumExp`] | integers and floats | *float* | −∞ |
//! | [`Any`], [`All`], [`CountNonzero`] | all | `bool`, `bool`, `u64` | false, true, 0 |
//! | [`BitAnd`], [`BitOr`], [`BitXor`] | integers and `bool` | the element type | all ones, 0, 0 |
//! | [`SkipNan`] of any op | floats | as that op | as that op |
//!
//! | Pair op | Element types | Result | For no elements |
//! | --- | --- | --- | --- |
//! | [`Dot`] | all | *wide* | 0 |
//! | [`Manhattan`], [`Chebyshev`], [`SquaredEuclidean`], [`Euclidean`], [`Jaccard`] | all but complex | *float* | 0 |
//! | [`CosineSimilarity`], [`CosineDistance`], [`Hamming`] | all but complex | *float* | NaN |
//! | [`BitHamming`], [`Mismatches`] | all but complex | `u64` | 0 |
//!
//! | Broadcast op | Element types | Result |
//! | --- | --- | --- |
//! | [`Add`], [`Mul`] | all | the element type |
//! | [`Sub`], [`AddScaled`], [`SubScaled`] | all but `bool` | the element type |
//! | [`Div`] | all | the element type; `f64` for integers and `bool` |
//! | [`Minimum`], [`Maximum`] | all but complex | the element type |
//! | [`Equal`], [`NotEqual`] | all | `bool` |
//! | [`Less`], [`LessEqual`], [`Greater`], [`GreaterEqual`] | all but complex | `bool` |
//!
//! | Element type | *wide* | *float* | *real* |
//! | --- | --- | --- | --- |
//! | `i8` to `i64` | `i64`, wrapping | `f64` | `f64` |
//! | `u8` to `u64`, `bool` | `u64`, wrapping | `f64` | `f64` |
//! | `f16`, `bf16`, `f32` | `f32` | `f32` | `f32` |
//! | `f64` | `f64` | `f64` | `f64` |
//! | `Complex<f32>`, `Complex<f64>` | the same | the same | `f32`, `f64` |

mod arithmetic;
mod binary;
mod comparisons;
mod each_part;
pub(crate) mod elementwise;
mod exponentials;
mod extremes;
pub(crate) mod factor;
mod folds;
pub(crate) mod gate;
pub(crate) mod intake;
mod logic;
mod moments;
mod norms;
pub(crate) mod pair;
mod rescues;
pub(crate) mod skipping;
mod statistics;
pub(crate) mod traits;

pub use arithmetic::*;
pub use binary::*;
pub use comparisons::*;
pub use exponentials::*;
pub use extremes::*;
pub use logic::*;
pub use norms::*;
pub use pair::counts::*;
pub use pair::distances::*;
pub use pair::products::*;
pub use skipping::SkipNan;
pub use statistics::*;

/// The slice functions of every family.
pub(crate) mod functions {
    pub use super::arithmetic::functions::*;
    pub use super::exponentials::functions::*;
    pub use super::extremes::functions::*;
    pub use super::logic::functions::*;
    pub use super::norms::functions::*;
    pub use super::pair::counts::functions::*;
    pub use super::pair::distances::functions::*;
    pub use super::pair::products::functions::*;
    pub use super::statistics::functions::*;
}

/// Calls `callback!(Op, function, name, Type);` for every op of one input in [`op`](crate::op),
/// and each element type that it takes. The calls may be items or statements.
///
/// | Argument | Fragment | Example |
/// | --- | --- | --- |
/// | The op's name in `op`. Each op has a `Default`. | `ident` | `L2Norm` |
/// | The name of its slice function | `ident` | `l2_norm` |
/// | A name for the element type | `ident` | `f16`, `complex32` |
/// | The element type, which needs no import | `ty` | `Complex<f32>` |
///
/// Later releases may add calls. [`SkipNan`] is not listed, since it takes any op.
///
/// ```
/// let mut float_ops = Vec::new();
/// macro_rules! collect {
///     ($op:ident, $function:ident, f32, $type:ty) => {
///         float_ops.push(format!("{:?}", lanefold::op::$op::default()))
///     };
///     ($($other:tt)*) => {};
/// }
/// lanefold::for_each_reduction!(collect);
/// assert!(float_ops.contains(&"Var { ddof: 0 }".to_string()));
/// ```
#[macro_export]
macro_rules! for_each_reduction {
    ($callback:ident) => {
        $crate::__for_each_arithmetic!($callback);
        $crate::__for_each_extreme!($callback);
        $crate::__for_each_statistic!($callback);
        $crate::__for_each_norm!($callback);
        $crate::__for_each_exponential!($callback);
        $crate::__for_each_logic!($callback);
    };
}

/// As [`for_each_reduction!`], for the pair ops.
///
/// ```
/// let mut complex_ops = Vec::new();
/// macro_rules! collect {
///     ($op:ident, $function:ident, complex64, $type:ty) => {
///         complex_ops.push(stringify!($function))
///     };
///     ($($other:tt)*) => {};
/// }
/// lanefold::for_each_pair_reduction!(collect);
/// assert!(complex_ops.contains(&"dot"));
/// ```
#[macro_export]
macro_rules! for_each_pair_reduction {
    ($callback:ident) => {
        $crate::__for_each_product!($callback);
        $crate::__for_each_distance!($callback);
        $crate::__for_each_count!($callback);
    };
}

/// As [`for_each_reduction!`], for the broadcast ops. They have no slice function, so the calls are
/// `callback!(Op, name, Type);`.
///
/// ```
/// let mut types = Vec::new();
/// macro_rules! collect {
///     (Sub, $name:ident, $type:ty) => { types.push(stringify!($name)) };
///     ($($other:tt)*) => {};
/// }
/// lanefold::for_each_broadcast!(collect);
/// assert!(types.contains(&"f16") && !types.contains(&"bool"));
/// ```
#[macro_export]
macro_rules! for_each_broadcast {
    ($callback:ident) => {
        $crate::__for_each_binary!($callback);
        $crate::__for_each_comparison!($callback);
    };
}
