"""Reductions of many slices of an axis, or of groups by label."""

import functools
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from . import _native
from ._arrays import (
    Array,
    as_array,
    axis_of,
    both,
    count_of,
    filled,
    is_lazy,
    is_masked,
    kept,
    masked,
    split,
    unmasked,
)
from ._fold import fold, prepare
from ._spec import BOOL, FLOAT64, INDEX, Spec, degrees_lost, element_type, or_else, result_type

Op = str | Callable[..., Any]

_OPS = {
    "sum": "Sum",
    "prod": "Prod",
    "mean": "Mean",
    "var": "Var",
    "std": "Std",
    "min": "Min",
    "max": "Max",
    "argmin": "ArgMin",
    "argmax": "ArgMax",
    "median": "Quantile",
    "quantile": "Quantile",
    "count": "Count",
}


def reduce_groups(
    op: Op,
    a: Any,
    labels: Any,
    count: int | None = None,
    axis: SupportsIndex = 0,
    *,
    fill_value: Any = None,
    ddof: int = 0,
    q: float = 0.5,
) -> Array:
    """Reduces the positions of an axis by their labels. The `count` groups take that axis's place.

    `op` is sum, prod, mean, var, std, min, max, argmin, argmax, median, quantile or count, or the
    form of one that leaves out NaN, such as nanmean. It is a name, or the function of that name.
    `ddof` is for variances, and `q` for a quantile. An index counts along the whole axis.

    `labels` has an integer below `count` for each position, in any order. A negative or masked one
    is in no group. `count` is by default one more than the highest, but lazy labels need it given.

    An empty group gives `fill_value`. By default that is 0 for a sum, NaN for a mean, the type's
    limit for a minimum, and −1 for an index. For a masked array it is masked.

    >>> reduce_groups("mean", [1.0, 10.0, 3.0], [0, 1, 0])
    array([ 2., 10.])
    """
    a, labels = as_array(a), _integers(labels, "labels")
    along = axis_of(axis, a.ndim)
    # Dask gives NaN for a length that it does not know yet.
    if labels.ndim != 1 or abs(labels.shape[0] - a.shape[along]) > 0:
        raise ValueError(
            f"labels has shape {labels.shape}, but the axis has length {a.shape[along]}"
        )
    if is_masked(labels):
        labels = filled(labels.astype(INDEX), kept(labels), -1)
    if count is None and is_lazy(labels):
        raise ValueError("lazy labels need `count`, the number of groups")
    if count is None:
        count = max(int(fold("Max", labels, 0)) + 1, 0) if labels.size > 0 else 0
    groups = count_of(count, "count")

    def run(spec: Spec, a: Array, where: Array) -> Array:
        if not (is_lazy(a) or is_lazy(labels)):
            return _groups(spec, along, groups, a, where, labels)
        from . import _dask

        if spec.op != "Quantile":
            return _dask.reduce_groups(spec, a, where, along, labels, groups)
        whole = functools.partial(_groups, spec, along, groups)
        line = labels.reshape((-1,) + (1,) * (a.ndim - 1 - along))
        return _dask.map_lines(
            whole, a, (along,), spec.result, where, line, lengths={along: groups}
        )

    return _reduce(run, op, a, fill_value, ddof, q)


def _groups(spec: Spec, axis: int, count: int, a: Array, where: Array, labels: Array) -> Array:
    data, keep = split(a)
    return _native.reduce_groups(spec, data, both(keep, where), axis, labels.ravel(), count)


