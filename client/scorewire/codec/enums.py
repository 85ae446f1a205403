"""Enum values by the short names that users type: TIES_INDEX is "index"."""

from functools import cache
from typing import Any

from scorewire.codec import CodecError


@cache
def short_names(descriptor: Any) -> dict[int, str]:
    """By number, without the unspecified value."""
    prefix = len(descriptor.values_by_number[0].name) - len("UNSPECIFIED")
    return {value.number: value.name[prefix:].lower() for value in descriptor.values if value.number}


def name_of(enum: Any, number: int, default: str | None = None) -> str:
    """The short name of a value. The unspecified one means `default`, or else the enum's first."""
    names = short_names(enum.DESCRIPTOR)
    if number and number not in names:
        raise CodecError(f"{number} is not a value of {enum.DESCRIPTOR.name}")
    return names.get(number, names[1] if default is None else default)


def number_of(enum: Any, name: str | None, option: str) -> Any:
    """The value for a short name in any case, with `-` or `_`. None gives the unspecified one."""
    if name is None:
        return 0
    names, wanted = short_names(enum.DESCRIPTOR), str(name).lower().replace("-", "_")
    for number, known in names.items():
        if known == wanted:
            return number
    raise CodecError(f"{option} must be one of {', '.join(names.values())}, not {name!r}")
