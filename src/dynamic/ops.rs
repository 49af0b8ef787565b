//! The ops as one enum, which is made from their declarations.

use std::str::FromStr;

use crate::op::with_all_ops;
use crate::{Error, op};

/// An op's own type, from the variant for it.
pub(super) trait Typed: Sized {
    const NUMBER: Number;

    fn of(op: Op) -> Option<Self>;
}

macro_rules! ops {
    ($($name:ident $({ $($field:ident: $type:ty = $default:expr),* })? $(($factor:ident))?,)* ; $($wrapping:ident($wrapped:ident),)*) => {
        /// Any op of [`op`](crate::op) but `SkipNan`, which is [a step](super::Call::skip_nan). It is made from that op, or parsed from its name, in
        /// either case and with or without underscores. A parsed op has a `ddof` and an `eps` of 0, a `p`
        /// of 2, a `q` of 0.5, and a factor of 1.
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
                $name $({ $($field: $type),* })? $((ops!(@float $factor)))?,
            )*
            $(
                #[doc = concat!("[`op::Wrapping`] of [`op::", stringify!($wrapped), "`], for integers and `bool`")]
                $wrapping,
            )*
        }

        /// Where each op is in [`Op::ALL`].
        #[derive(Clone, Copy)]
        pub(super) enum Number { $($name,)* $($wrapping,)* }

        impl Op {
            pub(super) const fn number(self) -> Number {
                match self {
                    $(Self::$name { .. } => Number::$name,)*
                    $(Self::$wrapping => Number::$wrapping,)*
                }
            }

            /// Every op, as it is parsed.
            ///
            /// ```
            /// assert!(lanefold::dynamic::Op::ALL.iter().any(|op| op.name() == "Dot"));
            /// ```
            pub const ALL: &[Self] = &[$(Self::$name $({ $($field: $default),* })? $((ops!(@one $factor)))?,)* $(Self::$wrapping,)*];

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
                fn from(op::$name $({ $($field),* })? $(($factor))?: op::$name) -> Self {
                    Self::$name $({ $($field),* })? $(($factor))?
                }
            }

            impl Typed for op::$name {
                const NUMBER: Number = Number::$name;

                fn of(op: Op) -> Option<Self> {
                    let Op::$name $({ $($field),* })? $(($factor))? = op else { return None };
                    Some(Self $({ $($field),* })? $(($factor))?)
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
                const NUMBER: Number = Number::$wrapping;

                fn of(op: Op) -> Option<Self> {
                    (op == Op::$wrapping).then_some(Self)
                }
            }
        )*
    };
    (@float $factor:ident) => { f64 };
    (@one $factor:ident) => { 1.0 };
}

macro_rules! with_wrapping {
    ($($ops:tt)*) => {
        ops! { $($ops)* Median, Quantile { q: f64 = 0.5 },; WrappingSum(Sum), WrappingProd(Prod), WrappingDot(Dot), }
    };
}

with_all_ops!(with_wrapping);

impl Op {
    pub(super) fn is_quantile(self) -> bool {
        matches!(self, Self::Median | Self::Quantile { .. })
    }
}

impl FromStr for Op {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        super::find("op", name, Self::ALL, Self::name)
    }
}
