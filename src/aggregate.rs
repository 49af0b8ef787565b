//! The one trait for folds and quantiles, and how a builder hands a call to either.

use std::fmt;

use crate::Error;
use crate::array::{Cast, Element, FloatElement, RealElement};
use crate::engine::output::destination::Destination;
use crate::engine::setup::Setup;
use crate::engine::table::OpTable;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::op::members::Members;
use crate::op::params::{Op, Params};
use crate::op::skipping::Masked;
use crate::op::traits::{OneInput, Reduction};
use crate::op::{Median, Quantile, SkipNan};
use crate::select::quantile::ranks::Question;
use crate::select::quantile::segments::Cut;
use crate::select::quantile::setup::QuantileCall;
use crate::select::quantile::table::QuantileTableOf;
use crate::slices::table::{TakenTable, taken_tables};

/// An op that gives one result for some elements of type `T`: any [`Reduction`], or [`Median`] or [`Quantile`]. It is what
/// axes, slices, groups and windows take. The trait's other items are private, and it is not to be implemented by hand.
///
/// ```
/// use lanefold::{Aggregate, Error, op, reduce};
///
/// fn summary<O: Aggregate<f32, Output = f32>>(op: O) -> Result<f32, Error> {
///     reduce(op, &[1.0, 2.0, 9.0]).scalar()
/// }
/// assert_eq!((summary(op::Mean)?, summary(op::Median)?), (4.0, 2.0));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`reduce` cannot run `{Self}` on elements of type `{T}`",
    note = "the module `lanefold::op` lists the built-in ops of each kind, and the types that each takes",
    note = "if the element type is a type parameter, bound it by `lanefold::Real`, or see that trait's docs for other types"
)]
pub trait Aggregate<T: Element>: Op {
    /// The type of one result.
    type Output: Cast<Self::Output> + Copy + Send + Sync + 'static;
    #[doc(hidden)]
    #[allow(private_bounds, reason = "it seals the trait")]
    type Method: Method<Self, T>;
}

// The first bound follows from the second. It shows the compiler that no quantile has this impl too.
impl<O: OneInput + Reduction<T>, T: Element> Aggregate<T> for O {
    type Output = <O as Reduction<T>>::Output;
    type Method = ByFolding;
}

macro_rules! quantiles {
    ($($op:ty),*) => {$(
        impl<T: RealElement> Aggregate<T> for $op {
            type Output = T::Lane;
            type Method = BySelecting<false>;
        }

        impl<T: RealElement + FloatElement> Aggregate<T> for SkipNan<$op> {
            type Output = T::Lane;
            type Method = BySelecting<true>;
        }
    )*};
}

quantiles!(Median, Quantile);

/// The arguments that only one family of calls has.
pub(crate) trait Family {
    /// Takes the family's own tables for the members of a fold.
    fn set_tables<M: Members<T>, T: Element>(&mut self);

    /// Checks the arguments besides the op's parameters, and writes the results of a fold.
    fn fold<O: Reduction<T>, T: Element>(
        &self,
        op: O,
        setup: &Setup<'_>,
        input: &[Lent<'_>; 1],
        destination: &mut Destination<'_>,
    ) -> Result<(), Error>;

    /// The shapes and the plan of a fold, or what is wrong.
    fn describe_fold(
        &self,
        op: impl Op,
        arguments: (&Setup<'_>, &[Lent<'_>; 1]),
        has_if_empty: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result;

    /// The same arguments, for a quantile.
    fn cut(&self) -> Cut<'_>;
}

/// How an op `O` gets its results from elements `T`, in any family.
pub(crate) trait Method<O, T: Element> {
    /// What a [`Setup`] holds for it.
    type Table: Copy;

    fn setup<'a>(op: O, input: &[Lent<'_>; 1], family: &mut impl Family) -> Setup<'a, Self::Table>;

    fn set_mask<'a>(
        setup: &mut Setup<'a, Self::Table>,
        family: &mut impl Family,
        mask: LentMask<'a>,
    );

    /// Those that the step `take` needs.
    fn taken_tables() -> &'static [&'static TakenTable];

    /// Checks the arguments, and writes the results.
    fn write(
        op: O,
        arguments: (&Setup<'_, Self::Table>, &[Lent<'_>; 1]),
        family: &impl Family,
        destination: &mut Destination<'_>,
    ) -> Result<(), Error>;

    /// The shapes and the plan, or what is wrong.
    fn describe(
        op: O,
        arguments: (&Setup<'_, Self::Table>, &[Lent<'_>; 1]),
        family: &impl Family,
        has_if_empty: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result;
}

/// The setup that a builder holds for an op.
pub(crate) type SetupOf<'a, O, T> = Setup<'a, <<O as Aggregate<T>>::Method as Method<O, T>>::Table>;

pub struct ByFolding;

impl<O: Reduction<T>, T: Element> Method<O, T> for ByFolding {
    type Table = &'static OpTable;

