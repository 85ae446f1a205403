"""Blocks on a Dask cluster."""

import contextlib
import pickle
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import distributed

from scorewire_server.errors import NotConfigured, ServiceError, Unavailable
from scorewire_server.metrics.retrieval.figures import Plan, Sums
from scorewire_server.metrics.retrieval.jit import SOURCES
from scorewire_server.metrics.retrieval.job import Job, score
from scorewire_server.metrics.retrieval.layout import Gallery, Queries

_TASK_SECONDS = 0.25  # Dask cannot stop a running task, so this bounds the time to cancel
_TASK_RESULT_BYTES = 8 << 20
_QUEUED_PER_THREAD = 6
_POLL_SECONDS = 0.1
_FETCH_SECONDS = 10
_CONNECT_SECONDS = 5
_PATIENCE_SECONDS = 30  # with no worker, as while one restarts


def _score_blocks(queries: Queries, block_rows: int, shared: tuple[Gallery, Plan], sources: int) -> bytes:
    if sources != SOURCES:
        raise NotConfigured("a Dask worker runs another version of scorewire than the server")
    gallery, plan = shared
    # As one string of bytes, since Dask would send each of the many small arrays as a frame of its own.
    return pickle.dumps([score(block, gallery, plan) for block in queries.split(block_rows)])


class ClusterExecutor:
    def __init__(self, scheduler: str) -> None:
        self._scheduler = scheduler
        self._lock = threading.Lock()
        self._client: Any = None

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

    def run(self, job: Job, check: Callable[[], None]) -> Generator[Sums, None, None]:
        client = self.connect()
        dispatch = _Dispatch(client, job, self._scheduler)
        try:
            yield from dispatch.results(check)
        except ServiceError:
            raise
        except Exception as error:
            raise self._failure(client, error) from error
        finally:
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
    queries: Queries
    worker: str | None = None
    future: Any = None


class _Dispatch:
    """One job's tasks, each tied to a worker.

    Left to itself, Dask keeps short tasks where the gallery already is, drops the copy of a worker that is idle for a
    moment, and then fetches it again.
    """

    def __init__(self, client: Any, job: Job, scheduler: str) -> None:
        self._client, self._job, self._scheduler = client, job, scheduler
        block_seconds = job.seconds * job.block_rows / len(job.queries.codes)
        blocks = max(1, min(int(_TASK_SECONDS / block_seconds), _TASK_RESULT_BYTES // job.sums_bytes()))
        self._waiting = deque(map(_Task, job.queries.split(blocks * job.block_rows)))
        self._queued: deque[_Task] = deque()
        self._shipped: Any = None
        self._held: dict[str, Any] = {}

    def results(self, check: Callable[[], None]) -> Generator[Sums, None, None]:
        # A task's result, unlike scattered data, can be made again when the workers that hold it die.
        self._shipped = self._submit(_Shipment(self._job.gallery, self._job.plan))
        staffed = time.monotonic()
        while self._waiting or self._queued:
            check()
            if self._client.status != "running":
                raise ConnectionError
            if threads := self._client.nthreads():
                staffed = time.monotonic()
                self._place(threads)
                yield from self._take_first()
            elif time.monotonic() - staffed > _PATIENCE_SECONDS:
                raise Unavailable(f"the Dask cluster at {self._scheduler} has no workers")
            else:
                time.sleep(_POLL_SECONDS)

    def _place(self, threads: dict[str, int]) -> None:
        """Give new tasks, and those of workers that are gone, to the least busy workers."""
        while self._waiting and len(self._queued) < _QUEUED_PER_THREAD * sum(threads.values()):
            self._queued.append(self._waiting.popleft())
        self._held = {worker: held for worker, held in self._held.items() if worker in threads}
        busy = Counter(task.worker for task in self._queued if task.future is not None and not task.future.done())
        for task in self._queued:
            if task.worker not in threads:
                worker = task.worker = min(threads, key=lambda each: busy[each] / threads[each])
                busy[worker] += 1
                if worker not in self._held:
                    self._held[worker] = self._submit(_hold, self._shipped, workers=[worker])
                arguments = task.queries, self._job.block_rows, self._held[worker], SOURCES
                task.future = self._submit(_score_blocks, *arguments, workers=[worker])

    def _take_first(self) -> list[Sums]:
        """The oldest task's sums, or none if they are not ready soon."""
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


def _hold(shared: tuple[Gallery, Plan]) -> tuple[Gallery, Plan]:
    """The same arrays under a key of one worker's own, which Dask will not drop as a spare copy."""
    return shared


class _Shipment:
    """The gallery as a task. Dask looks inside a task's arguments, but passes a callable on whole."""

    def __init__(self, gallery: Gallery, plan: Plan) -> None:
        self._contents = gallery, plan

    def __call__(self) -> tuple[Gallery, Plan]:
        return self._contents
