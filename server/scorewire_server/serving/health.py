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
        self._reading: asyncio.Future[Any] | None = None
        self._watchers = 0

    def handler(self) -> grpc.GenericRpcHandler:
        write = health_pb2.HealthCheckResponse.SerializeToString
        methods: dict[str, Any] = {
            "Check": grpc.stream_unary_rpc_method_handler(self._check, response_serializer=write),
            "Watch": grpc.stream_stream_rpc_method_handler(self._watch, response_serializer=write),
        }
        return grpc.method_handlers_generic_handler(health.SERVICE_NAME, methods)

    async def _request(self, context: Any) -> Any:
        """One that cannot be read now is taken to ask about the whole server, whose services all have its status."""
        if self._reading is None:
            # gRPC takes in a whole message for a read even if it is cancelled, so the next must wait for its real end.
            self._reading = asyncio.ensure_future(context.read())
            self._reading.add_done_callback(self._has_read)
            with suppress(TimeoutError, DecodeError):
                async with asyncio.timeout(_READ_SECONDS):
                    data = await asyncio.shield(self._reading)
                if data is not grpc.aio.EOF and len(data) <= _REQUEST_BYTES:
                    return health_pb2.HealthCheckRequest.FromString(data)
        return health_pb2.HealthCheckRequest()

    def _has_read(self, _: object) -> None:
        self._reading = None

    async def _check(self, _: Any, context: Any) -> Any:
        return await self.servicer.Check(await self._request(context), context)

    async def _watch(self, _: Any, context: Any) -> None:
        if self._watchers >= _WATCHERS:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"health has its limit of {_WATCHERS} watchers")
        self._watchers += 1
        try:
            await self.servicer.Watch(await self._request(context), context)
        finally:
            self._watchers -= 1
