"""The gRPC channels to one server, or to each of a list."""

import itertools
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc

from scorewire import errors
from scorewire.codec import addresses
from scorewire.codec.services import METHODS
from scorewire.transport import forks

_AVOIDED_SECONDS = 2
_OPTIONS = (
    ("grpc.use_local_subchannel_pool", 1),  # a forked child must not share its parent's connections
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
)

_inherited: list[object] = []
"""Channels from before a fork. Closing one would disturb the parent, so they are kept."""


@dataclass(frozen=True)
class Endpoint:
    address: str
    token: str | None
    ca: str | None
    plaintext: bool
    retry_seconds: float | None

    def __repr__(self) -> str:
        return f"Endpoint({self.address!r})"  # without the token


class Link:
    """The channel to one address."""

    def __init__(self, address: str, endpoint: Endpoint) -> None:
        if not re.fullmatch(r"unix(-abstract)?:.+|(dns:///)?[^\s/]+:\d+", address):
            raise errors.InputError(f"a server's address is HOST:PORT, unlike {address!r}")
        self.address = address
        self.uses_tls = not endpoint.plaintext and bool(endpoint.ca or not addresses.is_local(endpoint.address))
        self.failed = self.found_current = -float("inf")
        """When it last failed, and when its server was last seen to be newer than 0.1."""
        self._trusted = _read_certificate(endpoint.ca) if endpoint.ca and self.uses_tls else None
        self._by_process: dict[int, tuple[grpc.Channel, dict[str, Any]]] = {}
        """A channel, and its callables by method."""

    def callable(self, method: str, streaming: bool) -> Any:
        channel, callables = self._own()
        if method not in callables:
            path, _, response = METHODS[method]
            make: Any = channel.stream_stream if streaming else channel.unary_unary
            callables[method] = make(path, response_deserializer=response.FromString)
        return callables[method]

    def watched(self, call: Any) -> Any:
        """For each call that is not waited for inside gRPC by the thread that made it."""
        forks.traffic.watch(call, self._own()[0])
        return call

    def _own(self) -> tuple[grpc.Channel, dict[str, Any]]:
        if own := self._by_process.get(os.getpid()):
            return own
        _inherited.extend(self._by_process.values())
        return self._by_process.setdefault(os.getpid(), (self._connect(), {}))  # another thread may have been quicker

    def _connect(self) -> grpc.Channel:
        options: list[tuple[str, Any]] = [*_OPTIONS]
        if addresses.is_local(self.address):
            options.append(("grpc.enable_http_proxy", 0))
        if self.address.startswith("dns:"):
            options.append(("grpc.lb_policy_name", "round_robin"))
        if self.address.startswith(("unix:", "unix-abstract:")):
            options.append(("grpc.default_authority", "localhost"))  # the name to find in its certificate
        if self.uses_tls:
            return grpc.secure_channel(self.address, grpc.ssl_channel_credentials(self._trusted), options)
        return grpc.insecure_channel(self.address, options)

    def close(self) -> None:
        if own := self._by_process.pop(os.getpid(), None):
            own[0].close()


class Links:
    """Takes a list's servers in turn. gRPC's own lists would check every certificate against the whole list."""

    def __init__(self, endpoint: Endpoint) -> None:
        is_socket = endpoint.address.startswith(("unix:", "unix-abstract:"))
        each = [endpoint.address] if is_socket else re.sub("^ipv[46]:", "", endpoint.address).split(",")
        self._links = [Link(address.strip(), endpoint) for address in each]
        self._turns = itertools.count(os.getpid())  # so that a cluster's jobs do not all start on the first

    def choose(self) -> Link:
        links = self._sound() or self._links
        return links[next(self._turns) % len(links)]

    def has_another(self) -> bool:
        """After a failure: whether there is a server that has not failed lately."""
        return len(self._links) > 1 and bool(self._sound())

    def __len__(self) -> int:
        return len(self._links)

    def _sound(self) -> list[Link]:
        return [link for link in self._links if link.failed < time.monotonic() - _AVOIDED_SECONDS]

    def close(self) -> None:
        for link in self._links:
            link.close()


def _read_certificate(path: str) -> bytes:
    try:
        certificate = Path(path).read_bytes()
    except OSError as error:
        raise errors.InputError(f"cannot read the certificate {path}: {error.strerror}") from error
    if b"BEGIN CERTIFICATE" not in certificate:
        raise errors.InputError(f"{path} is not a certificate in PEM form")
    return certificate
