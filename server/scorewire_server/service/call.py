"""One call in progress: who makes it, when it must stop, and the memory that it holds."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from scorewire_server.errors import PermissionDenied
from scorewire_server.service import checks
from scorewire_server.store.records import Request


class Caller(NamedTuple):
    name: str
    is_admin: bool

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise PermissionDenied(f"only an administrator may {action}; the token {self.name!r} is a member's")


def _unlimited(size: int) -> None:
    pass


@dataclass
class Call:
    """Its functions are for the thread that runs the call, which must hold no lock that other calls need."""

    caller: Caller
    check: Callable[[], None]
    """Raises if the call was cancelled or is past its deadline, and lets other calls have a turn. Call it often."""
    report: Callable[[int, int], None]
    """Takes the queries done and their total."""
    reserve: Callable[[int], None] = _unlimited
    """Claims bytes before they are allocated, or with a negative size gives them back.

    On a busy server it waits, and may have the call start again, so it must come before any write to the store.
    """
    aside: Callable[[], AbstractContextManager[None]] = nullcontext
    """Within it the call leaves its core to others, while it waits for another process."""
    dataset: str = ""
    """The stored data set that the call scores or adds, for the log."""

    def write(self, request_id: str) -> Request:
        return Request(self.caller.name, checks.name("a request id", request_id))


class Session(Protocol):
    """A streaming call. Whoever carries it feeds it one message at a time, until it is finished."""

    finished: bool

    def feed(self, request: Any) -> Any:
        """The answer to a message, or None."""
