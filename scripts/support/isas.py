"""Reads isas.txt."""

from pathlib import Path
from typing import NamedTuple


class Isa(NamedTuple):
    machine: str
    register: str


LINES = Path(__file__).with_suffix(".txt").read_text().splitlines()
ROWS = [line.split() for line in LINES if not line.startswith("#")]
ISAS = {name: Isa(machine, register) for name, machine, register in ROWS}


def is_arm(isa: str) -> bool:
    return ISAS[isa].machine == "aarch64"
