"""A block's rankings under a tie policy, as answers to the few questions that figures ask.

`FixedOrder` is the reference: each of its methods is a plain formula of the hits' ranks. `TiedOrder` gives the exact
mean or extreme of the same formulas over all orders of the ties.

An answer has one entry for each query. `k` has one cut-off for each query, and `ks` a rising row of them.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scorewire_server.metrics.compiled import Kernel
from scorewire_server.metrics.retrieval.arrays import Flags, Floats, Integers, Ranks, owners_of, starts_of
from scorewire_server.metrics.retrieval.ranking import Groups, Ranking

_count_up_to = Kernel("scorewire_server.metrics.retrieval.sums", "count_up_to")
_precision_sums = Kernel("scorewire_server.metrics.retrieval.sums", "precision_sums")
_graded_sums = Kernel("scorewire_server.metrics.retrieval.sums", "graded_sums")
_expected_ap = Kernel("scorewire_server.metrics.retrieval.ties", "expected_ap")
_extreme_ap = Kernel("scorewire_server.metrics.retrieval.ties", "extreme_ap")
_first_hit = Kernel("scorewire_server.metrics.retrieval.ties", "first_hit")


class GradedSums(NamedTuple):
    """Sums over the hits within a cut-off."""

    dcg: Floats
    grades: Floats
    acg: Floats | None
    """Of the mean grade of the first i items, over the hits' ranks i. It is known only for a fixed order."""


def ratio(numerator: NDArray[Any] | float, denominator: NDArray[Any]) -> Floats:
    """The quotient, or 0 where the denominator is 0."""
    quotient: Floats = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient


class FixedOrder:
    """Ties in gallery order. Query q has its hits at `ranks[starts[q]:starts[q + 1]]`, counting from 1."""

    def __init__(self, ranking: Ranking) -> None:
        self._hits = ranking.hits
        self.starts, self.ranks, self.grades = ranking.hits
        self.relevant = ranking.tally.relevant

    def hits_within(self, ks: Integers) -> NDArray[Any]:
        """h(k), the number of hits among the first k items."""
        return _at_most(self.starts, self.ranks, ks)

    def hit_within(self, ks: Integers) -> NDArray[Any]:
        """1 if there is a hit among the first k items."""
        first = self.first_rank[:, None]
        return (first > 0) & (first <= ks)

    @cached_property
    def first_rank(self) -> NDArray[Any]:
        """0 for a query with no hit."""
        return _picked(self.ranks, self.starts[:-1], self.starts[1:] > self.starts[:-1])

    def first_reciprocal(self, k: Integers) -> Floats:
        """1 over the first hit's rank, or 0 if that is beyond k."""
        return ratio(self.first_rank <= k, self.first_rank)

    def last_within(self, k: Integers) -> tuple[NDArray[Any], Floats]:
        """1 if all R relevant items are among the first k, and in that case 1 over the last one's rank."""
        found = np.diff(self.starts)
        last = _picked(self.ranks, self.starts[1:] - 1, (found == self.relevant) & (found > 0))
        inside = (last > 0) & (last <= k)
        return inside, ratio(inside, last)

    def average_precision(self, k: Integers, divisors: Integers, trapezoid: bool) -> Floats:
        """The sum of h(i)/i over the hits' ranks i up to k, over a divisor. A divisor of 0 stands for h(k)."""
        found, sums = self.hits_within(k[:, None])[:, 0], np.empty(len(k))
        _precision_sums(self.starts, self.ranks, found, 0, sums)
        if trapezoid:
            earlier = np.empty(len(k))
            _precision_sums(self.starts, self.ranks, found, 1, earlier)
            sums = (sums + earlier + (self.first_rank == 1)) / 2  # the precision before rank 1 counts as 1
        return ratio(sums, np.where(divisors, divisors, found))

    def graded_sums(self, k: Integers, gains: Floats, discounts: Floats) -> GradedSums:
        """`gains[g]` is the gain of grade g, and `discounts[i]` the sum of the discounts of ranks 1 to i."""
        sums = np.empty((3, len(k)))
        _graded_sums(self._hits, self.hits_within(k[:, None])[:, 0], gains, discounts, sums)
        return GradedSums(*sums)


