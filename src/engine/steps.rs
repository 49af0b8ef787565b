//! The steps that builders share, each written once.
//!
//! A builder has the fields `op`, `setup` with its `options`, and if it reduces, `if_empty`. Its private
//! method `write` checks the arguments, and writes to a `Destination`.

use std::fmt::Display;
use std::io::Write;

/// Defines the listed steps, inside an `impl` with the parameters `'a`, `O`, `T` and `U`.
///
/// The first argument is the trait that `O` is bound by. The second is a call for the examples, whose one
/// result is 3. A step that has no docs here gets them where it is listed. The builder's file imports
/// `example`, or defines its own.
macro_rules! steps {
    ($bound:path, $call:literal; $($(#[$doc:meta])* $step:ident,)*) => {
        $($crate::engine::steps::step!($step, $bound, $call, $(#[$doc])*);)*
    };
}

macro_rules! example {
    ($($code:literal),*) => {
        concat!("```\n# use lanefold::*;\n", $($code,)* "\n# Ok::<(), lanefold::Error>(())\n```")
    };
}

macro_rules! step {
    (axes, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        $(#[$doc])*
        #[inline]
        pub fn axes(mut self, axes: &[isize]) -> Self {
            let rank = $crate::engine::setup::joint_rank(&self.inputs);
            self.setup.axes = $crate::array::AxisSet::new(axes, rank);
            self
        }
    };
    (axis, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// The one axis to reduce.
        ///
        #[doc = example!("assert_eq!(", $call, ".axis(-1).scalar()?, 3.0);")]
        #[inline]
        pub fn axis(self, axis: isize) -> Self {
            self.axes(&[axis])
        }
    };
    (keep_dims, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        $(#[$doc])*
        #[inline]
        pub fn keep_dims(mut self) -> Self {
            self.setup.options.keep_dims = true;
            self
        }
    };
    (mask, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        $(#[$doc])*
        #[inline]
        pub fn mask(mut self, mask: impl $crate::input::mask::MaskInput<'a>) -> Self {
            self.setup.set_mask::<O, T>(mask.lend_mask());
            self
        }
    };
    (if_empty, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        $(#[$doc])*
        #[inline]
        pub fn if_empty(mut self, value: U) -> Self {
            self.if_empty = Some(value);
            self
        }
    };
    (serial, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// Stays on this thread. By default, large work is shared with the caller's current rayon pool.
        /// The results are the same.
        ///
        #[doc = example!($call, ".serial().run()?;")]
        #[inline]
        pub fn serial(mut self) -> Self {
            self.setup.options.serial = true;
            self
        }
    };
    (isa, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// Uses a lower instruction set than [`Isa::detect`](crate::Isa::detect). One that is not
        /// [available](crate::Isa::is_available) is ignored. The results are the same, except that on the
        /// baseline the last bits of an op that fuses multiplies with adds may differ: variances and
        /// other moments, weighted means, exponentials, dot products, cosines, Euclidean distances, and the ops of
        /// `normalize` that are built on those.
        ///
        #[doc = example!(
            "let plan = ", $call, ".isa(Isa::Baseline).to_string();\nassert!(plan.contains(\"baseline\"));"
        )]
        #[inline]
        pub fn isa(mut self, isa: $crate::simd::Isa) -> Self {
            self.setup.options.lower_isa(isa);
            self
        }
    };
    (run, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// The results, as a new row-major array. One that is too large to allocate is an error.
        ///
        #[doc = example!("assert_eq!(", $call, ".run()?.as_slice(), [3.0]);")]
        #[inline]
        pub fn run(&self) -> Result<$crate::array::Array<U>, $crate::Error> {
            use $crate::engine::output::destination::collect;
            collect::<<O as $bound>::Output, U>(
                self.if_empty,
                #[inline(always)]
                |to| self.write(to),
            )
        }
    };
    (scalar, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// The result, where there is exactly one. It allocates nothing, except the few small buffers that
        /// sharing large work between threads takes, and scratch memory that a thread keeps for later calls.
        ///
        #[doc = example!("assert_eq!(", $call, ".scalar()?, 3.0);")]
        #[inline]
        pub fn scalar(&self) -> Result<U, $crate::Error> {
            use $crate::engine::output::destination::single;
            single::<<O as $bound>::Output, U>(
                self.if_empty,
                #[inline(always)]
                |to| self.write(to),
            )
        }
    };
    (run_into, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// Writes the results to `output`, which has the result's shape and any strides. A small call
        /// allocates nothing once its thread has made one like it.
        ///
        $(#[$doc])*
        #[inline]
        pub fn run_into(
            &self,
            output: &mut (impl $crate::input::output::Output<Elem = U> + ?Sized),
        ) -> Result<(), $crate::Error> {
            use $crate::engine::output::destination::write_into;
            let (output, combine) = (&mut output.lend_mut(), $crate::engine::output::store::Overwrite);
            write_into::<<O as $bound>::Output, U>(output, self.if_empty, combine, |to| self.write(to))
        }
    };
    (accumulate_into, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        $(#[$doc])*
        pub fn accumulate_into(
            &self,
            output: &mut (impl $crate::input::output::Output<Elem = U> + ?Sized),
        ) -> Result<(), $crate::Error>
        where
            O: $crate::op::traits::Accumulate + Reduction<T> + Reduction<U>,
            <O as Reduction<U>>::Output: Cast<U>,
            U: Element,
        {
            use $crate::array::CastTo;
            use $crate::engine::output::destination::write_into;
            use $crate::op::declaration::Declaration;
            use $crate::op::members::Members;
            use $crate::op::traits::{AnyReduction, Declared};
            type Out<O, T> = <O as Aggregate<T>>::Output;

            let (output, write) = (&mut output.lend_mut(), |to: &mut Destination<'_>| self.write(to));
            let size = self.inputs[0].dims.shape().iter().product::<usize>() as u64;
            if Declared::<O, T>::FITS.is_some_and(|fits| size > fits) {
                // An overflow must leave the output as it is, so a first run only looks for one.
                write_into::<Out<O, T>, U>(output, self.if_empty, |held: U, _: U| held, write)?;
            }
            let combine = |held: U, result: U| -> U {
                <O as AnyReduction<U>>::Members::of_only(Declared::<O, U>::combine(held, result)).cast_to()
            };
            write_into::<Out<O, T>, U>(output, self.if_empty, combine, write)
        }
    };
    (explain, $bound:path, $call:literal, $(#[$doc:meta])*) => {
        /// Prints the plan to standard output: the merged shape, the loop shape, the instruction set and
        /// the split across threads. `to_string` gives the same text, whose wording may change.
        ///
        #[doc = example!($call, ".explain().run()?;")]
        pub fn explain(&self) -> &Self {
            $crate::engine::steps::print(self);
            self
        }
    };
}

/// Defines `cast`, for a builder with these fields besides `if_empty`.
macro_rules! cast_step {
    ($builder:ident$([$count:ident])? { $($field:ident),* }, $call:literal $(, $more:literal)?) => {
        /// Converts each result as `as` does, on the way out. The op itself still runs in its own type.
        $(#[doc = $more])?
        ///
        #[doc = example!("assert_eq!(", $call, ".cast::<i8>().scalar()?, 3);")]
        #[inline]
        pub fn cast<U>(self) -> $builder<'a, O, T, U $(, $count)?>
        where
            O::Output: Cast<U>,
        {
            let if_empty = self.if_empty.map($crate::array::CastTo::cast_to);
            $builder { $($field: self.$field,)* if_empty }
        }
    };
}

/// Implements `Display` and `Debug` for a builder that reduces along axes, and whose op has this bound.
macro_rules! formats {
    ($builder:ident$([$count:ident])?: $bound:path) => {
        impl<O: $bound, T: Element, U $(, const $count: usize)?> std::fmt::Display for $builder<'_, O, T, U $(, $count)?> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{:?} of {} ", self.op, $crate::engine::steps::element_name::<T>())?;
                self.setup.describe(&self.inputs, (self.op.check_params(), self.if_empty.is_some()), f)
            }
        }

        impl<O: $bound, T: Element, U: std::fmt::Debug $(, const $count: usize)?> std::fmt::Debug
            for $builder<'_, O, T, U $(, $count)?>
        {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = f.debug_struct(stringify!($builder));
                fields.field("op", &self.op).field("axes", &self.setup.axes);
                self.setup.debug(&self.inputs, &self.if_empty, &mut fields)
            }
        }
    };
}

pub(crate) use cast_step;
pub(crate) use example;
pub(crate) use formats;
pub(crate) use step;
pub(crate) use steps;

/// Unlike `println!`, this does not panic on a closed pipe.
pub(crate) fn print(plan: &dyn Display) {
    let _ = writeln!(std::io::stdout(), "{plan}");
}

pub(crate) fn element_name<T>() -> &'static str {
    std::any::type_name::<T>().rsplit("::").next().unwrap_or_default()
}
