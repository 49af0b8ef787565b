"""Random arrays, and comparisons with another library's results."""

import math
import warnings

import numpy as np
from hypothesis import strategies as st

INTEGERS = [np.dtype(code) for code in "bhilBHIL"]
FLOATS = [np.dtype(code) for code in "efd"]
REALS = [np.dtype("?"), *INTEGERS, *FLOATS]
NUMBERS = [*REALS, np.dtype("F"), np.dtype("D")]


@st.composite
def arrays(draw, dtypes=REALS, min_dims=0, max_dims=3, min_side=0, nan=True, shape=None):
    """Small values with many ties, in any layout."""
    if shape is None:
        side = st.sampled_from([it for it in (0, 1, 2, 3, 4, 7, 19) if it >= min_side])
        shape = draw(st.lists(side, min_size=min_dims, max_size=max_dims))
    dtype, random = draw(st.sampled_from(dtypes)), np.random.default_rng(draw(st.integers(0, 999)))
    values = random.integers(0 if dtype.kind in "bu" else -4, 5, shape).astype(float)
    if dtype.kind == "c":
        values = values + 1j * random.integers(-4, 5, shape)
    if dtype.kind in "fc":
        share = draw(st.sampled_from([0, 0.2, 0.8])) if nan else 0
        values = np.where(random.random(shape) < share, np.nan, values / 4)
    values = np.asarray(values, dtype)
    match draw(st.sampled_from(["rows", "rows", "columns", "reversed", "gaps", "swapped"])):
        case "columns":
            return np.array(values, order="F")
        case "reversed" if values.ndim > 0:
            return np.flip(np.flip(values).copy())
        case "gaps":
            return np.stack([values, values], -1)[..., 1]
        case "swapped":
            return values.astype(dtype.newbyteorder())
    return values


def one_axis(ndim):
    return st.integers(-ndim, ndim - 1) if ndim else st.none()


def any_axes(ndim):
    several = st.lists(st.sampled_from(range(ndim)), unique=True).map(tuple) if ndim else st.none()
    return st.none() | one_axis(ndim) | several


@st.composite
def flags(draw, shape):
    share, seed = draw(st.sampled_from([0.1, 0.6, 1])), draw(st.integers(0, 999))
    return np.asarray(np.random.default_rng(seed).random(shape) < share)


@st.composite
def chunkings(draw, shape):
    """Uneven chunks, some of which are empty."""
    cuts = [sorted(draw(st.lists(st.integers(0, length), max_size=3))) for length in shape]
    return tuple(tuple(np.diff([0, *it, n]).tolist()) for it, n in zip(cuts, shape, strict=True))


def outcome(function, *args, **kwargs):
    """The result of another library's function, or the kind of its exception."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            return function(*args, **kwargs)
        except (ValueError, ZeroDivisionError, OverflowError) as error:
            return type(error)


def widened(a):
    """The same values in a type where NumPy's own errors do not matter."""
    return a.astype(np.promote_types(a.dtype, float)) if a.dtype.kind in "fc" else a


def assert_same(ours, theirs, precise=None):
    """The type, shape and mask of `theirs`, and the values of `precise` or else of `theirs`."""
    if isinstance(theirs, type) or isinstance(ours, type) or theirs is np.ma.masked:
        assert ours is theirs
        return
    assert isinstance(ours, np.ndarray) == isinstance(theirs, np.ndarray)
    assert (ours.dtype.newbyteorder("="), ours.shape) == (
        theirs.dtype.newbyteorder("="),
        theirs.shape,
    )
    assert_close(ours, theirs if precise is None else precise)


def assert_close(ours, expected):
    np.testing.assert_array_equal(np.ma.getmaskarray(ours), np.ma.getmaskarray(expected))
    ours, expected = (np.asarray(np.ma.filled(it, 0)) for it in (ours, expected))
    if ours.dtype.kind not in "fc":
        np.testing.assert_array_equal(ours, expected)
        return
    tolerance = math.ldexp(np.finfo(ours.dtype).eps, 1 if ours.dtype.itemsize == 2 else 8)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(ours, expected.astype(ours.dtype), tolerance, tolerance)
