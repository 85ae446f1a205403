"""Protobuf's bytes, handled so that no message can take much memory unclaimed, or hold Python's lock for long.

Two bytes on the wire can become hundreds in memory, and protobuf parses and serialises a message in one step that
nothing can interrupt. So a request's fields are walked before it is parsed, and large messages are handled in pieces.
"""

import itertools
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError

from scorewire.version import __version__
from scorewire_server import limits
from scorewire_server.errors import InvalidInput, LimitExceeded

_VARINT, _FIXED64, _SIZED, _FIXED32 = 0, 1, 2, 5
_FIXED_TYPES = {
    **dict.fromkeys(
        (FieldDescriptor.TYPE_DOUBLE, FieldDescriptor.TYPE_FIXED64, FieldDescriptor.TYPE_SFIXED64), _FIXED64
    ),
    **dict.fromkeys(
        (FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_FIXED32, FieldDescriptor.TYPE_SFIXED32), _FIXED32
    ),
}
_LONG_TYPES = (FieldDescriptor.TYPE_INT64, FieldDescriptor.TYPE_UINT64, FieldDescriptor.TYPE_SINT64)
_GZIP = b"\x1f\x8b"  # no protobuf message starts like this
_PIECE_BYTES = 1 << 20
_DEEPEST = 16
_MANY = 64
_CHECKED_FIELDS = 4099  # a prime, so that no pattern of fields always falls between the checks


class _Field(NamedTuple):
    descriptor: Any
    inner: Any
    """The descriptor of its message, if it is one."""
    fixed_cost: int
    byte_cost: int
    varint_cost: int
    """For each number in a packed list of them."""


@cache
def _fields(descriptor: Any) -> dict[int, _Field]:
    """By the key that starts a field on the wire. Lists grow by doubling, and leave their earlier copies behind."""
    table = {}
    for field in descriptor.fields:
        key, inner = field.number << 3, field.message_type
        if inner:
            table[key | _SIZED] = _Field(field, inner, 128 + 16 * len(inner.fields), 0, 0)
        elif field.type in (field.TYPE_STRING, field.TYPE_BYTES):
            table[key | _SIZED] = _Field(field, None, 96, 2, 0)  # parsed, and again when Python reads it
        else:
            form = _FIXED_TYPES.get(field.type, _VARINT)
            table[key | form] = _Field(field, None, 32, 0, 0)
            if _is_repeated(field):
                number_cost = 32 if field.type in _LONG_TYPES else 16
                table[key | _SIZED] = _Field(field, None, 64, *((0, number_cost) if form == _VARINT else (4, 0)))
    return table


def _is_repeated(field: Any) -> bool:
    return field.is_repeated if hasattr(field, "is_repeated") else field.label == field.LABEL_REPEATED


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte, at = data[at], at + 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, at
    raise DecodeError


def _walk(descriptor: Any, data: bytes, at: int, end: int) -> Iterator[tuple[_Field, int, int]]:
    """Each field of the message in data[at:end], with the start and end of its value."""
    fields = _fields(descriptor)
    while at < end:
        key, at = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
        if key not in fields:
            if key >> 3 in descriptor.fields_by_number or key < 8 or key & 7 > _FIXED32:
                raise DecodeError
            raise InvalidInput(
                f"this server (scorewire {__version__}) knows no field {key >> 3} of {descriptor.name}: "
                "upgrade the server, or leave out the newer option"
            )
        if key & 7 == _SIZED:
            size, at = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
        else:
            size = _varint(data, at)[1] - at if key & 7 == _VARINT else 8 if key & 7 == _FIXED64 else 4
        if at + size > end:
            raise DecodeError
        yield fields[key], at, at + size
        at += size


