"""No files of the library or of the macro import each other in a circle."""

import graphlib
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
USE = re.compile(r"^(pub(?:\(\w+\))? )?use ([^;$]+);", re.MULTILINE)
INLINE_PATH = re.compile(r"(?<![$\w])(?:crate|super)(?:::\w+)+")

Module = tuple[str, ...]


def paths(tree: str) -> Iterator[list[str]]:
    """Each path of a `use`, which rustfmt leaves with at most one list in braces."""
    prefix, _, names = re.sub(r"\s+as\s+\w+|\s", "", tree).rstrip("}").partition("{")
    for name in filter(None, names.split(",")) if names else [""]:
        yield (prefix + name).split("::")


class Crate:
    def __init__(self, files: dict[str, str]) -> None:
        self.sources: dict[Module, str] = {}
        for file, source in files.items():
            *folders, name = file.removesuffix(".rs").split("/")
            module = (*folders,) if name in ("mod", "lib") else (*folders, name)
            self.sources[module] = re.sub(r"//.*", "", source.split("#[cfg(test)]\nmod")[0])

    def uses(self, module: Module, *, public: bool) -> Iterator[list[str]]:
        for match in USE.finditer(self.sources[module]):
            if bool(match[1]) == public:
                yield from paths(match[2])

    def home(self, module: Module, path: list[str]) -> Module | None:
        """The file that defines what `path` names, through any re-exports, unless another crate does."""
        if path[0] not in ("crate", "super") and (*module, path[0]) not in self.sources:
            return None
        for name in path:
            if name in ("crate", "super"):
                module = module[:-1] if name == "super" else ()
            elif (*module, name) in self.sources:
                module = (*module, name)
            else:
                return self.definition(module, name)
        return module

    def definition(self, module: Module, name: str) -> Module | None:
        for *source, exported in self.uses(module, public=True):
            home = (
                self.home(module, [*source, name]) if source and exported in (name, "*") else None
            )
            if exported == name and source:
                return home
            if home and re.search(rf"\bop {name}\b", self.sources[home]):
                return home
        return module

    def imports(self, module: Module) -> set[Module | None]:
        """The files that it names, in a `use` or in a path elsewhere."""
        code = re.sub(r"(?m)^\s*(pub\S* )?use [^;]+;", "", self.sources[module])
        inline = [path.split("::") for path in INLINE_PATH.findall(code)]
        named = [*self.uses(module, public=False), *inline]
        return {self.home(module, path) for path in named} - {module}

    def circle(self) -> list[str]:
        imports = {module: self.imports(module) for module in self.sources}
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            return ["::".join(module) for module in reversed(error.args[1])]
        return []


class Imports(unittest.TestCase):
    def test_there_is_no_circle(self):
        for root in (CHECKOUT / "src", CHECKOUT / "macros/src"):
            files = {it.relative_to(root).as_posix(): it.read_text() for it in root.rglob("*.rs")}
            self.assertEqual(Crate(files).circle(), [])

    def test_a_circle_through_a_re_export_is_found(self):
        files = {
            "lib.rs": "pub use b::c::{C, D};",
            "a.rs": "use crate::C;",
            "b/mod.rs": "",
            "b/c.rs": "use std::fmt;\nuse super::super::a::A;",
        }
        self.assertEqual(set(Crate(files).circle()), {"a", "b::c"})
