"""Requests and responses that are too large for one message."""

from collections.abc import Iterator
from typing import Any

from scorewire.codec import chunks
from scorewire.codec.services import METHODS
from scorewire.v1 import common_pb2, evaluation_pb2
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded
from scorewire_server.service.service import UNARY
from scorewire_server.serving import messages
from scorewire_server.serving.exchange import Exchange

_LARGE_CALL_BYTES = 16 << 20


def serialised(response: Any, exchange: Exchange) -> list[bytes]:
    """Only a call that claimed much memory can have a response that takes long to serialise."""
    if exchange.account.held < _LARGE_CALL_BYTES:
        return [response.SerializeToString()]
    pieces = messages.in_pieces(response, exchange.call.check)
    limits.check("bytes in the answer", sum(map(len, pieces)), limits.MAX_ANSWER_BYTES)
    return pieces


def whole(method: str, pieces: list[bytes]) -> bytes:
    if (size := sum(map(len, pieces))) > chunks.WHOLE_BYTES:
        raise LimitExceeded(
            f"{method} was done, but its answer of {size:,} bytes is above 4 MiB: "
            "use its streaming form or CallInChunks"
        )
    return b"".join(pieces)


def on_stream(method: str, pieces: list[bytes]) -> Iterator[bytes]:
    """The messages that carry an answer."""
    total = sum(map(len, pieces))
    if method != "CallInChunks" and total <= chunks.WHOLE_BYTES:
        yield b"".join(pieces)
        return
    wrapper, part = METHODS[method].response, bytearray()
    for piece in pieces:
        for start in range(0, len(piece), chunks.PART_BYTES):
            if len(part) >= chunks.PART_BYTES:
                yield wrapper(chunk=common_pb2.Chunk(data=bytes(part))).SerializeToString()
                part.clear()
            part += piece[start : start + chunks.PART_BYTES]
    yield wrapper(chunk=common_pb2.Chunk(data=bytes(part), total_bytes=total)).SerializeToString()


class ChunkedCall:
    """The session behind CallInChunks. Its answer is that of the unary call inside."""

    def __init__(self, exchange: Exchange, memory_bytes: int) -> None:
        self.finished = False
        self._exchange, self._memory_bytes, self._method, self._joiner = exchange, memory_bytes, "", chunks.Joiner()

    def feed(self, request: evaluation_pb2.CallInChunksRequest) -> Any:
        if not self._method and request.method not in UNARY:
            raise InvalidInput(f"the first message must name one of the unary calls: {', '.join(UNARY)}")
        self._exchange.name = self._method = self._method or request.method
        call, size = self._exchange.call, len(request.chunk.data)
        limits.check("bytes in the request", len(self._joiner.data) + size, limits.MAX_REQUEST_BYTES)
        call.reserve(size + size // 8)  # a growing buffer keeps some room
        if (data := self._joiner.add(request.chunk)) is None:
            return None
        self.finished, request_type = True, METHODS[self._method].request
        call.reserve(messages.cost(request_type, data, call.check, self._memory_bytes))
        return self._exchange.call_method(self._method, messages.parse(request_type, data))