def cost(message_type: Any, data: bytes, check: Callable[[], None], most: int) -> int:
    """The most memory that parsing and reading a message can take, or anything above `most` once it passes that.

    It refuses fields that this server does not know, since ignoring an option would give figures that were not meant.
    """
    total = 0
    walks = [_walk(message_type.DESCRIPTOR, data, 0, len(data))]
    entries = [0]
    try:
        for seen in itertools.count(1):
            if (found := next(walks[-1], None)) is None:
                walks.pop()
                entries.pop()
                if not walks:
                    break
                continue
            field, start, end = found
            total += field.fixed_cost + field.byte_cost * (end - start)
            entries[-1] += 1
            if not seen % _CHECKED_FIELDS:
                limits.check(f"entries in one {field.descriptor.containing_type.name}", entries[-1], limits.MAX_ENTRIES)
                check()
            if field.varint_cost:
                count = _count_varints(data, start, end)
                limits.check(field.descriptor.name, count, limits.MAX_LISTED_NUMBERS)
                total += field.varint_cost * count
            elif field.inner and end > start:
                walks.append(_walk(field.inner, data, start, end))
                entries.append(0)
            if len(walks) > _DEEPEST:
                raise DecodeError
            if total > most:
                break
    except (DecodeError, IndexError):
        raise _malformed(message_type) from None
    return total


def _count_varints(data: bytes, start: int, end: int) -> int:
    if end - start < 256:
        return end - start
    last_bytes = np.frombuffer(data, np.uint8)[start:end]
    return sum(int(np.count_nonzero(last_bytes[at : at + 65536] < 128)) for at in range(0, end - start, 65536))


def parse(message_type: Any, data: bytes) -> Any:
    """For bytes that `cost` has passed."""
    try:
        if len(data) <= 2 * _PIECE_BYTES:
            return message_type.FromString(bytes(data))
        message = message_type()
        _merge(message, data, 0, len(data))
    except DecodeError:
        raise _malformed(message_type) from None
    return message


def _merge(message: Any, data: bytes, start: int, end: int) -> None:
    view, merged = memoryview(data), start
    for field, begin, stop in _walk(message.DESCRIPTOR, data, start, end):
        if field.inner and stop - begin > _PIECE_BYTES and not field.inner.GetOptions().map_entry:
            message.MergeFromString(view[merged:start])
            part = getattr(message, field.descriptor.name)
            _merge(part.add() if _is_repeated(field.descriptor) else part, data, begin, stop)
            merged = stop
        elif stop - merged > _PIECE_BYTES:
            message.MergeFromString(view[merged:stop])
            merged = stop
        start = stop
    message.MergeFromString(view[merged:end])


def _malformed(message_type: Any) -> InvalidInput:
    return InvalidInput(f"the request's bytes are not a {message_type.__name__}")


def inflated(data: bytes, most: int) -> bytes:
    """A message that its client may have compressed. gRPC would inflate it before any memory was claimed."""
    if not data.startswith(_GZIP):
        return data
    try:
        data = zlib.decompressobj(wbits=31).decompress(data, most + 1)
    except zlib.error:
        raise InvalidInput("the request's bytes are damaged gzip") from None
    if len(data) > most:
        raise LimitExceeded(f"the message inflates to more than the limit of {most:,} bytes")
    return data


def is_compressed(data: bytes) -> bool:
    return data.startswith(_GZIP)


def in_pieces(message: Any, check: Callable[[], None]) -> list[bytes]:
    """A large message's bytes, one inner message at a time. It takes the message apart."""
    pieces = []
    for field, value in message.ListFields():
        if not field.message_type or field.message_type.GetOptions().map_entry:
            continue
        parts = value if _is_repeated(field) else [value]
        for part in parts:
            inner = [part.SerializeToString()] if len(parts) > _MANY else in_pieces(part, check)
            pieces += [_encoded(field.number << 3 | _SIZED) + _encoded(sum(map(len, inner))), *inner]
            check()
        message.ClearField(field.name)
    return [*pieces, message.SerializeToString()]


def _encoded(number: int) -> bytes:
    low = []
    while number > 127:
        low.append(number & 127 | 128)
        number >>= 7
    return bytes([*low, number])
