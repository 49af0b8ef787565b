"""A reduction as a stored accumulator, so that more can join it before anything is rounded."""

import numpy as np

from . import _native
from ._arrays import Array, both, split
from ._spec import Spec


def state_of(
    spec: Spec, a: Array, where: Array, axes: tuple[int, ...], keepdims: bool, initial: Array
) -> bytes:
    """That of any `initial`, and of the elements that neither a mask nor `where` leaves out."""
    data, keep = split(a)
    state = _native.state_of(spec, data, both(keep, where), axes, keepdims)
    if initial is None:
        return state
    first = np.broadcast_to(
        initial, [1 if axis in axes else n for axis, n in enumerate(data.shape)]
    )
    return _native.merge(spec, [_native.state_of(spec, first, None, axes, keepdims), state])
