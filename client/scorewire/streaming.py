"""What the streams of every kind share: buffering, running scores, the commit, and being abandoned."""

import os
import threading
import time
import weakref
from collections.abc import Iterator
from typing import Any, Self

from scorewire.errors import CancelledError, InputError, warn
from scorewire.results import Result, received
from scorewire.running import RunningScores
from scorewire.transport.replay import ReplayingStream
from scorewire.views import view

_BUFFERED_SECONDS = 2  # so that a slow tracker's stream is not idle, and its errors show soon


class BufferedStream[KindResult: Result]:
    """A kind adds the methods that take data. They hold `_lock`, and tell `_count` how much they have buffered."""

    def __init__(self, link: ReplayingStream, opening: Any, buffered_rows: int, running: RunningScores) -> None:
        self._link, self._request_type, self._buffered_rows = link, type(opening), buffered_rows
        self._lock = threading.Lock()
        self._rows, self._flushed = 0, time.monotonic()
        self._result: KindResult | None = None
        self._running, opening.options.running_changes = running, True
        link.send([opening])
        self._opened = self.current()  # a wrong option or address shows now, not after the tracker has run
        self._abandon = weakref.finalize(self, _warn_unrecorded, opening.options.record.run, os.getpid())

    def current(self) -> KindResult:
        """Return the scores of the frames so far. Only the sequences that have changed are scored again."""
        with self._lock:
            if self._result is not None:
                return self._result
            self._flush()
            return self._running.result(self._link.ask(self._request_type(running={}), last=False).running)

    def finish(self) -> KindResult:
        """Commit the stream, and return its final scores."""
        with self._lock:
            if self._result is None:
                self._link.check()
                self._check_complete()
                self._abandon.detach()  # from here on, whatever keeps it from being recorded is raised
                self._flush()
                answer = self._link.ask(self._request_type(commit=self._commit()), last=True).result
                self._link.close(InputError("the stream is finished"))
                self._result = view(answer)  # kept even if a warning is raised as an error
                return received(answer)
            return self._result

    def close(self) -> None:
        """Abandon the stream, unless it is finished. If it was to be recorded, that warns."""
        self._link.close(CancelledError("the stream was closed before it was finished, so it has no result"))
        self._abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is not None:  # the error says enough
            self._abandon.detach()
        self.close()

    def _count(self, rows: int) -> None:
        self._rows += rows
        if self._rows >= self._buffered_rows or time.monotonic() - self._flushed > _BUFFERED_SECONDS:
            self._flush()

    def _flush(self) -> None:
        self._link.send(self._drain())
        self._rows, self._flushed = 0, time.monotonic()

    def _drain(self) -> Iterator[Any]:
        """The requests that carry all that is buffered."""
        raise NotImplementedError

    def _commit(self) -> Any:
        raise NotImplementedError

    def _check_complete(self) -> None:
        """Refuse a commit that the server would refuse too, which would end the stream and lose its frames."""


def _warn_unrecorded(run: str, opener: int) -> None:
    if run and opener == os.getpid():
        warn(f"the run {run!r} was not recorded, because its stream was left without finish()")
