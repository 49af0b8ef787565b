//! The builder of a call of any family.

use std::fmt;
use std::marker::PhantomData;

use super::arrays::{DType, DynArray, DynView, DynViewMut};
use super::casts::convert;
use super::catalog::{AllKernels, Catalog};
use super::family::{
    Broadcast, Normalize, Reduce, ReduceAllPairs, ReduceGroups, ReducePair, ReduceSlices,
    ReduceWindows, Scan,
};
use super::ops::Op;
use super::options::Options;
use super::registry::{Chosen, Registries, Registry};
use super::request::Request;
use super::results::IfEmpty;
use super::steps::{SkipsNan, TakesMask, TakesTuples};
use super::taking::{TakeSteps, WeighingsOf};
use crate::input::integers::Integers;
use crate::scan::setup::{Cover, Sliding};
use crate::scan::windows::Direction;
use crate::select::top::kept::Top;
use crate::{Error, Groups, Integer, MaskInput, Slices, Windows};

/// An example that has the matrix `x` of `f32`. It is in a generic function that is never called, so that it is
/// checked, but compiles no kernels.
macro_rules! example {
    ($($line:literal),*) => {
        concat!(
            "```no_run\n# use lanefold::dynamic::*;\n# fn example<T>() -> Result<(), lanefold::Error> {\n",
            "let x = DynView::from(lanefold::View::new(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2])?);\n",
            $($line, "\n",)*
            "# Ok(())\n# }\n```"
        )
    };
}

pub(super) use example;

/// A call of [family](super::family) `F`, with the steps that borrow something or that need kernels of their own.
/// It starts with the arguments of the function of the same name. Any error is reported when it runs.
///
#[doc = example!(
    "let mask = lanefold::View::new(&[true, false], &[2])?;",
    "let call = Call::reduce(Op::Mean, &x, &Options::new().axes(&[-1])).mask(&mask).skip_nan();",
    "let means = call.converted(DType::F64).run()?;"
)]
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a, F, C = AllKernels> {
    request: Request<'a>,
    chosen: Chosen,
    family: PhantomData<fn(F, C)>,
}

impl<'a, C: Catalog> Call<'a, Reduce, C> {
    /// As [`reduce`](crate::reduce()).
    ///
    #[doc = example!("let call = Call::reduce(Op::Max, &x, &Options::new().axes(&[0]));")]
    pub fn reduce(op: Op, x: &'a DynView<'a>, options: &Options<C>) -> Self {
        Self::new("reduce", Registries::<C>::AXES, op, &[x], options)
    }
}

impl<'a, C: Catalog> Call<'a, ReduceSlices, C> {
    /// As [`reduce_slices`](crate::reduce_slices).
    ///
    #[doc = example!("let call = Call::reduce_slices(Op::Max, &x, 0, lanefold::Slices::offsets(&[0, 2]), &Options::new());")]
    pub fn reduce_slices(
        op: Op,
        x: &'a DynView<'a>,
        axis: isize,
        slices: Slices<'a>,
        options: &Options<C>,
    ) -> Self {
        let mut call = Self::new("reduce_slices", Registries::<C>::SLICES, op, &[x], options);
        call.request.slices = Some((axis, slices));
        call
    }

    /// As [`ReduceSlices::take`](crate::ReduceSlices::take).
    ///
    #[doc = example!("let bags = Call::reduce_slices(Op::Sum, &x, 0, lanefold::Slices::offsets(&[0, 3]), &Options::new()).take(&[1, 0, 1]);")]
    pub fn take<I: Integer>(mut self, ids: &'a [I]) -> Self {
        self.request.take_steps.ids = Some((Integers::new(ids), Registries::<C>::TAKEN));
        self
    }

    /// As [`ReduceSlices::weights`](crate::ReduceSlices::weights). It is an error unless the op is a sum of real floats.
    ///
    #[doc = example!(
        "let weights = DynView::from(lanefold::View::new(&[0.5f32, 2.0], &[2])?);",
        "let both = lanefold::Slices::offsets(&[0, 2]);",
        "let sums = Call::reduce_slices(Op::Sum, &x, 0, both, &Options::new()).weights(&weights);"
    )]
    pub fn weights(mut self, weights: &'a DynView<'a>) -> Self {
        self.request.take_steps.weights = Some((weights, WeighingsOf::<C>::ALL));
        self
    }
}

