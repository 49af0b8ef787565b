"""Lazy calls on any chunking, beside the same call on the whole array."""

import dask
import dask.array as da
import lanefold
import numpy as np
import pytest
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    INTEGERS,
    NUMBERS,
    REALS,
    any_axes,
    arrays,
    assert_close,
    chunkings,
    flags,
    one_axis,
    outcome,
)

SOME = settings(max_examples=settings().max_examples // 2)


def refuse(*args, **kwargs):
    raise AssertionError("the call was not lazy")


@st.composite
def inputs(draw, dtypes=REALS, min_dims=1, min_side=0, masks=True):
    a = draw(arrays(dtypes, min_dims, min_side=min_side))
    return (
        np.ma.MaskedArray(a, ~draw(flags(a.shape))) if masks and draw(st.integers(0, 3)) == 0 else a
    )


def chunked(data, a):
    return da.from_array(a, data.draw(chunkings(a.shape)), asarray=False)


def compare(call, eager, lazy):
    """`call` gives one array or several, and takes either list of arguments."""
    expected = outcome(call, *eager)
    with dask.config.set(scheduler=refuse, split_every=2):
        result = outcome(call, *lazy)
    computed = (
        result
        if isinstance(result, type)
        else outcome(lambda: dask.compute(result, scheduler="sync")[0])
    )
    if isinstance(expected, type) or isinstance(computed, type):
        assert computed is expected
        return
    for promised, got, wanted in zip(
        *(it if isinstance(it, tuple) else [it] for it in (result, computed, expected)), strict=True
    ):
        assert isinstance(promised, da.Array) and promised.shape == got.shape == wanted.shape
        if wanted is not np.ma.masked:
            assert promised.dtype == got.dtype == wanted.dtype.newbyteorder("=")
        assert_close(got, wanted)


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "nansum",
        "prod",
        "mean",
        "nanmean",
        "var",
        "nanstd",
        "min",
        "nanmax",
        "argmin",
        "argmax",
        "nanargmin",
        "any",
        "all",
        "count_nonzero",
        "logsumexp",
        "norm",
        "median",
        "nanmedian",
    ],
)
@SOME
@given(data=st.data(), keepdims=st.booleans())
def test_reductions(name, data, keepdims):
    a = data.draw(
        inputs(NUMBERS if name in ("nansum", "mean", "var", "norm") else REALS, min_dims=0)
    )
    options = {"axis": data.draw(any_axes(a.ndim)), "keepdims": keepdims}
    compare(lambda x: getattr(lanefold, name)(x, **options), [a], [chunked(data, a)])


@pytest.mark.parametrize("name", ["sum", "nanmin"])
@SOME
@given(data=st.data())
def test_where_and_initial(name, data):
    a = data.draw(inputs())
    where, axis = data.draw(flags(a.shape[1:])), data.draw(any_axes(a.ndim))
    lazy = [chunked(data, a), chunked(data, where) if data.draw(st.booleans()) else where]
    compare(
        lambda x, keep: getattr(lanefold, name)(x, axis, initial=1, where=keep), [a, where], lazy
    )


@pytest.mark.parametrize(
    "name",
    ["sum", "prod", "nanmean", "var", "nanmin", "max", "argmax", "nanargmin", "count", "median"],
)
@SOME
@given(data=st.data())
def test_groups_and_slices(name, data):
    a = data.draw(inputs())
    axis = data.draw(one_axis(a.ndim))
    labels = data.draw(arrays(INTEGERS, shape=[a.shape[axis]]))
    lazy = [chunked(data, a), chunked(data, labels) if data.draw(st.booleans()) else labels]
    compare(lambda x, by: lanefold.reduce_groups(name, x, by, 6, axis), [a, labels], lazy)
    compare(lambda x: lanefold.reduce_slices(name, x, [0, 1, 1, 5], axis), [a], lazy[:1])


LINES = {
    "cumsum": lambda x, axis: lanefold.nancumsum(x, axis),
    "flat": lambda x, axis: lanefold.cumsum(x),
    "logsumexp": lambda x, axis: lanefold.logsumexp(x, axis, np.arange(x.shape[-1]) + 1),
    "quantile": lambda x, axis: lanefold.nanquantile(x, [0.1, 0.7], axis),
    "softmax": lambda x, axis: lanefold.softmax(x, axis),
    "layer_norm": lambda x, axis: lanefold.layer_norm(x, np.arange(x.shape[-1]), 1, axis=axis),
    "top_k": lambda x, axis: lanefold.top_k(x, 2, axis),
    "move_mean": lambda x, axis: lanefold.move_mean(x, min(5, x.shape[axis]), 1, axis),
    "move_median": lambda x, axis: lanefold.move_median(x, 2, axis=axis),
    "average": lambda x, axis: lanefold.average(x, axis, np.arange(x.shape[axis]) + 1, True),
}


