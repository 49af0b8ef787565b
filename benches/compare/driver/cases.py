"""The cases, and their data."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

MIB = 1 << 20
CROP = 1000
NEAREST = 10
EPS = 1e-5
# The share of a corpus that a search is among.
ALLOWED = 0.05
SQUARE = (1024, 1024)
IMAGES = (8, 224, 224, 3)
# NumPy has no bf16, so its bits stand for it.
DTYPES = {
    "f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8",
    "bool": "?", "u8": "u1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8",
}  # fmt: skip


@dataclass(frozen=True)
class Case:
    family: str
    op: str
    shape: Shape
    axes: Shape = (0,)
    element: str = "f32"
    arrangement: str = "plain"
    # The shape of a second operand.
    other: Shape | None = None
    # The least and the most elements of a slice.
    lengths: tuple[int, int] | None = None
    # How many groups there are; or how many bags, and the ids in each.
    parts: Shape = ()
    # The length of trailing windows.
    window: int = 0
    # How many of the largest are kept.
    kept: int = 0
    # The least ratio to the fastest peer that one thread should reach.
    goal: float | None = None

    @property
    def name(self) -> str:
        words = [self.op, self.element, str(list(self.shape))]
        if self.arrangement != "plain":
            words.append(self.arrangement.replace("_", " "))
        if self.lengths:
            words.append("in slices of {} to {}".format(*self.lengths))
        elif self.family in ("Scan", "Windows"):
            words.append(f"in windows of {self.window}" if self.window else "scanned")
        elif self.kept:
            words.append(f"top {self.kept}")
        elif self.parts:
            kind = "in {} groups" if self.family == "Groups" else "in {} bags of {}"
            words.append(kind.format(*self.parts))
        elif self.other is not None:
            link = {
                "AllPairs": "all pairs with",
                "Nearest": f"nearest {NEAREST} in",
                "Among": f"largest {NEAREST} among {ALLOWED:.0%} of",
            }
            words += [link.get(self.family, "with"), str(list(self.other))]
        elif len(self.shape) > 1:
            words.append("over " + ", ".join(map(str, self.axes)))
        return " ".join(words)

    def arrange(self, x: Array) -> Array:
        match self.arrangement:
            case "transposed":
                return x.T
            case "reversed":
                return x[::-1, ::-1]
            case "cropped":
                return x[:CROP, :CROP]
            case "every_second":
                return x[::2]
        return x

    def inputs(self) -> list[Array]:
        random = np.random.default_rng(1)
        x = draw(random, self.element, self.shape)
        if self.lengths:
            low, high = self.lengths
            ends = np.cumsum(random.integers(low, high + 1, self.shape[0]))
            return [x, np.concatenate([[0], ends[ends < len(x)], [len(x)]])]
        if self.family == "Groups":
            return [x, random.integers(0, self.parts[0], len(x))]
        if self.family == "Bags":
            ids = random.integers(0, len(x), self.parts).ravel()
            return [x, np.arange(0, len(ids) + 1, self.parts[1]), ids]
        if self.op == "masked Sum":
            return [x, draw(random, "bool", self.shape)]
        if self.op == "SkipNan(Sum)":
            x[random.random(self.shape) < 0.01] = np.nan
        if self.family == "Tuple":
            x[random.random(self.shape) < 0.05] = np.nan
        if self.op == "ArgMax" and x.dtype.kind in "iu":
            # One largest element, so that no peer is judged by its rule for ties.
            x[2 * len(x) // 3] = 127
        if self.other is None:
            return [x]
        y = draw(random, "f32" if self.family == "Broadcast" else self.element, self.other)
        if self.family in ("AllPairs", "Nearest"):
            # Close points, whose distance cancels if it is taken from their norms.
            y[:8] = x[:8] + y[:8] / 1000
        if self.family == "Among":
            return [x, y, random.random(len(y)) < ALLOWED]
        if self.op in ("LayerNorm", "WeightedDistance"):
            return [x, y, draw(random, self.element, self.other)]
        return [x, y]


def element_of(array: Array) -> str:
    return next(name for name, code in DTYPES.items() if array.dtype == code)


def draw(random: np.random.Generator, element: str, shape: Shape) -> Array:
    """No element is negative, so that each result's error can be relative to itself."""
    if element == "bf16":
        return np.asarray(draw(random, "f32", shape).view("u4") >> 16, "u2")
    dtype = np.dtype(DTYPES[element])
    if dtype.kind == "f":
        return np.asarray(random.random(shape), dtype)
    return random.integers(0, 2 if element == "bool" else 101, shape).astype(dtype)