impl<'a, C: Catalog> Call<'a, ReduceGroups, C> {
    /// As [`reduce_groups`](crate::reduce_groups).
    ///
    #[doc = example!("let call = Call::reduce_groups(Op::Max, &x, 0, lanefold::Groups::labels(&[1, 0], 2), &Options::new());")]
    pub fn reduce_groups(
        op: Op,
        x: &'a DynView<'a>,
        axis: isize,
        groups: Groups<'a>,
        options: &Options<C>,
    ) -> Self {
        let mut call = Self::new("reduce_groups", Registries::<C>::GROUPS, op, &[x], options);
        call.request.groups = Some((axis, groups));
        call
    }
}

impl<'a, C: Catalog> Call<'a, Scan, C> {
    /// As [`scan`](crate::scan()).
    ///
    #[doc = example!("let call = Call::scan(Op::Sum, &x, -1, &Options::new());")]
    pub fn scan(op: Op, x: &'a DynView<'a>, axis: isize, options: &Options<C>) -> Self {
        let mut call = Self::new("scan", Registries::<C>::SCANS, op, &[x], options);
        call.request.sliding = Some(Sliding::new(axis, Cover::Scan(Direction::default())));
        call
    }

    /// As [`Scan::reverse`](crate::Scan::reverse).
    ///
    #[doc = example!("let remaining = Call::scan(Op::Sum, &x, 0, &Options::new()).reverse().run()?;")]
    pub fn reverse(mut self) -> Self {
        self.request.sliding.iter_mut().for_each(Sliding::reverse);
        self
    }

    /// As [`Scan::exclusive`](crate::Scan::exclusive).
    ///
    #[doc = example!("let offsets = Call::scan(Op::Sum, &x, 0, &Options::new()).exclusive().run()?;")]
    pub fn exclusive(mut self) -> Self {
        self.request.sliding.iter_mut().for_each(Sliding::make_exclusive);
        self
    }
}

impl<'a, C: Catalog> Call<'a, ReduceWindows, C> {
    /// As [`reduce_windows`](crate::reduce_windows).
    ///
    #[doc = example!("let call = Call::reduce_windows(Op::Mean, &x, 0, lanefold::Windows::trailing(2), &Options::new());")]
    pub fn reduce_windows(
        op: Op,
        x: &'a DynView<'a>,
        axis: isize,
        windows: Windows<'a>,
        options: &Options<C>,
    ) -> Self {
        let mut call = Self::new("reduce_windows", Registries::<C>::SCANS, op, &[x], options);
        call.request.sliding = Some(Sliding::new(axis, Cover::Windows(windows)));
        call
    }

    /// As [`ReduceWindows::min_count`](crate::ReduceWindows::min_count).
    ///
    #[doc = example!("let call = Call::reduce_windows(Op::Mean, &x, 0, lanefold::Windows::trailing(2), &Options::new()).min_count(2);")]
    pub fn min_count(mut self, count: usize) -> Self {
        self.request.sliding.iter_mut().for_each(|it| it.min_count = count);
        self
    }
}

impl<'a, C: Catalog> Call<'a, ReducePair, C> {
    /// As [`reduce_pair`](crate::reduce_pair).
    ///
    #[doc = example!("let call = Call::reduce_pair(Op::Dot, &x, &x, &Options::new());")]
    pub fn reduce_pair(
        op: Op,
        x: &'a DynView<'a>,
        y: &'a DynView<'a>,
        options: &Options<C>,
    ) -> Self {
        Self::new("reduce_pair", Registries::<C>::PAIRS, op, &[x, y], options)
    }
}

impl<'a, C: Catalog> Call<'a, ReduceAllPairs, C> {
    /// As [`reduce_all_pairs`](crate::reduce_all_pairs).
    ///
    #[doc = example!("let call = Call::reduce_all_pairs(Op::Euclidean, &x, &x, &Options::new());")]
    pub fn reduce_all_pairs(
        op: Op,
        x: &'a DynView<'a>,
        y: &'a DynView<'a>,
        options: &Options<C>,
    ) -> Self {
        Self::new("reduce_all_pairs", Registries::<C>::ALL_PAIRS, op, &[x, y], options)
    }

    /// As [`ReduceAllPairs::among`](crate::ReduceAllPairs::among).
    ///
    #[doc = example!("let nearest = Call::reduce_all_pairs(Op::Dot, &x, &x, &Options::new()).among(&[false, true]).largest(1)?;")]
    pub fn among(mut self, flags: impl MaskInput<'a>) -> Self {
        self.request.among = Some(flags.lend_mask());
        self
    }

