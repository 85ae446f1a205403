"""Checks that several calls share."""

from collections.abc import Mapping, Sequence
from typing import Any

from scorewire_server import limits
from scorewire_server.errors import InvalidInput

_NOTE_LENGTH = 2000


def name(what: str, text: str) -> str:
    if len(text) > limits.MAX_NAME_LENGTH:
        limits.check(f"characters in {what}", len(text), limits.MAX_NAME_LENGTH)
    return text


def stored_name(what: str, text: str) -> str:
    """A name that people will have to type again."""
    if not name(what, text) or not text.isprintable() or text != text.strip():
        raise InvalidInput(f"{what} must be printable, not empty, and without spaces at its ends, unlike {text!r}")
    return text


def notes(texts: Sequence[str]) -> list[str]:
    limits.check("notes", len(texts), limits.MAX_NOTES)
    return [text[:_NOTE_LENGTH] for text in texts]


def tags(given: Mapping[str, str]) -> dict[str, str]:
    limits.check("tags", len(given), limits.MAX_TAGS)
    return {stored_name("a tag's key", key): name("a tag's value", value) for key, value in given.items()}


def part_of(request: Any, opening: str, is_open: bool) -> str:
    """The field that a stream's message carries. `opening` must come first, and once."""
    part: str | None = request.WhichOneof("part")
    if part is None:
        raise InvalidInput("the stream has an empty message")
    if (part == opening) == is_open:
        raise InvalidInput(f"a stream must start with its {opening}, and send that once")
    return part


def total(what: str, declared: int, received: int) -> None:
    if declared != received:
        raise InvalidInput(f"the commit declares {declared} {what}, but {received} came")
