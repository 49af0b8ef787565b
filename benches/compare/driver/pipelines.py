"""Three jobs of several calls each, which are timed end to end: their data, and their exact results."""

import warnings
from dataclasses import dataclass

import numpy as np
from cases import EPS, Array, Case
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist
from scipy.special import softmax

# The shapes of the smallest GPT-2.
WIDTH, HEADS, VOCABULARY = 768, 12, 50_257
SEQUENCES = 8
ROUNDS = 10
QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Pipeline(Case):
    """Its results are a list of arrays."""

    def exact(self, inputs: list[Array]) -> list[Array]:
        raise NotImplementedError

    def error(self, inputs: list[Array], found: Array, exact: list[Array]) -> float:
        """A result near 0 is judged against the mean size of those in its array."""
        wanted = np.concatenate([part.ravel() for part in exact])
        if found.shape != wanted.shape or (np.isfinite(found) != np.isfinite(wanted)).any():
            return np.inf
        sizes = [np.maximum(abs(part), np.nanmean(abs(part))).ravel() for part in exact]
        worst = float(np.nanmax(abs(found - wanted) / np.concatenate(sizes)))
        return worst if worst < 0.01 else np.inf


class Transformer(Pipeline):
    """A block's two layer norms and its causal softmax, and then a token for each sequence."""

    @property
    def name(self) -> str:
        return f"A transformer block on {self.shape[0]} tokens, and top-{self.kept} sampling"

    def inputs(self) -> list[Array]:
        random, tokens = np.random.default_rng(1), self.shape[0]
        hidden = random.normal(0, 3, (2, tokens, WIDTH))
        scale, shift = random.normal([[1], [0]], 0.1, (2, WIDTH))
        scores = random.normal(0, 3, (HEADS, tokens, tokens))
        scores[:, ~np.tri(tokens, dtype=bool)] = -np.inf
        # GPT-2's logits lie far below 0.
        logits = random.normal(-100, 4, (SEQUENCES, VOCABULARY))
        draws = random.random((SEQUENCES, 1))
        return [it.astype("f4") for it in (*hidden, scale, shift, scores, logits, draws)]

    def exact(self, inputs: list[Array]) -> list[Array]:
        *hidden, scale, shift, scores, logits, draws = (it.astype("f8") for it in inputs)
        normed = [
            (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPS) * scale + shift
            for x in hidden
        ]
        ids = np.argsort(-logits, stable=True)[:, : self.kept]
        below = softmax(np.take_along_axis(logits, ids, 1), 1).cumsum(1) < draws
        tokens = np.take_along_axis(ids, below.sum(1, keepdims=True), 1)
        return [*normed, softmax(scores, -1), tokens]


class KMeans(Pipeline):
    """Lloyd's rounds, from the first points. Uniform points do not converge that soon."""

    @property
    def name(self) -> str:
        return f"{ROUNDS} rounds of k-means of f32 {list(self.shape)} in {self.parts[0]} clusters"

    def inputs(self) -> list[Array]:
        return [np.random.default_rng(1).random(self.shape, np.float32)]

    def exact(self, inputs: list[Array]) -> list[Array]:
        points = inputs[0].astype("f8")
        centres = points[: self.parts[0]]
        for _ in range(ROUNDS):
            labels = cdist(points, centres, "sqeuclidean").argmin(1)
            centres = np.array([points[labels == it].mean(0) for it in range(len(centres))])
        return [centres]

    def error(self, inputs: list[Array], found: Array, exact: list[Array]) -> float:
        """That of the inertia, since a rounding may move a point to another cluster."""
        if found.size != exact[0].size or not np.isfinite(found).all():
            return np.inf
        inertia, wanted = (
            cdist(inputs[0], centres, "sqeuclidean").min(1).sum()
            for centres in (found.reshape(exact[0].shape), exact[0])
        )
        gap = float(abs(inertia / wanted - 1))
        return gap if gap < 1e-3 else np.inf


class Table(Pipeline):
    """Each column's count, mean, deviation, extremes and quartiles; then means by group; then moving
    means and deviations. All skip missing values, and deviations are those of a sample."""

    @property
    def name(self) -> str:
        return f"A table of f64 {list(self.shape)}: description, group means and moving statistics"

    def inputs(self) -> list[Array]:
        random = np.random.default_rng(1)
        table = random.normal(20, 5, self.shape)
        table[random.random(self.shape) < 0.05] = np.nan
        return [table, random.integers(0, self.parts[0], len(table))]

    def exact(self, inputs: list[Array]) -> list[Array]:
        x, labels = inputs[0].astype(np.longdouble), inputs[1]
        padded = np.concatenate([np.full((self.window - 1, x.shape[1]), np.nan), x])
        windows = [sliding_window_view(column, self.window) for column in padded.T]
        # The first windows have too few values.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return [
                (~np.isnan(x)).sum(0),
                *(np.nanmean(x, 0), np.nanstd(x, 0, ddof=1), np.nanmin(x, 0), np.nanmax(x, 0)),
                np.nanquantile(x, QUARTILES, 0),
                np.array([np.nanmean(x[labels == it], 0) for it in range(self.parts[0])]),
                np.transpose([np.nanmean(it, 1) for it in windows]),
                np.transpose([np.nanstd(it, 1, ddof=1) for it in windows]),
            ]


PIPELINES: list[Case] = [
    Transformer("Pipeline", "Transformer", (256, WIDTH), kept=40),
    KMeans("Pipeline", "KMeans", (100_000, 64), parts=(64,)),
    Table("Pipeline", "Table", (65_536, 16), element="f64", parts=(100,), window=30),
]
