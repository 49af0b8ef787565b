"""A real cluster of two worker processes, with more data than both may hold."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import dask
import dask.array as da
import lanefold
import numpy as np
from distributed import Client, LocalCluster

CHUNKS, ROWS, COLUMNS, MEMORY_LIMIT = 120, 125_000, 8, 400e6


def test_a_worker_that_dies_changes_no_bit(tmp_path):
    def readings(block_id, fatal=None):
        if block_id[0] == CHUNKS // 2 and fatal is not None and not fatal.exists():
            fatal.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return np.random.default_rng(block_id[0]).random((ROWS, COLUMNS)) + 1e6

    def jobs(fatal):
        chunks = ((ROWS,) * CHUNKS, (COLUMNS,))
        a = da.map_blocks(readings, chunks=chunks, meta=np.zeros((0, 0)), fatal=fatal)
        assert a.nbytes > 2 * MEMORY_LIMIT
        labels = da.arange(len(a), chunks=ROWS) % 5
        return lanefold.var(a, 0), lanefold.argmax(a), lanefold.reduce_groups("mean", a, labels, 5)

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "memory_limit": MEMORY_LIMIT,
        "local_directory": tmp_path,
    }
    with (
        LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
        Client(cluster) as client,
    ):
        before = set(client.run(os.getpid).values())
        calm = dask.compute(*jobs(None))
        assert set(client.run(os.getpid).values()) == before
        disturbed = dask.compute(*jobs(tmp_path / "killed"))
        client.wait_for_workers(2, timeout=120)
        assert len(before - set(client.run(os.getpid).values())) == 1
    for first, second in zip(calm, disturbed, strict=True):
        assert first.tobytes() == second.tobytes()

    # Without its offset, which is exact, NumPy's plain sums of the data are accurate enough.
    sums, squares, peaks = 0, 0, []
    for number in range(CHUNKS):
        chunk = readings((number,)) - 1e6
        sums, squares = sums + chunk.reshape(-1, 5, COLUMNS).sum(0), squares + (chunk**2).sum(0)
        peaks.append((-chunk.max(), number * chunk.size + chunk.argmax()))
    count = CHUNKS * ROWS
    np.testing.assert_allclose(calm[0], squares / count - (sums.sum(0) / count) ** 2, rtol=1e-11)
    assert calm[1] == min(peaks)[1]
    np.testing.assert_allclose(calm[2], sums / (count / 5) + 1e6, rtol=1e-14)


def test_the_example():
    example = Path(__file__).parents[1] / "examples/stations.py"
    lines = subprocess.check_output(
        [sys.executable, example, "--chunks=4"], text=True, timeout=300
    ).splitlines()
    # The example gives station n a mean of n degrees and a spread of 5, and loses 2% of its readings.
    table = np.array([line.split() for line in lines[1:]], float)
    np.testing.assert_allclose(table[:, 1].sum(), 0.98 * 4e6, rtol=1e-3)
    np.testing.assert_allclose(table[:, 2:4], [[n, 5] for n in range(12)], atol=0.1)
