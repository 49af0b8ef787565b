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
from cases import SINGLE_REDUCTIONS, SWEEP, WHOLE_JOBS, Case
from contenders import PYTHON_PEERS, RUST_PEERS
from outcomes import Row
from pipelines import PIPELINES
from race import race

CHECKOUT = Path(__file__).resolve().parents[3]
FIGURES = CHECKOUT / "docs/figures"
INTRODUCTION = """# Times beside other libraries

This page lists each library's time in each case, in µs. `scripts/compare --publish` writes it, and
[the comparison](../comparison.md) gives the method and explains the marks.
"""
KINDS = {"Whole jobs": WHOLE_JOBS, "Pipelines": PIPELINES, "Single reductions": SINGLE_REDUCTIONS}


def setting() -> str:
    about_cpu = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
    cpu = ", family ".join(
        re.findall(r"^\s*(?:Model name|CPU family):\s*(.*)", about_cpu, re.MULTILINE)
    )
    locked = tomllib.loads((CHECKOUT / "benches/compare/Cargo.lock").read_text())["package"]
    versions = {it["name"]: it["version"] for it in locked if it["name"] in RUST_PEERS}
    packages = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime"}
    for peer in PYTHON_PEERS:
        package = packages.get(peer, peer.lower())
        versions[peer] = importlib.metadata.version(package)
    rust = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    listed = ", ".join(f"{peer} {version}" for peer, version in versions.items())
    has_avx512 = "has" if "avx512_vbmi2" in about_cpu else "lacks"
    return f"Measured on {cpu}, which {has_avx512} AVX-512, with Rust {rust}, {listed}."


def run(cases: list[Case], threads: int, seconds: float) -> list[Row]:
    rows = []
    for case in cases:
        rows.append(race(case, threads, seconds))
        print(threads, *tables.verdict(rows[-1]), sep=" | ", file=sys.stderr)
    return rows


def publish(results: str, runs: tables.Runs, sweep: list[Row]) -> None:
    (FIGURES / "comparison.md").write_text(f"{INTRODUCTION}\n{results}")
    charts.ratios(runs["Whole jobs", 1] + runs["Pipelines", 1], FIGURES / "whole-jobs.png")
    charts.ratios(runs["Single reductions", 1], FIGURES / "single-reductions.png")
    charts.row_lengths(sweep, FIGURES / "row-lengths.png")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "filter", nargs="?", help="a pattern in the kind or name of the cases to run"
    )
    scope.add_argument("--publish", action="store_true", help="rewrite the docs' tables and charts")
    parser.add_argument("--seconds", type=float, default=1.0, help="of turns, for each case")
    parser.add_argument("--serial", action="store_true", help="run only on one thread")
    arguments = parser.parse_args()
    chosen = {
        kind: [it for it in cases if re.search(arguments.filter or "", f"{kind}: {it.name}")]
        for kind, cases in KINDS.items()
    }
    if not any(chosen.values()):
        names = "\n".join(f"{kind}: {it.name}" for kind, cases in KINDS.items() for it in cases)
        sys.exit(f"{names}\ncompare: none of those cases matches `{arguments.filter}`")

    counts = sorted({1, 1 if arguments.serial else len(os.sched_getaffinity(0))})
    runs = {
        (kind, threads): run(cases, threads, arguments.seconds)
        for kind, cases in chosen.items()
        for threads in counts
        if cases
    }
    results = tables.results(setting(), runs)
    print(results)
    if arguments.publish:
        publish(results, runs, run(SWEEP, 1, arguments.seconds))


if __name__ == "__main__":
    main()
