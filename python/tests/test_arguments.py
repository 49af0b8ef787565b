"""Unusual arrays, outputs and mistakes."""

import ctypes
import doctest
import inspect
import pickle
import tracemalloc
from pathlib import Path

import lanefold
import ml_dtypes
import numpy as np
import pytest
from numpy.exceptions import AxisError

PYTHON = Path(__file__).parents[1]
X = np.arange(6.0).reshape(2, 3)


def test_byte_order_counts():
    assert lanefold.sum(np.array([1, 2, 3], ">f4")) == 6
    assert lanefold.reduce_groups("sum", [1, 2], np.array([1, 0], ">i4")).tolist() == [2, 1]


@pytest.mark.parametrize("dtype", "hfdD")
def test_unaligned_data_and_odd_strides(dtype):
    values = np.arange(50).astype(dtype)
    unaligned = np.frombuffer(b"\0" + values.tobytes(), dtype, offset=1)
    packed, padded = (np.zeros(50, [("value", dtype), ("pad", pad)]) for pad in ("u1", "u8"))
    packed["value"] = padded["value"] = values
    for a in (unaligned, packed["value"], padded["value"]):
        assert lanefold.sum(a) == 1225
        assert lanefold.cumsum(a, out=np.zeros_like(packed)["value"])[-1] == 1225


def test_any_byte_but_0_is_true():
    odd = np.array([0, 2, 255, 1], np.uint8).view(bool)
    assert (lanefold.sum(odd), lanefold.mean(odd), lanefold.argmax(odd)) == (3, 0.75, 1)
    assert lanefold.max(odd, keepdims=True).view(np.uint8) == 1
    assert lanefold.cumsum(odd).tolist() == [0, 1, 2, 3]
    assert lanefold.sum([1, 2, 4, 8], where=odd) == 14


class Tensor:
    """Has DLPack and nothing else. It can claim that `uint16` is `bfloat16`."""

    def __init__(self, array, is_bfloat16=False):
        self.array, self.is_bfloat16 = array, is_bfloat16

    def __dlpack__(self, **arguments):
        capsule = self.array.__dlpack__(**arguments)
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(
            capsule, b"dltensor_versioned"
        )
        if self.is_bfloat16:
            # In dlpack.h the tensor is at byte 32, its type's code 20 further on, and kDLBfloat is 4.
            ctypes.c_uint8.from_address(address + 52).value = 4
        return capsule


def test_bfloat16_gives_float32():
    halves = np.array([[1.5, np.nan], [2.5, -8]], ml_dtypes.bfloat16)
    for a in (halves, Tensor(halves.view(np.uint16), True)):
        np.testing.assert_array_equal(lanefold.nansum(a, 0), np.float32([4, -8]), strict=True)
        assert lanefold.nansum(a, dtype=int) == -5
        assert lanefold.top_k(a, 1, 0)[0].tolist() == [[2.5, -8]]
        assert lanefold.nancumsum(a).tolist() == [1.5, 1.5, 4, -4]


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: a[::-2].T, Tensor])
@pytest.mark.parametrize("dtype", "?hf")
def test_arrays_and_tensors_are_read_in_place(wrap, dtype):
    array = np.ones((1000, 1000), dtype)
    a = wrap(array)
    tracemalloc.start()
    mean = lanefold.mean(a, dtype=float)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mean == 1 and peak < 100_000


def test_lists_scalars_and_matrices():
    assert (lanefold.sum([[1, 2], [3, 4]]), lanefold.max(3.5), lanefold.sum(2, axis=0)) == (
        10,
        3.5,
        2,
    )
    assert lanefold.sum(range(4)) == lanefold.sum(memoryview(b"\1\2\3")) == 6
    assert lanefold.sum(np.broadcast_to(np.int8(3), (10**4, 10**3))) == 3 * 10**7


def test_out_may_overlap_the_input_or_have_another_type():
    a = np.arange(1.0, 2001)
    assert lanefold.cumsum(a[:-1], out=a[1:]).base is a
    assert a[1:].tolist() == np.cumsum(np.arange(1.0, 2000)).tolist()
    a = X.copy()
    assert lanefold.sum(a, 0, out=a[1]).tolist() == [3, 5, 7]
    a = np.zeros((2, 2))
    assert lanefold.softmax(a, 1, out=a) is a and a.tolist() == [[0.5, 0.5]] * 2
    assert lanefold.sum(np.float32([1e8, 1]), out=np.zeros(())) == 100_000_001
    assert lanefold.argmax(X, 1, out=np.zeros(2, np.int8)).tolist() == [2, 2]
    assert lanefold.cdist(X, X, "cityblock", out=np.zeros((2, 2)).T).tolist() == [[0, 9], [9, 0]]


