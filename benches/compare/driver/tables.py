"""The results as Markdown."""

from statistics import geometric_mean

from outcomes import LEVEL, Row, mean_ratio

CONTENDERS = (
    *("roof", "lanefold", "ndarray", "candle-core", "hpt", "strided-kernel"),
    *("argminmax", "numkong", "NumPy", "SciPy", "PyTorch", "ONNX Runtime", "Polars"),
    *("numbagg", "Bottleneck", "scikit-learn"),
)
# The rows of each kind of case, on each number of threads.
Runs = dict[tuple[str, int], list[Row]]


def table(headings: list[str], rows: list[list[str]], texts: tuple[int, ...]) -> str:
    """The columns that are not `texts` hold numbers."""
    rules = ["---" if column in texts else "---:" for column in range(len(headings))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headings, rules, *rows])


def cell(row: Row, contender: str) -> str:
    if not (outcome := row.of(contender)):
        return "crashed" if contender in row.crashes else ""
    if not outcome.is_right:
        return "wrong"
    time = f"{float(f'{outcome.seconds * 1e6:.3g}'):.10g}"
    return f"{time} ({outcome.error:.0e})".replace("e-0", "e-") if outcome.error else time


def verdict(row: Row) -> list[str]:
    """The case, its ratio, any goal, and the fastest peer."""
    peer, ratio = row.best_peer(), f"{row.ratio():.2f}"
    if row.ratio() < LEVEL:
        ratio = f"**{ratio}**"
    if peer is not row.best_peer(exact=True):
        ratio += f" † {row.ratio(exact=True):.2f}"
    goal = f"**{row.goal}**" if row.misses_goal() else f"{row.goal or ''}"
    return [row.name, ratio, goal, f"{peer.contender}: {peer.way}"]


def cases(rows: list[Row]) -> str:
    """It has only the columns that some row fills."""
    headings = ["Case", "Ratio", "Goal", "Fastest peer", *CONTENDERS]
    lines = [verdict(row) + [cell(row, contender) for contender in CONTENDERS] for row in rows]
    filled = [column for column in range(len(headings)) if any(it[column] for it in lines)]
    headings, *lines = ([cells[column] for column in filled] for cells in [headings, *lines])
    return table(headings, lines, (0, headings.index("Fastest peer")))


def summary(runs: Runs) -> str:
    headings = ["Cases", "Threads", "Count", "Geometric mean of the ratios", "Of exact peers"]
    lines = []
    for (kind, threads), rows in runs.items():
        has_roof = any(row.of("roof") for row in rows)
        goals = [row for row in rows if row.goal]
        lines.append([
            kind,
            str(threads),
            str(len(rows)),
            f"{mean_ratio(rows):.2f}",
            f"{mean_ratio(rows, exact=True):.2f}",
            f"{geometric_mean(row.ceiling() for row in rows):.2f}" if has_roof else "",
            str(sum(row.ratio() < LEVEL for row in rows)),
            f"{sum(row.misses_goal() for row in goals)} of {len(goals)}" if goals else "",
        ])  # fmt: skip
    return table([*headings, "At the roof", "Losses", "Goals missed"], lines, (0,))


def results(setting: str, runs: Runs) -> str:
    parts = [setting, summary(runs)]
    for (kind, threads), rows in runs.items():
        parts += [f"## {kind}, on {'one thread' if threads == 1 else f'{threads} threads'}"]
        parts += [cases(rows)]
    return "\n\n".join(parts) + "\n"
