"""Seeded intervals and paired tests for weighted means of per-query or per-sequence values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_DRAWS_AT_ONCE = 1 << 17


class Pair(NamedTuple):
    first: int
    second: int
    first_mean: float
    second_mean: float
    interval: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class Resampling:
    """A weight of 0 leaves a sample out of that method's mean."""

    resamples: int
    seed: int
    confidence: float
    check: Callable[[], None]
    """Called between steps, and raises to stop the work."""

    def interval(self, values: Floats, weights: Floats) -> tuple[float, float]:
        """The percentile bootstrap interval of the mean."""
        return self._percentiles(_ratio(self._drawn_sums(_terms(values[None], weights[None])))[:, 0])

    def pairs(self, values: Floats, weights: Floats) -> Iterator[Pair]:
        """Every pair of the rows of methods x samples.

        The p-value is how often swapping the two methods' samples at random gives a difference at least as large.
        """
        terms = _terms(values, weights)
        totals = terms.sum(axis=-1)
        means, drawn = _ratio(totals), _ratio(self._drawn_sums(terms))
        swapped = self._sums(terms, lambda random, shape: random.integers(2, size=shape, dtype=bool))
        for first, second in combinations(range(len(values)), 2):
            self.check()
            moved = swapped[..., second] - swapped[..., first]
            differences = _ratio(totals[:, [first]] + moved) - _ratio(totals[:, [second]] - moved)
            # The margin keeps rounding from telling equal differences apart.
            smaller = np.count_nonzero(np.abs(differences) < abs(means[first] - means[second]) - 1e-12)
            interval = self._percentiles(drawn[:, first] - drawn[:, second])
            yield Pair(first, second, means[first], means[second], interval, 1 - smaller / (self.resamples + 1))

    def _drawn_sums(self, terms: Floats) -> Floats:
        def times_drawn(random: "np.random.Generator", shape: tuple[int, int]) -> NDArray[Any]:
            drawn = random.integers(shape[1], size=shape)
            drawn += np.arange(shape[0])[:, None] * shape[1]
            return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(shape)

        return self._sums(terms, times_drawn)

    def _sums(self, terms: Floats, draw: Callable[["np.random.Generator", tuple[int, int]], NDArray[Any]]) -> Floats:
        """2 x resamples x methods: the terms summed with each resample's multiplicities."""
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


def _terms(values: Floats, weights: Floats) -> Floats:
    """2 x methods x samples, the numerators and denominators, without the samples that no method counts."""
    return np.ascontiguousarray(np.array([values * weights, weights])[..., weights.any(axis=0)])


def _ratio(sums: Floats) -> Floats:
    """Weights are counts, so a denominator below 1 is of no samples."""
    return sums[0] / np.maximum(sums[1], 1)
