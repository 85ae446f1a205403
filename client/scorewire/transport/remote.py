"""Calls over gRPC."""

import contextlib
import itertools
import queue
import random
import threading
import time
from collections.abc import Callable
from typing import Any

import grpc

from scorewire import errors
from scorewire.codec import chunks
from scorewire.codec.services import METHODS
from scorewire.transport import newer_fields
from scorewire.transport.base import Control, Stream, Transport
from scorewire.transport.channels import Endpoint, Link, Links
from scorewire.transport.forks import traffic
from scorewire.v1 import evaluation_pb2

__all__ = ["Endpoint", "Remote"]

_FIRST_CONTACT_SECONDS = 5  # a server that has never answered is more likely misspelt than restarting
_RESTART_SECONDS = 120
_SERVED_SECONDS = 30  # longer than connecting takes to fail, so a try that lasted this long met a new outage
_MOST_OUTAGES = 5  # the job itself may be what brings the server down
_MOST_TURNS = 100  # times that a call gives way to others on a busy server
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0
_VERSION_SECONDS = 10  # how long the server is taken to be the one that was last asked for its version
_QUEUED_MESSAGES = 1  # more would only leave the cache before they are sent

_answered: set[str] = set()


class ConnectionLost(errors.UnavailableError):
    """The transport failed, so a repeat may succeed."""


class GaveWay(errors.UnavailableError):
    """The server took the call's memory for others, and asks for a repeat."""


class Remote(Transport):
    is_remote = True

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._links = endpoint, Links(endpoint)
        token = (endpoint.token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise errors.InputError("the token has a character that no token has")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None

    def unary(self, method: str, request: Any, control: Control, large: bool = False) -> Any:
        link = self._links.choose()
        self._check_understood(link, request, control)
        data = request.SerializeToString()
        if not large:
            return self._call(link, method, data, control)
        with contextlib.closing(_RemoteStream(self, link, "CallInChunks", control)) as stream:
            for chunk in chunks.split(data):
                stream.put(evaluation_pb2.CallInChunksRequest(method=method, chunk=chunk).SerializeToString())
            return METHODS[method].response.FromString(stream.receive(last=True))

    def _call(self, link: Link, method: str, data: bytes, control: Control) -> Any:
        call, settings = link.callable(method, False), {"timeout": control.remaining(), "metadata": self._metadata}
        try:
            if threading.current_thread() is threading.main_thread():
                response = call(data, **settings)
            else:  # a little slower, but the main thread can fork meanwhile
                response = link.watched(call.future(data, **settings)).result()
        except grpc.RpcError as failure:
            raise self._error(link, failure, control) from None
        _answered.add(self._endpoint.address)
        return response

    def _check_understood(self, link: Link, request: Any, control: Control) -> None:
        """Before a request that scorewire 0.1 would misread, make sure that the server is newer."""
        if time.monotonic() - link.found_current > _VERSION_SECONDS and (field := newer_fields.first_in(request)):
            if not self._call(link, "GetInfo", b"", control).kinds:
                raise errors.SetupError(
                    f"the server at {link.address} is an older scorewire, which would ignore `{field}`: upgrade it"
                )
            link.found_current = time.monotonic()

    def open(self, method: str, control: Control) -> Stream:
        return _RemoteStream(self, self._links.choose(), method, control)

    def retrying[T](self, attempt: Callable[[], T], control: Control) -> T:
        give_up, outages = None, 0
        for failures in itertools.count():
            started = time.monotonic()
            try:
                with traffic.calling():
                    return attempt()
            except (ConnectionLost, GaveWay) as failure:
                pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(failures, 10), _LONGEST_PAUSE_SECONDS)
                pause *= random.SystemRandom().uniform(0.5, 1)  # not the seeded generator of a training job
                if isinstance(failure, GaveWay):
                    give_up = None
                    if failures >= _MOST_TURNS:
                        raise
                elif failures < len(self._links) and self._links.has_another():
                    pause = 0
                else:
                    if give_up is None or (time.monotonic() - started > _SERVED_SECONDS and outages < _MOST_OUTAGES):
                        give_up, outages = time.monotonic() + self._patience(), outages + 1
                    if time.monotonic() + pause > give_up:
                        raise
                if (remaining := control.remaining()) is not None and remaining <= pause:
                    raise errors.DeadlineError(f"{control.overdue()}: {failure}") from None
            time.sleep(pause)
            control.check()
        raise AssertionError

    def _patience(self) -> float:
        if self._endpoint.retry_seconds is not None:
            return self._endpoint.retry_seconds
        return _RESTART_SECONDS if self._endpoint.address in _answered else _FIRST_CONTACT_SECONDS

    def _error(self, link: Link, failure: Any, control: Control) -> errors.ScorewireError:
        status, details = failure.code().name, failure.details() or ""
        trailers = {key for key, _ in failure.trailing_metadata() or ()}
        if status == "DEADLINE_EXCEEDED":
            return control.overdue()
        if trailers & {"scorewire-refusal", "scorewire-retry"}:
            _answered.add(self._endpoint.address)
            return GaveWay(details) if "scorewire-retry" in trailers else errors.from_status(status, details)
        if details.endswith("status: 413"):
            return errors.LimitError(
                f"a proxy at {link.address} refuses a request of this size: in nginx, set client_max_body_size 0"
            )
        if status == "UNIMPLEMENTED" and "not found" in details.lower():
            return errors.SetupError(
                f"the call was not found at {link.address}: if that is an older scorewire, upgrade it"
            )
        if status not in ("UNAVAILABLE", "CANCELLED", "UNKNOWN", "INTERNAL") or control.cancelled:
            return errors.from_status(status, details)
        link.failed, link.found_current = time.monotonic(), -float("inf")
        cause = " ".join(details.rpartition("last error: ")[2].split())
        if status == "INTERNAL":  # how a proxy cuts a call
            return ConnectionLost(
                f"the call to {link.address} was cut; if a proxy is there, see its timeouts and body limit: {cause}"
            )
        hint = (
            "over TLS (SCOREWIRE_CA names its certificate; `plaintext=True` is for a server without one)"
            if link.uses_tls
            else "without TLS (if it has a certificate, name that in SCOREWIRE_CA)"
        )
        return ConnectionLost(f"no scorewire server answers at {link.address} {hint}: {cause}")

    def close(self) -> None:
        self._links.close()