class TiedOrder:
    """The mean over all orders of the ties (`expected`), or each answer's `best` or `worst` value."""

    def __init__(self, ranking: Ranking, ties: str) -> None:
        self._ties, self._groups, self._grades = ties, ranking.groups, ranking.hits.grades
        self.relevant = ranking.tally.relevant

    @cached_property
    def _runs(self) -> Groups:
        """Groups within which the hits are shuffled. At an extreme they lie side by side at one end of their ties."""
        starts, before, size, hits = self._groups
        if self._ties == "expected":
            return self._groups
        return Groups(starts, before if self._ties == "best" else before + size - hits, hits, hits)

    @cached_property
    def _hit_starts(self) -> Integers:
        return starts_of(self._groups.hits)

    def _run(self, index: Integers, exists: Flags) -> list[Integers]:
        """`before`, `size` and `hits` of a run for each query, or zeros."""
        return [_picked(values, index, exists) for values in self._runs[1:]]

    @cached_property
    def _first_run(self) -> list[Integers]:
        starts = self._runs.starts
        return self._run(starts[:-1], starts[1:] > starts[:-1])

    def hits_within(self, ks: Integers) -> NDArray[Any]:
        firsts = self._runs.starts[:-1, None]
        begun = _at_most(self._runs.starts, self._runs.before, ks - 1)
        last = firsts + np.maximum(begun - 1, 0)
        before, size, hits = self._run(last, begun > 0)
        within: Integers = self._hit_starts[last] - self._hit_starts[firsts]
        return within + ratio(hits * np.minimum(ks - before, size), size)

    def hit_within(self, ks: Integers) -> NDArray[Any]:
        before, size, hits = self._first_run
        return _first_hits(size, hits, before, 1, ks - before[:, None])[0]

    @property
    def first_rank(self) -> NDArray[Any]:
        before, size, hits = self._first_run
        return np.where(hits, before + (size + 1) / (hits + 1), 0)

    def first_reciprocal(self, k: Integers) -> Floats:
        before, size, hits = self._first_run
        return _first_hits(size, hits, before, 1, (k - before)[:, None])[1][:, 0]

    def last_within(self, k: Integers) -> tuple[NDArray[Any], Floats]:
        found = np.diff(self._hit_starts[self._runs.starts])
        before, size, hits = self._run(self._runs.starts[1:] - 1, (found == self.relevant) & (found > 0))
        # Counted from the run's end the last hit is the first. Take all slots, less those beyond k.
        slots = np.stack([np.minimum(before + size - k, size), size], axis=1)
        chance, reciprocal = _first_hits(size, hits, before + size + 1, -1, slots)
        return chance[:, 1] - chance[:, 0], reciprocal[:, 1] - reciprocal[:, 0]

    def average_precision(self, k: Integers, divisors: Integers, trapezoid: bool) -> Floats:
        values = np.empty(len(k))
        if self._ties == "expected":
            _expected_ap(self._groups, k, divisors, trapezoid, values)
        else:
            _extreme_ap(self._groups, k, divisors, trapezoid, self._ties == "best", values)
        return values

    @cached_property
    def _graded_runs(self) -> tuple[Integers, Integers, Integers, Integers, Integers]:
        """For the hits of one grade in one group: their query, grade and number, and the ranks that they share."""
        levels = int(self._grades.max(initial=0)) + 1
        descending = self._ties == "best"
        keys = np.repeat(np.arange(len(self._groups.hits)) * levels, self._groups.hits)
        keys += levels - 1 - self._grades if descending else self._grades
        keys, counts = np.unique(keys, return_counts=True)
        group, level = np.divmod(keys, levels)
        before, size = self._runs.before[group].astype(np.int64), self._runs.size[group].astype(np.int64)
        if self._ties != "expected":
            before, size = before + starts_of(counts)[:-1] - self._hit_starts[group], counts
        return owners_of(self._groups.starts)[group], levels - 1 - level if descending else level, counts, before, size

    def graded_sums(self, k: Integers, gains: Floats, discounts: Floats) -> GradedSums:
        query, grade, count, before, size = self._graded_runs
        first, last = np.minimum(before, k[query]), np.minimum(before + size, k[query])
        terms = gains[grade] * (discounts[last] - discounts[first]), grade * (last - first)
        dcg, grades = (np.bincount(query, count / size * each, len(k)).astype(np.float64) for each in terms)
        return GradedSums(dcg, grades, None)


Order = FixedOrder | TiedOrder


def order_of(ranking: Ranking, ties: str) -> Order:
    return FixedOrder(ranking) if ties == "index" else TiedOrder(ranking, ties)


def _at_most(starts: Integers, values: Ranks, bounds: Integers) -> Integers:
    counts = np.zeros(bounds.shape, np.int64)
    _count_up_to(starts, values, bounds, counts)
    return counts


def _picked(values: Ranks, index: Integers, exists: Flags) -> Integers:
    picked = np.zeros(index.shape, np.int64)
    picked[exists] = values[index[exists]]
    return picked


def _first_hits(size: Integers, hits: Integers, origin: Integers, step: int, slots: Integers) -> tuple[Floats, Floats]:
    chance, reciprocal = np.empty(slots.shape), np.empty(slots.shape)
    _first_hit(size, hits, origin, step, slots, chance, reciprocal)
    return chance, reciprocal
