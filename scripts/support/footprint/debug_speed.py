"""How long a sum of rows takes in debug builds, as a multiple of a release build's time."""

from ..new_crate import new_crate, run
from .programs import CALL, TIMING, of_type
from .tree import Rows, Tree

FAST = "opt-level = 3\ndebug-assertions = false\noverflow-checks = false\n"
DEPENDENCIES_OPTIMISED = f'[profile.dev.package."*"]\n{FAST}'
LANEFOLD_OPTIMISED = f"[profile.dev.package.lanefold]\n{FAST}"
CALL_APART = (
    "[workspace]\n[dependencies]\nkernels = { path = 'kernels' }\n"
    f"{DEPENDENCIES_OPTIMISED}[profile.dev.package.kernels]\n{FAST}"
)


def nanoseconds(tree: Tree, source: str, manifest: str, *flags: str) -> int:
    crate = new_crate(tree.scratch / "user", source + TIMING, manifest)
    return int(run("cargo", "run", "--quiet", *flags, cwd=crate))


def debug_speeds(tree: Tree) -> Rows:
    lanefold = tree.dependency()
    new_crate(tree.scratch / "user/kernels", of_type(CALL), lanefold, "lib.rs")
    settings = [
        ("nothing set", "f32", CALL, lanefold),
        ("dependencies optimised", "f32", CALL, lanefold + DEPENDENCIES_OPTIMISED),
        ("the call in an optimised crate", "f32", "use kernels::sums;", CALL_APART),
        ("`opt-level = 1`", "f32", CALL, lanefold + "[profile.dev]\nopt-level = 1\n"),
    ]
    for element, feature in tree.precompiled():
        manifest = tree.dependency(feature) + LANEFOLD_OPTIMISED
        settings.append((f"`{feature}` and lanefold optimised", element, CALL, manifest))
    release = {
        element: nanoseconds(tree, of_type(CALL, element), lanefold, "--release")
        for element in {element for _, element, _, _ in settings}
    }
    for setting, element, source, manifest in settings:
        debug = nanoseconds(tree, of_type(source, element), manifest)
        yield f"A debug build, with {setting}", f"{debug / release[element]:.1f}× release"
