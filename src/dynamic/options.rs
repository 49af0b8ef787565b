//! The builders' steps, as a value.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::catalog::{AllKernels, Catalog};
use crate::array::AxisSet;
use crate::engine::options;
use crate::engine::setup::Setup;
use crate::input::mask::LentMask;
use crate::input::source::Lent;
use crate::{Error, Isa};

/// The steps of a call. Each is as for [`Reduce`](crate::Reduce), and is an error in a family that lacks it:
/// slices, groups, scans, windows and broadcasts take neither `axes` nor `keep_dims`.
///
/// ```
/// let per_row = lanefold::dynamic::Options::new().axes(&[-1]).keep_dims();
/// ```
#[must_use]
pub struct Options<C = AllKernels> {
    pub(super) steps: Steps,
    catalog: PhantomData<fn(C)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Steps {
    pub(super) axes: Option<SmallVec<[isize; 4]>>,
    keep_dims: bool,
    serial: bool,
    isa: Option<Isa>,
}

impl Options {
    /// Each family's defaults.
    ///
    /// ```
    /// let defaults = lanefold::dynamic::Options::new();
    /// ```
    pub fn new() -> Self {
        Self { steps: Steps::default(), catalog: PhantomData }
    }
}

impl<C> Options<C> {
    /// Calls that get these options have only the kernels that `D` lists. [`Catalog`] has a whole example.
    ///
    /// ```
    /// let defaults = lanefold::dynamic::Options::new().catalog::<lanefold::dynamic::AllKernels>();
    /// ```
    pub fn catalog<D: Catalog>(self) -> Options<D> {
        Options { steps: self.steps, catalog: PhantomData }
    }

    /// As [`Reduce::axes`](crate::Reduce::axes).
    ///
    /// ```
    /// let per_channel = lanefold::dynamic::Options::new().axes(&[0, 1, 2]);
    /// ```
    pub fn axes(mut self, axes: &[isize]) -> Self {
        self.steps.axes = Some(axes.into());
        self
    }

    /// As [`Reduce::keep_dims`](crate::Reduce::keep_dims).
    ///
    /// ```
    /// let same_rank = lanefold::dynamic::Options::new().keep_dims();
    /// ```
    pub fn keep_dims(mut self) -> Self {
        self.steps.keep_dims = true;
        self
    }

    /// As [`Reduce::serial`](crate::Reduce::serial).
    ///
    /// ```
    /// let on_this_thread = lanefold::dynamic::Options::new().serial();
    /// ```
    pub fn serial(mut self) -> Self {
        self.steps.serial = true;
        self
    }

    /// As [`Reduce::isa`](crate::Reduce::isa).
    ///
    /// ```
    /// let lowered = lanefold::dynamic::Options::new().isa(lanefold::Isa::Baseline);
    /// ```
    pub fn isa(mut self, isa: Isa) -> Self {
        self.steps.isa = Some(isa);
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> Clone for Options<C> {
    fn clone(&self) -> Self {
        Self { steps: self.steps.clone(), catalog: PhantomData }
    }
}

impl<C> fmt::Debug for Options<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Options").field(&self.steps).finish()
    }
}

impl Steps {
    pub(super) fn for_engine(&self) -> options::Options {
        let Self { keep_dims, serial, .. } = *self;
        let mut options = options::Options { keep_dims, serial, ..options::Options::new() };
        if let Some(isa) = self.isa {
            options.lower_isa(isa);
        }
        options
    }

    pub(super) fn for_selection<'a>(
        &self,
        input: Lent<'_>,
        mask: Option<LentMask<'a>>,
    ) -> Setup<'a, ()> {
        let mut setup = Setup::of_selection(&[input]);
        setup.options = self.for_engine();
        if let Some(axes) = &self.axes {
            setup.axes = AxisSet::new(axes, input.dims.shape().len());
        }
        mask.into_iter().for_each(|mask| setup.keep_mask(mask));
        setup
    }

    /// Refuses the steps that `call` lacks, which are those about axes.
    pub(super) fn check_no_axes(&self, call: &'static str) -> Result<(), Error> {
        match (&self.axes, self.keep_dims) {
            (Some(_), _) => Err(Error::UnsupportedStep { call, step: "axes" }),
            (_, true) => Err(Error::UnsupportedStep { call, step: "keep_dims" }),
            _ => Ok(()),
        }
    }
}
