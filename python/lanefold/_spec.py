"""What a function asks of the native module: an op, and the types that go in and come out."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DType = np.dtype[Any]

BOOL, INDEX, FLOAT32, FLOAT64 = (np.dtype(code) for code in ("?", "i8", "f4", "f8"))

# NumPy has no such type, so a tensor's bytes are seen as this one.
BFLOAT16 = np.dtype([("bfloat16", "u2")])

ELEMENT_TYPES = tuple(np.dtype(code) for code in "?bhilqBHILQefdFD")


class Spec(NamedTuple):
    """`op` is a name in `lanefold::dynamic::Op`. The elements count as `reads`."""

    op: str
    parameter: float
    skips_nan: bool
    reads: DType
    result: DType
    if_empty: NDArray[Any] | None = None


@functools.lru_cache(maxsize=256)
def element_type(dtype: DType) -> DType:
    """The type that elements of `dtype` count as, unless lanefold does not take them."""
    if dtype == BFLOAT16 or dtype.name == "bfloat16":
        return FLOAT32
    if dtype.char not in (known.char for known in ELEMENT_TYPES):
        raise TypeError(f"lanefold does not take elements of type {dtype}")
    return np.dtype(dtype.char)


def result_type(op: str, reads: DType) -> DType:
    """The type that NumPy gives to the results of such an op."""
    match op:
        case "Min" | "Max":
            return reads
        case "ArgMin" | "ArgMax" | "Count" | "CountNonzero":
            return INDEX
        case "Any" | "All":
            return BOOL
        case "Sum" | "Prod":
            return {"b": INDEX, "i": INDEX, "u": np.dtype("u8")}.get(reads.kind, reads)
        case _ if reads.kind not in "fc":
            return FLOAT64
        case "Mean":
            return reads
    return np.dtype(reads.char.lower())


@functools.lru_cache(maxsize=1024)
def spec_of(op: str, dtype: DType, skips_nan: bool = False, parameter: float = 0.0) -> Spec:
    """That of a call with no `dtype` argument. Only real floats have kernels that skip NaN."""
    reads = element_type(dtype)
    return Spec(op, parameter, skips_nan and reads.kind == "f", reads, result_type(op, reads))


def scalar(value: Any, dtype: DType) -> NDArray[Any]:
    """One value of that type. An integer that does not fit raises `OverflowError`."""
    return np.asarray(np.asarray(value).item(), dtype)


def or_else(spec: Spec, value: Any) -> Spec:
    """The same, with `value` as the result for no elements."""
    return spec._replace(if_empty=scalar(value, spec.result))


def degrees_lost(ddof: float, correction: float | None = None) -> float:
    """The parameter of a variance, which the array API calls `correction`."""
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction cannot both be given")
    lost = ddof if correction is None else correction
    if lost < 0 or not float(lost).is_integer():
        raise ValueError(f"ddof is {lost}, but must be a whole number that is not negative")
    return float(lost)
