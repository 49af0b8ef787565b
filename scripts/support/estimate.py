"""llvm-mca's estimate of a hot loop's speed, for CPUs that cannot run it here."""

import re
import subprocess
import sys

from .isas import is_arm

TURNS = 200
X86_LOAD = re.compile(r"\t\w+\t.*, (\w+) ptr \[(?!r[si]p)")
X86_BYTES = {"dword": 4, "qword": 8, "xmmword": 16, "ymmword": 32, "zmmword": 64}
NEON_LOAD = re.compile(r"\tld(u?r|p)\t([sdq])\d+.*\[(?!sp|x29)")
NEON_BYTES = {"s": 4, "d": 8, "q": 16}


def loaded_bytes(loop: list[str]) -> int:
    """What one turn loads, other than from the stack. That includes any partial results."""
    total = 0
    for line in loop:
        if load := X86_LOAD.match(line):
            total += X86_BYTES.get(load[1], 0)
        elif load := NEON_LOAD.match(line):
            total += NEON_BYTES[load[2]] * (2 if load[1] == "p" else 1)
    return total


def estimate(loop: list[str], isa: str, cpu: str) -> str:
    """It assumes that every load hits the first-level cache, and that every line of the loop runs."""
    triple, preamble = ("aarch64", []) if is_arm(isa) else ("x86_64", [".intel_syntax noprefix"])
    command = ["llvm-mca", f"-mtriple={triple}", f"-mcpu={cpu}", f"-iterations={TURNS}"]
    try:
        run = subprocess.run(
            command, input="\n".join(preamble + loop), capture_output=True, text=True, check=False
        )
    except FileNotFoundError:
        sys.exit("asm: --estimate needs llvm-mca, which comes with LLVM")
    total = re.search(r"Total Cycles: +(\d+)", run.stdout)
    if run.returncode != 0 or not total:
        sys.exit(f"asm: llvm-mca failed for {cpu}:\n{run.stderr}")
    cycles, loaded = int(total[1]) / TURNS, loaded_bytes(loop)
    return f"estimate for {cpu}: {cycles:.1f} cycles a turn, {loaded / cycles:.0f} bytes loaded a cycle"
