"""The arguments that NumPy's reductions share, for any kind of array."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar
from typing import cast as assume

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import (
    Array,
    Axis,
    Out,
    as_array,
    axes_of,
    both,
    cast,
    check_out,
    deliver,
    is_lazy,
    is_masked,
    kept,
    masked,
    split,
)
from ._spec import BOOL, ELEMENT_TYPES, FLOAT32, Spec, element_type, or_else, scalar, spec_of
from ._states import state_of

Function = TypeVar("Function", bound=Callable[..., Any])

_ARITHMETIC = ("Sum", "Prod", "Mean", "Var", "Std")
_INDICES = ("ArgMin", "ArgMax")
# These give no masked array in NumPy either.
_NEVER_MASKED = (*_INDICES, "CountNonzero")


def shortcut(
    op: str, skips_nan: bool = False, axis_is_second: bool = True
) -> Callable[[Function], Function]:
    """Lets native code run a function's plainest calls, which are those of `fold` with this op."""

    def decorate(function: Function) -> Function:
        dtypes = [dtype for dtype in ELEMENT_TYPES if not (skips_nan and dtype.kind == "c")]
        specs = [(dtype, spec_of(op, dtype, skips_nan)) for dtype in dtypes]
        native = _native.Shortcut(function, specs, axis_is_second)
        return assume(Function, functools.update_wrapper(native, function))

    return decorate


def prepare(
    op: str,
    a: Array,
    skips_nan: bool,
    parameter: float = 0.0,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> tuple[Array, Spec, Array]:
    """The input, the spec, and which elements are numbers if the kernels cannot tell."""
    spec = own = spec_of(op, a.dtype, skips_nan, parameter)
    if dtype is None and out is not None and op in _ARITHMETIC and out.dtype.char in "fdFD":
        # NumPy computes in the type of `out`. Only a wider one makes the result better.
        wider = np.promote_types(own.result, out.real.dtype)
        dtype = None if wider == own.result else wider
    if dtype is not None:
        asked = element_type(np.dtype(dtype))
        # The variance of complex numbers is real, so a real type does not make them real.
        stays_complex = op in ("Var", "Std") and own.reads.kind == "c"
        spec = spec_of(
            op, np.promote_types(asked, "F") if stays_complex else asked, skips_nan, parameter
        )
        if asked.kind not in "fc":
            spec = spec._replace(result=asked)
    numbers = None
    if skips_nan and not spec.skips_nan and own.reads.kind in "fc":
        a = cast(a, own.reads)
        numbers = as_array(~np.isnan(a if is_lazy(a) else np.asarray(a)))
    if dtype is not None and not _converts_as_read(own, spec):
        with np.errstate(invalid="ignore" if skips_nan else None):
            a = cast(a, spec.reads)
    return a, spec, numbers


def _converts_as_read(own: Spec, spec: Spec) -> bool:
    if own.reads.kind == "c" or spec.reads.kind == "c":
        return own.reads.kind == spec.reads.kind
    return spec.reads == FLOAT32 or np.can_cast(own.reads, spec.reads)


def fold(
    op: str,
    a: Any,
    axis: Axis,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    *,
    skips_nan: bool = False,
    parameter: float = 0.0,
) -> Array:
    a, where = as_array(a), None if where is True else _flags(where)
    axes, has_mask = axes_of(axis, a.ndim), is_masked(a)
    check_out(out, a, where)
    if op in ("Min", "Max") and where is not None and initial is None:
        raise ValueError(f"{op} has no result for no elements, so `where` needs `initial`")
    a, spec, numbers = prepare(op, a, skips_nan, parameter, dtype, out)
    if spec.result == BOOL and dtype is not None:
        spec = spec_of("All" if op == "Prod" else "Any", BOOL)
    first = None if initial is None else scalar(initial, spec.result)
    if op in ("Min", "Max") and first is not None:
        spec = spec._replace(if_empty=first)
    elif has_mask and op in ("Min", "Max", *_INDICES) and not spec.skips_nan:
        spec = spec if 0 in (a.shape[it] for it in axes) else or_else(spec, 0)

    result = run(spec, a, both(where, numbers), axes, bool(keepdims), first)
    if spec.skips_nan and op in _INDICES:
        result = (
            result.map_blocks(_indices, meta=result._meta) if is_lazy(result) else _indices(result)
        )
    if has_mask and op not in _NEVER_MASKED:
        result = masked(
            result,
            run(spec_of("Any", BOOL), as_array(both(kept(a), where)), None, axes, bool(keepdims)),
        )
    return deliver(result, out, "same_kind" if op in _INDICES else "unsafe")


def run(
    spec: Spec, a: Array, where: Array, axes: tuple[int, ...], keepdims: bool, initial: Array = None
) -> Array:
    """One reduction, of any `initial` and the elements that neither a mask nor `where` leaves out."""
    if is_lazy(a) or is_lazy(where):
        from . import _dask

        return _dask.reduce(spec, a, where, axes, keepdims, initial)
    if initial is not None:
        return _native.finish(spec, [state_of(spec, a, where, axes, keepdims, initial)])
    data, keep = split(a)
    return _native.reduce(spec, data, both(keep, where), axes, keepdims)


def _flags(where: Any) -> Array:
    flags = as_array(where)
    if flags.dtype != BOOL and isinstance(where, (list, tuple, int)):
        flags = flags.astype(BOOL)
    if flags.dtype != BOOL:
        raise TypeError(f"where must be of bool, not of {flags.dtype}")
    return flags if is_lazy(flags) else np.ma.filled(flags, False)


def _indices(found: Array) -> Array:
    if np.any(found < 0):
        raise ValueError("All-NaN slice encountered")
    return found
