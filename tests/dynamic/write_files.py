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
    "text": np.array(["one", "two"]),
}

for name, array in ARRAYS.items():
    np.save(FOLDER / name, array)
(FOLDER / "cut_short.npy").write_bytes((FOLDER / "c_order.npy").read_bytes()[:-4])
