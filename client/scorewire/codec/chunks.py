"""A message that is too large for gRPC's default limit, in pieces."""

from collections.abc import Iterator
from typing import Any

from scorewire.codec import CodecError
from scorewire.v1.common_pb2 import Chunk

PART_BYTES = 1 << 20
"""The size to aim for in any part of a stream."""
WHOLE_BYTES = 4 << 20
"""The largest message that every client accepts."""


def split(data: bytes) -> Iterator[Chunk]:
    for start in range(0, max(len(data), 1), PART_BYTES):
        last = start + PART_BYTES >= len(data)
        yield Chunk(data=data[start : start + PART_BYTES], total_bytes=len(data) if last else None)


class Joiner:
    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, chunk: Chunk) -> Any:
        """The whole message as a bytearray once its last piece has come, and None until then."""
        self.data += chunk.data
        if not chunk.HasField("total_bytes"):
            return None
        if chunk.total_bytes != len(self.data):
            raise CodecError(f"the last chunk declares {chunk.total_bytes} bytes, but {len(self.data)} came")
        return self.data
