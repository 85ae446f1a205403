"""A pool of threads for work that something else waits for."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Threads:
    """Unlike ThreadPoolExecutor, it still takes work while the interpreter waits for a submitted job before exiting."""

    def __init__(self, count: int, name: str) -> None:
        self._count = count
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        for _ in range(count):
            threading.Thread(target=self._serve, name=name, daemon=True).start()

    def submit(self, work: Callable[..., _Result], *arguments: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        self._queue.put(partial(_settle, future, work, arguments))
        return future

    def _serve(self) -> None:
        while task := self._queue.get():
            task()
            del task  # it holds a job's arrays

    def shutdown(self) -> None:
        for _ in range(self._count):
            self._queue.put(None)


def _settle(future: Future[_Result], work: Callable[..., _Result], arguments: tuple[Any, ...]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)