    /// As [`ReduceAllPairs::smallest`](crate::ReduceAllPairs::smallest): the values, and then the indices.
    ///
    #[doc = example!("let nearest = Call::reduce_all_pairs(Op::Euclidean, &x, &x, &Options::new()).smallest(1)?;")]
    pub fn smallest(&self, k: usize) -> Result<Vec<DynArray>, Error> {
        self.nearest("smallest", Top { count: k, largest: false })
    }

    /// As [`ReduceAllPairs::largest`](crate::ReduceAllPairs::largest): the values, and then the indices.
    ///
    #[doc = example!("let nearest = Call::reduce_all_pairs(Op::Dot, &x, &x, &Options::new()).largest(1)?;")]
    pub fn largest(&self, k: usize) -> Result<Vec<DynArray>, Error> {
        self.nearest("largest", Top { count: k, largest: true })
    }

    fn nearest(&self, call: &'static str, wanted: Top) -> Result<Vec<DynArray>, Error> {
        let registry = if self.chosen.skips_nan {
            self.chosen.registry(true)
        } else {
            Registries::<C>::NEAREST
        };
        self.request.nearest(call, registry, wanted)
    }
}

impl<'a, C: Catalog> Call<'a, Broadcast, C> {
    /// As [`broadcast`](crate::broadcast()), for operands of one type.
    ///
    #[doc = example!("let call = Call::broadcast(Op::AddScaled(0.5), &x, &x, &Options::new());")]
    pub fn broadcast(op: Op, x: &'a DynView<'a>, y: &'a DynView<'a>, options: &Options<C>) -> Self {
        Self::new("broadcast", Registries::<C>::BROADCASTS, op, &[x, y], options)
    }
}

impl<'a, C: Catalog> Call<'a, Normalize, C> {
    /// As [`normalize`](crate::normalize()).
    ///
    #[doc = example!("let call = Call::normalize(Op::Softmax, &x, &Options::new());")]
    pub fn normalize(op: Op, x: &'a DynView<'a>, options: &Options<C>) -> Self {
        Self::new("normalize", Registries::<C>::LINES, op, &[x], options)
    }

    /// As [`Normalize::scale`](crate::Normalize::scale). It is an error unless the op's results are floats.
    ///
    #[doc = example!("let y = Call::normalize(Op::RmsNorm { eps: 1e-6 }, &x, &Options::new()).scale(&x).run()?;")]
    pub fn scale(mut self, scale: &'a DynView<'a>) -> Self {
        self.request.scale_and_shift[0] = Some(scale);
        self
    }

    /// As [`Normalize::shift`](crate::Normalize::shift), and otherwise as [`scale`](Self::scale).
    ///
    #[doc = example!("let y = Call::normalize(Op::LayerNorm { eps: 1e-5 }, &x, &Options::new()).shift(&x).run()?;")]
    pub fn shift(mut self, shift: &'a DynView<'a>) -> Self {
        self.request.scale_and_shift[1] = Some(shift);
        self
    }

    /// As [`Normalize::run_with_statistics`](crate::Normalize::run_with_statistics): the results, and then an array
    /// for each part of the statistic.
    ///
    #[doc = example!("let codes_and_steps = Call::normalize(Op::QuantizeI8, &x, &Options::new()).run_with_statistics()?;")]
    pub fn run_with_statistics(&self) -> Result<Vec<DynArray>, Error> {
        self.request.run_with_statistics(self.registry())
    }
}

impl<'a, F, C> Call<'a, F, C> {
    fn new(
        call: &'static str,
        registry: &'static Registry,
        op: Op,
        views: &[&'a DynView<'a>],
        options: &Options<C>,
    ) -> Self {
        let request = Request {
            call,
            op,
            more: Vec::new(),
            views: [views[0], views[views.len() - 1]],
            inputs: views.len(),
            slices: None,
            take_steps: TakeSteps::default(),
            groups: None,
            sliding: None,
            among: None,
            skips_nan: false,
            scale_and_shift: [None; 2],
            options: options.steps.clone(),
            mask: None,
            conversion: None,
            cast: None,
            if_empty: None,
        };
        Self { request, chosen: Chosen::new(registry), family: PhantomData }
    }

