"""Finds a GPU, installs NVIDIA's compiler and headers, and builds the package of GPU tests."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
FOLDER = CHECKOUT / "target/gpu"
PACKAGE = ["--package=lanefold-gpu-tests", "--features=cuda", f"--target-dir={FOLDER}"]

# NVIDIA's wheel of NVRTC for each major version of CUDA, and the folder that it puts the library in.
NVRTC = {
    12: ("nvidia-cuda-nvrtc-cu12==12.9.86", "nvidia/cuda_nvrtc"),
    13: ("nvidia-cuda-nvrtc==13.0.88", "nvidia/cu13"),
}
NEWEST = max(NVRTC)
HEADERS = ("nvidia-cuda-runtime==13.0.88", "nvidia/cu13")


def driver_major() -> int | None:
    """The major version of CUDA that the driver has, if there is one and it sees a GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version, gpus = ctypes.c_int(), ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(gpus))
    driver.cuDriverGetVersion(ctypes.byref(version))
    return None if failed or not gpus.value else version.value // 1000


def install(requirement: str, inside: str) -> Path:
    """Installs a wheel in a folder of its own, once, and returns the folder `inside` that."""
    folder = FOLDER / "wheels" / requirement
    if not any(folder.glob("*.dist-info")):
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        pip += ["--root-user-action=ignore"]
        subprocess.run([*pip, "--no-deps", f"--target={folder}", requirement], check=True)
    return folder / inside


def install_nvrtc(major: int) -> Path:
    """The folder of the newest NVRTC that a driver of this version can use."""
    if major < min(NVRTC):
        sys.exit(f"the driver is for CUDA {major}, and lanefold needs {min(NVRTC)} or later")
    return install(*NVRTC[min(major, NEWEST)])


def with_libraries(folder: Path) -> dict[str, str]:
    """The environment, with `folder` first on the library search path."""
    path = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    return os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(path)}


def with_nvrtc() -> dict[str, str]:
    """An environment in which NVRTC loads: this machine's own, if it has one that suits its driver."""
    major, env = driver_major() or NEWEST, dict(os.environ)
    try:
        ctypes.CDLL(f"libnvrtc.so.{major}")
    except OSError:
        env = with_libraries(install_nvrtc(major) / "lib")
    # For a kernel that is in the driver's cache, NVRTC would report nothing on registers.
    return env | {"CUDA_CACHE_DISABLE": "1"}


def cargo(
    subcommand: str, *arguments: str, full: bool = False, capture: bool = False
) -> subprocess.CompletedProcess[str]:
    """Runs cargo on the package, and keeps its standard output, or with `capture` its errors too."""
    env = {name: value for name, value in os.environ.items() if name != "LANEFOLD_TEST_FULL"}
    env |= {"CARGO_PROFILE_DEV_DEBUG": "false"} | ({"LANEFOLD_TEST_FULL": "1"} if full else {})
    return subprocess.run(
        ["cargo", subcommand, "--quiet", *PACKAGE, *arguments],
        cwd=CHECKOUT,
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if capture else None,
        text=True,
        check=False,
    )


def build(*arguments: str, full: bool = False) -> dict[str, Path]:
    """Builds targets of the package, and returns each program by its name."""
    built = cargo("build", "--message-format=json-render-diagnostics", *arguments, full=full)
    if built.returncode != 0:
        sys.exit("the build for a GPU failed")
    messages = map(json.loads, built.stdout.splitlines())
    return {it["target"]["name"]: Path(it["executable"]) for it in messages if it.get("executable")}
