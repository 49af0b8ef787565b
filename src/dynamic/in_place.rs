//! The builder of a call of `normalize` that writes over its input.

use std::fmt;
use std::marker::PhantomData;

use super::arrays::{DynArray, DynView, DynViewMut, Variant, WithType};
use super::catalog::{AllKernels, Catalog};
use super::lines::LineCall;
use super::ops::Op;
use super::options::{Options, Steps};
use super::registry::{Chosen, Registries, Tables};
use super::results::check_type;
use crate::engine::output::destination::{Destination, write_in_place};
use crate::input::mask::LentMask;
use crate::{Error, MaskInput};

/// An example that has `x`, a mutable pair of `f32`, and `gain`. As those of `Call`, it compiles no kernels.
macro_rules! example {
    ($line:literal) => {
        concat!(
            "```no_run\n# use lanefold::dynamic::*;\n# fn example<T>() -> Result<(), lanefold::Error> {\n",
            "# let (mut elements, options) = ([3.0f32, 4.0], Options::new());\n",
            "# let mut x = DynViewMut::from(lanefold::ViewMut::new(&mut elements, &[2])?);\n",
            "# let gain = DynView::from(lanefold::View::new(&[2.0f32, 0.5], &[2])?);\n",
            "normalize_in_place(Op::UnitLength, &mut x, &options)",
            $line,
            "?;\n# Ok(())\n# }\n```"
        )
    };
}

/// As [`normalize_in_place`](crate::normalize_in_place). It compiles the kernels of [`normalize`](super::normalize()).
///
#[doc = example!(".run()")]
pub fn normalize_in_place<'a, 'x, C: Catalog>(
    op: Op,
    x: &'a mut DynViewMut<'x>,
    options: &Options<C>,
) -> NormalizeInPlace<'a, 'x, C> {
    let (chosen, options) = (Chosen::new(Registries::<C>::LINES), options.steps.clone());
    NormalizeInPlace {
        op,
        x,
        options,
        mask: None,
        scale_and_shift: [None; 2],
        chosen,
        catalog: PhantomData,
    }
}

/// A call of [`normalize_in_place`], being set up. Its steps are those of a [`Call`](super::Call).
///
#[doc = example!(".scale(&gain).run()")]
#[must_use = "a call does nothing until it is run"]
pub struct NormalizeInPlace<'a, 'x, C = AllKernels> {
    op: Op,
    x: &'a mut DynViewMut<'x>,
    options: Steps,
    mask: Option<LentMask<'a>>,
    scale_and_shift: [Option<&'a DynView<'a>>; 2],
    chosen: Chosen,
    catalog: PhantomData<fn(C)>,
}

impl<'a, C: Catalog> NormalizeInPlace<'a, '_, C> {
    /// As [`Call::scale`](super::Call::scale).
    ///
    #[doc = example!(".scale(&gain).run()")]
    pub fn scale(mut self, scale: &'a DynView<'a>) -> Self {
        self.scale_and_shift[0] = Some(scale);
        self
    }

    /// As [`Call::shift`](super::Call::shift).
    ///
    #[doc = example!(".shift(&gain).run()")]
    pub fn shift(mut self, shift: &'a DynView<'a>) -> Self {
        self.scale_and_shift[1] = Some(shift);
        self
    }

    /// As [`Call::mask`](super::Call::mask).
    ///
    #[doc = example!(".mask(&[true, false]).run()")]
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self {
        self.mask = Some(mask.lend_mask().after(self.mask));
        self.chosen.add_masked(Registries::<C>::MASKED_LINES);
        self
    }

    /// As [`Call::skip_nan`](super::Call::skip_nan).
    ///
    #[doc = example!(".skip_nan().run()")]
    pub fn skip_nan(self) -> Self {
        let registries = [Registries::<C>::SKIPPING_LINES, Registries::<C>::MASKED_SKIPPING_LINES];
        Self { chosen: Chosen::skipping(registries), ..self }
    }

    /// Writes the results. If it fails, it has changed nothing.
    ///
    #[doc = example!(".run()")]
    pub fn run(self) -> Result<(), Error> {
        self.write(false).map(drop)
    }

    /// The same, and returns the arrays of statistics.
    ///
    #[doc = example!(".run_with_statistics()")]
    pub fn run_with_statistics(self) -> Result<Vec<DynArray>, Error> {
        self.write(true)
    }

    fn write(self, has_statistics: bool) -> Result<Vec<DynArray>, Error> {
        let Self { op, x, ref options, mask, scale_and_shift, chosen, .. } = self;
        let dtype = x.dtype();
        let found = chosen.registry(mask.is_some()).find("normalize_in_place", op, [dtype; 2])?;
        let Tables::Lines(entry) = found.tables else {
            unreachable!("the registry is that of normalize")
        };
        let params = (found.params)(op)?;
        check_type((found.dtypes)(None)?[0], dtype)?;
        let call = &LineCall { op, entry, params, options, mask, scale_and_shift };
        match has_statistics {
            true => entry.statistics(&mut |it| dtype.with(Overwriting(call, x, Some(it)))),
            false => dtype.with(Overwriting(call, x, None)).map(|()| Vec::new()),
        }
    }
}

/// A call, its elements, and where any statistics go.
struct Overwriting<'a, 'x, 's>(
    &'a LineCall<'a>,
    &'a mut DynViewMut<'x>,
    Option<&'a mut Destination<'s>>,
);

impl WithType for Overwriting<'_, '_, '_> {
    type Outcome = Result<(), Error>;

    fn with<T: Variant>(self) -> Result<(), Error> {
        let Self(call, x, statistics) = self;
        write_in_place(T::of(x).expect("it has this type"), |x, to| {
            call.run((&x, true), to, statistics)
        })
    }
}

impl<C> fmt::Debug for NormalizeInPlace<'_, '_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NormalizeInPlace")
            .field("op", &self.op)
            .field("input", &self.x)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
