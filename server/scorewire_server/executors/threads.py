"""A pool of threads for work that something else waits for."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

_Tasks = SimpleQueue[Callable[[], None] | None]


class Threads:
    """Unlike ThreadPoolExecutor, it still takes work while the interpreter waits for a submitted job before exiting."""

    def __init__(self, count: int, name: str) -> None:
        self._queue: _Tasks = SimpleQueue()
        for _ in range(count):
            threading.Thread(target=_serve, args=[self._queue], name=name, daemon=True).start()
        self.shutdown = weakref.finalize(self, self._queue.put, None)  # also for a client that is never closed
        self.shutdown.atexit = False

    def submit[Result](self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        self._queue.put(partial(_settle, future, work, arguments))
        return future


def _serve(queue: _Tasks) -> None:
    while task := queue.get():
        task()
        del task  # it holds a job's arrays
    queue.put(None)  # for the next thread


def _settle[Result](future: Future[Result], work: Callable[..., Result], arguments: tuple[Any, ...]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)
