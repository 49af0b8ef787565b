"""Writes the files that the tests of the example `npy` read. It needs NumPy."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent / "files"
COUNTING = np.arange(6).reshape(2, 3)
ARRAYS = {
    "c_order": COUNTING.astype(np.float32),
    "fortran_order": np.asfortranarray(COUNTING.astype(np.int16)),
    "half": COUNTING.astype(np.float16),
    "bool": COUNTING > 3,
    "complex": COUNTING * (1 + 2j),
    "scalar": np.float64(2.5),
    "empty": np.zeros((0, 3), np.uint8),
    "big_endian": COUNTING.astype(">f4"),
    "big_endian_fortran": np.asfortranarray(COUNTING.astype(">i2")),
    "bool_bytes": np.array([0xFF, 0, 2, 1], np.uint8).view(bool),
    "text": np.array(["one", "two"]),
}
for code in ["i2", "i4", "i8", "u2", "u4", "u8", "f2", "f8"]:
    ARRAYS[f"big_endian_{code}"] = COUNTING.astype(f">{code}")
for code in ["c8", "c16"]:
    ARRAYS[f"big_endian_{code}"] = (COUNTING * (1 + 2j)).astype(f">{code}")

for name, array in ARRAYS.items():
    np.save(FOLDER / name, array)
for version in [2, 3]:
    with (FOLDER / f"version_{version}.npy").open("wb") as file:
        np.lib.format.write_array(file, ARRAYS["c_order"], (version, 0))
with (FOLDER / "two_arrays.npy").open("wb") as file:
    np.save(file, ARRAYS["bool"])
    np.save(file, ARRAYS["c_order"])

WHOLE = (FOLDER / "c_order.npy").read_bytes()
(FOLDER / "cut_short.npy").write_bytes(WHOLE[:-4])

# NumPy no longer writes these, but loads them.
EDITED = {
    "trailing_byte": WHOLE + b"\n",
    "misaligned": WHOLE[:8] + bytes([WHOLE[8] - 1]) + WHOLE[9:].replace(b" \n", b"\n", 1),
    "python_2": WHOLE.replace(b"(2, 3), }  ", b"(2L, 3L), }", 1),
}
for name, content in EDITED.items():
    assert content != WHOLE
    (FOLDER / f"{name}.npy").write_bytes(content)
    assert np.array_equal(np.load(FOLDER / f"{name}.npy"), COUNTING)
