"""Builds the stand-ins for the driver and for NVRTC, which run the generated source on the CPU."""

import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .toolkit import FOLDER, HEADERS, NEWEST, install, install_nvrtc, with_libraries

SOURCES = Path(__file__).parent
BUILT = FOLDER / "stand-in"

KERNEL_FLAGS = [
    "-std=c++17",
    "-O1",
    "-shared",
    "-fPIC",
    "-pipe",
    "-march=native",
    "-fno-math-errno",
    "-fno-exceptions",
    "-fno-strict-aliasing",
    "-nostdlib",
    # What C leaves undefined stops the test, since a GPU could do something else there.
    "-fsanitize=alignment,bounds,shift,signed-integer-overflow,float-cast-overflow",
    "-fsanitize-undefined-trap-on-error",
    "-DSTAND_IN_DEVICE_CODE",
    f"-include{SOURCES / 'device.h'}",
]


def build() -> dict[str, str]:
    """Returns an environment in which a program loads them."""
    shutil.rmtree(BUILT, ignore_errors=True)
    (BUILT / "kernels").mkdir(parents=True)
    (BUILT / "kernel-flags").write_text(shlex.join(KERNEL_FLAGS))
    headers = [f"-isystem{it / 'include'}" for it in (install(*HEADERS), install_nvrtc(NEWEST))]

    def link(name: str, *sources: str) -> None:
        # A fortified longjmp would refuse to change stacks.
        flags = ["-std=c++17", "-O1", "-shared", "-fPIC", "-U_FORTIFY_SOURCE"]
        flags += ["-Wall", "-Wextra", "-Werror", f"-Wl,-soname={name}", *headers]
        subprocess.run(["g++", *flags, *sources, "-o", BUILT / name], cwd=SOURCES, check=True)

    with ThreadPoolExecutor() as pool:
        driver = pool.submit(link, "libcuda.so.1", "driver.cpp", "warps.cpp")
        link(f"libnvrtc.so.{NEWEST}", "nvrtc.cpp")
        driver.result()
    # cudarc, which some tests use, would otherwise find a real driver first.
    (BUILT / "libcuda.so").symlink_to("libcuda.so.1")
    return with_libraries(BUILT) | {"STAND_IN_FOLDER": str(BUILT)}


def has_refused_a_kernel() -> bool:
    """Whether g++ has had anything to say of one, since the stand-ins were built."""
    return any(log.stat().st_size for log in (BUILT / "kernels").glob("*.log"))
