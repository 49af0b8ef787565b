"""The docs' charts."""

from math import ceil
from pathlib import Path
from typing import Any

from cases import ROW_LENGTHS
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter
from outcomes import LEVEL, Row, mean_ratio
from tables import CONTENDERS

AHEAD, BEHIND = "#1f6fb4", "#d1402c"


def ratios(rows: list[Row], file: Path) -> None:
    rows, height = sorted(rows, key=Row.ratio, reverse=True), ceil(len(rows) / 2)
    figure = Figure(figsize=(14, 1 + 0.19 * height), layout="constrained")
    figure.suptitle(
        "lanefold's speed as a multiple of the fastest peer's, on one thread. "
        f"Geometric mean: {mean_ratio(rows):.2f}"
    )
    for axes, some in zip(figure.subplots(1, 2), [rows[:height], rows[height:]], strict=True):
        values = [row.ratio() for row in some]
        colours = [BEHIND if value < LEVEL else AHEAD for value in values]
        axes.barh([row.name for row in some], [it - 1 for it in values], left=1, color=colours)
        for place, row in enumerate(some):
            label = f" {row.ratio():.2f}  {row.best_peer().contender}"
            axes.text(max(row.ratio(), 1), place, label, va="center", size=8)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g×"))
        axes.set(xlim=(min(rows[-1].ratio(), 1) / 1.2, 6 * rows[0].ratio()), ylim=(height, -1))
        axes.axvline(1, color="black", linewidth=0.8)
        axes.tick_params(labelsize=8)
    figure.savefig(file, dpi=100)


def row_lengths(rows: list[Row], file: Path) -> None:
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    axes = figure.subplots()
    styles: dict[str, dict[str, Any]] = {
        "roof": {"color": "black", "linestyle": ":"},
        "lanefold": {"color": AHEAD, "linewidth": 3, "marker": "o"},
    }
    for number, name in enumerate(CONTENDERS):
        points = [
            (length, row.bytes / outcome.seconds / 1e9)
            for length, row in zip(ROW_LENGTHS, rows, strict=True)
            if (outcome := row.of(name)) and outcome.is_right
        ]
        if points:
            style = styles.get(name, {"color": f"C{1 + number % 9}", "linewidth": 1.2})
            axes.plot(*zip(*points, strict=True), label=name, **style)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set(xlabel="Row length", ylabel="GB/s of input", ylim=0)
    axes.set_title("Sum of each row of 4 MiB of f32, on one thread")
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(file, dpi=100)
