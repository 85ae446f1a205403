"""The service as grpc.aio handlers. The event loop only moves bytes; work that may take a while goes to a thread."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc
from grpc.aio import ServicerContext

from scorewire.codec.services import SERVICES
from scorewire.v1 import evaluation_pb2
from scorewire_server.errors import Cancelled, LimitExceeded, ServiceError, StreamCut
from scorewire_server.service.call import Call, Session
from scorewire_server.service.service import Service
from scorewire_server.serving import chunked
from scorewire_server.serving.access import Gate
from scorewire_server.serving.telemetry import Telemetry, log

Context = ServicerContext[Any, Any]

_PROGRESS_SECONDS = 0.2
_QUICK_BYTES = 4096
# Within these a retrieval job is one block, which never waits for the kernels' pool.
_QUICK_QUERIES, _QUICK_GALLERY, _QUICK_CUTOFFS = 50, 1000, 4
_QUICK_BATCHES, _QUICK_ATTRIBUTES = 4, 16
_MESSAGE_COPIES = 3  # as received, parsed and decoded
_DETAILS_BYTES = 2000  # percent-encoded, this stays under gRPC's 8 KiB of metadata
# Tells a refusal, which a retry would only repeat, from a failure of the transport with the same code.
_REFUSAL = (("scorewire-refusal", "1"),)


class _Exchange:
    """One call on the network."""

    def __init__(self, method: str, context: Context, threads: ThreadPoolExecutor) -> None:
        self.method, self.context, self._threads = method, context, threads
        self.progress: tuple[int, int] | None = None
        self.ended = False
        self.work: Future[Any] | None = None

    def check(self) -> None:
        if self.ended:
            raise Cancelled("the call was cancelled")

    def report(self, done: int, total: int) -> None:
        self.progress = done, total

    def in_thread(self, function: Callable[[], Any]) -> "asyncio.Future[Any]":
        self.work = self._threads.submit(function)
        return asyncio.wrap_future(self.work)


_Body = Callable[[_Exchange, Call, Any], Awaitable[Any]]


class Adapter:
    def __init__(self, service: Service, gate: Gate, max_calls: int, idle_seconds: float) -> None:
        self._service, self._gate, self._max_calls, self._idle_seconds = service, gate, max_calls, idle_seconds
        # A thread for every open call, so that none waits behind a long one. The kernels have their own bounded pool.
        self._threads = ThreadPoolExecutor(max_calls, "scorewire-call")
        self._open: set[_Exchange] = set()
        self.telemetry = Telemetry(service.resources.budget, self._open.__len__)

    def handlers(self) -> list[grpc.GenericRpcHandler]:
        """They take and return bytes, so that bytes that do not parse get INVALID_ARGUMENT and not INTERNAL."""
        return [
            grpc.method_handlers_generic_handler(service.full_name, {m.name: self._handler(m) for m in service.methods})
            for service in SERVICES
        ]

    def _handler(self, method: Any) -> Any:
        if not method.client_streaming:
            return grpc.unary_unary_rpc_method_handler(self.serving(method.name, self._unary))
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self.serving(method.name, self._stream))
        return grpc.stream_unary_rpc_method_handler(self.serving(method.name, self._upload))

    def serving(self, method: str, body: _Body) -> Callable[[Any, Context], Awaitable[Any]]:
        """Wrap a call's body in what every call gets: a token check, limits, status codes and a log line."""

        async def serve(request: Any, context: Context) -> Any:
            started, status, call = time.perf_counter(), "OK", None
            exchange, peer = _Exchange(method, context, self._threads), context.peer()
            try:
                caller = self._gate.identify(context.invocation_metadata())
                call = Call(caller, self._service.resources.budget, exchange.check, exchange.report)
                if len(self._open) >= self._max_calls:
                    raise LimitExceeded(f"the server has its limit of {self._max_calls} open calls: try again later")
                self._open.add(exchange)
                return await body(exchange, call, request)
            except ServiceError as refusal:
                status, details = refusal.status, str(refusal)
            except (asyncio.CancelledError, grpc.aio.BaseError):
                status = "DEADLINE_EXCEEDED" if context.time_remaining() == 0 else "CANCELLED"
                raise
            except Exception:
                log.exception("%s failed", method)
                status, details = "INTERNAL", "the server failed; its log has the cause"
            finally:
                self._end(exchange, call)
                name = call.caller.name if call else ""
                record = (
                    exchange.method,
                    status,
                    time.perf_counter() - started,
                    name,
                    peer,
                    call.dataset if call else "",
                )
                asyncio.get_running_loop().call_soon(self.telemetry.ended, *record)  # once the answer is on its way
            return await context.abort(
                grpc.StatusCode[status], details.encode()[:_DETAILS_BYTES].decode(errors="ignore"), _REFUSAL
            )

        return serve

    def _end(self, exchange: _Exchange, call: Call | None) -> None:
        """A call's place and memory are free only when its thread has noticed the end."""

        def free(_: object = None) -> None:
            if call:
                call.release()
            self._open.discard(exchange)

        exchange.ended = True
        work, exchange.work = exchange.work, None
        if work:
            work.add_done_callback(free)
        else:
            free()

    async def _unary(self, exchange: _Exchange, call: Call, data: bytes) -> bytes:
        call.reserve(_MESSAGE_COPIES * len(data))
        method = exchange.method

        def answer(request: Any) -> bytes:
            return chunked.whole(method, self._service.unary(method, request, call))

        if len(data) <= _QUICK_BYTES and _is_quick(method, small := chunked.parse(method, data)):
            return answer(small)
        return await exchange.in_thread(lambda: answer(chunked.parse(method, data)))

    async def _upload(self, exchange: _Exchange, call: Call, _: Any) -> bytes:
        session = self._service.open(exchange.method, call)
        while not (response := await self._next_answer(exchange, call, session, exchange.method)):
            pass
        return chunked.whole(exchange.method, response)

    async def _stream(self, exchange: _Exchange, call: Call, _: Any) -> None:
        method = exchange.method
        is_chunked = method == "CallInChunks"
        session = chunked.ChunkedCall(self._service, call) if is_chunked else self._service.open(method, call)
        try:
            while not session.finished:
                if (response := await self._next_answer(exchange, call, session, method)) is not None:
                    for piece in chunked.pieces(method, response):
                        await self.unless_idle(exchange.context.write(piece))
        finally:
            if isinstance(session, chunked.ChunkedCall):
                exchange.method = session.method or method

    async def _next_answer(self, exchange: _Exchange, call: Call, session: Session, method: str) -> Any:
        data = await self.unless_idle(exchange.context.read())
        if data is grpc.aio.EOF:
            raise StreamCut("the stream ended before its commit, so it has no result and nothing was stored")
        self._gate.identify(exchange.context.invocation_metadata())  # the token may have been revoked since
        call.reserve(_MESSAGE_COPIES * len(data))
        answer = exchange.in_thread(lambda: self._service.feed(session, chunked.parse(method, data)))
        try:
            while method == "StreamRetrieval" and not (await asyncio.wait([answer], timeout=_PROGRESS_SECONDS))[0]:
                if exchange.progress:
                    progress = evaluation_pb2.Progress(done=exchange.progress[0], total=exchange.progress[1])
                    message = evaluation_pb2.StreamRetrievalResponse(progress=progress)
                    await self.unless_idle(exchange.context.write(message.SerializeToString()))
            response = await answer
        finally:
            answer.cancel()
        call.reserve(-_MESSAGE_COPIES * len(data))
        return response

    async def unless_idle(self, transfer: Awaitable[Any]) -> Any:
        try:
            async with asyncio.timeout(self._idle_seconds):
                return await transfer
        except TimeoutError:
            raise LimitExceeded(f"the stream was idle for the server's limit of {self._idle_seconds:g} s") from None

    def close(self) -> None:
        self._threads.shutdown()


def _is_quick(method: str, request: Any) -> bool:
    """Whether a small request is sure to take less time than a hand-over to a thread is worth."""
    if method not in ("EvaluateRetrieval", "EvaluateTracking"):
        return method == "GetInfo"
    options = request.options
    if options.dataset or options.HasField("record") or options.HasField("bootstrap"):
        return False
    if method == "EvaluateRetrieval":
        queries, gallery = request.arrays.query_codes.rows, request.arrays.gallery_codes.rows
        return queries <= _QUICK_QUERIES and gallery <= _QUICK_GALLERY and len(options.top_k) <= _QUICK_CUTOFFS
    if options.compare or options.allow_incomplete or options.protocol.lower() == "all":
        return False
    attributes = sum(len(sequence.attributes) for sequence in request.frames.sequences)
    return len(request.frames.batches) <= _QUICK_BATCHES and attributes <= _QUICK_ATTRIBUTES
