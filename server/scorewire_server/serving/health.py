"""gRPC's health service. It needs no token and waits in no queue, so it reads only a few requests at a time."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2

from scorewire_server.serving.reading import read

_READERS = 2
_READ_SECONDS = 0.1  # a real request comes with its headers
_REQUEST_BYTES = 1024
_WATCHERS = 256


class Health:
    def __init__(self) -> None:
        self.servicer = health.aio.HealthServicer()
        self._readers = self._watchers = 0

    def handler(self) -> grpc.GenericRpcHandler:
        write = health_pb2.HealthCheckResponse.SerializeToString
        methods: dict[str, Any] = {
            "Check": grpc.stream_unary_rpc_method_handler(self._check, response_serializer=write),
            "Watch": grpc.stream_stream_rpc_method_handler(self._watch, response_serializer=write),
        }
        return grpc.method_handlers_generic_handler(health.SERVICE_NAME, methods)

    async def _request(self, context: Any) -> Any:
        """One that cannot be read now is taken to ask about the whole server, whose services all have its status."""
        if self._readers < _READERS:
            self._readers += 1
            try:
                with suppress(TimeoutError, DecodeError):
                    async with asyncio.timeout(_READ_SECONDS):
                        data = await read(context)
                    if data is not grpc.aio.EOF and len(data) <= _REQUEST_BYTES:
                        return health_pb2.HealthCheckRequest.FromString(data)
                    data = None
            finally:
                self._readers -= 1
        return health_pb2.HealthCheckRequest()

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
