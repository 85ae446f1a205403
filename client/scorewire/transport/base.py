"""What the two transports have in common."""

import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from scorewire.errors import CancelledError, DeadlineError, InputError

Progress = Callable[[int, int], None]


class Control:
    """One call's deadline, cancellation and progress."""

    def __init__(self, timeout: float | None = None, progress: Progress | None = None) -> None:
        if timeout is not None and not timeout > 0:
            raise InputError(f"timeout must be a positive number of seconds, not {timeout}")
        self.progress, self._timeout = progress, timeout
        self._deadline = None if timeout is None or timeout >= threading.TIMEOUT_MAX else time.monotonic() + timeout
        self.cancelled = False
        self.interrupt: Callable[[], object] | None = None
        """Stops whatever the call is waiting for."""

    def remaining(self) -> float | None:
        return None if self._deadline is None else self._deadline - time.monotonic()

    def cancel(self) -> None:
        self.cancelled = True
        if self.interrupt:
            self.interrupt()

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError("the call was cancelled")
        if self._deadline is not None and time.monotonic() >= self._deadline:
            raise self.overdue()

    def overdue(self) -> DeadlineError:
        return DeadlineError(f"the call did not finish within its timeout of {self._timeout} s")


class Stream(Protocol):
    def send(self, request: Any) -> None: ...

    def receive(self, last: bool) -> Any:
        """The next answer. With `last`, nothing more will be sent."""

    def close(self) -> None:
        """Abandon the stream, unless it has ended."""


class Transport:
    """Raises only ScorewireError."""

    is_remote = False

    def unary(self, method: str, request: Any, control: Control, large: bool = False) -> Any:
        """With `large`, the request or the response may exceed one message."""
        raise NotImplementedError

    def open(self, method: str, control: Control) -> Stream:
        raise NotImplementedError

    def retrying[T](self, attempt: Callable[[], T], control: Control) -> T:
        """Run something that is safe to repeat."""
        return attempt()

    def upload(self, method: str, requests: Iterable[Any], control: Control) -> Any:
        """Send a whole stream, and return its last answer."""
        stream = self.open(method, control)
        try:
            for request in requests:
                stream.send(request)
            return stream.receive(last=True)
        finally:
            stream.close()

    def warm_up(self, kind: str) -> None:
        """Load a kind's code, if it runs in this process."""

    def close(self) -> None:
        raise NotImplementedError
