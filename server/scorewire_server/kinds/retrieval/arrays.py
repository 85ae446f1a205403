"""The inputs of a retrieval job by name, once they have all arrived."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from scorewire.codec import texts
from scorewire_server.errors import InvalidInput
from scorewire_server.kinds.retrieval.upload import SIDES, Sent, plain_name, side_of
from scorewire_server.metrics.retrieval.arrays import Integers, Lists, owners_of, starts_of

Reserve = Callable[[int], None]

TEXT_BYTES = 200  # a short text in a list and in a dictionary, besides its characters
LISTS = ("easy", "hard", "junk")


class Judgements(NamedTuple):
    queries: list[str]
    items: list[str]
    grades: NDArray[np.int32]


@dataclass
class Arrays:
    """Codes and multi-hot labels are packed, and texts are arrays of objects. Labels may be `Lists`."""

    values: dict[str, Any] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    has_moved: bool = False
    """Whether any row has changed its place."""

    @classmethod
    def of(cls, sent: Sent, reserve: Reserve) -> Self:
        arrays = cls()
        for name, rows in sent.rows.items():
            plain = plain_name(name)
            if plain in arrays.values:
                raise InvalidInput(f"{plain} is given in two forms")
            arrays.values[plain], arrays.widths[plain] = _decoded(name, rows, sent.arrays, reserve), sent.widths[name]
        for side in SIDES:
            names = arrays.names(side)
            for name in names[1:]:
                arrays.check_rows(names[0], name)
        return arrays

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise InvalidInput(f"{name} is missing or empty")
        return self.values[name]

    def names(self, side: str) -> list[str]:
        """The inputs that have a row for each query, or for each gallery item."""
        return [name for name in self.values if side_of(name) == side]

    def size(self, side: str) -> int:
        """0 if no input tells."""
        return next((count(self.values[name]) for name in self.names(side)), 0)

    def alias(self, name: str, source: Arrays, source_name: str) -> None:
        self.values[name], self.widths[name] = source[source_name], source.widths.get(source_name, 0)

    def keep(self, side: str, rows: Integers, reserve: Reserve) -> None:
        """Keep these rows of a side, in this order."""
        if len(rows) != self.size(side) or (rows != np.arange(len(rows))).any():
            self.has_moved = True
            for name in self.names(side):
                value = self.values[name]
                reserve(24 * (len(value.values) + len(rows)) if isinstance(value, Lists) else value.nbytes)
                self.values[name] = taken(value, rows)

    def keys(self, side: str, *preferred: str) -> list[str] | None:
        """What a side's items are called: the first there is of their "ids" and "names"."""
        found = next((self.values[name] for each in preferred if (name := f"{side}_{each}") in self.values), None)
        return None if found is None else as_text(found)

    def check_rows(self, first: str, second: str, source: str = "") -> None:
        rows = count(self[first]), count(self[second])
        if rows[0] != rows[1]:
            raise InvalidInput(f"{first} has {rows[0]} rows, but {source}{second} has {rows[1]}")

    def check_widths(self, content: str, prefix: str = "") -> None:
        names = [f"{prefix}{side}_{content}" for side in SIDES]
        query, gallery = (self._form(name, content) for name in names)
        if query != gallery:
            raise InvalidInput(f"{names[0]} has {query}, but {names[1]} has {gallery}")

    def _form(self, name: str, content: str) -> str:
        if isinstance(self[name], Lists):
            return "a list of labels a row"
        unit = {"codes": "bits", "embeddings": "dims", "labels": "multi-hot classes"}[content]
        return f"{self.widths[name]} {unit}" if self.widths[name] else "one class id a row"

    def reversed(self) -> Self:
        """The other direction: the other modality if there is one, or else the sides exchanged."""
        other = {name: name.removeprefix("reverse_") for name in self.values if name.startswith("reverse_")}
        if other:
            renamed = {name: name for name in self.values if name not in other.values()} | other
        elif any(name in self.values for name in LISTS):
            raise InvalidInput("a gnd and `junk` list gallery rows, so they have no meaning in `both_directions=True`")
        else:
            opposite = {"query": "gallery", "gallery": "query"}
            renamed = {name: name.replace(side := side_of(name), opposite.get(side, side), 1) for name in self.values}
        values = {new: self.values[old] for old, new in renamed.items()}
        if not other and (qrels := values.get("qrels")):
            values["qrels"] = Judgements(qrels.items, qrels.queries, qrels.grades)
        widths = {new: self.widths.get(old, 0) for old, new in renamed.items()}
        return replace(self, values=values, widths=widths, notes=[])


def count(value: Any) -> int:
    return len(value.starts) - 1 if isinstance(value, Lists) else len(value)


def are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, Lists):
        return np.array_equal(first.starts, second.starts) and np.array_equal(first.values, second.values)
    return np.array_equal(first, second)


def as_text(keys: NDArray[Any]) -> list[str]:
    return keys.tolist() if keys.dtype == object else list(map(str, keys.tolist()))


def grouped(rows: NDArray[Any], values: NDArray[Any], size: int) -> Lists:
    """Pairs of a row and a value, as each row's list."""
    return Lists(starts_of(np.bincount(rows, minlength=size)), values[np.argsort(rows, kind="stable")])


def merged(each: list[Lists]) -> Lists:
    """Each row's values in any of the lists, rising and without repeats."""
    pairs = np.unique(np.concatenate([owners_of(lists.starts) << 32 | lists.values for lists in each]))
    return grouped(pairs >> 32, pairs & 0xFFFFFFFF, count(each[0]))


def taken(value: Any, rows: Integers) -> Any:
    if not isinstance(value, Lists):
        return value[rows]
    owners, places = value.places(rows)
    return grouped(owners, value.values[places], len(rows))


def _decoded(name: str, rows: int, flat: dict[str, NDArray[Any]], reserve: Reserve) -> Any:
    def text(key: str) -> list[str]:
        reserve(rows * TEXT_BYTES // 2 + 4 * flat[key].nbytes)
        return texts.split(flat[key].tobytes())

    if name == "qrels":
        return Judgements(text("qrels.queries"), text("qrels.items"), flat["qrels.grades"])
    if name == "query_run":
        reserve(TEXT_BYTES * (rows + len(flat["query_run.scores"])))
        return _run(flat["query_run.lengths"], text("query_run.items"), flat["query_run.scores"])
    if name.endswith(("names", "text_ids")):
        return np.array(text(name), object)
    if name in flat:
        return flat[name]
    reserve(64 * (rows + len(flat[f"{name}.values"])))
    return merged([Lists(starts_of(flat[f"{name}.lengths"]), flat[f"{name}.values"])])


def _run(lengths: NDArray[Any], items: list[str], scores: NDArray[Any]) -> NDArray[Any]:
    """Each query's {item: score}."""
    pairs = zip(items, scores.tolist(), strict=True)
    rows = [dict(islice(pairs, length)) for length in lengths.tolist()]
    if sum(map(len, rows)) < len(items):
        raise InvalidInput("the run in `scores` lists an item twice for one query")
    return np.array(rows, object)
