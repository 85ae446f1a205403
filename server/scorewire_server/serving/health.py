"""gRPC's health service. It needs no token and waits in no queue, so it reads only one request at a time."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2

_READ_SECONDS = 0.1  # a real request comes with its headers
_REQUEST_BYTES = 1024
_WATCHERS = 256


class Health:
    def __init__(self) -> None:
        self.servicer = health.aio.HealthServicer()
        self._reader = asyncio.Lock()
        self._watchers = 0

    def handler(self) -> grpc.GenericRpcHandler:
        write = health_pb2.HealthCheckResponse.SerializeToString
        methods: dict[str, Any] = {
            "Check": grpc.stream_unary_rpc_method_handler(self._check, response_serializer=write),
            "Watch": grpc.stream_stream_rpc_method_handler(self._watch, response_serializer=write),
        }
        return grpc.method_handlers_generic_handler(health.SERVICE_NAME, methods)

    async def _request(self, context: Any) -> tuple[Any, bool]:
        """The request, and whether its read is still pending.

        One that cannot be read soon is taken to ask about the whole server, whose services all have its status.
        """
        reading = None
        with suppress(TimeoutError, DecodeError):
            async with asyncio.timeout(_READ_SECONDS):
                await self._reader.acquire()
                # gRPC takes in a whole message even for a cancelled read, so the next must wait for its real end.
                reading = asyncio.ensure_future(context.read())
                reading.add_done_callback(self._has_read)
                data = await asyncio.shield(reading)
            if data is not grpc.aio.EOF and len(data) <= _REQUEST_BYTES:
                return health_pb2.HealthCheckRequest.FromString(data), False
        return health_pb2.HealthCheckRequest(), bool(reading and not reading.done())

    def _has_read(self, reading: asyncio.Future[Any]) -> None:
        self._reader.release()
        if not reading.cancelled():
            reading.exception()  # that of a call that has ended, which asyncio would log unless it is looked at

    async def _check(self, _: Any, context: Any) -> Any:
        request, _ = await self._request(context)
        return await self.servicer.Check(request, context)

    async def _watch(self, _: Any, context: Any) -> None:
        if self._watchers >= _WATCHERS:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"health has its limit of {_WATCHERS} watchers")
        self._watchers += 1
        try:
            request, is_pending = await self._request(context)
            if is_pending:  # which only the call's end can stop
                await context.abort(grpc.StatusCode.UNAVAILABLE, "the request did not come in time: ask again")
            await self.servicer.Watch(request, context)
        finally:
            self._watchers -= 1
