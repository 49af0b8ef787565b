"""The lazy form of each kind of call. It is imported only once a Dask array is seen."""

import functools
import math
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten

from . import _native
from ._arrays import Array, both, filled, is_lazy, is_masked, require_known, split
from ._spec import FLOAT64, INDEX, DType, Spec, or_else, spec_of
from ._states import state_of

Axes = tuple[int, ...]
Pair = tuple[Array, Array]


def _meta(ndim: int, dtype: DType, has_mask: bool = False) -> Array:
    """An array of the kind that the chunks are. Without it, Dask would try each function to see."""
    return (np.ma if has_mask else np).zeros((0,) * ndim, dtype)


# Each chunk of a reduction becomes a stored accumulator. Dask merges those in the chunks' order.


def reduce(spec: Spec, a: Array, where: Array, axes: Axes, keepdims: bool, initial: Array) -> Array:
    a = _masked_outside(a, where)
    if spec.op in ("ArgMin", "ArgMax") and len(axes) > 1:
        return _arg_extreme(spec, a, axes, keepdims)
    state = functools.partial(_state, spec, axes, keepdims, initial)
    states = a.map_blocks(
        state,
        chunks=_one_for_each_chunk(a, axes),
        meta=_meta(a.ndim, spec.result),
        token="lanefold-state",
    )
    return _reduction(spec, states, axes, keepdims)


def reduce_pair(spec: Spec, x: Array, y: Array, axes: Axes, keepdims: bool) -> Array:
    state = functools.partial(_pair_state, spec, axes, bool(keepdims))
    return _reduction(spec, _states_of_two(spec, state, da.asanyarray(x), y, axes), axes, keepdims)


def reduce_groups(
    spec: Spec, a: Array, where: Array, axis: int, labels: Array, count: int
) -> Array:
    a, state = _masked_outside(a, where), functools.partial(_groups_state, spec, axis, count)
    # It fails now, and not in a worker, if the op does not take this type.
    _groups_state(spec, 0, 0, np.zeros(0, spec.reads), np.zeros(0, INDEX))
    if not is_lazy(labels):
        require_known(a, (axis,))
        labels = da.from_array(labels, (a.chunks[axis],))
    line = labels[(slice(None),) + (None,) * (a.ndim - 1 - axis)]
    return _reduction(spec, _states_of_two(spec, state, a, line, (axis,)), (axis,), True, count)


def _one_for_each_chunk(a: Array, axes: Axes) -> list[tuple[int, ...]]:
    return [(1,) * len(it) if axis in axes else it for axis, it in enumerate(a.chunks)]


def _states_of_two(
    spec: Spec, state: Callable[..., bytes], x: Array, y: Array, axes: Axes
) -> Array:
    meta, chunks = _meta(x.ndim, spec.result), dict.fromkeys(axes, 1)
    return _elementwise(state, meta, x, y, adjust_chunks=chunks, token="lanefold-state")


def _reduction(spec: Spec, states: Array, axes: Axes, keepdims: bool, length: int = 1) -> Array:
    # As for groups, a wrong type fails now.
    _native.merge(spec, [])
    return da.reduction(
        states,
        _unchanged,
        combine=functools.partial(_merge, spec),
        aggregate=functools.partial(_finish, spec),
        axis=axes,
        keepdims=keepdims,
        dtype=spec.result,
        name=f"lanefold-{spec.op.lower()}",
        concatenate=False,
        output_size=length,
        meta=_meta(states.ndim - (0 if keepdims else len(axes)), spec.result),
    )


def _state(
    spec: Spec, axes: Axes, keepdims: bool, initial: Array, block: Array, block_id: Axes
) -> bytes:
    is_first = not any(block_id[axis] for axis in axes)
    return state_of(spec, block, None, axes, keepdims, initial if is_first else None)


def _pair_state(spec: Spec, axes: Axes, keepdims: bool, x: Array, y: Array) -> bytes:
    (data, keep_x), (weights, keep_y) = split(x), split(y)
    if (keep := both(keep_x, keep_y)) is not None:
        weights = filled(weights, keep, 0)
    return _native.state_of_pair(spec, data, weights, axes, keepdims)


def _groups_state(spec: Spec, axis: int, count: int, block: Array, labels: Array) -> bytes:
    return _native.state_of_groups(spec, *split(block), axis, labels.ravel(), count)


def _unchanged(chunk: Any, axis: Axes, keepdims: bool) -> Any:
    return chunk


def _merge(spec: Spec, states: Any, axis: Axes, keepdims: bool) -> bytes:
    return _native.merge(spec, list(flatten([states])))


def _finish(spec: Spec, states: Any, axis: Axes, keepdims: bool) -> Array:
    return _native.finish(spec, list(flatten([states])))


