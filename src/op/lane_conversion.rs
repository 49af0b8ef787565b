//! The conversions of real elements, one lane at a time, for a backend that records a whole op. They give the
//! bits that the loops in `conversion` do.

use super::conversion::{
    Bits, Conversion, Direct, Modulus, Nonzero, Power, ToLanes, are_moderate_powers,
};
use super::params::{Param, Params};
use crate::array::Element;
use crate::simd::{Float, Lane, Parameter, Simd, Vector};

/// A conversion as vector code, for a backend of one lane.
pub trait LaneConversion<T: Element>: Conversion<T> {
    /// What the kernels read for the real element `x`.
    fn lane<S: Simd>(x: S::Reg<T::Part>, params: &Params) -> S::Reg<Self::Stored>;
}

impl<T: Element> LaneConversion<T> for Direct {
    fn lane<S: Simd>(x: S::Reg<T::Part>, _: &Params) -> S::Reg<T::Part> {
        x
    }
}

impl<T: Element, L: Lane> LaneConversion<T> for Bits<L> {
    fn lane<S: Simd>(x: S::Reg<T::Part>, _: &Params) -> S::Reg<L> {
        S::bitcast::<T::Part, L>(x)
    }
}

impl<T: Element, L: Lane> LaneConversion<T> for ToLanes<L> {
    fn lane<S: Simd>(x: S::Reg<T::Part>, _: &Params) -> S::Reg<L> {
        S::widen::<T::Part, L>(x)
    }
}

impl<T: Element, L: Lane> LaneConversion<T> for Modulus<L> {
    fn lane<S: Simd>(x: S::Reg<T::Part>, _: &Params) -> S::Reg<L> {
        if L::FLOAT {
            Vector::<S, L>(S::widen::<T::Part, L>(x)).abs().0
        } else {
            Vector::<S, i64>(S::widen::<T::Part, i64>(x)).abs().convert::<L>().0
        }
    }
}

impl<T: Element<Part: Lane>, L: Lane> LaneConversion<T> for Nonzero<L> {
    fn lane<S: Simd>(x: S::Reg<T::Part>, _: &Params) -> S::Reg<L> {
        Vector::<S, L>::one().replace(Vector::<S, T::Part>(x).equals(0).for_lanes(), 0).0
    }
}

impl<T: Element, L: Float> LaneConversion<T> for Power<L> {
    fn lane<S: Simd>(x: S::Reg<T::Part>, params: &Params) -> S::Reg<L> {
        let size = Vector::<S, L>(<Modulus<L> as LaneConversion<T>>::lane::<S>(x, params));
        let p = Vector::<S, f64>::of(Parameter::new(0, f64::from_word(params.0[0])));
        let power = size
            .replace((are_moderate_powers(p) & !p.equals(1)).for_lanes(), size.powf(p.convert()));
        power
            .replace(p.equals(2).for_lanes(), size * size)
            .replace(p.equals(3).for_lanes(), size * size * size)
            .0
    }
}
