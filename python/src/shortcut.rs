//! A reduction's common calls, with none of the time that Python takes to check its arguments.

use lanefold::dynamic::{DynArray, Op};
use lanefold::{Error, Real, op, reduce};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyTuple};

use crate::arrays::{Array, Descr, LARGE, Readable, plain_array, scalar};
use crate::calls::reduce_along;
use crate::spec::{Spec, along};

/// What the function asks for, given an array of one type and no other argument.
struct Request {
    op: Op,
    skips_nan: bool,
    reads: Py<PyArrayDescr>,
    result: Py<PyArrayDescr>,
}

/// Stands in for a Python function. It runs a call itself if that has a plain array, and at most `axis` and `keepdims`.
/// Any other call, and any that fails, is the function's.
#[pyclass(frozen, dict, module = "lanefold._native")]
pub struct Shortcut {
    function: Py<PyAny>,
    /// By NumPy's number for the type.
    requests: Vec<Option<Request>>,
    /// Whether `axis` is its second parameter.
    axis_is_second: bool,
}

#[pymethods]
impl Shortcut {
    #[new]
    fn new(function: Py<PyAny>, specs: Vec<(Descr<'_>, Spec<'_>)>, axis_is_second: bool) -> Self {
        let mut requests = Vec::new();
        for (descr, Spec { op, skips_nan, reads, result, .. }) in specs {
            let number = descr.num() as usize;
            requests.resize_with(requests.len().max(number + 1), || None);
            requests[number] =
                Some(Request { op, skips_nan, reads: reads.unbind(), result: result.unbind() });
        }
        Self { function, requests, axis_is_second }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.attempt(args, kwargs)
            .map_or_else(|| self.function.bind(args.py()).call(args, kwargs), Ok)
    }

    /// With this, `help` and `inspect` take it for a function.
    fn __get__<'py>(
        this: Bound<'py, Self>,
        _instance: &Bound<'py, PyAny>,
        _owner: &Bound<'py, PyAny>,
    ) -> Bound<'py, Self> {
        this
    }

    /// It is pickled by name, as a function is.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.function.bind(py).getattr("__name__")
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<String> {
        Ok(self.function.bind(py).repr()?.to_string())
    }
}

impl Shortcut {
    fn attempt<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Option<Bound<'py, PyAny>> {
        let (py, first) = (args.py(), args.get_borrowed_item(0).ok()?);
        let x = plain_array(&first)?;
        let request = self.requests.get(x.dtype().num() as usize)?.as_ref()?;
        let (axis, keeps_dims) = self.axis_and_keepdims(args, kwargs)?;
        let (&Request { op, skips_nan, .. }, result) = (request, request.result.bind(py));

        let is_whole = axis.is_none_or(|axis| x.ndim() == 1 && matches!(axis, 0 | -1));
        if is_whole
            && !keeps_dims
            && x.len() < LARGE
            && let Some(scalar) = reduce_small(request, x)
        {
            return Some(scalar);
        }
        let reads = request.reads.bind(py).clone();
        let spec = &mut Spec { op, skips_nan, reads, result: result.clone(), if_empty: None };
        let results = reduce_along(
            spec,
            x,
            None,
            &along(axis.as_ref().map(std::slice::from_ref), keeps_dims),
        )
        .ok()?;
        // An index of nothing but NaN is an error, which the function raises.
        if let (true, DynArray::I64(indices)) = (skips_nan, &results[0])
            && indices.as_slice().contains(&-1)
        {
            return None;
        }
        spec.deliver(results).ok()
    }

    fn axis_and_keepdims(
        &self,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> Option<(Option<isize>, bool)> {
        let (py, mut keeps_dims) = (args.py(), false);
        let mut axis = match args.len() {
            1 => None,
            2 if self.axis_is_second => args.get_item(1).ok(),
            _ => return None,
        };
        for (name, value) in kwargs.into_iter().flatten() {
            if name.is(intern!(py, "axis")) && axis.is_none() {
                axis = Some(value);
            } else if name.is(intern!(py, "keepdims")) {
                keeps_dims = value.cast_exact::<PyBool>().ok()?.is_true();
            } else {
                return None;
            }
        }
        match axis.filter(|it| !it.is_none()) {
            Some(axis) => {
                Some((Some(axis.cast_exact::<PyInt>().ok()?.extract().ok()?), keeps_dims))
            }
            None => Some((None, keeps_dims)),
        }
    }
}

/// All of a small row-major array of floats, by a typed call, which allocates nothing. It has the same kernels.
fn reduce_small<'py>(request: &Request, x: &Array<'py>) -> Option<Bound<'py, PyAny>> {
    let (input, result) = (Readable::of_any_bytes(x).ok()?, request.result.bind(x.py()));
    match input.as_slice::<f64>() {
        Some(values) => scalar(&[reduce_floats(request, values)?.ok()?], result).ok(),
        None => scalar(&[reduce_floats::<f32>(request, input.as_slice()?)?.ok()?], result).ok(),
    }
}

fn reduce_floats<T: Real>(request: &Request, values: &[T]) -> Option<Result<T, Error>> {
    macro_rules! run {
        ($op:expr) => {
            if request.skips_nan {
                reduce(op::SkipNan($op), values).scalar()
            } else {
                reduce($op, values).scalar()
            }
        };
    }
    Some(match request.op {
        Op::Sum => run!(op::Sum),
        Op::Mean => run!(op::Mean),
        Op::Min => run!(op::Min),
        Op::Max => run!(op::Max),
        Op::Var { ddof } => run!(op::Var { ddof }),
        Op::Std { ddof } => run!(op::Std { ddof }),
        _ => return None,
    })
}
