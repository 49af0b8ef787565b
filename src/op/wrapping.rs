//! Sums, products and dot products of integers, modulo 2⁶⁴.

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::folds::PlainProduct;
use super::params::{Op, Params};
use super::traits::{Accumulate, BuiltIn, OneInput, Takes, TwoInputs};
use super::{Dot, Prod, Sum};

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
        inline_finish = true;

        fn finish(sum: State) -> V { sum }
    }

    /// What `Wrapping(Prod)` runs for integers.
    pub op WrappingProd {
        types {
            bool => { lane: Native, total: Wide, output: Wide },
            u64 | i64 => { lane: Wide, output: Wide },
            integers => { through: ToLanes<Wide>, lane: Wide, output: Wide },
        }
        fold = PlainProduct;
        empty = 1;

        fn finish(product: State) -> V { product }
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

            fn finish(sum: State) -> V { sum }
        }
    }
}

/// An op that [`Wrapping`] takes.
#[diagnostic::on_unimplemented(message = "`Wrapping` takes `Sum`, `Prod` and `Dot`, not `{Self}`")]
pub trait Wraps<T>: Op {
    /// The op that runs for elements of type `T`.
    type Modular;
}

macro_rules! wraps {
    ($($op:ident: $modular:ident;)*) => {$(
        wraps!(@each $op: $modular for bool u8 u16 u32 u64 usize i8 i16 i32 i64);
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
    const INPUTS: usize = O::INPUTS;

    #[inline]
    fn params(&self) -> Params {
        self.0.params()
    }

    fn of_members(params: &[Params]) -> Option<Self> {
        O::of_members(params).map(Self)
    }
}

impl<O: OneInput> OneInput for Wrapping<O> {}
impl<O: TwoInputs> TwoInputs for Wrapping<O> {}

impl<O: Wraps<T>, T> Takes<T> for Wrapping<O> {
    type Declared = (O::Modular,);
}