def along(op: str, shape: Shape, *axes: int, element: str = "f32", seen: str = "plain") -> Case:
    return Case("Axes", op, shape, axes or (0,), element, seen)


def axis_reductions() -> list[Case]:
    sizes = {"f64": 8, "f16": 2, "bf16": 2, "u8": 1, "i32": 4, "bool": 1}
    axis_sets = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)]
    return [
        *(along("Sum", (1 << power,)) for power in (16, 20, 26)),
        *(along("Sum", (4 * MIB // size,), element=name) for name, size in sizes.items()),
        *(
            along(op, (MIB,), element=name)
            for op in ("Max", "ArgMax")
            for name in ("f32", "u8", "i16", "f64")
        ),
        along("Sum", SQUARE, 1),
        along("Sum", SQUARE, 0),
        along("ArgMax", SQUARE, 0),
        along("ArgMax", (3, 349_525), 0),
        along("ArgMax", (104_857, 10), 1),
        *(along(op, (MIB // n, n), 1) for op in ("Sum", "Max") for n in (2, 3, 4, 7, 16, 100)),
        along("Mean", IMAGES, 0, 1, 2),
        along("Mean", (32, 224, 224, 3), 0, 1, 2, element="u8"),
        along("Mean", (8, 64, 56, 56), 0, 2, 3),
        *(along("Sum", (1024, 2048, 8), *axes) for axes in axis_sets),
        *(along("Sum", SQUARE, 0, 1, seen=seen) for seen in ("transposed", "reversed", "cropped")),
        along("Sum", (MIB,), seen="every_second"),
        *(along("Sum", (count,)) for count in (3, 64, 1000)),
        along("Sum", (8, 8), 0),
        along("Sum", (8, 8), 1),
    ]


def statistics() -> list[Case]:
    return [
        *(along(op, (MIB,)) for op in ("Var", "L2Norm", "SkipNan(Sum)", "MinMax", "masked Sum")),
        along("MeanVar", (4096, 256), 0),
        along("MeanVar", (4096, 256), 1),
        along("MeanVar", IMAGES, 0, 1, 2),
        along("LogSumExp", SQUARE, 0),
        along("LogSumExp", SQUARE, 1),
    ]


def slices() -> list[Case]:
    return [
        *(Case("Slices", op, (4096, 384), lengths=(1, 32)) for op in ("Sum", "Mean")),
        *(Case("Slices", "Sum", (MIB,), lengths=(0, most)) for most in (16, 200)),
        Case("Slices", "ArgMinMax", (16 * MIB,), lengths=(1, 16_777)),
    ]


def pairs() -> list[Case]:
    line, table, points = (MIB // 2,), (1024, 128), (2048, 3)
    distances, products = ("Euclidean", "Manhattan"), ("Dot", "CosineSimilarity")
    return [
        *(Case("Pair", op, line, other=line) for op in products + distances),
        *(Case("Pair", "Dot", line, element=name, other=line) for name in ("f16", "i8")),
        Case("Pair", "CosineSimilarity", (4096, 384), other=(384,)),
        *(Case("AllPairs", op, table, other=table) for op in products + distances),
        *(Case("AllPairs", op, points, other=points) for op in distances),
        Case("Nearest", "Euclidean", (16, 384), other=(200_000, 384)),
    ]


def broadcasts() -> list[Case]:
    smaller: list[Shape] = [(1024,), (1024, 1), ()]
    shapes: list[tuple[Shape, Shape]] = [
        (SQUARE, SQUARE),
        *(both for shape in smaller for both in [(SQUARE, shape), (shape, SQUARE)]),
        ((1024, 1), (1, 1024)),
        (IMAGES, (3,)),
        ((8, 64, 56, 56), (64, 1, 1)),
    ]
    cases = [Case("Broadcast", "Sub", x, other=y) for x, y in shapes]
    return [*cases, Case("Broadcast", "Sub", IMAGES, element="u8", other=(3,))]


def fused() -> list[Case]:
    shares = [
        ((32, 32_000), 1, 1.1),
        ((8192, 128), 1, 1.1),
        ((104_857, 10), 1, 3),
        ((21, 50_176), 0, 3),
    ]
    return [
        *(Case("Normalize", "Softmax", shape, (axis,), goal=goal) for shape, axis, goal in shares),
        *(
            Case("Normalize", op, shape, (1,), other=shape[1:], goal=2)
            for op in ("LayerNorm", "RmsNorm")
            for shape in [(1365, 768), (16_384, 64)]
        ),
        Case("Normalize", "QuantizeI8", (1365, 768), (1,), goal=10),
        Case("Many", "WeightedDistance", (349_520,), other=(349_520,), goal=2.2),
        Case("Tuple", "SkipNan(Count, MeanVar, MinMax)", (32_768, 16), element="f64", goal=7),
    ]


def groups() -> list[Case]:
    line = [("Sum", 4, 1.1), ("Sum", 1000, 1.1), ("Sum", 100_000, 0.7), ("Var", 1000, 0.95)]
    return [
        *(
            Case("Groups", op, (MIB // 2,), element="f64", parts=(count,), goal=goal)
            for op, count, goal in line
        ),
        Case("Groups", "Sum", (16_384, 64), parts=(64,), goal=3),
        Case("Bags", "Sum", (100_000, 128), parts=(256, 32), goal=1.1),
        Case("Among", "Dot", (384,), other=(100_000, 384)),
    ]


def scans() -> list[Case]:
    goals = {"Mean": 1.8, "Max": 3, "Std": 1.8}
    series = Case("Windows", "", (524_800,), element="f64")
    return [
        Case("Scan", "Sum", (MIB,), goal=3),
        Case("Scan", "Sum", SQUARE, goal=1.3),
        *(replace(series, op=op, window=100, goal=goal) for op, goal in goals.items()),
        *(replace(series, op=op, window=window) for window in (3, 100_000) for op in goals),
        Case("Windows", "Mean", (1025, 512), element="f64", window=30, goal=10),
    ]


def selection() -> list[Case]:
    tops = [((8, 128_256), 40, 5), ((16_384, 64), 4, 8)]
    medians: list[tuple[Shape, int, float]] = [
        ((MIB,), 0, 3),
        (SQUARE, 1, 1.3),
        (SQUARE, 0, 5),
        ((9, 116_504), 0, 40),
    ]
    return [
        *(Case("Select", "largest", shape, (1,), kept=k, goal=goal) for shape, k, goal in tops),
        *(Case("Select", "Median", shape, (axis,), goal=goal) for shape, axis, goal in medians),
        Case("Windows", "Median", (524_800,), element="f64", window=101, goal=1.3),
    ]


SINGLE_REDUCTIONS = [*axis_reductions(), *statistics(), *slices(), *pairs(), *broadcasts()]
WHOLE_JOBS = [*fused(), *groups(), *scans(), *selection()]
ROW_LENGTHS = (2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 33, 48, 64, 65, 100, 150, 256, 300, 1024, 4096)
SWEEP = [along("Sum", (MIB // length, length), 1) for length in ROW_LENGTHS]
