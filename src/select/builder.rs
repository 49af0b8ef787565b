//! Selections that give several values for each result.

use std::fmt;
use std::marker::PhantomData;

use super::quantile::ranks::{Question, Rounding};
use super::quantile::segments::Cut;
use super::quantile::setup::QuantileCall;
use super::quantile::table::{QuantileTable, QuantileTableOf};
use super::top::kept::Top;
use super::top::setup::TopCall;
use crate::array::{Array, Cast, CastTo, Convert, RealElement};
use crate::engine::output::destination::collect;
use crate::engine::setup::Setup;
use crate::engine::steps::{element_name, example, print, steps};
use crate::input::arrays::Input;
use crate::input::mask::MaskInput;
use crate::input::source::Lent;
use crate::{Error, NO_INDEX};

/// Starts a selection among the integers or floats of `input`: of the few largest or smallest, or of several quantiles. It
/// covers all axes unless [`axes`](Select::axes) says otherwise. The values of each result lie along a new last axis.
///
/// ```
/// use lanefold::{View, select};
///
/// let logits = View::new(&[0.1f32, 2.0, -1.0, 0.7, 3.0, 0.0, 3.0, 1.0], &[2, 4])?;
/// let (values, indices) = select(&logits).axis(-1).largest(2)?;
/// assert_eq!(values.as_slice(), [2.0, 0.7, 3.0, 3.0]);
/// assert_eq!(indices.as_slice(), [1, 3, 0, 2]);
///
/// let quartiles = select(&[5.0, f64::NAN, 1.0, 3.0]).skip_nan().quantiles(&[0.25, 0.5, 0.75])?;
/// assert_eq!(quartiles.as_slice(), [2.0, 3.0, 4.0]);
/// # Ok::<(), lanefold::Error>(())
/// ```
///
/// The input is never changed. For one quantile, and for those of slices, groups and windows, see
/// [`op::Quantile`](crate::op::Quantile).
pub fn select<X>(input: &X) -> Select<'_, X::Elem, X::Elem, <X::Elem as RealElement>::Lane>
where
    X: Input<Elem: RealElement> + ?Sized,
{
    let inputs = [input.lend()];
    let setup = Setup::of_selection(&inputs);
    let to_float = |value: X::Elem| number(value).convert();
    Select { inputs, setup, skips_nan: false, if_empty: None, to_float, element: PhantomData }
}

/// A selection among elements `T`, being set up. [`select`](select()) makes one. It gives elements as `U`, and quantiles
/// that are interpolated as `F`.
///
/// No step fails by itself: a bad argument is reported by the call that runs the selection. As text, it is what
/// [`explain`](Self::explain) prints.
///
#[doc = example!("let call: Select<u8, u8, f64> = select(&[1u8, 2]);\nassert_eq!(call.quantiles(&[0.5])?[0], 1.5);")]
#[must_use = "a selection does nothing until it is run"]
pub struct Select<'a, T, U, F> {
    inputs: [Lent<'a>; 1],
    setup: Setup<'a, ()>,
    skips_nan: bool,
    if_empty: Option<U>,
    to_float: fn(U) -> F,
    element: PhantomData<fn(T)>,
}

fn number<T: RealElement>(value: T) -> T::SelectedAs {
    bytemuck::cast::<T, T::Part>(value).convert()
}

impl<'a, T: RealElement> Select<'a, T, T, T::Lane> {
    /// Converts each value as `as` does, once it is selected. Indices stay as they are.
    ///
    #[doc = example!("assert_eq!(select(&[1u8, 2]).cast::<f32>().quantiles(&[0.5])?[0], 1.5f32);")]
    pub fn cast<U>(self) -> Select<'a, T, U, U>
    where
        T::SelectedAs: Cast<U>,
    {
        let Self { inputs, setup, skips_nan, if_empty, .. } = self;
        Select {
            inputs,
            setup,
            skips_nan,
            if_empty: if_empty.map(|it| number(it).cast_to()),
            to_float: |it| it,
            element: PhantomData,
        }
    }
}

