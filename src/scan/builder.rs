//! Scans and moving windows along one axis.

use std::fmt;
use std::marker::PhantomData;

use super::setup::{Cover, Sliding};
use super::table::scan_tables;
use super::windows::{Direction, Windows};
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

/// Starts a scan along one axis, by any [`Reduction`]. Result `i` is that of elements `0..=i`.
///
/// The result has the input's shape. A negative axis counts from the end. The index that an arg op gives counts from the
/// start of the axis.
///
/// ```
/// use lanefold::{View, op, scan};
///
/// let x = View::new(&[3i32, 1, 4, 1, 5, 9], &[2, 3])?;
/// assert_eq!(scan(op::Sum, &x, -1).run()?.as_slice(), [3, 4, 8, 1, 6, 15]);
/// assert_eq!(scan(op::Max, &x, 0).run()?.as_slice(), [3, 1, 4, 3, 5, 9]);
/// assert_eq!(scan(op::ArgMax, &x, -1).run()?.as_slice(), [0, 0, 2, 0, 1, 2]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// Each result is as accurate as a reduction of just its elements, though its last bits may differ from that. A cumulative
/// sum never decreases at an element that is not negative, so one of probabilities can be searched. Threads that share one
/// long line read it twice, and keep a state for every few hundred elements.
pub fn scan<'a, O, X>(op: O, input: &'a X, axis: isize) -> Scan<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Reduction<X::Elem>,
{
    Scan::new(op, input.lend(), Sliding::new(axis, Cover::Scan(Direction::default())))
}

/// Starts a reduction of each moving window on one axis, by any op that [`reduce`](crate::reduce()) takes.
///
/// The result has the input's shape, with the length of `axis` replaced by the number of windows. A negative axis counts
/// from the end. The index that an arg op gives counts along the whole axis.
///
/// ```
/// use lanefold::{Windows, op, reduce_windows};
///
/// let series = [1.0, f64::INFINITY, 2.0, 4.0, 8.0];
/// let means = reduce_windows(op::Mean, &series, 0, Windows::trailing(2)).run()?;
/// assert_eq!(means.as_slice(), [1.0, f64::INFINITY, f64::INFINITY, 3.0, 6.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// Nothing is ever subtracted, so no element outside a window affects its result, which is as accurate as a reduction of
/// just that window. The time does not grow with the windows' length. Besides buffers of a fixed size, each thread holds
/// a few windows' worth of the op's states at most.
///
/// A [`Quantile`](crate::op::Quantile) takes time `n·log(w)` in `n` windows of length `w`. Each thread then holds up to 27 bytes
/// for each element of four windows.
///
/// An empty window is no error, and has the result of an empty [slice](crate::reduce_slices).
pub fn reduce_windows<'a, O, X>(
    op: O,
    input: &'a X,
    axis: isize,
    windows: Windows<'a>,
) -> ReduceWindows<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Aggregate<X::Elem>,
{
    ReduceWindows::new(op, input.lend(), Sliding::new(axis, Cover::Windows(windows)))
}

