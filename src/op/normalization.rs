//! What the declaration of a `normalize op` expands to, and the trait that the public calls ask of one.

use super::params::{Op, Params};
use super::real::{Fixed, Same};
use super::skipping::SkipNan;
use super::traits::Reduction;
use crate::Error;
use crate::array::{Cast, Convert, Element, FloatElement, RealElement};
use crate::simd::{Fields, Float, Scalar, Simd, Values, Vector};

/// An op that [`normalize`](crate::normalize()) applies to elements of type `T`. The ops are in [`op`](crate::op), and
/// [`reductions!`](crate::reductions) declares more. The trait's other items are private, and it is not to be
/// implemented by hand.
///
/// ```
/// use lanefold::{Normalization, normalize, op};
///
/// let shares: Vec<<op::Softmax as Normalization<f32>>::Output> = normalize(op::Softmax, &[3.0f32; 2]).run()?.into_vec();
/// assert_eq!(shares, [0.5f32; 2]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`normalize` cannot run `{Self}` on elements of type `{T}`",
    note = "it takes an op such as Softmax or LayerNorm, and any integers or floats"
)]
pub trait Normalization<T: RealElement>: Op {
    /// The type of one result.
    type Output: Element + Cast<Self::Output>;
    /// The type of the statistic of one line.
    type Statistic: Cast<Self::Statistic> + Copy + Send + Sync + 'static;
    #[doc(hidden)]
    type Declared: NormalizeDeclaration;
    #[doc(hidden)]
    const SKIPS_NAN: bool;
}

/// The kind of a `normalize op`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an op for `normalize`",
    note = "an op such as Sum goes to `reduce`; one such as Add goes to `broadcast`"
)]
pub trait Normalizing: Op {
    /// The type that has the op's code.
    type Declared: NormalizeDeclaration;
    /// Whether `SkipNan` is around it.
    const SKIPS_NAN: bool = false;
}

impl<O: Normalizing> Normalizing for SkipNan<O> {
    type Declared = O::Declared;
    const SKIPS_NAN: bool = true;
}

impl<O: Normalizing, T: RealElement> Normalization<T> for O {
    type Output = <<O::Declared as NormalizeDeclaration>::Output as OutputRule>::For<T>;
    type Statistic = Statistic<O::Declared, T::Lane>;
    type Declared = O::Declared;
    const SKIPS_NAN: bool = O::SKIPS_NAN;
}

/// The statistic of op `D`, computed in lanes of `L`.
pub(crate) type Statistic<D, L> =
    <<D as NormalizeDeclaration>::StatisticForm as NumberForm>::Numbers<L>;

/// What is the same about a `normalize op` in lanes of `f32` and of `f64`.
#[allow(missing_docs)]
pub trait NormalizeDeclaration: LineFunctions<f32> + LineFunctions<f64> {
    /// How the type of a result follows from the elements'.
    type Output: OutputRule;
    /// The form of what `statistic` returns.
    type StatisticForm: NumberForm;
    /// If `HAS_ORIGIN`, the reduction whose result is taken off 64-bit integers before they are rounded.
    type Origin: Reduction<u64, Output: Convert> + Reduction<i64, Output: Convert>;

    /// The name of a built-in op, by which its precompiled kernels are found. Any other op has none.
    const BUILT_IN_NAME: &'static str;
    /// Which of the optional entries it has.
    const HAS_ORIGIN: bool;
    const HAS_SECOND: bool;
    const HAS_TERM: bool;
    /// The result for an element that is masked out.
    const IF_MASKED: f64;

    /// Checks the parameters of the origin, the first reduction and the second, and gives them.
    fn reduction_params(params: &Params) -> Result<[Params; 3], Error>;
}

/// The result of reduction `R` of elements `L`, as lanes of `W`.
pub type Reduced<R, L, S, W> = <<<R as Reduction<L>>::Output as Numbers>::Form as Fields>::Of<S, W>;

