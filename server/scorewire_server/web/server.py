"""The HTTP port, from binding it to a clean stop."""

import asyncio
import logging
import ssl
from collections.abc import Awaitable, Callable

from aiohttp import web

from scorewire_server.errors import NotConfigured
from scorewire_server.serving.core import Core
from scorewire_server.web.connections import Lobby
from scorewire_server.web.site import Site

_IDLE_SECONDS, _HANDSHAKE_SECONDS = 75, 10
_FEWEST_PLACES = 128
_MOST_HEADERS = 40  # a browser behind two proxies sends about 25
_BUFFER_BYTES = 32 << 10


async def start(
    core: Core, address: str, tls: ssl.SSLContext | None, behind_proxy: bool
) -> tuple[str, Callable[[float], Awaitable[None]]]:
    """Returns the address with its real port, and a function that stops serving within so many seconds."""
    silent = logging.Logger(__name__, logging.CRITICAL + 1)  # aiohttp would quote a malformed header, token and all

    def accept() -> web.RequestHandler:
        return server()

    lobby = Lobby(accept, max(_FEWEST_PLACES, core.max_connections // 4))
    server = web.Server(
        Site(core, lobby, is_secure=bool(tls) or behind_proxy).handle,
        handler_cancellation=True,
        access_log=None,
        logger=silent,
        auto_decompress=False,
        keepalive_timeout=_IDLE_SECONDS,
        max_headers=_MOST_HEADERS,
        read_bufsize=_BUFFER_BYTES,
    )
    host, _, port = address.rpartition(":")
    try:
        if not host:  # which would mean every address
            raise ValueError(address)
        listener = await asyncio.get_running_loop().create_server(
            lobby, host.strip("[]"), int(port), ssl=tls, ssl_handshake_timeout=_HANDSHAKE_SECONDS if tls else None
        )
    except (OSError, ValueError, OverflowError) as error:
        raise NotConfigured(
            f"cannot serve HTTP on {address}: the port is taken, or it is not this machine's HOST:PORT"
        ) from error

    async def stop(seconds: float) -> None:
        listener.close()
        server.pre_shutdown()
        await server.shutdown(seconds / 2)  # it waits once for the calls, and once more after cancelling them

    return f"{host}:{listener.sockets[0].getsockname()[1]}", stop
