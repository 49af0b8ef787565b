"""What a call from Python costs, on one thread.

A call on a tiny array takes all of Python's time and a little of Rust's. So its share of the same
call on 1 MiB is a bound on what Python adds there. Each time is the best of many turns.
"""

import timeit
from typing import Any

import bottleneck
import lanefold
import numpy as np

# Each has `a`, of `float64` with 256 columns, or for the tiny call 2.
CALLS = [
    "sum(a)",
    "nansum(a)",
    "max(a, axis=0)",
    "var(a, axis=1)",
    "argmax(a, axis=1)",
    "norm(a)",
    "var(a, axis=1, ddof=1)",
    "sum(a, axis=(0, 1))",
    "average(a, weights=a)",
    "cumsum(a, axis=1)",
    "median(a, axis=1)",
    "top_k(a, 2)",
    "softmax(a, axis=1)",
    "layer_norm(a)",
    "move_mean(a, 2)",
    "reduce_groups('sum', a, labels, 2)",
    "reduce_slices('sum', a, offsets)",
]


def nanoseconds(cases: list[tuple[str, dict[str, Any]]]) -> list[float]:
    """The cases take turns, so that a noisy moment falls on them all."""
    timers = [timeit.Timer(statement, globals=names) for statement, names in cases]
    counts = [max(1, round(0.002 / (timer.timeit(20) / 20))) for timer in timers]
    turns = [
        [timer.timeit(count) / count for timer, count in zip(timers, counts, strict=True)]
        for _ in range(60)
    ]
    return [1e9 * min(times) for times in zip(*turns, strict=True)]


def arguments(rows: int, columns: int) -> dict[str, Any]:
    a = np.random.default_rng(0).random((rows, columns))
    return vars(lanefold) | {
        "a": a,
        "labels": np.arange(rows) % 2,
        "offsets": np.array([0, rows // 2, rows]),
    }


def main() -> None:
    lanefold.set_num_threads(1)
    ten = np.arange(10.0)
    ours, theirs, numpys = nanoseconds(
        [("f(a)", {"f": it.nansum, "a": ten}) for it in (lanefold, bottleneck, np)]
    )
    print(
        f"nansum of 10 float64: lanefold {ours:.0f} ns, Bottleneck {theirs:.0f} ns, NumPy {numpys:.0f} ns\n"
    )
    print(
        "| Call | Tiny, in ns | 1 MiB, in ns | Python's share, at most |\n| --- | ---: | ---: | ---: |"
    )
    for call in CALLS:
        tiny, large = nanoseconds([(call, arguments(2, 2)), (call, arguments(512, 256))])
        print(f"| `{call}` | {tiny:.0f} | {large:.0f} | {tiny / large:.1%} |")


if __name__ == "__main__":
    main()
