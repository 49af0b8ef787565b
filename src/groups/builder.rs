//! Reductions of the groups that labels make along one axis.

use std::fmt;
use std::marker::PhantomData;

use super::labels::Groups;
use super::setup::Grouping;
use super::table::group_tables;
use crate::Error;
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::output::slots::ResultType;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, element_name, example, steps};
use crate::input::arrays::Input;
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::op::skipping::Masked;
use crate::op::traits::Reduction;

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
/// Nothing is sorted or copied. The call holds a few of the op's states for each result, and with few groups, a few more
/// for each thread.
pub fn reduce_groups<'a, O, X>(
    op: O,
    input: &'a X,
    axis: isize,
    groups: Groups<'a>,
) -> ReduceGroups<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Reduction<X::Elem>,
{
    let (inputs, tables) = ([input.lend()], group_tables::<O::Members, X::Elem>());
    let setup = Setup::new::<O, X::Elem>(op, &inputs);
    ReduceGroups {
        op,
        inputs,
        setup,
        grouping: Grouping { tables, axis, groups },
        element: PhantomData,
        if_empty: None,
    }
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
pub struct ReduceGroups<'a, O: Reduction<T>, T: Element, U> {
    op: O,
    inputs: [Lent<'a>; 1],
    setup: Setup<'a>,
    grouping: Grouping<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: Reduction<T>, T: Element> ReduceGroups<'a, O, T, O::Output> {
    cast_step!(
        ReduceGroups { op, inputs, setup, grouping, element },
        "reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[0, 0], 1))"
    );
}

impl<'a, O, T, U> ReduceGroups<'a, O, T, U>
where
    O: Reduction<T, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        Reduction<T>, "reduce_groups(op::Sum, &[1.0f32, 2.0], 0, Groups::labels(&[0, 0], 1))";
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
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.setup.set_mask::<O, T>(mask.lend_mask());
        self.grouping.tables = group_tables::<Masked<O::Members>, T>();
        self
    }

    #[inline]
    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        self.op.check_params()?;
        let destination = &mut (destination, ResultType::of::<O::Output>());
        self.grouping.run((&self.setup, &self.setup.members(self.op), &self.inputs), destination)
    }
}

impl<O: Reduction<T>, T: Element, U> fmt::Display for ReduceGroups<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
        self.grouping.describe(
            (&self.setup, &self.setup.members(self.op), &self.inputs),
            self.op.check_params(),
            f,
        )
    }
}

impl<O: Reduction<T>, T: Element, U: fmt::Debug> fmt::Debug for ReduceGroups<'_, O, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ReduceGroups");
        fields
            .field("op", &self.op)
            .field("axis", &self.grouping.axis)
            .field("groups", &self.grouping.groups);
        self.setup.debug(&self.inputs, &self.if_empty, &mut fields)
    }
}
