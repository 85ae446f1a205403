"""Gets this library's threads out of gRPC for the moment of a fork, such as a DataLoader's.

gRPC prepares for a fork only if no thread is inside it. Otherwise the child may crash, or finish a half-done write on
its parent's connection.
"""

import os
import queue
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_LONGEST_WAIT_SECONDS = 1  # a call that has run this long is most likely waiting for its answer
_SETTLING_SECONDS = 0.02  # gRPC's own threads go on for a moment after a call has returned
_PARKING_TRIES = 20
_HARMLESS_METHOD = "/grpc.health.v1.Health/Check"  # should a server see it after all


class _Traffic:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._quiet_from: dict[object, float] = {}  # for each use under way
        self._watched: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._settled, self._forks, self._forked = 0.0, 0, threading.Event()

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Marks a use of gRPC, which waits for a fork that has begun."""
        use = object()
        with self._changed:
            self._changed.wait_for(lambda: not self._forks)
            self._quiet_from[use] = time.monotonic() + _LONGEST_WAIT_SECONDS
        try:
            yield
        finally:
            with self._changed:
                self._quiet_from.pop(use, None)
                self._settled = time.monotonic() + _SETTLING_SECONDS
                self._changed.notify_all()

    def watch(self, call: Any, channel: Any) -> None:
        """Note a call that its channel's own thread waits for."""
        with self._changed:
            self._watched[call] = channel

    def hold(self) -> None:
        with self._changed:
            self._forks += 1
            self._wait_for_quiet()
            # With this setting gRPC stops its threads itself, and would wait for one that is parked.
            if os.environ.get("GRPC_ENABLE_FORK_SUPPORT", "").lower() not in ("1", "true", "yes"):
                for channel in {channel for call, channel in self._watched.items() if not call.done()}:
                    self._park(channel)

    def release(self) -> None:
        with self._changed:
            self._forks = max(0, self._forks - 1)  # this module may have been imported in mid-fork
            if not self._forks:
                self._forked.set()
                self._forked = threading.Event()
            self._changed.notify_all()

    def _wait_for_quiet(self) -> None:
        while (seconds := max([self._settled, *self._quiet_from.values()]) - time.monotonic()) > 0:
            self._changed.wait(seconds)

    def _park(self, channel: Any) -> None:
        """A channel's thread also runs callbacks. So give it one that waits, from a call that expires at once."""
        forking, forked, stays = threading.get_ident(), self._forked, queue.SimpleQueue[bool]()

        def stay(_: object) -> None:
            stays.put(is_its_thread := threading.get_ident() != forking)  # not if the call was over too soon
            if is_its_thread:
                forked.wait()

        with suppress(queue.Empty, ValueError):  # its thread is parked already, or it has been closed
            for _ in range(_PARKING_TRIES):
                channel.unary_unary(_HARMLESS_METHOD).future(b"", timeout=0).add_done_callback(stay)
                if stays.get(timeout=_LONGEST_WAIT_SECONDS):
                    break


traffic = _Traffic()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=traffic.hold, after_in_parent=traffic.release, after_in_child=traffic.reset)
