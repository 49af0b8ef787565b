"""Runs the benchmark for a GPU, and adds the time of torch.segment_reduce to each case of slices."""

import argparse
import statistics
import subprocess
import time

import torch

# As in main.rs.
BATCHES, CALLS = 5, 10


def offsets(kind: str, length: int, total: int) -> torch.Tensor:
    """Those of main.rs."""
    numbers = torch.arange(2 * total // length + 1000)
    lengths = torch.full_like(numbers, length)
    if kind == "mix":
        lengths = torch.where(numbers % 1000 == 0, 500 * length, numbers % length)
    ends = lengths.cumsum(0)
    return torch.cat([ends.new_zeros(1), ends[ends <= total]])


def microseconds(op: str, x: torch.Tensor, ends: torch.Tensor) -> float:
    x, ends = x[: int(ends[-1])], ends.to(x.device)

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            torch.segment_reduce(x, op.lower(), offsets=ends)
        if x.is_cuda:
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls * 1e6

    batch(1)
    return statistics.median(batch(CALLS) for _ in range(BATCHES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built benchmark")
    parser.add_argument("--mebibytes", type=int, default=2048)
    parser.add_argument("--device", default="cuda", help="where PyTorch runs")
    arguments = parser.parse_args()
    ours = subprocess.check_output([arguments.program, str(arguments.mebibytes)], text=True)
    total = arguments.mebibytes << 18
    x = (torch.arange(total, device=arguments.device) % 1021).float() / 7
    for line in ours.splitlines():
        match line.split("\t"):
            case ["# op", *_]:
                line += f"\tµs in torch {torch.__version__}\tspeed-up"
            case [op, "slices" | "mix" as kind, length, own, _]:
                theirs = microseconds(op, x, offsets(kind, int(length), total))
                line += f"\t{theirs:.1f}\t{theirs / float(own):.2f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
