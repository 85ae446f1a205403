"""Requests and responses as bytes, in pieces where they are too large for one message."""

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import DecodeError

from scorewire.codec import chunks
from scorewire.codec.services import METHODS
from scorewire.v1 import evaluation_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.service.call import Call
from scorewire_server.service.service import UNARY, Service

_COPIES = 4  # the pieces, their join, the parsed message, and what is made of it


def parse(method: str, data: bytes) -> Any:
    return parse_as(METHODS[method].request, data)


def parse_as(message_type: Any, data: bytes) -> Any:
    try:
        return message_type.FromString(data)
    except DecodeError as error:
        raise InvalidInput(f"the request's bytes are not a {message_type.__name__}") from error


def whole(method: str, response: Any) -> bytes:
    data: bytes = response.SerializeToString()
    if len(data) > chunks.WHOLE_BYTES:
        raise LimitExceeded(
            f"{method} was done, but its answer of {len(data):,} bytes is above 4 MiB: "
            "use its streaming form or CallInChunks"
        )
    return data


def pieces(method: str, response: Any) -> Iterable[bytes]:
    limits.check("bytes in the answer", response.ByteSize(), limits.MAX_ANSWER_BYTES)
    data = response.SerializeToString()
    if method != "CallInChunks" and len(data) <= chunks.WHOLE_BYTES:
        return [data]
    wrapper = evaluation_pb2.CallInChunksResponse if method == "CallInChunks" else type(response)
    return (wrapper(chunk=chunk).SerializeToString() for chunk in chunks.split(data))


class ChunkedCall:
    """The session behind CallInChunks. Its answer is that of the unary call inside."""

    def __init__(self, service: Service, call: Call) -> None:
        self.finished = False
        self.method = ""
        self._service, self._call, self._joiner = service, call, chunks.Joiner()

    def feed(self, request: evaluation_pb2.CallInChunksRequest) -> Any:
        if not self.method and request.method not in UNARY:
            raise InvalidInput(f"the first message must name one of the unary calls: {', '.join(UNARY)}")
        self.method = self.method or request.method
        size = len(request.chunk.data)
        limits.check("bytes in the request", len(self._joiner.data) + size, limits.MAX_REQUEST_BYTES)
        self._call.reserve(_COPIES * size)
        if (data := self._joiner.add(request.chunk)) is None:
            return None
        self.finished = True
        return self._service.unary(self.method, parse(self.method, data), self._call)
