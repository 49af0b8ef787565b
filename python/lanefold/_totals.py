"""Sums, products and counts."""

from typing import Any

from numpy.typing import DTypeLike

from ._arrays import Array, Axis, Out
from ._fold import fold, shortcut


@shortcut("Sum")
def sum(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum, as `numpy.sum`. An integer sum is exact, or else raises `OverflowError`."""
    return fold("Sum", a, axis, dtype, out, keepdims, initial, where)


@shortcut("Sum", skips_nan=True)
def nansum(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum of the elements that are not NaN, as `numpy.nansum`."""
    return fold("Sum", a, axis, dtype, out, keepdims, initial, where, skips_nan=True)


@shortcut("Prod")
def prod(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product, as `numpy.prod`. An integer product is exact, or else raises `OverflowError`."""
    return fold("Prod", a, axis, dtype, out, keepdims, initial, where)


@shortcut("Prod", skips_nan=True)
def nanprod(
    a: Any,
    axis: Axis = None,
    dtype: DTypeLike | None = None,
    out: Out = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product of the elements that are not NaN, as `numpy.nanprod`."""
    return fold("Prod", a, axis, dtype, out, keepdims, initial, where, skips_nan=True)


@shortcut("Any")
def any(
    a: Any, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether any element is not 0, as `numpy.any`."""
    return fold("Any", a, axis, out=out, keepdims=keepdims, where=where)


@shortcut("All")
def all(
    a: Any, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether no element is 0, as `numpy.all`."""
    return fold("All", a, axis, out=out, keepdims=keepdims, where=where)


@shortcut("CountNonzero")
def count_nonzero(a: Any, axis: Axis = None, *, keepdims: bool = False) -> Array:
    """How many elements are not 0, as `numpy.count_nonzero`."""
    return fold("CountNonzero", a, axis, keepdims=keepdims)