class _RemoteStream:
    """Messages are made on the caller's thread: an exception on gRPC's own would reach the caller as UNKNOWN."""

    def __init__(self, remote: Remote, link: Link, method: str, control: Control) -> None:
        self._remote, self._link, self._method, self._control = remote, link, method, control
        self._outbox: queue.Queue[bytes | None] = queue.Queue(_QUEUED_MESSAGES)
        start = link.callable(method, True)
        requests = iter(self._outbox.get, None)
        self._call = link.watched(start(requests, timeout=control.remaining(), metadata=remote._metadata))
        control.interrupt = self._call.cancel

    def send(self, request: Any) -> None:
        self._remote._check_understood(self._link, request, self._control)
        self.put(request.SerializeToString())

    def put(self, data: bytes | None) -> None:
        self._control.check()
        while not self._call.done():
            with contextlib.suppress(queue.Full):
                return self._outbox.put(data, timeout=0.05)
        if data is not None:
            self.receive(last=False)  # raises why the call ended
        return None

    def receive(self, last: bool) -> Any:
        if last:
            self.put(None)
        try:
            answer = self._next_answer()
            if last:
                next(self._call, None)  # wait for the status, or closing would count as cancelling
        except grpc.RpcError as failure:
            raise self._remote._error(self._link, failure, self._control) from None
        _answered.add(self._remote._endpoint.address)
        return answer

    def _next_answer(self) -> Any:
        joiner = chunks.Joiner()
        for response in self._call:
            carried = response.ListFields()[0][0].name
            if carried == "progress":
                if self._control.progress:
                    self._control.progress(response.progress.done, response.progress.total)
            elif carried != "chunk":
                return response
            elif (data := joiner.add(response.chunk)) is not None:
                return bytes(data) if self._method == "CallInChunks" else response.FromString(bytes(data))
        raise errors.UnavailableError("the server ended the stream without an answer")

    def close(self) -> None:
        self._call.cancel()
        with contextlib.suppress(queue.Full):  # if it is full, gRPC's thread is not waiting on it
            self._outbox.put_nowait(None)
