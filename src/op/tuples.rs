//! Tuples of ops as reductions, and the filters around them.

use super::declaration::Declaration;
use super::members::{Members, declarations};
use super::params::{Op, Params};
use super::skipping::{Masked, SkipNan};
use super::traits::{OneInput, Reduction, Takes};
use crate::Error;
use crate::array::{Element, FloatElement};

macro_rules! tuples {
    ($($count:literal: $($op:ident $index:tt),*; $($spare:ident)*;)*) => {$(
        impl<$($op: Op),*> Op for ($($op,)*) {
            const NAME: &'static str = "a tuple";

            #[inline]
            fn params(&self) -> Params {
                self.0.params()
            }

            #[inline]
            fn member(&self, number: usize) -> (&'static str, Params) {
                [$(self.$index.member(0)),*][number]
            }

            fn of_members(params: &[Params]) -> Option<Self> {
                Some(($($op::of_members(params.get($index..)?)?,)*))
            }

            #[inline]
            fn check_params(&self) -> Result<(), Error> {
                $(self.$index.check_params()?;)*
                Ok(())
            }
        }

        impl<$($op: OneInput),*> OneInput for ($($op,)*) {}

        impl<$($op: Reduction<T>,)* T: Element> Takes<T> for ($($op,)*) {
            type Declared = ($($op::Members,)*);
        }

        impl<$($op: Members<T>,)* T: Element> Members<T> for ($($op,)*) {
            type Output = ($($op::Output,)*);
            declarations!($($op::First),* $(, $spare::First)*);
            const COUNT: usize = {
                assert!(true $(&& $op::COUNT == 1)*, "a tuple of ops cannot hold another tuple");
                $count
            };
        }
    )*};
}

tuples! {
    2: A 0, B 1; A A A A;
    3: A 0, B 1, C 2; A A A;
    4: A 0, B 1, C 2, D 3; A A;
    5: A 0, B 1, C 2, D 3, E 4; A;
    6: A 0, B 1, C 2, D 3, E 4, F 5; ;
}

macro_rules! filtered {
    ($($filter:ident: $elements:path;)*) => {$(
        impl<M: Members<T>, T: $elements> Members<T> for $filter<M> {
            type Output = M::Output;
            declarations!(
                $filter<M::First>, $filter<M::Second>, $filter<M::Third>,
                $filter<M::Fourth>, $filter<M::Fifth>, $filter<M::Sixth>
            );
            const COUNT: usize = M::COUNT;

            #[inline(always)]
            fn of_only(result: <M::First as Declaration<T>>::Output) -> M::Output {
                M::of_only(result)
            }
        }
    )*};
}

filtered! {
    Masked: Element;
    SkipNan: FloatElement;
}
