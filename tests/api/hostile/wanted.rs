//! Which results agree with the model's.

use std::fmt::Debug;

/// The unit of the documented error bounds.
pub const U: f64 = f32::EPSILON as f64 / 2.0;

pub trait Wanted<R>: Debug {
    fn admits(&self, found: &R) -> bool;
}

impl Wanted<usize> for usize {
    fn admits(&self, found: &usize) -> bool {
        self == found
    }
}

impl Wanted<f32> for f32 {
    fn admits(&self, found: &f32) -> bool {
        self == found || self.is_nan() && found.is_nan()
    }
}

impl<A: Wanted<X>, B: Wanted<Y>, X, Y> Wanted<(X, Y)> for (A, B) {
    fn admits(&self, found: &(X, Y)) -> bool {
        self.0.admits(&found.0) && self.1.admits(&found.1)
    }
}

/// A result that rounds, with its documented bound.
#[derive(Clone, Copy, Debug)]
pub struct Near {
    pub value: f64,
    pub within: f64,
}

impl From<f32> for Near {
    fn from(value: f32) -> Self {
        Self { value: value.into(), within: 0.0 }
    }
}

impl Wanted<f32> for Near {
    fn admits(&self, found: &f32) -> bool {
        let is_close = (self.value - f64::from(*found)).abs() <= self.within;
        (self.value as f32).admits(found) || self.value.is_finite() && is_close
    }
}
