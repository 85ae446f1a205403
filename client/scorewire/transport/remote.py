"""Calls over gRPC."""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
import random
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import grpc

from scorewire import errors
from scorewire.codec import addresses, chunks
from scorewire.codec.services import METHODS
from scorewire.transport.base import Control, Stream, T, Transport
from scorewire.v1 import evaluation_pb2

_FIRST_CONTACT_SECONDS = 5  # a server that has never answered is more likely misspelt than restarting
_RESTART_SECONDS = 120
_SERVED_SECONDS = 30  # longer than connecting takes to fail, so a try that lasted this long met a new outage
_MOST_OUTAGES = 5  # the job itself may be what brings the server down
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0
_QUEUED_MESSAGES = 4
_CHANNEL_OPTIONS = (
    ("grpc.use_local_subchannel_pool", 1),  # a forked child must not share its parent's connections
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)

_answered: set[str] = set()
_inherited: list[object] = []
"""Channels from before a fork. Closing one would disturb the parent, so they are kept."""


class ConnectionLost(errors.UnavailableError):
    """The transport failed, so a repeat may succeed."""


@dataclass(frozen=True)
class Endpoint:
    address: str
    token: str | None
    ca: str | None
    plaintext: bool
    retry_seconds: float | None

    def __repr__(self) -> str:
        return f"Endpoint({self.address!r})"  # without the token


class Remote(Transport):
    is_remote = True

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._is_local = endpoint, addresses.is_local(endpoint.address)
        if not re.fullmatch(r"unix(-abstract)?:.+|(dns:///)?[^\s/]+:\d+", endpoint.address):
            raise errors.InputError(f"a server's address is HOST:PORT, unlike {endpoint.address!r}")
        token = (endpoint.token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise errors.InputError("the token has a character that no token has")
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._uses_tls = not endpoint.plaintext and bool(endpoint.ca or not self._is_local)
        self._trusted = _read_certificate(endpoint.ca) if endpoint.ca and self._uses_tls else None
        self._channel: grpc.Channel | None = None
        self._callables: dict[str, Any] = {}
        self._pid = 0

    def _connect(self) -> grpc.Channel:
        address, options = self._endpoint.address, [*_CHANNEL_OPTIONS]
        if self._is_local:
            options.append(("grpc.enable_http_proxy", 0))
        if "," in address and not address.startswith(("ipv", "unix")):
            address = f"ipv{6 if address.startswith('[') else 4}:{address}"
        if address.startswith(("ipv4:", "ipv6:", "dns:")):
            options.append(("grpc.lb_policy_name", "round_robin"))  # type: ignore[arg-type]
        if self._uses_tls:
            return grpc.secure_channel(address, grpc.ssl_channel_credentials(self._trusted), options)
        return grpc.insecure_channel(address, options)

    def _callable(self, method: str, streaming: bool) -> Any:
        if self._channel is None or self._pid != os.getpid():
            if self._channel is not None:
                _inherited.append(self._channel)
            self._channel, self._callables, self._pid = self._connect(), {}, os.getpid()
        if method not in self._callables:
            path, _, response = METHODS[method]
            make: Any = self._channel.stream_stream if streaming else self._channel.unary_unary
            self._callables[method] = make(path, response_deserializer=response.FromString)
        return self._callables[method]

    def unary(self, method: str, request: Any, control: Control, large: bool = False) -> Any:
        data = request.SerializeToString()
        if large:
            pieces = (evaluation_pb2.CallInChunksRequest(method=method, chunk=chunk) for chunk in chunks.split(data))
            return METHODS[method].response.FromString(self.upload("CallInChunks", pieces, control))
        try:
            response = self._callable(method, False)(data, timeout=control.remaining(), metadata=self._metadata)
        except grpc.RpcError as failure:
            raise self._error(failure, control) from None
        _answered.add(self._endpoint.address)
        return response

    def open(self, method: str, control: Control) -> Stream:
        def start(requests: Any) -> Any:
            return self._callable(method, True)(requests, timeout=control.remaining(), metadata=self._metadata)

        return _RemoteStream(self, method, start, control)

    def retrying(self, attempt: Callable[[], T], control: Control) -> T:
        give_up, outages = None, 0
        for failures in itertools.count():
            started = time.monotonic()
            try:
                return attempt()
            except ConnectionLost as failure:
                patience = self._endpoint.retry_seconds
                if patience is None:
                    patience = _RESTART_SECONDS if self._endpoint.address in _answered else _FIRST_CONTACT_SECONDS
                if give_up is None or (time.monotonic() - started > _SERVED_SECONDS and outages < _MOST_OUTAGES):
                    give_up, outages = time.monotonic() + patience, outages + 1
                pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(failures, 10), _LONGEST_PAUSE_SECONDS)
                pause *= random.SystemRandom().uniform(0.5, 1)  # not the seeded generator of a training job
                if time.monotonic() + pause > give_up:
                    raise
                if (remaining := control.remaining()) is not None and remaining <= pause:
                    raise errors.DeadlineError(f"{control.overdue()}: {failure}") from None
            time.sleep(pause)
            control.check()
        raise AssertionError

    def _error(self, failure: Any, control: Control) -> errors.ScorewireError:
        status, details = failure.code().name, failure.details() or ""
        if status == "DEADLINE_EXCEEDED":
            return control.overdue()
        if any(key == "scorewire-refusal" for key, _ in failure.trailing_metadata() or ()):
            _answered.add(self._endpoint.address)
        elif status in ("UNAVAILABLE", "CANCELLED", "UNKNOWN") and not control.cancelled:
            hint = (
                "over TLS (SCOREWIRE_CA names its certificate; --plaintext is for a server without one)"
                if self._uses_tls
                else "without TLS (if it has a certificate, name that in SCOREWIRE_CA)"
            )
            cause = " ".join(details.rpartition("last error: ")[2].split())
            return ConnectionLost(f"no scorewire server answers at {self._endpoint.address} {hint}: {cause}")
        return errors.from_status(status, details)

    def close(self) -> None:
        if self._channel is not None and self._pid == os.getpid():
            channel, self._channel = self._channel, None
            channel.close()


class _RemoteStream:
    """Messages are made on the caller's thread: an exception on gRPC's own would reach the caller as UNKNOWN."""

    def __init__(self, remote: Remote, method: str, start: Callable[[Any], Any], control: Control) -> None:
        self._remote, self._method, self._control = remote, method, control
        self._outbox: queue.Queue[bytes | None] = queue.Queue(_QUEUED_MESSAGES)
        self._call = start(iter(self._outbox.get, None))
        control.interrupt = self._call.cancel

    def send(self, request: Any) -> None:
        self._control.check()
        self._put(request.SerializeToString())

    def _put(self, data: bytes | None) -> None:
        while not self._call.done():
            with contextlib.suppress(queue.Full):
                return self._outbox.put(data, timeout=0.05)
        if data is not None:
            self.receive(last=False)  # raises why the call ended
        return None

    def receive(self, last: bool) -> Any:
        if last:
            self._put(None)
        try:
            answer = self._next_answer()
            if last:
                next(self._call, None)  # wait for the status, or closing would count as cancelling
        except grpc.RpcError as failure:
            raise self._remote._error(failure, self._control) from None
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


def _read_certificate(path: str) -> bytes:
    try:
        certificate = Path(path).read_bytes()
    except OSError as error:
        raise errors.InputError(f"cannot read the certificate {path}: {error.strerror}") from error
    if b"BEGIN CERTIFICATE" not in certificate:
        raise errors.InputError(f"{path} is not a certificate in PEM form")
    return certificate
