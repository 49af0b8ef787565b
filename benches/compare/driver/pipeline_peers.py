"""The pipelines in each Python peer. Where one lacks a step, NumPy does it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bottleneck
import numpy as np
import torch
from cases import EPS, Array, Case
from pipelines import QUARTILES, ROUNDS, WIDTH
from python_peers import Ways, onnx_call, with_numbagg, with_polars
from scipy.cluster.vq import kmeans2


def numpy_transformer(case: Case, *inputs: Array) -> Ways:
    *hidden, scale, shift, scores, logits, draws = inputs

    def layer_norm(x: Array) -> Any:
        x = x - x.mean(1, keepdims=True)
        x /= np.sqrt(np.vecdot(x, x)[:, None] / WIDTH + EPS)
        x *= scale
        x += shift
        return x

    def softmax(x: Array) -> Any:
        x = x - x.max(-1, keepdims=True)
        np.exp(x, out=x)
        x /= x.sum(-1, keepdims=True)
        return x

    def run() -> list[Array]:
        ids = np.argpartition(logits, -case.kept)[:, -case.kept :]
        ids = np.take_along_axis(ids, np.argsort(-np.take_along_axis(logits, ids, 1)), 1)
        below = softmax(np.take_along_axis(logits, ids, 1)).cumsum(1) < draws
        tokens = np.take_along_axis(ids, below.sum(1, keepdims=True), 1)
        return [*map(layer_norm, hidden), softmax(scores), tokens]

    return {"in place": run}


def torch_transformer(case: Case, *inputs: Array) -> Ways:
    *hidden, scale, shift, scores, logits, draws = map(torch.from_numpy, inputs)

    def run() -> list[torch.Tensor]:
        normed = [torch.nn.functional.layer_norm(x, [WIDTH], scale, shift, EPS) for x in hidden]
        values, ids = logits.topk(case.kept)
        below = values.softmax(1).cumsum(1) < draws
        return [*normed, scores.softmax(-1), ids.gather(1, below.sum(1, keepdim=True))]

    return {"eager": run}


def onnx_transformer(case: Case, *inputs: Array) -> Ways:
    from onnx import TensorProto
    from onnx.helper import make_node

    names = ["first", "second", "scale", "shift", "scores", "logits", "draws"]
    nodes = [
        *(
            make_node("LayerNormalization", [it, "scale", "shift"], [f"{it} normed"], epsilon=EPS)
            for it in names[:2]
        ),
        make_node("Softmax", ["scores"], ["attention"]),
        make_node("TopK", ["logits", "k"], ["values", "ids"]),
        make_node("Softmax", ["values"], ["shares"]),
        make_node("CumSum", ["shares", "axis"], ["running"]),
        make_node("Less", ["running", "draws"], ["below"]),
        make_node("Cast", ["below"], ["ones"], to=TensorProto.INT64),
        make_node("ReduceSum", ["ones", "axes"], ["places"]),
        make_node("GatherElements", ["ids", "places"], ["tokens"], axis=1),
    ]
    outputs = {
        "first normed": np.empty_like(inputs[0]),
        "second normed": np.empty_like(inputs[1]),
        "attention": np.empty_like(inputs[4]),
        "tokens": np.empty(inputs[6].shape, "i8"),
    }
    constants: dict[str, Any] = {"k": [case.kept], "axis": 1, "axes": [1]}
    return {
        "one graph": onnx_call(nodes, dict(zip(names, inputs, strict=True)), outputs, constants)
    }


def numpy_k_means(case: Case, points: Array) -> Ways:
    count = case.parts[0]

    def run() -> list[Array]:
        centres = points[:count]
        for _ in range(ROUNDS):
            scores = points @ centres.T
            scores -= np.vecdot(centres, centres) / 2
            labels = scores.argmax(1)
            members = np.eye(count, dtype="f4")[labels]
            centres = members.T @ points / np.bincount(labels)[:, None].astype("f4")
        return [centres]

    return {"matmul": run}


def scipy_k_means(case: Case, points: Array) -> Ways:
    first = points[: case.parts[0]]
    call = partial(kmeans2, points, iter=ROUNDS, minit="matrix", check_finite=False)
    return {"kmeans2": lambda: [call(first.copy())[0]]}


def torch_k_means(case: Case, data: Array) -> Ways:
    points, count = torch.from_numpy(data), case.parts[0]

    def run() -> list[torch.Tensor]:
        centres = points[:count]
        for _ in range(ROUNDS):
            scores = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2)
            labels = scores.min(1).indices
            sums = torch.zeros_like(centres).index_add_(0, labels, points)
            centres = sums / labels.bincount()[:, None]
        return [centres]

    return {"addmm and index_add": run}


def scikit_learn_k_means(case: Case, points: Array) -> Ways:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    # Its OpenMP was loaded only now.
    threadpool_limits(torch.get_num_threads())

    def run(algorithm: str) -> list[Array]:
        first = points[: case.parts[0]]
        model = KMeans(
            len(first), init=first, n_init=1, max_iter=ROUNDS, tol=0, algorithm=algorithm
        )
        return [model.fit(points).cluster_centers_]

    return {algorithm: partial(run, algorithm) for algorithm in ("lloyd", "elkan")}


def either_order(name: str, run: Callable[[Array], list[Array]], table: Array) -> Ways:
    """The table is offered in rows and in columns."""
    return {
        f"{name} of rows": partial(run, table),
        f"{name} of columns": partial(run, np.asfortranarray(table)),
    }


def bottleneck_table(case: Case, table: Array, labels: Array) -> Ways:
    def run(x: Array) -> list[Array]:
        is_there = ~np.isnan(x)
        kept = [
            (column[flags], labels[flags]) for column, flags in zip(x.T, is_there.T, strict=True)
        ]
        return [
            is_there.sum(0),
            bottleneck.nanmean(x, 0),
            bottleneck.nanstd(x, 0, ddof=1),
            bottleneck.nanmin(x, 0),
            bottleneck.nanmax(x, 0),
            np.transpose([np.quantile(np.sort(column), QUARTILES) for column, _ in kept]),
            np.transpose([np.bincount(keys, column) / np.bincount(keys) for column, keys in kept]),
            bottleneck.move_mean(x, case.window, min_count=1, axis=0),
            bottleneck.move_std(x, case.window, min_count=2, axis=0, ddof=1),
        ]

    return either_order("with NumPy,", run, table)


def numbagg_table(case: Case, table: Array, labels: Array) -> Ways:
    numbagg = with_numbagg()

    def run(x: Array) -> list[Array]:
        names = ["nancount", "nanmean", "nanstd", "nanmin", "nanmax"]
        return [
            *(getattr(numbagg, name)(x, axis=0) for name in names),
            numbagg.nanquantile(x, QUARTILES, axis=0),
            numbagg.group_nanmean(x.T, labels, axis=-1, num_labels=case.parts[0]).T,
            numbagg.move_mean(x, window=case.window, min_count=1, axis=0),
            numbagg.move_std(x, window=case.window, min_count=2, axis=0),
        ]

    return either_order("its calls", run, table)


def polars_table(case: Case, table: Array, labels: Array) -> Ways:
    polars = with_polars()
    frame = polars.from_numpy(table).fill_nan(None)
    labelled, every = frame.with_columns(label=labels).lazy(), polars.all()
    queries = [
        *(getattr(frame.lazy(), name)() for name in ("count", "mean", "std", "min", "max")),
        *(frame.lazy().quantile(q, "linear") for q in QUARTILES),
        labelled.group_by("label").mean().sort("label").drop("label"),
        frame.lazy().select(every.rolling_mean(case.window, min_samples=1)),
        frame.lazy().select(every.rolling_std(case.window, min_samples=2)),
    ]
    return {"collect_all": lambda: polars.collect_all(queries)}


WAYS: dict[tuple[str, str], Callable[..., Ways]] = {
    ("Transformer", "NumPy"): numpy_transformer,
    ("Transformer", "PyTorch"): torch_transformer,
    ("Transformer", "ONNX Runtime"): onnx_transformer,
    ("KMeans", "NumPy"): numpy_k_means,
    ("KMeans", "SciPy"): scipy_k_means,
    ("KMeans", "PyTorch"): torch_k_means,
    ("KMeans", "scikit-learn"): scikit_learn_k_means,
    ("Table", "Bottleneck"): bottleneck_table,
    ("Table", "numbagg"): numbagg_table,
    ("Table", "Polars"): polars_table,
}


def pipeline_ways(peer: str, case: Case, inputs: list[Array]) -> Ways:
    return WAYS[case.op, peer](case, *inputs) if (case.op, peer) in WAYS else {}
