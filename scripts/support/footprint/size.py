"""What one op on f32 adds to a new crate's binary."""

from ..new_crate import new_crate
from .cargo import cargo
from .programs import CALL, PLAIN_LOOP, TIMING, of_type
from .tree import Tree

STRIPPED = "[profile.release]\nstrip = true\n"


def added_bytes(tree: Tree) -> int:
    sizes = []
    for name, source, manifest in [("plain", PLAIN_LOOP, ""), ("user", CALL, tree.dependency())]:
        crate = new_crate(tree.scratch / name, of_type(source + TIMING), manifest + STRIPPED)
        seconds = cargo("build", "--release", cwd=crate).seconds
        sizes.append((crate / "target/release" / name).stat().st_size)
        print(f"{name}: {seconds:.0f} s from clean, {sizes[-1] / 1000:.0f} KB stripped")
    print(f"footprint: the op adds {(sizes[1] - sizes[0]) / 1000:.0f} KB")
    return sizes[1] - sizes[0]
