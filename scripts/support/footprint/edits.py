"""What a rebuild costs after a small edit, in a crate with five ops in use."""

from ..new_crate import new_crate
from .cargo import cargo
from .programs import DECLARED_AT_ROOT, DECLARED_IN_MODULE, FIVE_OPS, edited, of_type
from .tree import Rows, Tree


def rebuild(tree: Tree, program: str, manifest: str, *flags: str) -> str:
    crate = new_crate(tree.scratch / "user", program, manifest)
    cargo("build", *flags, cwd=crate)
    (crate / "src/main.rs").write_text(edited(program))
    return f"{cargo('build', *flags, cwd=crate).cpu_seconds:.1f} CPU-seconds"


def release_edits(tree: Tree) -> Rows:
    name = "A release rebuild after an edit"
    yield name, rebuild(tree, of_type(FIVE_OPS), tree.dependency(), "--release")
    for element, feature in tree.precompiled():
        figure = rebuild(tree, of_type(FIVE_OPS, element), tree.dependency(feature), "--release")
        yield f"{name}, with `{feature}`", figure


def debug_edits(tree: Tree) -> Rows:
    for place, program in [
        ("at the crate's root", DECLARED_AT_ROOT),
        ("inside a module", DECLARED_IN_MODULE),
    ]:
        figure = rebuild(tree, of_type(program), tree.dependency())
        yield f"A debug edit below a `reductions!` {place}", figure
