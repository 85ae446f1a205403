"""Blocks on a Dask cluster."""

import contextlib
import pickle
import threading
import time
import uuid
import zlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import distributed
import numpy as np

from scorewire_server.errors import NotConfigured, ServiceError, Unavailable
from scorewire_server.executors.work import Waiting, Work

_TASK_SECONDS = 0.25  # Dask cannot stop a running task, so this bounds the time to cancel
_TASK_RESULT_BYTES = 8 << 20
_FEWEST_TASKS = 24  # so that workers finish together, even where the estimate of time is too low
_QUEUED_PER_THREAD = 6
_POLL_SECONDS = 0.1
_FETCH_SECONDS = 10
_CONNECT_SECONDS = 5
_PATIENCE_SECONDS = 30  # with no worker, as while one restarts
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("metrics/**/*.py"))))


def _run_blocks(function: Callable[[Any, Any], Any], blocks: bytes, shared: Any, sources: int) -> bytes:
    """Both ways go as one string of bytes, since Dask would send each of many small arrays as a frame of its own."""
    if sources != _SOURCES:
        raise NotConfigured("a Dask worker runs another version of scorewire than the server")
    return pickle.dumps([function(block, shared) for block in pickle.loads(blocks)])


class ClusterExecutor:
    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._lock = threading.Lock()
        self._client: Any = None
        self._jobs: dict[_Dispatch, str] = {}  # with their tokens' names

    def connect(self) -> Any:
        """The client, connected anew if the scheduler was lost."""
        with self._lock:
            if self._client is None or self._client.status != "running":
                self.close()
                try:
                    self._client = distributed.Client(self._scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                except (OSError, ValueError) as error:
                    raise Unavailable(f"cannot reach the Dask scheduler at {self._scheduler}") from error
            return self._client

    def run[Output](self, work: Work[Output], call: Waiting, token_name: str) -> Generator[Output]:
        """Workers take tasks in order, so a token's jobs divide one job's length of queue, and get one job's share."""
        client = self.connect()
        dispatch = _Dispatch(client, work, self._scheduler)
        self._jobs[dispatch] = token_name
        try:
            yield from dispatch.results(call, lambda: 1 / list(self._jobs.values()).count(token_name))
        except ServiceError:
            raise
        except Exception as error:
            raise self._failure(client, error) from error
        finally:
            del self._jobs[dispatch]
            dispatch.cancel()

    def _failure(self, client: Any, error: Exception) -> Unavailable:
        if client.status != "running" or isinstance(error, OSError):
            return Unavailable(f"lost the Dask scheduler at {self._scheduler}")
        return Unavailable(f"the Dask cluster at {self._scheduler} failed: {type(error).__name__}: {error}")

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with contextlib.suppress(OSError):
                client.close(timeout=1)


@dataclass
class _Task:
    blocks: Sequence[Any]
    worker: str | None = None
    future: Any = None


class _Dispatch:
    """One job's tasks, each tied to a worker.

    Left to itself, Dask keeps short tasks where their shared arrays already are, drops the copy of a worker that
    is idle for a moment, and then fetches it again.
    """

    def __init__(self, client: Any, work: Work[Any], scheduler: str) -> None:
        self._client, self._work, self._scheduler = client, work, scheduler
        count = len(work.blocks)
        by_time, by_size = int(_TASK_SECONDS * count / work.seconds), _TASK_RESULT_BYTES // max(1, work.output_bytes)
        step = max(1, min(by_time, by_size, count // _FEWEST_TASKS))
        self._waiting = deque(_Task(work.blocks[start : start + step]) for start in range(0, count, step))
        self._queued: deque[_Task] = deque()
        self._shipped: Any = None
        self._held: dict[str, Any] = {}

    def results(self, call: Waiting, share: Callable[[], float]) -> Generator[Any]:
        # A task's result, unlike scattered data, can be made again when the workers that hold it die.
        self._shipped = self._submit(_Shipment(self._work.shared))
        staffed = time.monotonic()
        while self._waiting or self._queued:
            call.check()
            if self._client.status != "running":
                raise ConnectionError
            outputs = []
            with call.aside():
                # Not `nthreads`, which counts workers that are paused for lack of memory and would never run a task.
                if threads := self._client.sync(self._client.scheduler.ncores_running):
                    staffed = time.monotonic()
                    self._place(threads, share())
                    outputs = self._take_first()
                elif time.monotonic() - staffed > _PATIENCE_SECONDS:
                    raise Unavailable(f"the Dask cluster at {self._scheduler} has no workers that are running")
                else:
                    time.sleep(_POLL_SECONDS)
            yield from outputs

    def _place(self, threads: dict[str, int], share: float) -> None:
        """Give new tasks, and those of workers that are gone or paused, to the least busy workers."""
        while self._waiting and len(self._queued) < share * _QUEUED_PER_THREAD * sum(threads.values()):
            self._queued.append(self._waiting.popleft())
        self._held = {worker: held for worker, held in self._held.items() if worker in threads}
        busy = Counter(task.worker for task in self._queued if task.future is not None and not task.future.done())
        for task in self._queued:
            if task.worker not in threads and not (task.future and task.future.done()):
                worker = task.worker = min(threads, key=lambda each: busy[each] / threads[each])
                busy[worker] += 1
                if worker not in self._held:
                    self._held[worker] = self._submit(_hold, self._shipped, workers=[worker])
                arguments = self._work.function, pickle.dumps(task.blocks), self._held[worker], _SOURCES
                task.future = self._submit(_run_blocks, *arguments, workers=[worker])

    def _take_first(self) -> list[Any]:
        """The oldest task's outputs, or none if they are not ready soon."""
        future = self._queued[0].future
        try:
            with self._client.as_current():
                distributed.wait(future, timeout=_POLL_SECONDS)
            data = future.result(timeout=_FETCH_SECONDS)  # its worker may have died just now
        except TimeoutError:
            return []
        self._queued.popleft()
        return pickle.loads(data)

    def _submit(self, function: Any, *arguments: Any, **placing: Any) -> Any:
        return self._client.submit(function, *arguments, key=f"scorewire-{uuid.uuid4().hex}", **placing)

    def cancel(self) -> None:
        if self._shipped is not None and self._client.status == "running":
            with contextlib.suppress(OSError):
                self._client.cancel([self._shipped])  # and with it all that depends on it


def _hold(shared: Any) -> Any:
    """The same arrays under a key of one worker's own, which Dask will not drop as a spare copy.

    Dask may leave an array that it received at any address, and kernels need them aligned, so those are copied.
    """
    buffers: list[pickle.PickleBuffer] = []
    outline = pickle.dumps(shared, protocol=5, buffer_callback=buffers.append)
    contents = (np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers)
    return pickle.loads(outline, buffers=[each.copy() if each.ctypes.data % 8 else each for each in contents])


class _Shipment:
    """What the blocks share, as a task. Dask looks inside a task's arguments, but passes a callable on whole."""

    def __init__(self, contents: Any) -> None:
        self._contents = contents

    def __call__(self) -> Any:
        return self._contents
