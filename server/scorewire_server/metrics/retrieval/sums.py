"""Compiled loops over each query's hits, for the sums on which NumPy would spend longer than the ranker."""

import numpy as np

from scorewire_server.metrics.jit import kernel
from scorewire_server.metrics.retrieval.arrays import Floats, Integers, Ranks
from scorewire_server.metrics.retrieval.ranking import Hits

_at = np.uint64  # an unsigned index spares numba's test for a negative one


@kernel
def count_up_to(starts: Integers, values: Ranks, bounds: Integers, counts: Integers) -> None:
    """For each query and each of its bounds, count its values that are at most the bound. The values rise."""
    for query in range(len(bounds)):
        first, span = starts[query], starts[query + 1] - starts[query]
        while span > 0:  # all bounds take each step of the search together, so that their reads overlap
            half = (span + 1) >> 1
            for index in range(bounds.shape[1]):
                count = counts[query, index]
                counts[query, index] = count + half * (values[_at(first + count + half - 1)] <= bounds[query, index])
            span -= half


def _precision_sums(starts: Integers, ranks: Ranks, found: Integers, back: int, sums: Floats) -> None:
    """Sum (h(i) - back) / (i - back) over each query's first `found` hits, from the second on if `back` is 1."""
    for query in range(len(found)):
        first, terms = starts[query] + back, max(found[query] - back, 0)
        half = terms >> 1
        total = terms / (ranks[first + terms - 1] - back) if terms & 1 else 0.0
        for hit in range(half):  # division is the slow step, so two terms share a denominator
            early = np.float64(np.int32(ranks[_at(first + hit)] - back))
            late = np.float64(np.int32(ranks[_at(first + half + hit)] - back))
            total += (np.int32(hit + 1) * late + np.int32(hit + half + 1) * early) / (early * late)
        sums[query] = total


precision_sums = kernel(_precision_sums, fastmath={"reassoc"})


@kernel
def graded_sums(hits: Hits, found: Integers, gains: Floats, discounts: Floats, sums: Floats) -> None:
    """Over each query's first `found` hits, the three rows of `orders.GradedSums`."""
    for query in range(len(found)):
        dcg, grade_sum, acg_sum = 0.0, 0, 0.0
        for hit in range(hits.starts[query], hits.starts[query] + found[query]):
            rank, grade = hits.ranks[_at(hit)], hits.grades[_at(hit)]
            dcg += gains[grade] * (discounts[_at(rank)] - discounts[_at(rank - 1)])
            grade_sum += grade
            acg_sum += grade_sum / rank
        sums[0, query], sums[1, query], sums[2, query] = dcg, grade_sum, acg_sum
