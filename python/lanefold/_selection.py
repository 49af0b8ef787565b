"""Medians, quantiles and the top k."""

import functools
from typing import Any, Literal, SupportsIndex, get_args

import numpy as np

from . import _native
from ._arrays import (
    Array,
    Axis,
    Out,
    as_array,
    axes_of,
    axis_of,
    check_out,
    count_of,
    deliver,
    is_lazy,
    is_masked,
    kept,
    masked,
    split,
)
from ._fold import fold
from ._spec import FLOAT64, Spec, spec_of

Method = Literal["linear", "lower", "higher", "nearest", "midpoint"]


def median(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median, as `numpy.median`. It never changes its input."""
    return _quantile(a, 0.5, axis, out, "linear", keepdims, False)


def nanmedian(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the elements that are not NaN, as `numpy.nanmedian`."""
    return _quantile(a, 0.5, axis, out, "linear", keepdims, True)


def quantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """The quantiles `q`, from 0 to 1, as `numpy.quantile`. The axes of `q` come first."""
    return _quantile(a, q, axis, out, method, keepdims, False)


def nanquantile(
    a: Any,
    q: Any,
    axis: Axis = None,
    out: Out = None,
    overwrite_input: bool = False,
    method: Method = "linear",
    keepdims: bool = False,
) -> Array:
    """The quantiles of the elements that are not NaN, as `numpy.nanquantile`."""
    return _quantile(a, q, axis, out, method, keepdims, True)


def _quantile(
    a: Any, q: Any, axis: Axis, out: Out, method: str, keepdims: bool, skips_nan: bool
) -> Array:
    if method not in get_args(Method):
        raise ValueError(f"method is {method!r}, but must be one of {get_args(Method)}")
    a, qs = as_array(a), np.asarray(q)
    axes, spec = axes_of(axis, a.ndim), spec_of("Quantile", a.dtype, skips_nan)
    check_out(out, a)
    levels = qs.astype(FLOAT64, casting="same_kind").ravel().tolist()
    if outside := [level for level in levels if not 0 <= level <= 1]:
        raise ValueError(f"a quantile must be from 0 to 1, but one is {outside[0]}")

    if method == "linear" and qs.dtype.kind != "f":
        method = "lower"
    if method not in ("linear", "midpoint"):
        spec = spec._replace(result=spec.reads)
    elif spec.reads.kind == "f" and type(q) not in (int, float):
        # NumPy promotes the elements with an array of quantiles, but not with a plain number.
        spec = spec_of("Quantile", np.promote_types(spec.reads, qs.dtype), skips_nan)

    run = functools.partial(_quantiles, spec, axes, levels, method)
    if is_lazy(a):
        from . import _dask

        lengths = dict.fromkeys(axes, 1) | {a.ndim: len(levels)}
        result = _dask.map_lines(run, a, axes, spec.result, lengths=lengths)
    else:
        result = run(a)
    if not keepdims:
        result = result[tuple(0 if it in axes else slice(None) for it in range(a.ndim))]
    if qs.ndim > 0:
        return deliver(
            np.moveaxis(result, -1, 0).reshape(qs.shape + result.shape[:-1]), out, "unsafe"
        )
    return deliver(result[(slice(None),) * (result.ndim - 1) + (0,)], out, "unsafe")


def _quantiles(
    spec: Spec, axes: tuple[int, ...], levels: list[float], method: str, a: Array
) -> Array:
    """The reduced axes stay, and the quantiles are on a last one."""
    arguments = (*split(a), axes, True, levels)
    if method == "midpoint":
        elements = spec._replace(result=spec.reads)
        pairs = np.stack(
            [_native.quantiles(elements, *arguments, it) for it in ("lower", "higher")]
        )
        result = _native.quantiles(spec, pairs, None, (0,), False, [0.5], "linear")[..., 0]
    else:
        result = _native.quantiles(spec, *arguments, method)
    if is_masked(a):
        present = fold("Any", kept(a), axes, keepdims=True)
        return masked(result, np.broadcast_to(np.expand_dims(present, -1), result.shape))
    return result


def top_k(a: Any, k: int, axis: SupportsIndex = -1, *, largest: bool = True) -> tuple[Array, Array]:
    """The `k` largest or smallest elements along an axis, the best first, and their indices.

    They take the place of that axis, and there are no more than its length. Ties go to the lower
    index, and NaN comes last. Where a masked array has too few, both results are masked.
    """
    a = as_array(a)
    along, spec = axis_of(axis, a.ndim), spec_of("Max", a.dtype)
    run = functools.partial(_top_k, spec, along, count_of(k, "k"), bool(largest))
    if is_lazy(a):
        from . import _dask

        return _dask.top_k(run, a, along, k, spec.result)
    return run(a)


def _top_k(spec: Spec, axis: int, k: int, largest: bool, a: Array) -> tuple[Array, Array]:
    values, indices = _native.top_k(spec, *split(a), axis, min(k, a.shape[axis]), largest)
    if axis != a.ndim - 1:
        values, indices = np.moveaxis(values, -1, axis), np.moveaxis(indices, -1, axis)
    if is_masked(a):
        return masked(values, indices >= 0), masked(indices, indices >= 0)
    return values, indices
