"""The core as grpc.aio handlers.

Every method's requests are served as a stream, which is the same on the wire. Otherwise gRPC would receive a unary
request before the call is admitted.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import grpc
from grpc.aio import ServicerContext
from grpc_reflection.v1alpha import reflection, reflection_pb2

from scorewire.codec import chunks
from scorewire.codec.services import METHODS, SERVICES
from scorewire_server.errors import GaveWay, InvalidInput, ServiceError, StreamCut
from scorewire_server.service.call import Session
from scorewire_server.service.service import UNARY
from scorewire_server.serving import chunked, messages
from scorewire_server.serving.core import Core
from scorewire_server.serving.exchange import LINGERING_BYTES, Exchange

Context = ServicerContext[Any, Any]
_Body = Callable[[Exchange, Context], Awaitable[bytes | None]]

_PROGRESS_SECONDS = 0.2
_DETAILS_BYTES = 2000  # percent-encoded, this stays under gRPC's 8 KiB of metadata
_REFLECTION_BYTES = 4096
_GZIP_RATIO = 1032  # the most that deflate can shrink anything
_NO_DEADLINE_SECONDS = 1e9
# The first tells a refusal, which a retry would only repeat, from a failure of the transport with the same code.
_REFUSAL, _RETRY = (("scorewire-refusal", "1"),), (("scorewire-retry", "1"),)


class Adapter:
    def __init__(self, core: Core) -> None:
        self._core = core

    def handlers(self, reflected: Sequence[str]) -> list[grpc.GenericRpcHandler]:
        """They take and return bytes. Reflection's v1 and v1alpha messages are the same on the wire."""
        reflect = partial(self._reflect, reflection.aio.ReflectionServicer([*reflected, reflection.SERVICE_NAME]))
        bodies: dict[str, dict[str, _Body]] = {
            service.full_name: {m.name: self._unary if m.name in UNARY else self._stream for m in service.methods}
            for service in SERVICES
        }
        for version in ("v1", "v1alpha"):
            bodies[f"grpc.reflection.{version}.ServerReflection"] = {"ServerReflectionInfo": reflect}
        return [
            grpc.method_handlers_generic_handler(service, {name: self._handler(name, each[name]) for name in each})
            for service, each in bodies.items()
        ]

    def _handler(self, method: str, body: _Body) -> Any:
        is_stream = method not in UNARY

        async def serve(_: Any, context: Context) -> bytes | None:
            metadata: Any = context.invocation_metadata() or ()
            authorization = next((value for key, value in metadata if key == "authorization"), "")
            seconds: float | None = context.time_remaining()
            seconds = None if seconds is None or seconds > _NO_DEADLINE_SECONDS else seconds
            try:
                async with self._core.admit(method, authorization, context.peer(), seconds, is_stream) as exchange:
                    try:
                        return await body(exchange, context)
                    except grpc.aio.BaseError:  # the client is gone
                        raise asyncio.CancelledError from None
            except ServiceError as refusal:
                code, trailer = grpc.StatusCode[refusal.status], _RETRY if isinstance(refusal, GaveWay) else _REFUSAL
                details = str(refusal).encode()[:_DETAILS_BYTES].decode(errors="ignore")
                refusal.let_go()
            try:
                return await context.abort(code, details, trailer)
            except grpc.aio.InternalError:  # the client is gone, which gRPC would log as a failure
                raise asyncio.CancelledError from None

        return (grpc.stream_stream_rpc_method_handler if is_stream else grpc.stream_unary_rpc_method_handler)(serve)

    def _read(self, exchange: Exchange, context: Context) -> asyncio.Future[Any]:
        """The next message or EOF. gRPC never frees a message that came for a cancelled read, so the read goes on."""

        async def read() -> Any:
            data = await context.read()
            if data is not grpc.aio.EOF and len(data) > 2 * chunks.PART_BYTES:
                self._core.trimmer.after_large_message()
            return data

        reading = asyncio.ensure_future(read())
        exchange.linger(reading)
        return asyncio.shield(reading)

    def _cost(self, exchange: Exchange, request_type: Any, data: bytes) -> int:
        return messages.cost(request_type, data, exchange.call.check, self._core.memory_bytes)

    async def _unary(self, exchange: Exchange, context: Context) -> bytes:
        method, request_type = exchange.name, METHODS[exchange.name].request
        if (data := await exchange.receive(partial(self._read, exchange, context))) is grpc.aio.EOF:
            raise InvalidInput("the call has no request")
        if messages.is_compressed(data):
            data = await exchange.run(partial(_inflated, exchange, data, self._core.message_bytes))
        answer = await exchange.unary(
            method,
            data,
            partial(messages.parse, request_type),
            lambda response: chunked.whole(method, chunked.serialised(response, exchange)),
            partial(self._cost, exchange, request_type),
        )
        if len(answer) > LINGERING_BYTES:
            sent = asyncio.get_running_loop().create_future()
            context.add_done_callback(sent.set_result)  # type: ignore[arg-type]
            exchange.linger(sent)
        return answer

    async def _stream(self, exchange: Exchange, context: Context) -> None:
        method = exchange.name
        feeder = _Feeder(self._core, exchange)
        while not feeder.is_finished:
            if (data := await exchange.receive_part(partial(self._read, exchange, context))) is grpc.aio.EOF:
                raise StreamCut("the stream ended before its commit, so it has no result and nothing was stored")
            self._core.identify(exchange.authorization)  # the token may have been revoked since
            work = exchange.run(partial(feeder.feed, data))
            del data
            pieces = await (self._with_progress(work, exchange, context) if feeder.has_progress else work)
            del work
            if pieces is not None:
                held, size = 0 if feeder.is_finished else exchange.account.held, sum(map(len, pieces))
                exchange.hold(held + size + 3 * min(size, chunks.WHOLE_BYTES))
                for message in chunked.on_stream(method, pieces):
                    await exchange.send(context.write(message), len(message))
                pieces, message = None, b""
                exchange.hold(held)

    async def _with_progress(self, work: asyncio.Future[Any], exchange: Exchange, context: Context) -> Any:
        try:
            while not (await asyncio.wait([work], timeout=_PROGRESS_SECONDS))[0]:
                if exchange.progress:
                    done, total = exchange.progress
                    message = METHODS[exchange.name].response(progress={"done": done, "total": total})
                    await exchange.send(context.write(message.SerializeToString()), 0)
            return work.result()
        finally:
            work.cancel()

    async def _reflect(self, servicer: Any, exchange: Exchange, context: Context) -> None:
        async def requests() -> AsyncIterator[Any]:
            while (data := await exchange.receive_part(partial(self._read, exchange, context))) is not grpc.aio.EOF:
                data = messages.inflated(data, _REFLECTION_BYTES)
                if len(data) > _REFLECTION_BYTES:
                    raise InvalidInput("the request is too long to be one for reflection")
                yield messages.parse(reflection_pb2.ServerReflectionRequest, data)

        async for response in servicer.ServerReflectionInfo(requests(), context):
            await exchange.send(context.write(response.SerializeToString()), 0)


