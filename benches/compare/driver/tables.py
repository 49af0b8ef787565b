"""The results as Markdown."""

from statistics import geometric_mean

from outcomes import LEVEL, Row, mean_ratio

CONTENDERS = (
    *("roof", "lanefold", "ndarray", "candle-core", "hpt", "strided-kernel"),
    *("argminmax", "numkong", "NumPy", "SciPy", "PyTorch", "ONNX Runtime", "Polars"),
    *("numbagg", "Bottleneck"),
)
HEADER = (
    f"| Case | Ratio | Fastest peer | {' | '.join(CONTENDERS)} |\n"
    f"| --- | ---: | --- |{' ---: |' * len(CONTENDERS)}"
)


def cell(row: Row, contender: str) -> str:
    if not (outcome := row.of(contender)):
        return "crashed" if contender in row.crashes else ""
    if not outcome.is_right:
        return "wrong"
    time = f"{float(f'{outcome.seconds * 1e6:.3g}'):.10g}"
    return f"{time} ({outcome.error:.0e})".replace("e-0", "e-") if outcome.error else time


def line(row: Row) -> str:
    peer, ratio = row.best_peer(), f"{row.ratio():.2f}"
    if row.ratio() < LEVEL:
        ratio = f"**{ratio}**"
    if peer is not row.best_peer(exact=True):
        ratio += f" † {row.ratio(exact=True):.2f}"
    cells = [row.name, ratio, f"{peer.contender}: {peer.way}"]
    return f"| {' | '.join(cells + [cell(row, contender) for contender in CONTENDERS])} |"


def summary(runs: dict[int, list[Row]]) -> str:
    lines = [
        "| Threads | Cases | Geometric mean of the ratios | Of exact peers | At the roof | Losses |",
        "| ---: | ---: | ---: | ---: | ---: | ---: |",
    ]
    for threads, rows in runs.items():
        means = f"{mean_ratio(rows):.2f} | {mean_ratio(rows, exact=True):.2f}"
        ceiling = f"{geometric_mean(row.ceiling() for row in rows):.2f}" if threads == 1 else ""
        losses = sum(row.ratio() < LEVEL for row in rows)
        lines.append(f"| {threads} | {len(rows)} | {means} | {ceiling} | {losses} |")
    return "\n".join(lines)


def results(setting: str, runs: dict[int, list[Row]]) -> str:
    parts = [setting, summary(runs)]
    for threads, rows in runs.items():
        parts.append("### One thread" if threads == 1 else f"### {threads} threads")
        parts.append("\n".join([HEADER, *map(line, rows)]))
    return "\n\n".join(parts) + "\n"
