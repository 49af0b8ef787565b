"""Runs Cargo, and tells what that cost."""

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

from ..new_crate import run


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    crates: int


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def cargo(*arguments: str, cwd: Path) -> Cost:
    """The cost of a build, without its downloads."""
    run("cargo", "fetch", "--quiet", cwd=cwd)
    start, cpu_start = time.monotonic(), children_cpu_seconds()
    output = run(
        "cargo", *arguments, "--quiet", "--message-format=json-render-diagnostics", cwd=cwd
    )
    messages = map(json.loads, output.splitlines())
    built = {it["package_id"] for it in messages if it.get("fresh") is False}
    return Cost(time.monotonic() - start, children_cpu_seconds() - cpu_start, len(built))
