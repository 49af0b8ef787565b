"""Arguments as arrays, which may be masked or lazy, and results as their callers want them."""

import math
import operator
import sys
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import NDArray

from . import _native
from ._spec import BFLOAT16, DType, element_type, spec_of

# A NumPy array, a masked array or a Dask array. A result with no axes is a NumPy scalar.
Array: TypeAlias = Any
Axis: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Out: TypeAlias = NDArray[Any] | None


def is_lazy(a: object) -> bool:
    if a is None or isinstance(a, np.ndarray):
        return False
    # Without that module there is no Dask array, and importing it takes long.
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(a, module.Array)


def is_masked(a: Array) -> bool:
    return type(a) is not np.ndarray and np.ma.isMaskedArray(getattr(a, "_meta", a))


def as_array(a: Any) -> Array:
    if type(a) is np.ndarray or np.ma.isMaskedArray(a):
        return a
    if is_lazy(a):
        return _without_spare_chunks(a)
    if hasattr(a, "__dlpack__") and not isinstance(a, np.ndarray):
        try:
            # PyTorch may keep a sign apart from the elements, and does not export it.
            return _Tensor(a.resolve_neg() if hasattr(a, "resolve_neg") else a).to_numpy()
        except (BufferError, RuntimeError, TypeError):
            # Some of Arrow's arrays can only be copied. Any other error comes again, from NumPy.
            if not hasattr(a, "__array__"):
                raise
    return np.asarray(a)


def _without_spare_chunks(a: Array) -> Array:
    """Dask takes an axis of length 0 or 1 to have one chunk, and goes wrong if it has empty ones too."""
    for axis, chunks in enumerate(a.chunks):
        if len(chunks) > 1 and a.shape[axis] <= 1:
            only = chunks.index(a.shape[axis])
            a = a.blocks[(slice(None),) * axis + (slice(only, only + 1),)]
    return a


class _Tensor:
    """Passes a DLPack tensor on to NumPy, as `uint16` if it is of `bfloat16`."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor
        self.is_bfloat16 = False

    def __dlpack__(self, **arguments: Any) -> Any:
        capsule = self.tensor.__dlpack__(**arguments)
        self.is_bfloat16 = _native.retype_bfloat16(capsule)
        return capsule

    def to_numpy(self) -> NDArray[Any]:
        array = np.from_dlpack(self)
        return array.view(BFLOAT16) if self.is_bfloat16 else array


def split(a: Array) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """The elements of an array that is not lazy, and if it has a mask, which of them count."""
    keep = None
    if type(a) is not np.ndarray:
        mask = np.ma.getmask(a)
        a, keep = np.asarray(a), None if mask is np.ma.nomask else np.asarray(~mask)
    if a.dtype.kind not in "biufc":
        a = a.view(BFLOAT16) if a.dtype.isnative else a.view(np.uint16).byteswap().view(BFLOAT16)
    return a, keep


def both(first: Array, second: Array) -> Array:
    """The flags that are set in each of two masks, either of which may be `None`."""
    return second if first is None else first if second is None else as_array(first & second)


def kept(a: Array) -> Array:
    """Which elements of a masked array count."""
    return ~sys.modules["dask.array"].ma.getmaskarray(a) if is_lazy(a) else ~np.ma.getmaskarray(a)


def cast(a: Array, dtype: DType) -> Array:
    """The elements as `dtype`. Unless they already are, it is a copy."""
    if a.dtype == BFLOAT16:
        a = _native.reduce(spec_of("Max", a.dtype), a, None, (), False)
    return a if a.dtype == dtype else a.astype(dtype)


def filled(a: Array, keep: Array, value: Any) -> Array:
    """A copy with no mask, which has `value` in place of the elements that do not count."""
    a = cast(a, element_type(a.dtype))
    data = sys.modules["dask.array"].ma.getdata(a) if is_lazy(a) else np.asarray(a)
    return np.where(keep, data, np.asarray(value, a.dtype))


def require_known(a: Array, axes: Sequence[int]) -> None:
    if any(math.isnan(a.shape[axis]) for axis in axes):
        raise ValueError("the chunks' lengths are unknown: call compute_chunk_sizes() first")


def broadcast_like(values: Array, a: Array) -> Array:
    """It has the shape of `a`, and if that is lazy its chunks. Nothing is copied."""
    if not is_lazy(a):
        return np.broadcast_to(values, a.shape)
    da = sys.modules["dask.array"]
    require_known(a, range(a.ndim))
    pairs = zip(values.shape, a.chunks[a.ndim - values.ndim :], strict=True)
    chunks = tuple((1,) if length == 1 else own for length, own in pairs)
    return da.broadcast_to(da.asanyarray(values).rechunk(chunks), a.shape, chunks=a.chunks)


def unmasked(a: Array, name: str) -> NDArray[Any]:
    """The elements of an argument that is not lazy, and from which none can be left out."""
    element_type(a.dtype)
    data, keep = split(a)
    if keep is not None and not keep.all():
        raise ValueError(f"{name} has masked elements, which this function cannot leave out")
    return data


def masked(result: Array, present: Array) -> Array:
    """A masked array, or for one result either it or `numpy.ma.masked`."""
    if is_lazy(result):
        return sys.modules["dask.array"].ma.masked_array(result, ~present)
    return np.ma.MaskedArray(result, ~present)[()]


def axes_of(axis: Axis, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int or isinstance(axis, np.integer):
        # NumPy lets a scalar have an axis here.
        return () if ndim == 0 and axis in (0, -1) else (normalize_axis_index(int(axis), ndim),)
    return normalize_axis_tuple(axis, ndim)  # type: ignore[arg-type]


def axis_of(axis: SupportsIndex, ndim: int) -> int:
    return normalize_axis_index(operator.index(axis), ndim)


def count_of(value: SupportsIndex, name: str) -> int:
    count = operator.index(value)
    if count < 0:
        raise ValueError(f"{name} is {count}, but cannot be negative")
    return count


def check_out(out: Out, *inputs: Array) -> None:
    if out is not None and any(map(is_lazy, inputs)):
        raise TypeError("a lazy result cannot be written to `out`: use dask.array.store")
    if out is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")


def plain(out: Out) -> Out:
    """`out`, if the native module may write to it, which would leave a mask as it was."""
    return None if np.ma.isMaskedArray(out) else out


def deliver(
    result: Array, out: Out, casting: Literal["same_kind", "unsafe"] = "same_kind"
) -> Array:
    """The result, which is copied to `out` if there is one."""
    if out is None or out is result:
        return result
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, casting) and result is not np.ma.masked:
        raise TypeError(
            f"results of type {result.dtype} cannot be written to an out of {out.dtype}"
        )
    if np.ma.is_masked(result) and not np.ma.isMaskedArray(out):
        raise np.ma.MaskError("some results are masked, so out must be a masked array")
    out[...] = result
    return out
