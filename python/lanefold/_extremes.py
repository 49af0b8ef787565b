"""Minima, maxima and their indices."""

from typing import Any

from ._arrays import Array, Axis, Out
from ._fold import fold, shortcut


@shortcut("Min")
def min(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The lowest element, or NaN if there is one, as `numpy.min`."""
    return fold("Min", a, axis, None, out, keepdims, initial, where)


@shortcut("Min", skips_nan=True)
def nanmin(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The lowest element that is not NaN, as `numpy.nanmin`."""
    return fold("Min", a, axis, None, out, keepdims, initial, where, skips_nan=True)


@shortcut("Max")
def max(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The highest element, or NaN if there is one, as `numpy.max`."""
    return fold("Max", a, axis, None, out, keepdims, initial, where)


@shortcut("Max", skips_nan=True)
def nanmax(
    a: Any,
    axis: Axis = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The highest element that is not NaN, as `numpy.nanmax`."""
    return fold("Max", a, axis, None, out, keepdims, initial, where, skips_nan=True)


@shortcut("ArgMin")
def argmin(a: Any, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first lowest element, as `numpy.argmin`.

    With several axes, the index counts over them in row-major order.
    """
    return fold("ArgMin", a, axis, out=out, keepdims=keepdims)


@shortcut("ArgMin", skips_nan=True)
def nanargmin(a: Any, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the first lowest element that is not NaN, as `numpy.nanargmin`.

    It raises `ValueError` where all are NaN.
    """
    return fold("ArgMin", a, axis, out=out, keepdims=keepdims, skips_nan=True)


@shortcut("ArgMax")
def argmax(a: Any, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the first NaN, or else of the first highest element, as `numpy.argmax`.

    With several axes, the index counts over them in row-major order.
    """
    return fold("ArgMax", a, axis, out=out, keepdims=keepdims)


@shortcut("ArgMax", skips_nan=True)
def nanargmax(a: Any, axis: Axis = None, out: Out = None, *, keepdims: bool = False) -> Array:
    """The index of the first highest element that is not NaN, as `numpy.nanargmax`.

    It raises `ValueError` where all are NaN.
    """
    return fold("ArgMax", a, axis, out=out, keepdims=keepdims, skips_nan=True)