def _masked_outside(a: Array, where: Array) -> Array:
    a = da.asanyarray(a)
    if where is None:
        return a
    if where.ndim > a.ndim or any(
        it != 1 and abs(it - own) > 0
        for it, own in zip(where.shape[::-1], a.shape[::-1], strict=False)
    ):
        raise ValueError(f"where has shape {where.shape}, which does not broadcast to {a.shape}")
    return _elementwise(_mask_block, _meta(a.ndim, a.dtype, True), a, where)


def _mask_block(block: Array, where: Array) -> Array:
    return np.ma.MaskedArray(block, ~np.broadcast_to(np.ma.filled(where, False), np.shape(block)))


def _elementwise(
    function: Callable[..., Array], meta: Array, a: Array, *others: Array, **options: Any
) -> Array:
    """Calls `function` with a chunk of `a`, and the parts of the others that broadcast to it."""
    ind = tuple(range(a.ndim))
    arguments: list[Any] = [a, ind]
    for other in others:
        is_given = other is not None
        arguments += [
            da.asanyarray(other) if is_given else None,
            ind[a.ndim - other.ndim :] if is_given else None,
        ]
    return da.blockwise(function, tuple(range(meta.ndim)), *arguments, meta=meta, **options)


# An accumulator counts on along one axis. Over several, each chunk offers a candidate instead: its
# extreme, with that element's index in the whole array, or −1 if it has none.


def _arg_extreme(spec: Spec, a: Array, axes: Axes, keepdims: bool) -> Array:
    axes = tuple(sorted(axes))
    require_known(a, axes)
    # An empty axis or a wrong type fails now, as it does for NumPy's arrays.
    _native.reduce(
        spec,
        np.zeros([min(a.shape[axis], 1) for axis in axes], spec.reads),
        None,
        range(len(axes)),
        False,
    )
    dtype, search = _ranked(spec.reads), or_else(spec, -1)
    chunks = _one_for_each_chunk(a, axes)
    candidates = a.map_blocks(
        functools.partial(_candidate, search, axes), chunks=chunks, meta=_meta(a.ndim, dtype)
    )
    choose = functools.partial(_best_candidate, search)
    meta = _meta(a.ndim - (0 if keepdims else len(axes)), dtype)
    indices = da.reduction(
        candidates, _unchanged, choose, axes, keepdims, dtype, name="lanefold-arg", meta=meta
    )["index"]
    return indices if spec.if_empty is None else da.where(indices < 0, spec.if_empty, indices)


def _candidate(spec: Spec, axes: Axes, block: Array, block_info: Any) -> Array:
    data, keep = split(block)
    local = _native.reduce(spec, data, keep, axes, True)
    found = np.zeros(local.shape, _ranked(spec.reads))
    found["index"] = -1
    if data.size > 0:
        where = block_info[0]
        places = np.unravel_index(np.maximum(local, 0), [data.shape[axis] for axis in axes])
        index = dict(enumerate(np.indices(local.shape, sparse=True))) | dict(
            zip(axes, places, strict=True)
        )
        found["value"] = np.asarray(block)[tuple(index.values())]
        whole = [index[axis] + where["array-location"][axis][0] for axis in axes]
        flat = np.ravel_multi_index(whole, [where["shape"][axis] for axis in axes])
        found["index"] = np.where(local < 0, -1, flat)
    return found


def _best_candidate(spec: Spec, candidates: Array, axis: Axes, keepdims: bool) -> Array:
    moved = np.moveaxis(candidates, axis, range(-len(axis), 0))
    lines = moved.reshape((*moved.shape[: -len(axis)], math.prod(moved.shape[-len(axis) :])))
    # In the order of their indices, a tie goes to the lowest.
    lines = np.take_along_axis(lines, np.argsort(lines["index"]), -1)
    chosen = _native.reduce(spec, lines["value"], lines["index"] >= 0, (-1,), True)
    best = np.take_along_axis(lines, chosen, -1)[..., 0]
    return np.expand_dims(best, axis) if keepdims else best


def _ranked(dtype: DType) -> DType:
    return np.dtype([("value", dtype), ("index", INDEX)], align=True)


# The other calls need each line in one chunk, or its neighbours' ends.


