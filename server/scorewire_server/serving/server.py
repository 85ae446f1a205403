"""A server process, from its settings to a clean stop."""

import asyncio
import gc
import logging
import os
import signal
import ssl
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2

from scorewire.codec import addresses
from scorewire.codec.services import SERVICES
from scorewire_server import machine
from scorewire_server.errors import NotConfigured
from scorewire_server.service.resources import Config
from scorewire_server.service.service import Service
from scorewire_server.serving import allocator, certificates, warm
from scorewire_server.serving.access import Gate
from scorewire_server.serving.adapter import Adapter
from scorewire_server.serving.core import Core
from scorewire_server.serving.health import Health
from scorewire_server.serving.telemetry import JsonFormatter, log

_GRACE_SECONDS, _LAST_SECONDS = 8, 1  # together under the 10 s after which Docker kills
_MAX_CALLS = 512  # a team's jobs, each with a stream or two
_IDLE_SECONDS = 3600  # a person at a notebook, or a tracker between two long sequences
_SWITCH_SECONDS = 0.001  # how long the event loop waits for Python's lock, each of the many times that it needs it
_IDENTITY_AND_GZIP = 0b101


@dataclass(frozen=True)
class Network:
    listen: str
    admin_token: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False
    metrics: str | None = None
    health: str | None = None
    """A second port with health alone and no TLS, for probes that cannot be given a certificate."""
    http: str | None = None


class _Tls(NamedTuple):
    for_grpc: grpc.ServerCredentials
    for_http: ssl.SSLContext


