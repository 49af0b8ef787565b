"""Means, variances and norms."""

import cmath
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import (
    Array,
    Axis,
    Out,
    as_array,
    axes_of,
    broadcast_like,
    cast,
    filled,
    is_lazy,
    is_masked,
    kept,
    masked,
    split,
)
from ._fold import fold, shortcut
from ._normalize import normalize
from ._spec import FLOAT64, degrees_lost, element_type, result_type, spec_of


@shortcut("Mean")
def mean(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """The mean, as `numpy.mean`."""
    return fold("Mean", a, axis, dtype, out, keepdims, where=where)


@shortcut("Mean", skips_nan=True)
def nanmean(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """The mean of the elements that are not NaN, as `numpy.nanmean`."""
    return fold("Mean", a, axis, dtype, out, keepdims, where=where, skips_nan=True)


@shortcut("Var")
def var(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Array:
    """The variance, as `numpy.var`. It is NaN for `ddof` elements or fewer."""
    lost = degrees_lost(ddof, correction)
    return fold("Var", a, axis, dtype, out, keepdims, where=where, parameter=lost)


@shortcut("Var", skips_nan=True)
def nanvar(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Array:
    """The variance of the elements that are not NaN, as `numpy.nanvar`."""
    lost = degrees_lost(ddof, correction)
    return fold("Var", a, axis, dtype, out, keepdims, where=where, skips_nan=True, parameter=lost)


@shortcut("Std")
def std(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Array:
    """The standard deviation, as `numpy.std`. It is NaN for `ddof` elements or fewer."""
    lost = degrees_lost(ddof, correction)
    return fold("Std", a, axis, dtype, out, keepdims, where=where, parameter=lost)


@shortcut("Std", skips_nan=True)
def nanstd(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Array:
    """The standard deviation of the elements that are not NaN, as `numpy.nanstd`."""
    lost = degrees_lost(ddof, correction)
    return fold("Std", a, axis, dtype, out, keepdims, where=where, skips_nan=True, parameter=lost)


def average(
    a: Any,
    axis: Axis = None,
    weights: Any = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, as `numpy.average`. A weight of 0 leaves its value out, even NaN.

    With `returned`, it also gives the sum of the weights.
    """
    if weights is None and not returned:
        return mean(a, axis, keepdims=keepdims)
    a = as_array(a)
    axes, has_mask = axes_of(axis, a.ndim), is_masked(a)
    dtype = result_type("Mean", element_type(a.dtype))
    if weights is None:
        total = fold("Count", a.real, axes, keepdims=keepdims).astype(dtype)
        return mean(a, axes, keepdims=keepdims), total
    weights = as_array(weights)
    dtype = np.promote_types(dtype, element_type(weights.dtype))
    weights = _broadcast_weights(weights, a, None if axis is None else axes)
    if has_mask:
        weights = filled(weights, kept(a), 0)

    result = _weighted_mean(a, weights, dtype, axes, keepdims)
    if not (returned or has_mask) and (is_lazy(result) or _is_finite(result)):
        return result
    # The chunks of a lazy array may have masks that it does not announce.
    total = fold(
        "Sum", weights, axes, dtype, keepdims=keepdims, where=kept(a) if is_lazy(a) else True
    )
    if has_mask:
        result = masked(result, total != 0)
    elif not is_lazy(result) and np.any(total == 0):
        raise ZeroDivisionError("the weights sum to 0, so they give no average")
    return (result, total) if returned else result


def _is_finite(result: Array) -> bool:
    return cmath.isfinite(result) if result.ndim == 0 else bool(np.isfinite(result).all())


def _broadcast_weights(weights: Array, a: Array, axes: tuple[int, ...] | None) -> Array:
    if is_masked(weights):
        weights = filled(weights, kept(weights), 0)
    if weights.shape == a.shape or np.array_equal(weights.shape, a.shape, equal_nan=True):
        return weights if is_lazy(weights) or not is_lazy(a) else broadcast_like(weights, a)
    if axes is None:
        raise TypeError(f"weights of shape {weights.shape} need an axis of the shape {a.shape}")
    if weights.shape != tuple(a.shape[axis] for axis in axes):
        raise ValueError(f"weights of shape {weights.shape} do not fit axes {axes} of {a.shape}")
    shape = [length if axis in axes else 1 for axis, length in enumerate(a.shape)]
    return broadcast_like(weights.transpose(np.argsort(axes).tolist()).reshape(shape), a)


def _weighted_mean(
    a: Array, weights: Array, dtype: Any, axes: tuple[int, ...], keepdims: bool
) -> Array:
    if weights.dtype.kind == "c":
        raise TypeError(f"lanefold does not take weights of type {weights.dtype}")
    if a.dtype.kind == "c":
        part = result_type("Var", dtype)
        real, imag = (_weighted_mean(it, weights, part, axes, keepdims) for it in (a.real, a.imag))
        return real + imag * dtype.type(1j)
    spec = spec_of("WeightedMean", dtype)
    if is_lazy(a) or is_lazy(weights):
        from . import _dask

        return _dask.reduce_pair(spec, a, weights, axes, keepdims)
    return _native.reduce_pair(spec, split(a)[0], split(weights)[0], axes, bool(keepdims))


@shortcut("L2Norm", axis_is_second=False)
def norm(x: Any, ord: float | None = None, axis: Axis = None, keepdims: bool = False) -> Array:
    """The vector norm of the elements along some axes, by default the Euclidean norm of them all.

    `ord` is above 0, or is `inf` for the largest magnitude, or 0 for a count of those that are not
    0. Unlike `numpy.linalg.norm`, it never gives a matrix norm. No step overflows or vanishes.
    """
    if ord == 0:
        x = as_array(x)
        count = fold("CountNonzero", x, axis, keepdims=keepdims)
        return count.astype(result_type("L1Norm", element_type(x.dtype)))
    p = 2.0 if ord is None else float(ord)
    op = {1.0: "L1Norm", 2.0: "L2Norm", math.inf: "LinfNorm"}.get(p, "LpNorm")
    return fold(op, x, axis, keepdims=keepdims, parameter=p)


@shortcut("LogSumExp")
def logsumexp(
    a: Any, axis: Axis = None, b: Any = None, keepdims: bool = False, return_sign: bool = False
) -> Any:
    """`log(sum(b * exp(a)))` with no overflow, as `scipy.special.logsumexp`.

    With `return_sign`, it gives the logarithm of the sum's magnitude, and the sum's sign.
    """
    if b is None and not return_sign:
        return fold("LogSumExp", a, axis, keepdims=keepdims)
    a, factors = as_array(a), as_array(1 if b is None else b)
    weak = b if isinstance(b, (int, float)) else 1 if b is None else element_type(factors.dtype)
    reads = np.result_type(element_type(a.dtype), weak)
    if reads.kind == "c":
        raise TypeError(f"logsumexp does not take elements of type {reads}")
    dtype = result_type("LogSumExp", reads)
    factors, terms = (cast(it, FLOAT64) for it in (factors, a))
    if is_masked(factors):
        factors = filled(factors, kept(factors), 0)
    if is_masked(terms):
        terms = filled(terms, kept(terms), -np.inf)

    # The sum is that of the terms' magnitudes, times the mean of their signs weighted by their shares.
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = np.where(factors == 0, -np.inf, terms + np.log(np.abs(factors)))
        axes = axes_of(axis, terms.ndim)
        magnitude = fold("LogSumExp", terms, axes, keepdims=keepdims)
        shares = normalize("Softmax", np.minimum(terms, np.finfo(FLOAT64).max), axes)
        signs = broadcast_like(np.sign(factors), terms)
        factor = np.where(
            magnitude == -np.inf, 0, _weighted_mean(signs, shares, FLOAT64, axes, keepdims)
        )
        result = (magnitude + np.log(np.abs(factor) if return_sign else factor)).astype(dtype)
    return (result, np.sign(factor).astype(dtype)) if return_sign else result