def test_results_are_ordinary_arrays():
    result = lanefold.sum(X, 0)
    result += 1
    assert result.flags.aligned and pickle.loads(pickle.dumps(result)).tolist() == [4, 6, 8]


def test_wide_integers_are_exact():
    big = np.array([2**62 + 1, 2**62, 2**62 + 2], np.int64)
    for a in (big, big.astype(np.uint64), np.ma.MaskedArray(big, False)):
        assert (lanefold.argmin(a), lanefold.max(a), lanefold.var(a, ddof=1)) == (1, 2**62 + 2, 1)
        assert lanefold.reduce_groups("argmax", a, [0, 0, 0]).tolist() == [2]
        assert lanefold.reduce_slices("min", a, [0, 1]).tolist() == [2**62 + 1]
        assert lanefold.top_k(a, 1)[1].tolist() == [2]
        assert lanefold.layer_norm(a[1:], eps=0).tolist() == [-1, 1]
        assert lanefold.softmax(a[:2])[1] == pytest.approx(1 / (1 + np.e))
    assert lanefold.reduce_groups("median", [2**53 + 1, -(2**53)], [0, 0]).tolist() == [0.5]
    assert lanefold.prod(np.full(63, 2, np.uint8)) == 2**63
    assert lanefold.sum(np.array([2**62, 2**62, -(2**62)])) == 2**62


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", ml_dtypes.bfloat16])
@pytest.mark.parametrize("last", [9, np.inf, np.nan])
def test_a_window_needs_min_count_numbers_whether_or_not_the_array_has_a_nan(dtype, last):
    a = np.array([[1, 2, 3, 4], [5, 6, 7, last]], dtype)
    sums = np.array([[np.nan, np.nan, 6, 9], [np.nan, np.nan, 18, 13 + last]])
    np.testing.assert_array_equal(lanefold.move_sum(a, 3), sums)
    sums[:, 1], sums[1, 3] = [3, 11], np.nansum([13, last])
    np.testing.assert_array_equal(lanefold.move_sum(a.T, 3, 2, axis=0), sums.T)
    assert lanefold.move_sum(a[:0], 3).shape == (0, 4)


