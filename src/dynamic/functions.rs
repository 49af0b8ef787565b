//! The short form of each call that needs no step of [`Call`].

use super::arrays::{DynArray, DynView};
use super::call::{Call, example};
use super::catalog::Catalog;
use super::ops::Op;
use super::options::Options;
use crate::{Error, Groups, Slices, Windows};

/// As [`reduce`](crate::reduce()).
///
#[doc = example!("let results = reduce(Op::Max, &x, &Options::new().axes(&[0]))?;")]
pub fn reduce<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce(op, x, options).run()
}

/// As [`reduce_slices`](crate::reduce_slices).
///
#[doc = example!("let results = reduce_slices(Op::Max, &x, 0, lanefold::Slices::offsets(&[0, 1, 2]), &Options::new())?;")]
pub fn reduce_slices<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    axis: isize,
    slices: Slices<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_slices(op, x, axis, slices, options).run()
}

/// As [`reduce_groups`](crate::reduce_groups).
///
#[doc = example!("let results = reduce_groups(Op::Mean, &x, 0, lanefold::Groups::labels(&[1, 0], 2), &Options::new())?;")]
pub fn reduce_groups<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    axis: isize,
    groups: Groups<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_groups(op, x, axis, groups, options).run()
}

/// As [`scan`](crate::scan()), forwards.
///
#[doc = example!("let results = scan(Op::Sum, &x, -1, &Options::new())?;")]
pub fn scan<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    axis: isize,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::scan(op, x, axis, options).run()
}

/// As [`reduce_windows`](crate::reduce_windows).
///
#[doc = example!("let results = reduce_windows(Op::Mean, &x, 0, lanefold::Windows::trailing(2), &Options::new())?;")]
pub fn reduce_windows<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    axis: isize,
    windows: Windows<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_windows(op, x, axis, windows, options).run()
}

/// As [`reduce_pair`](crate::reduce_pair).
///
#[doc = example!("let results = reduce_pair(Op::Dot, &x, &x, &Options::new().axes(&[-1]))?;")]
pub fn reduce_pair<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_pair(op, x, y, options).run()
}

/// As [`reduce_all_pairs`](crate::reduce_all_pairs).
///
#[doc = example!("let results = reduce_all_pairs(Op::Euclidean, &x, &x, &Options::new())?;")]
pub fn reduce_all_pairs<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_all_pairs(op, x, y, options).run()
}

/// As [`ReduceAllPairs::smallest`](crate::ReduceAllPairs::smallest): the values, and then the indices.
///
#[doc = example!("let results = smallest(Op::Euclidean, &x, &x, 1, &Options::new())?;")]
pub fn smallest<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    k: usize,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_all_pairs(op, x, y, options).smallest(k)
}

/// As [`ReduceAllPairs::largest`](crate::ReduceAllPairs::largest): the values, and then the indices.
///
#[doc = example!("let results = largest(Op::CosineSimilarity, &x, &x, 1, &Options::new())?;")]
pub fn largest<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    k: usize,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::reduce_all_pairs(op, x, y, options).largest(k)
}

/// As [`broadcast`](crate::broadcast()), for operands of one type.
///
#[doc = example!("let results = broadcast(Op::AddScaled(0.5), &x, &x, &Options::new())?;")]
pub fn broadcast<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    y: &DynView<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::broadcast(op, x, y, options).run()
}

/// As [`normalize`](crate::normalize()).
///
#[doc = example!("let results = normalize(Op::Softmax, &x, &Options::new())?;")]
pub fn normalize<C: Catalog>(
    op: Op,
    x: &DynView<'_>,
    options: &Options<C>,
) -> Result<Vec<DynArray>, Error> {
    Call::normalize(op, x, options).run()
}