def reduce_slices(
    op: Op,
    a: Any,
    bounds: Any,
    axis: SupportsIndex = 0,
    *,
    take: Any = None,
    weights: Any = None,
    fill_value: Any = None,
    ddof: int = 0,
    q: float = 0.5,
) -> Array:
    """Reduces many ranges of an axis. Their results take that axis's place.

    `bounds` has offsets, with a range between each two neighbours, or it has a row `[start, end]`
    for each range. An end past the axis is clamped, and a reversed range is empty. The other
    arguments are those of `reduce_groups`.

    With `take`, the ranges are of those ids, and each id picks a position on the axis, as in an
    embedding bag. A sum may then have `weights`, one for each id, or with no ids for each position.

    >>> reduce_slices("sum", [1, 2, 3, 4], [0, 2, 2, 4])
    array([3, 0, 7])
    """
    a, ranges = as_array(a), _positions(bounds, "bounds")
    along = axis_of(axis, a.ndim)
    if ranges.ndim != 1 and ranges.shape[1:] != (2,):
        raise ValueError(f"bounds has shape {ranges.shape}, but must have one axis, or rows of 2")
    ids = None if take is None else _positions(take, "take")
    if ids is not None and ids.ndim != 1:
        raise ValueError(f"take has shape {ids.shape}, but must have one axis")
    factors = None if weights is None else unmasked(np.asanyarray(as_array(weights)), "weights")

    def run(spec: Spec, a: Array, where: Array) -> Array:
        # Flags only tell which slices have elements, and take no weights.
        whole = functools.partial(
            _slices, spec, along, ranges, ids, None if spec.reads == BOOL else factors
        )
        if not is_lazy(a):
            return whole(a, where)
        from . import _dask

        count = len(ranges) if ranges.ndim == 2 else max(len(ranges) - 1, 0)
        return _dask.map_lines(whole, a, (along,), spec.result, where, lengths={along: count})

    dtype = None
    if factors is not None:
        # As in NumPy's products, the wider of the two types counts.
        dtype = result_type(
            "Mean", np.promote_types(element_type(a.dtype), element_type(factors.dtype))
        )
    return _reduce(run, op, a, fill_value, ddof, q, dtype)


def _slices(
    spec: Spec, axis: int, ranges: Array, ids: Array, weights: Array, a: Array, where: Array
) -> Array:
    data, keep = split(a)
    return _native.reduce_slices(spec, data, both(keep, where), axis, ranges, ids, weights)


def _reduce(
    run: Callable[[Spec, Array, Array], Array],
    op: Op,
    a: Array,
    fill_value: Any,
    ddof: int,
    q: float,
    dtype: Any = None,
) -> Array:
    name = op if isinstance(op, str) else getattr(op, "__name__", repr(op))
    plain = name.removeprefix("nan")
    if plain not in _OPS:
        raise ValueError(f"op is {name!r}, but must be one of {', '.join(_OPS)}, or its nan form")
    parameter = {"median": 0.5, "quantile": float(q)}.get(plain, degrees_lost(ddof))
    x, spec, numbers = prepare(_OPS[plain], a, plain != name, parameter, dtype)
    if plain == "count" and spec.reads.kind == "c":
        x, spec = x.real, spec._replace(reads=FLOAT64)

    if fill_value is not None:
        return run(or_else(spec, fill_value), x, numbers)
    if plain in ("min", "max") and spec.result.kind != "f":
        # A wider type's kernels would give that type's limit.
        limits = (
            (False, True)
            if spec.result == BOOL
            else (np.iinfo(spec.result).min, np.iinfo(spec.result).max)
        )
        spec = or_else(spec, limits[plain == "min"])
    result = run(spec, x, numbers)
    if is_masked(a) and plain != "count":
        return masked(result, _reduce(run, "max", kept(a), None, 0, q))
    return result


def _integers(values: Any, name: str) -> Array:
    array = as_array(values)
    # An empty list is one of floats.
    if array.size == 0 or array.dtype == BOOL and name == "labels":
        return array.astype(INDEX)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be of integers, not of {array.dtype}")
    return array


def _positions(values: Any, name: str) -> Array:
    array = unmasked(np.asanyarray(_integers(values, name)), name)
    if array.dtype.kind == "u" and array.dtype.itemsize == 8:
        array = np.minimum(array, np.iinfo(INDEX).max)
    return np.asarray(array, INDEX, order="C")
