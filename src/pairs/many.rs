//! Reductions of three or four inputs along axes.

use std::marker::PhantomData;

use crate::Error;
use crate::array::{Cast, Element};
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::engine::steps::{cast_step, formats, steps};
use crate::input::arrays::Input;
use crate::input::source::Lent;
use crate::op::traits::ManyReduction;

/// No built-in op has three inputs, so each example here declares one.
macro_rules! example {
    ($($code:literal),*) => {
        $crate::engine::steps::example!(
            "# reductions! { many op WeightedDot {\n# types { f32 => { lane: f32, output: f32 } } state = V;\n",
            "# fn identity() -> State { V::zero() }\n",
            "# fn step(sum: State, x: V, y: V, weight: V) -> State { sum + x * y * weight }\n",
            "# fn merge(a: State, b: State) -> State { a + b }\n",
            "# fn finish(sum: State) -> Output { sum.get() }\n# } }\n",
            $($code),*
        )
    };
}

/// The inputs of [`reduce_many`]: a tuple of `N` references to any kinds of [`Input`] with one element type.
/// It cannot be implemented outside this crate.
///
#[doc = example!("reduce_many(WeightedDot, (&vec![1.0f32], &[2.0], &View::new(&[3.0], &[1])?)).run()?;")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not the inputs of `reduce_many`",
    note = "pass a tuple of references to three or four arrays of one element type; `.converted()` changes an array's"
)]
pub trait Inputs<'a, const N: usize> {
    /// The type of one element.
    type Elem: Element;

    #[doc(hidden)]
    fn lend_all(self) -> [Lent<'a>; N];
}

macro_rules! inputs {
    ($count:literal: $($other:ident $index:tt),*) => {
        impl<'a, X, $($other),*> Inputs<'a, $count> for (&'a X, $(&'a $other),*)
        where
            X: Input<Elem: Element> + ?Sized,
            $($other: Input<Elem = X::Elem> + ?Sized,)*
        {
            type Elem = X::Elem;

            #[inline]
            fn lend_all(self) -> [Lent<'a>; $count] {
                [self.0.lend(), $(self.$index.lend()),*]
            }
        }
    };
}

inputs!(3: Y 1, Z 2);
inputs!(4: Y 1, Z 2, W 3);

/// Starts a reduction of three or four inputs together, by a `many op` that
/// [`reductions!`](crate::reductions) declares. It covers all axes unless [`axes`](ReduceMany::axes) says
/// otherwise. The inputs have one element type, and broadcast as those of
/// [`reduce_pair`](crate::reduce_pair) do.
///
#[doc = example!("assert_eq!(reduce_many(WeightedDot, (&[1.0f32, 2.0], &[3.0, 4.0], &[0.5])).scalar()?, 5.5);")]
#[inline]
pub fn reduce_many<'a, O, X, const N: usize>(
    op: O,
    inputs: X,
) -> ReduceMany<'a, O, X::Elem, O::Output, N>
where
    X: Inputs<'a, N>,
    O: ManyReduction<X::Elem, N>,
{
    let inputs = inputs.lend_all();
    ReduceMany {
        op,
        setup: Setup::new::<O, X::Elem>(op, &inputs),
        inputs,
        element: PhantomData,
        if_empty: None,
    }
}

/// A reduction by op `O` of `N` inputs of elements `T` to results `U`, being set up. [`reduce_many`] makes
/// one, and its steps are those of [`Reduce`](crate::Reduce).
///
#[doc = example!("let call: ReduceMany<_, f32, f32, 3> = reduce_many(WeightedDot, (&[1.0], &[2.0], &[3.0]));")]
#[must_use = "a reduction does nothing until it is run"]
pub struct ReduceMany<'a, O: ManyReduction<T, N>, T: Element, U, const N: usize> {
    op: O,
    inputs: [Lent<'a>; N],
    setup: Setup<'a>,
    element: PhantomData<fn(T)>,
    if_empty: Option<U>,
}

impl<'a, O: ManyReduction<T, N>, T: Element, const N: usize> ReduceMany<'a, O, T, O::Output, N> {
    cast_step!(ReduceMany[N] { op, inputs, setup, element }, "reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5]))");
}

impl<'a, O, T, U, const N: usize> ReduceMany<'a, O, T, U, N>
where
    O: ManyReduction<T, N, Output: Cast<U>>,
    T: Element,
    U: Copy + Send + Sync + 'static,
{
    steps! {
        ManyReduction<T, N>, "reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5]))";
        /// As [`Reduce::axes`](crate::Reduce::axes), of the shape that the inputs broadcast to.
        ///
        #[doc = example!("assert_eq!(reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5])).axes(&[]).run()?.as_slice(), [1.0, 2.0]);")]
        axes,
        axis,
        /// As [`Reduce::keep_dims`](crate::Reduce::keep_dims).
        ///
        #[doc = example!("assert_eq!(reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5])).keep_dims().run()?.shape(), [1]);")]
        keep_dims,
        /// As [`Reduce::mask`](crate::Reduce::mask). It leaves out the same positions of every input.
        ///
        #[doc = example!("assert_eq!(reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5])).mask(&[false, true]).scalar()?, 2.0);")]
        mask,
        /// As [`Reduce::if_empty`](crate::Reduce::if_empty).
        ///
        #[doc = example!("assert_eq!(reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5])).mask(&[false]).if_empty(-1.0).scalar()?, -1.0);")]
        if_empty,
        serial,
        isa,
        run,
        scalar,
        #[doc = example!("reduce_many(WeightedDot, (&[1.0f32, 2.0], &[2.0, 2.0], &[0.5])).keep_dims().run_into(&mut [0.0])?;")]
        run_into,
        explain,
    }

    #[inline(always)]
    fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
        self.op.check_params()?;
        self.setup.run(&self.inputs, destination)
    }
}

formats!(ReduceMany[N]: ManyReduction<T, N>);
