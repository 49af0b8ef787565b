"""A user's crate, outside the checkout."""

import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# Settings of this shell that a user's build would not have.
INHERITED = ("RUSTFLAGS", "CARGO_TARGET_DIR", "CARGO_PROFILE_", "LANEFOLD_")


def run(*command: str | Path, cwd: Path) -> str:
    """What the command prints. It raises an error if the command fails."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
    return subprocess.check_output(command, cwd=cwd, env=env, text=True)


def new_crate(folder: Path, source: str, manifest: str = "", file: str = "main.rs") -> Path:
    """Writes a crate that is named after its folder, over any that is there."""
    (folder / "src").mkdir(parents=True, exist_ok=True)
    (folder / "src" / file).write_text(source)
    package = f'[package]\nname = "{folder.name}"\nversion = "0.0.0"\nedition = "2024"\n'
    (folder / "Cargo.toml").write_text(f"{package}\n{manifest}")
    return folder


def repository(folder: Path) -> str:
    """The URL of a new repository of the working tree, so that uncommitted changes count."""
    git = ["git", f"--git-dir={folder}", f"--work-tree={CHECKOUT}"]
    run("git", "init", "--quiet", "--bare", folder, cwd=CHECKOUT)
    run(*git, "add", "--all", cwd=CHECKOUT)
    author = ["-c", "user.name=lanefold", "-c", "user.email=lanefold@example.invalid"]
    run(*git, *author, "commit", "--quiet", "--no-gpg-sign", "--message=Try", cwd=CHECKOUT)
    return folder.as_uri()
