//! The builder of a selection that gives several values for each result.

use std::fmt;
use std::marker::PhantomData;

use super::arrays::{DType, DynArray, DynView, Variant};
use super::call::example;
use super::casts::{AnyConverted, Castable, convert};
use super::catalog::{AllKernels, Catalog, DTypeSet, Family, dtypes_of_family};
use super::family;
use super::options::{Options, Steps};
use super::registry::for_each_type;
use super::results::{Delivery, Results, Write, deliver_best};
use crate::engine::setup::Setup;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::select::quantile::ranks::Question;
use crate::select::quantile::segments::Cut;
use crate::select::quantile::setup::QuantileCall;
use crate::select::quantile::table::{QuantileTable, QuantileTableOf};
use crate::select::top::kept::Top;
use crate::select::top::setup::TopCall;
use crate::{Error, MaskInput, RealElement, Rounding};

/// What a call needs for each element type that it takes.
type ByType<E> = [Option<E>; DType::ALL.len()];

type Conversion<'a> = Result<Box<dyn AnyConverted + 'a>, Error>;
type FindTop = fn(&TopCall<'_>, Option<DType>) -> Result<Vec<DynArray>, Error>;
type Quantiles = (&'static QuantileTable, fn(Delivery<'_, '_>, Write<'_>) -> Result<(), Error>);

struct Entries<C>(PhantomData<C>);

impl<C: Catalog> Entries<C> {
    const LISTED: DTypeSet = dtypes_of_family(C::KERNELS, family::Select::BIT);
    const TOPS: &ByType<FindTop> =
        &for_each_type!(reals, Self::LISTED, |T| find_top::<T> as FindTop);
    const INTERPOLATED: &ByType<Quantiles> = &for_each_type!(reals, Self::LISTED, |T| (
        QuantileTableOf::<T>::INTERPOLATED,
        <T as RealElement>::Lane::deliver as _
    ));
    const ELEMENTS: &ByType<Quantiles> =
        &for_each_type!(reals, Self::LISTED, |T| (QuantileTableOf::<T>::ELEMENTS, T::deliver as _));
}

fn find_top<T: RealElement<SelectedAs = T> + Variant + Castable>(
    call: &TopCall<'_>,
    cast: Option<DType>,
) -> Result<Vec<DynArray>, Error> {
    deliver_best(call.run::<T, T>()?, cast)
}

/// As [`select`](crate::select()).
///
#[doc = example!("let values_and_indices = select(&x, &Options::new().axes(&[-1])).largest(1)?;")]
pub fn select<'a, C: Catalog>(x: &'a DynView<'a>, options: &Options<C>) -> Select<'a, C> {
    Select {
        x,
        options: options.steps.clone(),
        mask: None,
        skips_nan: false,
        conversion: None,
        cast: None,
        catalog: PhantomData,
    }
}

/// A call of [`select`](select()), being set up. Any error is reported when it runs.
///
#[doc = example!("let quartiles = select(&x, &Options::new()).skip_nan().quantiles(&[0.25, 0.5, 0.75])?;")]
#[must_use = "a call does nothing until it is run"]
pub struct Select<'a, C = AllKernels> {
    x: &'a DynView<'a>,
    options: Steps,
    mask: Option<LentMask<'a>>,
    skips_nan: bool,
    conversion: Option<(DType, Conversion<'a>)>,
    cast: Option<DType>,
    catalog: PhantomData<fn(C)>,
}

impl<'a, C: Catalog> Select<'a, C> {
    /// As [`Select::mask`](crate::Select::mask).
    ///
    #[doc = example!("let of_first_column = select(&x, &Options::new()).mask(&[true, false]).largest(1)?;")]
    pub fn mask(self, mask: impl MaskInput<'a>) -> Self {
        Self { mask: Some(mask.lend_mask().after(self.mask)), ..self }
    }

    /// As [`Select::skip_nan`](crate::Select::skip_nan).
    ///
    #[doc = example!("let median = select(&x, &Options::new()).skip_nan().quantiles(&[0.5])?;")]
    pub fn skip_nan(self) -> Self {
        Self { skips_nan: true, ..self }
    }

