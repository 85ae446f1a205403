"""What gRPC needs to survive a fork, such as a DataLoader's."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT_SECONDS = 3  # a call that has run this long is most likely waiting for its answer, which is harmless
_SETTLING_SECONDS = 0.02  # gRPC's own threads go on for a moment after a call has returned


@contextmanager
def starting_grpc() -> Iterator[None]:
    """Marks the making of a channel. gRPC reads its settings at the first, and other programs must not inherit ours.

    By default an open stream's thread waits in a poller that points into the thread's stack, which a child reuses.
    """
    is_ours = sys.version_info >= (3, 10) and "GRPC_EXPERIMENTS" not in os.environ  # 3.9's grpcio is too old for it
    if is_ours:
        os.environ["GRPC_EXPERIMENTS"] = "pollset_alternative"
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop("GRPC_EXPERIMENTS", None)


class _Traffic:
    """Holds a fork back while other threads send: a child may finish a half-done write on its parent's connection."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._quiet_from: dict[object, float] = {}  # for each call under way
        self._settled, self._forks = 0.0, 0

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Marks a use of gRPC, which waits for a fork that has begun."""
        call = object()
        with self._changed:
            self._changed.wait_for(lambda: not self._forks)
            self._quiet_from[call] = time.monotonic() + _LONGEST_WAIT_SECONDS
        try:
            yield
        finally:
            with self._changed:
                self._quiet_from.pop(call, None)
                self._settled = time.monotonic() + _SETTLING_SECONDS
                self._changed.notify_all()

    def hold(self) -> None:
        with self._changed:
            self._forks += 1
            while (seconds := max([self._settled, *self._quiet_from.values()]) - time.monotonic()) > 0:
                self._changed.wait(seconds)

    def release(self) -> None:
        with self._changed:
            self._forks = max(0, self._forks - 1)  # this module may have been imported in mid-fork
            self._changed.notify_all()


traffic = _Traffic()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=traffic.hold, after_in_parent=traffic.release, after_in_child=traffic.reset)
