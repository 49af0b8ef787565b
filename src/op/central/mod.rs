//! Statistics of the distances from a mean, beyond the variance. All are folded in `f64`, which has the range for
//! the powers of any narrower type.

mod centre;
mod co_moments;
pub(super) mod covariances;
mod power_sums;
mod rescaled;
pub(super) mod shape;
mod unbounded;
pub(super) mod weighted;
mod weighted_sums;
