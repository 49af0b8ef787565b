"""A version of lanefold to measure."""

import tarfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..new_crate import CHECKOUT, run

# What each measurement yields: the name of a row, and its figure.
Rows = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Tree:
    source: Path
    # An empty folder for crates and their builds.
    scratch: Path

    def dependency(self, *features: str) -> str:
        """The lines of a manifest that depend on this version."""
        return (
            f"[dependencies]\nlanefold = {{ path = '{self.source}', features = {[*features]} }}\n"
        )

    def precompiled(self) -> list[tuple[str, str]]:
        """Each element type whose kernels this version can precompile, with the feature for it."""
        features = tomllib.loads((self.source / "Cargo.toml").read_text())["features"]
        prefix = "precompile-"
        return [(it.removeprefix(prefix), it) for it in features if it.startswith(prefix)]


def unpack(commit: str, folder: Path) -> Path:
    archive = folder / f"{commit}.tar"
    run("git", "archive", f"--output={archive}", commit, cwd=CHECKOUT)
    with tarfile.open(archive) as files:
        files.extractall(folder / commit, filter="data")
    return folder / commit
