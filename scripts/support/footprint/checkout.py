"""What commands in a new checkout compile before they run."""

from .cargo import cargo
from .tree import Rows, Tree


def from_clean(tree: Tree, *arguments: str) -> str:
    cost = cargo(*arguments, f"--target-dir={tree.scratch / arguments[0]}", cwd=tree.source)
    return f"{cost.crates} crates, {cost.cpu_seconds:.0f} CPU-seconds"


def first_command(tree: Tree) -> Rows:
    yield "The README's first command", from_clean(tree, "build", "--release", "--example=digits")


def first_benchmark(tree: Tree) -> Rows:
    name = "`cargo bench --features avx512`, to its first result"
    yield name, from_clean(tree, "bench", "--features=avx512", "--no-run")
