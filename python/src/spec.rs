//! What a Python function asks for, and the kernels and steps that this comes to.

use lanefold::View;
use lanefold::dynamic::{Call, DType, DynArray, DynView, Family, Op, SkipsNan, TakesMask};
use numpy::PyArrayDescrMethods;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arrays::{Array, Descr, Readable, dtype_of, to_numpy};
use crate::kernels::{Choice, Options, Wheel, choose, options};

/// `Spec` of `_spec.py`, as it comes.
#[derive(FromPyObject)]
struct Fields<'py>(Bound<'py, PyString>, f64, bool, Descr<'py>, Descr<'py>, Option<Array<'py>>);

pub struct Spec<'py> {
    pub op: Op,
    pub skips_nan: bool,
    /// The type that the elements count as.
    pub reads: Descr<'py>,
    pub result: Descr<'py>,
    pub if_empty: Option<Readable<'py>>,
}

impl<'py> FromPyObject<'_, 'py> for Spec<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Fields(name, parameter, skips_nan, reads, result, if_empty) = object.extract()?;
        let name = name.to_str()?;
        let op = match Op::ALL.iter().find(|op| op.name() == name) {
            Some(Op::Var { .. }) => Op::Var { ddof: parameter as usize },
            Some(Op::Std { .. }) => Op::Std { ddof: parameter as usize },
            Some(Op::LpNorm { .. }) => Op::LpNorm { p: parameter },
            Some(Op::Quantile { .. }) => Op::Quantile { q: parameter },
            Some(Op::LayerNorm { .. }) => Op::LayerNorm { eps: parameter },
            Some(Op::RmsNorm { .. }) => Op::RmsNorm { eps: parameter },
            Some(&op) => op,
            None => return Err(PyValueError::new_err(format!("no op has the name {name}"))),
        };
        let if_empty = if_empty.as_ref().map(Readable::new).transpose()?;
        Ok(Self { op, skips_nan, reads, result, if_empty })
    }
}

impl<'py> Spec<'py> {
    /// The steps of a call of family `F`, unless it has no kernels for this type.
    pub fn steps<F: Family>(&self, has_mask: bool) -> PyResult<Steps<'_>> {
        let Self { op, skips_nan, .. } = *self;
        let Some(kernels) = choose::<F>(op, dtype_of(&self.reads)?, has_mask, skips_nan) else {
            let (op, reads) = (op.name(), &self.reads);
            return Err(PyTypeError::new_err(format!("this call of {op} does not take {reads}")));
        };
        let if_empty = self.if_empty.as_ref().map(Readable::view).transpose()?;
        Ok(Steps { op, skips_nan, kernels, cast: dtype_of(&self.result)?, if_empty })
    }

    /// The input, for this op. One that only tests for 0 can take a `bool`'s bytes as they are.
    pub fn input(&self, array: &Array<'py>) -> PyResult<Readable<'py>> {
        match self.op {
            Op::Any | Op::All | Op::CountNonzero => Readable::of_any_bytes(array),
            _ => Readable::new(array),
        }
    }

    /// The only array of some results, as NumPy's.
    pub fn deliver(&self, mut arrays: Vec<DynArray>) -> PyResult<Bound<'py, PyAny>> {
        to_numpy(arrays.swap_remove(0), &self.result)
    }

    /// The values and the indices of the best few.
    pub fn deliver_best(&self, mut arrays: Vec<DynArray>) -> PyResult<[Bound<'py, PyAny>; 2]> {
        // `NO_INDEX` has the bits of −1.
        let indices = to_numpy(arrays.swap_remove(1), &numpy::dtype::<i64>(self.result.py()))?;
        Ok([self.deliver(arrays)?, indices])
    }

    /// Counting the true ones gives their sum, and needs no pass that checks their bytes.
    pub fn count_bools(&mut self) {
        if self.op == Op::Sum && self.reads.kind() == b'b' {
            self.op = Op::CountNonzero;
        }
    }
}

/// A [`Spec`] with no Python object in it, so that a call can run without the GIL.
pub struct Steps<'a> {
    pub op: Op,
    pub skips_nan: bool,
    pub kernels: Choice,
    pub cast: DType,
    pub if_empty: Option<DynView<'a>>,
}

impl Steps<'_> {
    /// Gives a call the steps that every family has.
    pub fn unfiltered<'c, F>(&self, call: Call<'c, F, Wheel>) -> Call<'c, F, Wheel> {
        let call = call.converted(self.kernels.dtype).cast(self.cast);
        match &self.if_empty {
            Some(value) => call.if_empty(value),
            None => call,
        }
    }

    /// The same with any mask, and without NaN if that is asked for.
    pub fn filtered<'c, F: TakesMask<Wheel> + SkipsNan<Wheel>>(
        &self,
        call: Call<'c, F, Wheel>,
        mask: Option<&'c View<'c, bool>>,
    ) -> Call<'c, F, Wheel> {
        let call = self.unfiltered(call);
        let call = if self.skips_nan { call.skip_nan() } else { call };
        match mask {
            Some(mask) => call.mask(mask),
            None if self.kernels.takes_mask => call.mask(&*EVERYTHING),
            None => call,
        }
    }
}

/// A mask that leaves nothing out, and broadcasts to any shape.
pub static EVERYTHING: std::sync::LazyLock<View<'static, bool>> =
    std::sync::LazyLock::new(|| View::new(&[true], &[]).expect("it has one element"));

pub fn along(axes: Option<&[isize]>, keeps_dims: bool) -> Options {
    let options = axes.map_or_else(options, |axes| options().axes(axes));
    if keeps_dims { options.keep_dims() } else { options }
}
