"""Groups and slices, beside NumPy's reduction of each."""

import itertools

import lanefold
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    INTEGERS,
    NUMBERS,
    REALS,
    arrays,
    assert_close,
    flags,
    one_axis,
    outcome,
    widened,
)

PLAIN = [
    "sum",
    "prod",
    "mean",
    "var",
    "std",
    "min",
    "max",
    "argmin",
    "argmax",
    "median",
    "quantile",
    "count",
]
NAMES = PLAIN + [f"nan{name}" for name in PLAIN]


def check_each(name, result, a, axis, positions):
    """`positions` has those of each segment, and the index that stands for each of them."""
    assert result.shape[axis] == len(positions)
    for number, (taken, indices) in enumerate(positions):
        ours, part = np.take(result, number, axis), np.take(widened(a), taken, axis)
        if len(taken) == 0:
            assert np.all(ours == 1)
        elif "count" in name:
            assert_close(ours, np.sum(~np.isnan(part) | (name == "count"), axis))
        elif "arg" in name:
            is_empty = np.isnan(part).all(axis) & ("nan" in name)
            found = getattr(np, name)(np.where(np.expand_dims(is_empty, axis), 0, part), axis)
            assert_close(ours, np.where(is_empty, 1, np.take(indices, found)))
        else:
            part, q = (part.astype(float), [0.25]) if "quantile" in name else (part, [])
            expected = outcome(getattr(np, name), part, *q, axis=axis)
            assert_close(ours, np.where(np.isnan(part).all(axis) & ("nan" in name), 1, expected))


def inputs(name):
    return arrays(
        NUMBERS if name.removeprefix("nan") in ("sum", "mean", "count") else REALS, 1, min_side=1
    )


@pytest.mark.parametrize("name", NAMES)
@given(data=st.data())
def test_groups(name, data):
    a = data.draw(inputs(name))
    axis = data.draw(one_axis(a.ndim))
    labels = data.draw(arrays(INTEGERS, shape=[a.shape[axis]]))
    result = lanefold.reduce_groups(name, a, labels, 6, axis, fill_value=1, q=0.25)
    if "count" in name:
        result = lanefold.reduce_groups(name, a, labels, 6, axis) + np.expand_dims(
            ~np.isin(range(6), labels), tuple(range(1, a.ndim - axis % a.ndim))
        )
    check_each(name, result, a, axis, [(np.flatnonzero(labels == it),) * 2 for it in range(6)])


@pytest.mark.parametrize("name", [name for name in NAMES if name != "nancount"])
@given(data=st.data(), takes=st.booleans())
def test_slices(name, data, takes):
    a = data.draw(inputs(name))
    axis = data.draw(one_axis(a.ndim))
    ids = data.draw(st.lists(st.integers(0, a.shape[axis] - 1), max_size=9)) if takes else None
    bounds = data.draw(st.lists(st.integers(0, 9), max_size=6))
    assume(len(bounds) % 2 == 0)
    as_ranges = data.draw(st.booleans())
    ranges = np.reshape(bounds, (-1, 2)).astype(int) if as_ranges else itertools.pairwise(bounds)
    result = lanefold.reduce_slices(
        name, a, ranges if as_ranges else bounds, axis, take=ids, fill_value=1, q=0.25
    )
    picked = np.arange(a.shape[axis]) if ids is None else np.array(ids, int)
    check_each(
        name, result, a, axis, [(picked[i:j], np.arange(len(picked))[i:j]) for i, j in ranges]
    )


@given(data=st.data())
def test_a_mask_counts_in_groups(data):
    values = data.draw(arrays(INTEGERS, shape=(19, 3)))
    a, labels = np.ma.MaskedArray(values, data.draw(flags(values.shape))), np.arange(19) % 4
    for function in (lanefold.mean, lanefold.max, lanefold.sum):
        expected = [getattr(a[labels == it], function.__name__)(0) for it in range(4)]
        assert_close(lanefold.reduce_groups(function, a, labels), np.ma.stack(expected))


def test_empty_groups_have_the_limits_of_their_own_type():
    a, labels = np.array([5, 7], np.int8), np.ma.MaskedArray([1, 0], [False, True])
    assert lanefold.reduce_groups("min", a, labels).tolist() == [127, 5]
    assert lanefold.reduce_groups("max", a, labels).tolist() == [-128, 5]
    assert lanefold.reduce_groups("argmax", a, labels).tolist() == [-1, 0]
    assert lanefold.reduce_groups("sum", [], []).shape == (0,)


@pytest.mark.parametrize("dtype", "ifd")
def test_an_embedding_bag_takes_weights(dtype):
    table = np.array([[1, 2], [10, 20]], dtype)
    bags = lanefold.reduce_slices("sum", table, [0, 2, 3], take=[1, 0, 1], weights=[0.5, 2, -1])
    assert bags.tolist() == [[7, 14], [-10, -20]]
    hidden = np.ma.MaskedArray(table, [[False, False], [False, True]])
    bags = lanefold.reduce_slices("sum", hidden, [0, 2, 3], take=[1, 0, 1], weights=[0.5, 2, -1])
    assert bags.tolist() == [[7, 4], [-10, None]]
