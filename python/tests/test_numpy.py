"""Random calls, beside NumPy's."""

import lanefold
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    FLOATS,
    NUMBERS,
    REALS,
    any_axes,
    arrays,
    assert_close,
    assert_same,
    flags,
    one_axis,
    outcome,
    widened,
)


def with_nan_forms(*names):
    return [prefix + name for name in names for prefix in ("", "nan")]


ARITHMETIC = with_nan_forms("sum", "prod", "mean", "var", "std")
EXTREMES = with_nan_forms("min", "max")
INDICES = with_nan_forms("argmin", "argmax")
TRUTHS = ["any", "all"]


def compare(name, a, *args, **kwargs):
    ours = outcome(getattr(lanefold, name), a, *args, **kwargs)
    if ours is OverflowError:
        assert "prod" in name and np.any(
            np.abs(outcome(getattr(np, name), a, *args, **kwargs | {"dtype": float})) >= 2**63
        )
        return
    theirs = outcome(getattr(np, name), a, *args, **kwargs)
    assert_same(ours, theirs, outcome(getattr(np, name), widened(a), *args, **kwargs))


@pytest.mark.parametrize("name", [*ARITHMETIC, *EXTREMES, *INDICES, *TRUTHS, "count_nonzero"])
@given(data=st.data(), keepdims=st.booleans())
def test_axes(name, data, keepdims):
    a = data.draw(arrays(REALS if name in EXTREMES + INDICES else NUMBERS))
    axis = data.draw(st.none() | one_axis(a.ndim) if name in INDICES else any_axes(a.ndim))
    compare(name, a, axis=axis, keepdims=keepdims)


@pytest.mark.parametrize("name", [*ARITHMETIC, *EXTREMES, *TRUTHS])
@given(data=st.data())
def test_where_and_initial(name, data):
    a = data.draw(arrays(REALS if name in EXTREMES else NUMBERS, min_dims=1))
    options = {"where": data.draw(flags(a.shape[data.draw(st.integers(0, a.ndim)) :]))}
    if name in EXTREMES + with_nan_forms("sum", "prod"):
        options["initial"] = 1
    compare(name, a, axis=data.draw(any_axes(a.ndim)), **options)


@pytest.mark.parametrize("name", ["sum", "nansum", "mean", "cumsum", "nancumsum"])
@given(data=st.data(), dtype=st.sampled_from("?bilfdD"))
def test_dtype(name, data, dtype):
    a = data.draw(arrays(min_dims=1, min_side=1, nan="nan" in name))
    assume(name != "mean" or dtype in "fdD")
    compare(name, a, axis=data.draw(one_axis(a.ndim)), dtype=dtype)


@pytest.mark.parametrize("name", with_nan_forms("var", "std"))
@given(a=arrays(min_dims=1, min_side=3, nan=False), ddof=st.integers(0, 2))
def test_ddof(name, a, ddof):
    compare(name, a, axis=0, ddof=ddof)
    compare(name, a, correction=ddof)


@pytest.mark.parametrize("name", with_nan_forms("cumsum", "cumprod"))
@given(data=st.data())
def test_scans(name, data):
    a = data.draw(arrays(NUMBERS))
    compare(name, a, data.draw(st.none() | one_axis(a.ndim)))


