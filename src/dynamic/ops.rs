//! The ops as one enum. The calls name each declared op's variant, so a missing one does not compile.

use std::str::FromStr;

use crate::{Error, op};

/// An op's own type, from the variant for it.
pub(super) trait Typed: Sized {
    fn of(op: Op) -> Option<Self>;
}

macro_rules! ops {
    ($($name:ident $({ $field:ident: $type:ty = $default:expr })? $(($factor:ident))?,)* ; $($wrapping:ident($wrapped:ident),)*) => {
        /// Any op of [`op`](crate::op) but `SkipNan`. It is made from that op, or parsed from its name, in
        /// either case and with or without underscores. A parsed op has a `ddof` and an `eps` of 0, a `p`
        /// of 2, and a factor of 1.
        ///
        /// ```
        /// use lanefold::dynamic::Op;
        /// use lanefold::op;
        ///
        /// assert_eq!("l2_norm".parse(), Ok(Op::L2Norm));
        /// assert_eq!(Op::from(op::Var { ddof: 1 }), Op::Var { ddof: 1 });
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each field is that of the op")]
        pub enum Op {
            $(
                #[doc = concat!("[`op::", stringify!($name), "`]")]
                $name $({ $field: $type })? $((ops!(@float $factor)))?,
            )*
            $(
                #[doc = concat!("[`op::Wrapping`] of [`op::", stringify!($wrapped), "`], for integers and `bool`")]
                $wrapping,
            )*
        }

        impl Op {
            /// Every op, as it is parsed.
            ///
            /// ```
            /// assert!(lanefold::dynamic::Op::ALL.iter().any(|op| op.name() == "Dot"));
            /// ```
            pub const ALL: &[Self] = &[$(Self::$name $({ $field: $default })? $((ops!(@one $factor)))?,)* $(Self::$wrapping,)*];

            /// Its variant's name.
            ///
            /// ```
            /// assert_eq!(lanefold::dynamic::Op::Std { ddof: 1 }.name(), "Std");
            /// ```
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                    $(Self::$wrapping => stringify!($wrapping),)*
                }
            }
        }

        $(
            impl From<op::$name> for Op {
                fn from(op::$name $({ $field })? $(($factor))?: op::$name) -> Self {
                    Self::$name $({ $field })? $(($factor))?
                }
            }

            impl Typed for op::$name {
                #[inline]
                fn of(op: Op) -> Option<Self> {
                    let Op::$name $({ $field })? $(($factor))? = op else { return None };
                    Some(Self $({ $field })? $(($factor))?)
                }
            }
        )*

        $(
            impl From<op::Wrapping<op::$wrapped>> for Op {
                fn from(_: op::Wrapping<op::$wrapped>) -> Self {
                    Self::$wrapping
                }
            }

            impl Typed for op::wrapping::$wrapping {
                #[inline]
                fn of(op: Op) -> Option<Self> {
                    (op == Op::$wrapping).then_some(Self)
                }
            }
        )*
    };
    (@float $factor:ident) => { f64 };
    (@one $factor:ident) => { 1.0 };
}

ops! {
    Sum, Prod, Mean, Min, Max, MinMax, ArgMin, ArgMax, ArgMinMax,
    Var { ddof: usize = 0 }, Std { ddof: usize = 0 }, MeanVar { ddof: usize = 0 },
    SumSquares, L1Norm, L2Norm, LinfNorm, LpNorm { p: f64 = 2.0 }, LogSumExp,
    Any, All, CountNonzero, BitAnd, BitOr, BitXor,
    Dot, Manhattan, Chebyshev, SquaredEuclidean, Euclidean, CosineSimilarity, CosineDistance,
    Jaccard, Hamming, BitHamming, Mismatches { eps: f64 = 0.0 },
    Add, Sub, Mul, Div, AddScaled(alpha), SubScaled(alpha), Minimum, Maximum,
    Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
    ;
    WrappingSum(Sum), WrappingProd(Prod), WrappingDot(Dot),
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        super::find("op", name, Self::ALL, Self::name)
    }
}
