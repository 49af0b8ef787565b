//! The ops: reductions of one input, those of a pair of inputs, those that broadcast, and those that normalise.
//!
#![doc = include_str!("../../docs/ops.md")]
//!
//! Most results have one of three types, which [`reductions!`](crate::reductions) has names for:
//!
//! | Element type | `Wide` | `Float` | `Real` |
//! | --- | --- | --- | --- |
//! | `i8` to `i64` | `i64` | `f64` | `f64` |
//! | `u8` to `u64`, `bool` | `u64` | `f64` | `f64` |
//! | `f16`, `bf16`, `f32` | `f32` | `f32` | `f32` |
//! | `f64` | `f64` | `f64` | `f64` |
//! | `Complex<f32>`, `Complex<f64>` | the same | the same | `f32`, `f64` |
//!
//! | Over an axis of length 0 | The result is |
//! | --- | --- |
//! | Minima, maxima and their indices | an error |
//! | Means, variances, quantiles and the other statistics; cosines; [`Hamming`] | NaN |
//! | [`Prod`]; [`All`]; [`BitAnd`]; [`LogSumExp`] | 1; true; all ones; −∞ |
//! | The rest | 0, or false |

mod arithmetic;
mod binary;
mod central;
mod comparisons;
mod complex_retries;
pub(crate) mod conversion;
pub(crate) mod declaration;
mod each_part;
pub(crate) mod elementwise;
mod exact;
mod exponentials;
mod extremes;
pub(crate) mod factor;
pub(crate) mod filter;
pub(crate) mod fold;
mod folds;
mod half_extremes;
mod integer_moments;
#[cfg(feature = "cuda")]
pub(crate) mod lane_conversion;
mod logic;
pub(crate) mod members;
mod moments;
pub(crate) mod normalization;
mod normalizing;
mod norms;
pub(crate) mod pair;
pub(crate) mod params;
mod products;
mod quantiles;
pub(crate) mod real;
mod retries;
mod scaled_moments;
pub(crate) mod skipping;
mod statistics;
pub(crate) mod traits;
mod tuples;
pub(crate) mod unrounded;
#[doc(hidden)]
pub mod wrapping;

pub use arithmetic::*;
pub use binary::*;
pub use central::covariances::*;
pub use central::shape::*;
pub use central::weighted::*;
pub use comparisons::*;
pub use exponentials::*;
pub use extremes::*;
pub use logic::*;
pub use normalizing::*;
pub use norms::*;
pub use pair::counts::*;
pub use pair::distances::*;
pub use pair::products::*;
pub use quantiles::{Median, Quantile};
pub use skipping::SkipNan;
pub use statistics::*;
pub use wrapping::Wrapping;

/// The slice functions of every family.
pub(crate) mod functions {
    pub use super::arithmetic::functions::*;
    pub use super::central::covariances::functions::*;
    pub use super::central::shape::functions::*;
    pub use super::central::weighted::functions::*;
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
/// | A name for the element type | `ident` | `f16`, `complex_f32` |
/// | The element type, which needs no import | `ty` | `Complex<f32>` |
///
/// Later releases may add calls. [`SkipNan`] and [`Wrapping`] are not listed, since they take other ops. Nor are [`Median`]
/// and [`Quantile`], which are not a [`Reduction`](crate::Reduction).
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
        $crate::op::__for_each_arithmetic!($callback);
        $crate::op::__for_each_extreme!($callback);
        $crate::op::__for_each_statistic!($callback);
        $crate::op::__for_each_shape!($callback);
        $crate::op::__for_each_norm!($callback);
        $crate::op::__for_each_exponential!($callback);
        $crate::op::__for_each_logic!($callback);
    };
}

/// As [`for_each_reduction!`], for the pair ops.
///
/// ```
/// let mut complex_ops = Vec::new();
/// macro_rules! collect {
///     ($op:ident, $function:ident, complex_f64, $type:ty) => {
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
        $crate::op::__for_each_product!($callback);
        $crate::op::__for_each_distance!($callback);
        $crate::op::__for_each_count!($callback);
        $crate::op::__for_each_weighted!($callback);
        $crate::op::__for_each_covariance!($callback);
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
        $crate::op::__for_each_binary!($callback);
        $crate::op::__for_each_comparison!($callback);
    };
}

/// As [`for_each_broadcast!`], for the ops of [`normalize`](crate::normalize()).
///
/// ```
/// let mut ops = Vec::new();
/// macro_rules! collect {
///     ($op:ident, f32, $type:ty) => { ops.push(stringify!($op)) };
///     ($($other:tt)*) => {};
/// }
/// lanefold::for_each_normalization!(collect);
/// assert!(ops.contains(&"Softmax"));
/// ```
#[macro_export]
macro_rules! for_each_normalization {
    ($callback:ident) => {
        $crate::op::__for_each_normalizing!($callback);
    };
}

/// The broadcast ops whose results have the type of their operands.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_arithmetic_broadcast {
    ($callback:ident) => {
        $crate::op::__for_each_binary!($callback);
    };
}

/// Calls `callback!` once, with the name and the fields of every op of every family.
#[cfg(feature = "dynamic")]
macro_rules! with_all_ops {
    ($callback:ident) => {
        with_all_ops! {
            $callback [
                __for_each_arithmetic __for_each_extreme __for_each_statistic __for_each_shape __for_each_norm
                __for_each_exponential __for_each_logic __for_each_product __for_each_distance
                __for_each_count
__for_each_weighted __for_each_covariance __for_each_binary __for_each_comparison __for_each_normalizing
            ]
        }
    };
    ($callback:ident [$list:ident $($later:ident)*] $($ops:tt)*) => {
        $crate::op::$list! { with_all_ops { $callback [$($later)*] $($ops)* } }
    };
    ($callback:ident [] $($ops:tt)*) => {
        $callback! { $($ops)* }
    };
}

#[cfg(feature = "dynamic")]
pub(crate) use with_all_ops;
