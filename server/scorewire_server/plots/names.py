"""Users' text, made fit for a legend or a file name."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from scorewire_server import limits

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")  # XML forbids most of these
_STEM_BYTES = 200  # file systems stop at 255
_LISTED = 10


def printable(text: str) -> str:
    limits.check(f"characters in the name that starts {text[:20]!r}", len(text), limits.MAX_NAME_LENGTH)
    return _UNPRINTABLE.sub(" ", text).strip()


def line_names(names: Sequence[str], noun: str, owners: Sequence[str] = ()) -> list[str]:
    """A different name for each line, as owner/name where it has an owner. An empty one becomes `noun` and a number."""
    limits.check("lines in a plot", len(names), limits.MAX_PLOT_LINES)
    filled = (
        (f"{printable(owner)}/" if owner else "") + (printable(name) or f"{noun} {number}")
        for number, (owner, name) in enumerate(zip_longest(owners, names, fillvalue=""), 1)
    )
    return _numbered(filled, "{} ({})", key=str)


def file_stems(names: Iterable[str]) -> list[str]:
    """Stems that are never paths, and stay different on a file system that ignores case."""
    safe = (re.sub(r"[^\w-]+", "_", name).strip("_-") for name in names)
    return _numbered((name.encode()[:_STEM_BYTES].decode(errors="ignore") for name in safe), "{}_{}", key=str.casefold)


def listing(names: Iterable[str]) -> str:
    """The first few different names, for an error message."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(repr(name[: limits.MAX_NAME_LENGTH]) for name in distinct[:_LISTED]) or "none"
    return shown if len(distinct) <= _LISTED else f"{shown} and {len(distinct) - _LISTED} more"


def _numbered(names: Iterable[str], pattern: str, key: Callable[[str], str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        candidate, number = name, 1
        while key(candidate) in taken:
            number += 1
            candidate = pattern.format(name, number)
        taken[key(candidate)] = candidate
    return list(taken.values())
