"""Seeded intervals and paired tests for any figure that follows from sums over queries or sequences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]
"""The figure from the terms' sums, which lie along the first axis. Any further axes are kept."""

_DRAWS_AT_ONCE = 1 << 17


class Pair(NamedTuple):
    first: int
    second: int
    first_figure: float
    second_figure: float
    interval: tuple[float, float]
    p_value: float


def mean_terms(values: Floats, weights: Floats) -> Floats:
    """The terms of a weighted mean. A weight is a count, and 0 leaves the sample out."""
    return np.array([values * weights, weights], np.float64)


def mean(sums: Floats) -> Floats:
    """The statistic that belongs to `mean_terms`."""
    return sums[0] / np.maximum(sums[1], 1)


@dataclass(frozen=True)
class Resampling:
    """A sample whose terms are 0 for every method is left out."""

    resamples: int
    seed: int
    confidence: float
    check: Callable[[], None]
    """Called between steps, and raises to stop the work."""

    def interval(self, terms: Floats, statistic: Statistic = mean) -> tuple[float, float]:
        """The percentile bootstrap interval of a figure, from terms x samples."""
        return self._percentiles(statistic(self._drawn_sums(_counted(terms[:, None])))[:, 0])

    def pairs(self, terms: Floats, statistic: Statistic = mean) -> Iterator[Pair]:
        """Every pair of methods, from terms x methods x samples.

        The p-value is how often swapping the two methods' samples at random gives a difference at least as large.
        """
        terms = _counted(terms)
        totals = terms.sum(axis=-1)
        figures, drawn = statistic(totals), statistic(self._drawn_sums(terms))
        swapped = self._sums(terms, lambda random, shape: random.integers(2, size=shape, dtype=bool))
        for first, second in combinations(range(len(figures)), 2):
            self.check()
            moved = swapped[..., second] - swapped[..., first]
            differences = statistic(totals[:, [first]] + moved) - statistic(totals[:, [second]] - moved)
            # The margin keeps rounding from telling equal differences apart.
            smaller = np.count_nonzero(np.abs(differences) < abs(figures[first] - figures[second]) - 1e-12)
            interval = self._percentiles(drawn[:, first] - drawn[:, second])
            yield Pair(first, second, figures[first], figures[second], interval, 1 - smaller / (self.resamples + 1))

    def _drawn_sums(self, terms: Floats) -> Floats:
        def times_drawn(random: np.random.Generator, shape: tuple[int, int]) -> NDArray[Any]:
            drawn = random.integers(shape[1], size=shape)
            drawn += np.arange(shape[0])[:, None] * shape[1]
            return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(shape)

        return self._sums(terms, times_drawn)

    def _sums(self, terms: Floats, draw: Callable[[np.random.Generator, tuple[int, int]], NDArray[Any]]) -> Floats:
        """Terms x resamples x methods: the terms summed with each resample's multiplicities."""
        random, samples = np.random.default_rng(self.seed), terms.shape[-1]
        step = max(1, _DRAWS_AT_ONCE // samples)
        sums = []
        for done in range(0, self.resamples, step):
            self.check()
            counts = draw(random, (min(step, self.resamples - done), samples)).astype(np.float64)
            sums.append(np.einsum("rs,tms->trm", counts, terms))
        return np.concatenate(sums, axis=1)

    def _percentiles(self, statistics: Floats) -> tuple[float, float]:
        low, high = np.quantile(statistics, [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        return float(low), float(high)


def _counted(terms: Floats) -> Floats:
    return np.ascontiguousarray(terms[..., terms.any(axis=(0, 1))])
