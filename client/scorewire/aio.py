"""The library for asyncio. Each method takes its signature and its docstring from that of the ordinary client."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Concatenate

from scorewire.client import Client, Datasets, connect
from scorewire.mot.stream import MotStream
from scorewire.runs import Runs
from scorewire.tokens import Tokens
from scorewire.tracking.stream import TrackingStream


class _Wrapper:
    def __init__(self, wrapped: Any) -> None:
        self._wrapped = wrapped


def _in_thread[**P, R](
    method: Callable[Concatenate[Any, P], R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: _Wrapper, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        return await asyncio.to_thread(method, self._wrapped, *arguments, **keywords)

    return call


def _cancellable[**P, R](
    method: Callable[Concatenate[Any, P], R], submit: Callable[..., Future[R]]
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    @functools.wraps(method)
    async def call(self: _Wrapper, /, *arguments: P.args, **keywords: P.kwargs) -> R:
        submitting = asyncio.ensure_future(asyncio.to_thread(submit, self._wrapped, *arguments, **keywords))
        try:
            return await asyncio.wrap_future(await asyncio.shield(submitting))
        except asyncio.CancelledError:  # perhaps while the snapshot was still being taken
            submitting.add_done_callback(lambda done: done.cancelled() or done.exception() or done.result().cancel())
            raise

    return call


def _opening[**P, R](
    method: Callable[Concatenate[Any, P], Any], wrapper: Callable[[Any], R]
) -> Callable[Concatenate[Any, P], AbstractAsyncContextManager[R]]:
    @asynccontextmanager
    @functools.wraps(method)
    async def opened(self: _Wrapper, /, *arguments: P.args, **keywords: P.kwargs) -> AsyncIterator[R]:
        with await asyncio.to_thread(method, self._wrapped, *arguments, **keywords) as stream:
            yield wrapper(stream)

    return opened


class AsyncTrackingStream(_Wrapper):
    """The methods of `TrackingStream` as coroutines."""

    add_sequence = _in_thread(TrackingStream.add_sequence)
    update = _in_thread(TrackingStream.update)
    current = _in_thread(TrackingStream.current)
    finish = _in_thread(TrackingStream.finish)
    close = _in_thread(TrackingStream.close)


class AsyncMotStream(_Wrapper):
    """The methods of `MotStream` as coroutines."""

    add_sequence = _in_thread(MotStream.add_sequence)
    update = _in_thread(MotStream.update)
    finish_sequence = _in_thread(MotStream.finish_sequence)
    current = _in_thread(MotStream.current)
    finish = _in_thread(MotStream.finish)
    close = _in_thread(MotStream.close)


class AsyncDatasets(_Wrapper):
    """The methods of `Datasets` as coroutines."""

    add_retrieval = _in_thread(Datasets.add_retrieval)
    add_tracking = _in_thread(Datasets.add_tracking)
    add_mot = _in_thread(Datasets.add_mot)
    get = _in_thread(Datasets.get)
    list = _in_thread(Datasets.list)
    remove = _in_thread(Datasets.remove)


class AsyncRuns(_Wrapper):
    """The methods of `Runs` as coroutines."""

    get = _in_thread(Runs.get)
    list = _in_thread(Runs.list)
    remove = _in_thread(Runs.remove)
    leaderboard = _in_thread(Runs.leaderboard)


class AsyncTokens(_Wrapper):
    """The methods of `Tokens` as coroutines."""

    add = _in_thread(Tokens.add)
    list = _in_thread(Tokens.list)
    revoke = _in_thread(Tokens.revoke)


class AsyncClient(_Wrapper):
    """The methods of `Client` as coroutines. Cancelling an evaluation stops its work, and streams use `async with`."""

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self.datasets, self.runs = AsyncDatasets(client.datasets), AsyncRuns(client.runs)
        self.tokens = AsyncTokens(client.tokens)

    retrieval = _cancellable(Client.retrieval, Client.submit_retrieval)
    submit_retrieval = _in_thread(Client.submit_retrieval)
    tracking = _cancellable(Client.tracking, Client.submit_tracking)
    submit_tracking = _in_thread(Client.submit_tracking)
    tracking_stream = _opening(Client.tracking_stream, AsyncTrackingStream)
    mot = _cancellable(Client.mot, Client.submit_mot)
    submit_mot = _in_thread(Client.submit_mot)
    mot_stream = _opening(Client.mot_stream, AsyncMotStream)
    compare = _in_thread(Client.compare)
    plot = _in_thread(Client.plot)
    info = _in_thread(Client.info)
    warm_up = _in_thread(Client.warm_up)
    close = _in_thread(Client.close)

    async def __aenter__(self) -> AsyncClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _with_arguments_of[**P, R](original: Callable[P, Any]) -> Callable[[Callable[..., R]], Callable[P, R]]:
    return functools.wraps(original, assigned=())


@_with_arguments_of(connect)
def connect_async(*arguments: Any, **keywords: Any) -> AsyncClient:
    """Return a client for asyncio, to use with `async with`. The arguments are those of `connect`."""
    return AsyncClient(connect(*arguments, **keywords))