impl<'a, T, U, F> Select<'a, T, U, F>
where
    T: RealElement<SelectedAs: Cast<U>, Lane: Cast<F>>,
    U: Copy + Send + Sync + 'static,
    F: Copy + Send + Sync + 'static,
{
    steps! {
        RealElement, "select(&[1, 2])";
        /// The axes to select along, as for [`Reduce::axes`](crate::Reduce::axes). An index counts their elements in
        /// row-major order.
        ///
        #[doc = example!(
            "let heat = View::new(&[1, 7, 9, 2], &[1, 2, 2])?;\n",
            "assert_eq!(select(&heat).axes(&[1, 2]).largest(2)?.1.as_slice(), [2, 1]);"
        )]
        axes,
        /// Keeps those axes in the results, with length 1, before the new last one.
        ///
        #[doc = example!("assert_eq!(select(&[1, 2, 3]).keep_dims().largest(2)?.0.shape(), [1, 2]);")]
        keep_dims,
        /// The value wherever no element is left: for each quantile, and in each place whose index is [`NO_INDEX`].
        ///
        #[doc = example!("assert_eq!(select(&[1, 2]).mask(&[true, false]).if_empty(0).largest(2)?.0.as_slice(), [1, 0]);")]
        if_empty,
        isa,
    }

    /// The one axis to select along.
    ///
    #[doc = example!("assert_eq!(select(&View::new(&[1, 4, 3, 2], &[2, 2])?).axis(0).largest(1)?.0.as_slice(), [3, 4]);")]
    pub fn axis(self, axis: isize) -> Self {
        self.axes(&[axis])
    }

    /// As [`Reduce::mask`](crate::Reduce::mask). An index still counts the elements that it leaves out.
    ///
    #[doc = example!("assert_eq!(select(&[9, 1, 5]).mask(&[false, true, true]).largest(3)?.1.as_slice(), [2, 1, NO_INDEX]);")]
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.setup.keep_mask(mask.lend_mask());
        self
    }

    /// Leaves out every NaN, as a mask would. It does nothing for integers.
    ///
    #[doc = example!("assert_eq!(select(&[f32::NAN, 1.0]).skip_nan().largest(2)?.1.as_slice(), [1, NO_INDEX]);")]
    pub fn skip_nan(self) -> Self {
        Self { skips_nan: true, ..self }
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    #[doc = example!("select(&[1, 2]).serial().largest(1)?;")]
    pub fn serial(mut self) -> Self {
        self.setup.options.serial = true;
        self
    }

    /// Prints the plan for a quantile to standard output, as [`Reduce::explain`](crate::Reduce::explain) does.
    ///
    #[doc = example!("select(&[1, 2]).explain().quantiles(&[0.5])?;")]
    pub fn explain(&self) -> &Self {
        print(self);
        self
    }

    /// The `k` largest elements in falling order, and their indices. If there are fewer than `k`, the last axis is shorter.
    ///
    /// Ties go to the lower index, both zeros tie, and NaN comes last. Where a mask or [`skip_nan`](Self::skip_nan) leaves too
    /// few, the index is [`NO_INDEX`]. The value there is NaN under `skip_nan`, and else −∞ or the integer's limit.
    ///
    /// The time is about that of reading the input, if `k` is small. Besides buffers of under 1 MiB, each thread holds up to
    /// `4·k` values and indices for each of up to 16 lines.
    ///
    #[doc = example!(
        "let (values, indices) = select(&[7, 9, 9, 8]).largest(3)?;\n",
        "assert_eq!((values.as_slice(), indices.as_slice()), (&[9, 9, 8][..], &[1, 2, 3][..]));"
    )]
    pub fn largest(&self, k: usize) -> Result<(Array<U>, Array<usize>), Error> {
        self.top(Top { count: k, largest: true })
    }

    /// As [`largest`](Self::largest), for the smallest in rising order. NaN still comes last.
    ///
    #[doc = example!("assert_eq!(select(&[f32::NAN, 4.0, 2.0]).smallest(3)?.1.as_slice(), [2, 1, 0]);")]
    pub fn smallest(&self, k: usize) -> Result<(Array<U>, Array<usize>), Error> {
        self.top(Top { count: k, largest: false })
    }

    /// The [`Quantile`](crate::op::Quantile) at each of `qs`, which may come in any order.
    ///
    /// They are found together. For many of them, each thread keeps about one line, with at least 4 bytes for each element.
    ///
    #[doc = example!("assert_eq!(select(&[4, 0, 8]).quantiles(&[1.0, 0.25])?.as_slice(), [8.0, 2.0]);")]
    pub fn quantiles(&self, qs: &[f64]) -> Result<Array<F>, Error> {
        let call = self.call(QuantileTableOf::<T>::INTERPOLATED, qs, None);
        collect::<T::Lane, F>(self.if_empty.map(self.to_float), |to| call.run(to))
    }

    /// The element at each of `qs`, with no interpolation, so that a 64-bit integer such as a timestamp stays exact.
    ///
    /// A float is NaN if any element is, unless it is skipped, or if none is left. For integers, an axis of length 0 is an error, and a mask
    /// that leaves nothing gives 0, unless there is an [`if_empty`](Self::if_empty).
    ///
    #[doc = example!(
        "let stamps = [9, 1, 5, 7].map(|it: i64| it + (1 << 60));\n",
        "assert_eq!(select(&stamps).quantile_elements(&[0.5], Rounding::Down)?[0], 5 + (1 << 60));"
    )]
    pub fn quantile_elements(&self, qs: &[f64], rounding: Rounding) -> Result<Array<U>, Error> {
        let call = self.call(QuantileTableOf::<T>::ELEMENTS, qs, Some(rounding));
        collect::<T::SelectedAs, U>(self.if_empty, |to| call.run(to))
    }

    fn top(&self, top: Top) -> Result<(Array<U>, Array<usize>), Error> {
        let call =
            TopCall { setup: &self.setup, input: self.inputs[0], top, skips_nan: self.skips_nan };
        let (mut values, indices) = call.run::<T, U>()?;
        if let Some(filler) = self.if_empty {
            let places = values.as_mut_slice().iter_mut().zip(indices.as_slice());
            places.filter(|it| *it.1 == NO_INDEX).for_each(|(value, _)| *value = filler);
        }
        Ok((values, indices))
    }
}

impl<T, U, F> Select<'_, T, U, F> {
    fn call<'c>(
        &'c self,
        table: &'static QuantileTable,
        qs: &'c [f64],
        rounding: Option<Rounding>,
    ) -> QuantileCall<'c> {
        let question = Question::new(qs, rounding, self.skips_nan);
        QuantileCall {
            setup: &self.setup,
            input: self.inputs[0],
            table,
            question,
            cut: Cut::AxesAndQuantiles,
        }
    }
}

impl<T: RealElement, U, F> fmt::Display for Select<'_, T, U, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "A quantile of {} ", element_name::<T>())?;
        self.call(QuantileTableOf::<T>::INTERPOLATED, &[0.5], None).describe(f)
    }
}

impl<T, U: fmt::Debug, F> fmt::Debug for Select<'_, T, U, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Select");
        fields.field("axes", &self.setup.axes).field("skips_nan", &self.skips_nan);
        self.setup.debug(&self.inputs, &self.if_empty, &mut fields)
    }
}
