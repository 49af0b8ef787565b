"""Runs each contender in a process of its own, so that each has its own build and thread pool.

Only the one whose turn it is runs. The rest are stopped, since idle pools spin and would take its cores.
"""

import json
import multiprocessing
import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import DTYPES, Case
from pipeline_peers import pipeline_ways
from python_peers import PEERS
from threadpoolctl import threadpool_limits

RUST_PEERS = ("ndarray", "candle-core", "hpt", "strided-kernel", "argminmax", "numkong")
PYTHON_PEERS = (*PEERS, "scikit-learn")
# Each Python process is forked from one that has imported the peers and has started no thread.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["python_peers", "contenders"])


class Contender(ABC):
    """`ways` names its ways, and the file `NAME.NUMBER` in the case's folder has each one's results."""

    def __init__(self, name: str, pid: int) -> None:
        self.name, self.pid = name, pid
        self.ways: list[str] = self.receive()
        os.kill(pid, signal.SIGSTOP)

    @abstractmethod
    def send(self, request: list[int]) -> None: ...

    @abstractmethod
    def receive(self) -> Any: ...

    def seconds(self, way: int, warm_ups: int, calls: int) -> float:
        os.kill(self.pid, signal.SIGCONT)
        self.send([way, warm_ups, calls])
        total: float = self.receive()
        os.kill(self.pid, signal.SIGSTOP)
        return total / calls

    @abstractmethod
    def close(self) -> None: ...


class RustContender(Contender):
    def __init__(self, program: Path, name: str, request: dict[str, Any]) -> None:
        command = [str(program), json.dumps(request | {"contender": name})]
        pools = dict.fromkeys(["RAYON_NUM_THREADS", "MATMUL_NUM_THREADS"], str(request["threads"]))
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | pools,
        )
        super().__init__(name, self.process.pid)

    def send(self, request: list[int]) -> None:
        if self.process.poll() is not None:
            raise EOFError(f"{self.name} ended with status {self.process.returncode}")
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def receive(self) -> Any:
        assert self.process.stdout
        if line := self.process.stdout.readline():
            return json.loads(line)
        raise EOFError(f"{self.name} ended with status {self.process.wait()}")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def serve(name: str, case: Case, request: dict[str, Any], pipe: Connection) -> None:
    threadpool_limits(request["threads"])
    torch.set_num_threads(request["threads"])
    inputs = [
        np.fromfile(it["file"], DTYPES[it["element"]]).reshape(it["shape"])
        for it in request["inputs"]
    ]
    if case.family == "Pipeline":
        ways = pipeline_ways(name, case, inputs)
    else:
        ways = PEERS[name](case, inputs) if name in PEERS else {}
    calls = list(ways.values())
    for number, call in enumerate(calls):
        results = call()
        if case.family == "Pipeline":
            listed = np.concatenate([np.asarray(part).ravel() for part in results])
        else:
            parts = results if isinstance(results, tuple) else (results,)
            listed = np.stack([np.asarray(part).ravel() for part in parts], axis=-1)
        listed.astype("f8").tofile(Path(request["folder"]) / f"{name}.{number}")
    pipe.send(list(ways))
    while True:
        number, warm_ups, count = pipe.recv()
        for repeats in (warm_ups, count):
            call, start = calls[number], time.perf_counter()
            for _ in range(repeats):
                call()
        pipe.send(time.perf_counter() - start)


class PythonContender(Contender):
    def __init__(self, name: str, case: Case, request: dict[str, Any]) -> None:
        self.pipe, theirs = FORKS.Pipe()
        self.process = FORKS.Process(target=serve, args=(name, case, request, theirs))
        self.process.start()
        theirs.close()
        assert self.process.pid
        super().__init__(name, self.process.pid)

    def send(self, request: list[int]) -> None:
        self.pipe.send(request)

    def receive(self) -> Any:
        return self.pipe.recv()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
