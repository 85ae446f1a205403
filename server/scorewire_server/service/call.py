"""One call in progress: who makes it, when it must stop, and the memory that it holds."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from scorewire_server.errors import LimitExceeded, PermissionDenied
from scorewire_server.service import checks
from scorewire_server.store.records import Request


class Caller(NamedTuple):
    name: str
    is_admin: bool

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise PermissionDenied(f"only an administrator may {action}; the token {self.name!r} is a member's")


class MemoryBudget:
    """The bytes that all calls together may hold, by their own estimates."""

    def __init__(self, limit: int | None) -> None:
        self.limit, self.used = limit, 0
        self._lock = threading.Lock()

    def take(self, size: int, held: int) -> None:
        with self._lock:
            if self.limit is not None and size > 0 and self.used + size > self.limit:
                advice = "try again later" if held + size <= self.limit else "raise it with serve --max-memory"
                raise LimitExceeded(
                    f"the job needs at least {(held + size) >> 20:,} MiB, and other calls hold "
                    f"{(self.used - held) >> 20:,} of the server's memory limit of {self.limit >> 20:,} MiB: {advice}"
                )
            self.used += size


@dataclass
class Call:
    caller: Caller
    budget: MemoryBudget
    check: Callable[[], None]
    """Raises if the call was cancelled or is past its deadline. Long work calls it often."""
    report: Callable[[int, int], None]
    """Takes the queries done and their total."""
    dataset: str = ""
    """The stored data set that the call scores or adds, for the log."""
    _held: int = 0

    def reserve(self, size: int) -> None:
        """Claim memory before allocating it, or with a negative size give it back."""
        self.budget.take(size, self._held)
        self._held += size

    def release(self) -> None:
        self.reserve(-self._held)

    def write(self, request_id: str) -> Request:
        return Request(self.caller.name, checks.name("a request id", request_id))


class Session(Protocol):
    """A streaming call. Whoever carries it feeds it one message at a time, until it is finished."""

    finished: bool

    def feed(self, request: Any) -> Any:
        """The answer to a message, or None."""
