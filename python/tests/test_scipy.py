"""Random calls, beside SciPy's, or beside the formula where it has no such function."""

import lanefold
import numpy as np
import pytest
import scipy.spatial
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from support import (
    FLOATS,
    INTEGERS,
    any_axes,
    arrays,
    assert_close,
    assert_same,
    flags,
    one_axis,
    outcome,
)

NUMBERS = [np.dtype("i8"), *FLOATS]
METRICS = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "cosine",
    "correlation",
    "hamming",
    "jaccard",
    "minkowski",
]


@pytest.mark.parametrize("name", ["logsumexp", "softmax", "log_softmax"])
@given(data=st.data())
def test_exponentials(name, data):
    a = data.draw(arrays(NUMBERS, min_dims=1, min_side=1))
    axis, theirs = data.draw(any_axes(a.ndim)), getattr(scipy.special, name)
    assert_same(
        getattr(lanefold, name)(a, axis),
        outcome(theirs, a, axis),
        outcome(theirs, a.astype(float), axis),
    )


@given(data=st.data())
def test_logsumexp_with_factors_and_signs(data):
    a = data.draw(arrays([np.dtype("f8")], min_dims=1, min_side=1, nan=False)) + 500
    b = np.random.default_rng(0).integers(-2, 5, a.shape[-1]) * np.sqrt(np.arange(a.shape[-1]) + 2)
    options = {"axis": data.draw(one_axis(a.ndim)), "b": b, "keepdims": data.draw(st.booleans())}
    for ours, theirs in zip(
        *(
            it(a, return_sign=True, **options)
            for it in (lanefold.logsumexp, scipy.special.logsumexp)
        ),
        strict=True,
    ):
        assert_same(ours, theirs)
    assert_same(lanefold.logsumexp(a, **options), outcome(scipy.special.logsumexp, a, **options))


@st.composite
def matrices(draw):
    columns, rows = draw(st.sampled_from([3, 8, 70])), st.sampled_from([0, 1, 5, 40])
    return [draw(arrays(shape=(draw(rows), columns), nan=False)) for _ in "xy"]


@pytest.mark.parametrize("metric", METRICS)
@given(both=matrices())
def test_cdist(metric, both):
    x, y = both
    assert_same(
        lanefold.cdist(x, y, metric),
        outcome(scipy.spatial.distance.cdist, x.astype(float), y.astype(float), metric),
    )


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "dot"])
@given(data=st.data(), both=matrices(), k=st.sampled_from([0, 1, 3, 10**30]))
def test_nearest(metric, data, both, k):
    x, y = (it.astype(float) for it in both)
    among = data.draw(st.none() | flags(len(y)))
    allowed = np.arange(len(y)) if among is None else np.flatnonzero(among)
    table = x @ y.T if metric == "dot" else scipy.spatial.distance.cdist(x, y, metric)
    best = allowed[
        np.argsort((-table if metric == "dot" else table)[:, allowed], stable=True)[:, :k]
    ]
    distances, indices = lanefold.nearest(*both, k, metric, among=among)
    assert_same(indices, best)
    assert_close(distances, np.take_along_axis(table, best, 1))


def test_the_nearest_by_correlation_has_the_lowest_distance():
    distances, indices = lanefold.nearest([[1, 2, 3]], [[3, 2, 1], [2, 4, 6]], 2, "correlation")
    assert indices.tolist() == [[1, 0]]
    assert_close(distances, [[0, 2]])


@given(data=st.data())
def test_norms_of_layers(data):
    a = data.draw(arrays(INTEGERS + FLOATS, min_dims=1, min_side=1))
    axis, x = data.draw(one_axis(a.ndim)), a.astype(float)
    weight, bias = (data.draw(arrays(shape=a.shape[-1:], nan=False)) for _ in "wb")
    layer = (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 0.5)
    assert_close(lanefold.layer_norm(a, weight, bias, axis=axis, eps=0.5), layer * weight + bias)
    rms = x / np.sqrt((x**2).mean(axis, keepdims=True) + 1e-6)
    assert_close(lanefold.rms_norm(a, weight, axis=axis), rms * weight)


@given(data=st.data(), k=st.sampled_from([0, 1, 3, 50]), largest=st.booleans())
def test_top_k(data, k, largest):
    a = data.draw(arrays(min_dims=1))
    axis = data.draw(one_axis(a.ndim))
    order = np.argsort(a.astype(float) * (-1 if largest else 1), axis, stable=True)
    best = np.take(order, range(min(k, a.shape[axis])), axis)
    values, indices = lanefold.top_k(a, k, axis, largest=largest)
    assert_same(indices, best)
    assert_same(values, np.take_along_axis(a, best, axis))
