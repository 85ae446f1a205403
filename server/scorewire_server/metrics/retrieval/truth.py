"""Which gallery items are relevant to each query, and which take no part in its ranking.

Each kind of relevance lists the `Pairs` of some queries, and bounds their number without listing them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.retrieval.arrays import Flags, Grades, Integers, Lists, owners_of, spans, starts_of

OUTSIDE = -1
"""In qrels, an item that is not in the gallery."""


class Pairs(NamedTuple):
    """Queries, by their rising position in a block, beside gallery items that have a grade."""

    owners: Integers
    items: Integers
    grades: Grades

    def only(self, kept: Flags) -> Pairs:
        return self if kept.all() else Pairs(self.owners[kept], self.items[kept], self.grades[kept])


class _Index:
    """The gallery items that have each label."""

    def __init__(self, labels: NDArray[Any], items: Integers) -> None:
        keys = np.sort(pair_keys(labels, items))
        self._labels, self.items = keys >> 32, keys & 0xFFFFFFFF

    def find(self, labels: NDArray[Any]) -> tuple[Integers, Integers]:
        """The first and the stop index in `items` for each label. A negative label has none."""
        firsts = np.searchsorted(self._labels, labels)
        return firsts, np.where(labels < 0, firsts, np.searchsorted(self._labels, labels, "right"))


@dataclass(frozen=True)
class Labels:
    """Class ids, of which a negative one means none, or packed multi-hot rows. The grade is the labels shared."""

    query: NDArray[Any]
    gallery: NDArray[Any]

    @property
    def is_multi_hot(self) -> bool:
        return self.gallery.ndim == 2

    @cached_property
    def _index(self) -> _Index:
        return _Index(self.gallery, np.arange(len(self.gallery)))

    @cached_property
    def _byte_columns(self) -> NDArray[Any]:
        return np.ascontiguousarray(self.gallery.T)

    def most_pairs(self) -> Integers:
        if not self.is_multi_hot:
            firsts, stops = self._index.find(self.query)
            return stops - firsts
        bits_of_byte = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.int64)
        most = np.zeros(len(self.query), np.int64)
        for query, gallery in zip(self.query.T, self._byte_columns, strict=True):
            most += (bits_of_byte @ (np.bincount(gallery, minlength=256) @ bits_of_byte))[query]
        return np.minimum(most, len(self.gallery))

    def pairs(self, queries: Integers) -> Pairs:
        if not self.is_multi_hot:
            owners, places = spans(*self._index.find(self.query[queries]))
            return Pairs(owners, self._index.items[places], np.ones(len(owners), np.uint16))
        items, grades = [], []
        for row in self.query[queries]:
            used = np.flatnonzero(row)
            shared = np.bitwise_count(self._byte_columns[used] & row[used, None]).sum(axis=0, dtype=np.uint16)
            items.append(np.flatnonzero(shared != 0))
            grades.append(shared[items[-1]])
        owners = np.repeat(np.arange(len(queries)), [len(each) for each in items])
        return Pairs(owners, np.concatenate(items), np.concatenate(grades))


@dataclass(frozen=True)
class LabelLists:
    """Any number of labels for each row, as numbers from 0. The grade is the labels shared."""

    query: Lists
    gallery: Lists

    @cached_property
    def _index(self) -> _Index:
        items, labels, _ = _distinct(owners_of(self.gallery.starts), self.gallery.values)
        return _Index(labels, items)

    def most_pairs(self) -> Integers:
        firsts, stops = self._index.find(self.query.values)
        return np.diff(starts_of(stops - firsts)[self.query.starts])

    def pairs(self, queries: Integers) -> Pairs:
        owners, places = self.query.places(queries)
        owners, labels, _ = _distinct(owners, self.query.values[places])
        matches, places = spans(*self._index.find(labels))
        owners, items, shared = _distinct(owners[matches], self._index.items[places])
        return Pairs(owners, items, shared.astype(np.uint16))


@dataclass(frozen=True)
class Qrels:
    """Each query's judged gallery rows, or OUTSIDE. One is relevant from `min_grade` up, and gains from grade 1 up."""

    items: Lists
    grades: NDArray[Any]
    """Beside `items.values`."""
    min_grade: int = 1

    def most_pairs(self) -> Integers:
        return np.diff(self.items.starts)

    def pairs(self, queries: Integers) -> Pairs:
        owners, places = self.items.places(queries)
        grades = self.grades[places]
        pairs = Pairs(owners, self.items.values[places].astype(np.int64), np.maximum(grades, 0).astype(np.uint16))
        return pairs.only(grades >= min(self.min_grade, 1))


class Removal(NamedTuple):
    """Items that take no rank. Except for `equal_ids`, they do not count as relevant either."""

    leave_one_out: bool = False
    """Gallery row i for query i."""
    cameras: tuple[NDArray[Any], NDArray[Any]] | None = None
    """Those of the queries and of the gallery. A relevant item from the query's own camera is removed."""
    junk: Flags | None = None
    """The gallery items that are removed for every query."""
    lists: Lists | None = None
    """Gallery rows for each query."""
    equal_ids: Integers | None = None
    """The gallery row that has each query's id, or -1."""

    @property
    def is_uniform(self) -> bool:
        """Whether all queries lose the same items, apart from themselves."""
        return self.cameras is None and self.lists is None and self.equal_ids is None


