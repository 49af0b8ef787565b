"""Distances between all pairs of rows, and the nearest few."""

import functools
import math
from typing import Any

import numpy as np

from . import _native
from ._arrays import (
    Array,
    Out,
    as_array,
    cast,
    check_out,
    count_of,
    deliver,
    is_lazy,
    plain,
    unmasked,
)
from ._spec import BOOL, FLOAT32, FLOAT64, Spec, element_type, spec_of

_METRICS = {
    "euclidean": "Euclidean",
    "sqeuclidean": "SquaredEuclidean",
    "cityblock": "Manhattan",
    "chebyshev": "Chebyshev",
    "cosine": "CosineDistance",
    "correlation": "Correlation",
    "hamming": "Hamming",
    "jaccard": "Jaccard",
    "dot": "Dot",
}
_MINKOWSKI = {1.0: "cityblock", 2.0: "euclidean", math.inf: "chebyshev"}


def cdist(XA: Any, XB: Any, metric: str = "euclidean", *, out: Out = None, p: float = 2.0) -> Array:
    """The distance from each row of `XA` to each of `XB`, as `scipy.spatial.distance.cdist`.

    The metrics are euclidean, sqeuclidean, cityblock, chebyshev, cosine, correlation, hamming,
    jaccard, and minkowski with a `p` of 1, 2 or `inf`. dot gives the dot product.
    """
    x, y = _matrices(XA, XB)
    check_out(out, x, y)
    if metric == "minkowski" and p not in _MINKOWSKI:
        raise ValueError(f"p is {p}, but must be 1, 2 or inf")
    spec = spec_of(_op(_MINKOWSKI[p] if metric == "minkowski" else metric), FLOAT64)
    if is_lazy(x) or is_lazy(y):
        from . import _dask

        return _dask.all_pairs(functools.partial(_table, spec, None), x, y)
    return deliver(_table(spec, plain(out), x, y), out)


def nearest(
    queries: Any, corpus: Any, k: int = 1, metric: str = "euclidean", *, among: Any = None
) -> tuple[Array, Array]:
    """For each row of `queries`, the distances to its `k` nearest rows of `corpus`, and their indices.

    The metrics are those of `cdist`. With dot, the nearest has the largest dot product. They come
    nearest first, and ties go to the lower index. `among` has a bool for each row of the corpus,
    and only those that are true are searched. There are no more results than such rows.

    The table of all distances is never stored. They are `float32` if both inputs fit that type.
    """
    x, y = _matrices(queries, corpus)
    dtype = np.result_type(element_type(x.dtype), element_type(y.dtype), FLOAT32)
    flags = None if among is None else np.ma.filled(among, False)
    if flags is not None and flags.shape != y.shape[:1]:
        raise ValueError(f"among has shape {flags.shape}, but the corpus has {y.shape[0]} rows")
    run = functools.partial(_nearest, spec_of(_op(metric), dtype), count_of(k, "k"))
    if is_lazy(x) or is_lazy(y):
        from . import _dask

        return _dask.nearest(run, x, y, flags, k, metric == "dot", dtype)
    return run(x, y, flags)


def _op(metric: str) -> str:
    if metric not in _METRICS:
        raise ValueError(f"metric is {metric!r}, but must be one of {', '.join(_METRICS)}")
    return _METRICS[metric]


def _matrices(first: Any, second: Any) -> tuple[Array, Array]:
    x, y = as_array(first), as_array(second)
    if x.ndim != 2 or y.ndim != 2 or x.shape[1] != y.shape[1]:
        raise ValueError(f"shapes {x.shape} and {y.shape} are not matrices with equal columns")
    for matrix in (x, y):
        if element_type(matrix.dtype).kind == "c":
            raise TypeError(f"distances do not take elements of type {matrix.dtype}")
    return x, y


def _rows(spec: Spec, matrix: Array) -> Array:
    rows = unmasked(matrix, "a matrix")
    # SciPy's Jaccard distance is that of sets.
    return cast(cast(rows, element_type(rows.dtype)), BOOL) if spec.op == "Jaccard" else rows


def _distances(spec: Spec, results: Array) -> Array:
    return np.subtract(1, results, out=results) if spec.op == "Correlation" else results


def _table(spec: Spec, out: Out, x: Array, y: Array) -> Array:
    return _distances(spec, _native.all_pairs(spec, _rows(spec, x), _rows(spec, y), out))


def _nearest(spec: Spec, k: int, x: Array, y: Array, among: Array) -> tuple[Array, Array]:
    largest = spec.op in ("Dot", "Correlation")
    values, indices = _native.nearest(
        spec, _rows(spec, x), _rows(spec, y), among, min(k, len(y)), largest
    )
    return _distances(spec, values), indices
