//! A reduction's common calls, with none of the time that Python takes to check its arguments.

use lanefold::__private::try_reduce_slice;
use lanefold::dynamic::{DynArray, Op};
use lanefold::{Real, op};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyTuple};

use crate::arrays::{Array, Descr, LARGE, float_scalar, floats_of, plain_array, type_number};
use crate::calls::reduce_along;
use crate::spec::{Spec, along};

/// What the function asks for, given an array of one type and no other argument.
struct Request {
    op: Op,
    skips_nan: bool,
    reads: Py<PyArrayDescr>,
    result: Py<PyArrayDescr>,
}

/// Stands in for a Python function. It runs a call itself if that has a plain array, and at most `axis`, `keepdims` and `ddof`.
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

/// The arguments after the array.
#[derive(Default)]
struct Arguments {
    axes: Option<Vec<isize>>,
    keeps_dims: bool,
    ddof: Option<usize>,
}

impl Shortcut {
    #[inline]
    fn attempt<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Option<Bound<'py, PyAny>> {
        let first = args.get_borrowed_item(0).ok()?;
        let x = plain_array(&first)?;
        let request = self.requests.get(type_number(x))?.as_ref()?;
        if kwargs.is_none() && args.len() == 1 {
            return reduce_small(request.op, request.skips_nan, x)
                .or_else(|| request.run(x, Arguments::default()));
        }
        request.run(x, self.arguments(args, kwargs)?)
    }

    #[inline(never)]
    fn arguments(
        &self,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> Option<Arguments> {
        let (py, mut arguments) = (args.py(), Arguments::default());
        let mut axis = match args.len() {
            1 => None,
            2 if self.axis_is_second => args.get_item(1).ok(),
            _ => return None,
        };
        for (name, value) in kwargs.into_iter().flatten() {
            if name.is(intern!(py, "axis")) && axis.is_none() {
                axis = Some(value);
            } else if name.is(intern!(py, "keepdims")) {
                arguments.keeps_dims = value.cast_exact::<PyBool>().ok()?.is_true();
            } else if name.is(intern!(py, "ddof")) {
                arguments.ddof = Some(integer(&value)?.try_into().ok()?);
            } else {
                return None;
            }
        }
        if let Some(axis) = axis.filter(|it| !it.is_none()) {
            arguments.axes = Some(match axis.cast_exact::<PyTuple>() {
                Ok(axes) => axes.iter().map(|it| integer(&it)).collect::<Option<_>>()?,
                Err(_) => vec![integer(&axis)?],
            });
        }
        Some(arguments)
    }
}

fn integer(object: &Bound<'_, PyAny>) -> Option<isize> {
    object.cast_exact::<PyInt>().ok()?.extract().ok()
}

impl Request {
    #[inline(never)]
    fn run<'py>(
        &self,
        x: &Array<'py>,
        Arguments { axes, keeps_dims, ddof }: Arguments,
    ) -> Option<Bound<'py, PyAny>> {
        let (py, skips_nan) = (x.py(), self.skips_nan);
        let op = match (self.op, ddof) {
            (op, None) => op,
            (Op::Var { .. }, Some(ddof)) => Op::Var { ddof },
            (Op::Std { .. }, Some(ddof)) => Op::Std { ddof },
            _ => return None,
        };
        let is_whole = axes.as_deref().is_none_or(|axes| x.ndim() == 1 && matches!(axes, [0 | -1]));
        if is_whole
            && !keeps_dims
            && let Some(scalar) = reduce_small(op, skips_nan, x)
        {
            return Some(scalar);
        }
        let (reads, result) = (self.reads.bind(py).clone(), self.result.bind(py).clone());
        let spec = &mut Spec { op, skips_nan, reads, result, if_empty: None };
        let results = reduce_along(spec, x, None, &along(axes.as_deref(), keeps_dims)).ok()?;
        // An index of nothing but NaN is an error, which the function raises.
        if let (true, DynArray::I64(indices)) = (skips_nan, &results[0])
            && indices.as_slice().contains(&-1)
        {
            return None;
        }
        spec.deliver(results).ok()
    }
}

/// All of a small row-major array of floats, as the crate's slice functions do it. That makes no plan, and gives the same bits.
#[inline]
fn reduce_small<'py>(op: Op, skips_nan: bool, x: &Array<'py>) -> Option<Bound<'py, PyAny>> {
    match floats_of::<f64>(x) {
        Some(values) => float_scalar(x.py(), reduce_floats(op, skips_nan, values)?),
        None => float_scalar(x.py(), reduce_floats::<f32>(op, skips_nan, floats_of(x)?)?),
    }
}

#[inline(never)]
fn reduce_floats<T: Real>(op: Op, skips_nan: bool, values: &[T]) -> Option<T> {
    macro_rules! run {
        ($op:expr) => {
            match skips_nan {
                true => try_reduce_slice(op::SkipNan($op), values).ok(),
                false => try_reduce_slice($op, values).ok(),
            }
        };
    }
    match op {
        _ if values.len() >= LARGE => None,
        Op::Sum => run!(op::Sum),
        Op::Mean => run!(op::Mean),
        Op::Min => run!(op::Min),
        Op::Max => run!(op::Max),
        Op::Var { ddof } => run!(op::Var { ddof }),
        Op::Std { ddof } => run!(op::Std { ddof }),
        _ => None,
    }
}
