"""Each case's results in more precision than any contender uses, and a contender's error."""

from itertools import pairwise

import numpy as np
from cases import EPS, NEAREST, Array, Case, element_of
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import maximum_filter1d
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax


def widened(x: Array) -> Array:
    element = element_of(x)
    if element == "bf16":
        x = (x.astype("u4") << 16).view("f4")
    return x.astype(np.longdouble if element == "f64" else np.float64)


def along_axes(op: str, x: Array, axes: tuple[int, ...]) -> Array:
    if op == "MeanVar":
        return np.stack([x.mean(axes), x.var(axes)], axis=-1)
    if op == "MinMax":
        return np.stack([x.min(axes), x.max(axes)], axis=-1)
    if op == "ArgMax":
        return np.asarray(x.argmax(axes[0]))
    if op == "L2Norm":
        return np.asarray(np.sqrt((x * x).sum(axes)))
    functions = {"SkipNan(Sum)": np.nansum, "LogSumExp": logsumexp}
    return np.asarray((functions.get(op) or getattr(np, op.lower()))(x, axis=axes))


def in_slices(op: str, x: Array, offsets: Array) -> Array:
    ends = list(pairwise(offsets.astype(int).tolist()))
    if op == "ArgMinMax":
        return np.array([[a + x[a:b].argmin(), a + x[a:b].argmax()] for a, b in ends])
    return np.array([along_axes(op, x[a:b], (0,)) for a, b in ends])


def in_windows(op: str, x: Array, window: int) -> Array:
    """Of trailing windows on the first axis. A standard deviation is that of a population."""
    if op == "Max":
        peaks = maximum_filter1d(
            x.astype("f8"), window, 0, mode="nearest", origin=(window - 1) // 2
        )
        return np.asarray(peaks)
    if op == "Median":
        x = x.astype("f8")
        growing = [np.median(x[:end]) for end in range(1, window)]
        return np.concatenate([growing, np.median(sliding_window_view(x, window), -1)])
    # Each window is a suffix of one block and a prefix of the next, so no sum loses digits to another's size.
    blocks = -(-len(x) // window) + 1
    counts = np.minimum(np.arange(1, len(x) + 1), window).reshape(-1, *[1] * (x.ndim - 1))

    def means(terms: Array) -> Array:
        padded = np.zeros((blocks, window, *x.shape[1:]), x.dtype)
        padded.reshape(-1, *x.shape[1:])[window : window + len(x)] = terms
        sums = padded[1:].cumsum(1)
        sums[:, :-1] += padded[:-1, :0:-1].cumsum(1)[:, ::-1]
        return np.asarray(sums.reshape(-1, *x.shape[1:])[: len(x)] / counts)

    if op == "Mean":
        return means(x)
    return np.asarray(np.sqrt(np.maximum(means(x * x) - means(x) ** 2, 0)))


def all_pairs(op: str, x: Array, y: Array) -> Array:
    if op == "Dot":
        return np.asarray(x @ y.T)
    if op == "CosineSimilarity":
        return np.asarray(1 - cdist(x, y, "cosine"))
    return np.asarray(cdist(x, y, {"Euclidean": "euclidean", "Manhattan": "cityblock"}[op]))


def normalized(case: Case, x: Array, others: list[Array]) -> Array:
    """Codes are left unrounded."""
    if case.op == "Softmax":
        return np.asarray(softmax(x, case.axes))
    if case.op == "QuantizeI8":
        return np.asarray(127 * x / abs(x).max(1, keepdims=True))
    if case.op == "LayerNorm":
        x = x - x.mean(1, keepdims=True)
    return np.asarray(
        x / np.sqrt((x * x).mean(1, keepdims=True) + EPS) * others[0] + sum(others[1:])
    )


def described(x: Array) -> tuple[Array, ...]:
    moments = np.nanmean(x, 0), np.nanvar(x, 0, ddof=1)
    return len(x) - np.isnan(x).sum(0), *moments, np.nanmin(x, 0), np.nanmax(x, 0)


def results(case: Case, inputs: list[Array]) -> Array:
    x, *others = map(widened, inputs)
    match case.family:
        case "Axes" if others:
            return np.asarray((x * others[0]).sum())
        case "Axes":
            return along_axes(case.op, case.arrange(x), case.axes)
        case "Slices":
            return in_slices(case.op, x, others[0])
        case "Groups":
            ends = np.cumsum(np.bincount(inputs[1], minlength=case.parts[0]))
            return in_slices(case.op, x[np.argsort(inputs[1])], np.concatenate([[0], ends]))
        case "Bags":
            return in_slices(case.op, x[inputs[2]], others[0])
        case "Scan":
            return x.cumsum(0)
        case "Windows":
            return in_windows(case.op, x, case.window)
        case "Select" if case.kept:
            return np.sort(x)[:, ::-1][:, : case.kept]
        case "Select":
            return along_axes(case.op, x, case.axes)
        case "Among":
            return np.sort(others[0][inputs[2]] @ x)[::-1][:NEAREST]
        case "Pair":
            return all_pairs(case.op, np.atleast_2d(x), others[0][None]).reshape(x.shape[:-1])
        case "AllPairs":
            return all_pairs(case.op, x, others[0])
        case "Normalize":
            return normalized(case, x, others)
        case "Many":
            return np.asarray((others[1] * (x - others[0]) ** 2).sum())
        case "Tuple":
            return np.stack(described(x), axis=-1)
        case "Nearest":
            return np.sort(all_pairs(case.op, x, others[0]))[:, :NEAREST]
    return np.asarray(x - others[0])


def error(case: Case, found: Array, exact: Array) -> float:
    """The worst relative error of any result, or infinity if an index or most results are wrong."""
    exact = exact.ravel()
    if found.shape != exact.shape or not np.isfinite(found).all():
        return np.inf
    if case.op.startswith("Arg"):
        return 0.0 if (found == exact).all() else np.inf
    # A z-score near 0 is judged against 1, and a code by how far it is beyond a rounding.
    least = {"LayerNorm": 1, "QuantizeI8": 127}.get(case.op, 1e-30)
    if case.window and case.op == "Std":
        # The first window has no spread, and the squares above cancel where one has very little.
        least = 0.01
    gaps = np.maximum(abs(found - exact) - (0.5 if case.op == "QuantizeI8" else 0), 0)
    errors = gaps / np.maximum(abs(exact), least)
    return float(errors.max()) if np.median(errors) < 0.01 else np.inf