    /// As [`Call::converted`](super::Call::converted).
    ///
    #[doc = example!("let median = select(&x, &Options::new()).converted(DType::F64).quantiles(&[0.5])?;")]
    pub fn converted(self, dtype: DType) -> Self {
        Self {
            conversion: (dtype != self.x.dtype()).then(|| (dtype, convert(self.x, dtype))),
            ..self
        }
    }

    /// As [`Select::cast`](crate::Select::cast).
    ///
    #[doc = example!("let median = select(&x, &Options::new()).cast(DType::F16).quantiles(&[0.5])?;")]
    pub fn cast(self, dtype: DType) -> Self {
        Self { cast: Some(dtype), ..self }
    }

    /// As [`Select::largest`](crate::Select::largest): the values, and then the indices.
    ///
    #[doc = example!("assert_eq!(select(&x, &Options::new()).largest(3)?.len(), 2);")]
    pub fn largest(&self, k: usize) -> Result<Vec<DynArray>, Error> {
        self.top("largest", Entries::<C>::TOPS, Top { count: k, largest: true })
    }

    /// As [`Select::smallest`](crate::Select::smallest): the values, and then the indices.
    ///
    #[doc = example!("assert_eq!(select(&x, &Options::new()).smallest(3)?.len(), 2);")]
    pub fn smallest(&self, k: usize) -> Result<Vec<DynArray>, Error> {
        self.top("smallest", Entries::<C>::TOPS, Top { count: k, largest: false })
    }

    /// As [`Select::quantiles`](crate::Select::quantiles), in one array.
    ///
    #[doc = example!("assert_eq!(select(&x, &Options::new()).quantiles(&[0.1, 0.9])?.len(), 1);")]
    pub fn quantiles(&self, qs: &[f64]) -> Result<Vec<DynArray>, Error> {
        self.answer(
            "quantiles",
            Entries::<C>::INTERPOLATED,
            Question::new(qs, None, self.skips_nan),
        )
    }

    /// As [`Select::quantile_elements`](crate::Select::quantile_elements), in one array.
    ///
    #[doc = example!("let lower_median = select(&x, &Options::new()).quantile_elements(&[0.5], lanefold::Rounding::Down)?;")]
    pub fn quantile_elements(
        &self,
        qs: &[f64],
        rounding: Rounding,
    ) -> Result<Vec<DynArray>, Error> {
        self.answer(
            "quantile_elements",
            Entries::<C>::ELEMENTS,
            Question::new(qs, Some(rounding), self.skips_nan),
        )
    }

    /// The entry for the input's type, and the arguments as the engine takes them.
    fn find<E: Copy>(
        &self,
        op: &'static str,
        entries: &ByType<E>,
    ) -> Result<(E, Setup<'_, ()>, Lent<'_>), Error> {
        let (dtype, input) = match &self.conversion {
            Some((dtype, converted)) => (*dtype, converted.as_ref().map_err(Error::clone)?.lent()),
            None => (self.x.dtype(), self.x.lend()),
        };
        let Some(entry) = entries[dtype as usize] else {
            let types =
                DType::ALL.iter().filter(|&&it| entries[it as usize].is_some()).map(|it| it.name());
            return Err(Error::UnsupportedType {
                call: "select",
                op,
                element: dtype.name(),
                types: types.collect(),
            });
        };
        Ok((entry, self.options.for_selection(input, self.mask), input))
    }

    fn top(
        &self,
        name: &'static str,
        entries: &ByType<FindTop>,
        top: Top,
    ) -> Result<Vec<DynArray>, Error> {
        let (find, setup, input) = self.find(name, entries)?;
        find(&TopCall { setup: &setup, input, top, skips_nan: self.skips_nan }, self.cast)
    }

    fn answer(
        &self,
        name: &'static str,
        entries: &ByType<Quantiles>,
        question: Question<'_>,
    ) -> Result<Vec<DynArray>, Error> {
        let (((table, deliver), setup, input), mut arrays) =
            (self.find(name, entries)?, Vec::new());
        let call =
            QuantileCall { setup: &setup, input, table, question, cut: Cut::AxesAndQuantiles };
        deliver(Delivery::new(self.cast, &mut [], &mut arrays), &mut |to| call.run(to))?;
        Ok(arrays)
    }
}

impl<C> fmt::Debug for Select<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Select")
            .field("input", self.x)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
