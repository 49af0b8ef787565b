"""The Python peers. Each offers every call of its own that might be its fastest."""

import importlib
import os
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import bottleneck
import numpy as np
import torch
from cases import EPS, NEAREST, Array, Case
from exact import described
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


def numpy_groups(case: Case, x: Array, labels: Array) -> Ways:
    count = case.parts[0]

    def add_at() -> Array:
        sums = np.zeros((count, *x.shape[1:]), x.dtype)
        np.add.at(sums, labels, x)
        return sums

    def variances() -> Any:
        counts = np.bincount(labels, minlength=count)
        deviations = x - (np.bincount(labels, x, count) / counts)[labels]
        return np.bincount(labels, deviations * deviations, count) / counts

    if case.op == "Var":
        return {"bincount": variances}
    if x.ndim > 1:
        return {"add.at": add_at}
    return {"bincount": lambda: np.bincount(labels, x, count), "add.at": add_at}


def numpy_selection(case: Case, x: Array) -> Ways:
    axis = case.axes[0]
    low, high = (x.shape[axis] - 1) // 2, x.shape[axis] // 2

    def largest() -> Array:
        indices = np.argpartition(x, -case.kept)[:, -case.kept :]
        values = np.take_along_axis(x, indices, 1)
        return np.take_along_axis(values, np.argsort(-values), 1)

    def partitioned() -> Any:
        # NumPy has vector code only for a single rank. This way does not look for NaN.
        lower, upper, _ = np.split(np.partition(x, high, axis), [high, high + 1], axis)
        return upper if low == high else (lower.max(axis, keepdims=True) + upper) / 2

    if case.kept:
        return {"argpartition": largest}
    return {
        "median": lambda: np.median(x, axis),
        "partition": partitioned,
        "sort": lambda: np.sort(x, axis).take([low, high], axis).mean(axis),
    }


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
        case "Groups", _:
            return numpy_groups(case, x, y)
        case "Scan", _:
            return {"cumsum": lambda: x.cumsum(0)}
        case "Select", _:
            return numpy_selection(case, x)
        case "Bags", _:
            return {"take and sum": lambda: x[y].reshape(*case.parts, -1).sum(1)}
        case "Among", _:
            corpus = inputs[1]
            return {
                "compress": lambda: np.sort(np.partition(corpus[y] @ x, -NEAREST)[-NEAREST:])[::-1]
            }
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
        case "Many", _:
            other, weights = inputs[1:]
            return {
                "dot": lambda: np.square(x - other) @ weights,
                "sum": lambda: (weights * (x - other) ** 2).sum(),
            }
        case "Tuple", _:
            return {"nanmean and others": lambda: described(x)}
        case "Normalize", "QuantizeI8":
            return {"rint": lambda: np.rint(x * (127 / abs(x).max(1, keepdims=True))).astype("i1")}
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
        case "Normalize", "Softmax":
            return {"softmax": lambda: special.softmax(x, case.axes)}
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


def torch_lines(case: Case, x: torch.Tensor, *factors: torch.Tensor) -> Ways:
    functional, line = torch.nn.functional, x.shape[1:]
    match case.op:
        case "Softmax":
            return {"softmax": lambda: x.softmax(case.axes[0])}
        case "LayerNorm":
            return {"layer_norm": lambda: functional.layer_norm(x, line, *factors, EPS)}
        case "RmsNorm":
            return {"rms_norm": lambda: functional.rms_norm(x, line, *factors, EPS)}
    return {"round": lambda: (x * (127 / x.abs().amax(1, True))).round_().to(torch.int8)}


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
        case "Groups", "Sum":
            shape = (case.parts[0], *x.shape[1:])
            spread = y.view(-1, *[1] * (x.ndim - 1)).expand_as(x)
            return {
                "index_add": lambda: x.new_zeros(shape).index_add_(0, y, x),
                "scatter_add": lambda: x.new_zeros(shape).scatter_add_(0, spread, x),
            }
        case "Scan", _:
            return {"cumsum": lambda: x.cumsum(0)}
        case "Select", "largest":
            return {"topk": lambda: x.topk(case.kept).values}
        case "Select", _:
            # Its median is the lower of two middle elements.
            odd: Ways = {"median": lambda: x.median(case.axes[0]).values}
            even: Ways = {"quantile": lambda: x.quantile(0.5, case.axes[0])}
            return odd if x.shape[case.axes[0]] % 2 else even
        case "Bags", _:
            starts = torch.from_numpy(inputs[1][:-1])
            return {"embedding_bag": lambda: functional.embedding_bag(y, x, starts, mode="sum")}
        case "Among", _:
            corpus = torch.from_numpy(inputs[1])
            return {"index and topk": lambda: (corpus[y] @ x).topk(NEAREST).values}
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
        case "Normalize", _:
            return torch_lines(case, *map(torch.from_numpy, inputs))
        case "Many", _:
            other = torch.from_numpy(inputs[1])
            return {"dot": lambda: (x - other).square_() @ y}
    return {}


