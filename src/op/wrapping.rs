//! Sums, products and dot products of integers, modulo 2⁶⁴.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::traits::{Accumulate, BuiltIn, Op, PairReduction, Params, Reduction, Total};
use super::{Dot, Prod, Sum};
use crate::Element;

/// [`Sum`], [`Prod`] or [`Dot`] in modular arithmetic: an integer result wraps to 64 bits, where the op
/// alone gives [`Error::Overflow`](crate::Error::Overflow). For any other type it is the op itself.
///
/// ```
/// use lanefold::op::{Sum, Wrapping};
/// use lanefold::reduce;
///
/// assert!(reduce(Sum, &[i64::MAX, 1]).scalar().is_err());
/// assert_eq!(reduce(Wrapping(Sum), &[i64::MAX, 1]).scalar()?, i64::MIN);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wrapping<O>(pub O);

lanefold_macros::reductions! {
    crate;
    list __for_each_wrapping;

    /// What `Wrapping(Sum)` runs for integers.
    pub op WrappingSum {
        types {
            bool | u8 => { lane: u16, row_lane: u32, total: Wide, output: Wide },
            i8 => { lane: i16, row_lane: i32, total: Wide, output: Wide },
            u16 => { lane: u32, total: Wide, output: Wide },
            i16 => { lane: i32, total: Wide, output: Wide },
            integers => { lane: Wide, output: Wide },
        }
        fold = Sum;
        empty = 0;
        fused = true;

        fn finish(sum: State) -> Output { sum.get() }
    }

    /// What `Wrapping(Prod)` runs for integers.
    pub op WrappingProd {
        types {
            bool => { lane: Native, total: Wide, output: Wide },
            u64 | i64 => { lane: Wide, output: Wide },
            integers => { through: Converted<Wide>, lane: Wide, output: Wide },
        }
        state = V;
        empty = 1;

        fn identity() -> State { V::one() }
        fn step(product: State, x: V) -> State { product * x }
        fn merge(a: State, b: State) -> State { a * b }
        fn finish(product: State) -> Output { product.get() }
    }
}

pub use pair::*;

mod pair {
    use super::Dot;

    lanefold_macros::reductions! {
        crate;
        list __for_each_wrapping_pair;

        /// What `Wrapping(Dot)` runs for integers.
        pub pair op WrappingDot {
            types {
                bool | u8 | i8 => { lane: i32, total: Wide, output: Wide },
                integers => { lane: Wide, output: Wide },
            }
            fold = Dot;
            empty = 0;

            fn finish(sum: State) -> Output { sum.get() }
        }
    }
}

/// An op that [`Wrapping`] takes.
#[diagnostic::on_unimplemented(message = "`Wrapping` takes `Sum`, `Prod` and `Dot`, not `{Self}`")]
pub trait Wraps<T>: Op {
    /// The op that runs for elements of type `T`.
    type Modular: Default;
}

macro_rules! wraps {
    ($($op:ident: $modular:ident;)*) => {$(
        wraps!(@each $op: $modular for bool u8 u16 u32 u64 i8 i16 i32 i64);
        wraps!(@each $op: $op for f16 bf16 f32 f64 Complex32 Complex64);
    )*};
    (@each $op:ident: $modular:ident for $($element:ident)*) => {$(
        impl Wraps<$element> for $op {
            type Modular = $modular;
        }
    )*};
}

wraps! {
    Sum: WrappingSum;
    Prod: WrappingProd;
    Dot: WrappingDot;
}

impl<O: Accumulate> Accumulate for Wrapping<O> {}
impl<O: Accumulate> BuiltIn for Wrapping<O> {}

impl<O: Op> Op for Wrapping<O> {
    const NAME: &'static str = O::NAME;

    #[inline]
    fn params(&self) -> Params {
        self.0.params()
    }
}

/// None of these ops has a rescue, or any other function of a total but `finish`.
impl<O: Wraps<T, Modular = M>, M: Reduction<T>, T: Element> Reduction<T> for Wrapping<O> {
    type Output = M::Output;
    type Intake = M::Intake;
    type Fold = M::Fold;
    type Lane = M::Lane;
    type RowLane = M::RowLane;
    type Total = M::Total;
    type Tally = M::Tally;
    type Rescue = M::Rescue;

    const EMPTY: Option<M::Output> = M::EMPTY;
    const IF_ALL_MASKED: Option<M::Output> = M::IF_ALL_MASKED;
    const RESCUES: bool = false;
    const FITS: Option<u64> = None;
    const SETTLES: bool = false;
    const FUSED: bool = M::FUSED;

    #[inline(always)]
    fn finish(total: Total<M, T>, count: M::Total, params: &Params) -> M::Output {
        M::finish(total, count, params)
    }
}

impl<O: Wraps<T, Modular = M>, M: PairReduction<T> + Default, T: Element> PairReduction<T>
    for Wrapping<O>
{
    type Output = M::Output;
    type Inner = M::Inner;

    #[inline]
    fn inner(self) -> M::Inner {
        M::default().inner()
    }
}
