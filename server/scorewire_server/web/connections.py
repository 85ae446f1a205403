"""Bounds the connections that have no admitted call, which anyone can open without a token."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from aiohttp import web


class Lobby:
    """A newcomer past the limit takes the place of the one that has waited longest, so none can lock others out."""

    def __init__(self, accept: Callable[[], web.RequestHandler], places: int) -> None:
        self._accept, self._places = accept, places
        self._waiting: dict[web.RequestHandler, None] = {}

    def __call__(self) -> asyncio.Protocol:
        connection = self._accept()
        self._enter(connection)
        return connection

    @contextmanager
    def admitted(self, request: web.BaseRequest) -> Iterator[None]:
        self._waiting.pop(request.protocol, None)
        try:
            yield
        finally:
            self._enter(request.protocol)

    def _enter(self, connection: web.RequestHandler) -> None:
        self._waiting[connection] = None
        if len(self._waiting) > self._places:
            oldest = next(iter(self._waiting))
            del self._waiting[oldest]
            if oldest.transport:
                oldest.transport.abort()
