"""A server process, from its settings to a clean stop."""

import asyncio
import gc
import logging
import signal
import ssl
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from scorewire.codec import addresses
from scorewire.codec.services import SERVICES
from scorewire_server import limits, machine
from scorewire_server.errors import NotConfigured
from scorewire_server.service.resources import Config
from scorewire_server.service.service import Service
from scorewire_server.serving import certificates, chunked, warm
from scorewire_server.serving.access import Gate
from scorewire_server.serving.adapter import Adapter
from scorewire_server.serving.telemetry import JsonFormatter, log

_GRACE_SECONDS = 8  # under the 10 s after which Docker kills
_MAX_CALLS = 512  # a team's jobs, each with a stream or two
_IDLE_SECONDS = 3600  # a person at a notebook, or a tracker between two long sequences
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # otherwise two servers share a port silently
    ("grpc.max_receive_message_length", limits.MAX_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", 60_000),  # finds clients whose machine died
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 20_000),  # below the clients' 60 s
]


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
    service = Service(config)
    try:
        asyncio.run(_run(service, network, ready))
    finally:
        service.close()


async def _run(service: Service, network: Network, ready: Callable[[str], None]) -> None:
    config, stop = service.resources.config, asyncio.Event()
    assert config.max_calls and config.idle_seconds
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    exposed = not addresses.is_local(network.listen)
    credentials = _credentials(config, network, exposed)
    gate = Gate(service.resources, network.admin_token, exposed or network.behind_proxy)
    adapter = Adapter(service, gate, config.max_calls, config.idle_seconds)
    names = [each.full_name for each in SERVICES]
    server = grpc.aio.server(handlers=[*adapter.handlers(), *_reflection(adapter, names)], options=_OPTIONS)
    health_service = health.aio.HealthServicer()
    address, servers = _bind(server, network.listen, credentials), [server]
    if network.health:
        servers.append(grpc.aio.server(options=_OPTIONS))
        _bind(servers[-1], network.health, None)
    for each in servers:
        health_pb2_grpc.add_HealthServicer_to_server(health_service, each)
    if network.metrics:
        _serve_metrics(network.metrics, adapter)

    # Nothing is accepted until this is done, so a healthy server is a warm one.
    await asyncio.to_thread(warm.warm, service)
    gc.freeze()  # what the imports left would otherwise be searched at every full collection
    for name in names:
        await health_service.set(name, health_pb2.HealthCheckResponse.SERVING)
    await asyncio.gather(*(each.start() for each in servers))
    log.info({"message": "serving", "address": address, "tls": bool(credentials), "tokens": gate.asks_for_token})
    ready(address)
    await stop.wait()
    await health_service.enter_graceful_shutdown()
    await asyncio.gather(*(each.stop(_GRACE_SECONDS) for each in servers))
    await asyncio.to_thread(adapter.close)
    log.info("stopped")


def _credentials(config: Config, network: Network, exposed: bool) -> grpc.ServerCredentials | None:
    certificate, key = network.tls_cert, network.tls_key
    if not (certificate or key or network.behind_proxy) and config.data_dir:
        made = certificates.paths(config.data_dir)
        certificate, key = made if made[0].exists() else (None, None)
    if not (certificate and key):
        if certificate or key:
            raise NotConfigured("--tls-cert and --tls-key go together")
        if exposed and not network.behind_proxy:
            raise NotConfigured(
                f"{network.listen} is reachable from other machines, so it needs TLS: give --tls-cert and --tls-key, "
                "make them with `scorewire init --data-dir DIR --host NAME`, or say --behind-proxy if a proxy ends TLS"
            )
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise NotConfigured(f"{certificate} and {key} are not a PEM certificate and its key: {error}") from error
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])


def _bind(server: grpc.aio.Server, listen: str, credentials: grpc.ServerCredentials | None) -> str:
    try:
        port = server.add_secure_port(listen, credentials) if credentials else server.add_insecure_port(listen)
    except RuntimeError as error:
        raise NotConfigured(
            f"cannot listen on {listen}: the port is taken, or it is not this machine's HOST:PORT"
        ) from error
    return listen if listen.startswith("unix:") else f"{listen.rpartition(':')[0]}:{port}"


def _serve_metrics(address: str, adapter: Adapter) -> None:
    host, _, port = address.rpartition(":")
    try:
        http, _ = prometheus_client.start_http_server(
            int(port), host.strip("[]") or "127.0.0.1", adapter.telemetry.registry
        )
    except (OSError, ValueError, OverflowError) as error:
        raise NotConfigured(f"cannot serve metrics on {address}: {error}") from error
    log.info({"message": "metrics", "port": http.server_port})


def _reflection(adapter: Adapter, names: list[str]) -> list[grpc.GenericRpcHandler]:
    """Reflection behind the token check. Its v1 and v1alpha messages are the same on the wire."""
    servicer = reflection.aio.ReflectionServicer([*names, health.SERVICE_NAME, reflection.SERVICE_NAME])

    async def reflect(exchange: Any, *_: Any) -> None:
        async def requests() -> AsyncIterator[Any]:
            while (request := await adapter.unless_idle(exchange.context.read())) is not grpc.aio.EOF:
                yield chunked.parse_as(reflection_pb2.ServerReflectionRequest, request)

        async for response in servicer.ServerReflectionInfo(requests(), exchange.context):
            await adapter.unless_idle(exchange.context.write(response.SerializeToString()))

    method = "ServerReflectionInfo"
    handler: Any = grpc.stream_stream_rpc_method_handler(adapter.serving(method, reflect))
    return [
        grpc.method_handlers_generic_handler(f"grpc.reflection.{version}.ServerReflection", {method: handler})
        for version in ("v1", "v1alpha")
    ]
