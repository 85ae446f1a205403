"""What the server knows of an open call when it shares out places, memory and cores."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from scorewire_server.errors import ServiceError

PATIENCE_SECONDS = 10
"""How long a call with no deadline waits for its own token's idle streams, which its client may never go back to."""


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
    inbound: int = 0
    """Bytes claimed for a message that is on its way, or has come and is not yet parsed."""
    resting_since: float | None = None
    """When it began to wait for its client to send or read."""
    is_reading: bool = False
    is_queued: bool = False
    """It waits for another call of its token to finish."""
    has_ended: bool = False

    def has_rested(self, seconds: float) -> bool:
        since = self.resting_since
        return since is not None and time.monotonic() - since >= seconds
