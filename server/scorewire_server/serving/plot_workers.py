"""Plots are drawn in other processes, since matplotlib can be neither interrupted nor told how much memory to use."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import psutil

from scorewire.v1 import plots_pb2
from scorewire_server.errors import LimitExceeded
from scorewire_server.service.call import Call
from scorewire_server.serving.account import Account
from scorewire_server.serving.budget import MemoryBudget

_LOOK_SECONDS = 0.01
_MARGIN_BYTES = 24 << 20  # what a worker can take between two looks
_KEPT_BYTES = 160 << 20  # matplotlib itself is about half of this
_KEPT_SECONDS = 600


class _Worker:
    def __init__(self, memory_bytes: int) -> None:
        command = [sys.executable, "-P", "-m", "scorewire_server.serving.plot_process", str(memory_bytes)]
        settings = {name: value for name, value in os.environ.items() if name != "SCOREWIRE_ADMIN_TOKEN"}
        self._process = psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the server's log holds only JSON
            env=settings | {"OPENBLAS_NUM_THREADS": "1"},
            process_group=0,  # Ctrl-C is for the server, which lets plots finish
        )
        self._courier = ThreadPoolExecutor(1, "scorewire-plot")
        self.last_used = time.monotonic()

    def draw(self, request: bytes, call: Call) -> bytes | Exception:
        """Claims the process's memory as it grows, and pauses it while the claim waits."""
        answer, claimed = self._courier.submit(self._ask, request), 0
        while True:
            if (needed := self.resident_bytes() + _MARGIN_BYTES) > claimed:
                with suppress(psutil.NoSuchProcess):
                    self._process.suspend()
                    call.reserve(needed - claimed)
                    claimed = needed
                    self._process.resume()
            if wait([answer], _LOOK_SECONDS).done:
                self.last_used = time.monotonic()
                return answer.result()
            call.check()

    def _ask(self, request: bytes) -> bytes | Exception:
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            return MemoryError()

    def resident_bytes(self) -> int:
        try:
            return self._process.memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        self._process.wait()
        self._courier.shutdown()
        with suppress(OSError), self._process.stdin, self._process.stdout:
            pass


class PlotWorkers:
    """Each token draws one plot at a time. One worker is kept between plots, while the memory is not needed."""

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget = budget
        self._lock = threading.Lock()
        self._easels: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._spare: _Worker | None = None

    def draw(self, request: plots_pb2.PlotRequest, call: Call, account: Account) -> plots_pb2.PlotResponse:
        data, held = request.SerializeToString(), account.held
        with self._lock:
            easel = self._easels[account.party]
        with call.aside():
            account.is_queued = True
            while not easel.acquire(timeout=0.1):
                call.check()
            account.is_queued = False
            try:
                answer = self._draw(data, call)
            finally:
                easel.release()
        if isinstance(answer, MemoryError):
            raise LimitExceeded(
                f"the plot needs more than the server's memory limit of {self._budget.limit >> 20:,} MiB: "
                "make it smaller, or give it fewer points"
            )
        if isinstance(answer, Exception):
            raise answer
        self._budget.set(account, held=held + 3 * len(answer))
        return plots_pb2.PlotResponse.FromString(answer)

    def _draw(self, request: bytes, call: Call) -> bytes | Exception:
        worker: _Worker | None = self._swap(None)
        if worker and not worker.resident_bytes():  # something killed it while it was idle
            worker.kill()
            worker = None
        worker = worker or _Worker(self._budget.limit)
        try:
            answer = worker.draw(request, call)
            if not isinstance(answer, MemoryError) and worker.resident_bytes() < _KEPT_BYTES:
                worker = self._swap(worker)
            return answer
        finally:
            if worker:
                worker.kill()

    def _swap(self, worker: _Worker | None) -> _Worker | None:
        with self._lock:
            worker, self._spare = self._spare, worker
        return worker

    def patrol(self) -> None:
        if spare := self._spare:
            is_in_the_way = self._budget.used + spare.resident_bytes() > self._budget.limit
            if is_in_the_way or time.monotonic() - spare.last_used > _KEPT_SECONDS:
                self.close()

    def close(self) -> None:
        if spare := self._swap(None):
            spare.kill()
