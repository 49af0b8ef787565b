"""Times lanefold beside its peers, and checks every result. docs/comparison.md has the method."""

import argparse
import importlib.metadata
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import charts
import tables
from cases import SUITE, SWEEP, Case
from contenders import RUST_PEERS
from outcomes import Row
from python_peers import PEERS
from race import race

CHECKOUT = Path(__file__).resolve().parents[3]
RESULTS_HEADING = "## Results\n\n"


def setting() -> str:
    about_cpu = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    cpu = ", family ".join(
        re.findall(r"^\s*(?:Model name|CPU family):\s*(.*)", about_cpu, re.MULTILINE)
    )
    locked = tomllib.loads((CHECKOUT / "benches/compare/Cargo.lock").read_text())["package"]
    versions = {it["name"]: it["version"] for it in locked if it["name"] in RUST_PEERS}
    packages = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime"}
    for peer in PEERS:
        package = packages.get(peer, peer.lower())
        versions[peer] = importlib.metadata.version(package)
    rust = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    listed = ", ".join(f"{peer} {version}" for peer, version in versions.items())
    return f"Measured on {cpu}, with Rust {rust}, {listed}."


def run(cases: list[Case], threads: int, seconds: float) -> list[Row]:
    print(f"\nThreads: {threads}. Times are in µs, with any relative error.\n\n{tables.HEADER}")
    rows = []
    for case in cases:
        rows.append(race(case, threads, seconds))
        print(tables.line(rows[-1]), flush=True)
    return rows


def publish(runs: dict[int, list[Row]], sweep: list[Row]) -> None:
    page = CHECKOUT / "docs/comparison.md"
    method = page.read_text().partition(RESULTS_HEADING)[0]
    page.write_text(method + RESULTS_HEADING + tables.results(setting(), runs))
    charts.ratios(runs[1], CHECKOUT / "docs/charts/ratios.png")
    charts.row_lengths(sweep, CHECKOUT / "docs/charts/row-lengths.png")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("filter", nargs="?", help="run only the cases with this in their name")
    scope.add_argument("--publish", action="store_true", help="rewrite the docs' table and charts")
    parser.add_argument("--seconds", type=float, default=1.0, help="of turns, for each case")
    arguments = parser.parse_args()
    cases = [case for case in SUITE if (arguments.filter or "") in case.name]
    if not cases:
        names = "\n".join(case.name for case in SUITE)
        sys.exit(f"{names}\ncompare: none of those cases has `{arguments.filter}` in its name")

    counts = sorted({1, len(os.sched_getaffinity(0))})
    runs = {threads: run(cases, threads, arguments.seconds) for threads in counts}
    print(f"\n{setting()}\n\n{tables.summary(runs)}")
    if arguments.publish:
        publish(runs, run(SWEEP, 1, arguments.seconds))


if __name__ == "__main__":
    main()
