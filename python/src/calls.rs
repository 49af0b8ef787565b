//! A function for each family of calls.

use lanefold::dynamic::family::{
    Normalize, Reduce, ReduceAllPairs, ReduceGroups, ReducePair, ReduceSlices, ReduceWindows, Scan,
    Select,
};
use lanefold::dynamic::{self, Call, DynArray};
use lanefold::{Groups, Rounding, Slices, Windows};
use numpy::PyUntypedArrayMethods;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::{Array, Flags, Readable, Writable, run};
use crate::kernels::{Options, Wheel, options};
use crate::spec::{Spec, Steps, along};

type Object<'py> = PyResult<Bound<'py, PyAny>>;

/// Binds each name to a view of the optional array that it had, whose owner stays in scope.
macro_rules! view_if_given {
    ($($name:ident: $kind:ident),*) => {$(
        let $name = $name.map($kind::new).transpose()?;
        let $name = $name.as_ref().map($kind::view).transpose()?;
        let $name = $name.as_ref();
    )*};
}

pub(crate) use view_if_given;

/// Evaluates `$body` with a row-major array of any integer type as a slice.
macro_rules! with_integers {
    ($readable:expr, |$slice:ident| $body:expr) => {
        with_integers!($readable, $slice, $body, i64 i32 i16 i8 u64 u32 u16 u8)
    };
    ($readable:expr, $slice:ident, $body:expr, $($type:ty)*) => {
        $(if let Some($slice) = $readable.as_slice::<$type>() {
            Ok($body)
        } else)* {
            Err(PyTypeError::new_err("expected a contiguous array of integers"))
        }
    };
}

/// A negative label is in no group.
pub fn groups_of<'a>(labels: &'a Readable<'_>, count: usize) -> PyResult<Groups<'a>> {
    with_integers!(labels, |labels| Groups::labels(labels, count).skip_negative())
}

/// Runs the call that `build` makes. It returns `out` if it could write the results there, and else new ones.
fn run_into<'py, 'c, F>(
    spec: &Spec<'py>,
    size: usize,
    (out, inputs): (Option<&Array<'py>>, &[Option<&Array<'py>>]),
    build: impl FnOnce() -> Call<'c, F, Wheel> + Send,
) -> Object<'py> {
    let py = spec.result.py();
    if let Some(out) = out
        && let Some(mut writable) = Writable::new(out, &spec.result, inputs)?
    {
        let view = writable.view()?;
        return run(py, size, || build().run_into(&mut [view])).map(|()| out.clone().into_any());
    }
    spec.deliver(run(py, size, || build().run())?)
}

pub fn reduce_along<'py>(
    spec: &mut Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    options: &Options,
) -> PyResult<Vec<DynArray>> {
    spec.count_bools();
    view_if_given!(mask: Flags);
    let (steps, input) = (spec.steps::<Reduce>(mask.is_some())?, spec.input(x)?);
    let view = input.view()?;
    run(x.py(), x.len(), || steps.filtered(Call::reduce(steps.op, &view, options), mask).run())
}

#[pyfunction]
pub fn reduce<'py>(
    mut spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axes: Vec<isize>,
    keeps_dims: bool,
) -> Object<'py> {
    let results = reduce_along(&mut spec, x, mask, &along(Some(&axes), keeps_dims))?;
    spec.deliver(results)
}

#[pyfunction]
pub fn reduce_pair<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    y: &Array<'py>,
    axes: Vec<isize>,
    keeps_dims: bool,
) -> Object<'py> {
    let (steps, inputs) = (spec.steps::<ReducePair>(false)?, [spec.input(x)?, spec.input(y)?]);
    let (views, options) = ([inputs[0].view()?, inputs[1].view()?], along(Some(&axes), keeps_dims));
    spec.deliver(run(x.py(), x.len(), || {
        steps.unfiltered(Call::reduce_pair(steps.op, &views[0], &views[1], &options)).run()
    })?)
}

/// `bounds` are offsets if they have one axis, and else ranges.
#[pyfunction]
pub fn reduce_slices<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axis: isize,
    bounds: &Array<'py>,
    ids: Option<&Array<'py>>,
    weights: Option<&Array<'py>>,
) -> Object<'py> {
    view_if_given!(mask: Flags, weights: Readable);
    let (steps, input) = (spec.steps::<ReduceSlices>(mask.is_some())?, spec.input(x)?);
    let (view, indices, ids) =
        (input.view()?, Readable::new(bounds)?, ids.map(Readable::new).transpose()?);
    let (indices, ids) = (positions(&indices)?, ids.as_ref().map(positions).transpose()?);
    let slices = if bounds.ndim() == 1 {
        Slices::offsets(indices)
    } else {
        Slices::ranges(indices.as_chunks().0)
    };
    // Ranges and ids may read an element many times.
    let size = if bounds.ndim() == 1 && ids.is_none() {
        x.len()
    } else {
        x.len().saturating_mul(indices.len().max(ids.map_or(0, <[_]>::len)))
    };
    spec.deliver(run(x.py(), size.max(indices.len()), || {
        let call =
            steps.filtered(Call::reduce_slices(steps.op, &view, axis, slices, &options()), mask);
        let call = ids.into_iter().fold(call, Call::take);
        weights.into_iter().fold(call, Call::weights).run()
    })?)
}

fn positions<'a>(array: &'a Readable<'_>) -> PyResult<&'a [i64]> {
    array.as_slice().ok_or_else(|| PyTypeError::new_err("expected a contiguous array of int64"))
}

