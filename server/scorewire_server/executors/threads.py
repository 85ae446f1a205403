"""A pool of threads that still works while the interpreter exits."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Threads(ThreadPoolExecutor):
    def submit(self, work: Callable[..., _Result], /, *arguments: Any, **options: Any) -> Future[_Result]:
        try:
            return super().submit(work, *arguments, **options)
        except RuntimeError:  # the interpreter is exiting, and waits for a job that was submitted just before
            future: Future[_Result] = Future()
            future.set_result(work(*arguments, **options))
            return future