    #[inline(always)]
    fn setup<'a>(op: O, input: &[Lent<'_>; 1], family: &mut impl Family) -> Setup<'a> {
        family.set_tables::<O::Members, T>();
        Setup::new::<O, T>(op, input)
    }

    #[inline(always)]
    fn set_mask<'a>(setup: &mut Setup<'a>, family: &mut impl Family, mask: LentMask<'a>) {
        family.set_tables::<Masked<O::Members>, T>();
        setup.set_mask::<O, T>(mask);
    }

    fn taken_tables() -> &'static [&'static TakenTable] {
        taken_tables::<O::Members, T>()
    }

    #[inline(always)]
    fn write(
        op: O,
        (setup, input): (&Setup<'_>, &[Lent<'_>; 1]),
        family: &impl Family,
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        op.check_params()?;
        family.fold::<O, T>(op, setup, input, destination)
    }

    fn describe(
        op: O,
        arguments: (&Setup<'_>, &[Lent<'_>; 1]),
        family: &impl Family,
        has_if_empty: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        family.describe_fold(op, arguments, has_if_empty, f)
    }
}

pub struct BySelecting<const SKIPS_NAN: bool>;

impl<const SKIPS_NAN: bool> BySelecting<SKIPS_NAN> {
    fn with_call<T: RealElement, R>(
        params: Params,
        (setup, &[input]): (&Setup<'_, ()>, &[Lent<'_>; 1]),
        cut: Cut<'_>,
        then: impl FnOnce(&QuantileCall<'_>) -> R,
    ) -> R {
        let (table, quantiles) = (QuantileTableOf::<T>::INTERPOLATED, &[Quantile::of(&params).q]);
        then(&QuantileCall {
            setup,
            input,
            table,
            question: Question::new(quantiles, None, SKIPS_NAN),
            cut,
        })
    }
}

impl<O: Op, T: RealElement, const SKIPS_NAN: bool> Method<O, T> for BySelecting<SKIPS_NAN> {
    type Table = ();

    fn setup<'a>(_: O, input: &[Lent<'_>; 1], _: &mut impl Family) -> Setup<'a, ()> {
        Setup::of_selection(input)
    }

    fn set_mask<'a>(setup: &mut Setup<'a, ()>, _: &mut impl Family, mask: LentMask<'a>) {
        setup.keep_mask(mask);
    }

    fn taken_tables() -> &'static [&'static TakenTable] {
        &[]
    }

    fn write(
        op: O,
        arguments: (&Setup<'_, ()>, &[Lent<'_>; 1]),
        family: &impl Family,
        destination: &mut Destination<'_>,
    ) -> Result<(), Error> {
        Self::with_call::<T, _>(op.params(), arguments, family.cut(), |call| call.run(destination))
    }

    fn describe(
        op: O,
        arguments: (&Setup<'_, ()>, &[Lent<'_>; 1]),
        family: &impl Family,
        _: bool,
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        Self::with_call::<T, _>(op.params(), arguments, family.cut(), |call| call.describe(f))
    }
}

/// Defines what the builder of an aggregate has besides its steps. It has the fields `op`, `inputs`, `setup`, `family`,
/// `element` and `if_empty`. The expression adds the family's arguments to its `Debug`.
macro_rules! aggregating {
    ($builder:ident, $family:ty, |$this:ident, $fields:ident| $debug:expr) => {
        impl<'a, O: Aggregate<T>, T: Element> $builder<'a, O, T, O::Output> {
            #[inline(always)]
            fn new(op: O, input: Lent<'a>, mut family: $family) -> Self {
                let setup = O::Method::setup(op, &[input], &mut family);
                Self { op, inputs: [input], setup, family, element: PhantomData, if_empty: None }
            }
        }

        impl<'a, O: Aggregate<T>, T: Element, U> $builder<'a, O, T, U> {
            #[inline(always)]
            fn masked(mut self, mask: impl MaskInput<'a>) -> Self {
                O::Method::set_mask(&mut self.setup, &mut self.family, mask.lend_mask());
                self
            }

            #[inline(always)]
            fn write(&self, destination: &mut Destination<'_>) -> Result<(), Error> {
                O::Method::write(self.op, (&self.setup, &self.inputs), &self.family, destination)
            }
        }

        impl<O: Aggregate<T>, T: Element, U> fmt::Display for $builder<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:?} of {} ", self.op, $crate::engine::steps::element_name::<T>())?;
                O::Method::describe(
                    self.op,
                    (&self.setup, &self.inputs),
                    &self.family,
                    self.if_empty.is_some(),
                    f,
                )
            }
        }

        impl<O: Aggregate<T>, T: Element, U: fmt::Debug> fmt::Debug for $builder<'_, O, T, U> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let ($this, mut $fields) = (self, f.debug_struct(stringify!($builder)));
                $fields.field("op", &self.op);
                self.setup.debug(&self.inputs, &self.if_empty, $debug)
            }
        }
    };
}

pub(crate) use aggregating;