def serve(config: Config, network: Network, ready: Callable[[str], None]) -> None:
    """Run until SIGTERM or SIGINT. `ready` gets the address, with its real port, once the server is healthy."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    log.setLevel(logging.INFO)
    config = replace(
        config,
        # The other half is for what the estimates miss, and for the machine's other work.
        max_memory_bytes=config.max_memory_bytes or machine.memory_bytes() // 2,
        max_calls=config.max_calls or _MAX_CALLS,
        idle_seconds=config.idle_seconds or _IDLE_SECONDS,
    )
    allocator.tame()
    sys.setswitchinterval(_SWITCH_SECONDS)
    service = Service(config)
    try:
        asyncio.run(_run(service, network, ready))
    finally:
        service.close()


async def _run(service: Service, network: Network, ready: Callable[[str], None]) -> None:
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))  # Windows has no add_signal_handler
    exposed = [each for each in (network.listen, network.http) if each and not addresses.is_local(each)]
    tls = _tls(service.resources.config, network, exposed)
    core = Core(service, Gate(service.resources, network.admin_token, bool(exposed) or network.behind_proxy))
    names, status = [each.full_name for each in SERVICES], Health()
    handlers = [*Adapter(core).handlers([*names, health.SERVICE_NAME]), status.handler()]
    servers = [grpc.aio.server(handlers=handlers, options=_options(core))]
    address = _bind(servers[0], network.listen, tls.for_grpc if tls else None)
    if network.health:
        servers.append(grpc.aio.server(handlers=[status.handler()], options=_options(core, message_bytes=1024)))
        _bind(servers[-1], network.health, None)
    if network.metrics:
        _serve_metrics(network.metrics, core)

    # Nothing is accepted until this is done, so a healthy server is a warm one.
    await asyncio.to_thread(warm.warm, service)
    stops: list[Callable[[float], Awaitable[None]]] = [each.stop for each in servers]
    if network.http:
        from scorewire_server.web.server import start

        http_address, stop_http = await start(core, network.http, tls.for_http if tls else None, network.behind_proxy)
        stops.append(stop_http)
        log.info({"message": "http", "address": http_address, "url": f"http{'s' * bool(tls)}://{http_address}/"})
    gc.freeze()  # what the imports left would otherwise be searched at every full collection
    for name in names:
        await status.servicer.set(name, health_pb2.HealthCheckResponse.SERVING)
    async with asyncio.TaskGroup() as tasks:
        patrol = tasks.create_task(core.patrol())
        await asyncio.gather(*(each.start() for each in servers))
        log.info({"message": "serving", "address": address, "tls": bool(tls), "tokens": core.asks_for_token})
        ready(address)
        await stop.wait()
        await status.servicer.enter_graceful_shutdown()
        await asyncio.wait(
            [asyncio.ensure_future(each(_GRACE_SECONDS)) for each in stops], timeout=_GRACE_SECONDS + 0.3
        )
        has_stopped = await core.close(_LAST_SECONDS)
        patrol.cancel()
    log.info("stopped")
    if not has_stopped:  # Python would wait for the thread; the store loses nothing that it has acknowledged
        os._exit(0)


def _options(core: Core, message_bytes: int | None = None) -> list[tuple[str, Any]]:
    return [
        ("grpc.so_reuseport", 0),  # otherwise two servers share a port silently
        ("grpc.keepalive_time_ms", 60_000),  # finds clients whose machine died
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", 20_000),  # below the clients' 60 s
        # The rest bounds what gRPC holds for clients that have not been admitted.
        ("grpc.max_receive_message_length", message_bytes or core.message_bytes),
        ("grpc.http2.bdp_probe", 0),  # which would let every call send many megabytes before it is read
        ("grpc.http2.lookahead_bytes", min(max(core.memory_bytes // 8192, 32 << 10), 4 << 20)),
        ("grpc.http2.max_frame_size", 1 << 20),
        ("grpc.per_message_decompression", 0),
        ("grpc.compression_enabled_algorithms_bitset", _IDENTITY_AND_GZIP),
        ("grpc.server.max_pending_requests", 768),
        ("grpc.server.max_pending_requests_hard_limit", 1024),
        ("grpc.max_allowed_incoming_connections", min(core.max_connections, 1 << 20)),
        ("grpc.server_handshake_timeout_ms", 20_000),
        ("grpc.max_connection_idle_ms", 600_000),  # clients connect again by themselves
    ]


def _tls(config: Config, network: Network, exposed: list[str]) -> _Tls | None:
    certificate, key = network.tls_cert, network.tls_key
    if not (certificate or key or network.behind_proxy) and config.data_dir:
        made = certificates.paths(config.data_dir)
        certificate, key = made if made[0].exists() else (None, None)
    if not (certificate and key):
        if certificate or key:
            raise NotConfigured("--tls-cert and --tls-key go together")
        if exposed and not network.behind_proxy:
            raise NotConfigured(
                f"{exposed[0]} is reachable from other machines, so it needs TLS: give --tls-cert and --tls-key, "
                "make them with `scorewire init --data-dir DIR --host NAME`, or say --behind-proxy if a proxy ends TLS"
            )
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise NotConfigured(f"{certificate} and {key} are not a PEM certificate and its key: {error}") from error
    return _Tls(grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())]), context)


def _bind(server: grpc.aio.Server, listen: str, credentials: grpc.ServerCredentials | None) -> str:
    try:
        port = server.add_secure_port(listen, credentials) if credentials else server.add_insecure_port(listen)
    except RuntimeError as error:
        raise NotConfigured(
            f"cannot listen on {listen}: the port is taken, or it is not this machine's HOST:PORT"
        ) from error
    return listen if listen.startswith(("unix:", "unix-abstract:")) else f"{listen.rpartition(':')[0]}:{port}"


def _serve_metrics(address: str, core: Core) -> None:
    host, _, port = address.rpartition(":")
    try:
        http, _ = prometheus_client.start_http_server(
            int(port), host.strip("[]") or "127.0.0.1", core.telemetry.registry
        )
    except (OSError, ValueError, OverflowError) as error:
        raise NotConfigured(f"cannot serve metrics on {address}: {error}") from error
    log.info({"message": "metrics", "port": http.server_port})