@pytest.mark.parametrize("name", LINES)
@SOME
@given(data=st.data())
def test_the_other_families(name, data):
    a = data.draw(inputs(min_side=1))
    axis = data.draw(one_axis(a.ndim))
    compare(lambda x: LINES[name](x, axis), [a], [chunked(data, a)])


@SOME
@given(data=st.data(), metric=st.sampled_from(["cityblock", "dot"]))
def test_distances(data, metric):
    both = [data.draw(arrays(shape=(rows, 5), nan=False)) for rows in (4, 19)]
    among, lazy = data.draw(st.none() | flags(19)), [chunked(data, it) for it in both]
    compare(lambda x, y: lanefold.cdist(x, y, metric), both, lazy)
    compare(lambda x, y: lanefold.nearest(x, y, 3, metric, among=among), both, lazy)


def test_a_chunk_may_have_no_result_of_its_own():
    a = da.from_array(np.array([np.nan, np.nan, 5, 2, 2]), chunks=((2, 0, 2, 1),))
    assert dask.compute(lanefold.max(a[2:]), lanefold.nanargmin(a), lanefold.nanmax(a)) == (5, 3, 5)
    with pytest.raises(ValueError, match="All-NaN"):
        lanefold.nanargmin(a[:2]).compute()


def test_ties_across_chunks_of_several_axes_go_to_the_lowest_index():
    a = np.zeros((4, 4))
    a[1, 0] = a[0, 3] = a[3, 3] = 1
    assert lanefold.argmax(da.from_array(a, chunks=2)).compute() == 3


def test_partial_results_neither_overflow_nor_round():
    integers = da.from_array(np.array([2**62] * 4 + [-(2**62)] * 3), chunks=4)
    assert lanefold.sum(integers).compute() == 2**62
    with pytest.raises(OverflowError):
        lanefold.sum(integers[:4]).compute()
    assert (
        lanefold.prod(da.from_array(np.array([2.0**900] * 2 + [2.0**-900] * 2), chunks=2)).compute()
        == 1
    )


def test_chunks_of_unknown_length_and_masks_that_dask_does_not_expect():
    a = da.arange(20, chunks=3)
    odd = a[a % 2 == 1]
    assert dask.compute(lanefold.mean(odd), lanefold.argmax(odd)) == (10, 9)
    assert lanefold.reduce_groups("sum", odd, odd // 10, 2).compute().tolist() == [25, 75]
    assert lanefold.average(odd, weights=odd).compute() == 13.3
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        lanefold.move_sum(odd, 2)
    hidden = a.map_blocks(np.ma.masked_greater, 2, meta=a._meta)
    assert dask.compute(lanefold.max(hidden), lanefold.average(a * 3, weights=hidden)) == (2, 5)
    assert dask.compute(*lanefold.average(hidden, weights=np.ones(20), returned=True)) == (1, 3)


def test_no_task_of_a_reduction_gets_more_than_one_chunk():
    sizes = []

    class Watch(dask.callbacks.Callback):
        def _posttask(self, key, result, *_):
            sizes.append(getattr(result, "size", 0))

    a, labels = da.ones((400, 50), chunks=(20, 10)), da.arange(400, chunks=20) % 3
    with Watch():
        dask.compute(
            lanefold.var(a, 0),
            lanefold.argmin(a),
            lanefold.reduce_groups("mean", a, labels, 3),
            optimize_graph=False,
        )
    assert max(sizes) == 200


@pytest.mark.parametrize("dim", ["time", ["time", "x"], None])
def test_xarray_with_both_kinds_of_array(dim):
    values = np.arange(24.0).reshape(4, 3, 2)
    eager = xarray.DataArray(np.where(values % 5 == 0, np.nan, values), dims=["time", "y", "x"])
    with dask.config.set(scheduler=refuse):
        lazy = eager.chunk(time=3, y=2).reduce(lanefold.nanmean, dim)
    for result in (eager.reduce(lanefold.nanmean, dim), lazy.compute()):
        xarray.testing.assert_allclose(result, eager.mean(dim))
