"""Checks and times every contender on one case."""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import exact
import numpy as np
from cases import Array, Case, element_of
from contenders import PYTHON_PEERS, RUST_PEERS, Contender, PythonContender, RustContender
from outcomes import Outcome, Row
from pipelines import Pipeline

BUILDS = Path(__file__).resolve().parents[3] / "target/compare"
PROGRAMS = {"lanefold": "release/ours", "roof": "release/ours", "hpt": "peers/hpt-peer"}
# In elements, read and written. On fewer, the fixed cost of a call is much of the time.
LEAST_FOR_PYTHON = 1 << 18
LEAST_FOR_ROOF = 1 << 12
# Arithmetic bounds these, or they make several passes.
WITHOUT_ROOF = ("AllPairs", "Nearest", "Pipeline")
TURN_SECONDS = 0.003
# A way that is this many times slower than the fastest peer takes only the first few turns.
HOPELESS = 3
FIRST_TURNS = 3
LEAST_TURNS = 9


@dataclass
class Runner:
    contender: Contender
    way: int
    error: float
    turns: list[float] = field(default_factory=list)

    def take_turn(self) -> None:
        last = self.turns[-1] if self.turns else self.contender.seconds(self.way, 0, 1)
        calls = ceil(TURN_SECONDS / last)
        # The first calls wake the threads and refill the caches, which a long call does not notice.
        warm_ups = max(calls // 2, 2) if last < 10 * TURN_SECONDS else 0
        self.turns.append(self.contender.seconds(self.way, warm_ups, calls))

    @property
    def outcome(self) -> Outcome:
        way = self.contender.ways[self.way]
        return Outcome(self.contender.name, way, statistics.median(self.turns), self.error)


def describe(case: Case, inputs: list[Array], folder: Path) -> dict[str, Any]:
    """Writes the inputs, and gives what a worker needs to know of the case."""
    files = []
    for number, array in enumerate(inputs):
        array.tofile(file := folder / f"input.{number}")
        files.append({"file": str(file), "element": element_of(array), "shape": array.shape})
    return vars(case) | {"inputs": files, "folder": str(folder)}


def traffic(case: Case, inputs: list[Array], results: Array) -> list[int]:
    """The bytes that a call reads, and those that it writes."""
    others = [] if case.lengths else inputs[1:]
    read = case.arrange(inputs[0]).nbytes + sum(array.nbytes for array in others)
    if case.family == "Bags":
        read = inputs[0][inputs[2]].nbytes
    if case.family == "Among":
        read = inputs[1][inputs[2]].nbytes + inputs[2].nbytes
    written = results.size * (
        8 if case.op.startswith("Arg") or case.window else 1 if case.op == "QuantizeI8" else 4
    )
    return [read, written]


def start(name: str, case: Case, request: dict[str, Any]) -> Contender:
    if name in PYTHON_PEERS:
        return PythonContender(name, case, request)
    return RustContender(BUILDS / PROGRAMS.get(name, "peers/peers"), name, request)


def take_turns(runners: list[Runner], seconds: float) -> None:
    turns, deadline = 0, np.inf
    while turns < LEAST_TURNS or time.monotonic() < deadline:
        for runner in runners:
            runner.take_turn()
        turns += 1
        if turns == FIRST_TURNS:
            peers = [it.outcome for it in runners if it.outcome.is_peer and it.outcome.is_right]
            limit = HOPELESS * min((peer.seconds for peer in peers), default=np.inf)
            runners = [it for it in runners if min(it.turns) < limit or not it.outcome.is_peer]
            deadline = time.monotonic() + seconds


def race(case: Case, threads: int, seconds: float) -> Row:
    inputs, names = case.inputs(), ["lanefold", *RUST_PEERS]
    size = sum(array.size for array in inputs)
    if isinstance(case, Pipeline):
        judge = partial(case.error, inputs, exact=case.exact(inputs))
        about: dict[str, Any] = {"traffic": [0, 0], "result_shape": []}
        names = ["lanefold"]
    else:
        results = exact.results(case, inputs)
        judge = partial(exact.error, case, exact=results)
        about = {"traffic": traffic(case, inputs, results), "result_shape": results.shape}
        size += results.size
    if size >= LEAST_FOR_PYTHON:
        names += PYTHON_PEERS
    if threads == 1 and size >= LEAST_FOR_ROOF and case.family not in WITHOUT_ROOF:
        names.append("roof")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        request = describe(case, inputs, folder) | about | {"threads": threads}
        runners, crashes = [], []
        for name in names:
            try:
                contender = stack.enter_context(closing(start(name, case, request)))
            except EOFError:
                crashes.append(name)
                continue
            for way in range(len(contender.ways)):
                found = np.fromfile(folder / f"{name}.{way}")
                error = 0.0 if name == "roof" else judge(found)
                runners.append(Runner(contender, way, error))
        take_turns(runners, seconds)
    outcomes, goal = [it.outcome for it in runners], case.goal if threads == 1 else None
    row = Row(case.name, about["traffic"][0], outcomes, crashes, goal)
    if not any(it.contender == "lanefold" and it.is_exact for it in row.outcomes):
        sys.exit(f"compare: lanefold has no right result for {case.name}: {row}")
    return row