def _inflated(exchange: Exchange, data: bytes, largest: int) -> bytes:
    """Within `run`. What it gives stays claimed."""
    most = 2 * min(largest, _GZIP_RATIO * len(data))  # zlib joins the pieces that it makes
    exchange.call.reserve(most)
    data = messages.inflated(data, largest)
    exchange.call.reserve(len(data) - most)
    return data


class _Feeder:
    """Takes a stream's messages to its session, on the call's thread."""

    def __init__(self, core: Core, exchange: Exchange) -> None:
        self._core, self._exchange, self._method = core, exchange, exchange.name
        self._session: Session | None = None
        self.is_finished = False
        self.has_progress = "progress" in METHODS[self._method].response.DESCRIPTOR.fields_by_name

    def feed(self, data: bytes) -> list[bytes] | None:
        exchange, service, request_type = self._exchange, self._core.service, METHODS[self._method].request
        inflated_bytes = 0
        if messages.is_compressed(data):
            data = _inflated(exchange, data, self._core.message_bytes)
            inflated_bytes = len(data)
        cost = messages.cost(request_type, data, exchange.call.check, self._core.memory_bytes)
        exchange.claim_message(len(data) + cost)
        kept = 0
        if self._session is None and self._method == "CallInChunks":
            self._session = chunked.ChunkedCall(exchange, self._core.memory_bytes)
        elif self._session is None:
            self._session, kept = service.open(self._method, exchange.call), cost  # it keeps its options
        response = service.feed(self._session, messages.parse(request_type, data))
        pieces = None if response is None else chunked.serialised(response, exchange)
        exchange.call.reserve(kept - len(data) - cost - inflated_bytes)
        if self._session.finished:
            self._session, self.is_finished = None, True
        return pieces