/// Defines a builder, with all but the steps that are its own. `$call` has one result, which is 3.
macro_rules! builder {
    ($(#[$docs:meta])* $name:ident, $call:literal, $(#[$if_empty:meta])* if_empty, $(#[$mask:meta])* mask) => {
        $(#[$docs])*
        ///
        /// No step fails by itself: a bad argument is reported by the call that runs it, before anything is written. As
        /// text, it is what [`explain`](Self::explain) prints.
        ///
        #[doc = example!("let call = ", $call, ";\nassert_eq!(call.serial().run()?.as_slice(), [3.0]);")]
        #[must_use = "a call does nothing until it is run"]
        pub struct $name<'a, O: Aggregate<T>, T: Element, U> {
            op: O,
            inputs: [Lent<'a>; 1],
            setup: SetupOf<'a, O, T>,
            family: Sliding<'a>,
            element: PhantomData<fn(T)>,
            if_empty: Option<U>,
        }

        impl<'a, O: Aggregate<T>, T: Element> $name<'a, O, T, O::Output> {
            cast_step!($name { op, inputs, setup, family, element }, $call);
        }

        impl<'a, O, T, U> $name<'a, O, T, U>
        where
            O: Aggregate<T, Output: Cast<U>>,
            T: Element,
            U: Copy + Send + Sync + 'static,
        {
            steps! {
                Aggregate<T>, $call;
                $(#[$if_empty])*
                if_empty,
                serial,
                isa,
                run,
                scalar,
                #[doc = example!("let mut output = [0.0];\n", $call, ".run_into(&mut output)?;\nassert_eq!(output, [3.0]);")]
                run_into,
                explain,
            }

            $(#[$mask])*
            pub fn mask(self, mask: impl MaskInput<'a>) -> Self {
                self.masked(mask)
            }
        }

        aggregating!($name, Sliding<'a>, |it, fields| {
            fields.field("axis", &it.family.axis).field("cover", &it.family.cover).field("min_count", &it.family.min_count)
        });
    };
}

builder! {
    /// A scan by op `O`, of elements `T` to results `U`, being set up. [`scan`](scan()) makes one.
    Scan, "scan(op::Sum, &[3.0f32], 0)",
    /// The result where there is no element yet: the first of an [`exclusive`](Self::exclusive) scan, and any before the
    /// first element that a mask or `SkipNan` leaves. By default it is that of an empty [slice](crate::reduce_slices).
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(scan(op::Max, &[3i32, 1, 4], 0).exclusive().if_empty(0).run()?.as_slice(), [0, 3, 3]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    if_empty,
    /// As [`Reduce::mask`](crate::Reduce::mask). An element that it leaves out still has a result.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(scan(op::Sum, &[1i32, 2, 4], 0).mask(&[true, false, true]).run()?.as_slice(), [1, 1, 5]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    mask
}

builder! {
    /// A reduction of moving windows by op `O`, of elements `T` to results `U`, being set up. [`reduce_windows`] makes one.
    ReduceWindows, "reduce_windows(op::Sum, &[1.0f32, 2.0], 0, Windows::full(2))",
    /// The result of a window that is empty, or has fewer than [`min_count`](Self::min_count) elements left.
    ///
    /// ```
    /// # use lanefold::*;
    /// let sums = reduce_windows(op::Sum, &[1i32, 2, 4], 0, Windows::trailing(2)).min_count(2);
    /// assert_eq!(sums.if_empty(-1).run()?.as_slice(), [-1, 3, 6]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    if_empty,
    /// As [`Reduce::mask`](crate::Reduce::mask). An element that it leaves out still takes up its place in a window.
    ///
    /// ```
    /// # use lanefold::*;
    /// let sums = reduce_windows(op::Sum, &[1i32, 2, 4], 0, Windows::full(2));
    /// assert_eq!(sums.mask(&[true, false, true]).run()?.as_slice(), [1, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    mask
}

impl<O: Aggregate<T>, T: Element, U> Scan<'_, O, T, U> {
    /// Runs from the end of the axis, so that result `i` is that of the elements from `i` on. Of tied elements, an arg op
    /// still gives the lowest index.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(scan(op::Sum, &[1i32, 2, 4], 0).reverse().run()?.as_slice(), [7, 6, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn reverse(mut self) -> Self {
        self.family.reverse();
        self
    }

    /// Leaves each result's own element out of it, so that the first has [none](Self::if_empty).
    ///
    /// ```
    /// # use lanefold::*;
    /// let offsets = scan(op::Sum, &[3u32, 1, 4], 0).exclusive().run()?;
    /// assert_eq!(offsets.as_slice(), [0, 3, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn exclusive(mut self) -> Self {
        self.family.make_exclusive();
        self
    }
}

impl<O: Aggregate<T>, T: Element, U> ReduceWindows<'_, O, T, U> {
    /// Makes a window empty if it has fewer than `count` elements left, after the ends of the axis, any mask and `SkipNan`.
    /// Its `Sum` is then 0 and its `Mean` NaN, unless [`if_empty`](Self::if_empty) is given.
    ///
    /// ```
    /// use lanefold::op::{Max, SkipNan};
    /// use lanefold::{Windows, reduce_windows};
    ///
    /// let peaks = reduce_windows(SkipNan(Max), &[5.0, f32::NAN, 7.0, 8.0], 0, Windows::full(3)).min_count(2);
    /// assert_eq!(peaks.run()?.as_slice(), [7.0, 8.0]);
    /// assert!(peaks.min_count(3).run()?.iter().all(|peak| peak.is_nan()));
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn min_count(mut self, count: usize) -> Self {
        self.family.min_count = count;
        self
    }
}

impl Family for Sliding<'_> {
    #[inline(always)]
    fn set_tables<M: Members<T>, T: Element>(&mut self) {
        self.tables = scan_tables::<M, T>();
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
        let Cover::Windows(windows) = self.cover else { unreachable!("a scan takes only folds") };
        Cut::Windows { axis: self.axis, windows, min_count: self.min_count }
    }
}