def map_lines(
    function: Callable[..., Array],
    a: Array,
    axes: Axes,
    dtype: DType,
    *others: Array,
    lengths: dict[int, int] | None = None,
) -> Array:
    """Rechunks so that `axes` are whole, and maps each chunk. `lengths` has those that change.

    The others broadcast to `a`. The length of a new last axis is among `lengths` too.
    """
    a, lengths = da.asanyarray(a), lengths or {}
    require_known(a, axes)
    for other in others:
        if other is not None and np.broadcast_shapes(other.shape, a.shape) != a.shape:
            raise ValueError(f"shape {other.shape} does not broadcast to {a.shape}")
    new = {axis: length for axis, length in lengths.items() if axis == a.ndim}
    changed = {axis: length for axis, length in lengths.items() if axis < a.ndim}
    meta = _meta(a.ndim + len(new), dtype, is_masked(a) and dtype.names is None)
    wholes = [None if it is None else da.asanyarray(it).rechunk(-1) for it in others]
    return _elementwise(
        function,
        meta,
        _whole(a, axes),
        *wholes,
        adjust_chunks=changed,
        new_axes=new,
        token="lanefold-lines",
    )


def _whole(a: Array, axes: Axes) -> Array:
    """The other axes are cut finer if need be, so that chunks stay about their size."""
    if all(a.numblocks[axis] == 1 for axis in axes):
        return a
    if a.size == 0:
        return da.from_array(np.zeros(a.shape, a.dtype), chunks=-1)
    if math.isnan(a.size):
        return a.rechunk(dict.fromkeys(axes, -1))
    return a.rechunk([-1 if axis in axes else "auto" for axis in range(a.ndim)])


def flattened(a: Array) -> Array:
    """All the elements in one chunk. Dask's own `ravel` fails on empty chunks."""
    require_known(a, range(a.ndim))
    return da.zeros(0, dtype=a.dtype) if a.size == 0 else a.rechunk(-1).ravel()


def map_trailing(
    function: Callable[[Array], Array], a: Array, axis: int, depth: int, dtype: DType
) -> Array:
    require_known(a, range(a.ndim))
    depths = {it: (depth, 0) if it == axis else 0 for it in range(a.ndim)}
    return da.map_overlap(function, a, depth=depths, boundary="none", meta=_meta(a.ndim, dtype))


def top_k(function: Callable[[Array], Pair], a: Array, axis: int, k: int, dtype: DType) -> Pair:
    ranked = map_lines(
        functools.partial(_zipped, function),
        a,
        (axis,),
        _ranked(dtype),
        lengths={axis: min(k, a.shape[axis])},
    )
    values, indices = ranked["value"], ranked["index"]
    if is_masked(a):
        return da.ma.masked_array(values, indices < 0), da.ma.masked_array(indices, indices < 0)
    return values, indices


def _zipped(function: Callable[..., Pair], *blocks: Array) -> Array:
    values, indices = function(*blocks)
    ranked = np.empty(values.shape, _ranked(values.dtype))
    ranked["value"], ranked["index"] = np.asarray(values), np.asarray(indices)
    return ranked


def all_pairs(function: Callable[[Array, Array], Array], x: Array, y: Array) -> Array:
    x, y = (_whole(da.asanyarray(it), (1,)) for it in (x, y))
    return da.blockwise(
        function,
        "ij",
        x,
        "ik",
        y,
        "jk",
        concatenate=True,
        meta=_meta(2, FLOAT64),
        token="lanefold-cdist",
    )


def nearest(
    function: Callable[..., Pair],
    x: Array,
    y: Array,
    among: Array,
    k: int,
    largest: bool,
    dtype: DType,
) -> Pair:
    """Each chunk of the corpus offers its nearest, and the best of those are kept."""
    x, y = (_whole(da.asanyarray(it), (1,)) for it in (x, y))
    require_known(y, (0,))
    offers, start = [], 0
    for number, rows in enumerate(y.chunks[0]):
        flags = None if among is None else among[start : start + rows]
        count = min(k, rows if flags is None else np.count_nonzero(flags))
        search = functools.partial(_offer, function, flags, start)
        offers.append(
            da.blockwise(
                search,
                "ij",
                x,
                "ik",
                y.blocks[number],
                "lk",
                new_axes={"j": count},
                concatenate=True,
                meta=_meta(2, _ranked(dtype)),
            )
        )
        start += rows
    offered = da.concatenate(offers, axis=1)
    choose = functools.partial(_best_offers, k, largest)
    best = map_lines(choose, offered, (1,), offered.dtype, lengths={1: min(k, offered.shape[1])})
    return best["value"], best["index"]


def _offer(function: Callable[..., Pair], among: Array, start: int, x: Array, y: Array) -> Array:
    offer = _zipped(function, x, y, among)
    offer["index"] += start
    return offer


def _best_offers(k: int, largest: bool, offers: Array) -> Array:
    # Equal offers are already in the order of their indices.
    _, chosen = _native.top_k(
        spec_of("Max", offers["value"].dtype),
        offers["value"],
        None,
        1,
        min(k, offers.shape[1]),
        largest,
    )
    return np.take_along_axis(offers, chosen, 1)
