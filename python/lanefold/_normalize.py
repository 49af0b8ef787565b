"""A reduction and the map that follows it, in one pass."""

import functools
from typing import Any

import numpy as np

from . import _native
from ._arrays import (
    Array,
    Axis,
    Out,
    as_array,
    axes_of,
    check_out,
    deliver,
    is_lazy,
    is_masked,
    kept,
    masked,
    plain,
    split,
    unmasked,
)
from ._spec import Spec, or_else, spec_of


def softmax(x: Any, axis: Axis = None, *, out: Out = None) -> Array:
    """`exp(x)` over its sum, as `scipy.special.softmax`. A line of only −∞ gives 0."""
    return normalize("Softmax", x, axis, out=out)


def log_softmax(x: Any, axis: Axis = None, *, out: Out = None) -> Array:
    """The logarithm of the softmax, as `scipy.special.log_softmax`."""
    return normalize("LogSoftmax", x, axis, out=out)


def layer_norm(
    x: Any,
    weight: Any = None,
    bias: Any = None,
    *,
    axis: Axis = -1,
    eps: float = 1e-5,
    out: Out = None,
) -> Array:
    """`(x - mean) / sqrt(var + eps) * weight + bias`, with the mean and variance along `axis`.

    `weight` and `bias` broadcast to `x`, and the result has the type of `x` if that is a float.
    """
    return normalize("LayerNorm", x, axis, eps, weight, bias, out)


def rms_norm(
    x: Any, weight: Any = None, *, axis: Axis = -1, eps: float = 1e-6, out: Out = None
) -> Array:
    """`x / sqrt(mean(x**2) + eps) * weight`, with the mean along `axis`.

    `weight` broadcasts to `x`, and the result has the type of `x` if that is a float.
    """
    return normalize("RmsNorm", x, axis, eps, weight, None, out)


def normalize(
    op: str,
    x: Any,
    axis: Axis,
    eps: float = 0.0,
    weight: Any = None,
    bias: Any = None,
    out: Out = None,
) -> Array:
    x = as_array(x)
    axes, spec = axes_of(axis, x.ndim), spec_of(op, x.dtype, False, float(eps))
    operands = [None if it is None else as_array(it) for it in (weight, bias)]
    check_out(out, x, *operands)
    if any(map(is_lazy, (x, *operands))):
        from . import _dask

        return _dask.map_lines(
            functools.partial(_run, spec, axes, None), x, axes, spec.result, *operands
        )
    return deliver(_run(spec, axes, out, x, *operands), out)


def _run(
    spec: Spec, axes: tuple[int, ...], out: Out, x: Array, weight: Array = None, bias: Array = None
) -> Array:
    scale = None if weight is None else unmasked(weight, "weight")
    shift = None if bias is None else unmasked(bias, "bias")
    data, keep = split(x)
    if data.dtype.kind in "iu" and data.itemsize == 8 and spec.op != "RmsNorm":
        data = _from_highest(data, keep, axes)
    result = _native.normalize(spec, data, keep, axes, scale, shift, plain(out))
    return masked(result, np.asarray(kept(x))) if is_masked(x) else result


def _from_highest(data: Array, keep: Array, axes: tuple[int, ...]) -> Array:
    """These ops need only differences, which converting 64-bit integers to floats could round away."""
    highest = _native.reduce(or_else(spec_of("Max", data.dtype), 0), data, keep, axes, True)
    gaps = np.subtract(highest, data, dtype=np.uint64, casting="unsafe")
    return np.asarray(np.negative(gaps, dtype=np.float64))
