//! Selection: quantiles, and the few largest or smallest elements. Neither is a fold.
//!
//! A *line* is the elements that one result is selected from, or the whole axis that slices, groups or windows cut into
//! *segments*. A *panel* is some short lines side by side, so that a vector has one of them in each lane.

pub(crate) mod builder;
mod kernel;
mod lines;
mod ordered;
pub(crate) mod quantile;
pub(crate) mod top;
