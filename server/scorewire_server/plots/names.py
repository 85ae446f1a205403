"""Users' text, made fit for a legend or a file name."""

import re
import zlib
from collections.abc import Callable, Iterable, Sequence

from scorewire_server import limits

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")  # XML forbids most of these
_STEM_BYTES = 200  # file systems stop at 255
_LISTED = 10


def printable(text: str) -> str:
    limits.check(f"characters in the name that starts {text[:20]!r}", len(text), limits.MAX_NAME_LENGTH)
    return _UNPRINTABLE.sub(" ", text).strip()


def line_names(names: Sequence[str], noun: str) -> list[str]:
    """A different name for each line. An empty one becomes `noun` and a number."""
    limits.check("lines in a plot", len(names), limits.MAX_PLOT_LINES)
    filled = (printable(name) or f"{noun} {number}" for number, name in enumerate(names, 1))
    return _numbered(filled, "{} ({})", key=str)


def sentence(label: str) -> str:
    """With a capital, unless it starts with a term such as mAP."""
    return label[:1].upper() + label[1:] if label.partition(" ")[0].islower() else label


def file_stems(names: Iterable[str]) -> list[str]:
    """Stems that are never paths, and stay different on a file system that ignores case."""
    return _numbered((_safe(name, _STEM_BYTES) for name in names), "{}_{}", key=str.casefold)


def file_suffix(name: str) -> str:
    """An ending that differs for different names, even between calls: one that had to be changed gets a checksum."""
    safe = _safe(name, _STEM_BYTES // 2)
    return f"_{safe}" if safe == name else f"_{safe}_{zlib.crc32(name.encode()) >> 16:04x}"


def _safe(name: str, most_bytes: int) -> str:
    return re.sub(r"[^\w-]+", "_", name).strip("_-").encode()[:most_bytes].decode(errors="ignore")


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
