//! Reductions of the groups that labels make along one axis.

use std::fmt;
use std::marker::PhantomData;

use super::labels::Groups;
use super::setup::Grouping;
use super::table::group_tables;
use crate::Error;
use crate::aggregate::{Aggregate, Family, Method, SetupOf, aggregating};
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::output::slots::ResultType;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, example, steps};
use crate::input::arrays::Input;
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::op::members::Members;
use crate::op::params::Op;
use crate::op::traits::Reduction;
use crate::select::quantile::segments::Cut;

/// Starts a reduction of each group of positions on one axis, by any op that [`reduce`](crate::reduce()) takes.
///
/// The result has the input's shape, with the length of `axis` replaced by the number of groups. A negative axis counts
/// from the end. The index that an arg op gives counts along the whole axis.
///
/// ```
/// use lanefold::{Groups, View, op, reduce_groups};
///
/// // One step of k-means: three points, in two clusters.
/// let points = View::new(&[1.0f32, 10.0, 5.0, 50.0, 3.0, 30.0], &[3, 2])?;
/// let centroids = reduce_groups(op::Mean, &points, 0, Groups::labels(&[0, 1, 0], 2)).run()?;
/// assert_eq!(centroids.shape(), [2, 2]);
/// assert_eq!(centroids.as_slice(), [2.0, 20.0, 5.0, 50.0]);
///
/// let peaks = reduce_groups(op::ArgMax, &[4u8, 9, 7, 2], -1, Groups::labels(&[0, 1, 0, 1], 2)).run()?;
/// assert_eq!(peaks.as_slice(), [2, 1]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// An empty group is no error, and has the result of an empty [slice](crate::reduce_slices). Each group has the accuracy
/// of any other reduction, however uneven they are. Labels that do not decrease give the bits of those slices.
///
/// A fold sorts and copies nothing. It holds a few of the op's states for each result, and with few groups, a few more
/// for each thread. A [`Quantile`](crate::op::Quantile) holds an index for each label, unless the labels are sorted.
pub fn reduce_groups<'a, O, X>(
    op: O,
    input: &'a X,
    axis: isize,
    groups: Groups<'a>,
) -> ReduceGroups<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Aggregate<X::Elem>,
{
    ReduceGroups::new(op, input.lend(), Grouping { tables: &[], axis, groups })
}

/// A reduction of groups by op `O`, of elements `T` to results `U`, being set up. [`reduce_groups`] makes one.
///
/// No step fails by itself: a bad argument is reported by the call that runs the reduction, before anything is written.
/// As text, it is what [`explain`](Self::explain) prints.
///
/// ```
/// # use lanefold::*;
/// let call: ReduceGroups<_, f32, f32> = reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[0, 0], 1));
/// assert_eq!(call.scalar()?, 3.0);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[must_use = "a reduction does nothing until it is run"]
pub struct ReduceGroups<'a, O: Aggregate<T>, T: Element, U> {
    op: O,
    inputs: [Lent<'a>; 1],
    setup: SetupOf<'a, O, T>,
    family: Grouping<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: Aggregate<T>, T: Element> ReduceGroups<'a, O, T, O::Output> {
    cast_step!(
        ReduceGroups { op, inputs, setup, family, element },
        "reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[0, 0], 1))"
    );
}

impl<'a, O, T, U> ReduceGroups<'a, O, T, U>
where
    O: Aggregate<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        Aggregate<T>, "reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[0, 0], 1))";
        /// The result of an empty group, and wherever a mask or `SkipNan` leaves nothing.
        ///
        /// ```
        /// use lanefold::{Groups, op, reduce_groups};
        ///
        /// let means = reduce_groups(op::Mean, &[3.0f32, 5.0], 0, Groups::labels(&[2, 0], 3));
        /// assert_eq!(means.if_empty(0.0).run()?.as_slice(), [5.0, 0.0, 3.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        if_empty,
        serial,
        isa,
        run,
        scalar,
        /// ```
        /// # use lanefold::*;
        /// let mut sums = [0.0; 2];
        /// reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[1, 0], 2)).run_into(&mut sums)?;
        /// assert_eq!(sums, [2.0, 1.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        run_into,
        /// As [`Reduce::accumulate_into`](crate::Reduce::accumulate_into). The result of an empty group is combined like
        /// any other.
        ///
        /// ```
        /// # use lanefold::*;
        /// let mut sums = [10.0, 20.0];
        /// reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[1, 0], 2)).accumulate_into(&mut sums)?;
        /// assert_eq!(sums, [12.0, 21.0]);
        /// # Ok::<(), lanefold::Error>(())
        /// ```
        accumulate_into,
        explain,
    }

    /// As [`Reduce::mask`](crate::Reduce::mask). The label of an element that it leaves out must still be a good one.
    ///
    /// ```
    /// use lanefold::{Groups, op, reduce_groups};
    ///
    /// let sums = reduce_groups(op::Sum, &[1.0f32, 2.0, 4.0], 0, Groups::labels(&[1, 0, 1], 2));
    /// assert_eq!(sums.mask(&[false, true, true]).run()?.as_slice(), [2.0, 4.0]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn mask(self, mask: impl MaskInput<'a>) -> Self {
        self.masked(mask)
    }
}

aggregating!(ReduceGroups, Grouping<'a>, |it, fields| fields
    .field("axis", &it.family.axis)
    .field("groups", &it.family.groups));

impl Family for Grouping<'_> {
    #[inline(always)]
    fn set_tables<M: Members<T>, T: Element>(&mut self) {
        self.tables = group_tables::<M, T>();
    }

    #[inline(always)]
    fn fold<O: Reduction<T>, T: Element>(
        &self,
        op: O,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        self.run(
            (setup, &setup.members(op), input),
            &mut (destination, ResultType::of::<O::Output>()),
        )
    }

    fn describe_fold(
        &self,
        op: impl Op,
        (setup, input): (&Setup<'_>, &[Lent<'_>; 1]),
        _: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        self.describe((setup, &setup.members(op), input), op.check_params(), f)
    }

    fn cut(&self) -> Cut<'_> {
        Cut::Groups { axis: self.axis, groups: self.groups }
    }
}