def test_a_mask_counts_in_every_family():
    a = np.ma.MaskedArray([1.0, 99.0, 1.0], [False, True, False])
    assert lanefold.softmax(a).tolist() == [0.5, None, 0.5]
    assert lanefold.move_sum(a, 2, 1).tolist() == [1, 1, 1]
    assert lanefold.top_k(a, 3)[1].tolist() == [0, 2, None]
    assert lanefold.average(a, weights=[1, 5, 3], returned=True) == (1, 4)
    assert lanefold.logsumexp(a) == pytest.approx(1 + np.log(2))
    assert (lanefold.norm(a, 1), lanefold.count_nonzero(a), lanefold.quantile(a, 1.0)) == (2, 2, 1)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: lanefold.sum(X, axis=2), AxisError, "axis 2"),
        (lambda: lanefold.sum(X, axis=(0, -2)), ValueError, "repeated axis"),
        (lambda: lanefold.sum(X, axis=0.5), TypeError, "float"),
        (lambda: lanefold.sum(np.array([2**63 - 1, 1])), OverflowError, "Sum overflows i64"),
        (lambda: lanefold.cumprod(np.full(70, 2)), OverflowError, "Prod overflows"),
        (lambda: lanefold.sum(np.array(["a"])), TypeError, "<U1"),
        (lambda: lanefold.sum([None]), TypeError, "object"),
        (lambda: lanefold.sum(np.zeros(2, "V2")), TypeError, "V2"),
        (lambda: lanefold.max(np.zeros(2, "M8[s]")), TypeError, "datetime64"),
        (lambda: lanefold.max(X + 1j), TypeError, "complex128"),
        (lambda: lanefold.median(X + 1j), TypeError, "complex128"),
        (lambda: lanefold.max(np.zeros((0, 3)), 0), ValueError, "length 0"),
        (lambda: lanefold.max(X, where=X > 1), ValueError, "initial"),
        (lambda: lanefold.nanargmin(np.full(3, np.nan)), ValueError, "All-NaN"),
        (lambda: lanefold.sum(X, where=[True] * 2), ValueError, "mask has shape"),
        (lambda: lanefold.sum(X, where=X), TypeError, "float64"),
        (lambda: lanefold.sum(X, 0, out=np.zeros(2)), ValueError, "shape"),
        (lambda: lanefold.cumsum(X, 0, out=np.zeros(2)), ValueError, "shape"),
        (lambda: lanefold.cumsum(X, 0, out=np.broadcast_to(0.0, (2, 3))), ValueError, "read-only"),
        (lambda: lanefold.sum(np.zeros((1,) * 33), 0), ValueError, "limit is 32"),
        (lambda: lanefold.sum(np.broadcast_to(1.0, (2, 2**58)), 0), MemoryError, "cannot allocate"),
        (lambda: lanefold.softmax(X, out=np.zeros((2, 3), int)), TypeError, "int64"),
        (lambda: lanefold.max(np.ma.masked_less(X, 4), 0, np.zeros(3)), np.ma.MaskError, "masked"),
        (lambda: lanefold.argmax(np.ma.zeros((0, 2)), 0), ValueError, "length 0"),
        (lambda: lanefold.max(np.int8([1]), initial=np.int64(300)), OverflowError, "300"),
        (lambda: lanefold.var(X, ddof=0.5), ValueError, "ddof"),
        (lambda: lanefold.quantile(X, 1.5), ValueError, "1.5"),
        (lambda: lanefold.norm(X, -1), ValueError, "p > 0"),
        (lambda: lanefold.average(X, weights=0 * X), ZeroDivisionError, "weights"),
        (lambda: lanefold.move_sum(X, 4), ValueError, "window"),
        (lambda: lanefold.top_k(X, -1), ValueError, "k is -1"),
        (lambda: lanefold.cdist(X, X.T), ValueError, "columns"),
        (lambda: lanefold.cdist(X, X, "yule"), ValueError, "yule"),
        (lambda: lanefold.cdist(np.ma.masked_equal(X, 1), X), ValueError, "masked"),
        (lambda: lanefold.reduce_groups("sum", X, [0, 5], 2), ValueError, "label 1 is 5"),
        (lambda: lanefold.reduce_groups("sum", X, [0.5, 1]), TypeError, "labels"),
        (lambda: lanefold.reduce_groups("mode", X, [0, 1]), ValueError, "mode"),
        (lambda: lanefold.reduce_slices("sum", X, [0, 1], take=[2]), IndexError, "id 0 is 2"),
        (lambda: lanefold.set_num_threads(0), ValueError, "at least 1"),
    ],
)
def test_a_mistake_raises_what_numpy_would(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_each_function_is_documented_and_can_be_pickled():
    for name in lanefold.__all__:
        function = getattr(lanefold, name)
        assert function.__name__ == name and function.__doc__ and inspect.isroutine(function)
        assert pickle.loads(pickle.dumps(function)) is function
    assert list(inspect.signature(lanefold.sum).parameters) == list(
        inspect.signature(np.sum).parameters
    )
    assert {"py.typed", "_native.pyi"} <= {
        it.name for it in Path(lanefold.__file__).parent.iterdir()
    }


def test_the_examples_in_the_docs():
    pages = [PYTHON / "README.md", PYTHON.parent / "docs/python.md"]
    outcomes = [
        doctest.testfile(str(page), module_relative=False, optionflags=doctest.NORMALIZE_WHITESPACE)
        for page in pages
    ]
    outcomes += [doctest.testmod(module) for module in (lanefold, lanefold._segments)]
    assert all(it.attempted > 0 and it.failed == 0 for it in outcomes)


def test_initial_joins_in_before_anything_is_rounded():
    assert lanefold.sum(np.float16([6e4, 6e4]), initial=-6e4) == 6e4
    assert lanefold.prod([2.0**600] * 2, initial=2.0**-600) == 2.0**600
    assert lanefold.sum([2**63 - 1, 1], initial=-5) == 2**63 - 5
    assert lanefold.nanmax([1.0, 2.0], initial=np.nan) == 2


def test_dtype_and_out_lose_nothing():
    assert lanefold.var([1j, -1j], dtype=float) == 1
    assert lanefold.var([2**60, 2**60 + 2], out=np.zeros(())) == 1
    assert lanefold.sum(np.float16([6e4, 6e4]), out=np.zeros((), complex)) == 12e4
    assert lanefold.quantile([2**53 + 1, -(2**53)], 0.5, method="midpoint") == 0.5
    tiny = lanefold.reduce_slices("sum", np.float32([2**100]), [0, 1], weights=[2.0**-200])
    assert tiny.tolist() == [2.0**-100]


def test_the_factors_of_logsumexp_may_be_masked_or_extreme():
    assert lanefold.logsumexp([1.0, 2.0], b=np.ma.masked_equal([1, 1000], 1000)) == 1
    assert lanefold.logsumexp([0, -800], b=[1e-300, 1e300]) == pytest.approx(np.log(1e300) - 800)
    assert lanefold.logsumexp([5.0], b=Tensor(np.uint16([0x3F80]), True)) == 5


def test_a_sign_that_a_tensor_keeps_apart_and_swapped_bfloat16():
    class Negated(Tensor):
        def resolve_neg(self):
            return Tensor(-self.array)

    assert lanefold.sum(Negated(X)) == -15
    swapped = np.dtype(ml_dtypes.bfloat16).newbyteorder()
    assert lanefold.sum(np.array([1, 2], ml_dtypes.bfloat16).astype(swapped)) == 3
