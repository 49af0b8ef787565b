from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]
_Mask: TypeAlias = _Array | None
_Axes: TypeAlias = Sequence[int]
_Spec: TypeAlias = tuple[str, float, bool, np.dtype[Any], np.dtype[Any], _Array | None]

__all__ = [
    "VERSION",
    "Shortcut",
    "all_pairs",
    "finish",
    "get_num_threads",
    "instruction_set",
    "merge",
    "nearest",
    "normalize",
    "quantiles",
    "reduce",
    "reduce_groups",
    "reduce_pair",
    "reduce_slices",
    "reduce_windows",
    "retype_bfloat16",
    "scan",
    "set_num_threads",
    "state_of",
    "state_of_groups",
    "state_of_pair",
    "top_k",
]

VERSION: str

@final
class Shortcut:
    def __new__(
        cls,
        function: Callable[..., Any],
        specs: Sequence[tuple[np.dtype[Any], _Spec]],
        axis_is_second: bool,
    ) -> Shortcut: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
def instruction_set() -> str: ...
def retype_bfloat16(capsule: object) -> bool: ...
def reduce(spec: _Spec, x: _Array, mask: _Mask, axes: _Axes, keeps_dims: bool) -> Any: ...
def reduce_pair(spec: _Spec, x: _Array, y: _Array, axes: _Axes, keeps_dims: bool) -> Any: ...
def reduce_slices(
    spec: _Spec,
    x: _Array,
    mask: _Mask,
    axis: int,
    bounds: _Array,
    ids: _Array | None,
    weights: _Array | None,
) -> _Array: ...
def reduce_groups(
    spec: _Spec, x: _Array, mask: _Mask, axis: int, labels: _Array, count: int
) -> _Array: ...
def scan(spec: _Spec, x: _Array, axis: int, out: _Array | None) -> _Array: ...
def reduce_windows(spec: _Spec, x: _Array, axis: int, len: int, min_count: int) -> _Array: ...
def normalize(
    spec: _Spec,
    x: _Array,
    mask: _Mask,
    axes: _Axes,
    scale: _Array | None,
    shift: _Array | None,
    out: _Array | None,
) -> Any: ...
def all_pairs(spec: _Spec, x: _Array, y: _Array, out: _Array | None) -> _Array: ...
def nearest(
    spec: _Spec, x: _Array, y: _Array, among: _Mask, k: int, largest: bool
) -> list[_Array]: ...
def quantiles(
    spec: _Spec,
    x: _Array,
    mask: _Mask,
    axes: _Axes,
    keeps_dims: bool,
    qs: Sequence[float],
    method: str,
) -> _Array: ...
def top_k(
    spec: _Spec, x: _Array, mask: _Mask, axis: int, k: int, largest: bool
) -> list[_Array]: ...
def state_of(spec: _Spec, x: _Array, mask: _Mask, axes: _Axes, keeps_dims: bool) -> bytes: ...
def state_of_pair(spec: _Spec, x: _Array, y: _Array, axes: _Axes, keeps_dims: bool) -> bytes: ...
def state_of_groups(
    spec: _Spec, x: _Array, mask: _Mask, axis: int, labels: _Array, count: int
) -> bytes: ...
def merge(spec: _Spec, states: Sequence[bytes]) -> bytes: ...
def finish(spec: _Spec, states: Sequence[bytes]) -> Any: ...
