//! The two calls, and their steps.

use std::fmt;
use std::marker::PhantomData;

use super::array::Array;
use super::call::{Call, Checked, Choice};
use super::slices::Slices;
use super::table::Reduction;
use super::value::{Element, Flat, Value};
use super::view::{View, ViewMut};
use crate::Error;
use crate::array::{AxisSet, Cast, CastTo};
use crate::engine::steps::{element_name, print};

fn new_call<'a, O: Reduction<T>, T: Element>(
    op: O,
    input: View<'a, T>,
    choice: Choice<'a>,
) -> Call<'a> {
    let members = (0..O::tables().len()).map(|number| op.member(number)).collect();
    Call { tables: O::tables(), members, input: input.placed, mask: None, choice }
}

/// As [`lanefold::reduce`](crate::reduce()), for an [`Array`] or a [`View`] on a GPU.
///
/// ```no_run
/// use lanefold::{View, cuda, op};
///
/// let x = cuda::Device::new(0)?.upload(&View::new(&[1.0f32, 5.0, 2.0, 4.0], &[2, 2])?)?;
/// assert_eq!(cuda::reduce(op::ArgMax, &x).scalar()?, 1);
/// assert_eq!(cuda::reduce(op::Mean, &x).axis(0).run()?.download()?.as_slice(), [1.5, 4.5]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn reduce<'a, O: Reduction<T>, T: Element>(
    op: O,
    input: impl Into<View<'a, T>>,
) -> Reduce<'a, O, T, O::Output> {
    let call =
        new_call(op, input.into(), Choice::Axes { axes: Ok(AxisSet::ALL), keep_dims: false });
    Reduce { op, call, if_empty: None, input: PhantomData }
}

/// As [`lanefold::reduce_slices`](crate::reduce_slices), for an input and indices on a GPU.
///
/// ```no_run
/// use lanefold::{cuda, op};
///
/// let device = cuda::Device::new(0)?;
/// let (x, offsets) = (device.upload(&[1.0f32, 2.0, 4.0])?, device.upload(&[0i32, 2, 2, 3])?);
/// let sums = cuda::reduce_slices(op::Sum, &x, 0, cuda::Slices::offsets(&offsets)).run()?;
/// assert_eq!(sums.download()?.as_slice(), [3.0, 0.0, 4.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
pub fn reduce_slices<'a, O: Reduction<T>, T: Element>(
    op: O,
    input: impl Into<View<'a, T>>,
    axis: isize,
    slices: Slices<'a>,
) -> ReduceSlices<'a, O, T, O::Output> {
    let call = new_call(op, input.into(), Choice::Slices { axis, slices });
    ReduceSlices { op, call, if_empty: None, input: PhantomData }
}

macro_rules! builder {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// No step fails by itself: a bad argument is reported by the call that runs the reduction, before anything is
        /// written. As text, it is what [`explain`](Self::explain) prints.
        #[must_use = "a reduction does nothing until it is run"]
        pub struct $name<'a, O, T, U> {
            op: O,
            call: Call<'a>,
            if_empty: Option<U>,
            input: PhantomData<&'a [T]>,
        }

        impl<'a, O: Reduction<T>, T: Element> $name<'a, O, T, O::Output> {
            /// As [`Reduce::cast`](crate::Reduce::cast): converts each result as `as` does, on the GPU.
            pub fn cast<U: Value>(self) -> $name<'a, O, T, U>
            where
                O::Output: Cast<U>,
            {
                $name { op: self.op, call: self.call, if_empty: self.if_empty.map(CastTo::cast_to), input: PhantomData }
            }
        }

        impl<'a, O: Reduction<T>, T: Element, U: Value> $name<'a, O, T, U> {
            /// As [`Reduce::mask`](crate::Reduce::mask), with a mask of `bool` that is on the GPU.
            pub fn mask(mut self, mask: impl Into<View<'a, bool>>) -> Self {
                (self.call.tables, self.call.mask) = (O::masked_tables(), Some(mask.into().placed));
                self
            }

            /// As [`Reduce::if_empty`](crate::Reduce::if_empty): the result wherever there is nothing to reduce.
            pub fn if_empty(self, value: U) -> Self {
                Self { if_empty: Some(value), ..self }
            }

            /// The results, as a new row-major array on the GPU. It may return while their work is still queued.
            pub fn run(&self) -> Result<Array<U>, Error> {
                collect(&self.check()?, &self.call)
            }

            /// The result on the host, where there is exactly one.
            pub fn scalar(&self) -> Result<U, Error> {
                let checked = self.check()?;
                if checked.shape.iter().any(|&len| len != 1) {
                    return Err(Error::NotScalar { shape: checked.shape.to_vec() });
                }
                Ok(collect::<U>(&checked, &self.call)?.download()?.as_slice()[0])
            }

            /// Writes the results to an [`Array`] or a [`ViewMut`], which has their shape and any strides. It may return
            /// while that work is still queued. After an overflow, or a failure of the GPU, the output holds
            /// unspecified values.
            pub fn run_into<'o>(&self, output: impl Into<ViewMut<'o, U>>) -> Result<(), Error> {
                self.check()?.run(&output.into().placed, &U::fields())
            }

            /// Prints the plan to standard output. `to_string` gives the same text, whose wording may change.
            pub fn explain(&self) -> &Self {
                print(self);
                self
            }

            fn check(&self) -> Result<Checked<'_>, Error> {
                self.op.check_params()?;
                self.call.check(self.if_empty.map(Flat::numbers))
            }
        }

        impl<O: Reduction<T>, T: Element, U: Value> fmt::Display for $name<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} of {} {:?}", self.op, element_name::<T>(), self.call.input.layout.shape())?;
                match self.check() {
                    Ok(checked) => checked.fmt(f),
                    Err(error) => write!(f, ": {error}"),
                }
            }
        }

        impl<O: fmt::Debug, T, U: fmt::Debug> fmt::Debug for $name<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let Call { input, mask, choice, .. } = &self.call;
                let mut fields = f.debug_struct(stringify!($name));
                fields.field("op", &self.op).field("input", input).field("reduced", choice);
                fields.field("mask", mask).field("if_empty", &self.if_empty).finish()
            }
        }
    };
}

builder! {
    /// A reduction on a GPU by op `O`, of elements `T` to results `U`, being set up. [`reduce`] makes one.
    Reduce
}

builder! {
    /// A reduction of slices on a GPU by op `O`, of elements `T` to results `U`, being set up. [`reduce_slices`] makes one.
    ReduceSlices
}

fn collect<U: Value>(checked: &Checked<'_>, call: &Call<'_>) -> Result<Array<U>, Error> {
    let mut results = Array::unwritten(call.input.device, &checked.shape)?;
    checked.run(&results.view_mut().placed, &U::fields())?;
    Ok(results)
}

impl<O, T, U> Reduce<'_, O, T, U> {
    /// As [`Reduce::axes`](crate::Reduce::axes): the axes to reduce, in place of all.
    pub fn axes(mut self, chosen: &[isize]) -> Self {
        if let Choice::Axes { axes, .. } = &mut self.call.choice {
            *axes = AxisSet::new(chosen, self.call.input.layout.shape().len());
        }
        self
    }

    /// The one axis to reduce.
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// Keeps the reduced axes in the result, with length 1.
    pub fn keep_dims(mut self) -> Self {
        if let Choice::Axes { keep_dims, .. } = &mut self.call.choice {
            *keep_dims = true;
        }
        self
    }
}
