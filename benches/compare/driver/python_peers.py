"""The Python peers. Each offers every call of its own that might be its fastest."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from cases import NEAREST, Array, Case
from scipy import linalg, spatial, special

Ways = dict[str, Callable[[], Any]]


def numpy_axes(case: Case, x: Array) -> Ways:
    axes, letters = case.axes, "abcd"[: x.ndim]
    summing = letters + "->" + "".join(it for axis, it in enumerate(letters) if axis not in axes)
    count = np.prod([x.shape[axis] for axis in axes])
    match case.op, case.element:
        case _, "bf16":
            return {}
        case "Sum", "f16":
            return {"sum": lambda: x.sum(dtype="f4")}
        case "Sum", "bool":
            return {"count_nonzero": lambda: np.count_nonzero(x)}
        case "Sum", "f32" | "f64":
            return {"sum": lambda: x.sum(axes), "einsum": lambda: np.einsum(summing, x)}
        case "Mean", "f32":
            return {"mean": lambda: x.mean(axes), "einsum": lambda: np.einsum(summing, x) / count}
        case "Sum" | "Mean" | "Max" | "Var", _:
            method = getattr(x, case.op.lower())
            return {case.op.lower(): lambda: method(axes)}
        case "ArgMax", _:
            return {"argmax": lambda: x.argmax(axes[0])}
        case "MinMax", _:
            return {"min and max": lambda: (x.min(), x.max())}
        case "MeanVar", _:

            def both() -> tuple[Array, Array]:
                means = x.mean(axes, keepdims=True)
                return means, x.var(axes, mean=means)

            return {"mean and var": both}
        case "L2Norm", _:
            return {"norm": lambda: np.linalg.norm(x)}
        case "SkipNan(Sum)", _:
            return {"nansum": lambda: np.nansum(x)}
    return {}


def numpy_slices(op: str, x: Array, offsets: Array) -> Ways:
    starts, lengths = offsets[:-1], np.diff(offsets).astype("f4")
    ends, filled = list(pairwise(offsets.tolist())), lengths > 0
    if op == "ArgMinMax":
        return {"each slice": lambda: [[a + x[a:b].argmin(), a + x[a:b].argmax()] for a, b in ends]}
    if op == "Mean":
        return {"reduceat": lambda: np.add.reduceat(x, starts) / lengths[:, None]}
    if filled.all():
        return {"reduceat": lambda: np.add.reduceat(x, starts)}
    # For an empty slice, it gives an element.
    return {"reduceat": lambda: np.add.reduceat(x, starts) * filled}


def numpy_ways(case: Case, inputs: list[Array]) -> Ways:
    x, y = case.arrange(inputs[0]), inputs[-1]

    def unit(rows: Array) -> Any:
        return rows / np.sqrt(np.vecdot(rows, rows))[:, None]

    match case.family, case.op:
        case "Axes", "masked Sum":
            return {"where": lambda: x.sum(where=y), "dot": lambda: x @ y}
        case "Axes", _:
            return numpy_axes(case, x)
        case "Slices", op:
            return numpy_slices(op, x, y)
        case "Pair", "Dot" if case.element != "f32":
            wide = "f4" if case.element == "f16" else "i8"
            return {"widened dot": lambda: x.astype(wide) @ y.astype(wide)}
        case "Pair" | "AllPairs", "Dot":
            return {"matmul": lambda: x @ y.T}
        case "Pair", "CosineSimilarity":
            return {"matmul": lambda: x @ y / np.sqrt(np.vecdot(x, x) * (y @ y))}
        case "AllPairs", "CosineSimilarity":
            return {"matmul of unit rows": lambda: unit(x) @ unit(y).T}
        case "Pair", "Euclidean":
            return {"norm": lambda: np.linalg.norm(x - y)}
        case "Pair", "Manhattan":
            return {"norm": lambda: np.linalg.norm(x - y, 1)}
        case "Broadcast", _:
            output = x - y
            return {"subtract": lambda: np.subtract(x, y, out=output)}
    return {}


def scipy_ways(case: Case, inputs: list[Array]) -> Ways:
    x, y = inputs[0], inputs[-1]
    metric = {"Euclidean": "euclidean", "Manhattan": "cityblock", "CosineSimilarity": "cosine"}

    def distances(x: Array, y: Array) -> Any:
        table = spatial.distance.cdist(x, y, metric[case.op])
        return 1 - table if case.op == "CosineSimilarity" else table

    match case.family, case.op:
        case "Axes", "LogSumExp":
            return {"logsumexp": lambda: special.logsumexp(x, case.axes)}
        case "Axes", "L2Norm":
            return {"norm": lambda: linalg.norm(x, check_finite=False)}
        case "Pair" | "AllPairs", op if op in metric:
            x, y = np.atleast_2d(x, y)
            return {"cdist": lambda: distances(x, y)}
        case "Nearest", _:
            return {"cdist": lambda: np.sort(np.partition(distances(x, y), NEAREST)[:, :NEAREST])}
    return {}


def torch_axes(case: Case, x: torch.Tensor) -> Ways:
    axes = case.axes
    wide = torch.float32 if case.element in ("f16", "bf16") else None
    match case.op:
        case "Sum" if case.element == "bool":
            return {"count_nonzero": x.count_nonzero, "sum": x.sum}
        case "Sum":
            return {"sum": lambda: x.sum(axes, dtype=wide)}
        case "Mean":
            return {"mean": lambda: x.mean(axes, dtype=torch.float32)}
        case "Max":
            return {"amax": lambda: x.amax(axes)}
        case "ArgMax":
            return {"argmax": lambda: x.argmax(axes[0]), "max": lambda: x.max(axes[0]).indices}
        case "MinMax":
            return {"aminmax": lambda: tuple(x.aminmax())}
        case "Var":
            return {"var": lambda: x.var(correction=0)}
        case "MeanVar":
            return {"var_mean": lambda: torch.var_mean(x, axes, correction=0)[::-1]}
        case "L2Norm":
            return {"vector_norm": lambda: torch.linalg.vector_norm(x)}
        case "SkipNan(Sum)":
            return {"nansum": x.nansum}
    return {"logsumexp": lambda: x.logsumexp(axes)}


def torch_ways(case: Case, inputs: list[Array]) -> Ways:
    if case.arrangement == "reversed":
        return {}
    x, y = torch.from_numpy(case.arrange(inputs[0])), torch.from_numpy(inputs[-1])
    functional, p = torch.nn.functional, 1.0 if case.op == "Manhattan" else 2.0
    exactly = "donot_use_mm_for_euclid_dist"
    match case.family, case.op:
        case "Axes", "masked Sum":
            return {"product": lambda: (x * y).sum(), "where": lambda: x.where(y, 0).sum()}
        case "Axes", _:
            return torch_axes(case, x.view(torch.bfloat16) if case.element == "bf16" else x)
        case "Slices", "Sum" | "Mean":
            mode, rows, numbers = case.op.lower(), x.reshape(len(x), -1), torch.arange(len(x))
            return {
                "segment_reduce": lambda: torch.segment_reduce(x, mode, offsets=y, unsafe=True),
                "embedding_bag": lambda: functional.embedding_bag(
                    numbers, rows, y, mode=mode, include_last_offset=True
                ),
            }
        case "Pair", "Dot":
            wide = torch.int64 if case.element == "i8" else torch.float32
            return {"dot": lambda: x.to(wide) @ y.to(wide)}
        case "Pair", "CosineSimilarity":
            return {
                "cosine_similarity": lambda: functional.cosine_similarity(x, y, dim=-1),
                "matmul": lambda: x @ y / (torch.linalg.vector_norm(x, dim=-1) * y.norm()),
            }
        case "Pair", _:
            return {"dist": lambda: torch.dist(x, y, p)}
        case "AllPairs", "Dot":
            return {"matmul": lambda: x @ y.T}
        case "AllPairs", "CosineSimilarity":
            return {"matmul": lambda: functional.normalize(x) @ functional.normalize(y).T}
        case "AllPairs", _:
            return {
                "cdist": lambda: torch.cdist(x, y, p),
                "cdist from differences": lambda: torch.cdist(x, y, p, exactly),
            }
        case "Nearest", _:
            return {"cdist and topk": lambda: torch.cdist(x, y).topk(NEAREST, largest=False).values}
        case "Broadcast", _:
            output = x - y
            return {"sub": lambda: torch.sub(x, y, out=output)}
    return {}


PEERS = {"NumPy": numpy_ways, "SciPy": scipy_ways, "PyTorch": torch_ways}
