"""What the server knows of an open call when it shares out places, memory and cores."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from scorewire_server.errors import ServiceError

PATIENCE_SECONDS = 10
"""How long a call with no deadline waits for its own token's idle streams, which its client may never go back to."""
LOAN_SECONDS = 3
"""How long a call waits before what others borrowed is taken back."""
_STANDING_SECONDS = 1


def promise() -> Future[None]:
    """A future that whoever waits for it cannot cancel."""
    future: Future[None] = Future()
    future.set_running_or_notify_cancel()
    return future


@dataclass(eq=False)
class Account:
    party: str
    """Whose share the call uses: its token's name."""
    is_admin: bool
    has_deadline: bool
    interrupt: Callable[[ServiceError], None]
    """Ends the call with an error. Any thread may call it."""
    held: int = 0
    """Bytes claimed for its work."""
    inbox: int = 0
    """Bytes claimed for a stream's next message."""
    unparsed: int = 0
    """Bytes of the message that is in the inbox now."""
    mark: int = 0
    grown: float = field(default_factory=time.monotonic)
    """What it held when it last grew by much, and when that was."""
    resting_since: float | None = None
    """When it began to wait for its client to send or read."""
    is_queued: bool = False
    """It waits for another call of its token to finish."""
    has_ended: bool = False

    @property
    def total(self) -> int:
        return self.held + self.inbox

    def is_standing(self) -> bool:
        """Whether it is a stream that is idle, or live but not growing. Either may keep what it has for hours."""
        return self.resting_since is not None and time.monotonic() - self.grown >= _STANDING_SECONDS

    def has_rested(self, seconds: float) -> bool:
        since = self.resting_since
        return since is not None and time.monotonic() - since >= seconds
