//! Scans and moving windows along one axis.

use std::fmt;
use std::marker::PhantomData;

use super::setup::{Cover, Sliding};
use super::table::{ScanTable, scan_tables};
use super::windows::{Direction, Windows};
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

/// Starts a scan along one axis, by any op that [`reduce`](crate::reduce()) takes. Result `i` is that of elements `0..=i`.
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
/// An empty window is no error, and has the result of an empty [slice](crate::reduce_slices).
pub fn reduce_windows<'a, O, X>(
    op: O,
    input: &'a X,
    axis: isize,
    windows: Windows<'a>,
) -> ReduceWindows<'a, O, X::Elem, O::Output>
where
    X: Input<Elem: Element> + ?Sized,
    O: Reduction<X::Elem>,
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
        pub struct $name<'a, O: Reduction<T>, T: Element, U> {
            op: O,
            inputs: [Lent<'a>; 1],
            setup: Setup<'a>,
            sliding: Sliding<'a>,
            tables: &'static [&'static ScanTable],
            element: PhantomData<fn(T)>,
            if_empty: Option<U>,
        }

        impl<'a, O: Reduction<T>, T: Element> $name<'a, O, T, O::Output> {
            #[inline]
            fn new(op: O, input: Lent<'a>, sliding: Sliding<'a>) -> Self {
                let (setup, tables) = (Setup::new::<O, T>(op, &[input]), scan_tables::<O::Members, T>());
                Self { op, inputs: [input], setup, sliding, tables, element: PhantomData, if_empty: None }
            }

            cast_step!($name { op, inputs, setup, sliding, tables, element }, $call);
        }

        impl<'a, O, T, U> $name<'a, O, T, U>
        where
            O: Reduction<T, Output: Cast<U>>,
            T: Element,
            U: Copy + Send + Sync + 'static,
        {
            steps! {
                Reduction<T>, $call;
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
            pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
                self.setup.set_mask::<O, T>(mask.lend_mask());
                Self { tables: scan_tables::<Masked<O::Members>, T>(), ..self }
            }

            #[inline]
            fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
                self.op.check_params()?;
                let destination = &mut (destination, ResultType::of::<O::Output>());
                self.sliding.run((&self.setup, &self.setup.members(self.op), &self.inputs), self.tables, destination)
            }
        }

        impl<O: Reduction<T>, T: Element, U> fmt::Display for $name<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} of {} ", self.op, element_name::<T>())?;
                self.sliding.describe((&self.setup, &self.setup.members(self.op), &self.inputs), self.op.check_params(), f)
            }
        }

        impl<O: Reduction<T>, T: Element, U: fmt::Debug> fmt::Debug for $name<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = f.debug_struct(stringify!($name));
                fields.field("op", &self.op).field("sliding", &self.sliding);
                self.setup.debug(&self.inputs, &self.if_empty, &mut fields)
            }
        }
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

impl<O: Reduction<T>, T: Element, U> Scan<'_, O, T, U> {
    /// Runs from the end of the axis, so that result `i` is that of the elements from `i` on. Of tied elements, an arg op
    /// still gives the lowest index.
    ///
    /// ```
    /// # use lanefold::*;
    /// assert_eq!(scan(op::Sum, &[1i32, 2, 4], 0).reverse().run()?.as_slice(), [7, 6, 4]);
    /// # Ok::<(), lanefold::Error>(())
    /// ```
    pub fn reverse(mut self) -> Self {
        self.sliding.reverse();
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
        self.sliding.make_exclusive();
        self
    }
}

impl<O: Reduction<T>, T: Element, U> ReduceWindows<'_, O, T, U> {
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
        self.sliding.min_count = count;
        self
    }
}
