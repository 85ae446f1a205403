"""Which sequence a file's name stands for."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

from scorewire.tracking.files.benchmarks import known
from scorewire.tracking.sequences import Names, sequence_key

_PREFIXES = known("prefix")
_TRUTH_MARK = re.compile(r"^gt_(?=.)|(?<=.)[-_.](gt|ground_?truth(_rect)?)$", re.I)


def prefix_of(name: str) -> str:
    """The benchmark's prefix that a name starts with, or ""."""
    start = name.lower().replace("-", "_")
    return next(filter(start.startswith, _PREFIXES), "")


def without_mark(name: str) -> str:
    """The sequence's name in that of its truth, such as UAVDT's `S0101_gt`."""
    return _TRUTH_MARK.sub("", name)


class SequenceNames:
    """Finds a name as the truth's sequences match, or else without the affixes of benchmarks on either side."""

    def __init__(self, names: Iterable[str], suffixes: Iterable[str] = ()) -> None:
        self.names = list(names)
        self._spelt, self._suffixes = Names(self.names), tuple(suffixes)

    def find(self, name: str) -> str | None:
        if found := self._spelt.find(name):
            return found
        alike = self._by_bare_key.get(self._bare_key(name), ())
        fitting = [other for other in alike if len({prefix_of(name), prefix_of(other)} - {""}) < 2]
        return fitting[0] if len(fitting) == 1 else None

    def _bare_key(self, name: str) -> str:
        bare = without_mark(name[len(prefix_of(name)) :]).lower()
        for suffix in self._suffixes:
            bare = bare.removesuffix(suffix)
        return sequence_key(unicodedata.normalize("NFC", bare))  # macOS stores an accent apart from its letter.

    @cached_property
    def _by_bare_key(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self.names:
            groups.setdefault(self._bare_key(name), []).append(name)
        return groups
