"""Statistics of moving windows, with Bottleneck's arguments.

Result `i` is that of the `window` elements that end at `i`. NaN and masked elements are left out,
and the result is NaN where fewer than `min_count` remain, which by default is `window`. Each
window is as accurate as if it were reduced alone.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, as_array, axis_of, cast, filled, is_lazy, is_masked, kept, split
from ._spec import Spec, degrees_lost, element_type, or_else, result_type, spec_of


def move_sum(a: Any, window: int, min_count: int | None = None, axis: int = -1) -> Array:
    """The sum of each trailing window without its NaNs, as `bottleneck.move_sum`."""
    return _move("Sum", a, window, min_count, axis)


def move_mean(a: Any, window: int, min_count: int | None = None, axis: int = -1) -> Array:
    """The mean of each trailing window without its NaNs, as `bottleneck.move_mean`."""
    return _move("Mean", a, window, min_count, axis)


def move_var(
    a: Any, window: int, min_count: int | None = None, axis: int = -1, ddof: int = 0
) -> Array:
    """The variance of each trailing window without its NaNs, as `bottleneck.move_var`."""
    return _move("Var", a, window, min_count, axis, degrees_lost(ddof))


def move_std(
    a: Any, window: int, min_count: int | None = None, axis: int = -1, ddof: int = 0
) -> Array:
    """The standard deviation of each trailing window without its NaNs, as `bottleneck.move_std`."""
    return _move("Std", a, window, min_count, axis, degrees_lost(ddof))


def move_min(a: Any, window: int, min_count: int | None = None, axis: int = -1) -> Array:
    """The lowest element of each trailing window without its NaNs, as `bottleneck.move_min`."""
    return _move("Min", a, window, min_count, axis)


def move_max(a: Any, window: int, min_count: int | None = None, axis: int = -1) -> Array:
    """The highest element of each trailing window without its NaNs, as `bottleneck.move_max`."""
    return _move("Max", a, window, min_count, axis)


def move_median(a: Any, window: int, min_count: int | None = None, axis: int = -1) -> Array:
    """The median of each trailing window without its NaNs, as `bottleneck.move_median`."""
    return _move("Quantile", a, window, min_count, axis, 0.5)


def _move(
    op: str, a: Any, window: int, min_count: int | None, axis: int, parameter: float = 0.0
) -> Array:
    a, window = as_array(a), operator.index(window)
    axis = axis_of(axis, a.ndim)
    min_count = window if min_count is None else operator.index(min_count)
    if window < 1 or window > a.shape[axis]:
        raise ValueError(f"window is {window}, but must be from 1 to {a.shape[axis]}")
    if not 1 <= min_count <= window:
        raise ValueError(f"min_count is {min_count}, but must be from 1 to the window, {window}")
    if a.dtype.kind == "c":
        raise TypeError(f"moving windows do not take elements of type {a.dtype}")

    spec = spec_of(op, result_type("Mean", element_type(a.dtype)), True, parameter)
    run = functools.partial(_windows, spec, axis, window, min_count)
    if is_lazy(a):
        from . import _dask

        return _dask.map_trailing(run, a, axis, window - 1, spec.result)
    # Bottleneck keeps the byte order of floats.
    return cast(run(a), a.dtype) if a.dtype.kind == "f" else run(a)


def _windows(spec: Spec, axis: int, window: int, min_count: int, a: Array) -> Array:
    if is_masked(a):
        a = filled(cast(a, spec.result), kept(a), np.nan)
    a = split(a)[0]
    if _has_nan(a):
        return _native.reduce_windows(or_else(spec, np.nan), a, axis, window, min_count)
    # Only the first windows can then have too few elements, and counting would take most of the time.
    results = _native.reduce_windows(spec, a, axis, window, 1)
    results.swapaxes(0, axis)[: min_count - 1] = np.nan
    return results


def _has_nan(a: Array) -> bool:
    if a.dtype.kind in "biu" or a.size == 0:
        return False
    return math.isnan(_native.reduce(spec_of("Max", a.dtype), a, None, range(a.ndim), False))