def onnx_call(
    nodes: list[Any], inputs: dict[str, Array], outputs: dict[str, Array], constants: dict[str, Any]
) -> Callable[[], list[Array]]:
    """A call that runs a graph, and writes to the given outputs."""
    # These start threads as they load, so they wait for the fork.
    import onnxruntime
    from onnx import helper, numpy_helper

    given, wanted = (
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
            for name, it in arrays.items()
        ]
        for arrays in (inputs, outputs)
    )
    fixed = [numpy_helper.from_array(np.array(it), name) for name, it in constants.items()]
    graph = helper.make_graph(nodes, "case", given, wanted, fixed)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 23)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    for name, it in inputs.items():
        binding.bind_cpu_input(name, it)
    for name, it in outputs.items():
        binding.bind_output(name, "cpu", 0, it.dtype.type, it.shape, it.ctypes.data)

    def run() -> list[Array]:
        session.run_with_iobinding(binding)
        return list(outputs.values())

    return run


def onnx_ways(case: Case, inputs: list[Array]) -> Ways:
    operators = {
        "Softmax": "Softmax",
        "LayerNorm": "LayerNormalization",
        "RmsNorm": "RMSNormalization",
        "largest": "TopK",
    }
    operator = "CumSum" if case.family == "Scan" else operators.get(case.op)
    if not operator:
        return {}
    from onnx.helper import make_node

    given = {f"input {number}": array for number, array in enumerate(inputs)}
    output = np.empty((len(inputs[0]), case.kept) if case.kept else case.shape, "f4")
    eps = {} if case.op == "Softmax" else {"epsilon": EPS}
    node = make_node(operator, list(given), ["output"], axis=case.axes[0], **eps)
    constants: dict[str, Any] = {}
    if operator == "CumSum":
        node, constants = make_node(operator, [*given, "axis"], ["output"]), {"axis": case.axes[0]}
    if operator == "TopK":
        node = make_node(operator, [*given, "k"], ["output", "indices"])
        constants = {"k": [case.kept]}
    return {operator: onnx_call([node], given, {"output": output}, constants)}


def with_polars() -> Any:
    """It reads its thread count as it loads."""
    os.environ["POLARS_MAX_THREADS"] = str(torch.get_num_threads())
    return importlib.import_module("polars")


def with_numbagg() -> Any:
    """Numba reads its thread count as it loads."""
    os.environ["NUMBA_NUM_THREADS"] = str(torch.get_num_threads())
    return importlib.import_module("numbagg")


def polars_ways(case: Case, inputs: list[Array]) -> Ways:
    if case.family != "Tuple" and not (case.window and len(case.shape) == 1):
        return {}
    polars = with_polars()
    if case.window:
        rolling = getattr(polars.Series(inputs[0]), "rolling_" + case.op.lower())
        options = {"ddof": 0} if case.op == "Std" else {}
        return {"rolling": lambda: rolling(case.window, min_samples=1, **options).to_numpy()}
    # It gets the table in its own form: in columns, with nulls.
    table, names = (
        polars.from_numpy(inputs[0]).fill_nan(None),
        ["count", "mean", "var", "min", "max"],
    )
    each = [
        getattr(polars.col(column), name)().alias(column + name)
        for column in table.columns
        for name in names
    ]
    return {"select": lambda: table.select(each).row(0)}


def numbagg_ways(case: Case, inputs: list[Array]) -> Ways:
    # Its moving standard deviation takes no `ddof`, and it has no moving maximum.
    if case.family != "Groups" and (case.family, case.op) != ("Windows", "Mean"):
        return {}
    numbagg = with_numbagg()
    if case.window:
        window = {"window": case.window, "min_count": 1, "axis": 0}
        return {"move_mean": lambda: numbagg.move_mean(inputs[0], **window)}
    # It takes the labels of the last axis, and puts the groups there.
    x, labels = inputs[0].T, inputs[1]
    options = {"axis": -1, "num_labels": case.parts[0]}
    if case.op == "Var":
        return {"group_nanvar": lambda: numbagg.group_nanvar(x, labels, ddof=0, **options).T}
    return {"group_nansum": lambda: numbagg.group_nansum(x, labels, **options).T}


def bottleneck_ways(case: Case, inputs: list[Array]) -> Ways:
    if (case.family, case.op) == ("Select", "Median"):
        return {"median": lambda: bottleneck.median(inputs[0], case.axes[0])}
    if not case.window:
        return {}
    name = "move_" + case.op.lower()
    return {name: lambda: getattr(bottleneck, name)(inputs[0], case.window, min_count=1, axis=0)}


PEERS = {
    "NumPy": numpy_ways,
    "SciPy": scipy_ways,
    "PyTorch": torch_ways,
    "ONNX Runtime": onnx_ways,
    "Polars": polars_ways,
    "numbagg": numbagg_ways,
    "Bottleneck": bottleneck_ways,
}