@pytest.mark.parametrize("name", with_nan_forms("median"))
@given(data=st.data(), keepdims=st.booleans())
def test_median(name, data, keepdims):
    a = data.draw(arrays(min_dims=1, min_side=1))
    axis = data.draw(any_axes(a.ndim).filter(lambda it: it != ()))
    ours = getattr(lanefold, name)(a, axis, keepdims=keepdims)
    assert ours.dtype == np.median(a.ravel()[:1]).dtype.newbyteorder("=")
    assert_close(ours, outcome(getattr(np, name), a.astype(float), axis, keepdims=keepdims))


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@given(
    data=st.data(), keepdims=st.booleans(), q=st.sampled_from([0.3, 1, [0.0, 0.5], [[0.9], [0.1]]])
)
def test_quantile(method, data, keepdims, q):
    a = data.draw(arrays(REALS[1:], min_dims=1, min_side=1))
    options = {
        "axis": data.draw(any_axes(a.ndim).filter(lambda it: it != ())),
        "method": method,
        "keepdims": keepdims,
    }
    ours = lanefold.quantile(a, q, **options)
    assert_same(
        ours,
        outcome(np.quantile, a, q, **options),
        outcome(np.quantile, a.astype(float), q, **options),
    )
    assert_close(
        lanefold.nanquantile(a, q, **options),
        outcome(np.nanquantile, a.astype(float), q, **options),
    )


@given(data=st.data(), keepdims=st.booleans())
def test_average(data, keepdims):
    a = data.draw(arrays(NUMBERS, min_dims=1, min_side=1, nan=False))
    axis = data.draw(any_axes(a.ndim))
    shape = (
        a.shape
        if axis is None or data.draw(st.booleans())
        else np.take(a.shape, np.array(axis, int)).reshape(-1)
    )
    weights = data.draw(st.none() | arrays(shape=tuple(shape), nan=False).map(np.abs))
    ours, theirs = (
        outcome(it.average, a, axis, weights, True, keepdims=keepdims) for it in (lanefold, np)
    )
    if theirs is ZeroDivisionError:
        assert ours is theirs
        return
    precise = outcome(np.average, widened(a), axis, weights, True, keepdims=keepdims)
    for results in zip(ours, theirs, precise, strict=True):
        assert_same(*results)


@given(data=st.data(), ord=st.sampled_from([0, 0.5, 1, 2, 3, np.inf]))
def test_norm(data, ord):
    a = data.draw(arrays(NUMBERS, min_dims=1, min_side=1))
    options = {"ord": ord, "axis": data.draw(st.none() | one_axis(a.ndim))}
    theirs, precise = (outcome(np.linalg.vector_norm, it, **options) for it in (a, widened(a)))
    assert_same(lanefold.norm(a, **options), theirs, precise)


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "mean",
        "var",
        "std",
        "min",
        "max",
        "argmin",
        "argmax",
        "any",
        "all",
        "cumsum",
        "median",
    ],
)
@given(data=st.data())
def test_masked_arrays(name, data):
    values = data.draw(
        arrays([np.dtype("i2"), np.dtype("u8"), *FLOATS], min_dims=1, min_side=1, nan=False)
    )
    a, axis = (
        np.ma.MaskedArray(values, data.draw(flags(values.shape))),
        data.draw(st.none() | one_axis(values.ndim)),
    )
    ours = outcome(getattr(lanefold, name), a, axis=axis)
    assume(ours is not OverflowError)
    if "arg" in name:
        # Its own fill value can tie with an element.
        a = a.astype(float)
    assert_close(ours, outcome(getattr(np.ma, name), widened(a), axis=axis))


@pytest.mark.parametrize(
    "name", [*ARITHMETIC, *EXTREMES, *INDICES, *TRUTHS, "count_nonzero", "logsumexp", "norm"]
)
@given(data=st.data())
def test_the_shortcut_gives_the_bits_of_its_function(name, data):
    a, function = data.draw(arrays()), getattr(lanefold, name)
    a = a * a.dtype.type(0.1) if a.dtype.kind == "f" else a
    options = data.draw(
        st.fixed_dictionaries({}, optional={"axis": any_axes(a.ndim), "keepdims": st.booleans()})
    )
    options |= {"ddof": data.draw(st.integers(-1, 2))} if name[-3:] in ("var", "std") else {}
    ours, theirs = (outcome(it, a, **options) for it in (function, function.__wrapped__))
    assert type(ours) is type(theirs)
    np.testing.assert_array_equal(ours, theirs, strict=True)
