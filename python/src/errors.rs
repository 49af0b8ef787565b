//! The exception that NumPy would raise for each error.

use lanefold::Error;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(numpy.exceptions, AxisError);

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::AxisOutOfRange { .. } => AxisError::new_err(message),
        // The rest of its message is advice for Rust.
        Error::Overflow { op, result, .. } => PyOverflowError::new_err(format!(
            "a result of {op} overflows {result}: a `dtype` of float64 gives it rounded"
        )),
        Error::Empty { op, axis, .. } => {
            PyValueError::new_err(format!("{op} over axis {axis} of length 0 has no result"))
        }
        Error::CountOverflow { .. } => PyOverflowError::new_err(message),
        Error::Allocation { .. } => PyMemoryError::new_err(message),
        Error::Id { .. } => PyIndexError::new_err(message),
        Error::TypeMismatch { .. }
        | Error::UnsupportedType { .. }
        | Error::UnsupportedOp { .. }
        | Error::UnsupportedStep { .. }
        | Error::UnsupportedCast { .. } => PyTypeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}
