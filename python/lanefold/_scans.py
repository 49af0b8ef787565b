"""Cumulative sums and products."""

import functools
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from . import _native
from ._arrays import (
    Array,
    Out,
    as_array,
    axis_of,
    both,
    check_out,
    deliver,
    filled,
    is_lazy,
    is_masked,
    kept,
    masked,
    plain,
    split,
)
from ._fold import prepare
from ._spec import BOOL, FLOAT64, spec_of


def cumsum(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The sum of each prefix, as `numpy.cumsum`. Integers are exact, or raise `OverflowError`."""
    return _scan("Sum", False, a, axis, dtype, out)


def nancumsum(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The sum of each prefix without its NaNs, as `numpy.nancumsum`."""
    return _scan("Sum", True, a, axis, dtype, out)


def cumprod(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The product of each prefix, as `numpy.cumprod`. Integers are exact, or raise `OverflowError`."""
    return _scan("Prod", False, a, axis, dtype, out)


def nancumprod(
    a: Any, axis: SupportsIndex | None = None, dtype: DTypeLike | None = None, out: Out = None
) -> Array:
    """The product of each prefix without its NaNs, as `numpy.nancumprod`."""
    return _scan("Prod", True, a, axis, dtype, out)


def _scan(
    op: str, skips_nan: bool, a: Any, axis: SupportsIndex | None, dtype: DTypeLike | None, out: Out
) -> Array:
    a = as_array(a)
    check_out(out, a)
    if a.ndim == 0 or axis is None and a.ndim > 1:
        a = _flattened(a)
    along = axis_of(0 if axis is None else axis, a.ndim)
    if is_lazy(a):
        from . import _dask

        scan = functools.partial(_scan, op, skips_nan, axis=along, dtype=dtype, out=None)
        return _dask.map_lines(scan, a, (along,), prepare(op, a, skips_nan, dtype=dtype)[1].result)

    present = kept(a) if is_masked(a) else None
    a, spec, numbers = prepare(op, a, skips_nan, dtype=dtype, out=out)
    if (keep := both(present, numbers)) is not None:
        a = filled(a, keep, op == "Prod")
    if spec.result == BOOL:
        result = _native.scan(spec_of(op, FLOAT64), split(a)[0], along, None) != 0
    else:
        result = _native.scan(spec, split(a)[0], along, plain(out))
    return deliver(result if present is None else masked(result, present), out, "unsafe")


def _flattened(a: Array) -> Array:
    if not is_lazy(a):
        return a.ravel()
    from . import _dask

    return _dask.flattened(a)
