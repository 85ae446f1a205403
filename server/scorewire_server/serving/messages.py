"""Protobuf's bytes, handled so that no message can take much memory unclaimed, or hold Python's lock for long.

Two bytes on the wire can become hundreds in memory, and protobuf parses and serialises a message in one step that
nothing can interrupt. So a request's fields are walked before it is parsed, and large messages are handled in pieces.
"""

import zlib
from collections.abc import Callable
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
    name: str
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
            table[key | _SIZED] = _Field(field.name, inner, 128 + 16 * len(inner.fields), 0, 0)
        elif field.type in (field.TYPE_STRING, field.TYPE_BYTES):
            table[key | _SIZED] = _Field(field.name, None, 96, 2, 0)  # parsed, and again when Python reads it
        else:
            form = _FIXED_TYPES.get(field.type, _VARINT)
            table[key | form] = _Field(field.name, None, 32, 0, 0)
            if field.is_repeated:
                number_cost = 32 if field.type in _LONG_TYPES else 16
                table[key | _SIZED] = _Field(field.name, None, 64, *((0, number_cost) if form == _VARINT else (4, 0)))
    return table


def _varint(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    value = 0
    for shift in range(0, 70, 7):
        byte, at = data[at], at + 1
        value |= (byte & 127) << shift
        if byte < 128:
            return value, at
    raise DecodeError


def _value(data: bytes, key: int, at: int) -> tuple[int, int]:
    """The start and end of the value that follows a key."""
    if key & 7 == _SIZED:
        size, at = _varint(data, at)
        return at, at + size
    return at, _varint(data, at)[1] if key & 7 == _VARINT else at + (8 if key & 7 == _FIXED64 else 4)


def _unknown(descriptor: Any, key: int) -> Exception:
    if key >> 3 in descriptor.fields_by_number or key < 8 or key & 7 > _FIXED32:
        return DecodeError()
    return InvalidInput(
        f"this server (scorewire {__version__}) knows no field {key >> 3} of {descriptor.name}: "
        "upgrade the server, or leave out the newer option"
    )


def cost(message_type: Any, data: bytes, check: Callable[[], None], most: int) -> int:
    """The most memory that parsing and reading a message can take, or anything above `most` once it passes that.

    It refuses fields that this server does not know, since ignoring an option would give figures that were not meant.
    """
    tally = _Tally(data, check, most)
    try:
        tally.add(message_type.DESCRIPTOR, 0, len(data), depth=1)
    except DecodeError, IndexError:
        raise _malformed(message_type) from None
    return tally.total


class _Tally:
    def __init__(self, data: bytes, check: Callable[[], None], most: int) -> None:
        self._data, self._check, self._most = data, check, most
        self.total, self._unchecked = 0, _CHECKED_FIELDS

    def add(self, descriptor: Any, at: int, end: int, depth: int) -> None:
        """Add the cost of the message in data[at:end]."""
        data, fields, entries = self._data, _fields(descriptor), 0
        while at < end and self.total <= self._most:
            key, start = (data[at], at + 1) if data[at] < 128 else _varint(data, at)
            if key not in fields:
                raise _unknown(descriptor, key)
            name, inner, fixed_cost, byte_cost, varint_cost = fields[key]
            if (first := data[start]) < 128 and key & 7 in (_VARINT, _SIZED):  # most are small numbers and short texts
                start += 1
                at = start + first if key & _SIZED else start
            else:
                start, at = _value(data, key, start)
            if at > end or depth > _DEEPEST:
                raise DecodeError
            self.total += fixed_cost + byte_cost * (at - start)
            entries, self._unchecked = entries + 1, self._unchecked - 1
            if not self._unchecked:
                limits.check(f"entries in one {descriptor.name}", entries, limits.MAX_ENTRIES)
                self._check()
                self._unchecked = _CHECKED_FIELDS
            if varint_cost:
                count = _count_varints(data, start, at)
                limits.check(name, count, limits.MAX_LISTED_NUMBERS)
                self.total += varint_cost * count
            elif inner and at > start:
                self.add(inner, start, at, depth + 1)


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
    view, merged, fields = memoryview(data), start, _fields(message.DESCRIPTOR)
    while start < end:
        key, at = _varint(data, start)
        field, (begin, stop) = fields[key], _value(data, key, at)
        if field.inner and stop - begin > _PIECE_BYTES and not field.inner.GetOptions().map_entry:
            message.MergeFromString(view[merged:start])
            part = getattr(message, field.name)
            _merge(part.add() if hasattr(part, "add") else part, data, begin, stop)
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
    if not is_compressed(data):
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
        parts = value if field.is_repeated else [value]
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
