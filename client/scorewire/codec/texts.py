"""Names and ids as messages. They are held as their bytes, each text followed by a zero."""

from collections.abc import Sequence

from scorewire.codec import CodecError
from scorewire.v1 import retrieval_arrays_pb2 as pb


def joined(name: str, texts: Sequence[str]) -> bytes:
    # A file name that is not UTF-8 arrives with surrogates.
    data = "\0".join([*texts, ""]).encode(errors="backslashreplace")
    if data.count(0) != len(texts):
        raise CodecError(f"{name} has a text with a zero byte in it")
    return data


def split(data: bytes | bytearray) -> list[str]:
    return data.decode(errors="backslashreplace").split("\0")[:-1]


def write(name: str, message: pb.Texts, texts: Sequence[str]) -> None:
    message.rows, message.data = len(texts), joined(name, texts)


def read(name: str, message: pb.Texts) -> bytes:
    if message.data and message.values:
        raise CodecError(f"{name} has both data and values")
    data = message.data or joined(name, message.values)
    if data.count(0) != message.rows or data[-1:] not in (b"", b"\0"):
        raise CodecError(f"{name} must have {message.rows} texts, each followed by a zero byte")
    return data
