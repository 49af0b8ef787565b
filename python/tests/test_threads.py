"""The GIL, the number of threads, and other processes."""

import multiprocessing
import os
import subprocess
import sys
import threading

import lanefold
import numpy as np
import pytest

LARGE = np.random.default_rng(0).random(1 << 22)


def in_new_process(code, **variables):
    command = [sys.executable, "-I", "-c", f"import os, sys, numpy, lanefold\n{code}"]
    return subprocess.check_output(
        command, env=os.environ | variables, text=True, timeout=120
    ).split()


@pytest.mark.parametrize("call", [lanefold.sum, lanefold.median, lambda a: lanefold.move_max(a, 9)])
def test_other_threads_run_during_a_large_call(call):
    # With so long an interval, the other thread gets the GIL only if a call gives it up.
    interval, gate, ran = sys.getswitchinterval(), threading.Lock(), []
    call(LARGE)
    with gate:
        other = threading.Thread(target=lambda: ran.append(gate.acquire()))
        sys.setswitchinterval(1000)
        other.start()
    try:
        for _ in range(1000):
            if not ran:
                call(LARGE)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_the_thread_count_limits_threads_and_changes_no_bit():
    code = """
a, threads = numpy.random.default_rng(0).random(1 << 22), lambda: len(os.listdir("/proc/self/task"))
before = threads()
for count in (1, 3, 99):
    lanefold.set_num_threads(count)
    print(lanefold.var(a).hex(), lanefold.get_num_threads(), threads() > before)
"""
    words = in_new_process(code, RAYON_NUM_THREADS="4")
    assert len(set(words[::3])) == 1
    assert (words[1::3], words[2::3]) == (["1", "3", "4"], ["False", "True", "True"])


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_multiprocessing_after_a_large_call(method):
    expected = lanefold.var(LARGE)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(lanefold.var, [LARGE] * 2).get(120) == [expected] * 2


def test_the_baseline_is_in_the_wheel_and_dask_is_not_imported():
    code = "print(lanefold.instruction_set(), lanefold.sum([1.0] * 999), 'dask' in sys.modules)"
    assert in_new_process(code, LANEFOLD_ISA="baseline") == ["baseline", "999.0", "False"]
