"""Blocks on a Dask cluster."""

import contextlib
import pickle
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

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
_CONNECT_SECONDS = 5
_PATIENCE_SECONDS = 30  # with no worker, as while one restarts


class _Task(NamedTuple):
    future: Any
    worker: str | None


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
        block_seconds = job.seconds * job.block_rows / len(job.queries.codes)
        blocks = max(1, min(int(_TASK_SECONDS / block_seconds), _TASK_RESULT_BYTES // job.sums_bytes()))
        tasks = deque(job.queries.split(blocks * job.block_rows))
        name = uuid.uuid4().hex
        queued: deque[_Task] = deque()
        shared = None
        try:
            # A task's result, unlike scattered data, can be made again when the workers that hold it die.
            shared = client.submit(_Shipment(job.gallery, job.plan), key=f"gallery-{name}")
            while tasks or queued:
                threads = client.nthreads()
                while tasks and len(queued) < _QUEUED_PER_THREAD * max(1, sum(threads.values())):
                    # Left to itself, Dask keeps short tasks on the worker that already has the gallery.
                    busy = Counter(task.worker for task in queued if not task.future.done())
                    worker = min(threads, key=lambda each: busy[each] / threads[each], default=None)
                    placing = {"workers": [worker], "allow_other_workers": True} if worker else {}
                    key = f"queries-{name}-{len(tasks)}"
                    future = client.submit(
                        _score_blocks, tasks.popleft(), job.block_rows, shared, SOURCES, key=key, **placing
                    )
                    queued.append(_Task(future, worker))
                yield from self._result(client, queued[0].future, check)
                queued.popleft()
        except ServiceError:
            raise
        except Exception as error:
            raise self._failure(client, error) from error
        finally:
            if shared is not None and client.status == "running":
                with contextlib.suppress(OSError):
                    client.cancel([*(task.future for task in queued), shared])

    def _result(self, client: Any, future: Any, check: Callable[[], None]) -> list[Sums]:
        staffed = time.monotonic()
        while True:
            check()
            if client.status != "running":
                raise ConnectionError
            with contextlib.suppress(TimeoutError), client.as_current():
                distributed.wait(future, timeout=_POLL_SECONDS)
                return pickle.loads(future.result())
            if client.nthreads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > _PATIENCE_SECONDS:
                raise Unavailable(f"the Dask cluster at {self._scheduler} has no workers")

    def _failure(self, client: Any, error: Exception) -> Unavailable:
        if client.status != "running" or isinstance(error, OSError):
            return Unavailable(f"lost the Dask scheduler at {self._scheduler}")
        return Unavailable(f"the Dask cluster at {self._scheduler} failed: {type(error).__name__}: {error}")

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            with contextlib.suppress(OSError):
                client.close(timeout=1)


class _Shipment:
    """The gallery as a task. Dask looks inside a task's arguments, but passes a callable on whole."""

    def __init__(self, gallery: Gallery, plan: Plan) -> None:
        self._contents = gallery, plan

    def __call__(self) -> tuple[Gallery, Plan]:
        return self._contents
