"""The library for asyncio. Each method waits, off the event loop, for the same method of the ordinary client."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from typing import Any, Callable

from scorewire.client import Client, connect
from scorewire.results import RetrievalResult, TrackingResult


class _Awaitables:
    """An object whose methods run in a thread."""

    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        method = getattr(self._wrapped, name)

        async def call(*arguments: Any, **keywords: Any) -> Any:
            return await asyncio.to_thread(method, *arguments, **keywords)

        return call


class AsyncClient(_Awaitables):
    """The methods of `Client` as coroutines. Cancelling `retrieval` or `tracking` stops the work."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.datasets, self.runs, self.tokens = map(_Awaitables, (client.datasets, client.runs, client.tokens))

    async def retrieval(self, **arguments: Any) -> RetrievalResult:
        return await _submitted(self._wrapped.submit_retrieval, arguments)

    async def tracking(self, **arguments: Any) -> TrackingResult:
        return await _submitted(self._wrapped.submit_tracking, arguments)

    @asynccontextmanager
    async def tracking_stream(self, **options: Any) -> AsyncIterator[Any]:
        with await asyncio.to_thread(self._wrapped.tracking_stream, **options) as stream:
            yield _Awaitables(stream)

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


async def _submitted(submit: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    submitting = asyncio.ensure_future(asyncio.to_thread(submit, **arguments))
    try:
        return await asyncio.wrap_future(await asyncio.shield(submitting))
    except asyncio.CancelledError:  # perhaps while the snapshot was still being taken
        submitting.add_done_callback(lambda done: done.cancelled() or done.exception() or done.result().cancel())
        raise


def connect_async(address: str | None = None, **settings: Any) -> AsyncClient:
    """`connect` for asyncio: use it with `async with`."""
    return AsyncClient(connect(address, **settings))