class Tally(NamedTuple):
    """What is known of a block's queries before anything is ranked. It counts items outside the ranking too."""

    relevant: Integers
    """R."""
    by_grade: Integers
    """Queries x grades from 0: the number of items with that grade. Only graded figures read it."""


class Judged(NamedTuple):
    """The truth for a block of queries."""

    queries: Integers
    pairs: Pairs
    """The items to find in each ranking: the relevant ones and, for graded figures, all that gain."""
    removed: Lists
    """Each query's own removed items, rising. Junk is not listed."""
    tally: Tally


@dataclass(frozen=True)
class Truth:
    queries: int
    gallery: int
    relevance: Labels | LabelLists | Qrels
    removal: Removal = Removal()  # noqa: RUF009
    gallery_order: Integers | None = None
    """The gallery's rows in the order that breaks ties. By default it is their own."""
    counted: Flags | None = None
    """False for the queries to leave out of every mean."""

    @property
    def length(self) -> int:
        """That of a ranking from which nothing else is removed."""
        return self.gallery - self.removal.leave_one_out

    @property
    def min_grade(self) -> int:
        return self.relevance.min_grade if isinstance(self.relevance, Qrels) else 1

    @cached_property
    def places(self) -> Integers:
        """Each gallery row's position in the order that breaks ties."""
        return np.arange(self.gallery) if self.gallery_order is None else np.argsort(self.gallery_order)

    def judge(self, queries: Integers, graded: bool) -> Judged:
        pairs, removal, rows = self.relevance.pairs(queries), self.removal, np.arange(len(queries))
        if not graded and self.min_grade > 1:
            pairs = pairs.only(pairs.grades >= self.min_grade)
        removed = [(rows[:0], rows[:0])]
        if removal.cameras is not None:
            same = removal.cameras[0][queries][pairs.owners] == removal.cameras[1][pairs.items]
            removed.append((pairs.owners[same], pairs.items[same]))
            pairs = pairs.only(~same)
        if removal.junk is not None:
            pairs = pairs.only(~removal.junk[pairs.items] | (pairs.items == OUTSIDE))
        if removal.leave_one_out:
            removed.append((rows, queries))
            pairs = pairs.only(pairs.items != queries[pairs.owners])
        if removal.lists is not None:
            owners, places = removal.lists.places(queries)
            removed.append((owners, removal.lists.values[places]))
            pairs = pairs.only(~np.isin(pair_keys(pairs.owners, pairs.items), pair_keys(*removed[-1])))
        tally = self._tally(pairs, len(queries), graded)
        if removal.equal_ids is not None:
            own = removal.equal_ids[queries]
            removed.append((rows[own >= 0], own[own >= 0]))
            pairs = pairs.only(pairs.items != own[pairs.owners])
        owners, items, _ = _distinct(*map(np.concatenate, zip(*removed, strict=True)))
        lists = Lists(np.searchsorted(owners, np.arange(len(queries) + 1)), items)
        return Judged(queries, pairs.only(pairs.items != OUTSIDE), lists, tally)

    def grades_of(self, queries: Integers, items: Integers) -> tuple[Grades, Flags]:
        """For a row of gallery items for each query: their grades, and whether they are relevant. -1 is no item."""
        if isinstance(self.relevance, Labels):
            query, gallery = self.relevance.query[queries, None], self.relevance.gallery[items]
            is_multi_hot = self.relevance.is_multi_hot
            shared = (
                np.bitwise_count(query & gallery).sum(axis=2) if is_multi_hot else (query == gallery) & (query >= 0)
            )
            grades = (shared * (items >= 0)).astype(np.uint16)
            return grades, grades > 0
        pairs = self.relevance.pairs(queries)
        keys, wanted = pair_keys(pairs.owners, pairs.items), pair_keys(np.arange(len(queries))[:, None], items)
        order = np.argsort(keys)
        found = np.append(order, len(keys))[np.searchsorted(keys[order], wanted)]
        is_judged = (np.append(keys, -2)[found] == wanted) & (items >= 0)
        grades = np.append(pairs.grades, np.uint16(0))[found] * is_judged
        return grades, is_judged & (grades >= self.min_grade)

    def _tally(self, pairs: Pairs, queries: int, graded: bool) -> Tally:
        if not graded:
            return Tally(np.diff(np.searchsorted(pairs.owners, np.arange(queries + 1))), np.zeros((0, 0), np.int64))
        levels = int(pairs.grades.max(initial=1)) + 1
        by_grade = np.bincount(pairs.owners * levels + pairs.grades, minlength=queries * levels).reshape(-1, levels)
        return Tally(by_grade[:, max(self.min_grade, 0) :].sum(axis=1), by_grade)


def pair_keys(owners: NDArray[Any], values: NDArray[Any]) -> Integers:
    """One number for each pair, which sorts by owner and then by value. Both are below 2^31."""
    keys: Integers = (owners.astype(np.int64, copy=False) << 32) + values.astype(np.int64, copy=False)
    return keys


def _distinct(owners: NDArray[Any], values: NDArray[Any]) -> tuple[Integers, Integers, Integers]:
    """The distinct pairs in order, and how often each occurs."""
    keys = np.sort(pair_keys(owners, values))
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[firsts] >> 32, keys[firsts] & 0xFFFFFFFF, np.diff(firsts, append=len(keys))