    fn registry(&self) -> &'static Registry {
        self.chosen.registry(self.request.mask.is_some())
    }

    /// Runs `op` too, in the same read, as a tuple does. Its arrays follow those of the ops before it. A call takes up
    /// to six ops.
    ///
    #[doc = example!("assert_eq!(Call::reduce(Op::Count, &x, &Options::new()).and(Op::MinMax).run()?.len(), 3);")]
    pub fn and(mut self, op: Op) -> Self
    where
        F: TakesTuples,
    {
        self.request.more.push(op);
        self
    }

    /// As [`Reduce::mask`](crate::Reduce::mask). A [`DynView`] of `bool` holds a view that it takes.
    ///
    #[doc = example!("let first_column = Call::reduce(Op::Sum, &x, &Options::new()).mask(&[true, false]).run()?;")]
    pub fn mask(mut self, mask: impl MaskInput<'a>) -> Self
    where
        F: TakesMask<C>,
    {
        self.request.mask = Some(mask.lend_mask().after(self.request.mask));
        self.chosen.add_masked(F::MASKED);
        self
    }

    /// Leaves out NaN, as [`SkipNan`](crate::op::SkipNan) does. The elements must be real floats.
    ///
    #[doc = example!("let mean = Call::reduce(Op::Mean, &x, &Options::new()).skip_nan().run()?;")]
    pub fn skip_nan(mut self) -> Self
    where
        F: SkipsNan<C>,
    {
        self.request.skips_nan = true;
        Self { chosen: Chosen::skipping(F::SKIPPING), ..self }
    }

    /// Casts the elements of each input to `dtype` as they are read, as [`Input::converted`](crate::Input::converted)
    /// does. Two inputs may then have different types.
    ///
    #[doc = example!("let precise = Call::reduce(Op::Sum, &x, &Options::new()).converted(DType::F64).run()?;")]
    pub fn converted(mut self, dtype: DType) -> Self {
        let [x, y] = self
            .request
            .views
            .map(|it| (it.dtype() != dtype).then(|| convert(it, dtype)).transpose());
        self.request.conversion = Some(x.and_then(|x| Ok((dtype, [x, y?]))));
        self
    }

    /// As [`Reduce::cast`](crate::Reduce::cast), for each array of results but the indices of the nearest.
    ///
    #[doc = example!("let halves = Call::reduce(Op::Mean, &x, &Options::new()).cast(DType::F16).run()?;")]
    pub fn cast(mut self, dtype: DType) -> Self {
        self.request.cast = Some(dtype);
        self
    }

    /// As [`Reduce::if_empty`](crate::Reduce::if_empty). `value` has one element, of the results' type after any cast. It is
    /// an error in a call that gives several arrays.
    ///
    #[doc = example!(
        "let zero = DynView::from(lanefold::View::new(&[0.0f32], &[])?);",
        "let mean = Call::reduce(Op::Mean, &x, &Options::new()).mask(&[false]).if_empty(&zero).run()?;"
    )]
    pub fn if_empty(mut self, value: &DynView<'_>) -> Self {
        self.request.if_empty = Some(IfEmpty::new(value));
        self
    }

    /// The type of each array that [`run`](Self::run) gives, and so of each output that
    /// [`run_into`](Self::run_into) needs.
    ///
    #[doc = example!("assert_eq!(Call::reduce(Op::ArgMinMax, &x, &Options::new()).dtypes()?, [DType::U64; 2]);")]
    pub fn dtypes(&self) -> Result<Vec<DType>, Error> {
        self.request.dtypes(self.registry())
    }

    /// The results, as new row-major arrays.
    ///
    #[doc = example!("assert_eq!(Call::reduce(Op::MinMax, &x, &Options::new()).run()?.len(), 2);")]
    pub fn run(&self) -> Result<Vec<DynArray>, Error> {
        self.request.run(self.registry(), None)
    }

    /// Writes the results to `outputs`, which have their shape and their [types](Self::dtypes), and any strides.
    /// Results that are pairs pass through new arrays on the way.
    ///
    #[doc = example!(
        "let mut sums = [0.0f32; 2];",
        "let output = lanefold::ViewMut::new(&mut sums, &[2])?.into();",
        "Call::reduce(Op::Sum, &x, &Options::new().axes(&[0])).run_into(&mut [output])?;"
    )]
    pub fn run_into(&self, outputs: &mut [DynViewMut<'_>]) -> Result<(), Error> {
        self.request.run(self.registry(), Some(outputs)).map(drop)
    }
}

impl<F, C> fmt::Debug for Call<'_, F, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Request { call, op, views, inputs, options, .. } = &self.request;
        f.debug_struct("Call")
            .field("family", call)
            .field("op", op)
            .field("inputs", &&views[..*inputs])
            .field("options", options)
            .finish_non_exhaustive()
    }
}
