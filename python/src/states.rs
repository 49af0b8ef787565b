//! Stored accumulators, which are the partial results that Dask moves between its tasks.

use lanefold::Error;
use lanefold::dynamic::family::{Reduce, ReduceGroups, ReducePair};
use lanefold::dynamic::{Accumulates, Accumulator, Catalog, Filter, Op};
use numpy::PyUntypedArrayMethods;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrays::{Array, Flags, LARGE, Readable, run};
use crate::calls::{groups_of, view_if_given};
use crate::kernels::{Options, Wheel, options};
use crate::spec::{EVERYTHING, Spec, Steps, along};

/// All chunks must take the same kernels, and any of them may turn out to be a masked array.
fn steps_of<'s>(spec: &'s Spec<'_>) -> PyResult<Steps<'s>> {
    if is_pair(spec.op) { spec.steps::<ReducePair>(false) } else { spec.steps::<Reduce>(true) }
}

fn is_pair(op: Op) -> bool {
    op == Op::WeightedMean
}

fn start<F: Accumulates<Wheel>>(
    steps: &Steps<'_>,
    options: &Options,
) -> Result<Accumulator<F, Wheel>, Error> {
    let new = if steps.skips_nan { Accumulator::skipping_nan } else { Accumulator::new };
    let accumulator = new(&[steps.op], steps.kernels.dtype, options)?.converting().cast(steps.cast);
    Ok(steps.if_empty.iter().fold(accumulator, Accumulator::if_empty))
}

#[pyfunction]
pub fn state_of<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axes: Vec<isize>,
    keeps_dims: bool,
) -> PyResult<Vec<u8>> {
    view_if_given!(mask: Flags);
    let (steps, input) = (steps_of(&spec)?, spec.input(x)?);
    let view = input.view()?;
    run(x.py(), x.len(), || {
        let mut accumulator = start::<Reduce>(&steps, &along(Some(&axes), keeps_dims))?;
        match mask {
            Some(mask) => accumulator.update_masked(&view, mask)?,
            None => accumulator.update(&view)?,
        }
        accumulator.to_bytes()
    })
}

#[pyfunction]
pub fn state_of_pair<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    y: &Array<'py>,
    axes: Vec<isize>,
    keeps_dims: bool,
) -> PyResult<Vec<u8>> {
    let (steps, inputs) = (steps_of(&spec)?, [spec.input(x)?, spec.input(y)?]);
    let views = [inputs[0].view()?, inputs[1].view()?];
    run(x.py(), x.len(), || {
        let mut accumulator = start::<ReducePair>(&steps, &along(Some(&axes), keeps_dims))?;
        accumulator.update_pair(&views[0], &views[1])?;
        accumulator.to_bytes()
    })
}

#[pyfunction]
pub fn state_of_groups<'py>(
    spec: Spec<'py>,
    x: &Array<'py>,
    mask: Option<&Array<'py>>,
    axis: isize,
    labels: &Array<'py>,
    count: usize,
) -> PyResult<Vec<u8>> {
    view_if_given!(mask: Flags);
    let (steps, input, labels) = (steps_of(&spec)?, spec.input(x)?, Readable::new(labels)?);
    let (view, groups) = (input.view()?, groups_of(&labels, count)?);
    let unmasked = Filter::new(false, steps.skips_nan);
    let needs_mask = !Wheel::lists::<ReduceGroups>(steps.op, steps.kernels.dtype, unmasked);
    run(x.py(), x.len().max(count), || {
        let mut accumulator = start::<Reduce>(&steps, &options())?;
        match mask.or(needs_mask.then_some(&*EVERYTHING)) {
            Some(mask) => accumulator.update_groups_masked(&view, axis, groups, mask)?,
            None => accumulator.update_groups(&view, axis, groups)?,
        }
        accumulator.to_bytes()
    })
}

/// One accumulator for all the states, in their order.
fn merged<F: Accumulates<Wheel>>(
    steps: &Steps<'_>,
    states: &[PyBackedBytes],
) -> Result<Accumulator<F, Wheel>, Error> {
    let empty = start::<F>(steps, &options())?;
    let Some((first, later)) = states.split_first() else { return Ok(empty) };
    let mut all = empty.clone().restore(first)?;
    for state in later {
        all.merge(&empty.clone().restore(state)?)?;
    }
    Ok(all)
}

#[pyfunction]
pub fn merge(py: Python<'_>, spec: Spec<'_>, states: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    let steps = &steps_of(&spec)?;
    run(py, LARGE, || match is_pair(steps.op) {
        true => merged::<ReducePair>(steps, &states)?.to_bytes(),
        false => merged::<Reduce>(steps, &states)?.to_bytes(),
    })
}

#[pyfunction]
pub fn finish<'py>(
    py: Python<'py>,
    spec: Spec<'py>,
    states: Vec<PyBackedBytes>,
) -> PyResult<Bound<'py, PyAny>> {
    let steps = &steps_of(&spec)?;
    spec.deliver(run(py, LARGE, || match is_pair(steps.op) {
        true => merged::<ReducePair>(steps, &states)?.finish(),
        false => merged::<Reduce>(steps, &states)?.finish(),
    })?)
}