#[pyfunction]
pub fn reduce_groups<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axis: isize,
    labels: &Array<'py>,
    count: usize,
) -> Object<'py> {
    view_if_given!(mask: Flags);
    let (steps, input) = (spec.steps::<ReduceGroups>(mask.is_some())?, spec.input(x)?);
    let (view, labels) = (input.view()?, Readable::new(labels)?);
    let groups = groups_of(&labels, count)?;
    spec.deliver(run(x.py(), x.len().max(count), || {
        steps.filtered(Call::reduce_groups(steps.op, &view, axis, groups, &options()), mask).run()
    })?)
}

#[pyfunction]
pub fn scan<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    axis: isize,
    out: Option<&Array<'py>>,
) -> Object<'py> {
    let (steps, input) = (spec.steps::<Scan>(false)?, spec.input(x)?);
    let view = input.view()?;
    run_into(&spec, x.len(), (out, &[Some(x)]), || {
        steps.filtered(Call::scan(steps.op, &view, axis, &options()), None)
    })
}

/// Each window ends at its own position.
#[pyfunction]
pub fn reduce_windows<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    axis: isize,
    len: usize,
    min_count: usize,
) -> Object<'py> {
    let (steps, input) = (spec.steps::<ReduceWindows>(false)?, spec.input(x)?);
    let view = input.view()?;
    spec.deliver(run(x.py(), x.len(), || {
        let call = Call::reduce_windows(steps.op, &view, axis, Windows::trailing(len), &options());
        steps.filtered(call, None).min_count(min_count).run()
    })?)
}

#[pyfunction]
pub fn normalize<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axes: Vec<isize>,
    scale: Option<&Array<'py>>,
    shift: Option<&Array<'py>>,
    out: Option<&Array<'py>>,
) -> Object<'py> {
    let inputs = [Some(x), mask, scale, shift];
    view_if_given!(mask: Flags, scale: Readable, shift: Readable);
    let (steps, input) = (spec.steps::<Normalize>(mask.is_some())?, spec.input(x)?);
    let (view, options) = (input.view()?, along(Some(&axes), false));
    run_into(&spec, x.len(), (out, &inputs), || {
        let call = steps.filtered(Call::normalize(steps.op, &view, &options), mask);
        shift.into_iter().fold(scale.into_iter().fold(call, Call::scale), Call::shift)
    })
}

#[pyfunction]
pub fn all_pairs<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    y: &Array<'py>,
    out: Option<&Array<'py>>,
) -> Object<'py> {
    let (steps, inputs) = (spec.steps::<ReduceAllPairs>(false)?, [spec.input(x)?, spec.input(y)?]);
    let views = [inputs[0].view()?, inputs[1].view()?];
    run_into(&spec, x.len().saturating_mul(y.len()), (out, &[Some(x), Some(y)]), || {
        steps.unfiltered(Call::reduce_all_pairs(steps.op, &views[0], &views[1], &options()))
    })
}

#[pyfunction]
pub fn nearest<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    y: &Array<'py>,
    among: Option<&Array<'py>>,
    k: usize,
    largest: bool,
) -> PyResult<[Bound<'py, PyAny>; 2]> {
    view_if_given!(among: Flags);
    let (steps, inputs) = (spec.steps::<ReduceAllPairs>(false)?, [spec.input(x)?, spec.input(y)?]);
    let views = [inputs[0].view()?, inputs[1].view()?];
    spec.deliver_best(run(x.py(), x.len().saturating_mul(y.len()), || {
        let call =
            steps.unfiltered(Call::reduce_all_pairs(steps.op, &views[0], &views[1], &options()));
        let call = among.into_iter().fold(call, Call::among);
        if largest { call.largest(k) } else { call.smallest(k) }
    })?)
}

/// Runs `finish` on a selection from `x`.
fn select<'py>(
    spec: &Spec<'py>,
    (x, mask): (&Array<'py>, Option<&Array<'py>>),
    options: &Options,
    finish: impl FnOnce(&dynamic::Select<'_, Wheel>) -> Result<Vec<DynArray>, lanefold::Error> + Send,
) -> PyResult<Vec<DynArray>> {
    view_if_given!(mask: Flags);
    let (Steps { skips_nan, kernels, cast, .. }, input) =
        (spec.steps::<Select>(false)?, spec.input(x)?);
    let view = input.view()?;
    run(x.py(), x.len(), || {
        let call = dynamic::select(&view, options).converted(kernels.dtype).cast(cast);
        let call = mask.into_iter().fold(call, dynamic::Select::mask);
        finish(&if skips_nan { call.skip_nan() } else { call })
    })
}

#[pyfunction]
pub fn quantiles<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axes: Vec<isize>,
    keeps_dims: bool,
    qs: Vec<f64>,
    method: &str,
) -> Object<'py> {
    let rounding = match method {
        "linear" => None,
        "lower" => Some(Rounding::Down),
        "higher" => Some(Rounding::Up),
        "nearest" => Some(Rounding::Nearest),
        _ => return Err(PyValueError::new_err(format!("no method has the name {method}"))),
    };
    spec.deliver(select(
        &spec,
        (x, mask),
        &along(Some(&axes), keeps_dims),
        |call| match rounding {
            Some(rounding) => call.quantile_elements(&qs, rounding),
            None => call.quantiles(&qs),
        },
    )?)
}

#[pyfunction]
pub fn top_k<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axis: isize,
    k: usize,
    largest: bool,
) -> PyResult<[Bound<'py, PyAny>; 2]> {
    spec.deliver_best(select(&spec, (x, mask), &along(Some(&[axis]), false), |call| {
        if largest { call.largest(k) } else { call.smallest(k) }
    })?)
}
