"""A pool of threads that still works when none can start, as while the interpreter exits and waits for a job."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Threads(ThreadPoolExecutor):
    """Work must have no side effect: where no thread starts the caller does it, yet it may stay in the queue."""

    def submit(self, work: Callable[..., _Result], /, *arguments: Any, **options: Any) -> Future[_Result]:
        try:
            return super().submit(work, *arguments, **options)
        except RuntimeError:
            return done_now(partial(work, *arguments, **options))


def done_now(work: Callable[[], _Result]) -> Future[_Result]:
    future: Future[_Result] = Future()
    future.set_result(work())
    return future