/// The functions of a `normalize op`, for lanes of `L`. All are vector code.
#[allow(missing_docs)]
pub trait LineFunctions<L: Float + FloatElement>: 'static {
    /// The first reduction, and the second. An op with only one repeats it.
    type First: Reduction<L, Output: Numbers>;
    type Second: Reduction<L, Output: Numbers>;
    /// The forms of what `prepare` and `statistic` return.
    type Prepared: Fields;
    type Statistic: NumberForm;

    /// What the second reduction and `map` get in place of an element.
    #[inline(always)]
    fn term<S: Simd>(
        x: Vector<S, L>,
        _: Reduced<Self::First, L, S, L>,
        _: &Params,
    ) -> Vector<S, L> {
        x
    }

    /// What `map` needs to know of a line.
    fn prepare<S: Simd>(
        first: Reduced<Self::First, L, S, f64>,
        second: Reduced<Self::Second, L, S, f64>,
        params: &Params,
    ) -> <Self::Prepared as Fields>::Of<S, f64>;

    /// The result for one element.
    fn map<S: Simd>(
        x: Vector<S, L>,
        prepared: <Self::Prepared as Fields>::Of<S, L>,
        params: &Params,
    ) -> Vector<S, L>;

    /// What the caller may ask to know of a line.
    fn statistic<S: Simd>(
        first: Reduced<Self::First, L, S, f64>,
        second: Reduced<Self::Second, L, S, f64>,
        origin: Vector<S, f64>,
        params: &Params,
    ) -> <Self::Statistic as Fields>::Of<S, f64>;
}

/// How the type of a result follows from that of the elements.
#[diagnostic::on_unimplemented(
    message = "the `output` of a `normalize op` is `u8`, `i8`, `u16` or `i16`"
)]
pub trait OutputRule {
    /// The result for elements `T`.
    type For<T: RealElement>: Element + Cast<Self::For<T>>;
}

impl OutputRule for Same {
    type For<T: RealElement> = T::Float;
}

macro_rules! fixed_outputs {
    ($($type:ty)*) => {$(
        impl OutputRule for Fixed<$type> {
            type For<T: RealElement> = $type;
        }
    )*};
}

fixed_outputs!(u8 i8 u16 i16);

/// The result of a reduction that a `normalize op` can use: a number, or a tuple of them.
#[diagnostic::on_unimplemented(message = "a `normalize op` cannot use a result of type `{Self}`")]
pub trait Numbers: Copy + 'static {
    /// The form of a state with as many fields.
    type Form: Fields;

    /// Each number as an `f64`.
    fn widened(self) -> <Self::Form as Fields>::Of<Scalar, f64>;
}

/// The form of a state that can become such a result.
pub trait NumberForm: Fields {
    /// A number `L` for each field.
    type Numbers<L: Convert + Cast<L>>: Cast<Self::Numbers<L>> + Copy + Send + Sync + 'static;

    /// Rounds each field.
    fn narrowed<L: Convert + Cast<L>>(state: Self::Of<Scalar, f64>) -> Self::Numbers<L>;
}

impl<N: Convert> Numbers for N {
    type Form = Values;

    #[inline(always)]
    fn widened(self) -> Vector<Scalar, f64> {
        Vector::splat(self.convert())
    }
}

impl NumberForm for Values {
    type Numbers<L: Convert + Cast<L>> = L;

    #[inline(always)]
    fn narrowed<L: Convert + Cast<L>>(state: Vector<Scalar, f64>) -> L {
        state.cast()
    }
}

macro_rules! tuples {
    ($(($($field:ident $index:tt),*))*) => {$(
        impl<$($field: Numbers),*> Numbers for ($($field,)*) {
            type Form = ($($field::Form,)*);

            #[inline(always)]
            fn widened(self) -> <Self::Form as Fields>::Of<Scalar, f64> {
                ($(self.$index.widened(),)*)
            }
        }

        impl<$($field: NumberForm),*> NumberForm for ($($field,)*) {
            type Numbers<L: Convert + Cast<L>> = ($($field::Numbers<L>,)*);

            #[inline(always)]
            fn narrowed<L: Convert + Cast<L>>(state: Self::Of<Scalar, f64>) -> Self::Numbers<L> {
                ($($field::narrowed::<L>(state.$index),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
